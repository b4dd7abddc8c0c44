"""`w2v.fasttext` and `w2v fasttext`, against the original package, with files going both ways."""

import gzip
import inspect
import io
import os
import pickle
import subprocess
import sys
from itertools import zip_longest

import numpy as np
import pytest

import w2v
import w2v.fasttext as ours
from w2v.fasttext.arguments import SETTINGS, Args, values_of

pytest.importorskip("fasttext_pybind")  # without the original, the name `fasttext` would import this folder
theirs = pytest.importorskip("fasttext")

SMALL = {"dim": 11, "bucket": 700, "minn": 2, "maxn": 4, "thread": 1, "verbose": 0}
ODD = ["", " ", "日本語 é", "😀", "a", "</s>x", "__label__a __label__zz b"]


def train_theirs(function, path, quantize=None, **args):
    """In a process whose fresh memory is cleared, as the original leaves part of its matrix unset."""
    shrink = f"m.quantize(**{quantize}); " if quantize else ""
    code = f"m = fasttext.{function}(**{args}); {shrink}m.save_model({str(path)!r})"
    subprocess.run(
        [sys.executable, "-c", f"import fasttext; {code}"], check=True, env=os.environ | {"MALLOC_PERTURB_": "255"}
    )


def assert_alike(a, b, texts):
    assert (a.words, a.labels, a.is_quantized()) == (b.words, b.labels, b.is_quantized())
    for word in [*a.words[:20], "unseen", "né", "😀", "", "</s>"]:
        np.testing.assert_allclose(a[word], b[word], atol=1e-5)
        pieces, rows = a.get_subwords(word)
        their_pieces, their_rows = b.get_subwords(word)
        assert (pieces, rows.tolist()) == (their_pieces, their_rows.tolist())
        assert a.get_word_id(word) == b.get_word_id(word)
    for text in texts:
        np.testing.assert_allclose(a.get_sentence_vector(text), b.get_sentence_vector(text), atol=1e-5)
    np.testing.assert_allclose(a.get_input_vector(len(a.words) + 3), b.get_input_vector(len(a.words) + 3), atol=1e-6)
    for ask in lambda m: m.get_nearest_neighbors("unseen", 3), lambda m: m.get_analogies("one", "two", a.words[-1], 3):
        assert ask(a) == [(pytest.approx(score, abs=1e-4), word) for score, word in ask(b)]
    if not a.is_quantized():
        assert np.array_equal(a.get_input_matrix(), b.get_input_matrix())
        assert np.array_equal(a.get_output_matrix(), b.get_output_matrix())


@pytest.mark.parametrize("quantize", [None, {"dsub": 3}, {"cutoff": 400, "qnorm": True, "retrain": True}], ids=str)
@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
@pytest.mark.parametrize("author", ["ours", "theirs"])
def test_classifiers_go_both_ways(author, loss, quantize, labelled_file, labelled, tmp_path):
    args = SMALL | {"input": str(labelled_file), "loss": loss, "wordNgrams": 3, "lr": 0.5}
    path = str(tmp_path / "a.bin")
    if quantize:
        quantize = quantize | {"input": args["input"]}
    if author == "theirs":
        train_theirs("train_supervised", path, quantize, **args)
        a = ours.load_model(path)
    else:
        a = ours.train_supervised(**args)
        if quantize:
            a.quantize(**quantize)
        a.save_model(path)
    b = theirs.load_model(path)
    texts = ODD + labelled[0][:60]

    assert_alike(a, b, texts)
    assert a.predict(texts)[0] == b.predict(texts)[0]
    for k, threshold in (1, 0.0), (3, 0.1), (-1, 0.0):
        for x, y in zip(a.predict(texts, k, threshold)[1], b.predict(texts, k, threshold)[1], strict=True):
            # The tree leaves out a label under 0.00001, so rounding decides about one that is just there.
            differences = np.abs([p - q for p, q in zip_longest(x, y, fillvalue=0)] + [0])
            assert len(x) == len(y) or loss == "hs"
            assert differences.max() < (0.008 if loss in ("ns", "ova") else 1e-4)  # one step of its sigmoid
            assert np.median(differences) < 1e-4
    assert a.predict(texts[-1])[0] == tuple(b.predict(texts[-1:])[0][0])
    assert a.test(args["input"]) == pytest.approx(b.test(args["input"]), abs=1e-3)
    assert a.test(args["input"])[1] > 0.85


@pytest.fixture(scope="module")
def pair(labelled_file, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("model") / "a.bin")
    ours.train_supervised(str(labelled_file), epoch=2, **SMALL).save_model(path)
    return ours.load_model(path), theirs.load_model(path), path


def test_the_whole_interface_is_there(pair):
    assert {name for name in dir(pair[1]) if not name.startswith("_")} <= set(dir(pair[0]))
    for mine, original in (pair[0].f, pair[1].f), (pair[0].f.getArgs(), pair[1].f.getArgs()):
        assert {name for name in dir(original) if not name.startswith("_")} <= set(dir(mine))
    assert ours.tokenize("a b\tc\n\nd\0e\xa0f") == theirs.tokenize("a b\tc\n\nd\0e\xa0f")
    assert pair[0].get_line(ODD) == pair[1].get_line(ODD)
    assert pair[0].get_labels(include_freq=True)[1].tolist() == pair[1].get_labels(include_freq=True)[1].tolist()
    assert pair[0].get_subword_id("<né") == pair[1].get_subword_id("<né")
    assert pickle.loads(pickle.dumps(pair[0])).predict("a")[0] == pair[0].predict("a")[0]
    with pytest.raises(ValueError, match="one line"):
        pair[0].predict(["a\nb"])
    with pytest.raises(TypeError, match="unexpected keyword"):
        ours.train_supervised("a", epochs=3)


def test_meters(pair, labelled_file):
    a, b, _ = pair
    path = str(labelled_file)
    for label, figures in b.test_label(path, 2, 0.1).items():
        assert a.test_label(path, 2, 0.1)[label] == pytest.approx(figures, nan_ok=True, abs=2e-3)
    mine = a.get_meter(path, 2)
    meter = b.get_meter(path, 2)
    scored = np.transpose(meter.m.scoreVsTrue(b.get_label_id("__label__a")))
    np.testing.assert_allclose(mine.score_vs_true("__label__a")[0], scored[0], atol=1e-5)
    assert mine.score_vs_true("__label__a")[1].sum() == scored[1].sum()
    for label in None, "__label__a":
        assert mine.precision_at_recall(0.5, label) == pytest.approx(meter.precision_at_recall(0.5, label), abs=2e-3)
        assert mine.recall_at_precision(0.6, label) == pytest.approx(meter.recall_at_precision(0.6, label), abs=2e-3)


@pytest.mark.parametrize(("model", "loss"), [("skipgram", "ns"), ("cbow", "hs")])
@pytest.mark.parametrize("author", ["ours", "theirs", "ours, quantised"])
def test_word_vectors_go_both_ways(author, model, loss, text_file, labelled, purity, tmp_path):
    args = SMALL | {"input": str(text_file), "model": model, "loss": loss, "t": 1}
    path = str(tmp_path / "a.bin")
    if author == "theirs":
        train_theirs("train_unsupervised", path, **args)
        a = ours.load_model(path)
    else:
        a = ours.train_unsupervised(**args)
        if "quantised" in author:
            a.quantize(args["input"], cutoff=400, retrain=True, qnorm=True)
        a.save_model(path)
    assert_alike(a, theirs.load_model(path), ODD + labelled[0][:9])
    assert purity(w2v.load(path, mmap="r").wv) > 0.9
    assert w2v.load(path).train(corpus_file=text_file, total_words=1, epochs=1)[1] > 20_000


def test_another_label_prefix(labelled_file, tmp_path):
    (tmp_path / "a.txt").write_text(labelled_file.read_text("utf-8").replace("__label__", "#"), "utf-8")
    trained = ours.train_supervised(tmp_path / "a.txt", label="#", lr=0.5, **SMALL)
    trained.save_model(tmp_path / "a.bin")
    assert ours.load_model(tmp_path / "a.bin").test(tmp_path / "a.txt") == trained.test(tmp_path / "a.txt")
    assert "#a" in trained.labels


def test_reducing_and_downloading(pair, labelled_file, tmp_path, monkeypatch):
    reduced = ours.util.reduce_model(ours.load_model(pair[2]), 8)
    assert reduced.get_dimension() == len(reduced["a"]) == 8
    assert reduced.test(labelled_file)[1] > pair[0].test(labelled_file)[1] - 0.05
    with open(pair[2], "rb") as model:
        (tmp_path / "cc.en.300.bin.gz").write_bytes(gzip.compress(model.read()))
    monkeypatch.setattr(ours.util, "DOWNLOADS", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert ours.load_model(ours.util.download_model("en")).words == pair[0].words


def test_the_command_line(run, labelled_file, labelled, monkeypatch, tmp_path):
    def ask(text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return run("fasttext", *arguments).splitlines()

    flags = ["-dim", 4, "-lr", 0.5, "-saveOutput", "-verbose", 0]
    run("fasttext", "supervised", "-input", labelled_file, "-output", "m", *flags)
    run("fasttext", "quantize", "-input", labelled_file, "-output", "m", "-qnorm", "-cutoff", 300, "-retrain")
    model = theirs.load_model("m.ftz")
    _, precision, recall = model.test(str(labelled_file), 2)
    assert ask("", "test", "m.ftz", labelled_file, 2) == ["N\t3000", f"P@2\t{precision:.3g}", f"R@2\t{recall:.3g}"]
    by_label = ask("", "test-label", "m.bin", labelled_file, -1, 2)
    assert by_label[0].startswith("F1-Score : 0.000000  Precision : --------")
    their_labels, _ = model.predict([labelled[0][0], ""])
    assert ask(f"{labelled[0][0]}\n\n", "predict", "m.ftz", "-") == [labels[0] for labels in their_labels]
    assert len(ask("a\n", "predict-prob", "m.bin", "-", -1)[0].split()) == 18
    assert ask("x y", "print-word-vectors", "m.bin") == ["x 0 0 0 0 ", "y 0 0 0 0 "]
    assert ask("x\n", "print-sentence-vectors", "m.bin")[0] == ask("", "print-ngrams", "m.bin", "</s>")[0][5:]
    assert len(ask(model.words[1], "nn", "m.bin", 3)) == 4
    assert len(ask(" ".join(model.words[:3]), "analogies", "m.bin", 3)) == 5
    assert ask("", "dump", "m.bin", "args")[6:9] == ["loss softmax", "model sup", "bucket 0"]
    assert ask("", "dump", "m.bin", "dict")[1] == "</s> 3000 word"
    assert w2v.load(tmp_path / "m.output").vectors.shape == (9, 4)


def test_names_and_defaults_are_the_originals(pair):
    parameters = inspect.signature(ours.train_unsupervised).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items() if name != "input"}
    assert defaults == ours.FastText.unsupervised_default
    for name in defaults.keys() - {"thread"}:
        assert defaults[name] == theirs.FastText.unsupervised_default[name]
    for name in SETTINGS.keys() - {"loss"}:
        assert values_of(Args())[name] == SETTINGS[name].default


def test_other_spellings_of_arguments(labelled_file):
    model = ours.train_supervised(labelled_file, word_ngrams=2, min_count=3, epoch=0, **SMALL)
    assert (model.wordNgrams, model.minCount, model.lr) == (2, 3, 0.1)
    with pytest.raises(TypeError, match="multiple values"):
        ours.train_supervised(labelled_file, min_count=3, minCount=3)


def test_autotune_leaves_given_arguments_alone(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("__label__a oak\n__label__b cod\n" * 9)
    given = {"lr": 0.1, "epoch": 5, "wordNgrams": 1}
    model = ours.train_supervised(path, autotuneValidationFile=path, autotuneDuration=20, **given, **SMALL)
    assert (model.lr, model.epoch, model.dim) == (0.1, 5, 11)


def test_divergence_is_a_runtime_error(labelled_file):
    with pytest.raises(RuntimeError, match="diverged"):
        ours.train_supervised(labelled_file, lr=1000, **SMALL)


def test_a_table_is_not_a_list_of_texts(pair):
    with pytest.raises(TypeError, match="one column"):
        pair[0].predict({"text": ["oak"]})
