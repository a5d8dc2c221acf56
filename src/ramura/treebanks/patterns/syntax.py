"""Taking a pattern's text token by token, and showing where it is at fault."""

import re
import unicodedata

import regex
from rich.cells import cell_len

from ramura.support.errors import UsageError
from ramura.treebanks.patterns.limits import Expression


class PatternError(UsageError):
    """A search pattern that cannot be read.

    Attributes:
        pattern: The pattern.
        position: The index of the character at fault.
        cause: What is wrong.
    """

    def __init__(self, pattern: str, position: int, cause: str) -> None:
        super().__init__(pattern, position, cause)
        self.pattern = pattern
        self.position = position
        self.cause = cause

    def __str__(self) -> str:
        line = re.sub(r"\s", " ", self.pattern)
        caret = " " * cell_len(line[: self.position]) + "^"
        return f"bad pattern at character {self.position + 1}: {self.cause}\n  {line}\n  {caret}"


class Scanner:
    """The base of a parser by recursive descent. Tokens are given as regular expressions."""

    _SKIPPED = re.compile(r"\s*")

    def __init__(self, text: str) -> None:
        self._text, self._at, self._token_start = text, 0, 0

    def _peek(self, expected: str) -> re.Match[str] | None:
        """Pass over spaces, and match a token without moving past it."""
        if skipped := self._SKIPPED.match(self._text, self._at):
            self._at = skipped.end()
        return re.compile(expected, re.DOTALL).match(self._text, self._at)

    def _take(self, expected: str) -> re.Match[str] | None:
        if found := self._peek(expected):
            self._token_start, self._at = found.span()
        return found

    def _need(self, expected: str, what: str) -> re.Match[str]:
        if found := self._take(expected):
            return found
        raise self._expected(what)

    def _fault(self, cause: str, at: int | None = None) -> PatternError:
        return PatternError(self._text, self._token_start if at is None else at, cause)

    def _expected(self, what: str, advice: str = "") -> PatternError:
        found = self._peek(r"\w+|.")
        seen = f"found {found[0]!r}" if found else "the pattern ends"
        return self._fault(f"expected {what}, but {seen}{advice}", self._at)

    def _expression(self, source: str, flags: int = 0) -> Expression:
        """Compile the regular expression of the token that was just taken."""
        try:
            compiled = regex.compile(unicodedata.normalize("NFC", source), flags)
        except (regex.error, OverflowError, RecursionError, ValueError) as error:
            cause, at = getattr(error, "msg", error), self._token_start
            if (start := self._text.find(source, at, self._at)) >= 0:  # It was not translated.
                at = start + (getattr(error, "pos", None) or 0)
            raise self._fault(f"regular expression: {cause}", at) from None
        return Expression(compiled, self._text[self._token_start : self._at])
