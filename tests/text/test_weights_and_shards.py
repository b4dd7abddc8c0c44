"""Weights, the placeholder for rare tokens, and shards, through every kind of source."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v.corpus.encoded import RARE
from w2v.corpus.sources import encode, shard_of
from w2v.text import prepare

FILLER = [" ".join(f"w{(7 * line + 3 * place * line + place) % 400}" for place in range(6)) for line in range(600)]
RAW = ["The Lady Grey sings.", "My lord, Lady Grey!", "Here is Lady Grey. The lord, too."] * 8 + FILLER
N_SENTENCES = 30_000

short_sentences = st.lists(st.sampled_from(["a", "b", "c", "of"]), max_size=6)


def word_counts(corpus, min_count=5):
    """The vocabulary that a model finds."""
    wv = w2v.RandomVectors(corpus, vector_size=2, min_count=min_count).wv
    return dict(zip(wv.index_to_key, wv.expandos["count"].tolist(), strict=True))


def token_counts(source):
    corpus = encode(source, 1)
    keys = corpus.encoder.keys(np.arange(len(corpus.counts)))
    return Counter({key: count for key, count in zip(keys, corpus.counts, strict=True) if count})


@given(st.lists(st.tuples(short_sentences, st.integers(0, 3)), max_size=8))
@settings(max_examples=40)
def test_a_weight_counts_pairs_as_copies_would(rows):
    weighted = w2v.Weighted([sentence for sentence, _ in rows], [weight for _, weight in rows])
    copies = [sentence for sentence, weight in rows for _ in range(weight)]
    found = w2v.Phrases(weighted, 1, 0.1, connector_words=["of"])
    expected = w2v.Phrases(copies, 1, 0.1, connector_words=["of"])
    assert dict(found.vocab) == dict(expected.vocab)
    assert found.export_phrases() == expected.export_phrases()


def test_a_weight_stays_with_its_document_through_preparation():
    corpus = w2v.Weighted(prepare(["One cat. Two cats.", "...", "A dog"]), [3, 100, 2])
    assert word_counts(corpus, min_count=1) == {"one": 3, "cat": 3, "two": 3, "cats": 3, "a": 2, "dog": 2}


@pytest.fixture
def pruned(monkeypatch):
    """A corpus of so many distinct tokens that those which occur once were replaced by the placeholder."""
    monkeypatch.setenv("W2V_MEMORY_MB", "1")
    sentences = [[f"once{number}", "oak" if number % 2 else "elm"] for number in range(N_SENTENCES)]
    corpus = w2v.encode(sentences, min_count=2)
    assert corpus.corpus.floor == 2
    return corpus


def test_the_placeholder_for_rare_tokens_is_never_counted(pruned):
    doubled = w2v.Weighted(pruned, np.full(N_SENTENCES, 2))
    for source, total in [(doubled, 30_000), (shard_of(pruned, 0, 2), 7_500), (shard_of(doubled, 1, 2), 15_000)]:
        assert sorted(encode(source, 1).counts) == [0, total, total]
        assert word_counts(source) == {"oak": total, "elm": total}
    phrases = w2v.Phrases(pruned)
    assert set(phrases.vocab) == {"oak", "elm"}
    assert RARE not in word_counts(phrases[pruned])
    assert RARE not in word_counts(list(pruned))


def test_weights_that_would_have_saved_a_dropped_token_are_refused(pruned):
    with pytest.raises(ValueError, match="rarer than 51"):
        word_counts(w2v.Weighted(pruned, np.full(N_SENTENCES, 50)))


@pytest.mark.parametrize("kind", ["files", "prepared", "phrased", "weighted", "encoded"])
def test_shards_add_up_and_leave_the_source_alone(kind, tmp_path):
    path = tmp_path / "raw.txt"
    path.write_text("\n".join(RAW))
    files = w2v.TextFiles(path)
    weights = np.arange(len(RAW)) % 3
    sources = {
        "files": files,
        "prepared": prepare(path),
        "phrased": w2v.Phrases(files)[files],
        "weighted": w2v.Weighted(files, weights),
        "encoded": w2v.encode(w2v.Weighted(prepare(path), weights)),
    }
    source = sources[kind]
    whole = token_counts(source)
    shards = [source.shard(rank, 3) for rank in range(3)]
    assert sum(map(token_counts, shards), Counter()) == whole
    assert token_counts(source) == whole
    assert all(shard.preparation == source.preparation for shard in shards)
