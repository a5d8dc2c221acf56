"""Running the linear layers of a traced encoder in int8, but for those that would lose too much."""

import logging
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from ramura.exporting.builder import FUSED, array, quantize
from ramura.exporting.encoder.outliers import channel_divisors

log = logging.getLogger(__name__)


class Int8Linear:
    """A linear layer in int8. Its inputs are scaled by channel and by row, to tame outliers."""

    def __init__(self, layer: Any, divisors: Tensor) -> None:
        weight, scales = quantize(array((layer.weight * divisors).T.contiguous()), axis=0)
        self._weight, self._scales = torch.from_numpy(weight), torch.from_numpy(scales[0])
        self._factors, self._bias = 1 / divisors, layer.bias

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = inputs * self._factors
        peaks = inputs.abs().amax(-1, keepdim=True).clamp(min=1e-6)
        product = self._multiply(inputs / peaks) * peaks
        return product if self._bias is None else product + self._bias

    def _multiply(self, inputs: Tensor) -> Tensor:
        """ONNX Runtime's operator while tracing, and else an imitation of its rounding."""
        if torch.onnx.is_in_onnx_export():
            return torch.onnx.ops.symbolic(
                f"{FUSED}::DynamicQuantizeMatMul",
                (inputs, self._weight, self._scales),
                dtype=inputs.dtype,
                shape=(*inputs.shape[:-1], len(self._scales)),
                version=1,
            )
        step = (inputs.max().clamp(min=0) - inputs.min().clamp(max=0)).clamp(min=1e-6) / 255
        return ((inputs / step).round() * step) @ (self._weight * self._scales)


def int8_layers(
    encoder: Any, sample: Sequence[Tensor], targets: Sequence[float]
) -> Iterator[dict[nn.Module, Int8Linear]]:
    """For each target, the linear layers that can be in int8 for about that relative error."""
    divisors = channel_divisors(encoder, sample)
    candidates = {layer: Int8Linear(layer, own) for layer, own in divisors.items()}
    costs = _squared_errors(encoder, candidates, sample)
    cheapest_first = sorted(costs, key=lambda layer: costs[layer] / layer.weight.numel())
    totals = list(accumulate(costs[layer] for layer in cheapest_first))
    for target in targets:
        chosen = cheapest_first[: bisect(totals, target**2)]
        log.info("%d of %d linear layers can run in int8", len(chosen), len(costs))
        yield {layer: candidates[layer] for layer in chosen}


def _squared_errors(
    encoder: Any, candidates: Mapping[nn.Module, Int8Linear], sample: Sequence[Tensor]
) -> dict[Any, float]:
    """The squared relative error that each layer in int8 would add to the encoder's vectors.

    This is a first-order estimate. One backward pass, from a random direction among the vectors,
    shows how strongly the rounding errors in every layer's outputs carry through to them.
    """
    costs: dict[Any, float] = defaultdict(float)

    def measure(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        with torch.no_grad():
            rounding = candidates[layer](inputs[0]) - output

        def add_cost(gradient: Tensor) -> None:
            costs[layer] += (gradient * rounding).square().sum().item()

        output.requires_grad_().register_hook(add_cost)

    generator, squared_norm = torch.Generator().manual_seed(0), 0.0
    with ExitStack() as hooks, torch.enable_grad():
        for layer in candidates:
            hooks.enter_context(layer.register_forward_hook(measure))
        for ids in sample:
            vectors = encoder(input_ids=ids, return_dict=True).last_hidden_state
            vectors.backward(torch.randn(vectors.shape, generator=generator))
            squared_norm += vectors.detach().square().sum().item()
    return {layer: cost / squared_norm for layer, cost in costs.items()}


@contextmanager
def running_in_int8(layers: Mapping[nn.Module, Int8Linear]) -> Iterator[None]:
    """Replace these layers' outputs. A traced graph then leaves out their float32 weights."""
    with ExitStack() as hooks:
        for layer in layers:
            hook = layer.register_forward_hook(lambda own, inputs, _: layers[own](inputs[0]))
            hooks.enter_context(hook)
        yield
