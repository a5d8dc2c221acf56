"""Scores, for a person to read."""

from ramura.scoring.tables import blocks
from ramura.tasks.base.metric import Record


def print_scores(scores: Record) -> None:
    print(*blocks(scores), sep="\n\n")
