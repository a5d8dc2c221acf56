"""One model from raw text, through Python, spaCy, HTTP and the command, in CPU time.

    python benchmarks/interfaces.py MODEL TEXT [--lines 1000] [--rounds 3]

TEXT has a sentence a line. A small input is one line in a call of its own, and the large input is
all of them, in paragraphs of ten. HTTP's time is the server's, on 127.0.0.1. The command's time for
the large input is without its start, which is all but the whole of its time for a small one.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
import results
import spacy
from load import as_body, connect, serving
from processes import RAMURA, hardware

import ramura
from ramura.data.text.lines import read_lines

SMALL_INPUTS, PARAGRAPH, PARAGRAPHS_IN_A_REQUEST = 100, 10, 10


class Interface(NamedTuple):
    run: Callable[[Sequence[str]], object]
    clock: Callable[[], float] = time.process_time


def seconds(interface: Interface, calls: Sequence[Sequence[str]]) -> float:
    started = interface.clock()
    for texts in calls:
        interface.run(texts)
    return interface.clock() - started


def over_http(connection: HTTPConnection, route: str) -> Callable[[Sequence[str]], None]:
    def run(texts: Sequence[str]) -> None:
        for at in range(0, len(texts), PARAGRAPHS_IN_A_REQUEST):
            some = texts[at : at + PARAGRAPHS_IN_A_REQUEST]
            body, kind = as_body({"texts": some}), "application/json"
            if route == "/process":
                form = {"data": "\n\n".join(some), "tokenizer": "", "tagger": ""}
                body, kind = urlencode(form).encode(), "application/x-www-form-urlencoded"
            connection.request("POST", route, body, {"Content-Type": kind})
            reply = connection.getresponse()
            content = reply.read()
            assert reply.status == 200, content

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text")
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="the quickest counts")
    options = parser.parse_args()
    lines = [line.text for line in islice(read_lines(options.text), options.lines)]
    large = [" ".join(lines[at : at + PARAGRAPH]) for at in range(0, len(lines), PARAGRAPH)]
    small = [[line] for line in lines[:SMALL_INPUTS]]
    nlp, in_spacy = ramura.load(options.model), spacy.blank("xx")
    in_spacy.add_pipe("ramura", config={"model": options.model, "segment": True})
    words = sum(len(one.words) for own in nlp.pipe(large) for one in own)

    def command(texts: Sequence[str]) -> None:
        arguments = [*RAMURA, "predict", options.model, "--from", "text"]
        subprocess.run(
            arguments, input="\n\n".join(texts).encode(), capture_output=True, check=True
        )

    with serving(options.model) as (server, port), connect(port) as connection:

        def server_clock() -> float:
            return sum(psutil.Process(server.pid).cpu_times()[:2])

        interfaces = {
            "Python": Interface(lambda texts: list(nlp.pipe(texts))),
            "spaCy": Interface(lambda texts: list(in_spacy.pipe(texts))),
            "HTTP, `/predict`": Interface(over_http(connection, "/predict"), server_clock),
            "HTTP, `/process`": Interface(over_http(connection, "/process"), server_clock),
            "the command": Interface(command, lambda: sum(os.times()[2:4])),
        }
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in interfaces}
        for _ in range(options.rounds):
            for name, interface in interfaces.items():
                connection.close()  # The server drops one that has been idle.
                calls = small[:1] if interface.run is command else small
                each = seconds(interface, calls) / len(calls)
                whole = seconds(interface, [large]) - (each if interface.run is command else 0)
                times[name].append((each, whole))
    best = {name: list(map(min, zip(*own, strict=True))) for name, own in times.items()}
    rows = {
        name: {
            "one sentence, ms": 1000 * each,
            "large input, words a second": round(words / whole),
            "of Python's speed": best["Python"][1] / whole,
        }
        for name, (each, whole) in best.items()
    }
    note = f"CPU time of `{Path(options.model).name}`, with {hardware('cpu')}."
    results.save("interfaces", "through", rows, note)


if __name__ == "__main__":
    main()
