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

from ramura.data.subwords.batch import Batch, make_batch, piece_count
from ramura.data.subwords.splitter import Splitter
from ramura.exporting.builder import Inputs, array, quantize
from ramura.model.encoders.pooling import encode_words

log = logging.getLogger(__name__)

_SENTENCE_LENGTHS = (1, 2, *range(4, 40, 2))
# How far beyond the sample's range an input may go before it is clipped.
_HEADROOM = 1.15


def sample_windows(word_counts: Mapping[str, int], splitter: Splitter) -> list[Batch]:
    """Made-up sentences of random training words, a batch each. The last one fills a window.

    A model folder holds no sentences, and the sizes of activations depend little on word order.
    """
    generator, words, counts = random.Random(1), list(word_counts), list(word_counts.values())
    settings = splitter.settings
    *sentences, long = (
        splitter.split(generator.choices(words, counts, k=length))
        for length in (*_SENTENCE_LENGTHS, settings.window)
    )
    room = settings.window - piece_count([], settings)
    fitting = bisect(list(accumulate(map(len, long))), room)
    sentences.append(long[: max(fitting, 1)])
    return [make_batch([one], settings, "mean") for one in sentences]


def measure_inputs(
    encoder: nn.Module, sample: Iterable[Batch], pool_after: int = 0
) -> dict[nn.Module, Inputs]:
    """Run the encoder on a sample, and describe the inputs of each linear layer."""
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        seen[layer].append(torch.stack([rows.amin(0), rows.mean(0), rows.amax(0)]))

    with ExitStack() as hooks:
        for layer in encoder.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(note))
        for batch in sample:
            encode_words(encoder, batch, torch.device("cpu"), pool_after)
    return {layer: describe_inputs(*torch.stack(own, 1)) for layer, own in seen.items()}


def describe_inputs(lows: Tensor, means: Tensor, highs: Tensor) -> Inputs:
    """From each sentence's statistics, of shape (sentences, channels).

    A few channels have values so large that they would use up int8's range. The square root shares
    such a channel's size evenly between inputs and weights, as in SmoothQuant.
    """
    peaks = torch.maximum(highs, -lows).amax(0)
    divisors = (peaks / peaks.median().clamp(min=1e-3)).clamp(min=1).sqrt()
    low, high = min((lows / divisors).min().item(), 0), max((highs / divisors).max().item(), 1e-6)
    return Inputs(divisors, means.mean(0) / divisors, (_HEADROOM * low, _HEADROOM * high))


def int8_layers(
    encoder: Any, sample: Sequence[Batch], targets: Sequence[float]
) -> Iterator[dict[nn.Module, Inputs]]:
    """For each target, the linear layers that can be in int8 for about that relative error.

    They get no fixed range, since nothing is known of what comes before a traced layer.
    """
    measured = {k: v._replace(limits=None) for k, v in measure_inputs(encoder, sample).items()}
    costs = _squared_errors(encoder, measured, sample)
    cheapest_first = sorted(costs, key=lambda layer: costs[layer] / layer.weight.numel())
    totals = list(accumulate(costs[layer] for layer in cheapest_first))
    for target in targets:
        chosen = cheapest_first[: bisect(totals, target**2)]
        log.info("%d of %d linear layers can run in int8", len(chosen), len(costs))
        yield {layer: measured[layer] for layer in chosen}


def _squared_errors(
    encoder: Any, measured: Mapping[nn.Module, Inputs], sample: Sequence[Batch]
) -> dict[Any, float]:
    """The squared relative error that each layer in int8 would add to the encoder's vectors.

    This is a first-order estimate. One backward pass, from a random direction among the vectors,
    shows how strongly the rounding errors in every layer's outputs carry through to them.
    """
    costs: dict[Any, float] = defaultdict(float)

    def measure(layer: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        with torch.no_grad():
            divisors = measured[layer].divisors
            rounded = _rounded_product(inputs[0] / divisors, layer.weight * divisors)
            rounding = rounded - inputs[0] @ layer.weight.T

        def add_cost(gradient: Tensor) -> None:
            costs[layer] += (gradient * rounding).square().sum().item()

        output.requires_grad_().register_hook(add_cost)

    generator, squared_norm = torch.Generator().manual_seed(0), 0.0
    with ExitStack() as hooks, torch.enable_grad():
        for layer in measured:
            hooks.enter_context(layer.register_forward_hook(measure))
        for batch in sample:
            vectors = encode_words(encoder, batch, torch.device("cpu"))
            vectors.backward(torch.randn(vectors.shape, generator=generator))
            squared_norm += vectors.detach().square().sum().item()
    return {layer: cost / squared_norm for layer, cost in costs.items()}


def _rounded_product(inputs: Tensor, weight: Tensor) -> Tensor:
    """The product, with both factors rounded as int8 rounds them."""
    bytes_, scales = quantize(array(weight), axis=1)
    steps = inputs.abs().amax(-1, keepdim=True).clamp(min=1e-6) / 127
    return ((inputs / steps).round() * steps) @ torch.from_numpy(bytes_ * scales).T
