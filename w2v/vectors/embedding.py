"""Embedding layers over an array or trained vectors, and a tokenizer that feeds them."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from w2v.extras import require
from w2v.kernels import pooling
from w2v.text.words import split_words
from w2v.vectors.keyed import KeyedVectors

PAD, UNKNOWN = "<pad>", "<unk>"
MODES = "sum", "mean", "max"


class Tokenizer:
    """Turns sentences into ids. The vocabulary keeps its order, and `<pad>` and `<unk>` follow it unless it has them.

    Punctuation marks are tokens where the vocabulary has them, and are otherwise dropped.

    Parameters
    ----------
    vocabulary : KeyedVectors, a model or a list of words
        Vectors that have a `preparation` split text with it, as they did in training.
    lower : bool, optional
        Whether to lower the case first. By default it is, unless there is a preparation, which then decides.
    """

    preparation: Callable[[str], list[str]] | None = None

    def __init__(self, vocabulary: Any, lower: bool | None = None) -> None:
        vocabulary = getattr(vocabulary, "wv", vocabulary)
        if isinstance(vocabulary, KeyedVectors):
            self.preparation = vocabulary.preparation
            vocabulary = vocabulary.snapshot()
        self.words = list(getattr(vocabulary, "index_to_key", vocabulary))
        self.lower = self.preparation is None if lower is None else lower
        self.words += [special for special in (PAD, UNKNOWN) if special not in self.words]
        self.ids = dict(zip(self.words[::-1], range(len(self.words) - 1, -1, -1), strict=True))
        self.pad_id, self.unknown_id = self.ids[PAD], self.ids[UNKNOWN]

    @classmethod
    def from_texts(cls, sentences: Iterable[str], min_count: int = 1, lower: bool = True) -> "Tokenizer":
        """A vocabulary of `<pad>`, `<unk>`, and the sentences' words from the most frequent."""
        counts = Counter(chain.from_iterable(map(cls((), lower).tokenize, _batch(sentences))))
        return cls([PAD, UNKNOWN, *(word for word, count in counts.most_common() if count >= min_count)], lower)

    def __len__(self) -> int:
        return len(self.words)

    def tokenize(self, sentence: str) -> list[str]:
        text = sentence.lower() if self.lower else sentence
        if self.preparation is not None:
            return self.preparation(text)
        return split_words(text, marks=self.ids)

    def flat(self, sentences: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """All the ids, and the offset at which each sentence's start."""
        tokens = [self.tokenize(sentence) for sentence in _batch(sentences)]
        ids = np.array([self.ids.get(token, self.unknown_id) for token in chain.from_iterable(tokens)], np.int64)
        return ids, np.cumsum([0, *map(len, tokens)])[:-1]

    def padded(self, sentences: Iterable[str]) -> np.ndarray:
        """A row of ids for each sentence, filled out to the longest with `pad_id`."""
        ids, offsets = self.flat(sentences)
        lengths = np.diff(offsets, append=len(ids))
        rectangle = np.full((len(offsets), lengths.max(initial=0)), self.pad_id)
        rectangle[np.arange(rectangle.shape[1]) < lengths[:, None]] = ids
        return rectangle

    __call__ = padded


def _batch(sentences: Iterable[str]) -> Iterable[str]:
    if isinstance(sentences, str):
        raise TypeError(f"expected a list of sentences, not the string {sentences!r:.60}")
    return sentences


def _integers(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    return array if array.dtype == np.int32 else array.astype(np.int64, copy=False)


class Embedding:
    """Looks rows up. Over trained vectors it has a `tokenizer`, whose `<pad>` and `<unk>` have rows of zeros."""

    def __init__(self, table: Any, padding_idx: int | None = None) -> None:
        table, self.tokenizer = getattr(table, "wv", table), None
        if isinstance(table, KeyedVectors):
            table = table.snapshot()
            self.tokenizer = Tokenizer(table)
            padding_idx = self.tokenizer.pad_id if padding_idx is None else padding_idx
            table = np.pad(np.asarray(table.vectors), ((0, len(self.tokenizer) - len(table)), (0, 0)))
        self.weight = np.asarray(table)
        if self.weight.ndim != 2 or self.weight.dtype.kind not in "fiub":
            raise ValueError(
                f"the table must be a matrix of numbers, not {self.weight.dtype} of shape {self.weight.shape}"
            )
        if padding_idx is not None and not -len(self.weight) <= padding_idx < len(self.weight):
            raise IndexError(f"padding_idx is {padding_idx}, but the table has {len(self.weight)} rows")
        self.padding_idx = None if padding_idx is None else padding_idx % len(self.weight)

    def __call__(self, ids: Any) -> np.ndarray:
        """The rows, in the shape of `ids`."""
        ids = _integers(ids, "ids")
        pooling.check_ids(ids, len(self.weight))
        return self.weight.take(ids, axis=0)

    def _torch_layer(self, name: str, **options: Any) -> Any:
        torch = require("torch", "transformers")
        weight = torch.tensor(self.weight, dtype=torch.float32)
        return getattr(torch.nn, name).from_pretrained(weight, padding_idx=self.padding_idx, **options)

    def to_torch(self, freeze: bool = True) -> Any:
        """PyTorch's layer of the same name, over a copy of the table."""
        return self._torch_layer("Embedding", freeze=freeze)


class EmbeddingBag(Embedding):
    """Pools bags of rows into float32, as PyTorch's layer does. An empty bag gives zeros."""

    def __init__(
        self, table: Any, mode: str = "mean", padding_idx: int | None = None, include_last_offset: bool = False
    ) -> None:
        if mode not in MODES:
            raise ValueError(f"mode is one of {', '.join(MODES)}, not {mode!r}")
        super().__init__(table, padding_idx)
        self.mode, self.include_last_offset = mode, include_last_offset

    def __call__(self, ids: Any, offsets: Any = None, per_sample_weights: Any = None) -> np.ndarray:
        """The bags are the rows of 2-D ids, or the stretches of 1-D ids that start at the offsets."""
        ids, weights = _integers(ids, "ids"), per_sample_weights
        if ids.ndim != (2 if offsets is None else 1) or (offsets is not None and np.ndim(offsets) != 1):
            raise ValueError(f"give 2-D ids, or 1-D ids with 1-D offsets; the ids have the shape {ids.shape}")
        if offsets is None:
            bounds = np.arange(len(ids) + 1) * ids.shape[1]
        else:
            bounds = np.empty(len(offsets) + 1, np.int64)
            bounds[:-1], bounds[-1] = _integers(offsets, "offsets"), len(ids)
            if len(offsets) and bounds[0]:
                raise ValueError(f"the first offset must be 0, not {bounds[0]}")
            bounds = bounds[:-1] if self.include_last_offset and len(offsets) else bounds
        if weights is not None:
            if self.mode != "sum" or np.shape(weights) != ids.shape:
                raise ValueError(f"per_sample_weights needs mode='sum', and the shape of the ids, {ids.shape}")
            weights = np.asarray(weights, np.float32).ravel()
        padding = pooling.NO_PADDING if self.padding_idx is None else self.padding_idx
        return pooling.pool(self.weight, ids.ravel(), bounds, self.mode, weights, padding)

    def to_torch(self, freeze: bool = True) -> Any:
        options = {"mode": self.mode, "include_last_offset": self.include_last_offset}
        return self._torch_layer("EmbeddingBag", freeze=freeze, **options)
