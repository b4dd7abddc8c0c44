"""Figures of what `w2v.change` and `w2v.resample` find: a row for each word or measure."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from w2v.evaluation.changes import Changes
from w2v.evaluation.intervals import Estimate
from w2v.extras import require
from w2v.files import PathLike
from w2v.formats.facts import visible
from w2v.plots.figures import add_legend, check_format, lettering, marker_of, new_figure, save_figure, title_text
from w2v.plots.fonts import using
from w2v.plots.styles import style_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH_INCHES = 6.4
MARGIN_INCHES = 1.2
ROW_INCHES = 0.24
GREY = "#999999"
ROW_HEIGHT_USED = 0.7
"""The share of a row over which the intervals of one measure are spread."""


def check_figure(path: PathLike) -> None:
    """Raise now if such a figure could not be drawn and saved under this name."""
    check_format(path)
    require("matplotlib", "plot")


def _rows_figure(labels: list[str], n_lines: int, title: str, quantity: str) -> tuple["Figure", "Axes"]:
    """Return a figure with a labelled row for each thing, from the top down."""
    figure = new_figure((WIDTH_INCHES, MARGIN_INCHES + ROW_INCHES * n_lines), "constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels)
    axes.set(title=title, xlabel=quantity, ylim=(len(labels) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plot_change(changes: Changes, path: PathLike | None = None, title: str = "", top: int = 20) -> "Figure":
    """Draw each word's shift beside the noise that sampling alone would give it. This needs the plot extra.

    Parameters
    ----------
    changes : Changes
        What `w2v.change` returned.
    path : path, optional
        A .png, .svg or .pdf file to write.
    title : str, optional
        The text above the figure.
    top : int, default 20
        How many of the tested words to draw, from the first.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which a notebook shows.

    Raises
    ------
    ValueError
        If no word was tested, or the path has another suffix.

    Examples
    --------
    >>> w2v.plot_change(w2v.change("1950s/", "2000s/"), "change.pdf")  # doctest: +SKIP
    """
    check_format(path)
    shown = [change for change in changes if not math.isnan(change.p)][:top]
    if not shown:
        raise ValueError("no word was tested, so there is nothing to draw")
    labels = [f"{visible(str(change.word))} ({change.old_count:,} → {change.new_count:,} uses)" for change in shown]
    colour = style_of(0).colour
    title = title_text(title)
    fonts, drawable = lettering([title, *labels], path)
    with using(fonts):
        quantity = "Cosine distance between the word's mean contexts"
        figure, axes = _rows_figure(list(map(drawable, labels)), len(shown), drawable(title), quantity)
        rows = range(len(shown))
        noises = [change.noise for change in shown]
        axes.hlines(rows, noises, [change.shift for change in shown], color=GREY, linewidth=1)
        axes.plot(noises, rows, "|", color="black", label="noise")
        marks = [
            ("changed", colour, f"changed (FDR {100 * changes.fdr:g}%)"),
            ("unconfirmed", GREY, "unconfirmed"),
            ("no evidence", "white", "no evidence"),
        ]
        for verdict, fill, label in marks:
            own_rows = [row for row in rows if shown[row].verdict == verdict]
            if own_rows:
                shifts = [shown[row].shift for row in own_rows]
                axes.plot(shifts, own_rows, "o", color=colour, markerfacecolor=fill, label=label)
        axes.set_xlim(left=0)
        figure.legend(frameon=False, loc="outside lower center", ncols=3)
        if path is not None:
            save_figure(figure, path)
    return figure


def plot_intervals(
    estimates: Mapping[str, Estimate | Mapping[str, Estimate]], path: PathLike | None = None, title: str = ""
) -> "Figure":
    """Draw values with their confidence intervals. This needs the plot extra.

    Parameters
    ----------
    estimates : dict
        For the name of each measure, its estimate, or a dict of its estimates by the name of their corpus.
    path : path, optional
        A .png, .svg or .pdf file to write.
    title : str, optional
        The text above the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which a notebook shows.

    Raises
    ------
    ValueError
        If there are no estimates, or the path has another suffix.

    Examples
    --------
    >>> w2v.plot_intervals({"king ~ queen": resamples.interval(royalty)}, "intervals.pdf")  # doctest: +SKIP
    """
    check_format(path)
    rows = [own if isinstance(own, Mapping) else {"": own} for own in estimates.values()]
    corpora = list(dict.fromkeys(corpus for row in rows for corpus in row))
    if not corpora:
        raise ValueError("there are no estimates to draw")
    labels = list(map(visible, estimates))
    title = title_text(title)
    fonts, drawable = lettering([title, *labels, *map(visible, corpora)], path)
    with using(fonts):
        n_lines = len(rows) * len(corpora)
        quantity = "Value and confidence interval"
        figure, axes = _rows_figure(list(map(drawable, labels)), n_lines, drawable(title), quantity)
        axes.axvline(0, color=GREY, linewidth=0.8)
        marks = []
        for number, corpus in enumerate(corpora):
            offset = ROW_HEIGHT_USED * ((number + 0.5) / len(corpora) - 0.5)
            places = [place + offset for place, row in enumerate(rows) if corpus in row]
            values, lows, highs = zip(*(row[corpus] for row in rows if corpus in row), strict=True)
            style = style_of(number)
            axes.hlines(places, lows, highs, color=style.colour)
            marks += axes.plot(values, places, linestyle="none", marker=marker_of(style), color=style.colour)
        if len(corpora) > 1:
            names = [drawable(visible(corpus)) for corpus in corpora]
            add_legend(figure, marks, names, loc="outside lower center", ncols=len(corpora))
        if path is not None:
            save_figure(figure, path)
    return figure
