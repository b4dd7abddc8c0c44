"""The `fasttext` package's arguments: their names, their defaults and their constants."""

from dataclasses import dataclass, fields
from enum import Enum

from w2v.corpus.labelled_texts import LABEL_PREFIX
from w2v.files import PathLike
from w2v.settings import DECLARED, table

SETTINGS = table(
    DECLARED["alpha"].called("lr").defaulting_to(0.05),
    DECLARED["vector_size"].called("dim"),
    DECLARED["window"].called("ws"),
    DECLARED["epochs"].called("epoch"),
    DECLARED["min_count"].called("minCount"),
    DECLARED["min_count_label"].called("minCountLabel"),
    DECLARED["min_n"].called("minn"),
    DECLARED["max_n"].called("maxn"),
    DECLARED["negative"].called("neg"),
    DECLARED["word_ngrams"].called("wordNgrams"),
    DECLARED["loss"].defaulting_to("ns"),
    DECLARED["bucket"],
    DECLARED["workers"].called("thread").defaulting_to(-1),
    DECLARED["sample"].called("t").defaulting_to(1e-4),
    DECLARED["seed"].defaulting_to(0),
)
"""fastText's names for w2v's settings, with its defaults for word vectors."""

ALIASES = {
    "min_count": "minCount",
    "word_ngrams": "wordNgrams",
    "lr_update_rate": "lrUpdateRate",
    "label_prefix": "label",
    "pretrained_vectors": "pretrainedVectors",
}
"""The other spellings that the training functions accept."""

MODEL_ATTRIBUTES = (
    *(name for name in SETTINGS if name != "seed"),
    "lrUpdateRate",
    "label",
    "verbose",
    "pretrainedVectors",
)
"""The arguments that are attributes of a model."""


class _Constant(Enum):
    def __int__(self) -> int:
        return int(self.value)


class loss_name(_Constant):
    """The losses: hierarchical softmax, negative sampling, the full softmax and one-vs-all."""

    hs = 1
    ns = 2
    softmax = 3
    ova = 4


class model_name(_Constant):
    """The kinds of model: two of word vectors, and the classifier."""

    cbow = 1
    skipgram = 2
    supervised = 3


@dataclass
class Args:
    """All the arguments, as `model.f.getArgs()` returns them. The defaults are those for word vectors.

    Parameters
    ----------
    input, model, lr, dim, ws, epoch, minCount, minCountLabel, minn, maxn, neg, wordNgrams, loss, bucket
        As for `train_unsupervised`, but `model` and `loss` are constants.
    thread, lrUpdateRate, t, label, verbose, pretrainedVectors, seed
        As for `train_unsupervised`.
    autotuneValidationFile, autotuneMetric, autotunePredictions, autotuneDuration, autotuneModelSize
        As for `train_supervised`.
    cutoff, dsub, qnorm, qout, retrain
        As for a model's `quantize`.
    output, saveOutput
        The flags of the command line that say what to write.
    """

    input: PathLike = ""
    model: model_name = model_name.skipgram
    lr: float = 0.05
    dim: int = 100
    ws: int = 5
    epoch: int = 5
    minCount: int = 5
    minCountLabel: int = 0
    minn: int = 3
    maxn: int = 6
    neg: int = 5
    wordNgrams: int = 1
    loss: loss_name = loss_name.ns
    bucket: int = 2_000_000
    thread: int = -1
    lrUpdateRate: int = 100
    t: float = 1e-4
    label: str = LABEL_PREFIX
    verbose: int = 2
    pretrainedVectors: PathLike = ""
    seed: int = 0
    autotuneValidationFile: PathLike = ""
    autotuneMetric: str = "f1"
    autotunePredictions: int = 1
    autotuneDuration: float = 300
    autotuneModelSize: int | str = ""
    output: str = ""
    saveOutput: bool = False
    cutoff: int = 0
    dsub: int = 2
    qnorm: bool = False
    qout: bool = False
    retrain: bool = False

    def setManual(self, name: str) -> None:
        """Do nothing: autotune leaves alone the arguments that `train_supervised` was given.

        Parameters
        ----------
        name : str
            The argument that the original would mark as given.
        """


def values_of(args: Args) -> dict[str, object]:
    """Return each argument's value by its name."""
    return {field.name: getattr(args, field.name) for field in fields(args)}


def loss_called(name: str) -> loss_name:
    """Return the constant for a loss, or raise `ValueError`."""
    if name == "one-vs-all":
        return loss_name.ova
    if name not in loss_name.__members__:
        raise ValueError(f"Unrecognized loss name {name!r}; it is softmax, hs, ns or ova")
    return loss_name[name]
