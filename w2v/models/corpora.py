"""A corpus that is encoded once and saved, and opening whatever a user names as a corpus."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from w2v.corpus import sources
from w2v.corpus._encoder import from_keys
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.sources import Source, TextFiles
from w2v.corpus.spool import Rare
from w2v.corpus.text import read_lines
from w2v.files import FormatError, PathLike, is_path, is_plain_file, names_files
from w2v.formats import native
from w2v.text.preparation import Preparation
from w2v.text.prepared import prepare_files
from w2v.threads import available_cores
from w2v.vectors.saveable import Saveable


class EncodedCorpus(Source, Saveable, kind="Corpus"):
    """Serves any model, any number of times, without being read again."""

    def __init__(self, corpus: Corpus, preparation: Preparation | None = None, names: Any = ()) -> None:
        self.corpus, self.preparation, self.names = corpus, preparation, names

    @classmethod
    def of(cls, source: Any, threads: int, rare: Rare | None = None) -> "EncodedCorpus":
        corpus = sources.encode(source, threads, rare=rare)
        return cls(corpus, getattr(source, "preparation", None), getattr(source, "names", ()))

    def __repr__(self) -> str:
        return f"EncodedCorpus<{len(self.corpus.tokens)} tokens, {len(self.corpus.counts)} distinct>"

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.corpus)

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return self.corpus

    def _to_state(self) -> dict[str, Any]:
        state = {name: getattr(self.corpus, name) for name in ("tokens", "counts", "n_sentences", "floor", "weights")}
        return state | {
            "keys": self.corpus.encoder.keys(np.arange(len(state["counts"]))),
            "preparation": self.preparation,
            "names": self.names,
        }

    def _from_state(self, state: dict[str, Any]) -> None:
        """The kernel trusts a corpus, so the tokens are gone through once."""
        tokens, self.preparation, self.names = np.asarray(state["tokens"]), state["preparation"], state["names"]
        checked = Corpus.of(tokens, from_keys(state["keys"]), state["n_sentences"])
        if checked.counts.shape != state["counts"].shape or not (tokens[-1:] >= END).all():
            raise ValueError("the tokens, their keys and their counts do not agree")
        if state["weights"] is not None and state["weights"].shape != (len(checked.bounds()) - 1,):
            raise ValueError("the weights do not fit the sentences")
        self.corpus = replace(checked, counts=np.array(state["counts"]), floor=state["floor"], weights=state["weights"])


def open_corpus(paths: PathLike | Iterable[PathLike] | Source, encoding: str = "utf-8") -> Source:
    """Text files, or the one file that an EncodedCorpus was saved to."""
    if isinstance(paths, Source):
        return paths
    files = TextFiles(paths, encoding)
    if len(files.files) == 1 and is_plain_file(path := files.files[0]):
        with open(path, "rb") as file:
            if not native.recognises(file.read(16)):
                return files
        if not isinstance(saved := Saveable.load(path, mmap="r"), EncodedCorpus):
            raise FormatError(f"{os.fspath(path)} holds a {type(saved).__name__}, not a corpus")
        return saved
    return files


def as_source(corpus: Any, corpus_file: Any = None) -> Any:
    if (corpus is None) == (corpus_file is None):
        raise TypeError("give the corpus either as the first argument or as corpus_file")
    return open_corpus(corpus_file) if corpus is None else open_corpus(corpus) if names_files(corpus) else corpus


def as_documents(documents: Any, preparation: Preparation | None) -> Any:
    """Each string, token list or line of a file as a token list. Strings go through the preparation, if any."""
    texts = read_lines(documents) if is_path(documents) else documents
    if isinstance(texts, Source | np.ndarray) and getattr(texts, "dtype", np.dtype(int)).kind in "iu":
        return texts
    return ((preparation or str.split)(text) if isinstance(text, str) else text for text in texts)


def with_preparation(source: Any, preparation: Preparation | None) -> Any:
    """Text files go through what a model's first corpus went through."""
    if preparation and isinstance(source, TextFiles):
        return prepare_files(source.files, preparation, encoding=source.encoding)
    return source


def encode(corpus: Any, min_count: int = 0) -> EncodedCorpus:
    """Read a path or any other corpus now. Tokens under `min_count` may be dropped, if memory calls for it."""
    source = as_source(corpus)
    return EncodedCorpus.of(source, available_cores(), Rare(min_count))


def share_of(source: Any, rank: int, ranks: int) -> Any:
    """What one MPI rank reads. Files are divided; anything else is taken to be this rank's share already."""
    if isinstance(source, EncodedCorpus) and source.corpus.weights is None:
        whole, bounds = source.corpus, source.corpus.bounds()
        start, stop = bounds[bounds.searchsorted([len(whole.tokens) * i // ranks for i in (rank, rank + 1)])]
        return EncodedCorpus(
            replace(Corpus.of(whole.tokens[start:stop], whole.encoder), floor=whole.floor), source.preparation
        )
    if hasattr(source, "share"):
        source.share = rank, ranks
    elif isinstance(source, Source) and (not hasattr(source, "sentences") or isinstance(source.sentences, Source)):
        raise ValueError(f"{type(source).__name__} cannot be divided among MPI ranks; name the files with corpus_file=")
    return source
