"""Rebuild a ready model from public sources.

    python models/rebuild.py en|vi|ro [--work DIR]

It downloads the data, trains a teacher and then a student, exports the student, tunes and scores
it, and puts it in its place with its card. After a stop, the same command goes on.
"""

import argparse
import shutil
from pathlib import Path
from typing import NamedTuple

import card
import data
import label_biases

import ramura
from ramura.model.storage import hub, store
from ramura.support.files import megabytes, whole_folder
from ramura.support.messages import shown

HERE = Path(__file__).parent
MOST_MEGABYTES = 25


class Ready(NamedTuple):
    language: str
    licence: str
    """An SPDX name, which follows the strictest of the data's licences."""
    pieces: int
    """The subwords that fit in the size."""


MODELS = {
    "en": Ready("English", "CC-BY-SA-4.0", 13_300),
    "vi": Ready("Vietnamese", "CC-BY-NC-SA-4.0", 22_000),
    "ro": Ready("Romanian", "CC-BY-SA-4.0", 20_000),
}


def with_all_layers(treebanks: list[Path], teacher: Path, folder: Path) -> list[Path]:
    """Each treebank keeps its own annotation, and the teacher adds the layers that it lacks."""
    folder.mkdir(exist_ok=True)
    filled = [folder / f"{treebank.name.partition('.')[0]}.jsonl" for treebank in treebanks]
    for treebank, out in zip(treebanks, filled, strict=True):
        if not out.exists():
            ramura.predict(teacher, treebank, out, keep=True, function_tags=True)
    return filled


def train(name: str, sources: data.Data, work: Path) -> Path:
    """Gives the student's folder."""
    teacher, student, treebanks = work / "teacher", work / "student", sources.train
    shared = {"dev": sources.dev, "scheme": data.SCHEMES[name], "resume": True}
    ramura.train(treebanks, recipe=HERE / "recipes" / f"{name}-teacher.toml", out=teacher, **shared)
    if len(treebanks) > 1:
        if not (quick := work / "teacher-int8").exists():
            ramura.export(teacher, out=quick, int8=True, dev=sources.dev)
        treebanks = with_all_layers(treebanks, quick, work / "filled")
    ramura.train(
        treebanks,
        recipe=HERE / "recipes" / f"{name}.toml",
        teacher=teacher,
        text=sources.text,
        text_format="text",
        leave_out=sources.test,
        out=student,
        **shared,
    )
    return student


def rebuild(name: str, work: Path) -> None:
    ready, sources, exported = MODELS[name], data.prepare(name, work / "data"), work / "int8"
    result = ramura.export(
        train(name, sources, work),
        out=exported,
        int8=True,
        dev=sources.dev,
        trim_vocabulary=sources.text,
        most_pieces=ready.pieces,
        overwrite=True,
    )
    print(result)
    label_biases.tune(exported, sources.dev)
    if (size := megabytes(exported)) > MOST_MEGABYTES:
        raise SystemExit(f"the model has {size:.1f} MB, and may have {MOST_MEGABYTES}")
    text = card.card(name, ready.language, ready.licence, exported, work / "teacher", sources)
    (exported / store.CARD).write_text(text, "utf-8")
    if name in hub.BUNDLED:
        with whole_folder(HERE.parent / "src" / "ramura" / "ready" / name) as draft:
            shutil.copytree(exported, draft, dirs_exist_ok=True)
    else:
        ramura.package(exported, name=name, licence=ready.licence, out=HERE / name, overwrite=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODELS)
    parser.add_argument("--work", type=Path, help="for the data and runs; runs/NAME by default")
    options = parser.parse_args()
    with shown():
        rebuild(options.name, options.work or Path("runs", options.name))


if __name__ == "__main__":
    main()
