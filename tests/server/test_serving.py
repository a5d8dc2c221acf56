"""The real command with a real model, on a loopback port."""

import json
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from support import COMMAND, SAMPLE

import ramura
from ramura.data.formats import FORMATS


@pytest.fixture(scope="module")
def client(parser):
    command = [*COMMAND, "serve", parser, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = re.fullmatch(r"serving on (http://127.0.0.1:\d+)\n", process.stderr.readline())
            with httpx.Client(base_url=found[1], timeout=120) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def records(sentences):
    return [json.loads(FORMATS["jsonl"].write(one)) for one in sentences]


def test_many_clients_each_get_their_own_replies(client, model):
    words = [" ".join(one.words) for one in ramura.read(SAMPLE / "test.mrg")]
    texts = [f"{words[number % len(words)]} {number}" for number in range(96)]
    texts[0] = "\n".join(texts * 2)  # Long enough to be cut into steps.
    with ThreadPoolExecutor(32) as pool:
        replies = pool.map(lambda text: client.post("/predict", json={"text": text}), texts)
        found = [reply.json()["sentences"] for reply in replies]
    assert found == list(map(records, model.pipe(texts)))


def test_the_flags_reach_the_model(client, model):
    text, flags = "Tôi thích\ncà phê.", {"confidence": True}
    reply = client.post("/predict", json={"text": text, "lines": "sentences", **flags})
    assert reply.json()["sentences"] == records(model(text, lines="sentences", **flags))
    refusal = client.post("/predict", json={"text": text, "function_tags": True})
    assert refusal.status_code == 422
    assert "has not learnt function tags" in refusal.json()["detail"]


def test_a_busy_port_is_reported(cli, parser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", parser, "--port", taken.getsockname()[1])
    assert (outcome.code, "change --host or --port" in outcome.err) == (1, True)
