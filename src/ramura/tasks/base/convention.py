"""What counts in a score: Ramura's default, or the settings of an EVALB parameter file."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

_QUOTE_WORDS = ("'", '"', "/")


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
    _: KW_ONLY
    quote_labels: frozenset[str] = frozenset()
    max_errors: int = 0
    """How many predictions may have other words than gold. Each counts as a miss."""
    spmrl: bool = False
    """Count as EVALB_SPMRL does: delete no word, and cut tags as well as labels, also at ``#``."""
    function_marks: str = ""
    """If function tags are scored, the characters that start them."""

    def label(self, label: str) -> str:
        """A phrase's label, as it is compared."""
        if self.file is not None:
            label = re.split("[-=#]" if self.spmrl else "[-=]", label, maxsplit=1)[0]
        return self.equal_labels.get(label, label)

    def tag(self, tag: str) -> str:
        """A tag, as it is compared."""
        return self.label(tag) if self.spmrl else self.equal_labels.get(tag, tag)

    def deleted_labels(self) -> set[str]:
        """The labels, as they are compared, of the brackets that do not count."""
        return set(map(self.tag, self.deleted))

    def deletes_word(self, tag: str) -> bool:
        return tag in self.deleted and not self.spmrl

    def is_quote(self, word: str, tag: str) -> bool:
        return tag in self.quote_labels and word in _QUOTE_WORDS

    def describe(self) -> str:
        kind = "labelled brackets" if self.labelled else "unlabelled brackets"
        if self.function_marks:
            kind += ", with their function tags"
        if self.file is None:
            return f"{kind}; punctuation counts; the root wrapper does not"
        deleted = " ".join(sorted(self.deleted)) or "nothing"
        if self.spmrl:
            return (
                f"EVALB_SPMRL parameters from {self.file}; {kind}; deleted: {deleted} (brackets "
                "only, no words); labels and tags are cut at -, = and #"
            )
        return (
            f"EVALB parameters from {self.file}; {kind}; deleted: {deleted} (words by their gold "
            "tag); a root wrapper counts unless deleted"
        )
