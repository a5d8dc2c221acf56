"""The treebank as training sees it: checked, held out, and turned into indices."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from ramura.document.sentence import NO_TAG, Sentence, is_tagged
from ramura.errors import InputError
from ramura.formats.reader import Reader
from ramura.schemes.fit import hides_spaces
from ramura.schemes.scheme import Scheme, built_in_schemes, matches
from ramura.storage.metadata import Inventory
from ramura.tasks.segmentation.running_text import own_tokens
from ramura.training.functions import endings, known_functions, with_endings
from ramura.training.recipe import Recipe
from ramura.training.text_rules import learn_rules
from ramura.treebanks.split import hold_out

log = logging.getLogger(__name__)

# A loss holds every label's score for every span, several times over.
MAX_TRAINING_WORDS = 1_000


@dataclass(frozen=True)
class Treebank:
    train: list[Sentence]
    dev: list[Sentence]
    held_out: bool
    scheme: Scheme
    inventory: Inventory
    text: Sequence[Sentence] = ()
    """Bare words, which only a teacher can make use of."""

    def digest(self) -> str:
        """Changes whenever the data or its cleaning does, but not with a file's name."""
        # Without defaults, so that a scheme's digest outlives the coming of a new key.
        scheme = self.scheme.model_dump_json(exclude={"name"}, exclude_defaults=True)
        digest = hashlib.sha256(scheme.encode())
        for part in filter(None, (self.train, self.dev, self.text)):
            digest.update(b"\0")
            for one in part:
                record: list[object] = [one.words, one.tags, one.tree and one.tree.brackets]
                if self.inventory.segmentation:
                    record.append(own_tokens(one, self.scheme))
                if self.inventory.functions:
                    record.append(endings(one))
                digest.update(json.dumps(record).encode())
        return digest.hexdigest()


def prepare(
    train: Reader,
    dev: Reader | None,
    scheme: Scheme,
    recipe: Recipe,
    *,
    inventory: Inventory | None = None,
) -> Treebank:
    """The model will predict what the training data holds, unless ``inventory`` is given."""
    sentences = _read(train, scheme, recipe)
    if dev is not None:
        dev_sentences = _read(dev, scheme, recipe)
        _warn_of_overlap(sentences, dev_sentences, scheme)
    elif len(sentences) < 2:
        cause = "one sentence is too few to hold any out; add more, or give --dev"
        raise InputError(train.name, None, cause)
    else:
        sentences, dev_sentences = hold_out(sentences, seed=recipe.seed)
        log.info("no --dev: holding out %d sentences, a seeded tenth", len(dev_sentences))
    if recipe.segment_words and not inventory and hides_spaces(sentences, scheme):
        log.info("many words have an underscore inside, which is taken to be a space in raw text")
        spelling = scheme.spelling.model_copy(update={"joiner": "_"})
        scheme = scheme.model_copy(update={"spelling": spelling})
    inventory = inventory or _inventory(sentences, recipe)
    rules = learn_rules(sentences, scheme) if recipe.segment_words else None
    functions = known_functions(sentences) if inventory.chains else ()
    inventory = inventory.model_copy(update={"segmentation": rules, "functions": functions})
    for column in recipe.tag_columns:
        if column not in inventory.tags:
            cause = f"there are no {column} tags; --set 'tag_columns=[]' learns whichever there are"
            raise InputError(train.name, None, cause)
    if not inventory.tags and not inventory.chains:
        cause = (
            f"there are no tags or trees to learn from (read as {train.format}; --from names "
            "another format)"
        )
        raise InputError(train.name, None, cause)
    if not any(_can_score(sentence, inventory) for sentence in dev_sentences):
        cause = "the dev sentences have none of the tags or trees that the model will learn"
        raise InputError((dev or train).name, None, cause)
    scheme.check_level(recipe.tags)
    return Treebank(sentences, dev_sentences, dev is None, scheme, inventory)


def _read(reader: Reader, scheme: Scheme, recipe: Recipe) -> list[Sentence]:
    sentences = []
    for raw, one in reader.raw_and_cleaned(scheme):
        if one.tree and recipe.function_loss_weight:
            one = with_endings(one, raw, scheme, recipe.tags)
        if one.words:
            sentences.append(scheme.at_level(one, recipe.tags))
    if not sentences:
        raise InputError(reader.name, None, "there are no sentences")
    # Wordless trees are refused whichever scheme was chosen.
    for known in (scheme, *built_in_schemes()):
        for one in sentences if known.placeholder_words else ():
            if all(matches(known.placeholder_words, word) for word in one.words):
                raise one.source.error(f"this tree has no words. {known.placeholder_advice}")
    for one in sentences:
        if one.tree and len(one.words) > MAX_TRAINING_WORDS:
            log.warning(
                "%s: over %d words, so only its tags are used", one.source, MAX_TRAINING_WORDS
            )
    return sentences


def _warn_of_overlap(train: Sequence[Sentence], dev: Sequence[Sentence], scheme: Scheme) -> None:
    seen = {tuple(map(scheme.spelling.plain, one.words)) for one in train}
    shared = sum(tuple(map(scheme.spelling.plain, one.words)) in seen for one in dev)
    if shared > len(dev) / 20:
        log.warning(
            "%d of %d dev sentences are also training sentences, so dev scores will flatter",
            *(shared, len(dev)),
        )


def _inventory(sentences: Sequence[Sentence], recipe: Recipe) -> Inventory:
    columns: dict[str, set[str]] = {}
    for one in sentences:
        for column, tags in one.tags.items():
            if not recipe.tag_columns or column in recipe.tag_columns:
                columns.setdefault(column, set()).update(t for t in tags if is_tagged(column, t))
    chains = {chain for one in sentences if one.tree for chain in one.tree.chains().values()}
    return Inventory(
        tags={name: tuple(sorted(tags)) for name, tags in columns.items() if tags - {NO_TAG}},
        chains=tuple(sorted(chains))
        if recipe.parse and any(one.tree for one in sentences)
        else None,
    )


def _can_score(sentence: Sentence, inventory: Inventory) -> bool:
    if inventory.chains and sentence.tree:
        return True
    return any(set(sentence.column(column)) - {NO_TAG} for column in inventory.tags)
