"""Finding an encoder's outlier channels, whose large values would use up int8's range."""

import random
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from ramura.data.subwords.batch import make_batch
from ramura.data.subwords.splitter import Splitter

_SENTENCE_LENGTHS = range(4, 40, 2)


def sample_pieces(word_counts: Mapping[str, int], splitter: Splitter) -> list[Tensor]:
    """Piece ids of shape (1, pieces), for made-up sentences of random training words.

    A model folder holds no sentences, and the outlier channels depend little on word order.
    """
    generator, words, counts = random.Random(1), list(word_counts), list(word_counts.values())
    sentences = (splitter.split(generator.choices(words, counts, k=n)) for n in _SENTENCE_LENGTHS)
    batches = (make_batch([one], splitter.settings, "first") for one in sentences)
    return [torch.from_numpy(batch.ids[:1]) for batch in batches]


def channel_divisors(encoder: nn.Module, sample: Iterable[Tensor]) -> dict[nn.Module, Tensor]:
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
