"""Preparing an encoder for int8: evening out its channels, and finding its sensitive layers."""

import logging
import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from ramura.data.subwords.batch import make_batch
from ramura.data.subwords.splitter import Splitter
from ramura.exporting.builder import array, quantize

log = logging.getLogger(__name__)

Divisors = dict[nn.Module, Tensor]

_SENTENCE_LENGTHS = range(4, 40, 2)


def sample_pieces(word_counts: Mapping[str, int], splitter: Splitter) -> list[Tensor]:
    """Piece ids of shape (1, pieces), for made-up sentences of random training words.

    A model folder holds no sentences, and the outlier channels depend little on word order.
    """
    generator, words, counts = random.Random(1), list(word_counts), list(word_counts.values())
    sentences = (splitter.split(generator.choices(words, counts, k=n)) for n in _SENTENCE_LENGTHS)
    batches = (make_batch([one], splitter.settings, "first") for one in sentences)
    return [torch.from_numpy(batch.ids[:1]) for batch in batches]


def channel_divisors(encoder: nn.Module, sample: Iterable[Tensor]) -> Divisors:
    """For each linear layer, what to divide its inputs and multiply its weights by.

    The square root shares an outlier's size evenly between the two, as in SmoothQuant.
    """
    peaks: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        found = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[layer] = torch.maximum(found, peaks.get(layer, found))

    layers = [module for module in encoder.modules() if isinstance(module, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    for ids in sample:
        encoder(input_ids=ids)
    for hook in hooks:
        hook.remove()
    return {
        layer: (peak / peak.median().clamp(min=1e-3)).clamp(min=1).sqrt()
        for layer, peak in peaks.items()
    }


def int8_layers(
    encoder: Any, sample: Sequence[Tensor], targets: Sequence[float]
) -> Iterator[Divisors]:
    """For each target, the linear layers that can be in int8 for about that relative error."""
    divisors = channel_divisors(encoder, sample)
    costs = _squared_errors(encoder, divisors, sample)
    cheapest_first = sorted(costs, key=lambda layer: costs[layer] / layer.weight.numel())
    totals = list(accumulate(costs[layer] for layer in cheapest_first))
    for target in targets:
        chosen = cheapest_first[: bisect(totals, target**2)]
        log.info("%d of %d linear layers can run in int8", len(chosen), len(costs))
        yield {layer: divisors[layer] for layer in chosen}


def _squared_errors(encoder: Any, divisors: Divisors, sample: Sequence[Tensor]) -> dict[Any, float]:
    """The squared relative error that each layer in int8 would add to the encoder's vectors.

    This is a first-order estimate. One backward pass, from a random direction among the vectors,
    shows how strongly the rounding errors in every layer's outputs carry through to them.
    """
    costs: dict[Any, float] = defaultdict(float)

    def measure(layer: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        with torch.no_grad():
            rounded = _rounded_product(inputs[0] / divisors[layer], layer.weight * divisors[layer])
            rounding = rounded - inputs[0] @ layer.weight.T

        def add_cost(gradient: Tensor) -> None:
            costs[layer] += (gradient * rounding).square().sum().item()

        output.requires_grad_().register_hook(add_cost)

    generator, squared_norm = torch.Generator().manual_seed(0), 0.0
    with ExitStack() as hooks, torch.enable_grad():
        for layer in divisors:
            hooks.enter_context(layer.register_forward_hook(measure))
        for ids in sample:
            vectors = encoder(input_ids=ids, return_dict=True).last_hidden_state
            vectors.backward(torch.randn(vectors.shape, generator=generator))
            squared_norm += vectors.detach().square().sum().item()
    return {layer: cost / squared_norm for layer, cost in costs.items()}


def _rounded_product(inputs: Tensor, weight: Tensor) -> Tensor:
    """The product, with both factors rounded as int8 rounds them."""
    bytes_, scales = quantize(array(weight), axis=1)
    steps = inputs.abs().amax(-1, keepdim=True).clamp(min=1e-6) / 127
    return ((inputs / steps).round() * steps) @ torch.from_numpy(bytes_ * scales).T
