"""Tuning the label scores of a ready model."""

import sys

import numpy as np
from support import ROOT, SAMPLE

import ramura
from ramura.data.tree import Bracket, Tree
from ramura.model.storage import store
from ramura.tasks.structs.layout import SpanLayout

sys.path.insert(0, str(ROOT / "models"))

import label_biases

CHAINS = (("NP",), ("S",), ("WHNP",), ("S", "WHNP"))


def scored(wh_score):
    """`(S (WHNP a) b)`, where NP scores 3 on the first word."""
    layout = SpanLayout.of([2])
    scores = np.full((len(layout.start), len(CHAINS)), -20, np.float32)
    scores[layout.index(0, 0, 2), 1] = 9
    scores[layout.index(0, 0, 1), [0, 2]] = 3, wh_score
    return [(Tree((Bracket("S", 0, 2), Bracket("WHNP", 0, 1))), scores, 2)]


def test_a_parser_that_is_right_is_left_alone():
    assert label_biases.fit(scored(4), CHAINS).tolist() == [0, 0, 0, 0]


def test_a_label_that_wins_wrongly_gets_the_smallest_step_that_mends_it():
    assert label_biases.fit(scored(1.5), CHAINS).tolist() == [-2, 0, 0, 0]


def test_tuning_mends_an_export_that_shuns_a_label(parser, tmp_path):
    folder, dev = tmp_path / "export", SAMPLE / "dev.mrg"
    ramura.export(parser, out=folder)
    sound, metadata = ramura.evaluate(folder, dev).brackets.f1, store.read_metadata(folder)
    harm = np.array([-4.0 * chain.count("NP") for chain in metadata.tasks["constituency"].chains])
    label_biases._add_to_output(folder / store.graph_file("spans"), harm)
    store.seal(folder, metadata)
    assert ramura.evaluate(folder, dev).brackets.f1 < sound - 5
    label_biases.tune(folder, [dev])
    assert ramura.evaluate(folder, dev).brackets.f1 > sound - 3
    tuned = store.read_metadata(folder).tasks
    assert tuned["constituency"].calibration != metadata.tasks["constituency"].calibration
    assert tuned["tagging"].calibration == metadata.tasks["tagging"].calibration
