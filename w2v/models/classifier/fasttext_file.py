"""A classifier as fastText's files lay it out."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from w2v.corpus.fasttext_lines import as_bytes
from w2v.corpus.labelled_texts import Label
from w2v.formats import facebook
from w2v.formats.native import Saved
from w2v.formats.storable import to_saved
from w2v.models.classifier.predictor import Predictor
from w2v.models.classifier.subspace import whole_rows
from w2v.vectors.fasttext_layout import InputRows
from w2v.vectors.quantized import Matrix, Quantized

UNUSED_ARGUMENTS = {"ws": 5, "lrUpdateRate": 100, "t": 1e-4}
"""fastText's defaults for what its files record and a classifier does not use."""


class _WholeRows:
    """The input matrix of a model that holds coordinates. Rows are made as they are asked for."""

    def __init__(self, coordinates: np.ndarray | InputRows, basis: np.ndarray) -> None:
        self._coordinates = coordinates
        self._basis = basis
        self.shape = (coordinates.shape[0], basis.shape[1])

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return whole_rows(self._coordinates[rows], self._basis)


def fasttext_labels(labels: Iterable[Label], prefix: str) -> list[str]:
    """Return the labels as the tokens that fastText knows them by, or raise `ValueError` if one cannot be a token."""
    tokens = [f"{prefix}{label}" for label in labels]
    for token in tokens:
        if len(as_bytes(token).split()) != 1:
            raise ValueError(f"fastText's files cannot have the label {token!r}, which holds a space; save as .w2v")
    return tokens


def classifier_file(
    predictor: Predictor, epochs: int, min_count: int, negative: int, unused: dict[str, float] | None
) -> facebook.File:
    """Return the content of a fastText file for a model that was trained with these arguments."""
    fixed = predictor.fitted
    recorded = unused or UNUSED_ARGUMENTS
    args = facebook.Arguments(
        dim=predictor.dim,
        ws=int(recorded["ws"]),
        epoch=int(epochs),
        minCount=int(min_count),
        neg=int(negative),
        wordNgrams=fixed["word_ngrams"],
        loss=fixed["loss"],
        model="sup",
        bucket=fixed["bucket"],
        minn=fixed["min_n"],
        maxn=fixed["max_n"],
        lrUpdateRate=int(recorded["lrUpdateRate"]),
        t=recorded["t"],
    )
    outputs = _as_data(predictor.outputs)
    if predictor.basis is not None:
        outputs = whole_rows(np.asarray(predictor.outputs), predictor.basis)
    return facebook.File(
        args=args,
        words=predictor.words,
        labels=fasttext_labels(predictor.labels, fixed["label_prefix"]),
        counts=np.concatenate([predictor.word_counts, predictor.label_counts]),
        n_tokens=predictor.n_tokens,
        buckets=predictor.buckets if predictor.pruned else None,
        inputs=_input_matrix(predictor),
        outputs=facebook.reverse_nodes(outputs) if fixed["loss"] == "hs" else outputs,
        prepared=predictor.preparation is not None,
    )


def _as_data(matrix: Matrix) -> np.ndarray | Saved:
    return to_saved(matrix) if isinstance(matrix, Quantized) else matrix


def _input_matrix(predictor: Predictor) -> np.ndarray | Saved | InputRows | _WholeRows:
    """Unless a model is pruned, its file has a row for every bucket."""
    if predictor.basis is not None:
        coordinates = _input_matrix(replace(predictor, basis=None))
        assert isinstance(coordinates, np.ndarray | InputRows)  # quantising leaves no basis
        return _WholeRows(coordinates, predictor.basis)

    stored = predictor.inputs
    if predictor.buckets is None or predictor.pruned:
        return _as_data(stored)
    n_buckets = predictor.fitted["bucket"]
    if not isinstance(stored, Quantized):
        return InputRows(predictor.wv, n_buckets)

    n_words = len(predictor.words)
    n_rows = n_words + n_buckets
    rows = np.concatenate([np.arange(n_words), n_words + predictor.buckets])
    codes = _spread_codes(stored.codes, rows, n_rows)
    norm_codes = None if stored.norm_codes is None else _spread_codes(stored.norm_codes, rows, n_rows)
    return to_saved(Quantized(stored.shape[1], codes, stored.centroids, norm_codes, stored.norms))


def _spread_codes(codes: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Put the codes in these rows. The others get the code 0, which stands for zeros."""
    spread = np.zeros((n_rows, *codes.shape[1:]), codes.dtype)
    spread[rows] = codes
    return spread
