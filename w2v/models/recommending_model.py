"""Recommending items for a history."""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np

from w2v.models.updating_model import UpdatingModel
from w2v.training.output_rows import OutputLayer
from w2v.vectors import Key, KeyedVectors, Neighbours
from w2v.vectors.filters import Filter, allowed_rows
from w2v.vectors.graph_index import GraphIndex
from w2v.vectors.recommending import DECAY, Recommender, history_items


class _KeptRecommender(NamedTuple):
    """A recommender, and what it was made from. An index need not compare all its rows again while that lasts."""

    recommender: Recommender
    revision: object
    layer: OutputLayer


class RecommendingModel(UpdatingModel):
    """The part of `Word2Vec` that has `recommend`.

    Parameters
    ----------
    sentences, corpus_file, start, options, callbacks, mpi
        As for `WindowModel`.
    """

    _kept_recommender: _KeptRecommender | None = None
    unsaved_attributes: ClassVar[tuple[str, ...]] = ("_kept_recommender",)

    def recommend(
        self,
        history: Iterable[Key] | Key,
        topn: int = 10,
        *,
        only: Filter = None,
        exclude: Filter = None,
        keep_seen: bool = False,
        decay: float = DECAY,
        indexer: GraphIndex | None = None,
    ) -> Neighbours:
        """Return the items that are likeliest to come next, such as those to offer with a basket.

        An item's score is the cosine of its output vector with a weighted mean of the history's input vectors. So it
        is high for what goes with those items, whereas `wv.most_similar` finds what could take their place.

        Parameters
        ----------
        history : list of items, or one item
            The earliest first. Items that the model does not know are passed over.
        topn : int, default 10
            How many items to return.
        only, exclude : KeyFilter, items or boolean mask, optional
            Return only these items, or none of these. Make a long list into a `KeyFilter` once, and pass that.
        keep_seen : bool, default False
            Whether the history's own items may be recommended, as suits things that are bought again.
        decay : float, default 0.6
            How much an item counts beside the one after it: 1 for all alike, and 0 for only the last.
        indexer : ApproximateIndex, optional
            An index of the model's `output_vectors`, to search instead of all items.

        Returns
        -------
        list of (item, float)
            The best first. For a history without a known item, the most popular items, each with the score 0.

        Raises
        ------
        ValueError
            If the model has no output vector for each item, or the index is of other vectors.

        Warns
        -----
        UnknownHistoryWarning
            If the history has items, but the model knows none of them.

        Examples
        --------
        >>> model.recommend(["teapot", "cup"], topn=2, only=in_stock)  # doctest: +SKIP
        [('saucer', 0.61), ('milk jug', 0.48)]
        """
        [answer] = self._recommend([history_items(history)], topn, only, exclude, keep_seen, decay, indexer)
        return answer

    def recommend_batch(
        self,
        histories: Iterable[Iterable[Key]],
        topn: int = 10,
        *,
        only: Filter = None,
        exclude: Filter = None,
        keep_seen: bool = False,
        decay: float = DECAY,
        indexer: GraphIndex | None = None,
    ) -> list[Neighbours]:
        """Return what `recommend` does for each of many histories, sooner than a loop.

        Parameters
        ----------
        histories : iterable of lists of items, or Sessions
            The answers for `Sessions` are in the order of its `owners`.
        topn, only, exclude, keep_seen, decay, indexer
            As for `recommend`. They hold for all the histories.
        """
        if isinstance(histories, str):
            raise TypeError("recommend_batch takes a list of histories; for one, use recommend")
        listed = [history_items(history) for history in histories]
        return self._recommend(listed, topn, only, exclude, keep_seen, decay, indexer)

    def _recommend(
        self,
        histories: list[list[Key]],
        topn: int,
        only: Filter,
        exclude: Filter,
        keep_seen: bool,
        decay: float,
        indexer: GraphIndex | None,
    ) -> list[Neighbours]:
        self._require_vocabulary()
        wv = self.wv
        layer = self._layer
        order = wv.key_order()
        if order is not layer.order:
            wv, layer = self._current(thorough=False)
            order = wv.key_order()
        allowed = allowed_rows(wv, order, only, exclude)
        return self._recommender(wv, layer).recommend(histories, topn, allowed, decay, keep_seen, indexer)

    def _recommender(self, wv: KeyedVectors, layer: OutputLayer) -> Recommender:
        kept = self._kept_recommender
        if kept is not None and kept.revision is wv.revision and kept.layer is layer and kept.recommender.wv is wv:
            return kept.recommender
        if not self.negative or self.structured or layer.outputs is None:
            raise ValueError(
                "recommending needs one output vector for each item; train skip-gram or CBOW with negative sampling"
            )
        keys = list(wv.index_to_key)
        outputs = KeyedVectors.from_arrays(keys, np.asarray(layer.outputs))
        inputs = wv if layer.touches is None else KeyedVectors.from_arrays(keys, layer.touches.trained_vectors(wv))
        recommender = Recommender(wv, inputs, outputs)
        self._kept_recommender = _KeptRecommender(recommender, wv.revision, layer)
        return recommender


def as_recommender(model: object, name: str = "the model") -> RecommendingModel:
    """Return the model, or raise ValueError if it is of a kind that cannot recommend."""
    if not isinstance(model, RecommendingModel):
        raise ValueError(f"{name} is {type(model).__name__}, not a whole skip-gram or CBOW model as a .w2v file holds")
    return model
