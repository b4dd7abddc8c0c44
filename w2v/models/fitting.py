"""One call of `train`: its epochs, callbacks, log and totals."""

import logging
import time
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import encode, may_vary
from w2v.threads import thread_count
from w2v.train.settings import Settings
from w2v.train.trainer import Epoch, Progress, Trainer

if TYPE_CHECKING:
    from w2v.models.word2vec import Word2Vec

logger = logging.getLogger("w2v.models.word2vec")


class UntrainedWarning(UserWarning):
    """Training made no prediction, so the vectors are as they were."""


def logged_progress(pause: float) -> Progress:
    last = time.monotonic()

    def log(epochs: float, _tokens: int) -> None:
        nonlocal last
        if epochs % 1 and time.monotonic() - last >= pause:
            last = time.monotonic()
            logger.info("EPOCH %d - PROGRESS: at %.2f%% words", epochs, 100 * (epochs % 1))

    return log


class Run:
    def __init__(self, model: "Word2Vec", source: Any, callbacks: Sequence[Any], progress: Progress | None) -> None:
        self.model, self.source, self.callbacks, self.progress = model, source, callbacks, progress
        self.varies = may_vary(source, bool(callbacks))
        self.corpus: Corpus | None = None
        self.epochs: list[Epoch] = []

    def notify(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self.model)

    def read(self) -> Corpus:
        threads = thread_count(self.model.workers)
        if self.corpus is None:
            self.corpus = self.model._last_read.read(self.source, threads)
            self.model._last_read.forget()
        elif self.varies:
            encoder, self.corpus = self.corpus.encoder, None  # one epoch's tokens at a time
            self.corpus = encode(self.source, threads, encoder)
        if not len(self.corpus.tokens) and type(self.source) not in (list, tuple):
            raise ValueError(
                f"the corpus is empty in epoch {len(self.epochs) + 1}; if an earlier pass used it up, "
                "pass a list, the generator itself, or an object whose __iter__ starts afresh"
            )
        return self.corpus

    def record(self, epoch: Epoch) -> None:
        model = self.model
        self.epochs.append(epoch)
        model.epochs_done += 1
        model.total_train_time += epoch.seconds
        model.running_training_loss += epoch.loss
        model.min_alpha_yet_reached = Settings.of(model).rate_at(len(self.epochs))
        logger.info(
            "EPOCH %d: training on %d raw words (%d effective words) took %.1fs, %.0f effective words/s",
            *(len(self.epochs) - 1, epoch.tokens, epoch.kept, epoch.seconds, epoch.kept / max(epoch.seconds, 1e-9)),
        )

    def train(self, epochs: range) -> None:
        """A stretch in which nothing but the corpus can look at the model or change it."""
        with self.model._network() as network:
            trainer = Trainer(Settings.of(self.model), network, self.progress)
            for part in (range(epoch, epoch + 1) for epoch in epochs) if self.varies else [epochs]:
                trainer.run(self.read(), part, self.model.epochs_done, self.record)
        trainer.check_finite()

    def __call__(self) -> tuple[int, int]:
        model = self.model
        model.running_training_loss = 0.0
        self.notify("on_train_begin")
        if self.callbacks:
            for epoch in range(model.epochs):
                self.notify("on_epoch_begin")
                self.train(range(epoch, epoch + 1))
                self.notify("on_epoch_end")
        else:
            self.train(range(model.epochs))
        model.train_count += 1
        if not any(epoch.predictions for epoch in self.epochs):
            warnings.warn(
                "nothing was trained: no sentence had two words left after dropping rare words and subsampling; "
                "give more text, or lower the minimum count or set the sample to 0",
                UntrainedWarning,
                stacklevel=3,
            )
        self.notify("on_train_end")
        return sum(epoch.kept for epoch in self.epochs), sum(epoch.tokens for epoch in self.epochs)
