"""The buckets of character n-grams, against fastText's values and a plain reference."""

from hypothesis import given
from hypothesis import strategies as st

from w2v.corpus.subwords import ngram_buckets
from w2v.models.fasttext import ft_ngram_hashes

FNV_OFFSET_BASIS = 2166136261
FNV_PRIME = 16777619
N_BUCKETS = 1009


def fnv_hash(text):
    value = FNV_OFFSET_BASIS
    for byte in text.encode():
        if byte > 127:
            byte |= 0xFFFFFF00  # fastText reads bytes as signed
        value ^= byte
        value = value * FNV_PRIME % 2**32
    return value


def ngrams_of(word, min_n, max_n):
    text = f"<{word}>"
    for start in range(len(text)):
        for length in range(min_n, max_n + 1):
            end = start + length
            is_a_lone_bracket = length == 1 and (start == 0 or end == len(text))
            if end <= len(text) and not is_a_lone_bracket:
                yield text[start:end]


def test_ngram_hashes_are_fasttexts():
    expected = [916747, 1991831, 794639, 17187, 369661, 454601, 761685, 960362, 1966012, 1609697]
    assert ft_ngram_hashes("café", 3, 6, 2_000_000) == expected
    assert ft_ngram_hashes("a", 3, 6, 2_000_000) == [1087600]
    assert ft_ngram_hashes("</s>", 3, 6, 2_000_000) == []


@given(st.lists(st.text(max_size=8), max_size=4), st.integers(1, 4), st.integers(0, 3))
def test_ngrams_match_a_plain_reference(words, min_n, extra_length):
    max_n = min_n + extra_length
    buckets, offsets = ngram_buckets(words, min_n, max_n, N_BUCKETS)
    for word, start, end in zip(words, offsets[:-1], offsets[1:], strict=True):
        expected = [fnv_hash(ngram) % N_BUCKETS for ngram in ngrams_of(word, min_n, max_n)]
        assert buckets[start:end].tolist() == expected
