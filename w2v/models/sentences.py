"""A vector for each sentence, as a scikit-learn transformer."""

import logging
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import END, covered
from w2v.files import is_path
from w2v.models import recipes
from w2v.models.estimator import Estimator, NotFittedError
from w2v.models.loading import load_vectors
from w2v.text.prepared import prepare
from w2v.text.words import split_words
from w2v.training.settings import SettingError
from w2v.vectors import search
from w2v.vectors.pooling import pool

WEIGHTINGS = "mean", "tfidf", "sif"
SENTENCES_FOR_A_COMPONENT = 50
logger = logging.getLogger(__name__)


def _listed(texts: Any) -> list[Any]:
    if isinstance(texts, str | bytes) or (getattr(texts, "ndim", 1) != 1 and np.asarray(texts).dtype.kind not in "iu"):
        raise TypeError(f"expected a list or one column of sentences, not {texts!r:.60}")
    return list(texts)


class SentenceVectors(Estimator):
    """The weighted mean of each sentence's word vectors. docs/querying.md describes the arguments.

    `vectors` is a path, KeyedVectors or a model. Without any, `fit` trains `model` on its own sentences.
    """

    def __init__(
        self,
        vectors: Any = None,
        *,
        weighting: str = "mean",
        normalize: bool = False,
        sif_weight: float = 1e-3,
        model: str = "auto",
        vector_size: int | None = None,
        window: int | None = None,
        epochs: int | None = None,
        min_count: int | None = None,
        seed: int = 1,
    ) -> None:
        self.vectors, self.weighting, self.normalize, self.sif_weight = vectors, weighting, normalize, sif_weight
        self.model, self.vector_size, self.window, self.epochs = model, vector_size, window, epochs
        self.min_count, self.seed = min_count, seed

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), transformer_tags=TransformerTags(), input_tags=inputs)

    def _trained(self, texts: list[Any]) -> Any:
        names = "vector_size", "window", "epochs", "min_count", "seed"
        settings = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        corpus = prepare(texts, sentences=False) if texts and isinstance(texts[0], str) else texts
        return recipes.train(corpus, self.model, verbose=False, **settings)

    def _tokens(self, chunk: str) -> list[Any]:
        """Vectors that do not know how their text was prepared are tried with the chunk as it is, and then tidied."""
        wv, known = self.wv_, self.wv_.key_to_index
        if wv.preparation:
            return wv.preparation(chunk)
        if chunk in known:
            return [chunk]
        if chunk.isdecimal() and len(chunk) < 20 and int(chunk) in known:
            return [int(chunk)]
        return [word if word in known else word.lower() for word in split_words(chunk, marks=known)]

    def _read(self, texts: list[Any]) -> tuple[list[Any], np.ndarray, np.ndarray]:
        """The distinct words that have a vector, their numbers in the texts, and each text's bounds among those."""
        raw = bool(texts) and isinstance(texts[0], str)
        if any(isinstance(text, str) != raw for text in texts):
            raise TypeError("the sentences must be all strings or all token lists; fill in any that are missing")
        corpus, bounds = encode_documents(map(str.split, texts) if raw else texts, 1)
        subwords, numbers = bool(getattr(self.wv_, "bucket", 0)), dict[Any, int]()
        parts = [
            [numbers.setdefault(word, len(numbers)) for word in (self._tokens(chunk) if raw else [chunk])
             if word in self.wv_.key_to_index or (subwords and isinstance(word, str))]
            for chunk in corpus.encoder.keys(np.arange(len(corpus.counts)))
        ]  # fmt: skip
        stops, chunks = np.cumsum([0, *map(len, parts)]), corpus.tokens & ~END
        ids = np.fromiter(chain.from_iterable(parts), np.int64)[covered(stops[chunks], stops[chunks + 1])]
        return list(numbers), ids, np.append(0, np.cumsum(np.diff(stops)[chunks]))[bounds]

    def _weights(self, words: list[Any]) -> np.ndarray:
        if self.weighting == "tfidf":
            return 1 + np.log(
                (1 + self.n_documents_) / (1.0 + np.array([self.frequencies_.get(word, 0) for word in words]))
            )
        if self.weighting == "mean":
            return np.ones(len(words))
        counts, ranks = self.wv_.expandos.get("count"), np.arange(len(self.wv_), 0, -1)
        if counts is None or np.array_equal(counts, ranks):  # a .vec file has only the order, so take Zipf's law
            counts = 1 / ranks[::-1]
        shares = np.append(counts / counts.sum(), 0)[[self.wv_.key_to_index.get(word, -1) for word in words]]
        return self.sif_weight / (self.sif_weight + shares)

    def _means(self, words: list[Any], ids: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        return pool(self.wv_.vectors_of(words) * self._weights(words).astype(np.float32)[:, None], ids, bounds, "mean")

    def fit(self, X: Iterable[Any], y: Any = None) -> "SentenceVectors":
        """Learn how many sentences have each word, for "tfidf", or their common direction, for "sif"."""
        if self.weighting not in WEIGHTINGS or not self.sif_weight > 0:
            raise SettingError("weighting", f"is one of {', '.join(WEIGHTINGS)}, and sif_weight over 0")
        texts, given = _listed(X), load_vectors(self.vectors) if is_path(self.vectors) else self.vectors
        self.wv_ = self._trained(texts).wv if given is None else getattr(given, "wv", given)
        self.component_, self.n_documents_ = np.zeros(self.wv_.vector_size, np.float32), len(texts)
        if self.weighting == "tfidf":
            words, ids, bounds = self._read(texts)
            present = np.unique(np.repeat(np.arange(len(texts)) << 32, np.diff(bounds)) | ids) & 0xFFFFFFFF
            self.frequencies_ = dict(zip(words, np.bincount(present, minlength=len(words)).tolist(), strict=True))
        if self.weighting == "sif" and len(texts) >= SENTENCES_FOR_A_COMPONENT:  # fewer would lose their own meaning
            means = self._means(*self._read(texts))
            self.component_ = np.linalg.eigh(means.T @ means)[1][:, -1] * means.any()
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """A row for each string or token list. One without a known word gets zeros."""
        if "wv_" not in vars(self):
            raise NotFittedError("this SentenceVectors has not been fitted; call fit or fit_transform")
        words, ids, bounds = self._read(texts := _listed(X))
        if empty := [
            text for text, size in zip(texts, np.diff(bounds).tolist(), strict=True) if not size and len(text)
        ]:
            logger.warning("%d sentences have no known word and get zeros, such as %.60r", len(empty), empty[0])
        means = self._means(words, ids, bounds)
        if self.component_.any():
            means -= np.outer(means @ self.component_, self.component_)
        return search.unit(means) if self.normalize else means

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> np.ndarray:
        return self.fit(texts := _listed(X)).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"w2v{i}" for i in range(self.wv_.vector_size)], object)
