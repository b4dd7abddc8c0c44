"""The helpers of `fasttext.util`."""

import os
import re
import shutil
from collections.abc import Collection, Sequence

import numpy as np

from w2v.fasttext.model import FastTextModel
from w2v.files import reading, writing

DOWNLOADS = "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl"
SAMPLE_ROWS = 100_000
COPY_BYTES = 1 << 20


def test(
    predictions: Sequence[Collection[object]], labels: Sequence[Collection[object]], k: int = 1
) -> tuple[float, float]:
    """Return the precision and recall at k.

    Parameters
    ----------
    predictions, labels : sequence of collections
        For each text, the labels that it was given, and those that it has.
    k : int, default 1
        The number of labels that each text was given.
    """
    n_right = 0
    n_true = 0
    for predicted, true in zip(predictions, labels, strict=True):
        n_right += len([label for label in predicted if label in true])
        n_true += len(true)
    return n_right / (k * len(labels)), n_right / n_true


def find_nearest_neighbor(
    query: np.ndarray, vectors: np.ndarray, ban_set: Collection[int], cossims: np.ndarray | None = None
) -> int:
    """Return the number of the row that has the greatest dot product with a vector.

    Parameters
    ----------
    query : ndarray
        The vector.
    vectors : ndarray
        The rows.
    ban_set : collection of int
        Rows that cannot be the answer. If all are, that is a `ValueError`.
    cossims : ndarray, optional
        Gets all the products.
    """
    products = np.matmul(vectors, query, out=cossims)
    for row in np.argsort(-products):
        if row not in ban_set:
            return int(row)
    raise ValueError("every row is banned")


def reduce_model(ft_model: FastTextModel, target_dim: int) -> FastTextModel:
    """Project a model's matrices onto the principal components of its first input rows, and return the model.

    Parameters
    ----------
    ft_model : FastTextModel
        It is changed in place.
    target_dim : int
        The number of components to keep.

    Raises
    ------
    ValueError
        If the model is quantised, or has fewer dimensions than that.
    """
    if not 0 < target_dim <= ft_model.get_dimension():
        raise ValueError(f"target_dim must be from 1 to {ft_model.get_dimension()}, not {target_dim}")
    inputs = ft_model.get_input_matrix()
    covariance = np.atleast_2d(np.cov(inputs[:SAMPLE_ROWS].T))
    _, eigenvectors = np.linalg.eigh(covariance)
    greatest_first = eigenvectors[:, ::-1]
    axes = greatest_first[:, :target_dim].astype(np.float32)
    ft_model.set_matrices(inputs @ axes, ft_model.get_output_matrix() @ axes)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: int | None = None) -> str | None:
    """Fetch a language's published vectors, of several gigabytes, into the current folder.

    Parameters
    ----------
    lang_id : str
        The language's code, such as "en".
    if_exists : {"strict", "ignore", "overwrite"}, default "strict"
        If the file is there already: print a note and return None, use it, or fetch it again.
    dimension : int, optional
        Has no effect. The vectors have 300 dimensions, which `reduce_model` can lower.

    Returns
    -------
    str or None
        The file's name.
    """
    if not re.fullmatch("[a-z]{2,3}", lang_id):
        raise ValueError(f"a language is named by a code such as en, not {lang_id!r}")
    name = f"cc.{lang_id}.300.bin"
    if os.path.isfile(name) and if_exists != "overwrite":
        if if_exists == "ignore":
            return name
        print(f"{name} exists; pass if_exists='overwrite' to fetch it again, or 'ignore' to use it")
        return None
    with reading(f"{DOWNLOADS}/{name}.gz") as source, writing(name) as target:
        shutil.copyfileobj(source, target, COPY_BYTES)
    return name
