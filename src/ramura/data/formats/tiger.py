"""TIGER-XML: an ``<s>`` element for each sentence, with its terminals and nonterminals."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from ramura.data.formats.base import Format, Head, Parsed, cannot_write
from ramura.data.formats.discontinuous import LAYERS, Node, counting_changes, to_sentence
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.support.errors import InputError, Source

_SIGNATURE = re.compile(
    r"<graph[\s>]|<terminals>|<feature\s[^<>]*domain=|<corpus\b[^<>]*>\s*<head[\s/>]"
)


def _events(lines: Iterable[Line], file: str) -> Iterator[tuple[str, Element, Source]]:
    """Where each element starts and ends. XML that is not well formed cannot be read further."""
    parser: Any = XMLPullParser(["start", "end"])
    source = Source(file, 1)
    try:
        for line in lines:
            source = Source(file, line.number)
            if line.fault:
                raise source.error(line.fault)
            parser.feed(line.text + line.ending)
            yield from ((event, element, source) for event, element in parser.read_events())
    except ParseError as error:
        raise source.error(f"bad XML: {ErrorString(error.code)}") from None
    try:
        parser.close()
    except ParseError:
        raise source.error("the file is cut off: its XML elements are not all closed") from None
    yield from ((event, element, source) for event, element in parser.read_events())


def _sentences(lines: Iterable[Line], file: str) -> Parsed:
    open_elements: list[Element] = []
    start, found = None, False
    for event, element, source in _events(lines, file):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]  # Without its namespace.
            open_elements.append(element)
            if element.tag == "s":
                start, found = source, True
            elif element.tag == "include" or (element.tag != "head" and element.get("external")):
                other = element.get("external") or element.get("href")
                yield source.error(f"part of the corpus is in another file, {other!r:.80}")
            continue
        open_elements.pop()
        if element.tag == "s" and start:
            parts = (one.get("name") for one in reversed(open_elements) if one.tag == "subcorpus")
            try:
                yield _parse(element, next(parts, None), start)
            except InputError as error:
                yield error
            start = None
        if open_elements and not start:  # So that memory does not grow with the file.
            open_elements[-1].remove(element)
    if not found:
        cause = "this is not TIGER-XML: it has no <s> element. Name its format with --from"
        raise InputError(file, 1, cause)


def _parse(element: Element, document: str | None, source: Source) -> Sentence:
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
    return to_sentence(list(words.values()), phrases, source, element.get("id"), document)


def read(lines: Iterable[Line], file: str) -> Parsed:
    return counting_changes(_sentences(lines, file), file)


def recognise(head: Head) -> bool:
    text = "\n".join(head.texts).lstrip()
    is_vertical = head.tabbed and not head.tabbed[0].lstrip().startswith("<")
    return text.startswith("<") and bool(_SIGNATURE.search(text)) and not is_vertical


FORMAT = Format("tiger", ".xml", read, cannot_write, recognise, LAYERS, takes_pieces=True)
