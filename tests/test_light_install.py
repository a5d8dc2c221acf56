"""What works with no extra, in a Python that cannot import what ``pip install .`` leaves out.

``.ci/install`` makes a real such environment.
"""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT, SAMPLE

import ramura
from ramura.support.errors import EXTRAS

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
TEST = SAMPLE / "test.mrg"
PROGRAM = """
import contextlib, io, json, sys
absent, calls = json.load(sys.stdin)
sys.modules.update(dict.fromkeys(absent))
from ramura import *
from ramura.cli.main import main
outcomes = []
for call in calls:
    out, err = io.TextIOWrapper(io.BytesIO()), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(call)
        except SystemExit as stop:
            outcomes.append([stop.code, out.buffer.getvalue().decode(), err.getvalue()])
print(json.dumps([outcomes, "numba" in sys.modules]))
"""


def modules_of(requirements):
    """The top modules of these requirements, and of all that they require in turn."""
    names, pending = set(), list(requirements)
    while pending:
        one = Requirement(pending.pop())
        name = canonicalize_name(one.name)
        if name == "ramura":
            pending += [
                own for extra in one.extras for own in PROJECT["optional-dependencies"][extra]
            ]
        elif name not in names and (not one.marker or one.marker.evaluate({"extra": ""})):
            names.add(name)
            pending += requires(name) or []
    owners = packages_distributions().items()
    return {module for module, own in owners if names & set(map(canonicalize_name, own))}


def run_light(calls, folder):
    absent = packages_distributions().keys() - modules_of(PROJECT["dependencies"]) - {"ramura"}
    given = json.dumps([sorted(absent), [list(map(str, call)) for call in calls]])
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], input=given, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def exported(parser, tmp_path_factory):
    return ramura.export(parser, out=tmp_path_factory.mktemp("light") / "int8", int8=True).folder


def test_each_extra_brings_the_modules_that_are_asked_for():
    for extra, modules in EXTRAS.items():
        assert set(modules) <= modules_of([f"ramura[{extra}]"])
        assert not set(modules) & modules_of(PROJECT["dependencies"])


def test_the_light_commands_answer_as_in_a_full_install(cli, exported, tmp_path):
    (tmp_path / "tamil.mrg").write_text("(S (N தமிழ்) (V வாழ்க))\n", "utf-8")
    (tmp_path / "text.txt").write_text("Tôi thích cà phê. Mẹ nấu cơm.\n", "utf-8")
    calls = [
        ["predict", exported, tmp_path / "text.txt", "--confidence", "--to", "jsonl"],
        ["predict", "en", tmp_path / "text.txt", "--to", "conllu"],
        ["evaluate", exported, TEST],
        ["evaluate", exported, TEST, "--raw"],
        ["score", TEST, TEST],
        ["convert", TEST, "--to", "conllu"],
        ["stats", TEST],
        ["check", TEST, "--model", exported, "--to", "html"],
        ["search", "NP < N", TEST],
        ["draw", TEST],
        ["draw", tmp_path / "tamil.mrg", "--to", "svg"],
        ["draw", tmp_path / "tamil.mrg", "--to", "latex"],
        ["models"],
    ]
    outcomes, _ = run_light(calls, tmp_path)
    for call, (code, out, err) in zip(calls, outcomes, strict=True):
        assert (code, out) == (0, cli(*call).out), err


def test_a_few_sentences_do_not_wait_for_numba(exported, tmp_path):
    assert not run_light([["predict", exported, TEST, "--confidence"]], tmp_path)[1]
    assert run_light([["predict", exported, *[SAMPLE / "train.mrg"] * 40]], tmp_path)[1]


def test_a_command_that_lacks_its_extra_says_so_in_one_line(parser, exported, tmp_path):
    needs = {
        "train": [
            ["train", TEST, "--out", "out"],
            ["distil", parser, TEST, "--out", "out"],
            ["pretrain", TEST, "--out", "out"],
            ["export", parser, "--out", "out"],
            ["predict", parser, TEST],
            ["predict", parser, TEST, SAMPLE / "dev.mrg", "--out", "out/"],
            ["evaluate", parser, TEST],
            ["dimensions", parser, "--gold", TEST],
            ["check", TEST, "--folds", "2"],
            ["study", "tran2020"],
            ["build", "fr"],
            ["demo"],
        ],
        "reports": [
            ["analyze", TEST, TEST, "--train", TEST],
            ["compare", TEST, TEST, TEST],
            ["report", TEST, "--model", exported],
            ["draw", TEST, "--out", "tree.png"],
        ],
        "serve": [["serve", exported]],
    }
    calls = [(extra, call) for extra, own in needs.items() for call in own]
    outcomes, _ = run_light([call for _, call in calls], tmp_path)
    for (extra, call), (code, out, err) in zip(calls, outcomes, strict=True):
        assert (code, out, err.count("\n")) == (1, "", 1), call
        assert err.endswith(f"pip install 'ramura[{extra}]'\n"), call
    assert not list(tmp_path.iterdir())
