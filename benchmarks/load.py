"""Many clients at once against ``ramura serve``, with every reply checked.

    python benchmarks/load.py MODEL TREEBANK [--clients 32] [--seconds 60]

Each request is a sentence of the treebank, as raw text or as words. Its reply must equal what the
model gave for that sentence beforehand, in this process.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from statistics import median, quantiles
from typing import Any

from processes import RAMURA

import ramura
from ramura.formats.jsonl import write
from ramura.tasks.segmentation.running_text import typed_tokens, write_out

Case = tuple[bytes, Any]


def cases(model: str, treebank: str) -> list[Case]:
    nlp = ramura.load(model)
    gold = list(ramura.read(treebank, scheme=nlp._scheme))
    questions: list[dict[str, Any]] = [{"sentences": [one.words]} for one in gold]
    answers = [[one] for one in nlp.predict(one.words for one in gold)]
    if nlp.segments:
        texts = [write_out([(one, typed_tokens(one, nlp._scheme))]).text for one in gold]
        questions += [{"text": text} for text in texts]
        answers += nlp.pipe(texts)
    return [
        (json.dumps(question).encode(), {"sentences": [json.loads(write(one)) for one in answer]})
        for question, answer in zip(questions, answers, strict=True)
    ]


def client(port: int, known: list[Case], until: float, seed: int) -> list[tuple[str, float]]:
    connection, outcomes = HTTPConnection("127.0.0.1", port, timeout=60), []
    generator = random.Random(seed)
    while (started := time.perf_counter()) < until:
        body, expected = generator.choice(known)
        try:
            connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            right = json.load(reply) == expected
            outcome = "refused" if reply.status != 200 else "right" if right else "wrong"
        except (OSError, HTTPException, ValueError):
            connection.close()
            outcome = "lost"
        outcomes.append((outcome, time.perf_counter() - started))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("treebank")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    known = cases(options.model, options.treebank)
    command = [*RAMURA, "serve", options.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(server.stderr.readline().rpartition(":")[2])
            started = time.perf_counter()
            with ThreadPoolExecutor(options.clients) as pool:
                runs = [
                    pool.submit(client, port, known, started + options.seconds, seed)
                    for seed in range(options.clients)
                ]
            seconds = time.perf_counter() - started
        finally:
            server.terminate()
    outcomes, waits = zip(*(one for run in runs for one in run.result()), strict=True)
    counts = Counter(outcomes)
    print(", ".join(f"{counts[name]} {name}" for name in ("right", "wrong", "refused", "lost")))
    print(f"{len(waits) / seconds:.1f} replies/s")
    print(f"seconds: median {median(waits):.2f}, 99% within {quantiles(waits, n=100)[-1]:.2f}")
    sys.exit(counts["right"] != len(waits))


if __name__ == "__main__":
    main()
