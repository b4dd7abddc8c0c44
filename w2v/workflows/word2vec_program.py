"""The files of the original word2vec program, whose first word stands for the end of a line and is never trained."""

from typing import IO

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.subwords import END_OF_LINE
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD
from w2v.files import PathLike
from w2v.formats import word2vec
from w2v.kernels.matrices import with_random_rows
from w2v.models.word2vec import Word2Vec
from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors


def build_vocab(model: Word2Vec, corpus: Corpus, vocabulary_file: PathLike | None) -> int:
    """Returns the count of the line end."""

    def rule(word: str, *_: int) -> int:
        return RULE_DISCARD if word == END_OF_LINE else RULE_DEFAULT

    if vocabulary_file is None:
        model.build_vocab(corpus, trim_rule=rule if corpus.encoder.find([END_OF_LINE])[0] >= 0 else None)
        return corpus.n_sentences
    counts = word2vec.read_counts(vocabulary_file)
    model.build_vocab_from_freq(dict(reversed(counts.items())), trim_rule=rule)  # so that ties keep the file's order
    return counts.get(END_OF_LINE, 0)


def write_vocab(wv: KeyedVectors, lines: int, target: PathLike | IO[bytes]) -> None:
    word2vec.write_counts(target, [END_OF_LINE, *wv.index_to_key], [lines, *wv.expandos["count"].tolist()])


def write_output(wv: KeyedVectors, target: PathLike | IO[bytes], binary: bool, classes: int) -> None:
    keys = [END_OF_LINE, *wv.index_to_key]
    vectors = np.concatenate([with_random_rows(wv.vectors[:0], np.array([len(wv)]), 1), wv.vectors])
    if classes:
        word2vec.write_counts(target, keys, search.cluster(vectors, classes).tolist())
    else:
        word2vec.write_vectors(target, keys, vectors, binary=binary, line_ends=True)
