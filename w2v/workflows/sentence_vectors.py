"""A vector for each sentence, as a scikit-learn transformer."""

from __future__ import annotations

import importlib
import logging
import os
import sys
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.estimator import Estimator, not_fitted
from w2v.extras import require
from w2v.files import FormatError, PathLike
from w2v.models import Classifier, load
from w2v.settings import SettingError
from w2v.text.guessing import SAMPLE_CHARACTERS, unspaced_language
from w2v.text.raw_options import prepare
from w2v.vectors import KeyedVectors, VectorsLike, as_vectors, search, vectors_in
from w2v.vectors.keyed import require_trained_words
from w2v.workflows.keywords import ModelKeywords
from w2v.workflows.sentence_lists import Sentences, are_strings, as_sentences
from w2v.workflows.sentence_means import Frequencies, means, unit_means, usual_weights
from w2v.workflows.sentence_words import SentenceWords, WordFinder
from w2v.workflows.train import train

if TYPE_CHECKING:
    from sklearn.utils import Tags

logger = logging.getLogger(__name__)

WEIGHTINGS = ("auto", "mean", "tfidf", "sif")
CONTAINERS = ("default", "pandas", "polars")
FEWEST_SENTENCES_FOR_A_COMPONENT = 50  # fewer would lose their own meaning with it
SAMPLED_SENTENCES = 5000
USUAL_MODEL = "auto"
USUAL_SEED = 1


class SentenceVectors(Estimator):
    """The weighted mean of each sentence's word vectors, as a scikit-learn transformer.

    Parameters
    ----------
    vectors : path, KeyedVectors or model, optional
        The word vectors. Without any, `fit` trains them on its own sentences.
    weighting : {"auto", "mean", "tfidf", "sif"}, default "auto"
        With "auto", each word's vector is scaled to length 1, and the words that were frequent in training weigh less.
        It learns nothing from the sentences. A classifier has learnt its own weights, so for one it is "mean".
        The others take the vectors as they are, and weigh all words alike, by their inverse document frequency, or by
        their smooth inverse frequency (Arora et al. 2017), which also removes the direction that the sentences given
        to `fit` have in common.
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
    >>> SentenceVectors("model.w2v").fit_transform(["The king spoke.", "A dog barked."]).shape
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
    _corpus_frequencies: tuple[float, bool] | None = None  # for "auto", as plain data; None for a classifier
    _finder: WordFinder | None = None  # holds only what saves time, and is not pickled

    def __init__(
        self,
        vectors: PathLike | VectorsLike | None = None,
        *,
        weighting: str = "auto",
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

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_finder"}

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
        source = self._trained_vectors(sentences) if self.vectors is None else self._opened(self.vectors)
        vectors = self._checked_vectors(source)
        finder = WordFinder(vectors)

        frequencies: dict[Hashable, int] = {}
        corpus_frequencies = None
        component = np.zeros(vectors.vector_size, np.float32)
        if self.weighting == "auto" and not isinstance(source, Classifier):
            total, by_rank = Frequencies.of(vectors)
            corpus_frequencies = (total, by_rank)
        elif self.weighting == "tfidf":
            frequencies = finder(sentences).document_frequencies()
        elif self.weighting == "sif" and len(sentences) >= FEWEST_SENTENCES_FOR_A_COMPONENT:
            component = _first_component(self._sif_means(finder(sentences), vectors))

        self.wv_ = vectors
        self.n_documents_ = len(sentences)
        self.frequencies_ = frequencies
        self.component_ = component
        self._corpus_frequencies = corpus_frequencies
        self._finder = finder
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
        corpus: AnyCorpus = sentences
        if are_strings(sentences):
            sample = "\n".join(map(str, islice(sentences, SAMPLED_SENTENCES)))
            language = unspaced_language(sample[:SAMPLE_CHARACTERS])
            corpus = prepare(sentences, sentences=False, language=None if language is None else language.code)
        settings = cast(ModelKeywords, self._training_settings())
        return train(corpus, self.model, verbose=False, **settings).wv

    def _opened(self, given: PathLike | VectorsLike) -> VectorsLike:
        for_training = [name for name in self._training_settings() if name != "vector_size"]
        if self.model != USUAL_MODEL:
            for_training.append("model")
        if for_training:
            raise SettingError(for_training[0], "is for training vectors, and vectors were given; leave one out")
        if not isinstance(given, str | os.PathLike):
            return given
        loaded = load(given)
        if vectors_in(loaded) is None:
            raise FormatError(f"{given} holds {type(loaded).__name__}, which has no vectors")
        return loaded

    def _checked_vectors(self, source: VectorsLike) -> KeyedVectors:
        require_trained_words(source)
        vectors = as_vectors(source).settled()
        if self.vector_size not in (None, vectors.vector_size):
            problem = f"is {self.vector_size}, but the given vectors have {vectors.vector_size} dimensions"
            raise SettingError("vector_size", f"{problem}; leave it out, or add a step such as PCA")
        return vectors

    def _fitted_vectors(self) -> KeyedVectors:
        try:
            return self.wv_
        except AttributeError:
            raise not_fitted("this SentenceVectors has not been fitted; call fit or fit_transform") from None

    def _means(self, found: SentenceWords, vectors: KeyedVectors) -> np.ndarray:
        if self.weighting == "auto" and self._corpus_frequencies is not None:
            weights = usual_weights(found, vectors, Frequencies(*self._corpus_frequencies))
            return unit_means(found, vectors, weights)
        if self.weighting == "tfidf":  # smoothed as in scikit-learn
            frequencies = np.array([self.frequencies_.get(word, 0) for word in found.words()])
            return means(found, vectors, 1 + np.log((1 + self.n_documents_) / (1.0 + frequencies)))
        if self.weighting == "sif":
            return self._sif_means(found, vectors)
        return means(found, vectors)

    def _sif_means(self, found: SentenceWords, vectors: KeyedVectors) -> np.ndarray:
        return means(found, vectors, Frequencies.of(vectors).weights(found.rows, vectors, self.sif_weight))

    def _embed(self, sentences: Sentences, vectors: KeyedVectors) -> np.ndarray:
        if self._finder is None or self._finder.vectors is not vectors:
            self._finder = WordFinder(vectors)
        found = self._finder(sentences)
        rows = self._means(found, vectors)
        _warn_of_zeros(sentences, rows)
        if np.count_nonzero(self.component_):
            rows -= np.outer(np.einsum("ij,j->i", rows, self.component_), self.component_)
        return search.unit(rows) if self.normalize else rows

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


def _is_blank(sentence: str | Sequence[Hashable]) -> bool:
    if isinstance(sentence, str):
        return not sentence.strip()
    return len(sentence) == 0


def _warn_of_zeros(sentences: Sentences, rows: np.ndarray) -> None:
    """Say how many rows are zeros, unless only those of empty sentences are."""
    first_column = rows[:, :1]  # it rules out most rows, so that they need not be read whole
    if np.count_nonzero(first_column) == len(rows):
        return
    candidates = np.flatnonzero(~first_column.any(axis=1))
    zeros = candidates[~rows[candidates].any(axis=1)].tolist()
    example = next((sentences[number] for number in zeros if not _is_blank(sentences[number])), None)
    if example is None:
        return
    if len(zeros) == 1:
        logger.warning("1 sentence has no known word and gets zeros: %.60r", example)
    else:
        logger.warning("%d sentences have no known word and get zeros, such as %.60r", len(zeros), example)


def _first_component(rows: np.ndarray) -> np.ndarray:
    """The direction in which the rows are longest, or zeros if they all are."""
    if not rows.any():
        return np.zeros(rows.shape[1], np.float32)
    _, directions = np.linalg.eigh(rows.T @ rows)
    return directions[:, -1].copy()
