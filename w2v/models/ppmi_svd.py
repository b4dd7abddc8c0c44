"""Vectors from the singular value decomposition of words' positive pointwise mutual information."""

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import Vocabulary
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import SettingError, checked


class PpmiSvd(VectorModel, kind="PpmiSvd"):
    """Word vectors from the SVD of positive pointwise mutual information, tuned as in Levy et al. (2015).

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    vector_size : int, optional
        The dimensions of a vector. By default 100, or the number of words if that is less.
    window : int, default 5
        The distance to a word's farthest neighbour. A neighbour counts less the farther it is.
    sample : float, default 0.0001
        The threshold for subsampling frequent words; 0 for none. A word with under 1,000 uses keeps them all.
    shift : float, default 1.0
        Subtract the logarithm of this from PMI. 1 is no shift, and k corresponds to k negative samples.
    smoothing : float, default 0.75
        The power to which the contexts' counts are raised.
    power : float, optional
        The vectors are the left singular vectors times the singular values to this power. By default 0; or 0.5 with
        under ten words for each dimension, or 1 with under two.
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        The seed of subsampling and of the SVD's random projections.

    Raises
    ------
    SettingError
        If a setting is out of range, or `vector_size` is over the number of words.
    NothingToLearnError
        If no two frequent words meet more often than by chance.

    Examples
    --------
    >>> model = PpmiSvd("corpus.txt", window=2)  # doctest: +SKIP
    >>> model.wv.most_similar("king")  # doctest: +SKIP
    """

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        vector_size: int | None = None,
        window: int = 5,
        sample: float = 1e-4,
        shift: float = 1.0,
        smoothing: float = 0.75,
        power: float | None = None,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.vector_size = None if vector_size is None else checked("vector_size", vector_size)
        self.window = checked("window", window)
        self.sample = checked("sample", sample)
        self.shift = checked("shift", shift)
        self.smoothing = checked("smoothing", smoothing)
        self.power = None if power is None else checked("power", power)
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import rows, svd, weightings

        n_words = len(words.keys)
        keep = rows.single_pass_keep_probabilities(words.counts, self.sample)
        text = rows.as_words(corpus, words.keys, keep, self.seed)
        weights = rows.distance_weights(self.window, "linear", corpus.longest)
        counted = rows.neighbour_rows(text, n_words, weights, weights, self._threads)
        matrix = rows.stacked(counted, n_words, np.float32)
        matrix = weightings.ppmi(matrix, self.shift, self.smoothing)  # under one name, so that the counts are freed

        advice = "give sentences of several words, or a lower shift"
        left, values = svd.word_factors(matrix, self.vector_size, self.seed, advice)
        if self.power is None:
            self.power = _usual_power(n_words, len(values))
        elif self.power == 0 and len(values) == n_words:
            problem = f"cannot be 0 with {n_words} dimensions for {n_words} words, or every cosine would be 0"
            raise SettingError("power", f"{problem}; leave it out")
        return left * (values**self.power).astype(np.float32)


def _usual_power(n_words: int, vector_size: int) -> float:
    """The power 0 weighs all dimensions alike, which works only if the weak ones have been cut off.

    With a dimension for each word, it makes all words orthogonal, while the power 1 gives the cosines of their PPMI.
    """
    if n_words >= 10 * vector_size:
        return 0.0
    if n_words >= 2 * vector_size:
        return 0.5
    return 1.0
