"""Pretrained vectors by name, with the interface of `gensim.downloader`."""

from typing import Literal, overload

from w2v.files import FormatError
from w2v.vectors import KeyedVectors
from w2v.vectors.loading import load_vectors
from w2v.workflows.pretrained import VECTOR_SETS, VectorSet, mappable_file, packed_file, vector_set_named

__all__ = ["info", "load"]


@overload
def load(name: str, return_path: Literal[False] = False, *, quiet: bool = False) -> KeyedVectors: ...
@overload
def load(name: str, return_path: Literal[True], *, quiet: bool = False) -> str: ...
def load(name: str, return_path: bool = False, *, quiet: bool = False) -> KeyedVectors | str:
    """Open a set of pretrained vectors, which is downloaded the first time and mapped from the cache after that.

    The cache is the folder in the environment variable `W2V_CACHE`, or else `w2v` among the user's caches.

    Parameters
    ----------
    name : str
        One of the names that `info` lists, such as "glove-wiki-gigaword-100".
    return_path : bool, default False
        Return the path of the published file, in word2vec's format and packed with gzip, without opening it.
    quiet : bool, default False
        Show no progress bar.

    Returns
    -------
    KeyedVectors or str
        The vectors may be changed, which does not change the cache.

    Raises
    ------
    ValueError
        If there is no set of that name.
    OSError
        If the download fails, or does not have its checksum. Another call goes on where it stopped.

    Examples
    --------
    >>> wv = w2v.downloader.load("glove-wiki-gigaword-100")
    >>> wv.most_similar("river")
    """
    vector_set = vector_set_named(name)
    if return_path:
        return str(packed_file(vector_set, quiet))
    path = mappable_file(vector_set, quiet)
    try:
        return load_vectors(path, mmap="c")
    except FormatError as error:
        raise FormatError(f"{error}; delete this file of the cache, and it will be made again") from error


def _facts(vector_set: VectorSet) -> dict[str, object]:
    origin = vector_set.origin
    return {
        "num_records": vector_set.n_keys,
        "parameters": {"dimension": vector_set.dimension},
        "description": f"{origin.text} ({origin.credit})",
        "base_dataset": origin.text,
        "license": origin.license,
        "file_name": vector_set.file.name,
        "file_size": vector_set.size,
        "checksum": vector_set.md5,
        "url": vector_set.file.url,
    }


def info(name: str | None = None, show_only_latest: bool = True, name_only: bool = False) -> dict[str, object]:
    """Describe the sets of vectors that `load` knows. This needs no connection.

    Parameters
    ----------
    name : str, optional
        Describe only this one.
    show_only_latest : bool, default True
        Has no effect, since each set has one version.
    name_only : bool, default False
        List the names, without their facts.

    Returns
    -------
    dict
        A set's facts under gensim's keys, such as `num_records`, `file_size` and `license`. Without `name`, those of
        all the sets are under `models`, and `corpora` is empty.

    Raises
    ------
    ValueError
        If there is no set of that name.
    """
    if name is not None:
        return _facts(vector_set_named(name))
    if name_only:
        return {"corpora": [], "models": list(VECTOR_SETS)}
    return {"corpora": {}, "models": {known.name: _facts(known) for known in VECTOR_SETS.values()}}
