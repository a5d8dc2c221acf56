"""The real command, on a loopback port."""

import json
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from support import COMMAND, SAMPLE

import ramura
from ramura.formats import FORMATS
from ramura.server.app import make_app


@contextmanager
def serving(model):
    command = [*COMMAND, "serve", model, "--port", "0", "--max-bytes", "2000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.fullmatch(r"serving on (http://127.0.0.1:\d+)\n", process.stderr.readline())[1]
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def address(parser):
    with serving(parser) as address:
        yield address


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the path")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    quiet.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()


def test_many_clients_each_get_their_own_replies(address, model):
    words = [" ".join(one.words) for one in ramura.read(SAMPLE / "test.mrg")]
    texts = [f"{words[number % len(words)]} {number}" for number in range(192)]
    with httpx.Client(timeout=120) as client, ThreadPoolExecutor(32) as pool:
        replies = pool.map(
            lambda text: client.post(f"{address}/predict", json={"text": text}), texts
        )
        assert [reply.json()["sentences"] for reply in replies] == [
            [json.loads(FORMATS["jsonl"].write(one)) for one in found]
            for found in model.pipe(texts)
        ]


def test_a_client_that_hangs_up_gives_its_place_back(model, monkeypatch):
    free, seen = threading.Event(), []
    monkeypatch.setattr(
        model, "pipe", lambda texts, **_: seen.extend(texts) or [[]] * free.wait(60)
    )
    server = uvicorn.Server(
        uvicorn.Config(make_app(model, max_bytes=99, max_queue=9), log_config=None)
    )

    def send(text):
        connection = HTTPConnection(*listener.getsockname())
        connection.request(
            "POST", "/predict", json.dumps({"text": text}), {"Content-Type": "application/json"}
        )
        return connection

    def until(condition):
        assert any(condition() or time.sleep(0.02) for _ in range(3000))

    def waiting():
        return httpx.get("http://{}:{}/health".format(*listener.getsockname())).json()["waiting"]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        with closing(send("kept")) as first:
            until(lambda: seen)
            with closing(send("abandoned")):
                until(waiting)
            until(lambda: not waiting())
            free.set()
            assert first.getresponse().status == 200
        with closing(send("next")) as last:
            assert (last.getresponse().status, seen) == (200, ["kept", "next"])
        server.should_exit = True
        thread.join()


def test_a_busy_port_is_reported(cli, parser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", parser, "--port", taken.getsockname()[1])
    assert (outcome.code, "change --host or --port" in outcome.err) == (1, True)


def type_in(page, text):
    page.get_by_role("textbox").fill(text)
    page.get_by_role("textbox").press("Enter")


def test_the_page_draws_trees_with_their_probabilities(page, address, model):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    type_in(page, "Tôi thích cà phê. Trời mưa.")
    expect(page.locator("article h2")).to_have_text(["Tôi thích cà phê.", "Trời mưa."])
    first = model("Tôi thích cà phê. Trời mưa.", confidence=True)[0]
    shown = page.locator("svg").first.locator("text").all_text_contents()
    pairs = zip(first.tree.brackets, first.confidence.brackets, strict=True)
    assert {"cà phê", *(f"{b.label} {share:.0%}" for b, share in pairs)} <= set(shown)
    assert page.locator("svg").first.bounding_box()["height"] > 80

    markup = "<b>a</b> & <img src=x>"
    type_in(page, markup)
    expect(page.locator("article h2").first).to_contain_text("<b>")
    assert page.locator("main b, main img").count() == 0

    type_in(page, "a" * 3000)
    expect(page.get_by_role("alert")).to_contain_text("over the limit")
    assert (page.locator("article").count(), faults) == (0, [])


def test_the_page_asks_for_words_if_the_model_does_not_segment(page, words_only):
    with serving(words_only) as address:
        page.goto(address)
        expect(page.locator("label")).to_contain_text("spaces between its words")
        type_in(page, "Tôi thích cà␣phê .")
        expect(page.locator("article")).to_contain_text("all the tags are right")
        assert "cà phê" in page.locator("svg text").all_text_contents()
