"""The format that a file's name implies."""

import io

import numpy as np
import pytest

import w2v
from w2v import fasttext
from w2v.formats import facebook
from w2v.workflows.output_formats import choose_format, save_as


@pytest.mark.parametrize(
    ("model_class", "path", "default", "expected"),
    [
        (w2v.Word2Vec, "a.vec", "text", "text"),
        (w2v.Word2Vec, "a.BIN.gz", "text", "binary"),
        (w2v.Word2Vec, "a.model", "text", "w2v"),
        (w2v.Word2Vec, "a.vec", "w2v", "w2v"),
        (w2v.FastText, "a.bin", "text", "binary"),
        (w2v.FastText, "a.bin", "w2v", "fasttext"),
        (w2v.FastText, "a.model", "fasttext", "fasttext"),
        (w2v.FastText, "a.w2v", "fasttext", "w2v"),
        (w2v.FastText, io.BytesIO(), "fasttext", "fasttext"),
        (w2v.Classifier, "a.bin", "text", "fasttext"),
        (w2v.Classifier, "a", "w2v", "w2v"),
        (w2v.Brown, "paths", "text", "paths"),
    ],
)
def test_a_suffix_overrides_the_default(model_class, path, default, expected):
    assert choose_format(model_class(), path, default=default) == expected


def test_a_requested_format_overrides_the_suffix():
    assert choose_format(w2v.Word2Vec(), "a.w2v", "glove") == "glove"


@pytest.mark.parametrize(
    ("model_class", "file_format", "message"),
    [
        (w2v.Word2Vec, "fasttext", "with subwords"),
        (w2v.Word2Vec, "paths", "only Brown"),
        (w2v.Word2Vec, "csv", "is one of"),
        (w2v.Phrases, "text", "has no vectors"),
    ],
)
def test_a_format_that_cannot_hold_the_model_writes_nothing(model_class, file_format, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        save_as(model_class(), tmp_path / "a", file_format)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def classifier(labelled):
    return w2v.Classifier(dim=8, lr=1, threads=1).fit(*labelled)


def is_quantised(path):
    return fasttext.load_model(path).is_quantized()


def test_the_suffix_ftz_quantises_a_copy_of_a_classifier(classifier, labelled, tmp_path):
    texts = labelled[0][:50]
    probabilities = classifier.predict_proba(texts)
    classifier.save(tmp_path / "a.ftz")
    assert is_quantised(tmp_path / "a.ftz")
    assert facebook.recognises((tmp_path / "a.ftz").read_bytes())
    np.testing.assert_array_equal(classifier.predict_proba(texts), probabilities)

    small = w2v.load(tmp_path / "a.ftz")
    np.testing.assert_allclose(small.predict_proba(texts), probabilities, atol=0.05)
    small.save(tmp_path / "again.ftz")
    assert (tmp_path / "again.ftz").read_bytes() == (tmp_path / "a.ftz").read_bytes()


def test_the_commands_quantise_a_classifier_for_the_suffix_ftz(run, labelled_file):
    for name in ["a.ftz", "a.bin"]:
        run("classify", "train", labelled_file, "-o", name, "--dim", 8, "--epochs", 1)
    run("convert", "a.bin", "b.ftz")
    run("convert", "a.bin", "c.ftz", "--format", "w2v")
    assert [is_quantised(name) for name in ["a.ftz", "a.bin", "b.ftz", "c.ftz"]] == [True, False, True, False]


def test_save_model_quantises_nothing_as_in_fasttext(classifier, tmp_path):
    fasttext.FastTextModel(model=classifier).save_model(tmp_path / "a.ftz")
    assert not is_quantised(tmp_path / "a.ftz")
