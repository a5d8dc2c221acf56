"""Time Ramura beside benepar, in one run, and save the table for the docs.

    python benchmarks/speed.py DATA/vi-niivtb --scheme niivtb --peer .venv-benepar/bin/python

See docs/performance.md for the method and for setting up benepar.
"""

import argparse
import os
import tempfile
from pathlib import Path
from random import Random
from statistics import mean

import results
from processes import Measured, Worker, command, hardware, take_turns

import ramura
from ramura.data.formats.notation import format_tree
from ramura.data.schemes.scheme import load_scheme
from ramura.training.recipe import load_recipe

RECIPES = ("fast", "distilled", "balanced", "default", "large")


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        on_cpu = options.task == "recipes"
        files = {part: next(options.data.glob(f"{part}.*")) for part in ("train", "dev", "test")}
        scheme = load_scheme(options.scheme)
        train, dev, test = (list(ramura.read(f, scheme=scheme)) for f in files.values())

        def plain(sentence: ramura.Sentence) -> tuple[str, ...]:
            """An underscore in place of a space would cost benepar more pieces than Ramura."""
            return tuple(map(scheme.spelling.plain, sentence.words))

        warm_up = list(map(plain, dev[: 100 if on_cpu else None]))
        seen = set(warm_up)
        timed = [one for one in dict.fromkeys(map(plain, test + train)) if one not in seen]
        self.trees = [(one.words, format_tree(one)) for one in train]
        # Dealt out by length, so that the rounds are alike and share no sentence.
        timed = sorted(timed[: options.sentences], key=len)
        rounds = [timed[number :: options.rounds] for number in range(options.rounds)]
        bracket_count = sum(len(one.tree.chains()) for one in train)
        self.job = {
            "device": "cpu" if on_cpu else "cuda",
            "train": str(files["train"]),
            "dev": str(files["dev"]),
            "schemes": [options.scheme],
            "tags": sorted({tag for one in train for tag in one.tags["xpos"]}),
            "chains": sorted({chain for one in train for chain in one.tree.chains().values()}),
            "mean_length": mean(len(one.words) for one in train),
            "labelled_spans": bracket_count / len(train),
            "training_sentences": 960,
            "warm_up": warm_up,
            "rounds": [Random(0).sample(own, len(own)) for own in rounds],
        }

    def model(self, recipe: str) -> Path:
        """The trained model that was given, or else one with untrained heads."""
        folder = getattr(self.options, recipe) or self.folder / recipe
        if not folder.exists() and not getattr(self.options, recipe):
            job = {"recipe": recipe, "model": str(folder), "encoder": self.options.encoder}
            Worker("make", self.job | job).close()
        return folder

    def benepar(self) -> dict[str, Worker]:
        """benepar at its best batch size, if ``--peer`` was given."""
        if not (peer := self.options.peer):
            return {}
        job = self.job | {"encoder": self.options.encoder or load_recipe("default").encoder}
        return {"benepar": Worker("parse", job | Worker("tune", job, peer).close(), peer)}

    def recipes(self) -> results.Rows:
        """The recipes in int8, on the CPU."""
        workers, recipes = self.benepar(), self.options.recipes
        for recipe in recipes:
            export = self.folder / f"{recipe}.int8"
            command("export", self.model(recipe), "--int8", "--out", export)
            job = self.job | {"model": str(export)}
            workers[f"`{recipe}`"] = Worker("parse", job)
            workers[f"`{recipe}`/encoder alone"] = Worker("encoder", job)
            if getattr(self.options, recipe):  # An untrained segmenter would find other words.
                workers[f"`{recipe}`/from raw text"] = Worker("raw", job)
            if recipe == recipes[0]:
                workers[f"`{recipe}`/all but the encoder, one core"] = Worker("host", job)
                stubbed = job | {"stub_heads": True}
                workers[f"`{recipe}`/decoding alone, one core"] = Worker("host", stubbed)
        return table(take_turns(workers, self.options.rounds))

    def gpu(self) -> results.Rows:
        """Parsing and training with ``default``."""
        model, rounds = self.model("default"), self.options.rounds
        job = self.job | {"model": str(model)}
        workers = {"`default`": Worker("parse", job)}
        workers["`default`/encoder alone"] = Worker("encoder", job)
        parsing = table(take_turns(self.benepar() | workers, rounds))
        job = self.job | {"recipe": "default", "encoder": str(model / "encoder")}
        workers = {}
        if self.options.peer:
            workers["benepar"] = Worker("train", job | {"trees": self.trees}, self.options.peer)
        training = table(take_turns(workers | {"`default`": Worker("train", job)}, rounds))
        parts = {"parsing": parsing, "training": training}
        return {f"{name}, {part}": row for part in parts for name, row in parts[part].items()}


def table(measured: dict[str, Measured]) -> results.Rows:
    """A row for each system. A name such as ``system/column`` gives a further speed in its row."""
    rows: dict[str, dict[str, results.Figure]] = {}
    for name, one in measured.items():
        system, _, column = name.partition("/")
        row = rows.setdefault(system, {})
        if column:
            row[column] = round(one.rate)
            continue
        if peer := measured.get("benepar"):
            row["× benepar"] = one.rate / peer.rate
        row["sentences/s"] = round(one.rate)
        row["range"] = f"{min(one.rates):,.0f}–{max(one.rates):,.0f}"
        row["peak MB"] = round(one.peak_megabytes)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder with train, dev and test trees")
    parser.add_argument("--scheme", default="penn", help="of the trees")
    parser.add_argument("--peer", help="the Python of an environment that has benepar")
    parser.add_argument("--task", choices=["recipes", "gpu"], default="recipes")
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES)
    for recipe in RECIPES:
        parser.add_argument(f"--{recipe}", type=Path, help=f"a {recipe} model trained on the data")
    parser.add_argument("--encoder", help="for benepar, and for models with untrained heads")
    parser.add_argument("--sentences", type=int, help="how many to parse, if not all")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.task == "recipes":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        rows = getattr(benchmark, options.task)()
    count = sum(map(len, benchmark.job["rounds"]))
    note = f"{count:,} sentences of {options.data.name}, on {hardware(benchmark.job['device'])}."
    timed = options.recipes if options.task == "recipes" else ["default"]
    if untrained := [f"`{recipe}`" for recipe in timed if not getattr(options, recipe)]:
        note += f" The heads are untrained in {', '.join(untrained)}."
    results.save(options.task, "", rows, note)


if __name__ == "__main__":
    main()
