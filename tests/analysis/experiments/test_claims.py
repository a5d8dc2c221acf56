import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from ramura.analysis.dimensions import dimension_findings
from ramura.analysis.experiments.claims import judge_claims, mean_over_categories, verdict
from ramura.analysis.experiments.plan import Run, load_plan
from ramura.analysis.experiments.run_result import Analyses, RunResult, TypeCounts, read_result
from ramura.analysis.experiments.study_file import Claim
from ramura.analysis.experiments.study_result import StudyResult
from ramura.analysis.experiments.summary import differences, group_runs
from ramura.analysis.findings import Findings
from ramura.analysis.seeds import Estimate


def groups(**systems):
    """Each system is (recipe, right of 200 unseen words, right of 200 words seen twice)."""
    runs, results = [], {}
    for name, (recipe, unseen, seen) in systems.items():
        right = [int(index < count) for count in (unseen, seen) for index in range(200)]
        ones, zeros = [1] * 400, [0] * 400
        types = TypeCounts(["content"] * 400, [0] * 200 + [2] * 200, right, ones, zeros, zeros)
        runs.append(Run("t", name, 1, recipe, {}, None, {}, Path()))
        results[runs[-1].name] = RunResult(
            identity={},
            scores={"brackets": None, "tags": {"xpos": {"accuracy": 100 * np.mean(right)}}},
            counts={"xpos_accuracy": (right, ones, ones)},
            analyses=Analyses(
                options={},
                records=[Findings({}, "xpos", True, False, 1.5, 100, 1, {}, {})],
                types=types,
                dimensions=None,
            ),
        )
    return group_runs(runs, results)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1.1, 1.9, "holds"),
        (0.9, 1.9, "cannot be told"),
        (0.5, 2.5, "cannot be told"),
        (1.5, 1.5, "cannot be told"),
        (0.2, 0.9, "does not hold"),
        (2.1, 3.0, "does not hold"),
    ],
)
def test_the_verdict_is_by_the_whole_interval(low, high, expected):
    claim = Claim(text="", quantity="score", above=1, below=2)
    assert verdict(claim, Estimate((low + high) / 2, low, high, 1)) == expected


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        ({"quantity": "odds_ratio", "above": 1}, 9, "holds"),
        ({"quantity": "odds_ratio", "below": 2}, 9, "does not hold"),
        ({"quantity": "odds_ratio", "above": 1, "versus": "b"}, 4, "holds"),
        ({"quantity": "odds_ratio", "above": 1, "single_piece": True}, None, "cannot be told"),
        ({"quantity": "odds_ratio", "above": 1, "systems": "c"}, None, "cannot be told"),
        ({"quantity": "accuracy", "above": 39}, 40, "cannot be told"),
        ({"quantity": "accuracy", "above": 80, "against": None}, 90, "holds"),
        (
            {"quantity": "score", "measure": "xpos_accuracy", "versus": "b", "below": 0},
            -15,
            "holds",
        ),
    ],
)
def test_a_claims_quantity(keys, value, expected):
    studied = groups(a=("fast", 100, 180), b=("fast", 160, 180), c=("fast", 100, 200))
    claim = Claim(**{"text": "", "systems": "a", "frequency": [1], "against": [0, 0]} | keys)
    (found,) = judge_claims([claim], studied)
    assert (found["value"], found["verdict"]) == (value and pytest.approx(value), expected)


def test_a_claim_with_nothing_found_does_not_say_whether_seeds_were_counted():
    studied = groups(a=("fast", 100, 180), c=("fast", 100, 200))
    claim = Claim(text="", quantity="odds_ratio", frequency=[1], against=[0, 0], above=1)
    result = StudyResult("", [], [], [], judge_claims([claim], studied), {}, {}, {}, [], Path())
    assert [row[-1] for row in result.tables["claims"].rows] == ["no", None]


def test_whole_tags_are_not_tested_against_categories():
    found = differences(groups(a=("fast", 100, 180), b=("ion2024", 190, 190), c=("fast", 103, 180)))
    # All three differing sentences favour one system, which chance does one time in four.
    assert [(one["first"], one["second"], one["p_value"]) for one in found] == [("a", "c", 0.25)]


def test_dimensions_joined_from_results_are_those_of_the_two_models(original, cli):
    runs = load_plan("s.toml", data=None, out=Path("out"))[1][:2]
    ours = dimension_findings(
        {f"seed-{run.seed}/model": read_result(run).dimensions() for run in runs}
    )
    gold = "--gold", "data/dev.mrg", "--gold", "data/test.mrg"
    theirs = json.loads(cli("dimensions", *(r.folder / "model" for r in runs), *gold, "--json").out)
    common = {name: found["common"] for name, found in theirs["categories"].items()}
    assert {name: found["common"] for name, found in asdict(ours)["categories"].items()} == common
    assert ours.linear_cka == pytest.approx(theirs["linear_cka"], abs=1e-3)
    masses = [max(one["mass"].values()) for one in common.values() if one]
    assert mean_over_categories(ours, "common_mass").value == pytest.approx(np.mean(masses))


def with_dimensions(**seeds):
    """Runs whose ten likeliest dimensions depend on the seed alone, as the initial head does."""
    runs, results = [], {}
    for name, seed in [(system, one) for system in seeds for one in seeds[system]]:
        likeliest = list(range(10 * seed, 10 * seed + 10))
        profile = {
            "words": 10,
            "likeliest": likeliest,
            "probabilities": [0.1] * 10,
            "likeliest_mass": 1.0,
        }
        categories = dict.fromkeys("NV", profile)
        kept = {"width": 100, "words": 20, "words_kept": 20, "categories": categories}
        runs.append(Run("t", name, seed, "ion2024", {}, None, {}, Path()))
        analyses = Analyses(options={}, records=[], types=None, dimensions=kept)
        scores = {"brackets": None, "tags": {}}
        results[runs[-1].name] = RunResult(
            identity={"seed": seed}, scores=scores, counts={}, analyses=analyses
        )
    return group_runs(runs, results)


@pytest.mark.parametrize(
    ("ours", "theirs", "versus", "value"),
    [
        ([1, 2], [1], "b", -1),
        ([1], [1, 2], "b", -1),
        ([2], [1], "b", -1),
        ([1, 2], [1], "a", -1),
        ([1], [1], "b", None),
        ([1], [2], "a", None),
    ],
)
def test_dimensions_are_compared_between_different_seeds(ours, theirs, versus, value, caplog):
    claim = Claim(text="", quantity="common_over_chance", systems="a", versus=versus, above=0)
    (found,) = judge_claims([claim], with_dimensions(a=ours, b=theirs))
    # Different seeds share no dimension here, and chance gives one.
    assert found["value"] == (value and pytest.approx(value))
    assert ("needs runs with different seeds" in caplog.text) == (value is None)
