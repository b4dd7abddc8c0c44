"""The environment variables that carry the patch to child processes, and saying once what was replaced."""

import os
import sys

from w2v.patching.replaced import Kept

PATCH_VARIABLE = "W2V_PATCH"
"""Is set while the patch is on: to `on`, followed by the kept names."""
ANNOUNCED_VARIABLE = "W2V_PATCH_ANNOUNCED"
"""The libraries whose replacement this process, or one above it, has announced."""
STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "startup")
"""Holds a `sitecustomize` module, which Python imports as it starts."""


def _search_path() -> list[str]:
    """Return the folders of PYTHONPATH, less ours."""
    value = os.environ.get("PYTHONPATH")
    if not value:
        return []
    return [folder for folder in value.split(os.pathsep) if folder != STARTUP_FOLDER]


def pass_to_children(kept: Kept, quiet: bool) -> None:
    """Have every Python that this process starts from now on patch itself."""
    os.environ[PATCH_VARIABLE] = " ".join(["on", *kept.names])
    os.environ["PYTHONPATH"] = os.pathsep.join([STARTUP_FOLDER, *_search_path()])
    if quiet:
        os.environ[ANNOUNCED_VARIABLE] = "gensim fasttext"


def stop_passing() -> None:
    """Undo `pass_to_children`."""
    os.environ.pop(PATCH_VARIABLE, None)
    os.environ.pop(ANNOUNCED_VARIABLE, None)
    folders = _search_path()
    if folders:
        os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    else:
        os.environ.pop("PYTHONPATH", None)


def inherited() -> Kept | None:
    """Return what the parent process keeps, or None if it has not asked for the patch."""
    words = os.environ.get(PATCH_VARIABLE, "").split()
    return Kept(words[1:]) if words else None


def announce(library: str, message: str) -> None:
    """Say what was replaced in a library, unless this process or one above it has."""
    announced = os.environ.get(ANNOUNCED_VARIABLE, "").split()
    if library in announced:
        return
    os.environ[ANNOUNCED_VARIABLE] = " ".join([*announced, library])
    if sys.stderr is not None:  # `print` would take None for standard output
        print(f"w2v: {message}", file=sys.stderr)
