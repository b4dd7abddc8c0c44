"""Models saved by gensim 4. The unpickler builds arrays and plain data, and refuses every other class by name."""

import io
import math
import os
import pickle
import pickletools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.files import FormatError, TransferError, TruncatedError
from w2v.formats.facebook_layout import reverse_nodes
from w2v.formats.native import Saved
from w2v.hub import fetched

WORK_PER_BYTE = 20
_PROTOCOL_MARKS = (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5")
_SIMPLE = {str, int, float}

Unpickled = Any
"""Whatever a pickle gave, before it is checked."""


class _Stub:
    """Takes the place of an object: keeps what the pickle gives it, and runs nothing."""

    name = ""
    args: tuple[Unpickled, ...] = ()
    state: Unpickled = None

    def __init__(self, *args: Unpickled) -> None:
        self.args = args

    def __setstate__(self, state: Unpickled) -> None:
        self.state = state


_MODELS = {
    "gensim.models.word2vec.Word2Vec": "Word2Vec",
    "gensim.models.fasttext.FastText": "FastText",
    "gensim.models.doc2vec.Doc2Vec": "Doc2Vec",
    "gensim.models.keyedvectors.KeyedVectors": "KeyedVectors",
    "gensim.models.fasttext.FastTextKeyedVectors": "FastTextKeyedVectors",
    "gensim.models.phrases.Phrases": "Phrases",
    "gensim.models.phrases.FrozenPhrases": "FrozenPhrases",
}
_SCORERS = {"gensim.models.phrases.original_scorer": "default", "gensim.models.phrases.npmi_scorer": "npmi"}
_NUMPY = (
    "numpy.dtype",
    "numpy.core.multiarray._reconstruct",
    "numpy.core.multiarray.scalar",
    "numpy.core.numeric._frombuffer",
)
_PLAIN = ("builtins.set", "builtins.frozenset", "_codecs.encode", "builtins.bytes")
_DICTS = ("collections.defaultdict", "collections.OrderedDict")
# These occur in what w2v has no use for, such as the state of a random generator.
_IGNORED = (
    "numpy.ndarray",
    "builtins.int",
    "builtins.long",
    "builtins.hash",
    "gensim.utils.call_on_class_only",
    "numpy.random._pickle.__randomstate_ctor",
    "numpy.random._pickle.__bit_generator_ctor",
    "numpy.random._mt19937.MT19937",
    "numpy.random.bit_generator.SeedSequence",
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence",
)
_ALLOWED = frozenset([*_MODELS, *_SCORERS, *_NUMPY, *_PLAIN, *_IGNORED])
# Attributes that w2v works out anew, or does without.
_DROPPED = {
    "random",
    "cum_table",
    "hashfxn",
    "load",
    "load_fasttext_format",
    "layer1_size",
    "callbacks",
    "norms",
    "buckets_word",
    "mapfile_path",
    "compatible_hash",
    "min_reduce",
}
# The names of classes and attributes that only gensim 3 and earlier saved, as they stand in a pickle.
_BEFORE_GENSIM_4 = re.compile(
    rb"gensim\.models\.[\w.]+\W{1,5}(Vocab|\w+Trainables|(Word2Vec|Doc2Vec|FastText)Vocab"
    rb"|(Word2Vec|Doc2Vec|Euclidean)KeyedVectors|DocvecsArray|Phraser)|[\x00\x0a]index2word"
)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        usual_module = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        full = f"{usual_module}.{name}"
        if full in _DICTS:
            return lambda *_: {}
        if full not in _ALLOWED:
            raise pickle.UnpicklingError(
                f"it refers to {module}.{name}, which is not part of a gensim 4 word model and so is refused; "
                "if you trust the file, open it with gensim 4 and save it without that object"
            )
        return type("Stub", (_Stub,), {"name": full})


def _all_simple(values: Iterable[object]) -> bool:
    return set(map(type, values)) <= _SIMPLE


class _Values:
    """A pickle can name one part many times over, so the work of going through it is limited by its size."""

    def __init__(self, size: int) -> None:
        self.budget = WORK_PER_BYTE * size

    def array(self, shape: Unpickled, dtype: np.dtype, data: Unpickled, order: Unpickled = "C") -> np.ndarray:
        """NumPy's own unpickling trusts its input, so arrays are made from checked parts."""
        if dtype.kind == "O":
            return np.fromiter(map(self.plain, data), object, len(data)).reshape(shape)
        data = self.plain(data)
        if len(data) != math.prod(shape) * dtype.itemsize:
            raise ValueError("an array's shape does not fit its bytes")
        if not data:
            return np.zeros(shape, dtype)
        return np.frombuffer(data, dtype).reshape(shape, order=order).copy()

    def _spend_on(self, value: object) -> None:
        self.budget -= 1
        if isinstance(value, list | tuple | set | frozenset | dict | bytes):
            self.budget -= len(value)
        if self.budget < 0:
            raise ValueError("its parts repeat each other far more than a model's do")

    def plain(self, value: Unpickled) -> Unpickled:
        """What a value stands for, with its stubs replaced."""
        self._spend_on(value)
        if isinstance(value, type):  # a function or a class that the pickle only names
            return _SCORERS.get(value.name) if issubclass(value, _Stub) else None
        if isinstance(value, list | tuple | set | frozenset) and not _all_simple(value):
            return type(value)(map(self.plain, value))
        if isinstance(value, dict) and not (_all_simple(value) and _all_simple(value.values())):
            return {self.plain(key): self.plain(item) for key, item in value.items()}
        if not isinstance(value, _Stub):
            return value
        if value.name in _MODELS:
            kept = {name: attribute for name, attribute in value.state.items() if name not in _DROPPED}
            return Saved(_MODELS[value.name], self.plain(kept))
        return self._built(value)

    def _built(self, value: _Stub) -> object:
        """Return the array or the plain data that a call in the pickle would have made."""
        _, _, function = value.name.rpartition(".")
        match function, value.args, value.state:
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


def _read_side_file(path: str, compressed: bool, mmap: str | None) -> np.ndarray:
    path = fetched(path + (".npz" if compressed else ".npy"))
    if not os.path.exists(path):
        raise FormatError(f"{path} is missing; gensim saved part of the model there, so keep it beside the main file")
    if compressed:
        with np.load(path) as archive:
            return archive["val"]
    # Mapping checks the header's claim against the file's size.
    mapped = np.load(path, mmap_mode=mmap or "r")  # type: ignore[arg-type]
    return mapped if mmap else np.array(mapped)


def _tree(codes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """gensim numbers nodes from the leaves and scores branch 0; our links count from the root and score branch 1."""
    n_words = len(codes)
    tree = np.full(2 * n_words - 1, -1, np.int32)
    if n_words == 1:
        return tree
    # The steps of all the words' paths from the root, one path after another.
    nodes = n_words - 2 - np.concatenate(list(points)).astype(np.int64)
    branches = 1 - np.concatenate(list(codes)).astype(np.int64)
    links = 2 * nodes + branches
    last_steps = np.cumsum([len(code) for code in codes]) - 1
    tree[:n_words] = links[last_steps]
    below_root = np.flatnonzero(nodes > 0)
    tree[n_words + nodes[below_root]] = links[below_root - 1]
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
    if "dv" in state:  # gensim leaves integer tags out of this dict
        state["dv"].state.pop("key_to_index", None)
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
    """Return whether a file that starts with these bytes is a pickle."""
    return start.startswith(_PROTOCOL_MARKS)


def _too_old(name: str) -> FormatError:
    return FormatError(
        f"{name} was saved by gensim 3 or earlier, and w2v opens the files of gensim 4; "
        "if you trust the file, load it with gensim 4 and save it again"
    )


def parse(content: np.ndarray, name: str, mmap: str | None = None) -> Saved:
    """Return the model in a pickle's bytes, with the arrays that gensim saved beside the file called `name`."""
    data = content.tobytes()
    try:
        _check_claims(data)
        stubs = _Unpickler(io.BytesIO(data)).load()
        saved = _Values(len(data)).plain(stubs)
        if not isinstance(saved, Saved):
            raise ValueError("it is a pickle of something else")
        is_old_phrases = "Phrases" in saved.kind and "connector_words" not in saved.state
        if "index2word" in saved.state or is_old_phrases:
            raise _too_old(name)
        _complete(saved, os.path.expanduser(name), name.endswith((".gz", ".bz2")), mmap)
    except (FormatError, FileNotFoundError, TransferError):  # the last two come from fetching a side file
        raise
    except Exception as error:  # a damaged pickle can raise anything
        if _BEFORE_GENSIM_4.search(data):
            raise _too_old(name) from error
        is_cut_off = isinstance(error, EOFError) or "truncated" in str(error)
        kind = TruncatedError if is_cut_off else FormatError
        raise kind(f"{name} cannot be opened as a gensim 4 model: {error}") from error
    return saved
