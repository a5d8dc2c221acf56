"""Sentence and word boundaries in raw text, from a label for each gap between atoms."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from ramura.data.schemes.fit import hides_spaces
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.text.passages import Passage
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import TextExamples, TextTask
from ramura.tasks.segmentation.features import ALL_FEATURES, BASIC_FEATURES
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.rules import TextRules, learn_rules
from ramura.tasks.segmentation.running_text import own_tokens, write_out
from ramura.tasks.segmentation.segmenter import Segmenter

if TYPE_CHECKING:
    from ramura.data.subwords.splitter import Splitter
    from ramura.tasks.base.head import Head

log = logging.getLogger(__name__)


class Segmentation(TextTask):
    name, head_name = "segmentation", "gaps"
    shape_keys = ("segmenter_layers",)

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

    def extended(self, new: Self) -> Self:
        return type(self)(options=new.options, rules=self.rules.extended(new.rules))

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.segmentation.head import GapHead

        alone = self.rules.lexicon is not None
        features = ALL_FEATURES if alone else BASIC_FEATURES
        return GapHead(width, hidden, features, self.options.tag_loss_weight, alone=alone)

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        return [own_tokens(sentence, scheme)]

    def examples(
        self, sentences: Sequence[Sentence], scheme: Scheme, splitter: "Splitter", steps: int
    ) -> TextExamples:
        from ramura.tasks.segmentation.examples import TextWindows

        return TextWindows(sentences, scheme, self.rules, splitter, self.options, steps)

    def split(
        self,
        passages: Sequence[Passage],
        scheme: Scheme,
        run: Callable[[list[Sequence[str]]], list[Logits]],
    ) -> Iterator[list[Sentence]]:
        return Segmenter(self.rules, scheme).split(passages, run)

    def running_text(self, gold: Sequence[Sentence], scheme: Scheme) -> tuple[str, list[Sentence]]:
        if hides_spaces(gold, scheme):
            log.warning("underscores in the gold words give them away, so scores will be too high")
        return write_out((one, own_tokens(one, scheme)) for one in gold)

    def units(self, words: set[str], scheme: Scheme) -> set[str]:
        atomizer = self.rules.atomizer(scheme)
        texts = {*words, *map(scheme.spelling.plain, words), *self.rules.contractions}
        return {text[start:end] for text in texts for start, end in atomizer.split(text)}


TASK = Segmentation
