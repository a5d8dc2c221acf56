import re
from pathlib import Path

import pytest

import ramura
from ramura.tasks.registry import task_classes

SOURCE = Path(ramura.__file__).parent


@pytest.mark.parametrize("task", task_classes(), ids=lambda task: task.name)
def test_few_files_outside_tasks_name_a_tasks_details(task):
    """Its modules, classes, recipe keys and flags. The fields of ``Sentence`` belong to no task."""
    names = [
        rf"tasks\.{task.name}",
        task.options_type().__name__,
        *task.options_type().model_fields,
    ]
    names += ["function_tags"] * (task.name == "constituency")
    # `parse` is also the name of many functions.
    pattern = re.compile("|".join(rf"\b{name}\b" for name in names if name != "parse"))
    naming = [path for path in SOURCE.rglob("*.py") if pattern.search(path.read_text("utf-8"))]
    outside = [path for path in naming if not path.is_relative_to(SOURCE / "tasks")]
    # The one table of the keys' earlier values names the keys of every task.
    outside = [path for path in outside if path.name != "migrations.py"]
    assert len(outside) < len(naming)
    assert len(outside) <= 12, outside
