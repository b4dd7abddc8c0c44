"""Hooks into training."""

from typing import Any, TypeAlias

TrainedModel: TypeAlias = Any
"""The model in training. It has no narrower type, so that a subclass may say which model it is written for."""


class CallbackAny2Vec:
    """Is told of the stages of training. Override any of the methods, and pass an instance among a model's `callbacks`.

    They run on the calling thread while the workers rest, so they may query, save or change the model. An exception
    ends the run and keeps what has been learnt.

    Examples
    --------
    >>> class PrintLoss(CallbackAny2Vec):
    ...     def on_epoch_end(self, model):
    ...         print(model.history[-1]["loss"])
    """

    def on_train_begin(self, model: TrainedModel) -> None:
        """Called with the `model` before the first epoch."""

    def on_epoch_begin(self, model: TrainedModel) -> None:
        """Called with the `model` before each epoch, and before that epoch's corpus is read."""

    def on_epoch_end(self, model: TrainedModel) -> None:
        """Called with the `model` after each epoch, once that is in its `history`."""

    def on_train_end(self, model: TrainedModel) -> None:
        """Called with the `model` after the last epoch."""
