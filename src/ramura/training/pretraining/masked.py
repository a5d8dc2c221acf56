"""A masked language model in training, which may start as a new BERT with a new vocabulary."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from ramura.data.schemes.scheme import Spelling
from ramura.data.subwords.batch import make_batch, piece_count, under_budget
from ramura.data.subwords.splitter import Splitter, Word, WordPieces
from ramura.model.encoders.loading import load_pretrained, usable_window
from ramura.support.errors import RamuraError
from ramura.training.engine import distributed
from ramura.training.engine.loop import Assessment
from ramura.training.engine.optimizer import Optimizer
from ramura.training.pretraining.recipe import PretrainingRecipe
from ramura.training.pretraining.text import Corpus

log = logging.getLogger(__name__)

_BUFFER_ROWS = 20_000
_DEV_LINES = 1_000
# Longer runs of letters, as in scripts without spaces, are cut so that no piece is dropped.
_WORD_LENGTH = 24


def mask_pieces(
    ids: Tensor, ordinary: Tensor, *, share: float, mask_id: int, vocabulary: int
) -> tuple[Tensor, Tensor]:
    """The ids with a ``share`` of the ``ordinary`` pieces corrupted, and their flat indices.

    As in BERT, 80% of them become the mask token, 10% a random piece, and 10% stay unchanged.
    """
    places = ordinary.flatten().nonzero()[:, 0]
    chosen = places[torch.randperm(len(places))[: max(1, round(share * len(places)))]]
    roll, shown = torch.rand(len(chosen)), ids.flatten().clone()
    others = torch.where(roll < 0.9, torch.randint(vocabulary, roll.shape), shown[chosen])
    shown[chosen] = torch.where(roll < 0.8, mask_id, others)
    return shown.view_as(ids), chosen


class MaskedLearner:
    """The training loop's ``Trainee`` for plain text. Evenly spaced lines are held out as dev."""

    slow_advice = "Use a GPU, fewer --epochs, or a smaller model"

    def __init__(self, recipe: PretrainingRecipe, corpus: Corpus, lines: int) -> None:
        self.recipe, self._corpus = recipe, corpus
        self._dev_every = max(50, lines // _DEV_LINES)
        torch.manual_seed(recipe.seed)
        self.model: Any
        if recipe.encoder:
            self.model, self.tokenizer = load_pretrained(recipe.encoder, with_mlm_head=True)
        else:
            log.info("learning a vocabulary of %d pieces", recipe.vocabulary)
            self.model, self.tokenizer = new_bert(learn_vocabulary(corpus, recipe), recipe)
        if self.tokenizer.mask_token_id is None:
            raise RamuraError(f"the tokenizer of '{recipe.encoder}' has no mask token")
        self._splitter = Splitter.for_training(
            self.tokenizer,
            spelling=Spelling(),
            words=islice(self._lines(), _BUFFER_ROWS),
            window=usable_window(self.model.base_model),
        )
        self._dev = list(self._rows(islice(corpus, 0, None, self._dev_every)))
        self.epoch_steps = self.epoch_pieces = 0
        for _, pieces in self.batches(0):
            self.epoch_steps += 1
            self.epoch_pieces += pieces
        self.optimizer = Optimizer(self.model, recipe, lambda name: "rate")

    def _lines(self) -> Iterator[str]:
        return (line for number, line in enumerate(self._corpus) if number % self._dev_every)

    def _rows(self, lines: Iterable[str]) -> Iterator[WordPieces]:
        """Each line as one row of pieces, or as several if the encoder cannot take it at once."""
        settings = self._splitter.settings
        room = settings.window - piece_count([], settings)
        for line in lines:
            words = (
                word[at : at + _WORD_LENGTH]
                for word in line.split()
                for at in range(0, len(word), _WORD_LENGTH)
            )
            pieces = tuple(piece for word in self._splitter.split(words) for piece in word)
            yield from ([Word(pieces[at : at + room])] for at in range(0, len(pieces), room))

    def _groups(self, rows: Sequence[WordPieces], budget: int) -> list[list[WordPieces]]:
        sizes = [piece_count(row, self._splitter.settings) for row in rows]
        return [[rows[i] for i in group] for group in under_budget(range(len(rows)), sizes, budget)]

    def batches(self, epoch: int) -> Iterator[tuple[list[WordPieces], int]]:
        generator, rows = (
            np.random.default_rng([self.recipe.seed, epoch]),
            self._rows(self._lines()),
        )
        while buffer := list(islice(rows, _BUFFER_ROWS)):
            shuffled = [buffer[index] for index in generator.permutation(len(buffer))]
            groups = self._groups(shuffled, self.recipe.batch_pieces)
            for index in generator.permutation(len(groups)):
                yield groups[index], _size(groups[index])

    def step(self, batch: list[WordPieces], *, number: int, rate_factor: float) -> float:
        def loss(rows: list[WordPieces]) -> Tensor:
            return cross_entropy(*self._masked_logits(rows)) * _size(rows) / _size(batch)

        groups = self._groups(distributed.shard(batch), self.recipe.sub_batch_pieces)
        losses = (partial(loss, rows) for rows in groups)
        return self.optimizer.step(losses, number=number, rate_factor=rate_factor)

    def _masked_logits(self, rows: Sequence[WordPieces]) -> tuple[Tensor, Tensor]:
        """Logits of shape (masked pieces, vocabulary), and the true ids of those pieces."""
        settings, device = self._splitter.settings, self.optimizer.device
        batch = make_batch(rows, settings, "first")
        ids, mask = torch.from_numpy(batch.ids), torch.from_numpy(batch.mask)
        shown, chosen = mask_pieces(
            ids,
            mask.bool() & ~torch.isin(ids, torch.tensor(settings.special)),
            share=self.recipe.mask_share,
            mask_id=self.tokenizer.mask_token_id,
            vocabulary=len(self.tokenizer),
        )

        def keep_chosen(module: Any, inputs: Any, output: Any) -> None:
            """Scoring the whole vocabulary is costly, so give the head the masked pieces alone."""
            states = output.last_hidden_state.flatten(0, 1)
            output.last_hidden_state = states.index_select(0, chosen.to(device))[None]

        with self.model.base_model.register_forward_hook(keep_chosen):
            logits = self.model(input_ids=shown.to(device), attention_mask=mask.to(device)).logits
        return logits[0].float(), ids.flatten()[chosen].to(device)

    @torch.no_grad()
    def assess(self) -> Assessment:
        """Evaluate on dev. The same pieces are masked after every epoch."""
        torch.manual_seed(self.recipe.seed)
        self.model.eval()
        loss = right = count = 0.0
        for rows in self._groups(self._dev, self.recipe.sub_batch_pieces):
            logits, truth = self._masked_logits(rows)
            loss += cross_entropy(logits, truth, reduction="sum").item()
            right += (logits.argmax(-1) == truth).sum().item()
            count += len(truth)
        figures = {"masked_loss": loss / count, "masked_accuracy": 100 * right / count}
        return Assessment(math.exp(-loss / count), figures, figures)


def _size(rows: Sequence[WordPieces]) -> int:
    return sum(len(pieces) for (pieces,) in rows)


_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def learn_vocabulary(corpus: Corpus, recipe: PretrainingRecipe) -> dict[str, int]:
    """The same text always gives the same vocabulary. Accents are kept."""
    learner = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    normalizer = normalizers.BertNormalizer(lowercase=recipe.lowercase, strip_accents=False)
    learner.normalizer, learner.pre_tokenizer = normalizer, pre_tokenizers.BertPreTokenizer()
    letters: set[str] = set()
    for line in corpus:
        letters.update(normalizer.normalize_str(line))
    # The trainer numbers word-inner letters in hash order, and breaks ties between merges by those
    # numbers. Naming the letters first fixes them.
    inner = [f"##{letter}" for letter in sorted(letters) if not letter.isspace()]
    trainer = trainers.WordPieceTrainer(
        vocab_size=recipe.vocabulary, special_tokens=_SPECIAL + inner, show_progress=False
    )
    learner.train_from_iterator(iter(corpus), trainer)
    vocabulary = learner.get_vocab()
    if len(vocabulary) != recipe.vocabulary:
        log.warning("this text gives %d pieces, not %d", len(vocabulary), recipe.vocabulary)
    return vocabulary


def new_bert(vocabulary: dict[str, int], recipe: PretrainingRecipe) -> tuple[Any, Any]:
    tokenizer = BertTokenizer(
        vocab=vocabulary,
        do_lower_case=recipe.lowercase,
        strip_accents=False,
        model_max_length=recipe.positions,
    )
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=recipe.width,
        num_hidden_layers=recipe.layers,
        num_attention_heads=recipe.heads,
        intermediate_size=4 * recipe.width,
        max_position_embeddings=recipe.positions,
    )
    return BertForMaskedLM(config), tokenizer
