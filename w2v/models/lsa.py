"""Latent semantic analysis."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import names_of
from w2v.models.base import TrainingReport, VectorModel
from w2v.progress import Progress
from w2v.settings import checked
from w2v.text.pipeline import as_documents
from w2v.vectors.keyed import KeyedVectors

if TYPE_CHECKING:
    from scipy import sparse

LOG_BASE = 10


class LSA(VectorModel, kind="LSA"):
    """Latent semantic analysis (Deerwester et al. 1990): vectors for words and documents, from the SVD of TF-IDF.

    Each line, token list or row of a table is a document.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    vector_size : int, optional
        The dimensions of a vector. By default 100, or the number of words or documents if that is less.
    tf : {"log(c+1)", "1+log(c)", "raw"}, default "log(c+1)"
        The weight of a word that a document has c times.
    use_idf : bool, default True
        Also weigh each word by its inverse document frequency.
    normalize : bool, default True
        Scale each document's weights to the length 1.
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        The seed of the random projections, which are used with over 1,000 words and documents.

    Raises
    ------
    SettingError
        If a setting is out of range, or `vector_size` is over the number of words or documents.
    NothingToLearnError
        If no word is frequent enough, or every document has every word.

    Examples
    --------
    >>> model = LSA([["king", "crown"], ["king", "sword"], ["fool", "wit"]], vector_size=2, min_count=1)
    >>> model.dv.similar_by_vector(model.fold_in(["wit"])[0])[0][0]
    2
    """

    dv: KeyedVectors
    """The documents' vectors, under their names or numbers."""
    terms: list[Key]
    """The words that it was fitted on, one for each row of `idf` and `projection`. Editing `wv` leaves them."""
    idf: np.ndarray
    """The weight of each of the `terms`."""
    projection: np.ndarray
    """The left singular vectors. `wv` has them times the `singular_values`."""
    singular_values: np.ndarray
    """One for each dimension, from the largest."""

    keeps_documents = True

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        vector_size: int | None = None,
        tf: str = "log(c+1)",
        use_idf: bool = True,
        normalize: bool = True,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.vector_size = None if vector_size is None else checked("vector_size", vector_size)
        self.tf = checked("tf", tf)
        self.use_idf = bool(checked("use_idf", use_idf))
        self.normalize = bool(checked("normalize", normalize))
        self.terms = []
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    def fold_in(self, documents: AnyCorpus) -> np.ndarray:
        """Place new documents in the space of `dv`, without changing the model.

        Parameters
        ----------
        documents : path, or iterable of strings or token lists
            The documents, or a file with one on each line. Text is prepared as the corpus was, and words that the
            model lacks are left out.

        Returns
        -------
        numpy.ndarray
            A row for each document.

        Raises
        ------
        RuntimeError
            If the model has not learnt yet.
        """
        if not self.terms:
            raise RuntimeError("this LSA has not learnt from a corpus; call learn first")
        source = as_documents(documents, self.wv.preparation)
        corpus, bounds = encode_documents(source, self._threads)
        return self._document_vectors(self._term_counts(corpus, bounds, self.terms))

    def report(self) -> TrainingReport:
        """Return the numbers of words and of documents that the model has learnt from."""
        return replace(super().report(), documents=len(self.dv) if self.terms else 0)

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, with the number of documents."""
        facts = super().describe()
        if self.terms:
            facts["documents"] = len(self.dv)
        return facts

    def _learn_from(self, source: AnyCorpus, progress: Progress) -> None:
        from w2v.counts import svd, weightings

        corpus, bounds = encode_documents(source, self._threads)
        words = self._choose_words(corpus, source)
        counts = self._term_counts(corpus, bounds, words.keys)
        if self.use_idf:
            self.idf = weightings.idf(counts, base=LOG_BASE)
        else:
            self.idf = np.ones(len(words.keys))

        advice = "give several documents that differ in their words, each on its own line"
        self.projection, self.singular_values = svd.word_factors(
            self._weighted(counts), self.vector_size, self.seed, advice
        )
        self._set_vectors(words, self.projection * self.singular_values, source)
        self.terms = list(words.keys)
        names = names_of(source) or range(counts.shape[1])
        self.dv = KeyedVectors.from_arrays(list(names), self._document_vectors(counts))

    def _term_counts(self, corpus: Corpus, bounds: np.ndarray, terms: list[Key]) -> sparse.csc_array:
        """A row for each term, and a column for each document."""
        from w2v.counts import rows

        return rows.document_counts(corpus, bounds, terms, self._threads, np.float32).T

    def _weighted(self, counts: sparse.csc_array) -> sparse.csc_array:
        from w2v.counts import weightings

        return weightings.weighted_terms(counts, self.idf, self.tf, LOG_BASE, self.normalize)

    def _document_vectors(self, counts: sparse.csc_array) -> np.ndarray:
        from w2v.counts import svd

        return svd.multiply(self._weighted(counts).T, self.projection)
