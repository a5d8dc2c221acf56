"""The rows of ``speed.py`` for all of Universal Dependencies from raw text, beside Stanza."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from processes import Worker, command, take_turns

import ramura
from ramura.data.schemes.scheme import load_scheme
from ramura.tasks.segmentation.running_text import own_tokens, write_out

PARAGRAPH, WARM_UP = 5, 20


def treebank_file(folder: Path, part: str) -> Path:
    return next(folder.glob(f"*{part}.*"))


def paragraphs(sentences: Sequence[ramura.Sentence]) -> list[str]:
    scheme = load_scheme("ud")
    parts = (sentences[at : at + PARAGRAPH] for at in range(0, len(sentences), PARAGRAPH))
    return [write_out((one, own_tokens(one, scheme)) for one in part).text for part in parts]


def time_pipeline(options: argparse.Namespace, folder: Path) -> dict[str, dict[str, Any]]:
    train, dev, test = (
        list(ramura.read(treebank_file(options.ud, part))) for part in ("train", "dev", "test")
    )
    timed = sorted(test[: options.sentences], key=lambda one: len(one.words))
    # Dealt out by length, so that the rounds are alike, and then put back in the order of the file.
    rounds = [
        sorted(timed[number :: options.rounds], key=lambda one: one.source.line)
        for number in range(options.rounds)
    ]
    job = {
        "device": options.device,
        "texts": list(map(paragraphs, rounds)),
        "counts": list(map(len, rounds)),
        "warm_up_texts": paragraphs(dev[:WARM_UP]),
    }
    workers = {}
    if options.stanza:
        own = (options.stanza_models or folder / "stanza").absolute()
        own.mkdir(parents=True, exist_ok=True)
        for part, sentences in (("train", train), ("dev", dev[:WARM_UP])):
            ramura.write(sentences, own / f"{part}.conllu", format="conllu")
            (own / f"{part}.txt").write_text("\n\n".join(paragraphs(sentences)) + "\n\n", "utf-8")
        peer = job | {"folder": str(own), "multiwords": any(one.multiwords for one in train)}
        Worker("make", peer, options.stanza, "stanza").close()
        for name, charlm in (("Stanza", False), ("Stanza, with character models", True)):
            workers[name] = Worker("text", peer | {"charlm": charlm}, options.stanza, "stanza")
    models = {"Ramura, torch": options.ud_model}
    if options.device == "cpu":
        models["Ramura, ONNX int8"] = folder / "pipeline"
        command("export", options.ud_model, "--int8", "--out", folder / "pipeline")
    for name, model in models.items():
        workers[name] = Worker("text", job | {"model": str(model)})
    return take_turns(workers, options.rounds)
