"""GloVe (Pennington et al. 2014)."""

from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import NothingToLearnError, Vocabulary
from w2v.models.base import VectorModel
from w2v.models.factorised import subsampling
from w2v.progress import Progress
from w2v.training.epoch import DivergenceError


class GloVe(VectorModel, kind="GloVe"):
    """A word's vector is the sum of its two rows. The result depends on the seed, and not on the threads."""

    history: list[dict[str, Any]]
    """For each epoch, its number and the mean loss of a cell."""

    def __init__(
        self,
        corpus: Any = None,
        *,
        vector_size: int = 100,
        window: int = 15,
        epochs: int = 15,
        alpha: float = 0.05,
        x_max: float = 10.0,
        power: float = 0.75,
        sample: float = 1e-4,
        **common: Any,
    ) -> None:
        self.vector_size, self.window, self.epochs, self.alpha = vector_size, window, epochs, alpha
        self.x_max, self.power, self.sample, self.history = x_max, power, sample, []
        super().__init__(corpus, **common)

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import glove, rows

        n, threads, weights = (
            len(words.keys),
            self._threads,
            rows.distance_weights(self.window, "harmonic", corpus.longest),
        )
        order = glove.dealt(n)
        kept = rows.as_words(
            corpus, [words.keys[i] for i in order], subsampling(words.counts, self.sample)[order], self.seed
        )
        counted = rows.neighbour_rows(kept, n, weights, weights, threads, itself=True)
        blocks = glove.Blocks(glove.with_unseen_pairs(counted, n), n, threads)
        if not len(blocks.cells):
            raise NothingToLearnError("no sentence has two words that are frequent enough; lower the minimum count")
        fit = glove.Fit(blocks, n, self.vector_size, self.seed)
        for epoch in range(self.epochs):
            loss = 0.0
            for turn, part in enumerate(fit.epoch(self.x_max, self.power, self.alpha, threads), 1):
                if not (loss := loss + part) < 1e15 * len(blocks.cells):
                    raise DivergenceError(self.alpha)
                progress(epoch + turn / glove.GROUPS, len(corpus.tokens))
            self.history.append({"epoch": epoch + 1, "loss": loss / len(blocks.cells)})
        return fit.rows[:, :, : self.vector_size].sum(axis=0)[np.argsort(order)]
