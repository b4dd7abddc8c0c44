"""Writing a model or its vectors in a named format."""

import os
from typing import IO, Any

from w2v.files import PathLike, suffix_of
from w2v.models.brown import Brown
from w2v.models.classifier.classifier import Classifier
from w2v.models.fasttext import save_facebook_model
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.subword import FastTextKeyedVectors

_SUFFIXES = {".w2v": "w2v", ".model": "w2v", ".kv": "w2v", ".bin": "binary", ".ftz": "fasttext"}


def choose_format(model: Any, path: PathLike, name: str | None) -> str:
    """The named format, or the one that the suffix implies, if it can hold the model."""
    labelled, asked = isinstance(model, Classifier), name
    name = name or (_SUFFIXES | {".bin": "fasttext"} if labelled else _SUFFIXES).get(suffix_of(path), "text")
    name = "paths" if name == "text" and not asked and os.fspath(path).endswith("paths") else name
    if name == "paths" and not isinstance(model, Brown):
        raise ValueError("only Brown clusters can be written as paths")
    if labelled:
        return name
    if name == "fasttext" and not isinstance(getattr(model, "wv", model), FastTextKeyedVectors):
        raise ValueError("only a classifier, or vectors with subwords, can be written in fastText's format")
    if name != "w2v" and not isinstance(getattr(model, "wv", model), KeyedVectors):
        raise ValueError(f"{type(model).__name__} has no vectors, and can be written only as .w2v")
    return name


def save_as(model: Any, target: PathLike | IO[bytes], name: str) -> None:
    if name == "w2v":
        model.save(target)
    elif name == "paths":
        model.save_paths(target)
    elif name == "fasttext":
        save_facebook_model(model, target)
    else:
        getattr(model, "wv", model).save_word2vec_format(target, binary=name == "binary", write_header=name != "glove")
