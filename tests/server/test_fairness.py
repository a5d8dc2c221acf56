"""How requests share the model. A stub holds a call open for as long as a test needs."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from stub_pipeline import StubPipeline, served, until
from support import ROOT

from ramura.server.scheduler import STEP_COST

HUGE_SENTENCE = ["HOLD", *["a"] * 1899]
SERVE_A_STUB = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from stub_pipeline import StubPipeline
from ramura.cli.main import main
from ramura.pipeline import loading
from ramura.server import run

class Stuck(StubPipeline):
    def predict(self, sentences, **options):
        if "HOLD" in getattr(sentences[0], "words", ()):
            print("parsing", file=sys.stderr, flush=True)
            ThreadPoolExecutor().submit(time.sleep, 600).result()
        return super().predict(sentences, **options)

loading.load, run.GRACE_SECONDS = lambda *_, **__: Stuck(), 0.3
main(["serve", "stub", "--port", "0"])
"""


def whole_step(*words):
    """A sentence that is too costly to share a step with another."""
    return [*words, "x" * (STEP_COST * 2 // 3)]


@pytest.fixture
def stub():
    return StubPipeline()


@pytest.fixture
def send():
    """Sends lists of words without waiting for the reply, and gives the connection."""
    with ExitStack() as stack:

        def send(address, *sentences, route="/predict"):
            connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
            body = json.dumps({"sentences": sentences})
            connection.request("POST", route, body, {"Content-Type": "application/json"})
            return stack.enter_context(closing(connection))

        yield send


def waiting(address):
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request("GET", "/health")
        return json.load(connection.getresponse())["waiting"]


def words(connection):
    return [one["words"] for one in json.load(connection.getresponse())["sentences"]]


def test_cheap_work_never_waits_for_costlier_work(stub, send):
    with served(stub) as address:
        huge = send(address, HUGE_SENTENCE)
        until(lambda: len(stub.calls) == 1)
        ordinary = [["b"] * 20] * 300
        assert words(send(address, *ordinary)) == ordinary
        stub.calls.clear()
        long = send(address, whole_step("HOLD"))
        until(lambda: stub.calls)
        assert words(send(address, ["short"])) == [["short"]]
        stub.release(2)
        assert (words(huge), words(long)) == ([HUGE_SENTENCE], [whole_step("HOLD")])


def test_long_requests_take_turns(stub, send):
    with served(stub) as address:
        first = send(address, *(whole_step(f"a{n}", "HOLD") for n in range(3)))
        until(lambda: stub.calls)
        second = send(address, *(whole_step(f"b{n}", "HOLD") for n in range(3)))
        for started in range(1, 6):
            until(lambda started=started: len(stub.calls) == started and waiting(address) == 1)
            stub.release()
        stub.release()
        assert (len(words(first)), len(words(second))) == (3, 3)
    assert [call[0][0] for call in stub.calls] == ["a0", "b0", "a1", "b1", "a2", "b2"]


@pytest.mark.parametrize("route", ["/predict", "/page/parse"])
def test_work_stops_when_its_client_leaves(stub, send, route):
    with served(stub, max_queue=1) as address:
        begun = send(address, whole_step("HOLD"), whole_step("dropped"), route=route)
        until(lambda: stub.calls)
        queued = send(address, whole_step("never begun"), route=route)
        until(lambda: waiting(address) == 1)
        begun.close()
        until(lambda: waiting(address) == 0)
        last = send(address, whole_step("next"))
        until(lambda: waiting(address) == 1)
        queued.close()
        until(lambda: waiting(address) == 0)
        stub.release()
        assert words(last) == [whole_step("next")]
    assert [call[0][0] for call in stub.calls] == ["HOLD", "next"]


def test_waiting_requests_share_a_batch_and_one_too_many_is_refused(stub, send):
    with served(stub, max_queue=4) as address:
        first = send(address, ["HOLD"])
        until(lambda: stub.calls)
        others = {word: send(address, [word]) for word in ("b", "c", "FAIL", "d")}
        until(lambda: waiting(address) == 4)
        refused = send(address, ["e"]).getresponse()
        assert (refused.status, refused.getheader("Retry-After")) == (503, "1")
        stub.release()
        assert json.load(others.pop("FAIL").getresponse()) == {"detail": "ran out of memory"}
        for word, connection in (others | {"HOLD": first}).items():
            assert words(connection) == [[word]]
    assert list(map(len, stub.calls)) == [1, 4, 1, 1, 1, 1]


def test_a_stalled_upload_is_dropped_but_a_slow_answer_is_not(stub, send):
    head = b"POST /predict HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n"
    with served(stub, upload_seconds=0.5) as address:

        def reply_to(data):
            with socket.create_connection(("127.0.0.1", urlsplit(address).port), 60) as client:
                client.sendall(data)
                return client.makefile("rb").read()

        slow = send(address, ["HOLD"])
        assert reply_to(head + b"\r\n{").startswith(b"HTTP/1.1 408")
        assert reply_to(head) == b""
        assert reply_to(b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n" + head).count(b"HTTP/1.1") == 1
        stub.release()
        assert words(slow) == [["HOLD"]]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGTERM, -15), (signal.SIGINT, 130)])
def test_a_signal_ends_the_server_in_the_middle_of_a_sentence(send, stop, code):
    command = [sys.executable, "-c", SERVE_A_STUB]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=ROOT / "tests") as server:
        try:
            address = server.stderr.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            connection = send(address, HUGE_SENTENCE)
            assert server.stderr.readline() == "parsing\n"
            server.send_signal(stop)
            reply = connection.getresponse()
            assert (reply.status, "shutting down" in json.load(reply)["detail"]) == (503, True)
            assert server.wait(60) == code
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()
