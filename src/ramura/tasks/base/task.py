"""What a task tells the rest of Ramura. See ``docs/extending.md``."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

from pydantic import Field

from ramura.data.schemes.scheme import Scheme, TagLevel
from ramura.data.sentence import Sentence
from ramura.data.text.passages import Passage
from ramura.support.settings import Settings
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits, Request

if TYPE_CHECKING:
    from ramura.data.subwords.splitter import Splitter, WordPieces
    from ramura.tasks.base.head import Head

# A longer sentence is cut into parts for training, and only tasks that label words learn from it.
MAX_TRAINING_WORDS = 1_000
# A longer sentence is labelled in windows, and gets no structure over its words.
MAX_PARSE_WORDS = 2_000
# As a number of encoder layers, more than any encoder has.
ALL_LAYERS = 1_000
# The target of a word that has no gold label.
IGNORED = -100

Label = TypeVar("Label")
Decoded = Sequence[tuple[Logits, Drafts]]
"""Batches of annotated sentences: one task's logits, and the answers of all tasks."""
GivenProbabilities = Mapping[str, Sequence[tuple[float | None, ...] | None]]
"""By layer and then by sentence. ``None`` stands for a blank value, or for a missing layer."""


class Task(Settings):
    """One thing that a model has learnt. Its fields, such as its labels, are saved with the model.

    Only ``make_head`` may import torch, so that an exported model runs without it.
    """

    name: ClassVar[str]
    head_name: ClassVar[str]
    """The name of the head's weights in saved files."""
    shape_keys: ClassVar[tuple[str, ...]] = ()
    """The options that decide the shape of the head, and so cannot change once it is trained."""

    options: Settings
    """The task's own recipe keys. A subclass gives this field its own type."""
    calibration: Mapping[str, float] = {}
    """What ``calibrate`` found. An ensemble uses its members' mean of each value."""
    ensemble: tuple[Mapping[str, float], ...] = Field(default=(), exclude=True)
    """In an ensemble, each member's own calibration. It is not saved."""
    variant: int = 0
    """Treebanks that disagree each have their own variant of a task, with its own head."""

    @property
    def key(self) -> str:
        """Tells the task from all others of its model, and from its other variants."""
        return numbered(self.name, self.variant)

    @property
    def encoder_layers(self) -> int:
        """A segmenter's head can stand on this many of the encoder's layers, and no others."""
        return 0

    @classmethod
    def options_type(cls) -> Any:
        return cls.model_fields["options"].annotation

    @classmethod
    @abstractmethod
    def learn(
        cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any, teacher: Self | None
    ) -> Self | None:
        """The task with the labels of the training sentences, or of the teacher if there is one.

        ``None`` if the options turn the task off, or the sentences cannot teach it.
        """

    def extended(self, new: Self) -> Self:
        """For training on from a model: this task's labels, then those that only ``new`` has.

        The old labels keep their rows in the head. By default there are no labels to add.
        """
        return new

    @abstractmethod
    def make_head(self, width: int, hidden: int) -> "Head":
        """An untrained head over word vectors of ``width``, with ``hidden`` units in a layer."""

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        """What the task learns from beyond words, tags and tree. A resumed run compares it."""
        return []


def numbered(name: str, number: int) -> str:
    return f"{name}-{number}" if number else name


def union(old: Iterable[Label], new: Iterable[Label]) -> tuple[Label, ...]:
    return tuple(dict.fromkeys((*old, *new)))


class Augmentation(NamedTuple):
    """In each epoch, ``change`` replaces this ``share`` of the training sentences."""

    share: float
    change: Callable[[Sentence, Random], Sentence]
    key: str
    """The recipe key that sets the share."""


class WordTask(Task):
    """A task that annotates a sentence whose words are known."""

    labels_words: ClassVar[bool] = False
    """True if each layer has a value for each word, so that windows of a long sentence can be
    predicted apart and joined."""
    decoding_rank: ClassVar[int] = 10
    """Tasks decode in this order, and each can read the answers of those before it."""
    main_figure: ClassVar[str | None] = None
    """The headline score that picks the best epoch. If no task names one, all scores count."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The tag columns that the task predicts."""
        return ()

    @property
    def layers(self) -> tuple[str, ...]:
        """All that the task predicts, named as in ``Sentence.layers``."""
        return self.columns

    def labels(self) -> object:
        """What the models of an ensemble must agree on."""
        return self.model_dump_json(exclude={"options", "calibration", "variant"})

    @classmethod
    def prepare_gold(
        cls, cleaned: Sentence, raw: Sentence, scheme: Scheme, level: TagLevel, options: Any
    ) -> Sentence:
        """The cleaned training sentence, with whatever the task needs from the raw one."""
        return cleaned

    @abstractmethod
    def target(self, sentence: Sentence) -> Any:
        """The gold annotation as the head's loss takes it, or ``None`` if the sentence has none."""

    def can_score(self, sentence: Sentence) -> bool:
        return self.target(sentence) is not None

    def augmentation(self, sentences: Sequence[Sentence]) -> Augmentation | None:
        return None

    @classmethod
    def check(cls, learnt: Self | None, request: Request) -> None:
        """Raise ``UsageError`` if the request needs more of this task than the model has learnt."""

    @abstractmethod
    def decode(self, logits: Logits, drafts: Drafts) -> None:
        """Write the answers for a batch into its drafts. This runs in a worker thread."""

    def leave_unparsed(self, drafts: Drafts) -> None:
        """Write a structure for the one sentence of the drafts, which is empty or overlong."""

    def given_probabilities(self, logits: Logits, drafts: Drafts) -> GivenProbabilities:
        """The calibrated probability of each value that the sentences had in the input."""
        return {}

    def calibrate(self, dev: Decoded) -> dict[str, float]:
        """The values, such as temperatures, that make the task's probabilities true on dev."""
        return {}


class TextExamples(Protocol):
    def pieces(self) -> set[int]:
        """Every subword that the examples can hold."""

    def for_step(self, seed: int, number: int, steps: int) -> Sequence[tuple["WordPieces", Any]]:
        """Windows of text with their targets, for a step in epochs of so many ``steps``."""


RunWindows = Callable[[list["WordPieces"]], list[Logits]]
"""Gives one head's logits for each of some windows of text."""


class TextModel(NamedTuple):
    """What a segmenter needs of the model that it belongs to."""

    splitter: "Splitter"
    run: Callable[[Task, list["WordPieces"]], list[Logits]]
    """Gives the logits of a task's head for each window."""


class TextTask(Task):
    """A task that splits raw text into sentences and words, in an encoder pass of its own."""

    @property
    def rereading(self) -> "TextTask | None":
        """A second head, which runs in passes of its own, and is saved as part of this task."""
        return None

    @property
    def heads(self) -> list["TextTask"]:
        return [self, self.rereading] if self.rereading else [self]

    @classmethod
    @abstractmethod
    def adapt_scheme(cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any) -> Scheme:
        """The scheme, with what the training sentences show about how their words are typed."""

    @abstractmethod
    def examples(
        self, sentences: Sequence[Sentence], scheme: Scheme, splitter: "Splitter"
    ) -> TextExamples:
        """The sentences as running text to train on."""

    @abstractmethod
    def split(
        self, passages: Sequence[Passage], scheme: Scheme, model: TextModel
    ) -> Iterator[list[Sentence]]:
        """The sentences of each passage, in words."""

    @abstractmethod
    def split_tokens(
        self, sentences: Sequence[Sentence], scheme: Scheme, model: TextModel
    ) -> list[Sentence]:
        """Bare sentences in which a token may stand for several words, with those words."""

    @abstractmethod
    def running_text(self, gold: Sequence[Sentence], scheme: Scheme) -> tuple[str, list[Sentence]]:
        """Gold sentences as one text, and the same sentences with their offsets in it."""

    @abstractmethod
    def units(self, words: set[str], scheme: Scheme) -> set[str]:
        """The strings that the encoder is shown when these words stand in raw text."""


class Tasks(dict[str, Task]):
    """The tasks that answer for one treebank, by name, in the registry's order."""

    @classmethod
    def merged(cls, each: Iterable["Tasks"]) -> "Tasks":
        """Every variant that any of several treebanks has, by ``key``."""
        return cls({task.key: task for tasks in each for task in tasks.values()})

    @property
    def segmenter(self) -> TextTask | None:
        return next(iter(self.segmenters), None)

    @property
    def segmenters(self) -> list[TextTask]:
        return [task for task in self.values() if isinstance(task, TextTask)]

    @property
    def text_heads(self) -> list[TextTask]:
        """The segmenters, each followed by its second head if it has one."""
        return [head for task in self.segmenters for head in task.heads]

    @property
    def with_heads(self) -> list[Task]:
        """Each task, and each second head of a segmenter."""
        return [*self.annotators, *self.text_heads]

    @property
    def annotators(self) -> list[WordTask]:
        return [task for task in self.values() if isinstance(task, WordTask)]

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(layer for task in self.annotators for layer in task.layers)

    def calibrated(self, values: Mapping[str, Mapping[str, float]]) -> "Tasks":
        """A copy in which the tasks that ``values`` names have those calibrations."""
        new = {name: self[name].model_copy(update={"calibration": v}) for name, v in values.items()}
        return Tasks({**self, **new})
