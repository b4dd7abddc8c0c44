"""The README's chart of quality against time, drawn from the results of race.py."""

from pathlib import Path
from statistics import fmean, geometric_mean, median

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from processes import Run
from race_results import RaceResult, mean_quality, median_seconds

CHARTED = {"skipgram": "skip-gram", "cbow": "CBOW", "subwords": "subwords", "auto": "with no flags"}
OUR_COLOUR = "#0b6bcb"
PEER_COLOUR = "#6b7280"
LINE_COLOUR = "#c9ced6"


def draw(results: list[RaceResult], path: Path) -> None:
    """Save the chart. Of a race that was run under several conditions, it shows the one nearest to the usual."""
    rcParams["svg.fonttype"] = "none"
    figure = Figure((8.6, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, label in CHARTED.items():
        candidates = [result for result in results if result.name == name]
        if not candidates:
            continue
        result = min(candidates, key=lambda candidate: len(candidate.changes))
        _draw_point(axes, result.ours, f"w2v {label}", OUR_COLOUR)
        if name != "auto":  # its peer is CBOW's, which has a point already
            _draw_point(axes, result.theirs, f"{result.peer} {label}", PEER_COLOUR)
            _draw_ratio(axes, result)

    axes.set(xscale="log", xlabel="Seconds, text file in to vectors out", ylabel="Quality: mean of five scores")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.1, 0.2)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def _draw_point(axes: Axes, runs: list[Run], label: str, colour: str) -> None:
    seconds = median_seconds(runs)
    quality = mean_quality(runs)
    axes.scatter(seconds, quality, s=60, color=colour, zorder=2)
    text = f"{label}\n{seconds:.0f} s"
    axes.annotate(text, (seconds, quality), (0, 8), textcoords="offset points", ha="center", color=colour, fontsize=9)


def _draw_ratio(axes: Axes, result: RaceResult) -> None:
    """Join w2v's point to the peer's, and write the ratio over the middle of the line."""
    seconds = [median_seconds(result.ours), median_seconds(result.theirs)]
    qualities = [mean_quality(result.ours), mean_quality(result.theirs)]
    axes.plot(seconds, qualities, color=LINE_COLOUR, zorder=1)
    middle = (geometric_mean(seconds), fmean(qualities))
    text = f"{median(result.ratios()):.0f}x"
    axes.annotate(text, middle, (0, 4), textcoords="offset points", ha="center", weight="bold")
