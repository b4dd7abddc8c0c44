# What __init__.py imports on first use.
from collections.abc import Callable
from typing import Any, type_check_only

from w2v import counts, fasttext, models, text, utils
from w2v.corpus.contexts import contexts, dependency_pairs, read_conllu
from w2v.corpus.labelled_texts import read_labelled
from w2v.corpus.weighted import Weighted
from w2v.evaluation.alignment import align, neighbour_overlap, shifts
from w2v.evaluation.scores import evaluate, mean_score
from w2v.files import PathLike
from w2v.models import (
    LSA,
    ApproximateIndex,
    Brown,
    Classifier,
    Contextual,
    ContextualAverage,
    DependencyModel,
    EncodedCorpus,
    FastText,
    FrozenPhrases,
    GloVe,
    KeyedVectors,
    LineSentence,
    OneHot,
    PairModel,
    Phrases,
    PpmiSvd,
    RandomVectors,
    TextFiles,
    Word2Vec,
)
from w2v.plots import plot, plot_loss
from w2v.text.opening import encode
from w2v.vectors import FastTextKeyedVectors
from w2v.vectors.embedding import Embedding, EmbeddingBag, Tokenizer
from w2v.workflows.autotune import autotune
from w2v.workflows.sentence_vectors import SentenceVectors
from w2v.workflows.train import train
from w2v.workflows.tune import tune

@type_check_only
class Loaded(  # type: ignore[misc, override]
    FastTextKeyedVectors,
    FastText,
    Classifier,
    LSA,
    Brown,
    PairModel,
    Phrases,
    FrozenPhrases,
    EncodedCorpus,
    ApproximateIndex,
):
    """Whatever a file holds. Only its content tells which, so a type checker allows what any of them can do.

    A name that none of them has is still an error. `KeyedVectors.load` and its like give one exact type.
    """

    # The classes give these names different signatures.
    __getitem__: Callable[..., Any]
    quantize: Callable[..., Any]
    score: Callable[..., Any]
    train: Callable[..., Any]

def load(
    path: PathLike,
    mmap: str | None = None,
    *,
    limit: int | None = None,
    encoding: str = "utf-8",
    unicode_errors: str = "strict",
) -> Loaded:
    """Open any file of vectors, or any model of w2v, gensim 4 or fastText. The content tells which it is."""

__version__: str
__all__ = [
    "LSA",
    "ApproximateIndex",
    "Brown",
    "Classifier",
    "Contextual",
    "ContextualAverage",
    "DependencyModel",
    "Embedding",
    "EmbeddingBag",
    "EncodedCorpus",
    "FastText",
    "FrozenPhrases",
    "GloVe",
    "KeyedVectors",
    "LineSentence",
    "OneHot",
    "PairModel",
    "Phrases",
    "PpmiSvd",
    "RandomVectors",
    "SentenceVectors",
    "TextFiles",
    "Tokenizer",
    "Weighted",
    "Word2Vec",
    "align",
    "autotune",
    "contexts",
    "counts",
    "dependency_pairs",
    "encode",
    "evaluate",
    "fasttext",
    "load",
    "mean_score",
    "models",
    "neighbour_overlap",
    "plot",
    "plot_loss",
    "read_conllu",
    "read_labelled",
    "shifts",
    "text",
    "train",
    "tune",
    "utils",
]
