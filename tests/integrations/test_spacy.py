import pickle
import shutil
from operator import attrgetter

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from stub_pipeline import ALL_LAYERS, OTHER_LAYERS, StubPipeline
from support import ROOT, tree

import ramura
from ramura.data.formats.notation import format_tree
from ramura.integrations.spacy_storage import store_trees
from ramura.integrations.spacy_trees import NounChunks, install_extensions

TEXT = " Tôi  thích\ncà_phê.\n\nTrời mưa. "


def pipeline(parser, language="xx", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("ramura", config={"model": str(parser), **config})
    return nlp


@pytest.fixture(scope="module")
def nlp(parser):
    return pipeline(parser)


@pytest.fixture
def stubbed(monkeypatch):
    def make(layers=ALL_LAYERS, **config):
        monkeypatch.setattr("ramura.pipeline.loading.load", lambda *_, **__: StubPipeline(layers))
        return pipeline("stub", **config)

    return make


def trees(doc):
    return [span._.parse_string for span in doc.sents]


def bare(sentence):
    return format_tree(sentence).removeprefix("(TOP ")[:-1]


def test_the_extensions_walk_the_tree():
    install_extensions()
    doc = Doc(spacy.blank("xx").vocab, words=["\n", "a", " ", "b", "c", ".", "\n"])
    given = "(S (NP (D a) (N b)) (VP (XP (V c))) (P .))"
    store_trees(doc, [[token for token in doc if not token.is_space]], [tree(given)])

    def places(spans):
        return [(span.start, span.end) for span in spans]

    assert (doc[:]._.parse_string, doc[:]._.labels, doc[:]._.parent) == (given, ("S",), None)
    assert places(doc[:]._.children) == [(1, 4), (4, 5), (5, 6)]
    assert places(doc[:]._.constituents) == [(1, 6), (1, 4), (1, 2), (3, 4), (4, 5), (5, 6)]
    assert (doc[4]._.labels, doc[4]._.parse_string) == (("VP", "XP"), "(VP (XP (V c)))")
    assert places([doc[3]._.parent, doc[4]._.parent, doc[1:4]._.parent]) == [(1, 4), (1, 6), (1, 6)]
    assert (doc[3]._.labels, list(doc[3:4]._.children)) == ((), [])
    assert [(doc[i]._.labels, doc[i]._.parent) for i in (0, 2, 6)] == [((), None)] * 3
    with pytest.raises(ramura.RamuraError, match="not a sentence, a constituent or a word"):
        _ = doc[3:5]._.labels
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:4])
    with pytest.raises(ramura.RamuraError, match="tokens have changed"):
        _ = doc[1]._.labels


def test_sentences_get_the_models_trees_despite_white_space(nlp, model):
    doc = nlp(TEXT)
    expected = list(model.predict([["Tôi", "thích", "cà_phê", "."], ["Trời", "mưa", "."]]))
    assert [span._.parse_string for span in doc.sents if span.text.strip()] == list(
        map(bare, expected)
    )
    tags = [tag for one in expected for tag in one.tags["xpos"]]
    assert [token.tag_ for token in doc if not token.is_space] == tags


def test_pipe_batches_across_docs(stubbed):
    nlp = stubbed()
    texts = [TEXT, "", "  ", "Tôi đi."] * 3
    docs = list(nlp.pipe(texts))
    assert list(map(len, nlp.get_pipe("ramura")._pipeline.calls)) == [9]
    assert [doc.user_data for doc in docs] == [nlp(text).user_data for text in texts]


def test_trees_survive_saving(nlp):
    expected = [span._.parse_string for span in nlp(TEXT).sents]
    saved = DocBin(docs=[nlp(TEXT)], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(saved).get_docs(nlp.vocab)
    assert [span._.parse_string for span in doc.sents] == expected


def test_a_saved_pipeline_holds_its_model_and_works_elsewhere(parser, tmp_path):
    first = pipeline(shutil.copytree(parser, tmp_path / "model"), segment=True)
    (tmp_path / "model" / "notes.txt").write_text("private")
    first.rename_pipe("ramura", "trees")
    expected = first(TEXT)
    first.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    assert not list(moved.rglob("notes.txt"))
    spacy.load(moved).to_disk(moved)
    doc = spacy.load(moved)(TEXT)
    assert trees(doc) == trees(expected)
    assert list(map(str, doc.noun_chunks)) == list(map(str, expected.noun_chunks)) != []


def test_the_lexicon_is_saved_too(tmp_path):
    shutil.unpack_archive(
        ROOT / "tests/release/fixtures/75770e5/fast-int8.tar.xz", tmp_path, filter="data"
    )
    (lexicon := tmp_path / "mine.tsv").write_text("dort\t_\tMINE\n")
    pipeline(tmp_path / "fast-int8", lexicon=str(lexicon)).to_disk(tmp_path / "saved")
    lexicon.unlink()
    assert spacy.load(tmp_path / "saved")("Il dort")[1].lemma_ == "MINE"


def test_another_model_or_lexicon_can_be_named_on_loading(nlp, tmp_path):
    (lexicon := tmp_path / "mine.tsv").write_text("slept\t_\tMINE\n")
    nlp.to_disk(tmp_path / "saved")
    changes = {"components.ramura.model": "en", "components.ramura.lexicon": str(lexicon)}
    changed = spacy.load(tmp_path / "saved", config=changes)
    assert [token.lemma_ for token in changed("Mice slept")] == ["mouse", "MINE"]


def test_a_pipeline_saved_without_its_model_uses_the_one_in_its_config(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    shutil.rmtree(tmp_path / "ramura")
    assert trees(spacy.load(tmp_path)(TEXT)) == trees(nlp(TEXT))


def test_a_missing_model_is_reported_at_once(tmp_path):
    with pytest.raises(ramura.InputError, match="no such model folder"):
        pipeline(tmp_path / "none")


def test_spacys_analysis_knows_what_the_component_assigns(stubbed):
    nlp = stubbed(segment=True)
    nlp.remove_pipe("sentencizer")
    nlp.add_pipe("merge_noun_chunks")
    analysis = nlp.analyze_pipes()
    assert analysis["problems"] == {"ramura": [], "merge_noun_chunks": []}
    doc = nlp("a b c d .", disable=["merge_noun_chunks"])
    assigned = analysis["summary"]["ramura"]["assigns"]
    assert {"doc.sents", "token.dep", "span._.parse_string"} <= set(assigned)
    for kind, _, attribute in (one.partition(".") for one in assigned):
        owner = {"doc": doc, "span": doc[:2], "token": doc[0]}[kind]
        assert attrgetter(attribute)(owner) is not None


def test_the_model_can_make_the_tokens(parser, model):
    text = "\n Tôi thích cà phê.  Trời mưa!\n"
    ((doc, context),) = pipeline(parser, segment=True).pipe([(text, 7)], as_tuples=True)
    assert (doc.text, context) == (text, 7)
    assert "cà phê" in [token.text for token in doc]
    assert [span._.parse_string for span in doc.sents] == list(map(bare, model(text)))


def test_a_real_model_runs_in_two_processes_and_can_be_pickled(nlp):
    texts = ["Tôi thích cà_phê.", "Trời mưa. Tôi đi."]
    expected = [trees(nlp(text)) for text in texts]
    assert list(map(trees, nlp.pipe(texts, n_process=2, batch_size=1))) == expected
    assert list(map(trees, pickle.loads(pickle.dumps(nlp)).pipe(texts))) == expected


def test_only_a_forked_worker_gives_up_torchs_threads(stubbed, monkeypatch):
    nlp, asked = stubbed(), []
    monkeypatch.setattr("torch.set_num_threads", asked.append)
    nlp("a")
    assert asked == []
    nlp.get_pipe("ramura")._process_id += 1
    nlp("a")
    assert asked == [1]


def test_the_component_and_its_extensions_can_be_pickled(stubbed):
    nlp = stubbed()
    # spaCy sends these getters to workers that are spawned.
    pickle.dumps(spacy.tokens.underscore.Underscore.get_state())
    expected = trees(nlp(TEXT))
    spacy.tokens.Span.remove_extension("parse_string")
    doc = pickle.loads(pickle.dumps(nlp))(TEXT)
    assert trees(doc) == expected
    assert [chunk.text for chunk in doc.noun_chunks] == ["Tôi  thích", "Trời"]


@pytest.mark.filterwarnings("error")
def test_trees_survive_joining_and_cutting_docs(stubbed):
    nlp = stubbed()
    first, second = nlp("a b c d . e f g h . i j k l ."), nlp(TEXT)
    assert trees(Doc.from_docs([first, second, first]))[:3] == trees(first)
    assert trees(Doc.from_docs([second, first])) == trees(second) + trees(first)
    parts = [span.as_doc(copy_user_data=True) for span in first.sents]
    assert [part[:]._.parse_string for part in parts] == trees(first)
    # Each part still has the entries of the other sentences, at offsets that now collide.
    assert trees(Doc.from_docs(parts[::-1])) == trees(first)[::-1]
    phrase = first[7:10].as_doc(copy_user_data=True)
    assert phrase[:]._.parse_string == "(VP (NP (N g)) (VP (N h) (N .)))"
    assert [chunk.text for chunk in phrase.noun_chunks] == ["g"]
    with pytest.raises(ramura.RamuraError, match="copy_user_data=True"):
        _ = first[:5].as_doc()[0]._.labels
    with pytest.raises(ramura.RamuraError, match="not a sentence"):
        _ = first[:]._.labels


def test_a_doc_saved_by_the_first_release_keeps_its_trees():
    install_extensions()
    stored = {"ramura": [2, [[[0, 1], ["a", "b"], ["D", "N"], [["NP", 0, 2]]]]]}
    doc = Doc(spacy.blank("xx").vocab, words=["a", "b"], user_data=stored)
    assert doc[:]._.parse_string == "(NP (D a) (N b))"


def test_noun_chunks_are_the_innermost_noun_phrases():
    given = tree(
        "(S (NP-SBJ (NP (D a) (N b)) (PP (P c) (NP (NP (N d))))) (NPX (V e)) (NP-OBJ (N f) (N g)))"
    )
    doc = Doc(spacy.blank("xx").vocab, words=given.words)
    store_trees(doc, [list(doc)], [given])
    doc.noun_chunks_iterator = NounChunks(("NP",), None)
    assert [(one.text, one.label_) for one in doc.noun_chunks] == [
        (text, "NP") for text in ("a b", "d", "f g")
    ]


def test_noun_chunks_follow_the_config_and_yield_to_spacys_own_parser(stubbed):
    nlp = stubbed(("xpos", "tree"), language="en", noun_phrases=["VP"], tags=False)
    loaded = Doc(nlp.vocab).from_bytes(nlp("big dogs eat food").to_bytes())
    assert [chunk.text for chunk in loaded.noun_chunks] == ["eat food"]
    parsed = Doc(
        nlp.vocab, ["dogs", "eat"], pos=["NOUN", "VERB"], heads=[1, 1], deps=["nsubj", "ROOT"]
    )
    assert [chunk.text for chunk in nlp(parsed).noun_chunks] == ["dogs"]


@pytest.mark.parametrize("segment", [False, True])
def test_lemmas_features_and_dependencies_are_set_and_sentences_kept(stubbed, segment):
    doc = stubbed(segment=segment)(" Tôi  đi.\n\nMưa. ")
    assert [(t.lemma_, t.head.text, t.dep_) for t in doc if not t.is_space] == [
        ("tôi", "đi", "nmod"),
        ("đi", ".", "nmod"),
        (".", ".", "ROOT"),
        ("mưa", ".", "nmod"),
        (".", ".", "ROOT"),
    ]
    assert (doc[1].pos_, doc[1].morph.get("Number")) == ("NOUN", ["Sing"])
    plain = stubbed(segment=segment, lemmas=False, dependencies=False)(doc.text)
    assert not any(map(plain.has_annotation, ["LEMMA", "DEP"]))
    assert [span.text for span in doc.sents] == [span.text for span in plain.sents]
    assert len(list(doc.sents)) == 2


def test_a_contraction_is_one_token_with_the_arc_of_its_highest_word(stubbed):
    doc = stubbed(segment=True)("parle des chats")
    assert [(token.lemma_, token.head.text) for token in doc] == [
        ("parle", "des"),
        ("de les", "chats"),
        ("chats", "chats"),
    ]


def test_any_layer_is_put_on_the_doc_by_its_kind(stubbed):
    nlp = stubbed(OTHER_LAYERS)
    doc = Doc.from_docs([nlp("Ana vine"), nlp("Ion  doarme")])
    words = [token for token in doc if not token.is_space]
    assert [token._.shape for token in words] == ["Xx", "x", "Xx", "x"]
    assert [(one.text, one.label_) for one in doc.spans["names"]] == [
        ("Ana", "PERSON"),
        ("Ion", "PERSON"),
    ]
    assert [token._.links for token in words[2:]] == [(0, "ROOT"), (-2, "after")]
