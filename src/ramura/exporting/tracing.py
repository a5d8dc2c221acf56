"""Turning a torch module into ONNX nodes by tracing it.

A linear layer that is to run in int8 is traced as a placeholder, which ``Graph.include`` fills in.
"""

import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ramura.exporting.builder import PLACEHOLDERS, Inputs, Traced
from ramura.pipeline.session import import_runtime

Run = Callable[[Any, Mapping[str, Tensor]], list[Tensor]]
Int8Layers = Mapping[nn.Module, Inputs | None]
"""Linear layers, each with what is known of its inputs."""

# The newest that the TorchScript exporter writes. Its operators mean the same in ``Graph``'s.
_OPSET = 20
_LINEAR = f"{PLACEHOLDERS}::Linear"


class _Call(nn.Module):
    def __init__(self, module: nn.Module, run: Run, names: list[str]) -> None:
        super().__init__()
        self.module, self.run, self.names = module, run, names

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        return self.run(self.module, dict(zip(self.names, inputs, strict=True)))


class _Placeholder(torch.autograd.Function):
    """For the TorchScript exporter."""

    @staticmethod
    def forward(context: Any, value: Tensor, number: int, width: int) -> Tensor:
        return value.new_zeros(*value.shape[:-1], width)

    @staticmethod
    def symbolic(graph: Any, value: Any, number: int, width: int) -> Any:
        shape = [*value.type().varyingSizes()[:-1], width]
        return graph.op(_LINEAR, value, number_i=number).setType(value.type().with_sizes(shape))


def _dynamo_placeholder(value: Tensor, number: int, width: int) -> Tensor:
    shape = (*value.shape[:-1], width)
    return torch.onnx.ops.symbolic(
        _LINEAR, (value,), {"number": number}, dtype=value.dtype, shape=shape, version=1
    )


@contextmanager
def _tracing(layers: Int8Layers, placeholder: Callable[..., Tensor]) -> Iterator[None]:
    """Replace the layers' outputs, and silence the exporter, which warns at length."""

    def replace(number: int, layer: Any, inputs: tuple[Tensor, ...], _: Tensor) -> Tensor:
        return placeholder(inputs[0], number, layer.out_features)

    with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.WARNING)
        for number, layer in enumerate(layers):
            stack.enter_context(layer.register_forward_hook(partial(replace, number)))
        yield


def trace(module: nn.Module, run: Run, example: dict[str, Tensor], *, int8: bool = False) -> Traced:
    """The graph of ``run(module, inputs)``, less any inputs that it does not use.

    An input's first dimension can have any size, and so can all others but its last.
    Layers named ``output`` stay in float32.
    """
    layers: Int8Layers = {
        layer: None
        for name, layer in module.named_modules()
        if int8 and isinstance(layer, nn.Linear) and name.rpartition(".")[2] != "output"
    }
    file = io.BytesIO()
    with _tracing(layers, _Placeholder.apply):
        torch.onnx.export(
            _Call(module, run, list(example)).eval(),
            tuple(value.clone() for value in example.values()),
            file,  # type: ignore[arg-type]
            input_names=list(example),
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in range(max(1, value.ndim - 1))}
                for name, value in example.items()
            },
            opset_version=_OPSET,
            dynamo=False,  # The newer exporter takes ten times as long on graphs this small.
        )
    return Traced(onnx.load_from_string(file.getvalue()), list(layers.items()))


def trace_encoder(encoder: Any, layers: Int8Layers) -> Traced:
    """The graph from one window's embedded pieces to their vectors, both (pieces, width)."""

    def run(own: Any, inputs: Mapping[str, Tensor]) -> list[Tensor]:
        return [own(inputs_embeds=inputs["pieces"][None], return_dict=True).last_hidden_state[0]]

    import_runtime()
    with _tracing(layers, _dynamo_placeholder):
        program = torch.onnx.export(
            _Call(encoder, run, ["pieces"]).eval(),
            (encoder.get_input_embeddings()(torch.arange(8)),),
            dynamic_shapes=(({0: torch.export.Dim.DYNAMIC},),),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program
    return Traced(program.model_proto, list(layers.items()))
