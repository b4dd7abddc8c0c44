"""Many threads, repeatable runs, corpora beyond the memory budget, and the inputs of graphs and recommenders."""

from collections import Counter
from functools import partial

import numpy as np
import pytest

import w2v
from w2v import FastText, Word2Vec
from w2v.corpus._encoder import tally
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import RARE
from w2v.corpus.sources import encode
from w2v.corpus.weighted import arranged
from w2v.threads import cpu_quota

SMALL = {"vector_size": 20, "sample": 0, "workers": 1}
KERNEL_MODELS = {
    "skipgram": partial(Word2Vec, sg=1),
    "cbow, both losses": partial(Word2Vec, hs=1),
    "subwords": partial(FastText, sg=1),
    "positions": partial(FastText, position_weights=True),
    "structured": partial(Word2Vec, sg=1, structured=True),
    "pairs": lambda corpus, sample, **more: w2v.PairModel([line[i : i + 2] for line in corpus for i in (0, 1)], **more),
}


@pytest.mark.parametrize("workers", [2, 4])
@pytest.mark.parametrize("model", KERNEL_MODELS)
def test_reproducible_runs_repeat_on_any_number_of_cores(model, workers, sentences, purity, monkeypatch):
    found = set()
    for cores in 1, 2, 8, 8:
        monkeypatch.setattr("w2v.threads.available_cores", lambda cores=cores: cores)
        wv = KERNEL_MODELS[model](sentences * 25, **SMALL | {"workers": workers}, epochs=1, reproducible=True).wv
        found.add(wv.vectors.tobytes())
    assert len(found) == 1
    assert purity(wv) > 0.97


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_a_reproducible_classifier_repeats(loss, labelled):
    texts, labels = labelled[0] * 5, labelled[1] * 5
    a, b = (
        w2v.Classifier(loss=loss, threads=4, reproducible=True, word_ngrams=2, lr=0.5).fit(texts, labels) for _ in "ab"
    )
    assert a.inputs_.tobytes() == b.inputs_.tobytes()
    assert a.score(texts, labels) > 0.97


@pytest.mark.parametrize("model", KERNEL_MODELS)
def test_every_model_learns_on_many_threads(model, sentences, purity, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 64)
    assert purity(KERNEL_MODELS[model](sentences * 25, **SMALL | {"workers": 8}, epochs=1).wv) > 0.97


@pytest.mark.parametrize("reproducible", [False, True])
def test_two_workers_do_not_set_the_top_of_the_tree_swinging(reproducible, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 2)
    random = np.random.default_rng(0)
    ids = (1000 ** random.random((20_000, 50))).astype(int) * 20 + random.integers(20, size=(20_000, 1))
    train = partial(Word2Vec, ids, sg=1, hs=1, negative=0, vector_size=32, alpha=0.1, min_alpha=0.1, epochs=2)
    one, two = (train(workers=workers, reproducible=reproducible).history[-1]["loss"] for workers in (1, 2))
    assert two == pytest.approx(one, rel=0.07)


@pytest.mark.parametrize(
    ("group", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        ("0::/outside", {"cpu.max": "300000 100000"}, 3),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 0.5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, float("inf")),
    ],
)
def test_container_quotas(group, files, quota, tmp_path):
    for name, text in (
        {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": group}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == quota


@pytest.fixture(scope="module")
def long_tail():
    """More tokens, and more distinct ones, than a megabyte holds."""
    return (300_000 ** np.random.default_rng(0).random((40_000, 15))).astype(np.int64)


@pytest.mark.parametrize("form", ["file", "lists", "array"])
def test_past_the_budget_counts_stay_exact_and_vectors_the_same(form, long_tail, tmp_path, monkeypatch):
    np.savetxt(tmp_path / "a", long_tail, "w%d")
    source = {"file": w2v.TextFiles(tmp_path / "a"), "lists": long_tail.tolist(), "array": long_tail}[form]
    expected = Word2Vec(source, epochs=1, **SMALL).wv
    monkeypatch.setenv("W2V_MEMORY_MB", "1")

    corpus = encode(source, 2, pruning=Pruning(5))
    counts = dict(zip(corpus.encoder.keys(np.arange(len(corpus.counts))), corpus.counts.tolist(), strict=True))
    assert counts.pop(RARE) == 0
    exact = Counter(long_tail.ravel().tolist())
    assert counts == {f"w{key}" if form == "file" else key: count for key, count in exact.items() if count >= 5}
    assert isinstance(corpus.tokens.base, np.memmap)
    found = Word2Vec(source, epochs=1, **SMALL).wv
    assert found.index_to_key == expected.index_to_key
    assert np.array_equal(found.vectors, expected.vectors)
    with pytest.raises(ValueError, match="rarer than 5"):
        Word2Vec(corpus, min_count=2)


def test_counts_past_32_bits(sentences, tmp_path):
    counts = np.array([2**32 - 1])
    tally(np.zeros(3, np.uint32), counts, 0)
    assert counts[0] == 2**32 + 2
    model = Word2Vec(hs=1, vector_size=8)
    model.build_vocab_from_freq({word: count << 33 for word, count in Counter(sentences[0] + sentences[1]).items()})
    assert model.train(sentences, total_words=1 << 40, epochs=1)[0] > 0
    model.save(tmp_path / "a")
    assert w2v.load(tmp_path / "a").wv.expandos["count"].min() == 1 << 33


@pytest.mark.parametrize("model", ["skipgram", "glove", "lsa"])
def test_an_encoded_corpus_stands_in_for_its_text(run, model, text_file, tmp_path):
    run("encode", text_file, "-o", "corpus.w2v")
    for source, output in (text_file, "a.vec"), ("corpus.w2v", "b.vec"):
        run("train", source, "-o", output, "--model", model, "--threads", 1, "--dim", 8)
    assert (tmp_path / "a.vec").read_bytes() == (tmp_path / "b.vec").read_bytes()


def test_a_window_over_the_whole_basket(sentences):
    whole, wide = (
        Word2Vec(sentences, sg=1, window=w, shrink_windows=w == "all", compute_loss=True, **SMALL) for w in ("all", 14)
    )
    assert whole.history[-1]["loss"] == pytest.approx(wide.history[-1]["loss"], rel=0.01)
    assert whole.get_latest_training_loss() == pytest.approx(wide.get_latest_training_loss(), rel=0.01)


@pytest.mark.parametrize(("context", "step"), [("right", 1), ("left", -1)])
def test_one_sided_windows_learn_the_direction(context, step):
    walks = (np.random.default_rng(0).integers(30, size=(2000, 1)) + np.arange(8)) % 30
    model = Word2Vec(walks, sg=1, window=1, context=context, **SMALL)
    assert all(model.output_vectors.similar_by_vector(model.wv[i], 1)[0][0] == (i + step) % 30 for i in range(30))


def test_weights_count_sentences_that_often(run, tmp_path):
    corpus = w2v.Weighted([["a", "b"], [], ["c", "d"], ["e", "f"], ["g", "h"]], [3, 9, 0.25, 0, 1])
    encoded = encode(corpus, 1)
    dealt = Counter(line[0] for epoch in range(400) for line in arranged(encoded, [1, epoch]))
    assert dealt == {"a": 1200, "c": pytest.approx(100, abs=25), "g": 400}
    model = Word2Vec(corpus, min_count=1, **SMALL)
    assert dict(zip(model.wv.index_to_key, model.wv.expandos["count"], strict=True)) == {"a": 3, "b": 3, "g": 1, "h": 1}
    (tmp_path / "a.txt").write_text("a b\n\nc d\n")
    (tmp_path / "weights.txt").write_text("50\n2\n")
    for model in ["cbow", "--sample", 0], ["pairs"]:
        run("train", "a.txt", "-o", "a.w2v", "--model", *model, "--weights", "weights.txt")
        assert w2v.load("a.w2v").wv.get_vecattr("a", "count") == 50
    with pytest.raises(ValueError, match="2 sentences but 1 weights"):
        Word2Vec(w2v.Weighted([["a"], ["b"]], [1]))


def test_shuffling_deals_whole_sentences_anew(sentences, purity):
    a, b = (list(arranged(encode(sentences, 1), [1, epoch])) for epoch in (0, 1))
    assert a != b
    assert sorted(a) == sorted(b) == sorted(sentences)
    assert purity(Word2Vec(sorted(sentences), shuffle=True, **SMALL).wv) > 0.97


def test_explicit_pairs(tmp_path):
    rng = np.random.default_rng(0)
    users = rng.integers(40, size=20_000)
    pairs = np.column_stack([users, users % 4 + 4 * rng.integers(5, size=len(users))])
    w2v.PairModel(pairs, vector_size=8, validation=pairs[:500]).save(tmp_path / "a")
    model = w2v.load(tmp_path / "a")
    assert (len(model.wv), len(model.output_vectors)) == (40, 20)
    for user in range(40):
        assert {item % 4 for item, _ in model.output_vectors.similar_by_vector(model.wv[user], 5)} == {user % 4}
    assert model.held_out_loss(pairs[:500]) == pytest.approx(model.history[-1]["validation_loss"])
    with pytest.raises(ValueError, match="pair 2 has 3 parts"):
        w2v.PairModel([("a", "b"), ("a", "b", "c"), ("d",)])
