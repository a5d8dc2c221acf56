"""Counting a treebank, and checking it for the faults that spoil experiments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ramura.data.formats.reader import Data, Reader
from ramura.data.layers import FEATURES, NO_TAG, is_tagged
from ramura.data.schemes.scheme import Scheme, SchemeLike
from ramura.data.sentence import Sentence
from ramura.support.errors import Source
from ramura.treebanks.repeats import find_repeats, text_key
from ramura.treebanks.stats_result import PossibleTypo, Stats
from ramura.treebanks.typos import RARE, likely_typos


def stats(
    data: Data,
    *,
    scheme: SchemeLike | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Stats:
    """Count a treebank, and check it for typos, repeats and sentences that files share.

    Args:
        data: Files or folders, or sentences.
        scheme: How to clean the sentences first: a built-in name or a TOML file. By default,
            ``ud`` for CoNLL-U files and for sentences with ``upos`` tags, and otherwise ``penn``.
        format: The files' format. By default their content decides.
        encoding: The files' encoding, if it is not UTF-8 or UTF-16.
        skip_invalid: Count malformed sentences and go on, instead of raising ``InputError``.
    """
    reader = Reader(data, format=format, encoding=encoding, skip_invalid=skip_invalid)
    chosen = reader.scheme(scheme)
    return replace(_count(reader.cleaned(chosen), chosen), skipped=reader.skipped)


class _Inventory:
    """Counts of names, and the places of the rare ones."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._places: dict[str, list[Source]] = {}

    def add(self, names: Iterable[str], source: Source) -> None:
        for name in names:
            self.counts[name] += 1
            if self.counts[name] <= RARE:
                self._places.setdefault(name, []).append(source)

    def ranked(self) -> dict[str, int]:
        return dict(self.counts.most_common())

    def typos(self, kind: str) -> Iterator[PossibleTypo]:
        for rare, common in likely_typos(self.counts):
            yield PossibleTypo(kind, rare, common, self._places[rare])


def _count(sentences: Iterable[Sentence], scheme: Scheme) -> Stats:
    labels = _Inventory()
    columns: defaultdict[str, _Inventory] = defaultdict(_Inventory)
    class_tags: Counter[str] = Counter()
    lemmas: Counter[str] = Counter()
    relations: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    occurrences: defaultdict[bytes, list[Source]] = defaultdict(list)
    multiwords = 0
    for number, sentence in enumerate(sentences, 1):
        # A sentence that was made in memory has no line, so its number stands in.
        source = Source(sentence.source.file, sentence.source.line or number)
        lengths[len(sentence.words)] += 1
        multiwords += len(sentence.multiwords)
        lemmas.update(lemma for lemma in sentence.lemmas or () if lemma != NO_TAG)
        if sentence.tree:
            labels.add((bracket.label for bracket in sentence.tree.brackets), source)
        if sentence.dependencies:
            relations.update(name for name in sentence.dependencies.relations if name != NO_TAG)
        for name, tags in sentence.tags.items():
            columns[name].add((tag for tag in tags if is_tagged(name, tag)), source)
        if sentence.tags:
            class_tags.update(scheme.class_tags(sentence))
        if sentence.words:
            occurrences[text_key(sentence, scheme)].append(source)
    classes = {"content": 0, "functional": 0, "punctuation": 0}
    for tag, count in class_tags.items():
        classes[scheme.word_class(tag)] += count
    # Features, and tags that a scheme cuts into categories, differ by a letter on purpose.
    unchecked = {FEATURES, scheme.class_column if scheme.category_length else None}
    checked = {"label": labels, **columns}
    duplicates, shared = find_repeats(found for found in occurrences.values() if len(found) > 1)
    return Stats(
        scheme=scheme.name,
        sentences=lengths.total(),
        empty_sentences=lengths[0],
        skipped=0,
        words=sum(length * count for length, count in lengths.items()),
        longest_sentence=max(lengths, default=0),
        labels=labels.ranked(),
        tags={name: column.ranked() for name, column in columns.items()},
        word_classes=classes,
        lemmas=dict(lemmas.most_common()),
        relations=dict(relations.most_common()),
        multiword_tokens=multiwords,
        possible_typos=[
            typo for kind in checked if kind not in unchecked for typo in checked[kind].typos(kind)
        ],
        duplicates=duplicates,
        shared=shared,
    )
