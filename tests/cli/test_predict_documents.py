"""Documents, tables and empty nodes, from a model's input to its output."""

import json
import subprocess
import sys
import unicodedata

import pytest
import ud_sample
from support import INPUTS, read_data, train_tiny

import ramura
from ramura.data.formats.reader import Reader

CORPUS = INPUTS / "corpus"


def test_sorted_sentences_keep_their_documents_and_ids(cli, parser):
    def places(*options):
        out = cli("predict", parser, CORPUS / "docs", "--to", "conllu", *options).out
        return [(one.id, one.place) for one in read_data(out)]

    in_order = places()
    assert len({document for _, (document, _) in in_order}) == 5
    assert len(dict(in_order)) == len(in_order)
    assert sorted(places("--most-errors-first")) == sorted(in_order)


def test_the_default_format_names_the_documents_of_several_files(cli, parser):
    assert cli("predict", parser, CORPUS / "docs/b.txt").out.startswith("(")
    found = read_data(cli("predict", parser, CORPUS / "docs").out)
    assert (found[0].document, bool(found[0].tree)) == ("docs/a.txt", True)


@pytest.mark.parametrize(
    ("name", "format"), [("a.mrg", "brackets"), ("a.jsonl.gz", "jsonl"), ("a.tsv", "jsonl")]
)
def test_a_suffix_chooses_the_format_if_that_holds_the_predictions(parser, tmp_path, name, format):
    ramura.predict(parser, CORPUS / "docs", tmp_path / name)
    assert Reader(tmp_path / name).format == format


def test_a_suffix_for_trees_is_followed_though_the_model_has_lemmas(encoder, tmp_path):
    (data := tmp_path / "train.psd").write_text("( (IP-MAT (PRO-N Hann-hann) (VBDI kom-koma)))\n")
    assert "lemmas" in train_tiny(tmp_path / "m", encoder, data=data, scheme="icepahc").layers
    ramura.predict(tmp_path / "m", CORPUS / "docs/b.txt", tmp_path / "a.mrg")
    assert Reader(tmp_path / "a.mrg").format == "brackets"


def test_the_output_rebuilds_the_input(cli, parser):
    text = unicodedata.normalize("NFD", "  Tôi\tthích  cà phê.Trời mưa!\r\n\r\n\r\n Mèo\nngủ")
    for format in ("conllu", "jsonl"):
        found = read_data(cli("predict", parser, "--to", format, stdin=text.encode()).out)
        assert "".join(one.spaces[0] + one.text + (one.spaces[1] or "") for one in found) == text
        assert (found[0].place, found[-1].place) == (("stdin", 1), ("stdin", 2))


def test_a_column_of_a_table_becomes_rows_of_words(cli, parser, tmp_path):
    pandas = pytest.importorskip("pandas")
    (rows := tmp_path / "rows.csv").write_text("id,body\nr1,Mèo ngủ.\nr2,Trời mưa.\n")
    assert "['id', 'body']" in cli("predict", parser, rows).err
    out = tmp_path / "words.parquet"
    cli("predict", parser, rows, "--text-column", "body", "--out", out)
    words = pandas.read_parquet(out).groupby("id").word.sum().str.replace(" ", "")
    assert dict(words) == {"r1": "Mèongủ.", "r2": "Trờimưa."}
    first = cli("predict", parser, rows, "--text-column", "body").out.splitlines()[0]
    assert json.loads(first)["metadata"] == {"id": "r1"}


def test_texts_with_metadata_become_a_dataframe(model):
    pytest.importorskip("pandas")
    pairs = [("Mèo ngủ.", {"id": "a", "stars": 5}), ("", {}), ("Trời mưa.", {"stars": 1})]
    frame = ramura.to_dataframe(model.pipe(pairs))
    assert dict(frame.groupby("document").stars.first()) == {"a": 5, "3": 1}
    with pytest.raises(ramura.RamuraError, match="a dict of metadata"):
        list(model.pipe([("Mèo", "ngủ")]))


def test_empty_nodes_are_kept_and_the_file_stays_valid(cli, encoder, tmp_path):
    pytest.importorskip("udtools")
    data = ud_sample.write(tmp_path / "train.conllu", 10, 1)
    train_tiny(tmp_path / "model", encoder, data=data, scheme="ud", settings={"segment_words": 0})
    given, out = INPUTS / "files/empty-node.conllu", tmp_path / "out.conllu"
    assert cli("predict", tmp_path / "model", given, "--out", out).code == 0
    (empty_node,) = (line for line in given.read_text().splitlines() if line.startswith("3.1"))
    assert empty_node in out.read_text()
    validate = [sys.executable, "-m", "udtools.cli", "--lang=ud", "--level=2", "--coref", out]
    checked = subprocess.run(validate, capture_output=True, text=True)
    assert "PASSED" in checked.stderr + checked.stdout
