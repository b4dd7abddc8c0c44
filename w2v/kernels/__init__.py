"""All vector code: SGD, pooling, search and GloVe. `build` is the widest compiled form that the CPU can run."""

import importlib.util
import os
from types import ModuleType

from w2v.kernels._support import supported_builds


def available_builds() -> list[str]:
    """Those that this CPU can run and that were compiled, slowest first. A universal macOS build has only one."""
    return [name for name in supported_builds() if importlib.util.find_spec(f"{__name__}.{name}")]


def load(name: str | None = None) -> ModuleType:
    """The named build, or the one in W2V_SIMD, or the fastest. Importing one the CPU lacks would crash."""
    supported = available_builds()
    name = name or os.environ.get("W2V_SIMD") or supported[-1]
    if name not in supported:
        raise ValueError(f"W2V_SIMD is {name!r}, but this CPU can run only: {', '.join(supported)}")
    return importlib.import_module(f"{__name__}.{name}")


build = load()
