"""Files for other programs."""

import json
import logging
import re
from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, writing
from w2v.formats.word2vec import check_finite, number_lines, write_vectors
from w2v.text.words import visible

PROJECTOR_FILES = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"
_PROJECTOR_CONFIG = (
    b'embeddings {\n  tensor_name: "w2v"\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'
)
BLOCK_ROWS = 4096
MAX_PADDING = 16  # how many times the mean length of a key the longest may be
_SURROGATE = re.compile("[\ud800-\udfff]")

logger = logging.getLogger(__name__)


def write_projector(folder: PathLike, keys: Sequence[Any], vectors: Any) -> None:
    """For `tensorboard --logdir FOLDER`. A single column of labels has no header, and no label may be blank."""
    Path(folder).expanduser().mkdir(exist_ok=True)
    with ExitStack() as stack:
        numbers, labels, config = (stack.enter_context(writing(Path(folder) / name)) for name in PROJECTOR_FILES)
        for start in range(0, len(keys), BLOCK_ROWS):
            names, rows = (
                keys[start : start + BLOCK_ROWS],
                np.ascontiguousarray(vectors[start : start + BLOCK_ROWS], np.float32),
            )
            check_finite(names, rows)
            numbers.write(number_lines(rows).replace(b" ", b"\t"))
            labels.write(
                "".join(f"{visible(name) if visible(name).strip() else repr(name)}\n" for name in names).encode()
            )
        config.write(_PROJECTOR_CONFIG)


def is_valid_text(key: Hashable) -> bool:
    """False for a string with surrogate escapes, which stand for bytes that were not UTF-8."""
    return not isinstance(key, str) or key.isascii() or not _SURROGATE.search(key)


def _check_distinct(keys: Sequence[Hashable], names: Sequence[str]) -> None:
    seen: dict[str, Hashable] = {}
    for key, name in zip(keys, names, strict=True):
        if seen.setdefault(name, key) != key:
            raise ValueError(f"the keys {seen[name]!r} and {key!r} would be equal as text; rename one, or save as .w2v")


def text_keys(keys: Sequence[Hashable]) -> list[str]:
    """The keys as distinct strings that UTF-8 can hold. A surrogate is spelt out as its escape."""
    names = [str(key).encode("utf-8", "backslashreplace").decode() for key in keys]
    _check_distinct(keys, names)
    return names


def _are_integers(keys: Sequence[Hashable]) -> bool:
    return all(isinstance(key, int | np.integer) and abs(int(key)) < 2**63 for key in keys)


def write_spacy(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: np.ndarray) -> None:
    """word2vec text that is valid UTF-8, for `spacy init vectors`."""
    write_vectors(target, text_keys(keys), vectors)


def write_parquet(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: np.ndarray) -> None:
    """A table with a column for each dimension. Its index holds the keys: all as integers, or else all as text."""
    pandas = require("pandas", "export")
    require("pyarrow", "tables")
    index = pandas.Index(keys if _are_integers(keys) else text_keys(keys), name="key")
    frame = pandas.DataFrame(np.asarray(vectors), index).rename(columns=str)
    with writing(target) as stream:
        frame.to_parquet(stream)


def write_numpy(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: np.ndarray) -> None:
    """An .npz archive of `keys_json` and `vectors`, which opens without pickle.

    NumPy's strings all have the length of the longest, so the archive has the array `keys` too only where that padding
    takes little room.
    """
    listed: list[Any]
    if _are_integers(keys):
        listed = np.array(keys, np.int64).tolist()
        fits_array = True
    else:
        listed = [str(key) for key in keys]
        _check_distinct(keys, listed)
        padded_bytes = 4 * len(listed) * max(map(len, listed))
        allowed_bytes = max(vectors.nbytes, MAX_PADDING * 4 * sum(map(len, listed)))
        # NumPy also drops the zero bytes that end a string.
        fits_array = padded_bytes <= allowed_bytes and not any(name.endswith("\0") for name in listed)
    arrays: dict[str, Any] = {"vectors": np.asarray(vectors), "keys_json": np.array(json.dumps(listed).encode())}
    if fits_array:
        arrays["keys"] = np.array(listed)
    else:
        logger.warning("the keys do not suit an array of NumPy strings; read json.loads(archive['keys_json'].item())")
    with writing(target) as stream:
        np.savez(stream, **arrays)
