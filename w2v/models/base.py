"""What the models that make their vectors in one go have in common."""

from typing import Any

import numpy as np

from w2v.corpus.collecting import Rare
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import encode, preparation_of
from w2v.corpus.vocabulary import Vocabulary, require_words, select_words
from w2v.formats.saveable import Saveable
from w2v.progress import Progress
from w2v.settings import CHOICES, LIMITS, checked
from w2v.text.advice import advise_preparation
from w2v.text.opening import as_source
from w2v.threads import thread_count
from w2v.vectors.keyed import KeyedVectors


class VectorModel(Saveable):
    """The constructor takes a path or any other corpus, and leaves the result in `wv`."""

    wv: KeyedVectors
    vector_size: Any
    epochs = 1
    _keeps_documents = False
    """Whether a record of a table stays one document, and is not split into sentences."""

    def __init__(
        self,
        corpus: Any = None,
        *,
        corpus_file: Any = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.min_count, self.max_final_vocab, self.workers, self.seed = min_count, max_final_vocab, workers, seed
        for name, value in vars(self).items():
            if name in LIMITS | CHOICES and value is not None:
                setattr(self, name, checked(name, value))
        self.wv, self.corpus_total_words = KeyedVectors(self.vector_size or 0), 0
        if corpus is not None or corpus_file is not None:
            self._learn(as_source(corpus, corpus_file, keep_documents=self._keeps_documents), None)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}>"

    @property
    def _threads(self) -> int:
        return thread_count(self.workers)

    def _learn(self, source: Any, progress: Progress | None) -> None:
        corpus = encode(source, self._threads, rare=Rare(self.min_count))
        words = self._vocabulary(corpus, source)
        self._keep(words, self._vectors(corpus, words, progress or (lambda *_: None)), source)

    def _vocabulary(self, corpus: Corpus, source: Any) -> Vocabulary:
        corpus.check_floor(self.min_count)
        words = select_words(corpus.counts, corpus.encoder.keys, max(self.min_count, 1e-9), self.max_final_vocab)
        require_words(len(words.keys), words.min_count, corpus.counts)
        preparation = preparation_of(source)
        if preparation is None or not preparation.tokenize:
            advise_preparation(words.keys, words.counts)
        self.corpus_total_words = len(corpus.tokens)
        return words

    def _keep(self, words: Vocabulary, vectors: np.ndarray, source: Any) -> None:
        self.wv = KeyedVectors.from_arrays(words.keys, np.ascontiguousarray(vectors, np.float32), words.counts)
        self.wv.preparation = preparation_of(source)
        self.vector_size = self.wv.vector_size

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        raise NotImplementedError
