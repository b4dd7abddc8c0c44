"""Adding words to a model's vectors, so that a failure leaves no trace."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from w2v.kernels.matrices import check_fits
from w2v.rollback import undone_on_failure
from w2v.settings import Settings
from w2v.training.output_rows import OutputLayer
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.subword import FastTextKeyedVectors


@contextmanager
def vocabulary_change(model: object, wv: KeyedVectors) -> Iterator[None]:
    """Undo a change of vocabulary that fails. Such changes make new arrays, so no weights need a backup."""
    keys = wv.index_to_key
    key_to_index = wv.key_to_index
    n_keys = len(keys)
    with undone_on_failure(model, wv):
        wv.expandos = dict(wv.expandos)
        try:
            yield
        except BaseException:
            for key in keys[n_keys:]:  # new keys are appended to the very list and dict
                key_to_index.pop(key, None)
            del keys[n_keys:]
            raise


@contextmanager
def weights_undone_on_failure(model: object, wv: KeyedVectors, layer: OutputLayer) -> Iterator[None]:
    """Undo a change of vocabulary and any training after it, which writes into the arrays that are there."""
    values = [*vars(wv).values(), layer.outputs, layer.nodes, layer.positions]
    if isinstance(wv, FastTextKeyedVectors):
        values.append(wv.stored_ngrams)
    arrays = [value for value in values if isinstance(value, np.ndarray) and value.flags.writeable]
    backups = [array.copy() for array in arrays]
    with vocabulary_change(model, wv):
        try:
            yield
        except BaseException:
            for array, backup in zip(arrays, backups, strict=True):
                array[...] = backup
            raise


def add_counted_words(wv: KeyedVectors, keys: Sequence[Hashable], counts: np.ndarray, settings: Settings) -> None:
    """Give the keys that are new a random row, and add to the count of each.

    Raises
    ------
    MemoryError
        If these rows and the output rows that must follow would not fit.
    """
    is_first_vocabulary = not len(wv)
    new_keys = keys if is_first_vocabulary else [key for key in keys if key not in wv.key_to_index]
    check_fits((len(wv) + len(new_keys)) * _rows_per_word(settings), settings.vector_size)
    wv.add_keys(new_keys, settings.seed)

    old_counts = wv.expandos.get("count", np.zeros(len(wv), np.int64))
    totals = old_counts.astype(np.result_type(old_counts, counts))
    if is_first_vocabulary:
        totals += counts
    else:
        totals[[wv.key_to_index[key] for key in keys]] += counts
    wv.set_vecattrs("count", totals)


def _rows_per_word(settings: Settings) -> int:
    n_rows = 1
    if settings.hs:
        n_rows += 1
    if settings.negative:
        n_rows += settings.spread
    return n_rows
