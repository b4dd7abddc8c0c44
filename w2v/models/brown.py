"""Brown clusters, as paths and as vectors."""

from typing import IO

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import NothingToLearnError, Vocabulary
from w2v.files import PathLike
from w2v.formats import word2vec
from w2v.formats.fields import Fields
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import checked
from w2v.vectors.edits import KeyOrder


class Brown(VectorModel, kind="Brown"):
    """Brown clustering (Brown et al. 1992): a tree of words, grouped by what comes before and after them.

    The words of a cluster have the same vector. Its cosine with another follows how much of their `paths` they have
    in common.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    clusters : int, default 1000
        The number of clusters, from 2 to 10,000. The time grows with its square.
    vector_size : int, default 100
        The dimensions of a vector.
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        Has no effect, since nothing here is random.

    Raises
    ------
    SettingError
        If a setting is out of range.
    NothingToLearnError
        If no two frequent words follow each other.

    Examples
    --------
    >>> model = Brown([["the", "cat"], ["the", "dog"], ["a", "cat"], ["a", "dog"]], clusters=2, min_count=1)
    >>> model.paths["cat"] == model.paths["dog"]
    True
    """

    vector_size: int
    terms: list[Key]
    """The words that were clustered. Editing `wv` leaves them."""
    bits: list[str]
    """The path of each of the `terms`."""

    unsaved_attributes = ("_key_order",)

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        clusters: int = 1000,
        vector_size: int = 100,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.clusters = checked("clusters", clusters)
        self.vector_size = checked("vector_size", vector_size)
        self.terms = []
        self.bits = []
        self._key_order = KeyOrder([])
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    @property
    def paths(self) -> dict[Key, str]:
        """The cluster of each word of `wv`, as the branches from the root. A prefix names a coarser cluster.

        A word that was added to `wv` later has none.
        """
        keys = self.wv.settled().index_to_key
        rows = self.wv.earlier_rows(self._key_order)
        if rows is None:  # no word has moved, though some may have been renamed
            return dict(zip(keys, self.bits, strict=True))
        return {key: self.bits[row] for key, row in zip(keys, rows.tolist(), strict=True) if row >= 0}

    def save_paths(self, path: PathLike | IO[bytes]) -> None:
        """Write a line for each word: its path, the word and its count, with tabs between them.

        Parameters
        ----------
        path : path or binary stream
            Where to write.

        Raises
        ------
        ValueError
            If a word was added to `wv` after clustering.
        """
        vectors = self.wv.settled()
        paths = self.paths
        missing = [key for key in vectors.index_to_key if key not in paths]
        if missing:
            raise ValueError(
                f"{missing[0]!r} was added to wv after clustering and has no path; remove it, or cluster again"
            )
        counts = vectors.expandos.get("count", np.zeros(len(paths), np.int64))
        word2vec.write_paths(path, list(paths.values()), list(paths), counts.tolist())

    def to_fields(self) -> Fields:
        """Return the values to save. The paths are saved under the keys that `wv` has now."""
        paths = dict(zip(self.terms, self.bits, strict=True)) | self.paths
        return super().to_fields() | {"terms": list(paths), "bits": list(paths.values())}

    def set_fields(self, fields: Fields) -> None:
        """Make a whole model from its saved `fields`."""
        super().set_fields(fields)
        self._note_key_order()

    def _note_key_order(self) -> None:
        """Remember which word each of `bits` belongs to, so that it can be followed when `wv` is edited."""
        if self.wv.index_to_key == self.terms:
            self._key_order = self.wv.key_order()
        else:
            self._key_order = KeyOrder(self.terms)

    def _learn_from(self, source: AnyCorpus, progress: Progress) -> None:
        super()._learn_from(source, progress)
        self._note_key_order()

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import brown, rows

        n_words = len(words.keys)
        text = rows.as_words(corpus, words.keys)
        next_words = rows.neighbour_rows(
            text, n_words, before=np.ones(0), after=np.ones(1), threads=self._threads, diagonal=True
        )
        bigrams = rows.stacked(next_words, n_words, np.int64)
        if n_words < 2 or not bigrams.nnz:
            raise NothingToLearnError("clusters need two words that follow each other; lower the minimum count")

        def word_joined(word: int) -> None:
            progress((word + 1) / n_words, n_words)

        merges = brown.merges(bigrams, words.counts, self.clusters, word_joined)
        self.terms = list(words.keys)
        self.bits = brown.paths(merges, self.clusters)
        return brown.path_vectors(self.bits, self.vector_size)
