"""Patches a Python process as it starts, and then runs the `sitecustomize` that this one hides."""

import importlib
import os
import sys


def _patch() -> None:
    try:
        from w2v.patching.switch import patch_as_inherited
    except ModuleNotFoundError:
        sys.stderr.write("w2v: warning: " + sys.executable + " runs unpatched, because w2v is not installed for it\n")
    else:
        patch_as_inherited()


def _run_hidden_module() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    try:
        _run_hidden_module()  # first, as it may be what puts w2v on the path
    finally:
        _patch()
