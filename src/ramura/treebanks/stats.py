"""Counting a treebank, and checking it for the faults that spoil experiments."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ramura.data.formats.reader import Data, Reader
from ramura.data.layers import DEPENDENCIES, LEMMAS, TREE, is_tagged
from ramura.data.schemes.scheme import Scheme, SchemeLike
from ramura.data.sentence import Sentence
from ramura.support.errors import Source
from ramura.treebanks.repeats import find_repeats, text_key
from ramura.treebanks.stats_result import PossibleTypo, Stats
from ramura.treebanks.typos import Inventory

_KINDS = {TREE: "label", DEPENDENCIES: "relation"}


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


def _count(sentences: Iterable[Sentence], scheme: Scheme) -> Stats:
    inventory = Inventory()
    columns: dict[str, None] = {}
    class_tags: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    occurrences: defaultdict[bytes, list[Source]] = defaultdict(list)
    multiwords = 0
    for number, sentence in enumerate(sentences, 1):
        # A sentence that was made in memory has no line, so its number stands in.
        source = Source(sentence.source.file, sentence.source.line or number)
        lengths[len(sentence.words)] += 1
        multiwords += len(sentence.multiwords)
        inventory.add(sentence, source)
        columns.update(dict.fromkeys(sentence.tags))
        if sentence.tags:
            class_tags.update(scheme.class_tags(sentence))
        if sentence.words:
            occurrences[text_key(sentence, scheme)].append(source)
    classes = {"content": 0, "functional": 0, "punctuation": 0}
    for tag, count in class_tags.items():
        classes[scheme.word_class(tag)] += count

    def ranked(layer: str) -> dict[str, int]:
        return {key: n for key, n in inventory.counts[layer].most_common() if is_tagged(layer, key)}

    duplicates, shared = find_repeats(found for found in occurrences.values() if len(found) > 1)
    return Stats(
        scheme=scheme.name,
        sentences=lengths.total(),
        empty_sentences=lengths[0],
        skipped=0,
        words=sum(length * count for length, count in lengths.items()),
        longest_sentence=max(lengths, default=0),
        labels=ranked(TREE),
        tags={name: ranked(name) for name in columns},
        word_classes=classes,
        lemmas=ranked(LEMMAS),
        relations=ranked(DEPENDENCIES),
        multiword_tokens=multiwords,
        possible_typos=[
            PossibleTypo(_KINDS.get(layer, layer), value, meant, inventory.places[layer, value])
            for layer, value, meant in inventory.typos(scheme)
        ],
        duplicates=duplicates,
        shared=shared,
    )
