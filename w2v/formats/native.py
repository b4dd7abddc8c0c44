"""The `.w2v` file: safetensors, with one tensor of JSON that describes the rest. See docs/formats.md."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, writing

VERSION = 1
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
PIECE_BYTES = 1 << 20
_PLAIN = {str, int, float, bool, type(None)}
_COLLECTIONS: dict[str, Any] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_DTYPES = {"BOOL": "b1"} | {
    f"{kind.upper()}{8 * size}": f"{kind}{size}" for kind in "iuf" for size in (1, 2, 4, 8) if (kind, size) != ("f", 1)
}


@dataclass
class Saved:
    """An object in a file: the name of its class, and its attributes."""

    kind: str
    state: dict[str, Any]


def _pack(value: Any, path: str, tensors: dict[str, np.ndarray]) -> Any:
    """The value as JSON. Its arrays go into `tensors`, named by their paths."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, tuple(_PLAIN)):
        return value
    if isinstance(value, list):
        plain = set(map(type, value)) <= _PLAIN
        return value if plain else [_pack(item, f"{path}.{i}", tensors) for i, item in enumerate(value)]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.itemsize <= 8:
        while path in tensors:
            path += "_"
        tensors[path] = value
        return {"$array": path}
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind != "f":
        return {"$objects": _pack(value.tolist(), path, tensors)}
    if isinstance(value, Saved):
        return {"$object": [value.kind, _pack(value.state, path, tensors)]}
    if isinstance(value, dict):
        if len(value) <= 1000 and all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _pack(item, f"{path}.{key}".lstrip("."), tensors) for key, item in value.items()}
        return {"$dict": [_pack(list(part), path, tensors) for part in (value.keys(), value.values())]}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {tag: _pack(list(value) if kind is tuple else sorted(value, key=repr), path, tensors)}
    raise TypeError(
        f"cannot save {path}: a .w2v file holds arrays and plain data, not a {type(value).__name__}; "
        "leave the attribute out with save(..., ignore=[name]), or pickle the model"
    )


def _unpack(item: dict[str, Any], tensors: dict[str, np.ndarray]) -> Any:
    match list(item.items()):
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


def _decode(tensors: dict[str, np.ndarray]) -> Any:
    return json.loads(tensors["json"].tobytes(), object_hook=lambda item: _unpack(item, tensors))


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def write(target: PathLike | IO[bytes], saved: Saved, check: Callable[[Saved], object] | None = None) -> None:
    """In pieces, so that a signal can stop it: the safetensors library writes gigabytes in one call.

    Before anything is written, `check` is given what a reader would get, and may raise.
    """
    tensors = {"json": np.zeros(0, np.uint8)}
    tensors["json"] = np.frombuffer(json.dumps(_pack(saved, "", tensors), separators=(",", ":")).encode(), np.uint8)
    if check is not None:
        check(_decode({name: _read_only(array) for name, array in tensors.items()}))
    names, codes = sorted(tensors, key=lambda name: -tensors[name].itemsize), {v: k for k, v in _DTYPES.items()}
    header: dict[str, Any] = {"__metadata__": {"w2v": str(VERSION)}}
    for name, stop in zip(names, accumulate(tensors[name].nbytes for name in names), strict=True):
        array = tensors[name]
        code = codes[f"{array.dtype.kind}{array.itemsize}"]
        header[name] = {"dtype": code, "shape": array.shape, "data_offsets": [stop - array.nbytes, stop]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(len(text) + 8) % 64)  # with the widest types first, this aligns every tensor
    if len(text) > MAX_HEADER_BYTES:
        raise ValueError(f"cannot save {len(tensors):,} separate arrays in one file; stack them into a few")
    with writing(target) as stream:
        stream.write(len(text).to_bytes(8, "little") + text)
        for name in names:
            array = np.atleast_1d(tensors[name])
            step = max(PIECE_BYTES * len(array) // max(array.nbytes, 1), 1)
            for start in range(0, len(array), step):
                piece = np.ascontiguousarray(array[start : start + step], array.dtype.newbyteorder("<"))
                if piece.dtype.kind == "f" and piece.ndim == 2 and not np.isfinite(piece).all():
                    raise ValueError(f"cannot save {name}, which is not finite; if training diverged, lower the rate")
                stream.write(piece.ravel().view(np.uint8).data)


def recognises(start: bytes) -> bool:
    return start[8:9] == b"{" and int.from_bytes(start[:8], "little") <= MAX_HEADER_BYTES


def _view_tensors(header: dict[str, Any], data: np.ndarray, name: str) -> dict[str, np.ndarray]:
    tensors = {}
    for key, entry in header.items():
        dtype, (start, stop) = np.dtype("<" + _DTYPES[entry["dtype"]]), entry["data_offsets"]
        if stop > len(data):
            raise TruncatedError(f"{name} is cut off: {key} should end {stop - len(data):,} bytes after the file does")
        if start < 0 or stop - start != math.prod(entry["shape"]) * dtype.itemsize:
            raise ValueError(f"the shape of {key} does not fit its bytes")
        tensors[key] = data[start:stop].view(dtype).reshape(entry["shape"])
    return tensors


def parse(content: np.ndarray, name: str) -> Saved:
    """The object in a file's bytes. Its arrays are views of them, so a mapped file stays mapped."""
    data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    if data_start > len(content):
        raise TruncatedError(f"{name} is cut off inside its header")
    try:
        header = json.loads(content[8:data_start].tobytes())
        version = header.pop("__metadata__", {}).get("w2v")
        if version is None:
            raise FormatError(f"{name} is a safetensors file, but not one saved by w2v")
        if int(version) > VERSION:
            raise FormatError(f"{name} has format version {version}, and this w2v reads up to {VERSION}; upgrade w2v")
        tensors = _view_tensors(header, content[data_start:], name)
        saved = _decode(tensors)
        if not isinstance(saved, Saved):
            raise ValueError("it holds no object")
    except FormatError:
        raise
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise FormatError(f"{name} is damaged: {error!r}") from error
    return saved
