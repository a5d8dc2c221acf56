from random import Random

import pytest
from support import SAMPLE

from ramura.tasks.constituency.function_tags import attached
from ramura.tasks.constituency.swaps import graft
from ramura.training.data import prepare
from ramura.training.learner import Learner
from ramura.training.recipe import load_recipe
from ramura.training.sources import open_sources

HOST = "(S (NP-SUB (P-H a)) (VP (V-H b) (NP-DOB (N-H c) (A d)) (R e)) (. .))"
DONOR = "(S (C f) (NP-DOB (N-H g) (PP (E-H h) (NP (N-H i)))) (VP (V-H j)))"
GRAFTED = "(S (NP-SUB (P-H a)) (VP (V-H b) (NP-DOB (N-H g) (PP (E-H h) (NP (N-H i)))) (R e)) (. .))"


def learner_of(path, encoder, **settings):
    recipe = load_recipe("fast", {"encoder": str(encoder), "segment_words": 0, **settings})
    return Learner(recipe, prepare(open_sources(path, path, ["viettreebank"]), recipe))


def productions(sentence):
    """Each phrase's label with those of its children."""
    brackets = sentence.tree.brackets
    opened, found = [[None]], set()
    for event, at in sentence.tree.walk(len(sentence.words)):
        if event == "close":
            found.add(tuple(opened.pop()))
            continue
        opened[-1].append(brackets[at].label if event == "open" else sentence.tags["xpos"][at])
        if event == "open":
            opened.append([brackets[at].label])
    return found


def test_a_graft_equals_the_tree_written_out(tmp_path, encoder):
    (tmp_path / "trees").write_text("\n".join([HOST, DONOR, GRAFTED]))
    host, donor, expected = learner_of(tmp_path / "trees", encoder).treebank.train
    found = graft(host, (2, 4), donor, (1, 4))
    assert found == expected
    assert sorted(attached(found)) == sorted(attached(expected)) != []


def test_swaps_make_new_sentences_from_the_treebanks_own_rules(encoder):
    learner = learner_of(SAMPLE / "train.mrg", encoder, phrase_swaps=1.0)

    def epoch(number):
        learner.batches(number)
        return [one.sentence for one in learner.examples]

    swapped, originals = epoch(3), learner.treebank.train
    assert swapped == epoch(3) != epoch(4)
    assert len({one.words for one in swapped} - {one.words for one in originals}) > 40
    rules = set().union(*map(productions, originals))
    assert all(productions(one) <= rules for one in swapped)


def test_a_phrase_that_the_treebank_has_nothing_like_is_not_swapped(tmp_path, encoder):
    (tmp_path / "trees").write_text("\n".join([HOST, GRAFTED]))
    treebank = learner_of(tmp_path / "trees", encoder).treebank
    known, teachers = treebank.train
    swap = treebank.tasks["constituency"].augmentation([known]).change
    found = {"".join(swap(teachers, Random(seed)).words) for seed in range(30)}
    assert found == {"abcde.", "abghie."}  # Nothing known is like its PP, or the NP in that.


def test_word_dropout_hides_pieces_and_keeps_letters(encoder):
    learner = learner_of(SAMPLE / "train.mrg", encoder, phrase_swaps=0.0, word_dropout=0.3)
    before = [word for one in learner.examples for word in one.pieces]
    learner.batches(0)
    after = [word for one in learner.examples for word in one.pieces]
    hidden = [new for old, new in zip(before, after, strict=True) if old != new]
    assert len(hidden) / len(before) == pytest.approx(0.3, abs=0.06)
    assert {piece for word in hidden for piece in word} == {learner.tokenizer.mask_token_id}
    assert [(len(word), word.text) for word in after] == [(len(word), word.text) for word in before]
