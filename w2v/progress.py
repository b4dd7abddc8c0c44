"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypedDict

Progress = Callable[[float, int], None]
"""Told now and then how many epochs are done, and how many tokens this one has."""


class _EveryEpoch(TypedDict):
    epoch: int
    loss: float | None


class EpochRecord(_EveryEpoch, total=False):
    """An entry of a model's `history`: the epoch's number, its mean loss, its last rate and any held-out loss."""

    rate: float
    validation_loss: float


LAYOUT = "{percentage:3.0f}%|{bar}| {rate_fmt}, {remaining} left{postfix}"
LOSSES = {"loss": "loss", "validation_loss": "held out"}


@contextmanager
def progress_bar(model: Any, quiet: bool) -> Iterator[Callable[[float, int], None] | None]:
    """Shows the latest epoch's loss. On a terminal it is redrawn in place; in a log it appears now and then."""
    bars: list[Any] = []

    def show_loss() -> None:
        latest = (getattr(model, "history", None) or [{}])[-1]
        bars[0].set_postfix_str(
            ", ".join(f"{LOSSES[k]} {latest[k]:.4f}" for k in LOSSES if latest.get(k)), refresh=False
        )

    def show(epochs: float, tokens: int) -> None:
        if not bars:
            from tqdm import tqdm

            pause = 0.1 if sys.stderr.isatty() else 10
            bar = tqdm(total=1, unit=" words", unit_scale=True, bar_format=LAYOUT, mininterval=pause, miniters=1)
            bar.n = bar.initial = bar.last_print_n = round(epochs * tokens)
            bars.append(stack.enter_context(bar))
        bars[0].total = max(model.epochs * tokens, 1)
        show_loss()
        bars[0].update(round(epochs * tokens) - bars[0].n)

    with ExitStack() as stack:
        yield None if quiet else show
        if bars:
            show_loss()
