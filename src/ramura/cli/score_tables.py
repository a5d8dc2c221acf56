"""Scores, for a person to read."""

from ramura.scoring.tables import as_text
from ramura.tasks.base.metric import Record


def print_scores(scores: Record) -> None:
    print(as_text(scores))
