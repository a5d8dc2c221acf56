"""Words to piece ids. Each word is split alone, so no tokenizer has to report offsets."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from ramura.data.schemes.scheme import Spelling
from ramura.data.subwords.spelling import choose_spelling
from ramura.support.errors import RamuraError
from ramura.support.settings import Settings

MAX_WORD_PIECES = 32
_MAX_WORD_LENGTH = 512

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


class Splitter:
    """Gives every word at least one piece and at most ``MAX_WORD_PIECES``, none of them special."""

    def __init__(self, encode: Encode, settings: PieceSettings) -> None:
        self.settings = settings
        self._encode = encode
        self._special = frozenset(settings.special)
        self._cached = lru_cache(maxsize=50_000)(self._split)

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
        encode = (
            _fast_encode(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
            if fast
            else _slow_encode(tokenizer)
        )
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
        return cls(encode, settings)

    @classmethod
    def load(cls, folder: Path, settings: PieceSettings) -> "Splitter":
        if settings.fast:
            return cls(_fast_encode(Tokenizer.from_file(str(folder / "tokenizer.json"))), settings)
        from transformers import AutoTokenizer

        slow = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        return cls(_slow_encode(slow), settings)

    def shown(self, word: str) -> str:
        """The text that the tokenizer gets for a word."""
        text = self.settings.spelling.plain(word).encode(errors="replace").decode()
        return self.settings.inner_space.join(text.split())

    def split(self, words: Iterable[str]) -> WordPieces:
        cached, limit = self._cached, _MAX_WORD_LENGTH
        return [cached(word if len(word) <= limit else _ends(word, limit)) for word in words]

    def is_single_piece(self, word: str) -> bool:
        """Whether the vocabulary holds the word whole. The unknown piece does not count."""
        (pieces,) = self.split([word])
        return len(pieces) == 1 and pieces[0] != self.settings.unknown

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


def _fast_encode(tokenizer: Tokenizer) -> Encode:
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


def _slow_encode(tokenizer: Any) -> Encode:
    return lambda text: tokenizer.convert_tokens_to_ids(tokenizer.tokenize(text))
