"""Writes PTX in which a kernel of 32 registers calls a function that would like over 100.

usage: hungry.py VERSION direct|indirect
"""

import sys

version, form = sys.argv[1:]
loads = "".join(f"ld.volatile.f32 %f{i}, [%p+{4 * i}];\n" for i in range(100))
stores = "".join(f"st.volatile.f32 [%p+{4 * i}], %f{99 - i};\n" for i in range(100))
call = "call hungry, (x);" if form == "direct" else "call %p, (x), prototype;"
print(f""".version {version}
.target sm_75
.address_size 64
.func hungry(.param .b64 x) {{
.reg .b64 %p; .reg .f32 %f<100>;
ld.param.b64 %p, [x];
{loads}{stores}ret;
}}
.visible .entry kernel(.param .u64 p) .maxnreg 32 {{
.reg .b64 %p; .param .b64 x;
prototype: .callprototype _ (.param .b64 _);
ld.param.u64 %p, [p];
st.param.b64 [x], %p;
{call}
ret;
}}""")
