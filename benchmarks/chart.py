"""Draw the README's chart of F1 against speed, from the tables in docs/.

python benchmarks/chart.py
"""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def column(page: str, heading: str, name: str) -> dict[str, float]:
    """A column of the first table under a heading, by the first cell of each row."""
    section = (DOCS / page).read_text("utf-8").split(f"# {heading}\n")[1]
    table = re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE)[0]
    header, _, *rows = (
        [cell.strip(" `*†") for cell in line.split("|")[1:]] for line in table.splitlines()
    )
    return {row[0]: float(row[header.index(name)]) for row in rows}


def points() -> list[tuple[str, float, float]]:
    speeds = column("performance.md", "The recipes in int8", "× benepar")
    f1 = column("accuracy.md", "Constituency parsing", "test F1")
    return [(name, speed, f1[f"vi-{name}"]) for name, speed in speeds.items() if name != "benepar"]


def main() -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, speed, f1 in points():
        axes.plot(speed, f1, "C0o")
        axes.annotate(name, (speed, f1), xytext=(0, 7), textcoords="offset points", ha="center")
    axes.axvline(1, color="black", linestyle="--", linewidth=1)
    label = "benepar with XLM-R base\n(F1 not measured)"
    axes.text(1.04, 0.04, label, transform=axes.get_xaxis_transform())
    ticks = [1, 2, 4, 8, 16, 32]
    axes.set_xscale("log")
    axes.margins(0.1, 0.15)
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel("speed on 2 Zen 5 cores with VNNI, over benepar's (Ramura in int8)")
    axes.set_ylabel("test F1 on Vietnamese")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "f1-against-speed.png", dpi=120)


if __name__ == "__main__":
    main()
