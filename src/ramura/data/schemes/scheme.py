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

from ramura.data.heads import HeadRules, Heads
from ramura.data.layers import NO_TAG
from ramura.data.schemes import leaves
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree
from ramura.support.settings import Settings, built_in_names, file_error, locate, read_toml

log = logging.getLogger(__name__)

BUILT_IN = Path(__file__).parent / "built_in"
Pattern = re.Pattern[str] | None
WordClass = Literal["content", "functional", "punctuation"]
TagLevel = Literal["whole", "category"]

PENN_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def matches(pattern: Pattern, text: str) -> bool:
    return pattern is not None and pattern.fullmatch(text) is not None


def cut(label: str, marks: str) -> str:
    """The label up to the first of ``marks``. One that starts with a dash is not cut."""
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
    """How to clean one treebank, and what its tags mean. ``docs/treebanks.md`` has each key."""

    name: str
    cut_labels_at: str = ""
    cut_tags_at: str = ""
    tag_indices: Pattern = None
    null_tags: Pattern = None
    null_words: Pattern = None
    null_leaves: Pattern = None
    id_tags: Pattern = None
    drop_labels: Pattern = None
    lemma_tags: Pattern = None
    lemma_separator: str = Field(default="", max_length=1)
    word_marks: str = ""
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
    heads: HeadRules | None = None

    def identity(self) -> str:
        """What training and scoring depend on, as JSON. Saved runs know their scheme by it.

        Defaults are left out, so that adding a key to schemes outdates nothing.
        """
        return self.model_dump_json(exclude={"name", "heads"}, exclude_defaults=True)

    def clean(self, sentence: Sentence) -> Sentence:
        """The sentence as it is trained on and scored. It may be a prediction, or already clean."""
        sentence = self.keep_real_words(sentence)
        tags, tree = (
            dict(sentence.tags),
            sentence.tree and self._clean_tree(sentence, sentence.tree),
        )
        if (self.cut_tags_at or self.tag_indices) and "xpos" in tags:
            tags["xpos"] = tuple(map(self._clean_tag, tags["xpos"]))
        if (tags, tree) == (sentence.tags, sentence.tree):
            has_heads = not tree or not sentence.tree or tree.heads == sentence.tree.heads
            return sentence if has_heads else replace(sentence, tree=tree)
        # The model's probabilities were for the uncut labels, so they no longer apply.
        return replace(sentence, tags=tags, tree=tree, confidence=None)

    def keep_real_words(self, sentence: Sentence) -> Sentence:
        """The sentence with only its words as leaves, and with the lemmas that its tree held.

        Null elements, ids and metadata are removed. Labels and tags are left uncut, because
        function tags are read from them.
        """
        if sentence.tree is None:
            return sentence
        tags = sentence.column("xpos")
        has_id = bool(self.id_tags) and any(matches(self.id_tags, tag) for tag in tags)
        is_lemma = [matches(self.lemma_tags, tag) for tag in tags] if self.lemma_tags else []
        kept = self._real_words(sentence, sentence.tree)
        if any(is_lemma):
            sentence = leaves.attach_lemmas(sentence, sentence.tree, kept, is_lemma)
        sentence = leaves.keep(sentence, kept)
        if self.lemma_separator and leaves.holds_lemmas(sentence, self.lemma_separator, has_id):
            sentence = leaves.split_lemmas(sentence, self.lemma_separator)
        elif not has_id:
            # Possibly a prediction, in which a mark such as `$` is part of the text.
            return sentence
        return leaves.strip_marks(sentence, self.word_marks)

    def _real_words(self, sentence: Sentence, tree: Tree) -> list[bool]:
        """For each leaf, whether it is a word of the text."""
        tags = sentence.column("xpos")
        patterns = filter(None, (self.null_tags, self.id_tags, self.lemma_tags))
        dropped_tags = {tag for pattern in patterns for tag in filter(pattern.fullmatch, tags)}
        # Only predictions have offsets or probabilities, and a wrong tag must not cost them a word.
        null_leaves = None if sentence.offsets or sentence.confidence else self.null_leaves
        kept = [
            tag not in dropped_tags
            and not matches(self.null_words, word)
            and not (null_leaves and null_leaves.fullmatch(f"{tag} {word}"))
            for tag, word in zip(tags, sentence.words, strict=True)
        ]
        for label, start, end in tree.brackets if self.drop_labels else ():
            if matches(self.drop_labels, cut(label, self.cut_labels_at)):
                kept[start:end] = [False] * (end - start)
        return kept

    def _clean_tag(self, tag: str) -> str:
        tag = cut(tag, self.cut_tags_at)
        return (self.tag_indices.sub("", tag) or tag) if self.tag_indices else tag

    def clean_label(self, label: str) -> str | None:
        """A phrase's label after cleaning, or ``None`` if its children take the phrase's place."""
        label = cut(label, self.cut_labels_at)
        return None if matches(self.splice_labels, label) else self.rename_labels.get(label, label)

    def _clean_tree(self, sentence: Sentence, tree: Tree) -> Tree:
        """The tree with clean labels. It keeps the heads that the uncut labels mark."""
        labels = [self.clean_label(bracket.label) for bracket in tree.brackets]
        kept = {
            index: Bracket(label, *tree.brackets[index][1:])
            for index, label in enumerate(labels)
            if label is not None
        }
        marked = tree.heads.marked if tree.heads else {}
        if self.heads and self.heads.mark:
            words = self.heads.head_words(tree, sentence.main_tags(), marked)
            marked = {bracket: words[index] for index, bracket in kept.items()}
        return Tree(tuple(kept.values()), tree.wrapper, Heads(self.heads, marked))

    def category(self, tag: str) -> str:
        if tag == self.punctuation_category or matches(self.punctuation_tags, tag):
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
        if known := sentence.confidence:  # A whole tag's probability does not fit its category.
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


def built_in_schemes() -> list[Scheme]:
    return [load_scheme(name) for name in built_in_names(BUILT_IN)]
