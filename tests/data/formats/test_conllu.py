"""Lemmas, dependencies and multiword tokens, in CoNLL-U and in JSON Lines."""

import json
from dataclasses import replace

import pytest
from support import INPUTS, read_data

import ramura
from ramura import InputError, Sentence
from ramura.data.dependencies import Dependencies
from ramura.data.formats import FORMATS
from ramura.data.formats.reader import Reader
from ramura.data.layers import Confidence
from ramura.data.sentence import Multiword

conllu, jsonl = FORMATS["conllu"].write, FORMATS["jsonl"].write


def with_heads(*heads, relation="dep"):
    rows = (f"{n}\tw\tw\tX\t_\t_\t{head}\t{relation}\t_\t_\n" for n, head in enumerate(heads, 1))
    return "# a comment\n" + "".join(rows) + "\n"


def test_every_layer_is_read():
    (sentence,) = ramura.read(INPUTS / "multiword.conllu")
    assert sentence.lemmas == ("ir", "a", "el", "mar", ".")
    assert sentence.dependencies.heads == (0, 4, 4, 1, 1)
    assert sentence.dependencies.relations == ("root", "case", "det", "obl", "punct")
    assert sentence.multiwords == (("al", 1, 3),)


def test_partly_annotated_sentences_read():
    assert read_data(with_heads(2, "_", 2))[0].dependencies.heads == (2, None, 2)
    assert read_data(with_heads("_", "_", relation="_"))[0].dependencies is None
    assert read_data(with_heads(0, 0, relation="_"))[0].dependencies is None


@pytest.mark.parametrize(
    ("heads", "line", "cause", "as_they_are"),
    [
        ((0, 3, 2), 3, "cycle", (0, 3, 2)),
        ((0, 1, 0), 4, "both roots", (0, 1, 0)),
        ((0, 7, 1), 3, "out of range", (0, None, 1)),
    ],
)
def test_heads_that_are_no_tree(tmp_path, heads, line, cause, as_they_are):
    path = tmp_path / "data"
    path.write_text(with_heads(*heads) + with_heads(0))
    with pytest.raises(InputError, match=f"data:{line}: .*{cause}.*--from conllu-unchecked"):
        list(ramura.read(path))
    assert len(list(ramura.read(path, skip_invalid=True))) == 1
    for reader in (
        ramura.read(path, format="conllu-unchecked"),
        Reader.of_predictions(path, format=None, encoding=None),
        Reader(path).with_text("auto"),
    ):
        assert next(iter(reader)).dependencies.heads == as_they_are
    record = json.dumps({"words": [*"abc"], "heads": heads, "relations": [*"xyz"]})
    with pytest.raises(InputError, match=f"data:1: .*{cause}"):
        read_data(record)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_heads("x"), "must be a word's number"),
        ("1-3" + "\t_" * 9 + "\n" + with_heads(0), "range"),
    ],
)
def test_malformed_heads_and_ranges(data, cause):
    with pytest.raises(InputError, match=cause):
        read_data(data)


@pytest.mark.parametrize("name", ["all-columns.conllu", "multiword.conllu"])
def test_conllu_survives_a_trip_through_jsonl(cli, name):
    records = cli("convert", INPUTS / name, "--to", "jsonl").out
    back = cli("convert", "-", "--to", "conllu", stdin=records.encode())
    assert (back.out, back.err) == ((INPUTS / name).read_text(), "")


def test_real_conllu_survives_a_trip_through_jsonl(shared, tmp_path):
    path = shared / "data/ro-rrt/ro_rrt-ud-dev.conllu"
    back = read_data("".join(map(jsonl, ramura.read(path))))
    ramura.write(back, tmp_path / "out", format="conllu")
    assert (tmp_path / "out").read_text() == path.read_text()


def test_edits_to_a_record_reach_its_conllu():
    record = json.loads(jsonl(next(ramura.read(INPUTS / "multiword.conllu"))))
    record["lemmas"][0] = "IR"
    assert "1\tVoy\tIR\tVERB" in conllu(*read_data(json.dumps(record)))
    with pytest.raises(InputError, match='delete "conllu"'):
        read_data(json.dumps({"words": ["Voy"], "conllu": record["conllu"]}))


def test_predicted_heads_replace_the_enhanced_arcs_but_those_of_empty_nodes():
    text = with_heads(0, 1).replace("0\tdep\t_", "0\tdep\t0:root")
    text = text.replace("1\tdep\t_", "1\tdep\t1:obl:in|1.1:obj")
    text = text.replace("2\tw", "1.1" + "\t_" * 7 + "\t1:x\t_\n2\tw")
    (gold,) = read_data(text)
    assert conllu(replace(gold, tags={"upos": ("X", "X")})) == text
    predicted = replace(gold, dependencies=replace(gold.dependencies))
    expected = text.replace("0:root", "0:dep").replace("obl:in", "dep")
    assert conllu(predicted) == conllu(*read_data(jsonl(predicted))) == expected


def test_a_layer_that_was_taken_away_does_not_come_back_from_the_lines():
    (sentence,) = ramura.read(INPUTS / "all-columns.conllu")
    for write in (conllu, jsonl):
        assert read_data(write(sentence.with_layers(["lemmas"])))[0].layers() == ["lemmas"]


def test_jsonl_carries_every_layer_and_its_probabilities():
    sentence = Sentence(
        ("de", "les"),
        lemmas=("de", "le"),
        dependencies=Dependencies((0, None), ("root", "_")),
        multiwords=(Multiword("des", 0, 2),),
        confidence=Confidence(0.5, {}, lemmas=(1, 0.25), arcs=(0.75, 0)),
    )
    (back,) = read_data(jsonl(sentence))
    for field in ("lemmas", "dependencies", "multiwords", "confidence"):
        assert getattr(back, field) == getattr(sentence, field)
    assert json.loads(jsonl(sentence))["multiwords"] == [["des", 0, 2]]


def test_jsonl_carries_other_layers_of_every_kind_and_their_probabilities():
    layers = {
        "ner": ("B", "O"),
        "chunks": ramura.Tree([("NP", 0, 1)]),
        "roles": Dependencies((2, None), ("A0", "_")),
    }
    shares = {"ner": (1, 0.5), "chunks": (0.25,), "roles": (0.75, 0)}
    confidence = Confidence(0.5, {}, other_layers=shares)
    sentence = Sentence(("a", "b"), other_layers=layers, confidence=confidence)
    (back,) = read_data(jsonl(sentence))
    assert (back, back.confidence) == (sentence, confidence)


def test_another_programs_keys_are_kept_and_reported(caplog):
    text = '{"heads": [0, 0], "lemmas": "a b", "words": ["a", "b"]}\n'
    (sentence,) = read_data(text)
    assert (sentence.layers(), jsonl(sentence)) == ([], text)
    assert '"heads" does not fit' in caplog.text


def test_tree_and_tags_must_agree():
    with pytest.raises(InputError, match=r":1: .*disagree on 'vine'"):
        list(ramura.read(INPUTS / "corrected-tree.jsonl"))
    record = '{"tags": {"upos": ["NOUN", "VERB"]}, "tree": "(S (Np Ana) (Vm vine))"}'
    assert read_data(record)[0].tags == {"upos": ("NOUN", "VERB"), "xpos": ("Np", "Vm")}


def test_sentences_from_raw_text_pass_the_ud_validator(tmp_path):
    udtools = pytest.importorskip("udtools")
    sentence = Sentence(
        ("I", "do", "n't", "de", "les", "New\nYork", "!"),
        {"upos": ("X",) * 7},
        text="I  don't\u200bdes New\nYork!",
        offsets=((0, 1), (3, 5), (5, 8), (9, 12), (9, 12), (13, 21), (21, 22)),
        lemmas=("I", "do", "not", "de", "le", "New\nYork", "!"),
        dependencies=Dependencies((2, 0, 2, 2, 2, 2, 2), ("dep", "root", *["dep"] * 5)),
        multiwords=(Multiword("don't", 1, 3), Multiword("des", 3, 5)),
    )
    path = tmp_path / "out.conllu"
    ramura.write([sentence, sentence], path, format="conllu")
    assert "# sent_id = 2\n# text = I don't des New York!\n" in path.read_text()
    assert next(ramura.read(path)).multiwords == sentence.multiwords

    def passes():
        return (
            udtools.Validator(lang="ud", level=2, output=None).validate_files([str(path)]).passed()
        )

    assert passes()
    path.write_text(path.read_text().replace("SpaceAfter=No|", ""))
    assert not passes()


@pytest.mark.parametrize("gap", [" ", "    "])
def test_conllu_may_be_typed_with_spaces(gap):
    for text in ((INPUTS / "all-columns.conllu").read_text(), with_heads(0)):
        assert conllu(*read_data(text.replace("\t", gap))) == text


def test_a_spaced_row_with_a_word_of_two_parts_is_read_or_refused():
    text = with_heads(0, 1).replace("2\tw", "2\tĐà Lạt")
    assert read_data(text.replace("\t", "  "))[0].words == ("w", "Đà Lạt")
    with pytest.raises(InputError, match="data:3: 11 columns came"):
        read_data(text.replace("\t", " "))


@pytest.mark.parametrize("write", [conllu, jsonl])
def test_the_mark_on_copied_layers_is_kept(write):
    (sentence,) = read_data(with_heads(0))
    text = write(replace(sentence, copied=("lemmas", "upos")))
    (back,) = read_data(text)
    assert (back.copied, write(back)) == (("lemmas", "upos"), text)
    assert "copied" not in write(replace(back, copied=()))
