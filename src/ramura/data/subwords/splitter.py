"""Words to piece ids. Each word is split alone, so no tokenizer has to report offsets."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from ramura.data.schemes.scheme import Spelling
from ramura.data.subwords.spelling import choose_spelling
from ramura.data.subwords.typography import Typography
from ramura.support.errors import RamuraError, require
from ramura.support.settings import Settings

MAX_WORD_PIECES = 32
_MAX_WORD_LENGTH = 512
_LONGEST_IN_PARTS = 100
_COMMONEST_WORDS = 200

Encode = Callable[[str], list[int]]


class Word(tuple[int, ...]):
    """A word's piece ids, with the text that they were cut from."""

    text = ""


WordPieces = list[Word]


class PieceSettings(Settings):
    """All that a model must remember to split words as it did in training."""

    spelling: Spelling
    inner_space: str
    word_prefix: str
    """What goes before each word, so that the tokenizer sees the start of a word."""
    fast: bool
    """Whether the tokenizer runs in the ``tokenizers`` library, with no need of transformers."""
    opening: tuple[int, ...]
    """The special pieces before a sentence, such as ``[CLS]``. ``closing`` has those after it."""
    closing: tuple[int, ...]
    special: tuple[int, ...]
    unknown: int
    padding: int
    window: int
    """The most pieces that the encoder takes at once, special ones included."""
    typography: Typography | None = None
    """``None`` if the encoder sees quotes, dashes and capitals as they were typed."""


class Splitter:
    """Gives every word at least one piece and at most ``MAX_WORD_PIECES``, none of them special."""

    def __init__(self, tokenizer: Tokenizer | Encode, settings: PieceSettings) -> None:
        """A slow tokenizer is given as a function, and cannot say where its pieces start."""
        self.settings, self._tokenizer, self._encode = settings, tokenizer, _encoder(tokenizer)
        self._special = frozenset(settings.special)
        self._cached = lru_cache(maxsize=50_000)(self._split)
        self.subwords = lru_cache(maxsize=20_000)(self._subwords)

    @classmethod
    def for_training(
        cls,
        tokenizer: Any,
        *,
        spelling: Spelling,
        words: Iterable[str],
        window: int,
        inner_space: str | None = None,
    ) -> "Splitter":
        """A splitter for a Hugging Face tokenizer, fast or slow, with settings found by probing it.

        ``words`` are the training words, which decide between a letter's variants. ``window`` is
        the encoder's limit in pieces, and ``inner_space`` replaces a space inside a word.
        """
        fast = bool(getattr(tokenizer, "is_fast", False))
        own = (
            Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
            if fast
            else _slow_encode(tokenizer)
        )
        encode = _encoder(own)
        spelling, usual_space = choose_spelling(spelling, type(tokenizer).__name__, words)
        bare, framed = tokenizer.encode("a", add_special_tokens=False), tokenizer.encode("a")
        if not bare or len(tokenizer) <= len(set(tokenizer.all_special_ids)):
            raise RamuraError("the encoder's tokenizer has no vocabulary; are its files missing?")
        at = framed.index(bare[0])
        unknown = next(
            (i for i in (tokenizer.unk_token_id, tokenizer.mask_token_id) if i is not None), bare[0]
        )
        settings = PieceSettings(
            spelling=spelling,
            inner_space=inner_space or usual_space,
            # Byte-level tokenizers know the start of a word only by the space before it.
            word_prefix="" if encode("a a") == encode("a") * 2 else " ",
            fast=fast,
            opening=framed[:at],
            closing=framed[at + len(bare) :],
            special=tuple(sorted(set(tokenizer.all_special_ids) - {unknown})),
            unknown=unknown,
            padding=tokenizer.pad_token_id or 0,
            window=window,
        )
        return cls(own, settings)

    @classmethod
    def load(cls, folder: Path, settings: PieceSettings) -> "Splitter":
        if settings.fast:
            return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), settings)
        require("train", "transformers", purpose="this model's tokenizer")
        from transformers import AutoTokenizer

        slow = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        return cls(_slow_encode(slow), settings)

    def with_typography(self, sentences: Sequence[Sequence[str]]) -> "Splitter":
        """A splitter to which all text looks as if it were typed as these sentences are."""
        typography = Typography.of(sentences, self.count_pieces)
        return Splitter(
            self._tokenizer, self.settings.model_copy(update={"typography": typography})
        )

    def as_usual(self, words: Sequence[str]) -> Sequence[str]:
        """A sentence's words as the treebank would have typed them."""
        typography = self.settings.typography
        return typography.as_usual(words, self.count_pieces) if typography else words

    def shown(self, word: str) -> str:
        """The text that the tokenizer gets for a word."""
        text = self.settings.spelling.plain(word).encode(errors="replace").decode()
        if self.settings.typography:
            text = self.settings.typography.shown(text)
        return self.settings.inner_space.join(text.split())

    def split(self, words: Iterable[str]) -> WordPieces:
        cached, limit = self._cached, _MAX_WORD_LENGTH
        return [cached(word if len(word) <= limit else _ends(word, limit)) for word in words]

    def is_single_piece(self, word: str) -> bool:
        """Whether the vocabulary holds the word whole. The unknown piece does not count."""
        (pieces,) = self.split([word])
        return len(pieces) == 1 and pieces[0] != self.settings.unknown

    def count_pieces(self, word: str) -> int:
        return len(self.split([word])[0])

    def is_new_language(self, words: Iterable[str]) -> bool:
        """Whether the tokenizer cuts over half of the commonest of these running words.

        XLM-R cuts 57% in Wolof, which it never saw, 36% in Tamil and 14% in French.
        """
        counts = Counter(part for word in words for part in self.shown(word).split())
        commonest = [part for part, _ in counts.most_common(_COMMONEST_WORDS)]
        cut = sum(any(start for start, _ in self.subwords(part)) for part in commonest)
        return cut > len(commonest) / 2

    def _subwords(self, word: str) -> list[tuple[int, Word]]:
        """Each piece as a word of its own, after its offset. Empty if that cannot be known."""
        text, prefix = self.shown(word), self.settings.word_prefix
        if not isinstance(self._tokenizer, Tokenizer) or len(text) > _LONGEST_IN_PARTS:
            return []
        encoding = self._tokenizer.encode(prefix + text, add_special_tokens=False)
        if self._special.intersection(encoding.ids) or encoding.ids == [self.settings.unknown]:
            return []
        starts = [0, *(max(0, start - len(prefix)) for start, _ in encoding.offsets[1:])]
        return [(start, Word([id])) for start, id in zip(starts, encoding.ids, strict=False)]

    def _split(self, word: str) -> Word:
        text = self.shown(word)
        pieces = self._encode(self.settings.word_prefix + text) if text else []
        if self._special.intersection(pieces):
            # The word spells a special token. Spaced out, it is ordinary text.
            pieces = [piece for piece in self._encode(" ".join(text)) if piece not in self._special]
        cut = Word(_ends(pieces, MAX_WORD_PIECES) or [self.settings.unknown])
        cut.text = text
        return cut


def _ends(items: Any, limit: int) -> Any:
    return items if len(items) <= limit else items[: limit // 2] + items[-(limit // 2) :]


def _encoder(tokenizer: Tokenizer | Encode) -> Encode:
    if not isinstance(tokenizer, Tokenizer):
        return tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


def _slow_encode(tokenizer: Any) -> Encode:
    return lambda text: tokenizer.convert_tokens_to_ids(tokenizer.tokenize(text))
