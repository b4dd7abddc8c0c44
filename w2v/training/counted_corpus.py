"""Reading and counting a corpus once, on one process or across the ranks of an MPI job."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.rereading import LastRead
from w2v.corpus.vocabulary import TokenCounts
from w2v.text.advice import advise
from w2v.training.mpi import Ranks


@dataclass(frozen=True, eq=False)
class CountedCorpus:
    """A corpus with the counts of its tokens. `Word2Vec.learn` takes it as it is, and does not count it again."""

    source: AnyCorpus
    """What this process reads in each epoch."""
    last_read: LastRead
    """Holds the tokens for the first epoch, where reading them again would be wasteful or impossible."""
    tokens: TokenCounts
    """On all ranks together, like the two sizes."""
    n_sentences: int
    n_tokens: int

    @property
    def corpus(self) -> Corpus:
        """The tokens that this process counted. A model lets go of them once it trains."""
        assert self.last_read.corpus is not None
        return self.last_read.corpus


def count_corpus(
    source: AnyCorpus,
    last_read: LastRead,
    *,
    threads: int,
    min_count: float,
    keep: Collection[Hashable],
    every_token: bool,
    ranks: Ranks | None,
) -> CountedCorpus:
    """Read a source and count its tokens.

    Parameters
    ----------
    source : corpus
        Anything that `encode` takes. Under MPI, this rank's shard.
    last_read : LastRead
        Does the reading, and keeps the tokens for training.
    threads : int
        How many may read.
    min_count : float
        Rarer tokens may be forgotten if memory runs out.
    keep : collection
        Tokens that must be counted however rare they are.
    every_token : bool
        Forget none, since a trim rule or the user will look at them all.
    ranks : Ranks or None
        The MPI job, whose counts are added up.
    """
    # A token that is rare in this rank's shard may be frequent in another's.
    forget_under = 0 if every_token or ranks else min_count
    corpus = last_read.read(source, threads, Pruning(forget_under, keep))
    corpus.check_floor(min(min_count, 1) if every_token else min_count)
    if ranks is None or ranks.first:
        advise(corpus, source)
    if ranks is None:
        tokens = TokenCounts(corpus.counts, corpus.encoder, corpus.floor, corpus.keeps_all)
        return CountedCorpus(source, last_read, tokens, corpus.n_sentences, corpus.n_tokens)

    keys, counts = ranks.count(corpus, 0 if every_token or corpus.keeps_all else min_count, keep)
    n_sentences, n_tokens = ranks.add_up(np.array([corpus.n_sentences, corpus.n_tokens])).tolist()
    tokens = TokenCounts(counts, from_keys(keys), corpus.floor, corpus.keeps_all)
    return CountedCorpus(source, last_read, tokens, n_sentences, n_tokens)
