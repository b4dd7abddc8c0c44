"""The phrases that `w2v phrases` and training find."""

import random
from pathlib import Path

import pytest

import w2v
from w2v.settings import SettingError
from w2v.workflows.phrase_finding import PhraseOptions, find_phrases, phrase_options


def articles(seed):
    """Return texts on many subjects. "did not" is in all of them, and the nearly as frequent "world war" in a few."""
    rng = random.Random(seed)
    texts = []
    for number in range(100):
        subject = [f"s{number}w{word}" for word in range(20)]
        parts = rng.choices(subject, k=500) + [f"w{rng.randrange(5000)}" for _ in range(480)]
        parts += ["did not", "did not", "did", "not", "not"]
        if number % 20 == 0:
            parts += ["world war", "world war", "world", "war", "war"] * 15
        rng.shuffle(parts)
        texts.append(" ".join(parts).split())
    return texts


def found(texts, **options):
    joiners = find_phrases(w2v.encode(texts).corpus, PhraseOptions(**options))
    return {" ".join(words) for joiner in joiners for words in joiner.phrase_pass.phrases}


@pytest.mark.parametrize("seed", range(3))
def test_frequent_words_are_joined_only_if_they_come_in_bursts(seed):
    texts = articles(seed)
    assert {"did not", "world war"} <= found(texts, scoring="npmi")
    assert found(texts) & {"did not", "world war"} == {"world war"}


def test_words_that_never_occur_apart_are_joined_however_frequent():
    assert found([["new", "york", f"w{number}"] for number in range(20)]) == {"new york"}


def test_a_threshold_that_no_pmi_exceeds_means_gensims_score():
    assert PhraseOptions(threshold=10).scoring == "default"
    assert PhraseOptions(threshold=0.7).scoring == "content"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "best"}, "one of content"),
        ({"scoring": "plain"}, "needs a threshold"),
        ({"scoring": "content", "threshold": 5}, "from -1 to 1"),
        ({"delimiter": " "}, "white space"),
        ({"passes": 0}, "1 or more"),
        ({"pases": 2}, "no option 'pases'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        phrase_options(options)


def test_a_model_is_no_option():
    with pytest.raises(SettingError, match=r"phrases\[corpus\]"):
        phrase_options(w2v.Phrases())


def test_training_takes_the_options_and_the_model_remembers_every_pass(run):
    Path("a.txt").write_text("".join(f"the bank of england rules w{number}\n" for number in range(20)))
    flags = "--phrase-connectors", "english", "--phrase-passes", 2, "--phrase-delimiter", "+"
    run("train", "a.txt", "-o", "a.w2v", "--model", "cbow", "--dim", 4, "--sample", 0, *flags)
    assert w2v.load("a.w2v").wv.preparation("the bank of england rules") == ["the", "bank+of+england+rules"]


def test_a_small_corpus_keeps_phrases_of_its_frequent_words():
    rng = random.Random(0)
    parts = [f"f{number}" for number in range(60)] * 150 + [f"w{number}" for number in range(5000)]
    parts += ["prime minister"] * 30 + ["minister"] * 90 + ["did not"] * 30 + ["not"] * 300
    rng.shuffle(parts)
    assert found([" ".join(parts).split()]) & {"prime minister", "did not"} == {"prime minister"}


def test_a_name_of_two_frequent_words_is_joined_unless_a_threshold_is_given():
    texts = [[f"w{number % 500}", f"v{number}"] for number in range(200_000)]
    texts += [["washington", "post"]] * 6 + [["washington"], ["post"]] * 104
    assert "washington post" in found(texts)
    assert "washington post" not in found(texts, threshold=0.5)
