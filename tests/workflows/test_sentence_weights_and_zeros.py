"""The default weights of vectors from a file without counts, and the warning about rows of zeros."""

import numpy as np
import pytest

import w2v


@pytest.mark.parametrize("extras", [None, {"count": [7]}])
def test_added_vectors_leave_the_weights_of_a_file_without_counts(extras, tmp_path):
    keys = [f"w{number}" for number in range(500)]
    vectors = np.random.default_rng(0).normal(size=(500, 4)).astype(np.float32)
    w2v.KeyedVectors.from_arrays(keys, vectors).save_word2vec_format(tmp_path / "a.vec")
    wv = w2v.KeyedVectors.load_word2vec_format(tmp_path / "a.vec")
    before = w2v.SentenceVectors(wv).fit_transform(["w0 w400"])
    wv.add_vectors(["new"], [[1, 0, 0, 0]], extras=extras)
    np.testing.assert_allclose(w2v.SentenceVectors(wv).fit_transform(["w0 w400"]), before, atol=0.01)


def test_the_warning_counts_every_row_of_zeros(caplog):
    wv = w2v.FastText([["fire", "spread"]] * 50, affixes=True, vector_size=4, sample=0).wv
    rows = w2v.SentenceVectors(wv).fit_transform(["fire", "", "qqq", "zzz zzz"])
    assert rows.any(axis=1).tolist() == [True, False, False, False]
    assert "3 sentences have no known word and get zeros, such as 'qqq'" in caplog.text
