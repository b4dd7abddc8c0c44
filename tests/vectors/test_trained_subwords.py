"""The vectors of a trained subword model, for words in and out of its vocabulary."""

import numpy as np

from w2v import FastText


def test_subword_vectors(sentences):
    wv = FastText(sentences, sg=1, bucket=5000, vector_size=20, sample=0, workers=1).wv
    word = wv.index_to_key[0]
    topic = word[0]
    unseen = word + "s"
    unseen_vector = wv[unseen]
    assert len(wv.stored_ngrams) < 2000

    nearest, _ = wv.most_similar(unseen, topn=1)[0]
    assert nearest.startswith(topic)

    # Asking for `vectors_ngrams` stores a row for every bucket, which must change no vector.
    ngram_rows = wv.vectors_ngrams[wv.buckets_word[0]]
    rows = np.vstack([wv.vectors_vocab[0], ngram_rows])
    np.testing.assert_allclose(wv[word], rows.mean(axis=0), atol=1e-6)
    assert np.array_equal(wv[unseen], unseen_vector)
