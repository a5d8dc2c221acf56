r"""One escape for characters that a line-based format cannot hold: ``\u{a}`` is a line feed."""

import re
from urllib.parse import quote

_ESCAPE = re.compile(r"\\u\{([0-9a-f]{0,4})\}")
# Line breaks, tabs, other controls, byte order marks, spaces at either end, and a backslash
# that would itself be read as an escape.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ufeff]|\A\s|\s\Z|\\(?=u\{)")
_NOT_IN_ID = re.compile(r"[\s\x00-\x1f\x7f\ufeff%:@]")


def code(character: str) -> str:
    return f"\\u{{{ord(character):x}}}"


def escape(text: str, also: re.Pattern[str] | None = None) -> str:
    """Text that is never empty and stays on its line. ``also`` finds more characters to escape."""
    if text.isalnum() and not also:
        return text
    text = _UNSAFE.sub(lambda found: code(found[0]), text)
    if also:
        text = also.sub(lambda found: code(found[0]), text)
    return text or r"\u{}"


def as_id(name: str) -> str:
    """A name without the spaces and slashes that UD forbids in ids. No two names give the same."""
    return _NOT_IN_ID.sub(lambda found: quote(found[0]), name).replace("/", ":")


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(found: re.Match[str]) -> str:
    if not found[1]:
        return ""
    point = int(found[1], 16)
    return found[0] if 0xD800 <= point <= 0xDFFF else chr(point)
