"""Sentences as a table with a row for each word: a Parquet file or a DataFrame."""

import io
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ramura.data.formats.base import OTHER_FIELDS, Format, Parsed, as_json, cannot_write
from ramura.data.layers import DEPENDENCIES, LEMMAS, NAMED_LAYERS
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.data.tree import Tree
from ramura.support.errors import InputError, require

_SENTENCES_A_GROUP = 2000
_HEADINGS = {LEMMAS: "lemma"}

Columns = dict[str, list[Any]]


def _tree_pieces(tree: Tree, length: int) -> list[str]:
    """For each word, the brackets that open before it and close after it: ``(S(NP*)``."""
    pieces = ["*"] * length
    for label, start, end in reversed(tree.brackets):
        pieces[start] = f"({label}{pieces[start]}"
        pieces[end - 1] += ")"
    return pieces


def _columns_of(sentence: Sentence, number: int) -> dict[str, Sequence[Any]]:
    length = len(sentence.words)
    shared = {
        "document": sentence.document,
        "paragraph": sentence.paragraph,
        "sentence_id": str(number) if sentence.id is None else sentence.id,
    }
    columns: dict[str, Sequence[Any]] = {name: [value] * length for name, value in shared.items()}
    columns |= {"position": range(1, length + 1), "word": sentence.words}
    if sentence.offsets:
        columns["start"], columns["end"] = zip(*sentence.offsets, strict=True)
    forms = {at: form for form, start, end in sentence.multiwords for at in range(start, end)}
    columns["multiword"] = [forms.get(at) for at in range(length)]

    def add(name: str, values: Sequence[Any], prefix: str) -> None:
        columns[prefix + name if name in columns else name] = values

    for name, values in sentence.word_layers().items():
        add(_HEADINGS.get(name, name), values, "layer_")
    for name, arcs in sentence.arc_layers().items():
        add("head" if name == DEPENDENCIES else f"{name}_head", arcs.heads, "layer_")
        add("relation" if name == DEPENDENCIES else f"{name}_relation", arcs.relations, "layer_")
    for name, tree in sentence.span_layers().items():
        add(name, _tree_pieces(tree, length), "layer_")
    if confidence := sentence.confidence:
        columns["sentence_probability"] = [confidence.sentence] * length
        spans = sentence.span_layers()
        for name, shares in confidence.by_layer().items():
            heading = f"{'arc' if name == DEPENDENCIES else _HEADINGS.get(name, name)}_probability"
            if name in spans:  # Those of the brackets that open at each word.
                opening: list[list[float]] = [[] for _ in range(length)]
                for bracket, share in zip(spans[name].brackets, shares, strict=True):
                    opening[bracket.start].append(share)
                columns[heading] = opening
            else:
                columns[heading] = shares
    if sentence.copied:
        columns["copied"] = [" ".join(sentence.copied)] * length
    for name, value in sentence.metadata.items():
        add(str(name), [value] * length, "meta_")
    return columns


def _columns(numbered: Iterable[tuple[int, Sentence]]) -> Columns:
    """A column that a sentence lacks has ``None`` for its words."""
    columns: Columns = {name: [] for name in _columns_of(Sentence(()), 0)}
    rows = 0
    for number, sentence in numbered:
        own = _columns_of(sentence, number)
        columns |= {name: [None] * rows for name in own if name not in columns}
        for name, column in columns.items():
            column += own.get(name) or [None] * len(sentence.words)
        rows += len(sentence.words)
    return columns


def to_dataframe(sentences: Iterable[Sentence | Iterable[Sentence]]) -> Any:
    """A pandas DataFrame with a row for each word, and a column for each layer and metadata key.

    Args:
        sentences: Sentences, or lists of them as ``nlp.pipe`` yields.
    """
    require("tables", "pandas")
    import pandas

    flat = (one for item in sentences for one in ([item] if isinstance(item, Sentence) else item))
    return pandas.DataFrame(_columns(enumerate(flat, 1)))


def _as_strings(values: Iterable[Any]) -> list[str | None]:
    return [one if isinstance(one, str | None) else as_json(one) for one in values]


def _array(values: list[Any]) -> Any:
    """Metadata of mixed types, or with objects in it, is written as JSON."""
    import pyarrow

    try:
        array = pyarrow.array(values)
        if "struct" not in str(array.type):
            return array
    except (pyarrow.ArrowException, OverflowError):
        pass
    return pyarrow.array(_as_strings(values), pyarrow.string())


def _common_type(types: set[Any]) -> Any:
    import pyarrow

    schemas = [pyarrow.schema([("column", one)]) for one in types]
    try:
        return pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pyarrow.ArrowException:
        return pyarrow.string()


def write_bytes(sentences: Iterable[Sentence]) -> Iterator[bytes]:
    """Parquet needs all its columns' types first, so the rows wait in a temporary file."""
    require("tables", "pyarrow")
    import pyarrow.parquet

    numbered, groups = enumerate(sentences, 1), 0
    types: dict[str, set[Any]] = {}
    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as whole:
        while (some := list(islice(numbered, _SENTENCES_A_GROUP))) or not groups:
            arrays = {name: _array(values) for name, values in _columns(some).items()}
            for name, array in arrays.items():
                types.setdefault(name, set()).add(array.type)
            pickle.dump(arrays, waiting)
            groups += 1
        schema = pyarrow.schema([(name, _common_type(own)) for name, own in types.items()])
        waiting.seek(0)
        with pyarrow.parquet.ParquetWriter(whole, schema) as writer:
            for _ in range(groups):
                arrays = pickle.load(waiting)
                nulls = pyarrow.nulls(len(arrays["word"]))
                columns = [_cast(arrays.get(one.name, nulls), one.type) for one in schema]
                writer.write_table(pyarrow.table(columns, schema=schema))
        whole.seek(0)
        yield from iter(lambda: whole.read(io.DEFAULT_BUFFER_SIZE), b"")


def _cast(array: Any, type: Any) -> Any:
    import pyarrow

    if array.type != type == pyarrow.string():
        return pyarrow.array(_as_strings(array.to_pylist()), type)
    return array.cast(type, safe=False)


def read(lines: Iterable[Line], file: str) -> Parsed:
    raise InputError(file, None, "of Parquet, only a column of text is read: use --text-column")


FORMAT = Format(
    "parquet",
    ".parquet",
    read,
    cannot_write,
    recognise=lambda head: False,
    layers=("tags", *NAMED_LAYERS, "other_layers", *OTHER_FIELDS),
    write_bytes=write_bytes,
    appendable=False,
)
