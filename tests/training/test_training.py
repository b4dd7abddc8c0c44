"""What training promises, for every model and loss."""

import threading

import numpy as np
import pytest

from w2v import FastText, Word2Vec
from w2v.models.callbacks import CallbackAny2Vec
from w2v.training.epoch import DivergenceError
from w2v.training.run import UntrainedWarning

SMALL = {"vector_size": 20, "sample": 0, "workers": 1}
LOSSES = {"negative": {}, "tree": {"hs": 1, "negative": 0}, "both": {"hs": 1}}
ARCHITECTURES = {"skipgram": {"sg": 1}, "cbow": {}, "cbow-sum": {"cbow_mean": 0}}
both_classes = pytest.mark.parametrize("kind", [Word2Vec, FastText])
cbow_and_skipgram = pytest.mark.parametrize("sg", [0, 1])


def train_on(model, corpus, epochs=2, **options):
    return model.train(corpus, total_examples=1, epochs=epochs, **options)


@both_classes
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_planted_clusters_are_found(build, kind, architecture, loss, sentences, purity):
    model = kind(sentences, epochs=15, **SMALL, **ARCHITECTURES[architecture], **LOSSES[loss])
    assert purity(model.wv) > 0.97


@pytest.mark.parametrize("workers", [2, 16, 64])
@pytest.mark.parametrize("loss", ["negative", "tree"])
@cbow_and_skipgram
def test_many_threads_on_a_tiny_vocabulary(sg, loss, workers, sentences, corpus_for, purity, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 64)
    corpus = corpus_for(workers)
    settings = {"vector_size": 20, "sample": 0, "sg": sg, "epochs": 1, **LOSSES[loss]}
    one = Word2Vec(corpus, workers=1, **settings)
    many = Word2Vec(corpus, workers=workers, **settings)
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
@cbow_and_skipgram
def test_unusual_settings_learn(sg, settings, sentences, purity):
    model = Word2Vec(sentences, sg=sg, **SMALL, **settings)
    assert purity(model.wv) > 0.97


@cbow_and_skipgram
def test_baskets_of_three(sg, sentences, purity):
    baskets = [sentence[:3] for sentence in sentences]
    model = Word2Vec(baskets, sg=sg, epochs=30, ns_exponent=-0.5, **SMALL)
    assert purity(model.wv) > 0.97


def test_a_window_over_the_whole_basket(sentences):
    longest = max(map(len, sentences))
    whole = Word2Vec(sentences, sg=1, window="all", shrink_windows=True, compute_loss=True, **SMALL)
    wide = Word2Vec(sentences, sg=1, window=longest, shrink_windows=False, compute_loss=True, **SMALL)
    assert whole.history[-1]["loss"] == pytest.approx(wide.history[-1]["loss"], rel=0.01)
    assert whole.get_latest_training_loss() == pytest.approx(wide.get_latest_training_loss(), rel=0.01)


@pytest.mark.parametrize(("context", "step"), [("right", 1), ("left", -1)])
def test_one_sided_windows_learn_the_direction(context, step):
    ring_size = 30
    starts = np.random.default_rng(0).integers(ring_size, size=(2000, 1))
    walks = (starts + np.arange(8)) % ring_size
    model = Word2Vec(walks, sg=1, window=1, context=context, **SMALL)
    for node in range(ring_size):
        predicted, _ = model.output_vectors.similar_by_vector(model.wv[node], 1)[0]
        assert predicted == (node + step) % ring_size


@both_classes
@cbow_and_skipgram
def test_one_thread_and_a_seed_give_the_same_bytes(build, kind, sg, sentences):
    settings = {"sg": sg, "hs": 1, "workers": 1, "epochs": 2}
    first = kind(sentences, seed=3, **settings).wv.vectors
    same_seed = kind(sentences, seed=3, **settings).wv.vectors
    other_seed = kind(sentences, seed=4, **settings).wv.vectors
    assert same_seed.tobytes() == first.tobytes()
    assert other_seed.tobytes() != first.tobytes()
    assert first.flags.c_contiguous


@both_classes
@cbow_and_skipgram
def test_every_word_of_a_long_sentence_is_trained(kind, sg):
    sentence = [str(position) for position in range(15_000)]
    model = kind(sg=sg, min_count=1, vector_size=8, sample=0, workers=-1)
    model.build_vocab([sentence])
    before = model.wv.vectors.copy()

    tokens_kept, tokens_read = train_on(model, [sentence], epochs=2)

    assert tokens_kept == tokens_read == 2 * len(sentence)
    row_changed = (model.wv.vectors != before).any(axis=1)
    assert row_changed.all()
    assert model.syn1neg.any(axis=1).all()


@cbow_and_skipgram
def test_windows_never_cross_a_sentence_edge(sg, sentences):
    corpus = []
    for sentence in sentences:
        corpus += [sentence, ["alone"]]
    model = Word2Vec(sg=sg, **SMALL)
    model.build_vocab(corpus)
    before = model.wv["alone"].copy()
    train_on(model, corpus)
    assert np.array_equal(model.wv["alone"], before)


def test_training_nothing_is_not_silent():
    with pytest.warns(UntrainedWarning):
        Word2Vec([["a"], ["b"]], min_count=1)
    with pytest.raises(RuntimeError, match="vocabulary is empty"):
        Word2Vec([["a", "b"]])


@both_classes
@cbow_and_skipgram
def test_overflow_stops_training(kind, sg, sentences):
    with pytest.raises(DivergenceError, match="learning rate"):
        kind(sentences, sg=sg, alpha=100, **SMALL)


class Recorder(CallbackAny2Vec):
    """Keeps the order of the calls, and what the model held after each epoch."""

    def __init__(self):
        self.events = []
        self.total_losses = []
        self.latest_vectors = None

    def on_train_begin(self, model):
        self.events.append("train begin")

    def on_epoch_begin(self, model):
        self.events.append("epoch begin")

    def on_epoch_end(self, model):
        self.events.append("epoch end")
        self.total_losses.append(model.get_latest_training_loss())
        self.latest_vectors = model.wv.vectors.copy()

    def on_train_end(self, model):
        self.events.append("train end")


@both_classes
def test_callbacks_see_a_whole_model_and_change_nothing(kind, sentences):
    recorder = Recorder()
    model = kind(callbacks=[recorder], compute_loss=True, **SMALL)
    model.build_vocab(sentences)
    train_on(model, sentences, epochs=3)

    epoch_events = ["epoch begin", "epoch end"]
    assert recorder.events == ["train begin", *epoch_events * 3, "train end"]
    first_loss, second_loss, third_loss = np.diff(recorder.total_losses, prepend=0)
    assert first_loss > second_loss > third_loss
    unwatched = kind(sentences, epochs=3, **SMALL)
    assert np.array_equal(recorder.latest_vectors, unwatched.wv.vectors)


def test_an_exception_reaches_the_caller_and_leaves_a_whole_model(sentences):
    def interrupt(epochs_done, tokens):
        raise KeyboardInterrupt

    threads_before = set(threading.enumerate())
    model = Word2Vec(vector_size=20, workers=4)
    model.build_vocab(sentences)
    vectors = model.wv.vectors

    with pytest.raises(KeyboardInterrupt):
        train_on(model, sentences * 10, epochs=10**6, progress=interrupt)

    assert set(threading.enumerate()) <= threads_before
    assert model.wv.vectors is vectors
    assert np.abs(vectors).min(axis=1).max() > 0


def as_doubles(array):
    return array.astype(np.float64)


def with_gaps_between_rows(array):
    width = array.shape[1]
    return np.tile(array, 2)[:, :width]


@pytest.mark.parametrize("convert", [np.asfortranarray, as_doubles, with_gaps_between_rows])
def test_any_array_can_be_swapped_in(convert, sentences):
    model = Word2Vec(**SMALL)
    model.build_vocab(sentences)
    converted = convert(model.wv.vectors)
    model.wv.vectors = converted
    train_on(model, sentences, epochs=2)
    expected = Word2Vec(sentences, epochs=2, **SMALL)
    assert np.array_equal(converted, expected.wv.vectors)


DAMAGE = {
    "too few input rows": lambda model: setattr(model.wv, "vectors", model.wv.vectors[:5]),
    "narrow output rows": lambda model: setattr(model, "syn1neg", model.syn1neg[:, :3]),
    "no rows for the tree": lambda model: setattr(model, "syn1", None),
    "too few locks": lambda model: setattr(model.wv, "vectors_lockf", np.zeros(3)),
    "a tree with a cycle": lambda model: model.tree.fill(0),
    "one array for inputs and outputs": lambda model: setattr(model, "syn1neg", model.wv.vectors),
    "a key without a row": lambda model: model.wv.index_to_key.append("extra"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_arrays_that_do_not_fit_never_reach_the_kernel(damage, sentences):
    model = Word2Vec(hs=1, **SMALL)
    model.build_vocab(sentences)
    DAMAGE[damage](model)
    with pytest.raises(ValueError, match=r"needs|give one|does not fit|counts|a row for each key|has no row"):
        train_on(model, sentences)
