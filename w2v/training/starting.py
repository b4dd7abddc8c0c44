"""Starting a model from vectors that exist already, and freezing some of them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np

from w2v.corpus.vocabulary import TrimRule
from w2v.files import PathLike, is_path
from w2v.formats.saveable import function_name
from w2v.kernels.matrices import new_matrix
from w2v.settings import SettingError
from w2v.text.pipeline import prepared_keys
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, VectorsLike, as_vectors, vectors_in
from w2v.vectors.loading import load


def open_init(init: PathLike | VectorsLike | None) -> VectorsLike | None:
    """What was given as `init`, loaded if it is a path."""
    if init is None:
        return None
    opened = load(init) if is_path(init) else init
    if vectors_in(opened) is None:
        raise SettingError("init", f"needs vectors: a path, KeyedVectors or a model; not {opened!r:.60}")
    return cast(VectorsLike, opened)


@dataclass(frozen=True)
class Start:
    """The arguments of a constructor that serve only the first vocabulary, until that is built."""

    init: VectorsLike | None = None
    freeze: list[Hashable] | bool = False
    trim_rule: TrimRule | None = None

    @classmethod
    def of(
        cls,
        init: PathLike | VectorsLike | None,
        freeze: Iterable[Hashable] | bool,
        trim_rule: TrimRule | None,
        vector_size: int,
    ) -> "Start":
        """Check the arguments as a user gave them to a model with this many dimensions."""
        if init is None and freeze is True:
            raise ValueError("freeze=True keeps the vectors given as init, but there are none")
        if trim_rule is not None and not callable(trim_rule):
            raise SettingError("trim_rule", f"must be a function of (word, count, min_count), not {trim_rule!r:.60}")
        frozen: list[Hashable] | bool
        if isinstance(freeze, bool):
            frozen = freeze
        elif isinstance(freeze, str):
            frozen = [freeze]
        else:
            frozen = list(freeze)

        start = cls(open_init(init), frozen, trim_rule)
        vectors = start.vectors()
        if vectors is not None and vectors.vector_size != vector_size:
            raise ValueError(f"the initial vectors have {vectors.vector_size} dimensions, not {vector_size}")
        return start

    @property
    def is_pending(self) -> bool:
        """Whether any of the three was given."""
        return self.init is not None or bool(self.freeze) or self.trim_rule is not None

    def vectors(self) -> KeyedVectors | None:
        """The vectors of `init`, with a row for each key."""
        return None if self.init is None else as_vectors(self.init).settled()

    def keys(self) -> list[Hashable]:
        """The words of `init`, which all join the vocabulary."""
        vectors = self.vectors()
        return [] if vectors is None else vectors.index_to_key

    def freeze_words(self, wv: KeyedVectors) -> None:
        """Lock the words that `freeze` names among the new model's vectors."""
        known = wv.key_to_index
        if self.freeze is True:
            wv.freeze([key for key in self.keys() if key in known])
        elif self.freeze is not False:
            frozen = prepared_keys(self.freeze, wv.preparation, known)
            missing = [key for key in frozen if key not in known]
            if missing:
                raise ValueError(f"cannot freeze {missing[0]!r}, which is not in the vocabulary")
            wv.freeze(frozen)


def copy_vectors(source: KeyedVectors, wv: KeyedVectors) -> list[Hashable]:
    """Give the words of `wv` the vectors that they have in `source`. Returns the words that the two share."""
    if have_same_buckets(source, wv):
        assert isinstance(source, FastTextKeyedVectors) and isinstance(wv, FastTextKeyedVectors)
        _copy_ngrams(source, wv)
    shared = [key for key in source.index_to_key if key in wv.key_to_index]
    wv.add_vectors(shared, source[shared], replace=True)
    return shared


def have_same_buckets(first: KeyedVectors, second: KeyedVectors) -> bool:
    """Whether both have subwords, and their buckets stand for the same pieces of words."""
    if not isinstance(first, FastTextKeyedVectors) or not isinstance(second, FastTextKeyedVectors):
        return False
    return _hashing(first) == _hashing(second)


def _copy_ngrams(source: FastTextKeyedVectors, wv: FastTextKeyedVectors) -> None:
    rows = np.asarray(source.stored_ngrams)
    wv.set_ngrams(source.stored_buckets, new_matrix(len(rows), wv.vector_size, rows))
    wv.ngram_seed = source.ngram_seed
    wv.ngram_encoding = source.ngram_encoding
    wv.ngram_rows(wv.index_to_key)  # stores the buckets of the words that the source lacks
    wv.adjust_vectors()


def _hashing(wv: FastTextKeyedVectors) -> tuple[int, int, int, str | None]:
    splitter = function_name(wv.splitter) if wv.splitter else None
    return wv.min_n, wv.max_n, wv.bucket, splitter
