import json
import resource
import shutil
import subprocess

import pytest
import ud_sample
from support import COMMAND, INPUTS, SAMPLE, read_data, train_tiny, visible

import ramura


def test_evaluate_is_predict_then_score(cli, parser, tmp_path):
    gold, out = SAMPLE / "test.mrg", tmp_path / "out.mrg"
    assert cli("predict", parser, gold, "--out", out).code == 0
    scored = json.loads(cli("score", gold, out, "--scheme", "viettreebank", "--json").out)
    assert json.loads(cli("evaluate", parser, gold, "--json").out) == scored | {"skipped": 0}
    assert 50 < scored["brackets"]["f1"] < 100


def test_plain_text_with_marked_inner_spaces_is_read_as_tokens_with_a_notice(cli, parser):
    outcome = cli("predict", parser, stdin="Tôi thích cà␣phê .\n".encode())
    assert "as tokens" in outcome.err
    assert outcome.out.startswith("(TOP (S ")
    assert " cà phê)" in outcome.out


def test_json_lines_keep_their_words(cli, parser):
    given = (INPUTS / "odd-words.jsonl").read_text().splitlines()
    results = cli("predict", parser, INPUTS / "odd-words.jsonl").out.splitlines()
    assert [json.loads(r)["words"] for r in results] == [json.loads(g)["words"] for g in given]


def test_in_conllu_only_the_predicted_columns_differ(cli, parser):
    def without_xpos(text):
        return [row[:4] + row[5:] for row in (line.split("\t") for line in text.split("\n"))]

    given = "# newdoc id = d\n" + (INPUTS / "multiword.conllu").read_text()
    outcome = cli("predict", parser, "--to", "conllu", stdin=given.encode())
    mark = "# copied_from_input = upos feats lemmas dependencies\n"
    assert mark in outcome.out
    assert outcome.out.replace(mark, "") != given
    assert without_xpos(outcome.out.replace(mark, "")) == without_xpos(given)
    assert "no place for trees" in outcome.err


def test_copied_columns_are_not_scored(cli, parser, tmp_path):
    gold, out = ud_sample.write(tmp_path / "gold", 3, 1), tmp_path / "out"
    gold.write_text(gold.read_text().replace("\tNOUN\t_", "\tNOUN\tN"))
    assert cli("predict", parser, gold, "--to", "conllu", "--out", out).code == 0
    assert ramura.score(gold, gold)._headlines()["las"] == 100
    assert list(ramura.score(gold, out)._headlines()) == ["xpos_accuracy"]


def test_out_never_replaces_a_file_of_the_model(cli, parser):
    outcome = cli("predict", parser, "--out", parser / "ramura.json", "--overwrite", stdin=b"a")
    assert (outcome.code, "part of the input" in outcome.err) == (1, True)


@pytest.mark.parametrize("text", ["Nắng lên ngõ\nGió qua sân\nMẹ ra đồng\n\n" * 2, "(Cười lớn)"])
def test_plain_text_that_looks_like_a_treebank_loses_no_word(cli, parser, words_only, text):
    for folder in (parser, words_only):
        found = read_data(cli("predict", folder, "--to", "jsonl", stdin=text.encode()).out)
        assert visible("".join(word for one in found for word in one.words)) == visible(text)


def test_a_tagger_of_conllu_has_a_head_for_each_column(cli, encoder, tmp_path):
    data = tmp_path / "a.conllu"
    rows = "1\tAna\t_\tPROPN\tNp\tCase=Nom\t0\troot\t_\t_\n2\t.\t_\tPUNCT\tZ\t_\t1\tpunct\t_\t_\n\n"
    data.write_text(rows)
    train_tiny(tmp_path / "m", encoder, data=data, scheme="ud", epochs=10, tasks=["tagging"])
    expected = rows.replace("0\troot", "_\t_").replace("1\tpunct", "_\t_")
    expected = "# newdoc id = stdin\n# sent_id = stdin#1\n" + expected
    assert cli("predict", tmp_path / "m", "--from", "tokens", stdin=b"Ana .").out == expected


def test_results_before_a_bad_line_are_not_lost(cli, parser):
    outcome = cli("predict", parser, INPUTS / "unclosed.mrg")
    assert (outcome.code, outcome.out.count("\n")) == (1, 1)
    outcome = cli("predict", parser, INPUTS / "unclosed.mrg", "--skip-invalid")
    assert (outcome.code, outcome.out.count("\n")) == (0, 2)


def test_the_input_is_not_overwritten_unasked(cli, parser, tmp_path):
    given = shutil.copyfile(SAMPLE / "test.mrg", tmp_path / "a.mrg")
    (tmp_path / "link").symlink_to(given)
    refused = cli("predict", parser, given, "--out", tmp_path / "link")
    assert refused.code != 0
    assert "--overwrite" in refused.err
    assert given.read_bytes() == (SAMPLE / "test.mrg").read_bytes()
    assert cli("predict", parser, given, "--out", given, "--overwrite").code == 0
    assert given.read_text("utf-8") == cli("predict", parser, SAMPLE / "test.mrg").out


def test_a_closed_pipe_ends_quietly(parser):
    command = [*COMMAND, "predict", parser, SAMPLE / "test.mrg"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    with process.stderr:
        assert process.stderr.read() == b""
    assert process.wait() in (0, 1)


def test_a_full_disk_leaves_the_old_output_file_unchanged(tmp_path):
    out = tmp_path / "out.jsonl"
    out.write_text("before")
    result = subprocess.run(
        [*COMMAND, "convert", SAMPLE / "train.mrg", "--to", "jsonl", "--out", out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, f"{out}: cannot be written: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_gold_annotation_in_the_input_is_not_shown_as_predicted(cli, encoder, tmp_path):
    data = INPUTS / "multiword.conllu"
    train_tiny(tmp_path / "m", encoder, data=data, scheme="ud")
    given = b"(S (GOLD mar))"
    outcome = cli("predict", tmp_path / "m", "--to", "columns", stdin=given)
    word, tag, *_ = outcome.out.split()
    assert (outcome.code, word) == (0, "mar")
    assert tag in {tag for one in ramura.read(data) for tag in one.tags["upos"]}
    assert "GOLD" not in outcome.out
    outcome = cli("predict", tmp_path / "m", "--to", "jsonl", stdin=given)
    assert (outcome.code, json.loads(outcome.out)["words"]) == (0, ["mar"])
    assert "not predicted: trees, xpos tags" in outcome.err


def test_gold_trees_are_not_written_as_a_taggers_predictions(cli, words_only, tmp_path):
    gold = SAMPLE / "test.mrg"
    cli("predict", words_only, gold, "--to", "brackets", "--out", tmp_path / "command")
    predicted = list(ramura.load(words_only).predict(ramura.read(gold)))
    assert all(one.tree.brackets and one.copied == ("tree",) for one in predicted)
    ramura.write(predicted, tmp_path / "python", format="brackets")
    for name in ("command", "python"):
        assert {one.tree.brackets for one in ramura.read(tmp_path / name)} == {()}


def test_a_lemma_column_that_cannot_be_marked_as_copied_is_blank(cli, words_only):
    given = b"Ana\tAna\tNp\nvine\tveni\tVm\n\n"
    outcome = cli("predict", words_only, "--from", "columns", "--to", "columns", stdin=given)
    assert "vine\t_\t" in outcome.out
    assert "left out: lemmas" in outcome.err


def test_no_named_column_of_the_input_passes_for_a_prediction(cli, words_only, tmp_path):
    (gold := tmp_path / "gold").write_text("word\txpos\tner\nAna\tNp\tB-PER\nvine\tVm\tO\n")
    outcome = cli("predict", words_only, gold, "--out", tmp_path / "out")
    assert "left out: ner" in outcome.err
    assert "ner_accuracy" in ramura.score(gold, gold)._headlines()
    assert list(ramura.score(gold, tmp_path / "out")._headlines()) == ["xpos_accuracy"]


def test_the_treebank_that_is_asked_for_reaches_the_model(cli, parser):
    for command in (["predict", parser], ["serve", parser, "--port", 0]):
        outcome = cli(*command, "--treebank", "other")
        assert (outcome.code, "no treebank 'other'" in outcome.err) == (2, True)
