import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INPUTS, SAMPLE, read_data, train_tiny, visible
from tasks.segmentation.shorthand import conllu

import ramura
from ramura.data.formats import FORMATS
from ramura.data.schemes.scheme import load_scheme
from ramura.tasks.base.prediction import Logits
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.rules import learn_rules
from ramura.tasks.segmentation.segmenter import Segmenter
from ramura.tasks.segmentation.words import cased_like
from ramura.training.recipe import load_recipe

TEXT = "Tôi thích cà phê. Trời mưa!"
OPTIONS = SegmentationOptions(segmenter_layers=1)


def check_offsets(text, sentences):
    spans = [span for one in sentences for span in one.offsets]
    assert [text[a:b] for a, b in spans] == [word for one in sentences for word in one.words]
    assert all(one[1] <= two[0] for one, two in pairwise(spans))
    kept = "".join(text[a:b] for a, b in spans)
    assert visible(kept) == visible(text)
    assert all(one.text == text[one.offsets[0][0] : one.offsets[-1][1]] for one in sentences)
    return spans


def test_text_is_split_then_parsed(model):
    found = model(TEXT)
    assert [one.words for one in found] == [("Tôi", "thích", "cà phê", "."), ("Trời", "mưa", "!")]
    assert found == list(model.predict(one.words for one in found))


def test_no_boundary_falls_inside_a_syllable(model):
    text = (INPUTS / "raw-vi.txt").read_text("utf-8")
    for _, end in check_offsets(text, model(text)):
        assert not text[end - 1 : end + 1].isalnum()


@given(st.text(st.one_of(st.characters(exclude_characters="\ufeff"), st.sampled_from("Tôi .\r\n"))))
def test_any_text_keeps_its_characters(model, text):
    check_offsets(text, model(text))


def test_windows_over_a_long_paragraph_are_put_together(model, monkeypatch):
    (cà,), (stop,) = model._splitter.split(["cà", "."])

    def by_the_atom_alone(batch, task):
        found = []
        for row in np.split(
            batch.ids.ravel()[batch.sources[len(batch.lengths) : -len(batch.lengths)]],
            np.cumsum(batch.lengths)[:-1],
        ):
            found.append(np.zeros((len(row), model._tasks.segmenter.features, 4), np.float32))
            found[-1][:, 0] = 9 * np.eye(4)[np.select([row == cà, row == stop], [0, 2], 1)]
        return [Logits([len(rows)], {"gaps": rows}) for rows in found]

    monkeypatch.setattr(model._backend, "window_logits", by_the_atom_alone)
    (found,) = model.segment(["Tôi thích cà phê. " * 101])
    assert [one.words for one in found] == [("Tôi", "thích", "cà phê", ".")] * 101


def test_many_texts_get_what_each_would_alone(model):
    texts = [TEXT, "", " \n", "Trời mưa.\n\nTôi đi.", TEXT]
    assert list(model.pipe(texts)) == list(map(model, texts))
    with pytest.raises(ramura.RamuraError, match="must be a string"):
        model(["Tôi"])


def test_a_line_can_be_held_to_one_sentence(model):
    assert [one.text for one in model(f"{TEXT}\ntôi đi", lines="sentences")] == [TEXT, "tôi đi"]


def test_offsets_are_into_the_untouched_file(cli, parser, tmp_path):
    text = f"\ufeff\r\n\r\n  {TEXT}\r\nTôi thích\r\ncà phê.\rTrời\u00a0mưa."
    (tmp_path / "in.txt").write_bytes(text.encode())
    outcome = cli("predict", parser, tmp_path / "in.txt", "--to", "jsonl")
    assert "as raw text" in outcome.err
    found = read_data(outcome.out)
    check_offsets(text, found)
    assert [one.offsets for one in found] == [one.offsets for one in ramura.load(parser)(text)]


def test_sentences_know_their_lines(model):
    found = model("\nTôi thích\ncà phê. Trời mưa.\n\nTôi đi.")
    assert [one.source.line for one in found] == [2, 3, 5]


def test_conllu_gets_the_text_and_its_spacing(model):
    lines = FORMATS["conllu"].write(model(TEXT)[0]).splitlines()
    assert "# text = Tôi thích cà phê." in lines
    (row,) = (line for line in lines if line.startswith("3\tcà phê\t"))
    assert row.endswith("\tSpaceAfter=No|TokenRange=10:16")


def test_a_bad_line_is_named_and_the_text_before_it_is_not_lost(cli, parser):
    outcome = cli("predict", parser, "--from", "text", stdin=TEXT.encode() + b"\n\xff\xfd\nA.")
    assert (outcome.code, outcome.out.count("\n")) == (1, 2)
    assert outcome.err.startswith("<stdin>:2: this is not UTF-8")


def test_evaluate_scores_raw_text(cli, parser):
    record = json.loads(cli("evaluate", parser, SAMPLE / "test.mrg", "--raw", "--json").out)
    assert record["segmentation"]["words"]["f1"] > 85
    assert record["segmentation"]["sentences"]["f1"] > 85
    assert record["brackets"]["f1"] > 50
    assert "F1 of words" in cli("evaluate", parser, SAMPLE / "test.mrg", "--raw").out


def test_a_model_that_has_not_learnt_to_segment_says_so(cli, words_only):
    assert "as tokens" in cli("predict", words_only, stdin=b"a b").err
    for outcome in (
        cli("predict", words_only, "--from", "text", stdin=b"a b"),
        cli("evaluate", words_only, SAMPLE / "test.mrg", "--raw"),
    ):
        assert (outcome.code, "segment_words" in outcome.err) == (2, True)


def test_a_new_model_never_gets_the_older_segmenter(encoder, tmp_path):
    model = train_tiny(tmp_path / "m", encoder, settings={"segmenter_layers": 0})
    assert model._tasks.segmenter.encoder_layers == 1


def test_clitics_and_contractions_are_learnt_from_conllu(encoder, tmp_path):
    def row(number, word, tag="_", note="_"):
        return f"{number}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{note}\n"

    tight = "SpaceAfter=No"
    rows = [
        row(1, "S-", "PRON", tight),
        row(2, "o", "PRON"),
        row("3-4", "del"),
        row(3, "de", "ADP"),
    ]
    rows += [row(4, "el", "DET"), row(5, "buku", "NOUN", tight), row(6, "nya", "PRON")]
    rows += [row(7, "tanya", "VERB"), row(8, "ad-hoc", "ADJ", tight), row(9, ".", "PUNCT"), "\n"]
    data = tmp_path / "a.conllu"
    data.write_text("".join(rows) * 40)
    model = train_tiny(tmp_path / "m", encoder, data=data, scheme="ud", epochs=12)
    one, two = model("S-o del bukunya tanya ad-hoc. " * 2)
    assert one == two == next(ramura.read(data)).with_layers(["upos"])
    assert one.offsets[2] == one.offsets[3] == (4, 7)
    assert "\n3-4\tdel\t" in FORMATS["conllu"].write(one)
    assert ramura.evaluate(model, data, raw=True).segmentation["words"].f1 == 100


def test_underscores_are_taken_for_spaces_with_no_scheme_named(encoder, tmp_path):
    model = train_tiny(tmp_path / "m", encoder, scheme=None, epochs=10)
    assert "cà phê" in model(TEXT)[0].words
    assert ramura.evaluate(model, SAMPLE / "test.mrg", raw=True).segmentation["words"].f1 < 100


def test_a_word_across_a_line_break_is_written_with_a_space(cli, parser):
    given = "Tôi thích cà\r\nphê.".encode()
    assert " cà phê)" in cli("predict", parser, stdin=given).out
    assert "\tcà phê\t" in cli("predict", parser, "--to", "conllu", stdin=given).out
    assert (
        "cà\r\nphê" in json.loads(cli("predict", parser, "--to", "jsonl", stdin=given).out)["words"]
    )


def test_icons_clitics_are_cut_off(shared):
    sentences = list(ramura.read(shared / "data/id-icon/dev.txt", scheme="icon"))
    assert sentences == list(ramura.read(shared / "data/id-icon/dev.txt", scheme="penn"))
    assert "nya" in learn_rules(sentences, load_scheme("icon"), OPTIONS).enclitics


def test_no_sentence_ends_after_a_known_abbreviation(model, monkeypatch):
    sentences = [ramura.Sentence(one.split()) for one in ("TP. Huế v.v. .", "Và v.v.")]
    rules = learn_rules(sentences, load_scheme("penn"), OPTIONS)
    assert rules.abbreviations == ("tp.",)
    monkeypatch.setattr(Segmenter, "_kinds", lambda *_: [0, 2, 1, 0, 0, 0, 2, 0, 2])
    segmenter = model._tasks.segmenter.model_copy(update={"rules": rules})
    monkeypatch.setitem(model._tasks, "segmentation", segmenter)
    assert [one.text for one in model("TP. Huế v.v. TP.")] == ["TP. Huế v.v.", "TP."]


def rules_of(*texts):
    return learn_rules([ramura.Sentence(t.split()) for t in texts], load_scheme("penn"), OPTIONS)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (["Tell me more ."], ("me.", "mr.")),
        (["Tell me more ."] * 60, ("mr.",)),
        (["He saw me ."], ("me.", "mr.")),
        (["He saw me ."] * 3, ("mr.",)),
        (["Mr. and Mr. Lee", "Say Mr ."] * 3, ("me.", "mr.")),
    ],
)
def test_a_word_that_is_likelier_to_end_a_sentence_is_no_abbreviation(more, expected):
    first = "Mr. Lee of Bath , ME. wrote ."
    assert rules_of(first, *more).abbreviations == expected
    assert rules_of(first).extended(rules_of(*more)).abbreviations == expected


def test_a_contraction_is_decided_in_context_and_exact_parts_get_a_range(encoder, tmp_path):
    sentences = ["Il voit des chats~ .", "La liste des=de+les chats~ .", "We don't=do+n't go~ ."]
    (tmp_path / "a").write_text(conllu(*sentences * 30))
    model = train_tiny(tmp_path / "m", encoder, data=tmp_path / "a", scheme="ud", epochs=12)
    found = model("La liste des chats. We don't go. Il voit des chats.")
    assert [" ".join(one.words) for one in found] == [
        "La liste de les chats .",
        "We do n't go .",
        "Il voit des chats .",
    ]
    assert [one.multiwords for one in found] == [(("des", 2, 4),), (("don't", 1, 3),), ()]
    assert "\n2-3\tdon't\t" in FORMATS["conllu"].write(found[1])


@pytest.mark.parametrize(
    ("contraction", "words", "expected"),
    [
        ("du", "de le", "de le"),
        ("Du", "de le", "De le"),
        ("DU", "de le", "DE LE"),
        ("À", "a a", "A a"),
    ],
)
def test_the_words_of_a_contraction_keep_its_case(contraction, words, expected):
    assert cased_like(contraction, words.split()) == tuple(expected.split())


def test_a_pattern_that_the_treebank_contradicts_is_dropped_and_a_users_is_kept():
    def atoms(sentence, **options):
        scheme, options = load_scheme("ud"), OPTIONS.model_copy(update=options)
        rules = learn_rules(read_data(conllu(*[sentence] * 5)), scheme, options)
        return rules.read("Rolls-Royce C++", scheme)[1]

    assert atoms("Mercedes-Benz") == ["Rolls-Royce", "C", "+", "+"]
    assert atoms("Mercedes~ -~ Benz", word_patterns=[r"C\+\+"]) == ["Rolls", "-", "Royce", "C++"]
    with pytest.raises(ramura.RamuraError, match="is not a pattern"):
        load_recipe("fast", {"word_patterns": ["("]})


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Chị Lan H. mua cà phê.", 1),
        ("Tôi nói: “Trời mưa.” Tôi thích cà phê.", 2),
        ("1. Tôi đi.\n2. Trời mưa.", 2),
        ("Trời mưa.\u200b Tôi đi.", 2),
    ],
)
def test_variations_teach_what_the_treebank_lacks(model, text, sentences):
    found = model(text)
    assert len(found) == sentences
    assert all(one.words[-1] in (".", "”") for one in found)


def test_a_line_in_capitals_has_the_words_of_the_ordinary_line(model):
    (loud,), (plain,) = model("TÔI THÍCH CÀ PHÊ SỮA."), model("Tôi thích cà phê sữa.")
    assert loud.words == tuple(word.upper() for word in plain.words)
    assert any(" " in word for word in loud.words)


def test_a_tab_ends_a_word(model):
    assert {"cà", "phê"} <= set(model("Tôi thích cà\tphê.")[0].words)
