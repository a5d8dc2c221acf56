"""Writes ``fixtures/`` with release 63efd81. From the repository's root:

    git worktree add ../ramura-release 63efd81
    PYTHONPATH=$PWD/../ramura-release/src python tests/release/make_fixtures.py

The fixtures stand for files that users hold, so never remake them to get a test to pass. Their
treebanks are model-labelled: the demo's sample with function tags added, and the sentences below.
"""

import io
import json
import re
import signal
import tarfile
import tempfile
from contextlib import chdir, redirect_stdout
from itertools import count, product
from pathlib import Path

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

FINISHED = {
    "encoder": f"{PRETRAIN} --epochs 3",
    "fast": f"train {TREES} --scheme viettreebank {FAST} --epochs 30 --set=patience=0",
    "fast-int8": "export fast --int8",
    "tran2020": f"train {TREES} --scheme viettreebank --recipe tran2020 --encoder encoder {SMALL} "
    f"{ATTENTION} --set=attention_feed_forward=16 --set=warmup_steps=5 --epochs 25",
    "tran2020-float": "export tran2020",
    "tagger": f"train {CONLLU} {FAST} --epochs 15 --set=patience=0",
    "study": "study study.toml",
}
# Each of these is interrupted after so many steps, part of the way through an epoch.
INTERRUPTED = {
    "train": (f"train {TREES} --scheme viettreebank {FAST} --epochs 8 --set=keep=last", 45),
    "train-conllu": (f"train {CONLLU} {FAST} --epochs 6 --set=keep=last", 14),
    "distil": (f"distil fast {TREES} {SMALL} --set=segment_words=600 --epochs 6", 31),
    "pretrain": (f"{PRETRAIN} --epochs 3 --seed 2", 20),
}

STUDY = """\
recipe = "fast"
settings = { epochs = 6, head_width = 16, letter_width = 1, head_rate = 2e-2, segment_words = 600 }
encoders = [{ name = "tiny", encoder = "encoder" }]

[[treebanks]]
name = "sample"
scheme = "viettreebank"
train = "data/train.mrg"
dev = "data/dev.mrg"
test = "data/test.mrg"
"""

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


def conllu_sentences():
    for (subject, number), verb, complement in product(SUBJECTS.items(), range(2), OBJECTS):
        words = [f"{subject} 2 nsubj _ _", f"{VERBS[number][verb]} 0 root _ _"]
        words += [f"{complement} 2 obj _ SpaceAfter=No", ". . PUNCT PERIOD _ 2 punct _ _"]
        rows = ["\t".join([str(at), *word.split()]) for at, word in enumerate(words, 1)]
        text = " ".join(word.split()[0] for word in words[:3])
        yield "\n".join([f"# text = {text}.", *rows]) + "\n\n"


def write_data():
    data = Path("data")
    data.mkdir()
    for part in ("train", "dev", "test"):
        trees = (Path(ramura.__file__).parent / "sample" / f"{part}.mrg").read_text("utf-8")
        trees = trees.replace("(S (NP ", "(S (NP-SUB ")
        (data / f"{part}.mrg").write_text(re.sub(r"(\(V \S+\) \(NP) ", r"\1-DOB ", trees), "utf-8")
    sentences = list(conllu_sentences())
    held_out = sentences[1::5]
    (data / "test.conllu").write_text("".join(held_out), "utf-8")
    (data / "train.conllu").write_text("".join(s for s in sentences if s not in held_out), "utf-8")
    read = [*ramura.read(data / "train.mrg"), *ramura.read(data / "train.conllu")]
    lines = [" ".join(one.words).replace("_", " ") + "\n" for one in read]
    (data / "text.txt").write_text("".join(lines), "utf-8")
    Path("study.toml").write_text(STUDY, "utf-8")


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


def pack(name, *paths):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(observe.FIXTURES / f"{name}.tar.xz", "w:xz") as archive:
        for path in paths:
            archive.add(path, filter=anonymous)


def save(name, record):
    """One entry of each list on a line, so that a person can read the file."""
    blocks = [
        f"{json.dumps(key)}: [\n"
        + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
        + "\n]"
        for key, entries in record.items()
    ]
    (observe.FIXTURES / f"{name}.json").write_text("{\n" + ",\n".join(blocks) + "\n}\n", "utf-8")


def make():
    assert (Path(ramura.__file__).parent / "corpus").is_dir(), "put the release on PYTHONPATH"
    write_data()
    pack("data", "data", "study.toml")
    for name, command in FINISHED.items():
        run(*command.split(), "--out", name)
        pack(name, name)
    runs = []
    for name, (command, steps) in INTERRUPTED.items():
        arguments = [*command.split(), "--out", name]
        run_until(steps, *arguments)
        pack(f"{name}.checkpoint", f"{name}.checkpoint")
        run(*arguments, "--resume")
        runs.append({"name": name, "arguments": arguments, "losses": observe.losses(name)})
    save("runs", {"interrupted": runs})
    models = observe.MODELS | observe.RESUMED_MODELS
    save("answers", {name: observe.answers(name, *inputs) for name, inputs in models.items()})
    save_surface()


def save_surface():
    surface = {"commands": observe.command_facts(), "python": observe.python_facts()}
    surface |= {"json": observe.json_facts(run), "server": observe.server_facts()}
    save("surface", {name: sorted(set(facts)) for name, facts in surface.items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make()
