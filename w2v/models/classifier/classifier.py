"""fastText's text classifier (Joulin et al. 2017), with scikit-learn's conventions."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from w2v.corpus.collecting import Spool
from w2v.corpus.labelled_texts import LABEL_PREFIX, Labelled, read_labelled, read_prefixed, text_blocks
from w2v.corpus.subwords import END_OF_LINE
from w2v.estimator import Estimator, not_fitted
from w2v.files import PathLike, is_path
from w2v.formats.native import Saved
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.classifier import metrics
from w2v.models.classifier.predictor import Predictor
from w2v.models.classifier.predictor import Weights as FittedWeights
from w2v.progress import Progress
from w2v.records import format_of, is_frame
from w2v.settings import SettingError, Settings, checked
from w2v.threads import map_in_order, thread_count
from w2v.training import huffman
from w2v.training.epoch_data import Examples
from w2v.training.network import Network, Weights, writable
from w2v.training.passes import FixedPasses
from w2v.training.run import Run, RunOptions
from w2v.training.trainable import Trainable, measure_loss
from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.loading import load_vectors
from w2v.vectors.quantized import quantize
from w2v.vectors.subword import FIRST_BUCKET_NUMBER, FastTextKeyedVectors

T = TypeVar("T")
BATCH_BYTES, BATCH_SCORES = 1 << 16, 1 << 18
_SETTING_NAMES = {"vector_size": "dim", "alpha": "lr", "workers": "threads"}
_NOT_FITTED = "this Classifier has not been trained; call fit first"
_FITTED = (
    "words_",
    "word_counts_",
    "labels_",
    "label_counts_",
    "inputs_",
    "outputs_",
    "buckets_",
    "pruned_",
    "fitted_",
)


def _own_copy(weights: FittedWeights) -> np.ndarray:
    """Return the weights in new memory that can be trained."""
    n_rows, dim = weights.shape
    return new_matrix(n_rows, dim, np.asarray(weights))


class Classifier(Estimator, Trainable, kind="Classifier"):
    """A linear model over the mean of a text's word and n-gram rows.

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
    pretrained : vectors, a model or a path, optional
        Word vectors to start from. If they have a preparation, the classifier applies it to every text.
    label_prefix : str, default "__label__"
        What marks a token as a label.
    threads : int, default -1
        The number of threads, or -1 for all cores.
    seed : int, default 1
        Chooses the first weights and the draws.
    reproducible : bool, default False
        Whether several threads must give the same weights each time.
    """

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
    preparation: Callable[[str], list[str]] | None = None
    """That of the pretrained vectors. It turns each text into the tokens that the model knows."""
    unused_arguments: dict[str, float] | None = None
    """What a fastText file recorded that means nothing to a classifier, kept for writing such a file again."""

    _estimator_type = "classifier"
    _transient = ("_last_predictor", "_metadata_request", "pretrained", "total_train_time")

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
        self.pretrained = pretrained
        self.label_prefix = label_prefix
        self.threads = threads
        self.seed = seed
        self.reproducible = reproducible

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return "fitted_" in vars(self)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's metadata routing that `score` takes `sample_weight`, and whether it asks for it."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def set_score_request(self, *, sample_weight: bool | str | None) -> "Classifier":
        """Say whether scikit-learn's metadata routing passes `sample_weight` to `score`, or under which other name."""
        request = self.get_metadata_routing()
        request.score.add_request(param="sample_weight", alias=sample_weight)
        self._metadata_request = request  # the name under which scikit-learn's `clone` copies it
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        state.pop("_last_predictor", None)
        return state

    def _record(self, ignore: Iterable[str] = ()) -> Saved:
        if "fitted_" in vars(self):
            needed = sorted(set(ignore) & {*_FITTED, "n_tokens_"})
            if needed:
                raise ValueError(f"a classifier cannot be loaded without {needed[0]}, so it cannot be ignored")
            copy.copy(self)._check_whole()  # a copy has no tables from before the lists were edited
        return super()._record(ignore)

    def _from_state(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Classifier()) | {"history": [], "epochs_done": 0} | state)
        if "fitted_" in state:
            self._check_whole()
            if isinstance(self.outputs_, np.ndarray):  # fastText's files do not align their matrices
                self.outputs_ = np.require(self.outputs_, requirements="A")

    def _check_whole(self) -> None:
        """Raise `ValueError` if the fitted attributes contradict each other."""
        try:
            self.predictor().features.of(b"")
        except IndexError:
            raise ValueError(f"buckets_ must hold numbers under {self.fitted_['bucket']:,}") from None

    def _check_fitted(self) -> None:
        if "fitted_" not in vars(self):
            raise not_fitted(_NOT_FITTED)

    def predictor(self) -> Predictor:
        """Return the model as it is now. Its tables are kept until one of the fitted attributes is replaced."""
        state = vars(self)  # read once, since another thread may replace all of it
        if "fitted_" not in state:
            raise not_fitted(_NOT_FITTED)
        predictor: Predictor | None = state.get("_last_predictor")
        if predictor is None or not predictor.describes(state):
            predictor = Predictor.of(state.copy())
            predictor.check()
            state["_last_predictor"] = predictor
        return predictor

    _predictor = predictor  # TRANSITIONAL

    def _become(self, other: "Classifier") -> None:
        """Take over all of another classifier's attributes in one step, so that no thread sees a mixture."""
        self.__dict__ = other.__dict__

    def training_settings(self) -> Settings:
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
    def lend_network(self, writing: bool) -> Iterator[Network]:
        if writing:
            self.inputs_ = writable(self.inputs_)
            self.outputs_ = writable(self.outputs_)
        outputs, tree = Weights("outputs_", self.outputs_), self.fitted_["loss"] == "hs"
        try:
            yield Network(
                len(self.inputs_),
                self.label_counts_,
                Weights("inputs_", self.inputs_),
                outputs=None if tree else outputs,
                nodes=outputs if tree else None,
                tree=huffman.build_tree(self.label_counts_) if tree else None,
            )
        finally:
            vars(self).pop("_last_predictor", None)  # its `wv` holds sums of rows

    @property
    def wv(self) -> FastTextKeyedVectors:
        """The word vectors that the classifier has learnt."""
        return self.predictor().wv

    @property
    def classes_(self) -> np.ndarray:
        """The labels in sorted order, as the columns of `predict_proba` are."""
        predictor = self.predictor()
        return predictor.label_array()[predictor.class_order()]

    def as_labelled(self, X: Any, y: Any = None) -> Labelled:
        if y is not None:
            return Labelled.of(X, y)
        if isinstance(X, Labelled):
            return X
        if isinstance(X, tuple) and len(X) == 2 and not isinstance(X[0], str):
            return Labelled.of(*X)
        if not is_path(X) and not is_frame(X):
            raise TypeError("give texts and their labels, a path, a frame, or what w2v.read_labelled returns")
        if not self.label_prefix and "fitted_" in vars(self) and is_path(X) and format_of(X) == "text":
            return read_prefixed(X, "", known=self.labels_)
        return read_labelled(X, label_prefix=self.label_prefix)

    _labelled = as_labelled  # TRANSITIONAL

    def _prepared(self, data: Labelled) -> Labelled:
        predictor = self.predictor()
        return data.for_model(predictor.label_prefix, predictor.preparation)

    def _examples(self, data: Labelled, store: bool = False) -> Examples:
        """The prepared texts that have a known label. With `store`, buckets that have no row get one."""
        n, labels = len(self.words_), data.numbers_among(self.labels_)[data.label_ids]
        sizes = np.diff(np.append(0, np.cumsum(labels >= 0))[data.bounds])
        wanted = (sizes > 0) | (self.fitted_["loss"] == "ova" and not data.only_labelled)
        store = store and self.buckets_ is not None and not self.pruned_
        features, spool, lengths, done = (
            self.predictor().features_with(None) if store else self.predictor().features,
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

    def _meaning(self) -> dict[str, Any]:
        """Return the arguments that give the weights their meaning."""
        meaning = {
            name: checked(name, getattr(self, name)) for name in ("loss", "word_ngrams", "min_n", "max_n", "bucket")
        }
        if meaning["max_n"] < meaning["min_n"]:
            raise SettingError("max_n", f"is under the shortest n-gram, {self.min_n}; raise it, or make both 0")
        if not isinstance(self.label_prefix, str) or self.label_prefix.split() != [self.label_prefix]:
            raise SettingError("label_prefix", f"must be a string without spaces, not {self.label_prefix!r}")
        if meaning["max_n"] == 0 and meaning["word_ngrams"] == 1:
            meaning["bucket"] = 0
        elif meaning["bucket"] == 0:
            raise SettingError("bucket", "cannot be 0 with word or character n-grams, which would have no rows")
        return meaning | {"label_prefix": self.label_prefix, "dim": self.training_settings().vector_size}

    def _pretrained_vectors(self) -> KeyedVectors | None:
        if self.pretrained is None:
            return None
        if is_path(self.pretrained):
            vectors = load_vectors(self.pretrained)
        else:
            vectors = getattr(self.pretrained, "wv", self.pretrained)
        if not isinstance(vectors, KeyedVectors):
            raise SettingError("pretrained", f"needs vectors: a path, KeyedVectors or a model; not {vectors!r:.60}")
        if vectors.vector_size != self.dim:
            raise SettingError("dim", f"must be that of the pretrained vectors, {vectors.vector_size}")
        return vectors

    def _unfitted(self) -> "Classifier":
        """Return a copy with the same arguments and nothing learnt."""
        blank = copy.copy(self)
        for name in [*_FITTED, "n_tokens_", "preparation"]:
            vars(blank).pop(name, None)
        return blank

    def _start(self, data: Labelled, fewest_labels: int) -> Labelled:
        """Choose an unfitted model's words and labels, give them fresh rows, and return the prepared texts."""
        meaning = self._meaning()
        dim = meaning["dim"]
        counts = np.bincount(data.label_ids, minlength=len(data.names))
        n_labels = np.count_nonzero(counts >= max(checked("min_count_label", self.min_count_label), 1))
        if n_labels < fewest_labels:
            needed = "one label" if fewest_labels == 1 else "two labels"
            raise ValueError(
                f"a classifier needs at least {needed}, and these texts have {n_labels} that are frequent enough"
            )
        labels = np.argsort(-counts, kind="stable")[:n_labels]

        pretrained = self._pretrained_vectors()
        if pretrained is not None and pretrained.preparation is not None:
            self.preparation = pretrained.preparation
        data = data.for_model(self.label_prefix, self.preparation)
        corpus = data.corpus
        ids = np.argsort(-corpus.counts, kind="stable")
        ids = ids[corpus.counts[ids] >= checked("min_count", self.min_count)]
        words = dict(zip(corpus.encoder.keys(ids), corpus.counts[ids].tolist(), strict=True))
        if pretrained is not None:
            words |= {key: 1 for key in pretrained.index_to_key if key not in words and isinstance(key, str)}

        self.words_ = [word for word in words if not word.startswith(self.label_prefix)]
        self.word_counts_ = np.array([words[word] for word in self.words_], np.int64)
        self.n_tokens_ = len(corpus.tokens)
        self.labels_ = [data.names[label] for label in labels]
        self.label_counts_ = counts[labels]
        self.inputs_ = with_random_rows(new_matrix(0, dim), np.arange(len(self.words_)), self.training_settings().seed)
        if pretrained is not None:
            known = [row for row, word in enumerate(self.words_) if word in pretrained.key_to_index]
            self.inputs_[known] = pretrained.vectors_of([self.words_[row] for row in known])
        self.outputs_ = new_matrix(len(labels), dim)
        self.buckets_ = np.zeros(0, np.int32)
        self.pruned_ = False
        self.fitted_ = meaning
        self.history = []
        self.epochs_done = 0
        return data

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        validation: Any = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> "Classifier":
        """Learn from labelled texts, starting afresh.

        Parameters
        ----------
        X : texts, a path, a frame, a (texts, labels) tuple, or what `read_labelled` returns
            Texts are a list or a column, of strings or of token lists.
        y : list or column, optional
            With texts, the label or the list of labels of each.
        validation : optional
            Held-out texts, as a path, a tuple or what `read_labelled` returns. Their loss is recorded in `history`.
        patience : int, optional
            Stop when that loss has not fallen for this many epochs, and keep the best weights.
        checkpoint : path, optional
            Where the run is saved now and then.
        resume : bool, default False
            Whether to go on from the checkpoint.
        progress : callable, optional
            Is called with the epochs done and the size of one.

        Returns
        -------
        Classifier
            This classifier.
        """
        oversight = RunOptions(progress, validation, patience, checkpoint, resume)
        draft = self._unfitted()
        data = draft._start(draft.as_labelled(X, y), fewest_labels=1 if self.loss == "ova" else 2)
        return self._run(draft, data, oversight)

    def train(
        self,
        X: Any,
        y: Any = None,
        *,
        validation: Any = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> "Classifier":
        """Train on for `epochs` from the rate `lr`, with the same words and labels. This undoes quantisation.

        The parameters are those of `fit`.
        """
        self._check_fitted()
        oversight = RunOptions(progress, validation, patience, checkpoint, resume)
        params = self.get_params()
        for name, fitted in self.fitted_.items():
            if params[name] != fitted and not (name == "bucket" and fitted == 0):
                raise SettingError(name, f"was {fitted!r} when the model was fitted; to change it, call fit")
        data = self.as_labelled(X, y)
        unknown = data.numbers_among(self.labels_) < 0
        if unknown.any() and not self.min_count_label:
            raise ValueError(f"the model has no label {data.names[unknown.argmax()]!r}; to add labels, call fit")
        return self._run(copy.copy(self), self._prepared(data), oversight)

    def _run(self, draft: "Classifier", data: Labelled, oversight: RunOptions) -> "Classifier":
        """Become the draft, and train on prepared texts. If anything raises, become the former self again."""
        draft.training_settings()
        former = copy.copy(self)
        examples = draft._examples(data, store=True)
        if len(examples.row_bounds) == 1:
            raise ValueError("there is no labelled text to train on")
        held_out = None
        if oversight.validation is not None:
            held_out = draft._examples(draft._prepared(draft.as_labelled(oversight.validation)))
        if draft.buckets_ is None or draft.pruned_:  # otherwise making room for new buckets has copied it
            draft.inputs_ = _own_copy(draft.inputs_)
        draft.outputs_ = _own_copy(draft.outputs_)
        draft.history = list(draft.history)
        try:
            self._become(draft)
            if len(self.labels_) > 1 or self.fitted_["loss"] == "ova":  # a label that has no rival is always right
                Run(self, FixedPasses(examples), oversight, held_out).train()
        except BaseException:
            self._become(former)
            raise
        return self

    def held_out_loss(self, X: Any, y: Any = None) -> float:
        """Return the mean loss on labelled texts, which are given as to `fit`. The model does not change."""
        model = copy.copy(self)
        model._check_fitted()
        return measure_loss(model, model._examples(model._prepared(model.as_labelled(X, y))))

    def _map(self, predictor: Predictor, function: Callable[[bytes], T], blocks: Iterable[bytes]) -> list[T]:
        """On all threads, in batches whose scores stay in the cache. There is at least one, which may be empty."""
        lines = BATCH_SCORES if predictor.ranker.loss == "hs" else BATCH_SCORES // len(predictor.labels)

        def batches() -> Iterator[bytes]:
            for block in blocks:
                size, start = min(BATCH_BYTES, lines * len(block) // block.count(b"\n")), 0
                while start < len(block):
                    yield block[start : (start := block.find(b"\n", start + size) + 1 or len(block))]

        predictor.features.of(b"")  # made here, once for all threads
        threads = thread_count(self.threads) if predictor.preparation is None else 1  # preparing holds the GIL
        return list(map_in_order(function, batches(), threads)) or [function(b"")]

    def _rank(
        self, predictor: Predictor, blocks: Iterable[bytes], k: int, threshold: float, like_fasttext: bool = False
    ) -> tuple[np.ndarray, ...]:
        k = predictor.checked_k(k)
        found = self._map(predictor, lambda lines: predictor.best(lines, k, threshold, like_fasttext), blocks)
        return tuple(np.concatenate(parts) for parts in zip(*found, strict=True))

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """Each text's likeliest label."""
        predictor = self.predictor()
        labels = self._rank(predictor, text_blocks(X), 1, 0.0)[0][:, 0]
        if labels.min(initial=0) < 0:
            raise FloatingPointError("the model's weights are not finite")
        return predictor.label_array()[labels]

    def predict_top(self, X: Iterable[Any], k: int = 1, threshold: float = 0.0) -> list[list[tuple[Any, float]]]:
        """For each text, up to k (label, probability) pairs that reach the threshold; for -1, all that do."""
        predictor = self.predictor()
        labels, chances = (part.tolist() for part in self._rank(predictor, text_blocks(X), k, threshold))
        return [
            [(predictor.labels[label], chance) for label, chance in zip(*row, strict=True) if label >= 0]
            for row in zip(labels, chances, strict=True)
        ]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """A column for each of `classes_`. With the losses ova and ns, each is a probability of its own."""
        predictor = self.predictor()

        def probabilities(lines: bytes) -> np.ndarray:
            hidden, _ = predictor.hidden(lines)
            return predictor.ranker.probabilities(hidden)

        return np.concatenate(self._map(predictor, probabilities, text_blocks(X)))[:, predictor.class_order()]

    def sentence_vectors(self, X: Iterable[Any]) -> np.ndarray:
        """Each text's pooled row, from which its labels are predicted."""
        predictor = self.predictor()
        return np.concatenate(self._map(predictor, lambda lines: predictor.hidden(lines)[0], text_blocks(X)))

    def evaluate(
        self, X: Any, y: Any = None, k: int = 1, threshold: float = 0.0, *, like_fasttext: bool = False
    ) -> metrics.Scores:
        """Precision and recall at k. A label that the model lacks counts as missed; fastText ignores it."""
        predictor = self.predictor()
        data = self.as_labelled(X, y).for_model(predictor.label_prefix, None)
        labels, chances = self._rank(predictor, data.blocks, k, threshold, like_fasttext)
        numbers, names = data.numbers_among(predictor.labels), list(predictor.labels)
        if not like_fasttext:
            names += [name for name, number in zip(data.names, numbers, strict=True) if number < 0]
            numbers[numbers < 0] = np.arange(len(predictor.labels), len(names))
        true = numbers[data.label_ids]
        sizes = np.diff(np.append(0, np.cumsum(true >= 0))[data.bounds])
        texts = (sizes > 0) | (not data.only_labelled)
        if like_fasttext and not predictor.has_end_of_line:  # it also passes over a line in which it knows no word
            bounds = self._map(predictor, lambda lines: predictor.hidden(lines)[1], data.blocks)
            texts &= np.concatenate([np.diff(part) for part in bounds]) > 0
            true[~np.repeat(texts, np.diff(data.bounds))] = -1
        return metrics.compare(names, true[true >= 0], np.cumsum([0, *sizes[texts]]), labels[texts], chances[texts])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return how often the likeliest label is right: the accuracy or, with several labels a text, precision at 1.

        Parameters
        ----------
        X, y
            Labelled texts, as for `fit`.
        sample_weight : array-like, optional
            How much each text counts.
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

    def prune(self, cutoff: int) -> "Classifier":
        """Keep the end-of-line word and the longest input rows, `cutoff` in all (Joulin et al. 2016)."""
        self.predictor()
        n, lengths = len(self.words_), search.norms(self.inputs_)
        if END_OF_LINE in self.words_:
            lengths[self.words_.index(END_OF_LINE)] = np.inf
        kept = np.sort(np.argsort(-lengths, kind="stable")[: checked("cutoff", cutoff) or None])
        words, buckets = kept[kept < n], kept[kept >= n] - n
        draft = copy.copy(self)
        draft.words_ = [self.words_[row] for row in words.tolist()]
        draft.word_counts_ = self.word_counts_[words]
        draft.buckets_ = buckets.astype(np.int32) if self.buckets_ is None else self.buckets_[buckets]
        draft.inputs_ = self.inputs_[kept]
        draft.pruned_ = True
        self._become(draft)
        return self

    def quantize(
        self, dsub: int = 2, cutoff: int = 0, norms: bool = True, retrain: Any = None, outputs: bool = False
    ) -> "Classifier":
        """Shrink the model in place, to a byte for every `dsub` input weights, and `outputs` if asked.

        `cutoff` first prunes it, and `retrain` is labelled text on which it then trains again.
        """
        self.predictor()
        checked("dsub", dsub)
        data = None if retrain is None else self._prepared(self.as_labelled(retrain))
        draft = copy.copy(self)
        if checked("cutoff", cutoff):
            draft.prune(cutoff)
        if data is not None:
            draft._run(copy.copy(draft), data, RunOptions())
        draft.inputs_ = quantize(
            draft.inputs_, dsub, norms, zero_first=draft.buckets_ is not None and not draft.pruned_
        )
        if outputs:
            draft.outputs_ = quantize(draft.outputs_, 2, norms)
        self._become(draft)
        return self
