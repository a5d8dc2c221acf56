import json

import pytest
from latex import compiled, text_in
from matplotlib.image import imread

WORDS = ["Việt", "đường", "$", "&", "%", "[", "]", "a,b=c", r"\x{}", "#_^~", "--", '"', "<|>", "''"]
RECORD = {
    "words": WORDS,
    "tree": f"(S (A&B {' '.join(f'(T$ {word})' for word in WORDS[:-1])}) (]% {WORDS[-1]}))",
    "heads": [0] + [1] * (len(WORDS) - 1),
    "relations": ["root"] + ["r&%]"] * (len(WORDS) - 1),
}
GIVEN = json.dumps(RECORD).encode()
LABELS = {"constituents": {"S", "A&B", "T$", "]%"}, "dependencies": {"root", "r&%]", "T$"}}


def words_in(pdf):
    return set(text_in(pdf).split())


@pytest.mark.parametrize("layer", LABELS)
@pytest.mark.parametrize("engine", ["lualatex", "xelatex"])
def test_latex_compiles_and_prints_every_word(cli, tmp_path, layer, engine):
    assert cli("draw", "--layer", layer, "--out", tmp_path / "t.tex", stdin=GIVEN).code == 0
    snippet = cli("draw", "--layer", layer, "--to", "latex-snippet", stdin=GIVEN).out
    assert snippet.startswith("% Needs LuaLaTeX or XeLaTeX")
    source = (tmp_path / "t.tex").read_text("utf-8")
    assert snippet in source
    run, pdf = compiled(source, tmp_path, engine)
    assert run.returncode == 0, run.stdout[-1500:]
    assert words_in(pdf) >= {*WORDS, *LABELS[layer]}


@pytest.mark.parametrize("layer", LABELS)
def test_a_pdf_holds_every_word(cli, tmp_path, layer):
    outcome = cli("draw", "--layer", layer, "--out", tmp_path / "t.PDF", stdin=GIVEN)
    assert (outcome.code, outcome.err) == (0, "")
    assert words_in(tmp_path / "t.PDF") >= {*WORDS, *LABELS[layer]}


def test_a_png_is_drawn_and_missing_glyphs_are_named(cli, tmp_path):
    path = tmp_path / "t.png"
    outcome = cli("draw", "--out", path, stdin="(S (N \U000f0042) (V ệ))".encode())
    assert "no glyph for \U000f0042, so" in outcome.err
    assert 0.01 < (imread(path)[..., 0] < 0.5).mean() < 0.2
    assert "no font called" in cli("draw", "--out", path, "--font", "No-such", stdin=GIVEN).err


def test_the_extension_chooses_the_format_unless_to_does(cli, tmp_path):
    refused = cli("draw", "--out", tmp_path / "t.jpg", stdin=GIVEN)
    assert (refused.code, ".jpg" in refused.err, list(tmp_path.iterdir())) == (2, True, [])
    for name, more, start in [
        ("t", [], "S\n"),
        ("t.txt", [], "S\n"),
        ("t.svg", [], "<svg"),
        ("t.jpg", ["--to", "svg"], "<svg"),
        ("t.pdf", ["--to", "text"], "S\n"),
    ]:
        assert cli("draw", "--out", tmp_path / name, *more, stdin=GIVEN).code == 0
        assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_the_layer_is_the_one_that_the_file_has(cli):
    conllu = b"1\tran\trun\tVERB\t_\t_\t0\troot\t_\t_\n\n"
    assert cli("draw", stdin=conllu).out == "──> ran  root  VERB  run\n\n"
    refused = cli("draw", "--layer", "constituents", stdin=conllu)
    assert (refused.code, refused.err) == (
        1,
        "<stdin>:1: this sentence has no constituents to draw\n",
    )


def test_fold(cli):
    given = b"(S (NP-SBJ (D a) (N b)) (V c))"
    out = cli("draw", "--fold", "NP", "--to", "latex-snippet", stdin=given).out
    assert "[{NP-SBJ} [{a b}, roof]]" in out
    assert cli("draw", "--fold", "NP", stdin=given).code == 2


def test_against_pairs_sentences_as_scoring_does(cli, tmp_path):
    def draw(predictions):
        (tmp_path / "p").write_text(predictions)
        gold = b"(S (N a))\n(S (VP (V b)))\n"
        return cli("draw", "--sentence", 2, "--against", tmp_path / "p", stdin=gold)

    assert draw("(S (N a))\n\n(S (V b))\n").out.count('class="missed"') == 1
    assert draw("(S (N a))\n()\n").out.count('class="missed"') == 2
    assert draw("(S (N a))\n(S (V other))\n").code == 1
