# What __init__.py imports on first use.
from w2v import counts, downloader, fasttext, models, text, utils
from w2v.corpus.contexts import contexts, dependency_pairs, read_conllu
from w2v.corpus.labelled_texts import read_labelled
from w2v.corpus.sessions import Sessions
from w2v.corpus.weighted import Weighted
from w2v.evaluation.alignment import align, neighbour_overlap, shifts
from w2v.evaluation.associations import axis_score, weat
from w2v.evaluation.changes import Changes, WordChange
from w2v.evaluation.links import evaluate_links
from w2v.evaluation.node_labels import evaluate_nodes
from w2v.evaluation.recommendations import evaluate_recommendations
from w2v.evaluation.resamples import ResampledPair, Resamples
from w2v.evaluation.scores import evaluate, mean_score
from w2v.graphs.graph_reader import read_graph
from w2v.graphs.held_out_edges import split_edges
from w2v.graphs.walks import Walks
from w2v.models import (
    LSA,
    ApproximateIndex,
    Brown,
    Classifier,
    Contextual,
    ContextualAverage,
    DependencyModel,
    Doc2Vec,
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
    TaggedDocument,
    TextFiles,
    Word2Vec,
    load,
)
from w2v.patching import patch, unpatch
from w2v.plots import plot, plot_loss
from w2v.plots.estimates import plot_change, plot_intervals
from w2v.records.logs import read_features
from w2v.text.opening import encode
from w2v.vectors.embedding import Embedding, EmbeddingBag, Tokenizer
from w2v.vectors.filters import KeyFilter
from w2v.workflows.autotune import autotune
from w2v.workflows.change import change
from w2v.workflows.document_search import Documents
from w2v.workflows.labelling import classify_table
from w2v.workflows.resampling import resample, resample_pair
from w2v.workflows.sentence_vectors import SentenceVectors
from w2v.workflows.shard_scoring import classify_shards
from w2v.workflows.train import train
from w2v.workflows.tune import tune
from w2v.workflows.tune_sessions import tune_recommendations

__version__: str
__all__ = [
    "LSA",
    "ApproximateIndex",
    "Brown",
    "Changes",
    "Classifier",
    "Contextual",
    "ContextualAverage",
    "DependencyModel",
    "Doc2Vec",
    "Documents",
    "Embedding",
    "EmbeddingBag",
    "EncodedCorpus",
    "FastText",
    "FrozenPhrases",
    "GloVe",
    "KeyFilter",
    "KeyedVectors",
    "LineSentence",
    "OneHot",
    "PairModel",
    "Phrases",
    "PpmiSvd",
    "RandomVectors",
    "ResampledPair",
    "Resamples",
    "SentenceVectors",
    "Sessions",
    "TaggedDocument",
    "TextFiles",
    "Tokenizer",
    "Walks",
    "Weighted",
    "Word2Vec",
    "WordChange",
    "align",
    "autotune",
    "axis_score",
    "change",
    "classify_shards",
    "classify_table",
    "contexts",
    "counts",
    "dependency_pairs",
    "downloader",
    "encode",
    "evaluate",
    "evaluate_links",
    "evaluate_nodes",
    "evaluate_recommendations",
    "fasttext",
    "load",
    "mean_score",
    "models",
    "neighbour_overlap",
    "patch",
    "plot",
    "plot_change",
    "plot_intervals",
    "plot_loss",
    "read_conllu",
    "read_features",
    "read_graph",
    "read_labelled",
    "resample",
    "resample_pair",
    "shifts",
    "split_edges",
    "text",
    "train",
    "tune",
    "tune_recommendations",
    "unpatch",
    "utils",
    "weat",
]
