"""Compiles a kernel with NVRTC, optimizes its PTX through libptxopt, and runs it with CuPy."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p

import cupy  # type: ignore[import-not-found]

EMIT_PTX, EMIT_CUBIN = 0, 1
CLOSED_WORLD, REMARKS = 1, 4

SOURCE = """
__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*steps[])(int) = {twice, square};
extern "C" __global__ void apply(int *x) { x[threadIdx.x] = steps[threadIdx.x % 2](threadIdx.x); }
"""


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("passes", c_char_p),
        ("name", c_char_p),
        ("emit", c_uint),
        ("flags", c_uint),
        ("architecture", c_char_p),
        ("ptxasOptions", POINTER(c_char_p)),
        ("cudaPath", c_char_p),
    )


class Result(ctypes.Structure):
    """The library allocates it, so the fields after these can be left out."""

    _fields_ = (
        ("status", c_int),
        ("output", c_void_p),
        ("outputSize", c_size_t),
        ("report", c_char_p),
        ("log", c_char_p),
    )


library = ctypes.CDLL("libptxopt.so.1")
library.ptxoptRewrite.argtypes = (c_char_p, c_size_t, POINTER(Options))
library.ptxoptRewrite.restype = POINTER(Result)


def rewrite(ptx: bytes, passes: str, emit: int, flags: int) -> bytes:
    options = Options(ctypes.sizeof(Options), passes.encode(), emit=emit, flags=flags)
    pointer = library.ptxoptRewrite(ptx, len(ptx), options)
    try:
        result = pointer.contents
        if result.status:
            raise RuntimeError(result.log.decode())
        print(result.log.decode(), end="")
        return ctypes.string_at(result.output, result.outputSize)
    finally:
        library.ptxoptFreeResult(pointer)


def main() -> None:
    nvrtc = cupy.cuda.nvrtc
    program = nvrtc.createProgram(SOURCE, "apply.cu", [], [])
    nvrtc.compileProgram(program, [f"-arch=compute_{cupy.cuda.Device().compute_capability}"])
    ptx = nvrtc.getPTX(program)
    assert b".callprototype" in ptx

    for emit in (EMIT_PTX, EMIT_CUBIN):
        code = rewrite(ptx, "optimize", emit, CLOSED_WORLD | REMARKS)
        assert emit == EMIT_CUBIN or b".callprototype" not in code
        module = cupy.cuda.Module()
        module.load(code)
        x = cupy.zeros(8, dtype=cupy.int32)
        module.get_function("apply")((1,), (8,), (x,))
        print(x)
        assert x.tolist() == [0, 1, 4, 9, 8, 25, 12, 49]


if __name__ == "__main__":
    main()
