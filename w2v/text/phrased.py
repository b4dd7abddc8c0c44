"""A corpus whose phrases are joined as it is read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.documents import encode_documents, encode_records
from w2v.corpus.encoded import Corpus
from w2v.corpus.joining import Joiner, PhrasePass
from w2v.corpus.protocol import Preparer, Source
from w2v.corpus.rereading import fingerprint_of, inner_may_vary
from w2v.corpus.sources import encode, names_of, reads_own_shard, shard_of
from w2v.text.preparation import Preparation, preparation_of


class Phrased(Source):
    """Any corpus, with the phrases of some passes joined.

    `pipeline` is the preparation that a model of it remembers: by default the corpus's own, and then the passes.
    """

    pipeline: Preparation | None = None

    def __init__(self, corpus: AnyCorpus, joiners: Sequence[Joiner], pipeline: Preparation | None = None) -> None:
        self.corpus = corpus
        self._joiners = tuple(joiners)
        self.pipeline = pipeline

    def joiners(self) -> tuple[Joiner, ...]:
        """Return what joins the phrases of each pass."""
        return self._joiners

    def _passes(self) -> tuple[PhrasePass, ...]:
        return tuple(joiner.phrase_pass for joiner in self.joiners())

    @property
    def preparation(self) -> Preparation:
        if self.pipeline is not None:
            return self.pipeline
        earlier = preparation_of(self.corpus) or Preparation(tokenize=False)
        return replace(earlier, phrases=earlier.phrases + self._passes())

    @property
    def names(self) -> Sequence[Key]:
        return names_of(self.corpus)

    @property
    def report(self) -> Mapping[str, int]:
        return self.corpus.report if isinstance(self.corpus, Source) else {}

    def __iter__(self) -> Iterator[list[Key]]:
        sentences = cast(Iterable[list[Key]], self.corpus)
        for joiner in self.joiners():
            sentences = map(joiner.matcher.join, sentences, count(1))
        return iter(sentences)

    def _join(self, corpus: Corpus) -> Corpus:
        for joiner in self.joiners():
            corpus = joiner.corpus(corpus)
        return corpus

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return self._join(encode(self.corpus, threads))

    def encode_documents(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus, bounds = encode_documents(self.corpus, threads)
        joined = self._join(corpus)
        sentences_before = corpus.bounds().searchsorted(bounds)
        return joined, joined.bounds()[sentences_before]

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus, sentence_counts = encode_records(self.corpus, threads)
        return self._join(corpus), sentence_counts

    def fingerprint(self) -> object:
        inner = fingerprint_of(self.corpus)
        return None if inner is None else (inner, self.joiners())

    def may_vary(self, with_callbacks: bool) -> bool:
        return inner_may_vary(self.corpus, with_callbacks)

    def reads_own_shard(self) -> bool:
        return reads_own_shard(self.corpus)

    def shard(self, rank: int, ranks: int) -> "Phrased":
        return Phrased(shard_of(self.corpus, rank, ranks), self.joiners(), self.pipeline)

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        wanted = cast(Preparation | None, preparer.preparation)
        if wanted is None or self.pipeline is not None:
            return preparer.prepare_tokens(self)
        if wanted.starts_with_phrases_of(self.preparation):
            return preparer.prepare(self.corpus)
        # The phrases that the user joins take the place of the model's.
        earlier = preparation_of(self.corpus)
        before = replace(wanted, phrases=() if earlier is None else earlier.phrases)
        inner = preparer.with_steps(before).prepare(self.corpus)
        steps = preparation_of(inner) or before
        return Phrased(inner, self.joiners(), replace(steps, phrases=before.phrases + self._passes()))
