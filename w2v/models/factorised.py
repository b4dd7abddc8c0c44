"""Vectors from the singular value decomposition of weighted counts."""

from typing import Any

import numpy as np

from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import names_of
from w2v.corpus.subsampling import keep_probabilities
from w2v.corpus.vocabulary import NothingToLearnError, Vocabulary
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import SettingError
from w2v.text.opening import as_documents
from w2v.vectors.keyed import KeyedVectors

USUAL_SIZE = 100


def _factors(matrix: Any, size: int | None, seed: int, advice: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from w2v.counts import truncated_svd

    if (size or 0) > min(matrix.shape):
        raise SettingError(
            "vector_size", f"can be at most {min(matrix.shape)} for a matrix of the shape {matrix.shape}"
        )
    if not matrix.nnz:
        raise NothingToLearnError(f"all the weighted counts are 0; {advice}")
    return truncated_svd(matrix, size or min(USUAL_SIZE, *matrix.shape), seed)


class LSA(VectorModel, kind="LSA"):
    """Latent semantic analysis (Deerwester et al. 1990). Each line or token list is a document."""

    dv: KeyedVectors
    """The documents' vectors."""
    terms: list[Any]
    """The words that it was fitted on, one for each row of `idf` and `projection`. Editing `wv` leaves them."""
    idf: np.ndarray
    projection: np.ndarray
    """The left singular vectors. `wv` has them times the `singular_values`."""
    singular_values: np.ndarray

    _keeps_documents = True

    def __init__(
        self,
        corpus: Any = None,
        *,
        vector_size: int | None = None,
        tf: str = "log(c+1)",
        use_idf: bool = True,
        normalize: bool = True,
        **common: Any,
    ) -> None:
        self.terms = []
        self.vector_size, self.tf, self.use_idf, self.normalize = vector_size, tf, use_idf, normalize
        super().__init__(corpus, **common)

    def _counts(self, corpus: Corpus, bounds: np.ndarray, keys: list[Any]) -> Any:
        from w2v.counts import rows

        return rows.stacked(rows.document_rows(corpus, bounds, keys, self._threads), len(keys), np.float32).T

    def _weighted(self, counts: Any) -> Any:
        from w2v.counts.weightings import weighted_terms

        return weighted_terms(counts, self.idf, self.tf, 10, self.normalize)

    def _learn(self, source: Any, progress: Progress | None) -> None:
        from w2v.counts import idf

        corpus, bounds = encode_documents(source, self._threads)
        words = self._vocabulary(corpus, source)
        counts = self._counts(corpus, bounds, words.keys)
        self.idf = idf(counts) if self.use_idf else np.ones(len(words.keys))
        advice = "give several documents that differ in their words, each on its own line"
        self.projection, self.singular_values, _ = _factors(self._weighted(counts), self.vector_size, self.seed, advice)
        self._keep(words, self.projection * self.singular_values, source)
        self.terms = list(words.keys)
        self.dv = KeyedVectors.from_arrays(list(names_of(source) or range(len(bounds) - 1)), self._project(counts))

    def _project(self, counts: Any) -> np.ndarray:
        from w2v.counts.svd import multiply

        return multiply(self._weighted(counts).T, self.projection)

    def fold_in(self, documents: Any) -> np.ndarray:
        """A row for each new document, in the space of `dv`. They are strings, token lists or a file's lines."""
        source = as_documents(documents, self.wv.preparation)
        return self._project(self._counts(*encode_documents(source, self._threads), self.terms))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older files lack `terms`, which were the keys of `wv`."""
        vars(self).update({"terms": list(state["wv"].index_to_key)} | state)

    _from_state = __setstate__


class PpmiSvd(VectorModel, kind="PpmiSvd"):
    """The factors of words' positive pointwise mutual information, tuned as in Levy et al. (2015).

    The vectors are the left singular vectors times the singular values to the `power`. By default that is 0, or
    more where the vocabulary is under ten times the dimension: see `usual_power`.
    """

    def __init__(
        self,
        corpus: Any = None,
        *,
        vector_size: int | None = None,
        window: int = 5,
        sample: float = 1e-4,
        shift: float = 1.0,
        smoothing: float = 0.75,
        power: float | None = None,
        **common: Any,
    ) -> None:
        self.vector_size, self.window, self.sample = vector_size, window, sample
        self.shift, self.smoothing, self.power = shift, smoothing, power
        super().__init__(corpus, **common)

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import ppmi, rows

        n, weights = len(words.keys), rows.distance_weights(self.window, "linear", corpus.longest)
        kept = rows.as_words(corpus, words.keys, subsampling(words.counts, self.sample), self.seed)
        matrix = rows.stacked(rows.neighbour_rows(kept, n, weights, weights, self._threads), n, np.float32)
        matrix = ppmi(matrix, self.shift, self.smoothing)
        left, values, _ = _factors(
            matrix, self.vector_size, self.seed, "give sentences of several words, or a lower shift"
        )
        if self.power is None:
            self.power = usual_power(n, len(values))
        elif self.power == 0 and len(values) == n:
            raise SettingError(
                "power", f"cannot be 0 with {n} dimensions for {n} words, or every cosine would be 0; leave it out"
            )
        return left * (values**self.power).astype(np.float32)


def usual_power(n_words: int, vector_size: int) -> float:
    """The power 0 weighs all dimensions alike, which works only if the weak ones have been cut off.

    With a dimension for each word, it makes all words orthogonal, while the power 1 gives the cosines of their PPMI.
    """
    if n_words >= 10 * vector_size:
        return 0.0
    return 0.5 if n_words >= 2 * vector_size else 1.0


def subsampling(counts: np.ndarray, sample: float) -> np.ndarray:
    """Counts are made in one pass, so what subsampling drops is never seen. It spares words under 1,000 uses."""
    return np.maximum(keep_probabilities(counts, sample), np.minimum(1000 / counts, 1))
