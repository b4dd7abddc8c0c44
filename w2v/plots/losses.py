"""A figure of the loss of each epoch."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from w2v.files import PathLike
from w2v.formats.facts import visible
from w2v.models.base import Model
from w2v.plots.figures import add_legend, check_format, lettering, marker_of, new_figure, save_figure, title_text
from w2v.plots.fonts import using
from w2v.plots.styles import Style, style_of
from w2v.training.trainable import Trainable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

FIGURE_INCHES = (6.4, 4.2)
MARK_SIZE = 5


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
    if not named_models:
        raise ValueError("there are no models to draw")
    for name, model in named_models.items():
        if not isinstance(model, Model | Trainable) or not model.history:
            raise ValueError(
                f"{name or 'this'} has no history of losses; that needs a whole trained model, as in a .w2v file"
            )
    title = title_text(title)
    fonts, drawable = lettering([title, *map(visible, named_models)], path)
    with using(fonts):
        figure = new_figure(FIGURE_INCHES, "constrained")
        axes = figure.subplots()
        lines = []
        line_names = []
        for number, (name, model) in enumerate(named_models.items()):
            for kind, line in _draw_losses(axes, model, style_of(number)).items():
                lines.append(line)
                line_names.append(f"{drawable(visible(name))} {kind}".strip())
        axes.set(title=drawable(title), xlabel="Epoch", ylabel="Mean loss")
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
        add_legend(figure, lines, line_names, loc="outside lower center", ncols=2)
        if path is not None:
            save_figure(figure, path)
    return figure


def _draw_losses(axes: "Axes", model: Model | Trainable, style: Style) -> dict[str, "Line2D"]:
    """Draw a line for each kind of loss that was measured, and return them by their kinds."""
    training = {record["epoch"]: record.get("loss") for record in model.history}
    held_out = {record["epoch"]: record.get("validation_loss") for record in model.history}
    lines = {}
    for losses, kind, dashes in ((training, "training", "-"), (held_out, "held out", "--")):
        measured = {epoch: loss for epoch, loss in losses.items() if loss is not None}
        if measured:
            (line,) = axes.plot(list(measured), list(measured.values()), dashes, color=style.colour)
            line.set(marker=marker_of(style), markersize=MARK_SIZE, markeredgewidth=0)
            lines[kind] = line
    return lines
