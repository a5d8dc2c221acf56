"""A scheme: what one treebank's labels, tags and words mean, and how to clean them."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import compress, count, repeat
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


@lru_cache(maxsize=1 << 14)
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

    def clean(self, sentence: Sentence, *, heads: bool = True) -> Sentence:
        """The sentence as it is trained on and scored. It may be a prediction, or already clean.

        Without ``heads`` its phrases do not get their head words, which saves time.
        """
        sentence = self.keep_real_words(sentence)
        tags, tree = (
            sentence.tags,
            sentence.tree and self._clean_tree(sentence, sentence.tree, heads),
        )
        if (self.cut_tags_at or self.tag_indices) and "xpos" in tags:
            cut_tags = map(cut, tags["xpos"], repeat(self.cut_tags_at))
            tags = {**tags, "xpos": tuple(self._without_indices(cut_tags))}
        if tags == sentence.tags and tree is sentence.tree:
            return sentence
        # If labels were cut, the model's probabilities no longer apply.
        unchanged = (tags, tree) == (sentence.tags, sentence.tree)
        return replace(
            sentence, tags=tags, tree=tree, confidence=sentence.confidence if unchanged else None
        )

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
        # Only predictions have offsets or probabilities, and a wrong tag must not cost them a word.
        null_leaves = None if sentence.offsets or sentence.confidence else self.null_leaves
        kept = [True] * len(tags)
        for pattern, texts in (
            (self.null_tags, tags),
            (self.id_tags, tags),
            (self.lemma_tags, tags),
            (self.null_words, sentence.words),
            (null_leaves, map("{} {}".format, tags, sentence.words)),
        ):
            for at in compress(count(), map(pattern.fullmatch, texts)) if pattern else ():
                kept[at] = False
        for label, start, end in tree.brackets if self.drop_labels else ():
            if matches(self.drop_labels, cut(label, self.cut_labels_at)):
                kept[start:end] = [False] * (end - start)
        return kept

    def _without_indices(self, tags: Iterable[str]) -> Iterable[str]:
        indices = self.tag_indices
        return (indices.sub("", tag) or tag for tag in tags) if indices else tags

    def clean_label(self, label: str) -> str | None:
        """A phrase's label after cleaning, or ``None`` if its children take the phrase's place."""
        label = cut(label, self.cut_labels_at)
        return None if matches(self.splice_labels, label) else self.rename_labels.get(label, label)

    def _clean_tree(self, sentence: Sentence, tree: Tree, heads: bool) -> Tree:
        """The tree with clean labels. It keeps the heads that the uncut labels mark."""
        distinct = {bracket[0] for bracket in tree.brackets}
        changed = {old: new for old in distinct if (new := self.clean_label(old)) != old}
        if not (changed or heads):
            return tree
        kept = dict(enumerate(tree.brackets))
        for index, (label, start, end) in enumerate(tree.brackets) if changed else ():
            if label in changed:
                if (new := changed[label]) is None:
                    del kept[index]
                else:
                    kept[index] = Bracket(new, start, end)
        marked = tree.heads.marked if tree.heads else {}
        if heads and self.heads and self.heads.mark:
            words = self.heads.head_words(tree, sentence.main_tags(), marked)
            marked = {bracket: words[index] for index, bracket in kept.items()}
        own = Heads(self.heads, marked) if heads else None
        if not changed and own == tree.heads:
            return tree
        return Tree(tuple(kept.values()), tree.wrapper, own)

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
