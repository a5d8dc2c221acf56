"""A network with its optimizer: one step at a time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from ramura.errors import RamuraError
from ramura.model.dropout import use_quick_dropout
from ramura.model.encoder import load_pretrained, usable_window
from ramura.model.network import Network
from ramura.pieces.batch import make_batch, piece_count, under_budget
from ramura.pieces.splitter import Splitter
from ramura.runtime.pipeline import Pipeline
from ramura.scoring.totals import Scores
from ramura.training.data import Treebank
from ramura.training.embeddings import train_used_rows
from ramura.training.examples import epoch_batches, make_examples
from ramura.training.recipe import Recipe

_INNER_SPACES = {"auto": None, "space": " ", "underscore": "_"}


def _accelerator() -> Any:
    if not torch.cuda.is_available():
        return Accelerator(cpu=True, mixed_precision="no")
    native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return Accelerator(mixed_precision="bf16" if native_bf16 else "fp16")


class Learner:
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
        use_quick_dropout(self.network)
        self._accelerator = _accelerator()
        self.network.to(self._accelerator.device)
        self.parameters = {n: p for n, p in self.network.named_parameters() if p.requires_grad}
        self._optimizer = self._accelerator.prepare(self._make_optimizer())

    def _make_optimizer(self) -> torch.optim.Optimizer:
        recipe = self.recipe
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.parameters.items():
            rate = recipe.encoder_rate if name.startswith("encoder.") else recipe.head_rate
            decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
        return torch.optim.AdamW(
            [
                {"params": parameters, "peak_rate": rate, "weight_decay": decay}
                for (rate, decay), parameters in groups.items()
            ],
            betas=(0.9, recipe.beta2),
            fused=True,
        )

    def batches(self, epoch: int) -> list[list[int]]:
        recipe = self.recipe
        return epoch_batches(
            self.sizes,
            batch_size=recipe.batch_size,
            even=recipe.even_batches,
            seed=recipe.seed,
            epoch=epoch,
        )

    def step(self, indices: Sequence[int], *, number: int, rate_factor: float) -> float:
        """Learn from one batch, accumulated from sub-batches, and give its loss."""
        recipe = self.recipe
        torch.manual_seed(int(np.random.default_rng([recipe.seed, number, 1]).integers(2**63)))
        self.network.train()
        self._optimizer.zero_grad()
        total = 0.0
        for group in under_budget(indices, self.sizes, recipe.sub_batch_pieces):
            examples = [self.examples[index] for index in group]
            batch = make_batch([e.pieces for e in examples], self.splitter.settings, recipe.pooling)
            with self._accelerator.autocast():
                tags, spans = self.network.loss(batch, [e.gold for e in examples], recipe.span_loss)
            # The divisors are constants, so a word weighs the same in a batch of any length.
            loss = (spans + recipe.tag_loss_weight * tags / self._mean_words) / recipe.batch_size
            if loss.requires_grad:
                self._accelerator.backward(loss)
            total += loss.item()
        if not math.isfinite(total):
            raise self._diverged(f"the loss became {total} at step {number + 1}")
        if recipe.clip_norm:
            self._accelerator.clip_grad_norm_(self.parameters.values(), recipe.clip_norm)
        for settings in self._optimizer.param_groups:
            settings["lr"] = settings["peak_rate"] * rate_factor
        self._optimizer.step()
        return total

    def _diverged(self, what: str) -> RamuraError:
        return RamuraError(
            f"{what}, so training stopped. Start again with --overwrite and lower rates, such as "
            f"--set encoder_rate={min(self.recipe.encoder_rate / 10, 2e-5):g} "
            f"--set head_rate={min(self.recipe.head_rate / 10, 2e-4):g}"
        )

    def pipeline(self) -> Pipeline:
        return Pipeline(self.network.eval(), self.splitter, self.treebank.scheme, self.recipe.tags)

    def evaluate(self) -> Scores:
        return self.pipeline()._evaluate(self.treebank.dev)

    def weights(self) -> dict[str, Tensor]:
        """The trained parameters. The rest are as the pretrained encoder has them."""
        if not all(parameter.isfinite().all() for parameter in self.parameters.values()):
            raise self._diverged("some weights are no longer finite")
        return {name: value.detach().cpu().clone() for name, value in self.parameters.items()}

    def moments(self) -> dict[str, Tensor]:
        """The optimizer's state, as ``PARAMETER/KEY``."""
        return {
            f"{name}/{key}": value.cpu()
            for name, parameter in self.parameters.items()
            for key, value in self._optimizer.state.get(parameter, {}).items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Take back what ``weights`` and ``moments`` gave."""
        for name, parameter in self.parameters.items():
            if name not in tensors or tensors[name].shape != parameter.shape:
                raise RamuraError(
                    f"the checkpoint does not fit the encoder '{self.recipe.encoder}', which must "
                    "have changed. Start again with --overwrite"
                )
            with torch.no_grad():
                parameter.copy_(tensors[name])
        for full_name, value in tensors.items():
            name, _, key = full_name.partition("/")
            if key:
                parameter = self.parameters[name]
                self._optimizer.state[parameter][key] = value.to(parameter.device, copy=True)
