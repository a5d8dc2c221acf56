"""JSON Lines: ``{"words": [...], "tags": {"xpos": [...]}, "tree": "(...)"}``. Other keys stay."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ramura.document.sentence import Confidence, Sentence, Source
from ramura.formats.base import COMMENT, Format, Parsed, attempt, pass_over_title
from ramura.formats.notation import format_tree, parse_trees
from ramura.schemes.scheme import Spelling
from ramura.text.lines import Line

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


def _strings(value: Any, name: str, source: Source) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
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
    if parsed.main_tags() not in tags.values():
        tags = {**parsed.tags, **tags}
    sentence = Sentence(words, tags, parsed.tree, source, {"jsonl": record})
    # Other programs use these keys too. What has another shape stays in the record.
    known: dict[str, Any] = {}
    if isinstance(record.get("text"), str):
        known["text"] = record.pop("text")
        if _are_offsets(record.get("offsets"), len(words), known["text"]):
            known["offsets"] = tuple(map(tuple, record.pop("offsets")))
    if confidence := _confidence(record.get("confidence"), sentence):
        known["confidence"] = confidence
        del record["confidence"]
    yield replace(sentence, **known) if known else sentence


def _are_offsets(value: Any, words: int, text: str) -> bool:
    return (
        isinstance(value, list)
        and len(value) == words > 0
        and all(isinstance(pair, list) and list(map(type, pair)) == [int, int] for pair in value)
        and value[-1][1] - value[0][0] == len(text)
    )


def _confidence(value: Any, sentence: Sentence) -> Confidence | None:
    def are_shares(items: Any, count: int) -> bool:
        return (
            isinstance(items, list)
            and len(items) == count
            and all(type(item) in (int, float) and 0 <= item <= 1 for item in items)
        )

    match value:
        case {"sentence": whole, "tags": dict(tags), "brackets": brackets, **rest} if (
            not rest
            and are_shares([whole], 1)
            and all(are_shares(column, len(sentence.words)) for column in tags.values())
            and are_shares(
                brackets or [], len(sentence.tree.brackets) if sentence.tree and brackets else 0
            )
        ):
            columns = {name: tuple(column) for name, column in tags.items()}
            return Confidence(whole, columns, tuple(brackets or ()))
    return None


def _rounded(shares: Iterable[float]) -> list[float]:
    return [float(f"{share:.4g}") for share in shares]


def read(lines: Iterable[Line], file: str) -> Parsed:
    started = False
    for line in lines:
        if not line.fault and (not line.text.strip() or COMMENT.match(line.text)):
            continue
        started = started or bool(line.fault) or any(mark in line.text for mark in '{["')
        if started:
            yield from attempt(_parse, [line], file)
        else:
            pass_over_title(line, file)


def as_record(sentence: Sentence) -> dict[str, Any]:
    record = {**sentence.extras.get("jsonl", {}), "words": sentence.words}
    if sentence.tags:
        record["tags"] = sentence.tags
    if sentence.tree is not None:
        record["tree"] = format_tree(sentence)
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
    return record


def write(sentence: Sentence) -> str:
    return json.dumps(as_record(sentence), ensure_ascii=False).translate(_LINE_BREAKS) + "\n"


FORMAT = Format("jsonl", ".jsonl", read, write)
