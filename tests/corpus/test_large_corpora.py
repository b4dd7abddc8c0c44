"""Corpora beyond the memory budget, counts beyond 32 bits, and files that are read in shards."""

from collections import Counter

import numpy as np
import pytest

import w2v
from w2v import Word2Vec
from w2v.corpus._encoder import tally
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import RARE
from w2v.corpus.shards import read_shard
from w2v.corpus.sources import encode

BRIEF = {"vector_size": 20, "sample": 0, "workers": 1, "epochs": 1}
MIN_COUNT = 5


@pytest.fixture(scope="module")
def long_tail():
    """More tokens, and more distinct ones, than a megabyte holds."""
    exponents = np.random.default_rng(0).random((40_000, 15))
    return (300_000**exponents).astype(np.int64)


@pytest.mark.unchecked
@pytest.mark.parametrize("form", ["file", "lists", "array"])
def test_past_the_budget_counts_stay_exact_and_vectors_the_same(form, long_tail, tmp_path, monkeypatch):
    all_counts = Counter(long_tail.ravel().tolist())
    expected_counts = {key: count for key, count in all_counts.items() if count >= MIN_COUNT}
    if form == "file":
        np.savetxt(tmp_path / "corpus.txt", long_tail, "w%d")
        source = w2v.TextFiles(tmp_path / "corpus.txt")
        expected_counts = {f"w{key}": count for key, count in expected_counts.items()}
    elif form == "lists":
        source = long_tail.tolist()
    else:
        source = long_tail
    expected = Word2Vec(source, **BRIEF).wv
    monkeypatch.setenv("W2V_MEMORY_MB", "1")

    corpus = encode(source, 2, pruning=Pruning(MIN_COUNT))
    keys = corpus.encoder.keys(np.arange(len(corpus.counts)))
    counts = dict(zip(keys, corpus.counts.tolist(), strict=True))
    assert counts == expected_counts | {RARE: 0}
    assert isinstance(corpus.tokens.base, np.memmap)

    found = Word2Vec(source, **BRIEF).wv
    assert found.index_to_key == expected.index_to_key
    assert np.array_equal(found.vectors, expected.vectors)
    with pytest.raises(ValueError, match=f"rarer than {MIN_COUNT}"):
        Word2Vec(corpus, min_count=2)


def test_counting_goes_past_32_bits():
    counts = np.array([2**32 - 1])
    tally(np.zeros(3, np.uint32), counts, 0)
    assert counts[0] == 2**32 + 2


def test_a_model_trains_with_and_saves_counts_past_32_bits(sentences, tmp_path):
    corpus = sentences[:2] * 1000
    small_counts = Counter(sentences[0] + sentences[1])
    model = Word2Vec(hs=1, vector_size=8)
    model.build_vocab_from_freq({word: count * 2**33 for word, count in small_counts.items()})

    tokens_kept, _ = model.train(corpus, total_words=2**40, epochs=1)
    model.save(tmp_path / "model.w2v")

    assert tokens_kept > 0
    loaded = w2v.load(tmp_path / "model.w2v")
    assert loaded.wv.expandos["count"].min() == 2**33


@pytest.mark.parametrize("n_shards", [2, 7, 5000])
def test_the_shards_of_a_file_are_its_lines(n_shards, text_file):
    blocks = []
    for shard in range(n_shards):
        blocks.extend(read_shard(str(text_file), "utf-8", shard, n_shards))
    assert b"".join(blocks) == text_file.read_bytes()
