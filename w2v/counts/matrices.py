"""Count matrices of any corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import names_of
from w2v.corpus.vocabulary import select_words
from w2v.counts import rows
from w2v.counts.labelled_array import LabelledArray
from w2v.settings import LIMITS, checked
from w2v.text.opening import as_source
from w2v.threads import available_cores


def _tokens(given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str):
        raise TypeError(f"expected a list of tokens, not the string {given!r:.60}; tokenise it first")
    return list(given)


def _read(source: Any, min_count: int, vocabulary: Iterable[Any] | None) -> tuple[Corpus, np.ndarray, list[Any]]:
    encoded, bounds = encode_documents(source, available_cores())
    if vocabulary is not None:
        return encoded, bounds, list(dict.fromkeys(_tokens(vocabulary)))
    encoded.check_floor(checked("min_count", min_count))
    return encoded, bounds, select_words(encoded.counts, encoded.encoder.keys, min_count).keys


def bag_of_words(tokens: Iterable[Any]) -> Counter[Any]:
    """How often one document has each word."""
    return Counter(_tokens(tokens))


def one_hot(vocabulary: Iterable[Any], drop_first: bool = False) -> LabelledArray:
    """A row for each of k words, with k columns; or with k - 1, where the first word's row is all zeros."""
    keys = list(dict.fromkeys(_tokens(vocabulary)))
    return LabelledArray(
        sparse.csr_array(sparse.eye(len(keys), dtype=np.float32))[:, int(drop_first) :], keys, keys[drop_first:]
    )


def term_document(
    corpus: Any, min_count: int = 1, vocabulary: Iterable[Any] | None = None, names: Sequence[Any] | None = None
) -> LabelledArray:
    """A row for each word, from the most frequent, and a column for each line or token list.

    The columns are labelled with `names`, a prepared corpus's names, or their numbers.
    """
    source = as_source(corpus, keep_documents=True)
    encoded, bounds, keys = _read(source, min_count, vocabulary)
    counts = rows.stacked(rows.document_rows(encoded, bounds, keys, available_cores()), len(keys), np.int64)
    return LabelledArray(counts.T, keys, (names_of(source) or range(len(bounds) - 1)) if names is None else list(names))


def cooccurrence(
    corpus: Any,
    window: int | str = 5,
    min_count: int = 1,
    vocabulary: Iterable[Any] | None = None,
    weighting: str = "flat",
    once_per_sentence: bool = False,
) -> LabelledArray:
    """How often two different words stand within `window` of each other, or with "all" in one sentence.

    Each unordered pair of places counts once, and the cells (a, b) and (b, a) both hold that count. At the distance d
    it counts 1, or by `weighting` 1 / d ("harmonic") or 1 - (d - 1) / window ("linear").
    """
    if once_per_sentence and (window != "all" or weighting != "flat"):
        raise ValueError('once_per_sentence needs window="all", and no weighting')
    reach = int(LIMITS["window"][1]) if window == "all" else checked("window", window)
    (encoded, bounds, keys), threads = _read(as_source(corpus), min_count, vocabulary), available_cores()
    if once_per_sentence:
        present = rows.stacked(rows.document_rows(encoded, bounds, keys, threads), len(keys), np.int64).sign()
        upper = sparse.triu(present.T @ present, 1)
        return LabelledArray(sparse.csr_array(upper + upper.T), keys, keys)
    weights = rows.distance_weights(reach, weighting, encoded.longest)
    counted = rows.neighbour_rows(rows.as_words(encoded, keys), len(keys), weights, weights, threads)
    return LabelledArray(rows.stacked(counted, len(keys), np.int64 if weighting == "flat" else np.float64), keys, keys)
