"""A first run that needs no data."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from ramura.cli.score_tables import print_scores
from ramura.render.outline import draw_text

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
    """Train a parser on a small sample, and report on it."""
    from ramura.analysis.inputs import AnalysisInputs, Options, SavedModel
    from ramura.reports.contents import report_sections
    from ramura.reports.page import write_page
    from ramura.training.run import train

    print(
        "Training on a small Vietnamese sample that a language model wrote and labelled.\n"
        "It shows the commands at work; its scores say nothing about real text.\n",
        flush=True,
    )
    marker = out / ".demo"
    train(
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
    model = SavedModel(out)
    inputs = AnalysisInputs(SAMPLE / "test.mrg", models=[model], train=SAMPLE / "train.mrg")
    inputs.add("demo", None, model)
    print("Scores on the sample's test sentences\n")
    print_scores(inputs.systems["demo"].scores.to_dict())
    for sentence in inputs.systems["demo"].sentences[:_TREES_DRAWN]:
        print(f"\n{' '.join(sentence.words)}\n{draw_text(sentence)}")
    title = "Ramura's demo, on a model-labelled sample"
    write_page(title, report_sections(inputs, Options()), out / "report.html")
    print(f"\nOpen {out / 'report.html'} to see where the model fails.")
    print(
        "\nThat was a model-labelled sample, not a treebank. Parse a sentence with its model:\n"
        f'  echo "Tôi thích cà phê." | ramura predict {out}\n'
        "Then train on your own trees:\n"
        "  ramura train train.mrg --dev dev.mrg --recipe fast --out my-model"
    )


COMMANDS = [demo]
