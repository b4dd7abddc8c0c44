"""Phrases count, score and join as gensim's do."""

import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v import FrozenPhrases, Phrases, Word2Vec
from w2v.corpus import phrase_counts as pairs
from w2v.corpus.sources import encode
from w2v.models.phrases import ENGLISH_CONNECTOR_WORDS

CITY = [["new", "york", "is", "big"]] * 3 + [["new", "car"], ["york", "is", "old"]]
corpora = st.lists(st.lists(st.sampled_from(["a", "b", "cé", "of", "the"]), min_size=1, max_size=9), max_size=12)


@pytest.fixture(scope="module")
def gensim():
    return pytest.importorskip("gensim")


@pytest.fixture(scope="module")
def lee_corpus_list():
    return pytest.importorskip("gensim.test.utils").lee_corpus_list


def by_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count + worda_count / corpus_word_count - wordb_count / len_vocab / 9


@pytest.mark.parametrize(
    ("scoring", "threshold", "score"), [("default", 1, 1.375), ("npmi", 0.1, 0.668302), ("plain", 0.01, 2 / 16)]
)
def test_scores(scoring, threshold, score):
    phrases = Phrases(CITY, min_count=1, threshold=threshold, scoring=scoring)
    assert phrases.export_phrases()["new_york"] == pytest.approx(score)
    assert phrases.score_candidate("new", "york", []) == ("new_york", pytest.approx(score))


@given(corpora, st.sampled_from([(), ("of", "the")]), st.sampled_from(["default", by_count]))
def test_counting_and_joining_agree_with_gensim_by_every_route(gensim, corpus, connectors, scoring):
    settings = {"min_count": 1, "threshold": 0.1, "connector_words": frozenset(connectors), "scoring": scoring}
    ours = Phrases(corpus[:5], **settings)
    theirs = gensim.models.Phrases(corpus, **settings)
    ours.add_vocab(corpus[5:])
    expected = [theirs[sentence] for sentence in corpus]

    assert dict(ours.vocab) == theirs.vocab
    assert ours.find_phrases(corpus) == pytest.approx(theirs.find_phrases(corpus))
    assert list(ours[corpus]) == list(ours.freeze()[iter(corpus)]) == expected
    if corpus:
        assert encode(ours[corpus], 1).tokens.tolist() == encode(expected, 1).tokens.tolist()
        assert list(encode(ours[corpus], 1)) == expected
    text = "".join(" ".join(sentence) + "\n" for sentence in corpus).encode()
    joined = b"".join(ours.joiner().text(text[i : i + 7] for i in range(0, len(text), 7)))
    assert [line.split(" ") for line in joined.decode().splitlines()] == expected


def test_real_text_in_small_batches(gensim, lee_corpus_list, monkeypatch):
    monkeypatch.setattr(pairs, "BATCH_TOKENS", 5000)
    ours = Phrases(lee_corpus_list, connector_words=ENGLISH_CONNECTOR_WORDS)
    theirs = gensim.models.Phrases(lee_corpus_list, connector_words=ENGLISH_CONNECTOR_WORDS)
    assert ours.export_phrases() == pytest.approx(theirs.export_phrases())
    assert list(ours[lee_corpus_list]) == list(theirs[lee_corpus_list])


@pytest.mark.parametrize("delimiter", ["_", "", "<>"])
def test_freezing_keeps_the_phrases_of_a_second_pass(delimiter):
    first = Phrases(CITY, 1, 1, delimiter=delimiter)
    second = Phrases(first[CITY], 1, 1, delimiter=delimiter)
    assert second.freeze()[first[CITY[0]]] == second[first[CITY[0]]] == [delimiter.join(CITY[0])]


def test_edits_take_effect():
    phrases = Phrases(CITY, 1, 1)
    frozen = phrases.freeze()
    assert frozen[["new", "york", "old", "car"]] == ["new_york", "old", "car"]
    del frozen.phrasegrams["new_york"]
    frozen.phrasegrams["old_car"] = float("inf")
    assert frozen[["new", "york", "old", "car"]] == ["new", "york", "old_car"]
    phrases.threshold = 100
    assert phrases[["new", "york"]] == ["new", "york"]


def test_the_rarest_pairs_are_forgotten_past_the_limit():
    words = {word for sentence in CITY for word in sentence}
    kept_pairs = set(Phrases(CITY, max_vocab_size=9).vocab) - words
    assert kept_pairs == {"new_york", "york_is", "is_big"}


@pytest.mark.parametrize("scoring", ["default", by_count])
@pytest.mark.parametrize("frozen", [False, True])
def test_saving_and_pickling(frozen, scoring):
    stream = io.BytesIO()
    model = Phrases(CITY, 1, 1, scoring=scoring, connector_words=["is"])
    model = FrozenPhrases(model) if frozen else model
    expected = list(model[CITY])
    model.save(stream)
    for loaded in Phrases.load(io.BytesIO(stream.getvalue())), pickle.loads(pickle.dumps(model)):
        assert list(loaded[CITY]) == expected != CITY
        assert loaded.scoring is model.scoring


def test_training_on_joined_text(lee_corpus_list):
    joined = Phrases(lee_corpus_list)[lee_corpus_list]
    expected = Word2Vec(joined, workers=1, epochs=2).wv
    assert "united_states" in expected
    for corpus in list(joined), joined.obj[iter(lee_corpus_list)]:
        assert np.array_equal(Word2Vec(corpus, workers=1, epochs=2).wv.vectors, expected.vectors)


def test_untokenised_text_is_refused():
    with pytest.raises(TypeError, match="tokenise"):
        Phrases(["new york"])
    with pytest.raises(TypeError, match="tokenise"):
        Phrases(CITY)["new york"]
