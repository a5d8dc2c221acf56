"""A lemma for each word: a classifier over edit scripts, helped by the training words' lemmas."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ramura.data.layers import NO_TAG
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.settings import Amount, Settings
from ramura.tasks.base.calibration import fit_odds, rescaled, softmax
from ramura.tasks.base.prediction import Draft, Logits, Request
from ramura.tasks.base.task import IGNORED, WordTask, union
from ramura.tasks.lemmas.metric import has_lemmas
from ramura.tasks.lemmas.scripts import Script, normalized, script_for

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head

# How many of a word's likeliest scripts are tried on it.
_CANDIDATES = 8
# A lemma that the word had in training weighs (probability + _FLOOR) x _SEEN_FACTOR.
_FLOOR, _SEEN_FACTOR = 0.01, 20.0
_UNCHANGED = Script("keep", "", "", "", "")


class LemmaOptions(Settings):
    lemma_loss_weight: Amount = 5.0


def _pairs(sentence: Sentence) -> Iterator[tuple[str, str] | None]:
    """Each word with its gold lemma, if it has one."""
    for word, lemma in zip(sentence.words, sentence.lemmas or (), strict=False):
        yield None if lemma in ("", NO_TAG) else (normalized(word), normalized(lemma))


class Lemmatization(WordTask):
    """A prediction has the indices of each word's likeliest scripts, and their probabilities."""

    name, head_name = "lemmas", "lemmas"
    labels_words = True

    options: LemmaOptions
    scripts: tuple[Script, ...]
    """Those that occur at least twice. The lexicon covers the others."""
    lexicon: Mapping[str, tuple[str, ...]]
    """The lemmas of each training word, commonest first."""

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any, teacher: Self | None
    ) -> Self | None:
        if not options.lemma_loss_weight:
            return None
        if teacher:
            return teacher.model_copy(update={"options": options, "calibration": {}})
        pairs = Counter(pair for one in sentences for pair in _pairs(one) if pair)
        counts = Counter({_UNCHANGED: 2})
        lexicon: dict[str, tuple[str, ...]] = {}
        for (word, lemma), count in pairs.most_common():
            counts[script_for(word, lemma)] += count
            lexicon[word] = (*lexicon.get(word, ()), lemma)
        scripts = tuple(sorted(script for script, count in counts.items() if count > 1))
        return cls(options=options, scripts=scripts, lexicon=lexicon) if pairs else None

    @property
    def layers(self) -> tuple[str, ...]:
        return ("lemmas",)

    def extended(self, new: Self) -> Self:
        words = union(self.lexicon, new.lexicon)
        lexicon = {w: union(self.lexicon.get(w, ()), new.lexicon.get(w, ())) for w in words}
        return type(self)(
            options=new.options, scripts=union(self.scripts, new.scripts), lexicon=lexicon
        )

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.base.classifier import WordClassifiers

        sizes = {"scripts": len(self.scripts)}
        return WordClassifiers(width, hidden, sizes, self.options.lemma_loss_weight)

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        return [sentence.lemmas]

    @cached_property
    def _indices(self) -> dict[Script, int]:
        return {script: index for index, script in enumerate(self.scripts)}

    def target(self, sentence: Sentence) -> list[list[int]]:
        found = [
            self._indices.get(script_for(*p), IGNORED) if p else IGNORED for p in _pairs(sentence)
        ]
        return [found or [IGNORED] * len(sentence.words)]

    def can_score(self, sentence: Sentence) -> bool:
        return has_lemmas(sentence)

    def decode(self, logits: Logits, request: Request) -> tuple[Any, Any]:
        shares, count = softmax(logits("scripts")[1:-1])[0], min(_CANDIDATES, len(self.scripts))
        best = np.argpartition(shares, -count, axis=1)[:, -count:]
        return best.copy(), np.take_along_axis(shares, best, 1)

    def _choose(self, word: str, scripts: list[int], shares: list[float]) -> tuple[str, float]:
        """The best lemma, and its share of the weight of all candidates."""
        word = normalized(word)
        weights: dict[str, float] = {}
        for index, share in zip(scripts, shares, strict=True):
            if lemma := self.scripts[index].apply(word):
                weights[lemma] = weights.get(lemma, 0) + share
        for lemma in self.lexicon.get(word) or self.lexicon.get(word.lower(), ()):
            weights[lemma] = (weights.get(lemma, 0) + _FLOOR) * _SEEN_FACTOR
        best = max(weights, key=weights.__getitem__, default=word)
        return best, weights.get(best, 0) / (sum(weights.values()) + _FLOOR)

    def _lemmas(self, words: Sequence[str], prediction: Any) -> list[tuple[str, float]]:
        return list(map(self._choose, words, *(a.tolist() for a in prediction))) if words else []

    def annotate(self, prediction: Any, draft: Draft) -> None:
        found, value = self._lemmas(draft.sentence.words, prediction), self.calibration.get
        draft.layers["lemmas"] = tuple(lemma for lemma, _ in found)
        if draft.request.confidence:
            shares = rescaled([share for _, share in found], value("slope", 1), value("shift", 0))
            draft.probabilities["lemmas"] = tuple(shares)

    def calibrate(self, dev: Sequence[tuple[Sentence, Logits]]) -> dict[str, float]:
        """Platt scaling."""
        shares, right = [], []
        for one, logits in dev:
            found = self._lemmas(one.words, self.decode(logits, Request()))
            for pair, (lemma, share) in zip(_pairs(one), found, strict=False):
                if pair:
                    shares.append(share)
                    right.append(lemma == pair[1])
        slope, shift = fit_odds(shares, right)
        return {"slope": slope, "shift": shift}


TASK = Lemmatization
