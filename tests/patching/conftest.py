"""Patched programs get a process of their own, because other tests compare w2v with the real libraries."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import w2v


@pytest.fixture
def command(tmp_path):
    """A function that runs Python with some arguments in an empty folder, whose `packages` is on the search path."""
    search_path = [str(tmp_path / "packages"), str(Path(w2v.__file__).parents[1])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path), "OPENBLAS_NUM_THREADS": "1"}

    def run_python(*arguments, status=0):
        line = [sys.executable, *map(str, arguments)]
        ended = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended

    return run_python


@pytest.fixture
def write(tmp_path):
    """A function that writes a module, given its path and its indented code."""

    def write_module(name, code):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(code))
        return path

    return write_module


@pytest.fixture
def patched(command, write):
    """A function that runs some code under `w2v run` with some flags."""

    def run_patched(code, *flags, status=0):
        return command("-m", "w2v", "run", *flags, sys.executable, write("program.py", code), status=status)

    return run_patched
