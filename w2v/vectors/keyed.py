"""KeyedVectors: the store and its queries, with ways in and out of files."""

import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import IO, Any, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, name_of, writing
from w2v.formats import exports, word2vec
from w2v.formats.saveable import Saveable
from w2v.settings import checked
from w2v.vectors.layout import KeyOrder, take_rows
from w2v.vectors.quantized import halved, quantize
from w2v.vectors.queries import Queries

logger = logging.getLogger(__name__)

GENSIM_3_NAMES = {
    "vocab": "key_to_index, and get_vecattr(key, 'count') for counts",
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "syn0": "vectors",
    "syn0norm": "get_normed_vectors()",
    "vectors_norm": "get_normed_vectors()",
}


class KeyedVectors(Queries, Saveable, kind="KeyedVectors"):
    """A vector for each key, with gensim 4's interface."""

    vectors_lockf: np.ndarray
    """Set on a model's vectors: the share of its updates that each row takes, or one share for all."""

    _renamed = GENSIM_3_NAMES
    _transient: ClassVar[tuple[str, ...]] = (
        *("_order", "_layouts", "_revision", "_key_types"),
        *("_key_stamp", "_integer_keys", "_searches_left", "_lookups_left"),  # in older pickles
    )

    @classmethod
    def from_arrays(cls, keys: list[Any], vectors: np.ndarray, counts: np.ndarray | None = None) -> "KeyedVectors":
        """Takes the list and the arrays as they are, without copying. Of equal keys, the first is kept."""
        if vectors.ndim != 2 or len(keys) != len(vectors):
            raise ValueError(f"{len(keys)} keys need a matrix of as many rows, not one of shape {vectors.shape}")
        if counts is not None and len(counts) != len(keys):
            raise ValueError(f"{len(keys)} keys need as many counts, not {len(counts)}")
        kv = cls(vectors.shape[1], dtype=vectors.dtype)
        kv.index_to_key, kv.vectors = keys, vectors
        kv.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
        if counts is not None:
            kv.expandos["count"] = counts
        kv._note_order()
        if len(kv.key_to_index) < len(keys):
            first = dict(zip(keys[::-1], range(len(keys) - 1, -1, -1), strict=True))
            repeated = [key for row, key in enumerate(keys) if first[key] != row]
            logger.warning("dropping %d repeated keys, such as %r; the first of each stays", len(repeated), repeated[0])
            kv._reorder(np.sort(list(first.values())))
        return kv

    def derived(self, keys: list[Any], vectors: np.ndarray, expandos: dict[str, np.ndarray]) -> "KeyedVectors":
        """New vectors made from these. They keep the preparation."""
        derived = KeyedVectors.from_arrays(keys, vectors)
        derived.expandos = expandos
        derived.preparation = self.preparation
        derived._note_order()
        return derived

    _derived = derived  # TRANSITIONAL

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike | IO[bytes],
        fvocab: PathLike | None = None,
        binary: bool | None = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: Any = np.float32,
        no_header: bool | None = False,
    ) -> "KeyedVectors":
        """Read word2vec text or binary, or with `no_header` GloVe text. For either flag, None lets the file decide."""
        keys, vectors = word2vec.read_vectors(
            fname,
            binary=None if binary is None else bool(binary),
            header=None if no_header is None else not no_header,
            limit=limit,
            encoding=encoding,
            errors=unicode_errors,
            dtype=datatype,
        )
        counts = np.arange(len(keys), 0, -1)  # as in gensim, so that saving keeps the order
        if fvocab is not None:
            listed = word2vec.read_counts(fvocab, encoding, unicode_errors)
            if missing := [key for key in keys if key not in listed]:
                logger.warning("%s has no count for %d keys, such as %r", name_of(fvocab), len(missing), missing[0])
            counts = np.array([listed.get(key, 0) for key in keys], np.int64)
        return cls.from_arrays(keys, vectors, counts)

    def save_word2vec_format(
        self,
        fname: PathLike | IO[bytes],
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the vectors, by descending `sort_attr` if the keys have it, and to `fvocab` that attribute."""
        wv = self.snapshot()
        values = wv.expandos.get(sort_attr)
        if values is None and fvocab is not None:
            raise ValueError(f"cannot write a vocabulary file, because the keys have no attribute {sort_attr!r}")
        keys = wv.index_to_key
        vectors = wv.vectors
        rows = np.arange(len(keys))
        if None in keys:  # rows that were preallocated and never filled
            rows = np.flatnonzero([key is not None for key in keys])
        if values is not None and (values[1:] > values[:-1]).any():
            rows = rows[::-1][np.argsort(values[rows][::-1], kind="stable")][::-1]
        if not np.array_equal(rows, np.arange(len(keys))):
            keys = [keys[row] for row in rows.tolist()]
            vectors = vectors[rows]
        with ExitStack() as stack:  # neither file is replaced unless both can be written
            if fvocab is not None and values is not None:
                word2vec.write_counts(stack.enter_context(writing(fvocab, append)), keys, values[rows].tolist(), prefix)
            word2vec.write_vectors(
                fname, keys, vectors, binary=binary, header=write_header, promised=total_vec, prefix=prefix,
                append=append,
            )  # fmt: skip

    def intersect_word2vec_format(
        self,
        fname: PathLike,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take from a file the vectors of the keys that are already here. With `lockf=0`, training leaves them."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        if other.vector_size != self.vector_size:
            raise ValueError(f"{name_of(fname)} has {other.vector_size} dimensions, not {self.vector_size}")
        shared = [key for key in other.index_to_key if key in self.key_to_index]
        self.add_vectors(shared, other[shared], replace=True)
        self.freeze(shared, lockf)

    def freeze(self, keys: Iterable[Any], lockf: float = 0.0) -> None:
        """Have training leave these keys' vectors as they are, or apply only the share `lockf` of their updates."""
        keys = [keys] if isinstance(keys, str) else list(keys)
        settled = self.settled()
        rows = [settled.get_index(key) for key in keys]
        locks = np.broadcast_to(settled.__dict__.get("vectors_lockf", 1), len(settled)).astype(np.float32)
        locks[rows] = lockf
        self.settle()
        self.vectors_lockf = locks
        self._note_order()

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """New vectors of just these keys. Those without a vector are left out."""
        wv = self.settled()
        wanted = [key for key in dict.fromkeys(keys) if key in wv]
        if not allow_inference:
            wanted = [key for key in wanted if wv.prepared_key(key) in wv.key_to_index]
        rows = np.array(wv._rows_of(wanted), np.int64) if copy_vecattrs else np.full(len(wanted), -1)
        expandos = {attr: take_rows(values, rows) for attr, values in wv.expandos.items()}
        return wv._derived(wanted, wv[wanted], expandos)

    def prune(self, cutoff: int = 0) -> "KeyedVectors":
        """A copy with only that many first keys, or for 0 all."""
        wv = self.snapshot()
        rows = slice(checked("cutoff", cutoff) or None)
        expandos = {attr: values[rows].copy() for attr, values in wv.expandos.items()}
        return wv._derived(wv.index_to_key[rows], np.array(wv.vectors[rows]), expandos)

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True) -> "KeyedVectors":
        """A copy that takes one byte for every `dsub` numbers. `cutoff` keeps only that many first keys."""
        small = self.prune(cutoff)
        small.vectors = quantize(small.vectors, dsub, norms)  # type: ignore[assignment]
        return small

    def with_precision(self, bits: int) -> "KeyedVectors":
        """A copy that takes 16 or 8 bits for each number, in memory and in a .w2v file."""
        if bits not in (8, 16):
            raise ValueError(f"the precision is 16 or 8 bits, not {bits!r}")
        return self._halved() if bits == 16 else self.quantize(dsub=1)

    def _halved(self) -> "KeyedVectors":
        small = self.prune()
        small.vectors = halved(small.vectors)
        return small

    def to_pandas(self) -> Any:
        """A DataFrame with the keys as its index."""
        pandas = require("pandas", "export")
        wv = self.snapshot()
        # pandas keeps strings in Arrow, which holds only valid UTF-8.
        dtype = None if all(map(exports.is_valid_text, wv.index_to_key)) else object
        index = pandas.Index(wv.index_to_key, dtype=dtype, name="key", tupleize_cols=False)
        return pandas.DataFrame(np.array(wv.vectors), index)

    def to_spacy(self, language: str = "en") -> Any:
        """A blank spaCy pipeline with a copy of these vectors."""
        wv = self.snapshot()
        nlp = require("spacy", "spacy").blank(language)
        numbers = [nlp.vocab.strings.add(name) for name in exports.text_keys(wv.index_to_key)]
        nlp.vocab.vectors = require("spacy.vectors", "spacy").Vectors(
            strings=nlp.vocab.strings, data=np.array(wv.vectors, np.float32), keys=numbers
        )
        return nlp

    def export(self, target: Any, consumer: str) -> None:
        """Write a folder for TensorBoard's "projector", or a file for "spacy", "numpy" or "pandas"."""
        writers: dict[str, Callable[..., None]] = {
            "projector": exports.write_projector,
            "spacy": exports.write_spacy,
            "numpy": exports.write_numpy,
            "pandas": exports.write_parquet,
        }
        if consumer not in writers:
            raise ValueError(f"vectors are exported for one of {', '.join(writers)}, not {consumer!r}")
        wv = self.snapshot()
        writers[consumer](target, wv.index_to_key, wv.vectors)

    def to_torch(self, mode: str | None = None, freeze: bool = True) -> Any:
        """PyTorch's Embedding over a copy of the rows or, given a mode, its EmbeddingBag."""
        from w2v.vectors.embedding import Embedding, EmbeddingBag

        vectors = self.settled().vectors
        layer = EmbeddingBag(vectors, mode) if mode else Embedding(vectors)
        return layer.to_torch(freeze)

    def summary(self) -> dict[str, object]:  # TRANSITIONAL
        from w2v.vectors.summary import summary

        return summary(self)

    def _to_state(self) -> dict[str, Any]:
        return self.snapshot()._snapshot_state()

    def _snapshot_state(self) -> dict[str, Any]:
        return Saveable._to_state(self)

    def _from_state(self, state: dict[str, Any]) -> None:
        super()._from_state(state)
        self._note_order()
        # gensim saves edited vectors as they are, and always with the dict.
        if "key_to_index" in state and not self._is_unedited():
            self._order = KeyOrder(sorted(self.key_to_index, key=self.key_to_index.__getitem__))
            self.settle()
        if not self._has_rows_for(len(self)):
            raise ValueError(f"{len(self)} keys of dimension {self.vector_size} come with {self.vectors.shape} vectors")


@runtime_checkable
class HasVectors(Protocol):
    """A model: anything that keeps its vectors as `wv`."""

    @property
    def wv(self) -> KeyedVectors:
        """The model's vectors."""


VectorsLike: TypeAlias = KeyedVectors | HasVectors


def vectors_in(value: object) -> KeyedVectors | None:
    """Return the value if it is vectors, its `wv` if it is a model, and otherwise None."""
    if isinstance(value, KeyedVectors):
        return value
    if isinstance(value, HasVectors) and isinstance(value.wv, KeyedVectors):
        return value.wv
    return None


def as_vectors(model_or_vectors: VectorsLike) -> KeyedVectors:
    """Return a model's vectors, or the vectors themselves."""
    wv = vectors_in(model_or_vectors)
    if wv is None:
        raise TypeError(f"expected w2v's KeyedVectors or a model that has them, not {type(model_or_vectors).__name__}")
    return wv
