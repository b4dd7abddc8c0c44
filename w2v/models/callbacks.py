"""Hooks into training."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these. They run on the calling thread while the workers rest, so the model is whole."""

    def on_train_begin(self, model: Any) -> None:
        """Before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Before each epoch, and before its corpus is read."""

    def on_epoch_end(self, model: Any) -> None:
        """After each epoch."""

    def on_train_end(self, model: Any) -> None:
        """After the last epoch."""
