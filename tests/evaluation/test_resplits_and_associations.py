"""The statistics of change and of association, against plain references."""

import itertools
import statistics

import numpy as np
import pytest

import w2v
from w2v.corpus.blocks import OutlinedText, cut_into_blocks
from w2v.corpus.cohesion import find_stretches
from w2v.corpus.repeats import find_repeats
from w2v.evaluation import resplits
from w2v.evaluation.block_contexts import ContextTable, context_sums


def test_context_sums_are_those_of_a_plain_loop():
    rng = np.random.default_rng(0)
    sentences = [rng.choice(list("abcdef"), rng.integers(1, 9)).tolist() for _ in range(40)]
    keys = list("fedcb")
    table = ContextTable(keys, rng.normal(size=(len(keys), 4)).astype(np.float32), window=3)
    expected = np.zeros(table.rows.shape)
    for sentence in sentences:
        rows = [keys.index(word) for word in sentence if word in keys]
        for (place, row), (other_place, other_row) in itertools.permutations(enumerate(rows), 2):
            distance = abs(place - other_place)
            if distance <= table.window and row != other_row:
                expected[row] += (1 - (distance - 1) / table.window) * table.rows[other_row]
    np.testing.assert_allclose(context_sums(w2v.encode(sentences).corpus, table, 1), expected, atol=1e-3)


def evidence_of(means, n_old, weights=None):
    weights = np.ones(len(means)) if weights is None else weights
    sums = np.column_stack([means, np.ones(len(means))]) * weights[:, None]
    design = resplits.Design(np.arange(len(means)) < n_old, np.eye(len(means), dtype=bool), np.zeros(means.shape[1]))
    return resplits.weigh_evidence(sums, design)


def test_p_values_are_those_of_all_possible_resplits():
    rng = np.random.default_rng(0)
    evidence = []
    exact = []
    for n_old, n_blocks, shift in [(4, 8, 9), (5, 11, 1.2), (4, 12, 0.9), (6, 10, 0)]:
        means = rng.normal(size=(n_blocks, 5))
        means[:n_old] += shift
        evidence.append(evidence_of(means, n_old))
        directions = means - means.mean(axis=0)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        directions -= directions.mean(axis=0)
        splits = itertools.combinations(range(n_blocks), n_old)
        lengths = np.array([np.linalg.norm(directions[list(split)].sum(axis=0)) for split in splits])
        exact.append(np.mean(lengths >= lengths[0] - 1e-9))
    repeated = resplits.p_values(evidence * 50, 0.05, rng).reshape(50, -1)
    np.testing.assert_allclose(repeated.mean(axis=0), exact, rtol=0.5)
    assert exact[0] == 2 / 70


def test_one_word_can_stand_out_among_many():
    rng = np.random.default_rng(0)
    words = rng.normal(size=(500, 40, 10))
    words[0, :20] += 2
    adjusted = resplits.adjusted(resplits.p_values([evidence_of(means, 20) for means in words], 0.05, rng))
    assert adjusted[0] < 0.005
    assert adjusted[1:].min() > 0.01


def test_a_word_that_is_only_noisier_in_one_corpus_has_no_effect():
    rng = np.random.default_rng(0)
    uses = np.repeat([100.0, 1.0], 24)
    words = 0.5 + rng.normal(size=(400, len(uses), 30)) / np.sqrt(uses)[:, None]
    evidence = [evidence_of(means, 24, uses) for means in words]
    assert np.mean(resplits.p_values(evidence, 0.05, rng) <= 0.05) < 0.07
    assert np.mean([own.shift for own in evidence]) == pytest.approx(np.mean([own.noise for own in evidence]), rel=0.1)


def test_a_word_whose_context_never_varies_has_not_changed():
    evidence = evidence_of(np.full((20, 3), 0.1), 10, np.arange(1.0, 21))
    assert resplits.p_values([evidence], 0.05, np.random.default_rng(0)) == [1]


@pytest.mark.parametrize("seed", range(20))
def test_blocks_hold_all_the_text_and_divide_no_document(seed):
    rng = np.random.default_rng(seed)
    bounds = np.append(0, np.cumsum(rng.integers(0, 50, rng.integers(20, 90)), dtype=np.int64))
    tokens = np.arange(bounds[-1], dtype=np.uint32)
    n_blocks = int(rng.integers(4, 40))
    blocks = cut_into_blocks(OutlinedText(tokens, bounds[[0, -1]], bounds), n_blocks)
    np.testing.assert_array_equal(np.concatenate(blocks.tokens), tokens)
    assert len(blocks) == min(n_blocks, len(np.unique(bounds)) - 1)
    assert all(block[0] in bounds for block in blocks.tokens)


def test_repeats_are_the_long_sentences_that_came_before(monkeypatch):
    monkeypatch.setattr("w2v.corpus.repeats.BATCH_TOKENS", 50)
    rng = np.random.default_rng(0)
    sentences = [rng.choice(["a", "b"], rng.integers(1, 9)).tolist() for _ in range(500)]
    expected = [len(sentence) >= 5 and sentence in sentences[:number] for number, sentence in enumerate(sentences)]
    assert find_repeats(w2v.encode(sentences).corpus).tolist() == expected


@pytest.fixture
def wv():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(14, 6)) * rng.uniform(0.5, 5, (14, 1))
    return w2v.KeyedVectors.from_arrays(list("abcdefghijklmn"), rows.astype(np.float32))


def test_weat_is_the_plain_formula(wv):
    x, y, a, b = map(list, ["abc", "defg", "hijk", "lmn"])

    def association(word):
        with_a = statistics.mean(float(wv.similarity(word, other)) for other in a)
        with_b = statistics.mean(float(wv.similarity(word, other)) for other in b)
        return with_a - with_b

    difference = statistics.mean(map(association, x)) - statistics.mean(map(association, y))
    assert w2v.weat(wv, x, y, a, b) == pytest.approx(difference / statistics.stdev(map(association, x + y)), abs=1e-5)
    with pytest.raises(ValueError, match="at least one word"):
        w2v.weat(wv, x, [], a, b)


def test_an_axis_score_is_a_cosine_with_the_difference_of_the_poles(wv):
    axis = wv.get_mean_vector(["b", "c"]) - wv.get_mean_vector(["d"])
    expected = wv.cosine_similarities(axis, wv[["a"]])[0]
    assert w2v.axis_score(wv, "a", ["b", "c"], "d") == pytest.approx(expected, abs=1e-5)
    with pytest.raises(KeyError):
        w2v.axis_score(wv, "a", ["b", "z"], "d")


def test_intervals_of_a_mean_hold_the_truth_as_often_as_they_say():
    """A number stands in for each set of vectors: the mean of its blocks' values."""
    rng = np.random.default_rng(0)

    def resamples(truth, spread):
        values = rng.normal(truth, spread, 24)
        halves = [half.mean() for _ in range(10) for half in np.split(rng.permutation(values), 2)]
        return w2v.Resamples(values.mean(), halves, len(values), "")

    pairs = [w2v.ResampledPair(resamples(1, 1), resamples(3, 2)) for _ in range(1000)]
    assert 0.93 < np.mean([low < 1 < high for _, low, high in (pair.old.interval(float) for pair in pairs)]) < 0.98
    assert 0.77 < np.mean([low < 2 < high for _, low, high in (pair.difference(float, 0.8) for pair in pairs)]) < 0.85


def test_books_that_run_together_are_found_by_their_words():
    rng = np.random.default_rng(0)
    book_of_block = np.repeat([0, 1, 2], [11, 5, 8])
    own_words = 1000 * (1 + book_of_block[:, None]) + rng.integers(1000, size=(24, 200))
    tokens = np.hstack([own_words, rng.integers(1000, size=(24, 200))]).astype(np.uint32).ravel()
    whole = np.array([0, len(tokens)], np.int64)

    assert find_stretches(np.split(tokens, 24)).tolist() == [0, 11, 16, 24]
    assert cut_into_blocks(OutlinedText(tokens, whole, whole), 24).n_long_texts == 3
    assert cut_into_blocks(OutlinedText(rng.permutation(tokens), whole, whole), 24).n_long_texts == 0
