"""The `fasttext` package's arguments: their names, their defaults and their constants."""

from enum import Enum
from types import SimpleNamespace
from typing import Any

from w2v.corpus.labelled_texts import LABEL_PREFIX


class _Constant(Enum):
    def __int__(self) -> int:
        return int(self.value)


class loss_name(_Constant):
    hs = 1
    ns = 2
    softmax = 3
    ova = 4


class model_name(_Constant):
    cbow = 1
    skipgram = 2
    supervised = 3


# In the order in which they may be given without names.
UNSUPERVISED: dict[str, Any] = {
    "input": None,
    "model": "skipgram",
    "lr": 0.05,
    "dim": 100,
    "ws": 5,
    "epoch": 5,
    "minCount": 5,
    "minCountLabel": 0,
    "minn": 3,
    "maxn": 6,
    "neg": 5,
    "wordNgrams": 1,
    "loss": "ns",
    "bucket": 2_000_000,
    "thread": -1,
    "lrUpdateRate": 100,
    "t": 1e-4,
    "label": LABEL_PREFIX,
    "verbose": 2,
    "pretrainedVectors": "",
    "seed": 0,
}
AUTOTUNE: dict[str, Any] = {
    "autotuneValidationFile": "",
    "autotuneMetric": "f1",
    "autotunePredictions": 1,
    "autotuneDuration": 300,
    "autotuneModelSize": "",
}
SUPERVISED = {name: value for name, value in UNSUPERVISED.items() if name != "model"}
SUPERVISED |= {"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax"} | AUTOTUNE
_FOR_SAVING = {
    "output": "",
    "saveOutput": False,
    "cutoff": 0,
    "dsub": 2,
    "qnorm": False,
    "qout": False,
    "retrain": False,
}

MODEL_ATTRIBUTES = tuple(name for name in UNSUPERVISED if name not in ("input", "model", "seed"))
"""The arguments that are attributes of a model."""


class Args(SimpleNamespace):
    """All the arguments as attributes, as `model.f.getArgs()` returns them."""

    def __init__(self, **values: Any) -> None:
        constants = {"input": "", "model": model_name.skipgram, "loss": loss_name.ns}
        super().__init__(**UNSUPERVISED | AUTOTUNE | _FOR_SAVING | constants | values)

    def setManual(self, name: str) -> None:
        """Do nothing: autotune leaves alone the arguments that `train_supervised` was given."""
