"""A tagger or parser in training."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from ramura.data.sentence import Sentence
from ramura.data.subwords.batch import make_batch, piece_count, under_budget
from ramura.data.subwords.splitter import Splitter, WordPieces
from ramura.model.encoders.layers import layer_of
from ramura.model.encoders.loading import load_pretrained, usable_window
from ramura.model.network import Network
from ramura.model.storage.ensemble import Member
from ramura.model.storage.metadata import Architecture
from ramura.model.weights import copy_heads
from ramura.pipeline.batches import Batcher, buffers
from ramura.pipeline.evaluation import evaluate_raw, evaluate_words
from ramura.pipeline.loading import load_splitter
from ramura.pipeline.pipeline import Pipeline
from ramura.pipeline.torch_backend import TorchBackend
from ramura.support.errors import RamuraError, is_out_of_memory
from ramura.tasks.base.head import Encoded
from ramura.tasks.base.task import MAX_PARSE_WORDS, WordTask
from ramura.training.data import Treebank
from ramura.training.engine import distributed
from ramura.training.engine.embeddings import train_used_rows
from ramura.training.engine.loop import Assessment
from ramura.training.engine.optimizer import Optimizer
from ramura.training.examples import Example, epoch_batches, trainable_parts
from ramura.training.noise import augmented
from ramura.training.recipe import Recipe, load_recipe

log = logging.getLogger(__name__)

_CALIBRATION_WORDS = 30_000
_INNER_SPACES = {"auto": None, "space": " ", "underscore": "_"}


class Learner:
    """What ``loop.Trainee`` asks for, on a treebank."""

    def __init__(self, recipe: Recipe, treebank: Treebank, start: Member | None = None) -> None:
        """With ``start``, the recipe's encoder is that model's, and its heads are copied too."""
        self.recipe, self.treebank, self.start = recipe, treebank, start
        torch.manual_seed(recipe.seed)
        encoder: Any
        encoder, self.tokenizer = load_pretrained(recipe.encoder, layers=recipe.encoder_layers)
        self.splitter = (
            load_splitter(*start)
            if start
            else Splitter.for_training(
                self.tokenizer,
                spelling=treebank.scheme.spelling,
                words=(word for sentence in treebank.train for word in sentence.words),
                window=usable_window(encoder),
                inner_space=_INNER_SPACES[recipe.inner_space],
            )
        )
        settings = self.splitter.settings
        self.tasks, self._annotators = treebank.tasks, treebank.tasks.annotators
        sentences = [p for one in (*treebank.train, *treebank.text) for p in trainable_parts(one)]
        self.examples = self._originals = list(map(self._example, sentences))
        self._augmentations = [a for t in self._annotators if (a := t.augmentation(sentences))]
        self._budget, self._word_dropout = recipe.sub_batch_pieces, recipe.word_dropout
        self.sizes = [piece_count(example.pieces, settings) for example in self.examples]
        self._mean_words = sum(len(one.pieces) for one in self.examples) / len(self.examples)
        self.epoch_steps = -(-len(self.examples) // recipe.batch_size)
        self.epoch_pieces = sum(self.sizes)
        used = {piece for example in self.examples for word in example.pieces for piece in word}
        mask = getattr(self.tokenizer, "mask_token_id", None)
        rows = encoder.get_input_embeddings().weight.shape[0]
        self._mask = settings.unknown if mask is None or mask >= rows else mask
        used |= {self._mask} if recipe.word_dropout else set()
        self._text = self.tasks.segmenter and self.tasks.segmenter.examples(
            treebank.for_segmenter[0], treebank.scheme, self.splitter, self.epoch_steps
        )
        used |= self._text.pieces() if self._text else set()
        if max(used) >= rows:
            raise RamuraError(f"the tokenizer of '{recipe.encoder}' does not belong to its model")
        train_used_rows(encoder, used | {*settings.opening, *settings.closing})
        if not recipe.encoder_rate:
            encoder.requires_grad_(False)
        self.network = Network(encoder, recipe.part(Architecture), self.tasks)
        if start:
            copy_heads(start.folder, self.network)
        self.optimizer = Optimizer(
            self.network,
            recipe,
            lambda name: "encoder_rate" if name.startswith("encoder.") else "head_rate",
            self._rate_scale,
        )
        self.slow_advice = "Use a GPU or fewer --epochs"
        if recipe.encoder != load_recipe("fast").encoder:
            self.slow_advice += ", or --recipe fast, whose encoder is several times quicker"

    def _rate_scale(self, name: str) -> float:
        """Each encoder layer learns at ``layer_decay`` times the rate of the one above it."""
        encoder = self.network.encoder
        if not name.startswith("encoder."):
            return 1.0
        depth = encoder.config.num_hidden_layers - layer_of(encoder, name.removeprefix("encoder."))
        return self.recipe.layer_decay**depth

    def _example(self, sentence: Sentence) -> Example:
        targets = [task.target(sentence) for task in self._annotators]
        return Example(sentence, self.splitter.split(sentence.words), targets)

    def batches(self, epoch: int) -> Iterator[tuple[list[int], int]]:
        """This also replaces ``examples`` with the epoch's augmented ones."""
        recipe = self.recipe
        self.examples = augmented(
            self._originals,
            self._augmentations,
            self._example,
            word_dropout=self._word_dropout,
            mask=self._mask,
            random=Random(f"{recipe.seed} {epoch}"),
        )
        self.sizes = [piece_count(one.pieces, self.splitter.settings) for one in self.examples]
        order = epoch_batches(
            self.sizes,
            batch_size=recipe.batch_size,
            even=recipe.even_batches,
            seed=recipe.seed,
            epoch=epoch,
        )
        return ((batch, sum(self.sizes[index] for index in batch)) for batch in order)

    def step(self, batch: Sequence[int], *, number: int, rate_factor: float) -> float:
        """If memory runs out, the same batch is tried again in smaller parts."""
        settings = self.splitter.settings
        windows = self._text.for_step(self.recipe.seed, number) if self._text else []
        gaps = sum(len(pieces) - 1 for pieces, _ in windows)
        own = distributed.shard(windows)
        own_sizes = [piece_count(pieces, settings) for pieces, _ in own]
        while True:
            groups = list(under_budget(distributed.shard(batch), self.sizes, self._budget))
            parts = list(under_budget(range(len(own)), own_sizes, self._budget))
            losses = [partial(self._loss, group) for group in groups]
            losses += [partial(self._text_loss, [own[i] for i in part], gaps) for part in parts]
            divisible = [len(group) * self.sizes[group[-1]] for group in groups if group[1:]]
            divisible += [len(part) * own_sizes[part[-1]] for part in parts if part[1:]]
            try:
                return self.optimizer.step(losses, number=number, rate_factor=rate_factor)
            except (MemoryError, RuntimeError) as error:
                if not divisible or not is_out_of_memory(error):
                    raise
            self._budget = max(divisible) // 2
            log.warning("ran out of memory; going on with sub_batch_pieces=%d", self._budget)

    def _encode(self, sentences: Sequence[WordPieces], layers: int = 0) -> Encoded:
        return self.network(
            make_batch(sentences, self.splitter.settings, self.recipe.pooling), layers
        )

    def _loss(self, group: Sequence[int]) -> Tensor:
        encoded = self._encode([self.examples[index].pieces for index in group])
        total = encoded.grid.new_zeros((), dtype=torch.float32)
        for number, task in enumerate(self._annotators):
            targets = [self.examples[index].targets[number] for index in group]
            # The divisors are constants, so a word weighs the same in a batch of any length.
            divisor = self._mean_words if self.network.heads.of(task).loss_per_word else 1
            total = total + sum(self._terms(task, encoded, targets, group).values()) / divisor
        return total / self.recipe.batch_size

    def _terms(
        self, task: WordTask, encoded: Encoded, targets: list[Any], group: Sequence[int]
    ) -> dict[str, Tensor]:
        return self.network.heads.of(task).loss(encoded, targets)

    def _text_loss(self, windows: Sequence[tuple[WordPieces, Any]], gaps: int) -> Tensor:
        """These windows' part of the segmenter's mean loss over all the ``gaps`` of the step."""
        assert self.tasks.segmenter
        pieces, targets = zip(*windows, strict=True)
        encoded = self._encode(pieces, self.tasks.segmenter.encoder_layers)
        terms = self.network.heads.of(self.tasks.segmenter).loss(encoded, targets)
        return torch.stack(list(terms.values())).sum() / gaps

    def pipeline(self, reload: Callable[[], Pipeline] | None = None) -> Pipeline:
        model = Batcher(TorchBackend(self.network), self.splitter)
        return Pipeline([model], self.tasks, self.treebank.scheme, self.recipe.tags, reload)

    def calibrate(self) -> None:
        """Fit each task's probabilities on dev, or on a seeded sample of a large one."""
        model, dev = Batcher(TorchBackend(self.network), self.splitter), self.treebank.dev
        usable = [
            one for one in Random(0).sample(dev, len(dev)) if len(one.words) <= MAX_PARSE_WORDS
        ]
        sample = next(buffers(usable, lambda one: len(one.words), _CALIBRATION_WORDS))

        def fit() -> dict[str, dict[str, float]]:
            run = partial(model.backend.logits, tasks=self._annotators)
            logits = model.start([one.words for one in sample], run)()
            return {
                task.name: task.calibrate(
                    [(s, own[n]) for s, own in zip(sample, logits, strict=True)]
                )
                for n, task in enumerate(self._annotators)
            }

        fitted = distributed.on_main_process(fit)
        self.tasks = self.tasks.calibrated(
            lambda task: fitted[task.name] if any(map(task.can_score, sample)) else task.calibration
        )

    def assess(self) -> Assessment:
        """The mean of the tasks' main figures picks the best epoch, or else that of all figures."""
        pipeline = self.pipeline()
        scores = evaluate_words(pipeline, self.treebank.dev)
        if pipeline.segments and (dev := self.treebank.for_segmenter[1]):
            raw = evaluate_raw(pipeline, dev, annotate=False)
            scores.segmentation = raw.segmentation
        figures = scores._headlines()
        main = [figures[t.main_figure] for t in self._annotators if t.main_figure in figures]
        return Assessment(mean(main or figures.values()), figures, scores.to_dict())
