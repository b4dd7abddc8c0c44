"""The compiled scorer gives the original's labels and probabilities, for models of every shape and for odd text."""

import itertools
import random

import numpy as np
import pytest

import w2v.fasttext as ours
from w2v.corpus.fasttext_lines import as_bytes
from w2v.models.classifier import scoring

pytest.importorskip("fasttext_pybind")  # without the original, the name `fasttext` would import this folder
theirs = pytest.importorskip("fasttext")

SPACES = [" ", " ", " ", "  ", "\t", "\v", "\f", "\r", "\0"]
KNOWN = ["oak", "elm", "a", "né", "日本語", "ёлка", "😀", "8-bytes.", "sixteen-bytes-16", "seventeen-bytes-7", "x" * 70]
ODD = [
    "__label__0",
    "__label__unknown",
    "__label_",
    "<s>",
    "</s>x",
    "\x01\x1f\x85\xa0",
    "caf\udce9",
    "\udc80\udc80",
    "sixteen-bytes-17",
    "seventeen-bytes-8",
    "y" * 64,
    "y" * 65,
    "__label__" + "z" * 70,
    "語" * 400,
    " " * 1100,
]
FEATURES = [
    {"wordNgrams": 1},
    {"wordNgrams": 2},
    {"wordNgrams": 4, "minn": 1, "maxn": 3},
    {"minn": 2, "maxn": 5},
]
# Labels and dimensions: folded to one, two and several numbers, and too many labels to fold.
SHAPES = [(2, 10), (3, 17), (9, 40), (7, 3), (70, 16), (300, 37)]
LOSSES = ["softmax", "hs", "ova", "ns"]
SIGMOID_STEP = 0.008  # a score that lies at a step of the original's table may be rounded to either side


def odd_text(draw):
    n_tokens = draw.choice([0, 1, 2, 5, 20, 400])
    tokens = [draw.choice(draw.choice([KNOWN, KNOWN, ODD, [f"w{draw.randrange(50)}"]])) for _ in range(n_tokens)]
    if draw.random() < 0.2:
        tokens.insert(draw.randint(0, n_tokens), "</s>")
    return draw.choice(["", " "]) + "".join(token + draw.choice(SPACES) for token in tokens)[: draw.choice([-1, None])]


def random_model(folder, n_labels, dim, seed=0, **arguments):
    draw = random.Random(seed)
    labels = [*range(n_labels), *draw.choices(range(n_labels), k=n_labels)]
    lines = [f"__label__{label} {' '.join(KNOWN)}\n" for label in labels]
    (folder / "train.txt").write_text("".join(lines), "utf-8")
    model = ours.train_supervised(folder / "train.txt", dim=dim, epoch=0, bucket=997, thread=1, verbose=0, **arguments)
    numbers = np.random.default_rng(seed)
    inputs = numbers.normal(size=model.get_input_matrix().shape)
    model.set_matrices(inputs, numbers.normal(0, 4 / dim**0.5, (n_labels, dim)))
    return model


def both_from_file(model, folder):
    path = str(folder / "model.bin")
    model.save_model(path)
    return ours.load_model(path), theirs.load_model(path)


def assert_same_answers(mine, original, texts, draw):
    n_at_a_step = 0
    for text in texts:
        k = draw.choice([1, 1, 2, 5, -1])
        threshold = draw.choice([0.0, 0.0, 0.0123, 0.4])
        raw = text + draw.choice(["\n", "\n", "", "\nelm"])
        found = mine.f.predict(raw, k, threshold, "strict")
        expected = original.f.predict(as_bytes(raw), k, threshold, "strict")
        probabilities = [probability for probability, _ in expected]
        if mine.loss.name in ("ova", "ns") and [pair[0] for pair in found] != pytest.approx(probabilities, abs=1e-4):
            n_at_a_step += 1
            assert found[0][0] == pytest.approx(probabilities[0], abs=SIGMOID_STEP)
            continue
        assert [probability for probability, _ in found] == pytest.approx(probabilities, abs=1e-4)
        # Only labels that differ by a rounding error may change places.
        probability_of = {label: value for value, label in original.f.predict(as_bytes(raw), -1, -1.0, "strict")}
        assert [probability_of[label] for _, label in found] == pytest.approx(probabilities, rel=1e-4)
    assert n_at_a_step <= 2


@pytest.mark.parametrize(("seed", "case"), list(enumerate(itertools.product(LOSSES, SHAPES))))
def test_dense_models(seed, case, build, tmp_path):
    loss, (n_labels, dim) = case
    draw = random.Random(seed)
    features = FEATURES[(seed + seed // len(SHAPES)) % len(FEATURES)]
    mine, original = both_from_file(random_model(tmp_path, n_labels, dim, seed, loss=loss, **features), tmp_path)
    assert_same_answers(mine, original, [odd_text(draw) for _ in range(15)], draw)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("n_labels", "quantising"),
    [(2, {"cutoff": 300, "qnorm": True}), (30, {"cutoff": 300, "dsub": 3}), (300, {"qnorm": True, "qout": True})],
)
def test_quantised_models(n_labels, quantising, is_large, tmp_path, monkeypatch):
    if is_large:
        monkeypatch.setattr(scoring, "UNPACKED_NUMBERS", 0)
    draw = random.Random(n_labels)
    model = random_model(tmp_path, n_labels, 10, **FEATURES[2])
    model.predict("oak")
    model.quantize(**quantising)
    _, original = both_from_file(model, tmp_path)
    assert_same_answers(model, original, [odd_text(draw) for _ in range(30)], draw)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("n_labels", "dim"), [(2, 8), (6, 12), (90, 4)])
def test_ties_fall_as_in_the_original(n_labels, dim, loss, tmp_path):
    model = random_model(tmp_path, n_labels, dim, loss=loss)
    numbers = np.random.default_rng(0)
    few_rows = numbers.normal(0, 3, (3, dim))
    for outputs in np.zeros((n_labels, dim)), few_rows[numbers.integers(3, size=n_labels)]:
        model.set_matrices(model.get_input_matrix(), outputs)
        mine, original = both_from_file(model, tmp_path)
        for k in 1, 2, 3, 7, -1:
            assert mine.predict(KNOWN, k)[0] == original.predict(KNOWN, k)[0]
        if loss == "hs":  # equal rows make no equal paths, only some that differ by rounding
            break


def test_every_way_to_ask_gives_one_answer(tmp_path):
    draw = random.Random(0)
    model = random_model(tmp_path, 5, 8, **FEATURES[2])
    texts = [odd_text(draw) for _ in range(1100)] + ["half a pair \ud83d"]
    labels, probabilities = model.predict(texts, 3, 0.1)
    assert model.f.multilinePredict([text + "\n" for text in texts], 3, 0.1, "strict")[0] == labels
    for number in range(0, len(texts), 10):
        expected = (labels[number], probabilities[number].tolist())
        for text in texts[number], as_bytes(texts[number]):
            alone, array = model.predict(text, 3, 0.1)
            assert (list(alone), array.tolist()) == expected
            assert (type(alone), array.dtype) == (tuple, np.float64)
            [listed], [array] = model.predict([text], 3, 0.1)
            assert (listed, array.tolist(), array.dtype) == (*expected, np.float32)


@pytest.mark.parametrize("text", ["a\nb", ["a\n"], ["a", b"b\n"], ["a"] * 50 + ["\n"]])
def test_a_line_feed_is_refused(text, tmp_path):
    with pytest.raises(ValueError, match="one line at a time"):
        random_model(tmp_path, 2, 4).predict(text)


@pytest.mark.parametrize("greatest", [0x7F, 0xFF, 0x7FF, 0xFFFF, 0x10FFFF])
def test_a_string_is_read_as_its_utf8(greatest, build, tmp_path):
    draw = random.Random(greatest)
    model = random_model(tmp_path, 2, 4, minn=1, maxn=2)
    edges = [code for code in (0x7F, 0x80, 0xFF, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000) if code <= greatest]
    for length in range(100):
        codes = [draw.choice([32, 97, greatest, draw.choice(edges), draw.randint(33, greatest)]) for _ in range(length)]
        text = "a" * draw.randrange(70) + "".join(map(chr, codes))
        assert np.array_equal(model.get_sentence_vector(text), model.get_sentence_vector(as_bytes(text)))


@pytest.mark.parametrize("sharpness", [0.1, 1, 5])
def test_a_large_softmax_is_scored_coarsely_with_the_same_answers(sharpness, build, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "LEAST_COARSE_WEIGHTS", 0)
    draw = random.Random(0)
    model = random_model(tmp_path, 300, 38, wordNgrams=2)
    outputs = sharpness * model.get_output_matrix()
    outputs[200:] = outputs[:100]
    model.set_matrices(model.get_input_matrix(), outputs)
    mine, original = both_from_file(model, tmp_path)
    assert_same_answers(mine, original, [odd_text(draw) for _ in range(30)], draw)
    assert mine.predict(KNOWN, 3)[0] == original.predict(KNOWN, 3)[0]
