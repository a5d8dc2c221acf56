"""Stanza's pipeline from raw text, with models of its default sizes that are trained briefly here.

The tokenizer and the lemmatizer train until their output has about the right length, on which the
pipeline's speed depends. The tagger and the parser take one step.
"""

import logging
from pathlib import Path
from typing import Any

import stanza
from protocol import Job, Task, serve
from stanza.models import charlm, lemmatizer, mwt_expander, parser, tagger, tokenizer
from stanza.models.common.char_model import CharacterLanguageModel, build_charlm_vocab
from stanza.utils.datasets import contract_mwt, prepare_tokenizer_data

logging.getLogger("stanza").setLevel(logging.WARNING)


def flags(**values: Any) -> list[str]:
    return [part for name, value in values.items() for part in (f"--{name}", str(value))]


def saved_as(folder: Path, name: str) -> list[str]:
    return flags(save_dir=folder, save_name=f"{name}.pt", shorthand="und_benchmark", device="cpu")


def train_tokenizer(folder: Path) -> None:
    for part in ("train", "dev"):
        text, conllu = (str(folder / f"{part}.{kind}") for kind in ("txt", "conllu"))
        made = flags(output=folder / f"{part}.labels", mwt_output=folder / f"{part}.json")
        prepare_tokenizer_data.main([text, conllu, *made])
    data = flags(
        txt_file=folder / "train.txt",
        label_file=folder / "train.labels",
        mwt_json_file=folder / "train.json",
        dev_txt_file=folder / "dev.txt",
        dev_label_file=folder / "dev.labels",
        dev_conll_gold=folder / "dev.conllu",
    )
    tokenizer.main([*data, *flags(steps=400, lang="und"), *saved_as(folder, "tokenize")])


def character_models(folder: Path) -> dict[str, Path]:
    """Random weights, in the shape of those that Stanza's downloaded taggers and parsers use."""
    vocabulary, paths = {"char": build_charlm_vocab(str(folder / "train.txt"))}, {}
    for direction in ("forward", "backward"):
        paths[direction] = folder / f"{direction}.pt"
        shape, forward = charlm.parse_args([]), direction == "forward"
        CharacterLanguageModel(shape, vocabulary, is_forward_lm=forward).save(paths[direction])
    return paths


def make(job: Job) -> Task:
    """The folder has train and dev data, as ``.conllu`` and ``.txt``. It gets the models too."""
    folder = Path(job["folder"])
    train, dev = folder / "train.conllu", folder / "dev.conllu"

    def missing(name: str) -> bool:
        return not (folder / f"{name}.pt").exists()

    if missing("tokenize"):
        train_tokenizer(folder)
    if job["multiwords"] and missing("mwt"):
        contract_mwt.contract_mwt(dev, folder / "tokens.conllu")
        data = flags(train_file=train, eval_file=folder / "tokens.conllu", gold_file=dev)
        mwt_expander.main([*data, "--dict_only", *saved_as(folder, "mwt")])
    data = flags(train_file=train, eval_file=dev)
    if missing("lemma"):
        lemmatizer.main([*data, *flags(num_epoch=1, sample_train=0.3), *saved_as(folder, "lemma")])
    files = {f"charlm_{way}_file": path for way, path in character_models(folder).items()}
    with_charlm = ["--charlm", *flags(charlm_shorthand="und_random", **files)]
    for trainer, name, batch in ((tagger, "pos", 4), (parser, "depparse", 100)):
        brief = [*data, "--no_pretrain", *flags(max_steps=1, eval_interval=1, batch_size=batch)]
        for suffix, more in (("", []), ("-charlm", with_charlm)):
            if missing(name + suffix):
                trainer.main([*brief, *more, "--lang", "und", *saved_as(folder, name + suffix)])
    return None, {}


def text(job: Job) -> Task:
    folder = Path(job["folder"])
    steps = ["tokenize", *["mwt"] * job["multiwords"], "pos", "lemma", "depparse"]
    paths = {f"{step}_model_path": folder / f"{step}.pt" for step in steps}
    for step in ("pos", "depparse") if job["charlm"] else ():
        paths[f"{step}_model_path"] = folder / f"{step}-charlm.pt"
        paths |= {f"{step}_{d}_charlm_path": folder / f"{d}.pt" for d in ("forward", "backward")}
    (folder / "resources.json").write_text("{}")
    pipeline = stanza.Pipeline(
        "und",
        dir=str(folder),
        processors=steps,
        download_method=None,
        allow_unknown_language=True,
        device=job["device"],
        **{name: str(path) for name, path in paths.items()},
    )

    def run(number: int) -> float:
        # One document with blank lines, so that Stanza can batch across paragraphs.
        pipeline("\n\n".join(job["texts"][number]))
        return job["counts"][number]

    found = pipeline("\n\n".join(job["warm_up_texts"]))
    return run, {"warm_up_sentences": len(found.sentences)}


serve(make, text)
