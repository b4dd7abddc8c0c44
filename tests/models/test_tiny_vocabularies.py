"""The count models still find the topics when there are hardly more words than dimensions."""

import numpy as np
import pytest

import w2v


@pytest.mark.parametrize(("words", "size"), [(8, None), (96, None), (96, 96), (96, 60), (96, 20)])
def test_ppmi_svd_on_a_small_vocabulary(words, size, sentences):
    corpus = sentences if words == 96 else [[f"{topic}{i}" for i in range(4)] for topic in "ab"] * 10
    wv = w2v.PpmiSvd(corpus, vector_size=size).wv
    topics = np.array([key[0] for key in wv.index_to_key])
    cosines = wv.get_normed_vectors() @ wv.get_normed_vectors().T
    assert cosines[topics[:, None] == topics].min() > 0.3
    assert cosines[topics[:, None] != topics].max() < 0.1


def test_ppmi_svd_refuses_settings_that_make_all_words_orthogonal(sentences):
    with pytest.raises(ValueError, match="every cosine would be 0"):
        w2v.PpmiSvd(sentences, power=0)


@pytest.mark.parametrize("kind", [w2v.LSA, w2v.GloVe, w2v.Brown])
def test_other_models_on_eight_words(kind):
    random = np.random.default_rng(0)
    corpus = [[f"{topic}{i}" for i in random.integers(4, size=6)] for topic in "ab" * 15]
    wv = kind(corpus).wv
    assert all(wv.most_similar(key, topn=1)[0][0][0] == key[0] for key in wv.index_to_key)
