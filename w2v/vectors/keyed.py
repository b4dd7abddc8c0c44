"""KeyedVectors: making, copying, loading and saving them."""

import logging
from collections.abc import Iterable
from typing import IO, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import DTypeLike

from w2v.files import PathLike, name_of
from w2v.formats import word2vec
from w2v.formats.saveable import Fields, Saveable
from w2v.settings import checked
from w2v.vectors.conversions import Conversions
from w2v.vectors.description import preparation_steps, storage_of
from w2v.vectors.edits import KeyOrder, take_rows
from w2v.vectors.keys import Key, first_rows_by_key, rows_by_key
from w2v.vectors.quantized import Matrix, halved, quantize

logger = logging.getLogger(__name__)

KEYS_DESCRIBED = 8


def _with_wide_counts(expandos: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """With NumPy 1 on Windows, gensim and plain lists give counts of 32 bits, whose sum would wrap around."""
    counts = expandos.get("count")
    if isinstance(counts, np.ndarray) and counts.dtype == np.int32:
        return expandos | {"count": counts.astype(np.int64)}
    return dict(expandos)


class KeyedVectors(Conversions, Saveable, kind="KeyedVectors"):
    """A vector for each key, with gensim 4's interface. Every model keeps its vectors in one, as `wv`.

    Parameters
    ----------
    vector_size : int
        The number of dimensions.
    count : int, default 0
        How many rows to preallocate for `add_vector`.
    dtype : dtype, default float32
        The type of the numbers.
    mapfile_path : None
        gensim's argument, which has no effect. Vectors are mapped by loading them with `mmap`.

    Attributes
    ----------
    index_to_key : list
        The key of each row.
    key_to_index : dict
        The row of each key.
    vectors : ndarray
        The rows. A program may edit all three; `settled` says what the other arrays then do.
    expandos : dict
        The keys' other attributes, such as "count", each an array.

    Examples
    --------
    >>> wv = KeyedVectors.from_arrays(["oak", "elm", "cod"], np.array([[1.0, 0.0], [0.8, 0.6], [0.0, 1.0]]))
    >>> wv["elm"]
    array([0.8, 0.6])
    >>> wv.most_similar("oak", topn=1)[0][0]
    'elm'
    """

    unsaved_attributes: ClassVar[tuple[str, ...]] = (
        "revision",
        "_edited_attributes",
        "_key_types",
        "_locks",
        "_noted",
        "_noted_dict",
        "_searches_left",
        "_order",
    )

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: None = None
    ) -> None:
        super().__init__(vector_size, count, dtype)

    @classmethod
    def from_arrays(cls, keys: list[Key], vectors: np.ndarray, counts: np.ndarray | None = None) -> "KeyedVectors":
        """Make vectors of a list and a matrix, which are not copied.

        Parameters
        ----------
        keys : list
            The keys. Of equal keys the first is kept, with a warning.
        vectors : ndarray
            A row for each.
        counts : ndarray, optional
            How often each occurs.

        Raises
        ------
        ValueError
            If there is not one row, and one count, for each key.
        """
        if vectors.ndim != 2 or len(keys) != len(vectors):
            raise ValueError(f"{len(keys)} keys need a matrix of as many rows, not one of shape {vectors.shape}")
        if counts is not None and len(counts) != len(keys):
            raise ValueError(f"{len(keys)} keys need as many counts, not {len(counts)}")
        wv: KeyedVectors = cls(vectors.shape[1], dtype=vectors.dtype)
        wv._start_with(keys, vectors, {} if counts is None else {"count": counts})
        return wv

    def _start_with(self, keys: list[Key], vectors: Matrix, expandos: dict[str, np.ndarray]) -> None:
        self.index_to_key = keys
        self.key_to_index = rows_by_key(keys)
        self.vectors = vectors  # type: ignore[assignment]
        self.expandos = _with_wide_counts(expandos)
        self._note(KeyOrder(keys))
        if len(self.key_to_index) < len(keys):
            first_rows = first_rows_by_key(keys)
            repeated = [key for row, key in enumerate(keys) if first_rows[key] != row]
            logger.warning("dropping %d repeated keys, such as %r; the first of each stays", len(repeated), repeated[0])
            self._keep_rows(np.sort(list(first_rows.values())))

    def derived(self, keys: list[Key], vectors: Matrix, expandos: dict[str, np.ndarray]) -> "KeyedVectors":
        """Return plain vectors that were computed from these, and so keep their preparation. Nothing is copied.

        Parameters
        ----------
        keys : list
            The new keys.
        vectors : ndarray
            A row for each.
        expandos : dict
            Their attributes, each an array with a value for each key.
        """
        derived: KeyedVectors = KeyedVectors(vectors.shape[1], dtype=vectors.dtype)
        derived._start_with(keys, vectors, expandos)
        derived.preparation = self.preparation
        derived.keys_are_ids = self.keys_are_ids
        return derived

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike | IO[bytes],
        fvocab: PathLike | None = None,
        binary: bool | None = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = False,
    ) -> "KeyedVectors":
        """Read vectors in word2vec's text or binary format, or in GloVe's.

        Parameters
        ----------
        fname : path or binary stream
            The file, which may be compressed.
        fvocab : path, optional
            A file of keys and their counts. Without it the counts fall from the first key to the last, as in gensim.
        binary : bool or None, default False
            Whether the numbers are binary. None lets the file decide.
        encoding : str, default "utf8"
            The encoding of the keys.
        unicode_errors : str, default "strict"
            What to do with a key that is not valid in it, as in `bytes.decode`.
        limit : int, optional
            Read only this many first vectors.
        datatype : dtype, default float32
            The type of the numbers in memory.
        no_header : bool or None, default False
            Whether the line with the number of vectors is missing, as in GloVe's files. None lets the file decide.

        Raises
        ------
        FormatError
            If the file is not in that format, or is cut off.
        """
        keys, vectors = word2vec.read_vectors(
            fname,
            binary=None if binary is None else bool(binary),
            header=None if no_header is None else not no_header,
            limit=limit,
            encoding=encoding,
            errors=unicode_errors,
            dtype=datatype,
        )
        if fvocab is None:
            return cls.from_arrays(keys, vectors, np.arange(len(keys), 0, -1))  # so that saving keeps the order
        listed = word2vec.read_counts(fvocab, encoding, unicode_errors)
        missing = [key for key in keys if key not in listed]
        if missing:
            logger.warning("%s has no count for %d keys, such as %r", name_of(fvocab), len(missing), missing[0])
        counts = np.array([listed.get(key, 0) for key in keys], np.int64)
        return cls.from_arrays(keys, vectors, counts)

    def intersect_word2vec_format(
        self,
        fname: PathLike,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Give the keys that are here the vectors that a word2vec file has for them. No key is added.

        Parameters
        ----------
        fname : path
            The file.
        lockf : float, default 0.0
            The fraction of their updates that those keys take in training. With 0 they stay as they are.
        binary, encoding, unicode_errors
            As for `load_word2vec_format`.

        Raises
        ------
        ValueError
            If the file's vectors have another dimension.
        """
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        if other.vector_size != self.vector_size:
            raise ValueError(f"{name_of(fname)} has {other.vector_size} dimensions, not {self.vector_size}")
        self.settle()
        shared = [key for key in other.index_to_key if key in self.key_to_index]
        self.add_vectors(shared, other[shared], replace=True)
        self.freeze(shared, lockf)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Return new plain vectors of just some keys.

        Parameters
        ----------
        keys : iterable
            The keys, in the order wanted. Those that have no vector are left out.
        allow_inference : bool, default True
            Whether subword vectors include words that are out of the vocabulary.
        copy_vecattrs : bool, default False
            Copy the keys' counts and other attributes, which are otherwise 0.
        """
        wv = self.settled()
        wanted = [key for key in dict.fromkeys(keys) if key in wv]
        if not allow_inference:
            wanted = [key for key in wanted if wv.prepared_key(key) in wv.key_to_index]
        rows = np.array(wv.rows_of(wanted), np.int64) if copy_vecattrs else np.full(len(wanted), -1)
        expandos = {attr: take_rows(values, rows) for attr, values in wv.expandos.items()}
        return wv.derived(wanted, wv[wanted], expandos)

    def prune(self, cutoff: int = 0) -> "KeyedVectors":
        """Return a copy with only the first keys, which are usually the commonest.

        Parameters
        ----------
        cutoff : int, default 0
            How many keys to keep, or 0 for all.
        """
        wv = self.snapshot()
        rows = slice(checked("cutoff", cutoff) or None)
        expandos = {attr: values[rows].copy() for attr, values in wv.expandos.items()}
        return wv.derived(wv.index_to_key[rows], np.array(wv.vectors[rows]), expandos)

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True) -> "KeyedVectors":
        """Return a smaller, less exact copy, by product quantisation.

        Parameters
        ----------
        dsub : int, default 2
            How many numbers share a byte.
        cutoff : int, default 0
            Keep only this many rows, as `prune` does, or 0 for all.
        norms : bool, default True
            Store each row's length apart from its direction.

        Raises
        ------
        ValueError
            If there are no vectors, or some are not finite.
        """
        small = self.prune(cutoff)
        small.vectors = quantize(small.vectors, dsub, norms)  # type: ignore[assignment]
        small.note_change()
        return small

    def with_precision(self, bits: int) -> "KeyedVectors":
        """Return a copy that takes fewer bits for each number, in memory and in a .w2v file.

        Parameters
        ----------
        bits : {16, 8}
            16 gives half-precision floats, and 8 quantises each number.

        Raises
        ------
        ValueError
            If `bits` is another number, or a value is too large for 16.
        """
        if bits == 16:
            return self._halved()
        if bits == 8:
            return self.quantize(dsub=1)
        raise ValueError(f"the precision is 16 or 8 bits, not {bits!r}")

    def _halved(self) -> "KeyedVectors":
        small = self.prune()
        small.vectors = halved(small.vectors)
        small.note_change()
        return small

    def _storage_facts(self) -> tuple[str, dict[str, object]]:
        """How the numbers are stored, and any facts that follow the first keys in `describe`."""
        return storage_of(self.vectors), {}

    def describe(self) -> dict[str, object]:
        """Return the main facts about the vectors by name, as `w2v info` and notebooks show them."""
        storage, more_facts = self._storage_facts()
        facts = super().describe()
        facts["vectors"] = len(self)
        facts["dimensions"] = self.vector_size
        facts["storage"] = storage
        facts["first keys"] = list(self.index_to_key[:KEYS_DESCRIBED])
        facts.update(more_facts)
        if self.preparation is not None:
            facts["preparation"] = preparation_steps(self.preparation)
        return facts

    def to_fields(self) -> Fields:
        """Return what is saved of the settled vectors. Other threads may add keys meanwhile."""
        snapshot: KeyedVectors = self.snapshot()
        return snapshot._own_fields()

    def _own_fields(self) -> Fields:
        fields = super().to_fields()
        key_to_index = self._dict_if_built()
        if key_to_index is not None:  # a snapshot has it only if the list does not tell all of it
            fields["key_to_index"] = key_to_index
        return fields

    def set_fields(self, fields: Fields) -> None:
        """Make whole vectors of an object whose constructor has not run.

        Parameters
        ----------
        fields : dict
            The saved values.

        Raises
        ------
        ValueError
            If the keys and the rows do not fit each other.
        """
        self._start_blank()
        super().set_fields(fields)
        if not isinstance(self.index_to_key, list):
            self.index_to_key = list(self.index_to_key)
        self.expandos = _with_wide_counts(self.expandos)
        if "key_to_index" in fields:
            self.key_to_index = fields["key_to_index"]
        self._note(KeyOrder(self.index_to_key))
        # gensim saves edited vectors as they are, and always with the dict.
        if "key_to_index" in fields and not self._arrays_are_in_step():
            keys_by_row = {row: key for key, row in reversed(self.key_to_index.items())}
            self._note(KeyOrder([keys_by_row[row] for row in sorted(keys_by_row)]))
            self.settle()
        self._check_loaded()

    def _start_blank(self) -> None:
        """Set what the setters of the saved fields read."""
        self.index_to_key = []
        self.expandos = {}
        self._order = KeyOrder(())
        self._noted = {}
        self._locks = {}

    def _check_loaded(self) -> None:
        if not self._has_shape(len(self)):
            raise ValueError(f"{len(self)} keys of dimension {self.vector_size} come with {self.vectors.shape} vectors")


@runtime_checkable
class HasVectors(Protocol):
    """A model: anything that keeps its vectors as `wv`."""

    @property
    def wv(self) -> KeyedVectors:
        """The model's vectors."""


VectorsLike: TypeAlias = KeyedVectors | HasVectors


@runtime_checkable
class _MayLeaveWordsUntrained(Protocol):
    trains_words: bool


def require_trained_words(model: object) -> None:
    """Raise ValueError for a model whose words keep their random first vectors.

    Parameters
    ----------
    model : object
        Anything. Only PV-DBOW without `dbow_words` is refused.
    """
    if isinstance(model, _MayLeaveWordsUntrained) and not model.trains_words:
        raise ValueError(
            "this PV-DBOW model has not trained its words, so their vectors are random; search its documents, "
            "with --documents and without --weights, or train it with --dbow-words (dbow_words=1)"
        )


def vectors_in(value: object) -> KeyedVectors | None:
    """Return the vectors of a value that may have none.

    Parameters
    ----------
    value : object
        Anything.

    Returns
    -------
    KeyedVectors or None
        The value if it is vectors, its `wv` if it is a model, and otherwise None.
    """
    if isinstance(value, KeyedVectors):
        return value
    if isinstance(value, HasVectors) and isinstance(value.wv, KeyedVectors):
        return value.wv
    return None


def as_vectors(model_or_vectors: VectorsLike) -> KeyedVectors:
    """Return a model's vectors, or the vectors themselves.

    Parameters
    ----------
    model_or_vectors : KeyedVectors or a model
        Vectors, or anything that has them as `wv`.

    Raises
    ------
    TypeError
        If it is neither.
    """
    wv = vectors_in(model_or_vectors)
    if wv is None:
        raise TypeError(f"expected w2v's KeyedVectors or a model that has them, not {type(model_or_vectors).__name__}")
    return wv
