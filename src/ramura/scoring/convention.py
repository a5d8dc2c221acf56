"""Reading an EVALB parameter file."""

import os

from ramura.data.text.lines import read_lines
from ramura.support.errors import InputError
from ramura.tasks.base.convention import Convention as Convention

_ARITY = {
    "LABELED": 1,
    "CUTOFF_LEN": 1,
    "DELETE_LABEL": 1,
    "DELETE_LABEL_FOR_LENGTH": 1,
    "EQ_LABEL": 2,
    "EQ_WORD": 2,
    "QUOTE_LABEL": 1,
    "MAX_ERROR": 1,
    "DEBUG": 1,  # It sets only how much EVALB logs.
}
_NUMERIC = ("LABELED", "CUTOFF_LEN", "MAX_ERROR")


def read_parameters(path: str | os.PathLike[str]) -> Convention:
    """EVALB_SPMRL's files use the same keys as EVALB's, so only "spmrl" in the name marks one."""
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
        quote_labels=frozenset(label for (label,) in values["QUOTE_LABEL"]),
        max_errors=numbers.get("MAX_ERROR", 10),
        spmrl="spmrl" in os.path.basename(file).lower(),
    )


def _representatives(pairs: list[list[str]]) -> dict[str, str]:
    """Each name mapped to one member of its class of equal names."""
    chosen: dict[str, str] = {}
    for first, second in pairs:
        kept, merged = chosen.get(first, first), chosen.get(second, second)
        chosen = {name: kept if to == merged else to for name, to in chosen.items()}
        chosen[merged] = kept
    return chosen
