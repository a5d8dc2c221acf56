"""A student that learns its teachers' distributions as well as the annotation."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ramura.model.storage.metadata import Metadata
from ramura.pipeline.batches import Batcher
from ramura.pipeline.loading import load_splitter
from ramura.pipeline.torch_backend import TorchBackend
from ramura.tasks.base.head import Encoded
from ramura.tasks.base.task import WordTask
from ramura.training.data import Treebank
from ramura.training.engine.progress import Meter
from ramura.training.learner import Learner
from ramura.training.recipe import StudentRecipe

log = logging.getLogger(__name__)

_SENTENCES_AT_ONCE = 1000


class Teacher:
    """The teacher's encoder reads each sentence once, and is then dropped.

    Its word vectors wait in a nameless file in ``workspace``, and its heads score them on demand:
    the scores of all spans would be far larger.
    """

    def __init__(
        self, folder: Path, metadata: Metadata, sentences: Sequence[Sequence[str]], workspace: Path
    ) -> None:
        backend = TorchBackend.load(folder, metadata, None)
        splitter, network = load_splitter(folder, metadata), backend.network
        self.heads = network.heads.requires_grad_(False)
        self._borders = np.cumsum([0, *(len(words) + 2 for words in sentences)])

        log.info("the teacher is reading %d sentences", len(sentences))
        batcher = Batcher(backend, splitter)
        meter = Meter(done=0, total=len(sentences), slow_advice=None)
        workspace.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=workspace) as file, meter.shown():
            for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
                some = sentences[first : first + _SENTENCES_AT_ONCE]
                vectors = batcher.start(some, backend.vectors)()
                file.writelines(one.astype(np.float16).tobytes() for one in vectors)
                meter.advance(len(some), "teacher")
            file.flush()
            self._vectors = np.memmap(file, np.float16, "r").reshape(self._borders[-1], -1)

    def encoded(self, sentences: Sequence[int]) -> Encoded:
        device = next(self.heads.parameters()).device
        rows = [
            torch.from_numpy(self._vectors[slice(*self._borders[i : i + 2])].astype(np.float32))
            for i in sentences
        ]
        words = torch.cat([row[1:-1] for row in rows]).to(device)
        grid = pad_sequence(rows, batch_first=True).to(device)
        return Encoded(grid, words, [len(row) - 2 for row in rows])


class SoftStudent(Learner):
    """Distributions are over words and spans, so the two models need not share a tokenizer."""

    recipe: StudentRecipe
    _teachers: Sequence[Teacher]

    def __init__(self, recipe: StudentRecipe, treebank: Treebank) -> None:
        super().__init__(recipe, treebank)
        self.slow_advice = "Use a GPU, fewer --epochs, or less --text"

    def learn_from(self, teachers: Sequence[Teacher]) -> None:
        """The teachers must have read the sentences of ``examples``, in that order."""
        self._teachers = teachers

    def _terms(
        self, task: WordTask, encoded: Encoded, targets: list[Any], group: Sequence[int]
    ) -> dict[str, Tensor]:
        """A term that the head cannot distil is learnt from the gold annotation alone."""
        temperature, share = self.recipe.temperature, self.recipe.teacher_share
        head, terms = self.network.heads.of(task), super()._terms(task, encoded, targets, group)
        taught = [(one.heads.of(task), one.encoded(group)) for one in self._teachers]
        each = [own.batch_logits(vectors) for own, vectors in taught]
        theirs = [torch.stack(logits).mean(0) / temperature for logits in zip(*each, strict=True)]
        ours = [logits / temperature for logits in head.batch_logits(encoded)]
        for name, loss in head.divergence(ours, theirs, encoded.lengths).items():
            # Softening shrinks gradients by the square of the temperature.
            terms[name] = (1 - share) * terms.get(name, 0) + share * temperature**2 * loss
        if self.recipe.hidden_loss_weight and task is self._annotators[0]:
            # This term belongs to no task, so it joins the first, and is scaled as a loss per word.
            scale = 1 if head.loss_per_word else 1 / self._mean_words
            errors = torch.stack([similarity_error(encoded, vectors) for _, vectors in taught])
            terms["hidden"] = self.recipe.hidden_loss_weight * scale * errors.mean()
        return terms


def similarity_error(student: Encoded, teacher: Encoded) -> Tensor:
    """The squared differences between two models' cosines of the words in a sentence.

    It is a mean over each word's partners, and a sum over words. The models' widths may differ.
    """

    def cosines(encoded: Encoded) -> list[Tensor]:
        unit = torch.nn.functional.normalize(encoded.words.float(), dim=-1)
        return [words @ words.T for words in unit.split(encoded.lengths)]

    pairs = zip(cosines(student), cosines(teacher), strict=True)
    return torch.stack([(ours - theirs).square().mean(1).sum() for ours, theirs in pairs]).sum()
