"""Figures, in colours and shapes that colour-blind readers can tell apart."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import cycle
from typing import Any

from ramura.analysis.calibration import Reliability
from ramura.analysis.reports.blocks import Chart
from ramura.analysis.unseen import OddsPoint
from ramura.support.results import show

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_MARKERS = "os^Dv<>"
_FEWEST_ANSWERS = 10
# In inches. The narrow figure fills a phone's screen without being scaled down.
_WIDTH, _NARROW_WIDTH, _TALLEST = 7.5, 3.4, 300
_MOST_UPRIGHT_GROUPS = 25
_STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ramura",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "legend.frameon": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": None}

Series = Mapping[str, Sequence[float | None]]


def render(chart: Chart, format: str, *, narrow: bool = False) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    buffer = io.BytesIO()
    size = (_NARROW_WIDTH, chart.narrow_height) if narrow else (_WIDTH, chart.height)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        if format == "svg":  # The viewer draws the text, and has more fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        chart.draw(figure.subplots(), narrow)
        figure.savefig(buffer, format=format, dpi=200, metadata=_UNDATED[format])
    return buffer.getvalue()


def data_url(chart: Chart, *, narrow: bool = False) -> str:
    """The figure as SVG, for the ``src`` of an image."""
    encoded = base64.b64encode(render(chart, "svg", narrow=narrow)).decode()
    return f"data:image/svg+xml;base64,{encoded}"


def _legend(axes: Any, handles: Sequence[Any], names: Sequence[str], narrow: bool) -> None:
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    labels = [" " + show(name) for name in names]
    fitting = (36 if narrow else 100) // (max(map(len, labels)) + 6)
    axes.figure.legend(handles, labels, loc="outside upper center", ncols=max(1, fitting))


def _values(values: Sequence[float | None]) -> list[float]:
    return [float("nan") if value is None else value for value in values]


def bars(title: str, groups: Sequence[str], series: Series, *, across: str, up: str) -> Chart:
    """A bar for each series in each group. They lie flat if their labels would not fit."""
    many = len(groups) > _MOST_UPRIGHT_GROUPS

    def draw(axes: Any, narrow: bool) -> None:
        flat, width, handles = narrow or many, 0.8 / len(series), []
        bar, names, sizes = (
            (axes.barh, axes.yaxis, axes.xaxis) if flat else (axes.bar, axes.xaxis, axes.yaxis)
        )
        for index, (values, colour) in enumerate(zip(series.values(), cycle(COLOURS))):
            places = [group - 0.4 + width * (index + 0.5) for group in range(len(groups))]
            handles.append(bar(places, _values(values), width, color=colour))
        labels = [
            text if len(text) <= 20 else f"{text[:12]}…{text[-7:]}" for text in map(show, groups)
        ]
        crowded = not flat and len(groups) * max(map(len, labels), default=0) > 80
        slant = {"rotation": 45, "ha": "right"} if crowded else {}
        names.set_ticks(range(len(groups)), labels, **slant)
        names.set(label_text=across, inverted=flat)
        if many:
            axes.margins(y=0.5 / len(groups))
            axes.tick_params(top=True, labeltop=True)
        sizes.set(label_text=up)
        sizes.grid(color="#ddd")
        if len(series) > 1:
            _legend(axes, handles, list(series), narrow)

    tall = min(_TALLEST, 1.2 + len(groups) * max(0.2, 0.12 * len(series)))
    return Chart(title, draw, height=tall if many else Chart.height, narrow_height=tall)


def odds_curves(title: str, curves: Mapping[str, Sequence[OddsPoint]]) -> Chart:
    def draw(axes: Any, narrow: bool) -> None:
        from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

        handles = []
        for points, colour, marker in zip(curves.values(), cycle(COLOURS), cycle(_MARKERS)):
            k, ratios = [one.max_frequency for one in points], [one.cautious() for one in points]
            figures = [astuple(one) if one else (None, None, None) for one in ratios]
            low, high, ratio = map(_values, zip(*figures, strict=True))
            handles += axes.plot(k, ratio, color=colour, marker=marker, markersize=4)
            axes.fill_between(k, low, high, color=colour, alpha=0.18, linewidth=0)
            within = [p.mantel_haenszel.odds_ratio if p.mantel_haenszel else None for p in points]
            axes.plot(k, _values(within), color=colour, linestyle=":")
        axes.axhline(1, color="#555", linewidth=0.8)
        axes.set(
            yscale="log", xlabel="k: words seen 1 to k times", ylabel="odds ratio, seen / unseen"
        )
        bottom, top = axes.get_ylim()
        steps = (1, 1.5, 2, 3, 5, 7) if top / bottom < 30 else (1, 3)
        axes.yaxis.set(
            major_locator=LogLocator(subs=steps),
            major_formatter=StrMethodFormatter("{x:g}"),
            minor_formatter=NullFormatter(),
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y", color="#ddd")
        _legend(axes, handles, list(curves), narrow)

    note = (
        "Above the line at 1, words seen 1 to k times in training are tagged better than unseen "
        "words; where the band covers that line, the difference may be chance. Bands are "
        "95% intervals. Dotted lines compare only words of the same gold category."
    )
    return Chart(title, draw, note)


def reliability_curves(title: str, curves: Mapping[str, Reliability]) -> Chart:
    def draw(axes: Any, narrow: bool) -> None:
        handles = []
        axes.plot([0, 1], [0, 1], color="#555", linewidth=0.8)
        for found, colour, marker in zip(curves.values(), cycle(COLOURS), cycle(_MARKERS)):
            shown = [one for one in found.bins if one.count >= _FEWEST_ANSWERS]
            stated, right = [one.confidence for one in shown], [one.right for one in shown]
            handles += axes.plot(
                stated, right, color=colour, marker=marker, markersize=4, clip_on=False
            )
        axes.set(
            xlim=(0, 1), ylim=(0, 1), xlabel="stated probability", ylabel="share that is right"
        )
        axes.grid(color="#ddd")
        _legend(axes, handles, list(curves), narrow)

    note = (
        "A point below the diagonal means that the model is right less often than it states. "
        f"Bins of under {_FEWEST_ANSWERS} answers are left out."
    )
    return Chart(title, draw, note)
