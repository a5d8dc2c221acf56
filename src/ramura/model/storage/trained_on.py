"""Which sentences a model was trained on, in a form from which they cannot be read back."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.settings import Settings
from ramura.treebanks.repeats import text_key

# So few that a search for the sentences finds far more false matches than true ones. Beside 40,000
# training sentences, one new sentence in 100,000 is taken for one of them.
_HASH_BYTES = 4


class TrainedOn(Settings):
    """A short hash of each sentence's text, with those of all the models that it learnt from."""

    hashes: Annotated[str, Field(pattern="^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/=]{4})?$")] = ""
    """Sorted, joined, and in base 64."""
    complete: bool = False
    """False if the model, or one that it learnt from, was saved without hashes."""

    @classmethod
    def of(cls, sentences: Iterable[tuple[Sentence, Scheme]], earlier: Iterable[Self] = ()) -> Self:
        hashes, complete = {_hash(*pair) for pair in sentences}, True
        for model in earlier:
            hashes |= model._hashes
            complete &= model.complete
        return cls(hashes=b64encode(b"".join(sorted(hashes))).decode(), complete=complete)

    @cached_property
    def _hashes(self) -> frozenset[bytes]:
        joined = b64decode(self.hashes)
        return frozenset(joined[at : at + _HASH_BYTES] for at in range(0, len(joined), _HASH_BYTES))

    def holds(self, sentence: Sentence, scheme: Scheme) -> bool:
        """Whether it has the cleaned sentence's text, in any case and with any word boundaries."""
        return _hash(sentence, scheme) in self._hashes


def _hash(sentence: Sentence, scheme: Scheme) -> bytes:
    return text_key(sentence, scheme)[:_HASH_BYTES]
