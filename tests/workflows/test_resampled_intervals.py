"""`w2v.resample` and `w2v.resample_pair`."""

import inspect
import pickle
from functools import partial

import numpy as np
import pytest
from made_up_text import QUICK, WORDS, made_up, shuffled, with_names, with_swap

import w2v
from w2v.settings import RESAMPLING

FEW_RESPLITS = {**QUICK, "resplits": 4}


def similarity(first, second):
    return lambda wv: wv.similarity(first, second)


def test_intervals_hold_what_other_samples_give():
    resamples = w2v.resample(made_up(0), **QUICK)
    others = [w2v.train(made_up(seed), **QUICK).wv for seed in range(1, 7)]
    holds = []
    for first, second in np.random.default_rng(0).choice(WORDS.ravel(), (200, 2)).tolist():
        measure = similarity(first, second)
        _, low, high = resamples.interval(measure)
        holds.append(low <= np.mean([measure(wv) for wv in others]) <= high)
        assert high - low < 0.9
    assert np.mean(holds) > 0.85


def test_a_difference_shows_a_swap_between_corpora_cut_to_one_size():
    pair = w2v.resample_pair(made_up(1, 6000), with_swap(made_up(2)), **FEW_RESPLITS)
    old_tokens, new_tokens = (side.whole.expandos["count"].sum() for side in pair)
    assert old_tokens == pytest.approx(new_tokens, rel=0.01)
    assert "the first 33% of each block of the old corpus" in pair.new.method
    axis = partial(w2v.axis_score, word="aaing", positive=WORDS[1, 1:].tolist(), negative=WORDS[0, 1:].tolist())
    difference = pair.difference(axis)
    assert difference.value == pytest.approx(axis(pair.new.whole) - axis(pair.old.whole))
    assert 0.3 < difference.low < difference.value < difference.high


@pytest.mark.parametrize("model", ["skipgram", "glove", "ppmi-svd"])
def test_a_word_of_one_block_has_a_vector_in_every_half_and_a_wide_interval(model):
    corpus = made_up(1) + [["burst", *sentence] for sentence in made_up(2, 60, [1, 0, 0, 0, 0, 0, 0, 0])]
    settings = {"model": model, "vector_size": 16, "sample": 0, "resplits": 3, "workers": 1, "verbose": False}
    resamples = w2v.resample(corpus, ["burst", "aaing", "abing"], **settings)
    assert [len(half) for half in resamples.halves] == [3] * 6
    clustered = resamples.interval(similarity("burst", "aaing"))
    spread_out = resamples.interval(similarity("abing", "aaing"))
    assert clustered.high - clustered.low > spread_out.high - spread_out.low


def test_results_depend_on_the_seed_and_not_on_the_threads():
    corpus = made_up(1, 500)
    measure = similarity("aaing", "baing")
    resamples = w2v.resample(corpus, **FEW_RESPLITS)
    interval = resamples.interval(measure)
    assert w2v.resample(corpus, **{**FEW_RESPLITS, "workers": 2}).interval(measure) == interval
    assert w2v.resample(corpus, seed=2, **FEW_RESPLITS).interval(measure) != interval
    assert pickle.loads(pickle.dumps(resamples)).interval(measure) == interval


def test_the_method_says_if_the_lines_may_be_shuffled():
    lines = with_names(made_up(1, 500), "a")
    settings = {**QUICK, "resplits": 2}
    assert "in no natural order" in w2v.resample(shuffled(lines), **settings).method
    assert "in no natural order" in w2v.resample(sorted(lines), **settings).method
    assert "in no natural order" not in w2v.resample(shuffled(lines), independent=True, **settings).method
    assert "in no natural order" not in w2v.resample(lines, **settings).method


def test_words_that_are_too_rare_are_all_named_before_training():
    with pytest.raises(ValueError, match=r"5 uses in the first 90% .* new corpus .* 'rare' has 1, 'gone' has 0"):
        w2v.resample_pair([["rare", "gone"]] * 50, [["rare"], *made_up(1, 10)], ["rare", "gone"], **QUICK)
    with pytest.raises(ValueError, match="too small"):
        w2v.resample([["a", "b"]], **QUICK)


@pytest.mark.parametrize("function", [w2v.resample, w2v.resample_pair])
def test_the_defaults_are_the_declared_ones(function):
    parameters = inspect.signature(function).parameters
    assert all(parameters[name].default == RESAMPLING[name].default for name in ("resplits", "blocks"))
