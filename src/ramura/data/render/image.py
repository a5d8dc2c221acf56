"""A picture as PDF or PNG. matplotlib draws it, so neither TeX nor a browser is needed."""

import io
import logging
import math
import unicodedata
import warnings
from typing import Literal

from matplotlib import font_manager, style
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from ramura.data.render.picture import BOX_HEIGHT, BOXES, FONTS, LINE_COLOUR, Picture, printable
from ramura.data.render.scripts import fallback_fonts, has_right_to_left
from ramura.support.errors import UsageError

log = logging.getLogger(__name__)

_DEFAULT_FONT = "DejaVu Sans"  # It comes with matplotlib.
_PIXELS_AN_INCH = 96
_POINTS_A_PIXEL = 72 / _PIXELS_AN_INCH
_DPI = 300
_MOST_PIXELS = 100_000_000
_LONGEST_SIDE = 60_000
_MISSING_SHOWN = 20


def _warn_of_missing_glyphs(texts: list[str], families: list[str]) -> None:
    missing = list(dict.fromkeys("".join(texts)))
    for family in families:
        try:
            wanted = font_manager.FontProperties(family=[family])
            file = font_manager.findfont(wanted, fallback_to_default=False)
        except ValueError:
            raise UsageError(f"there is no font called {family!r} on this machine") from None
        font = font_manager.get_font(file)
        missing = [character for character in missing if not font.get_char_index(ord(character))]
    if missing:
        log.warning(
            "%s has no glyph for %s, so boxes are drawn instead; name another font with --font, "
            "or draw SVG",
            families[0],
            " ".join(missing[:_MISSING_SHOWN]) + (" …" if missing[_MISSING_SHOWN:] else ""),
        )


def picture_as_image(
    picture: Picture, format: Literal["pdf", "png"], font: str | None = None
) -> bytes:
    """The bytes of a file. Letters that ``font`` lacks are taken from other installed fonts."""
    texts = [unicodedata.normalize("NFC", printable(text.text)) for text in picture.texts]
    installed = font_manager.get_font_names()
    others = [name for name in fallback_fonts("".join(texts)) if name in installed]
    families = [font, _DEFAULT_FONT, *others] if font else [_DEFAULT_FONT, *others]
    _warn_of_missing_glyphs(texts, families)
    left, top, width, height = picture.bounds()
    # Type 42 keeps a PDF's text searchable, and publishers ask for it.
    settings = {"font.family": families, "text.parse_math": False, "pdf.fonttype": 42}
    with style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width / _PIXELS_AN_INCH, height / _PIXELS_AN_INCH))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(top + height, top))
        axes.set_axis_off()
        lines = LineCollection(picture.lines, colors=LINE_COLOUR, linewidths=_POINTS_A_PIXEL)
        heads = PolyCollection(picture.arrowheads, facecolors=LINE_COLOUR, linewidths=0)
        axes.add_collection(lines, autolim=False)
        axes.add_collection(heads, autolim=False)
        for text, shown in zip(picture.texts, texts, strict=True):
            if text.mark:
                box = BOXES[text.mark]
                corner = text.x - text.width / 2, text.y - BOX_HEIGHT / 2
                patch = FancyBboxPatch(
                    corner, text.width, BOX_HEIGHT, "round,pad=0,rounding_size=3"
                )
                patch.set(ec=box.outline, fc=box.fill, ls="--" if box.dashed else "-")
                axes.add_artist(patch)
            if text.right_to_left and not has_right_to_left(shown[0]):
                shown = "\N{RIGHT-TO-LEFT MARK}" + shown  # The first letter sets the direction.
            look = FONTS[text.kind]
            axes.text(
                text.x,
                text.baseline,
                shown,
                horizontalalignment="center",
                size=look.size * _POINTS_A_PIXEL,
                color=look.colour,
                weight="bold" if look.bold else "normal",
                style="italic" if look.italic else "normal",
            )
        scale = min(math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
        buffer = io.BytesIO()
        figure.savefig(
            buffer,
            format=format,
            dpi=min(_DPI, scale * _PIXELS_AN_INCH),
            metadata={"CreationDate": None} if format == "pdf" else None,
        )
    return buffer.getvalue()
