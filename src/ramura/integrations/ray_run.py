"""``ramura predict --ray``: Ray Data's workers each annotate one file at a time."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ramura.data.formats import find_format
from ramura.integrations.ray_plan import Plan
from ramura.model.storage import store
from ramura.pipeline.jobs import Job
from ramura.support.errors import InputError, RamuraError, UsageError, first_line, require

log = logging.getLogger(__name__)

_TRIES = 5


@dataclass(frozen=True)
class Workers:
    address: str | None = None
    """The address of the user's cluster. With ``None``, a local Ray is started."""
    count: int | None = None
    device: str | None = None


def _start_local() -> Any:
    """A Ray that listens only on loopback."""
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


@contextmanager
def _attempt(source: str, target: Path) -> Iterator[None]:
    """Give up on a file that keeps killing its worker, which Ray would retry for ever.

    Each try adds a byte to a hidden file, and a try that the worker survives removes that file.
    """
    marks = target.with_name(f".{target.name}.tries")
    marks.parent.mkdir(parents=True, exist_ok=True)
    with marks.open("ab") as file:
        file.write(b".")
    try:
        if marks.stat().st_size > _TRIES:
            cause = f"{_TRIES} workers died on it; if for lack of memory, ask for fewer --workers"
            raise InputError(source, None, cause)
        yield
    finally:
        marks.unlink(missing_ok=True)


class _Worker:
    """A Ray actor with one model. It returns a bad file's error, as a retry would not help."""

    def __init__(self, models: list[str], device: str | None, job: Job, folder: str) -> None:
        os.environ["OMP_NUM_THREADS"] = "1"
        self._models, self._device, self._job, self._folder = models, device, job, folder
        self._pipeline: Any = None

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        outcome = {"name": str(row["name"]), "suffix": "", "fault": "", "model_fault": ""}
        warnings = BufferingHandler(sys.maxsize)
        warnings.setLevel(logging.WARNING)
        logging.getLogger("ramura").addHandler(warnings)
        try:
            os.chdir(self._folder)
            with _attempt(str(row["source"]), Path(row["target"])):
                try:
                    self._pipeline = self._pipeline or self._job.load(self._models, self._device)
                except RamuraError as error:
                    outcome["model_fault"] = str(error)
                else:
                    outcome["suffix"] = self._predict(str(row["source"]), str(row["target"]))
        except (RamuraError, OSError) as error:
            outcome["fault"] = str(error)
        finally:
            logging.getLogger("ramura").removeHandler(warnings)
        return outcome | {"warnings": "\n".join(one.getMessage() for one in warnings.buffer)}

    def _predict(self, source: str, target: str) -> str:
        """Write the result to ``target`` plus the output format's suffix, and return the suffix."""
        tasks = self._pipeline._tasks
        reader = self._job.open(source, tasks)
        suffix = find_format(self._job.output_format(reader, tasks)).suffix
        self._job.run(self._pipeline, reader, target + suffix)
        return suffix


def predict_on_ray(
    models: Sequence[str],
    sources: Sequence[str],
    out: Path,
    job: Job,
    workers: Workers,
    *,
    overwrite: bool,
) -> None:
    """Annotate the files in ``sources`` into the folder ``out``, skipping those that are done.

    Every worker must see the inputs, ``out`` and the model folders under the same paths.
    """
    require("ray", "ray")
    members = job.members(models)
    for member in members:
        store.verify(*member)
    plan = Plan(sources, out, [one.metadata for one in members], job, overwrite=overwrite)
    left = len(plan.left())
    log.info("%d of %d files are done already", len(plan.files) - left, len(plan.files))
    if not left:
        return
    faults = []
    with redirect_stdout(sys.stderr), connected(workers.address) as ray:
        try:
            for number, row in enumerate(_results(ray, models, plan, job, workers), 1):
                if row["model_fault"]:
                    raise RamuraError(f"a worker cannot load the model: {row['model_fault']}")
                for warning in filter(None, [*row["warnings"].split("\n"), row["fault"]]):
                    log.warning("%s", warning)
                if row["fault"]:
                    faults.append(plan.files[row["name"]])
                else:
                    plan.finish(row["name"], row["suffix"])
                    log.info("%d of %d: %s", number, left, plan.files[row["name"]])
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            raise RamuraError(f"Ray stopped: {cause}. Run again to go on") from None
    if faults:
        raise RamuraError(
            f"{len(faults)} of {left} files have no result; mend them or add --skip-invalid, "
            f"and run again: {', '.join(sorted(faults)[:20])}"
        )


def _results(
    ray: Any, models: Sequence[str], plan: Plan, job: Job, workers: Workers
) -> Iterator[dict[str, str]]:
    rows = [
        {"name": name, "source": plan.files[name], "target": str(plan.result(name))}
        for name in plan.left()
    ]
    on_gpu = (workers.device or "").startswith("cuda")
    available = int(ray.cluster_resources().get("GPU" if on_gpu else "CPU", 0))
    count = min(workers.count or available, len(rows))
    if not 0 < count <= available:
        kind = "GPUs" if on_gpu else "cores"
        raise UsageError(f"each worker needs one of Ray's {kind}, and it has {available}")
    plan.begin()
    # Ray shows each worker only its own GPU, so the device needs no number.
    device = "cuda" if on_gpu else workers.device or "cpu"
    results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        _Worker,
        fn_constructor_args=(list(models), device, job, os.getcwd()),
        compute=ray.data.ActorPoolStrategy(size=count, max_tasks_in_flight_per_actor=1),
        num_cpus=1,
        num_gpus=int(on_gpu),
    )
    for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
        yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))
