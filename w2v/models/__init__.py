"""What users hold, under gensim's import paths."""

import importlib
import pkgutil

from w2v.gensim_only import missing_name

_HOMES = {
    "LSA": "w2v.models.lsa",
    "ApproximateIndex": "w2v.vectors.approximate",
    "Brown": "w2v.models.brown",
    "Classifier": "w2v.models.classifier.classifier",
    "Contextual": "w2v.vectors.contextual",
    "ContextualAverage": "w2v.models.contextual_average",
    "DependencyModel": "w2v.models.pair_model",
    "Doc2Vec": "w2v.models.doc2vec",
    "EncodedCorpus": "w2v.text.encoded_corpus",
    "FastText": "w2v.models.fasttext",
    "FrozenPhrases": "w2v.models.phrases",
    "GloVe": "w2v.models.glove",
    "KeyedVectors": "w2v.models.keyedvectors",
    "LineSentence": "w2v.models.word2vec",
    "Model": "w2v.models.base",
    "OneHot": "w2v.models.baselines",
    "PairModel": "w2v.models.pair_model",
    "Phrases": "w2v.models.phrases",
    "PpmiSvd": "w2v.models.ppmi_svd",
    "RandomVectors": "w2v.models.baselines",
    "TaggedDocument": "w2v.models.doc2vec",
    "TextFiles": "w2v.corpus.text_files",
    "Word2Vec": "w2v.models.word2vec",
    "load": "w2v.models.loaded",
}
__all__ = sorted([*_HOMES, "callbacks"])


def __getattr__(name: str) -> object:
    """Import a name on first use, so that a program waits only for its own model. Type checkers read __init__.pyi."""
    if name in _HOMES:
        value = getattr(importlib.import_module(_HOMES[name]), name)
        globals()[name] = value
        return value
    if name in _submodules():  # programs written for gensim reach `models.word2vec` without importing it
        return importlib.import_module(f"{__name__}.{name}")
    raise missing_name(__name__, name)


def _submodules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def __dir__() -> list[str]:
    return sorted({*__all__, *_submodules()})
