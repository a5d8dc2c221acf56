"""A tagger or parser in training."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from ramura.errors import RamuraError
from ramura.model.encoder import load_pretrained, usable_window
from ramura.model.network import Network
from ramura.pieces.batch import make_batch, piece_count, under_budget
from ramura.pieces.splitter import Splitter
from ramura.runtime.pipeline import Pipeline
from ramura.training.data import Treebank
from ramura.training.embeddings import train_used_rows
from ramura.training.examples import Example, epoch_batches, make_examples
from ramura.training.loop import Assessment
from ramura.training.optimizer import Optimizer
from ramura.training.recipe import Recipe, load_recipe

_INNER_SPACES = {"auto": None, "space": " ", "underscore": "_"}


class Learner:
    """What ``loop.Trainee`` asks for, on a treebank."""

    def __init__(self, recipe: Recipe, treebank: Treebank) -> None:
        self.recipe, self.treebank = recipe, treebank
        torch.manual_seed(recipe.seed)
        encoder: Any
        encoder, self.tokenizer = load_pretrained(recipe.encoder)
        self.splitter = Splitter.for_training(
            self.tokenizer,
            spelling=treebank.scheme.spelling,
            words=(word for sentence in treebank.train for word in sentence.words),
            window=usable_window(encoder),
            inner_space=_INNER_SPACES[recipe.inner_space],
        )
        settings = self.splitter.settings
        self.examples = make_examples(treebank.train, self.splitter, treebank.inventory)
        self.sizes = [piece_count(example.pieces, settings) for example in self.examples]
        self._mean_words = sum(len(one.pieces) for one in self.examples) / len(self.examples)
        used = {piece for example in self.examples for word in example.pieces for piece in word}
        if max(used) >= encoder.get_input_embeddings().weight.shape[0]:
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
        self.epoch_steps = -(-len(self.examples) // recipe.batch_size)
        self.epoch_pieces = sum(self.sizes)
        self.slow_advice = "Use a GPU or fewer --epochs"
        if recipe.encoder != load_recipe("fast").encoder:
            self.slow_advice += ", or --recipe fast, whose encoder is several times quicker"

    def batches(self, epoch: int) -> Iterator[tuple[list[int], int]]:
        recipe = self.recipe
        order = epoch_batches(
            self.sizes,
            batch_size=recipe.batch_size,
            even=recipe.even_batches,
            seed=recipe.seed,
            epoch=epoch,
        )
        return ((batch, sum(self.sizes[index] for index in batch)) for batch in order)

    def step(self, batch: Sequence[int], *, number: int, rate_factor: float) -> float:
        groups = under_budget(batch, self.sizes, self.recipe.sub_batch_pieces)
        losses = (partial(self._loss, [self.examples[i] for i in group]) for group in groups)
        return self.optimizer.step(losses, number=number, rate_factor=rate_factor)

    def _loss(self, examples: Sequence[Example]) -> Tensor:
        recipe = self.recipe
        batch = make_batch([e.pieces for e in examples], self.splitter.settings, recipe.pooling)
        tags, spans = self.network.loss(batch, [e.gold for e in examples], recipe.span_loss)
        # The divisors are constants, so a word weighs the same in a batch of any length.
        return (spans + recipe.tag_loss_weight * tags / self._mean_words) / recipe.batch_size

    def pipeline(self) -> Pipeline:
        return Pipeline(self.network.eval(), self.splitter, self.treebank.scheme, self.recipe.tags)

    def assess(self) -> Assessment:
        """Dev F1 decides for a parser, and mean accuracy for a tagger."""
        scores = self.pipeline()._evaluate(self.treebank.dev)
        figures = {f"{column}_accuracy": score.accuracy for column, score in scores.tags.items()}
        if scores.brackets and self.treebank.inventory.chains:
            f1 = scores.brackets.f1
            return Assessment(f1, {"f1": f1, **figures}, scores.to_dict())
        return Assessment(mean(figures.values()), figures, scores.to_dict())
