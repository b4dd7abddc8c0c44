"""From strings to rows in SentenceVectors, against plain Python, and the default weighting."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import w2v
from w2v import KeyedVectors, SentenceVectors
from w2v.text import Preparation, numbered
from w2v.text._token_table import TokenTable, lines_of_chunks
from w2v.text.prepared_lines import WordLines
from w2v.text.words import split_words

PIECES = ["the", "The", "cat", "Dog", "dog", "cats", "straße", "Привет", "中文", "😀", "7", "12", "!", ",", "don’t"]
PIECES += ["internationalisation", "internationalization", "e\u0301", "\0", "\ud800", "\udc80", "ÿ", "__label__a"]
SPACES = [" ", " ", " ", "", "", "\t", "\n", "\x1c", "\x85", "\xa0", "\u2028", "\u3000"]
KEYS = ["the", "cat", "Dog", "dog", "strasse", "привет", "中文", "😀", 7, "12", "!", "don't", "é"]
KEYS += ["internationalisation"]
PHRASES = [("_", (), [("the", "cat"), ("dog", "7")])]


def random_texts(seed, count=400):
    rng = random.Random(seed)
    return ["".join(rng.choice(PIECES) + rng.choice(SPACES) for _ in range(rng.randrange(9))) for _ in range(count)]


def random_vectors(keys=KEYS, counts=None, dim=37):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(len(keys), dim)) * rng.uniform(0.1, 9, size=(len(keys), 1))
    return KeyedVectors.from_arrays(list(keys), matrix.astype(np.float32), counts)


def guessed_words(text, known):
    for chunk in text.split():
        if chunk in known:
            yield chunk
        elif chunk.isdecimal() and int(chunk) in known:
            yield int(chunk)
        else:
            yield from (piece if piece in known else piece.lower() for piece in split_words(chunk, marks=True))


def plain_means(texts, wv):
    rows = np.zeros((len(texts), wv.vector_size))
    for row, text in zip(rows, texts, strict=True):
        words = wv.preparation(text) if wv.preparation else guessed_words(text, wv.key_to_index)
        known = [wv.key_to_index[word] for word in words if word in wv.key_to_index]
        if known:
            row[:] = wv.vectors[known].mean(axis=0)
    return rows


def test_chunks_are_those_of_split_call_after_call(monkeypatch):
    monkeypatch.setattr(numbered, "BATCH_CHARACTERS", 100)
    table = TokenTable()
    many_chunks = [f"{number} {number + 1}" for number in range(20_000)]
    for texts in [random_texts(0), [], [""], random_texts(1), many_chunks, random_texts(2), ["a" * 1000, "b"]]:
        ids, bounds = numbered.number_texts(texts, lines_of_chunks, table)
        keys = table.take_distinct_tokens()
        assert len(set(keys)) == len(keys)
        assert [keys[number] for number in ids] == " ".join(texts).split()
        assert np.diff(bounds).tolist() == [len(text.split()) for text in texts]


@pytest.mark.parametrize("n_texts", [5, 2000, 4000])
@pytest.mark.parametrize("options", [{}, {"stem": True}, {"phrases": PHRASES}, {"stem": True, "phrases": PHRASES}])
def test_every_token_is_found_if_it_is_a_key(options, n_texts, monkeypatch):
    """Each size of call has its own way. Labels and URLs keep a zero or a surrogate, which UTF-8 lines cannot hold."""
    monkeypatch.setattr("w2v.workflows.sentence_words.MANY_CHARACTERS", 70_000)
    preparation = Preparation(**options)
    texts = ["The cat __label__a\0b http://a.org/\ud800x\0y", *random_texts(4, n_texts)]
    monkeypatch.setattr(WordLines, "mostly_need_python", lambda *_: "stem" in options)
    wv = random_vectors(dict.fromkeys(token for text in texts for token in preparation(text)))
    wv.preparation = preparation
    rows = SentenceVectors(wv, weighting="mean").fit_transform(texts)
    np.testing.assert_allclose(rows, plain_means(texts, wv), atol=1e-5)


@pytest.mark.parametrize("options", [None, {}, {"punctuation": True, "fold_case": False}, {"stop_words": ["the"]}])
def test_few_and_many_strings_give_the_plain_mean(options):
    wv = random_vectors()
    wv.preparation = None if options is None else Preparation(**options)
    transformer = SentenceVectors(wv, weighting="mean").fit([])
    for texts in random_texts(0, 5), random_texts(1), random_texts(2), random_texts(3, 1):
        np.testing.assert_allclose(transformer.transform(texts), plain_means(texts, wv), atol=1e-5)


@pytest.mark.parametrize("n_texts", [1, 2000])
def test_edits_after_a_call_are_followed(n_texts):
    wv = random_vectors()
    # A call with many distinct tokens keeps their rows.
    texts = [f"The cat, the the Dog cats Привет straße n{number}" for number in range(n_texts)]
    transformer = SentenceVectors(wv, weighting="mean").fit([])
    edits = [
        lambda: wv.key_to_index.update(the=1, cat=0),
        lambda: wv.key_to_index.update(The=wv.key_to_index.pop("Dog")),
        lambda: wv.vectors.__imul__(2),
        lambda: wv.key_to_index.update(cats=3),
        lambda: setattr(wv, "preparation", Preparation()),
        lambda: setattr(wv, "preparation", Preparation(fold_case=False)),
    ]
    for edit in edits:
        before = transformer.transform(texts)
        edit()
        np.testing.assert_allclose(transformer.transform(texts), plain_means(texts, wv), atol=1e-5)
        assert not np.allclose(transformer.transform(texts), before)


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [({}, "Plain words.", False), ({"stem": True}, "Plain words.", True), ({"language": "hi"}, "हिन्दी भाषा", True)],
)
def test_texts_whose_chunks_need_python_are_recognised(options, text, expected):
    word_lines = WordLines(Preparation(**options), lines_of_chunks)
    assert word_lines.mostly_need_python([text] * 100 + ["http://a.org"]) is expected


def test_threads_may_share_a_transformer():
    wv = random_vectors()
    batches = [random_texts(seed, 2000) for seed in range(8)]
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(SentenceVectors(wv, weighting="mean").fit([]).transform, batches)
    for texts, rows in zip(batches, results, strict=True):
        np.testing.assert_allclose(rows, plain_means(texts, wv), atol=1e-5)


@pytest.mark.parametrize("n_keys", [50, 40_000])
@pytest.mark.parametrize("kind", ["counts", "order of a file", "neither"])
def test_the_default_weighs_unit_vectors_by_frequency(kind, n_keys):
    ranks = np.arange(1, n_keys + 1)
    counts = {"counts": 10**9 // ranks**2 + 1, "order of a file": ranks[::-1], "neither": None}[kind]
    wv = random_vectors(range(n_keys), counts)
    wv.vectors[2] = 0
    shares = {"counts": counts, "order of a file": 1 / ranks, "neither": np.ones(n_keys)}[kind]
    half = max(3e-4, 10 / n_keys)
    weights = half / (half + shares / shares.sum())
    ids = [0, 40, 0, 9]
    rows = SentenceVectors(wv).fit_transform([[*ids, 2, "unknown"], [2]])
    np.testing.assert_allclose(rows[0], wv.get_mean_vector(ids, weights[ids]), atol=1e-6)
    assert not rows[1].any()


def test_by_default_a_sentence_does_not_depend_on_the_others(sentences):
    wv = w2v.FastText(sentences[:200], vector_size=20, min_count=1, epochs=1, bucket=1000).wv
    texts = [" ".join(tokens) + " Unseen!" for tokens in sentences[:100]]
    transformer = SentenceVectors(wv)
    together = transformer.fit_transform(texts)
    assert np.array_equal(SentenceVectors(wv).fit_transform(texts[7:8]), together[7:8])
    assert np.array_equal(pickle.loads(pickle.dumps(transformer)).transform(texts[::-1]), together[::-1])
    np.testing.assert_allclose(transformer.transform(["Unseen"])[0], wv.get_vector("unseen", norm=True), atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"affixes": True}], ids=str)
def test_by_default_foreign_words_are_left_out_and_misspelt_ones_are_not(settings, sentences, tmp_path, caplog):
    w2v.FastText(sentences, vector_size=20, epochs=1, bucket=100_000, **settings).save(tmp_path / "a.w2v")
    transformer = SentenceVectors(tmp_path / "a.w2v").fit([])
    rng = random.Random(0)
    foreign = ["".join(rng.choices("абвгдежзиклмн", k=7)) for _ in range(500)]
    assert transformer.transform([" ", *foreign]).any(axis=1).mean() < 0.02
    assert "such as ' '" not in caplog.text
    word = sentences[0][0]
    alone, with_foreign, misspelt = transformer.transform([word, f"{word} привет", f"{word}z"])
    assert np.array_equal(with_foreign, alone)
    assert misspelt.any()


def test_a_classifier_keeps_the_weights_that_it_learnt(labelled, tmp_path):
    texts, labels = labelled
    classifier = w2v.Classifier().fit(texts, labels)
    classifier.save(tmp_path / "a.w2v")
    plain = SentenceVectors(classifier, weighting="mean").fit_transform(texts[:5])
    for given in classifier, tmp_path / "a.w2v":
        assert np.array_equal(SentenceVectors(given).fit_transform(texts[:5]), plain)
