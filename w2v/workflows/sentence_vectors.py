"""A vector for each sentence, as a scikit-learn transformer."""

import copy
import importlib
import logging
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import END, covered
from w2v.estimator import Estimator, not_fitted
from w2v.extras import require
from w2v.files import is_path
from w2v.kernels.pooling import pool
from w2v.records import column_texts, column_values, is_column, is_frame
from w2v.settings import SettingError
from w2v.text.preparation import Preparation
from w2v.text.prepared import prepare
from w2v.text.words import split_words
from w2v.vectors import search
from w2v.vectors.loading import load_vectors
from w2v.vectors.subword import FastTextKeyedVectors
from w2v.workflows import train as recipes

WEIGHTINGS = "mean", "tfidf", "sif"
CONTAINERS = "default", "pandas", "polars"
SENTENCES_FOR_A_COMPONENT = 50
logger = logging.getLogger(__name__)


def _column_as_list(column: Any) -> list[Any]:
    """A pandas or Arrow column's strings or token lists. A missing one is empty."""
    values = column_values(column)
    if any(isinstance(value, list | tuple) for value in values):
        return [[] if value is None else value for value in values]
    return column_texts(column)


def _listed(texts: Any) -> list[Any]:
    if is_frame(texts):
        if len(texts.columns) != 1:
            raise TypeError(f"expected one column of sentences, not {len(texts.columns)}; choose it, as in X['text']")
        first = texts.columns[0]  # in Arrow the column itself, and in pandas its name
        return _column_as_list(first if is_column(first) else texts[first])
    if is_column(texts):
        return _column_as_list(texts)
    if isinstance(texts, str | bytes) or (getattr(texts, "ndim", 1) != 1 and np.asarray(texts).dtype.kind not in "iu"):
        raise TypeError(f"expected a list or one column of sentences, not {texts!r:.60}")
    return list(texts)


def _alone(token: Any) -> list[Any]:
    return [token]


class SentenceVectors(Estimator):
    """The weighted mean of each sentence's word vectors, as a scikit-learn transformer.

    Parameters
    ----------
    vectors : path, KeyedVectors or model, optional
        The word vectors. Without any, `fit` trains them on its own sentences.
    weighting : {"mean", "tfidf", "sif"}, default "mean"
        Weigh all words alike, by their inverse document frequency, or by their smooth inverse frequency (Arora et al.
        2017), which also removes the direction that the sentences given to `fit` have in common.
    normalize : bool, default False
        Scale each result to length 1.
    sif_weight : float, default 0.001
        The share of the corpus at which a word's "sif" weight is a half.
    model : str, default "auto"
        What `fit` trains if there are no `vectors`, as in `w2v.train`.
    vector_size, window, epochs, min_count : int, optional
        Settings of that training. By default the model chooses them.
    seed : int, default 1
        The seed of that training.

    Examples
    --------
    >>> SentenceVectors("model.w2v", weighting="sif").fit_transform(["The king spoke.", "A dog barked."]).shape
    (2, 100)
    """

    _sklearn_output_config: dict[str, str] | None = None  # under this name, scikit-learn's `clone` keeps it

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
        self.vectors = vectors
        self.weighting = weighting
        self.normalize = normalize
        self.sif_weight = sif_weight
        self.model = model
        self.vector_size = vector_size
        self.window = window
        self.epochs = epochs
        self.min_count = min_count
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), transformer_tags=TransformerTags(), input_tags=inputs)

    def _trained(self, texts: list[Any]) -> Any:
        names = "vector_size", "window", "epochs", "min_count", "seed"
        settings = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        corpus = prepare(texts, sentences=False) if texts and isinstance(texts[0], str) else texts
        return recipes.train(corpus, self.model, verbose=False, **settings)

    def _words_of_chunk(self, chunk: str) -> list[Any]:
        """For vectors that do not know how their text was tokenised: the chunk as it is, or else tidied."""
        known = self.wv_.key_to_index
        if chunk in known:
            return [chunk]
        if chunk.isdecimal() and len(chunk) < 20 and int(chunk) in known:
            return [int(chunk)]
        return [word if word in known else word.lower() for word in split_words(chunk, marks=known)]

    def _steps(self, texts: list[Any]) -> tuple[Iterable[Any], Callable[[Any], list[Any]]]:
        """Each text as chunks, and what gives a chunk's words. Text repeats, so each distinct chunk is done once."""
        strings = sum(isinstance(text, str) for text in texts)
        preparation = self.wv_.preparation
        if not strings and isinstance(preparation, Preparation) and preparation.phrases:
            return (preparation.join(list(tokens)) for tokens in texts), _alone
        if not strings:
            return texts, _alone
        if strings < len(texts):
            raise TypeError("the sentences must be all strings or all token lists; fill in any that are missing")
        if preparation is None:
            return map(str.split, texts), self._words_of_chunk
        if not isinstance(preparation, Preparation):  # the user's own function
            return map(preparation, texts), _alone
        if not preparation.tokenize:
            return map(preparation, texts), self._words_of_chunk
        if preparation.phrases:  # these span chunks
            return map(preparation, texts), _alone
        return map(str.split, texts), preparation.words

    def _read(self, texts: list[Any]) -> tuple[list[Any], np.ndarray, np.ndarray]:
        """The distinct words that have a vector, their numbers in the texts, and each text's bounds among those."""
        chunked_texts, words_of = self._steps(texts)
        corpus, bounds = encode_documents(chunked_texts, 1)
        known = self.wv_.key_to_index
        has_subwords = isinstance(self.wv_, FastTextKeyedVectors) and self.wv_.bucket > 0
        numbers: dict[Any, int] = {}
        parts = []  # for each distinct chunk, its words' numbers
        for chunk in corpus.encoder.keys(np.arange(len(corpus.counts))):
            part = []
            for word in words_of(chunk):
                if word in known or (has_subwords and isinstance(word, str)):
                    part.append(numbers.setdefault(word, len(numbers)))
            parts.append(part)
        stops = np.cumsum([0, *map(len, parts)])
        chunks = corpus.tokens & ~END
        ids = np.fromiter(chain.from_iterable(parts), np.int64)[covered(stops[chunks], stops[chunks + 1])]
        words_before_chunk = np.append(0, np.cumsum(np.diff(stops)[chunks]))
        return list(numbers), ids, words_before_chunk[bounds]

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
        rows = self.wv_.vectors_of(words, prepare=False)  # stemming a stem would change it
        weights = self._weights(words).astype(np.float32)
        return pool(rows * weights[:, None], ids, bounds, "mean")

    def _learn(self, texts: list[Any]) -> None:
        given = load_vectors(self.vectors) if is_path(self.vectors) else self.vectors
        wv = self._trained(texts).wv if given is None else getattr(given, "wv", given)
        self.wv_ = wv.settled()
        self.component_ = np.zeros(self.wv_.vector_size, np.float32)
        self.n_documents_ = len(texts)
        self.frequencies_ = {}
        if self.weighting == "tfidf":
            words, ids, bounds = self._read(texts)
            present = np.unique(np.repeat(np.arange(len(texts)) << 32, np.diff(bounds)) | ids) & 0xFFFFFFFF
            self.frequencies_ = dict(zip(words, np.bincount(present, minlength=len(words)).tolist(), strict=True))
        if self.weighting == "sif" and len(texts) >= SENTENCES_FOR_A_COMPONENT:  # fewer would lose their own meaning
            means = self._means(*self._read(texts))
            self.component_ = np.linalg.eigh(means.T @ means)[1][:, -1] * means.any()

    def fit(self, X: Iterable[Any], y: Any = None) -> "SentenceVectors":
        """Learn how many sentences have each word, for "tfidf", or their common direction, for "sif".

        If this raises, the transformer is as it was before.

        Parameters
        ----------
        X : iterable of str, or of lists of tokens
            The sentences: a list, or one column of NumPy, pandas or Arrow. A missing value in a column is empty.
        y : ignored
        """
        if self.weighting not in WEIGHTINGS:
            raise SettingError("weighting", f"is one of {', '.join(WEIGHTINGS)}, not {self.weighting!r}")
        if not self.sif_weight > 0:
            raise SettingError("sif_weight", f"must be over 0, not {self.sif_weight!r}")
        draft = copy.copy(self)
        draft._learn(_listed(X))
        self.wv_ = draft.wv_
        self.component_ = draft.component_
        self.n_documents_ = draft.n_documents_
        self.frequencies_ = draft.frequencies_
        return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "wv_"):
            raise not_fitted("this SentenceVectors has not been fitted; call fit or fit_transform")

    def _embed(self, texts: list[Any]) -> np.ndarray:
        words, ids, bounds = self._read(texts)
        empty = [texts[i] for i in np.flatnonzero(np.diff(bounds) == 0) if len(texts[i])]
        if empty:
            logger.warning("%d sentences have no known word and get zeros, such as %.60r", len(empty), empty[0])
        means = self._means(words, ids, bounds)
        if self.component_.any():
            means -= np.outer(means @ self.component_, self.component_)
        return search.unit(means) if self.normalize else means

    def transform(self, X: Iterable[Any]) -> Any:
        """Return a row for each sentence. One without a known word gets zeros.

        Parameters
        ----------
        X : iterable of str, or of lists of tokens
            As for `fit`. A string goes through the whole preparation that was saved with the vectors.

        Returns
        -------
        A float32 array, or the table that `set_output` asks for.
        """
        self._check_fitted()
        return self._in_container(self._embed(_listed(X)), X)

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Any:
        """`fit` and then `transform`, reading `X` once."""
        texts = _listed(X)
        self.fit(texts)
        return self._in_container(self._embed(texts), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the output's columns: w2v0, w2v1 and so on. `input_features` is ignored."""
        self._check_fitted()
        return np.array([f"w2v{i}" for i in range(self.wv_.vector_size)], object)

    def set_output(self, *, transform: str | None = None) -> "SentenceVectors":
        """Choose what `transform` and `fit_transform` return.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            An array, or that library's DataFrame. None changes nothing. Until one is chosen, scikit-learn's
            setting `transform_output` decides.
        """
        if transform is None:
            return self
        if transform not in CONTAINERS:
            raise SettingError("transform", f"is one of {', '.join(CONTAINERS)}, not {transform!r}")
        self._sklearn_output_config = {"transform": transform}
        return self

    def _container(self) -> str:
        if self._sklearn_output_config:
            return self._sklearn_output_config["transform"]
        if "sklearn" in sys.modules:  # otherwise nobody has changed its setting, and importing it takes a second
            return sys.modules["sklearn"].get_config()["transform_output"]
        return "default"

    def _in_container(self, rows: np.ndarray, sentences: Iterable[Any]) -> Any:
        container = self._container()
        if container == "default":
            return rows
        columns = self.get_feature_names_out().tolist()
        if container == "polars":
            return importlib.import_module("polars").DataFrame(rows, schema=columns, orient="row")
        pandas = require("pandas", "export")
        index = sentences.index if isinstance(sentences, pandas.Series | pandas.DataFrame) else None
        return pandas.DataFrame(rows, index=index, columns=columns)
