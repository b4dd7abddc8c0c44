"""Giving w2v's log to the handlers, and the level, that a program sets for gensim's."""

import logging
from contextlib import ExitStack


class _LastResort(logging.Handler):
    """Prints warnings where no handler is set up, as Python would if gensim's logger had no `NullHandler`."""

    def emit(self, record: logging.LogRecord) -> None:
        logger: logging.Logger | None = logging.getLogger(record.name)
        while logger is not None:
            if any(not isinstance(handler, logging.NullHandler | _LastResort) for handler in logger.handlers):
                return
            logger = logger.parent if logger.propagate else None
        if logging.lastResort is not None:
            logging.lastResort.handle(record)


def _set_parent(logger: logging.Logger, parent: logging.Logger | None) -> None:
    logger.parent = parent
    logger.setLevel(logger.level)  # this makes all loggers forget the levels that they inherited


def log_as_gensim(undo: ExitStack) -> None:
    """Put w2v's logger under gensim's. `undo` gets the steps back."""
    ours = logging.getLogger("w2v")
    undo.callback(_set_parent, ours, ours.parent)
    _set_parent(ours, logging.getLogger("gensim"))
    last_resort = _LastResort(logging.WARNING)
    undo.callback(ours.removeHandler, last_resort)
    ours.addHandler(last_resort)
