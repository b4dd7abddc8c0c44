"""What training promises, for every model and loss."""

import threading

import numpy as np
import pytest

from w2v import FastText, KeyedVectors, Word2Vec, kernels
from w2v.models.callbacks import CallbackAny2Vec
from w2v.training.epoch import DivergenceError
from w2v.training.run import UntrainedWarning

SMALL = {"vector_size": 20, "sample": 0, "workers": 1}
LOSSES = {"negative": {}, "tree": {"hs": 1, "negative": 0}, "both": {"hs": 1}}
MODELS = {"skipgram": {"sg": 1}, "cbow": {}, "cbow-sum": {"cbow_mean": 0}}
both_classes = pytest.mark.parametrize("kind", [Word2Vec, FastText])


def train_on(model, corpus, epochs=2, **kwargs):
    return model.train(corpus, total_examples=1, epochs=epochs, **kwargs)


@both_classes
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("model", MODELS)
def test_planted_clusters_are_found(build, kind, model, loss, sentences, purity):
    assert purity(kind(sentences, **SMALL, **MODELS[model], **LOSSES[loss], epochs=15).wv) > 0.97


@pytest.mark.parametrize("workers", [2, 16, 64])
@pytest.mark.parametrize("loss", ["negative", "tree"])
@pytest.mark.parametrize("sg", [0, 1])
def test_many_threads_on_a_tiny_vocabulary(sg, loss, workers, sentences, purity, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 64)
    settings = {"vector_size": 20, "sample": 0, "sg": sg, "epochs": 1, **LOSSES[loss]}
    one, many = (Word2Vec(sentences * 80, workers=n, **settings) for n in (1, workers))
    assert purity(many.wv) > 0.97
    # A thread that the system holds up ends the run with a chunk at an early, high rate. A gentle epoch settles that.
    for model in one, many:
        model.workers = 1
        train_on(model, sentences, epochs=1, start_alpha=0.005)
    assert many.held_out_loss(sentences) == pytest.approx(one.held_out_loss(sentences), rel=0.03)


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 10**9},
        {"window": 1},
        {"negative": 1},
        {"negative": 200},
        {"window": 20, "negative": 25, "alpha": 0.1},
    ],
    ids=str,
)
@pytest.mark.parametrize("sg", [0, 1])
def test_unusual_settings_learn(sg, settings, sentences, purity):
    assert purity(Word2Vec(sentences, sg=sg, **SMALL, **settings).wv) > 0.97


@pytest.mark.parametrize("sg", [0, 1])
def test_baskets_of_three(sg, sentences, purity):
    assert purity(Word2Vec([line[:3] for line in sentences], sg=sg, epochs=30, ns_exponent=-0.5, **SMALL).wv) > 0.97


@both_classes
@pytest.mark.parametrize("sg", [0, 1])
def test_one_thread_and_a_seed_give_the_same_bytes(build, kind, sg, sentences):
    a, b, c = (kind(sentences, sg=sg, hs=1, seed=seed, workers=1, epochs=2).wv.vectors for seed in (3, 3, 4))
    assert a.tobytes() == b.tobytes() != c.tobytes()
    assert a.flags.c_contiguous
    assert a.dtype == np.float32


@pytest.mark.parametrize("dim", [1, 7, 100, 300])
@pytest.mark.parametrize("sg", [0, 1])
def test_builds_agree_to_rounding(build, sg, dim, sentences, monkeypatch):
    settings = {"sg": sg, "vector_size": dim, "hs": 1, "negative": 0, "workers": 1, "epochs": 1}
    vectors = Word2Vec(sentences, **settings).wv.vectors
    monkeypatch.setattr(kernels, "build", kernels.load("baseline"))
    np.testing.assert_allclose(vectors, Word2Vec(sentences, **settings).wv.vectors, atol=2e-3)


def test_a_build_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("W2V_SIMD", "avx9000")
    with pytest.raises(ValueError, match="can run only: baseline"):
        kernels.load()


@both_classes
@pytest.mark.parametrize("sg", [0, 1])
def test_every_word_of_a_long_sentence_is_trained(kind, sg):
    sentence = [str(i) for i in range(15_000)]
    model = kind(sg=sg, min_count=1, vector_size=8, sample=0, workers=-1)
    model.build_vocab([sentence])
    before = model.wv.vectors.copy()
    assert train_on(model, [sentence]) == (30_000, 30_000)
    assert (model.wv.vectors != before).any(axis=1).all()
    assert model.syn1neg.any(axis=1).all()


@pytest.mark.parametrize("sg", [0, 1])
def test_windows_never_cross_a_sentence_edge(sg, sentences):
    corpus = [line for sentence in sentences for line in (sentence, ["alone"])]
    model = Word2Vec(sg=sg, **SMALL)
    model.build_vocab(corpus)
    before = model.wv["alone"]
    train_on(model, corpus)
    assert np.array_equal(model.wv["alone"], before)


def test_training_nothing_is_not_silent():
    with pytest.warns(UntrainedWarning):
        Word2Vec([["a"], ["b"]], min_count=1)
    with pytest.raises(RuntimeError, match="vocabulary is empty"):
        Word2Vec([["a", "b"]])


@pytest.mark.parametrize(
    "setting",
    [
        *({name: 0} for name in ("vector_size", "window", "negative", "epochs", "workers", "alpha", "max_final_vocab")),
        *({"alpha": float("nan")}, {"sample": -1}, {"window": 2.5}, {"sg": 2}, {"seed": -1}, {"min_count": "5"}),
    ],
    ids=str,
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Word2Vec(**setting)


@both_classes
@pytest.mark.parametrize("sg", [0, 1])
def test_overflow_stops_training(kind, sg, sentences):
    with pytest.raises(DivergenceError, match="learning rate"):
        kind(sentences, sg=sg, alpha=100, **SMALL)


def test_a_model_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="lower the dimension"):
        Word2Vec([range(3_000_000)], min_count=1, vector_size=100_000)


class Recorder(CallbackAny2Vec):
    def __init__(self):
        self.events, self.losses = [], []

    def on_train_begin(self, model):
        self.events.append("(")

    def on_epoch_begin(self, model):
        self.events.append("<")

    def on_epoch_end(self, model):
        self.events.append(">")
        self.losses.append(model.get_latest_training_loss())
        self.last = model.wv.vectors.copy()

    def on_train_end(self, model):
        self.events.append(")")


@both_classes
def test_callbacks_see_a_whole_model_and_change_nothing(kind, sentences):
    recorder = Recorder()
    model = kind(callbacks=[recorder], compute_loss=True, **SMALL)
    model.build_vocab(sentences)
    train_on(model, sentences, epochs=3)
    assert "".join(recorder.events) == "(<><><>)"
    assert (np.diff([0, *recorder.losses], 2) < 0).all()
    assert np.array_equal(recorder.last, kind(sentences, epochs=3, **SMALL).wv.vectors)


def test_an_exception_reaches_the_caller_and_leaves_a_whole_model(sentences):
    def fail(*_):
        raise KeyboardInterrupt

    model, threads = Word2Vec(vector_size=20, workers=4), threading.active_count()
    model.build_vocab(sentences)
    vectors = model.wv.vectors
    with pytest.raises(KeyboardInterrupt):
        train_on(model, sentences * 10, epochs=10**6, progress=fail)
    assert threading.active_count() == threads
    assert model.wv.vectors is vectors
    assert np.abs(vectors).min(axis=1).max() > 0


@pytest.mark.parametrize("convert", [np.asfortranarray, lambda a: a.astype("f8"), lambda a: np.tile(a, 2)[:, :20]])
def test_any_array_can_be_swapped_in(convert, sentences):
    model = Word2Vec(**SMALL)
    model.build_vocab(sentences)
    mine = model.wv.vectors = convert(model.wv.vectors)
    train_on(model, sentences)
    assert np.array_equal(mine, Word2Vec(sentences, epochs=2, **SMALL).wv.vectors)


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: setattr(m.wv, "vectors", m.wv.vectors[:5]),
        lambda m: setattr(m, "syn1neg", m.syn1neg[:, :3]),
        lambda m: setattr(m, "syn1", None),
        lambda m: setattr(m.wv, "vectors_lockf", np.zeros(3)),
        lambda m: m.tree.fill(0),
        lambda m: setattr(m, "syn1neg", m.wv.vectors),
        lambda m: m.wv.index_to_key.append("extra"),
    ],
)
def test_arrays_that_do_not_fit_never_reach_the_kernel(damage, sentences):
    model = Word2Vec(hs=1, **SMALL)
    model.build_vocab(sentences)
    damage(model)
    with pytest.raises(ValueError, match=r"needs|give one|does not fit|counts|a row for each key|has no row"):
        train_on(model, sentences)


@both_classes
@pytest.mark.parametrize("loss", LOSSES)
def test_training_on_with_new_words(kind, loss, sentences, purity):
    first = [line for line in sentences if line[0][0] != "h"]
    model = kind(first, sg=1, **SMALL, **LOSSES[loss])
    keys, vectors = list(model.wv.index_to_key), model.wv.vectors.copy()
    outputs = {name: getattr(model, name).copy() for name in ("syn1", "syn1neg") if hasattr(model, name)}

    model.build_vocab(sentences, update=True)

    assert model.wv.index_to_key[:84] == keys
    assert np.array_equal(model.wv.vectors[:84], vectors)
    assert all(np.array_equal(getattr(model, name)[:84], rows) for name, rows in outputs.items())
    assert len(np.unique(model.wv.vectors, axis=0)) == 96
    train_on(model, sentences, epochs=5)
    assert purity(model.wv) > 0.97


@both_classes
@pytest.mark.parametrize("sg", [0, 1])
def test_starting_from_pretrained_vectors_and_freezing(kind, sg, sentences, tmp_path):
    frozen, free = sorted({word for line in sentences for word in line})[:2]
    given = KeyedVectors.from_arrays([frozen, free, "unseen"], np.random.default_rng(0).random((3, 20), "f4"))
    given.save_word2vec_format(tmp_path / "a.vec")

    model = kind(sg=sg, init=tmp_path / "a.vec", freeze=[frozen], **SMALL)
    model.build_vocab(sentences)
    assert np.array_equal(model.wv[given.index_to_key], given.vectors)
    train_on(model, sentences)

    assert len(model.wv) == 97
    assert np.array_equal(model.wv[frozen], given[frozen])
    assert not np.allclose(model.wv[free], given[free], atol=0.01)
    assert not model.syn1neg[model.wv.get_index("unseen")].any()
    if kind is FastText:
        model.wv.adjust_vectors()
        np.testing.assert_allclose(model.wv[frozen], given[frozen], atol=1e-5)
    assert np.array_equal(kind(sentences, init=given, freeze=True, **SMALL).wv[given.index_to_key], given.vectors)


def test_starting_from_a_subword_model_keeps_its_ngrams(sentences):
    first = FastText(sentences, **SMALL)
    second = FastText(init=first, seed=9, **SMALL)
    second.build_vocab([["brandnew"] * 5])
    unseen = first.wv.index_to_key[0] + "s"
    assert np.array_equal(second.wv[unseen], first.wv[unseen])


def test_locks_on_ngram_rows(sentences):
    model = FastText(bucket=500, **SMALL)
    model.build_vocab(sentences)
    model.wv.vectors_ngrams_lockf = (np.arange(500) % 2).astype("f4")
    before = model.wv.bucket_rows(np.arange(500))
    train_on(model, sentences)
    changed = (model.wv.vectors_ngrams != before).any(axis=1)
    assert not changed[::2].any()
    assert changed[1::2].mean() > 0.9


def test_subword_vectors(sentences):
    wv = FastText(sentences, sg=1, bucket=5000, **SMALL).wv
    word = wv.index_to_key[0]
    unseen, stored = wv[word + "s"], len(wv.stored_ngrams)
    assert wv.most_similar(word + "s", topn=1)[0][0][0] == word[0]
    assert stored < 2000
    rows = np.vstack([wv.vectors_vocab[0], wv.vectors_ngrams[wv.buckets_word[0]]])
    np.testing.assert_allclose(wv[word], rows.mean(axis=0), atol=1e-6)
    assert np.array_equal(wv[word + "s"], unseen)
