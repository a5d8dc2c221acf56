"""Libraries that are installed only with one of Ramura's extras."""

from importlib.util import find_spec

from ramura.errors import RamuraError


def require(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise RamuraError(f"this needs {module}: pip install 'ramura[{extra}]'")
