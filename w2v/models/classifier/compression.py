"""Making a trained classifier smaller (Joulin et al. 2016)."""

from dataclasses import replace

import numpy as np

from w2v.corpus.subwords import END_OF_LINE
from w2v.models.classifier.predictor import Predictor
from w2v.vectors import search
from w2v.vectors.quantized import quantize

OUTPUT_DSUB = 2  # as in fastText, whatever the input rows have


def pruned(predictor: Predictor, cutoff: int) -> Predictor:
    """Return the model with only the end-of-line word and the longest input rows: `cutoff` in all, or all for 0."""
    lengths = search.norms(predictor.inputs)
    if predictor.has_end_of_line:
        lengths[predictor.words.index(END_OF_LINE)] = np.inf
    longest_first = np.argsort(-lengths, kind="stable")
    kept_rows = np.sort(longest_first[: cutoff or None])

    n_words = len(predictor.words)
    word_rows = kept_rows[kept_rows < n_words]
    bucket_places = kept_rows[kept_rows >= n_words] - n_words
    buckets = bucket_places.astype(np.int32) if predictor.buckets is None else predictor.buckets[bucket_places]
    return replace(
        predictor,
        words=[predictor.words[row] for row in word_rows.tolist()],
        word_counts=predictor.word_counts[word_rows],
        inputs=predictor.inputs[kept_rows],
        buckets=buckets,
        pruned=True,
    )


def quantized(predictor: Predictor, dsub: int, norms: bool, outputs: bool) -> Predictor:
    """Return the model with its input rows quantised, and its output rows too if asked."""
    predictor = predictor.widened()
    # In a fastText file, the buckets that have no row get the code 0, which must then stand for zeros.
    inputs = quantize(predictor.inputs, dsub, norms, zero_first=predictor.gains_buckets)
    if not outputs:
        return replace(predictor, inputs=inputs)
    return replace(predictor, inputs=inputs, outputs=quantize(predictor.outputs, OUTPUT_DSUB, norms))
