"""PyTorch's embedding layers over a copy of a matrix."""

from typing import Any, TypeAlias

import numpy as np

from w2v.extras import require

TorchLayer: TypeAlias = Any
"""A `torch.nn.Module`. Naming that class would have type checkers read all of PyTorch."""

MODES = ("sum", "mean", "max")


def check_mode(mode: str) -> None:
    """Raise ValueError unless this is a way to pool a bag of rows."""
    if mode not in MODES:
        raise ValueError(f"mode is one of {', '.join(MODES)}, not {mode!r}")


def torch_embedding(weight: np.ndarray, padding_idx: int | None, freeze: bool) -> TorchLayer:
    """Return a `torch.nn.Embedding`."""
    torch = require("torch", "transformers")
    tensor = torch.tensor(weight, dtype=torch.float32)
    return torch.nn.Embedding.from_pretrained(tensor, freeze=freeze, padding_idx=padding_idx)


def torch_embedding_bag(
    weight: np.ndarray, padding_idx: int | None, freeze: bool, mode: str, include_last_offset: bool
) -> TorchLayer:
    """Return a `torch.nn.EmbeddingBag`."""
    torch = require("torch", "transformers")
    tensor = torch.tensor(weight, dtype=torch.float32)
    return torch.nn.EmbeddingBag.from_pretrained(
        tensor, freeze=freeze, padding_idx=padding_idx, mode=mode, include_last_offset=include_last_offset
    )
