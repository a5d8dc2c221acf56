"""Load tests of ``ramura serve`` on 127.0.0.1, with every one-sentence reply checked.

    python benchmarks/load.py MODEL TREEBANK [--only throughput|fairness] [--clients 32]
                              [--seconds 60]

``throughput`` keeps many clients busy. Each request is a sentence of the treebank, as raw text or
as words, and its reply must equal what the model gave for it beforehand, in this process.

``fairness`` sends one of the costliest requests that the default limits accept. Beside it, one
client sends such sentences, until the time is up. Then the server gets SIGTERM.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path
from select import select
from statistics import median, quantiles
from typing import Any

import results
from processes import RAMURA, hardware

import ramura
from ramura.data.formats.jsonl import write
from ramura.server.limits import COST_PER_BYTE
from ramura.server.scheduler import sentence_cost

Case = tuple[bytes, Any]
Outcome = tuple[str, float]

MAX_BYTES = 100_000
LONG_SENTENCE = ["a"] * 1_999


def as_body(question: dict[str, Any]) -> bytes:
    return json.dumps(question, ensure_ascii=False, separators=(",", ":")).encode()


def cases(nlp: ramura.Pipeline, words: list[tuple[str, ...]]) -> list[Case]:
    questions: list[dict[str, Any]] = [{"sentences": [one]} for one in words]
    answers = [[one] for one in nlp.predict(words)]
    if nlp.segments:
        texts = list(map(" ".join, words))
        questions += [{"text": text} for text in texts]
        answers += nlp.pipe(texts)
    return [
        (as_body(question), {"sentences": [json.loads(write(one)) for one in answer]})
        for question, answer in zip(questions, answers, strict=True)
    ]


def costly_requests(nlp: ramura.Pipeline, words: list[tuple[str, ...]]) -> dict[str, bytes]:
    """Each is as large as the limit on bytes, or the one on cost, allows."""
    room = MAX_BYTES - 100
    affordable = COST_PER_BYTE * MAX_BYTES // sentence_cost(LONG_SENTENCE, confidence=True)
    fitting = room // len(as_body({"": LONG_SENTENCE}))
    questions: dict[str, dict[str, Any]] = {
        "1,999-word sentences": {"sentences": [LONG_SENTENCE] * fitting},
        "the same with confidence": {"sentences": [LONG_SENTENCE] * affordable, "confidence": True},
    }
    if nlp.segments:
        line = " ".join(LONG_SENTENCE) + "\n"
        text = line * (room // (len(line) + 1))
        questions["the same as raw text"] = {"text": text, "lines": "sentences"}
        for name, separator in (("ordinary text, one paragraph", " "), ("ordinary lines", "\n")):
            text = separator.join(islice(cycle(map(" ".join, words)), room // 10))
            while (size := len(as_body({"": text}))) > room:
                text = text[: len(text) * room // size - 1]
            questions[name] = {"text": text, "confidence": True, "svg": True}
    return {name: as_body(question) for name, question in questions.items()}


@contextmanager
def serving(model: str) -> Iterator[tuple[subprocess.Popen[str], int]]:
    command = [*RAMURA, "serve", model, "--port", "0", "--max-bytes", str(MAX_BYTES)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server, int(server.stderr.readline().rpartition(":")[2])
        finally:
            server.kill()


def post(connection: HTTPConnection, body: bytes) -> None:
    connection.request("POST", "/predict", body, {"Content-Type": "application/json"})


def ask(connection: HTTPConnection, case: Case) -> Outcome:
    body, expected = case
    started = time.perf_counter()
    try:
        post(connection, body)
        reply = connection.getresponse()
        right = json.load(reply) == expected
        outcome = "refused" if reply.status != 200 else "right" if right else "wrong"
    except (OSError, HTTPException, ValueError):
        connection.close()
        outcome = "lost"
    return outcome, time.perf_counter() - started


def connect(port: int) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", port, timeout=60))


def throughput(model: str, known: list[Case], clients: int, seconds: float) -> list[Outcome]:
    def client(seed: int) -> list[Outcome]:
        generator, outcomes = random.Random(seed), []
        with connect(port) as connection:
            while time.perf_counter() < started + seconds:
                outcomes.append(ask(connection, generator.choice(known)))
        return outcomes

    with serving(model) as (_, port), ThreadPoolExecutor(clients) as pool:
        started = time.perf_counter()
        outcomes = [one for own in pool.map(client, range(clients)) for one in own]
        print(f"{len(outcomes) / (time.perf_counter() - started):.1f} replies/s")
    waits = [wait for _, wait in outcomes]
    print(f"seconds: median {median(waits):.2f}, 99% within {quantiles(waits, n=100)[-1]:.2f}")
    return outcomes


def fairness(
    model: str, known: list[Case], name: str, body: bytes, seconds: float
) -> tuple[list[Outcome], dict[str, results.Figure]]:
    """The costly request is sent again whenever it is answered, so the server is never idle."""
    generator, outcomes = random.Random(0), []
    with serving(model) as (server, port), connect(port) as costly, connect(port) as short:
        post(costly, body)
        until = time.perf_counter() + seconds
        while time.perf_counter() < until:
            outcomes.append(ask(short, generator.choice(known)))
            if select([costly.sock], [], [], 0.1)[0]:
                reply = costly.getresponse()
                if (content := reply.read()) and reply.status != 200:
                    sys.exit(f"{name}: the costly request was refused: {content.decode()}")
                post(costly, body)
        started = time.perf_counter()
        server.terminate()
        server.wait(600)
        stopping = time.perf_counter() - started
    waits = [wait for _, wait in outcomes]
    return outcomes, {
        "bytes": len(body),
        "short requests": len(waits),
        "median, s": median(waits),
        "slowest, s": max(waits),
        "SIGTERM to exit, s": stopping,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("treebank")
    parser.add_argument("--only", choices=["throughput", "fairness"])
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60, help="for each test")
    options = parser.parse_args()
    nlp = ramura.load(options.model)
    words = [one.words for one in ramura.read(options.treebank, scheme=nlp._scheme)]
    known, outcomes = cases(nlp, words), []
    if options.only != "fairness":
        outcomes += throughput(options.model, known, options.clients, options.seconds)
    if options.only != "throughput":
        rows = {}
        for name, body in costly_requests(nlp, words).items():
            own, rows[name] = fairness(options.model, known, name, body, options.seconds)
            outcomes += own
        note = f"`{Path(options.model).name}`, with {hardware('cpu')}."
        results.save("serving", "beside", rows, note)
    counts = Counter(outcome for outcome, _ in outcomes)
    print(", ".join(f"{counts[name]} {name}" for name in ("right", "wrong", "refused", "lost")))
    sys.exit(counts["right"] != len(outcomes))


if __name__ == "__main__":
    main()
