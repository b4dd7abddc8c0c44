"""Very fast word2vec and fastText, with gensim's and fastText's interfaces.

`train` learns word vectors from text, `load` opens any file of vectors or any model, and `Classifier` labels texts.
`Word2Vec`, `FastText`, `KeyedVectors` and `Phrases` have gensim 4's interface, and `w2v.fasttext` has fastText's.
`patch` makes programs that import those libraries run on w2v.
"""

import importlib

from w2v import gensim_only, old_pickles

__version__ = "0.1.0"

_EXPORTS = {
    "w2v.corpus.contexts": ["contexts", "dependency_pairs", "read_conllu"],
    "w2v.corpus.labelled_texts": ["read_labelled"],
    "w2v.corpus.sessions": ["Sessions"],
    "w2v.corpus.weighted": ["Weighted"],
    "w2v.evaluation.alignment": ["align", "neighbour_overlap", "shifts"],
    "w2v.evaluation.associations": ["axis_score", "weat"],
    "w2v.evaluation.changes": ["Changes", "WordChange"],
    "w2v.evaluation.resamples": ["ResampledPair", "Resamples"],
    "w2v.evaluation.recommendations": ["evaluate_recommendations"],
    "w2v.evaluation.links": ["evaluate_links"],
    "w2v.evaluation.node_labels": ["evaluate_nodes"],
    "w2v.evaluation.scores": ["evaluate", "mean_score"],
    "w2v.graphs.graph_reader": ["read_graph"],
    "w2v.graphs.held_out_edges": ["split_edges"],
    "w2v.graphs.walks": ["Walks"],
    "w2v.models": [
        "LSA",
        "ApproximateIndex",
        "Brown",
        "Classifier",
        "Contextual",
        "ContextualAverage",
        "DependencyModel",
        "Doc2Vec",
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
        "TaggedDocument",
        "TextFiles",
        "Word2Vec",
        "load",
    ],
    "w2v.patching": ["patch", "unpatch"],
    "w2v.plots": ["plot", "plot_loss"],
    "w2v.plots.estimates": ["plot_change", "plot_intervals"],
    "w2v.records.logs": ["read_features"],
    "w2v.text.opening": ["encode"],
    "w2v.vectors.embedding": ["Embedding", "EmbeddingBag", "Tokenizer"],
    "w2v.vectors.filters": ["KeyFilter"],
    "w2v.workflows.autotune": ["autotune"],
    "w2v.workflows.change": ["change"],
    "w2v.workflows.document_search": ["Documents"],
    "w2v.workflows.labelling": ["classify_table"],
    "w2v.workflows.resampling": ["resample", "resample_pair"],
    "w2v.workflows.sentence_vectors": ["SentenceVectors"],
    "w2v.workflows.shard_scoring": ["classify_shards"],
    "w2v.workflows.train": ["train"],
    "w2v.workflows.tune": ["tune"],
    "w2v.workflows.tune_sessions": ["tune_recommendations"],
}
_SUBPACKAGES = ("counts", "downloader", "fasttext", "models", "text", "utils")
_IPYTHON_HOOKS = ("load_ipython_extension", "unload_ipython_extension")
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    """Import a name on first use, so that `w2v --help` does not wait for NumPy. Type checkers read __init__.pyi."""
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in _SUBPACKAGES:
        return importlib.import_module(f"w2v.{name}")
    if name in _IPYTHON_HOOKS:
        return getattr(importlib.import_module("w2v.patching"), name)
    raise gensim_only.missing_name(__name__, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", *_SUBPACKAGES]


old_pickles.install()
gensim_only.install()
