"""A corpus whose sentences are all (item, context) pairs."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from w2v.corpus.encoded import END, Corpus, whole_if_possible
from w2v.corpus.memory import ArrayBuilder
from w2v.corpus.vocabulary import TokenCounts

BATCH_PAIRS = 1 << 20


def count_pairs(corpus: Corpus) -> tuple[TokenCounts, TokenCounts]:
    """How often each token is an item, and how often a context. Raises ValueError if some sentence is not a pair."""
    n_ids = len(corpus.counts)
    counts = np.zeros((2, n_ids))
    for ids, weights in _batches(corpus):
        counts[0] += np.bincount(ids[:, 0], weights, n_ids)
        counts[1] += np.bincount(ids[:, 1], weights, n_ids)
    item_counts, context_counts = whole_if_possible(counts)
    items = TokenCounts(item_counts, corpus.encoder, corpus.floor, corpus.keeps_all)
    contexts = TokenCounts(context_counts, corpus.encoder, corpus.floor, corpus.keeps_all)
    return items, contexts


def known_pairs(
    corpus: Corpus, items: Sequence[Hashable], contexts: Sequence[Hashable]
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """For each pair whose two parts are listed: its place among the items, among the contexts, and any weight."""
    item_of_id = _places(corpus, items)
    context_of_id = _places(corpus, contexts)
    kept_items = ArrayBuilder(np.int32)
    kept_contexts = ArrayBuilder(np.int32)
    kept_weights = ArrayBuilder(np.float64)
    for ids, weights in _batches(corpus):
        item = item_of_id[ids[:, 0]]
        context = context_of_id[ids[:, 1]]
        is_known = (item >= 0) & (context >= 0)
        kept_items.append(item[is_known])
        kept_contexts.append(context[is_known])
        if weights is not None:
            kept_weights.append(weights[is_known])
    return kept_items.array(), kept_contexts.array(), kept_weights.array() if kept_weights.size else None


def _places(corpus: Corpus, keys: Sequence[Hashable]) -> np.ndarray:
    """For each id of the corpus, its key's place in the list, or -1."""
    ids = corpus.encoder.find(keys)
    places = np.full(len(corpus.encoder), -1, np.int32)
    places[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
    return places


def _batches(corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """The pairs' ids in two columns, with their weights if the corpus has any."""
    n_sentences = sum(len(ends) for ends in corpus.sentence_ends())
    if corpus.longest > 2 or len(corpus.tokens) != 2 * n_sentences:
        lengths = np.diff(corpus.bounds())
        bad = int(np.argmax(lengths != 2))
        raise ValueError(f"pair {bad + 1:,} has {lengths[bad]} parts; each must be an item and a context")
    pairs = corpus.tokens.reshape(-1, 2)
    for start in range(0, len(pairs), BATCH_PAIRS):
        batch = slice(start, start + BATCH_PAIRS)
        yield pairs[batch] & ~END, None if corpus.weights is None else corpus.weights[batch]
