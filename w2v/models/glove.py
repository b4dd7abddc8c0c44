"""GloVe (Pennington et al. 2014)."""

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import NothingToLearnError, Vocabulary
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import checked
from w2v.training.epoch import DivergenceError

DIVERGED_LOSS = 1e15  # for each cell


class GloVe(VectorModel, kind="GloVe"):
    """GloVe (Pennington et al. 2014): word vectors whose dot products fit the logarithms of co-occurrence counts.

    A word's vector is the sum of its vectors as a word and as a context. `history` has the mean loss of a cell in
    each epoch.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    vector_size : int, default 100
        The dimensions of a vector.
    window : int, default 15
        The distance to a word's farthest neighbour. One at the distance d counts 1 / d.
    epochs : int, default 15
        The passes over the counts.
    alpha : float, default 0.05
        The learning rate of AdaGrad.
    x_max : float, default 10.0
        The count from which a pair of words has its full weight.
    power : float, default 0.75
        A rarer pair has the weight (count / x_max) to this power.
    sample : float, default 0.0001
        The threshold for subsampling frequent words; 0 for none. A word with under 1,000 uses keeps them all.
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        The seed of subsampling, of the first vectors and of the order of the cells.

    Raises
    ------
    SettingError
        If a setting is out of range.
    NothingToLearnError
        If no sentence has two words that are frequent enough.
    DivergenceError
        If the learning rate is so high that the loss explodes.

    Examples
    --------
    >>> model = GloVe("corpus.txt", vector_size=50)  # doctest: +SKIP
    >>> model.wv.most_similar("king")  # doctest: +SKIP
    """

    vector_size: int

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        vector_size: int = 100,
        window: int = 15,
        epochs: int = 15,
        alpha: float = 0.05,
        x_max: float = 10.0,
        power: float = 0.75,
        sample: float = 1e-4,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.vector_size = checked("vector_size", vector_size)
        self.window = checked("window", window)
        self.epochs = checked("epochs", epochs)
        self.alpha = checked("alpha", alpha)
        self.x_max = checked("x_max", x_max)
        self.power = checked("power", power)
        self.sample = checked("sample", sample)
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import glove, rows

        n_words = len(words.keys)
        order = glove.grouped_order(n_words)
        keys = [words.keys[word] for word in order]
        keep = rows.single_pass_keep_probabilities(words.counts, self.sample)[order]
        text = rows.as_words(corpus, keys, keep, self.seed)
        weights = rows.distance_weights(self.window, "harmonic", corpus.longest)
        counted = rows.neighbour_rows(text, n_words, weights, weights, self._threads, diagonal=True)
        blocks = glove.Blocks(glove.with_unseen_pairs(counted, n_words), n_words, self._threads)
        n_cells = len(blocks.cells)
        if not n_cells:
            raise NothingToLearnError("no sentence has two words that are frequent enough; lower the minimum count")

        factors = glove.Factors(blocks, n_words, self.vector_size, self.seed)
        for epoch in range(self.epochs):
            loss = 0.0
            round_losses = factors.fit_epoch(self.x_max, self.power, self.alpha, self._threads)
            for rounds_done, round_loss in enumerate(round_losses, 1):
                loss += round_loss
                if np.isnan(loss) or loss >= DIVERGED_LOSS * n_cells:
                    raise DivergenceError(self.alpha)
                progress(epoch + rounds_done / glove.GROUPS, len(corpus.tokens))
            self.history.append({"epoch": epoch + 1, "loss": loss / n_cells})
        return factors.word_vectors()[np.argsort(order)]
