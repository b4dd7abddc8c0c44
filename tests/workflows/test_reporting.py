"""What a finished run says about its held-out loss."""

import pytest

import w2v
from w2v.workflows.reporting import reporting


@pytest.mark.parametrize(
    ("losses", "sentence"),
    [
        ([3.0, 2.0, 2.5], "lowest after epoch 2, at 2.0000, and was 2.5000 after epoch 3."),
        ([3.0, 2.5, 2.0], "lowest after the last epoch, at 2.0000."),
    ],
)
def test_the_best_epoch_is_named(sentences, losses, sentence, capsys):
    model = w2v.Word2Vec(vector_size=4, epochs=3, workers=1)
    with reporting(model, verbose=True):
        model.learn(sentences)
        for record, loss in zip(model.history, losses, strict=True):
            record["validation_loss"] = loss
    assert sentence in capsys.readouterr().err


@pytest.mark.parametrize("validated", [False, True])
def test_only_a_run_with_validation_speaks_of_it(sentences, validated, capsys):
    w2v.train(sentences, "cbow", vector_size=4, epochs=2, validation=sentences if validated else None, verbose=True)
    assert ("The held-out loss" in capsys.readouterr().err) == validated
