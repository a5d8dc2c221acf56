"""Figures, in colours and shapes that colour-blind readers can tell apart."""

import io
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from ramura.reports.blocks import Chart
from ramura.results import show

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_MARKERS = "os^Dv<>"
_FEWEST_ANSWERS = 10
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


def render(chart: Chart, format: str) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        if format == "svg":  # Its text is set by the viewer, which has more fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(7.5, 3.2), layout="constrained")
        chart.draw(figure.subplots())
        figure.savefig(buffer, format=format, dpi=200, metadata=_UNDATED[format])
    return buffer.getvalue()


def _legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    labels = [" " + show(name) for name in names]
    axes.figure.legend(handles, labels, loc="outside upper center", ncols=min(3, len(names)))


def _values(values: Sequence[float | None]) -> list[float]:
    return [float("nan") if value is None else value for value in values]


def bars(title: str, groups: Sequence[str], series: Series, *, across: str, up: str) -> Chart:
    def draw(axes: Any) -> None:
        width, handles = 0.8 / len(series), []
        for index, (values, colour) in enumerate(zip(series.values(), cycle(COLOURS))):
            places = [group - 0.4 + width * (index + 0.5) for group in range(len(groups))]
            handles.append(axes.bar(places, _values(values), width, color=colour))
        slant = {"rotation": 45, "ha": "right"} if len(groups) > 10 else {}
        axes.set_xticks(range(len(groups)), [show(group)[:20] for group in groups], **slant)
        axes.set(xlabel=across, ylabel=up)
        axes.grid(axis="y", color="#ddd")
        if len(series) > 1:
            _legend(axes, handles, list(series))

    return Chart(title, draw)


def odds_curves(title: str, curves: Mapping[str, Sequence[Mapping[str, Any]]]) -> Chart:
    def draw(axes: Any) -> None:
        from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

        handles = []
        for points, colour, marker in zip(curves.values(), cycle(COLOURS), cycle(_MARKERS)):
            k, ratio, low, high = (
                _values([point[key] for point in points])
                for key in ("max_frequency", "odds_ratio", "low", "high")
            )
            handles += axes.plot(k, ratio, color=colour, marker=marker, markersize=4)
            axes.fill_between(k, low, high, color=colour, alpha=0.18, linewidth=0)
            within = [(point["mantel_haenszel"] or {}).get("odds_ratio") for point in points]
            axes.plot(k, _values(within), color=colour, linestyle=":")
        axes.axhline(1, color="#555", linewidth=0.8)
        axes.set(yscale="log", xlabel="k: words seen 1 to k times", ylabel="odds ratio over unseen")
        bottom, top = axes.get_ylim()
        steps = (1, 1.5, 2, 3, 5, 7) if top / bottom < 30 else (1, 3)
        axes.yaxis.set(
            major_locator=LogLocator(subs=steps),
            major_formatter=StrMethodFormatter("{x:g}"),
            minor_formatter=NullFormatter(),
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y", color="#ddd")
        _legend(axes, handles, list(curves))

    note = "Bands are Woolf's 95% intervals. Dotted lines are the ratio within gold categories."
    return Chart(title, draw, note)


def reliability_curves(title: str, curves: Mapping[str, Sequence[Mapping[str, Any]]]) -> Chart:
    def draw(axes: Any) -> None:
        handles = []
        axes.plot([0, 1], [0, 1], color="#555", linewidth=0.8)
        for bins, colour, marker in zip(curves.values(), cycle(COLOURS), cycle(_MARKERS)):
            shown = [row for row in bins if row["count"] >= _FEWEST_ANSWERS]
            stated, right = ([row[key] for row in shown] for key in ("confidence", "right"))
            handles += axes.plot(
                stated, right, color=colour, marker=marker, markersize=4, clip_on=False
            )
        axes.set(
            xlim=(0, 1), ylim=(0, 1), xlabel="stated probability", ylabel="share that is right"
        )
        axes.grid(color="#ddd")
        _legend(axes, handles, list(curves))

    note = f"Below the diagonal is too sure. Bins of under {_FEWEST_ANSWERS} answers are left out."
    return Chart(title, draw, note)
