"""What a user can observe of Ramura, as JSON values.

``make_fixtures.py`` records these from the release, and the tests compare them with today's. So
this file must run under both, and uses the public interface alone.
"""

import inspect
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener

import typer

import ramura
from ramura.cli.main import app

FIXTURES = Path(__file__).parent / "fixtures"

# For each model: a treebank whose words it annotates, and raw text.
_VIETNAMESE = "data/test.mrg", "Tôi thích cà phê. Mẹ đang nấu cơm trong bếp."
_ROMANIAN = "data/test.conllu", "Ana citește cartea. Copiii văd casele."
MODELS = {
    "fast": _VIETNAMESE,
    "fast-int8": _VIETNAMESE,
    "tran2020": _VIETNAMESE,
    "tran2020-float": _VIETNAMESE,
    "tagger": _ROMANIAN,
}
RESUMED_MODELS = {"train": _VIETNAMESE, "train-conllu": _ROMANIAN, "distil": _VIETNAMESE}
_WITH_FUNCTION_TAGS = {"fast", "fast-int8", "train", "distil"}

# The members that the release's docs/python.md lists.
MEMBERS = {
    "Pipeline": "columns parses segments __call__ pipe predict",
    "Sentence": "words tags source tree text offsets confidence to_nltk from_nltk _repr_svg_",
    "Confidence": "sentence tags brackets",
    "Tree": "brackets wrapper",
    "Bracket": "label start end",
}

# Commands whose JSON keys are pinned.
_JSON_COMMANDS = [
    "stats data/train.mrg --json",
    "score data/test.mrg data/test.mrg --json",
    "evaluate fast-int8 data/test.mrg --json",
    "evaluate fast-int8 data/test.mrg --raw --json",
    "predict fast-int8 data/dev.mrg --confidence --to jsonl",
]


def answers(folder, treebank, text):
    """A model's annotation of eight sentences of a treebank, and then of raw text."""
    model = ramura.load(folder, device="cpu")
    words = [sentence.words for sentence in ramura.read(treebank)][:8]
    options = {"confidence": True, "function_tags": folder in _WITH_FUNCTION_TAGS}
    found = list(model.predict(words, **options))
    if model.segments:
        found += model(text, **options)
    return json.loads(json.dumps([_record(sentence) for sentence in found]))


def _record(sentence):
    confidence = sentence.confidence
    of_tags = [value for column in sentence.tags for value in confidence.tags[column]]
    return {
        "words": sentence.words,
        "offsets": sentence.offsets,
        "tags": sentence.tags,
        "brackets": sentence.tree and sentence.tree.brackets,
        "confidences": [round(x, 5) for x in (confidence.sentence, *of_tags, *confidence.brackets)],
    }


def losses(folder):
    """The training loss of each epoch."""
    rows = Path(folder, "metrics.jsonl").read_text("utf-8").splitlines()
    return [json.loads(row)["loss"] for row in rows]


# The functions below describe the public surface as facts, one string each. An addition adds a
# fact. A removal, a new default, a new order or a new required argument loses one.


def command_facts():
    program = typer.main.get_command(app)
    for name, command in {"ramura": program, **program.commands}.items():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        options = [one for one in command.params if one.param_type_name == "option"]
        yield f"{name} requires {sum(one.required for one in arguments)} arguments"
        yield f"{name} requires the flags {sorted(one.opts[0] for one in options if one.required)}"
        for position, argument in enumerate(arguments):
            yield f"{name} takes argument {position}"
            if argument.nargs == -1:
                yield f"{name} takes argument {position} many times"
        for option in options:
            for flag in (*option.opts, *option.secondary_opts):
                yield f"{name} {flag} is {'a switch' if option.is_flag else 'given a value'}"
                if option.multiple:
                    yield f"{name} {flag} can be repeated"
                if not option.required:
                    yield f"{name} {flag} defaults to {option.default}"
                usage, _ = option.get_help_record(typer.Context(command)) or ("", "")
                if "|" in usage and not option.metavar:
                    choices = usage.split()[-1].strip("<>[]").split("|")
                    yield from (f"{name} {flag} accepts {choice}" for choice in choices)


def python_facts():
    for name in ramura.__all__:
        value = getattr(ramura, name)
        yield f"{name} exists"
        if inspect.isclass(value) and issubclass(value, Exception):
            yield f"{name} is a RamuraError: {issubclass(value, ramura.RamuraError)}"
        # The constructors of Pipeline and Scores are private, and RamuraError's is Python's own.
        if name not in ("Pipeline", "Scores", "RamuraError"):
            yield from _signature_facts(name, value)
        for member in MEMBERS.get(name, "").split():
            if hasattr(value, member):
                yield f"{name}.{member} exists"
                if inspect.isfunction(getattr(value, member)):
                    yield from _signature_facts(f"{name}.{member}", getattr(value, member))


def _signature_facts(name, function):
    parameters = inspect.signature(function).parameters.values()
    required = [one.name for one in parameters if one.default is one.empty]
    yield f"{name} requires {required}"
    for position, one in enumerate(parameters):
        if one.kind is not one.POSITIONAL_ONLY:
            yield f"{name} takes the keyword {one.name}"
        if one.kind is not one.KEYWORD_ONLY:
            yield f"{name} takes {one.name} at position {position}"
        if one.default is not one.empty:
            yield f"{name}: {one.name} defaults to {one.default!r}"


def json_facts(run):
    """``run`` takes a command's arguments, and gives its standard output."""
    for command in _JSON_COMMANDS:
        record, _ = json.JSONDecoder().raw_decode(run(*command.split()))
        yield from (f"{command} gives {key}" for key in _keys(record))


def _keys(value, prefix=""):
    """The paths of the keys in a JSON value, but for those of single labels."""
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.islower() or key == "f1":
                yield f"{prefix}.{key}"
                yield from _keys(item, f"{prefix}.{key}")


def server_facts():
    with _serving("fast-int8") as fetch:
        spec = json.loads(fetch("/openapi.json"))
        for path, methods in spec["paths"].items():
            for method, route in methods.items():
                yield from (f"{method} {path} can answer {code}" for code in route["responses"])
        body = spec["paths"]["/predict"]["post"]["requestBody"]["content"]["application/json"]
        request = spec["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
        yield f"a request requires {request.get('required', [])}"
        for field, schema in request["properties"].items():
            yield f"a request's {field} defaults to {schema.get('default')}"
            yield from (f"a request's {field} accepts {one}" for one in schema.get("enum", ()))
        yield f"/ is a page: {b'<!doctype html' in fetch('/').lower()}"
        yield from (f"/health gives {key}" for key in _keys(json.loads(fetch("/health"))))
        for given in ({"text": "Tôi thích cà phê."}, {"sentences": [["Tôi", "ăn"]]}):
            reply = fetch("/predict", given | {"lines": "auto", "confidence": True, "svg": True})
            yield from (f"/predict of {[*given]} gives {key}" for key in _keys(json.loads(reply)))


@contextmanager
def _serving(model):
    """Runs ``ramura serve`` on the loopback, and gives a function that fetches a path from it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def fetch(path, body=None):
        data = body and json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = Request(f"http://127.0.0.1:{port}{path}", data, headers)
        with build_opener(ProxyHandler({})).open(request, timeout=300) as reply:
            return reply.read()

    command = [sys.executable, "-m", "ramura", "serve", model, "--port", str(port)]
    with subprocess.Popen(command) as server:
        try:
            while server.poll() is None:
                with suppress(URLError):
                    fetch("/health")
                    break
                time.sleep(0.1)
            yield fetch
        finally:
            server.kill()
