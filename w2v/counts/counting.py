"""Count matrices of any corpus."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, TypeVar

import numpy as np
from scipy import sparse

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import names_of
from w2v.corpus.vocabulary import choose_vocabulary
from w2v.counts import rows
from w2v.counts.labelled_array import LabelledArray
from w2v.settings import WHOLE_SENTENCE, checked
from w2v.text.opening import as_source
from w2v.threads import available_cores

_Token = TypeVar("_Token", bound=Hashable)


def _token_list(tokens: Iterable[_Token]) -> list[_Token]:
    if isinstance(tokens, str):
        raise TypeError(f"expected a list of tokens, not the string {tokens!r:.60}; tokenise it first")
    return list(tokens)


def _distinct(tokens: Iterable[Hashable]) -> list[Hashable]:
    return list(dict.fromkeys(_token_list(tokens)))


def _words_to_count(corpus: Corpus, min_count: int, vocabulary: Iterable[Hashable] | None) -> Sequence[Hashable]:
    if vocabulary is not None:
        return _distinct(vocabulary)
    min_count = checked("min_count", min_count)
    return choose_vocabulary(corpus, min_count, keep_zero_counts=True, allow_empty=True).keys


def bag_of_words(tokens: Iterable[_Token]) -> Counter[_Token]:
    """Count how often one document has each word.

    Parameters
    ----------
    tokens : iterable
        The document's words.

    Returns
    -------
    collections.Counter
        Each word's count.

    Raises
    ------
    TypeError
        If `tokens` is a string, whose characters would be counted.
    """
    return Counter(_token_list(tokens))


def one_hot(vocabulary: Iterable[Hashable], drop_first: bool = False) -> LabelledArray:
    """Give each word a sparse row that is 1 in the word's own column and 0 elsewhere.

    Parameters
    ----------
    vocabulary : iterable
        The words. One that is repeated counts once.
    drop_first : bool, default False
        Leave out the first word's column, so that its row is all zeros.

    Returns
    -------
    LabelledArray
        k rows for k words, with k columns or k - 1.

    Raises
    ------
    TypeError
        If `vocabulary` is a string.
    """
    keys = _distinct(vocabulary)
    identity = sparse.csr_array(sparse.eye(len(keys), dtype=np.float32))
    first_column = 1 if drop_first else 0
    return LabelledArray(identity[:, first_column:], keys, keys[first_column:])


def term_document(
    corpus: AnyCorpus,
    min_count: int = 1,
    vocabulary: Iterable[Hashable] | None = None,
    names: Sequence[Hashable] | None = None,
) -> LabelledArray:
    """Count each word in each document.

    Parameters
    ----------
    corpus : path or corpus
        Anything that a model trains on. Each line, token list or row of a table is a document.
    min_count : int, default 1
        Leave out words that occur less often in the whole corpus.
    vocabulary : iterable, optional
        The words to count, in this order, whatever their counts. By default all, from the most frequent.
    names : sequence, optional
        A label for each document. By default a prepared corpus's names, or else the documents' numbers.

    Returns
    -------
    LabelledArray
        A sparse matrix of integers, with a row for each word and a column for each document.

    Raises
    ------
    ValueError
        If the corpus has weights, or there are not as many `names` as documents.

    Examples
    --------
    >>> term_document([["a", "b", "a"], ["b"]], vocabulary=["a", "b"]).toarray()
    array([[2, 0],
           [1, 1]])
    """
    threads = available_cores()
    source = as_source(corpus, keep_documents=True)
    encoded, bounds = encode_documents(source, threads)
    keys = _words_to_count(encoded, min_count, vocabulary)
    counts = rows.document_counts(encoded, bounds, keys, threads, np.int64)
    if names is not None:
        return LabelledArray(counts.T, keys, list(names))
    return LabelledArray(counts.T, keys, names_of(source) or range(counts.shape[0]))


def cooccurrence(
    corpus: AnyCorpus,
    window: int | Literal["all"] = 5,
    min_count: int = 1,
    vocabulary: Iterable[Hashable] | None = None,
    weighting: Literal["flat", "harmonic", "linear"] = "flat",
    once_per_sentence: bool = False,
) -> LabelledArray:
    """Count how often two different words stand near each other.

    Each unordered pair of positions counts once, and the cells (a, b) and (b, a) both hold that count.

    Parameters
    ----------
    corpus : path or corpus
        Anything that a model trains on.
    window : int or "all", default 5
        The greatest distance between the two words, after words that are not counted have been removed. With "all",
        they need only be in one sentence.
    min_count : int, default 1
        Leave out words that occur less often.
    vocabulary : iterable, optional
        The words to count, in this order, whatever their counts. By default all, from the most frequent.
    weighting : {"flat", "harmonic", "linear"}, default "flat"
        At the distance d, a pair counts 1, or 1 / d, or 1 - (d - 1) / window.
    once_per_sentence : bool, default False
        Count the sentences that have both words. This needs `window="all"` and the flat weighting.

    Returns
    -------
    LabelledArray
        A symmetric sparse matrix with a row and a column for each word, and zeros on the diagonal.

    Raises
    ------
    ValueError
        If an argument is out of range, or the corpus has weights.

    Examples
    --------
    >>> cooccurrence([["a", "b", "c", "a"]], window=1)["a", "c"]
    1
    """
    if once_per_sentence and (window != "all" or weighting != "flat"):
        raise ValueError('once_per_sentence needs window="all", and no weighting')
    reach = WHOLE_SENTENCE if window == "all" else checked("window", window)
    threads = available_cores()
    encoded, bounds = encode_documents(as_source(corpus), threads)
    keys = _words_to_count(encoded, min_count, vocabulary)

    if once_per_sentence:
        present = rows.document_counts(encoded, bounds, keys, threads, np.int64).sign()
        upper = sparse.triu(present.T @ present, 1)
        return LabelledArray(sparse.csr_array(upper + upper.T), keys, keys)

    weights = rows.distance_weights(reach, weighting, encoded.longest)
    words = rows.as_words(encoded, keys)
    counted = rows.neighbour_rows(words, len(keys), weights, weights, threads)
    dtype = np.int64 if weighting == "flat" else np.float64
    return LabelledArray(rows.stacked(counted, len(keys), dtype), keys, keys)
