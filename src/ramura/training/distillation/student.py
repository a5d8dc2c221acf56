"""Setting a student up, and one that learns the teacher's predicted annotation as gold."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from safetensors.torch import load_file
from torch import nn

from ramura.data.sentence import Sentence
from ramura.data.subwords.batch import piece_count
from ramura.model.network import Heads
from ramura.model.storage import store
from ramura.model.storage.ensemble import Member
from ramura.tasks.base.task import Tasks, TextTask
from ramura.training.data import Treebank
from ramura.training.distillation.annotation import AnnotatedText
from ramura.training.distillation.soft_student import SoftStudent, Teacher
from ramura.training.examples import Example, trainable_parts
from ramura.training.learner import Learner
from ramura.training.recipe import StudentRecipe

log = logging.getLogger(__name__)

_SMALLEST_SAMPLE = 3_000


def sample_size(gold: int) -> int:
    """How many sentences of text to use beside so many gold ones, at least, if there are enough."""
    return max(gold, _SMALLEST_SAMPLE)


def epoch_sizes(gold: int, text: int, recipe: StudentRecipe) -> tuple[int, int]:
    """How many times an epoch has each gold sentence, and how many sentences of text it has."""
    part = min(text, max(math.ceil(text / recipe.text_epochs), sample_size(gold)))
    wanted = round(part * recipe.gold_share / (1 - recipe.gold_share))
    return max(1, math.ceil(wanted / gold)), part


class Student(Learner):
    """An epoch has all of the gold data and the next part of the text.

    So dev is scored several times in a pass over a large text, and only one part is in memory.
    """

    def __init__(self, recipe: StudentRecipe, treebank: Treebank, text: AnnotatedText) -> None:
        # Only the embeddings of subwords that the learner sees at the start are trained.
        super().__init__(recipe, replace(treebank, text=[Sentence(tuple(sorted(text.words)))]))
        gold = [self._example(part) for one in treebank.train for part in trainable_parts(one)]
        repeats, self._part_size = epoch_sizes(len(gold), len(text), recipe)
        self._gold, self._annotated, self._loaded = gold * repeats, text, 0
        self._originals = first = self._epoch_examples(0)
        self._mean_words = sum(len(one.pieces) for one in first) / len(first)
        self.epoch_steps = math.ceil(len(first) / recipe.batch_size)
        self.epoch_pieces = sum(piece_count(one.pieces, self.splitter.settings) for one in first)
        self.slow_advice = "Use a GPU, or less --text"
        log.info(
            "each epoch has the %d gold sentences %s, and %d of the teacher's %d",
            *(len(gold), f"{repeats} times" if repeats > 1 else "once", self._part_size, len(text)),
        )
        if 0 < recipe.no_dropout_ratio * len(gold) <= len(text):
            log.info("there is enough text to train without dropout")
            self._stop_dropout()
        if (seen := self._part_size * recipe.epochs) < len(text):
            log.warning(
                "%d epochs reach only %d%% of the text; all of it takes --epochs %d",
                *(recipe.epochs, 100 * seen // len(text), math.ceil(len(text) / self._part_size)),
            )

    def _stop_dropout(self) -> None:
        """Letter features are still hidden at random, for the sake of unseen words."""
        self._word_dropout = 0.0
        for name, module in self.network.named_modules():
            if isinstance(module, nn.Dropout) and not name.startswith("heads.letters."):
                module.p = 0.0

    def _epoch_examples(self, epoch: int) -> list[Example]:
        part = map(
            self._example, self._annotated.sentences(epoch * self._part_size, self._part_size)
        )
        # A few sentences may be skipped, and every epoch must have the same number of steps.
        return [*self._gold, *islice(cycle(part), self._part_size)]

    def batches(self, epoch: int) -> Iterator[tuple[list[int], int]]:
        if epoch != self._loaded:
            self._originals = self.examples = []  # Free the last part before reading the next.
            self._originals, self._loaded = self._epoch_examples(epoch), epoch
        return super().batches(epoch)


def make_student(
    recipe: StudentRecipe,
    treebank: Treebank,
    teachers: Sequence[Member],
    shards: Path | None,
    workspace: Path,
) -> Learner:
    """``shards`` is the folder of the annotated text, if there is any."""
    first = teachers[0]
    text = AnnotatedText(shards, treebank, recipe.tags) if shards else None
    if text:
        treebank = _with_sample(treebank, text, first.metadata.tasks)
    student: Learner
    if text and recipe.targets == "predicted":
        student = Student(recipe, treebank, text)
    else:
        more = list(text.sentences(0, len(text))) if text else ()
        student = SoftStudent(recipe, replace(treebank, text=more))
        sentences = [example.sentence.words for example in student.examples]
        student.learn_from([Teacher(*one, sentences, workspace) for one in teachers])
    if recipe.targets == "soft" or recipe.encoder == str(first.folder / store.ENCODER):
        _copy_fitting_heads(first.folder, student.network.heads)
    return student


def _copy_fitting_heads(teacher: Path, heads: Heads) -> None:
    shapes = {name: weight.shape for name, weight in heads.state_dict().items()}
    theirs = load_file(teacher / store.HEADS).items()
    heads.load_state_dict({n: w for n, w in theirs if shapes.get(n) == w.shape}, strict=False)


def _with_sample(treebank: Treebank, text: AnnotatedText, taught: Tasks) -> Treebank:
    """Collect labels from the teacher's sentences too, since the treebank may lack some.

    The student's segmenter also learns from that sample of the sentences.
    """
    sample = list(text.sentences(0, sample_size(len(treebank.train))))
    gold, dev = treebank.for_segmenter
    # Only sentences that the teacher cut from raw text can teach a segmenter.
    running = [*gold, *(one for one in sample if one.offsets)]
    tasks = Tasks()
    for name, task in treebank.tasks.items():
        segments = isinstance(task, TextTask)
        sentences = running if segments else [*treebank.train, *sample]
        new = task.learn(sentences, treebank.scheme, task.options, taught.get(name)) or task
        # The teacher's mistakes must not cost the segmenter a rule that the gold words support.
        tasks[name] = new.extended(task) if segments else new
    return replace(treebank, tasks=tasks, for_segmenter=(running, dev))
