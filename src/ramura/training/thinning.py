"""Thinning an encoder's feed-forward layers, before it is fine-tuned."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from ramura.data.sentence import Sentence
from ramura.data.subwords.batch import Batch, make_batch, piece_count, under_budget
from ramura.data.subwords.splitter import Splitter
from ramura.model.encoders.families import PostNormLayer, family_of
from ramura.pipeline.batches import buffers
from ramura.support.errors import UsageError
from ramura.training.engine import distributed
from ramura.training.examples import trainable_parts
from ramura.training.recipe import Recipe

_SAMPLE_PIECES = 12_000
# How firmly the repair holds to the old weights: as firmly as this many pieces pull it away.
_PRIOR_PIECES = 200


def check_cuts(encoder: Any, recipe: Recipe) -> None:
    """Refuse the keys that only an encoder like BERT can take."""
    for key in ("encoder_feed_forward", "pool_after_layer"):
        if getattr(recipe, key) and not layers_of(encoder):
            raise UsageError(
                f"{key} needs an encoder with layers like BERT's or XLM-R's, and this "
                f"{encoder.config.model_type} encoder has others. Add --set {key}=0"
            )


def layers_of(encoder: Any) -> list[PostNormLayer]:
    parts = family_of(encoder.config).fused_parts(encoder)
    return parts.layers if parts else []


def thin(encoder: Any, recipe: Recipe, splitter: Splitter, gold: Iterable[Sentence]) -> None:
    """Apply ``encoder_feed_forward``, judging the units on a seeded sample of ``gold``."""
    check_cuts(encoder, recipe)
    if not (units := recipe.encoder_feed_forward):
        return
    sentences = [part.words for one in gold for part in trainable_parts(one)]
    Random(recipe.seed).shuffle(sentences)
    size = partial(piece_count, settings=splitter.settings)
    chosen = next(buffers(map(splitter.split, sentences), size, _SAMPLE_PIECES))
    groups = under_budget(range(len(chosen)), list(map(size, chosen)), recipe.sub_batch_pieces)
    sample = (make_batch([chosen[i] for i in own], splitter.settings, "mean") for own in groups)
    # On one rank, since rounding could make two machines keep different units.
    install(encoder, distributed.on_main_process(lambda: thinned_weights(encoder, units, sample)))


class _Moments:
    """The mean and covariance of a layer's activations."""

    def __init__(self, units: int) -> None:
        self.count, self._sum, self._products = 0, torch.zeros(units), torch.zeros(units, units)

    def add(self, mask: Tensor, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        activations = inputs[0][mask]
        self.count += len(activations)
        self._sum += activations.sum(0)
        self._products.addmm_(activations.T, activations)

    def result(self) -> tuple[Tensor, Tensor]:
        mean = self._sum / self.count
        return mean, self._products / self.count - mean.outer(mean)


@torch.no_grad()
def thinned_weights(encoder: Any, units: int, sample: Iterable[Batch]) -> list[list[Tensor]]:
    """For ``install``: each layer's weights with at most so many ``units``, judged on a sample."""
    layers = layers_of(encoder)
    if (present := layers[0].feed_forward_input.out_features) <= units:
        return []
    moments = [_Moments(present) for _ in layers]
    for batch in sample:
        mask = torch.from_numpy(batch.mask)
        with ExitStack() as hooks:
            for layer, own in zip(layers, moments, strict=True):
                note = partial(own.add, mask > 0)
                hooks.enter_context(layer.feed_forward_output.register_forward_pre_hook(note))
            encoder(input_ids=torch.from_numpy(batch.ids), attention_mask=mask)
    return [_thinned(layer, units, own) for layer, own in zip(layers, moments, strict=True)]


def _thinned(layer: PostNormLayer, units: int, moments: _Moments) -> list[Tensor]:
    """Keep the units that move the output most, and let them make up for the others.

    That repair is a ridge regression to the whole layer's output, which shrinks toward the old
    weights. So with little text, it changes them little.
    """
    first, second = layer.feed_forward_input, layer.feed_forward_output
    mean, covariance = moments.result()
    variances = covariance.diag()
    kept = (variances * second.weight.square().sum(0)).topk(units).indices.sort().values
    ridge = _PRIOR_PIECES / moments.count * (variances + variances.median()) + 1e-8
    rows = (covariance + ridge.diag())[kept]
    weight = torch.linalg.solve(rows[:, kept], rows @ second.weight.T).T.contiguous()
    bias = second.bias + second.weight @ mean - weight @ mean[kept]
    return [first.weight[kept], first.bias[kept], weight, bias]


def install(encoder: Any, weights: list[list[Tensor]]) -> None:
    """Put in what ``thinned_weights`` gave. The encoder then saves and loads like any other."""
    for layer, own in zip(layers_of(encoder), weights, strict=False):
        first, second = layer.feed_forward_input, layer.feed_forward_output
        first.weight, first.bias, second.weight, second.bias = map(nn.Parameter, own)
        first.out_features = second.in_features = len(first.bias)
        setattr(encoder.config, family_of(encoder.config).feed_forward_key, first.out_features)
