"""A treebank's statistics, as data and as tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ramura.support.errors import Source
from ramura.support.results import Cell, Result, Table
from ramura.treebanks.repeats import SharedSentences

_ROWS_SHOWN = {"possible_typos": 50, "duplicates": 10, "shared_files": 10, "shared": 10}
_PLACES_SHOWN = 5


@dataclass(frozen=True)
class PossibleTypo:
    """A rare name that resembles a common one.

    Attributes:
        kind: ``label``, or the name of a tag column.
        label: The rare name.
        resembles: The common name.
        lines: The sentence of each occurrence.
    """

    kind: str
    label: str
    resembles: str
    lines: list[Source]


@dataclass(frozen=True, repr=False)
class Stats(Result):
    """What ``stats`` found. Every count is taken after cleaning, and the commonest come first.

    Attributes:
        scheme: The name of the scheme that cleaned the sentences.
        sentences: How many were read.
        empty_sentences: How many of those have no words, such as trees that are only a comment.
        skipped: How many more were invalid.
        words: The number of words.
        longest_sentence: Its number of words.
        labels: The number of brackets with each label.
        tags: For each tag column, the number of words with each tag.
        word_classes: The numbers of content, functional and punctuation words.
        lemmas: The number of words with each lemma.
        relations: The number of words with each dependency relation.
        multiword_tokens: The number of tokens that stand for several words.
        possible_typos: Labels, tags, features and relations that resemble commoner ones.
        duplicates: The places of each sentence that is repeated within a file.
        shared: The pairs of files that have sentences in common.
    """

    scheme: str
    sentences: int
    empty_sentences: int
    skipped: int
    words: int
    longest_sentence: int
    labels: Mapping[str, int]
    tags: Mapping[str, Mapping[str, int]]
    word_classes: Mapping[str, int]
    lemmas: Mapping[str, int]
    relations: Mapping[str, int]
    multiword_tokens: int
    possible_typos: Sequence[PossibleTypo]
    duplicates: Sequence[Sequence[Source]]
    shared: Sequence[SharedSentences]

    @property
    def brackets(self) -> int:
        """The number of phrases, without root wrappers and tags."""
        return sum(self.labels.values())

    def __repr__(self) -> str:
        return f"<Stats of {self.sentences:,} sentences under the scheme {self.scheme!r}>"

    def to_dict(self) -> dict[str, Any]:
        """The statistics as plain data: what ``ramura stats --json`` prints."""
        return {
            "scheme": self.scheme,
            "sentences": self.sentences,
            "empty_sentences": self.empty_sentences,
            "words": self.words,
            "longest_sentence": self.longest_sentence,
            "brackets": self.brackets,
            "labels": dict(self.labels),
            "tags": {name: dict(counts) for name, counts in self.tags.items()},
            "word_classes": dict(self.word_classes),
            "lemmas": {"words": sum(self.lemmas.values()), "distinct": len(self.lemmas)},
            "relations": dict(self.relations),
            "multiword_tokens": self.multiword_tokens,
            "possible_typos": [
                {
                    "kind": typo.kind,
                    "label": typo.label,
                    "count": len(typo.lines),
                    "resembles": typo.resembles,
                    "lines": _names(typo.lines),
                }
                for typo in self.possible_typos
            ],
            "duplicates": list(map(_names, self.duplicates)),
            "shared": [
                {
                    "files": list(pair.files),
                    "sentences": len(pair.lines),
                    "lines": list(map(_names, pair.lines)),
                }
                for pair in self.shared
            ],
            "skipped": self.skipped,
        }

    @property
    def tables(self) -> dict[str, Table]:
        """``summary``, ``labels``, ``tags``, ``lemmas``, ``relations``, ``possible_typos``,
        ``duplicates``, ``shared_files`` and ``shared``, each with all of its rows."""
        tags = [(name, *row) for name, counts in self.tags.items() for row in counts.items()]
        typos = [(t.kind, t.label, t.resembles, _listed(t.lines)) for t in self.possible_typos]
        return {
            "summary": Table("", (), self._summary()),
            "labels": Table("", ("label", "count"), list(self.labels.items())),
            "tags": Table("", ("column", "tag", "count"), tags),
            "lemmas": Table("", ("lemma", "count"), list(self.lemmas.items())),
            "relations": Table("", ("relation", "count"), list(self.relations.items())),
            "possible_typos": Table("Possible typos", ("kind", "name", "like", "lines"), typos),
            "duplicates": Table(
                "Sentences repeated within a file",
                ("times", "lines"),
                [(len(lines), _listed(lines)) for lines in self.duplicates],
            ),
            "shared_files": Table(
                "Pairs of files that share sentences",
                ("file", "other file", "sentences"),
                sorted(((*p.files, len(p.lines)) for p in self.shared), key=lambda row: -row[2]),
            ),
            "shared": Table(
                "Shared sentences",
                ("lines",),
                [(f"{one} = {other}",) for pair in self.shared for one, other in pair.lines],
            ),
        }

    def _summary(self) -> list[tuple[str, Cell]]:
        rows: list[tuple[str, Cell]] = [("scheme", self.scheme), ("sentences", self.sentences)]
        rows += [("words", self.words), ("longest sentence", self.longest_sentence)]
        rows += [("brackets", self.brackets)]
        if self.tags:
            rows += [(f"{name} words", count) for name, count in self.word_classes.items()]
        rows += [(f"distinct {name} tags", len(tags)) for name, tags in self.tags.items()]
        if_any = {
            "words with a lemma": sum(self.lemmas.values()),
            "distinct lemmas": len(self.lemmas),
            "words with a relation": sum(self.relations.values()),
            "multiword tokens": self.multiword_tokens,
            "sentences with no words": self.empty_sentences,
            "invalid, and skipped": self.skipped,
        }
        return rows + [(name, count) for name, count in if_any.items() if count]

    def _blocks(self) -> Iterator[Table]:
        for name, table in self.tables.items():
            if not table.rows or name in ("tags", "lemmas"):
                continue
            if limit := _ROWS_SHOWN.get(name):
                note = f"The first {limit}; --json lists them all." if table.rows[limit:] else ""
                title = f"{table.title}: {len(table.rows):,}"
                table = replace(table, title=title, rows=table.rows[:limit], note=note)
            yield table


def _names(sources: Iterable[Source]) -> list[str]:
    return list(map(str, sources))


def _listed(sources: Sequence[Source]) -> str:
    shown = ", ".join(_names(sources[:_PLACES_SHOWN]))
    return f"{shown}, ..." if len(sources) > _PLACES_SHOWN else shown
