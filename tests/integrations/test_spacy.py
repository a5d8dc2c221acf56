import pytest
import spacy
from spacy.tokens import Doc, DocBin
from support import tree

import ramura
from ramura.formats.notation import format_tree
from ramura.integrations.spacy_trees import install_extensions, store_trees

TEXT = " Tôi  thích\ncà_phê.\n\nTrời mưa. "


def pipeline(parser, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("ramura", config={"model": str(parser), **config})
    return nlp


@pytest.fixture(scope="module")
def nlp(parser):
    return pipeline(parser)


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


def test_pipe_batches_across_docs(nlp, monkeypatch):
    backend, sizes = nlp.get_pipe("ramura")._pipeline._backend, []
    decode = backend.decode
    monkeypatch.setattr(
        backend,
        "decode",
        lambda batch, parse: sizes.append(len(batch.lengths)) or decode(batch, parse=parse),
    )
    texts = [TEXT, "", "  ", "Tôi đi."] * 3
    docs = list(nlp.pipe(texts))
    assert sizes == [9]
    assert [doc.user_data for doc in docs] == [nlp(text).user_data for text in texts]


def test_trees_survive_saving(nlp, tmp_path):
    expected = [span._.parse_string for span in nlp(TEXT).sents]
    saved = DocBin(docs=[nlp(TEXT)], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(saved).get_docs(nlp.vocab)
    assert [span._.parse_string for span in doc.sents] == expected
    nlp.to_disk(tmp_path)
    assert [span._.parse_string for span in spacy.load(tmp_path)(TEXT).sents] == expected


def test_the_model_can_make_the_tokens(parser, model):
    text = "\n Tôi thích cà phê.  Trời mưa!\n"
    ((doc, context),) = pipeline(parser, segment=True).pipe([(text, 7)], as_tuples=True)
    assert (doc.text, context) == (text, 7)
    assert "cà phê" in [token.text for token in doc]
    assert [span._.parse_string for span in doc.sents] == list(map(bare, model(text)))
