"""Finding affixes in a vocabulary, and what is done with them."""

import numpy as np
import pytest

from w2v.corpus.affixes import spelling_links
from w2v.vectors import FastTextKeyedVectors, search
from w2v.vectors.polishing import Groups, tied_by_affixes

RANDOM = np.random.default_rng(0)
STEMS = ["".join(RANDOM.choice(list("bcdfhklmnoprtuvwz"), 7)) for _ in range(300)]


def linked_words(words):
    links = spelling_links(words)
    return {(words[derived], words[base]) for derived, base in zip(links.derived, links.bases, strict=True)}


@pytest.mark.parametrize(
    ("derived", "base"), [("{}ing", "{}"), ("{}ies", "{}y"), ("un{}", "{}"), ("{}ами", "{}а"), ("{}ed", "{}e")]
)
def test_a_rule_links_its_pairs_once_it_has_enough(derived, base):
    pairs = [(derived.format(stem), base.format(stem)) for stem in STEMS[:12]]
    assert linked_words([word for pair in pairs for word in pair]) == set(pairs)
    assert not linked_words([word for pair in pairs[:3] for word in pair])


@pytest.mark.parametrize("joint", ["", "s", "_"])
def test_a_compound_is_linked_to_both_parts(joint):
    parts = list(zip(STEMS[:12], STEMS[12:24], strict=True))
    expected = {(joint.join(pair), part) for pair in parts for part in pair}
    assert linked_words(STEMS[:24] + [joint.join(pair) for pair in parts]) == expected


def test_ids_are_not_linked():
    assert not linked_words([f"item{number}" for number in range(500)] + list(range(50)))


def test_groups_add_as_a_matrix_product_does():
    random = np.random.default_rng(1)
    groups = random.integers(5, size=40)
    rows = random.integers(9, size=40)
    weights = random.random(40)
    table = random.normal(size=(9, 7)).astype(np.float32)
    matrix = np.zeros((6, 9))
    np.add.at(matrix, (groups, rows), weights)
    np.testing.assert_allclose(Groups(groups, rows, weights, 6).sums(table), matrix @ table, atol=1e-5)


@pytest.mark.parametrize("dimensions", [20, 100])
def test_real_affixes_remove_noise_and_accidents_of_spelling_do_nothing(dimensions):
    random = np.random.default_rng(2)
    meanings = random.normal(size=(len(STEMS), dimensions))
    plural = random.normal(size=dimensions) / 2
    truth = np.concatenate([meanings, meanings + plural, random.normal(size=meanings.shape)])
    words = STEMS + [stem + "s" for stem in STEMS] + [stem + "ley" for stem in STEMS]
    noisy = (truth + random.normal(size=truth.shape) * 0.7).astype(np.float32)

    tied = tied_by_affixes(words, noisy, np.full(len(words), 50))
    gains = ((search.unit(tied) - search.unit(noisy)) * search.unit(truth)).sum(axis=1)
    related = slice(2 * len(STEMS))
    accidents = slice(2 * len(STEMS), None)
    assert gains[related].mean() > 0.04
    np.testing.assert_array_equal(tied[accidents], noisy[accidents])
    np.testing.assert_allclose(search.norms(tied), search.norms(noisy), rtol=1e-5)


def test_fitted_ngrams_serve_misspelt_words_and_leave_known_ones():
    vectors = np.random.default_rng(3).normal(size=(len(STEMS), 30)).astype(np.float32)
    wv = FastTextKeyedVectors(30, 3, 5, 100_000)
    wv.add_vectors(STEMS, vectors)
    wv.fit_ngrams()
    wv.adjust_vectors()
    np.testing.assert_allclose(wv.vectors, vectors, atol=1e-4)
    assert [wv.most_similar(stem + "x", topn=1)[0][0] for stem in STEMS[:30]] == STEMS[:30]
