"""A scheme: what one treebank's labels, tags and words mean, and how to clean them."""

import logging
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from ramura.document.sentence import NO_TAG, Sentence
from ramura.document.tree import Tree
from ramura.settings import Settings, built_in_names, file_error, locate, read_toml

log = logging.getLogger(__name__)

BUILT_IN = Path(__file__).parent / "built_in"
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
        sentence = self.keep_real_words(sentence)
        tags, tree = dict(sentence.tags), sentence.tree and self._clean_labels(sentence.tree)
        if self.cut_tags_at and "xpos" in tags:
            tags["xpos"] = tuple(cut(tag, self.cut_tags_at) for tag in tags["xpos"])
        if (tags, tree) == (sentence.tags, sentence.tree):
            return sentence
        # The probability of a label is not that of what is left of it.
        return replace(sentence, tags=tags, tree=tree, confidence=None)

    def keep_real_words(self, sentence: Sentence) -> Sentence:
        """The sentence without the leaves that are not words. Labels and tags are left uncut."""
        if sentence.tree is None:
            return sentence
        kept = [
            not (matches(self.null_tags, tag) or matches(self.null_words, word))
            for word, tag in zip(sentence.words, sentence.column("xpos"), strict=True)
        ]
        if all(kept):
            return sentence
        return replace(
            sentence,
            words=_select(sentence.words, kept),
            tags={name: _select(column, kept) for name, column in sentence.tags.items()},
            tree=sentence.tree.keep_words(kept),
            lemmas=sentence.lemmas and _select(sentence.lemmas, kept),
            dependencies=None,
            multiwords=(),
            offsets=None,
            confidence=None,
        )

    def clean_label(self, label: str) -> str | None:
        """A phrase's label after cleaning, or ``None`` if its children take the phrase's place."""
        label = cut(label, self.cut_labels_at)
        return None if matches(self.splice_labels, label) else self.rename_labels.get(label, label)

    def _clean_labels(self, tree: Tree) -> Tree:
        cleaned = ((self.clean_label(one.label), one) for one in tree.brackets)
        kept = (one._replace(label=label) for label, one in cleaned if label is not None)
        return Tree(tuple(kept), tree.wrapper)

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
