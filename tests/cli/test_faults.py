"""Runs that could finish and be wrong, or die and lose something."""

import gzip
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest

import w2v
from w2v import FastText, KeyedVectors, Word2Vec
from w2v.files import FormatError
from w2v.models.callbacks import CallbackAny2Vec
from w2v.threads import available_cores, thread_count
from w2v.training.epoch import DivergenceError
from w2v.workflows import train as recipes

SMALL = {"vector_size": 12, "workers": 1}
TEXT_MODELS = ["skipgram", "cbow", "structured", "glove", "ppmi-svd", "lsa", "brown", "random"]
train = partial(w2v.train, verbose=False)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def test_minus_one_workers_is_all_cores(sentences, purity):
    assert thread_count(-1) == available_cores()
    assert purity(Word2Vec(sentences, workers=-1, sample=0).wv) > 0.97


@pytest.mark.parametrize("model", ["auto", *TEXT_MODELS])
def test_a_generator_gives_the_lists_vectors(model, sentences):
    listed, generated = (train(corpus, model, **SMALL).wv for corpus in (sentences, (line for line in sentences)))
    assert np.array_equal(listed.vectors, generated.vectors)


@pytest.mark.parametrize("model", ["auto", "pairs", "one-hot", *TEXT_MODELS])
def test_strings_are_not_taken_for_sentences(model):
    with pytest.raises(TypeError, match="tokenise"):
        train(["hello world", "good day"], model, min_count=1)


class Breaks(CallbackAny2Vec):
    """As a corpus or as a callback, on its second use in training."""

    def __init__(self, sentences=()):
        self.sentences, self.uses = sentences, -1 if sentences else 0

    def on_epoch_begin(self, model):
        self.uses += 1
        if self.uses == 2:
            raise LookupError("the database went away")

    def __iter__(self):
        yield from self.sentences
        self.on_epoch_begin(None)


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("in_corpus", [True, False])
def test_an_error_in_the_second_pass_reaches_the_caller(kind, in_corpus, sentences):
    threads = threading.active_count()
    given = {"sentences": Breaks(sentences * 3)} if in_corpus else {"sentences": sentences * 3, "callbacks": [Breaks()]}
    with pytest.raises(LookupError, match="went away"):
        kind(**given, vector_size=12, workers=4, epochs=10**6)
    assert all(thread.name.startswith("w2v") for thread in threading.enumerate()[threads:])  # the idle helpers


@pytest.fixture(scope="module")
def zipf():
    """Walks among 3,000 nodes of very unequal frequency."""
    rng = np.random.default_rng(0)
    return 30 * rng.integers(100, size=(20_000, 1)) + (30 ** rng.random((20_000, 20))).astype(int)


@pytest.mark.parametrize("workers", [2, 4])
@pytest.mark.parametrize("sg", [0, 1])
def test_the_loss_does_not_depend_on_the_workers(sg, workers, zipf, sentences, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)
    for corpus in zipf, sentences * 10:
        one, many = (Word2Vec(corpus, sg=sg, vector_size=20, compute_loss=True, workers=n) for n in (1, workers))
        assert many.get_latest_training_loss() == pytest.approx(one.get_latest_training_loss(), rel=0.05)


def test_the_loss_still_grows_after_a_long_run(sentences):
    class Jump(CallbackAny2Vec):
        def on_train_begin(self, model):
            model.running_training_loss = 2.0**40

    short, long = (Word2Vec(sentences, compute_loss=True, callbacks=hooks, **SMALL) for hooks in ([], [Jump()]))
    assert long.get_latest_training_loss() - 2**40 == pytest.approx(short.get_latest_training_loss(), abs=0.01)


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_no_search_is_stale(kind, sentences):
    model = kind(sentences, **SMALL)
    wv, (a, b) = model.wv, model.wv.index_to_key[:2]
    wv.most_similar(a)
    wv[b] = wv[a] * 3
    assert wv.most_similar(a, topn=1) == [(b, pytest.approx(1))]
    model.train(sentences, total_examples=1, epochs=1)
    word, cosine = wv.most_similar(a)[0]
    assert cosine == pytest.approx(wv[a] @ wv[word] / np.linalg.norm(wv[a]) / np.linalg.norm(wv[word]), abs=1e-6)


@pytest.mark.parametrize("model", ["auto", *TEXT_MODELS])
def test_an_absent_integer_is_not_a_row(model, zipf, tmp_path):
    train(zipf[:300] + 1000, model, min_count=2, **SMALL, **{"clusters": 5} if model == "brown" else {}).save(
        tmp_path / "a"
    )
    wv = w2v.load(tmp_path / "a").wv
    assert 3 not in wv
    for ask in wv.__getitem__, wv.most_similar, wv.get_index:
        with pytest.raises(KeyError):
            ask(3)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("key", ["new york", "a\nb", "a\rb", "route 66", " a", "", "a\tb", "a\xa0b", "a\u2028b"])
def test_a_key_comes_back_or_is_refused_by_name(key, binary, tmp_path):
    vectors = KeyedVectors.from_arrays(["first", key], np.eye(2, dtype="f4"))
    try:
        vectors.save_word2vec_format(tmp_path / "a", binary=binary)
    except ValueError as error:
        assert repr(key) in str(error)
        assert not os.listdir(tmp_path)
    else:
        assert w2v.load(tmp_path / "a").index_to_key == ["first", key]


@pytest.mark.parametrize("model", ["skipgram", "cbow", "structured"])
@pytest.mark.parametrize("more", [[], ["--threads", 4, "--reproducible"]])
def test_overflow_is_never_saved(run, model, more, text_file):
    assert "diverged" in run("train", text_file, "-o", "a.w2v", "--model", model, "--lr", 200, *more, fails=True)
    assert not os.listdir()


def test_overflow_in_other_models(labelled, sentences):
    with pytest.raises(DivergenceError):
        w2v.Classifier(lr=1000, loss="ns").fit(*labelled)
    with pytest.raises(DivergenceError):
        w2v.PairModel([line[:2] for line in sentences], alpha=1000)


def test_a_diverged_model_cannot_be_saved(sentences, tmp_path):
    model = Word2Vec(alpha=500, sample=0, **SMALL)
    model.build_vocab(sentences)
    with pytest.raises(DivergenceError):
        model.train(sentences, total_examples=1, epochs=5)
    model.wv.vectors[5, 5] = np.nan
    for save in model.save, model.wv.save, model.wv.save_word2vec_format:
        with pytest.raises(ValueError, match="not finite"):
            save(tmp_path / "a")
    assert not os.listdir(tmp_path)


def test_a_pickle_cannot_claim_memory_or_time():
    doubling = []
    for _ in range(80):
        doubling = [doubling, doubling]
    for content in (
        pickle.dumps(doubling),
        b"\x80\x04]r\xff\xff\xff\x7f.",
        b"\x80\x05\x96" + (1 << 40).to_bytes(8, "little"),
    ):
        with pytest.raises(FormatError):
            Word2Vec.load(io.BytesIO(content))


SAVED_AS = {
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "blank": lambda text: b"\n" + text.replace(b"\n", b"  \n \n"),
    "unended": lambda text: text[:-1],
    "a.gz": gzip.compress,
}


@pytest.mark.parametrize("model", ["auto", "cbow", "glove", "lsa"])
def test_a_file_gives_the_same_bytes_however_it_was_saved(run, model, text_file, tmp_path):
    flags = "--model", model, "--threads", 1, "--seed", 1, "--dim", 8, *["--epochs", 1] * (model != "lsa")
    run("train", text_file, "-o", "clean.vec", *flags)
    for name, change in SAVED_AS.items():
        (tmp_path / name).write_bytes(change(text_file.read_bytes()))
        run("train", name, "-o", "other.vec", *flags)
        assert (tmp_path / "other.vec").read_bytes() == (tmp_path / "clean.vec").read_bytes(), name


@posix_only
@pytest.mark.parametrize("name", ["a.vec", "a.w2v", "a.bin.gz"])
def test_a_full_disk_leaves_the_earlier_output(name, text_file, tmp_path):
    import resource

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    (tmp_path / name).write_text("earlier")
    command = [sys.executable, "-B", "-m", "w2v", "train", text_file, "-o", tmp_path / name, "--model", "cbow", "-q"]
    ended = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_files)
    assert ended.stderr == f"w2v: error: {tmp_path / name}: File too large\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@posix_only
def test_a_signal_ends_a_call_that_would_never_return(tmp_path):
    code = """if True:
        import hashlib, sys
        from w2v.cli import signals
        from w2v.files import writing
        signals.stop_promptly()
        with writing(sys.argv[1]):
            print(flush=True)
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
    """
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "a"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not os.listdir(tmp_path)


def test_each_model_refuses_settings_that_it_would_ignore():
    for name in recipes.OTHER_MODELS:
        with pytest.raises(ValueError, match=f"hs does not apply to the model {name}"):
            train([["a"]], name, hs=1)
