"""gensim's similarity queries, each a short call into `search` or `evaluation`."""

import logging
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from w2v.files import PathLike, name_of
from w2v.vectors import search
from w2v.vectors import word_benchmarks as evaluation
from w2v.vectors.approximate import ApproximateIndex
from w2v.vectors.store import INTEGERS, VectorStore

logger = logging.getLogger(__name__)


class Queries(VectorStore):
    def _listed(self, items: Any) -> list[Any]:
        if items is None:
            return []
        is_vector = isinstance(items, np.ndarray) and items.ndim == 1 and items.dtype.kind == "f"
        return [items] if is_vector or self._is_one_key(items) else list(items)

    def _as_vector(self, item: Any) -> np.ndarray:
        return item if isinstance(item, np.ndarray) else self.get_vector(item)

    def _rows_of(self, items: Iterable[Any]) -> list[int]:
        return [self.get_index(item, -1) for item in items if not isinstance(item, np.ndarray)]

    def _query(self, positive: Any, negative: Any = None) -> tuple[np.ndarray, list[int]]:
        """The direction to search in, and the rows of the keys that it was made from."""
        items, weights = [], []
        for sign, listed in (1.0, self._listed(positive)), (-1.0, self._listed(negative)):
            for item in listed:
                weighted = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Real)
                item, weight = item if weighted and not self._is_one_key(item) else (item, sign)
                items.append(item)
                weights.append(weight)
        return self.get_mean_vector(items, weights, ignore_missing=False), self._rows_of(items)

    def _ranked(self, scores: np.ndarray, topn: int | None, excluded: list[int], start: int = 0) -> Any:
        if topn is None:
            return scores
        scores = scores[: max(len(self) - start, 0)]  # another thread may have added rows whose keys are yet to come
        best = search.top(scores, max(int(topn), 0), [row - start for row in excluded])
        return [(self.index_to_key[start + row], score) for row, score in best]

    def best_keys(self, scores: np.ndarray, topn: int, excluded: Iterable[int] = ()) -> list[tuple[Any, float]]:
        return self._ranked(scores, topn, list(excluded))

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        only: Iterable[Any] | None = None,
        exclude: Iterable[Any] = (),
    ) -> Any:
        """The (key, cosine) pairs nearest to the positive keys or vectors minus the negative ones.

        With `topn=None`, the array of all cosines. `restrict_vocab` searches only that many first rows, `only`
        just those keys, and `exclude` all but those. Either filter may be a boolean mask with a value for each key.
        """
        wv = self._row_for_each_key()
        query, own_rows = wv._query(positive, negative)
        allowed = wv._allowed(None, only, exclude)
        if allowed is not None and (topn is None or indexer is not None):
            raise ValueError("only and exclude need a topn, and no indexer")
        if indexer is not None and topn is not None:
            if restrict_vocab or clip_start or clip_end:
                raise ValueError("an index searches all the keys; leave out restrict_vocab, clip_start and clip_end")
            return wv._indexed(indexer, search.unit(query), own_rows, topn)
        rows = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        vectors = wv.vectors
        scores = search.cosines(vectors[rows], query)
        if allowed is not None:
            scores[~np.isin(np.arange(len(vectors))[rows], allowed)] = -np.inf
        return wv._ranked(scores, topn, own_rows, rows.indices(len(vectors))[0])

    def _indexed(self, indexer: Any, query: np.ndarray, own_rows: list[int], topn: int) -> list[tuple[Any, float]]:
        """Ask an ApproximateIndex, or any other object with the method that gensim expects of an indexer."""
        if not isinstance(indexer, ApproximateIndex):
            return indexer.most_similar(query, topn)
        rows, scores = self._nearest_in_index(indexer, query[None], topn, own_rows)
        found = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return [(self.index_to_key[row], score) for row, score in found if row >= 0]

    def _nearest_in_index(
        self, index: ApproximateIndex, queries: np.ndarray, k: int, own_rows: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The index's answers, once it is known to be of these vectors: above all in the rows asked and found."""
        if queries.shape[1] != index.vector_size:
            index.check(self)
        rows, scores = index.nearest(queries, max(k, 0))
        index.check(self, {*own_rows, *rows.ravel().tolist()} - {-1})
        return rows, scores

    def _filter_mask(self, name: str, given: Any, n_keys: int) -> np.ndarray:
        """For each key, whether the filter `only` or `exclude` names it. Keys that are not here are passed over."""
        if isinstance(given, np.ndarray) and given.dtype == bool:
            return self._checked_mask(name, given, n_keys)
        items = [given] if self._is_one_key(given) else list(given)
        are_flags = [isinstance(item, bool | np.bool_) for item in items]
        if items and all(are_flags):
            return self._checked_mask(name, np.array(items), n_keys)
        advice = f"{name} takes keys, or a boolean mask with a value for each key"
        mask = np.zeros(n_keys, bool)
        unknown = []
        for item, is_flag in zip(items, are_flags, strict=True):
            if is_flag or not isinstance(item, Hashable):
                raise TypeError(f"{advice}, not {item!r:.60}")
            row = self.key_to_index.get(self.prepared_key(item))
            if row is None:
                unknown.append(item)
            elif row < n_keys:
                mask[row] = True
        for item in {type(item): item for item in unknown}.values():
            if isinstance(item, str) and mask.any():
                continue  # a line of a file, such as its title, among keys of another type
            kinds = next((kinds for kinds in (str, INTEGERS) if isinstance(item, kinds)), type(item))
            if n_keys and not self._has_keys_of(kinds):
                raise TypeError(f"{advice}, but has {item!r:.60} where keys are like {self.index_to_key[0]!r:.60}")
        return mask

    @staticmethod
    def _checked_mask(name: str, mask: np.ndarray, n_keys: int) -> np.ndarray:
        if mask.shape != (n_keys,):
            raise ValueError(f"the mask given as {name} has the shape {mask.shape}, but there are {n_keys} keys")
        return mask

    def _allowed(self, first: int | None, only: Any, exclude: Any) -> np.ndarray | None:
        """The rows to search, unless that is all."""
        excludes_nothing = exclude is None or (isinstance(exclude, list | tuple | set) and not exclude)
        if only is None and excludes_nothing:
            return None
        n_keys = len(self)
        allowed = np.ones(n_keys, bool) if only is None else self._filter_mask("only", only, n_keys)
        if not excludes_nothing:
            allowed = allowed & ~self._filter_mask("exclude", exclude, n_keys)
        return np.flatnonzero(allowed[: first or None])

    def most_similar_batch(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        only: Iterable[Any] | None = None,
        exclude: Iterable[Any] = (),
        indexer: Any = None,
    ) -> list[list[tuple[Any, float]]]:
        """What `most_similar` gives for each query as its `positive`, many times sooner than a loop."""
        if isinstance(queries, str):
            raise TypeError("most_similar_batch takes a list of queries; for one, use most_similar")
        wv = self._row_for_each_key()
        queries = list(queries)
        keys = wv.index_to_key
        among = wv._allowed(restrict_vocab, only, exclude)
        if indexer is not None and (restrict_vocab or among is not None or not isinstance(indexer, ApproximateIndex)):
            raise ValueError("an index must be an ApproximateIndex of these very keys, and searches them all")
        if not queries or topn < 1:
            return [[] for _ in queries]
        if len(queries) > 8 and set(map(type, queries)) <= {str, int} and min(rows := wv._rows_of(queries)) >= 0:
            directions, owns = wv._vectors_at(rows), [[row] for row in rows]
        else:
            asked = [wv._query(query) for query in queries]
            directions, owns = np.array([query for query, _ in asked]), [own for _, own in asked]
        k = topn + max(map(len, owns))
        if indexer is None:
            n_keys = len(keys)  # before the matrix is fetched, which grows first
            found = search.nearest(wv.vectors[:n_keys][: restrict_vocab or None], directions, k, among)
        else:
            found = wv._nearest_in_index(indexer, directions, k, [row for own in owns for row in own])
        return [
            [(keys[row], score) for row, score in zip(rows, scores, strict=True) if row >= 0 and row not in own][:topn]
            for own, rows, scores in zip(owns, found[0].tolist(), found[1].tolist(), strict=True)
        ]

    def neighbour_graph(self, topn: int = 10, restrict_vocab: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the rows of its nearest others and their cosines, best first."""
        if topn < 1:
            raise ValueError(f"topn must be at least 1, not {topn}")
        return search.neighbour_graph(self._row_for_each_key().vectors[: restrict_vocab or None], topn)

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Like `most_similar`, but multiplying and dividing the cosines."""
        wv = self._row_for_each_key()
        positive, negative = wv._listed(positive), wv._listed(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")
        sides = [
            [item if isinstance(item, np.ndarray) else wv.get_vector(item, norm=True) for item in side]
            for side in (positive, negative)
        ]
        scores = search.cosmul(wv.vectors[: restrict_vocab or None], *sides)
        return wv._ranked(scores, topn, wv._rows_of(positive + negative))

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        return search.unit(np.asarray(vectors_all)) @ search.unit(np.asarray(vector_1))

    def similarity(self, w1: Any, w2: Any) -> Any:
        return np.dot(search.unit(self[w1]), search.unit(self[w2]))

    def n_similarity(self, ws1: Sequence[Any], ws2: Sequence[Any]) -> Any:
        """The cosine between the means of two lists of keys."""
        if not len(ws1) or not len(ws2):
            raise ZeroDivisionError("At least one of the passed list is empty.")
        return np.dot(*(self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2)))

    def distance(self, w1: Any, w2: Any) -> Any:
        a, b = search.unit(self[w1]), search.unit(self[w2])
        # For unit vectors this is 1 - cosine, and exactly 0 from a word to itself.
        return np.dot(a - b, a - b) / 2 if a.any() and b.any() else a.dtype.type(1)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        others = list(other_words)
        query = self.get_vector(word_or_vector) if self._is_one_key(word_or_vector) else np.asarray(word_or_vector)
        return 1 - search.cosines(self[others] if others else self._row_for_each_key().vectors, query)

    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        """The keys that are closer to `key1` than `key2` is."""
        wv = self._row_for_each_key()
        own = wv.get_index(key1)
        other = wv.get_index(key2)
        distances = wv.distances(key1)[: len(wv)]
        closer = np.flatnonzero(distances < distances[other])
        return [wv.index_to_key[row] for row in closer.tolist() if row != own]

    words_closer_than = closer_than

    def rank(self, key1: Any, key2: Any) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Any, keys_list: Sequence[Any]) -> Any:
        return keys_list[int(search.cosines(self[list(keys_list)], self[key1]).argmax())]

    def rank_by_centrality(self, words: Iterable[Any], use_norm: bool = True) -> list[tuple[Any, Any]]:
        """(closeness to the mean, word) pairs, the most central first. Unknown words are left out."""
        known = self._known(words)
        if not known:
            raise ValueError("cannot select a word from an empty list")
        vectors = search.unit(self[known]) if use_norm else self[known]
        return sorted(zip(vectors @ search.unit(vectors.mean(axis=0)), known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Any]) -> Any:
        return self.rank_by_centrality(words)[-1][1]

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        """The cosine as a share of the sum of `wa`'s `topn` best."""
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise ValueError("cannot calculate relative cosine similarity without any similar words")
        return float(self.similarity(wa, wb)) / sum(score for _, score in neighbours)

    def _known(self, words: Iterable[Any]) -> list[Any]:
        words = list(words)
        if unknown := [word for word in words if word not in self]:
            logger.warning("ignoring %d words that have no vector, such as %r", len(unknown), unknown[0])
        return [word for word in words if word in self]

    def wmdistance(self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True) -> float:
        """The Word Mover's Distance between two lists of words; infinite if either has no known word."""
        sides: list[Any] = []
        for document in document1, document2:
            counts = Counter(self._known(document))
            if not counts:
                return float("inf")
            sides += [search.unit(self[list(counts)]) if norm else self[list(counts)], list(counts.values())]
        return evaluation.movers_distance(*sides)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        if similarity_function not in ("most_similar", "most_similar_cosmul"):
            raise ValueError(f"similarity_function is most_similar or most_similar_cosmul, not {similarity_function!r}")
        wv = self._row_for_each_key()
        keys = wv.index_to_key[:restrict_vocab]
        vectors = wv.vectors[: len(keys)]
        by_cosmul = similarity_function != "most_similar"
        return evaluation.analogies(
            keys, vectors, analogies, case_insensitive, dummy4unknown, by_cosmul, prepare=wv.prepared_key
        )

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        wv = self._row_for_each_key()
        keys = wv.index_to_key[:restrict_vocab]
        rated = evaluation.rated_pairs(
            keys, wv.vectors, pairs, delimiter, encoding, case_insensitive, prepare=wv.prepared_key
        )
        return evaluation.word_pairs(rated, dummy4unknown, name_of(pairs))
