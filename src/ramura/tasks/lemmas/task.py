"""A lemma for each word: a classifier over edit scripts, helped by the training words' lemmas."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field

from ramura.data.layers import FEATURES, NO_TAG, is_tagged
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.settings import Amount, Settings
from ramura.tasks.base.arrays import log_totals, on_host, top_of_rows
from ramura.tasks.base.calibration import fit_odds, rescaled
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import IGNORED, Decoded, GivenProbabilities, WordTask, union
from ramura.tasks.lemmas.choice import Chooser, EndsChooser, Shares, Tags
from ramura.tasks.lemmas.lexicon import Lexicon, Occurrences
from ramura.tasks.lemmas.metric import has_lemmas
from ramura.tasks.lemmas.overrides import Overrides
from ramura.tasks.lemmas.scripts import Casing, Script, normalized, script_for

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head

# How many of a word's likeliest scripts are tried on it.
_CANDIDATES = 8
_USUAL_CASING = Casing({})


class LemmaOptions(Settings):
    lemma_loss_weight: Amount = 5.0
    lemma_edits: Literal["anywhere", "ends"] = "anywhere"


def _pairs(sentence: Sentence) -> Iterator[tuple[str, str] | None]:
    """Each word with its gold lemma, if it has one."""
    for word, lemma in zip(sentence.words, sentence.lemmas or (), strict=False):
        yield None if lemma in ("", NO_TAG) else (normalized(word), normalized(lemma))


def _occurrences(sentences: Sequence[Sentence]) -> Occurrences:
    seen: Occurrences = Counter()
    for one in sentences:
        for at, pair in enumerate(_pairs(one)):
            tags = ((column, own[at]) for column, own in sorted(one.tags.items()))
            if pair:
                seen[pair[0], tuple(tag for tag in tags if is_tagged(*tag)), pair[1]] += 1
    return seen


def _script(word: str, lemma: str, lexicon: Lexicon, options: LemmaOptions) -> Script:
    if options.lemma_edits == "ends":
        return script_for(word, lemma, _USUAL_CASING, inner=False)
    return script_for(word, lemma, lexicon.casing)


class Lemmatization(WordTask):
    name, head_name = "lemmas", "lemmas"
    labels_words, decoding_rank = True, 2

    options: LemmaOptions
    scripts: tuple[Script, ...]
    """The network's labels: the scripts that occur at least twice."""
    lexicon: Lexicon
    overrides: Any = Field(default=None, exclude=True)
    """The ``Overrides`` of a user's lexicon. They are not saved."""

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any, teacher: Self | None
    ) -> Self | None:
        if not options.lemma_loss_weight:
            return None
        if teacher:  # Its scripts decide which kind of edit the student learns.
            options = options.model_copy(update={"lemma_edits": teacher.options.lemma_edits})
            return cls(options=options, scripts=teacher.scripts, lexicon=teacher.lexicon)
        if not (seen := _occurrences(sentences)):
            return None
        lexicon, counts = Lexicon.of(seen), Counter({Script("keep", "", "", "", ""): 2})
        for (word, _, lemma), times in seen.items():
            counts[_script(word, lemma, lexicon, options)] += times
        scripts = tuple(sorted(script for script, times in counts.items() if times > 1))
        return cls(options=options, scripts=scripts, lexicon=lexicon)

    @property
    def layers(self) -> tuple[str, ...]:
        return ("lemmas",)

    def labels(self) -> object:
        return self.scripts

    def extended(self, new: Self) -> Self:
        lexicon = Lexicon.of(self.lexicon.occurrences() + new.lexicon.occurrences())
        scripts = union(self.scripts, new.scripts)
        return type(self)(options=new.options, scripts=scripts, lexicon=lexicon)

    def with_lexicon(self, path: str | os.PathLike[str], tags: Collection[str]) -> Self:
        """A copy that a user's file overrides. ``tags`` are all that the model predicts."""
        return self.model_copy(update={"overrides": Overrides(path, tags, self.lexicon.casing)})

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
        scripts = (p and _script(*p, self.lexicon, self.options) for p in _pairs(sentence))
        found = [self._indices.get(script, IGNORED) if script else IGNORED for script in scripts]
        return [found or [IGNORED] * len(sentence.words)]

    def can_score(self, sentence: Sentence) -> bool:
        return has_lemmas(sentence)

    @cached_property
    def _choosers(self) -> dict[tuple[str, ...], tuple[Chooser | EndsChooser, Callable[..., Any]]]:
        return {}

    def _chooser(self, drafts: Drafts) -> tuple[Any, Callable[[str, Tags], str | None], list[Tags]]:
        """The chooser for the tag columns that were predicted, its ``settled`` with a cache, and
        each word's tags.
        """
        predicted = drafts.tag_choice.chosen if drafts.tag_choice else ()
        columns = tuple(sorted(predicted, key=lambda column: (column == FEATURES, column)))
        if columns not in self._choosers:
            ends = self.options.lemma_edits == "ends"
            chooser = EndsChooser(self.lexicon) if ends else Chooser(self.lexicon, columns)

            @lru_cache(100_000)
            def settled(word: str, tags: Tags) -> str | None:
                word, back = self.lexicon.respelt(normalized(word))
                lemma = chooser.settled(word, tags)
                return lemma and lemma.translate(back)

            self._choosers[columns] = chooser, settled
        tags = list(zip(*(drafts.values[column] for column in columns), strict=True))
        return *self._choosers[columns], tags or [()] * len(drafts.words)

    def _shares(self, logits: Logits, drafts: Drafts, words: Sequence[int]) -> Iterator[Shares]:
        """For each of these words, the probabilities of its lemmas before calibration."""
        chooser, _, tags = self._chooser(drafts)
        scores, casing = logits.words("scripts")[np.array(words, np.int64)], self.lexicon.casing
        least = chooser.least_share
        best, scripts = top_of_rows(scores, _CANDIDATES)
        shares = np.exp(best - on_host(log_totals(scores))[:, None])
        for at, *own in zip(words, scripts.tolist(), shares.tolist(), strict=True):
            word, back = self.lexicon.respelt(normalized(drafts.words[at]))
            network: dict[str, float] = {}
            for script, share in zip(*own, strict=True):
                if share >= least and (lemma := self.scripts[script].apply(word, casing)):
                    network[lemma] = network.get(lemma, 0) + share
            found = chooser.shares(word, tags[at], network)
            yield {lemma.translate(back): one for lemma, one in found.items()} if back else found

    def _rescaled(self, shares: Sequence[float]) -> list[float]:
        return rescaled(shares, self.calibration.get("slope", 1), self.calibration.get("shift", 0))

    def decode(self, logits: Logits, drafts: Drafts) -> None:
        _, settled, tags = self._chooser(drafts)
        lemmas: list[Any] = list(map(settled, drafts.words, tags))
        listed: dict[int, Sequence[str]] = {}
        for at, word in enumerate(drafts.words) if self.overrides else ():
            if own := self.overrides.lemmas(normalized(word), tags[at]):
                listed[at], lemmas[at] = own, None if own[1:] else own[0]
        weighed = [at for at, lemma in enumerate(lemmas) if not lemma or drafts.request.confidence]
        found = []
        for at, shares in zip(weighed, self._shares(logits, drafts, weighed), strict=True):
            choices = listed.get(at) or shares or [normalized(drafts.words[at])]
            lemmas[at] = lemmas[at] or max(choices, key=lambda lemma: shares.get(lemma, 0))
            found.append(shares.get(lemmas[at], 0))
        calibrated = None
        if drafts.request.confidence:
            calibrated = self._rescaled(found)
            for at, own in listed.items():
                calibrated[at] = max(calibrated[at], 1 / len(set(own)))
        drafts.write("lemmas", lemmas, calibrated)

    def _shares_of(self, lemmas: Sequence[str], logits: Logits, drafts: Drafts) -> list[float]:
        each = self._shares(logits, drafts, range(len(lemmas)))
        return [own.get(normalized(lemma), 0) for own, lemma in zip(each, lemmas, strict=True)]

    def given_probabilities(self, logits: Logits, drafts: Drafts) -> GivenProbabilities:
        given = drafts.given("lemmas")
        shares = zip(given, self._rescaled(self._shares_of(given, logits, drafts)), strict=True)
        found = [None if lemma == NO_TAG else share for lemma, share in shares]
        return {"lemmas": drafts.judgements("lemmas", found)}

    def calibrate(self, dev: Decoded) -> dict[str, float]:
        """Platt scaling."""
        shares, right = [], []
        for logits, drafts in dev:
            lemmas = drafts.values["lemmas"]
            found = zip(lemmas, self._shares_of(lemmas, logits, drafts), strict=True)
            for gold, (lemma, share) in zip(drafts.given("lemmas"), found, strict=True):
                if gold not in ("", NO_TAG):
                    shares.append(share)
                    right.append(lemma == normalized(gold))
        slope, shift = fit_odds(shares, right)
        return {"slope": slope, "shift": shift}


TASK = Lemmatization
