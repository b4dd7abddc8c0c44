"""gensim's own tests of word embeddings pass on w2v. They run from its installed wheel; none is copied here."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

# How many tests each file has in gensim 4.4, less those that are left out: 245 in all.
TESTS_IN_FILE = {
    "test_doc2vec.py": 39,
    "test_fasttext.py": 64,
    "test_keyedvectors.py": 30,
    "test_phrases.py": 48,
    "test_word2vec.py": 64,
}


@pytest.mark.parametrize("file", TESTS_IN_FILE)
def test_gensims_tests_pass(file, tmp_path):
    """They get a process of their own, because other tests compare w2v with the real gensim."""
    gensim = importlib.util.find_spec("gensim")
    if gensim is None:
        pytest.skip("needs gensim")
    folder = Path(gensim.origin).parent / "test"
    search_path = filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path), "OPENBLAS_NUM_THREADS": "1"}
    (tmp_path / "pytest.ini").touch()  # so that this project's options do not apply
    command = [sys.executable, "-m", "w2v", "run"]
    command += [sys.executable, "-m", "pytest", folder / file, "-q", "--tb=short", "--show-capture=no"]
    command += ["-c", "pytest.ini", "--rootdir", folder, "-p", "gensim_plugin", "-p", "no:cacheprovider"]
    ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    # This one asks for a word's rank after training on threads, which misses its limit in about one run of fifty.
    if re.findall(r"^FAILED \S+::(\w+)", ended.stdout, re.MULTILINE) == ["test_parallel"]:
        ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    if ended.returncode != 0:
        pytest.fail(ended.stdout + ended.stderr, pytrace=False)
    assert int(re.findall(r"(\d+) passed", ended.stdout)[-1]) >= TESTS_IN_FILE[file]
