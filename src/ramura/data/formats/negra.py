"""NEGRA export, versions 3 and 4: a row for each word and phrase, between #BOS and #EOS."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ramura.data.formats.base import MAX_SENTENCE_LINES, Format, Head, Parsed, attempt, cannot_write
from ramura.data.formats.discontinuous import LAYERS, Node, counting_changes, to_sentence
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.support.errors import InputError, Source

_SIGNATURE = re.compile(r"#(BOS\s+\S+|FORMAT\s+[34]|BOT\s+[A-Z]+)(\s|$)")
_PHRASE = re.compile(r"#([5-9][0-9]{2}|[0-9]{4,})")
_COMMENT = re.compile(r"(^|\s)%%.*")


def _keyword(line: Line) -> str:
    return "".join(line.text.split(maxsplit=1)[:1])


def _blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The lines of each sentence, without comments and the tables between #BOT and #EOT."""
    block: list[Line] = []
    in_table = False
    for line in lines:
        keyword = _keyword(line)
        if keyword == "#BOS" and block:
            yield block
            block = []
        if not block and (in_table or keyword in ("#BOT", "#FORMAT")) and keyword != "#BOS":
            in_table = keyword not in ("#EOT", "#FORMAT")
        elif keyword and not keyword.startswith("%%") and len(block) < MAX_SENTENCE_LINES:
            in_table = False
            block.append(line)
        if keyword == "#EOS":
            yield block
            block = []
    if block:
        yield block


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    source = Source(file, block[0].number)
    if (_keyword(block[0]), _keyword(block[-1])) != ("#BOS", "#EOS"):
        raise source.error("the sentence that starts here must stand between #BOS and #EOS")
    nodes: list[tuple[int, Node]] = []
    for number, text, *_ in block[1:-1]:
        text = _COMMENT.sub("", text).strip()
        # Tabs, where a row has them all, let a word hold a space.
        row = re.split(r"\s*\t\s*", text)
        row = row if len(row) > 4 else text.split()
        # Version 4 adds the lemma. Secondary edges follow, in pairs, and are not read.
        if len(row) % 2:
            row.insert(1, "")
        if len(row) < 6 or not row[5].isdecimal():
            cause = (
                "expected a word, perhaps a lemma, a tag, morphology, an edge label and a parent"
            )
            raise InputError(file, number, cause)
        form, lemma, label, morph, edge, parent = row[:6]
        nodes.append(
            (number, Node(label, edge, None if parent == "0" else parent, form, lemma, morph))
        )
    # Phrases follow the words. A row such as #2024 is a word if no row has it as its parent.
    parents = {f"#{node.parent}" for _, node in nodes if node.parent}
    words = [node for _, node in nodes]
    while words and _PHRASE.fullmatch(words[-1].word):
        words.pop()
    is_phrase = parents | {f"#{number}" for number in range(500, 500 + len(nodes) - len(words))}
    phrases: dict[str, Node] = {}
    for number, node in nodes[len(words) :]:
        if node.word not in is_phrase and not phrases:
            words.append(node)
        elif phrases.setdefault(node.word[1:], node) is not node:
            raise InputError(file, number, f"the phrase {node.word} is defined twice")
    yield to_sentence(words, phrases, source, next(iter(block[0].text.split()[1:]), None))


def read(lines: Iterable[Line], file: str) -> Parsed:
    items = (item for block in _blocks(lines) for item in attempt(_parse, block, file))
    return counting_changes(items, file)


def recognise(head: Head) -> bool:
    first = next((text for text in head.texts if text.strip() and not text.startswith("%%")), "")
    return bool(_SIGNATURE.match(first))


FORMAT = Format("negra", ".export", read, cannot_write, recognise, LAYERS)
