"""Searches for the keys that are nearest to a query."""

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from w2v.vectors import search
from w2v.vectors.filters import Filter, allowed_mask
from w2v.vectors.graph_index import GraphIndex
from w2v.vectors.keys import Key, Neighbours
from w2v.vectors.store import VectorStore
from w2v.vectors.updates import WritableStore

Terms: TypeAlias = object
"""A key, a vector, or a list of keys, vectors and (key or vector, weight) pairs. None is the empty list."""
Store = TypeVar("Store", bound=VectorStore)


class Indexer(Protocol):
    """What gensim expects of an approximate index."""

    def most_similar(self, vector: np.ndarray, num_neighbors: int, /) -> Neighbours:
        """Return the keys nearest to a vector, with their similarities."""


class Query(NamedTuple):
    """What to search for."""

    direction: np.ndarray
    own_rows: list[int]
    """The rows of the keys that it was made from, which are no answer to it."""


def searchable(wv: Store) -> Store:
    """Return the vectors or, if their keys and rows differ in number, the settled ones."""
    if len(wv.vectors) == len(wv.index_to_key):
        return wv
    return wv.settled()


def _listed(wv: VectorStore, terms: Terms) -> list[Key]:
    if terms is None:
        return []
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    if is_vector or wv.is_one_key(terms) or not isinstance(terms, Iterable):
        return [terms]
    return list(terms)


def _own_rows(wv: VectorStore, terms: list[Key]) -> list[int]:
    return wv.rows_of([term for term in terms if not isinstance(term, np.ndarray)])


def _query(wv: VectorStore, positive: Terms, negative: Terms = None) -> Query:
    terms = []
    weights = []
    for sign, side in ((1.0, positive), (-1.0, negative)):
        for term in _listed(wv, side):
            is_pair = isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[1], Real)
            if is_pair and not wv.is_one_key(term):
                terms.append(term[0])
                weights.append(term[1])
            else:
                terms.append(term)
                weights.append(sign)
    direction = wv.get_mean_vector(terms, weights, ignore_missing=False)
    return Query(direction, _own_rows(wv, terms))


def _batch(wv: VectorStore, queries: list[Terms]) -> tuple[np.ndarray, list[list[int]]]:
    """Return the direction and the own rows of each query. Many plain keys are looked up together."""
    if len(queries) > search.FEW_QUERIES and set(map(type, queries)) <= {str, int}:
        rows = wv.rows_of(queries)
        if min(rows) >= 0:
            return wv.vectors_at(rows), [[row] for row in rows]
    asked = [_query(wv, query) for query in queries]
    return np.array([query.direction for query in asked]), [query.own_rows for query in asked]


def _neighbours(keys: list[Key], rows: list[int], scores: list[float], left_out: list[int]) -> Neighbours:
    pairs = zip(rows, scores, strict=True)
    return [(keys[row], score) for row, score in pairs if row >= 0 and row not in left_out]


def _from_index(wv: VectorStore, indexer: Indexer, query: Query, topn: int, allowed: np.ndarray | None) -> Neighbours:
    if not isinstance(indexer, GraphIndex):
        if allowed is not None:
            raise ValueError(
                f"{type(indexer).__name__} cannot search some of the keys; use w2v.ApproximateIndex, or leave out "
                "the indexer"
            )
        return indexer.most_similar(search.unit(query.direction), topn)
    # Compatibility quirk: from an index, gensim returns the query's own keys too. It has no filters to match.
    left_out = [] if allowed is None else query.own_rows
    rows, scores = indexer.search(wv, query.direction[None], topn + len(left_out), query.own_rows, allowed)
    return _neighbours(wv.index_to_key, rows[0].tolist(), scores[0].tolist(), left_out)[: max(topn, 0)]


class Queries(WritableStore):
    """The part of `KeyedVectors` that finds nearest neighbours."""

    def best_keys(self, scores: np.ndarray, topn: int, excluded: Iterable[int] = (), start: int = 0) -> Neighbours:
        """Return the keys with the highest scores, as (key, score) pairs, best first.

        Parameters
        ----------
        scores : ndarray
            A score for each row. Those of the excluded rows are overwritten.
        topn : int
            How many keys to return.
        excluded : iterable of int
            Rows to leave out.
        start : int, default 0
            The row that the first score belongs to.
        """
        n_scores = max(len(self) - start, 0)  # another thread may have added rows whose keys are yet to come
        best = search.top(scores[:n_scores], max(int(topn), 0), [row - start for row in excluded])
        return [(self.index_to_key[start + row], score) for row, score in best]

    @overload
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
        *,
        only: Filter = None,
        exclude: Filter = None,
    ) -> Neighbours: ...

    @overload
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: None = ...,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
    ) -> np.ndarray: ...

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
        *,
        only: Filter = None,
        exclude: Filter = None,
    ) -> Neighbours | np.ndarray:
        """Find the keys whose vectors have the highest cosine with a query.

        Parameters
        ----------
        positive, negative : key, vector or list
            The query is the mean of the positive keys' unit vectors minus the negative ones'. A list may hold keys,
            vectors, and (key or vector, weight) pairs.
        topn : int or None, default 10
            How many keys to return. None asks for the cosine of every row.
        clip_start, clip_end : int, optional
            Search only the rows from `clip_start` up to `clip_end`.
        restrict_vocab : int, optional
            Search only this many first rows, which are usually the commonest keys. It overrides the clips.
        indexer : ApproximateIndex, optional
            Search this index instead of all rows.
        only, exclude : keys, boolean mask or KeyFilter, optional
            Return only these keys, or none of these. Keys that are not here are passed over.

        Returns
        -------
        list of (key, float), or ndarray
            The nearest keys with their cosines, best first, without the keys of the query. As in gensim, an index
            does return those, unless a filter or a limit on the rows is given. For `topn=None`, an array.

        Raises
        ------
        KeyError
            If a key of the query is out of the vocabulary.
        ValueError
            If the query is empty, or the index is of other vectors.
        TypeError
            If a filter holds neither keys nor a mask.

        Examples
        --------
        >>> wv.most_similar(["king", "woman"], ["man"], topn=1)
        [('queen', 0.71)]
        >>> wv.most_similar("kettle", exclude=already_bought, indexer=index)
        """
        wv = searchable(self)
        query = _query(wv, positive, negative)
        rows = slice(restrict_vocab) if restrict_vocab else slice(clip_start or None, clip_end or None)
        vectors = wv.vectors
        is_filtered = only is not None or exclude is not None
        if topn is None:
            if is_filtered and not allowed_mask(wv, len(vectors), only, exclude, slice(None)).all():
                raise ValueError("topn=None gives the cosine of every key; with only or exclude, give a number")
            return search.cosines(vectors[rows], query.direction)

        allowed = None
        if is_filtered or (indexer is not None and rows != slice(None)):
            allowed = allowed_mask(wv, len(vectors), only, exclude, rows)
        if indexer is not None:
            return _from_index(wv, indexer, query, topn, allowed)
        scores = search.cosines(vectors[rows], query.direction)
        if allowed is not None:
            scores[~allowed[rows]] = -np.inf
        start, _, _ = rows.indices(len(vectors))
        return wv.best_keys(scores, topn, query.own_rows, start)

    def most_similar_batch(
        self,
        queries: Iterable[Terms],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        only: Filter = None,
        exclude: Filter = None,
        indexer: GraphIndex | None = None,
    ) -> list[Neighbours]:
        """Find the nearest keys for many queries, many times sooner than a loop over `most_similar`.

        Parameters
        ----------
        queries : iterable
            Each is what `most_similar` takes as `positive`.
        topn : int, default 10
            How many keys to return for each.
        restrict_vocab : int, optional
            Search only this many first rows.
        only, exclude : keys, boolean mask or KeyFilter, optional
            Return only these keys, or none of these, for all the queries.
        indexer : ApproximateIndex, optional
            Search this index instead of all rows.

        Returns
        -------
        list of lists of (key, float)
            For each query, the nearest keys other than its own, with their cosines, best first.

        Raises
        ------
        KeyError
            If a key of a query is out of the vocabulary.
        ValueError
            If the index is of other vectors.
        """
        if isinstance(queries, str):
            raise TypeError("most_similar_batch takes a list of queries; for one, use most_similar")
        if indexer is not None and not isinstance(indexer, GraphIndex):
            raise ValueError(f"the indexer of a batch must be a w2v.ApproximateIndex, not {type(indexer).__name__}")
        wv = searchable(self)
        queries = list(queries)
        keys = wv.index_to_key
        n_keys = len(keys)  # before the matrix is fetched, which another thread grows first
        rows = slice(restrict_vocab or None)
        allowed = None
        if only is not None or exclude is not None or (indexer is not None and restrict_vocab):
            allowed = allowed_mask(wv, n_keys, only, exclude, rows)
        if not queries or topn < 1:
            return [[] for _ in queries]

        directions, own_rows = _batch(wv, queries)
        k = topn + max(map(len, own_rows))
        if indexer is not None:
            asked_rows = [row for own in own_rows for row in own]
            found, scores = indexer.search(wv, directions, k, asked_rows, allowed)
        elif allowed is None or allowed.all():
            found, scores = search.nearest(wv.vectors[:n_keys][rows], directions, k)
        else:
            found, scores = search.nearest(wv.vectors, directions, k, np.flatnonzero(allowed))
        answers = zip(found.tolist(), scores.tolist(), own_rows, strict=True)
        return [_neighbours(keys, *answer)[:topn] for answer in answers]

    def neighbour_graph(self, topn: int = 10, restrict_vocab: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Find every key's nearest other keys.

        Parameters
        ----------
        topn : int, default 10
            How many for each key.
        restrict_vocab : int, optional
            Use only this many first rows, both as queries and as answers.

        Returns
        -------
        rows, cosines : ndarray
            For each row, the rows of its neighbours and their cosines, best first.
        """
        if topn < 1:
            raise ValueError(f"topn must be at least 1, not {topn}")
        return search.neighbour_graph(searchable(self).vectors[: restrict_vocab or None], topn)

    @overload
    def similar_by_key(self, key: Key, topn: int = 10, restrict_vocab: int | None = None) -> Neighbours: ...

    @overload
    def similar_by_key(self, key: Key, topn: None, restrict_vocab: int | None = None) -> np.ndarray: ...

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | np.ndarray:
        """Return what `most_similar` does for one key.

        Parameters
        ----------
        key : hashable
            The query.
        topn : int or None, default 10
            How many (key, cosine) pairs to return. None asks for the array of all cosines.
        restrict_vocab : int, optional
            Search only this many first rows.
        """
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    @overload
    def similar_by_word(self, word: Key, topn: int = 10, restrict_vocab: int | None = None) -> Neighbours: ...

    @overload
    def similar_by_word(self, word: Key, topn: None, restrict_vocab: int | None = None) -> np.ndarray: ...

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | np.ndarray:
        """Return what `most_similar` does for one word. This is `similar_by_key` under an older name.

        Parameters
        ----------
        word : hashable
            The query.
        topn : int or None, default 10
            How many (key, cosine) pairs to return. None asks for the array of all cosines.
        restrict_vocab : int, optional
            Search only this many first rows.
        """
        return self.similar_by_key(word, topn, restrict_vocab)

    @overload
    def similar_by_vector(self, vector: ArrayLike, topn: int = 10, restrict_vocab: int | None = None) -> Neighbours: ...

    @overload
    def similar_by_vector(self, vector: ArrayLike, topn: None, restrict_vocab: int | None = None) -> np.ndarray: ...

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | np.ndarray:
        """Return what `most_similar` does for one vector.

        Parameters
        ----------
        vector : array_like
            The query.
        topn : int or None, default 10
            How many (key, cosine) pairs to return. None asks for the array of all cosines.
        restrict_vocab : int, optional
            Search only this many first rows.
        """
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    @overload
    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours: ...

    @overload
    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: None = ..., restrict_vocab: int | None = None
    ) -> np.ndarray: ...

    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | np.ndarray:
        """Answer an analogy by multiplying and dividing cosines (3CosMul, Levy and Goldberg 2014).

        Parameters
        ----------
        positive, negative : key, vector or list of them
            The answer should be near the positive ones and far from the negative ones.
        topn : int or None, default 10
            How many keys to return. None asks for the score of every row.
        restrict_vocab : int, optional
            Search only this many first rows.

        Returns
        -------
        list of (key, float), or ndarray
            The best keys with their scores, without the keys of the query. For `topn=None`, an array.

        Raises
        ------
        KeyError
            If a key is out of the vocabulary.
        ValueError
            If nothing is positive.
        """
        wv = searchable(self)
        positive_terms = _listed(wv, positive)
        negative_terms = _listed(wv, negative)
        if not positive_terms:
            raise ValueError("cannot compute similarity with no input")

        def vectors_of(terms: list[Key]) -> list[np.ndarray]:
            return [wv.get_mean_vector([term], ignore_missing=False) for term in terms]

        searched = wv.vectors[: restrict_vocab or None]
        scores = search.cosmul(searched, vectors_of(positive_terms), vectors_of(negative_terms))
        if topn is None:
            return scores
        return wv.best_keys(scores, topn, _own_rows(wv, positive_terms + negative_terms))
