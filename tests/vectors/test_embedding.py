"""Embedding layers, quantised vectors, and subwords from a user's splitter."""

import io

import numpy as np
import pytest

import w2v
from w2v import Embedding, EmbeddingBag, FastText, KeyedVectors, Tokenizer
from w2v.corpus._ngrams import hash_pieces
from w2v.corpus.subwords import character_ngrams, ngram_buckets
from w2v.vectors.quantized import quantize

MODES = {"sum": np.sum, "mean": np.mean, "max": np.max}


def random_bags(dim):
    rng = np.random.default_rng(dim)
    lengths = rng.choice([0, 1, 2, 5, 40], 30)
    return rng.normal(size=(9, dim)).astype("f4"), rng.integers(9, size=lengths.sum()), np.cumsum(lengths) - lengths


@pytest.mark.parametrize("dim", [1, 3, 8, 17, 100, 105, 300])
@pytest.mark.parametrize("mode", MODES)
def test_bags_match_numpy(build, mode, dim):
    table, ids, offsets = random_bags(dim)
    rows = [table[bag[bag != 2]] for bag in np.split(ids, offsets[1:])]
    expected = [MODES[mode](bag, axis=0) if len(bag) else np.zeros(dim) for bag in rows]
    for weight, kind in (table, "i8"), (np.asfortranarray(table, "f8"), "i4"), (np.tile(table, (99, 2))[:, :dim], "u1"):
        np.testing.assert_allclose(EmbeddingBag(weight, mode, 2)(ids.astype(kind), offsets), expected, atol=1e-5)


@pytest.mark.parametrize("padding", [None, -1])
@pytest.mark.parametrize("mode", [*MODES, "weighted"])
def test_bags_match_pytorch(mode, padding):
    torch = pytest.importorskip("torch")
    table, ids, offsets = random_bags(20)
    for last, given in (
        (False, [ids, offsets]),
        (True, [ids, np.append(offsets, len(ids))]),
        (False, [ids[:12].reshape(3, 4), None]),
    ):
        ours = EmbeddingBag(table, mode.replace("weighted", "sum"), padding, last)
        given += [np.linspace(-1, 1, given[0].size, dtype="f4").reshape(given[0].shape)] * (mode == "weighted")
        theirs = ours.to_torch()(*(part if part is None else torch.from_numpy(part) for part in given))
        np.testing.assert_allclose(ours(*given), theirs, atol=1e-5)
    assert np.array_equal(Embedding(table).to_torch()(torch.from_numpy(ids)), Embedding(table)(ids))


def test_offsets_start_the_bags():
    assert EmbeddingBag(np.ones((11, 1)), mode="sum")(range(11), [0, 5, 9]).ravel().tolist() == [5, 4, 2]


@pytest.mark.parametrize("bad", [-1, 3, 2**40])
def test_an_id_out_of_range_is_an_error(bad):
    for layer in Embedding(np.eye(3)), EmbeddingBag(np.eye(3)), EmbeddingBag(np.eye(3, dtype="f4")):
        with pytest.raises(IndexError, match=f"place 1 is {bad}, but the table's ids go from 0 to 2"):
            layer([[0, bad]])


@pytest.mark.parametrize("offsets", [[1], [0, 2, 1], [0, 4], [0, -1]])
def test_bad_offsets_are_an_error(offsets):
    with pytest.raises(ValueError, match="offset"):
        EmbeddingBag(np.eye(3, dtype="f4"))([0, 1, 2], offsets)


def test_sentences_to_rows():
    bag = EmbeddingBag(KeyedVectors.from_arrays(["don't", "go", "!"], np.eye(3, dtype="f4")), "sum")
    sentences = ["Don\u2019t go, GO!", "", "stay"]
    assert bag.tokenizer.padded(sentences).tolist() == [[0, 1, 1, 2], [3, 3, 3, 3], [4, 3, 3, 3]]
    assert (
        bag(bag.tokenizer(sentences)).tolist()
        == bag(*bag.tokenizer.flat(sentences)).tolist()
        == [[1, 2, 1], [0] * 3, [0] * 3]
    )
    assert Tokenizer.from_texts(sentences).words == ["<pad>", "<unk>", "go", "don't", "stay"]


@pytest.mark.parametrize("norms", [False, True])
@pytest.mark.parametrize(("dim", "dsub", "error"), [(1, 2, 0.03), (10, 1, 0.03), (10, 2, 0.13), (11, 3, 0.26)])
def test_quantising_picks_the_nearest_centroids(build, dim, dsub, error, norms):
    matrix = np.random.default_rng(0).normal(size=(3001, dim)).astype("f4")
    small = quantize(matrix, dsub, norms)
    assert np.linalg.norm(np.asarray(small) - matrix) < error * np.linalg.norm(matrix)
    if not norms:
        distances = ((matrix[:, None, :dsub] - small.centroids[0]) ** 2).sum(axis=2)
        np.testing.assert_allclose(distances[np.arange(3001), small.codes[:, 0]], distances.min(axis=1), rtol=1e-3)
    np.testing.assert_allclose(quantize(matrix[:200], dsub, norms)[[5, 7]], matrix[[5, 7]], rtol=1e-5)


@pytest.mark.parametrize("retrain", [False, True])
@pytest.mark.parametrize("kind", [w2v.Word2Vec, FastText])
def test_quantised_word_vectors(kind, retrain, sentences, purity, tmp_path):
    model = kind(sentences, sg=1, vector_size=20, sample=0, workers=1)
    before, cutoff = model.wv.vectors.copy(), 90 if kind is w2v.Word2Vec else 300
    small = model.quantize(cutoff=cutoff, retrain=sentences if retrain else None)
    small.save(tmp_path / "a.w2v")
    loaded = w2v.load(tmp_path / "a.w2v", mmap="r")
    assert np.array_equal(loaded[small.index_to_key], small[small.index_to_key])
    assert len(loaded) + len(getattr(loaded, "stored_ngrams", ())) == cutoff
    assert purity(loaded) > 0.97
    assert np.array_equal(model.wv.vectors, before)
    loaded.save_word2vec_format(tmp_path / "a.vec")
    loaded["new"] = np.ones(20)
    assert loaded["new"].tolist() == [1] * 20


def test_a_two_word_model_is_small_and_keeps_its_unseen_words():
    model = FastText([["one", "two"]], min_count=1, sample=0)
    model.save(stream := io.BytesIO())
    assert len(stream.getvalue()) < 20_000
    assert np.array_equal(FastText.load(io.BytesIO(stream.getvalue())).wv["oneself"], model.wv["oneself"])


@pytest.mark.parametrize("word", ["café", "a", "", "日本語x", "</s>"])
def test_listed_ngrams_are_the_hashed_ones(word):
    listed = hash_pieces([ngram.encode() for ngram in character_ngrams(word, 1, 4)]) % 2_000_000
    assert listed.tolist() == ngram_buckets([word], 1, 4, 2_000_000)[0].tolist()


def first_letter(word):
    return [word[0]]


def test_a_splitter_of_ones_own(sentences, tmp_path):
    model = FastText(sentences, sg=1, vector_size=20, sample=0, workers=1, splitter=first_letter)
    assert len(model.wv.stored_ngrams) == 8
    assert {word[0] for word, _ in model.wv.most_similar("c-unseen")} == {"c"}
    model.save(tmp_path / "a.w2v")
    loaded = w2v.load(tmp_path / "a.w2v").wv
    assert np.array_equal(loaded.vectors, model.wv.vectors)
    with pytest.raises(ValueError, match=r"test_embedding:first_letter; assign"):
        loaded["c-unseen"]
    loaded.splitter = first_letter
    assert np.array_equal(loaded["c-unseen"], model.wv["c-unseen"])
    with pytest.raises(TypeError, match="list of strings"):
        FastText(sentences, splitter=str.lower)
