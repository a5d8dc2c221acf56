from dataclasses import replace
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from support import SAMPLE, tree

import ramura
from ramura import Confidence, Dependencies, Sentence, Tree
from ramura.data.render.arc_layout import dependency_arcs
from ramura.data.render.latex import draw_forest, draw_tikz_dependency
from ramura.data.render.nested import nested_tree
from ramura.data.render.outline import draw_dependencies_text
from ramura.data.render.svg import draw_dependencies_svg, draw_svg, draw_svg_pair
from ramura.data.render.tree_layout import compact_tree, mirrored_trees

SMALL = tree('(S (NP (D the) (N <"&>)) (VP (V ran)))')
# Not projective: the arcs from a to c and from b to d cross.
CROSSING = Sentence(
    ["a", "b", "c", "d"],
    {"upos": ["N", "V", "N", "X"]},
    lemmas=("A", "B", "C", "D"),
    dependencies=Dependencies([2, 0, 1, 2], ["nsubj:pass", "root", "nmod", "obl"]),
)


def nodes(svg, kind):
    return [
        one for one in ElementTree.fromstring(svg).iter() if kind in one.get("class", "").split()
    ]


def boxed(svg):
    elements = pairwise(ElementTree.fromstring(svg)[1])
    return [(box.get("class"), text.text) for box, text in elements if box.tag.endswith("rect")]


def assert_legible(picture):
    """No text overlaps another, and no line passes through a text."""
    boxes = [(t.x - t.width / 2, t.x + t.width / 2, t.y - 5, t.y + 5) for t in picture.texts]
    steps = [zip(*step, strict=True) for line in picture.lines for step in pairwise(line)]
    lines = [(*sorted(xs), *sorted(ys)) for xs, ys in steps]
    for a, b in [*combinations(boxes, 2), *((box, line) for box in boxes for line in lines)]:
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_nothing_overlaps_and_words_run_from_left_to_right():
    for sentence in list(ramura.read(SAMPLE / "dev.mrg"))[:20]:
        tags, brackets = (0.5,) * len(sentence.words), (1.0,) * len(sentence.tree.brackets)
        sure = replace(sentence, confidence=Confidence(0.5, {"xpos": tags}, brackets))
        for picture in (compact_tree(sentence), compact_tree(sure), mirrored_trees(sentence, sure)):
            assert_legible(picture)
            words = sorted((text.x, text.text) for text in picture.texts if text.kind == "word")
            assert tuple(word for _, word in words) == sentence.words
    assert_legible(
        dependency_arcs(replace(CROSSING, dependencies=Dependencies([2, 0, 4, 2], "wxyz")))
    )


def test_a_tree_of_forty_words_fits_a_laptop(shared):
    sentences = ramura.read(shared / "data/vi-niivtb/dev.mrg", scheme="niivtb")
    widths = [compact_tree(one).bounds()[2] for one in sentences if 36 <= len(one.words) <= 44]
    assert 0 < max(widths) < 1450


def test_nodes_carry_their_label_and_span():
    svg = draw_svg(SMALL)
    root = ElementTree.fromstring(svg)
    assert root.get("viewBox") == f"0 0 {root.get('width')} {root.get('height')}"
    keys = ("data-label", "data-start", "data-end", "data-index")
    found = [" ".join(map(node.get, keys)) for node in nodes(svg, "phrase")]
    assert found == ["S 0 3 0", "NP 0 2 1", "VP 2 3 2"]
    assert tuple(node.get("data-label") for node in nodes(svg, "word")) == SMALL.words


def test_a_folded_phrase_hides_all_but_its_words():
    svg = draw_svg(SMALL, folded=[1])
    assert [node.text for node in nodes(svg, "folded") + nodes(svg, "tag")] == ["NP", "V"]
    assert [node.text for node in nodes(svg, "word")] == ['the <"&>', "ran"]
    assert [node.text for node in nodes(draw_svg(SMALL, folded=[0, 1]), "phrase")] == ["S"]


def test_differences_are_boxed():
    other = tree('(S (D the) (VP (X <"&>) (V ran)))')
    missed, wrong = map(boxed, draw_svg_pair(SMALL, other))
    assert missed == [("missed", "N"), ("missed", "NP"), ("missed", "VP")]
    assert wrong == [("wrong", "X"), ("wrong", "VP")]
    assert boxed(draw_svg(SMALL, other)) == missed + wrong
    arcs = Dependencies([2, 0, 2, 2], CROSSING.dependencies.relations)
    guess = replace(CROSSING, dependencies=arcs, lemmas=("A", "B", "C", "E"))
    found = boxed(draw_dependencies_svg(CROSSING, guess))
    assert found == [("missed", "nmod"), ("missed", "D"), ("wrong", "E"), ("wrong", "nmod")]


def test_each_arrow_runs_from_the_head_to_its_dependent():
    picture = dependency_arcs(CROSSING)
    centres = [text.x for text in picture.texts if text.kind == "word"]

    def word_at(point):
        return min((abs(x - point[0]), number) for number, x in enumerate(centres, 1))[1]

    arcs = [(word_at(line[0]), word_at(line[-1])) for line in picture.lines]
    assert arcs == [(2, 1), (2, 2), (1, 3), (2, 4)]
    assert [word_at(head[0]) for head in picture.arrowheads] == [1, 2, 3, 4]


def test_arcs_as_text():
    assert draw_dependencies_text(CROSSING).splitlines() == [
        "    ┌─┬─> a  nsubj:pass  N  A",
        "──┬─┼─┴─> b  root        V  B",
        "  │ └───> c  nmod        N  C",
        "  └─────> d  obl         X  D",
    ]


def test_any_word_layer_is_one_more_row():
    sentence = replace(CROSSING, other_layers={"tone": ["hi", "lo", "mid", "fall"]})
    values = nodes(draw_dependencies_svg(sentence), "value")
    assert [node.text for node in values] == [*"ABCD", "hi", "lo", "mid", "fall"]
    assert draw_dependencies_text(sentence).splitlines()[0].endswith("N  A  hi")
    assert r"{hi} \& {lo}" in draw_tikz_dependency(sentence)


@pytest.mark.parametrize("heads", [(None,) * 4, (1, 9, -1, 0), (2, 1, 0, 0)])
def test_heads_that_are_no_tree_still_show_every_word(heads):
    sentence = replace(CROSSING, dependencies=Dependencies(heads, "____"))
    assert [node.text for node in nodes(draw_dependencies_svg(sentence), "word")] == list("abcd")
    assert len(draw_dependencies_text(sentence).splitlines()) == 4


def test_the_nested_tree():
    sentence = replace(tree("(S (N a))"), confidence=Confidence(0.1, {"xpos": (0.5,)}, (0.25,)))
    span = {"start": 0, "end": 1}
    word = {"word": "a", "tag": "N", "probability": 0.5, **span}
    phrase = {"label": "S", "index": 0, "probability": 0.25, "children": [word], **span}
    assert nested_tree(sentence) == {"label": "TOP", "children": [phrase], **span}


def test_depth_is_no_limit():
    deep = Sentence(["w"] * 1500, tree=Tree([("X", start, 1500) for start in range(1500)]))
    assert draw_svg(deep).count(">X<") == draw_forest(deep).count("{X}") == 1500
    assert nested_tree(deep)["children"][0]["children"][1]["start"] == 1
