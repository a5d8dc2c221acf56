"""Word vectors from letters, which help with words that training never saw."""

from torch import Tensor, nn

from ramura.data.subwords.letters import BUCKETS, FEATURES

# A feature is often hidden, so that the long endings of known words do not do all the work.
_HIDDEN_SHARE = 0.25
# The table starts at 0, and a rare ending gets few updates, so each must count for more.
GAIN = 4.0


class LetterVectors(nn.Module):
    """From the buckets (..., features) of some words to (..., width)."""

    def __init__(self, inner: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(BUCKETS, inner, padding_idx=0)
        nn.init.zeros_(self.table.weight)
        self.dropout = nn.Dropout(_HIDDEN_SHARE)
        self.project = nn.Linear(FEATURES * inner, width, bias=False)

    def forward(self, buckets: Tensor) -> Tensor:
        rows = self.table(buckets)
        shown = self.dropout(rows.new_full((*buckets.shape, 1), GAIN))
        return self.project((rows * shown).flatten(-2))
