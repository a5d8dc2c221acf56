"""The treebanks as training sees them: cleaned, each with a dev set and with its tasks' labels."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ramura.data.formats.reader import Reader
from ramura.data.layers import is_filled
from ramura.data.schemes.scheme import Scheme, TagLevel, built_in_schemes, matches
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.model.storage.ensemble import Member
from ramura.support.errors import InputError, UsageError
from ramura.support.settings import Settings
from ramura.tasks.base.task import MAX_TRAINING_WORDS, Task, Tasks, TextTask, WordTask
from ramura.tasks.registry import task_classes
from ramura.training.held_out import fill_dev_sets, seen_by, warn_of_overlap
from ramura.training.recipe import Recipe, StudentRecipe
from ramura.training.sharing import WORDS, Teachers, Usage, pooled_teachers, who_teaches
from ramura.training.sources import Source

log = logging.getLogger(__name__)

Kinds = Mapping[Any, Settings]

# However small a treebank is beside the others, an epoch has it at most this many times.
_MOST_REPEATS = 10


@dataclass
class Treebank:
    """One treebank of a run. The main one stands for the run's data, and lists the ``others``."""

    name: str
    scheme: Scheme
    train: list[Sentence]
    dev: list[Sentence]
    format: str
    held_out: bool = False
    repeats: int = 1
    """How many times an epoch has each of its training sentences."""
    teachers: Teachers | None = None
    """``None`` if there is no other treebank."""
    for_segmenter: tuple[Sequence[Sentence], Sequence[Sentence]] = ((), ())
    """The training sentences of all treebanks that divide words as it does, and dev sentences."""
    tasks: Tasks = field(default_factory=Tasks)
    origins: list[tuple[Task, Task]] = field(default_factory=list)
    """Its tasks that go on from an earlier model's, each with that earlier task."""
    others: Sequence["Treebank"] = ()
    text: Sequence[Sentence] = ()
    """Bare words, which only a teacher can make use of."""

    def with_others(self) -> list["Treebank"]:
        return [self, *self.others]

    def epoch_sentences(self) -> int:
        return sum(len(own.train) * own.repeats for own in self.with_others())

    def view(self, sentence: Sentence) -> Sentence:
        """Any treebank's sentence, with only the layers that this treebank learns from it."""
        if self.teachers is None:
            return sentence
        taught = {layer for layer, names in self.teachers.items() if sentence.treebank in names}
        if not taught.issuperset(sentence.span_layers()):
            sentence = replace(sentence, extras={})  # They hold the tree's function tags.
        return sentence if taught.issuperset(sentence.layers()) else sentence.with_layers(taught)

    def digest(self) -> str:
        """Changes whenever the data or its cleaning does, but not with a file's name."""
        digest, layers = hashlib.sha256(self.scheme.identity().encode()), self.tasks.layers
        for part in filter(None, (self.train, self.dev, self.text)):
            digest.update(b"\0")
            for one in part:
                record: list[object] = [one.words, one.tags, one.tree and one.tree.brackets]
                record += [repr(own) for name, own in one.other_layers.items() if name in layers]
                for task in self.tasks.values():
                    record += task.fingerprint(one, self.scheme)
                digest.update(json.dumps(record).encode())
        for other in self.others:
            digest.update(other.digest().encode())
        return digest.hexdigest()


def prepare(
    sources: Sequence[Source],
    recipe: Recipe,
    *,
    teachers: Sequence[Member] = (),
    start: Member | None = None,
    earlier_release: bool = False,
) -> Treebank:
    """Clean the treebanks, give each a dev set, and ``assemble`` them.

    A run that an ``earlier_release`` began must go on with the data as that release prepared it.
    """
    treebanks = clean(sources, recipe, keep_blanks=earlier_release)
    models = [*teachers, start] if start else teachers
    fill_dev_sets(treebanks, recipe, seen_by([] if earlier_release else models))
    warn_of_overlap(treebanks, models)
    teacher = teachers[0].metadata.tasks if teachers else None
    return assemble(treebanks, recipe, teacher=teacher, start=start)


def clean(
    sources: Sequence[Source], recipe: Recipe, *, keep_blanks: bool = False
) -> list[Treebank]:
    """Each treebank under its scheme, without the layers that a file never fills."""
    treebanks, kinds = [], _kinds(recipe)
    for source in sources:
        parts = [_cleaned(raw, source, recipe.tags, kinds) for raw in (source.train, source.dev)]
        train, dev = parts if keep_blanks else map(_without_blank_layers, parts)
        treebanks.append(Treebank(source.name, source.scheme, train, dev, source.format))
    return treebanks


def _kinds(recipe: Recipe, teacher: Tasks | None = None) -> Kinds:
    return {
        kind: recipe.part(kind.options_type())
        for kind in task_classes()
        if kind.name in recipe.tasks or not recipe.tasks
        if teacher is None or kind.name in teacher or issubclass(kind, TextTask)
    }


def assemble(
    cleaned: Sequence[Treebank],
    recipe: Recipe,
    *,
    teacher: Tasks | None = None,
    start: Member | None = None,
    quiet: bool = False,
) -> Treebank:
    """The main treebank, which is the first with trees or else the first, with all the others.

    The model will predict what the training data holds, or else what a ``teacher`` does. It also
    keeps the tasks and labels of the model that it ``start``s from.
    """
    kinds = _kinds(recipe, teacher)
    given = [replace(own, tasks=Tasks(), origins=[]) for own in cleaned]
    main = next((own for own in given if any(one.tree for one in own.train)), given[0])
    treebanks = [main, *(other for other in given if other is not main)]
    _choose_teachers(treebanks, given, pooled=recipe.pool_treebanks)
    if recipe.pool_treebanks or isinstance(recipe, StudentRecipe):
        treebanks = [main := _as_one(main, given)]
    main.others = treebanks[1:]
    sizes = [sum(len(one.words) for one in own.train) for own in treebanks]
    for treebank, size in zip(treebanks, sizes, strict=True):
        treebank.repeats = min(_MOST_REPEATS, round((max(sizes) / size) ** 0.5))
        for kind, options in kinds.items():
            if issubclass(kind, TextTask) and not (teacher or start):
                treebank.scheme = kind.adapt_scheme(
                    treebank.for_segmenter[0], treebank.scheme, options
                )
    _learn_tasks(treebanks, kinds, teacher, _earlier_tasks(treebanks, start))
    _check(main, given[0], recipe, kinds, taught=teacher is not None)
    if not quiet:
        main.scheme.check_level(recipe.tags)
        _announce(main, start)
    return main


def _without_blank_layers(sentences: list[Sentence]) -> list[Sentence]:
    """A layer that a file never fills was not annotated. It does not say "none" of each word."""
    filled: dict[str, set[str]] = {one.source.file: set() for one in sentences}
    for one in sentences:
        filled[one.source.file].update(
            name
            for name, layer in one.annotation().items()
            if (layer.brackets if isinstance(layer, Tree) else is_filled(layer))
        )
    return [one.with_layers(filled[one.source.file]) for one in sentences]


def _cleaned(
    given: list[Sentence], source: Source, level: TagLevel, kinds: Kinds
) -> list[Sentence]:
    sentences, scheme = [], source.scheme
    for raw, one in Reader(given).raw_and_cleaned(scheme):
        for kind, options in kinds.items():
            if issubclass(kind, WordTask):
                one = kind.prepare_gold(one, raw, scheme, level, options)
        if one.words:
            sentences.append(replace(scheme.at_level(one, level), treebank=source.name))
    if given and not sentences:
        raise InputError(given[0].source.file, None, "there are no sentences")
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


def _choose_teachers(treebanks: list[Treebank], given: list[Treebank], *, pooled: bool) -> None:
    """``treebanks`` has the main one first, and ``given`` has them in the user's order."""
    main = treebanks[0]
    if pooled and len(treebanks) > 1:
        main.teachers = pooled_teachers({own.name: own.train for own in treebanks})
    elif len(treebanks) > 1:
        taught = who_teaches({own.name: Usage(own.train, own.scheme) for own in treebanks})
        for own in treebanks:
            own.teachers = taught[own.name]
            own.dev = list(map(own.view, own.dev))
    for own in treebanks:
        alike = (own.teachers or {}).get(WORDS, [own.name])
        train = [one for other in given if other.name in alike for one in other.train]
        own.for_segmenter = train, own.dev
    if pooled:
        main.for_segmenter = given[0].train, given[0].dev


def _as_one(main: Treebank, treebanks: Sequence[Treebank]) -> Treebank:
    """One treebank, with the main one's name and all that it learns from any of them."""

    def joined(parts: Iterable[list[Sentence]]) -> list[Sentence]:
        return [replace(main.view(one), treebank=main.name) for part in parts for one in part]

    train, dev = joined(own.train for own in treebanks), joined(own.dev for own in treebanks)
    held_out = any(own.held_out for own in treebanks)
    return replace(main, train=train, dev=dev, held_out=held_out, teachers=None)


def _earlier_tasks(treebanks: Sequence[Treebank], start: Member | None) -> dict[str, Tasks]:
    """A treebank goes on from the earlier one of its name, or if it is the main one, the main."""
    if start is None:
        return {}
    earlier = {one.treebank: one.tasks for one in start.metadata.treebanks()}
    return {treebanks[0].name: start.metadata.tasks} | earlier


def _learn_tasks(
    treebanks: Sequence[Treebank], kinds: Kinds, teacher: Tasks | None, earlier: Mapping[str, Tasks]
) -> None:
    """Treebanks that learn a task from the same sentences share one variant of it."""
    variants: dict[Any, dict[Any, Task]] = {kind: {} for kind in kinds}
    for own in treebanks:
        viewed = [own.view(one) for other in treebanks for one in other.train]
        for kind, options in kinds.items():
            sentences = own.for_segmenter[0] if issubclass(kind, TextTask) else viewed
            task = kind.learn(sentences, own.scheme, options, teacher and teacher.get(kind.name))
            if old := earlier.get(own.name, Tasks()).get(kind.name):
                task = old.extended(task) if task else old
            if not task:
                continue
            layers = task.layers if isinstance(task, WordTask) else [WORDS]
            sources = frozenset((layer, (own.teachers or {}).get(layer)) for layer in layers)
            known, key = variants[kind], (sources, old.variant if old else 0)
            if key not in known:
                # The old calibration stays for whatever the new dev data lacks.
                update = {"variant": len(known), "calibration": old.calibration if old else {}}
                known[key] = task.model_copy(update=update)
                if old:
                    own.origins.append((known[key], old))
            own.tasks[kind.name] = known[key]


def _check(main: Treebank, first: Treebank, recipe: Recipe, kinds: Kinds, *, taught: bool) -> None:
    def scorable(part: str) -> bool:
        return any(
            task.can_score(one)
            for own in main.with_others()
            for task in own.tasks.annotators
            for one in getattr(own, part)
        )

    file = first.train[0].source.file
    if missing := [kind.name for kind in kinds if recipe.tasks and kind.name not in main.tasks]:
        cause = f"cannot learn {missing[0]}: the data lacks it, or the recipe turns it off"
        raise InputError(file, None, cause)
    if recipe.tasks and not (taught or main.tasks.annotators):
        raise UsageError(f"{recipe.tasks[0]} cannot be learnt alone; add a task such as tagging")
    if not (taught or scorable("train")):
        cause = (
            f"there are no tags or trees to learn from (read as {first.format}; --from names "
            "another format)"
        )
        raise InputError(file, None, cause)
    if any(own.dev for own in main.with_others()) and not scorable("dev"):
        cause = "the dev sentences have none of the tags or trees that the model will learn"
        raise InputError((first.dev or first.train)[0].source.file, None, cause)


def _announce(main: Treebank, start: Member | None) -> None:
    tasks = main.tasks
    log.info("learning %s; the model will predict %s", ", ".join(tasks), ", ".join(tasks.layers))
    if start:
        taught = {name for own in main.with_others() for one in own.train for name in one.layers()}
        if kept := [layer for layer in tasks.layers if layer not in taught]:
            log.info("kept from the earlier model, since the data has none: %s", ", ".join(kept))
        names = {own.name for own in main.with_others()}
        if lost := [
            one.treebank for one in start.metadata.other_treebanks if one.treebank not in names
        ]:
            log.warning("with no data from it, the model no longer answers as %s", ", ".join(lost))
    if main.others:
        log.info("it will answer as the treebank %s, unless --treebank names another", main.name)
    for other in main.others:
        ours, theirs = main.teachers or {}, other.teachers or {}
        own = ", ".join(layer.strip("<>") for layer in ours if ours[layer] != theirs[layer])
        log.info("the treebank %s differs from it in %s", other.name, own or "nothing")
