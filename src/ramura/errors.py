"""The errors that Ramura raises on purpose. Each message is complete without a traceback."""


class RamuraError(Exception):
    """Something that the user can mend; the message says what and how."""


class UsageError(RamuraError):
    """A call that cannot work whatever the files hold."""


class InputError(RamuraError):
    """A fault in a file, shown as ``FILE:LINE: cause``.

    Attributes:
        file: The file's name.
        line: The line's number, or ``None`` if the fault is not in one line.
        cause: What is wrong.
    """

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file = file
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
