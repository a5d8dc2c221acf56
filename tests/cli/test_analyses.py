import json

import pytest
from support import SAMPLE

import ramura

TEST, TRAIN = SAMPLE / "test.mrg", SAMPLE / "train.mrg"


@pytest.fixture
def files(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text, "utf-8")
        return [tmp_path / name for name in texts]

    return write


def columns(text):
    return text.replace(" ", "\n").replace("/", "\t").replace("|", "")


def test_bands_worked_by_hand(cli, files):
    train, dev, test, pred = files(
        train=columns("Ana/Np vine/Vm vine/Vm și/Cr ./Zp"),
        dev=columns("ana/Np vine/Vmip"),
        test=columns("Dan/Np şi/Cr Ion/Np azi/_ ./Zp"),
        pred=columns("ana/Nc vine/Vm | Dan/Np şi/Cr Ion/Nc azi/Rg ./Z"),
    )
    arguments = ["analyze", dev, test, pred, "--train", train, "--scheme", "multext"]
    assert "add --tags category" in cli(*arguments).err
    arguments += ["--tags", "category"]

    def bands(name, *more):
        found = json.loads(cli(*arguments, "--json", *more).out)["bands"][name]
        return {band: (cell["correct"], cell["count"]) for band, cell in found.items()}

    assert bands("content") == {"0": (1, 2), "1": (0, 1), ">1": (1, 1), ">0": (1, 2), "all": (2, 4)}
    assert bands("content_and_functional")["1"] == (1, 2)
    assert bands("punctuation")["all"] == (1, 1)
    assert bands("content", "--keep-case")["0"] == (1, 3)
    assert "Not estimable" in cli(*arguments).out


def test_a_parser_worked_by_hand(cli, files):
    train, gold, pred = files(
        train="(S (N a) (V b))",
        gold="(S (NP (N a)) (VP (V b) (NP (N new))))\n(S (N a) (V b))",
        pred="(S (PP (N a)) (V b) (NP (N new)))\n(S (N a) (V b))",
    )
    found = json.loads(cli("analyze", gold, pred, "--train", train, "--json").out)["parsing"]
    assert found["labels"] == {"train": {"S": 1}, "gold": {"S": 2, "NP": 2, "VP": 1}}
    spans = [(row["length"], row["matched"], row["gold"]) for row in found["by_span_length"]]
    assert spans == [("1", 1, 2), ("2", 1, 2), ("3-4", 1, 1)]
    assert found["by_sentence_length"][0]["f1"] == pytest.approx(100 * 6 / 9)
    overall = found["unseen_spans"][0]
    assert [overall[kind]["matched"] for kind in ("without_unseen", "with_unseen")] == [1, 2]
    assert [overall[kind]["gold"] for kind in ("without_unseen", "with_unseen")] == [2, 3]
    assert [tuple(row.values()) for row in found["confusions"]] == [
        ("NP", "PP", 1),
        ("VP", "(none)", 1),
    ]
    assert [(row["sentence"], row["errors"]) for row in found["worst_sentences"]] == [(1, 3)]


def test_a_model_gives_its_word_counts_and_its_tokenizer(cli, parser, tmp_path):
    pred = tmp_path / "pred"
    cli("predict", parser, TEST, "--out", pred)

    def analyze(*more):
        return json.loads(cli("analyze", TEST, pred, "--model", parser, "--json", *more).out)

    assert analyze()["bands"] == analyze("--train", TRAIN)["bands"]
    vocabulary = json.loads((parser / "encoder/tokenizer.json").read_text("utf-8"))["model"][
        "vocab"
    ]
    whole = sum(word in vocabulary for one in ramura.read(TEST) for word in one.words)
    filtered = analyze("--single-piece")
    assert filtered["words_kept"] == whole < filtered["words"]
    counts = [filtered["bands"][name]["all"]["count"] for name in filtered["word_classes"]["gold"]]
    assert sum(counts) == whole
    assert cli("analyze", TEST, pred, "--train", TRAIN, "--single-piece").code == 2

    compared = json.loads(cli("compare", TEST, pred, TEST, "--samples", 200, "--json").out)
    scores = ramura.evaluate(parser, TEST)
    assert compared["brackets"]["systems"]["pred"]["score"] == pytest.approx(scores.brackets.f1)
    tags = compared["tags"]["xpos"]
    assert tags["pairs"][0]["difference"] == pytest.approx(100 - scores.tags["xpos"].accuracy)
    assert "Differences in F1 by label" in cli("compare", TEST, pred, TEST).out


def test_dimensions_of_a_model_against_itself(cli, parser):
    options = ["--gold", TEST, "--device", "cpu", "--json"]
    record = json.loads(cli("dimensions", parser, parser, *options).out)
    assert record["linear_cka"] == pytest.approx(1)
    profiles = [found["models"]["1: model"] for found in record["categories"].values()]
    right = ramura.evaluate(parser, TEST).tags["xpos"].correct
    assert sum(profile["words"] for profile in profiles) == right
    assert len(record["categories"]["N"]["common"]["dimensions"]) == 10
    assert "not estimable" in cli("dimensions", parser, "--gold", TEST, "--single-piece").out
    assert "nowhere" in cli("dimensions", parser, "--gold", TEST, "--device", "nowhere").err


def test_the_frequency_bands_of_the_real_rrt(cli, shared, tmp_path):
    folder = shared / "data/ro-rrt"
    gold = [folder / "dev.tsv", folder / "test.tsv"]
    ramura.write(ramura.read(gold), tmp_path / "pred", format="columns")
    arguments = ["analyze", *gold, tmp_path / "pred", "--train", folder / "train.tsv", "--json"]
    for more, expected in (([], [3146, 1700, 12060]), (["--keep-case"], [3526, 1750, 11630])):
        bands = json.loads(cli(*arguments, "--scheme", "multext", "--samples", 100, *more).out)[
            "bands"
        ]
        assert [bands["content"][band]["count"] for band in ("0", "1", ">1")] == expected


def test_unlike_systems_are_compared_on_what_each_has(cli, files, tmp_path):
    both = '{"tags": {"upos": ["X"], "xpos": ["N"]}, "tree": "(S (N a))"}'
    gold, tagger = files(gold=both, tagger="a\tV\n")
    record = json.loads(cli("compare", gold, gold, tagger, "--json").out)
    assert [list(found["systems"]) for found in (record["brackets"], *record["tags"].values())] == [
        ["gold"],
        ["gold"],
        ["gold", "tagger"],
    ]
    options = ["--train", gold, "--scheme", "ud", "--out", tmp_path / "page"]
    assert cli("report", gold, gold, tagger, *options).code == 0
    page = (tmp_path / "page").read_text("utf-8")
    assert "The xpos column" in page
    assert "The upos column" not in page


def test_drawing_against_predictions_cleans_as_scoring_does(cli, files):
    gold, pred = files(gold="(S (NP (-NONE- *)) (VP-TMP (V go)))", pred="(S (VP (V go)))")
    outcome = cli("draw", gold, "--against", pred)
    assert (outcome.code, outcome.out.count(">VP<"), outcome.out.count("stroke-width")) == (0, 2, 0)
