"""The rest of gensim, and the files that it saved, under the patch."""

import pickle
import shutil
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

gensim = pytest.importorskip("gensim")


def test_gensim_works_under_the_patch(command, sentences, tmp_path):
    """The tests share one process, since importing gensim takes longer than all of them."""
    model = gensim.models.Word2Vec([*sentences[:50], ["human"]], vector_size=8, min_count=1, workers=1)
    np.save(tmp_path / "vectors.npy", model.wv.vectors)
    (tmp_path / "plain.pickle").write_bytes(pickle.dumps(model))
    model.save(str(tmp_path / "plain.model"))
    model.note = Fraction(1, 3)
    model.save(str(tmp_path / "with_object.model"))

    shutil.copy(Path(__file__).with_name("under_the_patch.py"), tmp_path)
    ended = command("-m", "w2v", "run", sys.executable, "-m", "pytest", "-qs", "--tb=short", "under_the_patch.py")
    assert ended.stderr.count("w2v: replaced gensim's") == 1
