import re
from dataclasses import replace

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
