"""Brown clusters, as paths and as vectors."""

from typing import IO, Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import NothingToLearnError, Vocabulary
from w2v.files import PathLike
from w2v.formats import word2vec
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.vectors.layout import source_rows


class Brown(VectorModel, kind="Brown"):
    """Groups words by what comes before and after them (Brown et al. 1992).

    The words of a cluster share one vector. Its cosine with another follows how much of their paths they share.
    """

    terms: list[Any]
    """The words that were clustered, one for each of `bits`. Editing `wv` leaves them."""

    def __init__(self, corpus: Any = None, *, clusters: int = 1000, vector_size: int = 100, **common: Any) -> None:
        self.clusters, self.vector_size, self.bits = clusters, vector_size, list[str]()
        self.terms = []
        super().__init__(corpus, **common)

    @property
    def paths(self) -> dict[Any, str]:
        """The cluster of each word of `wv`, as the branches from the root. A prefix names a coarser cluster.

        A word that was added to `wv` later has none.
        """
        keys = self.wv.settled().index_to_key
        rows = source_rows(self.terms, keys).tolist()
        return {key: self.bits[row] for key, row in zip(keys, rows, strict=True) if row >= 0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older files lack `terms`, which were the keys of `wv`."""
        vars(self).update({"terms": list(state["wv"].index_to_key)} | state)

    _from_state = __setstate__

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import brown, rows

        n, kept = len(words.keys), rows.as_words(corpus, words.keys)
        bigrams = rows.stacked(
            rows.neighbour_rows(kept, n, np.ones(0), np.ones(1), self._threads, itself=True), n, np.int64
        )
        if n < 2 or not bigrams.nnz:
            raise NothingToLearnError("clusters need two words that follow each other; lower the minimum count")
        found = brown.merges(bigrams, words.counts, self.clusters, lambda word: progress((word + 1) / n, n))
        self.bits = brown.paths(found, self.clusters)
        self.terms = list(words.keys)
        return _path_vectors(self.bits, self.vector_size)

    def save_paths(self, path: PathLike | IO[bytes]) -> None:
        """A line for each word: its path, the word and its count, with tabs between them."""
        wv = self.wv.settled()
        paths = self.paths
        if missing := [key for key in wv.index_to_key if key not in paths]:
            raise ValueError(
                f"{missing[0]!r} was added to wv after clustering and has no path; remove it, or cluster again"
            )
        counts = wv.expandos.get("count", np.zeros(len(paths), np.int64))
        word2vec.write_paths(path, list(paths.values()), list(paths), counts.tolist())


def _path_vectors(bits: list[str], size: int) -> np.ndarray:
    """A coordinate for each node of the tree, which is 1 or -1 where a path turns there; reduced to `size`."""
    from w2v.counts import truncated_svd

    paths, clusters = np.unique(bits, return_inverse=True)
    turns, nodes = np.zeros((len(paths), len(paths) - 1), np.float32), dict[str, int]()
    for row, path in enumerate(paths.tolist()):
        for depth, bit in enumerate(path):
            turns[row, nodes.setdefault(path[:depth], len(nodes))] = 2 * int(bit) - 1
    left, values, _ = truncated_svd(turns, min(size, len(nodes)))
    return np.pad(left * values, ((0, 0), (0, size - len(values)))).astype(np.float32)[clusters]
