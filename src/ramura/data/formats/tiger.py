"""TIGER-XML: an ``<s>`` element for each sentence, with its terminals and nonterminals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from ramura.data.formats.base import MAX_SENTENCE_LINES, Format, Head, Parsed, attempt, cannot_write
from ramura.data.formats.discontinuous import LAYERS, Node, counting_changes, to_sentence
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.support.errors import InputError, Source

_SIGNATURE = re.compile(r"<graph[\s>]|<terminals>|<feature\s[^<>]*domain=")
_START = re.compile(r"<s[\s>]|<s$")
_BETWEEN_SENTENCES = re.compile(r"(?=<s[\s>]|<s$)|(?<=</s>)")


def _blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The text of each ``<s>`` element. They are parsed one by one, so a bad one can be skipped."""
    block: list[Line] = []
    for line in lines:
        if line.fault and not block and not _START.search(line.text):
            yield [line]
            continue
        for part in _BETWEEN_SENTENCES.split(line.text):
            starts = _START.match(part)
            if starts and block:
                yield block
                block = []
            if starts or 0 < len(block) < MAX_SENTENCE_LINES:
                block.append(line._replace(text=part))
            if block and part.endswith("</s>"):
                yield block
                block = []
    if block:
        yield block


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    source = Source(file, block[0].number)
    try:
        element = ElementTree.fromstring("\n".join(line.text for line in block))
    except ElementTree.ParseError as error:
        line = block[min(error.position[0], len(block)) - 1]
        raise InputError(file, line.number, f"bad XML: {ErrorString(error.code)}") from None
    terminals, nonterminals = list(element.iter("t")), list(element.iter("nt"))
    if not terminals and "".join(element.itertext()).strip():
        raise source.error("this <s> holds text, where TIGER-XML has a <t> for each word")
    if not all(t.get("word") for t in terminals) or not all(nt.get("cat") for nt in nonterminals):
        raise source.error("each <t> needs the attribute word, and each <nt> the attribute cat")
    words = {
        t.get("id", ""): Node(
            t.get("pos", ""),
            word=t.get("word", ""),
            lemma=t.get("lemma", ""),
            morph=t.get("morph", ""),
        )
        for t in terminals
    }
    phrases = {nt.get("id", ""): Node(nt.get("cat", "")) for nt in nonterminals}
    nodes = words | phrases
    if len(nodes) < len(terminals) + len(nonterminals):
        raise source.error("each <t> and <nt> needs an id of its own")
    for parent in nonterminals:
        for edge in parent.findall("edge"):
            child = nodes.get(key := edge.get("idref", ""))
            if child is None or child.parent is not None:
                raise source.error(f"{key!r:.40} is not defined, or has two parents")
            child.parent, child.edge = parent.get("id", ""), edge.get("label", "")
    yield to_sentence(list(words.values()), phrases, source)


def read(lines: Iterable[Line], file: str) -> Parsed:
    blocks = _blocks(lines)
    if (first := next(blocks, None)) is None:
        cause = "this is not TIGER-XML: it has no <s> element. Name its format with --from"
        raise InputError(file, 1, cause)
    items = (item for block in chain([first], blocks) for item in attempt(_parse, block, file))
    return counting_changes(items, file)


def recognise(head: Head) -> bool:
    text = "\n".join(head.texts).lstrip()
    return text.startswith("<") and bool(_SIGNATURE.search(text))


FORMAT = Format("tiger", ".xml", read, cannot_write, recognise, LAYERS)
