"""Sentences with weights, and dealing out a corpus's sentences in a new order."""

from array import array
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.documents import encode_documents, encode_records
from w2v.corpus.encoded import BATCH_TOKENS, Corpus, batches, covered
from w2v.corpus.memory import ArrayBuilder
from w2v.corpus.protocol import Preparer, Source, TextSteps, encodes_itself
from w2v.corpus.rereading import fingerprint_of, inner_may_vary
from w2v.corpus.sessions import refuse_sessions
from w2v.corpus.sources import names_of, reads_own_shard, steps_of
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.records import read_lines

MAX_WEIGHT = 1_000_000


class Weighted(Source):
    """A corpus with a weight for each sentence: 3 counts it three times, and 0.5 in half of the epochs.

    Parameters
    ----------
    sentences : corpus
        Any corpus but `Sessions`, such as token lists or `TextFiles`.
    weights : sequence of float
        A number from 0 to 1,000,000 for each token list, or for each line or row that is not blank. If the text is
        prepared, every sentence has the weight of the document that it came from.

    Raises
    ------
    ValueError
        If a weight is out of range or, once the corpus is read, if there is not one for each sentence.

    Examples
    --------
    >>> baskets = Weighted([["milk", "bread"], ["beer", "crisps"]], [3, 0.5])
    >>> model = w2v.Word2Vec(baskets, min_count=1)  # doctest: +SKIP
    """

    def __init__(self, sentences: AnyCorpus, weights: Sequence[float] | np.ndarray) -> None:
        if is_path(sentences):
            raise TypeError(f"the corpus is the path {sentences!r:.60}; pass w2v.TextFiles(path) in its place")
        refuse_sessions(sentences, "Weighted")
        self.sentences = sentences
        self.weights = np.array(weights, np.float64)
        in_range = (self.weights >= 0) & (self.weights <= MAX_WEIGHT)
        if self.weights.ndim != 1 or not in_range.all():
            raise ValueError(f"the weights must be one number from 0 to {MAX_WEIGHT:,} for each sentence")

    @property
    def preparation(self) -> TextSteps | None:
        return steps_of(self.sentences)

    @property
    def names(self) -> Sequence[Key]:
        return names_of(self.sentences)

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return self._with_weights(*encode_records(self.sentences, threads))

    def encode_documents(self, threads: int) -> tuple[Corpus, np.ndarray]:
        if encodes_itself(self.sentences):
            return super().encode_documents(threads)
        corpus, bounds = encode_documents(self.sentences, threads)  # so that an empty token list keeps its number
        return self._with_weights(corpus, np.minimum(np.diff(bounds), 1)), bounds

    def _with_weights(self, corpus: Corpus, sentence_counts: np.ndarray) -> Corpus:
        if len(sentence_counts) != len(self.weights):
            raise ValueError(f"there are {len(sentence_counts):,} sentences but {len(self.weights):,} weights")
        return corpus.weighted(np.repeat(self.weights, sentence_counts))

    def fingerprint(self) -> object:
        inner = fingerprint_of(self.sentences)
        return None if inner is None else (inner, self.weights.tobytes())

    def may_vary(self, with_callbacks: bool) -> bool:
        return inner_may_vary(self.sentences, with_callbacks)

    def reads_own_shard(self) -> bool:
        return reads_own_shard(self.sentences)

    def shard(self, rank: int, ranks: int) -> Source:
        return _EncodedShard(self, rank, ranks)

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        return Weighted(preparer.prepare(self.sentences), self.weights)


class _EncodedShard(Source):
    """One MPI rank's part of a source that can be divided only once all of it has been read."""

    def __init__(self, whole: Source, rank: int, ranks: int) -> None:
        self.whole = whole
        self.rank = rank
        self.ranks = ranks

    @property
    def preparation(self) -> TextSteps | None:
        return self.whole.preparation

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return self.whole.encode(threads, pruning).shard(self.rank, self.ranks)

    def fingerprint(self) -> object:
        inner = self.whole.fingerprint()
        return None if inner is None else (inner, self.rank, self.ranks)


def read_weights(path: PathLike, encoding: str = "utf-8") -> np.ndarray:
    """Read a file with one number on each line that is not blank."""
    weights = array("d")
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            weights.append(float(line))
        except ValueError:
            raise FormatError(f"{name_of(path)}, line {number}: expected one number, but found {line[:40]!r}") from None
    return np.asarray(weights)


def arranged(corpus: Corpus, seed: Sequence[int]) -> Corpus:
    """Return the sentences in a random order, each as often as its weight, rounded at random."""
    random = np.random.default_rng(seed)
    bounds = corpus.bounds()
    order = np.arange(len(bounds) - 1)
    if corpus.weights is not None:
        repeats = (corpus.weights + random.random(len(order))).astype(np.int64)
        order = np.repeat(order, repeats)
    random.shuffle(order)

    starts = bounds[order]
    stops = bounds[order + 1]
    tokens = ArrayBuilder()
    for batch in batches(stops - starts, BATCH_TOKENS):
        tokens.append(corpus.tokens[covered(starts[batch], stops[batch])])
    return replace(corpus, tokens=tokens.array(), n_sentences=len(order), weights=None)
