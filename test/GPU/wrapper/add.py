"""Runs a Triton kernel, whose cubin must have gone through expose-fnaddr."""

import torch
import triton
import triton.language as tl


@triton.jit
def add_one(x, SIZE: tl.constexpr):
    places = x + tl.arange(0, SIZE)
    tl.store(places, tl.load(places) + 1)


values = torch.arange(128, device="cuda")
kernel = add_one[(1,)](values, SIZE=128)
assert values.tolist() == list(range(1, 129))
assert b"__ptxopt_fnaddr_table" in kernel.asm["cubin"]
