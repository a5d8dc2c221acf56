"""The keys of a study file. ``docs/studies.md`` describes each of them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ramura.analysis.options import Options
from ramura.support.settings import Count, Settings

Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
OneOrMore = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Band = Annotated[tuple[Count, ...], Field(min_length=1, max_length=2)]
"""Training frequencies: the lowest, and the highest if there is one."""


def _require_distinct(kind: str, names: Sequence[object]) -> None:
    # Names become folders, and some file systems ignore case.
    if len({str(name).lower() for name in names}) < len(names):
        raise ValueError(f"two {kind} have the same name")


class SystemEntry(Settings):
    name: Name
    recipe: str | None = None
    encoder: str | None = None
    settings: Mapping[str, Any] = {}
    seeds: tuple[Count, ...] = ()
    text: OneOrMore = ()


class TreebankEntry(Settings):
    name: Name
    train: OneOrMore = ()
    dev: OneOrMore = ()
    test: OneOrMore = ()
    folder: str | None = None
    scheme: str | None = None

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.train and self.test) and (self.train or self.test or not self.folder):
            raise ValueError(f"the treebank {self.name} needs train and test, or a folder")
        return self


class Claim(Settings):
    """A statement that a quantity lies above one bound, below another, or between the two."""

    text: str
    quantity: Literal["score", "accuracy", "odds_ratio", "common_mass", "common_over_chance"]
    above: float | None = None
    below: float | None = None
    treebanks: OneOrMore = ()
    systems: OneOrMore = ()
    versus: str | None = None
    measure: str = "f1"
    words: Literal["content", "functional", "content_and_functional"] = "content"
    frequency: Band = (0,)
    against: Band | None = None
    single_piece: bool = False

    @model_validator(mode="after")
    def _can_be_tested(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("a claim needs above, below or both")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("a claim's above must be less than its below")
        if self.quantity == "odds_ratio" and not self.against:
            raise ValueError("a claim on an odds ratio needs against, as in against = [0, 0]")
        if self.quantity.startswith("common") and not self.versus:
            raise ValueError("a claim on common dimensions needs versus")
        return self


class Published(Settings):
    """A table of other people's figures."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str | int | float, ...], ...]
    note: str = ""
    beside: str = "Comparison"

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        if any(len(row) != len(self.header) for row in self.rows):
            raise ValueError(f"each row of '{self.title}' needs {len(self.header)} cells")
        return self


class StudyFile(Settings):
    title: str
    recipe: str = "default"
    settings: Mapping[str, Any] = {}
    seeds: tuple[Count, ...] = Field(default=(1,), min_length=1)
    raw: bool = False
    systems: tuple[SystemEntry, ...] = ()
    encoders: tuple[SystemEntry, ...] = ()
    """Another name for ``systems``."""
    treebanks: tuple[TreebankEntry, ...] = Field(min_length=1)
    analysis: Options = Field(default_factory=Options)
    claims: tuple[Claim, ...] = ()
    published: tuple[Published, ...] = ()

    @property
    def all_systems(self) -> tuple[SystemEntry, ...]:
        return self.encoders + self.systems

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        systems = [system.name for system in self.all_systems]
        treebanks = [treebank.name for treebank in self.treebanks]
        if not systems:
            raise ValueError("a study needs at least one [[systems]] table")
        _require_distinct("systems", systems)
        _require_distinct("treebanks", treebanks)
        for seeds in (self.seeds, *(system.seeds for system in self.all_systems)):
            _require_distinct("seeds", seeds)
        for claim in self.claims:
            unknown = {*claim.systems, claim.versus or systems[0]} - {*systems}
            if unknown := unknown | ({*claim.treebanks} - {*treebanks}):
                raise ValueError(f"a claim names '{min(unknown)}', which is not in the study")
        return self
