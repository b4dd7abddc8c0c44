"""Which of gensim's names are replaced, and for whom."""

from collections.abc import Iterable

REPLACED = {
    "callbacks": ["CallbackAny2Vec"],
    "doc2vec": ["Doc2Vec", "TaggedDocument", "TaggedLineDocument"],
    "fasttext": [
        "FastText",
        "FastTextKeyedVectors",
        "ft_ngram_hashes",
        "load_facebook_model",
        "load_facebook_vectors",
        "save_facebook_model",
    ],
    "keyedvectors": ["KeyedVectors", "Word2VecKeyedVectors"],
    "phrases": ["Phrases", "FrozenPhrases", "Phraser", "npmi_scorer", "original_scorer"],
    "word2vec": ["Word2Vec", "LineSentence", "PathLineSentences", "Text8Corpus"],
}
"""For each module of `gensim.models`, the names that w2v's module of the same name supplies, the chief one first."""

BUILT_ON_GENSIM = (
    "gensim",  # such as its Poincaré model
    "compress_fasttext",  # its vectors hold objects of its own in place of arrays, and are published as pickles
)
"""Packages that extend the insides of gensim's classes, and so always get those."""

USING_VECTORS = ("gensim.scripts", "gensim.similarities", "gensim.test")
"""The parts of gensim that use its models as any program does, and so get w2v's."""


def is_within(module: str, packages: Iterable[str]) -> bool:
    """Return whether a module is one of these packages, or a part of one."""
    return any(module == package or module.startswith(f"{package}.") for package in packages)


class Kept:
    """The classes and packages that the user wants left alone."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names))

    def check(self) -> None:
        """Raise ValueError for a misspelt class. A package need not be found, as the program may have its own path."""
        from importlib.util import find_spec

        for name in self.names:
            if any(name in names for names in REPLACED.values()):
                continue
            parts = name.split(".")
            is_part_of_gensim = name.startswith("gensim.") and not is_within(name, USING_VECTORS)
            is_short_for_a_part = name in REPLACED and name != "fasttext" and find_spec(name) is None
            if is_part_of_gensim or is_short_for_a_part:
                example = next((REPLACED[part][0] for part in parts if part in REPLACED), "Word2Vec")
                raise ValueError(f"cannot keep {name!r}; name a class alone, such as {example}, or all of gensim")
            is_module_name = all(part.isidentifier() for part in parts)
            is_like_a_class = parts[-1][:1].isupper()
            if is_module_name and not is_like_a_class:
                continue
            if name.isidentifier() and find_spec(name) is not None:  # a package with a capital letter
                continue
            classes = ", ".join(names[0] for names in REPLACED.values())
            raise ValueError(f"cannot keep {name!r}; name a package as it is imported, or a class such as {classes}")

    def modules_to_replace(self) -> dict[str, list[str]]:
        """Return `REPLACED` without the modules of kept classes. The names of one module only work together."""
        return {module: names for module, names in REPLACED.items() if set(names).isdisjoint(self.names)}

    def gets_gensims_own(self, module: str) -> bool:
        """Return whether the code of this module is given gensim's classes."""
        if is_within(module, self.names):
            return True
        return is_within(module, BUILT_ON_GENSIM) and not is_within(module, USING_VECTORS)
