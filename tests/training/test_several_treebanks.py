"""One model from several treebanks, each with its own layers, labels and words."""

import json
import pickle
from collections import Counter
from dataclasses import replace

import pytest
import ud_sample
from support import SAMPLE, TINY, tiny_arguments

import ramura
from ramura.model.storage.store import read_metadata
from ramura.training.data import prepare
from ramura.training.learner import Learner
from ramura.training.recipe import load_recipe
from ramura.training.sources import open_sources

TREES, DEV = SAMPLE / "train.mrg", SAMPLE / "dev.mrg"


def prepared(train, dev=None, schemes=(), **settings):
    sources = open_sources(train, dev, schemes, separate=True)
    return prepare(sources, load_recipe("fast", settings))


def test_each_file_teaches_what_it_has(cli, encoder, tmp_path):
    train, dev = ud_sample.write(tmp_path / "a", 50, 1), ud_sample.write(tmp_path / "b", 10, 2)
    more = [train, "--dev", dev, "--scheme", "ud", "--epochs", 10]
    outcome = cli(*tiny_arguments(tmp_path / "m", encoder, *more))
    assert "learning segmentation, tagging, constituency, lemmas, dependencies" in outcome.err
    assert ramura.evaluate(tmp_path / "m", DEV).brackets.f1 > 50
    assert ramura.evaluate(tmp_path / "m", dev, treebank="a")._headlines()["las"] > 80
    record = json.loads(cli("predict", tmp_path / "m", stdin="Tôi thích cà phê.".encode()).out)
    assert record["words"] == ["Tôi", "thích", "cà phê", "."]
    assert {"tree", "lemmas", "heads", "relations"} <= record.keys()
    assert list(record["tags"]) == ["xpos", "upos", "feats"]


def rewritten(path, column, change):
    """The CoNLL-U file with another convention in one column."""
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    for row in rows:
        if row[0].isdigit():
            row[column] = change(row)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path


def variants(treebank):
    return {name: task.variant for name, task in treebank.tasks.items()}


@pytest.fixture(scope="module")
def two_tag_sets(tmp_path_factory, encoder):
    """Two treebanks of one language, whose XPOS tags are in upper and in lower case."""
    folder = tmp_path_factory.mktemp("two")
    upper = rewritten(ud_sample.write(folder / "upper", 60, 1), 4, lambda row: f"X{row[3]}")
    lower = rewritten(ud_sample.write(folder / "lower", 40, 2), 4, lambda row: row[3].lower())
    settings = {"settings": TINY, "recipe": "fast", "encoder": encoder, "epochs": 6}
    ramura.train(
        [upper, lower, TREES], out=folder / "m", scheme=["ud", "ud", "viettreebank"], **settings
    )
    return folder


def test_a_model_answers_in_the_set_that_is_chosen(two_tag_sets):
    model, words = two_tag_sets / "m", [s.words for s in ramura.read(two_tag_sets / "lower")]
    assert ramura.load(model).treebanks == ("sample", "upper", "lower")
    for name, case in (("upper", str.isupper), ("lower", str.islower)):
        nlp = pickle.loads(pickle.dumps(ramura.load(model, treebank=name)))
        assert (nlp.treebanks[0], nlp._scheme.name) == (name, "ud")
        assert all(case(tag) for one in nlp.predict(words) for tag in one.tags["xpos"])
        assert ramura.evaluate(model, two_tag_sets / name, treebank=name).tags["xpos"].accuracy > 85
    assert "cà phê" in ramura.load(model)("Tôi thích cà phê.")[0].words
    with pytest.raises(ramura.RamuraError, match="no treebank 'x'; it has sample, upper, lower"):
        ramura.load(model, treebank="x")


def test_each_treebank_is_scored_and_calibrated(two_tag_sets):
    learnt = read_metadata(two_tag_sets / "m").treebanks()
    assert [one.dev_scores["sentences"] for one in learnt[1:]] == [6, 4]
    assert all(one.tasks["tagging"].calibration["xpos"] != 1 for one in learnt)
    assert all(one.tasks["dependencies"].calibration for one in learnt)
    assert "`lower: las`" in (two_tag_sets / "m" / "README.md").read_text("utf-8")


def test_an_export_keeps_every_treebank(cli, two_tag_sets, tmp_path):
    ramura.export(two_tag_sets / "m", out=tmp_path / "e")
    for name in ("sample", "upper", "lower"):
        each = [ramura.load(one, treebank=name) for one in (two_tag_sets / "m", tmp_path / "e")]
        assert each[0]("The cats sleep. Tôi thích cà phê.") == each[1](
            "The cats sleep. Tôi thích cà phê."
        )
    out = cli(
        "evaluate", tmp_path / "e", two_tag_sets / "lower", "--treebank", "lower", "--json"
    ).out
    assert json.loads(out)["tags"]["xpos"]["accuracy"] > 85


def test_training_on_goes_on_from_the_treebank_of_the_same_name(two_tag_sets, tmp_path):
    still = {"encoder_rate": 0, "head_rate": 1e-9}
    data = two_tag_sets / "lower"
    after = ramura.train(
        data, init=two_tag_sets / "m", out=tmp_path / "m", epochs=1, settings=still
    )
    words = [one.words for one in ramura.read(data)]
    before = ramura.load(two_tag_sets / "m", treebank="lower")
    assert after._scheme == before._scheme
    assert [s.tags for s in after.predict(words)] == [s.tags for s in before.predict(words)]
    # Arcs may change, since the new data adds to the counts that constrain them. Weights may not.
    for name, task in after._tasks.items():
        new = after._backend.network.heads.of(task).state_dict()
        old = before._backend.network.heads.of(before._tasks[name]).state_dict()
        assert all(new[key][: len(rows)].allclose(rows, atol=1e-6) for key, rows in old.items())


def test_only_what_differs_is_kept_apart(tmp_path):
    first, same = (ud_sample.write(tmp_path / name, 40, seed) for seed, name in enumerate("ab"))
    other = rewritten(ud_sample.write(tmp_path / "c", 40, 3), 7, lambda row: row[7].upper())
    main = prepared([first, same, other])
    assert main.others[0].tasks == main.tasks
    assert variants(main.others[1]) == variants(main) | {"dependencies": 1}
    assert all(label.isupper() for label in main.others[1].tasks["dependencies"].relations)


def test_two_sets_of_phrase_labels_never_meet(tmp_path):
    (tmp_path / "other.mrg").write_text(TREES.read_text("utf-8").replace("(VP", "(GV"), "utf-8")
    main = prepared([TREES, tmp_path / "other.mrg"], None, ["viettreebank"])
    ours, theirs = (own.tasks["constituency"] for own in main.with_others())
    assert ours == prepared(TREES, None, ["viettreebank"]).tasks["constituency"]
    assert {label for chain in theirs.chains for label in chain} & {"VP", "GV"} == {"GV"}
    assert variants(main.others[0]) == variants(main) | {"constituency": 1}


def test_each_treebank_has_its_own_words(tmp_path):
    english = ud_sample.write(tmp_path / "a", 20, 1)
    found = prepared([english, TREES], None, ["ud", "viettreebank"]).with_others()
    assert [own.scheme.name for own in found] == ["viettreebank", "ud"]
    assert [own.tasks.segmenter.rules.spaced_words for own in found] == [True, False]


def test_a_dev_file_finds_its_treebank_and_the_other_holds_some_out(tmp_path):
    first = ud_sample.write(tmp_path / "a", 40, 1)
    second, dev = (
        rewritten(ud_sample.write(tmp_path / name, count, 2), 1, lambda row: row[1][::-1])
        for name, count in (("b", 30), ("dev", 7))
    )
    found = prepared([first, second], [dev]).with_others()
    assert [(len(own.train), len(own.dev)) for own in found] == [(36, 4), (30, 7)]


def test_a_small_treebank_is_shown_more_often(tmp_path, encoder):
    files = [ud_sample.write(tmp_path / "a", 180, 1), ud_sample.write(tmp_path / "b", 20, 2)]
    recipe = load_recipe("fast", {"encoder": str(encoder)})
    shown = Counter(one.sentence.treebank for one in Learner(recipe, prepared(files)).examples)
    assert shown == {"a": 162, "b": 3 * 18}


def test_names_come_from_paths_or_sentences_and_many_like_files_are_one_treebank(tmp_path):
    (tmp_path / "icon").mkdir()
    names = ["ro_rrt-ud-train.conllu", "icon/train.txt", "icon/icon.conllu"]
    files = [ud_sample.write(tmp_path / name, 5, 1) for name in names]
    assert [one.name for one in open_sources(files, None, separate=True)] == [
        "ro_rrt",
        "icon",
        "icon-2",
    ]
    named = [replace(one, treebank="xy"[n % 2]) for n, one in enumerate(ramura.read(files))]
    assert [one.name for one in open_sources(named, None, separate=True)] == ["x", "y"]
    many = [ud_sample.write(tmp_path / f"part{n}", 8, n) for n in range(12)]
    assert [len(one.train) for one in open_sources(many, None, separate=True)] == [96]


def test_one_sentence_shared_with_anothers_dev_is_reported(tmp_path, caplog):
    words = " ".join(next(ramura.read(DEV)).words).replace("_", " ").upper().split()
    (tmp_path / "tags.tsv").write_text("".join(f"{word}\tN\n" for word in words))
    prepared([TREES, tmp_path / "tags.tsv"], [DEV])
    assert f"{DEV} shares them with {tmp_path / 'tags.tsv'}" in caplog.text


def test_tasks_can_be_chosen(tmp_path):
    english = ud_sample.write(tmp_path / "a", 20, 1)
    assert list(prepared(english, tasks=["lemmas", "tagging"]).tasks) == ["tagging", "lemmas"]
    with pytest.raises(ramura.InputError, match="cannot learn constituency"):
        prepared(english, tasks=["tagging", "constituency"])
    with pytest.raises(ramura.RamuraError, match="choose from segmentation"):
        prepared(english, tasks=["parsing"])
    with pytest.raises(ramura.RamuraError, match="one for each of the 2"):
        prepared([english, TREES], None, ["ud", "penn", "penn"])
