"""JSON Lines: ``{"words": [...], "tags": {"xpos": [...]}, "tree": "(...)"}``. Other keys stay."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ramura.corpus.formats.base import COMMENT, Format, Parsed, attempt, pass_over_title
from ramura.corpus.formats.notation import format_tree, parse_trees
from ramura.corpus.lines import Line
from ramura.corpus.scheme import Spelling
from ramura.corpus.sentence import Sentence, Source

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
    yield Sentence(words, tags, parsed.tree, source, {"jsonl": record})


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


def write(sentence: Sentence) -> str:
    record = {**sentence.extras.get("jsonl", {}), "words": sentence.words}
    if sentence.tags:
        record["tags"] = sentence.tags
    if sentence.tree is not None:
        record["tree"] = format_tree(sentence)
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n"


FORMAT = Format("jsonl", ".jsonl", read, write)
