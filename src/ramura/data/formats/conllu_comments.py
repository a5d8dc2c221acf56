"""The CoNLL-U comments that stand for fields of ``Sentence``, in both directions."""

import re
from collections.abc import Iterable, Mapping

from ramura.data.sentence import Place, Sentence
from ramura.data.text.escapes import as_id, escape, unescape

DOCUMENT, PARAGRAPH, ID, TEXT, COPIED = "newdoc", "newpar", "sent_id", "text", "copied_from_input"
_COMMENT = re.compile(
    r"#\s*(?:(newdoc|newpar)\b(?:\s*id)?\s*=?|(sent_id|text|copied_from_input)\s*=)(.*)"
)
_PARAGRAPH_NUMBER = re.compile(r"(?:^|-)p([0-9]{1,9})$")


def read_comments(lines: Iterable[str]) -> dict[str, str]:
    """The first value of each key. That of a bare ``# newpar`` is empty."""
    found: dict[str, str] = {}
    for comment in filter(None, map(_COMMENT.match, lines)):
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


def with_comment(lines: list[str], key: str, line: str | None, *, first: bool = False) -> list[str]:
    """The lines with ``line`` as the first or last comment, and no other comment of that key."""
    comments = [one for one in lines if one.startswith("#") and key not in read_comments([one])]
    if line:
        comments.insert(0 if first else len(comments), line)
    return comments + [one for one in lines if not one.startswith("#")]


def with_place(lines: list[str], sentence: Sentence, before: Place) -> list[str]:
    """Add or correct comments, so that a reader finds the sentence's document, paragraph and id."""
    comments, (document, paragraph) = read_comments(lines), sentence.place
    if sentence.id is not None and (ID not in comments or unescape(comments[ID]) != sentence.id):
        lines = with_comment(lines, ID, f"# sent_id = {escape(sentence.id)}", first=True)
    moved = document is not None and place_after(before, comments, document).document != document
    if document is not None and moved:
        comments[DOCUMENT] = escape(document)
    found = place_after(before, comments, document).paragraph
    if paragraph not in (None, found) and not comments.get(PARAGRAPH):
        line = "# newpar"
        # Only an id can give the number of a paragraph that is not the next one.
        if place_after(before, {**comments, PARAGRAPH: ""}, document).paragraph != paragraph:
            line += f" id = {as_id(document)}-p{paragraph}" if document else f" id = p{paragraph}"
        lines = with_comment(lines, PARAGRAPH, line, first=True)
    if moved:
        lines = with_comment(lines, DOCUMENT, f"# newdoc id = {comments[DOCUMENT]}", first=True)
    return lines
