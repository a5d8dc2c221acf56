"""JSON Lines: ``{"words": [...], "tags": {"xpos": [...]}, "tree": "(...)"}``. Other keys stay."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from ramura.data.dependencies import Dependencies
from ramura.data.formats import conllu
from ramura.data.formats.base import (
    COMMENT,
    OTHER_FIELDS,
    Format,
    Head,
    HeadsError,
    Parsed,
    attempt,
    check_heads,
    pass_over_title,
)
from ramura.data.formats.json_record import SentenceRecord, as_record, layer_from_record
from ramura.data.formats.notation import parse_trees
from ramura.data.layers import NAMED_LAYERS, NO_TAG, TREE, Confidence
from ramura.data.schemes.scheme import Spelling
from ramura.data.sentence import Multiword, Sentence, first_misplaced
from ramura.data.text.lines import Line
from ramura.data.tree import Tree
from ramura.support.errors import InputError, RamuraError, Source

log = logging.getLogger(__name__)

# Keys that are read only if they have the shape that Ramura writes.
_LAYER_KEYS = ("lemmas", "heads", "other_layers", "multiwords", "conllu", "copied")
_PLAIN_FIELDS = ("id", "document", "paragraph", "text", "spaces", "copied", "filled", "metadata")
_REQUIRED_SHAPES = {
    "words": "a list of strings",
    "tags": 'an object with a list of strings for each column, such as {"xpos": ["Np", "Vm"]}',
    "tree": "a string in bracket notation",
}
_START = re.compile(r'\s*(\{("|\s*"\w+"\s*:|\s*\}\s*$|\s*$)|\[(\s*\{|"|\[|\s*$))')
_KEY = re.compile(r'\{\s*"[^"]+"\s*:')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def load_object(text: str, source: Source) -> dict[str, Any]:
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
    if not isinstance(record, dict):
        raise source.error("expected a JSON object on each line")
    return record


def _known_keys(record: dict[str, Any], source: Source) -> SentenceRecord:
    """Other programs use the same keys, so a value of another shape is left unread."""
    try:
        return SentenceRecord.model_validate(record)
    except ValidationError as error:
        unfit = {fault["loc"][0] for fault in error.errors()}
    for key, shape in _REQUIRED_SHAPES.items():
        if key in unfit:
            raise source.error(f'"{key}" must be {shape}')
    return SentenceRecord.model_validate({k: v for k, v in record.items() if k not in unfit})


def _tree_sentence(text: str, source: Source) -> Sentence:
    lines = [Line(source.line or 0, part) for part in re.split(r"[\r\n]", text)]
    trees = list(parse_trees(lines, source.file))
    if len(trees) != 1:
        raise source.error(f'"tree" must hold one tree, and holds {len(trees)}')
    return trees[0]


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    source = Source(file, block[0].number)
    record = load_object(block[0].text, source)
    if not ("words" in record or record.get("tree")):
        raise source.error(
            'expected an object such as {"words": ["Ana", "vine"]} on each line; for raw text in '
            "a field, use `ramura predict --text-column`"
        )
    known = _known_keys({"words": (), **record}, source)
    parsed = Sentence(()) if known.tree is None else _tree_sentence(known.tree, source)
    words = known.words if "words" in record else parsed.words
    if parsed.tree and words != parsed.words:
        plain = Spelling(joiner="_").plain
        if list(map(plain, words)) != list(map(plain, parsed.words)):
            raise source.error('the words in "tree" differ from "words"')
    sentence = Sentence(words, known.tags or {}, parsed.tree, source)
    if parsed.tags and parsed.main_tags() not in sentence.tags.values():
        sentence = _with_tree_tags(sentence, parsed.main_tags())
    fields = _fields_that_fit(known, sentence)
    taken = {"words", "tags", "tree", *fields}
    if known.heads is not None and _one_for_each(words, known.heads, known.relations):
        fields["dependencies"] = Dependencies(known.heads, known.relations or ())
        taken |= {"heads", "relations"}
    if type(record.get("id")) is int:
        fields["id"] = str(record["id"])
    unread = {key: value for key, value in record.items() if key not in taken}
    sentence = replace(sentence, extras={"jsonl": unread}, **fields)
    if known.confidence and _fits(confidence := Confidence(**dict(known.confidence)), sentence):
        sentence = replace(sentence, confidence=confidence)
        del unread["confidence"]
    if original := _conllu_sentence(record.get("conllu"), source):
        if len(original.words) != len(words):
            cause = f'"conllu" has {len(original.words)} words and "words" has {len(words)}'
            raise source.error(f'{cause}; after adding or removing a word, delete "conllu"')
        sentence = conllu.with_lines(sentence, original)
        del unread["conllu"]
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


def _one_for_each(words: Sequence[str], *layers: Sequence[object] | None) -> bool:
    return all(layer is not None and len(layer) == len(words) for layer in layers)


def _fields_that_fit(known: SentenceRecord, sentence: Sentence) -> dict[str, Any]:
    """The keys that are named as fields of ``Sentence``, where their values fit its words."""
    words, text, offsets = sentence.words, known.text, known.offsets
    fields = {name: getattr(known, name) for name in _PLAIN_FIELDS}
    if _one_for_each(words, known.lemmas):
        fields["lemmas"] = known.lemmas
    if known.multiwords is not None and first_misplaced(known.multiwords, len(words)) is None:
        fields["multiwords"] = tuple(Multiword(*one) for one in known.multiwords)
    spans_text = offsets and text is not None and offsets[-1][1] - offsets[0][0] == len(text)
    if spans_text and _one_for_each(words, offsets):
        fields["offsets"] = offsets
    if known.other_layers is not None:
        with suppress(RamuraError):
            layers = {name: layer_from_record(one) for name, one in known.other_layers.items()}
            fields["other_layers"] = replace(sentence, other_layers=layers).other_layers
    return {name: value for name, value in fields.items() if value is not None}


def _fits(confidence: Confidence, sentence: Sentence) -> bool:
    """Whether each layer has a probability for each of its spans, or else for each word."""
    spans = {TREE: Tree(), **sentence.span_layers()}
    return all(
        len(own) == len(spans[name].brackets if name in spans else sentence.words)
        for name, own in confidence.by_layer().items()
    )


def _conllu_sentence(value: Any, source: Source) -> Sentence | None:
    are_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    if value and are_lines and not re.search(r"[\r\n]", "".join(value)):
        with suppress(InputError):
            try:
                return next(conllu.parse([Line(1, text) for text in value], source.file))
            except HeadsError as error:  # The record's own heads are the ones that count.
                return error.sentence
    return None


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


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def write(sentence: Sentence) -> str:
    return _LINE_BREAKS.sub(_escape, json.dumps(as_record(sentence), ensure_ascii=False)) + "\n"


def recognise(head: Head) -> bool:
    if head.expect_prose and not _KEY.search("".join(head.rows)):
        return False
    starts = bool(head.rows and _START.match(head.rows[0])) and not head.tabbed
    return starts or head.count(_START) >= head.enough


_LAYERS = ("tags", *NAMED_LAYERS, "other_layers", *OTHER_FIELDS)
FORMAT = Format("jsonl", ".jsonl", read, write, recognise, _LAYERS)
