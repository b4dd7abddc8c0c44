# What __init__.py imports on first use.
from w2v import counts, fasttext, models, text, utils
from w2v.corpus.contexts import contexts, dependency_pairs, read_conllu
from w2v.corpus.labelled import read_labelled
from w2v.corpus.weighted import Weighted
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
    load,
)
from w2v.models.corpora import encode
from w2v.models.recipes import train
from w2v.models.sentences import SentenceVectors
from w2v.models.tuning import autotune
from w2v.models.vector_tuning import tune
from w2v.plots import plot, plot_loss
from w2v.vectors.alignment import align, neighbour_overlap, shifts
from w2v.vectors.embedding import Embedding, EmbeddingBag, Tokenizer
from w2v.vectors.judging import evaluate, mean_score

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
