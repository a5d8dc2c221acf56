"""Clitics, contractions and abbreviations, as a treebank shows them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from ramura.document.sentence import Sentence
from ramura.schemes.scheme import Scheme
from ramura.settings import Settings
from ramura.tasks.segmentation.atoms import Atomizer
from ramura.tasks.segmentation.running_text import own_tokens

_atomizer = lru_cache(maxsize=16)(Atomizer)


class TextRules(Settings):
    """What a treebank's text has shown, beside what the gap head learns. All is in lower case."""

    spaced_words: bool
    """Whether a word can have a space inside."""
    proclitics: tuple[str, ...]
    enclitics: tuple[str, ...]
    contractions: Mapping[str, tuple[str, ...]]
    """Tokens that stand for words which are not their parts."""
    abbreviations: tuple[str, ...] = ()
    """Words that end in a full stop, and never ended a sentence."""

    def atomizer(self, scheme: Scheme) -> Atomizer:
        return _atomizer(scheme.spelling.joiner, self.proclitics, self.enclitics)


def learn_rules(sentences: Sequence[Sentence], scheme: Scheme) -> TextRules:
    """What the gap head cannot learn by joining atoms, or would learn from too few cases."""
    atomizer, spaced_words = Atomizer(scheme.spelling.joiner), False
    proclitics: Counter[str] = Counter()
    enclitics: Counter[str] = Counter()
    readings: dict[str, Counter[tuple[str, ...]]] = {}
    for sentence in sentences:
        tokens, at = own_tokens(sentence, scheme), 0
        for token in tokens:
            words = tuple(word.lower() for word in sentence.words[at : at + token.words])
            readings.setdefault(token.text.lower(), Counter())[words if words[1:] else ()] += 1
            spaced_words |= " " in token.text
            at += token.words
        for left, right in pairwise(tokens):
            if left.space or not (left.text[-1] + right.text[0]).isalnum():
                continue
            if len(atomizer.split(left.text[-1] + right.text[0])) == 1:
                # The shorter of the two is taken for the clitic.
                if len(left.text) < len(right.text):
                    proclitics[left.text.lower()] += 1
                else:
                    enclitics[right.text.lower()] += 1
    usual = {text: found.most_common(1)[0][0] for text, found in sorted(readings.items())}
    last = {one.words[-1].lower() for one in sentences}
    return TextRules(
        abbreviations=tuple(t for t in usual if t[:1].isalpha() and t[-1] == "." and t not in last),
        spaced_words=spaced_words,
        proclitics=_repeated(proclitics),
        enclitics=_repeated(enclitics),
        contractions={text: words for text, words in usual.items() if words},
    )


def _repeated(counts: Counter[str]) -> tuple[str, ...]:
    return tuple(sorted(word for word, count in counts.items() if count > 1 and not word.isdigit()))
