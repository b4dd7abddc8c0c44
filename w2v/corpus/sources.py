"""What can be asked of any corpus, whether it is a `Source`, token lists or an array."""

from collections.abc import Iterable, Sequence

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.aliases import AnyCorpus, Indexable, Key
from w2v.corpus.collecting import Collector, Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.integers import encode_integers, is_id_matrix, is_ids_and_offsets
from w2v.corpus.protocol import Source, TextSteps, encodes_itself
from w2v.files import is_path


def encode(
    source: AnyCorpus,
    threads: int,
    encoder: Encoder | None = None,
    pruning: Pruning | None = None,
) -> Corpus:
    """Read a corpus once, and return its tokens as ids.

    Parameters
    ----------
    source : corpus
        Any corpus but a path or a table.
    threads : int
        How many threads may work on it.
    encoder : Encoder, optional
        Token lists go on numbering from this one.
    pruning : Pruning, optional
        Which tokens may be dropped if the distinct ones outgrow the memory budget.
    """
    if isinstance(source, Corpus):
        return source
    if encodes_itself(source):
        return source.encode(threads, pruning)
    if isinstance(source, np.ndarray) and isinstance(source, np.ma.MaskedArray):  # np.ma is imported on first use
        source = (row.compressed() for row in source)
    elif is_id_matrix(source):
        return encode_integers(source, np.arange(len(source), dtype=np.int64) * source.shape[1], pruning)
    elif is_ids_and_offsets(source):
        ids, offsets = source
        return encode_integers(ids, offsets, pruning)
    elif is_path(source):
        raise TypeError(f"the corpus is the string {source!r:.60}; pass token lists, or name a file with corpus_file=")
    if not isinstance(source, Iterable | Indexable):
        raise TypeError(f"the corpus must be an iterable of token lists, not {source!r:.60}")
    collector = Collector(encoder, pruning)
    n_sentences = collector.encoder.add_sentences(source, None, collector.collect)
    return collector.corpus(n_sentences)


def steps_of(corpus: object) -> TextSteps | None:
    """Return the steps that made the tokens of any corpus, if they are known."""
    return corpus.preparation if isinstance(corpus, Source) else None


def names_of(corpus: object) -> Sequence[Key]:
    """Return the names of any corpus's documents, once it has been read. Empty if they are just numbered."""
    return corpus.names if isinstance(corpus, Source) else ()


def reads_own_shard(corpus: object) -> bool:
    """Return True for token lists, arrays and the like, of which each MPI rank has its own."""
    return not isinstance(corpus, Source) or corpus.reads_own_shard()


def shard_of(corpus: AnyCorpus, rank: int, ranks: int) -> AnyCorpus:
    """Return what one MPI rank reads. Files are divided; a Python object is taken to be this rank's shard already."""
    if ranks > 1 and isinstance(corpus, Source) and not corpus.reads_own_shard():
        return corpus.shard(rank, ranks)
    return corpus
