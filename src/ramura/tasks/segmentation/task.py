"""Sentence and word boundaries in raw text, from a label for each gap between atoms."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from ramura.data.schemes.fit import hides_spaces
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.text.passages import Passage
from ramura.tasks.base.task import ALL_LAYERS, TextExamples, TextModel, TextTask
from ramura.tasks.segmentation.features import ALL_FEATURES, BASIC_FEATURES, SUBWORD_FEATURES
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.rules import TextRules, learn_rules
from ramura.tasks.segmentation.running_text import own_tokens, write_out
from ramura.tasks.segmentation.segmenter import Segmenter
from ramura.tasks.segmentation.slots import is_spaceless
from ramura.tasks.segmentation.words import Tokens, WordSplitter, with_words

if TYPE_CHECKING:
    from ramura.data.subwords.splitter import Splitter
    from ramura.tasks.base.head import Head

log = logging.getLogger(__name__)

# With this many different multiword tokens for each different word, as in Hebrew, a new token is
# often several words. Their loss then counts more, or the other tasks take all of the encoder.
_MANY_MULTIWORDS, _MANY_MULTIWORDS_WEIGHT = 0.25, 10.0


class Segmentation(TextTask):
    name, head_name = "segmentation", "gaps"
    shape_keys = ("segmenter_layers", "segment_subwords")

    options: SegmentationOptions
    rules: TextRules

    @classmethod
    def adapt_scheme(cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any) -> Scheme:
        if not (options.segment_words and hides_spaces(sentences, scheme)):
            return scheme
        log.info("many words have an underscore inside, which is taken to be a space in raw text")
        spelling = scheme.spelling.model_copy(update={"joiner": "_"})
        return scheme.model_copy(update={"spelling": spelling})

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any, teacher: Self | None
    ) -> Self | None:
        if not options.segment_words:
            return None
        return cls(options=options, rules=learn_rules(sentences, scheme, options))

    @property
    def encoder_layers(self) -> int:
        return self.options.segmenter_layers

    @property
    def rereading(self) -> "Rereading | None":
        is_needed = self.options.reread_share or self.rules.edits
        if not (self.options.reread_words and self.rules.lexicon and is_needed):
            return None
        return Rereading(options=self.options, rules=self.rules, variant=self.variant)

    @property
    def features(self) -> int:
        """How many features a gap has."""
        if not self.rules.lexicon:
            return BASIC_FEATURES
        return ALL_FEATURES + SUBWORD_FEATURES if self.rules.subwords else ALL_FEATURES

    def extended(self, new: Self) -> Self:
        return type(self)(options=new.options, rules=self.rules.extended(new.rules))

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.segmentation.head import GapHead

        alone = self.rules.lexicon is not None
        return GapHead(width, hidden, self.features, self.options.tag_loss_weight, alone=alone)

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        return [own_tokens(sentence, scheme)]

    def examples(
        self, sentences: Sequence[Sentence], scheme: Scheme, splitter: "Splitter"
    ) -> TextExamples:
        from ramura.tasks.segmentation.examples import TextWindows

        return TextWindows(sentences, scheme, self.rules, splitter, self.options)

    def split(
        self, passages: Sequence[Passage], scheme: Scheme, model: TextModel
    ) -> Iterator[list[Sentence]]:
        return Segmenter(self, scheme, model).split(passages)

    def split_tokens(
        self, sentences: Sequence[Sentence], scheme: Scheme, model: TextModel
    ) -> list[Sentence]:
        if not (self.rules.edits and self.rereading):
            return list(sentences)
        splitter = WordSplitter(self.rules, scheme, model, partial(model.run, self.rereading))
        found = list(sentences)
        for at, split in enumerate(splitter.split([Tokens(one.words) for one in sentences])):
            if split:
                words, multiwords = with_words(found[at].words, split)
                found[at] = replace(found[at], words=words, multiwords=tuple(multiwords))
        return found

    def running_text(self, gold: Sequence[Sentence], scheme: Scheme) -> tuple[str, list[Sentence]]:
        if hides_spaces(gold, scheme):
            log.warning("underscores in the gold words give them away, so scores will be too high")
        return write_out((one, own_tokens(one, scheme)) for one in gold)

    def units(self, words: set[str], scheme: Scheme) -> set[str]:
        atomizer = self.rules.atomizer(scheme)
        texts = {*words, *map(scheme.spelling.plain, words), *self.rules.contractions}
        texts = set(map(self.rules.plain, texts))
        units = {text[start:end] for text in texts for start, end in atomizer.split(text)}
        # In a script without spaces, most words do not start a run of subwords.
        return units | {f"。{text}" for text in texts if self.rules.subwords and is_spaceless(text)}


class Rereading(Segmentation):
    """The segmenter's second head, over all the encoder's layers. It is saved as part of it."""

    name = head_name = "rereading"

    @property
    def encoder_layers(self) -> int:
        return ALL_LAYERS

    @property
    def rereading(self) -> None:
        return None

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.segmentation.head import EditHead

        if not (edits := self.rules.edits):
            return super().make_head(width, hidden)
        weight = self.options.tag_loss_weight
        if len(self.rules.contractions) >= _MANY_MULTIWORDS * len(edits.word_counts):
            weight *= _MANY_MULTIWORDS_WEIGHT
        return EditHead(width, hidden, self.features, weight, len(edits.labels))

    def examples(
        self, sentences: Sequence[Sentence], scheme: Scheme, splitter: "Splitter"
    ) -> TextExamples:
        from ramura.tasks.segmentation.examples import SubwordWindows

        return SubwordWindows(sentences, scheme, self.rules, splitter, self.options)


TASK = Segmentation
