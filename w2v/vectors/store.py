"""Looking keys up."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike

from w2v.records.ids import id_text
from w2v.text.preparation import Preparation
from w2v.vectors import search
from w2v.vectors.keys import INTEGERS, SCALAR_KEY_TYPES, Key
from w2v.vectors.settling import GROWTH, KeyedRows


class VectorStore(KeyedRows):
    """The part of `KeyedVectors` that finds a key's row and vector."""

    preparation: Preparation | None = None
    """How raw text became these keys, if w2v prepared it. Lookups apply it to a string that is not a key."""

    keys_are_ids: bool | None = None
    """True if the keys are ids from a log. A lookup then takes 71053 for "71053", and never for a row's number."""

    _key_types: tuple[Hashable, frozenset[type]] = (None, frozenset())
    _searches_left = 8
    """The first lookups in loaded vectors search the list of keys. Together they cost less than building the dict."""
    """The types of the keys, after what identifies the dict that they were found in."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> np.ndarray:
        if self.is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        keys = list(key_or_keys)
        try:
            return self.vectors_at([self.key_to_index[key] for key in keys])
        except KeyError:
            return np.array([self.get_vector(key) for key in keys])

    def __iter__(self) -> NoReturn:
        raise TypeError("KeyedVectors cannot be iterated; use index_to_key or vectors")

    def is_one_key(self, value: object) -> bool:
        """Return whether an argument means one key, and not several.

        Parameters
        ----------
        value : object
            A key or an iterable of keys. A tuple is one key only if these vectors have it.
        """
        if isinstance(value, tuple):
            return all(isinstance(part, SCALAR_KEY_TYPES) for part in value) and value in self.key_to_index
        return isinstance(value, SCALAR_KEY_TYPES) or not isinstance(value, Iterable)

    def has_keys_of_type(self, types: type | tuple[type, ...]) -> bool:
        """Return whether any key is an instance of these types.

        Parameters
        ----------
        types : type or tuple of types
            As for `isinstance`.
        """
        rows = self.key_to_index
        stamp = (id(rows), len(rows))
        known_stamp, key_types = self._key_types
        if known_stamp != stamp:
            key_types = frozenset(map(type, list(rows)))
            self._key_types = (stamp, key_types)
        return any(issubclass(key_type, types) for key_type in key_types)

    def prepared_key(self, key: Key) -> Key:
        """Return what a lookup of `key` looks for.

        Parameters
        ----------
        key : hashable
            A key, or a text such as "King" or "Lady Grey".

        Returns
        -------
        hashable
            For a string that is not a key, what the vectors' `preparation` makes of it. If the keys are ids from a
            log, the id as text. Otherwise `key` itself.
        """
        if self.keys_are_ids and key not in self.key_to_index:
            return id_text(key) or key
        if self.preparation is None or not isinstance(key, str) or key in self.key_to_index:
            return key
        return " ".join(self.preparation(key)) or key

    def is_stop_word(self, key: Key) -> bool:
        """Return whether `preparation` removes this word from every text, so that nothing was learnt about it.

        Parameters
        ----------
        key : hashable
            A word as it is written.
        """
        if self.preparation is None or not isinstance(key, str) or key in self.key_to_index:
            return False
        stop_words = cast(tuple[str, ...], self.preparation.stop_words)
        return bool(stop_words) and self.preparation.fold(key) in stop_words

    def _search_without_dict(self, key: Key) -> int | None:
        """Return a string's row from the list of keys, or None if the dict must answer."""
        if not self._searches_left or self._dict_if_built() is not None or not isinstance(key, str):
            return None
        self._searches_left = max(self._searches_left - 1, 0)  # two threads may both take the last search
        try:
            return self._order.keys.index(key)
        except ValueError:
            return None

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Return the key's row in `vectors`.

        Parameters
        ----------
        key : hashable
            The key. Unless some keys are integers, an integer is a row number.
        default : int, optional
            What to return for a key that is not here.

        Raises
        ------
        KeyError
            If the key is not here, and there is no default.
        """
        if self._noted_dict is None:  # the quickest sign that the dict may not have been built
            row = self._search_without_dict(key)
            if row is not None:
                return row
        index = self.key_to_index.get(key)
        if index is None:
            with GROWTH:  # another thread may have listed a new key, and be about to put it in the dict
                index = self.key_to_index.get(key)
        if index is None and (self.preparation is not None or self.keys_are_ids):
            index = self.key_to_index.get(self.prepared_key(key))
        if index is not None:
            return index
        is_row_number = isinstance(key, INTEGERS) and 0 <= key < len(self) and not self.keys_are_ids
        if is_row_number and not self.has_keys_of_type(INTEGERS):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def has_index_for(self, key: Key) -> bool:
        """Return whether the key has a row. For subword vectors, `key in wv` is also true of unseen words.

        Parameters
        ----------
        key : hashable
            The key, as for `get_index`.
        """
        return self.get_index(key, -1) >= 0

    def rows_of(self, keys: Iterable[Key]) -> list[int]:
        """Return each key's row, or -1 for a key that is not here.

        Parameters
        ----------
        keys : iterable
            The keys, each as for `get_index`.
        """
        return [self.get_index(key, -1) for key in keys]

    def vectors_at(self, rows: list[int]) -> np.ndarray:
        """Return a copy of some rows of `vectors`. Subword vectors compute only these.

        Parameters
        ----------
        rows : list of int
            The row numbers.
        """
        return self.vectors[rows]

    def vectors_of(self, keys: Sequence[Key], prepare: bool = True) -> np.ndarray:
        """Return a float32 row for each key, of zeros if it has no vector.

        Parameters
        ----------
        keys : sequence
            The keys to look up.
        prepare : bool, default True
            Whether strings that are not keys go through `preparation`. Pass False for tokens that already have.
        """
        if prepare and (self.preparation is not None or self.keys_are_ids):
            keys = [self.prepared_key(key) for key in keys]
        return self._vectors_of_tokens(keys)

    def _vectors_of_tokens(self, tokens: Sequence[Key]) -> np.ndarray:
        rows = np.array([self.key_to_index.get(token, -1) for token in tokens], np.int64)
        is_known = rows >= 0
        known_vectors = self.vectors_at(rows[is_known].tolist())
        vectors = np.zeros((len(tokens), known_vectors.shape[1]), np.float32)
        vectors[is_known] = known_vectors
        return vectors

    def _vector_of(self, key: Key) -> np.ndarray:
        return self.vectors[self.get_index(key)]

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """Return a key's vector, as `wv[key]` does.

        Parameters
        ----------
        key : hashable
            The key, as for `get_index`.
        norm : bool, default False
            Scale the vector to length 1.

        Returns
        -------
        ndarray
            A read-only copy, which later training leaves as it is.

        Raises
        ------
        KeyError
            If the key is out of the vocabulary.
        """
        row = self._vector_of(key)
        vector = search.unit(row) if norm else np.array(row)
        vector.setflags(write=False)
        return vector

    word_vec = get_vector

    def get_mean_vector(
        self,
        keys: Sequence[Key] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Return the weighted mean of some keys' vectors.

        Parameters
        ----------
        keys : sequence
            The keys. An array among them is used as it is.
        weights : sequence of float, optional
            One for each key; by default 1. The sum is divided by the sum of their absolute values.
        pre_normalize : bool, default True
            Scale each key's vector to length 1 first.
        post_normalize : bool, default False
            Scale the mean to length 1.
        ignore_missing : bool, default True
            Leave out keys that have no vector, instead of raising KeyError.

        Raises
        ------
        ValueError
            If there are no keys, or not as many weights.
        """
        if not len(keys):
            raise ValueError("cannot compute mean with no input")
        if weights is None:
            weights = [1.0] * len(keys)
        if len(weights) != len(keys):
            raise ValueError(f"there are {len(keys)} keys but {len(weights)} weights")
        mean = np.zeros(self.vectors.shape[1], np.result_type(self.vectors.dtype, np.float32))
        total_weight = 0.0
        for key, weight in zip(keys, map(float, weights), strict=True):
            if isinstance(key, np.ndarray):
                mean += weight * key
            elif ignore_missing and key not in self:
                continue
            else:
                mean += weight * self.get_vector(key, norm=pre_normalize)
            total_weight += abs(weight)
        if total_weight:
            mean /= total_weight
        return search.unit(mean) if post_normalize else mean

    @property
    def norms(self) -> np.ndarray:
        """The length of each vector, computed on each use. gensim programs assign None, which has no effect."""
        return search.norms(self.vectors)

    @norms.setter
    def norms(self, _: ArrayLike | None) -> None:
        pass

    def fill_norms(self, force: bool = False) -> None:
        """Do nothing. gensim programs call this to refresh its cache, but here `norms` is always current.

        Parameters
        ----------
        force : bool, default False
            Has no effect.
        """

    def get_normed_vectors(self) -> np.ndarray:
        """Return a copy of `vectors` with each row scaled to length 1. Rows of zeros stay zeros."""
        return search.unit(self.vectors)
