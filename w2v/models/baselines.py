"""Vectors that learn nothing, to measure others against."""

import hashlib
from collections.abc import Hashable, Iterable

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import Vocabulary
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import checked
from w2v.text.pipeline import prepared_keys

MAX_ONE_HOT_WORDS = 20_000
HASH_TYPE = np.dtype("<i8")


class OneHot(VectorModel, kind="OneHot"):
    """Dense one-hot codes: each word's vector is 1 in the word's own column, and 0 elsewhere.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    drop_first : bool, default False
        Leave out the most frequent word's column, so that k words have k - 1 dimensions and that word is all zeros.
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        Has no effect, since nothing here is random.

    Raises
    ------
    ValueError
        If there are over 20,000 words. `w2v.counts.one_hot` is sparse, and takes any number.

    Examples
    --------
    >>> OneHot([["a", "a", "b"]], min_count=1).wv["b"]
    array([0., 1.], dtype=float32)
    """

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        drop_first: bool = False,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.vector_size = None
        self.drop_first = bool(checked("drop_first", drop_first))
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import one_hot

        fewest_words = 2 if self.drop_first else 1
        if not fewest_words <= len(words.keys) <= MAX_ONE_HOT_WORDS:
            raise ValueError(
                f"dense one-hot codes are for {fewest_words} to {MAX_ONE_HOT_WORDS:,} words, and there are "
                f"{len(words.keys):,}; limit the vocabulary, or use the sparse w2v.counts.one_hot"
            )
        return one_hot(words.keys, self.drop_first).toarray()


class RandomVectors(VectorModel, kind="RandomVectors"):
    """Random vectors of the length 1, each of which depends only on its word, the dimension and the seed.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    vector_size : int, default 100
        The dimensions of a vector.
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        Another seed gives every word another vector.

    Raises
    ------
    SettingError
        If a setting is out of range.

    Examples
    --------
    >>> RandomVectors(vector_size=8).vectors_of(["any", "words"]).shape
    (2, 8)
    """

    vector_size: int

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        vector_size: int = 100,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.vector_size = checked("vector_size", vector_size)
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    def vectors_of(self, words: Iterable[Hashable]) -> np.ndarray:
        """Return the vectors of any words, whether the corpus had them or not.

        Parameters
        ----------
        words : iterable
            The words, which go through the corpus's preparation.

        Returns
        -------
        numpy.ndarray
            A row for each word.

        Raises
        ------
        TypeError
            If `words` is one string.
        """
        if isinstance(words, str):
            raise TypeError(f"expected a list of words, not the string {words!r:.60}")
        keys = prepared_keys(words, self.wv.preparation, self.wv.key_to_index)
        return self._random_rows(keys)

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        return self._random_rows(words.keys)

    def _random_rows(self, keys: Iterable[Hashable]) -> np.ndarray:
        hashes = np.frombuffer(b"".join(map(_stable_hash, keys)), HASH_TYPE)
        rows = with_random_rows(new_matrix(0, self.vector_size), hashes, self.seed)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _stable_hash(key: Hashable) -> bytes:
    """Unlike Python's own hash of a string, this is the same in every process."""
    spelling = str(key).encode(errors="surrogatepass")
    return hashlib.blake2b(spelling, digest_size=HASH_TYPE.itemsize).digest()
