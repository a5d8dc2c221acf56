"""A whole build: download, train, score, export, and keep the model under its name."""

import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import ramura
from ramura.model.storage import built
from ramura.scoring.tables import headlines
from ramura.support.errors import InputError, RamuraError, UsageError, first_line, require
from ramura.support.files import PathLike, whole_folder
from ramura.support.results import Result, Table
from ramura.training.building.listing import locked
from ramura.training.recipe import load_recipe
from ramura.treebanks.download import download

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Build(Result):
    """A model that ``build`` made.

    Attributes:
        name: What ``ramura.load`` and the commands take. With ``-int8``, it names the export.
        licence: The treebank's licence.
        credit: Who made the treebank, and its revision.
        treebank: The folder of the treebank's files.
        options: The ``recipe``, ``encoder``, ``settings`` and ``release`` that were used.
        scores: Scores on the test set, each as ``Scores.to_dict`` gives it: ``gold_words``,
            ``raw_text`` if the model segments, and ``int8`` for the export on gold words.
    """

    name: str
    licence: str
    credit: str
    treebank: str
    options: Mapping[str, Any]
    scores: Mapping[str, Mapping[str, Any]]

    @property
    def folder(self) -> Path:
        """The trained model's folder."""
        return built.finished_folder(self.name) / built.TRAINED

    @property
    def exported_folder(self) -> Path:
        """The int8 export's folder."""
        return built.finished_folder(self.name) / built.EXPORTED

    def to_dict(self) -> dict[str, Any]:
        """The build as plain data: what ``ramura build --json`` prints."""
        folders = {"folder": str(self.folder), "exported_folder": str(self.exported_folder)}
        return asdict(self) | folders

    @property
    def tables(self) -> dict[str, Table]:
        """``scores``, with a column for each way in which the test set was scored."""
        columns = {name.replace("_", " "): headlines(one) for name, one in self.scores.items()}
        metrics = dict.fromkeys(metric for column in columns.values() for metric in column)
        rows = [(metric, *(one.get(metric) for one in columns.values())) for metric in metrics]
        return {"scores": Table("Scores on the test set", ("metric", *columns), rows)}

    def _blocks(self) -> Iterator[str | Table]:
        if self.scores:
            yield self.tables["scores"]
        yield f"Trained on {self.credit}. Licence of the data: {self.licence}."
        yield (
            f"Use it as in `ramura predict {self.name} FILE`. Its export, "
            f"{self.name}{built.EXPORT_SUFFIX}, is quicker on a CPU."
        )


def write_record(build: Build, folder: Path) -> None:
    record = {"format_version": FORMAT_VERSION, **asdict(build)}
    (folder / built.RECORD).write_text(json.dumps(record, ensure_ascii=False, indent=1), "utf-8")


def read_record(name: str) -> Build:
    path = built.finished_folder(name) / built.RECORD
    try:
        record = json.loads(path.read_text("utf-8"))
        if record.pop("format_version") > FORMAT_VERSION:
            raise InputError(str(path), None, "a newer Ramura built this model. Upgrade Ramura")
        return Build(**record | {"name": name})
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it cannot be read ({first_line(error)}); run `ramura build {name} --overwrite`"
        raise InputError(str(path), None, cause) from None


log = logging.getLogger(__name__)


def build(
    name: str,
    *,
    recipe: PathLike | None = None,
    encoder: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    release: str | None = None,
    overwrite: bool = False,
) -> Build:
    """Download an open treebank, train a model on it, score and export it, and keep it by name.

    The same call resumes a build that was interrupted, and returns a finished one at once.

    Args:
        name: ``en``, ``vi``, ``id``, ``ro``, ``fr``, or a UD treebank such as ``UD_Tamil-TTB``.
        recipe: A built-in recipe or a TOML file, in place of the usual recipe.
        encoder: A Hugging Face id or a folder, in place of the recipe's encoder.
        settings: Keys of the recipe to replace, such as ``{"epochs": 5}``.
        release: For a UD treebank, a release such as ``"2.15"``.
        overwrite: Start afresh. The earlier model is replaced only when the new one is finished.
    """
    catalogue = built.read_catalogue()
    if not (entry := catalogue.entry(name)):
        raise UsageError(
            f"cannot build '{name}': choose {', '.join(catalogue.models)}, or a treebank of "
            "Universal Dependencies, such as UD_Tamil-TTB"
        )
    asked: dict[str, Any] = {
        "recipe": recipe and os.fspath(recipe),
        "encoder": encoder and os.fspath(encoder),
        "settings": dict(settings or {}),
        "release": release,
    }
    work = built.unfinished_folder(name)
    with locked(name):
        if built.finished_folder(name).is_dir() and not overwrite and not work.exists():
            return _already_built(name, asked)
        require("train", purpose="building a model")
        if overwrite and work.exists():
            shutil.rmtree(work)
        options = asked | {"recipe": asked["recipe"] or catalogue.recipe}
        try:
            result = _make(name, entry, options, work)
        finally:
            # A build that failed before its first checkpoint leaves nothing to resume.
            if not any(path.is_file() for path in work.rglob("*")):
                shutil.rmtree(work, ignore_errors=True)
        write_record(result, work)
        with whole_folder(built.finished_folder(name)) as draft:
            for part in (built.TRAINED, built.EXPORTED, built.RECORD):
                shutil.move(work / part, draft, copy_function=shutil.copy2)
        shutil.rmtree(work)
    return result


def _already_built(name: str, asked: Mapping[str, Any]) -> Build:
    earlier = read_record(name)
    if other := [key for key in asked if asked[key] and asked[key] != earlier.options.get(key)]:
        cause = f"this model was built with other options ({', '.join(other)}); add --overwrite"
        raise InputError(name, None, f"{cause} to replace it")
    log.info("%s is already built; --overwrite builds it again", name)
    return earlier


def _make(name: str, entry: built.Entry, options: Mapping[str, Any], work: Path) -> Build:
    if entry.size:
        _announce_time(*entry.size, options)
    treebank = download(entry.treebank, release=options["release"])
    train, dev, test = (
        sorted(treebank.folder.glob(pattern)) for pattern in (entry.train, entry.dev, entry.test)
    )
    if not treebank.has_words or not train:
        cause = "This treebank has no training set." if treebank.has_words else treebank.advice
        raise RamuraError(f"cannot build {name}. {cause} Its files are in {treebank.folder}")
    if not entry.size:
        lengths = [len(one.words) for one in ramura.read(train)]
        _announce_time(len(lengths), sum(lengths), options)
    trained, exported = work / built.TRAINED, work / built.EXPORTED
    ramura.train(
        train,
        dev=dev or None,
        out=trained,
        scheme=entry.scheme,
        recipe=options["recipe"],
        encoder=options["encoder"],
        settings=options["settings"],
        resume=True,
    )
    from ramura.exporting.run import export

    log.info("exporting the model, and scoring it on the test set")
    gold = ramura.read(dev, scheme=entry.scheme) if dev else None
    export(trained, out=exported, int8=True, dev=gold, overwrite=True)
    scores = _score(trained, exported, test) if test else {}
    return Build(name, treebank.licence, treebank.credit, str(treebank.folder), options, scores)


def _score(trained: Path, exported: Path, test: list[Path]) -> dict[str, dict[str, Any]]:
    model = ramura.load(trained)
    scores = {"gold_words": ramura.evaluate(model, test)}
    if model.segments:
        scores["raw_text"] = ramura.evaluate(model, test, raw=True)
    scores["int8"] = ramura.evaluate(exported, test)
    return {name: one.to_dict() for name, one in scores.items()}


def _announce_time(sentences: int, words: int, options: Mapping[str, Any]) -> None:
    rate = built.read_catalogue().seconds_per_word.get(options["recipe"])
    if rate is None or options["encoder"] or options["settings"]:
        time = "has not been timed with these options; its first epoch will show"
    else:
        epochs = load_recipe(options["recipe"]).sized(max(sentences, 1)).epochs
        minutes = max(2, round(epochs * words * rate / 60))
        span = f"{minutes} minutes" if minutes < 120 else f"{round(minutes / 60)} hours"
        time = f"takes about {span} on one core of a recent CPU, and far longer on an old one"
    log.info(
        "Training the recipe '%s' on %s words %s. If you stop it, the same command resumes it.",
        *(options["recipe"], f"{words:,}", time),
    )
