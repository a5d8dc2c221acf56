"""``ramura predict --ray``: a file at a time for each worker of Ray Data."""

import glob
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from ramura.corpus.formats import FORMATS
from ramura.errors import RamuraError, UsageError, first_line
from ramura.extras import require
from ramura.folder import store
from ramura.folder.ensemble import read_members
from ramura.integrations.ray_cluster import connected
from ramura.integrations.ray_plan import Task, claim, is_done, plan
from ramura.runtime.jobs import Job
from ramura.runtime.loading import load

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workers:
    address: str | None = None
    """The user's cluster. With none, a local Ray is started."""
    count: int | None = None
    device: str | None = None


class _Worker:
    """Holds one model. A fault in a file is a result, since trying again would not mend it."""

    def __init__(self, models: list[str], device: str | None, job: Job, folder: str) -> None:
        os.environ["OMP_NUM_THREADS"] = "1"
        self._models, self._device, self._job, self._folder = models, device, job, folder
        self._pipeline: Any = None

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        task, fault = Task(str(row["source"]), Path(row["target"])), ""
        warnings = BufferingHandler(sys.maxsize)
        warnings.setLevel(logging.WARNING)
        logging.getLogger("ramura").addHandler(warnings)
        try:
            self._predict(task)
        except (RamuraError, OSError) as error:
            fault = str(error)
        finally:
            logging.getLogger("ramura").removeHandler(warnings)
        said = "\n".join(record.getMessage() for record in warnings.buffer)
        return {"source": task.source, "fault": fault, "warnings": said}

    def _predict(self, task: Task) -> None:
        os.chdir(self._folder)
        self._pipeline = self._pipeline or load(self._models, device=self._device)
        inventory = self._pipeline._backend.inventory
        reader = self._job.open(task.source, inventory)
        result = task.result(self._job.output_format(reader, inventory))
        for draft in result.parent.glob(f".{glob.escape(result.name)}.*.draft"):
            draft.unlink(missing_ok=True)  # A killed worker left it.
        self._job.run(self._pipeline, reader, result)


def predict_on_ray(
    models: Sequence[Path],
    sources: Sequence[str],
    out: Path,
    job: Job,
    workers: Workers,
    *,
    overwrite: bool,
) -> None:
    """Every worker must see the inputs, ``out`` and a model folder under the same paths."""
    require("ray", "ray")
    tasks = plan(sources, out)
    members = read_members(models)
    job.check(members[0].metadata.inventory)
    for member in members:
        store.verify(*member)
    claim(out, [member.metadata for member in members], job, overwrite=overwrite)
    left = [task for task in tasks if not is_done(task, [job.to] if job.to else list(FORMATS))]
    log.info("%d of %d files are done already", len(tasks) - len(left), len(tasks))
    if not left:
        return
    # The largest go first, so that none is left to run alone at the end.
    left.sort(key=lambda task: -os.path.getsize(task.source))
    faults = []
    with redirect_stdout(sys.stderr), connected(workers.address) as ray:
        try:
            for number, row in enumerate(_results(ray, models, left, job, workers), 1):
                for warning in filter(None, row["warnings"].split("\n")):
                    log.warning("%s", warning)
                if row["fault"]:
                    faults.append(row["source"])
                    log.warning("%s", row["fault"])
                else:
                    log.info("%d of %d: %s", number, len(left), row["source"])
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            raise RamuraError(f"Ray stopped: {cause}. Run again to go on") from None
    if faults:
        raise RamuraError(
            f"{len(faults)} of {len(tasks)} files have no result; mend them or add --skip-invalid, "
            f"and run again: {', '.join(sorted(faults)[:20])}"
        )


def _results(
    ray: Any, models: Sequence[Path], tasks: Sequence[Task], job: Job, workers: Workers
) -> Iterator[dict[str, str]]:
    on_gpu = (workers.device or "").startswith("cuda")
    available = int(ray.cluster_resources().get("GPU" if on_gpu else "CPU", 0))
    count = min(workers.count or available, len(tasks))
    if not 0 < count <= available:
        kind = "GPUs" if on_gpu else "cores"
        raise UsageError(f"each worker needs one of Ray's {kind}, and it has {available}")
    rows = [{"source": task.source, "target": str(task.target)} for task in tasks]
    # Ray gives each worker its own GPU, as the only one that it sees.
    device = "cuda" if on_gpu else workers.device or "cpu"
    results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        _Worker,
        fn_constructor_args=(list(map(str, models)), device, job, os.getcwd()),
        compute=ray.data.ActorPoolStrategy(size=count, max_tasks_in_flight_per_actor=1),
        num_cpus=1,
        num_gpus=int(on_gpu),
        # Not without end: a file that kills every worker it meets must stop the run.
        max_task_retries=5,
    )
    for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
        yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))
