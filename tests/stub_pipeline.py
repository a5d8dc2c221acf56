"""A stand-in for ``Pipeline`` that needs no model, for the tests of what is built on top of one."""

import re
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

from ramura.data.dependencies import Dependencies
from ramura.data.layers import Confidence
from ramura.data.sentence import Multiword, Sentence
from ramura.data.text.passages import passages_of_text
from ramura.data.tree import Bracket, Tree
from ramura.support.errors import RamuraError, UsageError

ALL_LAYERS = ("upos", "xpos", "feats", "tree", "lemmas", "dependencies")
OTHER_LAYERS = ("shape", "names", "links")
_TOKEN = re.compile(r"cà\sphê|\w+|\S")


class StubPipeline:
    """Sentences end at a full stop, ``cà phê`` is one word, and ``des`` is ``de les``.

    A tree is an S that is halved again and again into NPs and VPs. Each word depends on the next.
    ``OTHER_LAYERS`` has one layer of each kind that Ramura has no name for.
    The word ``FAIL`` makes a call fail, and the word ``HOLD`` makes it wait for ``release``.
    """

    bracket_probability = 0.8

    def __init__(self, layers=("xpos", "tree"), segments=True):
        self.layers, self.segments, self.parses = layers, segments, "tree" in layers
        self.columns = tuple(name for name in layers if name in ("upos", "xpos", "feats"))
        self.calls = []
        """The words of each sentence in each call of ``predict``."""
        self._permits = threading.Semaphore(0)

    def __reduce__(self):
        return StubPipeline, (self.layers, self.segments)

    def release(self, calls=1):
        self._permits.release(calls)

    def __call__(self, text, **options):
        return next(self.pipe([text], **options))

    def pipe(self, texts, *, lines="auto", **options):
        return (list(self.predict(own, **options)) for own in self.segment(texts, lines=lines))

    def segment(self, texts, *, lines="auto"):
        if not self.segments:
            raise UsageError("this model has not learnt to split raw text")
        for text in texts:
            yield [one for own in self._split(passages_of_text(text, lines), None) for one in own]

    def _split(self, passages, pool):
        return [one.locate(list(_split(one))) for one in passages]

    def predict(self, sentences, *, confidence=False, function_tags=False):
        sentences = [one if isinstance(one, Sentence) else Sentence(one) for one in sentences]
        self.calls.append([one.words for one in sentences])
        words = {word for one in sentences for word in one.words}
        if "HOLD" in words:
            assert self._permits.acquire(timeout=120)
        if "FAIL" in words:
            raise RamuraError("ran out of memory")
        return iter([self._annotate(one, confidence, function_tags) for one in sentences])

    def _annotate(self, sentence, confidence, function_tags):
        length = len(sentence.words)
        tags = {"upos": "NOUN", "xpos": "N", "feats": "Number=Sing"}
        brackets = tuple(_halves("S", 0, length, "NP-SBJ" if function_tags else "NP"))
        heads = [*range(2, length + 1), 0][:length]
        sentence = replace(
            sentence,
            tags={name: [tag] * length for name, tag in tags.items()},
            tree=Tree(brackets),
            lemmas=tuple(word.lower() for word in sentence.words),
            dependencies=Dependencies(heads, ["nmod" if head else "root" for head in heads]),
            other_layers={
                "shape": tuple("Xx" if word.istitle() else "x" for word in sentence.words),
                "names": Tree((Bracket("PERSON", 0, 1),) if length else ()),
                "links": Dependencies(range(length), ["after"] * length),
            },
        ).with_layers(self.layers)
        if not confidence:
            return sentence
        shares = Confidence(
            0.5,
            dict.fromkeys(self.columns, (0.9,) * length),
            (self.bracket_probability,) * len(brackets) if self.parses else (),
            lemmas=(0.7,) * length if sentence.lemmas else (),
            arcs=(0.6,) * length if sentence.dependencies else (),
            other_layers={
                name: (0.4,) * (1 if name == "names" else length) for name in sentence.other_layers
            },
        )
        return replace(sentence, confidence=shares)


def _halves(label, start, end, noun_phrase):
    if start < end:
        yield Bracket(label, start, end)
    if end - start > 2:
        middle = (start + end) // 2
        yield from _halves(noun_phrase, start, middle, noun_phrase)
        yield from _halves("VP", middle, end, noun_phrase)


def _split(passage):
    tokens, words, offsets, multiwords = list(_TOKEN.finditer(passage.text)), [], [], []
    for token in tokens:
        own = ["de", "les"] if token[0] == "des" else [token[0]]
        if len(own) > 1:
            multiwords.append(Multiword(token[0], len(words), len(words) + 2))
        words += own
        offsets += [(passage.offset + token.start(), passage.offset + token.end())] * len(own)
        if token is tokens[-1] or (token[0] == "." and not passage.one_sentence):
            text = passage.text[offsets[0][0] - passage.offset : token.end()]
            yield Sentence(words, text=text, offsets=tuple(offsets), multiwords=tuple(multiwords))
            words, offsets, multiwords = [], [], []


def until(condition):
    assert any(condition() or time.sleep(0.01) for _ in range(6000))


@contextmanager
def served(pipeline, upload_seconds=30, others=None, **limits):
    """The real server on a loopback port, in a thread. ``others`` has more models by name.

    Gives its address.
    """
    from ramura.server.app import make_app
    from ramura.server.run import make_server

    limits = {"max_bytes": 100_000, "max_queue": 128} | limits
    app = make_app({"stub": pipeline, **(others or {})}, upload_seconds=upload_seconds, **limits)
    server = make_server(app, upload_seconds)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = "http://{}:{}".format(*listener.getsockname())
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            yield address
        finally:
            pipeline.release(1000)
            server.should_exit = True
            thread.join()


@contextmanager
def client_of(pipeline, others=None, **limits):
    """A client of the application, with no port. ``others`` has more models by name."""
    from fastapi.testclient import TestClient

    from ramura.server.app import make_app

    limits = {"max_bytes": 100_000, "max_queue": 4} | limits
    with TestClient(make_app({"stub": pipeline, **(others or {})}, **limits)) as one:
        yield one
