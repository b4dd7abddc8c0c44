"""From the items that someone has met to those that are likely to come next."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from w2v.records.ids import id_text, lost_zeros
from w2v.vectors import search
from w2v.vectors.filters import Allowed
from w2v.vectors.graph_index import GraphIndex
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.keys import SCALAR_KEY_TYPES, Key, Neighbours

DECAY = 0.6
"""How much an item counts beside the one after it."""
FEW_SEEN = 16
_INTEGER = re.compile("0|[1-9][0-9]*")


class UnknownHistoryWarning(UserWarning):
    """The model knows no item of a history, and so recommends the most popular."""


def recency_weights(length: int, decay: float) -> np.ndarray:
    """Return the weight of each item of a history, the earliest first."""
    return decay ** np.arange(length - 1, -1, -1, dtype=np.float64)


def history_items(history: Iterable[Key] | Key) -> list[Key]:
    """Return the items of a history, which may be one key."""
    if isinstance(history, SCALAR_KEY_TYPES) or not isinstance(history, Iterable):
        return [history]
    return list(history)


def item_rows(wv: KeyedVectors, items: Iterable[Key]) -> list[int]:
    """Return the rows of the items that are known. Unlike in gensim's queries, an integer is never a row's number."""
    rows_by_key = wv.key_to_index
    rows = []
    for item in items:
        row = rows_by_key.get(item)
        if row is None:
            row = rows_by_key.get(item_key(wv, item))
        if row is not None:
            rows.append(row)
    return rows


def item_key(wv: KeyedVectors, item: Key) -> Key:
    """Return an item's id in the form that these vectors have it in, or would: 71053 for "71053", or the reverse."""
    if item in wv.key_to_index:
        return item
    prepared = wv.prepared_key(item)
    if wv.keys_are_ids or prepared in wv.key_to_index:
        return prepared
    text = id_text(item)
    if text in wv.key_to_index:
        return text
    if text is not None and _INTEGER.fullmatch(text) and not wv.has_keys_of_type(str):
        return int(text)
    return item


def _warn_of_unknown(wv: KeyedVectors, items: list[Key]) -> None:
    problem = lost_zeros({id_text(item) for item in items}, wv.key_to_index)
    cause = problem or f"its items are like {wv.index_to_key[0]!r:.60}"
    warnings.warn(
        f"the model knows no item of a history, so it recommends the most popular; {cause}",
        UnknownHistoryWarning,
        stacklevel=5,
    )


@dataclass(frozen=True, eq=False)
class Recommender:
    """Scores each item by the cosine of its output vector with the weighted mean of a history's input vectors."""

    wv: KeyedVectors
    """The keys and their counts."""
    inputs: KeyedVectors
    outputs: KeyedVectors

    def recommend(
        self,
        histories: Sequence[list[Key]],
        topn: int,
        allowed: Allowed | None,
        decay: float,
        keep_seen: bool,
        indexer: GraphIndex | None,
    ) -> list[Neighbours]:
        """Return the best items for each history, with their scores."""
        if not 0 <= decay <= 1:
            raise ValueError(f"decay must be from 0 to 1, not {decay}")
        if indexer is not None and not isinstance(indexer, GraphIndex):
            raise ValueError(f"the indexer must be a w2v.ApproximateIndex, not {type(indexer).__name__}")
        answers: list[Neighbours] = [[] for _ in histories]
        if topn < 1:
            return answers
        known = [item_rows(self.wv, history) for history in histories]

        # A search must find as many more rows as it may have to drop, so histories of like lengths go together.
        groups = defaultdict(list)
        for place, rows in enumerate(known):
            if rows:
                groups[(len(rows) // FEW_SEEN).bit_length()].append(place)
        keys = self.wv.index_to_key
        for places in groups.values():
            queries = np.array([self._query(known[place], decay) for place in places], np.float32)
            seen = [set() if keep_seen else set(known[place]) for place in places]
            found, scores = self._search(queries, topn + max(map(len, seen)), allowed, indexer)
            for place, left_out, rows, cosines in zip(places, seen, found.tolist(), scores.tolist(), strict=True):
                pairs = zip(rows, cosines, strict=True)
                answers[place] = [(keys[row], cosine) for row, cosine in pairs if row >= 0 and row not in left_out]
                del answers[place][topn:]

        unknown = [place for place, rows in enumerate(known) if not rows]
        if unknown:
            popular = self._most_popular(topn, allowed)
            for place in unknown:
                answers[place] = list(popular)
            unknown_items = [item for place in unknown for item in histories[place]]
            if unknown_items:
                _warn_of_unknown(self.wv, unknown_items)
        return answers

    def _query(self, rows: list[int], decay: float) -> np.ndarray:
        return recency_weights(len(rows), decay) @ search.unit(self.inputs.vectors_at(rows))

    def _search(
        self, queries: np.ndarray, k: int, allowed: Allowed | None, indexer: GraphIndex | None
    ) -> tuple[np.ndarray, np.ndarray]:
        if indexer is None:
            return search.nearest(self.outputs.vectors, queries, k, None if allowed is None else allowed.rows)
        try:
            return indexer.search(self.outputs, queries, k, [], None if allowed is None else allowed.mask)
        except ValueError as error:
            raise ValueError(
                "recommending needs an index of the model's output vectors as they are now; "
                "build it with ApproximateIndex(model.output_vectors) or `w2v index --outputs`"
            ) from error

    def _most_popular(self, topn: int, allowed: Allowed | None) -> Neighbours:
        counts = np.array(self.wv.expandos.get("count", np.zeros(len(self.wv))), np.float32)
        if allowed is not None:
            counts[~allowed.mask] = -np.inf
        return [(key, 0.0) for key, _ in self.wv.best_keys(counts, topn)]
