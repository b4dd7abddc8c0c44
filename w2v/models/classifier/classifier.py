"""fastText's text classifier (Joulin et al. 2017), with scikit-learn's conventions."""

import copy
import logging
from collections.abc import Iterable
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from w2v.corpus.labelled_texts import LABEL_PREFIX, Label, LabelledInput, Labels
from w2v.corpus.text_lines import Texts, text_lists
from w2v.files import PathLike, is_path, suffix_of
from w2v.formats import facebook, facebook_writer
from w2v.models.classifier.fasttext_file import classifier_file
from w2v.models.classifier.learning import LearningClassifier
from w2v.models.classifier.metrics import Scores, score_predictions
from w2v.models.classifier.weighting import ClassWeight
from w2v.text.preparation import Preparation
from w2v.vectors import VectorsLike
from w2v.vectors.quantized import Quantized

logger = logging.getLogger(__name__)


class Classifier(LearningClassifier, kind="Classifier"):
    """Labels texts, as fastText does: with a linear model over the mean of their word and n-gram rows.

    A call to `fit`, `train`, `prune` or `quantize` that raises leaves the classifier as it was. Any number of threads
    may predict at once, also while one thread trains.

    Parameters
    ----------
    dim : int, default 100
        The length of a row.
    lr : float, default 0.1
        The first learning rate, which falls to 0.
    epochs : int, default 5
        The number of passes over the texts.
    loss : {"softmax", "hs", "ns", "ova"}, default "softmax"
        `hs` and `ns` are quicker with many labels. `ova` gives each label a probability of its own.
    negative : int, default 5
        The number of wrong labels that `ns` draws for each text.
    word_ngrams : int, default 1
        The longest run of words that is a feature.
    min_n, max_n : int, default 0
        The shortest and the longest character n-gram. With 0 there are none.
    bucket : int, default 2,000,000
        The number of rows into which n-grams are hashed. Only those in use take memory.
    min_count, min_count_label : int, default 1 and 0
        Rarer words, and rarer labels, are dropped.
    prepare : bool or Preparation, default False
        Whether to split every text into lower-case words without punctuation, in training and ever after. True takes
        the rules for the language that the texts are in, and a `w2v.text.Preparation` gives the steps. With False,
        texts are split only at white space.
    pretrained : vectors, a model or a path, optional
        Word vectors to start from. If they have a preparation, the classifier applies it to every text.
    label_prefix : str, default "__label__"
        What marks a token as a label.
    class_weight : dict or "balanced", optional
        How much the texts of each label count in training, or 1 for a label that the dict lacks. With "balanced" all
        labels count alike, however many texts they have. A text with several labels takes the mean of their weights.
    threads : int, default -1
        The number of threads, or -1 for all cores.
    seed : int, default 1
        Chooses the first weights and the draws.
    reproducible : bool, default False
        Whether several threads must give the same weights each time.

    Attributes
    ----------
    words_, labels_ : list
        What `fit` kept, from the most frequent. `word_counts_` and `label_counts_` say how often each occurred.
    inputs_ : ndarray or Quantized
        A row for each word, and then for each n-gram bucket in `buckets_`.
    outputs_ : ndarray or Quantized
        A row for each label.
    preparation : Preparation or None
        The steps that every text goes through.
    history : list of dict
        For each epoch: its number, its mean loss, its last rate, and any held-out loss.

    Examples
    --------
    >>> model = w2v.Classifier(epochs=50).fit(["oak elm", "cod eel"], ["tree", "fish"])
    >>> model.predict(["an old oak"]).tolist()
    ['tree']
    """

    def __init__(
        self,
        *,
        dim: int = 100,
        lr: float = 0.1,
        epochs: int = 5,
        loss: str = "softmax",
        negative: int = 5,
        word_ngrams: int = 1,
        min_n: int = 0,
        max_n: int = 0,
        bucket: int = 2_000_000,
        min_count: int = 1,
        min_count_label: int = 0,
        prepare: bool | Preparation = False,
        pretrained: VectorsLike | PathLike | None = None,
        label_prefix: str = LABEL_PREFIX,
        class_weight: ClassWeight = None,
        threads: int = -1,
        seed: int = 1,
        reproducible: bool = False,
    ) -> None:
        self.dim = dim
        self.lr = lr
        self.epochs = epochs
        self.loss = loss
        self.negative = negative
        self.word_ngrams = word_ngrams
        self.min_n = min_n
        self.max_n = max_n
        self.bucket = bucket
        self.min_count = min_count
        self.min_count_label = min_count_label
        self.prepare = prepare
        self.pretrained = pretrained
        self.label_prefix = label_prefix
        self.class_weight = class_weight
        self.threads = threads
        self.seed = seed
        self.reproducible = reproducible

    def predict(self, X: Texts) -> np.ndarray:
        """Return the likeliest label of each text.

        Parameters
        ----------
        X : list, column or frame
            The texts, as strings or token lists, or in a frame's column `text`. A missing text is empty.

        Raises
        ------
        TypeError
            If `X` is one string, or holds records or frames in place of texts.
        NotFittedError
            Before `fit`.

        Examples
        --------
        >>> model.predict(["an old oak", "smoked eel"]).tolist()
        ['tree', 'fish']
        """
        predictor = self.predictor()
        labels, _ = predictor.rank(text_lists(X), k=1, threshold=0.0, threads=self.threads)
        if labels.min(initial=0) < 0:
            raise FloatingPointError("the model's weights are not finite")
        return predictor.label_array()[labels[:, 0]]

    def predict_top(self, X: Texts, k: int = 1, threshold: float = 0.0) -> list[list[tuple[Label, float]]]:
        """Return the likeliest labels of each text, with their probabilities.

        Parameters
        ----------
        X : list, column or frame
            The texts, as strings or token lists, or in a frame's column `text`. A missing text is empty.
        k : int, default 1
            The most labels to give a text, or -1 for no limit.
        threshold : float, default 0.0
            Labels with a lower probability are left out.

        Returns
        -------
        list
            For each text, a list of (label, probability) pairs, from the likeliest.
        """
        predictor = self.predictor()
        labels, probabilities = predictor.rank(text_lists(X), k, threshold, self.threads)
        answers = []
        for text_labels, text_probabilities in zip(labels.tolist(), probabilities.tolist(), strict=True):
            pairs = zip(text_labels, text_probabilities, strict=True)
            answers.append([(predictor.labels[label], probability) for label, probability in pairs if label >= 0])
        return answers

    def predict_proba(self, X: Texts) -> np.ndarray:
        """Return the probability of every label for each text.

        Parameters
        ----------
        X : list, column or frame
            The texts, as strings or token lists, or in a frame's column `text`. A missing text is empty.

        Returns
        -------
        ndarray
            A row for each text, and a column for each of `classes_`. With the losses `ova` and `ns`, each label has a
            probability of its own, so a row need not sum to 1.
        """
        predictor = self.predictor()
        probabilities = np.concatenate(predictor.map(predictor.probabilities, text_lists(X), self.threads))
        return probabilities[:, predictor.class_order()]

    def sentence_vectors(self, X: Texts) -> np.ndarray:
        """Return a row for each text: the mean of its word and n-gram rows, from which its labels are predicted.

        Parameters
        ----------
        X : list, column or frame
            The texts, as strings or token lists, or in a frame's column `text`. A missing text is empty.
        """
        predictor = self.predictor()
        batches = predictor.map(predictor.means, text_lists(X), self.threads)
        return np.concatenate([means for means, _ in batches])

    def evaluate(
        self,
        X: LabelledInput,
        y: Labels | None = None,
        k: int = 1,
        threshold: float = 0.0,
        *,
        like_fasttext: bool = False,
    ) -> Scores:
        """Measure the precision and recall of the labels that the model gives to labelled texts.

        Parameters
        ----------
        X, y
            Labelled texts, as for `fit`. A label that the model lacks counts as missed, with a warning if many do.
        k : int, default 1
            The most labels to give a text, or -1 for no limit.
        threshold : float, default 0.0
            Labels with a lower probability are not given.
        like_fasttext : bool, default False
            Whether to give fastText's figures: it ignores labels that the model lacks, and rounds probabilities.

        Returns
        -------
        Scores
            Its `overall` and `per_label` hold the precision, recall and F1.

        Examples
        --------
        >>> model.evaluate(["oak", "eel"], ["tree", "fish"]).overall
        {'precision': 1.0, 'recall': 1.0, 'f1': 1.0}
        """
        predictor = self.predictor()
        return score_predictions(predictor, self.as_labelled(X, y), k, threshold, self.threads, like_fasttext)

    def score(self, X: LabelledInput, y: Labels | None = None, sample_weight: ArrayLike | None = None) -> float:
        """Return how often the likeliest label is right: the accuracy or, with several labels a text, precision at 1.

        Parameters
        ----------
        X, y
            Labelled texts, as for `fit`.
        sample_weight : array-like, optional
            How much each text counts.

        Raises
        ------
        ValueError
            If there is not one finite weight for each text, or they sum to 0.
        """
        scores = self.evaluate(X, y)
        if sample_weight is None:
            return scores.overall["precision"]
        weights = np.asarray(sample_weight, np.float64)
        if weights.shape != (scores.texts,):
            raise ValueError(f"there are {scores.texts:,} texts, but sample_weight has the shape {weights.shape}")
        if not np.isfinite(weights).all() or not weights.sum():
            raise ValueError("sample_weight must hold finite numbers whose sum is not 0")
        return float(np.average(scores.right, weights=weights))

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: object = None,
        sep_limit: object = None,
        ignore: Iterable[str] = (),
        pickle_protocol: object = None,
    ) -> None:
        """Write one `.w2v` file or, for a name that ends in `.ftz`, a quantised copy in fastText's format.

        The classifier does not change. If it is quantised already, it is written as it is.

        Parameters
        ----------
        fname_or_handle : path or binary stream
            Where to write. A name that ends in .gz, .bz2 or .xz is compressed.
        separately, sep_limit, pickle_protocol
            gensim's ways to split and pickle a model. They have no effect, since the one file can be mapped.
        ignore : iterable of str
            Attributes to leave out of a `.w2v` file.

        Raises
        ------
        ValueError
            If the file cannot hold the classifier. fastText's cannot hold a preparation, or a label with a space.
        """
        if not is_path(fname_or_handle) or suffix_of(fname_or_handle) != ".ftz":
            super().save(fname_or_handle, ignore=ignore)
            return
        if self.preparation is not None:
            raise facebook_writer.cannot_hold_preparation()
        small = copy.copy(self)
        if not isinstance(small.predictor().inputs, Quantized):
            logger.warning(
                "a .ftz file is quantised, so its probabilities are approximate; "
                "`w2v quantize --cutoff` makes a smaller one"
            )
            small.quantize()
        facebook.write(fname_or_handle, small.as_fasttext_file())

    def as_fasttext_file(self) -> facebook.File:
        """Return the content of a `.bin` or `.ftz` file for this classifier, which `save_facebook_model` writes.

        Raises
        ------
        ValueError
            If a label holds a space.
        """
        return classifier_file(self.predictor(), self.epochs, self.min_count, self.negative, self.unused_arguments)
