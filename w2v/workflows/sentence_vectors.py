"""A vector for each sentence, as a scikit-learn transformer."""

from __future__ import annotations

import importlib
import logging
import os
import sys
from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.estimator import Estimator, not_fitted
from w2v.extras import require
from w2v.files import PathLike
from w2v.kernels.pooling import pool
from w2v.settings import SettingError
from w2v.text.prepared import prepare
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, VectorsLike, as_vectors, search
from w2v.vectors.loading import load_vectors
from w2v.workflows.keywords import ModelKeywords
from w2v.workflows.sentence_words import Sentences, SentenceWords, are_strings, as_sentences, find_words
from w2v.workflows.train import train

if TYPE_CHECKING:
    from sklearn.utils import Tags

logger = logging.getLogger(__name__)

WEIGHTINGS = ("mean", "tfidf", "sif")
CONTAINERS = ("default", "pandas", "polars")
FEWEST_SENTENCES_FOR_A_COMPONENT = 50  # fewer would lose their own meaning with it
USUAL_MODEL = "auto"
USUAL_SEED = 1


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
        With "sif", the fraction of the corpus at which a word's weight is a half.
    model : str, default "auto"
        What `fit` trains if there are no `vectors`, as in `w2v.train`.
    vector_size, window, epochs, min_count : int, optional
        Settings of that training. By default the model chooses them.
    seed : int, default 1
        The seed of that training.

    Notes
    -----
    With `vectors` nothing is trained, so `fit` refuses the settings of training, and a `vector_size` other than theirs.

    Examples
    --------
    >>> SentenceVectors("model.w2v", weighting="sif").fit_transform(["The king spoke.", "A dog barked."]).shape
    (2, 100)
    """

    wv_: KeyedVectors
    """After `fit`, the word vectors."""
    n_documents_: int
    """The number of sentences that `fit` saw."""
    frequencies_: dict[Hashable, int]
    """With "tfidf", how many of those had each word."""
    component_: np.ndarray
    """With "sif", their common direction; otherwise zeros."""

    _sklearn_output_config: dict[str, str] | None = None  # under this name, scikit-learn's `clone` keeps it

    def __init__(
        self,
        vectors: PathLike | VectorsLike | None = None,
        *,
        weighting: str = "mean",
        normalize: bool = False,
        sif_weight: float = 1e-3,
        model: str = USUAL_MODEL,
        vector_size: int | None = None,
        window: int | None = None,
        epochs: int | None = None,
        min_count: int | None = None,
        seed: int = USUAL_SEED,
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

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), transformer_tags=TransformerTags(), input_tags=inputs)

    def fit(self, X: AnyCorpus, y: object = None) -> SentenceVectors:
        """Open or train the word vectors, and learn what the weighting needs to know of the sentences.

        That is how many of them have each word, for "tfidf", or their common direction, for "sif". If this raises,
        the transformer is as it was before.

        Parameters
        ----------
        X : iterable of str, or of lists of tokens
            The sentences: a list, or one column of NumPy, pandas or Arrow. A missing one, such as None, is empty.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        SentenceVectors
            This transformer.

        Raises
        ------
        SettingError
            If an argument of the constructor is out of range, or is for training though `vectors` were given.
        TypeError
            If `X` is not a list or column of sentences.
        """
        if self.weighting not in WEIGHTINGS:
            raise SettingError("weighting", f"is one of {', '.join(WEIGHTINGS)}, not {self.weighting!r}")
        if not self.sif_weight > 0:
            raise SettingError("sif_weight", f"must be over 0, not {self.sif_weight!r}")
        sentences = as_sentences(X)
        vectors = self._trained_vectors(sentences) if self.vectors is None else self._given_vectors(self.vectors)

        frequencies: dict[Hashable, int] = {}
        component = np.zeros(vectors.vector_size, np.float32)
        if self.weighting == "tfidf":
            frequencies = find_words(sentences, vectors).document_frequencies()
        elif self.weighting == "sif" and len(sentences) >= FEWEST_SENTENCES_FOR_A_COMPONENT:
            found = find_words(sentences, vectors)
            weights = _sif_weights(found.rows, vectors, self.sif_weight)
            component = _first_component(_weighted_means(found, vectors, weights))

        self.wv_ = vectors
        self.n_documents_ = len(sentences)
        self.frequencies_ = frequencies
        self.component_ = component
        return self

    def transform(self, X: AnyCorpus) -> np.ndarray:
        """Return a row for each sentence. One without a known word gets zeros.

        Parameters
        ----------
        X : iterable of str, or of lists of tokens
            The sentences: a list, or one column of NumPy, pandas or Arrow. A missing one, such as None, is empty.
            A string goes through the whole preparation that was saved with the vectors.

        Returns
        -------
        numpy.ndarray
            A float32 array, or the table that `set_output` asks for.

        Raises
        ------
        NotFittedError
            If `fit` has not been called.
        TypeError
            If `X` is not a list or column of sentences.
        """
        vectors = self._fitted_vectors()
        return self._in_container(self._embed(as_sentences(X), vectors), X)

    def fit_transform(self, X: AnyCorpus, y: object = None) -> np.ndarray:
        """Call `fit` and then `transform`, reading the sentences once.

        Parameters
        ----------
        X : iterable of str, or of lists of tokens
            The sentences: a list, or one column of NumPy, pandas or Arrow. A missing one, such as None, is empty.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        numpy.ndarray
            A float32 array with a row for each sentence, or the table that `set_output` asks for.
        """
        sentences = as_sentences(X)
        self.fit(sentences)
        return self._in_container(self._embed(sentences, self.wv_), X)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the names of the output's columns: w2v0, w2v1 and so on.

        Parameters
        ----------
        input_features : ignored
            Accepted for pipelines.

        Raises
        ------
        NotFittedError
            If `fit` has not been called.
        """
        n_columns = self._fitted_vectors().vector_size
        return np.array([f"w2v{column}" for column in range(n_columns)], object)

    def set_output(self, *, transform: Literal["default", "pandas", "polars"] | None = None) -> SentenceVectors:
        """Choose what `transform` and `fit_transform` return.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            An array, or that library's DataFrame. None changes nothing. Until one is chosen, scikit-learn's
            setting `transform_output` decides.

        Returns
        -------
        SentenceVectors
            This transformer.
        """
        if transform is None:
            return self
        if transform not in CONTAINERS:
            raise SettingError("transform", f"is one of {', '.join(CONTAINERS)}, not {transform!r}")
        self._sklearn_output_config = {"transform": transform}
        return self

    def _training_settings(self) -> dict[str, int]:
        """The settings of training that were given."""
        settings = {
            "vector_size": self.vector_size,
            "window": self.window,
            "epochs": self.epochs,
            "min_count": self.min_count,
            "seed": None if self.seed == USUAL_SEED else self.seed,
        }
        return {name: value for name, value in settings.items() if value is not None}

    def _trained_vectors(self, sentences: Sentences) -> KeyedVectors:
        corpus = prepare(sentences, sentences=False) if are_strings(sentences) else sentences
        settings = cast(ModelKeywords, self._training_settings())
        return train(corpus, self.model, verbose=False, **settings).wv

    def _given_vectors(self, given: PathLike | VectorsLike) -> KeyedVectors:
        for_training = [name for name in self._training_settings() if name != "vector_size"]
        if self.model != USUAL_MODEL:
            for_training.append("model")
        if for_training:
            raise SettingError(for_training[0], "is for training vectors, and vectors were given; leave one out")
        vectors = load_vectors(given) if isinstance(given, str | os.PathLike) else as_vectors(given)
        vectors = vectors.settled()
        if self.vector_size not in (None, vectors.vector_size):
            problem = f"is {self.vector_size}, but the given vectors have {vectors.vector_size} dimensions"
            raise SettingError("vector_size", f"{problem}; leave it out, or add a step such as PCA")
        return vectors

    def _fitted_vectors(self) -> KeyedVectors:
        try:
            return self.wv_
        except AttributeError:
            raise not_fitted("this SentenceVectors has not been fitted; call fit or fit_transform") from None

    def _weights(self, found: SentenceWords, vectors: KeyedVectors) -> np.ndarray | None:
        if self.weighting == "tfidf":  # smoothed as in scikit-learn
            frequencies = np.array([self.frequencies_.get(word, 0) for word in found.keys])
            return 1 + np.log((1 + self.n_documents_) / (1.0 + frequencies))
        if self.weighting == "sif":
            return _sif_weights(found.rows, vectors, self.sif_weight)
        return None

    def _embed(self, sentences: Sentences, vectors: KeyedVectors) -> np.ndarray:
        found = find_words(sentences, vectors)
        without_words = np.flatnonzero(np.diff(found.bounds) == 0)
        unknown = [sentences[number] for number in without_words if len(sentences[number])]
        if unknown:
            logger.warning("%d sentences have no known word and get zeros, such as %.60r", len(unknown), unknown[0])
        means = _weighted_means(found, vectors, self._weights(found, vectors))
        if self.component_.any():
            means -= np.outer(means @ self.component_, self.component_)
        return search.unit(means) if self.normalize else means

    def _container(self) -> str:
        if self._sklearn_output_config:
            return self._sklearn_output_config["transform"]
        if "sklearn" in sys.modules:  # otherwise nobody has changed its setting, and importing it takes a second
            return sys.modules["sklearn"].get_config()["transform_output"]
        return "default"

    def _in_container(self, rows: np.ndarray, given: object) -> np.ndarray:
        container = self._container()
        if container == "default":
            return rows
        columns = self.get_feature_names_out().tolist()
        if container == "polars":
            return importlib.import_module("polars").DataFrame(rows, schema=columns, orient="row")
        pandas = require("pandas", "export")
        index = given.index if isinstance(given, pandas.Series | pandas.DataFrame) else None
        return pandas.DataFrame(rows, index=index, columns=columns)


def _sif_weights(rows: np.ndarray, vectors: KeyedVectors, sif_weight: float) -> np.ndarray:
    counts = vectors.expandos.get("count")
    ranks = np.arange(1, len(vectors) + 1)
    # A .vec file has only the order, which is loaded as falling counts. Zipf's law is a better guess.
    if counts is None or np.array_equal(counts, ranks[::-1]):
        counts = 1 / ranks
    probabilities = np.append(counts / counts.sum(), 0)  # the last is for words that only have subwords
    return sif_weight / (sif_weight + probabilities[rows])


def _weighted_means(found: SentenceWords, vectors: KeyedVectors, weights: np.ndarray | None) -> np.ndarray:
    if isinstance(vectors, FastTextKeyedVectors):
        table = vectors.vectors_of(found.keys, prepare=False)  # stemming a stem would change it
    elif weights is None and isinstance(vectors.vectors, np.ndarray) and vectors.vectors.dtype == np.float32:
        return pool(vectors.vectors, found.rows.take(found.ids), found.bounds, "mean")
    else:
        table = np.asarray(vectors.vectors_at(found.rows.tolist()), np.float32)
    if weights is not None:
        table = table * weights.astype(np.float32)[:, np.newaxis]
    return pool(table, found.ids, found.bounds, "mean")


def _first_component(means: np.ndarray) -> np.ndarray:
    """The direction in which the rows are longest, or zeros if they all are."""
    if not means.any():
        return np.zeros(means.shape[1], np.float32)
    _, directions = np.linalg.eigh(means.T @ means)
    return directions[:, -1].copy()
