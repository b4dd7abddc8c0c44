"""Maps of vectors and curves of losses. They need the plot extra."""

from w2v.plots.losses import plot_loss
from w2v.plots.maps import plot

__all__ = ["plot", "plot_loss"]
