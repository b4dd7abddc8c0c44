"""The format that a file's name implies."""

import io

import pytest

import w2v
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
