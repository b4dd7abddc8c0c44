"""gensim's similarity queries, each a short call into `search` or `evaluation`."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from w2v.files import PathLike, name_of
from w2v.vectors import evaluation, search
from w2v.vectors.store import VectorStore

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
        best = search.top(scores, max(int(topn), 0), [row - start for row in excluded])
        return [(self.index_to_key[start + row], score) for row, score in best]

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
        just those keys, and `exclude` all but those.
        """
        query, own_rows = self._query(positive, negative)
        allowed = self._allowed(None, only, exclude)
        if allowed is not None and (topn is None or indexer is not None):
            raise ValueError("only and exclude need a topn, and no indexer")
        if indexer is not None and topn is not None:
            return indexer.most_similar(search.unit(query), topn)
        rows = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        scores = search.cosines(self.vectors[rows], query)
        if allowed is not None:
            scores[~np.isin(np.arange(len(self))[rows], allowed)] = -np.inf
        return self._ranked(scores, topn, own_rows, rows.indices(len(self))[0])

    def _allowed(self, first: int | None, only: Iterable[Any] | None, exclude: Iterable[Any]) -> np.ndarray | None:
        """The rows to search, unless that is all. Keys that are not here are passed over."""
        if only is None and not (exclude := self._listed(exclude)):
            return None
        allowed = np.full(len(self) + 1, only is None)
        allowed[self._rows_of(self._listed(only))], allowed[self._rows_of(self._listed(exclude))] = True, False
        return np.flatnonzero(allowed[:-1][: first or None])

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
        queries, among, keys = list(queries), self._allowed(restrict_vocab, only, exclude), self.index_to_key
        if indexer is not None and (restrict_vocab or among is not None or getattr(indexer, "keys", None) != keys):
            raise ValueError("an index must be an ApproximateIndex of these very keys, and searches them all")
        if not queries or topn < 1:
            return [[] for _ in queries]
        if len(queries) > 8 and set(map(type, queries)) <= {str, int} and min(rows := self._rows_of(queries)) >= 0:
            directions, owns = self._vectors_at(rows), [[row] for row in rows]
        else:
            asked = [self._query(query) for query in queries]
            directions, owns = np.array([query for query, _ in asked]), [own for _, own in asked]
        k, vectors = topn + max(map(len, owns)), self.vectors[: restrict_vocab or None]
        found = search.nearest(vectors, directions, k, among) if indexer is None else indexer.nearest(directions, k)
        return [
            [(keys[row], score) for row, score in zip(rows, scores, strict=True) if row >= 0 and row not in own][:topn]
            for own, rows, scores in zip(owns, found[0].tolist(), found[1].tolist(), strict=True)
        ]

    def neighbour_graph(self, topn: int = 10, restrict_vocab: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the rows of its nearest others and their cosines, best first."""
        if topn < 1:
            raise ValueError(f"topn must be at least 1, not {topn}")
        return search.neighbour_graph(self.vectors[: restrict_vocab or None], topn)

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
        positive, negative = self._listed(positive), self._listed(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")
        sides = [
            [item if isinstance(item, np.ndarray) else self.get_vector(item, norm=True) for item in side]
            for side in (positive, negative)
        ]
        scores = search.cosmul(self.vectors[: restrict_vocab or None], *sides)
        return self._ranked(scores, topn, self._rows_of(positive + negative))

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
        return 1 - search.cosines(self[others] if others else self.vectors, query)

    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        """The keys that are closer to `key1` than `key2` is."""
        distances, own = self.distances(key1), self.get_index(key1)
        closer = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in closer.tolist() if row != own]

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
        keys, vectors = self.index_to_key[:restrict_vocab], self.vectors[:restrict_vocab]
        by_cosmul = similarity_function != "most_similar"
        return evaluation.analogies(keys, vectors, analogies, case_insensitive, dummy4unknown, by_cosmul)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        keys = self.index_to_key[:restrict_vocab]
        rated = evaluation.rated_pairs(keys, self.vectors, pairs, delimiter, encoding, case_insensitive)
        return evaluation.word_pairs(rated, dummy4unknown, name_of(pairs))
