"""Compiles each kernel for an H100, with the arguments that its launcher gives it."""

import re

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from ramura.tasks.structs import kernels
from ramura.tasks.structs.layout import SpanLayout

TYPES = {torch.float32: "*fp32", torch.int32: "*i32", torch.int64: "*i64", None: "i32"}


class Compiling:
    def __init__(self, kernel):
        self.kernel = kernel

    def __getitem__(self, grid):
        return self.compile

    def compile(self, *arguments, **constants):
        types = [TYPES[getattr(argument, "dtype", None)] for argument in arguments]
        types += ["constexpr"] * len(constants)
        signature = dict(zip(self.kernel.arg_names, types, strict=True))
        source = ASTSource(self.kernel, signature, constants)
        code = triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm
        assert code["cubin"]
        print(re.search(r"\.target (\w+)", code["ptx"])[1])


for name in [name for name in vars(kernels) if name.endswith("_kernel")]:
    setattr(kernels, name, Compiling(getattr(kernels, name)))
kernels.cky(torch.zeros(3), SpanLayout.of([2]))
kernels.inside_outside(torch.zeros(3), SpanLayout.of([2]))
kernels.best_labels(torch.zeros(3, 90), torch.zeros(3, dtype=torch.int64))
