"""Doc2Vec's updates against a plain reference. At a tiny rate, their sum is the gradient at the starting weights."""

import numpy as np
import pytest

from w2v import kernels
from w2v.models.doc2vec import Doc2Vec, TaggedDocument
from w2v.training import huffman

WINDOW = 2
NEGATIVE = 3
VARIANTS = {
    "dbow": {"dm": 0},
    "dbow with words": {"dm": 0, "dbow_words": 1},
    "mean": {"dm_mean": 1},
    "sum": {"dm_mean": 0},
    "concatenation": {"dm_concat": 1},
}
LOSSES = {"hs": {"hs": 1, "negative": 0}, "negative": {"negative": NEGATIVE}}


@pytest.fixture(params=kernels.available_builds(), autouse=True)
def build(request, monkeypatch):
    monkeypatch.setattr(kernels, "build", kernels.load(request.param))


def make_documents(tag_counts):
    random = np.random.default_rng(0)
    documents = []
    for number, length in enumerate([1, 2, 0, 7, 23, 4, 11]):
        tags = [number, "shared", "third"][: tag_counts[number % len(tag_counts)]]
        documents.append(TaggedDocument([f"w{word}" for word in random.integers(12, size=length)], tags))
    return documents


def make_model(documents, dim, **settings):
    model = Doc2Vec(vector_size=dim, window=WINDOW, shrink_windows=False, sample=0, min_count=1, workers=1, **settings)
    model.build_vocab(documents)
    random = np.random.default_rng(1)
    for rows in matrices(model):
        rows[:] = random.normal(size=rows.shape) / rows.shape[1] ** 0.5
    return model


def matrices(model):
    return model.dv.vectors, model.wv.vectors, model.syn1 if model.hs else model.syn1neg


class Reference:
    """Adds up the expected change of each matrix, for a rate of 1, and the loss."""

    def __init__(self, model, documents):
        self.model = model
        self.tags, self.words, self.outputs = (rows.astype(np.float64) for rows in matrices(model))
        self.changes = [np.zeros(rows.shape) for rows in matrices(model)]
        self.losses = []
        for words, tags in documents:
            rows = model.wv.rows_of(words)
            for position in range(len(rows)):
                self.train(rows, position, model.dv.rows_of(tags))

    def cells(self, word):
        """The output rows, labels and expected counts of a prediction."""
        if self.model.hs:
            paths = huffman.paths_of(self.model.tree)
            return [(link >> 1, link & 1, 1) for link in paths.links[paths.starts[word] : paths.starts[word + 1]]]
        chances = self.model.wv.expandos["count"] ** 0.75
        chances /= chances.sum()
        return [(word, 1, 1)] + [(row, 0, NEGATIVE * chance) for row, chance in enumerate(chances) if row != word]

    def predict(self, hidden, word):
        change = np.zeros(len(hidden))
        self.losses.append(0)
        for row, label, count in self.cells(word):
            probability = 1 / (1 + np.exp(-hidden @ self.outputs[row]))
            self.losses[-1] -= count * np.log(probability if label else 1 - probability)
            change += count * (label - probability) * self.outputs[row]
            self.changes[2][row] += count * (label - probability) * hidden
        return change

    def train(self, rows, position, tags):
        model = self.model
        tag_changes, word_changes, _ = self.changes
        word = rows[position]
        around = [at for at in range(position - WINDOW, position + WINDOW + 1) if at != position]
        window = [rows[at] for at in around if 0 <= at < len(rows)]
        if model.dbow:
            for tag in tags:
                tag_changes[tag] += self.predict(self.tags[tag], word)
            for neighbour in window if model.dbow_words else []:
                word_changes[word] += self.predict(self.words[word], neighbour)
        elif model.dm_concat:
            window = [rows[at] if 0 <= at < len(rows) else model.wv.get_index("\0") for at in around]
            hidden = np.concatenate([*self.tags[tags], *self.words[window]])
            parts = self.predict(hidden, word).reshape(-1, model.vector_size)
            np.add.at(tag_changes, tags, parts[: len(tags)])
            np.add.at(word_changes, window, parts[len(tags) :])
        else:
            size = len(tags) + len(window)
            total = self.tags[tags].sum(axis=0) + self.words[window].sum(axis=0)
            change = self.predict(total / size, word) if model.dm_mean else self.predict(total, word) / size
            np.add.at(tag_changes, tags, change)
            np.add.at(word_changes, window, change)


def assert_close(found, expected, tolerance):
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(("dim", "locked"), [(7, False), (7, True), (100, False)])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_training_follows_the_gradient(variant, loss, dim, locked):
    tag_counts = [2] if variant == "concatenation" else [1, 3, 2, 0, 1]
    documents = make_documents(tag_counts)
    model = make_model(documents, dim, dm_tag_count=2, **VARIANTS[variant], **LOSSES[loss])
    reference = Reference(model, documents)
    if locked:
        for vectors, change in zip((model.dv, model.wv), reference.changes, strict=False):
            vectors.vectors_lockf = np.arange(len(vectors)) % 3 / 2
            change *= vectors.vectors_lockf[:, None]

    before = [rows.copy() for rows in matrices(model)]
    changes = [np.zeros(rows.shape) for rows in before]
    repeats = 20 if model.hs else 100
    corpus = documents * repeats
    runs = 1 if model.hs else 30
    rate = 2e-5
    tolerance = 0.02 if model.hs else 0.06  # negatives are drawn at random
    for _ in range(runs):
        model.train(corpus, total_examples=1, epochs=1, start_alpha=rate, end_alpha=rate, compute_loss=True)
        for start, rows, change in zip(before, matrices(model), changes, strict=True):
            change += rows - start
            rows[:] = start
    for change, expected in zip(changes, reference.changes, strict=True):
        assert_close(change / (rate * repeats * runs), expected, tolerance)
    assert model.get_latest_training_loss() / repeats == pytest.approx(sum(reference.losses), rel=0.02)


@pytest.mark.parametrize("dim", [7, 100])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_inference_follows_the_gradient(variant, loss, dim):
    documents = make_documents([1])
    model = make_model(documents, dim, **VARIANTS[variant], **LOSSES[loss])
    words = documents[4].words
    start = model.infer_vector(words, alpha=1e-20, min_alpha=1e-20)
    model.dv.vectors[4] = start
    expected = Reference(model, [documents[4]]).changes[0][4]

    epochs = 2000
    rate = 5e-7
    end = model.infer_vector(words, alpha=rate, min_alpha=rate, epochs=epochs)
    assert_close((end - start) / (rate * epochs), expected, 0.06)
