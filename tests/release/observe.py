"""What a user can observe of a saved model, as JSON values.

``make_fixtures.py`` records these from each release, and the tests compare them with today's. So
this file must run under all of them, and uses the public interface alone.
"""

import json
from pathlib import Path
from typing import NamedTuple

import ramura

FIXTURES = Path(__file__).parent / "fixtures"


class Question(NamedTuple):
    """What a model is given: the words of a treebank, and raw text."""

    treebank: str
    text: str
    function_tags: bool = False


_VIETNAMESE = Question("data/test.mrg", "Tôi thích cà phê. Mẹ đang nấu cơm trong bếp.")
_ROMANIAN = Question("data/test.conllu", "Ana citește cartea. Copiii văd casele.")
_FRENCH = Question("data/fr-test.conllu", "Anne parle du livre. Les enfants pensent aux chats.")
_TAGGED_VIETNAMESE = _VIETNAMESE._replace(function_tags=True)
_TAGGED_FRENCH = _FRENCH._replace(function_tags=True)

BUILT = "UD_French-Tiny"

# The finished models of each release.
MODELS = {
    "63efd81": {
        "fast": _TAGGED_VIETNAMESE,
        "fast-int8": _TAGGED_VIETNAMESE,
        "tran2020": _VIETNAMESE,
        "tran2020-float": _VIETNAMESE,
        "tagger": _ROMANIAN,
    },
    "75770e5": {
        "fast": _TAGGED_FRENCH,
        "fast-int8": _TAGGED_FRENCH,
        "mixed": _TAGGED_FRENCH,
        BUILT: _FRENCH,
        f"{BUILT}-int8": _FRENCH,
    },
}
# The models that its checkpoints end as.
RESUMED_MODELS = {
    "63efd81": {
        "train": _TAGGED_VIETNAMESE,
        "train-conllu": _ROMANIAN,
        "distil": _TAGGED_VIETNAMESE,
    },
    "75770e5": {
        "train": _TAGGED_FRENCH,
        "two-treebanks": _TAGGED_VIETNAMESE,
        "two-conllu": _FRENCH,
        "distilled": _TAGGED_FRENCH,
        "distil": _TAGGED_FRENCH,
    },
}


def answers(name, question):
    """A model's annotation of eight sentences of a treebank, and then of raw text."""
    model = ramura.load(name, device="cpu")
    words = [sentence.words for sentence in ramura.read(question.treebank)][:8]
    options = {"confidence": True, "function_tags": question.function_tags}
    found = list(model.predict(words, **options))
    if model.segments:
        found += model(question.text, **options)
    return json.loads(json.dumps([_record(sentence) for sentence in found]))


def _record(sentence):
    confidence = sentence.confidence
    of_tags = [value for column in sentence.tags for value in confidence.tags[column]]
    probabilities = [confidence.sentence, *of_tags, *confidence.brackets]
    record = {
        "words": sentence.words,
        "offsets": sentence.offsets,
        "tags": sentence.tags,
        "brackets": sentence.tree and sentence.tree.brackets,
    }
    # In 63efd81 a sentence has none of these members.
    if multiwords := getattr(sentence, "multiwords", None):
        record["multiwords"] = [(one.form, one.start, one.end) for one in multiwords]
    if lemmas := getattr(sentence, "lemmas", None):
        record["lemmas"] = lemmas
        probabilities += confidence.lemmas
    if arcs := getattr(sentence, "dependencies", None):
        record |= {"heads": arcs.heads, "relations": arcs.relations}
        probabilities += confidence.arcs
    return record | {"confidences": [round(value, 5) for value in probabilities]}


def losses(folder):
    """The training loss of each epoch."""
    rows = Path(folder, "metrics.jsonl").read_text("utf-8").splitlines()
    return [json.loads(row)["loss"] for row in rows]
