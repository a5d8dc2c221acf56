"""Where Ramura keeps what it downloads and builds."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """``RAMURA_CACHE``, or else the user's cache folder: ``~/.cache/ramura`` on Linux."""
    return Path(os.environ.get("RAMURA_CACHE") or user_cache_path("ramura", appauthor=False))
