"""What counts in a score: Ramura's default, or an EVALB parameter file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from ramura.errors import InputError
from ramura.text.lines import read_lines

_ARITY = {
    "LABELED": 1,
    "CUTOFF_LEN": 1,
    "DELETE_LABEL": 1,
    "DELETE_LABEL_FOR_LENGTH": 1,
    "EQ_LABEL": 2,
    "EQ_WORD": 2,
    # These steer EVALB's logging and its skipping of sentences, and change no count here.
    "DEBUG": 1,
    "MAX_ERROR": 1,
    "QUOTE_LABEL": 1,
}
_NUMERIC = ("LABELED", "CUTOFF_LEN")


@dataclass(frozen=True)
class Convention:
    """With no ``file``, labelled brackets, with punctuation and without the root wrapper."""

    file: str | None = None
    labelled: bool = True
    cutoff: int | None = None
    deleted: frozenset[str] = frozenset()
    deleted_for_length: frozenset[str] = frozenset()
    equal_labels: Mapping[str, str] = field(default_factory=dict)
    equal_words: Mapping[str, str] = field(default_factory=dict)

    def label(self, label: str) -> str:
        return self.equal_labels.get(label, label)

    def describe(self) -> str:
        kind = "labelled brackets" if self.labelled else "unlabelled brackets"
        if self.file is None:
            return f"{kind}; punctuation counts; the root wrapper does not"
        deleted = " ".join(sorted(self.deleted)) or "nothing"
        return (
            f"EVALB parameters from {self.file}; {kind}; deleted: {deleted} (words by their gold "
            "tag); a root wrapper counts unless deleted"
        )


def read_parameters(path: str | os.PathLike[str]) -> Convention:
    file = os.fspath(path)
    values: dict[str, list[list[str]]] = {key: [] for key in _ARITY}
    for number, text, fault, *_ in read_lines(file):
        if fault:
            raise InputError(file, number, fault)
        if not text.strip() or text.lstrip().startswith("#"):
            continue
        key, *arguments = text.split()
        if key not in _ARITY:
            raise InputError(file, number, f"{key!r:.40} is not an EVALB parameter")
        if len(arguments) != _ARITY[key]:
            raise InputError(
                file, number, f"{key} takes {_ARITY[key]}, not {len(arguments)} values"
            )
        if key in _NUMERIC and not arguments[0].isdecimal():
            raise InputError(file, number, f"{key} takes a whole number")
        values[key].append(arguments)
    numbers = {key: int(values[key][-1][0]) for key in _NUMERIC if values[key]}
    return Convention(
        file=file,
        labelled=numbers.get("LABELED", 1) != 0,
        cutoff=numbers.get("CUTOFF_LEN", 40),
        deleted=frozenset(label for (label,) in values["DELETE_LABEL"]),
        deleted_for_length=frozenset(label for (label,) in values["DELETE_LABEL_FOR_LENGTH"]),
        equal_labels=_representatives(values["EQ_LABEL"]),
        equal_words=_representatives(values["EQ_WORD"]),
    )


def _representatives(pairs: list[list[str]]) -> dict[str, str]:
    """Each name mapped to one member of its class of equal names."""
    chosen: dict[str, str] = {}
    for first, second in pairs:
        kept, merged = chosen.get(first, first), chosen.get(second, second)
        chosen = {name: kept if to == merged else to for name, to in chosen.items()}
        chosen[merged] = kept
    return chosen
