"""The public function ``package``: a model as a Python project that pip can install."""

import re
from pathlib import Path

import tomli_w

from ramura.model.storage import store
from ramura.model.storage.hub import ENTRY_POINTS, model_folder
from ramura.support.errors import UsageError
from ramura.support.files import PathLike, whole_folder
from ramura.support.outputs import check_not_holding, check_not_inside, check_replaceable

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*")
_MARKER = ".ramura-package"

_MODULE = '''"""The Ramura model ``{name}``."""

from pathlib import Path
from typing import Any


def load(**options: Any) -> Any:
    """The model of this package. ``options`` are those of ``ramura.load``."""
    import ramura

    return ramura.load(Path(__file__).with_name("model"), **options)
'''


def package(
    model: PathLike,
    *,
    name: str,
    out: PathLike,
    version: str = "1.0.0",
    licence: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Make a Python package of a model, and return its folder, which ``pip install`` takes.

    Once it is installed, its name works wherever a model's folder does.

    Args:
        model: A trained or exported model's folder or name.
        name: What the installed model is called. The package is ``ramura-model-NAME``.
        out: The folder to make.
        version: The package's version.
        licence: The package's licence, as an SPDX expression such as ``CC-BY-SA-4.0``.
        overwrite: Replace an earlier package.
    """
    if not _NAME.fullmatch(name):
        raise UsageError(f"a name has lower-case letters and digits, as in ro-news; not {name!r}")
    if not _VERSION.fullmatch(version):
        raise UsageError(f"a version looks like 1.0.0, and not like {version!r}")
    folder, module = model_folder(model), f"ramura_model_{name.replace('-', '_')}"
    metadata = store.read_metadata(folder)
    check_not_holding(out, [folder, Path.cwd()], "the model or the working folder")
    check_not_inside(out, [folder], "the model")
    check_replaceable(out, marker=_MARKER, kind="a model's package", overwrite=overwrite)
    store.verify(folder, metadata)
    project = {
        "name": f"ramura-model-{name}",
        "version": version,
        "description": f"A Ramura model for {', '.join(metadata.tasks)}",
        "entry-points": {ENTRY_POINTS: {name: module}},
    }
    if licence:
        project["license"] = _checked_licence(licence)
    if (folder / store.CARD).is_file():
        project["readme"] = f"{module}/model/{store.CARD}"
    settings = {
        "build-system": {"requires": ["hatchling>=1.27"], "build-backend": "hatchling.build"},
        "project": project,
        # Otherwise a .gitignore in a folder above could keep the weights out of the package.
        "tool": {"hatch": {"build": {"ignore-vcs": True, "packages": [module]}}},
    }
    with whole_folder(Path(out)) as draft:
        store.copy_model(folder, metadata, draft / module / "model")
        (draft / module / "__init__.py").write_text(_MODULE.format(name=name), "utf-8")
        (draft / "pyproject.toml").write_text(tomli_w.dumps(settings), "utf-8")
        # A checkout that changed line endings would break the model's checksums.
        (draft / ".gitattributes").write_text("* -text\n", "utf-8")
        (draft / _MARKER).touch()
    return Path(out)


def _checked_licence(licence: str) -> str:
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    try:
        return canonicalize_license_expression(licence)
    except InvalidLicenseExpression:
        raise UsageError(
            f"{licence!r} is not an SPDX licence such as CC-BY-SA-4.0; name one of your own as in "
            "LicenseRef-Internal"
        ) from None
