"""Results for a person to read, or as JSON."""

import json
from collections.abc import Mapping
from typing import Any

from ramura.support.results import Result

Record = Mapping[str, Any]


def print_json(record: Record) -> None:
    print(json.dumps(record, ensure_ascii=False, indent=2))


def print_result(result: Result, as_json: bool) -> None:
    print_json(result.to_dict()) if as_json else print(result)
