import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

from latex import compiled, text_in
from markdown_it import MarkdownIt
from support import SAMPLE, tree

from ramura import Sentence
from ramura.analysis.reports.charts import bars, render
from ramura.analysis.reports.tables import as_csv, as_latex, as_markdown
from ramura.data.render.latex import latex_document
from ramura.data.render.svg import draw_svg
from ramura.support.results import Table, interval

ODD = ["<script>", "=1+1", "a|b", "*x*", "[a](b)", "$\\x$", "&amp;", "_ș_ệ"]
TABLE = Table("Odd", ("word", "n"), [(word, -1.5) for word in ODD])
SVG = "{http://www.w3.org/2000/svg}"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter(SVG + "text")]


def test_csv_holds_no_formula_and_keeps_numbers():
    rows = list(csv.reader(io.StringIO(as_csv(TABLE))))[1:]
    assert rows == [["'=1+1" if word == "=1+1" else word, "-1.5"] for word in ODD]
    assert as_csv(Table("", ["x"], [[interval(-1, 1)]])) == "x\n-1.00 to 1.00\n"


def test_markdown_renders_each_word_as_itself():
    page = Page(MarkdownIt().enable("table").render(as_markdown(TABLE)))
    assert set(ODD) <= set(page.texts)
    assert page.tags == {"table", "thead", "tbody", "tr", "th", "td"}


def test_latex_escapes_its_special_characters():
    table = Table("", ["50%"], [["\\input{a_b}&#$"], ["[x]"]])
    assert [" ".join(line.split()) for line in as_latex(table).splitlines()[3:7]] == [
        r"50\% \\",
        r"\midrule",
        r"\textbackslash{}input\{a\_b\}\symbol{38}\#\$ \\",
        r"{[}x{]} \\",
    ]


def test_a_table_with_no_rows_keeps_its_columns():
    assert r"\begin{tabular}{rr}" in as_latex(Table("", ["a", "b"], []))


def test_a_saved_table_names_its_engine_and_prints_every_letter_or_stops(tmp_path):
    saved = as_latex(Table("", ["word", "n"], [["CO₂", 1], ["Việt", 2]], "A note."))
    assert saved.startswith("% Needs LuaLaTeX")
    _, pdf = compiled(latex_document([saved]), tmp_path)
    assert {"CO₂", "Việt"} <= set(text_in(pdf).split())
    # In a paper whose font has no Hebrew.
    saved = as_latex(Table("", ["word"], [["שלום"]]))
    preamble = r"\documentclass{article}\usepackage{fontspec,booktabs}\begin{document}"
    run, _ = compiled(f"{preamble}\n{saved}\\end{{document}}", tmp_path)
    assert (run.returncode, "Missing character" in run.stdout) == (1, True)


def test_a_figure_shows_labels_as_they_are():
    chart = bars("", ODD, {"_a": [1] * len(ODD), "b": [None] * len(ODD)}, across="", up="")
    assert {*ODD, " _a"} <= set(texts(render(chart, "svg")))


def test_any_words_draw_as_valid_svg_and_show_in_jupyter():
    assert set(ODD) <= set(texts(Sentence([*ODD, "\x00", "\uffff", ""])._repr_svg_()))
    assert texts(Sentence([])._repr_svg_()) == []


def test_only_differences_are_boxed():
    gold, predicted = tree("(S (NP (NP (N a))) (V b))"), tree("(S (NP (N a)) (VP (X b)))")
    nodes = list(ElementTree.fromstring(draw_svg(gold, predicted)).find(SVG + "g"))
    boxed = [
        (nodes[at + 1].text, "missed" if node.get("stroke-dasharray") else "wrong")
        for at, node in enumerate(nodes)
        if node.tag == SVG + "rect"
    ]
    assert boxed == [("V", "missed"), ("NP", "missed"), ("X", "wrong"), ("VP", "wrong")]


def test_draw(cli, tmp_path):
    given = b"(S (N x))\n(S (NP (D a) (N b)) (V c))"
    outline = "S\n├─ NP\n│  ├─ D  a\n│  └─ N  b\n└─ V  c\n\n"
    assert cli("draw", "--sentence", 2, stdin=given).out == outline
    assert cli("draw", "--out", tmp_path / "a.svg", stdin=given).code == 0
    assert texts((tmp_path / "a.svg").read_text()) == ["N", "S", "x"]
    assert "no sentence 3" in cli("draw", "--sentence", 3, stdin=given).err
    assert cli("draw", "--against", SAMPLE / "dev.mrg", stdin=given).code == 1


def test_a_model_alone_is_enough(cli, parser, tmp_path):
    refused = cli("report", SAMPLE / "test.mrg", "--model", parser, "--out", parser / "ramura.json")
    assert "also the input" in refused.err
    options = ["--device", "cpu", "--out", tmp_path / "r"]
    assert cli("report", SAMPLE / "test.mrg", "--model", parser, *options).code == 0
    headings = {"Scores", "Labels", "Lengths", "Tags", "Unseen words", "Dimensions: model"}
    assert headings <= set(Page((tmp_path / "r").read_text("utf-8")).texts)
