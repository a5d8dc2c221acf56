"""Coverage-guided fuzzing of the bracket reader. Not part of the test suite.

pip install atheris
python tests/fuzz_brackets.py -max_total_time=60 -max_len=300
"""

import logging
import sys

import atheris

with atheris.instrument_imports(include=["ramura"]):
    from ramura.data.formats import brackets
    from ramura.data.formats.base import Head
    from ramura.data.text.lines import Line
    from ramura.support.errors import InputError

# Single bytes stand for whole tokens, so that mutations often make trees.
TOKENS = ["(", ")", " ", "\n", "\n  ", "(S ", "(N a)", "(TOP ", "-LRB-", "\\u{20}", "<s>", "</s>"]


def lines_of(text):
    return [Line(number, line) for number, line in enumerate(text.split("\n"), 1)]


def check(data):
    """Any text gives sentences or our own errors, and every sentence reads back as written."""
    text = "".join(chr(byte) if byte < 128 else TOKENS[byte % len(TOKENS)] for byte in data)
    brackets.recognise(Head(lines_of(text)))
    for item in brackets.read(lines_of(text), "fuzz"):
        if not isinstance(item, InputError):
            assert list(brackets.read(lines_of(brackets.write(item)), "again")) == [item], text


if __name__ == "__main__":
    logging.disable()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
