"""Setting a student up to learn from its teachers, by either kind of target."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file

from ramura.model.network import Heads
from ramura.model.storage import store
from ramura.model.storage.ensemble import Member
from ramura.tasks.base.task import Tasks, TextTask
from ramura.training.data import Treebank
from ramura.training.distillation.annotation import AnnotatedText
from ramura.training.distillation.soft_student import SoftStudent, Teacher
from ramura.training.distillation.student import Student, sample_size
from ramura.training.learner import Learner
from ramura.training.recipe import StudentRecipe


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
        tasks[name] = task.extended(new) if segments else new
    return replace(treebank, tasks=tasks, for_segmenter=(running, dev))
