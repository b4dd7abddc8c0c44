"""Files for other programs."""

import codecs
import json
import logging
import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, writing
from w2v.formats.facts import visible
from w2v.formats.spreadsheets import csv_bytes
from w2v.formats.word2vec import Rows, check_finite, number_lines, write_vectors

PROJECTOR_FILES = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"
_PROJECTOR_CONFIG = (
    b'embeddings {\n  tensor_name: "w2v"\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'
)
BLOCK_ROWS = 4096
MAX_PADDING = 16  # how many times the mean length of a key the longest may be
CHARACTER_BYTES = 4  # in NumPy's strings
_SURROGATE = re.compile("[\ud800-\udfff]")

logger = logging.getLogger(__name__)


def _projector_label(key: Hashable) -> str:
    """The projector passes over blank lines, so no label may be blank."""
    label = visible(key)
    return label if label.strip() else repr(key)


def write_projector(folder: PathLike, keys: Sequence[Hashable], vectors: Rows) -> None:
    """Write the files for `tensorboard --logdir FOLDER`. A single column of labels has no header."""
    Path(folder).expanduser().mkdir(exist_ok=True)
    numbers_path, labels_path, config_path = (Path(folder) / name for name in PROJECTOR_FILES)
    with writing(numbers_path) as numbers, writing(labels_path) as labels, writing(config_path) as config:
        for start in range(0, len(keys), BLOCK_ROWS):
            names = keys[start : start + BLOCK_ROWS]
            rows = np.asarray(vectors[start : start + BLOCK_ROWS], np.float32)
            check_finite(names, rows)
            numbers.write(number_lines(rows).replace(b" ", b"\t"))
            lines = [f"{_projector_label(name)}\n" for name in names]
            labels.write("".join(lines).encode())
        config.write(_PROJECTOR_CONFIG)


def is_valid_text(key: Hashable) -> bool:
    """Return False for a string with surrogate escapes, which stand for bytes that were not UTF-8."""
    return not isinstance(key, str) or key.isascii() or not _SURROGATE.search(key)


def _check_distinct(keys: Sequence[Hashable], names: Sequence[str]) -> None:
    seen: dict[str, Hashable] = {}
    for key, name in zip(keys, names, strict=True):
        if seen.setdefault(name, key) != key:
            raise ValueError(f"the keys {seen[name]!r} and {key!r} would be equal as text; rename one, or save as .w2v")


def text_keys(keys: Sequence[Hashable]) -> list[str]:
    """Return the keys as distinct strings that UTF-8 can hold. A surrogate is spelt out as its escape."""
    names = [str(key).encode("utf-8", "backslashreplace").decode() for key in keys]
    _check_distinct(keys, names)
    return names


def _are_integers(keys: Sequence[Hashable]) -> bool:
    return all(isinstance(key, int | np.integer) and abs(int(key)) < 2**63 for key in keys)


def write_spacy(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: Rows) -> None:
    """Write word2vec text that is valid UTF-8, for `spacy init vectors`."""
    write_vectors(target, text_keys(keys), vectors)


def write_csv(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: Rows) -> None:
    """Write a table with a column of keys, and one for each dimension. Its byte-order mark tells Excel of UTF-8."""
    names = text_keys(keys)
    n_dimensions = np.asarray(vectors[:1]).shape[1]
    with writing(target) as stream:
        stream.write(codecs.BOM_UTF8 + csv_bytes([["key", *range(n_dimensions)]]))
        for start in range(0, len(names), BLOCK_ROWS):
            block_names = names[start : start + BLOCK_ROWS]
            rows = np.asarray(vectors[start : start + BLOCK_ROWS], np.float32)
            check_finite(block_names, rows)
            number_cells = number_lines(rows).replace(b" ", b",").splitlines()
            for name, numbers in zip(block_names, number_cells, strict=True):
                key_cell = csv_bytes([[name]]).removesuffix(b"\r\n")
                stream.write(b"%b,%b\r\n" % (key_cell, numbers))


def write_parquet(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: Rows) -> None:
    """Write a table with a column for each dimension. Its index holds the keys, all as integers or all as text."""
    pandas = require("pandas", "export")
    require("pyarrow", "tables")
    index = pandas.Index(keys if _are_integers(keys) else text_keys(keys), name="key")
    frame = pandas.DataFrame(np.asarray(vectors), index).rename(columns=str)
    with writing(target) as stream:
        frame.to_parquet(stream)


def _suit_string_array(names: list[str], vector_bytes: int) -> bool:
    if any(name.endswith("\0") for name in names):  # NumPy drops the zero bytes that end a string
        return False
    padded_bytes = CHARACTER_BYTES * len(names) * max(map(len, names))
    text_bytes = CHARACTER_BYTES * sum(map(len, names))
    return padded_bytes <= max(vector_bytes, MAX_PADDING * text_bytes)


def write_numpy(target: PathLike | IO[bytes], keys: Sequence[Hashable], vectors: Rows) -> None:
    """Write an .npz archive of `keys_json` and `vectors`, which opens without pickle.

    NumPy's strings all have the length of the longest, so the archive has the array `keys` too only where that padding
    takes little room.
    """
    matrix = np.asarray(vectors)
    listed: list[int] | list[str]
    if _are_integers(keys):
        listed = np.array(keys, np.int64).tolist()
        fits_array = True
    else:
        names = [str(key) for key in keys]
        _check_distinct(keys, names)
        fits_array = _suit_string_array(names, matrix.nbytes)
        listed = names
    arrays = {"vectors": matrix, "keys_json": np.array(json.dumps(listed).encode())}
    if fits_array:
        arrays["keys"] = np.array(listed)
    else:
        logger.warning("the keys do not suit an array of NumPy strings; read json.loads(archive['keys_json'].item())")
    with writing(target) as stream:
        np.savez(stream, **arrays)  # type: ignore[arg-type, unused-ignore]
