import pickle
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import pandas as pd

from ramura.support.results import Proportion, PValue, Result, Table

WORDS = Table("<Words>", ("word", "n", "n"), [("<b>$x$", 1200, 1 / 3), ("a\nb", 2, None)], "A & B")


@dataclass
class Counts(Result):
    @property
    def tables(self):
        return {"words": WORDS}

    def to_dict(self):
        return {}

    def _blocks(self):
        return ["<i>", WORDS]


def test_pandas_takes_a_table_as_it_is():
    frame = pd.DataFrame(Counts().tables["words"])
    assert list(frame.columns) == ["word", "n", "n (3)"]
    assert frame.iloc[0].tolist() == ["<b>$x$", 1200, 1 / 3]
    assert list(pd.DataFrame(replace(WORDS, rows=[])).columns) == list(frame.columns)
    assert pd.DataFrame(pickle.loads(pickle.dumps(WORDS))).equals(frame)


def test_a_result_prints_aligned_with_each_row_on_one_line():
    assert str(Counts()).splitlines() == [
        "<i>",
        "",
        "<Words>",
        "word         n     n",
        "<b>$x$   1,200  0.33",
        "a\\u{a}b      2     -",
        "A & B",
    ]


def test_a_users_text_stays_text_in_jupyter():
    page = ElementTree.fromstring(f"<div>{Counts()._repr_html_()}</div>")
    assert not {"b", "i"} & {node.tag for node in page.iter()}
    assert {"<i>", "<Words>", "<b>$x$", "A & B"} <= {"".join(n.itertext()) for n in page.iter()}


def test_probabilities_are_rounded_only_for_display():
    table = Table("", (), [(PValue(1e-5), PValue(0.0449), Proportion(1e-5))])
    assert str(table) == "<0.001  0.045  0.000"
    assert table["1"] == [1e-5]
