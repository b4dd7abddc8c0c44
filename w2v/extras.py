"""Libraries that only some features need."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or raise an ImportError that says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"this needs {error.name}, which comes with w2v's {extra} extra: in a clone of w2v, run "
            f'pip install ".[{extra}]"'
        ) from None
