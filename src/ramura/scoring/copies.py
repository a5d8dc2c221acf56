"""Gold annotation that reached a file of predictions with no mark to say so."""

import logging

from ramura.data.layers import NAMED_LAYERS
from ramura.data.sentence import Sentence
from ramura.scoring import tables
from ramura.scoring.totals import Scores

log = logging.getLogger(__name__)


def check_for_copies(scores: Scores, gold: Sentence, predicted: Sentence) -> None:
    """Find lemmas or dependencies with no error, in predictions that have errors elsewhere.

    Taggers pass such columns through. A column file has no place for a mark, so there they are
    taken for copies and removed from ``scores``. Other formats get a warning.

    Args:
        scores: The finished scores.
        gold: Any gold sentence.
        predicted: Its prediction.
    """
    if predicted.source == gold.source or all(one == 100 for one in scores._headlines().values()):
        return
    record = scores.to_dict()
    for layer in NAMED_LAYERS:
        figures = tables.headlines({layer: record.get(layer)})
        if set(figures.values()) != {100}:
            continue
        if "columns" not in predicted.extras:
            log.warning("the %s have no error: were they copied from the gold file?", layer)
            continue
        log.warning(
            "the %s have no error, so they are taken for a copy of the gold column and not scored; "
            "if they were predicted, convert the predictions to jsonl",
            layer,
        )
        scores.copied += (layer,)
        for part in (scores, scores.evalb):
            for subset in filter(None, (part, part and part.within_cutoff)):
                setattr(subset, layer, None)
                subset._measures.pop(layer, None)
                for name in figures:
                    subset.by_sentence.pop(name, None)
