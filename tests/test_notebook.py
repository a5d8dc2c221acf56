"""The notebook's code cells, run in order, with a tiny encoder and small heads."""

import ast
import json

import pytest
from support import ROOT
from tiny_encoders import make_bert

from ramura.support.settings import read_toml

CELLS = json.loads((ROOT / "examples" / "papers.ipynb").read_text("utf-8"))["cells"]
CODE = [cell for cell in CELLS if cell["cell_type"] == "code"]
SMALL = {"letter_width": 2, "head_width": 32, "segment_words": 0}
SMALL |= {"attention_width": 16, "attention_heads": 2, "attention_feed_forward": 16}


def run(cell, names):
    """Run a cell, and show its last value as Jupyter would."""
    statements = ast.parse("".join(cell["source"])).body
    last = statements.pop() if isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), cell["id"], "exec"), names)
    if last:
        value = eval(compile(ast.Expression(last.value), cell["id"], "eval"), names)
        assert (getattr(value, "_repr_html_", None) or value._repr_svg_)().lstrip()[0] == "<"


def test_the_notebook_stores_no_outputs():
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CODE)


def test_the_notebook_runs(tmp_path, monkeypatch):
    def read(path):
        return read_toml(path) | (SMALL if path.parent.name == "recipes" else {})

    monkeypatch.setattr("ramura.training.recipe.read_toml", read)
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in CODE[:2]:
        run(cell, names)
    make_bert(tmp_path / names["ENCODER"], layers=3)
    names["EPOCHS"] = 2
    for cell in CODE[2:]:
        run(cell, names)
    assert names["question"].tree.brackets[0].label == "SBARQ"
    assert names["errors"].scores.brackets.f1 == pytest.approx(names["scores"]["tran2020"].f1)
    assert names["unseen"].verdict
    assert names["shared"].linear_cka is not None
    assert "model-labelled" in (names["OUT"] / "report.html").read_text("utf-8")
