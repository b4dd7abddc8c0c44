"""Libraries that only some features need."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"this needs {error.name}, which comes with w2v's {extra} extra: in a clone of w2v, run "
            f'pip install ".[{extra}]"'
        ) from None
