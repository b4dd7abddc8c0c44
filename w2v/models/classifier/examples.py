"""Labelled texts as the examples that the trainer takes: some input rows, and the labels to predict from them."""

from dataclasses import replace

import numpy as np

from w2v.corpus._features import Features
from w2v.corpus.labelled_texts import Labelled, bounds_of, count_in_groups
from w2v.corpus.memory import ArrayBuilder
from w2v.kernels.matrices import new_matrix
from w2v.models.classifier.predictor import Predictor
from w2v.models.classifier.text_steps import prepared_texts
from w2v.threads import in_parts, map_in_order, thread_count
from w2v.training.epoch_data import Examples
from w2v.vectors.buckets import grow_buckets
from w2v.vectors.quantized import Matrix

ROWS_SHARE = 0.375  # of the memory budget; weighted examples are dealt out into a second array
ROWS_AT_ONCE = 1 << 18  # the examples' rows may be mapped from a file that is larger than memory


def held_out_examples(predictor: Predictor, data: Labelled, threads: int) -> Examples:
    """Return the examples on which to measure a loss. `data` is as it was read, and the model does not change."""
    data.warn_of_unknown_labels(predictor.labels, "are left out of the held-out loss")
    prepared = prepared_texts(data, predictor.label_prefix, predictor.preparation)
    examples = _examples(predictor, predictor.features, prepared, threads)
    return replace(examples, weights=None)


def training_examples(predictor: Predictor, prepared: Labelled, threads: int, seed: int) -> tuple[Predictor, Examples]:
    """Return a copy of the model that has rows for the texts' n-grams, and the examples on which to train it."""
    outputs = _trainable_copy(predictor.outputs)
    if predictor.buckets is None or predictor.pruned:
        examples = _examples(predictor, predictor.features, prepared, threads)
        return replace(predictor, inputs=_trainable_copy(predictor.inputs), outputs=outputs), examples

    # The texts are first read as if every bucket had a row, after the words'.
    examples = _examples(predictor, predictor.features_with(None), prepared, threads)
    n_words = len(predictor.words)
    n_possible_rows = n_words + predictor.fitted["bucket"]
    pieces = [examples.rows[start : start + ROWS_AT_ONCE] for start in range(0, len(examples.rows), ROWS_AT_ONCE)]
    n_parts = min(thread_count(threads), len(pieces))
    is_used = np.zeros(n_possible_rows, bool)

    def mark_used(part: slice) -> None:
        for piece in pieces[part]:
            is_used[piece.astype(np.intp)] = True  # NumPy is quicker with its own type of index

    in_parts(mark_used, len(pieces), n_parts)
    used_buckets = np.flatnonzero(is_used[n_words:])
    buckets, inputs = grow_buckets(predictor.buckets, np.asarray(predictor.inputs), used_buckets, seed)

    stored_row = np.zeros(n_possible_rows, np.int32)
    stored_row[:n_words] = np.arange(n_words)
    stored_row[n_words + buckets] = n_words + np.arange(len(buckets))

    def renumber(part: slice) -> None:
        for piece in pieces[part]:
            piece[:] = stored_row.take(piece)

    in_parts(renumber, len(pieces), n_parts)
    return replace(predictor, inputs=inputs, outputs=outputs, buckets=buckets), examples


def _trainable_copy(matrix: Matrix) -> np.ndarray:
    n_rows, dim = matrix.shape
    return new_matrix(n_rows, dim, np.asarray(matrix))


def _examples(predictor: Predictor, features: Features, prepared: Labelled, threads: int) -> Examples:
    """Make an example of each text that has a known label. One-vs-all also learns from texts that are given none."""
    labels = prepared.numbers_among(predictor.labels)[prepared.label_ids]
    is_known = labels >= 0
    n_known = count_in_groups(is_known, prepared.bounds)
    if predictor.fitted["loss"] == "ova" and not prepared.only_labelled:
        is_example = np.ones(len(prepared), bool)
    else:
        is_example = n_known > 0

    rows = ArrayBuilder(np.int32, ROWS_SHARE)
    row_counts = [np.zeros(0, np.int64)]
    first_text = 0
    for ids, bounds in map_in_order(features.of, prepared.blocks, thread_count(threads)):
        n_texts = len(bounds) - 1
        is_wanted = is_example[first_text : first_text + n_texts]
        if is_wanted.all() and ids.min(initial=0) >= 0:
            rows.append(ids)
            row_counts.append(np.diff(bounds))
        else:
            is_kept = np.repeat(is_wanted, np.diff(bounds)) & (ids >= 0)
            rows.append(ids[is_kept])
            row_counts.append(count_in_groups(is_kept, bounds)[is_wanted])
        first_text += n_texts
    row_bounds = bounds_of(np.concatenate(row_counts))
    weights = None if prepared.weights is None else prepared.weights[is_example]
    return Examples(rows.array(), row_bounds, labels[is_known], bounds_of(n_known[is_example]), weights)
