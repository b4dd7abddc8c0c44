"""Libraries that only some features need."""

import importlib
import json
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or raise an ImportError that says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"this needs {error.name}, which comes with w2v's {extra} extra: {_how_to_install(extra)}"
        ) from None


def _how_to_install(extra: str) -> str:
    """Someone who installed w2v from a repository's address has no clone. Installers record that (PEP 610)."""
    from importlib.metadata import distributions  # slow to import, and needed only for this error

    installed = next(iter(distributions(name="w2v")), None)
    record = None if installed is None else installed.read_text("direct_url.json")
    origin = json.loads(record or "{}")
    if "vcs_info" not in origin:
        return f'in a clone of w2v, run pip install ".[{extra}]"'
    version_control = origin["vcs_info"]
    address = f"{version_control['vcs']}+{origin['url']}@{version_control['commit_id']}"
    return f'run pip install "w2v[{extra}] @ {address}"'
