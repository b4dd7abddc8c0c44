"""The models that can be asked for by name. To add one, export its class from `w2v.models` and give it an entry here.

This module imports no NumPy, so that the command can list the names and still start quickly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from w2v.settings import SettingError

Span: TypeAlias = tuple[float, float] | Sequence[object]
"""The values to try for one setting: a (least, greatest) tuple, which is searched on a log scale, or a list."""

Space: TypeAlias = Mapping[str, Span]
"""The span of each setting to search."""


@dataclass(frozen=True)
class ModelKind:
    """What training and tuning need to know of a named model."""

    class_name: str
    """Its class in `w2v.models`."""
    subword_class_name: str | None = None
    """The class to use with subwords, if it can have them."""
    implied: Mapping[str, int] = field(default_factory=dict)
    """The settings that the name stands for."""
    usual: Mapping[str, float] = field(default_factory=dict)
    """Its own defaults, where those of its class do not suit it."""
    space: Space = field(default_factory=dict)
    """What `w2v.tune` searches by default."""
    takes_weights: bool = True
    """False if weights must be refused before the corpus is read."""
    reads_pairs: bool = False
    """Whether it learns from pairs, whose two sides are counted apart and hold no phrases."""
    reads_parses: bool = False
    """Whether its corpus is CoNLL-U files, which it reads itself."""


_PREDICTION_SPACE: Space = {
    "alpha": (0.01, 0.2),
    "epochs": (2, 60),
    "negative": (2, 20),
    "ns_exponent": [-0.5, 0.0, 0.25, 0.5, 0.75, 1.0],
}
_WINDOW_SPACE: Space = {"window": (1, 20), "sample": (1e-5, 0.1)}
_WORD2VEC_SPACE: Space = {**_PREDICTION_SPACE, **_WINDOW_SPACE}
_GLOVE_SPACE: Space = {**_WINDOW_SPACE, "alpha": (0.01, 0.3), "epochs": (5, 60), "x_max": (1.0, 200.0)}
_PPMI_SPACE: Space = {
    **_WINDOW_SPACE,
    "shift": (1.0, 10.0),
    "smoothing": [0.5, 0.75, 1.0],
    "power": [0.0, 0.25, 0.5, 1.0],
}
_FOR_WALKS = {"vector_size": 128, "window": 5, "alpha": 0.05, "sample": 0, "min_count": 1, "sorted_vocab": 0}
"""docs/reference/graphs.md gives the evidence. Unsorted rows are in the graph's own order."""

MODELS: Mapping[str, ModelKind] = {
    "skipgram": ModelKind("Word2Vec", "FastText", implied={"sg": 1}, space=_WORD2VEC_SPACE),
    "cbow": ModelKind("Word2Vec", "FastText", implied={"sg": 0}, space=_WORD2VEC_SPACE),
    "structured": ModelKind("Word2Vec", "FastText", implied={"sg": 1, "structured": True}, space=_WORD2VEC_SPACE),
    "doc2vec": ModelKind("Doc2Vec", space=_WORD2VEC_SPACE),
    "node2vec": ModelKind("Word2Vec", "FastText", implied={"sg": 1}, usual=_FOR_WALKS, space=_WORD2VEC_SPACE),
    "glove": ModelKind("GloVe", space=_GLOVE_SPACE),
    "ppmi-svd": ModelKind("PpmiSvd", space=_PPMI_SPACE),
    "lsa": ModelKind("LSA"),
    "brown": ModelKind("Brown"),
    "pairs": ModelKind("PairModel", space=_PREDICTION_SPACE, reads_pairs=True),
    "dependency": ModelKind("DependencyModel", reads_pairs=True, reads_parses=True),
    "contextual": ModelKind("ContextualAverage", takes_weights=False),
    "random": ModelKind("RandomVectors"),
    "one-hot": ModelKind("OneHot"),
}

MODEL_NAMES = ("auto", *MODELS)
"""Every name that `w2v.train` takes."""


def kind_named(name: str) -> ModelKind:
    """Return the entry of a model other than "auto", or raise SettingError."""
    if name not in MODELS:
        raise SettingError("model", f"must be one of {', '.join(MODEL_NAMES)}; not {name!r}")
    return MODELS[name]
