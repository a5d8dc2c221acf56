"""A tagger or parser in training."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from random import Random
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from ramura.data.schemes.scheme import Spelling
from ramura.data.sentence import Sentence
from ramura.data.subwords.batch import make_batch, piece_count, under_budget
from ramura.data.subwords.splitter import Splitter, WordPieces
from ramura.model.encoders.layers import layer_of
from ramura.model.encoders.loading import load_pretrained, usable_window
from ramura.model.network import Network
from ramura.model.storage.ensemble import Member
from ramura.model.storage.metadata import Architecture, Metadata
from ramura.model.weights import copy_heads
from ramura.pipeline.annotator import Annotator
from ramura.pipeline.batches import Batcher, buffers
from ramura.pipeline.evaluation import evaluate_raw, evaluate_words
from ramura.pipeline.loading import load_splitter
from ramura.pipeline.pipeline import Pipeline
from ramura.pipeline.torch_backend import TorchBackend
from ramura.scoring.totals import Scores
from ramura.support.errors import RamuraError, is_out_of_memory
from ramura.tasks.base.head import Encoded
from ramura.tasks.base.prediction import Request
from ramura.tasks.base.task import (
    MAX_PARSE_WORDS,
    Augmentation,
    Task,
    Tasks,
    TextExamples,
    TextTask,
    WordTask,
)
from ramura.training.data import Treebank
from ramura.training.dev_scores import dev_record, named_figures
from ramura.training.engine import distributed
from ramura.training.engine.embeddings import train_used_rows
from ramura.training.engine.loop import Assessment
from ramura.training.engine.optimizer import Optimizer
from ramura.training.examples import Example, augmented, epoch_batches, trainable_parts
from ramura.training.recipe import Recipe, load_recipe
from ramura.training.thinning import thin

log = logging.getLogger(__name__)

_CALIBRATION_WORDS = 30_000
# With fewer dev sentences than this, the log gives each score's interval.
_SMALL_DEV = 500
_INNER_SPACES = {"auto": None, "space": " ", "underscore": "_"}


class Learner:
    """What ``loop.Trainee`` asks for, on one treebank or several."""

    def __init__(self, recipe: Recipe, treebank: Treebank, start: Member | None = None) -> None:
        """With ``start``, the recipe's encoder is that model's, and its heads are copied too."""
        self.given_recipe, self.treebank, self.start = recipe, treebank, start
        self.recipe = recipe = recipe.sized(treebank.epoch_sentences())
        self._treebanks = treebanks = treebank.with_others()
        torch.manual_seed(recipe.seed)
        encoder: Any
        encoder, self.tokenizer = load_pretrained(recipe.encoder, layers=recipe.encoder_layers)
        self.splitter = (
            load_splitter(*start)
            if start
            else Splitter.for_training(
                self.tokenizer,
                spelling=_joint_spelling([own.scheme.spelling for own in treebanks]),
                words=(word for own in treebanks for one in own.train for word in one.words),
                window=usable_window(encoder),
                inner_space=_INNER_SPACES[recipe.inner_space],
            )
        )
        if recipe.plain_typing:
            words = [one.words for own in treebanks for one in own.train]
            self.splitter = self.splitter.with_typography(words)
        settings = self.splitter.settings
        tasks = Tasks.merged(own.tasks for own in treebanks)
        self._annotators = tasks.annotators
        # Treebanks that share a task see the same data for it, so any one of them will do.
        self._owners = {task.key: own for own in treebanks for task in own.tasks.with_heads}
        self._own_keys = {own.name: {task.key for task in own.tasks.values()} for own in treebanks}
        self._originals: list[Example] = []
        self._augmentations: dict[str | None, list[Augmentation]] = {}
        for own in treebanks:
            sentences = [part for one in (*own.train, *own.text) for part in trainable_parts(one)]
            self._originals += list(map(self._example, sentences)) * own.repeats
            found = (task.augmentation(sentences) for task in own.tasks.annotators)
            self._augmentations[own.name] = list(filter(None, found))
        self._augmentations[None] = self._augmentations[treebank.name]  # For a teacher's text.
        self.examples = self._originals
        self._budget, self._word_dropout = recipe.sub_batch_pieces, recipe.word_dropout
        self.sizes = [piece_count(example.pieces, settings) for example in self.examples]
        self._mean_words = sum(len(one.pieces) for one in self.examples) / len(self.examples)
        self.epoch_steps = -(-len(self.examples) // recipe.batch_size)
        self.epoch_pieces = sum(self.sizes)
        used = {piece for example in self.examples for word in example.pieces for piece in word}
        mask = getattr(self.tokenizer, "mask_token_id", None)
        rows = encoder.get_input_embeddings().weight.shape[0]
        self._mask = settings.unknown if mask is None or mask >= rows else mask
        if recipe.word_dropout:
            used.add(self._mask)
        self._segmenters = tasks.text_heads
        self._texts = list(map(self._running_text, self._segmenters))
        used.update(*(examples.pieces() for examples in self._texts))
        if max(used) >= rows:
            raise RamuraError(f"the tokenizer of '{recipe.encoder}' does not belong to its model")
        thin(encoder, recipe, self.splitter, (one for own in treebanks for one in own.train))
        train_used_rows(encoder, used | {*settings.opening, *settings.closing})
        if not recipe.encoder_rate:
            encoder.requires_grad_(False)
        if recipe.head_seed:
            torch.manual_seed(Random(f"{recipe.seed} head {recipe.head_seed}").getrandbits(32))
        self.network = Network(encoder, recipe.part(Architecture), tasks)
        if start:
            copy_heads(start.folder, self.network, [p for own in treebanks for p in own.origins])
        running_words = (word for one in treebank.train for word in one.words)
        self._new_embeddings: list[Tensor] = []
        if recipe.new_language_rate and self.splitter.is_new_language(running_words):
            self._new_embeddings = list(encoder.get_input_embeddings().parameters())
            if recipe.encoder_rate and not start and "dependencies" in tasks:
                log.info("the encoder seems not to know this language: try --recipe new-language")
        self.optimizer = Optimizer(self.network, recipe, self._rate_key, self._rate_scale)
        self.slow_advice = "Use a GPU or fewer --epochs"
        if recipe.encoder != load_recipe("fast").encoder:
            self.slow_advice += ", or --recipe fast, whose encoder is several times quicker"

    def _running_text(self, task: TextTask) -> TextExamples:
        own = self._owners[task.key]
        return task.examples(own.for_segmenter[0], own.scheme, self.splitter)

    def _rate_key(self, name: str) -> str:
        if any(self.network.get_parameter(name) is one for one in self._new_embeddings):
            return "new_language_rate"
        return "encoder_rate" if name.startswith("encoder.") else "head_rate"

    def _rate_scale(self, name: str) -> float:
        """Each encoder layer learns at ``layer_decay`` times the rate of the one above it."""
        encoder = self.network.encoder
        if self._rate_key(name) != "encoder_rate":
            return 1.0
        depth = encoder.config.num_hidden_layers - layer_of(encoder, name.removeprefix("encoder."))
        return self.recipe.layer_decay**depth

    def _example(self, sentence: Sentence) -> Example:
        targets = [task.target(self._owners[task.key].view(sentence)) for task in self._annotators]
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
        windows = [one.for_step(self.recipe.seed, number, self.epoch_steps) for one in self._texts]
        while True:
            groups = list(under_budget(distributed.shard(batch), self.sizes, self._budget))
            losses = [partial(self._loss, group) for group in groups]
            divisible = [len(group) * self.sizes[group[-1]] for group in groups if group[1:]]
            for task, all_windows in zip(self._segmenters, windows, strict=True):
                gaps = sum(len(pieces) - 1 for pieces, _ in all_windows)
                own = distributed.shard(all_windows)
                sizes = [piece_count(pieces, settings) for pieces, _ in own]
                parts = list(under_budget(range(len(own)), sizes, self._budget))
                losses += [partial(self._text_loss, task, [own[i] for i in p], gaps) for p in parts]
                divisible += [len(part) * sizes[part[-1]] for part in parts if part[1:]]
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
            vectors = self._seen_by(task, encoded, group)
            total = total + sum(self._terms(task, vectors, targets, group).values()) / divisor
        return total / self.recipe.batch_size

    def _seen_by(self, task: Task, encoded: Encoded, group: Sequence[int]) -> Encoded:
        """A sentence trains the encoder only through its own treebank's heads.

        Otherwise a shared column, such as UPOS, would weigh once for each variant of its task.
        """
        names = [self.examples[index].sentence.treebank or self.treebank.name for index in group]
        if all(own := [task.key in self._own_keys[name] for name in names]):
            return encoded
        grid, words, lengths = encoded
        of_rows = torch.tensor(own)
        of_words = of_rows.repeat_interleave(torch.tensor(lengths))
        grid = torch.where(of_rows.to(grid.device)[:, None, None], grid, grid.detach())
        words = torch.where(of_words.to(grid.device)[:, None], words, words.detach())
        return Encoded(grid, words, lengths)

    def _terms(
        self, task: WordTask, encoded: Encoded, targets: list[Any], group: Sequence[int]
    ) -> dict[str, Tensor]:
        return self.network.heads.of(task).loss(encoded, targets)

    def _text_loss(
        self, task: Task, windows: Sequence[tuple[WordPieces, Any]], gaps: int
    ) -> Tensor:
        """These windows' part of a segmenter's mean loss over all the ``gaps`` of the step."""
        pieces, targets = zip(*windows, strict=True)
        terms = self.network.heads.of(task).loss(self._encode(pieces, task.encoder_layers), targets)
        return torch.stack(list(terms.values())).sum() / gaps

    def pipeline(
        self,
        reload: Callable[[], Pipeline] | None = None,
        treebank: Treebank | None = None,
        saved: Metadata | None = None,
        *,
        exact: bool = True,
    ) -> Pipeline:
        """The model as it stands, answering as the main treebank or as another."""
        own, known = treebank or self.treebank, [saved] if saved else []
        model = self._model(exact=exact)
        return Pipeline([model], own.tasks, own.scheme, self.recipe.tags, reload, known)

    def _model(self, *, exact: bool) -> Batcher:
        """If not ``exact``, a CPU that trains in bfloat16 also predicts in it, which is quicker."""
        backend = TorchBackend(self.network, cpu_bfloat16=self.optimizer.cpu_bfloat16 and not exact)
        return Batcher(backend, self.splitter)

    def calibrate(self) -> None:
        """Fit each treebank's probabilities on its dev, and layers that it lacks on the others'."""
        for own in self._treebanks if any(own.dev for own in self._treebanks) else ():
            covered = {name for one in own.dev for name in one.layers()}
            lacking = set(own.tasks.layers) - covered
            others = (own.view(one) for other in self._treebanks for one in other.dev)
            borrowed = (one.with_layers(lacking) for one in others)
            sample = _sample(own.dev) + _sample(one for one in borrowed if one.layers())
            fitted = distributed.on_main_process(partial(self._fit, own.tasks.annotators, sample))
            kept = {name: {**own.tasks[name].calibration, **new} for name, new in fitted.items()}
            own.tasks = own.tasks.calibrated(kept)

    def _fit(
        self, tasks: Sequence[WordTask], sample: list[Sentence]
    ) -> dict[str, dict[str, float]]:
        return Annotator([self._model(exact=False)], tasks, Request()).calibrations(sample)

    def assess(self, *, exact: bool = False) -> Assessment:
        """The mean over the treebanks picks the best epoch. With no dev data, the last is kept."""
        each = {own.name: self.score(own, exact=exact) for own in self._treebanks}
        main_figures = {task.main_figure for task in self._annotators}
        means = []
        for scores in each.values():
            if figures := scores._headlines():
                main = [value for name, value in figures.items() if name in main_figures]
                means.append(mean(main or figures.values()))
        record = dev_record(each)
        shown = named_figures(record)
        small = min(scores.sentences for scores in each.values()) < _SMALL_DEV
        intervals = {name: (low, high) for name, (_, low, high) in shown.items() if small}
        figures = {name: value for name, (value, _, _) in shown.items()}
        return Assessment(mean(means or [0]), figures, record, intervals)

    def score(self, treebank: Treebank, *, exact: bool = True) -> Scores:
        """On the treebank's dev data: the segmenter on its text, and all else on its gold words."""
        if not treebank.dev:
            return Scores("")
        pipeline = self.pipeline(treebank=treebank, exact=exact)
        scores = evaluate_words(pipeline, treebank.dev)
        if pipeline.segments and (dev := treebank.for_segmenter[1]):
            raw = evaluate_raw(pipeline, dev, annotate=False)
            scores.segmentation = raw.segmentation
            scores.by_sentence = raw.by_sentence | scores.by_sentence
        return scores


def _sample(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Those that can be parsed, or a seeded sample if they are many."""
    given = list(sentences)
    usable = [s for s in Random(0).sample(given, len(given)) if len(s.words) <= MAX_PARSE_WORDS]
    return next(buffers(usable, lambda one: len(one.words), _CALIBRATION_WORDS))


def _joint_spelling(spellings: Sequence[Spelling]) -> Spelling:
    """The encoder has one spelling for all treebanks. Where they clash, the earlier one wins."""
    joint = spellings[0]
    for other in spellings[1:]:
        joint = Spelling(
            joiner=joint.joiner or other.joiner,
            escapes={**other.escapes, **joint.escapes},
            replace={**other.replace, **joint.replace},
        )
    return joint
