"""Figures for papers: what all of them need from Matplotlib, and the curves of losses."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from w2v.extras import require
from w2v.files import PathLike, suffix_of, writing
from w2v.formats.facts import visible
from w2v.models.base import Model
from w2v.training.trainable import Trainable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Colours that people with colour blindness can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31"]
FORMATS = (".png", ".svg", ".pdf")
DOTS_PER_INCH = 200
LOSS_FIGURE_INCHES = (6.4, 4.2)
SELECTABLE_TEXT = {"svg.fonttype": "none", "pdf.fonttype": 42}


def colour_of(number: int) -> str:
    """Return the colour of the group or the model with this number."""
    return COLOURS[number % len(COLOURS)]


def check_format(path: PathLike | None) -> None:
    """Raise ValueError unless a figure can be saved under this name."""
    if path is not None and suffix_of(path) not in FORMATS:
        raise ValueError(f"{path} must end in {', '.join(FORMATS)} or, for a map, .html")


def new_figure(inches: tuple[float, float], title: str) -> tuple["Figure", "Axes"]:
    """Return a figure and its axes. pyplot knows nothing of it, so no window opens."""
    figure = require("matplotlib.figure", "plot").Figure(inches, layout="constrained")
    require("matplotlib.backends.backend_agg", "plot").FigureCanvasAgg(figure)
    axes = figure.subplots()
    axes.set_title(title, parse_math=False, usetex=False)
    return figure, axes


def add_legend(figure: "Figure", handles: Sequence["Artist"], names: list[str], columns: int) -> None:
    """Put a legend under the axes. Its names are plain text, even with dollar signs."""
    legend = figure.legend(handles, names, frameon=False, loc="outside lower center", ncols=columns)
    for text in legend.get_texts():
        text.set(parse_math=False, usetex=False)


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure in the format that the path's suffix names."""
    matplotlib = require("matplotlib", "plot")
    with writing(path) as stream, matplotlib.rc_context(SELECTABLE_TEXT):
        figure.savefig(stream, format=suffix_of(path).removeprefix("."), dpi=DOTS_PER_INCH)


def plot_loss(
    models: Model | Trainable | Mapping[str, Model | Trainable], path: PathLike | None = None, title: str = ""
) -> "Figure":
    """Draw the loss of each epoch, and any held-out loss. This needs the plot extra.

    Parameters
    ----------
    models : model, or dict of models by name
        Trained models. Their vectors alone have no history.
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
        If a model has no history of losses, or the path has another suffix.

    Examples
    --------
    >>> w2v.plot_loss({"CBOW": cbow, "skip-gram": skipgram}, "loss.png")
    """
    check_format(path)
    named_models = models if isinstance(models, Mapping) else {"": models}
    figure, axes = new_figure(LOSS_FIGURE_INCHES, visible(title))
    lines = []
    line_names = []
    for number, (name, model) in enumerate(named_models.items()):
        if not isinstance(model, Model | Trainable) or not _has_history(model):
            raise ValueError(
                f"{name or 'this'} has no history of losses; that needs a whole trained model, as in a .w2v file"
            )
        training = {record["epoch"]: record.get("loss") for record in model.history}
        held_out = {record["epoch"]: record.get("validation_loss") for record in model.history}
        for losses, kind, style in ((training, "training", "-"), (held_out, "held out", "--")):
            measured = {epoch: loss for epoch, loss in losses.items() if loss is not None}
            if measured:
                lines += axes.plot(list(measured), list(measured.values()), style, marker=".", color=colour_of(number))
                line_names.append(f"{visible(name)} {kind}".strip())

    axes.set(xlabel="Epoch", ylabel="Mean loss")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    add_legend(figure, lines, line_names, columns=2)
    if path is not None:
        save_figure(figure, path)
    return figure


def _has_history(model: Model | Trainable) -> bool:
    try:
        return bool(model.history)
    except AttributeError:  # a classifier has the attribute only once it is fitted
        return False
