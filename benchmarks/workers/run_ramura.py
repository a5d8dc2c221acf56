"""Ramura's parsing and training, with the code that its commands run, and the ceilings on them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from protocol import Job, Task, serve

import ramura
from ramura.data.subwords.batch import Batch


def _learner(job: Job, dev_sentences: int | None = None) -> Any:
    from ramura.training.data import prepare
    from ramura.training.learner import Learner
    from ramura.training.recipe import load_recipe
    from ramura.training.sources import open_sources

    changes = {"encoder": job["encoder"]} if job["encoder"] else {}
    recipe = load_recipe(job["recipe"], changes)
    sources = open_sources(job["train"], job["dev"], job["schemes"], separate=True)
    treebank = prepare(sources, recipe)
    return Learner(recipe, replace(treebank, dev=treebank.dev[:dev_sentences]))


def _lower_label_scores(learner: Any, job: Job) -> None:
    """Untrained heads label every span. Lowered as benepar's are, they build ordinary trees."""
    import torch

    network, splitter = learner.network.eval(), learner.splitter
    sentences = list(map(splitter.split, job["warm_up"][:20]))
    with torch.no_grad():
        (chart,) = network.heads.spans.batch_logits(learner._encode(sentences))
        best = chart[:, 1:].amax(-1).topk(int(job["labelled_spans"] * len(sentences)))
        network.heads.spans.output.bias -= best.values[-1]


def make(job: Job) -> Task:
    """A model folder with untrained heads for all of the treebank's labels."""
    from ramura.training.card import Ancestry
    from ramura.training.engine.output import Output
    from ramura.training.engine.state import State
    from ramura.training.saving import save_model

    learner = _learner(job, dev_sentences=2)
    _lower_label_scores(learner, job)
    output = Output(Path(job["model"]), {}, record="ramura.json")
    scored = learner.assess()
    state = State(best_epoch=1, best_scores=scored.details, history=[{"dev": scored.figures}])
    save_model(learner, state, output, Ancestry(learner.recipe.encoder))
    return None, {}


def _warm(job: Job) -> Any:
    pipeline = ramura.load(job["model"], device=job["device"])
    list(pipeline.predict(job["warm_up"][: 20 if job["device"] == "cpu" else None]))
    return pipeline


def parse(job: Job) -> Task:
    pipeline = _warm(job)
    return lambda number: len(list(pipeline.predict(job["rounds"][number]))), {}


def raw(job: Job) -> Task:
    """The sentences of ``parse``, typed as usual, five to a paragraph."""
    pipeline, rounds = _warm(job), []
    for own in job["rounds"]:
        mixed = list(map(ramura.Sentence, Random(0).sample(own, len(own))))
        parts = (mixed[at : at + 5] for at in range(0, len(mixed), 5))
        rounds.append(
            [pipeline._tasks.segmenter.running_text(p, pipeline._scheme)[0] for p in parts]
        )
    pipeline(" ".join(job["warm_up"][0]))

    def run(number: int) -> float:
        list(pipeline.pipe(rounds[number]))
        return len(job["rounds"][number])

    return run, {}


def encoder(job: Job) -> Task:
    """The encoder alone, on batches that are made beforehand."""
    pipeline = _warm(job)
    backend, rounds = pipeline._backend, []
    for sentences in job["rounds"]:
        batches: list[Batch] = []

        def keep(batch: Batch, kept: list[Batch] = batches) -> list[int]:
            kept.append(batch)
            return batch.lengths

        pipeline._models[0].start(sentences, keep)()
        rounds.append(batches)

    def run(number: int) -> float:
        if hasattr(backend, "network"):
            _torch_encoder(backend.network, rounds[number])
        else:
            with ThreadPoolExecutor(backend.workers) as pool:
                list(pool.map(backend._encoder.words, rounds[number]))
        return len(job["rounds"][number])

    return run, {}


def _torch_encoder(network: Any, batches: list[Batch]) -> None:
    import torch
    from torch.nn.attention import sdpa_kernel

    from ramura.model.network import ATTENTION_KERNELS

    with torch.inference_mode(), sdpa_kernel(ATTENTION_KERNELS):
        for batch in batches:
            ids, mask = (torch.from_numpy(a).to(network.device) for a in (batch.ids, batch.mask))
            states = network.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        states[0, 0, 0].item()  # Waits for a GPU.


def _replayed(run: Callable[..., Any], recording: list[Any]) -> Callable[..., Any]:
    """Records the results of ``run`` while ``recording`` is not empty, and then repeats them."""
    results: list[Any] = []
    calls = count()

    def replay(*arguments: Any) -> Any:
        if not recording:
            return results[next(calls) % len(results)]
        results.append(run(*arguments))
        return results[-1]

    return replay


def host(job: Job) -> Task:
    """All but an export's encoder, in one thread. With ``stub_heads``, all but its graphs.

    Each round is all the sentences. Their words have been seen before, in the recording.
    """
    pipeline, recording = _warm(job), [True]
    backend, sentences = pipeline._backend, [one for own in job["rounds"] for one in own]
    backend.workers = 0
    backend._encoder.words = _replayed(backend._encoder.words, recording)
    for session in backend._sessions.values() if job.get("stub_heads") else ():
        session.run = _replayed(session.run, recording)
    list(pipeline.predict(sentences))
    recording.clear()
    return lambda _: sum(1 for _ in pipeline.predict(sentences)), {}


def train(job: Job) -> Task:
    learner = _learner(job)
    batches, steps, size = learner.batches(0), count(), learner.recipe.batch_size

    def step() -> int:
        batch, _ = next(batches)
        learner.step(batch, number=next(steps), rate_factor=0.1)
        return sum(len(learner.examples[index].pieces) for index in batch)

    def run(number: int) -> float:
        return sum(step() for _ in range(job["training_sentences"] // size)) / job["mean_length"]

    step()
    return run, {"batch_size": size}


if __name__ == "__main__":
    serve(make, parse, raw, encoder, host, train)
