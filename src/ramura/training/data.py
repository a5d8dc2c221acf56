"""The treebank as training sees it: checked, with a dev set and the labels of each task."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ramura.document.sentence import Sentence
from ramura.errors import InputError
from ramura.formats.reader import Reader
from ramura.schemes.scheme import Scheme, TagLevel, built_in_schemes, matches
from ramura.settings import Settings
from ramura.tasks.base.task import MAX_TRAINING_WORDS, Tasks, TextTask, WordTask
from ramura.tasks.registry import TASKS
from ramura.training.recipe import Recipe
from ramura.treebanks.split import hold_out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Treebank:
    train: list[Sentence]
    dev: list[Sentence]
    held_out: bool
    scheme: Scheme
    tasks: Tasks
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
    train: Reader,
    dev: Reader | None,
    scheme: Scheme,
    recipe: Recipe,
    *,
    teacher: Tasks | None = None,
) -> Treebank:
    """The model will predict what the training data holds, or else what a ``teacher`` does."""
    kinds: dict[Any, Settings] = {
        kind: recipe.part(kind.options_type())
        for kind in TASKS
        if kind.name in recipe.tasks or not recipe.tasks
        if teacher is None or kind.name in teacher or issubclass(kind, TextTask)
    }
    sentences = _read(train, scheme, recipe.tags, kinds)
    if dev is not None:
        dev_sentences = _read(dev, scheme, recipe.tags, kinds)
        _warn_of_overlap(sentences, dev_sentences, scheme)
    elif len(sentences) < 2:
        cause = "one sentence is too few to hold any out; add more, or give --dev"
        raise InputError(train.name, None, cause)
    else:
        sentences, dev_sentences = hold_out(sentences, seed=recipe.seed)
        log.info("no --dev: holding out %d sentences, a seeded tenth", len(dev_sentences))
    for kind, options in kinds.items():
        if teacher is None and issubclass(kind, TextTask):
            scheme = kind.adapt_scheme(sentences, scheme, options)
    tasks = Tasks()
    for kind, options in kinds.items():
        if task := kind.learn(sentences, scheme, options, teacher and teacher.get(kind.name)):
            tasks[kind.name] = task
        elif recipe.tasks:
            cause = f"cannot learn {kind.name}: the data lacks it, or the recipe turns it off"
            raise InputError(train.name, None, cause)
    if not tasks.annotators:
        cause = (
            f"there are no tags or trees to learn from (read as {train.format}; --from names "
            "another format)"
        )
        raise InputError(train.name, None, cause)
    if not any(task.can_score(one) for one in dev_sentences for task in tasks.annotators):
        cause = "the dev sentences have none of the tags or trees that the model will learn"
        raise InputError((dev or train).name, None, cause)
    scheme.check_level(recipe.tags)
    log.info("learning %s; the model will predict %s", ", ".join(tasks), ", ".join(tasks.layers))
    return Treebank(sentences, dev_sentences, dev is None, scheme, tasks)


def _read(
    reader: Reader, scheme: Scheme, level: TagLevel, kinds: Mapping[Any, Settings]
) -> list[Sentence]:
    sentences = []
    for raw, one in reader.raw_and_cleaned(scheme):
        for kind, options in kinds.items():
            if issubclass(kind, WordTask):
                one = kind.prepare_gold(one, raw, scheme, level, options)
        if one.words:
            sentences.append(scheme.at_level(one, level))
    if not sentences:
        raise InputError(reader.name, None, "there are no sentences")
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


def _warn_of_overlap(train: Sequence[Sentence], dev: Sequence[Sentence], scheme: Scheme) -> None:
    seen = {tuple(map(scheme.spelling.plain, one.words)) for one in train}
    shared = sum(tuple(map(scheme.spelling.plain, one.words)) in seen for one in dev)
    if shared > len(dev) / 20:
        log.warning(
            "%d of %d dev sentences are also training sentences, so dev scores will be too high",
            *(shared, len(dev)),
        )
