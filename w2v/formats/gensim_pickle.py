"""Models saved by gensim 4. The unpickler builds arrays and plain data, and refuses every other class by name."""

import io
import math
import os
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from w2v.files import FormatError, TruncatedError
from w2v.formats.facebook import reverse_nodes
from w2v.formats.native import Saved


class _Stub:
    """Takes the place of an object: keeps what the pickle gives it, and runs nothing."""

    name = ""
    args: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state


_MODELS = {
    "gensim.models.word2vec.Word2Vec": "Word2Vec",
    "gensim.models.fasttext.FastText": "FastText",
    "gensim.models.keyedvectors.KeyedVectors": "KeyedVectors",
    "gensim.models.fasttext.FastTextKeyedVectors": "FastTextKeyedVectors",
    "gensim.models.phrases.Phrases": "Phrases",
    "gensim.models.phrases.FrozenPhrases": "FrozenPhrases",
}
_SCORERS = {"gensim.models.phrases.original_scorer": "default", "gensim.models.phrases.npmi_scorer": "npmi"}
_NUMPY = ("numpy.dtype", "numpy.core.multiarray._reconstruct", "numpy.core.multiarray.scalar",
          "numpy.core.numeric._frombuffer")  # fmt: skip
_PLAIN = ("builtins.set", "builtins.frozenset", "_codecs.encode", "builtins.bytes")
_DICTS = ("collections.defaultdict", "collections.OrderedDict")
# These occur in what w2v has no use for, such as the state of a random generator.
_IGNORED = (
    "numpy.ndarray",
    "builtins.int",
    "builtins.hash",
    "gensim.utils.call_on_class_only",
    "numpy.random._pickle.__randomstate_ctor",
    "numpy.random._pickle.__bit_generator_ctor",
    "numpy.random._mt19937.MT19937",
    "numpy.random.bit_generator.SeedSequence",
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence",
)
_DROPPED = {"random", "cum_table", "hashfxn", "load", "load_fasttext_format", "layer1_size", "callbacks", "norms",
            "buckets_word", "mapfile_path", "compatible_hash", "min_reduce"}  # fmt: skip
# The names of classes and attributes that only gensim 3 and earlier saved, as they stand in a pickle.
_BEFORE_GENSIM_4 = re.compile(
    rb"gensim\.models\.[\w.]+\W{1,5}(Vocab|\w+Trainables|(Word2Vec|FastText)Vocab"
    rb"|(Word2Vec|Euclidean)KeyedVectors|Phraser)|[\x00\x0a]index2word"
)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        full = f"{module}.{name}".replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        if full in _DICTS:
            return lambda *_: {}
        if full not in (*_MODELS, *_SCORERS, *_NUMPY, *_PLAIN, *_IGNORED, "builtins.long"):
            raise pickle.UnpicklingError(
                f"it refers to {module}.{name}, which is not part of a gensim 4 word model and so is refused; "
                "if you trust the file, open it with gensim 4 and save it without that object"
            )
        return type("Stub", (_Stub,), {"name": full})


class _Values:
    """A pickle can name one part many times over, so the work of going through it is limited by its size."""

    def __init__(self, size: int) -> None:
        self.budget = 20 * size

    def array(self, shape: Any, dtype: np.dtype, data: Any, order: Any = "C") -> np.ndarray:
        """NumPy's own unpickling trusts its input, so arrays are made from checked parts."""
        if dtype.kind == "O":
            return np.fromiter(map(self.plain, data), object, len(data)).reshape(shape)
        if len(data := self.plain(data)) != math.prod(shape) * dtype.itemsize:
            raise ValueError("an array's shape does not fit its bytes")
        return np.frombuffer(data, dtype).reshape(shape, order=order).copy() if data else np.zeros(shape, dtype)

    def plain(self, value: Any) -> Any:
        """What a value stands for, with its stubs replaced."""
        self.budget -= 1 + (len(value) if isinstance(value, list | tuple | set | frozenset | dict | bytes) else 0)
        if self.budget < 0:
            raise ValueError("its parts repeat each other far more than a model's do")
        if isinstance(value, type):
            return _SCORERS.get(getattr(value, "name", ""))
        if isinstance(value, list | tuple | set | frozenset) and not set(map(type, value)) <= {str, int, float}:
            return type(value)(map(self.plain, value))
        if isinstance(value, dict) and not {*map(type, value), *map(type, value.values())} <= {str, int, float}:
            return {self.plain(key): self.plain(item) for key, item in value.items()}
        if not isinstance(value, _Stub):
            return value
        if value.name in _MODELS:
            return Saved(_MODELS[value.name], self.plain({k: v for k, v in value.state.items() if k not in _DROPPED}))
        match value.name.rpartition(".")[2], value.args, value.state:
            case "dtype", (str(code), *_), (_, str(order), *_) if code[0] in "biufOU":
                return np.dtype(order + code.replace("O8", "O").replace("O4", "O"))
            case "_reconstruct", _, (_, shape, dtype, fortran, data):
                return self.array(shape, self.plain(dtype), data, "F" if fortran else "C")
            case "_frombuffer", (data, dtype, shape, order), _:
                return self.array(shape, self.plain(dtype), data, order)
            case "scalar", (dtype, data), _:
                return self.array((), self.plain(dtype), data).item()
            case "set" | "frozenset", (items,), _:
                return frozenset(self.plain(items))
            case "encode", (str(text), "latin1"), _:
                return text.encode("latin1")
            case "bytes", (), _:
                return b""
        raise ValueError(f"it holds an unexpected {value.name}")


def _read_side_file(path: str, compressed: bool, mmap: Any) -> np.ndarray:
    path += ".npz" if compressed else ".npy"
    if not os.path.exists(path):
        raise FormatError(f"{path} is missing; gensim saved part of the model there, so keep it beside the main file")
    if compressed:
        with np.load(path) as archive:
            return archive["val"]
    mapped = np.load(path, mmap_mode=mmap or "r")  # mapping checks the header's claim against the size
    return mapped if mmap else np.array(mapped)


def _tree(codes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """gensim numbers nodes from the leaves and scores branch 0; our links count from the root and score branch 1."""
    n, ends = len(codes), np.cumsum([len(code) for code in codes])
    nodes = n - 2 - np.concatenate(list(points)).astype(np.int64)
    links, tree = 2 * nodes + 1 - np.concatenate(list(codes)).astype(np.int64), np.full(2 * n - 1, -1, np.int32)
    if n > 1:
        tree[:n] = links[ends - 1]
        tree[n + nodes[nodes > 0]] = links[np.flatnonzero(nodes > 0) - 1]
    return tree


def _complete(saved: Saved, path: str, compressed: bool, mmap: str | None) -> None:
    """Fetch the arrays that were saved apart, and rename what w2v keeps under another name."""
    state = saved.state
    for name in state.pop("__recursive_saveloads", []):
        _complete(state[name], f"{path}.{os.path.basename(name)}", compressed, mmap)
    for name in state.pop("__numpys", []):
        state[name] = _read_side_file(f"{path}.{os.path.basename(name)}", compressed, mmap)
    for name in "__scipys", "__ignoreds":
        state.pop(name, None)
    state.get("expandos", {}).pop("sample_int", None)
    if "vectors_ngrams" in state:
        state["stored_ngrams"] = state.pop("vectors_ngrams")
    if "wv" in state:
        expandos = state["wv"].state["expandos"]
        if "code" in expandos and state.get("syn1") is not None:
            state["tree"] = _tree(expandos.pop("code"), expandos.pop("point"))
            state["syn1"] = reverse_nodes(state["syn1"])


def _check_claims(data: bytes) -> None:
    """The unpickler allocates what a length or a place in its memo claims."""
    for opcode, argument, position in pickletools.genops(data):
        if opcode.name.endswith("PUT") and argument > position:  # type: ignore[operator]
            raise ValueError(f"at byte {position:,} it refers to an object that it cannot have")


def recognises(start: bytes) -> bool:
    return start[:1] == b"\x80" and start[1:2] in (b"\2", b"\3", b"\4", b"\5")


def _too_old(name: str) -> FormatError:
    return FormatError(
        f"{name} was saved by gensim 3 or earlier, and w2v opens the files of gensim 4; "
        "if you trust the file, load it with gensim 4 and save it again"
    )


def parse(content: np.ndarray, name: str, mmap: str | None = None) -> Saved:
    data = content.tobytes()
    try:
        _check_claims(data)
        saved = _Values(len(data)).plain(_Unpickler(io.BytesIO(data)).load())
        if not isinstance(saved, Saved):
            raise ValueError("it is a pickle of something else")
        if "index2word" in saved.state or ("Phrases" in saved.kind and "connector_words" not in saved.state):
            raise _too_old(name)
        _complete(saved, os.path.expanduser(name), name.endswith((".gz", ".bz2")), mmap)
    except FormatError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        if _BEFORE_GENSIM_4.search(data):
            raise _too_old(name) from error
        kind = TruncatedError if isinstance(error, EOFError) or "truncated" in str(error) else FormatError
        raise kind(f"{name} cannot be opened as a gensim 4 model: {error}") from error
    return saved
