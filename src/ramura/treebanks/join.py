"""Putting the words back into NIIVTB's trees, from a user's own copy of the raw text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ramura.document.sentence import Sentence
from ramura.errors import InputError
from ramura.formats.reader import Reader, expand
from ramura.formats.writer import write_sentences
from ramura.text.lines import read_lines

_PLACEHOLDER = re.compile(r"([1-9][0-9]{0,3})_SYLLABLE_WORD")
_SENTENCE_MARK = re.compile(r"</?s(\s[^<>]*)?>")
_SPLIT = re.compile(r"(Train|Dev|Test)_")


def join_files(
    trees: Path, text: Path, out: Path, *, encoding: str | None, overwrite: bool
) -> Iterator[Path | InputError]:
    """For each file of trees, its result in ``out``, or why it has none."""
    if any(out.resolve().is_relative_to(path.resolve()) for path in (trees, text)):
        raise InputError(str(out), None, "it lies in the input; choose another --out")
    found = list(map(Path, expand(trees)))
    files = [file for file in found if file.suffix == ".prd"] or found
    targets = [out / (file.relative_to(trees) if trees.is_dir() else file.name) for file in files]
    texts: dict[str, list[Path]] = {}
    for file in map(Path, expand(text)):
        texts.setdefault(_name(file), []).append(file)
    for file, target in zip(files, targets, strict=True):
        if target.exists() and (not overwrite or target.samefile(file)):
            raise InputError(str(target), None, "it exists; choose another --out, or --overwrite")
    for file, target in zip(files, targets, strict=True):
        try:
            own = text if text.is_file() and trees.is_file() else _text_for(file, texts)
            write_sentences(_joined(file, own, encoding), "brackets", target)
        except InputError as error:
            yield error
        else:
            yield target


def _name(file: Path) -> str:
    return file.name.partition(".")[0]


def _text_for(file: Path, texts: dict[str, list[Path]]) -> Path:
    """NIIVTB-2's raw files have the names of the trees, and NIIVTB-1's lack the split."""
    name = _name(file)
    own = texts.get(name) or texts.get(_SPLIT.sub("", name, count=1), [])
    own = [path for path in own if path.suffix == ".raw"] or own
    if len(own) != 1:
        cause = f"it could go with {' or '.join(map(str, own))}" if own else "it has no raw file"
        raise InputError(str(file), None, cause)
    return own[0]


def _joined(file: Path, text: Path, encoding: str | None) -> list[Sentence]:
    sentences, lines = list(Reader(file, format="brackets")), []
    for line in read_lines(str(text), encoding):
        if line.fault:
            raise InputError(str(text), line.number, line.fault)
        if syllables := _SENTENCE_MARK.sub(" ", line.text).split():
            lines.append((line.number, syllables))
    for sentence, (number, syllables) in zip(sentences, lines, strict=False):
        if (needed := sum(map(_size, sentence.words))) != len(syllables):
            cause = f"{len(syllables)} syllables, where the tree at {sentence.source} has {needed}"
            raise InputError(str(text), number, cause)
    if len(lines) != len(sentences):
        cause = f"{len(lines)} sentences, where {file} has {len(sentences)}"
        raise InputError(str(text), None, cause)
    return [_filled(one, syllables) for one, (_, syllables) in zip(sentences, lines, strict=True)]


def _size(leaf: str) -> int:
    """Any other leaf is a null element, which the text does not have."""
    return int(found[1]) if (found := _PLACEHOLDER.fullmatch(leaf)) else 0


def _filled(sentence: Sentence, syllables: Sequence[str]) -> Sentence:
    rest = iter(syllables)
    words = ("_".join(islice(rest, _size(leaf))) or leaf for leaf in sentence.words)
    return replace(sentence, words=tuple(words))
