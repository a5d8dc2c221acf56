"""Running an encoder, and pooling its subword vectors into word vectors."""

import torch
from torch import Tensor, nn

from ramura.data.subwords.batch import Batch

_WINDOWS_AT_ONCE = 8


def encode_words(encoder: nn.Module, batch: Batch, device: torch.device) -> Tensor:
    """Word vectors of shape (sentences, longest + 2, width), zero past each stop slot."""
    ids, mask, sources, targets, weights = (
        torch.from_numpy(array).to(device)
        for array in (batch.ids, batch.mask, batch.sources, batch.targets, batch.weights)
    )
    # One long sentence can have any number of windows, so they go through in groups.
    rows = max(len(batch.lengths), _WINDOWS_AT_ONCE)
    pieces = torch.cat(
        [
            encoder(input_ids=some, attention_mask=their_mask, return_dict=True).last_hidden_state
            for some, their_mask in zip(ids.split(rows), mask.split(rows), strict=True)
        ]
    )
    terms = pieces.flatten(0, 1).index_select(0, sources).float() * weights[:, None]
    sentences, slots = len(batch.lengths), max(batch.lengths) + 2
    words = terms.new_zeros(sentences * slots, terms.shape[1]).index_add(0, targets, terms)
    return words.view(sentences, slots, -1)
