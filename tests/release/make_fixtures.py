"""Writes a release's folder in ``fixtures/``, with that release. From the repository's root:

    git worktree add ../ramura-release 75770e5
    PYTHONPATH=$PWD/../ramura-release/src python tests/release/make_fixtures.py 75770e5

The fixtures stand for files that users hold, so never remake them to get a test to pass. Their
treebanks are model-labelled: the demo's sample with function tags added, and the sentences below.
"""

import io
import json
import os
import re
import shutil
import signal
import sys
import tarfile
import tempfile
from contextlib import chdir, nullcontext, redirect_stdout
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from unittest.mock import patch

import observe
from torch.optim.optimizer import register_optimizer_step_post_hook

import ramura
from ramura.cli.main import main

SMALL = "--set=head_width=16 --set=batch_size=10 --set=head_rate=2e-2 --set=encoder_rate=5e-3"
FAST = f"--recipe fast --encoder encoder --set=letter_width=1 --set=segment_words=600 {SMALL}"
TREES = "data/train.mrg --dev data/dev.mrg"
CONLLU = "data/train.conllu --dev data/test.conllu --scheme ud"
BERT = "--set=width=16 --set=heads=2 --set=layers=2 --set=positions=48 --set=batch_pieces=200"
PRETRAIN = f"pretrain data/text.txt --vocabulary 400 {BERT} --set=rate=5e-3"
ATTENTION = "--set=attention_width=16 --set=attention_heads=2 --set=attention_head_width=4"
NARROW = "--set=lstm_width=8 --set=context_layers=1 --set=head_width=8"
FRENCH = "data/fr-train.jsonl --dev data/fr-dev.jsonl"
MIXED = "data/fr-train.conllu data/train.mrg --scheme ud --scheme viettreebank"
TWO_CONLLU = "data/fr-train.conllu data/train.conllu"
DISTILLED = FAST.replace("fast", "distilled") + " --set=text_epochs=4"
# Only some CPUs have bfloat16, and it changes the losses.
STUDENT = f"--text data/fr-text.txt {NARROW} --set=keep=last --set=cpu_bfloat16=false --epochs 4"

FINISHED = {
    "63efd81": {
        "encoder": f"{PRETRAIN} --epochs 3",
        "fast": f"train {TREES} --scheme viettreebank {FAST} --epochs 30 --set=patience=0",
        "fast-int8": "export fast --int8",
        "tran2020": f"train {TREES} --scheme viettreebank --recipe tran2020 --encoder encoder "
        f"{SMALL} {ATTENTION} --set=attention_feed_forward=16 --set=warmup_steps=5 --epochs 25",
        "tran2020-float": "export tran2020",
        "tagger": f"train {CONLLU} {FAST} --epochs 15 --set=patience=0",
        "study": "study study.toml",
    },
    "75770e5": {
        "encoder": f"{PRETRAIN} --epochs 3",
        "fast": f"train {FRENCH} {FAST} --epochs 30 --set=patience=0",
        "fast-int8": "export fast --int8",
        "mixed": f"train {MIXED} {FAST} --epochs 15 --set=patience=0",
        "study": "study study.toml",
    },
}
# Each of these is interrupted after so many steps, part of the way through an epoch.
INTERRUPTED = {
    "63efd81": {
        "train": (f"train {TREES} --scheme viettreebank {FAST} --epochs 8 --set=keep=last", 45),
        "train-conllu": (f"train {CONLLU} {FAST} --epochs 6 --set=keep=last", 14),
        "distil": (f"distil fast {TREES} {SMALL} --set=segment_words=600 --epochs 6", 31),
        "pretrain": (f"{PRETRAIN} --epochs 3 --seed 2", 20),
    },
    "75770e5": {
        "train": (f"train {FRENCH} {FAST} {NARROW} --epochs 6 --set=keep=last", 27),
        "two-treebanks": (f"train {MIXED} {FAST} {NARROW} --epochs 4 --set=keep=last", 35),
        # This release takes two CoNLL-U files for one treebank, and pools their XPOS tags.
        "two-conllu": (f"train {TWO_CONLLU} {FAST} {NARROW} --epochs 5 --set=keep=last", 27),
        "distilled": (f"train {FRENCH} {DISTILLED} --teacher fast {STUDENT}", 12),
        "distil": (f"distil fast {FRENCH} {SMALL} --set=segment_words=600 {STUDENT}", 12),
    },
}

STUDY = """\
recipe = "fast"
settings = { epochs = 6, head_width = 16, letter_width = 1, head_rate = 2e-2, segment_words = 600 }
encoders = [{ name = "tiny", encoder = "encoder" }]

[[treebanks]]
name = "sample"
"""
STUDIED = {
    "63efd81": """\
scheme = "viettreebank"
train = "data/train.mrg"
dev = "data/dev.mrg"
test = "data/test.mrg"
""",
    "75770e5": """\
scheme = "penn"
train = "data/fr-train.jsonl"
dev = "data/fr-dev.jsonl"
test = "data/fr-test.jsonl"
""",
}

# Form, lemma, UPOS, XPOS and features.
SUBJECTS = {
    "Ana Ana PROPN Np _": "Sing",
    "Băiatul băiat NOUN Ncmsry Definite=Def|Number=Sing": "Sing",
    "Copiii copil NOUN Ncmpry Definite=Def|Number=Plur": "Plur",
    "Ei el PRON Pp3mpr Number=Plur|Person=3": "Plur",
}
VERBS = {
    "Sing": ["citește citi VERB Vmip3s Number=Sing", "vede vedea VERB Vmip3s Number=Sing"],
    "Plur": ["citesc citi VERB Vmip3p Number=Plur", "văd vedea VERB Vmip3p Number=Plur"],
}
OBJECTS = [
    "cartea carte NOUN Ncfsry Definite=Def|Number=Sing",
    "casele casă NOUN Ncfpry Definite=Def|Number=Plur",
    "ziare ziar NOUN Ncfp-n Definite=Ind|Number=Plur",
    "tot tot PRON Pi3msr Number=Sing",
]

FRENCH_SUBJECTS = {
    ("Anne Anne PROPN NPP _",): "Sing",
    ("Elle il PRON CLS Number=Sing",): "Sing",
    ("Le le DET DET Number=Sing", "garçon garçon NOUN NC Number=Sing"): "Sing",
    ("Ils il PRON CLS Number=Plur",): "Plur",
    ("Les le DET DET Number=Plur", "enfants enfant NOUN NC Number=Plur"): "Plur",
}
# The stem of each verb, and its preposition.
FRENCH_VERBS = {"parl": "de", "rêv": "de", "pens": "à"}
FRENCH_OBJECTS = [
    ("le le DET DET Number=Sing", "livre livre NOUN NC Number=Sing"),
    ("la le DET DET Number=Sing", "maison maison NOUN NC Number=Sing"),
    ("les le DET DET Number=Plur", "chats chat NOUN NC Number=Plur"),
    ("les le DET DET Number=Plur", "journaux journal NOUN NC Number=Plur"),
]
CONTRACTIONS = {"de le": "du", "de les": "des", "à le": "au", "à les": "aux"}


def romanian_sentences():
    for (subject, number), verb, complement in product(SUBJECTS.items(), range(2), OBJECTS):
        words = [f"{subject} 2 nsubj _ _", f"{VERBS[number][verb]} 0 root _ _"]
        words += [f"{complement} 2 obj _ SpaceAfter=No", ". . PUNCT PERIOD _ 2 punct _ _"]
        rows = ["\t".join([str(at), *word.split()]) for at, word in enumerate(words, 1)]
        text = " ".join(word.split()[0] for word in words[:3])
        yield "\n".join([f"# text = {text}.", *rows]) + "\n\n"


def french_sentences():
    """Each sentence in CoNLL-U, and in brackets."""
    choices = product(FRENCH_SUBJECTS.items(), FRENCH_VERBS.items(), FRENCH_OBJECTS)
    for (subject, number), (stem, preposition), (article, noun) in choices:
        verb, ending = len(subject) + 1, "e" if number == "Sing" else "ent"
        words = [f"{word} {verb - 1} det _ _" for word in subject[:-1]] + [
            f"{subject[-1]} {verb} nsubj _ _",
            f"{stem}{ending} {stem}er VERB V Number={number} 0 root _ _",
            f"{preposition} {preposition} ADP P _ {verb + 3} case _ _",
            f"{article} {verb + 3} det _ _",
            f"{noun} {verb} obl:arg _ SpaceAfter=No",
            f". . PUNCT PONCT _ {verb} punct _ _",
        ]
        rows = [[str(at), *word.split()] for at, word in enumerate(words, 1)]
        *doer, does, to, the, thing, stop = (f"({row[4]} {row[1]})" for row in rows)
        tree = f"(S (NP-SUJ {' '.join(doer)}) (VP {does} (PP-OBJ {to} (NP {the} {thing}))) {stop})"
        text = " ".join(row[1] for row in rows[:-1]) + "."
        if token := CONTRACTIONS.get(pair := f"{preposition} {article.split()[0]}"):
            text = text.replace(f" {pair} ", f" {token} ")
            rows.insert(verb, [f"{verb + 1}-{verb + 2}", token, *"_" * 8])
        yield "\n".join([f"# text = {text}", *map("\t".join, rows)]) + "\n\n", tree + "\n"


def write_french(data):
    """Each part as CoNLL-U, and as JSON lines that have the trees too."""
    pairs = list(french_sentences())
    parts = {"dev": pairs[1::7], "test": pairs[4::7]}
    parts["train"] = [pair for pair in pairs if pair not in parts["dev"] + parts["test"]]
    for part, chosen in parts.items():
        conllu, brackets = data / f"fr-{part}.conllu", Path("french.mrg")
        conllu.write_text("".join(rows for rows, _ in chosen), "utf-8")
        brackets.write_text("".join(tree for _, tree in chosen), "utf-8")
        both = zip(ramura.read(conllu), ramura.read(brackets), strict=True)
        whole = (replace(one, tree=other.tree) for one, other in both)
        ramura.write(whole, conllu.with_suffix(".jsonl"), format="jsonl")
    texts = [one.text for one in ramura.read(data / "fr-train.conllu")]
    lines = [re.sub("^(Anne|Elle)", "Marie", text).replace("chats", "livres") for text in texts]
    (data / "fr-text.txt").write_text("\n".join(lines) + "\n", "utf-8")


def write_data(release):
    data = Path("data")
    data.mkdir()
    for part in ("train", "dev", "test"):
        trees = (Path(ramura.__file__).parent / "sample" / f"{part}.mrg").read_text("utf-8")
        trees = trees.replace("(S (NP ", "(S (NP-SUB ")
        (data / f"{part}.mrg").write_text(re.sub(r"(\(V \S+\) \(NP) ", r"\1-DOB ", trees), "utf-8")
    sentences = list(romanian_sentences())
    held_out = sentences[1::5]
    (data / "test.conllu").write_text("".join(held_out), "utf-8")
    (data / "train.conllu").write_text("".join(s for s in sentences if s not in held_out), "utf-8")
    read = [*ramura.read(data / "train.mrg"), *ramura.read(data / "train.conllu")]
    if release != "63efd81":
        write_french(data)
        read += ramura.read(data / "fr-train.conllu")
    lines = [" ".join(one.words).replace("_", " ") + "\n" for one in read]
    (data / "text.txt").write_text("".join(lines), "utf-8")
    Path("study.toml").write_text(STUDY + STUDIED[release], "utf-8")


def run(*arguments, expected_code=0):
    code = 0
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
        try:
            main(list(arguments))
        except SystemExit as stop:
            code = stop.code or 0
    assert code == expected_code, arguments
    return output.buffer.getvalue().decode()


def run_until(steps, *arguments):
    taken = count(1)

    def interrupt(*_):
        if next(taken) == steps:
            signal.raise_signal(signal.SIGINT)

    with register_optimizer_step_post_hook(interrupt):
        run(*arguments, expected_code=130)


def pack(release, name, *paths):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    # A study notes its encoder by an absolute path, which would be of no use elsewhere.
    for note in Path(name).glob("*/*/seed-*/model/*.*"):
        if note.suffix in (".json", ".md", ".toml"):
            note.write_text(note.read_text("utf-8").replace(f"{os.getcwd()}/", ""), "utf-8")
    with tarfile.open(observe.FIXTURES / release / f"{name}.tar.xz", "w:xz") as archive:
        for path in paths:
            archive.add(path, filter=anonymous)


def save(release, name, record):
    """One entry of each list on a line, so that a person can read the file."""
    blocks = [
        f"{json.dumps(key)}: [\n"
        + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
        + "\n]"
        for key, entries in record.items()
    ]
    path = observe.FIXTURES / release / f"{name}.json"
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n", "utf-8")


def build():
    """The treebank is put in the cache first, so nothing is downloaded."""
    treebank = Path(f"cache/treebanks/{observe.BUILT}-r2.19")
    treebank.mkdir(parents=True)
    for part in ("train", "dev", "test"):
        shutil.copy(f"data/fr-{part}.conllu", treebank / f"fr_tiny-ud-{part}.conllu")
    command = f"build {observe.BUILT} {FAST} --set=epochs=10 --json"
    return {"arguments": command.split(), "printed": json.loads(run(*command.split()))}


def predict_on_ray():
    """Ramura writes the record, and not Ray, so the worker runs in this process."""
    from ramura.integrations import ray_run

    def results(ray, models, plan, job, workers):
        plan.begin()
        worker = ray_run._Worker(list(models), "cpu", job, os.getcwd())
        for name in plan.left:
            row = {"name": name, "source": plan.files[name], "document": plan.documents[name]}
            yield worker(row | {"target": plan.result(name)})

    Path("corpus").mkdir()
    for name in ("fr-text.txt", "fr-test.conllu"):
        os.utime(shutil.copy(f"data/{name}", "corpus"), (0, 0))
    command = "predict fast-int8 corpus --ray --out predicted --to jsonl --confidence"
    with patch.multiple(ray_run, connected=nullcontext, _results=results):
        run(*command.split())
    # The record has the input's absolute path, which the test fills in.
    record = Path("predicted/.ramura-predictions.jsonl")
    record.write_text(record.read_text("utf-8").replace(os.getcwd(), "$PWD"), "utf-8")
    return {"arguments": command.split()}


def make(release):
    assert Path(__file__).parents[2] not in Path(ramura.__file__).parents, "set PYTHONPATH"
    (observe.FIXTURES / release).mkdir()
    write_data(release)
    pack(release, "data", "data", "study.toml")
    for name, command in FINISHED[release].items():
        run(*command.split(), "--out", name)
        pack(release, name, name)
    runs = {"interrupted": []}
    for name, (command, steps) in INTERRUPTED[release].items():
        arguments = [*command.split(), "--out", name]
        run_until(steps, *arguments)
        pack(release, f"{name}.checkpoint", f"{name}.checkpoint")
        run(*arguments, "--resume")
        ended = {"name": name, "arguments": arguments, "losses": observe.losses(name)}
        runs["interrupted"].append(ended)
    if release != "63efd81":
        runs |= {"built": [build()], "ray": [predict_on_ray()]}
        pack(release, "build", "cache")
        pack(release, "ray", "corpus", "predicted")
    save(release, "runs", runs)
    models = observe.MODELS[release] | observe.RESUMED_MODELS[release]
    save(release, "answers", {name: observe.answers(name, one) for name, one in models.items()})


if __name__ == "__main__":
    os.environ["RAMURA_CACHE"] = "cache"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make(sys.argv[1])
