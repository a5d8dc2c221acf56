import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from latex import compiled, text_in
from support import read_data, tree

import ramura
from ramura import Sentence, Tree
from ramura.data.render.latex import latex_escape
from ramura.data.render.scripts import runs_right_to_left

(HEBREW,) = read_data(
    "# text_en = Dani bought it\n"
    "# text_ipa = not a translation\n"
    "1\tדני\t_\tPROPN\t_\t_\t2\tnsubj\t_\tGloss=Dan\n"
    "2\tקנה\t_\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No|Gloss=buy.PST\n"
    "3\tCO₂\t_\tNOUN\t_\t_\t2\tobj\t_\tGloss=gas\n\n"
)
HEBREW = replace(HEBREW, tree=Tree([("S", 0, 3), ("VP", 1, 3)]))
LAYERS = ["constituents", "dependencies"]
NO_FONT_HAS = "\U000f0042"


def centres(pdf):
    """Each word of a PDF with its x."""
    boxes = re.findall(r'xMin="(\S+)".*xMax="(\S+)".*>(.*)</word', text_in(pdf, "-bbox"))
    return {word: (float(left) + float(right)) / 2 for left, right, word in boxes}


def texts(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return {one.text: one.attrib for one in found}


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("format", ["latex", "pdf"])
def test_a_page_has_every_letter_and_runs_from_right_to_left(tmp_path, layer, format):
    pdf = tmp_path / "t.pdf"
    if format == "pdf":
        ramura.draw(HEBREW, pdf, layer=layer)
    else:
        source = ramura.draw(HEBREW, to="latex", layer=layer)
        assert source.startswith("% !TeX program = lualatex\n")
        run, pdf = compiled(source, tmp_path)
        assert run.returncode == 0, run.stdout[-1500:]
    assert set(text_in(pdf)) >= set("".join(HEBREW.words))
    x = centres(pdf)
    assert x["PROPN"] > x["VERB"] > x["NOUN"]
    assert x["Dan"] > x["buy.PST"] > x["gas"]
    assert "bought" in x
    from_the_left = "".join(sorted(x, key=x.get))
    assert from_the_left.index("י") < from_the_left.index("ד")  # The last and first of דני.


@pytest.mark.parametrize("layer", LAYERS)
def test_latex_stops_at_a_letter_that_no_font_has(tmp_path, layer):
    sentence = replace(HEBREW, words=("a", NO_FONT_HAS, "c"))
    run, pdf = compiled(ramura.draw(sentence, to="latex", layer=layer), tmp_path)
    assert (run.returncode, pdf) == (1, None)
    assert "U+F0042" in run.stdout


@pytest.mark.parametrize("engine", ["lualatex", "xelatex", "pdflatex"])
def test_a_snippet_stops_a_paper_whose_font_lacks_a_letter(tmp_path, engine):
    def outcome(word):
        snippet = ramura.draw(tree(f"(S (N {word}))"), to="latex-snippet")
        paper = r"\documentclass{article}\usepackage[linguistics]{forest}\begin{document}"
        return compiled(f"{paper}\n{snippet}\\end{{document}}", tmp_path, engine)[0].returncode

    assert (outcome("café"), outcome("CO₂")) == (0, 1)


def test_latex_turns_only_the_runs_that_go_the_other_way():
    assert latex_escape("ב-1,000 New York טוב.") == (
        r"\mbox{\textdir TRT ב-{\textdir TLT 1,000} {\textdir TLT New York} טוב.}"
    )
    assert latex_escape("say טוב now.") == r"say \mbox{\textdir TRT טוב} now."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("« مرحبا ! »", True),
        ("IBM קנתה", True),
        ("קנו New York Times", True),
        ("say טוב now", False),
        ("1 .", False),
    ],
)
def test_the_direction_is_that_of_the_words(text, expected):
    assert runs_right_to_left(text.split()) is expected


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("against", [None, HEBREW])
def test_svg_has_glosses_under_their_words_and_the_translation_last(layer, against):
    found = texts(ramura.draw(HEBREW, layer=layer, against=against))
    words = [found[word] for word in HEBREW.words]
    assert float(words[0]["x"]) > float(words[1]["x"]) > float(words[2]["x"])
    assert [word.get("direction") for word in words] == ["rtl", "rtl", None]
    for word, gloss in zip(words, ["Dan", "buy.PST", "gas"], strict=True):
        assert found[gloss]["x"] == word["x"]
        assert 0 < float(found[gloss]["y"]) - float(word["y"]) < 20
    assert max(found, key=lambda text: float(found[text]["y"])) == "‘Dani bought it’"


def test_text_has_glosses_from_misc_or_from_a_layer():
    lines = ramura.draw(HEBREW, to="text", layer="dependencies").splitlines()
    assert (lines[1].split()[-3:], lines[3]) == (["buy.PST", "root", "VERB"], "‘Dani bought it’")
    assert "not a translation" not in str(HEBREW)
    glossed = replace(tree("(S (N kedi))"), other_layers={"gloss": ["cat"]})
    assert str(glossed) == "S\n└─ N  kedi  cat"


def test_a_prediction_needs_the_same_words_and_a_picture():
    with pytest.raises(ramura.RamuraError, match="more or fewer words"):
        ramura.draw(HEBREW, against=Sentence(["a"]))
    with pytest.raises(ramura.RamuraError, match="not latex"):
        ramura.draw(HEBREW, to="latex", against=HEBREW)
