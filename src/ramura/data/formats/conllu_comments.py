"""The CoNLL-U comments that stand for fields of ``Sentence``, in both directions."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from ramura.data.formats.base import as_json
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import as_id, escape, unescape
from ramura.data.text.passages import Place

DOCUMENT, PARAGRAPH, ID, TEXT, COPIED = "newdoc", "newpar", "sent_id", "text", "copied_from_input"
_COMMENT = re.compile(
    r"#\s*(?:(newdoc|newpar)\b(?:\s*id)?\s*=?|(sent_id|text|copied_from_input|meta::[^=]*[^=\s])\s*=)(.*)"
)
_METADATA = "meta::"
_PARAGRAPH_NUMBER = re.compile(r"(?:^|-)p([0-9]{1,9})$")


def read_comments(lines: Iterable[str]) -> dict[str, str]:
    """The first value of each key. That of a bare ``# newpar`` is empty."""
    found: dict[str, str] = {}
    for comment in filter(None, [_COMMENT.match(one) for one in lines if one[:1] == "#"]):
        found.setdefault(comment[1] or comment[2], comment[3].strip())
    return found


def place_after(before: Place, comments: Mapping[str, str], unnamed: str | None) -> Place:
    """Where a sentence with these comments is. ``unnamed`` names a document that has no id."""
    if DOCUMENT in comments:
        before = Place(unescape(comments[DOCUMENT]) if comments[DOCUMENT] else unnamed)
    if PARAGRAPH not in comments:
        return before
    numbered = _PARAGRAPH_NUMBER.search(comments[PARAGRAPH])
    return Place(before.document, int(numbered[1]) if numbered else (before.paragraph or 0) + 1)


def read_metadata(comments: Mapping[str, str]) -> dict[str, Any]:
    return {
        unescape(key.removeprefix(_METADATA)): unescape(value)
        for key, value in comments.items()
        if key.startswith(_METADATA)
    }


def with_fields(lines: list[str], sentence: Sentence) -> list[str]:
    """Add or correct the comments for ``metadata`` and ``copied``."""
    comments = read_comments(lines)
    given = read_metadata(comments)
    for name, value in sentence.metadata.items():
        text = value if isinstance(value, str) else as_json(value)
        if given.get(name) != text:
            key = _METADATA + _composed(escape(str(name), re.compile("=")))
            lines = _with_comment(
                lines, key, f"# {key} = {text and _composed(escape(text))}".rstrip()
            )
    copied = " ".join(sentence.copied or ())
    if copied != comments.get(COPIED, ""):
        lines = _with_comment(lines, COPIED, copied and f"# {COPIED} = {copied}")
    return lines


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _with_comment(
    lines: list[str], key: str, line: str | None, *, first: bool = False
) -> list[str]:
    """The lines with ``line`` as the first or last comment, and no other comment of that key."""
    comments = [one for one in lines if one.startswith("#") and key not in read_comments([one])]
    if line:
        comments.insert(0 if first else len(comments), line)
    return comments + [one for one in lines if not one.startswith("#")]


def with_place(lines: list[str], sentence: Sentence, before: Place) -> list[str]:
    """Add or correct comments, so that a reader finds the sentence's document, paragraph and id."""
    comments, (document, paragraph) = read_comments(lines), sentence.place
    if sentence.id is not None and (ID not in comments or unescape(comments[ID]) != sentence.id):
        lines = _with_comment(lines, ID, f"# sent_id = {escape(sentence.id)}", first=True)
    moved = document is not None and place_after(before, comments, document).document != document
    if document is not None and moved:
        comments[DOCUMENT] = escape(document)
    found = place_after(before, comments, document).paragraph
    if paragraph not in (None, found) and not comments.get(PARAGRAPH):
        line = "# newpar"
        # Only an id can give the number of a paragraph that is not the next one.
        if place_after(before, {**comments, PARAGRAPH: ""}, document).paragraph != paragraph:
            line += f" id = {as_id(document)}-p{paragraph}" if document else f" id = p{paragraph}"
        lines = _with_comment(lines, PARAGRAPH, line, first=True)
    if moved:
        lines = _with_comment(lines, DOCUMENT, f"# newdoc id = {comments[DOCUMENT]}", first=True)
    return lines
