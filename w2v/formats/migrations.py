"""Bringing what earlier releases and other programs saved up to today's schemas.

A field that only needs a default gets it from its schema. gensim's and fastText's files are put into the terms of
format version 1 by their readers, and then come this way too.
"""

from collections.abc import Callable

import numpy as np

from w2v.formats.fields import Fields
from w2v.formats.native import Saved

Migration = Callable[[Fields], None]


def _terms_from_vectors(values: Fields) -> None:
    """Before `terms` was saved, the terms were the keys of `wv`."""
    if "terms" in values or "wv" not in values:
        return
    vectors = values["wv"]
    keys = vectors.state["index_to_key"] if isinstance(vectors, Saved) else vectors.index_to_key
    values["terms"] = list(keys)


_MIGRATIONS: dict[str, Migration] = {
    "Brown": _terms_from_vectors,
    "LSA": _terms_from_vectors,
}


def migrated(kind: str, values: Fields) -> Fields:
    """Return the values of a saved object as today's w2v would have saved them."""
    values = dict(values)
    if kind in _MIGRATIONS:
        _MIGRATIONS[kind](values)
    return values


# Release 0.1.0 pickled an object's attributes, and not its fields.

_RELEASE_CACHES = (
    "_integer_keys",
    "_key_stamp",
    "_last_read",
    "_lookups_left",
    "_oversight",
    "_ranks",
    "_searches_left",
)


def _word_model_fields(values: Fields) -> None:
    values.pop("callbacks", None)
    values["init"] = values.pop("_init", None)
    values["freeze"] = values.pop("_freeze", False)


def _phrases_fields(values: Fields) -> None:
    counts = dict(vars(values["counts"]))
    table = counts["table"]
    counts["table"] = table.keys(np.arange(len(table)))
    values["counts"] = counts


def _frozen_phrases_fields(values: Fields) -> None:
    if "_phrasegrams" in values:
        values["phrasegrams"] = dict(values.pop("_phrasegrams"))


def _corpus_fields(values: Fields) -> None:
    corpus = values.pop("corpus")
    values["tokens"] = corpus.tokens
    values["keys"] = corpus.encoder.keys(np.arange(len(corpus.counts)))
    values["counts"] = corpus.counts
    values["n_sentences"] = corpus.n_sentences
    values["floor"] = corpus.floor
    values["weights"] = corpus.weights


_RELEASE_MIGRATIONS: dict[str, Migration] = {
    "Corpus": _corpus_fields,
    "FastText": _word_model_fields,
    "FrozenPhrases": _frozen_phrases_fields,
    "Phrases": _phrases_fields,
    "Word2Vec": _word_model_fields,
}


def fields_from_attributes(kind: str, attributes: Fields) -> Fields:
    """Return the fields of an object of which release 0.1.0 pickled these attributes."""
    values = {name: value for name, value in attributes.items() if name not in _RELEASE_CACHES}
    if kind in _RELEASE_MIGRATIONS:
        _RELEASE_MIGRATIONS[kind](values)
    return values
