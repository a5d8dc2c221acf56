"""The ``ramura`` component, which spaCy finds through an entry point.

spaCy imports this module whenever it starts, so the rest of Ramura is imported only when needed.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch
from spacy.vocab import Vocab

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence


class Component:
    """Annotates docs with a model. The arguments are the component's config."""

    def __init__(
        self,
        model: str,
        *,
        device: str | None,
        segment: bool,
        tags: bool,
        lemmas: bool = True,
        dependencies: bool = True,
    ) -> None:
        from ramura.integrations.spacy_trees import install_extensions
        from ramura.pipeline.loading import load

        self._pipeline = load(model, device=device)
        self._segment, self._tags, self._lemmas = segment, tags, lemmas
        self._dependencies = dependencies and "dependencies" in self._pipeline.layers
        self._process_id = os.getpid()
        if segment:
            self._pipeline("")  # Raises now if the model cannot segment.
        install_extensions()

    def __setstate__(self, state: dict[str, Any]) -> None:
        from ramura.integrations.spacy_trees import install_extensions

        vars(self).update(state, _process_id=os.getpid())
        install_extensions()

    def provide_noun_chunks(self, vocab: Vocab, labels: Sequence[str]) -> None:
        """Make ``doc.noun_chunks`` give the phrases with these labels, if the model has trees.

        It is set on the vocabulary, so that docs which are loaded or joined later have it too.
        """
        from ramura.integrations.spacy_trees import NounChunks

        if self._pipeline.parses:
            own: Any = vocab.get_noun_chunks
            own = None if self._dependencies else getattr(own, "from_dependencies", own)
            vocab.get_noun_chunks = NounChunks(tuple(labels), own)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        from ramura.integrations.spacy_tokens import retokenized, sentence_tokens

        if os.getpid() != self._process_id and (torch := sys.modules.get("torch")):
            # In a forked worker, torch would wait for ever for its parent's OpenMP threads.
            torch.set_num_threads(1)
        for batch in minibatch(docs, size=batch_size):
            if self._segment:
                found = self._pipeline.pipe([doc.text for doc in batch])
                for doc, results in zip(batch, found, strict=True):
                    yield self._annotate(*retokenized(doc, results), results)
                continue
            sentences = [sentence_tokens(doc) for doc in batch]
            words = [[token.text for token in tokens] for own in sentences for tokens in own]
            predicted = iter(list(self._pipeline.predict(words)))
            for doc, own in zip(batch, sentences, strict=True):
                yield self._annotate(doc, own, list(islice(predicted, len(own))))

    def _annotate(
        self, doc: Doc, sentences: Sequence[Sequence[Token]], results: Sequence["Sentence"]
    ) -> Doc:
        from ramura.integrations.spacy_storage import store_trees
        from ramura.integrations.spacy_tokens import set_dependencies, set_lemmas, set_tags

        for tokens, result in zip(sentences, results, strict=True):
            if self._tags:
                set_tags(tokens, result)
            if self._lemmas and result.lemmas:
                set_lemmas(tokens, result.lemmas)
        if self._dependencies:
            set_dependencies(doc, sentences, results)
        store_trees(doc, sentences, results)
        return doc


@Language.factory(
    "ramura",
    default_config={
        "device": None,
        "segment": False,
        "tags": True,
        "lemmas": True,
        "dependencies": True,
        "noun_phrases": ["NP"],
    },
    assigns=["token.tag", "token.pos", "token.morph", "token.lemma", "token.head", "token.dep"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    device: str | None,
    segment: bool,
    tags: bool,
    lemmas: bool = True,
    dependencies: bool = True,
    noun_phrases: Sequence[str] = ("NP",),
) -> Component:
    component = Component(
        model, device=device, segment=segment, tags=tags, lemmas=lemmas, dependencies=dependencies
    )
    component.provide_noun_chunks(nlp.vocab, noun_phrases)
    return component
