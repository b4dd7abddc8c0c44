"""Waiting for the program to import gensim."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from types import ModuleType

from w2v.patching.replaced import Kept


class _NotifyingLoader:
    """Has a module's own loader run it, and then calls a function."""

    def __init__(self, spec: ModuleSpec, notify: Callable[[], None]) -> None:
        self.spec = spec
        self.loader = spec.loader
        self.notify = notify

    def __getattr__(self, name: str) -> object:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert self.loader is not None
        self.spec.loader = self.loader
        module.__loader__ = self.loader
        self.loader.exec_module(module)
        self.notify()


class _GensimFinder:
    """Finds gensim where the other finders do, and calls a function once all of it has been imported."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self.notify = notify

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "gensim":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec is not None and spec.loader is not None:
                spec.loader = _NotifyingLoader(spec, self.notify)  # type: ignore[assignment]
                return spec
        return None


def patch_gensim_on_import(kept: Kept, undo: ExitStack) -> None:
    """Replace gensim's classes now if it has been imported, or else when it is. `undo` gets the steps back."""

    def replace() -> None:
        from w2v.patching.gensim_modules import replace_classes  # it imports NumPy and the models

        replace_classes(kept, undo)

    if "gensim.models" in sys.modules:
        replace()
        return
    finder = _GensimFinder(replace)
    sys.meta_path.insert(0, finder)
    undo.callback(sys.meta_path.remove, finder)
