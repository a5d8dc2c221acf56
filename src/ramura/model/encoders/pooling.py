"""Running an encoder, and pooling its subword vectors into word vectors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ramura.data.subwords.batch import Batch
from ramura.model.encoders.families import family_of
from ramura.model.encoders.layers import lowest_layers

_WINDOWS_AT_ONCE = 8


def encode_words(
    encoder: nn.Module,
    batch: Batch,
    device: torch.device,
    pool_after: int = 0,
    encode: Callable[..., Tensor] | None = None,
) -> Tensor:
    """Word vectors of shape (sentences, longest + 2, width), zero past each stop slot.

    ``encode`` stands in for ``encode_pieces``.
    """
    encode = encode or encode_pieces
    arrays = (batch.ids, batch.mask, batch.word_starts, batch.sources, batch.targets, batch.weights)
    *windows, sources, targets, weights = (torch.from_numpy(one).to(device) for one in arrays)
    # One long sentence can have any number of windows, so they go through in groups.
    rows, most_words = max(len(batch.lengths), _WINDOWS_AT_ONCE), batch.word_starts.sum(1).max()
    groups = zip(*(one.split(rows) for one in windows), strict=True)
    pieces = torch.cat(
        [
            encode(encoder, *group, pool_after=pool_after, most_words=int(most_words))
            for group in groups
        ]
    )
    terms = pieces.flatten(0, 1).index_select(0, sources).float() * weights[:, None]
    sentences, slots = len(batch.lengths), max(batch.lengths) + 2
    words = terms.new_zeros(sentences * slots, terms.shape[1]).index_add(0, targets, terms)
    return words.view(sentences, slots, -1)


def encode_pieces(
    encoder: Any,
    ids: Tensor,
    mask: Tensor,
    word_starts: Tensor,
    *,
    pool_after: int,
    most_words: int,
) -> Tensor:
    """From arrays of shape (windows, pieces), as in ``Batch``, to (windows, pieces, width).

    The layers above ``pool_after`` run over the mean of each word's pieces, and each piece then
    gets its word's vector. No window has more words than ``most_words``.
    """
    if not 0 < pool_after < encoder.config.num_hidden_layers:
        return encoder(input_ids=ids, attention_mask=mask, return_dict=True).last_hidden_state
    lowest = lowest_layers(encoder, pool_after)
    pieces = lowest(input_ids=ids, attention_mask=mask, return_dict=True).last_hidden_state
    numbers = torch.arange(1, most_words + 1, device=ids.device)[:, None]
    members = ((word_starts.cumsum(1) * mask)[:, None] == numbers).to(pieces.dtype)
    sizes = members.sum(2, keepdim=True)
    words = members @ pieces / sizes.clamp(min=1)
    padding = torch.zeros_like(sizes).masked_fill(sizes == 0, -torch.inf).mT[:, None]
    for layer in encoder.get_submodule(family_of(encoder.config).layer_list(encoder))[pool_after:]:
        words = layer(words, padding)
    return members.mT @ words
