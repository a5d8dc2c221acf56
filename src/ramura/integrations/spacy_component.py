"""The ``ramura`` component, which spaCy finds by its entry point.

spaCy imports this whenever it starts, so the model's libraries wait until one is made.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Token
from spacy.util import minibatch

if TYPE_CHECKING:
    from ramura.document.sentence import Sentence

_ATTRIBUTES = {"xpos": "tag_", "upos": "pos_"}


class Component:
    def __init__(self, model: str, *, device: str | None, segment: bool, tags: bool) -> None:
        from ramura.integrations.spacy_trees import install_extensions
        from ramura.runtime.loading import load

        self._pipeline = load(model, device=device)
        self._segment, self._tags = segment, tags
        if segment:
            self._pipeline("")  # A model that cannot segment says so now.
        install_extensions()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for some in minibatch(docs, size=batch_size):
            if self._segment:
                found = self._pipeline.pipe([doc.text for doc in some])
                yield from map(self._retokenized, some, found)
                continue
            sentences = [_sentences(doc) for doc in some]
            words = [[token.text for token in tokens] for own in sentences for tokens in own]
            results = iter(list(self._pipeline.predict(words)))
            for doc, own in zip(some, sentences, strict=True):
                self._annotate(doc, own, list(islice(results, len(own))))
                yield doc

    def _retokenized(self, old: Doc, sentences: Sequence["Sentence"]) -> Doc:
        """A doc of the same text, with the model's words and sentences."""
        text, at = old.text, 0
        words: list[str] = []
        spaces: list[bool] = []
        places: list[list[int]] = []

        def add(end: int, *, spaced: bool) -> int:
            words.append(text[at:end])
            spaces.append(spaced and text.startswith(" ", end))
            return end + spaces[-1]

        for sentence in sentences:
            places.append([])
            for start, end in sentence.offsets or ():
                if start > at:
                    at = add(start, spaced=False)
                if start == at:  # The words of a contraction share a token.
                    at = add(end, spaced=True)
                places[-1].append(len(words) - 1)
        if at < len(text):
            add(len(text), spaced=False)
        openings = {0, *(own[0] for own in places[1:])}
        starts: list[Any] = [index in openings for index in range(len(words))]
        doc = Doc(old.vocab, words=words, spaces=spaces, sent_starts=starts)
        # Extensions of the whole doc carry over; those of tokens and spans have lost their place.
        doc.user_data.update({k: v for k, v in old.user_data.items() if not _is_placed(k)})
        doc.cats, doc._context = old.cats, old._context
        self._annotate(doc, [[doc[index] for index in own] for own in places], sentences)
        return doc

    def _annotate(
        self, doc: Doc, sentences: Sequence[Sequence[Token]], results: Sequence["Sentence"]
    ) -> None:
        from ramura.integrations.spacy_trees import store_trees

        for tokens, result in zip(sentences, results, strict=True) if self._tags else ():
            for column, tags in result.tags.items():
                for token, tag in reversed(list(zip(tokens, tags, strict=True))):
                    if column == "feats":
                        token.set_morph(tag)
                    elif column in _ATTRIBUTES and (column != "upos" or tag in IDS):
                        setattr(token, _ATTRIBUTES[column], tag)
        store_trees(doc, sentences, results)


def _is_placed(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) >= 4 and key[0] == "._." and key[2] is not None


def _sentences(doc: Doc) -> list[list[Token]]:
    """Each sentence's tokens but for white space. A doc with no sentences marked is one."""
    spans = doc.sents if doc.has_annotation("SENT_START") else [doc[:]]
    return list(filter(None, ([token for token in span if not token.is_space] for span in spans)))


@Language.factory(
    "ramura",
    default_config={"device": None, "segment": False, "tags": True},
    assigns=["token.tag", "token.pos", "token.morph"],
)
def make_component(
    nlp: Language, name: str, model: str, device: str | None, segment: bool, tags: bool
) -> Component:
    return Component(model, device=device, segment=segment, tags=tags)
