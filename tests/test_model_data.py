"""The ready models' data, made from tiny made-up sources."""

import gzip
import hashlib
import json
import re
import sys
import zipfile
from pathlib import Path

import pytest
import tomli_w
from support import archive, loopback

from ramura.data.formats.reader import read
from ramura.support.errors import RamuraError, UsageError
from ramura.support.settings import read_toml
from ramura.treebanks import download

sys.path.insert(0, str(Path(__file__).parents[1] / "models"))

import data
import english_trees
import prose
import selection
from readers import READERS

MASC = "1/original-annotations/Penn_Treebank"


def tree(word):
    return f"( (S (NP-SBJ (NNS {word})) (VP (VBP sleep))))\n"


def words(path):
    return [sentence.words[0] for sentence in read(path, scheme="penn")]


@pytest.fixture
def served(monkeypatch, tmp_path):
    """Made-up sources for each model on a local server. Gives its files by path."""
    replies = {}

    def source(name, files, *, whole=False, **text):
        entry = {"repository": name, "commit": "c", "licence": "CC0", "credit": name.upper()}
        if whole:
            replies[f"/{name}/archive/c.tar.gz"] = archive(files)
        else:
            replies.update({f"/{name}/raw/c/{file}": files[file].encode() for file in files})
            entry["files"] = {f: hashlib.sha256(files[f].encode()).hexdigest() for f in files}
        return {**entry, "text": text} if text else entry

    masc = {
        f"{MASC}/letter.mrg": tree("Cats") + tree("Owls") + tree("Cats"),
        f"{MASC}/lw1.mrg": tree("Owls"),
        f"{MASC}/wsj_0001.mrg": tree("Stocks"),
    }
    gum = {f"const/GUM_{name}_a.ptb": tree(name) for name in ("bio", "fiction", "reddit", "whow")}
    craft = {f"structural-annotation/treebank/penn/{n}.tree": tree(f"Mice{n}") for n in (1, 2)}
    text = {"a.txt": "A heading\nIs it raining?\nIt is raining.\n", "b.txt": "This is skipped.\n"}
    lines = {"reader": "lines", "words": 100}
    wiki = {"a.txt": "Tỉnh này có diện tích rộng. Tôi về nhà. Dân số của tỉnh tăng nhanh.\n"}
    sources = {
        "ewt": source("ewt", {f"en_ewt-ud-{split}.conllu": split for split in data.SPLITS}),
        "masc": source("masc", masc, whole=True),
        "gum": source("gum", gum, whole=True),
        "craft": source("craft", {**craft, "articles/ids/craft-ids-train.txt": "2"}, whole=True),
        "mctb": source("mctb", {f"{d}.cleaned.txt": tree(d) for d in ("forum", "law")}),
        "one": source("one", text, model="en", skip="^b", **lines),
        "two": source("two", {"a.txt": "It is RAINING.\nTake a coat.\n"}, model="en", **lines),
        "trei": source("trei", {"a.txt": "Plouă şi ninge.\n"}, model="ro", **lines),
        "bon": source("bon", wiki, model="vi", reader="lines", words=2, like_treebank=True),
    }
    rrt = source("rrt", {f"ro_rrt-ud-{split}.tab": split for split in data.SPLITS})
    (tmp_path / "sources.toml").write_text(tomli_w.dumps(sources), "utf-8")
    said = {"train": "Tôi", "dev": "diện_tích", "test": "dân_số"}
    niivtb = source("niivtb", {f"{split}.mrg": tree(word) for split, word in said.items()})
    catalogue = tomli_w.dumps({"rrt": rrt, "vi-niivtb": niivtb})
    (tmp_path / "catalogue.toml").write_text(catalogue, "utf-8")
    monkeypatch.setattr(data, "SOURCES", tmp_path / "sources.toml")
    monkeypatch.setattr(download, "CATALOGUE", tmp_path / "catalogue.toml")
    monkeypatch.setenv("RAMURA_CACHE", str(tmp_path / "cache"))
    with loopback(lambda p: (200, {}, replies[p]) if p in replies else (404, {}, b"")) as address:
        monkeypatch.setenv("RAMURA_MIRROR", address)
        yield replies


def paragraphs(made):
    return sorted(gzip.decompress(made.text.read_bytes()).decode().splitlines())


def test_english_has_only_what_it_may_learn_from(served, tmp_path):
    made = data.prepare("en", tmp_path / "en")
    assert [files[0].read_text() for files in made[:3]] == ["train", "dev", "test"]
    assert list(map(words, made.train[1:])) == [["Cats"], ["bio"], ["Mice2"]]
    assert list(map(words, made.dev[1:] + made.test[1:])) == [["Owls"], ["forum"], ["law"]]
    assert paragraphs(made) == ["Is it raining?", "It is raining.", "Take a coat."]
    assert made.credits[-1] == ("TWO; two at c", "CC0", "plain text")
    assert len(made.credits) == 7


def test_romanian_takes_its_treebank_from_the_catalogue(served, tmp_path):
    made = data.prepare("ro", tmp_path / "ro")
    assert [file.read_text() for (file,) in made[:3]] == ["train", "dev", "test"]
    assert paragraphs(made) == ["Plouă și ninge."]
    assert [credit.use for credit in made.credits] == ["tags and lemmas", "plain text"]


def test_vietnamese_text_is_chosen_by_the_training_set_alone(served, tmp_path):
    assert paragraphs(data.prepare("vi", tmp_path / "vi")) == ["Tôi về nhà."]


def test_the_files_are_the_same_each_time_and_are_made_once(served, tmp_path, monkeypatch):
    first = data.prepare("en", tmp_path / "a")
    served.clear()
    data.prepare("en", tmp_path / "b")
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    monkeypatch.setenv("RAMURA_CACHE", str(tmp_path / "empty"))
    assert data.prepare("en", tmp_path / "a") == first


def test_a_changed_source_leaves_no_text(served, tmp_path):
    served["/two/raw/c/a.txt"] = b"Something else entirely."
    with pytest.raises(RamuraError, match="checksum"):
        data.prepare("en", tmp_path / "en")
    assert not (tmp_path / "en" / "text.txt.gz").exists()


def test_an_unknown_name_is_refused(tmp_path):
    with pytest.raises(UsageError, match="choose en, vi, ro"):
        data.prepare("fr", tmp_path)


def test_the_real_sources_are_pinned_and_allow_commercial_use():
    for entry in read_toml(data.SOURCES).values():
        source = data.Source(**entry)
        assert re.fullmatch("[0-9a-f]{40}", source.commit)
        assert source.files or source.contents
        assert "-NC" not in source.licence
        assert not source.text or source.text.reader in READERS


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            "( (CAPTION (NP-TTL-1 (NML (NN cell) (NN wall)) (NN size))))",
            "(NP-TTL (NN cell) (NN wall) (NN size))",
        ),
        (
            "( (S-IMP (NP-SBJ (-NONE- *)) (VP (VB Go) (PP-DIR (TO to) (NP (NN bed)))) (SU /)))",
            "(S (VP (VB Go) (PP-DIR (IN to) (NP (NN bed)))))",
        ),
        (
            "( (PP (IN about) (S (VP (TO to) (VP (VB go))))))",
            "(PP (IN about) (S (VP (TO to) (VP (VB go)))))",
        ),
        ("( (NP ('' \") (NN tea) ('' '')))", "(NP (`` \") (NN tea) ('' \"))"),
        (
            "( (SBAR (NP-SBJ (WP$ whose) (NN cat)) (S (VP (VBD saw) (NP (WP what))))))",
            "(SBAR (WHNP (WP$ whose) (NN cat)) (S (VP (VBD saw) (NP (WP what)))))",
        ),
        ("( (CODE <TURN>))", None),
        ("( (CIT (NP (NNP Smith))))", None),
        ("( (S (EDITED (NP (PRP I))) (NP (PRP I)) (VP (VBD left))))", None),
        ("( (NP (NNS-4 cats)))", None),
    ],
)
def test_trees_get_one_set_of_conventions(tmp_path, given, expected):
    (tmp_path / "const").mkdir()
    (tmp_path / "const" / "GUM_news_a.ptb").write_text(given)
    assert english_trees.gum(tmp_path) == ([f"(TOP {expected})"] if expected else [])


POST = "<p>Try <a href='x'>this</a>.</p><blockquote><p>Quoted.</p></blockquote><p>$x$ is 1.</p>"
TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><p>Antet.</p><text><body>{}</body></text></TEI>'


@pytest.mark.parametrize(
    ("reader", "content", "expected"),
    [
        ("wrapped", "An _old_\nbook.\n\nNext.\n\tLast.", ["An old book.", "Next.", "Last."]),
        ("conllu", "# sent_id = 1\n# text = Da.\n1\tDa\n", ["Da."]),
        ("ronec", [{"tokens": ["E", "el", "."], "space_after": [True, False, False]}], ["E el."]),
        (
            "eltec",
            TEI.format("<p>S-a <hi>dus</hi> rugându-se.</p><p>Cu-vânt rupt.</p>"),
            ["S-a dus rugându-se."],
        ),
        (
            "squad",
            {"data": [{"paragraphs": [{"context": "So.", "qas": [{"question": "Why?"}]}]}]},
            ["So.", "Why?"],
        ),
        ("disfl_qa", {"1": {"original": "Who?", "disfluent": "What, no, who?"}}, ["Who?"]),
        ("text_column", 'text,category\n"Well, why?",x\n', ["Well, why?"]),
        ("talk_pages", "text,label\n::I ''agree''. --,0\nRude.,1\n", ["I agree."]),
        ("topical_chat", {"1": {"content": [{"message": "Hi!"}]}}, ["Hi!"]),
        ("decisions", {"1": {"text": "We *12 hold.[3]\nDenied."}}, ["We hold.", "Denied."]),
        (
            "stack_exchange",
            f'<p><row Title="How?" Body="{POST.replace("<", "&lt;")}"/><row Text="[So](x)."/></p>',
            ["How?", "Try this.", "So."],
        ),
        ("recipe", "- Salt\n\n1. Boil [it](/a)\n   well.\n2. Eat.\n", ["Boil it well.", "Eat."]),
    ],
)
def test_readers_give_paragraphs(tmp_path, reader, content, expected):
    file = tmp_path / "file"
    file.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    assert [prose.tidy(text, "en") for text in READERS[reader](file) if text] == expected


def test_conllu_is_read_from_a_zip_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("a.conllup", "# text = Așa e.\n")
    assert list(READERS["ronec"](tmp_path / "a.zip")) == ["Așa e."]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "A heading with no stop"),
        ("en", "See {{this}} template."),
        ("en", "CHAPTER THE FIRST."),
        ("en", "At 12, 345, 678 and 90."),
        ("ro", "Cînd a venit dela munte."),
        ("ro", "Un text scris fara diacritice, " * 5 + "asa."),
        ("vi", "Diện tích của hình tròn bằng , trong đó bán kính là một số dương bất kỳ."),
    ],
)
def test_debris_is_not_prose(language, text):
    assert not prose.is_prose(text, language)


def test_a_sample_stops_at_its_words():
    chat = [f"this is message {letter}" for letter in "abcdef"]
    assert prose.sample(chat, 8, "en", set()) == []
    assert len(prose.sample(chat, 8, "en", set(), informal=True)) == 2


@pytest.mark.parametrize(
    ("most", "expected"),
    [
        (1, ["I went home."]),
        (10, ["We went to St. Ives. I went too.", "I went home."]),
        (99, ["We went to St. Ives. Its area is large. I went too.", "I went home.", "Its area."]),
    ],
)
def test_the_sentences_most_like_a_treebank_stay_in_their_paragraphs(most, expected):
    text = ["We went to St. Ives. Its area is large. I went too.", "I went home.", "Its area."]
    treebank = ["I", "went", "home", ".", "We", "went", "to", "school", "."] * 5
    assert selection.most_like(text, treebank, most) == expected
