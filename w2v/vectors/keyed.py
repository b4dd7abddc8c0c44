"""KeyedVectors: the store and its queries, with ways in and out of files."""

import logging
from collections.abc import Iterable
from typing import IO, Any, ClassVar

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, name_of, writing
from w2v.formats import exports, word2vec
from w2v.training.settings import checked
from w2v.vectors.quantized import halved, quantize
from w2v.vectors.queries import Queries
from w2v.vectors.saveable import Saveable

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

    preparation: Any = None
    """How raw text became these keys, if w2v prepared it."""

    _renamed = GENSIM_3_NAMES
    _transient: ClassVar[tuple[str, ...]] = ("_key_stamp", "_integer_keys", "_searches_left")

    @classmethod
    def from_arrays(cls, keys: list[Any], vectors: np.ndarray, counts: np.ndarray | None = None) -> "KeyedVectors":
        """Takes the list and the arrays as they are, without copying. Of equal keys, the first is kept."""
        if vectors.ndim != 2 or len(keys) != len(vectors):
            raise ValueError(f"{len(keys)} keys need a matrix of as many rows, not one of shape {vectors.shape}")
        kv = cls(vectors.shape[1], dtype=vectors.dtype)
        kv.index_to_key, kv.vectors = keys, vectors
        del kv.key_to_index
        if counts is not None:
            kv.expandos["count"] = counts
        if len(kv.key_to_index) < len(keys):
            first = dict(zip(keys[::-1], range(len(keys) - 1, -1, -1), strict=True))
            repeated = [key for row, key in enumerate(keys) if first[key] != row]
            logger.warning("dropping %d repeated keys, such as %r; the first of each stays", len(repeated), repeated[0])
            kv._reorder(np.sort(list(first.values())))
        return kv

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
        keys, vectors = self.index_to_key, self.vectors
        if len(self.key_to_index) < len(keys) == len(vectors):  # rows that were preallocated and never filled
            keys, vectors = list(self.key_to_index), vectors[list(self.key_to_index.values())]
        self.allocate_vecattrs()
        values = self.expandos.get(sort_attr)
        if values is None and fvocab is not None:
            raise ValueError(f"cannot write a vocabulary file, because the keys have no attribute {sort_attr!r}")
        if values is not None and (len(values) != len(keys) or (values[1:] > values[:-1]).any()):
            rows = np.array([self.key_to_index[key] for key in keys], np.int64)
            rows = rows[::-1][np.argsort(values[rows][::-1], kind="stable")][::-1]
            keys, vectors, values = [self.index_to_key[row] for row in rows.tolist()], self.vectors[rows], values[rows]
        word2vec.write_vectors(
            fname, keys, vectors, binary=binary, header=write_header, promised=total_vec, prefix=prefix, append=append
        )
        if fvocab is not None and values is not None:
            word2vec.write_counts(fvocab, keys, values.tolist(), prefix, append)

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
        rows = [self.get_index(key) for key in ([keys] if isinstance(keys, str) else keys)]
        self.vectors_lockf = np.broadcast_to(getattr(self, "vectors_lockf", 1), len(self)).astype(np.float32)
        self.vectors_lockf[rows] = lockf

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """New vectors of just these keys. Those without a vector are left out."""
        wanted = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
        chosen = KeyedVectors.from_arrays(wanted, self[wanted])
        rows = np.array(self._rows_of(wanted), np.int64)
        for attr, values in self.expandos.items():
            chosen.expandos[attr] = np.zeros(len(wanted), values.dtype)
            if copy_vecattrs:
                chosen.expandos[attr][rows >= 0] = values[rows[rows >= 0]]
        return chosen

    def prune(self, cutoff: int = 0) -> "KeyedVectors":
        """A copy with only that many first keys, or for 0 all."""
        rows = slice(checked("cutoff", cutoff) or None)
        small = KeyedVectors.from_arrays(self.index_to_key[rows], np.array(self.vectors[rows]))
        small.expandos = {attr: values[rows].copy() for attr, values in self.expandos.items()}
        small.preparation = self.preparation
        return small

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
        return pandas.DataFrame(
            np.array(self.vectors), pandas.Index(self.index_to_key, name="key", tupleize_cols=False)
        )

    def to_spacy(self, language: str = "en") -> Any:
        """A blank spaCy pipeline with a copy of these vectors."""
        nlp, keys = require("spacy", "spacy").blank(language), list(map(str, self.index_to_key))
        rows, numbers = np.array(self.vectors, np.float32), list(map(nlp.vocab.strings.add, keys))
        nlp.vocab.vectors = require("spacy.vectors", "spacy").Vectors(
            strings=nlp.vocab.strings, data=rows, keys=numbers
        )
        return nlp

    def export(self, target: Any, consumer: str) -> None:
        """Write a folder for TensorBoard's "projector", or a file for "spacy", "numpy" or "pandas"."""
        if consumer == "pandas":
            require("pyarrow", "export")
            with writing(target) as stream:
                self.to_pandas().rename(columns=str).to_parquet(stream)
            return
        writers: Any = {
            "projector": exports.write_projector,
            "spacy": word2vec.write_vectors,
            "numpy": exports.write_numpy,
        }
        if consumer not in writers:
            raise ValueError(f"vectors are exported for {', '.join(writers)} or pandas, not {consumer!r}")
        writers[consumer](target, self.index_to_key, self.vectors)

    def to_torch(self, mode: str | None = None, freeze: bool = True) -> Any:
        """PyTorch's Embedding over a copy of the rows or, given a mode, its EmbeddingBag."""
        from w2v.vectors.embedding import Embedding, EmbeddingBag

        return (EmbeddingBag(self.vectors, mode) if mode else Embedding(self.vectors)).to_torch(freeze)

    def _to_state(self) -> dict[str, Any]:
        state = super()._to_state()
        if self.key_to_index == dict(zip(self.index_to_key, range(len(self)), strict=True)):
            state.pop("key_to_index", None)
        return state

    def _from_state(self, state: dict[str, Any]) -> None:
        super()._from_state(state)
        if self.vectors.shape != (len(self), self.vector_size):
            raise ValueError(f"{len(self)} keys of dimension {self.vector_size} come with {self.vectors.shape} vectors")
