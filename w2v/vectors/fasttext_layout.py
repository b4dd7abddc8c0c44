"""Subword vectors as fastText's files lay them out."""

import numpy as np

from w2v.formats import facebook
from w2v.formats.native import Saved
from w2v.formats.storable import to_saved
from w2v.vectors.quantized import CENTROIDS, Quantized
from w2v.vectors.subword import FastTextKeyedVectors


class InputRows:
    """fastText's input matrix: the words' own rows, and then a row for every bucket, stored or not.

    Rows are made as they are asked for, so the whole matrix is never in memory.
    """

    def __init__(self, wv: FastTextKeyedVectors, buckets: int) -> None:
        self.wv = wv
        self.shape = (len(wv) + buckets, wv.vector_size)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        n_words = len(self.wv)
        is_word = rows < n_words
        if not is_word.any():
            return self.wv.bucket_rows(rows - n_words)
        found = np.empty((len(rows), self.wv.vector_size), np.float32)
        found[is_word] = self.wv.vectors_vocab[rows[is_word]]
        found[~is_word] = self.wv.bucket_rows(rows[~is_word] - n_words)
        return found


def vectors_as_file(wv: FastTextKeyedVectors) -> facebook.File:
    """The content of a fastText file for these vectors, with output rows of zeros and skip-gram's usual settings.

    Raises
    ------
    ValueError
        If the vectors split words with a function of the user's.
    """
    if wv.splitter:
        raise ValueError("fastText would split words into n-grams, and not as this model's splitter does; save as .w2v")
    wv = wv.settled()
    n_words = len(wv)
    dim = wv.vector_size
    counts = wv.expandos.get("count", np.arange(n_words, 0, -1, dtype=np.int64))

    inputs: InputRows | Saved
    outputs: np.ndarray | Saved
    if isinstance(wv.vectors_vocab, Quantized) and isinstance(wv.stored_ngrams, Quantized):
        inputs = to_saved(_joined(wv.vectors_vocab, wv.stored_ngrams))
        zeros = Quantized(dim, np.zeros((n_words, 1), np.uint8), np.zeros((1, CENTROIDS, dim), np.float32))
        outputs = to_saved(zeros)
    else:
        inputs = InputRows(wv, wv.bucket)
        outputs = np.broadcast_to(np.float32(0), (n_words, dim))

    args = facebook.Arguments(
        dim=dim,
        ws=5,
        epoch=5,
        minCount=5,
        neg=5,
        wordNgrams=1,
        loss="ns",
        model="sg",
        bucket=wv.bucket,
        minn=wv.min_n,
        maxn=wv.max_n,
        lrUpdateRate=100,
        t=1e-3,
    )
    buckets = wv.stored_buckets if wv.pruned else None
    n_tokens = int(counts.sum())
    return facebook.File(args, wv.index_to_key, [], counts, n_tokens, buckets, inputs, outputs, wv.ngram_encoding)


def _joined(first: Quantized, second: Quantized) -> Quantized:
    """The rows of two matrices that share their centroids."""
    codes = np.concatenate([first.codes, second.codes])
    norm_codes = None
    if first.norm_codes is not None and second.norm_codes is not None:
        norm_codes = np.concatenate([first.norm_codes, second.norm_codes])
    return Quantized(first.shape[1], codes, first.centroids, norm_codes, first.norms)
