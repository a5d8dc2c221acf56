"""A scheme: what one treebank's labels, tags and words mean, and how to clean them."""

import logging
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field, ValidationError

from ramura.corpus.sentence import NO_TAG, Sentence
from ramura.corpus.tree import Tree
from ramura.settings import Settings, built_in_names, file_error, locate, read_toml

log = logging.getLogger(__name__)

BUILT_IN = Path(__file__).parent / "schemes"
Pattern = re.Pattern[str] | None
WordClass = Literal["content", "functional", "punctuation"]
TagLevel = Literal["whole", "category"]

PENN_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def matches(pattern: Pattern, text: str) -> bool:
    return pattern is not None and pattern.fullmatch(text) is not None


def cut(label: str, marks: str) -> str:
    """A label without what follows its first mark. ``-NONE-`` and its like stay whole."""
    if not marks or label.startswith("-"):
        return label
    for position in range(1, len(label)):
        if label[position] in marks:
            return label[:position]
    return label


class Function(NamedTuple):
    """A phrase's label or a word's tag, and the ending that a scheme cut from it, if any."""

    label: str
    ending: str
    on_word: bool

    @property
    def bearer(self) -> tuple[str, bool]:
        """What the ending is on. Endings compete only with others on the same."""
        return self.label, self.on_word


def _split_ending(label: str, marks: str) -> tuple[str, str]:
    base = cut(label, marks)
    ending = label[len(base) :]
    return base, ending and re.sub(rf"[{re.escape(marks)}]\d+\b", "", ending)


class Spelling(Settings):
    """How a treebank's words differ from ordinary text."""

    joiner: str = Field(default="", max_length=1)
    escapes: Mapping[str, str] = {}
    replace: Mapping[str, str] = {}

    def plain(self, word: str) -> str:
        """The word as ordinary text, for comparing and for the encoder; never for output."""
        word = self.escapes.get(word) or PENN_ESCAPES.get(word, word)
        word = unicodedata.normalize("NFC", word)
        if self.joiner and self.joiner in word and all(parts := word.split(self.joiner)):
            word = " ".join(parts)
        for old, new in self.replace.items():
            word = word.replace(old, new)
        return word


class Scheme(Settings):
    """See ``docs/schemes.md`` for each key."""

    name: str
    cut_labels_at: str = ""
    cut_tags_at: str = ""
    null_tags: Pattern = None
    null_words: Pattern = None
    splice_labels: Pattern = None
    rename_labels: Mapping[str, str] = {}
    placeholder_words: Pattern = None
    placeholder_advice: str = "put the words into the trees first"
    class_column: str = "xpos"
    category_length: int = Field(default=0, ge=0)
    punctuation_tags: Pattern = None
    punctuation_category: str = "PUNCT"
    content_tags: Pattern = None
    enclitics: Pattern = None
    spelling: Spelling = Spelling()

    def clean(self, sentence: Sentence) -> Sentence:
        """The sentence as it is trained on and scored."""
        words, tags, tree = sentence.words, dict(sentence.tags), sentence.tree
        if tree is not None:
            kept = [
                not (matches(self.null_tags, tag) or matches(self.null_words, word))
                for word, tag in zip(words, sentence.column("xpos"), strict=True)
            ]
            if not all(kept):
                words, tree = _select(words, kept), tree.keep_words(kept)
                tags = {name: _select(column, kept) for name, column in tags.items()}
            tree = self._clean_labels(tree)
        if self.cut_tags_at and "xpos" in tags:
            tags["xpos"] = tuple(cut(tag, self.cut_tags_at) for tag in tags["xpos"])
        if (words, tags, tree) == (sentence.words, sentence.tags, sentence.tree):
            return sentence
        offsets = sentence.offsets if words == sentence.words else None
        # The probability of a label is not that of what is left of it.
        return replace(
            sentence, words=words, tags=tags, tree=tree, offsets=offsets, confidence=None
        )

    def _clean_labels(self, tree: Tree) -> Tree:
        brackets = []
        for bracket in tree.brackets:
            label = cut(bracket.label, self.cut_labels_at)
            if not matches(self.splice_labels, label):
                brackets.append(bracket._replace(label=self.rename_labels.get(label, label)))
        return Tree(tuple(brackets), tree.wrapper)

    def function_tags(
        self, sentence: Sentence, level: TagLevel = "whole"
    ) -> list[tuple[int, int, Function]]:
        """The start and end of the cleaned tree's brackets and words, with what was cut from each.

        Indices are left out: ``NP-SBJ-2`` gives ``-SBJ``.
        """
        uncut = Scheme(name=self.name, null_tags=self.null_tags, null_words=self.null_words)
        sentence = uncut.clean(sentence)
        if sentence.tree is None:
            return []
        found = []
        for whole, start, end in sentence.tree.brackets:
            label, ending = _split_ending(whole, self.cut_labels_at)
            if not matches(self.splice_labels, label):
                label = self.rename_labels.get(label, label)
                found.append((start, end, Function(label, ending, on_word=False)))
        cleaned = self.at_level(self.clean(sentence), level).tags.get("xpos", ())
        for at, tag in enumerate(cleaned):
            ending = _split_ending(sentence.tags["xpos"][at], self.cut_tags_at)[1]
            found.append((at, at + 1, Function(tag, ending, on_word=True)))
        return found

    def category(self, tag: str) -> str:
        if matches(self.punctuation_tags, tag):
            return self.punctuation_category
        return tag[: self.category_length or None]

    def check_level(self, level: TagLevel) -> None:
        if level == "category" and not self.category_length:
            log.warning(
                "categories were asked for, but the scheme '%s' does not shorten tags; for "
                "MULTEXT-East tags, use --scheme multext",
                self.name,
            )

    def at_level(self, sentence: Sentence, level: TagLevel) -> Sentence:
        """The sentence with whole tags, or with categories in the class column."""
        if level == "whole" or self.class_column not in sentence.tags:
            return sentence
        tags = sentence.tags[self.class_column]
        categories = tuple(tag if tag == NO_TAG else self.category(tag) for tag in tags)
        if categories == tags:
            return sentence
        if known := sentence.confidence:  # A tag's probability is not its category's.
            others = {name: one for name, one in known.tags.items() if name != self.class_column}
            known = replace(known, tags=others)
        columns = {**sentence.tags, self.class_column: categories}
        return replace(sentence, tags=columns, confidence=known)

    def class_tags(self, sentence: Sentence) -> tuple[str, ...]:
        """The tags that decide word classes: the class column's, if the sentence has it."""
        return sentence.tags.get(self.class_column) or sentence.main_tags()

    def word_class(self, tag: str) -> WordClass:
        if tag == self.punctuation_category or matches(self.punctuation_tags, tag):
            return "punctuation"
        return "content" if matches(self.content_tags, tag) else "functional"


def _select(items: tuple[str, ...], kept: list[bool]) -> tuple[str, ...]:
    return tuple(item for item, keep in zip(items, kept, strict=True) if keep)


SchemeLike = Scheme | str | os.PathLike[str]


def load_scheme(scheme: SchemeLike) -> Scheme:
    """A built-in scheme by name, or the user's from a TOML file."""
    if isinstance(scheme, Scheme):
        return scheme
    path = locate(scheme, BUILT_IN, "scheme")
    try:
        return Scheme.model_validate({"name": path.stem, **read_toml(path)})
    except ValidationError as error:
        raise file_error(path, error, Scheme) from None


def default_scheme(format: str) -> Scheme:
    return load_scheme("ud" if format == "conllu" else "penn")


def built_in_schemes() -> list[Scheme]:
    return [load_scheme(name) for name in built_in_names(BUILT_IN)]
