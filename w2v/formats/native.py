"""The `.w2v` file: safetensors, with one tensor of JSON that describes the rest. See docs/reference/formats.md."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, TypedDict
from uuid import UUID

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, writing
from w2v.formats.fields import Fields

VERSION = 1
LENGTH_BYTES = 8  # the file starts with its header's length
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
ALIGNMENT = 64
PIECE_BYTES = 1 << 20
MAX_NAMED_KEYS = 1000  # a larger dict is quicker to read as two lists
DOCUMENT = "json"
"""The name of the tensor that describes the others."""

_PLAIN = (str, int, float, bool, type(None))
_COLLECTIONS: dict[str, type] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_NUMPY_TYPES = {
    "BOOL": "b1",
    "I8": "i1",
    "I16": "i2",
    "I32": "i4",
    "I64": "i8",
    "U8": "u1",
    "U16": "u2",
    "U32": "u4",
    "U64": "u8",
    "F16": "f2",
    "F32": "f4",
    "F64": "f8",
}
_TENSOR_TYPES = {numpy_type: tensor_type for tensor_type, numpy_type in _NUMPY_TYPES.items()}

Tensors = dict[str, np.ndarray]


@dataclass
class Saved:
    """An object in a file: its kind, and its fields and added attributes by name."""

    kind: str
    state: Fields


class _Entry(TypedDict):
    """What the header says of one tensor."""

    dtype: str
    shape: list[int]
    data_offsets: list[int]


def _numpy_type(array: np.ndarray) -> str:
    return f"{array.dtype.kind}{array.itemsize}"


def _is_plain_name(key: object) -> bool:
    return isinstance(key, str) and not key.startswith("$")


def _pack(value: object, path: str, tensors: Tensors) -> object:
    """Return the value as JSON can hold it. Its arrays go into `tensors`, named by their paths."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list):
        if set(map(type, value)).issubset(_PLAIN):
            return value
        return [_pack(item, f"{path}.{place}", tensors) for place, item in enumerate(value)]
    if isinstance(value, np.ndarray):
        if _numpy_type(value) in _TENSOR_TYPES:
            while path in tensors:
                path += "_"
            tensors[path] = value
            return {"$array": path}
        if value.ndim == 1 and value.dtype.kind != "f":
            return {"$objects": _pack(value.tolist(), path, tensors)}
    if isinstance(value, Saved):
        return {"$object": [value.kind, _pack(value.state, path, tensors)]}
    if isinstance(value, dict):
        if len(value) <= MAX_NAMED_KEYS and all(map(_is_plain_name, value)):
            return {key: _pack(item, f"{path}.{key}".lstrip("."), tensors) for key, item in value.items()}
        keys = _pack(list(value), path, tensors)
        values = _pack(list(value.values()), path, tensors)
        return {"$dict": [keys, values]}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    if isinstance(value, UUID):
        return {"$uuid": value.hex}
    if isinstance(value, tuple):
        return {"$tuple": _pack(list(value), path, tensors)}
    if isinstance(value, set | frozenset):
        tag = "$set" if isinstance(value, set) else "$frozenset"
        return {tag: _pack(sorted(value, key=repr), path, tensors)}
    raise TypeError(
        f"cannot save {path}: a .w2v file holds arrays and plain data, not a {type(value).__name__}; "
        "leave the attribute out with save(..., ignore=[name]), or pickle the model"
    )


def _unpack(item: Fields, tensors: Tensors) -> object:
    """Return what one JSON object stands for. Its own values are unpacked already."""
    match list(item.items()):
        case [("$uuid", str(digits))]:
            return UUID(digits)
        case [("$array", name)]:
            return tensors[name]
        case [("$objects", values)]:
            return np.fromiter(values, object, len(values))
        case [("$object", [str(kind), dict(state)])]:
            return Saved(kind, state)
        case [("$dict", [keys, values])]:
            return dict(zip(keys, values, strict=True))
        case [("$bytes", digits)]:
            return bytes.fromhex(digits)
        case [(tag, values)] if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](values)
    return item


def _to_tensors(saved: Saved) -> Tensors:
    tensors: Tensors = {DOCUMENT: np.zeros(0, np.uint8)}  # so that no attribute takes the name
    document = json.dumps(_pack(saved, "", tensors), separators=(",", ":"))
    tensors[DOCUMENT] = np.frombuffer(document.encode(), np.uint8)
    return tensors


def _from_tensors(tensors: Tensors) -> Saved:
    saved = json.loads(tensors[DOCUMENT].tobytes(), object_hook=lambda item: _unpack(item, tensors))
    if not isinstance(saved, Saved):
        raise ValueError("it holds no object")
    return saved


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def _header(tensors: Tensors) -> bytes:
    """Return the header for tensors that follow in this order. If the widest types come first, all are aligned."""
    header: dict[str, object] = {"__metadata__": {"w2v": str(VERSION)}}
    start = 0
    for name, array in tensors.items():
        stop = start + array.nbytes
        header[name] = _Entry(
            dtype=_TENSOR_TYPES[_numpy_type(array)], shape=list(array.shape), data_offsets=[start, stop]
        )
        start = stop
    text = json.dumps(header, separators=(",", ":")).encode()
    padding = -(LENGTH_BYTES + len(text)) % ALIGNMENT
    text += b" " * padding
    if len(text) > MAX_HEADER_BYTES:
        raise ValueError(f"cannot save {len(tensors):,} separate arrays in one file; stack them into a few")
    return len(text).to_bytes(LENGTH_BYTES, "little") + text


def _write_tensor(stream: IO[bytes], name: str, array: np.ndarray) -> None:
    """In pieces, so that a signal can stop it: the safetensors library writes gigabytes in one call."""
    array = np.atleast_1d(array)
    piece_rows = max(PIECE_BYTES * len(array) // max(array.nbytes, 1), 1)
    holds_weights = array.dtype.kind == "f" and array.ndim == 2
    for start in range(0, len(array), piece_rows):
        piece = np.ascontiguousarray(array[start : start + piece_rows], array.dtype.newbyteorder("<"))
        if holds_weights and not np.isfinite(piece).all():
            raise ValueError(f"cannot save {name}, which is not finite; if training diverged, lower the rate")
        stream.write(piece.ravel().view(np.uint8).data)


def write(target: PathLike | IO[bytes], saved: Saved, check: Callable[[Saved], object] | None = None) -> None:
    """Write a `.w2v` file. Before anything is written, `check` is given what a reader would get, and may raise."""
    tensors = _to_tensors(saved)
    if check is not None:
        views = {name: _read_only(array) for name, array in tensors.items()}
        check(_from_tensors(views))
    widest_first = sorted(tensors, key=lambda name: -tensors[name].itemsize)
    tensors = {name: tensors[name] for name in widest_first}
    header = _header(tensors)
    with writing(target) as stream:
        stream.write(header)
        for name, array in tensors.items():
            _write_tensor(stream, name, array)


def _header_length(start: bytes) -> int:
    return int.from_bytes(start[:LENGTH_BYTES], "little")


def recognises(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is a safetensors file."""
    return start.startswith(b"{", LENGTH_BYTES) and _header_length(start) <= MAX_HEADER_BYTES


def _view_tensors(header: dict[str, _Entry], data: np.ndarray, name: str) -> Tensors:
    tensors = {}
    for key, entry in header.items():
        dtype = np.dtype("<" + _NUMPY_TYPES[entry["dtype"]])
        start, stop = entry["data_offsets"]
        if stop > len(data):
            raise TruncatedError(f"{name} is cut off: {key} should end {stop - len(data):,} bytes after the file does")
        if start < 0 or stop - start != math.prod(entry["shape"]) * dtype.itemsize:
            raise ValueError(f"the shape of {key} does not fit its bytes")
        tensors[key] = data[start:stop].view(dtype).reshape(entry["shape"])
    return tensors


def parse(content: np.ndarray, name: str) -> Saved:
    """Return the object in a file's bytes. Its arrays are views of them, so a mapped file stays mapped."""
    data_start = LENGTH_BYTES + _header_length(content[:LENGTH_BYTES].tobytes())
    if data_start > len(content):
        raise TruncatedError(f"{name} is cut off inside its header")
    try:
        header = json.loads(content[LENGTH_BYTES:data_start].tobytes())
        version = header.pop("__metadata__", {}).get("w2v")
        if version is None:
            raise FormatError(f"{name} is a safetensors file, but not one saved by w2v")
        if int(version) > VERSION:
            raise FormatError(f"{name} has format version {version}, and this w2v reads up to {VERSION}; upgrade w2v")
        return _from_tensors(_view_tensors(header, content[data_start:], name))
    except FormatError:
        raise
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise FormatError(f"{name} is damaged: {error!r}") from error
