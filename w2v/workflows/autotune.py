"""`w2v.autotune`: searching a classifier's settings against validation texts, as fastText's autotune does."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from numpy.typing import ArrayLike

from w2v.corpus.labelled_texts import Labelled, LabelledInput
from w2v.models.classifier.classifier import Classifier
from w2v.models.classifier.metrics import Scores
from w2v.progress import Progress
from w2v.workflows.catalogue import Space, Span
from w2v.workflows.tuning_search import Search, TrialSettings, search

CLASSIFIER_SPACE: Space = {
    "lr": (0.02, 2.0),
    "epochs": (2, 100),
    "dim": (8, 200),
    "word_ngrams": [1, 2, 3],
    "min_n": [0, 2, 3],
}
MAX_N_OVER_MIN_N = 3

SIZE_UNITS = {"": 1, "k": 1000, "m": 1000**2, "g": 1000**3}
SIZE_PATTERN = re.compile(r"(?P<number>\d+(?:\.\d+)?)\s*(?P<unit>[kmg]?)b?")
METRIC_PATTERN = re.compile(
    r"(?:f1|(?P<curve>precisionAtRecall|recallAtPrecision):(?P<percent>\d+(?:\.\d+)?))(?::(?P<label>.+))?"
)

# The parts of an .ftz file, in bytes.
HEADER_BYTES = 256
FLOAT_BYTES = 4
ENTRY_BYTES = 10  # what the dictionary adds to a word's or label's spelling: an end mark, a count and a type
NGRAM_BYTES = 8  # where a bucket that survived pruning now lies
NORM_BYTES = 1
USUAL_SPELLING_BYTES = 10  # a first guess at what a word takes more than an n-gram
CENTROIDS = 256
MOST_LABELS_UNQUANTISED = 512  # for so few, the centroids would take more room than they save


def parse_size(size: int | str) -> int:
    """Return the bytes that a number, or a string such as 2M, stands for."""
    match = SIZE_PATTERN.fullmatch(str(size).strip().lower())
    if not match:
        raise ValueError(f"a size is a number of bytes, or one such as 500K or 2M, not {size!r}")
    return int(float(match["number"]) * SIZE_UNITS[match["unit"]])


@dataclass(frozen=True)
class _Metric:
    """What to maximise: F1 or a point on the precision-recall curve, over all labels or for one."""

    curve: str | None
    level: float
    label: str | None
    label_prefix: str

    @classmethod
    def parse(cls, name: str, label_prefix: str) -> "_Metric":
        match = METRIC_PATTERN.fullmatch(name)
        if not match:
            raise ValueError(
                f"the metric is f1, precisionAtRecall:N or recallAtPrecision:N, then any :LABEL; not {name!r}"
            )
        level = float(match["percent"] or 0) / 100
        return cls(match["curve"], level, match["label"], label_prefix)

    def measure(self, scores: Scores) -> float:
        label = None
        if self.label is not None:
            labels_by_name = {str(each): each for each in scores.labels}
            name = self.label.removeprefix(self.label_prefix)
            if name not in labels_by_name:
                raise ValueError(f"the metric names the label {self.label!r}, which the texts do not have")
            label = labels_by_name[name]
        if self.curve == "precisionAtRecall":
            return scores.precision_at_recall(self.level, label)
        if self.curve == "recallAtPrecision":
            return scores.recall_at_precision(self.level, label)
        figures = scores.overall if label is None else scores.per_label[label]
        return figures["f1"]


def _spelling_bytes(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))


def _bytes_besides_inputs(model: Classifier, quantise_outputs: bool) -> int:
    """The part of a quantised file that pruning does not shrink."""
    codebook = CENTROIDS * FLOAT_BYTES * (model.dim + 1)  # the one more is for the norms
    n_labels = len(model.labels_)
    if quantise_outputs:
        codes = model.dim // 2 + 1
        outputs = codebook + n_labels * (codes + NORM_BYTES)
    else:
        outputs = n_labels * model.dim * FLOAT_BYTES
    labels = sum(_spelling_bytes(f"{model.label_prefix}{label}") + ENTRY_BYTES for label in model.labels_)
    return HEADER_BYTES + codebook + outputs + labels


def _shrink(model: Classifier, texts: Labelled, size: int, progress: Progress) -> bool:
    """Prune, retrain and quantise it into an .ftz of at most `size` bytes. Returns whether that could be done."""
    quantise_outputs = len(model.labels_) > MOST_LABELS_UNQUANTISED
    room = size - _bytes_besides_inputs(model, quantise_outputs)
    codes = (model.dim + 1) // 2
    row_bytes = codes + NORM_BYTES + NGRAM_BYTES
    cutoff = room // (row_bytes + USUAL_SPELLING_BYTES)
    while cutoff >= CENTROIDS:
        model.prune(cutoff)
        n_rows = len(model.predictor().inputs)
        # A word has an entry in the dictionary instead of an n-gram's bytes.
        word_bytes = sum(_spelling_bytes(word) + ENTRY_BYTES - NGRAM_BYTES for word in model.words_)
        if n_rows * row_bytes + word_bytes <= room:
            model.train(texts, progress=progress)
            model.quantize(outputs=quantise_outputs)
            return True
        cutoff = min(cutoff, n_rows) * 9 // 10
    return False


def _space_without(fixed: Iterable[str], model: Classifier) -> Space:
    left_out = set(fixed)
    unknown = left_out - model.get_params().keys()
    if unknown:
        raise ValueError(f"fixed is a list of the classifier's arguments, and {min(unknown)!r} is none")
    if model.pretrained is not None:
        left_out.add("dim")
    if "max_n" in left_out:  # which would follow from min_n
        left_out.add("min_n")
    return {name: span for name, span in CLASSIFIER_SPACE.items() if name not in left_out}


def _first_value(value: object, span: Span) -> object:
    """The classifier's own value if the span has it, and otherwise a range's nearest end or a list's first entry."""
    if isinstance(span, tuple):
        least, greatest = span
        return min(max(cast(float, value), least), greatest)
    return value if value in span else span[0]


def _with_max_n(settings: TrialSettings) -> TrialSettings:
    if "min_n" not in settings:
        return settings
    min_n = settings["min_n"]
    return settings | {"max_n": min_n + MAX_N_OVER_MIN_N if min_n else 0}


def autotune(
    model: Classifier,
    train: LabelledInput,
    validation: LabelledInput,
    seconds: float = 300,
    size: int | str | None = None,
    metric: str = "f1",
    k: int = 1,
    fixed: Iterable[str] = (),
    sample_weight: ArrayLike | None = None,
) -> Search[Classifier]:
    """Search a classifier's learning rate, epochs, dimension and n-grams for the best score on validation texts.

    This needs the `tune` extra.

    Parameters
    ----------
    model : Classifier
        Gives the first trial's settings, and all those that are not searched. It is not changed.
    train, validation : path, table or (texts, labels) tuple
        The labelled texts to learn from, and those to score on. What `read_labelled` returns will do too.
    seconds : float, default 300
        The time for all trials.
    size : int or str, optional
        Prune and quantise each model, so that its `.ftz` file has at most this many bytes, such as 500_000 or "2M".
    metric : str, default "f1"
        "f1", "precisionAtRecall:N" or "recallAtPrecision:N", with N in percent. ":LABEL" at the end scores one label.
    k : int, default 1
        How many labels are predicted for each validation text.
    fixed : iterable of str, default ()
        The names of the classifier's arguments that must keep their values.
    sample_weight : array-like, optional
        How much each text of `train` counts, as for `Classifier.fit`. The validation texts all count alike.

    Returns
    -------
    Search
        The best `model`, its `settings` and `score`, and the (settings, score) pairs of all the `trials`.

    Raises
    ------
    ValueError
        If `size`, `metric` or `fixed` is not understood, or no trial gave a model in time and of that size.

    Examples
    --------
    >>> found = w2v.autotune(w2v.Classifier(), "train.txt", "valid.txt", seconds=60, size="2M")  # doctest: +SKIP
    >>> found.model.predict(["a fine film"])  # doctest: +SKIP
    """
    goal = _Metric.parse(metric, model.label_prefix)
    most_bytes = None if size is None else parse_size(size)
    space = _space_without(fixed, model)
    own_settings = model.get_params()
    first = {name: _first_value(own_settings[name], span) for name, span in space.items()}
    training_texts = model.as_labelled(train).with_weights(sample_weight).without_weightless()
    validation_texts = model.as_labelled(validation)

    def attempt(settings: TrialSettings, progress: Progress) -> tuple[Classifier, float] | None:
        candidate = copy.copy(model).set_params(**settings)
        candidate.fit(training_texts, progress=progress)
        if most_bytes is not None and not _shrink(candidate, training_texts, most_bytes, progress):
            return None
        return candidate, goal.measure(candidate.evaluate(validation_texts, k=k))

    return search(attempt, space, first, seconds, complete=_with_max_n)
