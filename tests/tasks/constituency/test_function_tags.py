import re

import pytest
from support import SAMPLE, read_data, train_tiny, tree

import ramura
from ramura.data.schemes.scheme import load_scheme
from ramura.exporting.run import export
from ramura.tasks.constituency.function_tags import function_tags

SCHEME = load_scheme("viettreebank")


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """The sample, with its subjects, objects and heads marked by rule."""
    text = (SAMPLE / "train.mrg").read_text("utf-8").replace("(S (NP ", "(S (NP-SUB-1 ")
    text = re.sub(r"\(VP \(V (\S+)\) \(NP ", r"(VP (V-H \1) (NP-DOB ", text)
    path = tmp_path_factory.mktemp("marked") / "train.mrg"
    path.write_text(text, "utf-8")
    return path


@pytest.fixture(scope="module")
def marker(trees, encoder):
    settings = {"function_loss_weight": 1.0, "word_dropout": 0.0, "phrase_swaps": 0.0}
    train_tiny(trees.with_name("model"), encoder, data=trees, epochs=20, settings=settings)
    return trees.with_name("model")


def test_endings_follow_the_cleaned_tree():
    sentence = tree(
        "(S-TPC=2 (NP-SBJ (NONE *-1)) (NP-SBJ-12 (Nn_swsp-H (Nc-H a) (Nn b))) (VP-1-MNR (Vv c)))"
    )
    assert function_tags(sentence, load_scheme("niivtb")) == [
        (0, 3, ("S", "-TPC", False)),
        (0, 2, ("NP", "-SBJ", False)),
        (2, 3, ("VP", "-MNR", False)),
        (0, 1, ("Nc", "-H", True)),
        (1, 2, ("Nn", "", True)),
        (2, 3, ("Vv", "", True)),
    ]
    short = load_scheme("niivtb").model_copy(update={"category_length": 1})
    assert function_tags(sentence, short, "category")[3] == (0, 1, ("N", "-H", True))


def test_a_tag_does_not_take_the_ending_of_a_label_of_its_name(tmp_path, encoder):
    text = "(S (NP-SBJ (NP Lan)) (VP (V mua)))\n"
    (tmp_path / "trees").write_text(text * 20)
    model = train_tiny(tmp_path / "m", encoder, data=tmp_path / "trees", scheme="penn", epochs=8)
    (found,) = model.predict([["Lan", "mua"]], function_tags=True)
    assert (found.tags, found.tree) == (tree(text).tags, tree(text).tree)


def test_function_tags_come_back_on_request_and_change_nothing_else(marker, trees):
    model, gold = ramura.load(marker), list(ramura.read(trees))
    words = [one.words for one in gold]
    plain, marked = (list(model.predict(words, function_tags=asked)) for asked in (False, True))
    assert list(map(SCHEME.clean, marked)) == plain != marked
    ours, theirs = (
        {(n, *f) for n, one in enumerate(side) for f in function_tags(one, SCHEME) if f[2].ending}
        for side in (marked, gold)
    )
    assert {function.ending for *_, function in ours} == {"-SUB", "-DOB", "-H"}
    assert 2 * len(ours & theirs) / (len(ours) + len(theirs)) > 0.8


def test_exports_ensembles_and_the_command_give_the_same(cli, marker, tmp_path):
    text = "Tôi thích cà phê."
    expected = ramura.load(marker)(text, function_tags=True)
    assert ("NP-SUB", 0, 1) in expected[0].tree.brackets
    export(marker, out=tmp_path / "onnx")
    for models in (tmp_path / "onnx", [marker, tmp_path / "onnx"]):
        assert ramura.load(models)(text, function_tags=True, confidence=True) == expected
    (written,) = read_data(cli("predict", marker, "--function-tags", stdin=text.encode()).out)
    assert (written.tags, written.tree) == (expected[0].tags, expected[0].tree)


def test_a_student_learns_them_too(cli, marker, trees, tmp_path):
    arguments = ["--dev", trees, "--out", tmp_path / "m", "--epochs", 6]
    arguments += ["--set", "teacher_share=1", "--set", "head_rate=1e-2", "--set", "batch_size=8"]
    assert cli("distil", marker, trees, *arguments).code == 0
    found = ramura.load(tmp_path / "m").predict(ramura.read(trees), function_tags=True)
    firsts = [one.tree.brackets[1].label for one in found if one.tree.brackets[1:]]
    assert firsts.count("NP-SUB") > 0.8 * len(firsts) > 30


def test_a_model_without_them_says_so(cli, parser, model):
    outcome = cli("predict", parser, "--function-tags", stdin=b"a b")
    assert (outcome.code, outcome.out) == (2, "")
    assert "has not learnt function tags" in outcome.err
    with pytest.raises(ramura.RamuraError, match="has not learnt function tags"):
        model("a b", function_tags=True)
