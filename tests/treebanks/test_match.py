"""Making ``vi-niivtb`` from wordless trees and UD's text."""

import hashlib
import io
import random
import tarfile
from pathlib import Path

import pytest
import tomli_w
from support import loopback

from ramura.treebanks import download

UD_TAGS = {"Nn": "NOUN", "Vv": "VERB", "Aa": "ADJ", "R": "ADV", "Cs": "ADP"}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def invent(number, length):
    """A wordless tree, the same with its words, and the sentence in CoNLL-U."""
    tags = random.Random(number).choices(list(UD_TAGS), k=length)
    words = [f"a{number} b{at}" if tag == "Nn" else f"c{number}" for at, tag in enumerate(tags)]
    pairs = list(zip(tags, words, strict=True))
    wordless = "".join(f"({tag}-H {len(word.split())}_SYLLABLE_WORD)" for tag, word in pairs)
    filled = "".join(f"({tag}-H {word.replace(' ', '_')})" for tag, word in pairs)
    rows = [f"{n}\t{w}\t_\t{UD_TAGS[t]}" + "\t_" * 6 + "\n" for n, (t, w) in enumerate(pairs, 1)]
    return f"((S (NONE *-1) {wordless}))\n", f"((S (NONE *-1) {filled}))\n", "".join(rows) + "\n"


@pytest.mark.parametrize("damaged", [None, "trees", "result"])
def test_trees_get_their_words_unless_two_fit_equally(cli, tmp_path, monkeypatch, damaged):
    # Long sentences of many lengths teach the tags. Those of 12 words share their lengths.
    lengths = [*range(20, 90, 3), *[12] * 8]
    wordless, filled, conllu = zip(*map(invent, range(len(lengths)), lengths), strict=True)
    trees = "".join([*wordless, "((S (N x))))\n", wordless[-1], invent(99, 12)[0]]).encode()
    text, expected = "".join(reversed(conllu)).encode(), "".join(filled[:-1]).encode()
    archive, member = io.BytesIO(), tarfile.TarInfo("top/Train/a.prd")
    member.size = len(trees)
    with tarfile.open(fileobj=archive, mode="w:gz") as packed:
        packed.addfile(member, io.BytesIO(trees))
    right = {
        "trees": sha256(f"{sha256(trees)}  Train/a.prd\n".encode()),
        "result": sha256(expected),
    }
    sums = right | {damaged: "0" * 64}
    source = {"repository": "a/b", "commit": "c", "licence": "CC0", "credit": "Ours"}
    split = {"train.mrg": {"folder": "Train", "sha256": sums["result"]}}
    catalogue = {
        "trees": source | {"contents": {"**/*.prd": sums["trees"]}},
        "text": source | {"files": {"ud.conllu": sha256(text)}},
        "joined": {"trees": "trees", "text": ["text"], "advice": "", "files": split},
    }
    (tmp_path / "c.toml").write_text(tomli_w.dumps(catalogue))
    monkeypatch.setattr(download, "CATALOGUE", tmp_path / "c.toml")
    files = {"/a/b/archive/c.tar.gz": archive.getvalue(), "/a/b/raw/c/ud.conllu": text}
    with loopback(lambda path: (200, {}, files[path])) as address:
        monkeypatch.setenv("RAMURA_MIRROR", address)
        outcome = cli("download", "joined", "--cache", tmp_path)
    if damaged:
        assert (outcome.code, "was not kept" in outcome.err) == (1, True)
        assert not (tmp_path / "joined").exists()
        return
    result = Path(outcome.out.strip()) / "train.mrg"
    assert result.read_bytes() == expected
    result.write_text("edited")
    assert "train.mrg has changed" in cli("download", "joined", "--cache", tmp_path).err
