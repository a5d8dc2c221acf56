"""A first run that needs no data."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from ramura import api
from ramura.cli.display import print_scores
from ramura.corpus.drawing import draw_text

SAMPLE = Path(__file__).parent.parent / "sample"
_TREES_DRAWN = 2


def demo(
    out: Annotated[
        Path, Option(metavar="DIR", help="The model folder; an earlier demo's is replaced.")
    ] = Path("ramura-demo"),
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="A Hugging Face encoder, for MiniLM.")
    ] = None,
) -> None:
    """Train a parser on a small sample, score it, draw trees."""
    from ramura.training.run import train

    print(
        "Training on a small Vietnamese sample that a language model wrote and labelled.\n"
        "It shows the commands at work; its scores say nothing about real text.\n",
        flush=True,
    )
    marker = out / ".demo"
    pipeline = train(
        SAMPLE / "train.mrg",
        dev=SAMPLE / "dev.mrg",
        out=out,
        recipe="fast",
        settings={"batch_size": 8},
        encoder=encoder,
        scheme="viettreebank",
        epochs=12,
        overwrite=marker.exists(),
        resume=not marker.exists(),
    )
    marker.touch()
    shutil.rmtree(out.resolve().with_name(out.resolve().name + ".checkpoint"), ignore_errors=True)
    print("Scores on the sample's test sentences\n")
    print_scores(api.evaluate(pipeline, SAMPLE / "test.mrg").to_dict())
    words = [sentence.words for sentence in api.read(SAMPLE / "test.mrg")][:_TREES_DRAWN]
    for sentence in pipeline.predict(words):
        print(f"\n{' '.join(sentence.words)}\n{draw_text(sentence)}")
    print(
        "\nThat was a model-labelled sample, not a treebank. Parse a sentence with its model:\n"
        f'  echo "Tôi thích cà_phê ." | ramura predict {out}\n'
        "Then train on your own trees:\n"
        "  ramura train train.mrg --dev dev.mrg --recipe fast --out my-model"
    )
