"""A study file: which encoders to train on which treebanks, with which seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ramura.errors import InputError, UsageError
from ramura.explain.inquiry import Options
from ramura.formats.reader import PathLike, expand
from ramura.schemes.scheme import load_scheme
from ramura.settings import Settings, file_error, locate, read_toml
from ramura.training.recipe import Recipe, load_recipe

BUILT_IN = Path(__file__).parent / "studies"

Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
Files = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class EncoderEntry(Settings):
    name: Name
    encoder: str
    settings: Mapping[str, Any] = {}


class TreebankEntry(Settings):
    name: Name
    train: Files = Field(min_length=1)
    dev: Files = ()
    test: Files = Field(min_length=1)
    scheme: str | None = None


class Plan(Settings):
    """See ``docs/studies.md`` for each key."""

    title: str
    recipe: str = "default"
    settings: Mapping[str, Any] = {}
    seeds: tuple[Annotated[int, Field(ge=0, strict=True)], ...] = Field(default=(1,), min_length=1)
    encoders: tuple[EncoderEntry, ...] = Field(min_length=1)
    treebanks: tuple[TreebankEntry, ...] = Field(min_length=1)
    analysis: Options = Field(default_factory=Options)

    @model_validator(mode="after")
    def _runs_are_distinct(self) -> Self:
        encoders, treebanks = (
            [e.name.lower() for e in es] for es in (self.encoders, self.treebanks)
        )
        for kind, names in (
            ("seeds", self.seeds),
            ("encoders", encoders),
            ("treebanks", treebanks),
        ):
            if len(set(names)) < len(names):
                raise ValueError(f"two {kind} have the same name")
        return self


@dataclass(frozen=True)
class Run:
    treebank: TreebankEntry
    encoder: str
    recipe: Recipe
    folder: Path

    @property
    def name(self) -> str:
        return f"{self.treebank.name}/{self.encoder}/seed-{self.recipe.seed}"


def load_plan(study: PathLike, *, data: Path | None, out: Path) -> tuple[Plan, list[Run]]:
    """The plan and its runs, with every recipe, scheme and data file checked.

    Treebank files are sought in ``data``, or else beside the study file, like all else that it
    names. A built-in study stands for a file in the working folder.
    """
    path = locate(study, BUILT_IN, "study")
    home = Path() if path.parent == BUILT_IN else path.parent
    try:
        plan = Plan.model_validate({"title": path.stem, **read_toml(path)})
    except ValidationError as error:
        raise file_error(path, error, Plan) from None

    def nearby(name: str, *, folder: bool = False) -> str:
        found = home / name
        return str(found.resolve()) if (found.is_dir() if folder else found.is_file()) else name

    runs = []
    try:
        for entry, encoder, seed in product(plan.treebanks, plan.encoders, plan.seeds):
            files = {
                part: tuple(expand([(data or home) / file for file in getattr(entry, part)]))
                for part in ("train", "dev", "test")
            }
            if scheme := entry.scheme and nearby(entry.scheme):
                load_scheme(scheme)
            own = {"encoder": nearby(encoder.encoder, folder=True), "seed": seed}
            recipe = load_recipe(nearby(plan.recipe), {**plan.settings, **encoder.settings, **own})
            treebank = entry.model_copy(update={**files, "scheme": scheme})
            folder = out / entry.name / encoder.name / f"seed-{seed}"
            runs.append(Run(treebank, encoder.name, recipe, folder))
    except UsageError as error:
        raise InputError(str(path), None, str(error)) from None
    return plan, runs
