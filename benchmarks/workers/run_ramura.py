"""Ramura's parsing and training, with the code that its commands run."""

from itertools import count

from protocol import TRAINING_SENTENCES, Job, Round, mean_length, round_of, serve

from ramura.corpus.reader import Reader
from ramura.corpus.scheme import load_scheme
from ramura.training.data import prepare
from ramura.training.embeddings import restore_table
from ramura.training.learner import Learner
from ramura.training.recipe import load_recipe


def untrained(job: Job) -> Learner:
    recipe, files = load_recipe(job["recipe"]), (job["train_file"], job["dev_file"])
    return Learner(recipe, prepare(*map(Reader, files), load_scheme("penn"), recipe))


def parse(job: Job) -> tuple[Round, str]:
    learner = untrained(job)
    restore_table(learner.network.encoder)
    pipeline = learner.pipeline()
    list(pipeline.predict(one["words"] for one in job["dev"][:50]))

    def run(number: int) -> float:
        sentences = round_of(job["test"], job, number)
        return len(list(pipeline.predict(one["words"] for one in sentences)))

    return run, ""


def train(job: Job) -> tuple[Round, str]:
    learner = untrained(job)
    batches, steps = learner.batches(0), count()

    def step() -> int:
        batch, _ = next(batches)
        learner.step(batch, number=next(steps), rate_factor=0.1)
        return sum(len(learner.examples[index].pieces) for index in batch)

    def run(number: int) -> float:
        words = sum(step() for _ in range(TRAINING_SENTENCES // learner.recipe.batch_size))
        return words / mean_length(job)

    step()
    return run, f"batches of {learner.recipe.batch_size}"


serve(parse=parse, train=train)
