"""A treebank's counts, and checks for the faults that spoil experiments."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from ramura.document.sentence import NO_TAG, Sentence, Source, is_tagged
from ramura.schemes.scheme import Scheme
from ramura.treebanks.typos import RARE, likely_typos


class _Inventory:
    """Counts of names, and where the rare ones stand."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.places: dict[str, list[Source]] = {}

    def add(self, names: Iterable[str], source: Source) -> None:
        for name in names:
            self.counts[name] += 1
            if self.counts[name] <= RARE:
                self.places.setdefault(name, []).append(source)

    def typos(self, kind: str) -> list[dict[str, Any]]:
        return [
            {
                "kind": kind,
                "label": rare,
                "count": self.counts[rare],
                "resembles": common,
                "lines": [str(source) for source in self.places[rare]],
            }
            for rare, common in likely_typos(self.counts)
        ]


def treebank_stats(sentences: Iterable[Sentence], scheme: Scheme) -> dict[str, Any]:
    """The record that ``ramura stats --json`` prints, for sentences that ``scheme`` has cleaned."""
    labels = _Inventory()
    columns: dict[str, _Inventory] = {}
    classes = Counter({"content": 0, "functional": 0, "punctuation": 0})
    places: dict[bytes, list[Source]] = {}
    count = words = longest = 0
    for sentence in sentences:
        count += 1
        words += len(sentence.words)
        longest = max(longest, len(sentence.words))
        if sentence.tree:
            labels.add((bracket.label for bracket in sentence.tree.brackets), sentence.source)
        for name, tags in sentence.tags.items():
            column = columns.setdefault(name, _Inventory())
            column.add((tag for tag in tags if is_tagged(name, tag)), sentence.source)
        if sentence.tags:
            classes.update(map(scheme.word_class, scheme.class_tags(sentence)))
        if sentence.words:
            places.setdefault(_text_key(sentence, scheme), []).append(sentence.source)
    # Tags that a scheme cuts into categories, and features, differ by a letter on purpose.
    plain_columns = [
        name
        for name in columns
        if not is_tagged(name, NO_TAG)
        and not (scheme.category_length and name == scheme.class_column)
    ]
    return {
        "scheme": scheme.name,
        "sentences": count,
        "words": words,
        "longest_sentence": longest,
        "brackets": labels.counts.total(),
        "labels": dict(labels.counts.most_common()),
        "tags": {name: dict(column.counts.most_common()) for name, column in columns.items()},
        "word_classes": dict(classes),
        "possible_typos": labels.typos("label")
        + [typo for name in plain_columns for typo in columns[name].typos(name)],
        **_repeats([sources for sources in places.values() if len(sources) > 1]),
    }


def _text_key(sentence: Sentence, scheme: Scheme) -> bytes:
    """The same for the same text, whatever its case, spelling variants and word boundaries."""
    text = " ".join(map(scheme.spelling.plain, sentence.words)).replace("_", " ").casefold()
    return hashlib.blake2b(json.dumps(text.split()).encode(), digest_size=12).digest()


def _repeats(groups: list[list[Source]]) -> dict[str, Any]:
    duplicates = []
    shared: dict[tuple[str, str], list[list[str]]] = {}
    for sources in groups:
        by_file: dict[str, list[str]] = {}
        for source in sources:
            by_file.setdefault(source.file, []).append(str(source))
        duplicates += [lines for lines in by_file.values() if len(lines) > 1]
        for first, second in combinations(by_file, 2):
            shared.setdefault((first, second), []).append([by_file[first][0], by_file[second][0]])
    return {
        "duplicates": duplicates,
        "shared": [
            {"files": list(files), "sentences": len(lines), "lines": lines}
            for files, lines in shared.items()
        ],
    }
