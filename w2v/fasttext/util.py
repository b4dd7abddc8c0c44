"""The helpers of `fasttext.util`."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from w2v.fasttext.model import _FastText
from w2v.files import reading, writing

DOWNLOADS = "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl"
SAMPLE_ROWS = 100_000


def test(predictions: Sequence[Collection[Any]], labels: Sequence[Collection[Any]], k: int = 1) -> tuple[float, float]:
    """Precision and recall at k."""
    right = sum(label in true for predicted, true in zip(predictions, labels, strict=True) for label in predicted)
    return right / (k * len(labels)), right / sum(map(len, labels))


def find_nearest_neighbor(
    query: np.ndarray, vectors: np.ndarray, ban_set: Collection[int], cossims: np.ndarray | None = None
) -> int:
    """The row with the greatest dot product that is not banned. `cossims` gets all the products."""
    return next(int(row) for row in np.argsort(-np.matmul(vectors, query, out=cossims)) if row not in ban_set)


def reduce_model(ft_model: _FastText, target_dim: int) -> _FastText:
    """Project both matrices, in place, onto the principal components of the first input rows."""
    if not 0 < target_dim <= ft_model.get_dimension():
        raise ValueError(f"target_dim must be from 1 to {ft_model.get_dimension()}, not {target_dim}")
    inputs = ft_model.get_input_matrix()
    axes = np.linalg.eigh(np.atleast_2d(np.cov(inputs[:SAMPLE_ROWS].T)))[1][:, ::-1][:, :target_dim].astype(np.float32)
    ft_model.set_matrices(inputs @ axes, ft_model.get_output_matrix() @ axes)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: int | None = None) -> str | None:
    """Fetch a language's published vectors into this folder. `if_exists` is strict, ignore or overwrite."""
    if not re.fullmatch("[a-z]{2,3}", lang_id):
        raise ValueError(f"a language is named by a code such as en, not {lang_id!r}")
    if os.path.isfile(name := f"cc.{lang_id}.300.bin") and if_exists != "overwrite":
        if if_exists == "ignore":
            return name
        print(f"{name} exists; pass if_exists='overwrite' to fetch it again, or 'ignore' to use it")
        return None
    with reading(f"{DOWNLOADS}/{name}.gz") as source, writing(name) as target:
        shutil.copyfileobj(source, target, 1 << 20)
    return name
