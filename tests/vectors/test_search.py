"""Exact searches, and their filters."""

import numpy as np
import pytest

from w2v import KeyedVectors
from w2v.vectors import search


def assert_best(rows, scores, cosines):
    """The scores are the highest cosines, and are those of distinct rows."""
    highest = -np.sort(-cosines)[:, : rows.shape[1]]
    np.testing.assert_allclose(scores, highest, atol=1e-5)
    np.testing.assert_allclose(scores, np.take_along_axis(cosines, rows, 1), atol=1e-5)
    assert np.diff(np.sort(rows)).all()


@pytest.mark.parametrize(("n", "dim", "k"), [(1, 3, 2), (2, 1, 1), (70, 7, 100), (1500, 100, 10), (5000, 33, 3)])
def test_batched_search_and_the_graph_are_exact(build, random_vectors, n, dim, k):
    vectors = random_vectors(n, dim).vectors
    cosines = search.unit(vectors) @ search.unit(vectors).T
    rows, scores = search.nearest(vectors, vectors * 3, k)
    assert_best(rows, scores, cosines)

    np.fill_diagonal(cosines, -np.inf)
    rows, scores = search.neighbour_graph(vectors, k)
    assert rows.shape == (n, min(k, n - 1))
    assert_best(rows, scores, cosines)


def test_rows_that_are_zero_or_not_finite(build, random_vectors):
    vectors = random_vectors(600, 20).vectors
    vectors[3] = 0
    vectors[500] = np.nan
    for rows, scores in (search.neighbour_graph(vectors, 5), search.nearest(vectors, vectors, 5)):
        assert (rows[500] == -1).all()
        assert 500 not in rows
        assert not scores[3].any()


def test_searching_only_some_keys(random_vectors):
    wv = random_vectors(300, 20)
    words = wv.index_to_key[::7]
    everything = [key for key, _ in wv.most_similar("w7", topn=300)]
    cases = [
        ({"only": [*words, "absent"]}, set(words)),
        ({"exclude": words}, set(everything) - set(words)),
        ({"only": words, "exclude": "w14", "restrict_vocab": 30}, {"w0", "w21", "w28"}),
        ({"only": []}, set()),
    ]
    for filters, allowed in cases:
        expected = [key for key in everything if key in allowed][:10]
        assert list(dict(wv.most_similar("w7", **filters))) == expected
        assert list(dict(wv.most_similar_batch(words, **filters)[1])) == expected


def test_a_filter_is_keys_or_a_mask():
    wv = KeyedVectors.from_arrays(list("9876543210"), np.random.default_rng(0).random((10, 4)))
    mask = np.isin(wv.index_to_key, ["9", "5"])
    for given in (mask, mask.tolist(), ["9", "5", "absent"], np.array(["9", "5"])):
        assert set(dict(wv.most_similar("7", only=given))) == {"9", "5"}
        assert set(dict(wv.most_similar_batch(["7"], exclude=given)[0])) == set("0123468")
    for wrong in ([9, 5], np.array([9, 5]), 9, [0.5], ["9", True], [np.ones(4)], mask[:3], mask[None]):
        for name in ("only", "exclude"):
            with pytest.raises((TypeError, ValueError), match="mask"):
                wv.most_similar("7", **{name: wrong})
    with pytest.raises(ValueError, match="topn=None"):
        wv.most_similar("7", topn=None, exclude=["9"])


def test_a_filter_of_integer_keys_holds_no_row_numbers():
    wv = KeyedVectors.from_arrays([9, 5, 7], np.eye(3))
    assert wv.most_similar(7, exclude=np.array([9, 1])) == [(5, 0)]
    with pytest.raises(TypeError, match="keys are like 9"):
        wv.most_similar(7, exclude=["9"])
