"""Errors for the parts of gensim that w2v does not have, which say how to use both together."""

import sys
from collections.abc import Sequence
from types import ModuleType

_NAMES = {
    "w2v": ("corpora", "interfaces", "matutils", "parsing", "scripts", "similarities", "test", "topic_coherence"),
    "w2v.models": (
        "AtireBM25Model",
        "AuthorTopicModel",
        "CoherenceModel",
        "EnsembleLda",
        "HdpModel",
        "LdaModel",
        "LdaMulticore",
        "LdaSeqModel",
        "LogEntropyModel",
        "LsiModel",
        "LuceneBM25Model",
        "Nmf",
        "NormModel",
        "OkapiBM25Model",
        "RpModel",
        "TfidfModel",
        "TranslationMatrix",
        "atmodel",
        "bm25model",
        "coherencemodel",
        "ensemblelda",
        "hdpmodel",
        "ldamodel",
        "ldamulticore",
        "ldaseqmodel",
        "lsimodel",
        "nmf",
        "poincare",
        "tfidfmodel",
        "translation_matrix",
    ),
}


def _advice(package: str, name: str) -> str | None:
    if name not in _NAMES.get(package, ()):
        return None
    in_gensim = package.replace("w2v", "gensim")
    return (
        f"{package} has no {name}; import it from {in_gensim}, and start the program with `w2v run` or call "
        "w2v.patch() first, so that gensim's tools work with w2v's models"
    )


def missing_name(package: str, name: str) -> AttributeError:
    """Return the error for a name that one of w2v's packages lacks."""
    return AttributeError(_advice(package, name) or f"module {package!r} has no attribute {name!r}")


class _AdvisingFinder:
    """Is asked last. `from package import name` comes here too, and would drop an AttributeError's message."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        package, _, last = name.rpartition(".")
        advice = _advice(package, last)
        if advice is not None:
            raise ModuleNotFoundError(advice)


def install() -> None:
    """Give the advice for failed imports from now on."""
    if _AdvisingFinder not in sys.meta_path:
        sys.meta_path.append(_AdvisingFinder)
