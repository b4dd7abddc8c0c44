"""Training on long texts: in a subspace, and within the memory budget."""

import pickle
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import w2v
from w2v.corpus.memory import memory_limit
from w2v.models.classifier import subspace
from w2v.models.fasttext import save_facebook_model


@pytest.fixture(scope="module")
def documents():
    """300 texts of 900 words, in which a tenth of the words tell the label."""
    random = np.random.default_rng(0)
    labels = random.integers(3, size=300)
    words = random.integers(1000, size=(300, 900))
    words[:, ::10] = 1000 + 10 * labels[:, None] + random.integers(10, size=(300, 90))
    return [" ".join(map(str, row)) for row in words.tolist()], labels.tolist()


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_training_the_coordinates_is_training_the_rows(documents, loss):
    narrow = w2v.Classifier(dim=16, lr=0.5, epochs=2, loss=loss, threads=1).fit(*documents)
    wide = w2v.Classifier(dim=100, lr=0.5, epochs=2, loss=loss, threads=1).fit(*documents)
    basis = subspace.new_basis(16, 100)
    start = replace(narrow.predictor(), basis=basis).widened()
    wide.inputs_ = start.inputs
    wide.outputs_ = start.outputs

    narrow.set_params(lr=1, epochs=6).train(*documents)
    wide.set_params(lr=1, epochs=6).train(*documents)
    expected = replace(narrow.predictor(), basis=basis).widened()
    assert np.abs(wide.outputs_ - start.outputs).max() > 0.01
    np.testing.assert_allclose(wide.inputs_, expected.inputs, atol=1e-4)
    np.testing.assert_allclose(wide.outputs_, expected.outputs, atol=1e-3)


def test_the_model_has_the_dimension_that_was_asked_for(documents):
    texts, labels = documents
    model = w2v.Classifier(lr=1, epochs=25, threads=1).fit(texts, labels)
    assert model.inputs_.shape == (1031, 100)
    assert np.linalg.matrix_rank(model.inputs_, tol=1e-3) == 16
    assert model.score(texts, labels) > 0.95
    assert model.quantize().score(texts, labels) > 0.95


@pytest.mark.parametrize("loss", ["softmax", "hs"])
def test_coordinates_answer_as_whole_rows_do_also_after_saving(documents, loss, tmp_path):
    in_subspace = w2v.Classifier(lr=2, epochs=25, loss=loss, min_n=5, max_n=5, bucket=5000, threads=1).fit(*documents)
    texts = [*documents[0][:5], "1001 unseen", ""]
    in_subspace.save(tmp_path / "m.w2v")
    save_facebook_model(in_subspace, tmp_path / "m.bin")
    copies = [w2v.load(tmp_path / "m.w2v", mmap="r"), pickle.loads(pickle.dumps(in_subspace))]
    assert all(model.predictor().basis is not None for model in [in_subspace, *copies])

    whole = w2v.load(tmp_path / "m.w2v")
    assert whole.inputs_.shape[1] == 100
    for model in [in_subspace, *copies, w2v.load(tmp_path / "m.bin")]:
        np.testing.assert_allclose(model.predict_proba(texts), whole.predict_proba(texts), atol=1e-4)
        np.testing.assert_allclose(model.sentence_vectors(texts), whole.sentence_vectors(texts), atol=1e-5)
        np.testing.assert_allclose(model.wv[["1001", "10011"]], whole.wv[["1001", "10011"]], atol=1e-6)


def test_edits_of_the_rows_are_followed(documents):
    texts, labels = documents
    model = w2v.Classifier(lr=1, epochs=25, threads=1).fit(texts, labels)
    model.outputs_[:] = 0
    np.testing.assert_allclose(model.predict_proba(texts[:2]), 1 / 3, atol=1e-4)
    model.fit(texts, labels).inputs_ = np.ones((1031, 100))
    np.testing.assert_allclose(model.sentence_vectors(texts[:2]), 1, atol=1e-4)


def test_looking_at_the_rows_does_not_disturb_a_run(documents):
    model = w2v.Classifier(lr=1, epochs=4, threads=1)
    run = {"validation": documents, "patience": 2}
    undisturbed = model.fit(*documents, **run).inputs_
    shapes = set()
    model.fit(*documents, **run, progress=lambda *_: shapes.add(model.inputs_.shape))
    assert shapes == {(1031, 100)}
    assert model.predictor().basis is not None
    np.testing.assert_array_equal(model.inputs_, undisturbed)


def test_a_run_in_a_subspace_resumes(documents, tmp_path):
    def stop(epochs, _tokens):
        if epochs > 2:
            raise KeyboardInterrupt

    model = w2v.Classifier(lr=1, epochs=8, threads=1)
    whole = model.fit(*documents).inputs_
    with pytest.raises(KeyboardInterrupt):
        model.fit(*documents, checkpoint=tmp_path / "c.w2v", progress=stop)
    loaded = w2v.load(shutil.copy(tmp_path / "c.w2v", tmp_path / "d.w2v"))
    np.testing.assert_array_equal(model.fit(*documents, checkpoint=tmp_path / "c.w2v", resume=True).inputs_, whole)
    assert loaded.sentence_vectors(["1 2"]).shape == (1, 100)
    assert loaded.inputs_.shape == whole.shape
    np.testing.assert_array_equal(loaded.train(*documents, checkpoint=tmp_path / "d.w2v", resume=True).inputs_, whole)


def test_memory_does_not_grow_with_the_text(documents, tmp_path):
    lines = "".join(f"__label__{label} {text}\n" for text, label in zip(*documents, strict=True))
    model = w2v.Classifier(dim=8, epochs=1, word_ngrams=2, bucket=1000, threads=1)
    peaks = []
    for copies in (16, 32):
        (tmp_path / "a.txt").write_text(lines * copies)
        tracemalloc.start()
        with memory_limit(2):
            on_disk = model.fit(tmp_path / "a.txt").inputs_
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.2 * 16 * len(lines)
    np.testing.assert_array_equal(model.fit(tmp_path / "a.txt").inputs_, on_disk)


@pytest.mark.parametrize("loss", ["softmax", "ova"])
def test_a_rare_label_that_is_only_as_wrong_as_it_is_rare_gets_a_whole_step(loss):
    """Among 500 labels a score of 9 behind is no overshoot, and shortening such steps costs points of precision."""
    n_labels = 500
    model = w2v.Classifier(dim=2, epochs=1, loss=loss, threads=1).fit(["a"] * n_labels, range(n_labels))

    def share_of_the_step(behind):
        """Every row is (10, 0), which makes the step far longer than Polyak's."""
        model.inputs_ = np.tile(np.float32([10, 0]), (len(model.words_), 1))
        outputs = np.zeros((n_labels, 2), np.float32)
        outputs[:, 0] = 0 if loss == "softmax" else -3
        outputs[0, 0] = -behind / 10
        model.outputs_ = outputs.copy()
        model.set_params(lr=2).train(["a"], model.labels_[:1])
        return (model.outputs_[0, 0] - outputs[0, 0]) / 10  # the one step has half of the first rate

    assert share_of_the_step(behind=9) == pytest.approx(1, abs=0.01)
    assert share_of_the_step(behind=15) < 0.5
