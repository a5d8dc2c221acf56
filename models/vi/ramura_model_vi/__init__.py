"""The Ramura model ``vi``."""

from pathlib import Path
from typing import Any


def load(**options: Any) -> Any:
    """The model of this package. ``options`` are those of ``ramura.load``."""
    import ramura

    return ramura.load(Path(__file__).with_name("model"), **options)
