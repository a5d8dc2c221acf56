"""The segmenter's recipe keys. ``docs/training.md`` explains each."""

from typing import Annotated

import regex
from pydantic import Field, field_validator

from ramura.support.settings import Count, Rate, Settings, Share


class SegmentationOptions(Settings):
    segment_words: Count = 80_000
    segmenter_layers: Count = 1
    segment_variations: Share = 0.4
    segment_subwords: bool = True
    reread_words: Count = 20_000
    reread_share: Annotated[float, Field(ge=0, le=1)] = 0.1
    plain_typing: bool = True
    word_patterns: list[str] = Field(default=[])
    tag_loss_weight: Rate = 10.0

    @field_validator("word_patterns")
    @classmethod
    def _patterns_compile(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                if regex.fullmatch(f"(?:{pattern})", "", regex.V1):
                    raise ValueError(f"{pattern!r} matches the empty string")
            except regex.error as error:
                raise ValueError(f"{pattern!r} is not a pattern: {error.msg}") from None
        return patterns
