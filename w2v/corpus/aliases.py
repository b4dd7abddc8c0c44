"""The types of what users may give as a corpus."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, runtime_checkable

from w2v.files import PathLike

Key: TypeAlias = Any
"""A token that w2v hands back: a string, an integer or any other hashable value that the corpus held.

It is not `Hashable`, because the caller knows which type it gave, and `key.upper()` must type-check.
"""


@runtime_checkable
class Indexable(Protocol):
    """What can be read without having `__iter__`, such as an Arrow table or a PyTorch data set."""

    def __getitem__(self, index: int, /) -> object: ...


CorpusFiles: TypeAlias = PathLike | Iterable[PathLike]
"""One or several files, folders or URLs."""

AnyCorpus: TypeAlias = Iterable[object] | Indexable | PathLike
"""Token lists, an array of ids, a pair of ids and offsets, a source such as `TextFiles`, a table, a column or paths."""
