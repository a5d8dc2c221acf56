"""What the page shows of a sentence, and the files that it saves."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ramura.data.formats import FORMATS, jsonl
from ramura.data.formats.notation import format_tree
from ramura.data.formats.writer import encoded
from ramura.data.layers import DEPENDENCIES, NAMED_LAYERS, TREE, Confidence
from ramura.data.render.display import has_more_than_a_tree_shows
from ramura.data.render.latex import draw_forest, draw_tikz_dependency, latex_document
from ramura.data.render.svg import draw_dependencies_svg, draw_svg
from ramura.data.sentence import Sentence
from ramura.tasks.base.task import MAX_PARSE_WORDS


def shown(sentence: Sentence) -> dict[str, Any]:
    """A figure for each span layer and each arc layer. The word layers are shown with the arcs."""
    likelihood, warning = _likelihood(sentence), None
    if len(sentence.words) > MAX_PARSE_WORDS:
        # The model gives it a flat tree and arcs that are only placeholders.
        sentence, likelihood = sentence.with_layers(sentence.word_layers()), None
        warning = (
            f"This sentence has {len(sentence.words):,} words. One of over {MAX_PARSE_WORDS:,} is "
            "tagged but not parsed. Split it into shorter ones, each on its own line."
        )
    sentence = _in_whole_percent(sentence)
    trees = [_tree_figure(name, _as(TREE, name, sentence)) for name in sentence.span_layers()]
    arcs = [_words_figure(n, _as(DEPENDENCIES, n, sentence)) for n in sentence.arc_layers()]
    if not arcs and (not trees or has_more_than_a_tree_shows(sentence)):
        arcs = [_words_figure(None, sentence)]
    heading = sentence.text or " ".join(sentence.words)
    return {
        "heading": heading,
        "likelihood": likelihood,
        "warning": warning,
        "trees": trees,
        "arcs": arcs,
    }


def files_to_save(sentences: Sequence[Sentence]) -> list[dict[str, str]]:
    """All the sentences in each format that suits them: a button's label, a suffix and the text."""
    files = [("CoNLL-U", ".conllu", _written(map(_for_conllu, sentences), "conllu"))]
    if trees := [one for one in sentences if one.tree is not None]:
        files.append(("brackets", ".mrg", "".join(_brackets(one) + "\n" for one in trees)))
    files.append(("JSON Lines", ".jsonl", _written(sentences, "jsonl")))
    return [{"label": label, "suffix": suffix, "text": text} for label, suffix, text in files]


def _for_conllu(sentence: Sentence) -> Sentence:
    return sentence.with_layers(FORMATS["conllu"].layers)


def _written(sentences: Iterable[Sentence], format: str) -> str:
    return b"".join(encoded(sentences, format)).decode()


def _likelihood(sentence: Sentence) -> str | None:
    if not sentence.confidence:
        return None
    share = sentence.confidence.sentence
    chance = "Under 1%" if share < 0.01 else "Over 99%" if share > 0.99 else f"{share:.0%}"
    whole = "the whole tree is" if sentence.tree or sentence.dependencies else "all the tags are"
    return f"{chance} likely that {whole} right."


def _in_whole_percent(sentence: Sentence) -> Sentence:
    """A folded tree is drawn from its ``jsonl`` record, whose rounding must not change a figure."""
    if not (known := sentence.confidence):
        return sentence
    layers = {name: tuple(round(x, 2) for x in own) for name, own in known.by_layer().items()}
    tags = {name: layers.pop(name) for name in sentence.tags if name in layers}
    kept = {name: own for name, own in layers.items() if name in sentence.layers()}
    return replace(sentence, confidence=Confidence.of_layers(known.sentence, tags, kept))


def _as(drawn: str, name: str, sentence: Sentence) -> Sentence:
    """The sentence with its layer ``name`` in place of ``drawn``, the one that drawings show."""
    confidence = sentence.confidence
    if confidence:
        own: dict[str, Any] = {NAMED_LAYERS[drawn]: confidence.by_layer().get(name, ())}
        confidence = replace(confidence, **own)
    return sentence.annotated({drawn: sentence.annotation()[name]}, confidence=confidence)


def _column(sentence: Sentence, layer: str, values: Sequence[Any]) -> dict[str, Any]:
    """Values with their probabilities, which are written as the drawings write them."""
    shares = sentence.confidence.by_layer().get(layer, ()) if sentence.confidence else ()
    return {"values": values, "probabilities": [f"{share:.0%}" for share in shares]}


def _tree_figure(name: str, sentence: Sentence) -> dict[str, Any]:
    return {
        **tree_pictures(sentence),
        "layer": None if name == TREE else name,
        "record": jsonl.write(sentence),
        "text": _brackets(sentence),
        "words": sentence.words,
        "phrases": _column(sentence, TREE, sentence.span_layers()[TREE].brackets),
        "tags": _column(sentence, sentence.main_column(), sentence.main_tags()),
    }


def _words_figure(name: str | None, sentence: Sentence) -> dict[str, Any]:
    columns: list[dict[str, Any]] = [{"name": "word", "kind": "form", "values": sentence.words}]
    if arcs := sentence.dependencies:
        relations = _column(sentence, DEPENDENCIES, arcs.relations)
        columns.append({"name": "head", "kind": "head", "values": arcs.heads})
        columns.append({"name": "relation", "kind": "relation", **relations})
    for layer, values in sentence.word_layers().items():
        columns.append({"name": layer, "kind": "layer", **_column(sentence, layer, values)})
    return {
        **_pictures(draw_dependencies_svg(sentence), draw_tikz_dependency(sentence)),
        "layer": None if name == DEPENDENCIES else name,
        "hasArcs": bool(arcs),
        "text": _written([_for_conllu(sentence)], "conllu"),
        "columns": columns,
    }


def _pictures(svg: str, latex: str) -> dict[str, Any]:
    return {"svg": svg, "latex": latex, "latexDocument": latex_document([latex])}


def tree_pictures(sentence: Sentence, folded: Collection[int] = ()) -> dict[str, Any]:
    return _pictures(draw_svg(sentence, folded=folded), draw_forest(sentence, folded=folded))


def _brackets(sentence: Sentence) -> str:
    """NLTK ends a leaf at any white space, so the syllables of a word are joined with ``_``."""
    words = tuple(re.sub(r"\s+", "_", word) for word in sentence.words)
    # To NLTK, a backslash just before a bracket escapes it.
    return format_tree(replace(sentence, words=words)).replace("\\)", "\\ )")
