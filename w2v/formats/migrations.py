"""Bringing what earlier releases saved up to today's schemas. A field that only needs a default gets it there."""

from collections.abc import Callable

from w2v.formats.fields import Fields
from w2v.formats.native import Saved


def _terms_from_vectors(values: Fields) -> None:
    """Before `terms` was saved, the terms were the keys of `wv`."""
    if "terms" in values or "wv" not in values:
        return
    vectors = values["wv"]
    keys = vectors.state["index_to_key"] if isinstance(vectors, Saved) else vectors.index_to_key
    values["terms"] = list(keys)


_MIGRATIONS: dict[str, Callable[[Fields], None]] = {
    "Brown": _terms_from_vectors,
    "LSA": _terms_from_vectors,
}


def migrated(kind: str, values: Fields) -> Fields:
    """Return the values of a saved object as today's w2v would have saved them."""
    values = dict(values)
    if kind in _MIGRATIONS:
        _MIGRATIONS[kind](values)
    return values
