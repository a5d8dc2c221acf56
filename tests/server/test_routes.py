"""What requests get back, from a stub pipeline."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stub_pipeline import ALL_LAYERS, StubPipeline, client_of

from ramura.data.formats import FORMATS
from ramura.data.tree import Tree
from ramura.server.run import named_models
from ramura.server.schema import Answer, Answers
from ramura.support.errors import UsageError

TEXT = "Tôi thích cà phê. Il parle des chats."
JSON = {"Content-Type": "application/json"}
STUB = StubPipeline(ALL_LAYERS)


@pytest.fixture(scope="module")
def client():
    with client_of(STUB) as client:
        yield client


def records(sentences):
    return {"sentences": [json.loads(FORMATS["jsonl"].write(one)) for one in sentences]}


def test_replies_equal_the_librarys_results(client):
    reply = client.post("/predict", json={"text": TEXT, "confidence": True}).json()
    assert reply == records(STUB(TEXT, confidence=True))
    words = [["Tôi", "đi"], []]
    assert client.post("/predict", json={"sentences": words}).json() == records(STUB.predict(words))
    assert client.post("/predict", json={"sentences": []}).json() == {"sentences": []}


def test_a_reply_carries_every_layer_and_fits_the_spec(client):
    flags = dict.fromkeys(["confidence", "function_tags", "nested_tree", "svg"], True)
    reply = client.post("/predict", json={"text": TEXT, **flags}).json()
    assert Answer(**reply).model_dump(mode="json", exclude_unset=True) == reply
    last = reply["sentences"][1]
    assert last["lemmas"] == ["il", "parle", "de", "les", "chats", "."]
    assert (last["heads"], last["relations"][-2:]) == ([2, 3, 4, 5, 6, 0], ["nmod", "root"])
    assert last["multiwords"] == [["des", 2, 4]]
    assert ("NP-SBJ" in last["svg"], "nmod" in last["dependencies_svg"]) == (True, True)

    def brackets(node):
        if "word" in node:
            return f"({node['tag']} {node['word']})"
        return f"({node['label']} {' '.join(map(brackets, node['children']))})"

    assert brackets(last["nested_tree"]) == last["tree"]
    spec = client.get("/openapi.json").json()["paths"]
    assert spec.keys() == {"/predict", "/health"}
    assert {"200", "408", "413", "503"} <= spec["/predict"]["post"]["responses"].keys()
    assert client.get("/health").json()["layers"] == list(ALL_LAYERS)


@pytest.mark.parametrize("texts", [[], [TEXT, "", "Một.\n" * 1500, " Hai."]])
def test_several_texts_get_an_answer_each(client, texts):
    reply = client.post("/predict", json={"texts": texts}).json()
    assert reply == {"texts": list(map(records, STUB.pipe(texts)))}
    assert len(Answers(**reply).texts) == len(texts)


PIECES = ["a", "Bé", "cà phê", " ", ".", ",", "\n", "\r\n", "\r", "\ufeff", "😀", "long line " * 7]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["auto", "sentences", "wrapped"]))
def test_cutting_a_long_text_into_steps_changes_nothing(client, pieces, lines):
    text = "".join(pieces) * 3
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ramura.server.scheduler.STEP_COST", 0)
        reply = client.post("/predict", json={"text": text, "lines": lines}).json()
    assert reply == records(STUB(text, lines=lines))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{}", 422, "either text or sentences"),
        (b'{"text": "a", "texts": ["b"]}', 422, "either text or sentences"),
        (b'{"sentences": ["a b"]}', 422, "body.sentences.0"),
        (b'{"text": "\\ud800"}', 422, "surrogate"),
        (b'{"texts": ["\\ud800"]}', 422, "surrogate"),
        (b'{"text": ', 400, "JSON"),
        (b'{"text": "FAIL"}', 500, "ran out of memory"),
        (json.dumps({"text": "a" * 100_000}).encode(), 413, "limit of 100,000 bytes"),
        (iter([b'{"text": "', b"a" * 60_000, b"a" * 60_000, b'"}']), 413, "limit of 100,000 bytes"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_told_why(client, body, status, cause):
    reply = client.post("/predict", content=body, headers=JSON)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_the_cost_limit_counts_sentence_length_and_can_be_raised():
    def status(question, **limits):
        with client_of(stub := StubPipeline(["xpos"]), **limits) as client:
            reply = client.post("/predict", json=question)
        assert reply.is_success or ("--max-cost" in reply.json()["detail"] and not stub.calls)
        return reply.status_code

    long = {"sentences": [["a"] * 1900] * 12}
    assert status(long) == 200
    assert status(long | {"confidence": True}) == 413
    assert status(long | {"confidence": True}, max_cost=2_000_000) == 200
    assert status({"sentences": [["a"] * 19] * 1200, "confidence": True}) == 200


def test_a_tree_too_deep_for_json_is_refused_by_name(client, monkeypatch):
    (sentence,) = STUB("a")
    deep = replace(sentence, tree=Tree((("X", 0, 1),) * 20_000))
    monkeypatch.setattr(STUB, "predict", lambda *_, **__: [deep])
    monkeypatch.setattr("ramura.server.schema.as_record", lambda _: {})
    reply = client.post("/predict", json={"text": "a", "nested_tree": True})
    assert (reply.status_code, "too deep" in reply.json()["detail"]) == (422, True)


def test_text_needs_a_model_that_segments():
    with client_of(StubPipeline(segments=False)) as client:
        for text in ("a", ""):
            assert client.post("/predict", json={"text": text}).status_code == 422
        assert client.post("/predict", json={"sentences": [["a"]]}).status_code == 200


def test_a_request_chooses_among_several_models():
    others = {"lemmas-2": StubPipeline(("upos", "lemmas"), segments=False)}
    with client_of(StubPipeline(), others) as client:

        def ask(**choice):
            return client.post("/predict", json={"sentences": [["A"]], **choice})

        assert "tree" in ask().json()["sentences"][0]
        for name in ("lemmas-2", "lemmas"):
            assert ask(model=name).json() == records(others["lemmas-2"].predict([["A"]]))
        assert (ask(model="lem").status_code, "stub, lemmas-2" in ask(model="x").text) == (
            422,
            True,
        )
        health = client.get("/health").json()
    assert (health["default_model"], health["layers"]) == ("stub", ["xpos", "tree"])
    assert [one["segments"] for one in health["models"].values()] == [True, False]


def test_models_are_named_after_their_folders_unless_a_name_is_given(tmp_path):
    (odd := tmp_path / "rate=1").mkdir()
    given = ["runs/a/", "owner/b", "c=runs/a", str(odd)]
    assert named_models(given) == {
        "a": "runs/a/",
        "b": "owner/b",
        "c": "runs/a",
        "rate=1": str(odd),
    }
    with pytest.raises(UsageError, match="NAME=old/a"):
        named_models(["new/a", "old/a"])


def test_only_the_sites_that_are_allowed_can_read_replies(client):
    def allowed(client, origin):
        reply = client.get("/models", headers={"Origin": origin})
        return "access-control-allow-origin" in reply.headers

    with client_of(STUB, origins=["http://editor.test"]) as open_to_one:
        assert allowed(open_to_one, "http://editor.test")
        assert not allowed(open_to_one, "http://other.test")
    assert not allowed(client, "http://editor.test")
