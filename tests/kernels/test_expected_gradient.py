"""A whole epoch at a tiny rate moves the weights by word2vec's expected gradient, written out here pair by pair."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from w2v import FastText, Word2Vec
from w2v.training.plan import Plan

WORDS = ["apple", "apply", "ample", "maple", "b", "café", "日本語"]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def path(tree, word):
    link, n = tree[word], (len(tree) + 1) // 2
    while link >= 0:
        yield link // 2, link % 2
        link = tree[n + link // 2]


def examples(model, sentences):
    """The expected number of times that each tuple of input words predicts each word."""
    found = Counter()
    radii = range(1, model.window + 1) if model.shrink_windows and not model.structured else [model.window]
    for sentence, times in Counter(map(tuple, sentences)).items():
        words = [model.wv.key_to_index[word] for word in sentence if word in model.wv.key_to_index]
        for i, word in enumerate(words):
            for radius in radii:
                offsets = [*range(-radius, 0)] * (model.context != "right") + [*range(1, radius + 1)] * (
                    model.context != "left"
                )
                window = tuple((words[i + offset], offset) for offset in offsets if 0 <= i + offset < len(words))
                if not model.position_weights and not model.sg:
                    window = tuple(sorted((other, 0) for other, _ in window))
                targets = [
                    other * len(offsets) + offsets.index(at) if model.structured else other for other, at in window
                ]
                for example in [(((word, 0),), target) for target in targets] if model.sg else [(window, word)]:
                    found[example] += times / len(radii) * bool(window)
    return +found


def reference(model, sentences, weights):
    changes, total = defaultdict(lambda: 0.0), 0.0
    draws = model.wv.expandos["count"] ** model.ns_exponent
    draws = np.repeat(draws, len(weights.get("syn1neg", draws)) // len(draws))
    factors = weights.get("position_vectors", np.ones((2 * model.window + 1, 1)))
    buckets = getattr(model.wv, "buckets_word", defaultdict(list))
    for (inputs, word), times in examples(model, sentences).items():
        rows = [
            (row, model.window + at) for i, at in inputs for row in [("words", i)] + [("ngrams", b) for b in buckets[i]]
        ]
        mean = model.sg or model.cbow_mean
        hidden = sum(weights[name][i] * factors[at] for (name, i), at in rows) / (len(rows) if mean else 1)
        cells = [("syn1", node, branch, 1) for node, branch in path(model.tree, word)] if model.hs else []
        if model.negative:
            cells += [("syn1neg", word, 1, 1)]
            cells += [("syn1neg", i, 0, model.negative * p) for i, p in enumerate(draws / draws.sum()) if i != word]
        back = 0
        for name, i, label, weight in cells:
            probability = sigmoid(weights[name][i] @ hidden)
            total -= times * weight * np.log(probability if label else 1 - probability)
            changes[name, i] += times * weight * (label - probability) * hidden
            back += times * weight * (label - probability) * weights[name][i]
        for (name, i), at in rows:
            changes[name, i] += back * factors[at] / (1 if mean else len(rows))
            changes["position_vectors", at] += back * weights[name][i] / (len(rows) if mean else 1)
    return changes, total


def matrices(model):
    wv = model.wv
    inputs = (
        {"words": wv.vectors_vocab, "ngrams": wv.vectors_ngrams} if hasattr(wv, "bucket") else {"words": wv.vectors}
    )
    return inputs | {
        name: getattr(model, name) for name in ("syn1", "syn1neg", "position_vectors") if hasattr(model, name)
    }


def check(sentences, subwords, tolerance, rate, repeats=1, counts=None, **settings):
    settings = {"vector_size": 7, "window": 3, "min_count": 2, "sample": 0, "workers": 1} | settings
    model = FastText(bucket=40, **settings) if subwords else Word2Vec(**settings)
    if counts:
        model.build_vocab_from_freq(counts)
    else:
        model.build_vocab(sentences)
    for matrix in matrices(model).values():
        scale = 0.3 if model.sg or model.cbow_mean else 0.05
        matrix[:] = np.random.default_rng(len(matrix)).normal(0, scale / model.vector_size**0.25, matrix.shape)
    used = [
        i
        for i in range(2 * model.window + 1)
        if {"left": i < model.window, "right": i > model.window}.get(model.context, i != model.window)
    ]
    if model.position_weights:
        model.position_vectors[used] /= np.sqrt((model.position_vectors[used] ** 2).mean(axis=0))
    before = {name: matrix.astype(float) for name, matrix in matrices(model).items()}
    changes, loss = reference(model, sentences, before)

    moved, measured = dict.fromkeys(before, 0), 0
    for _ in range(repeats):
        model.train(sentences, total_examples=1, epochs=1, start_alpha=rate, end_alpha=rate, compute_loss=True)
        measured += model.get_latest_training_loss() / repeats
        for name, matrix in matrices(model).items():
            moved[name] += (matrix - before[name]) / rate / repeats
            matrix[:] = before[name]

    for name, matrix in moved.items():
        expected = np.array([changes[name, i] + np.zeros(model.vector_size) for i in range(len(matrix))])
        if name == "position_vectors":  # they move more slowly, and keep their root mean square
            expected[used] -= before[name][used] * (before[name] * expected)[used].mean(axis=0)
            expected *= Plan.position_rate
        error = matrix - expected
        assert np.linalg.norm(error) < tolerance * np.linalg.norm(expected), name
    assert measured == pytest.approx(loss, rel=tolerance / 4)


def random_sentences(lengths):
    rng = np.random.default_rng(1)
    return [rng.choice(WORDS, n, p=[0.3, 0.2, 0.15, 0.15, 0.1, 0.05, 0.05]).tolist() for n in lengths]


@pytest.mark.parametrize("dim", [1, 7, 100, 300])
@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize(("sg", "cbow_mean"), [(1, 1), (0, 1), (0, 0)])
def test_every_model_where_nothing_is_random(build, sg, cbow_mean, subwords, dim):
    sentences = [*random_sentences([1, 2, 9, 3, 1, 1, 14, 5]), ["apple", "unknown", "b"]]
    settings = {"sg": sg, "cbow_mean": cbow_mean, "hs": 1, "negative": 0, "shrink_windows": False, "vector_size": dim}
    check(sentences, subwords, 0.02, 3e-5 if sg or cbow_mean else 3e-4, **settings)


@pytest.mark.unchecked
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(
    ("subwords", "hs", "negative", "window"), [(False, 0, 5, 3), (True, 0, 5, 3), (True, 1, 1, 2), (False, 0, 12, 20)]
)
def test_random_windows_and_negatives(build, sg, subwords, hs, negative, window):
    sentences = random_sentences([2, 9, 3, 1, 24, 5, 7]) * 2
    np.random.default_rng(0).shuffle(sentences)
    rate = 1e-5 if sg else 4e-5
    check(sentences, subwords, 0.06, rate, repeats=500, sg=sg, hs=hs, negative=negative, window=window, ns_exponent=0.5)


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize("context", ["both", "left", "right"])
@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"position_weights": True, "vector_size": 120}], ids=str)
def test_sides_and_position_weights(build, settings, context, subwords, monkeypatch):
    monkeypatch.setattr(Plan, "position_rate", 200.0)  # so that float32 can show the change
    sentences = random_sentences([1, 2, 9, 3, 1, 14, 5])
    check(
        sentences,
        subwords,
        0.03,
        3e-5,
        hs=1,
        negative=0,
        shrink_windows=False,
        context=context,
        **settings,
    )


@pytest.mark.parametrize("sg", [0, 1])
def test_paths_that_agree_for_longer_than_a_code(build, sg):
    """Counts that grow as Fibonacci's numbers do make the deepest tree that there is."""
    counts = [2, 3]
    while len(counts) < 80:
        counts.append(counts[-1] + counts[-2])
    words = [f"w{i}" for i in range(len(counts))]
    rng = np.random.default_rng(2)
    sentences = [rng.choice(words[:25] + words[-3:], length).tolist() for length in (30, 2, 17)]

    counts = dict(zip(words, counts, strict=True))
    check(sentences, False, 0.02, 3e-5, counts=counts, sg=sg, hs=1, negative=0, shrink_windows=False)


@pytest.mark.parametrize("sg", [0, 1])
def test_words_that_keep_their_pooled_row_lose_no_update(build, sg, monkeypatch):
    patience = np.array([8, 5, 3, 2], np.uint8)
    monkeypatch.setattr("w2v.training.trainer.choose_patience", lambda *_: patience)
    sentences = random_sentences([1, 2, 9, 3, 1, 44, 5])
    check(sentences, True, 0.02, 3e-5, sg=sg, hs=1, negative=0, shrink_windows=False)


@pytest.mark.parametrize(("context", "window"), [("both", 2), ("both", 5), ("left", 3)])
def test_structured_skipgram(build, context, window):
    sentences = random_sentences([2, 9, 3, 1, 24, 5, 7]) * 20
    check(sentences, False, 0.08, 1e-5, repeats=200, sg=1, structured=True, context=context, window=window)


@pytest.mark.parametrize("workers", [1, 2, 3])
@pytest.mark.parametrize("sg", [0, 1])
def test_no_window_is_cut_or_repeated_at_the_edge_of_a_chunk(sg, workers, monkeypatch):
    """With zero node weights each decision costs log 2, so the loss counts the predictions exactly."""
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 64)
    sentences = [["a", "b"] * 50_000, ["a"], ["b", "a", "rare", "b"], ["b", "a"] * 5_000 + ["a"]]
    model = Word2Vec(sg=sg, hs=1, negative=0, sample=0, shrink_windows=False, window=7, workers=workers, min_count=2)
    model.build_vocab(sentences)
    model.wv.vectors[:] = 0

    model.train(sentences, total_examples=1, epochs=1, compute_loss=True)

    lengths = [100_000, 3, 10_001]
    predictions = sum(2 * max(n - d, 0) for n in lengths for d in range(1, 8)) if sg else sum(lengths)
    one = Word2Vec([["a", "b"]], sg=0, hs=1, negative=0, sample=0, min_count=1, epochs=1, compute_loss=True)
    assert model.get_latest_training_loss() / (one.get_latest_training_loss() / 2) == pytest.approx(predictions, abs=25)
