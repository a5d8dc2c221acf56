import re
from dataclasses import replace

import pytest

import ramura

TREE = "((S (NP (NONE *-1)) (Nn-H 2_SYLLABLE_WORD) (LBRK 1_SYLLABLE_WORD)))\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def test_files_that_fit_are_joined_and_the_others_named(cli, tmp_path):
    names = ("Dev/Dev_1.prd", "Test/Test_2.test.prd", "Dev_Law_0.prd", "a3.prd", "a4.prd", "a5.prd")
    write(tmp_path / "trees", dict.fromkeys(names, TREE))
    fitting = dict.fromkeys(("1.raw", "2.test.raw", "Dev_Law_0.raw"), "<s> Đà Lạt ( </s>\r\n\r\n")
    write(tmp_path / "raw", fitting | {"a3.raw": "\nĐà Lạt", "a4.raw": "a b c\nd"})
    arguments = ("join", tmp_path / "trees", tmp_path / "raw", "--out", tmp_path / "out")
    outcome = cli(*arguments)
    assert (outcome.code, "3 of 6 files joined" in outcome.out) == (1, True)
    assert re.search(r"a3\.raw:2: 2 syllables, where the tree at .*a3\.prd:1 has 3", outcome.err)
    assert "a4.raw: 2 sentences" in outcome.err
    assert "a5.prd: it has no raw file" in outcome.err
    assert [one.words for one in ramura.read(tmp_path / "out")] == [("*-1", "Đà_Lạt", "(")] * 3
    assert (tmp_path / "out" / names[0]).is_file()
    assert "--overwrite" in cli(*arguments).err


def join_lines(cli, folder, trees, lines):
    write(folder, {"a.prd": "".join(trees), "a.raw": "\n".join(lines)})
    outcome = cli("join", folder / "a.prd", folder / "a.raw", "--out", folder / "out")
    written = ramura.read(folder / "out") if (folder / "out").exists() else ()
    return outcome, [one.words[1] for one in written]


@pytest.mark.parametrize("bad", [TREE.replace("\n", ")\n"), TREE[:-3] + "\n", "((S x (N y)))\n"])
def test_a_malformed_tree_costs_only_itself(cli, tmp_path, bad):
    lines = ["a b .", "c d .", "e f .", "g h", "i j ."]
    outcome, words = join_lines(cli, tmp_path, [TREE, bad, TREE, TREE, TREE], lines)
    assert (outcome.code, words) == (1, ["a_b", "e_f", "i_j"])
    assert "a.prd:2: " in outcome.err
    assert "a.raw:4: 2 syllables" in outcome.err
    assert "trees left out of the others: 2" in outcome.err


def test_a_line_that_may_fit_by_chance_is_left_out(cli, tmp_path):
    lines = ["a b .", "c", "d e .", "f", "g h ."]
    assert join_lines(cli, tmp_path / "shifted", [TREE] * 5, lines)[1] == ["a_b", "g_h"]
    outcome, words = join_lines(cli, tmp_path / "other", [TREE] * 3, ["a b .", "c", "d"])
    assert (words, "most lines do not fit" in outcome.err) == ([], True)


def test_real_trees_come_back_from_their_text(cli, shared, tmp_path):
    original = list(ramura.read(shared / "data/vi-niivtb/dev.mrg"))
    wordless, lines = [], []
    for one in original:
        leaves = [w if w[0] == "*" else f"{w.count('_') + 1}_SYLLABLE_WORD" for w in one.words]
        wordless.append(replace(one, words=leaves))
        lines.append(" ".join(w.replace("_", " ") for w in one.words if w[0] != "*"))
    ramura.write(wordless, tmp_path / "a.prd", format="brackets")
    write(tmp_path, {"b.txt": "\n".join(lines)})
    assert cli("join", tmp_path / "a.prd", tmp_path / "b.txt", "--out", tmp_path / "out").code == 0
    assert list(ramura.read(tmp_path / "out")) == original
