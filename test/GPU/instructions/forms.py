"""The forms of instructions to compare between a GPU and the emulator.

A form is PTX in which `d:T` is a result of type T, `a:T` to `e:T` are operands, and braces with
bars list alternatives. `[m:T]` is a cell of memory that starts as operand c, and is a result.
"""

import itertools
import re

INT = "{s16|u16|s32|u32|s64|u64}"
ALL_INT = "{s8|u8|s16|u16|s32|u32|s64|u64}"
ROUND = "{rn|rz|rm|rp}"
TO_INT = "{rni|rzi|rmi|rpi}"
FLOAT_TESTS = "{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}"

# T stands for the last type in the mnemonic, and F for the first.
# vadd.u32.u32.u32.sat is left out: the code from ptxas 13.0 does not saturate.

EXACT = f"""
{{add|sub|mul.lo|mul.hi|min|max}}.{INT} d:T, a:T, b:T
{{div|rem}}.{INT} d:T, a:T, b:nonzero-T
{{mad.lo|mad.hi|sad}}.{INT} d:T, a:T, b:T, c:T
{{add.sat|sub.sat|min.relu|max.relu}}.s32 d:T, a:T, b:T
{{add|min|max}}.{{s16x2|u16x2}} d:T, a:T, b:T
{{min|max}}.relu.s16x2 d:T, a:T, b:T
{{mad.hi.sat|mad24.hi.sat}}.s32 d:T, a:T, b:T, c:T
{{abs|neg}}.{{s16|s32|s64}} d:T, a:T
mul.wide.{{s16|u16}} d:b32, a:T, b:T
mul.wide.{{s32|u32}} d:b64, a:T, b:T
mad.wide.{{s16|u16}} d:b32, a:T, b:T, c:b32
mad.wide.{{s32|u32}} d:b64, a:T, b:T, c:b64
mul24.{{lo|hi}}.{{s32|u32}} d:T, a:T, b:T
mad24.{{lo|hi}}.{{s32|u32}} d:T, a:T, b:T, c:T
add.cc.u32 _:T, a:T, b:T; addc.cc.u32 _:T, c:T, e:T; addc.u32 d:T, a:T, c:T
sub.cc.u32 _:T, a:T, b:T; subc.cc.u32 _:T, c:T, e:T; subc.u32 d:T, a:T, c:T
add.cc.u64 _:T, a:T, b:T; addc.u64 d:T, c:T, e:T
sub.cc.s64 _:T, a:T, b:T; subc.s64 d:T, c:T, e:T
mad.{{lo|hi}}.cc.u32 _:T, a:T, b:T, c:T; madc.{{lo|hi}}.u32 d:T, a:T, b:T, e:T
mad.lo.cc.s64 _:T, a:T, b:T, c:T; madc.hi.s64 d:T, a:T, b:T, e:T
{{dp4a|dp2a.lo|dp2a.hi}}.{{s32|u32}}.{{s32|u32}} d:T, a:T, b:T, c:T
{{vadd|vsub|vabsdiff}}{{2|4}}.{{s32.s32.s32|u32.u32.u32}}{{|.sat|.add}} d:T, a:T, b:T, c:T
{{vmin|vmax|vavrg}}{{2|4}}.{{s32.s32.s32|u32.u32.u32}}{{|.sat|.add}} d:T, a:T, b:T, c:T
vset{{2|4}}.{{s32.s32|u32.u32}}.{{eq|ne|lt|le|gt|ge}} d:T, a:T, b:T, c:T
{{vsub|vabsdiff|vmin|vmax}}.{{s32.s32.s32|u32.u32.u32}}{{|.sat}} d:T, a:T, b:T
vadd.{{s32.s32.s32|s32.s32.s32.sat|u32.u32.u32}} d:T, a:T, b:T
vabsdiff.{{s32.s32.s32|u32.u32.u32}}.add d:T, a:T, b:T, c:T

{{and|or|xor}}.{{b16|b32|b64|pred}} d:T, a:T, b:T
not.{{b16|b32|b64|pred}} d:T, a:T
cnot.{{b16|b32|b64}} d:T, a:T
shl.{{b16|b32|b64}} d:T, a:T, b:count
shr.{INT} d:T, a:T, b:count
shf.{{l|r}}.{{wrap|clamp}}.b32 d:T, a:T, b:T, c:count
lop3.b32 d:T, a:T, b:T, c:T, {{0x1a|0x96|0xe8}}
{{popc|clz}}.{{b32|b64}} d:u32, a:T
brev.{{b32|b64}} d:T, a:T
bfind{{|.shiftamt}}.{{s32|u32|s64|u64}} d:u32, a:T
bfe.{{s32|u32|s64|u64}} d:T, a:T, b:byte, c:byte
bfi.{{b32|b64}} d:T, a:T, b:T, c:byte, e:byte
szext.{{wrap|clamp}}.{{s32|u32}} d:T, a:T, b:count
bmsk.{{wrap|clamp}}.b32 d:T, a:count, b:count
fns.b32 d:T, a:T, b:lane, {{0|1|3|-1|-4}}
prmt.b32{{|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16}} d:T, a:T, b:T, c:T

setp.{{eq|ne|lt|le|gt|ge}}.{INT} d:pred, a:T, b:T
setp.{{lo|ls|hi|hs}}.{{u32|u64}} d:pred, a:T, b:T
setp.{FLOAT_TESTS}.{{f16|bf16|f32|f64|ftz.f32}} d:pred, a:T, b:T
setp.lt.{{and|or|xor}}.{{s32|f32|f16x2}} d:pred|d2:pred, a:T, b:T, !c:pred
set.{{lt|ne}}.{{u32|s32|f32}}.{{s32|u64|f32|f64}} d:F, a:T, b:T
set.gtu.{{f16.f16|f16x2.f16x2|u32.f16x2|bf16x2.bf16x2|u16.f16}} d:F, a:T, b:T
selp.{{b16|b32|f64}} d:T, a:T, b:T, c:pred
slct.{{b32|b64}}.{{s32|f32}} d:F, a:F, b:F, c:T
testp.{{finite|infinite|number|notanumber|normal|subnormal}}.{{f32|f64}} d:pred, a:T

{{add|sub|mul}}.{ROUND}{{.f32|.ftz.f32|.sat.f32|.f64}} d:T, a:T, b:T
div.{ROUND}{{.f32|.ftz.f32|.f64}} d:T, a:T, b:T
fma.{ROUND}{{.f32|.ftz.f32|.sat.f32|.f64}} d:T, a:T, b:T, c:T
{{rcp|sqrt}}.{ROUND}{{.f32|.ftz.f32|.f64}} d:T, a:T
{{abs|neg}}.{{f32|ftz.f32|f64|f16|f16x2|ftz.f16|bf16|bf16x2}} d:T, a:T
copysign.{{f32|f64}} d:T, a:T, b:T
{{min|max}}.{{f64|ftz.f32|ftz.f16}} d:T, a:T, b:T
{{min|max}}{{|.NaN|.xorsign.abs}}.{{f32|f16|f16x2|bf16|bf16x2}} d:T, a:T, b:T
{{add|sub|mul}}.rn.{{f16|f16x2|ftz.f16|sat.f16x2|bf16|bf16x2}} d:T, a:T, b:T
fma.rn.{{f16|f16x2|ftz.f16|sat.f16|relu.f16x2|bf16|bf16x2|relu.bf16}} d:T, a:T, b:T, c:T

cvt.{ALL_INT}.{ALL_INT} d:F, a:T
cvt.sat.{{s8|u8|s16|u16|u32}}.{{s32|u64|s64}} d:F, a:T
cvt.sat.{{s32.u32|s32.s64|s64.u64|u64.s64|u64.s16}} d:F, a:T
cvt.{TO_INT}.{ALL_INT}.{{f16|f32|f64}} d:F, a:T
cvt.{TO_INT}.{{ftz.s32.f32|s32.bf16|u64.bf16|f16.f16}} d:F, a:T
cvt.{TO_INT}.{{bf16.bf16|f32.f32|ftz.f32.f32|f64.f64}} d:F, a:T
cvt.{ROUND}.{{f16|bf16|f32|f64}}.{INT} d:F, a:T
cvt.{ROUND}.{{f16.f32|f16.f64|bf16.f32|bf16.f64}} d:F, a:T
cvt.{ROUND}.{{f32.f64|ftz.f32.f64|ftz.f16.f32|sat.f32.f64}} d:F, a:T
cvt.{{f32.f16|f64.f16|f32.bf16|f64.bf16}} d:F, a:T
cvt.{{f64.f32|ftz.f64.f32|ftz.f32.f32|sat.f32.f32|sat.f64.f64}} d:F, a:T
cvt.rn.{{f16.bf16|bf16.f16}} d:F, a:T
cvt.{{rn|rz}}{{.relu|.satfinite}}.{{f16|bf16}}.f32 d:F, a:T
cvt.{{rn|rz}}{{|.relu}}.{{f16x2|bf16x2}}.f32 d:F, a:T, b:T
cvt.{{rna|rn|rz}}.tf32.f32 d:F, a:T
cvt.rn.satfinite{{|.relu}}.{{e4m3x2|e5m2x2}}.f32 d:F, a:T, b:T
cvt.rn.satfinite.{{e4m3x2|e5m2x2}}.f16x2 d:F, a:T
cvt.rn.f16x2.{{e4m3x2|e5m2x2}} d:F, a:T
cvt.pack.sat.{{u16|s16}}.s32 d:b32, a:T, b:T
cvt.pack.sat.{{u8|s8|u4|s4|u2|s2}}.s32.b32 d:b32, a:s32, b:s32, c:b32

shfl.sync.{{up|down|bfly|idx}}.b32 d:T|d2:pred, a:T, b:count, {{0|31|0x1800|0x181f|0x1c1f}}, -1
vote.sync.{{all|any|uni}}.pred d:T, a:T, -1
vote.sync.ballot.b32 d:T, a:pred, -1
match.any.sync.{{b32|b64}} d:b32, a:T, -1
match.all.sync.b32 d:b32|d2:pred, a:T, -1
redux.sync.{{add.u32|min.u32|max.u32|min.s32|max.s32|and.b32|or.b32|xor.b32}} d:T, a:T, -1
bar.red.popc.u32 d:T, 0, a:pred
bar.red.{{and|or}}.pred d:T, 0, a:T

atom.global.{{add|min|max}}.{{u32|s32|u64}} _:T, [m:T], a:T
atom.global.{{min.s64|max.s64|inc.u32|dec.u32|and.b32|or.b64|xor.b32|exch.b64}} _:T, [m:T], a:T
atom.global.cas.{{b16|b32|b64}} _:T, [m:T], a:T, b:T
atom.{{global|shared}}.add.{{f32|f64|noftz.f16|noftz.f16x2|noftz.bf16|noftz.bf16x2}} _:T, [m:T], a:T
ld.global.{{s8|u8|s16|u16|s32|u32}} d:b64, [m:b64]
"""

# PTX only bounds the error of these.
APPROXIMATE = """
{rcp|sqrt|rsqrt|lg2|ex2}.approx{|.ftz}.f32 d:T, a:T
{sin|cos|tanh}.approx.f32 d:T, a:angle
div.{approx|full}{|.ftz}.f32 d:T, a:T, b:T
{rcp.approx.ftz|rsqrt.approx.ftz|rsqrt.approx}.f64 d:T, a:T
{ex2.approx.f16|tanh.approx.f16|ex2.approx.ftz.bf16|tanh.approx.bf16} d:T, a:T
"""

TYPE = r"\.([bsuf]\d+(?:x2)?|bf16(?:x2)?|tf32|e\dm\dx2|pred)(?=[. ])"


def expand(text):
    for line in filter(None, text.splitlines()):
        parts = [
            part.split("|") if index % 2 else [part]
            for index, part in enumerate(re.split("[{}]", line))
        ]
        for choice in itertools.product(*parts):
            form = "".join(choice)
            types = re.findall(TYPE, form.split()[0] + " ")
            yield re.sub(r"\bF\b", types[0], re.sub(r"\bT\b", types[-1], form))
