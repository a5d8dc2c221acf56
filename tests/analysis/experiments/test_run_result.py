from dataclasses import replace

import pytest
from support import SAMPLE

from ramura.analysis.experiments.collecting import collect
from ramura.analysis.experiments.plan import load_plan
from ramura.analysis.experiments.run_result import RunResult, identity, read_result
from ramura.support.errors import InputError

STUDY = """
recipe = "fast"
seeds = [1, 2]
settings = { epochs = 2 }
systems = [{ name = "a" }]
treebanks = [{ name = "t", train = "train.mrg", test = "test.mrg" }]
"""


def save(run, **changes):
    scores = {"brackets": None, "tags": {}}
    RunResult(identity=identity(run) | changes, scores=scores).save(run.folder)


def test_a_revised_built_in_recipe_keeps_its_runs_but_does_not_mix_them(tmp_path, caplog):
    (tmp_path / "s.toml").write_text(STUDY)
    plan, (first, second) = load_plan(tmp_path / "s.toml", data=SAMPLE, out=tmp_path)
    save(first, segment_words=7)
    save(second)
    finished, failed = collect(plan, [first, second], [])
    assert [run for run, _ in finished] == [first]
    assert "seed-1 was trained with other values of segment_words" in caplog.text
    assert failed == {"t/a/seed-2": "t/a/seed-2 differs from t/a/seed-1 in: segment_words"}
    save(second, segment_words=7)
    assert collect(plan, [first, second], [])[1] == {}
    for edit in ({"settings": {"seed": 1}}, {"recipe_name": "tran2020"}):
        with pytest.raises(InputError, match="differs from the study"):
            read_result(replace(first, **edit))
