import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramura.data.schemes.scheme import Spelling
from ramura.data.subwords.batch import make_batch, under_budget
from ramura.data.subwords.spelling import choose_spelling
from ramura.data.subwords.splitter import PieceSettings
from ramura.data.subwords.windows import windows

POOL = {"first": lambda word: word[0], "last": lambda word: word[-1], "mean": np.mean}


@given(st.integers(1, 300), st.integers(1, 40))
def test_windows_keep_each_item_once_with_context_on_both_sides(length, size):
    found = windows(length, size)
    assert [i for w in found for i in range(w.keep_start, w.keep_end)] == list(range(length))
    for window in found:
        assert window.end - window.start <= size
        assert window.start == 0 or window.keep_start - window.start >= size // 4
        assert window.end == length or window.end - window.keep_end >= size // 4


@pytest.mark.parametrize("pooling", POOL)
@given(
    st.lists(st.lists(st.lists(st.integers(5, 99), min_size=1, max_size=9), min_size=1), min_size=1)
)
def test_each_word_pools_its_own_pieces(pooling, sentences):
    framing = {"opening": (1,), "closing": (2,), "special": (0, 1, 2), "unknown": 3, "padding": 0}
    settings = PieceSettings(
        spelling=Spelling(), inner_space=" ", word_prefix="", fast=True, window=8, **framing
    )
    batch = make_batch(sentences, settings, pooling)
    assert batch.ids.shape[1] <= 8
    assert ((batch.ids != 0) == batch.mask).all()
    grid = np.zeros((len(sentences), max(batch.lengths) + 2))
    np.add.at(grid.ravel(), batch.targets, batch.ids.ravel()[batch.sources] * batch.weights)
    for row, sentence in zip(grid, sentences, strict=True):
        expected = [1, *map(POOL[pooling], sentence), 2]
        assert row.tolist() == pytest.approx(expected + [0] * (len(row) - len(expected)))


@given(st.lists(st.integers(1, 50)), st.integers(1, 100))
def test_groups_stay_under_the_budget(sizes, budget):
    groups = list(under_budget(range(len(sizes)), sizes, budget))
    assert sorted(index for group in groups for index in group) == list(range(len(sizes)))
    for group in groups:
        assert len(group) == 1 or len(group) * max(sizes[index] for index in group) <= budget


@pytest.mark.parametrize(("training", "shown"), [("și", "șș"), ("şey", "şş"), ("none", "șș")])
def test_the_encoder_sees_the_variant_of_a_letter_that_training_used(training, shown):
    spelling, _ = choose_spelling(Spelling(), "AnyTokenizer", [training])
    assert spelling.plain("șş") == shown
