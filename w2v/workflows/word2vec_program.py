"""The files of the original word2vec program, whose first word stands for the end of a line and is never trained."""

from collections.abc import Hashable
from typing import IO

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.subwords import END_OF_LINE
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD
from w2v.files import PathLike
from w2v.formats import word2vec
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.word2vec import Word2Vec
from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors

LINE_END_SEED = 1


def _discard_line_end(word: Hashable, _count: float, _min_count: float) -> int:
    return RULE_DISCARD if word == END_OF_LINE else RULE_DEFAULT


def build_vocab(model: Word2Vec, corpus: Corpus, vocabulary_file: PathLike | None) -> int:
    """Give the model the words of the file, or else of the corpus, and return the count of the line end."""
    if vocabulary_file is None:
        # A rule is called for every distinct token, so it is given only if it has something to discard.
        has_line_end = corpus.encoder.find([END_OF_LINE])[0] >= 0
        model.build_vocab(corpus, trim_rule=_discard_line_end if has_line_end else None)
        return corpus.n_sentences
    counts = word2vec.read_counts(vocabulary_file)
    last_first = dict(reversed(counts.items()))  # so that equally frequent words keep the file's order
    model.build_vocab_from_freq(last_first, trim_rule=_discard_line_end)
    return counts.get(END_OF_LINE, 0)


def write_vocab(wv: KeyedVectors, lines: int, target: PathLike | IO[bytes]) -> None:
    """Write the file of `-save-vocab`: the line end with the count `lines`, then each word with its own."""
    keys = [END_OF_LINE, *wv.index_to_key]
    counts = [lines, *wv.expandos["count"].tolist()]
    word2vec.write_counts(target, keys, counts)


def write_output(wv: KeyedVectors, target: PathLike | IO[bytes], binary: bool, classes: int) -> None:
    """Write the file of `-output`: the vectors or, if `classes` is not 0, each word's k-means cluster."""
    keys = [END_OF_LINE, *wv.index_to_key]
    line_end = with_random_rows(new_matrix(0, wv.vector_size), np.array([len(wv)]), LINE_END_SEED)
    vectors = np.concatenate([line_end, wv.vectors])
    if classes:
        word2vec.write_counts(target, keys, search.cluster(vectors, classes).tolist())
    else:
        word2vec.write_vectors(target, keys, vectors, binary=binary, line_ends=True)
