"""The line of a file that a word was read from."""

import re

from ramura.data.sentence import Sentence

_CONLLU_WORD = re.compile(r"\s*\d+\s")


def word_line(sentence: Sentence, word: int) -> int | None:
    """Where the format gives a word no line of its own, this is the sentence's first line."""
    first, extras = sentence.source.line, sentence.extras
    if first is None or "jsonl" in extras:
        return first
    if "conllu" in extras:
        lines = [at for at, text in enumerate(extras["conllu"], first) if _CONLLU_WORD.match(text)]
        return lines[word] if len(lines) == len(sentence.words) else first
    return first + word if "columns" in extras else first
