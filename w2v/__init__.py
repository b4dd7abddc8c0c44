"""Very fast word2vec and fastText, with gensim's and fastText's interfaces."""

import importlib
from typing import Any

__version__ = "0.1.0"
_HOMES = {
    "corpus.contexts": "contexts dependency_pairs read_conllu",
    "corpus.labelled_texts": "read_labelled",
    "corpus.weighted": "Weighted",
    "models": "LSA ApproximateIndex Brown Classifier Contextual ContextualAverage DependencyModel "
    "EncodedCorpus FastText FrozenPhrases GloVe KeyedVectors LineSentence OneHot PairModel Phrases PpmiSvd "
    "RandomVectors TextFiles Word2Vec load",
    "text.opening": "encode",
    "workflows.train": "train",
    "workflows.sentence_vectors": "SentenceVectors",
    "workflows.autotune": "autotune",
    "workflows.tune": "tune",
    "plots": "plot plot_loss",
    "evaluation.alignment": "align neighbour_overlap shifts",
    "vectors.embedding": "Embedding EmbeddingBag Tokenizer",
    "evaluation.scores": "evaluate mean_score",
}
_MODULES = "counts", "fasttext", "models", "text", "utils"
_NAMES = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_NAMES)


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that `w2v --help` does not wait for NumPy."""
    if name in _NAMES:
        return getattr(importlib.import_module(f"w2v.{_NAMES[name]}"), name)
    if name in _MODULES:
        return importlib.import_module(f"w2v.{name}")
    raise AttributeError(f"module 'w2v' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", *_MODULES]
