"""Connects to the user's Ray cluster, or starts a local one that listens only on loopback."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from ramura.support.errors import RamuraError, first_line


def _start_local() -> Any:
    # Ray reads this on import. Without it, Ray replaces 127.0.0.1 with the machine's address.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray
    from ray._private.node import Node

    # With its dashboard and usage reporting off, Ray still starts the dashboard's process, which
    # queries the metadata addresses of three cloud providers. No option prevents that, so a
    # private method is patched. Check it before raising the ceiling on Ray in pyproject.toml.
    with patch.object(Node, "start_api_server"):
        ray.init(
            address="local",
            _node_ip_address="127.0.0.1",
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    return ray


def _join(address: str) -> Any:
    import ray

    ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    return ray


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Yield the ``ray`` module, connected to ``address`` or, with ``None``, to a new local Ray."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray's core otherwise prints errors about the way that Ray Data itself starts workers.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    try:
        ray = _join(address) if address else _start_local()
    except Exception as error:  # Ray raises plain Exception when a node does not come up.
        what = f"reach Ray at {address}" if address else "start Ray"
        raise RamuraError(f"cannot {what}: {first_line(error)}") from None
    try:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        yield ray
    finally:
        ray.shutdown()
