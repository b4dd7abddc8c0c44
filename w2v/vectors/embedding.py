"""Embedding layers over an array or trained vectors."""

import numpy as np
from numpy.typing import ArrayLike

from w2v.kernels import pooling
from w2v.vectors.keyed import VectorsLike, vectors_in
from w2v.vectors.tokenizer import Tokenizer
from w2v.vectors.torch_layers import TorchLayer, check_mode, torch_embedding, torch_embedding_bag

__all__ = ["Embedding", "EmbeddingBag", "Tokenizer"]


def _integers(values: ArrayLike, name: str) -> np.ndarray:
    """Return an array of one of the two types that the kernel takes."""
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.dtype == np.int32:
        return array
    return array.astype(np.int64, copy=False)


class Embedding:
    """A layer that looks rows up by their ids, as PyTorch's does.

    Parameters
    ----------
    table : array_like, KeyedVectors or a model
        The rows. Over trained vectors the layer has a `tokenizer`, whose `<pad>` and `<unk>` have rows of zeros.
    padding_idx : int, optional
        The id of padding. Over trained vectors it is by default that of `<pad>`.

    Raises
    ------
    ValueError
        If the table is not a matrix of numbers.
    IndexError
        If it has no row `padding_idx`.

    Examples
    --------
    >>> Embedding(np.eye(3))([2, 0])
    array([[0., 0., 1.],
           [1., 0., 0.]])
    """

    def __init__(self, table: ArrayLike | VectorsLike, padding_idx: int | None = None) -> None:
        self.tokenizer: Tokenizer | None = None
        wv = vectors_in(table)
        if wv is None:
            weight = np.asarray(table)
        else:
            wv = wv.snapshot()
            self.tokenizer = Tokenizer(wv)
            n_special = len(self.tokenizer) - len(wv)
            weight = np.pad(np.asarray(wv.vectors), ((0, n_special), (0, 0)))
            if padding_idx is None:
                padding_idx = self.tokenizer.pad_id
        if weight.ndim != 2 or weight.dtype.kind not in "fiub":
            raise ValueError(f"the table must be a matrix of numbers, not {weight.dtype} of shape {weight.shape}")
        if padding_idx is not None:
            if not -len(weight) <= padding_idx < len(weight):
                raise IndexError(f"padding_idx is {padding_idx}, but the table has {len(weight)} rows")
            padding_idx %= len(weight)
        self.weight = weight
        self.padding_idx = padding_idx

    def __call__(self, ids: ArrayLike) -> np.ndarray:
        """Return the row of each id.

        Parameters
        ----------
        ids : array_like of int
            The ids, in any shape. The result has one more axis.

        Raises
        ------
        IndexError
            If the table has no row for an id.
        """
        id_array = _integers(ids, "ids")
        pooling.check_ids(id_array, len(self.weight))
        return self.weight.take(id_array, axis=0)

    def to_torch(self, freeze: bool = True) -> TorchLayer:
        """Return PyTorch's layer of the same name, over a copy of the table.

        Parameters
        ----------
        freeze : bool, default True
            Whether the layer's weights are left out of training.
        """
        return torch_embedding(self.weight, self.padding_idx, freeze)


class EmbeddingBag(Embedding):
    """A layer that pools bags of rows into float32, as PyTorch's does. An empty bag gives zeros.

    Parameters
    ----------
    table : array_like, KeyedVectors or a model
        The rows. Over trained vectors the layer has a `tokenizer`, whose `<pad>` and `<unk>` have rows of zeros.
    mode : {"mean", "sum", "max"}
        How a bag's rows are pooled.
    padding_idx : int, optional
        An id that is left out of bags. Over trained vectors it is by default that of `<pad>`.
    include_last_offset : bool, default False
        Whether offsets end with the end of the last bag.

    Examples
    --------
    >>> EmbeddingBag(np.eye(3), "sum")([0, 1, 2], offsets=[0, 2])
    array([[1., 1., 0.],
           [0., 0., 1.]], dtype=float32)
    """

    def __init__(
        self,
        table: ArrayLike | VectorsLike,
        mode: str = "mean",
        padding_idx: int | None = None,
        include_last_offset: bool = False,
    ) -> None:
        check_mode(mode)
        super().__init__(table, padding_idx)
        self.mode = mode
        self.include_last_offset = include_last_offset

    def _bounds(self, ids: np.ndarray, offsets: ArrayLike | None) -> np.ndarray:
        """Where each bag starts among the flattened ids, and where the last one ends."""
        if offsets is None and ids.ndim == 2:
            return np.arange(len(ids) + 1, dtype=np.int64) * ids.shape[1]
        if offsets is None or ids.ndim != 1 or np.ndim(offsets) != 1:
            raise ValueError(f"give 2-D ids, or 1-D ids with 1-D offsets; the ids have the shape {ids.shape}")
        starts = _integers(offsets, "offsets")
        if len(starts) and starts[0]:
            raise ValueError(f"the first offset must be 0, not {starts[0]}")
        if self.include_last_offset and len(starts):
            return starts.astype(np.int64)
        bounds = np.empty(len(starts) + 1, np.int64)
        bounds[:-1] = starts
        bounds[-1] = len(ids)
        return bounds

    def __call__(
        self, ids: ArrayLike, offsets: ArrayLike | None = None, per_sample_weights: ArrayLike | None = None
    ) -> np.ndarray:
        """Return one pooled row for each bag.

        Parameters
        ----------
        ids : array_like of int
            A row of ids for each bag or, with offsets, all the ids in one row.
        offsets : array_like of int, optional
            Where each bag starts.
        per_sample_weights : array_like, optional
            A weight for each id. The mode must be "sum".

        Raises
        ------
        IndexError
            If the table has no row for an id.
        ValueError
            If the offsets or the weights do not fit the ids.
        """
        id_array = _integers(ids, "ids")
        bounds = self._bounds(id_array, offsets)
        weights = None
        if per_sample_weights is not None:
            if self.mode != "sum" or np.shape(per_sample_weights) != id_array.shape:
                raise ValueError(f"per_sample_weights needs mode='sum', and the shape of the ids, {id_array.shape}")
            weights = np.asarray(per_sample_weights, np.float32).ravel()
        padding = pooling.NO_PADDING if self.padding_idx is None else self.padding_idx
        return pooling.pool(self.weight, id_array.ravel(), bounds, self.mode, weights, padding)

    def to_torch(self, freeze: bool = True) -> TorchLayer:
        return torch_embedding_bag(self.weight, self.padding_idx, freeze, self.mode, self.include_last_offset)
