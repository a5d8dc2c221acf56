"""The analyses' options. Keyword arguments, flags and a study's ``[analysis]`` are these."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from ramura.support.settings import Settings

_Samples = Annotated[int, Field(ge=100, le=100_000, description="Bootstrap resamples.")]


class _ColumnOption(Settings):
    column: str | None = Field(default=None, description="The tag column: xpos, upos or feats.")


class ComparisonOptions(_ColumnOption):
    samples: _Samples = 10_000
    seed: int = Field(default=1, ge=0, description="Fixes the resampling.")


class DimensionOptions(_ColumnOption):
    single_piece: bool = Field(
        default=False, description="Count only words that the tokenizer leaves whole."
    )


class Options(ComparisonOptions, DimensionOptions):
    samples: _Samples = 2000
    keep_case: bool = Field(default=False, description="Count Ana and ana as different words.")
    max_frequency: int = Field(
        default=20, ge=1, le=200, description="Give odds ratios for k = 1 to N."
    )
    rare: int = Field(
        default=3, ge=1, le=200, description="The verdict is on words seen 1 to N times."
    )
    margin: float = Field(
        default=1.5, gt=1, description="Odds ratios from 1/X to X count as equivalent."
    )
    examples: int = Field(default=10, ge=0, description="How many confusions and worst sentences.")

    @model_validator(mode="before")
    @classmethod
    def _read_fold_case(cls, values: Any) -> Any:
        """Study files say ``fold_case``, the opposite of ``keep_case``."""
        if isinstance(values, dict) and isinstance(values.get("fold_case"), bool):
            values = dict(values)
            values["keep_case"] = not values.pop("fold_case")
        return values
