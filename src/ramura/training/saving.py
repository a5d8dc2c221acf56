"""Writing a finished run as a model folder."""

import json
from collections import Counter
from importlib.metadata import version
from pathlib import Path

from ramura.model.storage import store
from ramura.model.storage.metadata import LearntTreebank, Metadata
from ramura.model.weights import save_network
from ramura.training.card import Ancestry, model_card
from ramura.training.engine.embeddings import restore_table
from ramura.training.engine.output import Output
from ramura.training.engine.state import State
from ramura.training.learner import Learner


def save_model(learner: Learner, state: State, output: Output, ancestry: Ancestry) -> None:
    """Save the model with the encoder's whole vocabulary. The learner cannot train after."""
    recipe, treebank = learner.recipe, learner.treebank
    learner.calibrate()
    restore_table(learner.network.encoder)
    scores = dict(state.best_scores)
    of_others = scores.pop("other_treebanks", {})
    others = tuple(
        LearntTreebank.model_construct(
            treebank=own.name,
            number=number,
            scheme=own.scheme,
            tasks=own.tasks,
            dev_scores=of_others[own.name],
        )
        for number, own in enumerate(treebank.others, 1)
    )
    metadata = Metadata(
        ramura_version=version("ramura"),
        run=output.checkpoints.run,
        encoder=ancestry.encoder,
        architecture=learner.network.shape,
        treebank=treebank.name,
        tasks=treebank.tasks,
        scheme=treebank.scheme,
        tag_level=recipe.tags,
        pieces=learner.splitter.settings.model_dump(mode="json"),
        best_epoch=state.best_epoch,
        dev_scores=scores,
        other_treebanks=others,
    )
    counts = Counter(
        word for own in treebank.with_others() for one in own.train for word in one.words
    )
    if learner.start:
        counts.update(store.word_counts(learner.start.folder))
    figures = state.history[state.best_epoch - 1]["dev"]
    texts = {
        store.RECIPE: recipe.to_toml(),
        store.WORD_COUNTS: json.dumps(dict(counts.most_common()), ensure_ascii=False, indent=0),
        store.CARD: model_card(metadata, treebank, figures, ancestry),
    }

    def fill(draft: Path) -> None:
        save_network(learner.network, draft)
        learner.tokenizer.save_pretrained(draft / store.ENCODER)
        for name, text in texts.items():
            (draft / name).write_text(text, encoding="utf-8")
        store.seal(draft, metadata)

    output.save(state, fill)
