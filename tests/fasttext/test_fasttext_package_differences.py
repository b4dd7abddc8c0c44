"""Odd files, texts and arguments: where the original `fasttext` succeeds, `w2v.fasttext` gives its answers."""

import io
import random
import sys

import numpy as np
import pytest

import w2v.fasttext as ours

pytest.importorskip("fasttext_pybind")  # without the original, the name `fasttext` would import this folder
theirs = pytest.importorskip("fasttext")

# The original sets a tenth of its input matrix for each thread, and leaves the rest as it finds it.
TINY = {"dim": 4, "bucket": 60, "thread": 12, "verbose": 0}
WORDS = [
    b"oak",
    b"elm",
    b"caf\xe9",
    b"\xff\xfe",
    b"\xe2\x82",
    b"a\x80b",
    "né".encode(),
    b"x\xc2\xa0y",
    b"</s>",
    b"</s>x",
]
LABELS = [b"__label__a", b"__label__b", b"__label__\xe9"]
SPACES = [b" ", b" ", b"  ", b"\t", b"\r", b"\0", b"\v", b"\f"]


def odd_line(draw, labelled):
    tokens = draw.choices(WORDS, k=draw.randrange(6))
    n_labels = draw.randrange(3)
    if labelled:
        tokens += draw.sample(LABELS, n_labels)
    draw.shuffle(tokens)
    return b"".join(token + draw.choice(SPACES) for token in tokens)


def counted(model, method):
    keys, counts = getattr(model, method)(True, "surrogateescape")
    return dict(zip(keys, counts.tolist(), strict=True))


def assert_same_ranking(mine, original):
    assert [name for _, name in mine] == [name for _, name in original]
    assert [score for score, _ in mine] == pytest.approx([score for score, _ in original], abs=1e-4)


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain.txt").write_text("__label__a oak elm\n__label__b ash yew\n__label__a elm\n" * 20)
    return str(tmp_path / "plain.txt")


@pytest.mark.parametrize("seed", range(12))
def test_odd_files_and_texts(seed, tmp_path):
    draw = random.Random(seed)
    path = str(tmp_path / "odd.txt")
    saved = str(tmp_path / "odd.bin")
    lines = b"".join(odd_line(draw, True) + b"\n" for _ in range(150))
    (tmp_path / "odd.txt").write_bytes(b" " + lines)  # at the very start, one of the words would mark UTF-16
    args = TINY | {"minn": draw.choice([0, 1, 3, 6]), "maxn": draw.choice([0, 2, 4]), "minCount": draw.choice([-1, 38])}
    args |= {"wordNgrams": draw.choice([0, 1, 3]), "loss": draw.choice(["softmax", "hs"])}

    mine = ours.train_supervised(path, **args | {"thread": 1})
    untrained = theirs.train_supervised(path, epoch=0, **args)
    assert counted(mine, "get_words") == counted(untrained, "get_words")
    assert counted(mine, "get_labels") == counted(untrained, "get_labels")

    mine.save_model(saved)
    original = theirs.load_model(saved)
    assert ours.load_model(saved).words == mine.words == original.get_words(False, "surrogateescape")
    assert mine.test(path, 2) == pytest.approx(original.test(path, 2))
    for word in WORDS:
        assert mine.get_word_id(word) == original.get_word_id(word)
        assert mine.f.getSubwords(word, "replace") == original.f.getSubwords(word, "replace")
        np.testing.assert_allclose(mine[word], original[word], atol=1e-6)
    texts = [odd_line(draw, draw.random() < 0.3) + draw.choice([b"", b"\n", b"\nelm"]) for _ in range(30)]
    for text in texts:
        assert_same_ranking(mine.f.predict(text, 2, 0.0, "replace"), original.f.predict(text, 2, 0.0, "replace"))
        assert mine.f.getLine(text, "ignore") == original.f.getLine(text, "ignore")
        vectors = [package.FastText.fasttext.Vector(4) for package in (ours, theirs)]
        mine.f.getSentenceVector(vectors[0], text)
        original.f.getSentenceVector(vectors[1], text)
        np.testing.assert_allclose(vectors[0], np.array(vectors[1]), atol=1e-6)
    assert (
        mine.f.multilinePredict(texts, 1, 0.0, "replace")[0] == original.f.multilinePredict(texts, 1, 0.0, "replace")[0]
    )
    lines = [text.decode(errors="ignore").replace("\n", " ") for text in texts]
    assert mine.predict(lines, 2, 0.3, "replace")[0] == original.predict(lines, 2, 0.3, "replace")[0]


def test_word_vectors_of_odd_text(tmp_path):
    draw = random.Random(0)
    path = str(tmp_path / "odd.txt")
    saved = str(tmp_path / "odd.bin")
    (tmp_path / "odd.txt").write_bytes(b"".join(odd_line(draw, False) + b"\n" for _ in range(150)))
    mine = ours.train_unsupervised(path, t=1, **TINY | {"thread": 1})
    assert counted(mine, "get_words") == counted(theirs.train_unsupervised(path, epoch=0, **TINY), "get_words")
    mine.save_model(saved)
    original = theirs.load_model(saved)
    assert_same_ranking(*(model.get_nearest_neighbors(b"caf\xe9", -1, "replace") for model in (mine, original)))
    for text in "oak </s> elm", "oak\0elm\rné":
        np.testing.assert_allclose(mine.get_sentence_vector(text), original.get_sentence_vector(text), atol=1e-6)
    mine.quantize(path, cutoff=40, retrain=True)
    assert mine.is_quantized()


def test_bytes_that_are_not_utf8_are_decoded_as_asked(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"__label__\xe9 caf\xe9\n__label__b tea\n" * 30)
    model = ours.train_supervised(tmp_path / "a.txt", lr=1, **TINY)
    assert model.get_words(on_unicode_error="replace") == ["</s>", "caf\ufffd", "tea"]
    assert model.get_labels(on_unicode_error="ignore") == ["__label__", "__label__b"]
    assert model.predict("tea")[0] == ("__label__b",)
    assert model.predict("caf\udce9", on_unicode_error="replace")[0] == ("__label__\ufffd",)
    for call in model.get_words, model.get_labels, lambda: model.predict([b"caf\xe9"]):
        with pytest.raises(UnicodeDecodeError):
            call()
    model.save_model(tmp_path / "a.w2v")
    assert ours.load_model(tmp_path / "a.w2v").predict(b"caf\xe9", 1, 0.0, "surrogateescape")[0] == ("__label__\udce9",)


@pytest.mark.parametrize("function", ["train_supervised", "train_unsupervised"])
@pytest.mark.parametrize(
    "odd",
    [
        {"minn": 6, "maxn": 4},
        {"minn": -1, "maxn": -1},
        {"wordNgrams": 0},
        {"epoch": 0},
        {"lr": 0},
        {"minCount": -1, "minCountLabel": -1},
        {"neg": 0, "loss": "hs"},
        {"t": -1, "ws": 7, "lrUpdateRate": 3},
    ],
    ids=str,
)
def test_arguments_that_the_original_accepts(function, odd, plain, tmp_path):
    args = TINY | {"t": 1} | odd
    mine = getattr(ours, function)(plain, **args)
    original = getattr(theirs, function)(plain, **args | {"epoch": 0})
    for name in odd.keys() - {"epoch", "loss"}:
        assert getattr(mine, name) == getattr(mine.f.getArgs(), name) == getattr(original, name)
    assert (str(mine.loss), str(mine.f.getArgs().model)) == (str(original.loss), str(original.f.getArgs().model))
    has_trained = mine.epoch != 0 and mine.lr != 0
    assert mine.get_output_matrix().any() == has_trained
    mine.save_model(tmp_path / "a.bin")
    for package in ours, theirs:
        loaded = package.load_model(str(tmp_path / "a.bin"))
        assert (loaded.f.getArgs().epoch, loaded.f.getArgs().ws) == (mine.epoch, mine.ws)
        np.testing.assert_allclose(loaded["oaks"], mine["oaks"], atol=1e-6)


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_a_single_label(loss, tmp_path):
    (tmp_path / "a.txt").write_text("__label__a oak elm\n" * 9)
    model = ours.train_supervised(tmp_path / "a.txt", loss=loss, **TINY)
    model.save_model(tmp_path / "a.bin")
    for loaded in model, ours.load_model(tmp_path / "a.bin"):
        assert loaded.predict(["oak"], k=2)[0] == [["__label__a"]]


def test_pretrained_vectors_with_odd_bytes_and_no_training(plain, tmp_path):
    (tmp_path / "a.vec").write_bytes(b"2 4\ncaf\xe9 1 2 3 4\noak 1 1 1 1\n")
    model = ours.FastText.train_supervised(plain, pretrainedVectors=str(tmp_path / "a.vec"), epoch=0, **TINY)
    assert (model[b"caf\xe9"].tolist(), model["oak"].tolist()) == ([1, 2, 3, 4], [1, 1, 1, 1])


def test_the_compiled_objects_other_methods(plain, tmp_path):
    ours.train_unsupervised(plain, model="supervised", **TINY).f.saveModel(str(tmp_path / "a.bin"))
    mine = ours.FastText._FastText().f
    original = theirs.FastText._FastText().f
    for model in mine, original:
        model.loadModel(str(tmp_path / "a.bin"))
    for method, *arguments in [
        ("getVocab", "strict"),
        ("getLabels", "strict"),
        ("getLabelId", "__label__b"),
        ("getSubwordId", "<oa"),
        ("multilineGetLine", ["oak __label__a\n", "elm"], "strict"),
        ("tokenize", "a </s> b\n"),
        ("test", plain, 1, 0.0),
        ("isQuant",),
    ]:
        assert getattr(mine, method)(*arguments) == getattr(original, method)(*arguments)
    assert np.array_equal(mine.getInputMatrix(), np.array(original.getInputMatrix()))
    for curve in lambda meter: meter.precisionRecallCurve(), lambda meter: meter.scoreVsTrue(1):
        np.testing.assert_allclose(curve(mine.getMeter(plain, -1)), curve(original.getMeter(plain, -1)), atol=1e-5)


def test_files_that_cannot_be_opened_are_value_errors(plain, tmp_path):
    model = ours.train_supervised(plain, **TINY)
    before = model.predict(["oak"])
    missing = str(tmp_path / "no" / "file")
    for call in model.test, model.save_model, ours.load_model, ours.train_supervised, ours.train_unsupervised:
        with pytest.raises(ValueError, match="cannot be opened"):
            call(missing)
    with pytest.raises(ValueError, match="cannot be opened"):
        model.quantize(missing, cutoff=3, retrain=True, epoch=77)
    assert (model.inner.epochs, model.predict(["oak"])) == (5, before)


def test_the_commands_pass_bytes_through(run, monkeypatch, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"__label__a x\rcaf\xe9\n__label__b x\0tea\n" * 30)
    run("fasttext", "supervised", "-input", "a.txt", "-output", "m", "-dim", 4, "-lr", 1, "-verbose", 0)
    assert b"\ncaf\xe9 " in (tmp_path / "m.vec").read_bytes()
    assert run("fasttext", "test", "m.bin", "a.txt").splitlines() == ["N\t60", "P@1\t1", "R@1\t1"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x\rcaf\xe9\ntea </s> caf\xe9\n")))
    assert run("fasttext", "predict", "m.bin", "-").split() == ["__label__a", "__label__b", "__label__a"]
