"""The treebank as training sees it: checked, with a dev set and the labels of each task."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ramura.data.formats.reader import Reader
from ramura.data.schemes.scheme import Scheme, TagLevel, built_in_schemes, matches
from ramura.data.sentence import Sentence
from ramura.support.errors import InputError
from ramura.support.settings import Settings
from ramura.tasks.base.task import MAX_TRAINING_WORDS, Tasks, TextTask, WordTask
from ramura.tasks.registry import task_classes
from ramura.training.recipe import Recipe
from ramura.training.sources import Source, main_source, settle_tag_sets, warn_of_overlap
from ramura.treebanks.split import hold_out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Treebank:
    train: list[Sentence]
    dev: list[Sentence]
    held_out: bool
    scheme: Scheme
    tasks: Tasks
    for_segmenter: tuple[list[Sentence], list[Sentence]]
    """The training and dev sentences of the one treebank whose words the segmenter learns."""
    text: Sequence[Sentence] = ()
    """Bare words, which only a teacher can make use of."""

    def digest(self) -> str:
        """Changes whenever the data or its cleaning does, but not with a file's name."""
        # Defaults are left out, so that adding a key to schemes changes no saved digest.
        scheme = self.scheme.model_dump_json(exclude={"name"}, exclude_defaults=True)
        digest = hashlib.sha256(scheme.encode())
        for part in filter(None, (self.train, self.dev, self.text)):
            digest.update(b"\0")
            for one in part:
                record: list[object] = [one.words, one.tags, one.tree and one.tree.brackets]
                for task in self.tasks.values():
                    record += task.fingerprint(one, self.scheme)
                digest.update(json.dumps(record).encode())
        return digest.hexdigest()


def prepare(
    sources: Sequence[Source],
    recipe: Recipe,
    *,
    teacher: Tasks | None = None,
    start: Tasks | None = None,
) -> Treebank:
    """The model will predict what the training data holds, or else what a ``teacher`` does.

    It also keeps the tasks and labels of the model that it ``start``s from.
    """
    kinds: dict[Any, Settings] = {
        kind: recipe.part(kind.options_type())
        for kind in task_classes()
        if kind.name in recipe.tasks or not recipe.tasks
        if teacher is None or kind.name in teacher or issubclass(kind, TextTask)
    }
    first, held_out = sources[0], not any(source.dev_readers for source in sources)
    for source in sources:
        read = partial(_read, scheme=source.scheme, level=recipe.tags, kinds=kinds)
        source.train, source.dev = read(source.readers), read(source.dev_readers)
        if held_out:
            _hold_out(source, recipe.seed)
    settle_tag_sets(sources)
    warn_of_overlap(sources)
    train, dev = [s for own in sources for s in own.train], [s for own in sources for s in own.dev]
    scheme, tasks = main_source(sources).scheme, Tasks()
    for kind, options in kinds.items():
        if issubclass(kind, TextTask) and not (teacher or start):
            scheme = kind.adapt_scheme(first.train, scheme, options)
    for kind, options in kinds.items():
        sentences = first.train if issubclass(kind, TextTask) else train
        task = kind.learn(sentences, scheme, options, teacher and teacher.get(kind.name))
        if old := start and start.get(kind.name):
            task = old.extended(task) if task else old
        if task:
            tasks[kind.name] = task
        elif recipe.tasks:
            cause = f"cannot learn {kind.name}: the data lacks it, or the recipe turns it off"
            raise InputError(first.name, None, cause)
    if not any(task.can_score(one) for one in train for task in tasks.annotators) and not teacher:
        cause = (
            f"there are no tags or trees to learn from (read as {first.format}; --from names "
            "another format)"
        )
        raise InputError(first.name, None, cause)
    if not any(task.can_score(one) for one in dev for task in tasks.annotators):
        cause = "the dev sentences have none of the tags or trees that the model will learn"
        raise InputError((first.dev_readers or first.readers)[0].name, None, cause)
    scheme.check_level(recipe.tags)
    log.info("learning %s; the model will predict %s", ", ".join(tasks), ", ".join(tasks.layers))
    if tasks.segmenter and sources[1:]:
        log.info("raw text will be split into words as in %s, the first treebank", first.name)
    return Treebank(train, dev, held_out, scheme, tasks, (first.train, first.dev))


def _hold_out(source: Source, seed: int) -> None:
    if len(source.train) < 2:
        cause = "one sentence is too few to hold any out; add more, or give --dev"
        raise InputError(source.name, None, cause)
    source.train, source.dev = hold_out(source.train, seed=seed)
    log.info("no --dev: holding out %d sentences, a seeded tenth", len(source.dev))


def _read(
    readers: Sequence[Reader], scheme: Scheme, level: TagLevel, kinds: Mapping[Any, Settings]
) -> list[Sentence]:
    sentences = []
    for raw, one in (pair for reader in readers for pair in reader.raw_and_cleaned(scheme)):
        for kind, options in kinds.items():
            if issubclass(kind, WordTask):
                one = kind.prepare_gold(one, raw, scheme, level, options)
        if one.words:
            sentences.append(scheme.at_level(one, level))
    if readers and not sentences:
        raise InputError(readers[0].name, None, "there are no sentences")
    # Wordless trees are refused whichever scheme was chosen.
    for known in (scheme, *built_in_schemes()):
        for one in sentences if known.placeholder_words else ():
            if all(matches(known.placeholder_words, word) for word in one.words):
                raise one.source.error(f"this tree has no words. {known.placeholder_advice}")
    for one in sentences:
        if len(one.words) > MAX_TRAINING_WORDS:
            log.warning(
                "%s: over %d words, so only the labels of its words are learnt",
                one.source,
                MAX_TRAINING_WORDS,
            )
    return sentences
