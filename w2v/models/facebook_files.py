"""Models as fastText lays them out, for writing its files and for its interface."""

import logging
from typing import Any

import numpy as np

from w2v.corpus.fasttext_lines import as_bytes
from w2v.formats import facebook
from w2v.models.classifier.classifier import Classifier
from w2v.vectors.fasttext_layout import vectors_as_file
from w2v.vectors.quantized import Quantized
from w2v.vectors.subword import FastTextKeyedVectors

logger = logging.getLogger(__name__)


class _InputRows:
    """The words' rows and then every bucket's, stored or not."""

    def __init__(self, wv: FastTextKeyedVectors, buckets: int) -> None:
        self.wv, self.shape = wv, (len(wv) + buckets, wv.vector_size)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        wv, of_words = self.wv, rows < len(self.wv)
        if not of_words.any():
            return wv.bucket_rows(rows - len(wv))
        found = np.empty((len(rows), wv.vector_size), np.float32)
        found[of_words], found[~of_words] = wv.vectors_vocab[rows[of_words]], wv.bucket_rows(rows[~of_words] - len(wv))
        return found


def _plain(matrix: Any) -> Any:
    return matrix._record() if isinstance(matrix, Quantized) else matrix


def _with_all_buckets(stored: Quantized, n_words: int, buckets: np.ndarray, count: int) -> Quantized:
    """The buckets that are not stored get the code 0, which stands for zeros."""
    rows = np.concatenate([np.arange(n_words), n_words + buckets])
    whole = stored.select(np.zeros(n_words + count, np.int64))
    for name in ["codes"] + ["norm_codes"] * (stored.norms is not None):
        getattr(whole, name).fill(0)
        getattr(whole, name)[rows] = getattr(stored, name)
    return whole


def _classifier_file(model: Classifier) -> facebook.File:
    model._predictor()
    fitted, inputs, n = model.fitted_, model.inputs_, len(model.words_)
    unused = model.unused_arguments or {"ws": 5, "lrUpdateRate": 100, "t": 1e-4}
    args = facebook.Arguments(
        dim=inputs.shape[1],
        ws=int(unused["ws"]),
        epoch=int(model.epochs),
        minCount=int(model.min_count),
        neg=int(model.negative),
        wordNgrams=fitted["word_ngrams"],
        loss=fitted["loss"],
        model="sup",
        bucket=fitted["bucket"],
        minn=fitted["min_n"],
        maxn=fitted["max_n"],
        lrUpdateRate=int(unused["lrUpdateRate"]),
        t=unused["t"],
    )
    if model.buckets_ is not None and not model.pruned_:
        quantised = isinstance(inputs, Quantized)
        inputs = (
            _with_all_buckets(inputs, n, model.buckets_, args.bucket)
            if quantised
            else _InputRows(model.wv, args.bucket)
        )
    labels, outputs = [f"{fitted['label_prefix']}{label}" for label in model.labels_], _plain(model.outputs_)
    if bad := [label for label in labels if len(as_bytes(label).split()) != 1]:
        raise ValueError(f"fastText's files cannot have the label {bad[0]!r}, which holds a space; save as .w2v")
    return facebook.File(
        args,
        model.words_,
        labels,
        np.concatenate([model.word_counts_, model.label_counts_]),
        model.n_tokens_,
        model.buckets_ if model.pruned_ else None,
        _plain(inputs),
        facebook.reverse_nodes(outputs) if args.loss == "hs" else outputs,
        prepared=model.preparation is not None,
    )


def as_file(model: Any) -> facebook.File:  # TRANSITIONAL: this whole module
    if isinstance(model, Classifier):
        return _classifier_file(model)
    return vectors_as_file(model) if isinstance(model, FastTextKeyedVectors) else model.as_fasttext_file()
