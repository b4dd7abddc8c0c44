"""Reading and counting a corpus once, on one process or across the ranks of an MPI job."""

from dataclasses import dataclass

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus.collecting import Rare
from w2v.corpus.sources import LastRead
from w2v.training.mpi import Ranks


@dataclass(frozen=True, eq=False)
class CountedCorpus:
    """A corpus with the counts of its tokens. `Word2Vec.learn` takes it as it is, and does not count it again."""

    source: object
    """What this process reads in each epoch."""
    last_read: LastRead
    """Holds the tokens for the first epoch, where reading them again would be wasteful or impossible."""
    encoder: Encoder
    """Has the key of each of the `counts`."""
    counts: np.ndarray
    """On all ranks together, like the two sizes."""
    n_sentences: int
    n_tokens: int


def count_corpus(
    source: object, threads: int, min_count: float, rare: Rare, last_read: LastRead, ranks: Ranks | None
) -> CountedCorpus:
    """Read a source and count its tokens.

    Parameters
    ----------
    source : corpus
        Anything that `encode` takes. Under MPI, this rank's shard.
    threads : int
        How many may read.
    min_count : float
        The counts of the tokens that reach this must be exact. With 0 or 1, all must.
    rare : Rare
        The tokens that may be dropped if memory runs out.
    last_read : LastRead
        Does the reading.
    ranks : Ranks or None
        The MPI job, whose counts are added up.
    """
    corpus = last_read.read(source, threads, rare)
    corpus.check_floor(min_count)
    if ranks is None:
        return CountedCorpus(source, last_read, corpus.encoder, corpus.counts, corpus.n_sentences, len(corpus.tokens))

    keys, counts = ranks.count(corpus, min_count if min_count > 1 else 0, rare.keep)
    n_sentences, n_tokens = ranks.add_up(np.array([corpus.n_sentences, len(corpus.tokens)])).tolist()
    return CountedCorpus(source, last_read, from_keys(keys), counts, n_sentences, n_tokens)
