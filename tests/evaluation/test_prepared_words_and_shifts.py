"""The words that scores look up, and telling a word's shift from noise."""

import json

import numpy as np
import pytest
from scipy import stats

import w2v
from w2v import KeyedVectors

KEYS = [f"w{number}" for number in range(400)]


def test_evaluation_prepares_its_words_as_the_model_did(tmp_path):
    corpus = w2v.text.prepare(["walking dogs chase running cats"] * 20, stem=True)
    model = w2v.Word2Vec(corpus, vector_size=4, epochs=1, sample=0, workers=1)
    (tmp_path / "p.txt").write_text("Dogs cats 9\nwalking running 8\n")
    (tmp_path / "q.txt").write_text(": a\ndogs walking cats running\ndog dogs cat cats\n")
    analogies, _, pairs = w2v.evaluate(model, tmp_path / "q.txt", tmp_path / "p.txt")
    assert (analogies.known, analogies.total) == (1, 2)
    assert pairs.known == 2


@pytest.fixture
def runs(run):
    """Three rotations of the same vectors, with noise. w9 has moved in "new"; w7 there and in "rerun" too."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(len(KEYS), 10))
    for name in ("old", "new", "rerun"):
        rows = vectors + rng.normal(0, 0.02, vectors.shape)
        if name != "old":
            rows[7] = -rows[7]
        if name == "new":
            rows[9] = np.roll(rows[9], 1) - rows[9]
        rotation = stats.ortho_group.rvs(10, random_state=rng)
        KeyedVectors.from_arrays(KEYS, rows @ rotation).save(name)
    return w2v.load("old"), w2v.load("new")


def test_align_undoes_a_rotation(run, runs):
    old, new = runs
    shifts = json.loads(run("align", "old", "new", "--json", "--top", 2, "-o", "a.vec"))
    assert [shift["word"] for shift in shifts] == ["w7", "w9"]
    np.testing.assert_allclose(w2v.load("a.vec")["w1"], new["w1"], atol=0.2)
    assert np.median(list(w2v.neighbour_overlap(old, new).values())) > 0.8


def test_a_rerun_tells_shift_from_noise(run, runs):
    first, second = json.loads(run("align", "old", "new", "--rerun", "rerun", "--json", "--top", 2))
    assert first["word"] == "w9"
    assert second["word"] != "w7"
    assert first["overlap"] < 0.3 < first["noise_overlap"]


def test_align_shows_real_counts_and_makes_no_claim(run, runs):
    old, new = runs
    old.allocate_vecattrs(["count"], [np.int64])
    old.set_vecattr("w7", "count", 4321)
    old.save("old")
    new.save_word2vec_format("new.vec")  # which has no counts
    header, row, note = run("align", "old", "new.vec", "--top", 1).splitlines()
    assert header.split() == ["word", "distance", "overlap", "old", "count"]
    assert row.endswith("4,321")
    assert "w2v change" in note


def test_too_few_anchors_are_refused(runs):
    with pytest.raises(ValueError, match="more are needed"):
        w2v.align(*runs, anchors=KEYS[:5])
