"""Turning the many ways of running out of memory into one message."""

from collections.abc import Iterator
from contextlib import contextmanager

from ramura.errors import RamuraError

_SIGNS = (
    "out of memory",
    "can't allocate memory",
    "cannot allocate memory",
    "failed to allocate",
    "bad_alloc",
    "alloc_failed",
)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _SIGNS)


@contextmanager
def memory_advice(remedy: str) -> Iterator[None]:
    try:
        yield
    except RamuraError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class.
        if is_out_of_memory(error):
            raise RamuraError(f"ran out of memory. {remedy}") from None
        raise
