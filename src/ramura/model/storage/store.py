"""Sealing a finished model folder, and opening one."""

import importlib.metadata
import json
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from ramura.model.storage.metadata import FORMAT_VERSION, Fingerprint, Metadata
from ramura.model.storage.migrations import migrate
from ramura.support.errors import InputError, RamuraError, first_line, is_out_of_memory
from ramura.support.settings import describe
from ramura.tasks.base.task import numbered

METADATA = "ramura.json"
ENCODER = "encoder"
HEADS = "heads.safetensors"
RECIPE = "recipe.toml"
WORD_COUNTS = "word_counts.json"
METRICS = "metrics.jsonl"
CARD = "README.md"

# An exported model has these in place of the weights.
GRAPHS = "onnx"
EMBEDDINGS = f"{GRAPHS}/embeddings.npy"
EMBEDDING_SCALES = f"{GRAPHS}/embedding_scales.npy"
ENCODER_GRAPH = f"{GRAPHS}/encoder.onnx"
LOWEST_LAYERS_GRAPH = f"{GRAPHS}/lowest_layers.onnx"
SHARED_GRAPH = f"{GRAPHS}/shared.onnx"
HEADS_GRAPH = "heads"


def graph_file(name: str, treebank: int = 0) -> str:
    """A graph over the encoder. Each treebank has its own, under its ``number``."""
    return f"{GRAPHS}/{numbered(name, treebank)}.onnx"


def lower_graph(last_layer: int) -> str:
    return graph_file(f"encoder_to_{last_layer}")


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        str(folder), None, f"the model is damaged: {cause}. Copy the folder again, or train again"
    )


@contextmanager
def loading_with(library: str, folder: Path) -> Iterator[None]:
    """Surrounds the loading of files whose checksums are right, so a failure is not damage."""
    try:
        yield
    except Exception as error:  # The libraries' errors share no base class.
        if isinstance(error, RamuraError) or is_out_of_memory(error):
            raise
        release = importlib.metadata.version(library)
        cause = (
            f"the model's files are intact, but {library} {release} cannot load them "
            f"({first_line(error)}). Try another release of {library}"
        )
        raise InputError(str(folder), None, cause) from None


def _fingerprint(path: Path) -> Fingerprint:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return Fingerprint(size=path.stat().st_size, crc32=checksum)


def seal(folder: Path, metadata: Metadata) -> None:
    """Write the metadata, with a checksum for each file that predictions depend on."""
    paths = [folder / HEADS, *(folder / ENCODER).rglob("*"), *(folder / GRAPHS).rglob("*")]
    needed = sorted(path for path in paths if path.is_file())
    files = {path.relative_to(folder).as_posix(): _fingerprint(path) for path in needed}
    # Indented, a lexicon of lemmas would take more than twice the space.
    text = metadata.model_copy(update={"files": files}).model_dump_json()
    (folder / METADATA).write_text(text + "\n", encoding="utf-8")


def read_metadata(folder: Path) -> Metadata:
    if not folder.is_dir():
        cause = (
            "no such model folder; `ramura models` lists the names, and `ramura train` makes one"
        )
        raise InputError(str(folder), None, cause)
    if not (folder / METADATA).is_file():
        cause = f"not a model folder: it has no {METADATA}. Give the --out folder of `ramura train`"
        raise InputError(str(folder), None, cause)
    try:
        record = json.loads((folder / METADATA).read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{METADATA} is not JSON ({first_line(error)})") from None
    version = record.get("format_version") if isinstance(record, dict) else None
    if not isinstance(version, int) or version < 1:
        raise damaged(folder, f"{METADATA} has no format version")
    if version > FORMAT_VERSION:
        cause = (
            f"the model has format version {version}, and this Ramura reads up to "
            f"{FORMAT_VERSION}. Upgrade Ramura to use it"
        )
        raise InputError(str(folder), None, cause)
    try:
        return Metadata.model_validate(migrate(record))
    except RamuraError as error:
        raise InputError(str(folder), None, str(error)) from None
    except (KeyError, TypeError) as error:
        raise damaged(folder, f"{METADATA} is incomplete ({first_line(error)})") from None
    except ValidationError as error:
        raise damaged(folder, f"in {METADATA}, {describe(error, Metadata)[1]:.200}") from None


def word_counts(folder: Path) -> dict[str, int]:
    try:
        counts = json.loads((folder / WORD_COUNTS).read_text(encoding="utf-8"))
        return {word: int(count) for word, count in counts.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        raise damaged(folder, f"{WORD_COUNTS} cannot be read") from None


def write_word_counts(folder: Path, counts: Mapping[str, int]) -> None:
    """Commonest first, then by spelling: the corpus's order would give its phrases away."""
    ordered = dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
    (folder / WORD_COUNTS).write_text(json.dumps(ordered, ensure_ascii=False, indent=0), "utf-8")


def copy_model(folder: Path, metadata: Metadata, copy: Path) -> None:
    """Only its own files, and not the data or notes that a user may keep beside them."""
    for file in (*metadata.files, METADATA, RECIPE, METRICS, CARD):
        if (folder / file).is_file():
            (copy / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / file, copy / file)
    write_word_counts(copy, word_counts(folder))


def require_weights(folder: Path, metadata: Metadata, purpose: str) -> None:
    if metadata.export:
        cause = f"this is an exported model, and {purpose} needs the one that it was made from"
        raise InputError(str(folder), None, cause)


def verify(folder: Path, metadata: Metadata) -> None:
    if not metadata.files:
        raise damaged(folder, f"{METADATA} has no checksums")
    for name, fingerprint in metadata.files.items():
        path = folder / name
        if Path(name).is_absolute() or ".." in Path(name).parts or not path.is_file():
            raise damaged(folder, f"{name} is missing")
        if _fingerprint(path) != fingerprint:
            raise damaged(folder, f"{name} has changed since it was saved")
