"""The progress bar."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn, Protocol, TypedDict, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

BAR_FORMAT = "{percentage:3.0f}%|{bar}| {rate_fmt}, {remaining} left{postfix}"
SECONDS_BETWEEN_REDRAWS = 0.1
SECONDS_BETWEEN_LOG_LINES = 10

Item = TypeVar("Item")
Progress = Callable[[float, int], None]
"""A function that is told now and then how many epochs are done, and how many tokens an epoch has."""


class _EveryEpoch(TypedDict):
    epoch: int
    loss: float | None


class EpochRecord(_EveryEpoch, total=False):
    """An entry of a model's `history`: the epoch's number, its mean loss, its last rate and any held-out loss."""

    rate: float
    validation_loss: float


class InTraining(Protocol):
    """What the progress bar reads from a model. Both may change during a run."""

    @property
    def epochs(self) -> int:
        """The number of epochs that the run will have."""

    @property
    def history(self) -> Sequence[EpochRecord]:
        """A record for each finished epoch. It stays empty in a model that has no loss."""


def _describe_losses(history: Sequence[EpochRecord]) -> str:
    if not history:
        return ""
    losses = {"loss": history[-1]["loss"], "held out": history[-1].get("validation_loss")}
    return ", ".join(f"{name} {loss:.4f}" for name, loss in losses.items() if loss)


class _Bar:
    """A bar that first appears when there is progress to show, below whatever is printed until then."""

    def __init__(self, model: InTraining) -> None:
        self.model = model
        self.bar: tqdm[NoReturn] | None = None

    def show(self, epochs_done: float, tokens_per_epoch: int) -> None:
        tokens_done = round(epochs_done * tokens_per_epoch)
        if self.bar is None:
            self.bar = _open_bar(tokens_done)
        self.bar.total = max(self.model.epochs * tokens_per_epoch, 1)
        self._show_losses()
        self.bar.update(tokens_done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self._show_losses()
            self.bar.close()

    def _show_losses(self) -> None:
        if self.bar is not None:
            self.bar.set_postfix_str(_describe_losses(self.model.history), refresh=False)


def _seconds_between_bars() -> float:
    return SECONDS_BETWEEN_REDRAWS if sys.stderr.isatty() else SECONDS_BETWEEN_LOG_LINES


def _open_bar(tokens_done: int) -> "tqdm[NoReturn]":
    from tqdm import tqdm

    pause = _seconds_between_bars()
    bar = tqdm(total=1, unit=" words", unit_scale=True, bar_format=BAR_FORMAT, mininterval=pause, miniters=1)
    # The tokens that a resumed run starts with must not count towards its speed.
    bar.n = tokens_done
    bar.initial = tokens_done
    bar.last_print_n = tokens_done
    return bar


@contextmanager
def progress_bar(model: InTraining, quiet: bool) -> Iterator[Progress | None]:
    """Give a function that shows a run's progress and its latest loss on standard error, or None if `quiet`.

    On a terminal the bar is redrawn in place, and in a log it appears now and then.
    """
    if quiet:
        yield None
        return
    bar = _Bar(model)
    try:
        yield bar.show
    finally:
        bar.close()


def count_bar(items: Iterable[Item], total: int, unit: str, show: bool) -> Iterable[Item]:
    """Return the items. If `show`, standard error says how many of `total` have come, as they are taken."""
    if not show:
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", bar_format=BAR_FORMAT, mininterval=_seconds_between_bars())


@contextmanager
def bytes_bar(total: int, show: bool) -> Iterator[Callable[[int], None]]:
    """Give a function with which any thread reports some more of `total` bytes as done. A total of 0 is unknown."""
    if not show:
        yield lambda _: None
        return
    from tqdm import tqdm

    lock = threading.Lock()
    pause = _seconds_between_bars()
    bar_format = BAR_FORMAT if total else None
    with tqdm(
        total=total or None, unit="B", unit_scale=True, bar_format=bar_format, mininterval=pause, delay=pause
    ) as bar:

        def advance(n_bytes: int) -> None:
            with lock:
                bar.update(n_bytes)

        yield advance
