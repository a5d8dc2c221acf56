"""Time Ramura's back ends beside benepar, Stanza and the bare encoder, in one run.

    python benchmarks/speed.py DATA/id-icon --peer .venv-benepar/bin/python

See docs/performance.md for the method and for setting up the peers.
"""

import argparse
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

from processes import Worker, command, first_tree_seconds, hardware, take_turns
from whole_pipeline import time_pipeline, treebank_file

import ramura
from ramura.data.formats.notation import format_tree
from ramura.data.schemes.scheme import load_scheme
from ramura.training.recipe import load_recipe

RECIPES = ("fast", "distilled", "balanced", "default", "large")

Rows = dict[str, dict[str, Any]]


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.on_cpu = options.device == "cpu"
        self.files = {p: next(options.data.glob(f"{p}.*")) for p in ("train", "dev", "test")}
        scheme = load_scheme(options.scheme)
        train, dev, test = (list(ramura.read(f, scheme=scheme)) for f in self.files.values())

        def plain(sentence: ramura.Sentence) -> tuple[str, ...]:
            """An underscore in place of a space would cost benepar more pieces than Ramura."""
            return tuple(map(scheme.spelling.plain, sentence.words))

        warm_up = list(map(plain, dev[: 100 if self.on_cpu else None]))
        seen = set(warm_up)
        self.all = [w for w in dict.fromkeys(map(plain, test + train)) if w not in seen]
        timed = self.all[: options.sentences or (1000 if self.on_cpu else None)]
        ramura.write(map(ramura.Sentence, warm_up[:1]), folder / "input.txt", format="tokens")
        self.trees = [(one.words, format_tree(one)) for one in train]
        # Dealt out by length, so that the rounds are alike and share no sentence.
        timed.sort(key=len)
        bracket_count = sum(len(one.tree.chains()) for one in train)
        self.job = {
            "device": options.device,
            "train": str(self.files["train"]),
            "dev": str(self.files["dev"]),
            "schemes": [options.scheme],
            "tags": sorted({tag for one in train for tag in one.tags["xpos"]}),
            "chains": sorted({chain for one in train for chain in one.tree.chains().values()}),
            "mean_length": mean(len(one.words) for one in train),
            "labelled_spans": bracket_count / len(train),
            "training_sentences": 96 if self.on_cpu else 960,
            "warm_up": warm_up,
            "rounds": [timed[number :: options.rounds] for number in range(options.rounds)],
        }

    def model(self, recipe: str) -> Path:
        """The trained model that was given, or else one with untrained heads."""
        folder = getattr(self.options, recipe) or self.folder / recipe
        if not folder.exists() and not getattr(self.options, recipe):
            job = {"recipe": recipe, "model": str(folder), "encoder": self.options.encoder}
            Worker("make", self.job | job).close()
        return folder

    def back_ends(self, name: str, model: Path) -> dict[str, Path]:
        found = {f"{name}, torch": model}
        for label, flags in (("ONNX", []), ("ONNX int8", ["--int8"])) if self.on_cpu else ():
            found[f"{name}, {label}"] = out = Path(tempfile.mkdtemp(dir=self.folder))
            command("export", model, "--out", out, *flags)
        return found

    def benepar(self, encoder: str) -> dict[str, Worker]:
        """benepar at its best batch size, if ``--peer`` was given."""
        if not (peer := self.options.peer):
            return {}
        job = self.job | {"encoder": encoder}
        return {"benepar": Worker("parse", job | Worker("tune", job, peer).close(), peer)}

    def recipes(self) -> Rows:
        """The recipes in int8, beside benepar with XLM-R base."""
        workers = self.benepar(self.options.peer_encoder or load_recipe("default").encoder)
        for recipe in self.options.recipes:
            export = self.folder / f"{recipe}.int8"
            command("export", self.model(recipe), "--int8", "--out", export)
            job = self.job | {"model": str(export)}
            workers[recipe] = Worker("parse", job)
            workers[f"{recipe}, encoder alone"] = Worker("encoder", job)
            if getattr(self.options, recipe):  # An untrained segmenter would find other words.
                workers[f"{recipe}, from raw text"] = Worker("raw", job)
        return take_turns(workers, self.options.rounds)

    def parse(self, recipe: str) -> Rows:
        options, model = self.options, self.model(recipe)
        models = self.back_ends("Ramura", model)
        gold = dict.fromkeys(models, self.files["test"]) if getattr(options, recipe) else {}
        ceilings = {name.replace("Ramura", "encoder alone"): one for name, one in models.items()}
        workers = self.benepar(options.peer_encoder or str(model / "encoder"))
        for name, folder in models.items():
            workers[name] = Worker("parse", self.job | {"model": str(folder)})
            start = partial(first_tree_seconds, folder, self.folder / "input.txt", options.device)
            workers[name].facts["first_tree_seconds"] = median(start() for _ in range(3))
        fastest = [*models][-1]
        workers[f"{fastest}, from raw text"] = Worker(
            "raw", self.job | {"model": str(models[fastest])}
        )
        for name, folder in ceilings.items():
            if not name.endswith("ONNX"):
                workers[name] = Worker("encoder", self.job | {"model": str(folder)})
        if recipe == "fast":
            job = self.job | {"model": str([*models.values()][-1]), "all": self.all}
            workers["all but the model"] = Worker("host", job)
        rows = take_turns(workers, options.rounds)
        for name, file in gold.items():
            scores = command("evaluate", models[name], file, "--device", options.device)
            rows[name]["f1"] = scores["brackets"]["f1"]
        return rows

    def pipeline(self) -> Rows:
        return time_pipeline(self.options, self.folder)

    def layers(self, recipe: str) -> Rows:
        """What lemmas and dependencies cost a constituency parser. The heads are untrained."""
        job = self.job | {"recipe": recipe, "encoder": self.options.encoder}
        job["tag_columns"] = ["xpos"]
        more = {p: [job[p], str(treebank_file(self.options.ud, p))] for p in ("train", "dev")}
        more["schemes"] = [self.options.scheme, "ud"]
        more["tasks"] = ["tagging", "constituency", "lemmas", "dependencies"]
        jobs = {
            "tags and constituents": job | {"tasks": more["tasks"][:2]},
            "with lemmas and dependencies": job | more,
        }
        workers = {}
        for number, (name, own) in enumerate(jobs.items()):
            model = self.folder / f"layers-{recipe}-{number}"
            Worker("make", own | {"model": str(model)}).close()
            if self.on_cpu:
                command("export", model, "--int8", "--out", model := model.with_suffix(".int8"))
            workers[name] = Worker("parse", self.job | {"model": str(model)})
        return take_turns(workers, self.options.rounds)

    def train(self, recipe: str) -> Rows:
        job = self.job | {"recipe": recipe, "encoder": str(self.model(recipe) / "encoder")}
        workers = {}
        if self.options.peer:
            workers["benepar"] = Worker("train", job | {"trees": self.trees}, self.options.peer)
        return take_turns(workers | {"Ramura": Worker("train", job)}, self.options.rounds)


def table(title: str, rows: Rows) -> str:
    lines = [f"| {title} | sentences/s | range | × first | peak host GB | first tree, s | F1 |"]
    lines.append("| --- " * 7 + "|")
    first = next(iter(rows.values()))["sentences_per_second"]
    for name, row in rows.items():
        rate = row["sentences_per_second"]
        cells = [name, f"{rate:.1f}", f"{min(row['rounds']):.1f}–{max(row['rounds']):.1f}"]
        cells += [f"{rate / first:.2f}", f"{row['peak_memory_gb']:.2f}"]
        cells += [f"{row[key]:.2f}" if key in row else "" for key in ("first_tree_seconds", "f1")]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder with train, dev and test trees")
    parser.add_argument("--peer", help="the Python of an environment that has benepar")
    parser.add_argument("--peer-encoder", help="benepar's encoder in parse-*; by default Ramura's")
    parser.add_argument("--scheme", default="penn", help="of the trees")
    tasks = [f"{task}-{recipe}" for task in ("parse", "train") for recipe in RECIPES]
    tasks.remove("train-distilled")  # Its steps are those of fast.
    ud_tasks = ["pipeline", *(f"layers-{recipe}" for recipe in RECIPES)]
    parser.add_argument(
        "--task",
        choices=["recipes", *tasks, *ud_tasks],
        action="append",
        help="by default, parse-* and train-*",
    )
    parser.add_argument(
        "--recipes", nargs="+", choices=RECIPES, default=RECIPES, help="for --task recipes"
    )
    parser.add_argument("--ud", type=Path, help="a UD treebank's folder, for pipeline and layers-*")
    parser.add_argument("--ud-model", type=Path, help="a model trained on it, for pipeline")
    parser.add_argument("--stanza", help="the Python of an environment that has Stanza")
    parser.add_argument("--stanza-models", type=Path, help="a folder to keep its models in")
    for recipe in RECIPES:
        parser.add_argument(f"--{recipe}", type=Path, help=f"a {recipe} model trained on the data")
    parser.add_argument("--encoder", help="for the recipe's, in a model with untrained heads")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--sentences", type=int, help="how many to parse, over all the rounds")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if set(options.task or ()) & set(ud_tasks) and not options.ud:
        parser.error("pipeline and layers-* need --ud")
    if "pipeline" in (options.task or ()) and not options.ud_model:
        parser.error("pipeline needs --ud-model")
    if "recipes" in (options.task or ()) and options.device != "cpu":
        parser.error("recipes times int8 exports, which run on the CPU")
    if options.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    machine = hardware(options.device)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        for name in options.task or tasks:
            task, *recipe = name.split("-")
            results[name] = getattr(benchmark, task)(*recipe)
            shown = sys.stderr if options.json else sys.stdout
            print(table(name, results[name]), end="\n\n", file=shown, flush=True)
    print(json.dumps({"machine": machine, **results}, indent=2) if options.json else machine)


if __name__ == "__main__":
    main()
