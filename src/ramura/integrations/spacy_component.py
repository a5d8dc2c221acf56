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
    """Annotates docs with a model. ``wanted`` is false for the layers to leave out, or ``tags``."""

    def __init__(
        self, model: str, device: str | None, treebank: str | None, segment: bool, **wanted: bool
    ) -> None:
        from ramura.pipeline.loading import load

        self._pipeline, self._segment = load(model, device=device, treebank=treebank), segment
        if segment:
            self._pipeline("")  # Raises now if the model cannot segment.
        # The tree is stored apart, and read through benepar's extensions.
        wanted |= dict.fromkeys(self._pipeline.columns, wanted["tags"]) | {"tree": False}
        self._layers = {name for name in self._pipeline.layers if wanted.get(name, True)}
        self._set_up_process()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._set_up_process()

    def _set_up_process(self) -> None:
        from ramura.integrations.spacy_tokens import install_layer_extensions
        from ramura.integrations.spacy_trees import install_extensions

        self._process_id = os.getpid()
        install_extensions()
        install_layer_extensions(self._layers)

    def provide_noun_chunks(self, vocab: Vocab, labels: Sequence[str]) -> None:
        """Make ``doc.noun_chunks`` give the phrases with these labels, if the model has trees.

        It is set on the vocabulary, so that docs which are loaded or joined later have it too.
        """
        from ramura.integrations.spacy_trees import NounChunks

        if self._pipeline.parses:
            own: Any = vocab.get_noun_chunks
            own = None if "dependencies" in self._layers else getattr(own, "from_dependencies", own)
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
        from ramura.integrations.spacy_tokens import set_layers

        set_layers(doc, sentences, results, self._layers)
        store_trees(doc, sentences, results)
        return doc


@Language.factory(
    "ramura",
    default_config={
        "device": None,
        "treebank": None,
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
    treebank: str | None,
    segment: bool,
    tags: bool,
    lemmas: bool,
    dependencies: bool,
    noun_phrases: Sequence[str],
) -> Component:
    component = Component(
        model, device, treebank, segment, tags=tags, lemmas=lemmas, dependencies=dependencies
    )
    component.provide_noun_chunks(nlp.vocab, noun_phrases)
    return component
