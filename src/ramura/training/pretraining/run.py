"""A whole pre-training run: check everything, train, save."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ramura.formats.reader import PathLike
from ramura.memory import memory_advice
from ramura.settings import from_arguments
from ramura.training.engine import distributed
from ramura.training.engine.output import Output
from ramura.training.engine.settings import ADJUSTABLE
from ramura.training.pretraining.recipe import PretrainingRecipe
from ramura.training.pretraining.text import Corpus

FORMAT_VERSION = 1
RECORD = "pretraining.json"


def pretrain(
    corpus: Corpus, *, out: PathLike, settings: Mapping[str, Any], resume: bool, overwrite: bool
) -> None:
    """Save in ``out`` a Hugging Face folder that ``train`` takes as its encoder."""
    distributed.initialize()
    recipe = from_arguments(PretrainingRecipe, settings)
    lines, digest = corpus.survey()
    output = Output(out, recipe.model_dump(exclude=ADJUSTABLE) | {"data": digest}, record=RECORD)
    with output.claimed(corpus.files, recipe, resume=resume, overwrite=overwrite) as state:
        if state is None:
            return
        from ramura.encoders.loading import quietly
        from ramura.training.engine.loop import fit
        from ramura.training.pretraining.masked import MaskedLearner

        smaller = max(1, recipe.sub_batch_pieces // 4)
        with memory_advice(f"Add --resume --set sub_batch_pieces={smaller}"):
            learner = MaskedLearner(recipe, corpus, lines)
            fit(learner, state, output.checkpoints)
        record = {
            "format_version": FORMAT_VERSION,
            "run": output.checkpoints.run,
            "settings": recipe.model_dump(exclude_unset=bool(recipe.encoder)),
            "lines": lines,
            "best_epoch": state.best_epoch,
            "dev": state.best_scores,
        }

        def fill(draft: Path) -> None:
            with quietly():
                learner.model.save_pretrained(draft)
            learner.tokenizer.save_pretrained(draft)
            (draft / RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

        output.save(state, fill)
