"""A corpus whose phrases are joined as it is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from w2v.corpus import sources
from w2v.corpus.collecting import Rare
from w2v.corpus.documents import encode_documents, encode_records
from w2v.corpus.encoded import Corpus
from w2v.corpus.joining import Joiner
from w2v.corpus.sources import Source
from w2v.text.preparation import Preparation


class Phrased(Source):
    """Any corpus, with the phrases of some passes joined.

    `pipeline` is the preparation that a model of it remembers: by default the corpus's own, and then the passes.
    """

    pipeline: Preparation | None = None

    def __init__(self, corpus: Any, joiners: Sequence[Joiner], pipeline: Preparation | None = None) -> None:
        self.corpus = corpus
        self._joiners = tuple(joiners)
        self.pipeline = pipeline

    def joiners(self) -> tuple[Joiner, ...]:
        return self._joiners

    @property
    def preparation(self) -> Preparation:
        if self.pipeline is not None:
            return self.pipeline
        earlier = sources.preparation_of(self.corpus) or Preparation(tokenize=False)
        return replace(earlier, phrases=(*earlier.phrases, *(joiner.phrase_pass for joiner in self.joiners())))

    @property
    def names(self) -> Sequence[Any]:
        return sources.names_of(self.corpus)

    @property
    def report(self) -> Mapping[str, int]:
        return self.corpus.report if isinstance(self.corpus, Source) else {}

    def __iter__(self) -> Iterator[list[Any]]:
        sentences = self.corpus
        for joiner in self.joiners():
            sentences = map(joiner.matcher.join, sentences, count(1))
        return iter(sentences)

    def _join(self, corpus: Corpus) -> Corpus:
        for joiner in self.joiners():
            corpus = joiner.corpus(corpus)
        return corpus

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return self._join(sources.encode(self.corpus, threads))

    def encode_documents(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus, bounds = encode_documents(self.corpus, threads)
        joined = self._join(corpus)
        sentences_before = corpus.bounds().searchsorted(bounds)
        return joined, joined.bounds()[sentences_before]

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus, sentence_counts = encode_records(self.corpus, threads)
        return self._join(corpus), sentence_counts

    def fingerprint(self) -> object:
        inner = sources.fingerprint_of(self.corpus)
        return None if inner is None else (inner, self.joiners())

    def may_vary(self, with_callbacks: bool) -> bool:
        return sources.inner_may_vary(self.corpus, with_callbacks)

    def reads_own_shard(self) -> bool:
        return sources.reads_own_shard(self.corpus)

    def shard(self, rank: int, ranks: int) -> "Phrased":
        return Phrased(sources.shard_of(self.corpus, rank, ranks), self.joiners(), self.pipeline)
