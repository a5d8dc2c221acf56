"""Turn a treebank into a part-of-speech tagger and a constituency parser.

The names in ``__all__`` are the public interface; every submodule is private. Each name is
imported on first use, so ``import ramura`` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ramura.api import evaluate, read, score, write
    from ramura.corpus.sentence import Confidence, Sentence
    from ramura.corpus.tree import Bracket, Tree
    from ramura.errors import InputError, RamuraError
    from ramura.runtime.loading import load
    from ramura.runtime.pipeline import Pipeline
    from ramura.scoring.totals import Scores
    from ramura.training.run import train

__all__ = [
    "Bracket",
    "Confidence",
    "InputError",
    "Pipeline",
    "RamuraError",
    "Scores",
    "Sentence",
    "Tree",
    "evaluate",
    "load",
    "read",
    "score",
    "train",
    "write",
]

_HOMES = {
    "api": ("evaluate", "read", "score", "write"),
    "corpus.sentence": ("Confidence", "Sentence"),
    "corpus.tree": ("Bracket", "Tree"),
    "errors": ("InputError", "RamuraError"),
    "runtime.loading": ("load",),
    "runtime.pipeline": ("Pipeline",),
    "scoring.totals": ("Scores",),
    "training.run": ("train",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"ramura.{module}"), name)
    raise AttributeError(f"module 'ramura' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
