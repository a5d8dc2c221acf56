"""Turning a torch module into ONNX nodes by tracing it."""

import io
import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ramura.exporting.builder import FUSED, OPSET, array, quantize

Run = Callable[[nn.Module, Mapping[str, Tensor]], list[Tensor]]


class _Int8Product(torch.autograd.Function):
    """Traces to the node that ``Graph.linear`` writes for int8."""

    @staticmethod
    def forward(context: Any, value: Tensor, weights: Tensor, scales: Tensor) -> Tensor:
        return value @ (weights * scales)

    @staticmethod
    def symbolic(graph: Any, value: Any, weights: Any, scales: Any) -> Any:
        product = graph.op(f"{FUSED}::DynamicQuantizeMatMul", value, weights, scales)
        return product.setType(value.type().with_sizes([None, scales.type().sizes()[0]]))


class _Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weights, scales = quantize(array(layer.weight.T.contiguous()), axis=0)
        self.weights, self.scales = (nn.Buffer(torch.from_numpy(a)) for a in (weights, scales[0]))
        self.bias = layer.bias

    def forward(self, value: Tensor) -> Tensor:
        product = _Int8Product.apply(value.flatten(0, -2), self.weights, self.scales)
        product = product if self.bias is None else product + self.bias
        return product if value.ndim == 2 else product.view(*value.shape[:-1], -1)


def quantized(module: nn.Module) -> nn.Module:
    """A copy to trace, whose linear layers are int8 unless they are named ``output``."""
    module = deepcopy(module)
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and name != "output":
                setattr(parent, name, _Int8Linear(child))
    return module


class _Call(nn.Module):
    def __init__(self, module: nn.Module, run: Run, names: list[str]) -> None:
        super().__init__()
        self.module, self.run, self.names = module, run, names

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        return self.run(self.module, dict(zip(self.names, inputs, strict=True)))


def trace(module: nn.Module, run: Run, example: dict[str, Tensor]) -> onnx.ModelProto:
    """The graph of ``run(module, inputs)``, less any inputs that it does not use.

    Each input's first dimension can have any size.
    """
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Call(module, run, list(example)).eval(),
            tuple(value.clone() for value in example.values()),
            file,  # type: ignore[arg-type]
            input_names=list(example),
            dynamic_axes={name: {0: f"{name}_rows"} for name in example},
            opset_version=OPSET,
            dynamo=False,  # The newer exporter takes ten times as long on graphs this small.
        )
    return onnx.load_from_string(file.getvalue())
