"""The ``ramura`` component, which spaCy finds through an entry point.

spaCy imports this module whenever it starts, so the rest of Ramura is imported only when needed.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch
from spacy.vocab import Vocab

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence
    from ramura.pipeline.pipeline import Pipeline

_LEXICON = "user_lexicon.tsv"
# The config's model and lexicon at the time that they were copied.
_ORIGINS = "copied_from.json"
_TREE_EXTENSIONS = ("parse_string", "labels", "parent")


class Component:
    """Annotates docs with a model. ``config`` has the keys of ``make_component``."""

    def __init__(self, vocab: Vocab, config: Mapping[str, Any]) -> None:
        self._vocab, self._config = vocab, config
        self._named = {key: config[key] for key in ("model", "lexicon")}
        self._pipeline: Pipeline | None = None
        self._layers: set[str] = set()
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

    def load(self, model: str | Path, lexicon: str | Path | None) -> "Pipeline":
        from ramura.integrations.spacy_trees import NounChunks
        from ramura.model.storage.hub import model_folder
        from ramura.pipeline.loading import load

        config, self._folder = self._config, model_folder(model).absolute()
        self._lexicon = os.path.abspath(lexicon) if lexicon else None
        pipeline = load(
            self._folder,
            device=config["device"],
            treebank=config["treebank"],
            lexicon=self._lexicon,
        )
        self._pipeline = pipeline
        if config["segment"]:
            pipeline("")  # Raises now if the model cannot segment.
        # The tree is stored apart, and read through benepar's extensions.
        wanted = {"tree": False, **dict.fromkeys(pipeline.columns, config["tags"])}
        wanted |= {name: config[name] for name in ("lemmas", "dependencies")}
        self._layers = {name for name in pipeline.layers if wanted.get(name, True)}
        self._set_up_process()
        if pipeline.parses:
            # On the vocabulary, so that docs which are loaded or joined later have it too.
            own: Any = self._vocab.get_noun_chunks
            own = None if "dependencies" in self._layers else getattr(own, "from_dependencies", own)
            self._vocab.get_noun_chunks = NounChunks(tuple(config["noun_phrases"]), own)
        return pipeline

    def _loaded(self) -> "Pipeline":
        return self._pipeline or self.load(**self._named)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Make ``path`` a copy of the model's folder, with any lexicon."""
        from ramura.model.storage import store
        from ramura.support.files import whole_folder

        self._loaded()
        metadata = store.read_metadata(self._folder)
        store.verify(self._folder, metadata)
        with whole_folder(Path(path)) as copy:
            store.copy_model(self._folder, metadata, copy)
            (copy / _ORIGINS).write_text(json.dumps(self._named), "utf-8")
            if self._lexicon:
                shutil.copyfile(self._lexicon, copy / _LEXICON)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Use the saved copies, unless the config now names another model or lexicon.

        Earlier releases saved no copies, so their pipelines use what the config names.
        """
        folder, paths = Path(path).absolute(), dict(self._named)
        if folder.is_dir():
            copies = {"model": folder, "lexicon": folder / _LEXICON}
            origins = json.loads((folder / _ORIGINS).read_text("utf-8"))
            paths |= {
                key: copies[key] for key in paths if paths[key] and paths[key] == origins[key]
            }
        self.load(**paths)
        return self

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        from ramura.integrations.spacy_tokens import retokenized, sentence_tokens

        pipeline = self._loaded()
        if os.getpid() != self._process_id and (torch := sys.modules.get("torch")):
            # In a forked worker, torch would wait for ever for its parent's OpenMP threads.
            torch.set_num_threads(1)
        for batch in minibatch(docs, size=batch_size):
            if self._config["segment"]:
                found = pipeline.pipe([doc.text for doc in batch])
                for doc, results in zip(batch, found, strict=True):
                    yield self._annotate(*retokenized(doc, results), results)
                continue
            sentences = [sentence_tokens(doc) for doc in batch]
            words = [[token.text for token in tokens] for own in sentences for tokens in own]
            predicted = iter(list(pipeline.predict(words)))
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
        "lexicon": None,
        "segment": False,
        "tags": True,
        "lemmas": True,
        "dependencies": True,
        "noun_phrases": ["NP"],
    },
    # spaCy takes one declaration for all models and configs, so this is the most that it does.
    assigns=[
        *(f"token.{name}" for name in ("tag", "pos", "morph", "lemma", "head", "dep")),
        *("token.is_sent_start", "doc.sents", "doc.noun_chunks"),
        *(f"token._.{name}" for name in _TREE_EXTENSIONS),
        *(f"span._.{name}" for name in (*_TREE_EXTENSIONS, "children", "constituents")),
    ],
    retokenizes=True,
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    device: str | None,
    treebank: str | None,
    lexicon: str | None,
    segment: bool,
    tags: bool,
    lemmas: bool,
    dependencies: bool,
    noun_phrases: Sequence[str],
) -> Component:
    config = {
        "model": model,
        "device": device,
        "treebank": treebank,
        "lexicon": lexicon,
        "segment": segment,
        "tags": tags,
        "lemmas": lemmas,
        "dependencies": dependencies,
        "noun_phrases": noun_phrases,
    }
    component = Component(nlp.vocab, config)
    # The meta of a saved pipeline names its components before they are made. ``from_disk`` will
    # then give the saved copy, and ``model`` may be a path on another machine.
    if name not in nlp._meta.get("components", ()):
        component.load(model, lexicon)
    return component
