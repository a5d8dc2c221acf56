"""Putting the words back into NIIVTB's trees, from a user's own copy of the raw text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ramura.data.formats import find_format
from ramura.data.formats.reader import expand
from ramura.data.formats.writer import write_sentences
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line, read_lines
from ramura.support.errors import InputError
from ramura.support.outputs import check_not_inside, protect_inputs

PLACEHOLDER = re.compile(r"([1-9][0-9]{0,3})_SYLLABLE_WORD")
_SENTENCE_MARK = re.compile(r"</?s(\s[^<>]*)?>")
_SPLIT = re.compile(r"(Train|Dev|Test)_")


class JoinedFile(NamedTuple):
    """What became of one file of trees. If it has no trees, nothing was written."""

    trees: int
    faults: list[InputError]


def join_files(
    trees: Path, text: Path, out: Path, *, encoding: str | None, overwrite: bool
) -> Iterator[JoinedFile]:
    """Write each file of trees to ``out`` with its words, leaving out what does not fit."""
    check_not_inside(out, (trees, text), "the input")
    found = list(map(Path, expand(trees)))
    files = [file for file in found if file.suffix == ".prd"] or found
    targets = [out / (file.relative_to(trees) if trees.is_dir() else file.name) for file in files]
    texts: dict[str, list[Path]] = {}
    for file in map(Path, expand(text)):
        texts.setdefault(_name(file), []).append(file)
    for file, target in zip(files, targets, strict=True):
        protect_inputs(target, [file, *([text] if text.is_file() else texts.get(_name(file), ()))])
        if target.exists() and not overwrite:
            raise InputError(str(target), None, "it exists; choose another --out, or --overwrite")
    for file, target in zip(files, targets, strict=True):
        try:
            own = text if text.is_file() and trees.is_file() else _text_for(file, texts)
            joined, faults = _join_file(file, own, encoding)
            if joined:
                write_sentences(joined, "brackets", target)
        except InputError as error:
            joined, faults = [], [error]
        yield JoinedFile(len(joined), faults)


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


def _join_file(
    file: Path, text: Path, encoding: str | None
) -> tuple[list[Sentence], list[InputError]]:
    """The trees that fit their lines, and a fault for each of the others."""
    # A malformed tree comes as an error, and so keeps its place in the count.
    trees = list(find_format("brackets").read(read_lines(str(file)), str(file)))
    lines = [line for line in read_lines(str(text), encoding) if line.fault or _syllables(line)]
    if len(lines) != len(trees):
        raise InputError(str(text), None, f"{len(lines)} sentences, where {file} has {len(trees)}")
    faults = [_fault(tree, line, text) for tree, line in zip(trees, lines, strict=True)]
    miscounted = [isinstance(fault, _Miscount) for fault in faults]
    # Where lines have shifted, or are another text's, a few have the right length by chance.
    if sum(miscounted) > max(1, len(lines) / 2):
        first = next(fault for fault in faults if isinstance(fault, _Miscount))
        cause = f"{first.cause}; most lines do not fit, so the whole file is left out"
        raise InputError(first.file, first.line, cause)
    for at in range(1, len(lines) - 1):
        if miscounted[at - 1] and miscounted[at + 1] and not faults[at]:
            cause = "it lies between two lines that do not fit, so it may be out of place"
            faults[at] = InputError(str(text), lines[at].number, cause)
    joined = [
        with_words(tree, _syllables(line))
        for tree, line, fault in zip(trees, lines, faults, strict=True)
        if isinstance(tree, Sentence) and not fault
    ]
    return joined, list(filter(None, faults))


class _Miscount(InputError):
    """A line and its tree have different numbers of syllables."""


def _syllables(line: Line) -> list[str]:
    return _SENTENCE_MARK.sub(" ", line.text).split()


def _fault(tree: Sentence | InputError, line: Line, text: Path) -> InputError | None:
    if isinstance(tree, InputError):
        return tree
    if line.fault:
        return InputError(str(text), line.number, line.fault)
    needed, found = sum(map(syllable_count, tree.words)), len(_syllables(line))
    cause = f"{found} syllables, where the tree at {tree.source} has {needed}"
    return None if needed == found else _Miscount(str(text), line.number, cause)


def syllable_count(leaf: str) -> int:
    """The syllables that a placeholder stands for. Any other leaf is a null element, with none."""
    return int(found[1]) if (found := PLACEHOLDER.fullmatch(leaf)) else 0


def with_words(sentence: Sentence, syllables: Iterable[str]) -> Sentence:
    """The tree with the syllables in place of its placeholders, joined by underscores."""
    rest = iter(syllables)
    words = ("_".join(islice(rest, syllable_count(leaf))) or leaf for leaf in sentence.words)
    return replace(sentence, words=tuple(words))
