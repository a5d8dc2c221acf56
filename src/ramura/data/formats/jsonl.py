"""JSON Lines: ``{"words": [...], "tags": {"xpos": [...]}, "tree": "(...)"}``. Other keys stay."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ramura.data.dependencies import Dependencies
from ramura.data.formats import conllu
from ramura.data.formats.base import (
    COMMENT,
    COPIED,
    Format,
    Head,
    HeadsError,
    Parsed,
    attempt,
    check_heads,
    pass_over_title,
)
from ramura.data.formats.notation import format_tree, parse_trees
from ramura.data.layers import NAMED_LAYERS, NO_TAG, Confidence
from ramura.data.schemes.scheme import Spelling
from ramura.data.sentence import Multiword, Sentence
from ramura.data.text.lines import Line
from ramura.support.errors import InputError, Source

log = logging.getLogger(__name__)

# Keys that are read only if they have the shape that Ramura writes.
_LAYER_KEYS = ("lemmas", "heads", "multiwords", "conllu", COPIED)
_START = re.compile(r'\s*(\{("|\s*"\w+"\s*:|\s*\}\s*$|\s*$)|\[(\s*\{|"|\[|\s*$))')
_KEY = re.compile(r'\{\s*"[^"]+"\s*:')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LINE_BREAKS = {point: f"\\u{point:04x}" for point in (0x85, 0x2028, 0x2029)}


def _load(text: str, source: Source) -> dict[str, Any]:
    if text.lstrip().startswith("["):
        raise source.error("this is a JSON array; put one object on each line, with no [ ] around")
    try:
        record = json.loads(text)
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(record, ensure_ascii=False).encode()
    except RecursionError:
        raise source.error("the JSON is nested too deeply") from None
    except UnicodeError:
        raise source.error("a string holds half of a surrogate pair, which is no text") from None
    except json.JSONDecodeError as error:
        raise source.error(f"bad JSON at column {error.colno}: {error.msg}") from None
    except ValueError as error:
        raise source.error(f"bad JSON: {error}") from None
    if not isinstance(record, dict) or not ("words" in record or record.get("tree")):
        raise source.error('expected an object such as {"words": ["Ana", "vine"]} on each line')
    return record


def _is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _strings(value: Any, name: str, source: Source) -> tuple[str, ...]:
    if not _is_strings(value):
        raise source.error(f"{name} must be a list of strings")
    return tuple(value)


def _tree_sentence(text: Any, source: Source) -> Sentence:
    if not isinstance(text, str):
        raise source.error('"tree" must be a string in bracket notation')
    lines = [Line(source.line or 0, part) for part in re.split(r"[\r\n]", text)]
    trees = list(parse_trees(lines, source.file))
    if len(trees) != 1:
        raise source.error(f'"tree" must hold one tree, and holds {len(trees)}')
    return trees[0]


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    source = Source(file, block[0].number)
    record = _load(block[0].text, source)
    columns, tree = record.pop("tags", None), record.pop("tree", None)
    if not isinstance(columns, dict | None):
        raise source.error('"tags" must be an object such as {"xpos": ["Np", "Vm"]}')
    tags = {name: _strings(tags, f"tags.{name}", source) for name, tags in (columns or {}).items()}
    parsed = Sentence(()) if tree is None else _tree_sentence(tree, source)
    words = _strings(record.pop("words", list(parsed.words)), '"words"', source)
    if tree is not None and words != parsed.words:
        plain = Spelling(joiner="_").plain
        if list(map(plain, words)) != list(map(plain, parsed.words)):
            raise source.error('the words in "tree" differ from "words"')
    sentence = Sentence(words, tags, parsed.tree, source, {"jsonl": record})
    if parsed.tags and parsed.main_tags() not in tags.values():
        sentence = _with_tree_tags(sentence, parsed.main_tags())
    # Other programs use the remaining keys too, so a value of another shape stays in the record.
    known = _take_layers(record, len(words))
    if isinstance(record.get("text"), str):
        known["text"] = record.pop("text")
        if _are_offsets(record.get("offsets"), len(words), known["text"]):
            known["offsets"] = tuple(map(tuple, record.pop("offsets")))
    if confidence := _confidence(record.get("confidence"), sentence):
        known["confidence"] = confidence
        del record["confidence"]
    sentence = replace(sentence, **known) if known else sentence
    if _is_strings(record.get(COPIED)):
        sentence = replace(sentence, extras={**sentence.extras, COPIED: tuple(record.pop(COPIED))})
    if original := _conllu_sentence(record.get("conllu"), source):
        if len(original.words) != len(words):
            cause = f'"conllu" has {len(original.words)} words and "words" has {len(words)}'
            raise source.error(f'{cause}; after adding or removing a word, delete "conllu"')
        sentence = conllu.with_lines(sentence, original)
        del record["conllu"]
    yield check_heads(sentence, [block[0].number] * len(words), "jsonl")


def _with_tree_tags(sentence: Sentence, leaves: tuple[str, ...]) -> Sentence:
    """Add the tags at the tree's leaves, which must not contradict the column that they repeat."""
    repeated = (
        name
        for name, tags in sentence.tags.items()
        if sum(map(str.__eq__, tags, leaves)) > len(leaves) / 2
    )
    name = "xpos" if "xpos" in sentence.tags else next(repeated, "xpos")
    merged = []
    for word, tag, leaf in zip(sentence.words, sentence.column(name), leaves, strict=True):
        if tag != leaf and NO_TAG not in (tag, leaf):
            raise sentence.source.error(
                f'"tree" and "tags" disagree on {word!r:.40}: {leaf!r:.40} in the tree, and '
                f"{tag!r:.40} in tags.{name}; correct one, or delete tags.{name}"
            )
        merged.append(leaf if tag == NO_TAG else tag)
    return replace(sentence, tags={**sentence.tags, name: tuple(merged)})


def _is_list(value: Any, length: int, *types: type) -> bool:
    return isinstance(value, list) and len(value) == length and set(map(type, value)) <= {*types}


def _take_layers(record: dict[str, Any], words: int) -> dict[str, Any]:
    """Remove lemmas, dependencies and multiword tokens, and give them as ``Sentence`` fields."""
    fields: dict[str, Any] = {}
    if _is_list(record.get("lemmas"), words, str):
        fields["lemmas"] = tuple(record.pop("lemmas"))
    if _is_list(record.get("heads"), words, int, type(None)) and _is_list(
        record.get("relations"), words, str
    ):
        fields["dependencies"] = Dependencies(record.pop("heads"), record.pop("relations"))
    if _are_multiwords(record.get("multiwords"), words):
        fields["multiwords"] = tuple(Multiword(*one) for one in record.pop("multiwords"))
    return fields


def _are_multiwords(value: Any, words: int) -> bool:
    covered = 0
    for item in value if isinstance(value, list) else [None]:
        match item:
            case [str(), int(start), int(end)] if covered <= start < end <= words:
                covered = end
            case _:
                return False
    return True


def _conllu_sentence(value: Any, source: Source) -> Sentence | None:
    if value and _is_strings(value) and not re.search(r"[\r\n]", "".join(value)):
        with suppress(InputError):
            try:
                return next(conllu.parse([Line(1, text) for text in value], source.file))
            except HeadsError as error:  # The record's own heads are the ones that count.
                return error.sentence
    return None


def _are_offsets(value: Any, words: int, text: str) -> bool:
    return (
        isinstance(value, list)
        and len(value) == words > 0
        and all(isinstance(pair, list) and list(map(type, pair)) == [int, int] for pair in value)
        and value[-1][1] - value[0][0] == len(text)
    )


def _confidence(value: Any, sentence: Sentence) -> Confidence | None:
    def are_probabilities(items: Any, count: int) -> bool:
        return (
            isinstance(items, list)
            and len(items) == count
            and all(type(item) in (int, float) and 0 <= item <= 1 for item in items)
        )

    match value:
        case {"sentence": whole, "tags": dict(tags), "brackets": brackets, **rest} if (
            rest.keys() <= {"lemmas", "arcs"}
            and are_probabilities([whole], 1)
            and all(
                are_probabilities(column, len(sentence.words))
                for column in (*tags.values(), *rest.values())
            )
            and are_probabilities(
                brackets or [], len(sentence.tree.brackets) if sentence.tree and brackets else 0
            )
        ):
            columns = {name: tuple(column) for name, column in tags.items()}
            others: Any = rest
            lemmas, arcs = tuple(others.get("lemmas", ())), tuple(others.get("arcs", ()))
            return Confidence(whole, columns, tuple(brackets or ()), lemmas=lemmas, arcs=arcs)
    return None


def _rounded(probabilities: Iterable[float]) -> list[float]:
    return [float(f"{one:.4g}") for one in probabilities]


def read(lines: Iterable[Line], file: str) -> Parsed:
    started = False
    unreported = list(_LAYER_KEYS)
    for line in lines:
        if not line.fault and (not line.text.strip() or COMMENT.match(line.text)):
            continue
        started = started or bool(line.fault) or any(mark in line.text for mark in '{["')
        if not started:
            pass_over_title(line, file)
            continue
        for item in attempt(_parse, [line], file):
            unread = {} if isinstance(item, InputError) else item.extras["jsonl"]
            for key in [key for key in unreported if unread.get(key)]:
                unreported.remove(key)
                cause = "does not fit the words as Ramura writes it, so it is kept but not read"
                log.warning('%s:%d: "%s" %s', file, line.number, key, cause)
            yield item


def as_record(sentence: Sentence) -> dict[str, Any]:
    """The sentence as the object that ``write`` puts on a line."""
    record = {**sentence.extras.get("jsonl", {}), "words": sentence.words}
    if sentence.tags:
        record["tags"] = sentence.tags
    if sentence.tree is not None:
        record["tree"] = format_tree(sentence)
    if sentence.lemmas is not None:
        record["lemmas"] = sentence.lemmas
    if sentence.dependencies is not None:
        record["heads"] = sentence.dependencies.heads
        record["relations"] = sentence.dependencies.relations
    if sentence.multiwords:
        record["multiwords"] = [list(multiword) for multiword in sentence.multiwords]
    if sentence.text is not None:
        record["text"] = sentence.text
    if sentence.offsets is not None:
        record["offsets"] = sentence.offsets
    if known := sentence.confidence:
        record["confidence"] = {
            "sentence": _rounded([known.sentence])[0],
            "tags": {name: _rounded(column) for name, column in known.tags.items()},
            "brackets": _rounded(known.brackets),
        }
        for name, probabilities in (("lemmas", known.lemmas), ("arcs", known.arcs)):
            if probabilities:
                record["confidence"][name] = _rounded(probabilities)
    if copied := sentence.extras.get(COPIED):
        record[COPIED] = list(copied)
    if "conllu" in sentence.extras:
        record["conllu"] = conllu.lines_of(sentence)
    return record


def write(sentence: Sentence) -> str:
    return json.dumps(as_record(sentence), ensure_ascii=False).translate(_LINE_BREAKS) + "\n"


def recognise(head: Head) -> bool:
    if head.expect_prose and not _KEY.search("".join(head.rows)):
        return False
    starts = bool(head.rows and _START.match(head.rows[0])) and not head.tabbed
    return starts or head.count(_START) >= head.enough


_LAYERS = ("tags", *NAMED_LAYERS, "multiwords", "offsets", "confidence")
FORMAT = Format("jsonl", ".jsonl", read, write, recognise, _LAYERS)
