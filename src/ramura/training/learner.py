"""A tagger or parser in training."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import mean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ramura.encoders.loading import load_pretrained, usable_window
from ramura.errors import RamuraError
from ramura.memory import is_out_of_memory
from ramura.model.network import Losses, Network
from ramura.runtime.evaluation import evaluate_raw, evaluate_words
from ramura.runtime.pipeline import Pipeline
from ramura.runtime.torch_backend import TorchBackend
from ramura.storage.metadata import Temperatures
from ramura.subwords.batch import make_batch, piece_count, under_budget
from ramura.subwords.splitter import Splitter
from ramura.training.calibration import fit_temperatures
from ramura.training.data import Treebank
from ramura.training.engine import distributed
from ramura.training.engine.embeddings import train_used_rows
from ramura.training.engine.loop import Assessment
from ramura.training.engine.optimizer import Optimizer
from ramura.training.examples import epoch_batches, make_examples
from ramura.training.noise import Noise
from ramura.training.recipe import Recipe, load_recipe
from ramura.training.segmentation import Excerpt, Lessons

log = logging.getLogger(__name__)

_INNER_SPACES = {"auto": None, "space": " ", "underscore": "_"}


class Learner:
    """What ``loop.Trainee`` asks for, on a treebank."""

    def __init__(self, recipe: Recipe, treebank: Treebank) -> None:
        self.recipe, self.treebank = recipe, treebank
        torch.manual_seed(recipe.seed)
        encoder: Any
        encoder, self.tokenizer = load_pretrained(recipe.encoder, layers=recipe.encoder_layers)
        self.splitter = Splitter.for_training(
            self.tokenizer,
            spelling=treebank.scheme.spelling,
            words=(word for sentence in treebank.train for word in sentence.words),
            window=usable_window(encoder),
            inner_space=_INNER_SPACES[recipe.inner_space],
        )
        settings = self.splitter.settings
        sentences = [*treebank.train, *treebank.text]
        self.examples = make_examples(sentences, self.splitter, treebank.inventory)
        self._budget = recipe.sub_batch_pieces
        self.sizes = [piece_count(example.pieces, settings) for example in self.examples]
        self._mean_words = sum(len(one.pieces) for one in self.examples) / len(self.examples)
        self.epoch_steps = -(-len(self.examples) // recipe.batch_size)
        self.epoch_pieces = sum(self.sizes)
        self.temperatures = Temperatures()
        used = {piece for example in self.examples for word in example.pieces for piece in word}
        mask = getattr(self.tokenizer, "mask_token_id", None)
        rows = encoder.get_input_embeddings().weight.shape[0]
        blank = settings.unknown if mask is None or mask >= rows else mask
        self._noise = Noise(self.examples, recipe, blank=blank)
        used |= {blank} if recipe.word_dropout else set()
        self._lessons = None
        if rules := treebank.inventory.segmentation:
            self._lessons = Lessons(
                treebank.train,
                treebank.scheme,
                rules,
                self.splitter,
                words=recipe.segment_words,
                steps=self.epoch_steps,
            )
            used |= self._lessons.pieces()
        if max(used) >= rows:
            raise RamuraError(f"the tokenizer of '{recipe.encoder}' does not belong to its model")
        train_used_rows(encoder, used | {*settings.opening, *settings.closing})
        if not recipe.encoder_rate:
            encoder.requires_grad_(False)
        self.network = Network(encoder, recipe.architecture(), treebank.inventory)
        self.optimizer = Optimizer(
            self.network,
            recipe,
            lambda name: "encoder_rate" if name.startswith("encoder.") else "head_rate",
        )
        self.slow_advice = "Use a GPU or fewer --epochs"
        if recipe.encoder != load_recipe("fast").encoder:
            self.slow_advice += ", or --recipe fast, whose encoder is several times quicker"

    def batches(self, epoch: int) -> Iterator[tuple[list[int], int]]:
        """From here on, ``examples`` are this epoch's."""
        recipe, self.examples = self.recipe, self._noise.epoch(epoch)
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
        excerpts = self._lessons.for_step(self.recipe.seed, number) if self._lessons else []
        gaps = sum(len(excerpt.pieces) - 1 for excerpt in excerpts)
        own = distributed.shard(excerpts)
        own_sizes = [piece_count(excerpt.pieces, settings) for excerpt in own]
        while True:
            groups = list(under_budget(distributed.shard(batch), self.sizes, self._budget))
            parts = list(under_budget(range(len(own)), own_sizes, self._budget))
            losses = [partial(self._loss, group) for group in groups]
            losses += [partial(self._gap_loss, [own[i] for i in part], gaps) for part in parts]
            divisible = [len(group) * self.sizes[group[-1]] for group in groups if group[1:]]
            divisible += [len(part) * own_sizes[part[-1]] for part in parts if part[1:]]
            try:
                return self.optimizer.step(losses, number=number, rate_factor=rate_factor)
            except (MemoryError, RuntimeError) as error:
                if not divisible or not is_out_of_memory(error):
                    raise
            self._budget = max(divisible) // 2
            log.warning("ran out of memory; going on with sub_batch_pieces=%d", self._budget)

    def _loss(self, group: Sequence[int]) -> Tensor:
        recipe, pieces = self.recipe, [self.examples[index].pieces for index in group]
        batch = make_batch(pieces, self.splitter.settings, recipe.pooling)
        tags, spans, functions = self._losses(group, self.network(batch), batch.lengths)
        spans = spans + recipe.function_loss_weight * functions
        # The divisors are constants, so a word weighs the same in a batch of any length.
        return (spans + recipe.tag_loss_weight * tags / self._mean_words) / recipe.batch_size

    def _gap_loss(self, excerpts: Sequence[Excerpt], gaps: int) -> Tensor:
        """These excerpts' part of the mean over the step's ``gaps``, weighted as tags are."""
        pieces, *arrays = zip(*excerpts, strict=True)
        atoms = self.network(make_batch(pieces, self.splitter.settings, self.recipe.pooling))[0]
        features, kinds = (torch.from_numpy(np.stack(rows)).to(atoms.device) for rows in arrays)
        assert self.network.heads.gaps
        return (
            self.recipe.tag_loss_weight
            * self.network.heads.gaps.loss(atoms, features, kinds)
            / gaps
        )

    def _losses(
        self, group: Sequence[int], vectors: tuple[Tensor, Tensor], lengths: list[int]
    ) -> Losses:
        gold = [self.examples[index].gold for index in group]
        return self.network.loss(vectors, lengths, gold, self.recipe.span_loss)

    def pipeline(self) -> Pipeline:
        backend, scheme = TorchBackend(self.network), self.treebank.scheme
        return Pipeline(backend, self.splitter, scheme, self.recipe.tags, self.temperatures)

    def calibrate(self) -> None:
        backend = TorchBackend(self.network)
        self.temperatures = distributed.on_main_process(
            lambda: fit_temperatures(backend, self.splitter, self.treebank.dev)
        )

    def assess(self) -> Assessment:
        """Dev F1 decides for a parser. For a tagger, its accuracies and word F1 do, equally."""
        pipeline = self.pipeline()
        scores = evaluate_words(pipeline, self.treebank.dev)
        figures = scores._headlines()
        if pipeline.segments:
            raw = evaluate_raw(pipeline, self.treebank.dev, annotate=False)
            scores.segmentation = raw.segmentation
            assert scores.segmentation
            figures["word_f1"] = scores.segmentation["words"].f1
        score = figures["f1"] if "f1" in figures else mean(figures.values())
        return Assessment(score, figures, scores.to_dict())
