"""The whole encoder decides the doubtful gaps, and scripts without spaces are read in subwords."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INPUTS, read_data
from tasks.segmentation.shorthand import conllu
from tokenizers import Tokenizer, models, pre_tokenizers

from ramura.data.schemes.scheme import load_scheme
from ramura.data.subwords.splitter import Splitter
from ramura.tasks.segmentation.atoms import NEW_SENTENCE, NEW_WORD, SAME_WORD
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.rereading import reread_doubts
from ramura.tasks.segmentation.rules import learn_rules
from ramura.tasks.segmentation.slots import windows_around

SCHEME = load_scheme("ud")
RULES = learn_rules(read_data(conllu("天气~ 很~ 好~ 。")), SCHEME, SegmentationOptions())


def reread(splitter, doubts, share):
    """In 400 words, the gaps that become ends of sentences, and how many slots were read.

    ``doubts`` has some gaps' log odds against an end. The whole encoder finds one everywhere.
    """
    reading = RULES.read("a " * 400, SCHEME)
    logits = np.zeros((400, 4), np.float32)
    logits[:, [SAME_WORD, NEW_SENTENCE]] = -20
    logits[list(doubts), NEW_SENTENCE] = [-value for value in doubts.values()]
    slots = []

    def run(rows):
        slots.extend(map(len, rows))
        tables = [np.zeros((len(row), 34, 4), np.float32) for row in rows]
        for table in tables:
            table[:, 0, NEW_SENTENCE] = 50
        return [{"gaps": table}.get for table in tables]

    reread_doubts([reading], [logits], share, RULES, splitter, run)
    return np.flatnonzero(logits[:, NEW_SENTENCE] > logits[:, NEW_WORD]).tolist(), sum(slots)


def test_only_doubtful_gaps_are_read_again(model):
    assert reread(model._splitter, {}, 1) == ([], 0)
    ends, slots = reread(model._splitter, {0: 1, 100: 1, 102: 2, 398: 1}, 1)
    assert ends == [0, 100, 102, 398]
    assert slots < 60


def test_the_most_doubtful_gaps_get_the_share_that_may_be_read_again(model):
    doubts = dict.fromkeys(range(10, 390, 25), 2) | {135: 0.1, 310: 0.2}
    ends, slots = reread(model._splitter, doubts, 0.1)
    assert {135, 310} <= set(ends)
    assert 40 <= slots <= 60


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 8))).map(sorted))
def test_each_stretch_lies_in_its_window(places):
    stretches = [(centre - reach, centre + reach) for centre, reach in places]
    windows = [w for w, count in windows_around(stretches, 100, 30) for _ in range(count)]
    for (left, right), (start, end) in zip(stretches, windows, strict=True):
        assert 0 <= start <= max(left, 0) < min(right, 100) <= end <= min(100, start + 30)


@pytest.fixture
def splitter(model):
    pieces = ["<unk>", "▁", *"今天气很好。ab", "今天", "天气", "很好"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    changes = {"special": (), "unknown": 0, "word_prefix": ""}
    return Splitter(tokenizer, model._splitter.settings.model_copy(update=changes))


def test_a_script_without_spaces_is_read_in_the_tokenizers_own_subwords(splitter):
    reading = RULES.read("今天天气很好。 ab", SCHEME)
    slots = RULES.slots(reading, splitter)
    names = [[splitter._tokenizer.id_to_token(piece) for piece in one] for one in slots.pieces]
    assert names == [["▁"], ["今天"], ["天气"], ["很好"], ["。"], ["▁", "a", "b"]]
    assert RULES.gaps(reading, slots)[0].tolist() == [1, 1, 2, 2, 3, 3, 4, 5]


def test_patterns_do_not_swallow_text_without_spaces():
    text = (INPUTS / "text/zh-patterns.txt").read_text("utf-8")
    text += "见12/2020/ND号文件。这是Rolls-Royce的车。#話題です @somchaiกินข้าว"
    longer = [atom for atom in RULES.read(text, SCHEME).shown if len(atom) > 2]
    assert longer == ["GPT-4", "COVID-19", "12/2020/ND", "Rolls-Royce", "@somchai"]
