"""fastText's text classifier (Joulin et al. 2017), with scikit-learn's conventions."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus._features import Features
from w2v.corpus.labelled import LABEL_PREFIX, Labelled, read_labelled, read_prefixed, text_blocks
from w2v.corpus.spool import Spool
from w2v.corpus.subwords import END_OF_LINE
from w2v.files import is_path
from w2v.models import metrics
from w2v.models.estimator import Estimator, not_fitted
from w2v.models.fitting import Oversight, Run, Trainable
from w2v.models.loading import load
from w2v.models.passes import Passes
from w2v.models.ranking import Ranker
from w2v.threads import map_in_order, thread_count
from w2v.training import huffman
from w2v.training.feeds import Examples
from w2v.training.network import Matrix, Network
from w2v.training.settings import SettingError, Settings, checked
from w2v.training.weights import new_matrix, with_random_rows
from w2v.vectors import search
from w2v.vectors.pooling import pool
from w2v.vectors.quantized import Quantized, quantize
from w2v.vectors.subword import FIRST_BUCKET_NUMBER, FastTextKeyedVectors

T = TypeVar("T")
BATCH_BYTES, BATCH_SCORES = 1 << 16, 1 << 18
UNPACKED_BYTES = 1 << 24
_SETTING_NAMES = {"vector_size": "dim", "alpha": "lr", "workers": "threads"}


class Classifier(Estimator, Trainable, kind="Classifier"):
    """A linear model over the mean of a text's word and n-gram rows. docs/classification.md has the arguments."""

    words_: list[str]
    word_counts_: np.ndarray
    labels_: list[Any]
    """From the most frequent, as the output rows are."""
    label_counts_: np.ndarray
    n_tokens_: int
    inputs_: Any
    """The words' rows, then those of `buckets_`, or of all buckets if that is None."""
    buckets_: np.ndarray | None
    pruned_: bool
    """Whether other buckets are left out of a text's mean. If not, they count as zeros."""
    outputs_: Any
    fitted_: dict[str, Any]
    """The arguments that give the weights their meaning, as they were."""

    _estimator_type = "classifier"
    _cached = ("_features", "_ranker", "_table", "wv")
    _transient = (*_cached, "pretrained", "total_train_time")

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
        pretrained: Any = None,
        label_prefix: str = LABEL_PREFIX,
        threads: int = -1,
        seed: int = 1,
        reproducible: bool = False,
    ) -> None:
        vars(self).update({name: value for name, value in locals().items() if name != "self"})

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._cached}

    def _from_state(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Classifier()) | {"history": [], "epochs_done": 0} | state)
        if "fitted_" in state:
            buckets = self.fitted_["bucket"] if self.buckets_ is None else len(self.buckets_)
            shapes = self.inputs_.shape, self.outputs_.shape
            if (
                shapes != ((len(self.words_) + buckets, shapes[0][1]), (len(self.labels_), shapes[0][1]))
                or not self.labels_
            ):
                raise ValueError(f"matrices of the shapes {shapes} do not fit the words, the buckets and the labels")
            self._features.of(b"")

    def _check_fitted(self) -> None:
        if "fitted_" not in vars(self):
            raise not_fitted("this Classifier has not been trained; call fit first")

    def _changed(self) -> None:
        for name in self._cached:
            vars(self).pop(name, None)

    def _settings(self) -> Settings:
        loss = checked("loss", self.fitted_["loss"] if "fitted_" in vars(self) else self.loss)
        given = {ours: getattr(self, name) for ours, name in _SETTING_NAMES.items()}
        given |= {"vector_size": self.inputs_.shape[1]} if "inputs_" in vars(self) else {}
        losses = {
            "hs": loss == "hs",
            "negative": self.negative * (loss == "ns"),
            "every_output": loss * (len(loss) > 2),
        }
        try:
            return Settings(**given, **losses, ns_exponent=0.5, min_alpha=0, epochs=self.epochs, seed=self.seed,
                            reproducible=self.reproducible)  # fmt: skip
        except SettingError as error:
            raise SettingError(_SETTING_NAMES.get(error.name, error.name), error.problem) from None

    @contextmanager
    def _network(self) -> Iterator[Network]:
        outputs, tree = Matrix(self, "outputs_"), self.fitted_["loss"] == "hs"
        try:
            yield Network(
                len(self.inputs_),
                self.label_counts_,
                Matrix(self, "inputs_"),
                outputs=None if tree else outputs,
                nodes=outputs if tree else None,
                tree=huffman.build_tree(self.label_counts_) if tree else None,
            )
        finally:
            self._changed()

    def _features_with(self, buckets: np.ndarray | None) -> Features:
        fitted, n, rows = self.fitted_, len(self.words_), None
        if buckets is not None:
            rows = np.zeros(checked("bucket", fitted["bucket"]), np.int32)
            rows[buckets] = np.arange(n + 1, n + 1 + len(buckets))
        dictionary = from_keys(self.words_ + ([] if fitted["label_prefix"] else list(map(str, self.labels_))))
        sizes = [checked(name, fitted[name]) for name in ("min_n", "max_n", "word_ngrams", "bucket")]
        return Features(dictionary, n, (fitted["label_prefix"] or LABEL_PREFIX).encode(), *sizes, rows, self.pruned_)  # type: ignore[call-arg]

    @cached_property
    def _features(self) -> Features:
        self._check_fitted()
        return self._features_with(self.buckets_)

    @cached_property
    def _ranker(self) -> Ranker:
        self._check_fitted()
        return Ranker(self.fitted_["loss"], self.outputs_, self.label_counts_)

    @cached_property
    def _table(self) -> Any:
        """Quantised rows that are few are unpacked once, instead of for each text."""
        return np.asarray(self.inputs_) if 4 * np.prod(self.inputs_.shape) <= UNPACKED_BYTES else self.inputs_

    @cached_property
    def wv(self) -> FastTextKeyedVectors:
        """The word vectors that the classifier has learnt."""
        self._check_fitted()
        n, buckets, rows = len(self.words_), self.buckets_, self.inputs_[len(self.words_) :]
        if buckets is not None and (np.diff(buckets) < 0).any():
            rows, buckets = (
                (rows.select if isinstance(rows, Quantized) else rows.__getitem__)(buckets.argsort()),
                np.sort(buckets),
            )
        state = {"vector_size": rows.shape[1], "index_to_key": self.words_, "expandos": {"count": self.word_counts_}}
        state |= {
            "vectors_vocab": self.inputs_[:n],
            "stored_ngrams": rows,
            "stored_buckets": buckets,
            "ngram_seed": None,
        }
        wv = object.__new__(FastTextKeyedVectors)
        wv._from_state(
            state | {name: self.fitted_[name] for name in ("min_n", "max_n", "bucket")} | {"pruned": self.pruned_}
        )
        return wv

    @property
    def classes_(self) -> np.ndarray:
        """The labels in sorted order, as the columns of `predict_proba` are."""
        return self._label_array()[self._class_order()]

    def _label_array(self) -> np.ndarray:
        self._check_fitted()
        plain = set(map(type, self.labels_)) in ({str}, {int}, {float}, {bool})
        return np.array(self.labels_) if plain else np.fromiter(self.labels_, object)

    def _class_order(self) -> list[int]:
        labels = self.labels_
        return sorted(range(len(labels)), key=lambda i: (isinstance(labels[i], str), labels[i]))

    def _labelled(self, X: Any, y: Any = None) -> Labelled:
        if y is not None:
            return Labelled.of(X, y)
        if isinstance(X, Labelled):
            return X
        if isinstance(X, tuple) and len(X) == 2 and not isinstance(X[0], str):
            return Labelled.of(*X)
        if not is_path(X):
            raise TypeError("give texts and their labels, a path, or what w2v.read_labelled returns")
        if "fitted_" in vars(self) and not self.fitted_["label_prefix"]:
            return read_prefixed(X, "", known=self.labels_)
        return read_labelled(X, label_prefix=self.label_prefix)

    def _label_numbers(self, data: Labelled) -> np.ndarray:
        """Of each label in the data, or -1. Files spell labels that the model may have as numbers."""
        numbers = {str(label): i for i, label in enumerate(self.labels_)} | {
            label: i for i, label in enumerate(self.labels_)
        }
        return np.array([numbers.get(name, numbers.get(str(name), -1)) for name in data.names], np.int64)

    def _examples(self, data: Labelled, store: bool = False) -> Examples:
        """The texts that have a known label. With `store`, buckets that have no row get one."""
        n, labels = len(self.words_), self._label_numbers(data)[data.label_ids]
        sizes = np.diff(np.append(0, np.cumsum(labels >= 0))[data.bounds])
        wanted = (sizes > 0) | (self.fitted_["loss"] == "ova" and not data.only_labelled)
        store = store and self.buckets_ is not None and not self.pruned_
        features, spool, lengths, done = (
            self._features_with(None) if store else self._features,
            Spool(np.int32),
            [[0]],
            0,
        )
        used = np.zeros(n + self.fitted_["bucket"] if store else 0, bool)
        for ids, bounds in map_in_order(features.of, data.blocks, thread_count(self.threads)):
            texts, done = wanted[done : done + len(bounds) - 1], done + len(bounds) - 1
            kept = np.repeat(texts, np.diff(bounds)) & (ids >= 0)
            spool.append(ids := ids[kept])
            lengths.append(np.diff(np.append(0, np.cumsum(kept))[bounds])[texts])
            used[ids if store else []] = True
        rows = spool.array()
        if store:
            self._store_buckets(np.flatnonzero(used[n:]), rows)
        return Examples(rows, np.cumsum(np.concatenate(lengths)), labels[labels >= 0], np.cumsum([0, *sizes[wanted]]))

    def _store_buckets(self, used: np.ndarray, rows: np.ndarray) -> None:
        """Give new buckets rows, and change `rows`, in which bucket b is the number of words + b, to match."""
        n, known = len(self.words_), self.buckets_ if self.buckets_ is not None else used
        new = np.setdiff1d(used, known, assume_unique=True)
        self.buckets_ = np.concatenate([known, new]).astype(np.int32)
        self.inputs_ = with_random_rows(np.asarray(self.inputs_), new + FIRST_BUCKET_NUMBER, self.seed)
        table = np.zeros(n + self.fitted_["bucket"], np.int32)
        table[:n], table[n + self.buckets_] = np.arange(n), n + np.arange(len(self.buckets_))
        for start in range(0, len(rows), 1 << 22):
            rows[start : start + (1 << 22)] = table[rows[start : start + (1 << 22)]]
        self._changed()

    def _start(self, data: Labelled) -> None:
        """Choose the words and the labels, and give them fresh rows."""
        settings, corpus = self._settings(), data.corpus
        fitted = {
            name: checked(name, getattr(self, name)) for name in ("loss", "word_ngrams", "min_n", "max_n", "bucket")
        }
        if 0 < fitted["max_n"] < fitted["min_n"] or (fitted["min_n"] and not fitted["max_n"]):
            raise SettingError("max_n", f"is under the shortest n-gram, {self.min_n}; raise it, or make both 0")
        if not isinstance(self.label_prefix, str) or self.label_prefix.split() != [self.label_prefix]:
            raise SettingError("label_prefix", f"must be a string without spaces, not {self.label_prefix!r}")
        fitted["bucket"] *= fitted["max_n"] > 0 or fitted["word_ngrams"] > 1
        counts = np.bincount(data.label_ids, minlength=len(data.names))
        labels = np.argsort(-counts, kind="stable")[
            : np.count_nonzero(counts >= max(checked("min_count_label", self.min_count_label), 1))
        ]
        if len(labels) < (1 if self.loss == "ova" else 2):
            raise ValueError(
                f"a classifier needs at least two labels, and these texts have {len(labels)} that are frequent enough"
            )
        start = load(self.pretrained) if is_path(self.pretrained) else self.pretrained
        start = getattr(start, "wv", start)
        if start is not None and getattr(start, "vector_size", None) != settings.vector_size:
            raise SettingError(
                "dim", f"must be that of the pretrained vectors, {getattr(start, 'vector_size', start)!r:.40}"
            )
        ids = np.argsort(-corpus.counts, kind="stable")
        ids = ids[corpus.counts[ids] >= checked("min_count", self.min_count)]
        words = dict(zip(corpus.encoder.keys(ids), corpus.counts[ids].tolist(), strict=True))
        words |= {key: 1 for key in getattr(start, "index_to_key", ()) if key not in words and isinstance(key, str)}
        self.words_ = [word for word in words if not word.startswith(self.label_prefix)]
        self.word_counts_, self.n_tokens_ = (
            np.array([words[word] for word in self.words_], np.int64),
            len(corpus.tokens),
        )
        self.labels_, self.label_counts_ = [data.names[label] for label in labels], counts[labels]
        self.inputs_ = with_random_rows(new_matrix(0, settings.vector_size), np.arange(len(self.words_)), settings.seed)
        if start is not None:
            known = [row for row, word in enumerate(self.words_) if word in start.key_to_index]
            self.inputs_[known] = start.vectors_of([self.words_[row] for row in known])
        self.outputs_, self.buckets_, self.pruned_ = (
            new_matrix(len(labels), settings.vector_size),
            np.zeros(0, np.int32),
            False,
        )
        self.fitted_, self.history, self.epochs_done = fitted | {"label_prefix": self.label_prefix}, [], 0

    def fit(self, X: Any, y: Any = None, **oversight: Any) -> "Classifier":
        """Learn from texts and their labels, or from a file of labelled text. `oversight` is as for `train`."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._changed()
        self._start(data := self._labelled(X, y))
        return self._run(data, oversight)

    def train(self, X: Any, y: Any = None, **oversight: Any) -> "Classifier":
        """Train on for `epochs` from the rate `lr`, with the same words and labels. This undoes quantisation.

        `oversight` is any of validation, patience, checkpoint, resume and progress.
        """
        self._check_fitted()
        data = self._labelled(X, y)
        if (unknown := self._label_numbers(data) < 0).any() and not self.min_count_label:
            raise ValueError(f"the model has no label {data.names[unknown.argmax()]!r}; to add labels, call fit")
        return self._run(data, oversight)

    def _run(self, data: Labelled, oversight: dict[str, Any]) -> "Classifier":
        examples = self._examples(data, store=True)
        if len(examples.row_bounds) == 1:
            raise ValueError("there is no labelled text to train on")
        if oversight.get("validation") is not None:
            oversight["validation"] = self._examples(self._labelled(oversight["validation"]))
        Run(self, Passes(examples), Oversight(**oversight))()
        return self

    def held_out_loss(self, X: Any, y: Any = None) -> float:
        self._check_fitted()
        return copy.copy(self)._mean_loss(self._examples(self._labelled(X, y)))

    def _hidden(self, lines: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Each line's pooled row, and the bounds of the rows that went into it."""
        ids, bounds = self._features.of(lines)
        table = self._table if isinstance(self.inputs_, Quantized) else self.inputs_
        return pool(table, ids, bounds, "mean of all", padding=-1, threaded=False), bounds

    def _map(self, function: Callable[[bytes], T], blocks: Iterable[bytes]) -> list[T]:
        """On all threads, in batches whose scores stay in the cache. There is at least one, which may be empty."""
        self._check_fitted()

        def batches() -> Iterator[bytes]:
            for block in blocks:
                lines = BATCH_SCORES // len(self.labels_) if self.fitted_["loss"] != "hs" else BATCH_SCORES
                size, start = min(BATCH_BYTES, lines * len(block) // block.count(b"\n")), 0
                while start < len(block):
                    yield block[start : (start := block.find(b"\n", start + size) + 1 or len(block))]

        self._ranker, self._features  # noqa: B018  # made here, once for all threads
        return list(map_in_order(function, batches(), thread_count(self.threads))) or [function(b"")]

    def _best(self, lines: bytes, k: int, threshold: float, like_fasttext: bool) -> tuple[np.ndarray, np.ndarray]:
        hidden, bounds = self._hidden(lines)
        labels, chances = self._ranker.best(hidden, k, threshold, like_fasttext)
        if like_fasttext:  # it gives no label to a line in which it knows nothing
            labels[bounds[1:] == bounds[:-1]] = -1
        return labels, chances

    def _rank(
        self, blocks: Iterable[bytes], k: int, threshold: float, like_fasttext: bool = False
    ) -> tuple[np.ndarray, ...]:
        k = self._checked_k(k)
        found = self._map(lambda lines: self._best(lines, k, threshold, like_fasttext), blocks)
        return tuple(np.concatenate(parts) for parts in zip(*found, strict=True))

    def _checked_k(self, k: int) -> int:
        self._check_fitted()
        if k < 1 and k != -1:
            raise ValueError(f"k needs to be 1 or higher, or -1 for all labels, not {k}")
        return len(self.labels_) if k == -1 else k

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """Each text's likeliest label."""
        labels = self._rank(text_blocks(X), 1, 0.0)[0][:, 0]
        if labels.min(initial=0) < 0:
            raise FloatingPointError("the model's weights are not finite")
        return self._label_array()[labels]

    def predict_top(self, X: Iterable[Any], k: int = 1, threshold: float = 0.0) -> list[list[tuple[Any, float]]]:
        """For each text, up to k (label, probability) pairs that reach the threshold; for -1, all that do."""
        labels, chances = (part.tolist() for part in self._rank(text_blocks(X), k, threshold))
        return [
            [(self.labels_[label], chance) for label, chance in zip(*row, strict=True) if label >= 0]
            for row in zip(labels, chances, strict=True)
        ]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """A column for each of `classes_`. With the losses ova and ns, each is a probability of its own."""
        parts = self._map(lambda lines: self._ranker.probabilities(self._hidden(lines)[0]), text_blocks(X))
        return np.concatenate(parts)[:, self._class_order()]

    def sentence_vectors(self, X: Iterable[Any]) -> np.ndarray:
        return np.concatenate(self._map(lambda lines: self._hidden(lines)[0], text_blocks(X)))

    def evaluate(
        self, X: Any, y: Any = None, k: int = 1, threshold: float = 0.0, *, like_fasttext: bool = False
    ) -> metrics.Scores:
        """Precision and recall at k. A label that the model lacks counts as missed; fastText ignores it."""
        data = self._labelled(X, y)
        labels, chances = self._rank(data.blocks, k, threshold, like_fasttext)
        numbers, names = self._label_numbers(data), list(self.labels_)
        if not like_fasttext:
            names += [name for name, number in zip(data.names, numbers, strict=True) if number < 0]
            numbers[numbers < 0] = np.arange(len(self.labels_), len(names))
        true = numbers[data.label_ids]
        sizes = np.diff(np.append(0, np.cumsum(true >= 0))[data.bounds])
        texts = (sizes > 0) | (not data.only_labelled)
        return metrics.compare(names, true[true >= 0], np.cumsum([0, *sizes[texts]]), labels[texts], chances[texts])

    def score(self, X: Any, y: Any = None) -> float:
        """How often the likeliest label is right: the accuracy, or with several labels a text, precision at 1."""
        return self.evaluate(X, y).overall["precision"]

    def prune(self, cutoff: int) -> "Classifier":
        """Keep the end-of-line word and the longest input rows, `cutoff` in all (Joulin et al. 2016)."""
        self._check_fitted()
        n, lengths = len(self.words_), search.norms(self.inputs_)
        if END_OF_LINE in self.words_:
            lengths[self.words_.index(END_OF_LINE)] = np.inf
        kept = np.sort(np.argsort(-lengths, kind="stable")[: checked("cutoff", cutoff) or None])
        words, buckets = kept[kept < n], kept[kept >= n] - n
        self.words_, self.word_counts_ = [self.words_[row] for row in words.tolist()], self.word_counts_[words]
        self.buckets_ = buckets.astype(np.int32) if self.buckets_ is None else self.buckets_[buckets]
        self.inputs_, self.pruned_ = self.inputs_[kept], True
        self._changed()
        return self

    def quantize(
        self, dsub: int = 2, cutoff: int = 0, norms: bool = True, retrain: Any = None, outputs: bool = False
    ) -> "Classifier":
        """Shrink the model in place, to a byte for every `dsub` input weights, and `outputs` if asked.

        `cutoff` first prunes it, and `retrain` is labelled text on which it then trains again.
        """
        self._check_fitted()
        checked("dsub", dsub)
        data = None if retrain is None else self._labelled(retrain)
        if checked("cutoff", cutoff):
            self.prune(cutoff)
        if data is not None:
            self._run(data, {})
        self.inputs_ = quantize(self.inputs_, dsub, norms, zero_first=self.buckets_ is not None and not self.pruned_)
        self.outputs_ = quantize(self.outputs_, 2, norms) if outputs else self.outputs_
        self._changed()
        return self
