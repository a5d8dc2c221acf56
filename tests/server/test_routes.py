import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

import ramura
from ramura.formats import FORMATS
from ramura.server.app import make_app
from ramura.server.schema import Answer

TEXT = "Tôi thích cà phê. Trời mưa!"
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def client(model):
    with TestClient(make_app(model, max_bytes=500, max_queue=4)) as client:
        yield client


def records(sentences):
    return [json.loads(FORMATS["jsonl"].write(one)) for one in sentences]


def test_replies_are_the_librarys_and_fit_the_spec(client, model):
    reply = client.post("/predict", json={"text": TEXT, "confidence": True}).json()
    assert reply == {"sentences": records(model(TEXT, confidence=True))}
    assert Answer(**reply).model_dump(mode="json", exclude_unset=True) == reply
    words = [["Tôi", "đi"], []]
    reply = client.post("/predict", json={"sentences": words}).json()
    assert reply == {"sentences": records(model.predict(words))}
    spec = client.get("/openapi.json").json()["paths"]
    assert {"200", "413", "503"} <= spec["/predict"]["post"]["responses"].keys()
    assert client.get("/health").json()["status"] == "ok"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{}", 422, "either text or sentences"),
        (b'{"sentences": ["a b"]}', 422, "body.sentences.0"),
        (b'{"text": "\\ud800"}', 422, ""),
        (b'{"text": ', 400, "JSON"),
        (json.dumps({"text": "a" * 500}).encode(), 413, "limit of 500 bytes"),
        (iter([b'{"text": "', b"a" * 300, b"a" * 300, b'"}']), 413, "limit of 500 bytes"),
    ],
)
def test_a_bad_request_is_told_why(client, body, status, cause):
    reply = client.post("/predict", content=body, headers=JSON)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)


def test_text_needs_a_model_that_segments(words_only):
    with TestClient(make_app(ramura.load(words_only), max_bytes=500, max_queue=4)) as client:
        assert client.post("/predict", json={"text": "a"}).status_code == 422
        assert client.post("/predict", json={"sentences": [["a"]]}).status_code == 200


def test_requests_that_wait_share_a_batch_and_one_more_is_refused(client, model, monkeypatch):
    busy, free, batches, predict = threading.Event(), threading.Event(), [], model.predict

    def held(sentences, **options):
        batches.append(len(sentences))
        busy.set()
        assert free.wait(60)
        if ["bad"] in sentences:
            raise ramura.RamuraError("ran out of memory")
        return predict(sentences, **options)

    def ask(word):
        return client.post("/predict", json={"sentences": [[word]]})

    monkeypatch.setattr(model, "predict", held)
    with ThreadPoolExecutor(5) as pool:
        first = pool.submit(ask, "a")
        assert busy.wait(60)
        others = {word: pool.submit(ask, word) for word in ("b", "c", "bad", "d")}
        while client.get("/health").json()["waiting"] < 4:
            assert not first.done()
            time.sleep(0.01)
        refused = ask("e")
        free.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert batches[:2] == [1, 4]
    assert others.pop("bad").result().json() == {"detail": "ran out of memory"}
    for word, reply in (others | {"a": first}).items():
        assert reply.result().json()["sentences"][0]["words"] == [word]
