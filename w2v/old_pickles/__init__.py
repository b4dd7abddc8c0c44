"""Finding the classes that the pickles of release 0.1.0 name, in modules that have since moved or gone.

`pickle.load` imports a module and takes a name from it, and a program cannot be asked to use another unpickler. So
importing w2v installs a finder that supplies the old names. It acts only on the modules in `OLD_NAMES`, and only when
a name is asked for that they lack. What the pickles hold is brought up to date in `w2v.formats.migrations`.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_STAND_INS = "w2v.old_pickles.stand_ins"

OLD_NAMES = {
    "w2v.corpus.labelled": {"Labelled": "w2v.corpus.labelled_texts"},
    "w2v.corpus.pairs": {"PairCounts": _STAND_INS},
    "w2v.corpus.sources": {"LastRead": _STAND_INS, "TextFiles": "w2v"},
    "w2v.counts.labelled": {"LabelledArray": "w2v.counts"},
    "w2v.models.contextual": {"Contextual": "w2v", "ContextualAverage": "w2v"},
    "w2v.models.corpora": {"EncodedCorpus": "w2v"},
    "w2v.models.factorised": {"LSA": "w2v", "PpmiSvd": "w2v"},
    "w2v.models.fitting": {"Oversight": _STAND_INS},
    "w2v.models.metrics": {"Scores": "w2v.models.classifier.metrics"},
    "w2v.models.pairs": {"DependencyModel": "w2v", "PairModel": "w2v"},
    "w2v.models.phrases": {"_WatchedDict": _STAND_INS},
    "w2v.models.sentences": {"SentenceVectors": "w2v"},
    "w2v.text.prepared": {"prepare": "w2v.text"},
    "w2v.text.reading": {"Reading": "w2v.records"},
    "w2v.vectors.alignment": {"Shift": "w2v.evaluation.alignment"},
    "w2v.vectors.judging": {"Score": "w2v.evaluation.scores"},
}
"""For each module of the release, the names that it no longer has, and the module that has each now."""


def _supply_old_names(module: ModuleType) -> None:
    homes = OLD_NAMES[module.__name__]

    def old_name(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name]), name.removeprefix("_"))

    module.__getattr__ = old_name  # type: ignore[method-assign]


class _PresentModuleLoader(SourceFileLoader):
    """Loads a module that still exists."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _supply_old_names(module)


class _FormerModuleLoader:
    """Makes an empty module in place of one that has gone."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _supply_old_names(module)


class _OldNameFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return ModuleSpec(name, _FormerModuleLoader())  # type: ignore[arg-type]
        if type(spec.loader) is SourceFileLoader:
            spec.loader = _PresentModuleLoader(name, spec.loader.path)
        return spec


def install() -> None:
    """Let `pickle` find the old names from now on."""
    if _OldNameFinder not in sys.meta_path:
        sys.meta_path.insert(0, _OldNameFinder)
