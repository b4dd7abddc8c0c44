"""`w2v.tune`, and the search that it has in common with `w2v.autotune`."""

import math
from unittest.mock import Mock

import pytest

import w2v
from w2v.settings import SettingError
from w2v.workflows.autotune import parse_size
from w2v.workflows.tuning_search import search

QUICK = {"vector_size": 8, "epochs": 1, "workers": 1}


def no_preference(model):
    return 0


def test_tune_reads_the_corpus_once_and_keeps_the_best(sentences, purity):
    found = w2v.tune(iter(sentences), lambda model: purity(model.wv), 3, **QUICK)
    assert purity(found.model.wv) == found.score
    assert found.score == max(score for _, score in found.trials)
    assert "epochs" not in found.settings


def test_tuning_takes_the_arguments_of_training():
    filler = [f"w{number} w{number + 1}" for number in range(3000)]
    texts = ["The Lady Grey sings."] * 20 + filler
    found = w2v.tune(texts, no_preference, 60, space={}, prepare=True, phrases=True, sample=0, **QUICK)
    assert found.model.wv.preparation("The Lady") == ["the_lady"]
    assert len(found.trials) == 1


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({"space": {"epochs": (1, 3)}}, "epochs"),
        ({"space": {"x_max": (1.0, 9.0)}}, "x_max"),
        ({"checkpoint": "a"}, "checkpoint"),
        ({"phrases": "yes"}, "phrases"),
    ],
)
def test_a_setting_that_cannot_be_tuned_is_refused(arguments, name, sentences):
    with pytest.raises(SettingError, match=name):
        w2v.tune(sentences, no_preference, **QUICK, **arguments)


@pytest.mark.parametrize("outcome", [None, ("a model", math.nan)])
def test_a_search_without_a_scored_model_is_an_error(outcome):
    with pytest.raises(ValueError, match="none of the 1 trials"):
        search(lambda settings, progress: outcome, {}, {}, 60)


@pytest.mark.parametrize(("size", "expected"), [(1234, 1234), ("500K", 500_000), (" 2.5 mb", 2_500_000)])
def test_sizes_have_decimal_units(size, expected):
    assert parse_size(size) == expected


@pytest.mark.parametrize("model", ["skipgram", "auto"])
def test_raw_prose_is_warned_of_once_and_not_in_each_trial(model, caplog):
    words = ["one", "two", "three", "four", "five", "six"]
    corpus = [words + [word + "." for word in words]] * 20
    two_scores_and_stop = Mock(side_effect=[0, 0, InterruptedError])
    with pytest.raises(InterruptedError):
        w2v.tune(corpus, two_scores_and_stop, 600, model=model, **QUICK)
    assert caplog.text.count("unprepared prose") == 1
