"""Embedding layers and their tokenizer."""

import numpy as np
import pytest

from w2v import Embedding, EmbeddingBag, KeyedVectors, Tokenizer

MODES = {"sum": np.sum, "mean": np.mean, "max": np.max}


def random_bags(dim):
    """Return a table, ids and offsets."""
    random = np.random.default_rng(dim)
    lengths = random.choice([0, 1, 2, 5, 40], 30)
    table = random.normal(size=(9, dim)).astype(np.float32)
    ids = random.integers(9, size=lengths.sum())
    return table, ids, np.cumsum(lengths) - lengths


@pytest.mark.parametrize("dim", [1, 3, 8, 17, 100, 105, 300])
@pytest.mark.parametrize("mode", MODES)
def test_bags_match_numpy(build, mode, dim):
    table, ids, offsets = random_bags(dim)
    padding = 2
    expected = []
    for bag in np.split(ids, offsets[1:]):
        rows = table[bag[bag != padding]]
        expected.append(MODES[mode](rows, axis=0) if len(rows) else np.zeros(dim))
    in_columns = np.asfortranarray(table, np.float64)
    with_gaps = np.tile(table, (99, 2))[:, :dim]
    for weight, id_type in ((table, np.int64), (in_columns, np.int32), (with_gaps, np.uint8)):
        pooled = EmbeddingBag(weight, mode, padding)(ids.astype(id_type), offsets)
        np.testing.assert_allclose(pooled, expected, atol=1e-5)


@pytest.mark.parametrize("padding", [None, -1])
@pytest.mark.parametrize(("mode", "weighted"), [("sum", False), ("mean", False), ("max", False), ("sum", True)])
def test_bags_match_pytorch(mode, weighted, padding):
    torch = pytest.importorskip("torch")
    table, ids, offsets = random_bags(20)
    cases = [
        (ids, offsets, False),
        (ids, np.append(offsets, len(ids)), True),
        (ids[:12].reshape(3, 4), None, False),
    ]
    for bag_ids, bag_offsets, include_last_offset in cases:
        arguments = [bag_ids, bag_offsets]
        if weighted:
            arguments.append(np.linspace(-1, 1, bag_ids.size, dtype=np.float32).reshape(bag_ids.shape))
        tensors = [None if array is None else torch.from_numpy(array) for array in arguments]
        layer = EmbeddingBag(table, mode, padding, include_last_offset)
        np.testing.assert_allclose(layer(*arguments), layer.to_torch()(*tensors), atol=1e-5)
    layer = Embedding(table)
    assert np.array_equal(layer.to_torch()(torch.from_numpy(ids)), layer(ids))


def test_offsets_start_the_bags():
    layer = EmbeddingBag(np.ones((11, 1)), mode="sum")
    assert layer(range(11), [0, 5, 9]).ravel().tolist() == [5, 4, 2]


@pytest.mark.parametrize("bad", [-1, 3, 2**40])
def test_an_id_out_of_range_is_an_error(bad):
    for layer in (Embedding(np.eye(3)), EmbeddingBag(np.eye(3)), EmbeddingBag(np.eye(3, dtype=np.float32))):
        with pytest.raises(IndexError, match=f"place 1 is {bad}, but the table's ids go from 0 to 2"):
            layer([[0, bad]])


@pytest.mark.parametrize("offsets", [[1], [0, 2, 1], [0, 4], [0, -1]])
def test_bad_offsets_are_an_error(offsets):
    with pytest.raises(ValueError, match="offset"):
        EmbeddingBag(np.eye(3, dtype=np.float32))([0, 1, 2], offsets)


def test_sentences_to_rows():
    wv = KeyedVectors.from_arrays(["don't", "go", "!"], np.eye(3, dtype=np.float32))
    layer = EmbeddingBag(wv, "sum")
    sentences = ["Don\u2019t go, GO!", "", "stay"]
    sums = [[1, 2, 1], [0, 0, 0], [0, 0, 0]]
    assert layer.tokenizer.padded(sentences).tolist() == [[0, 1, 1, 2], [3, 3, 3, 3], [4, 3, 3, 3]]
    assert layer(layer.tokenizer(sentences)).tolist() == sums
    assert layer(*layer.tokenizer.flat(sentences)).tolist() == sums
    assert Tokenizer.from_texts(sentences).words == ["<pad>", "<unk>", "go", "don't", "stay"]
