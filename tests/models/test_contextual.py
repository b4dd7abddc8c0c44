"""These download distilbert/distilbert-base-uncased and google-t5/t5-small, and need the transformers extra."""

import numpy as np
import pytest

import w2v

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")
NAME = "distilbert/distilbert-base-uncased"


@pytest.fixture(scope="module")
def reader():
    return w2v.Contextual(NAME)


def test_the_two_banks_differ(reader):
    texts = [
        "We fished from the bank of the river.",
        "Reeds grew on the muddy bank of the stream.",
        "The bank approved my loan.",
        "She deposited money at the bank.",
    ]
    banks = np.array([vectors[words.index("bank")] for words, vectors in map(reader, texts)])
    cosines = w2v.counts.cosine(banks)
    within_a_sense = min(cosines[0, 1], cosines[2, 3])
    across_senses = cosines[:2, 2:].max()
    assert within_a_sense > across_senses + 0.1


def test_a_words_pieces_are_pooled(reader):
    words = ["Unbelievably", "tokenization", "works", "."]
    inputs = reader.tokenizer(words, is_split_into_words=True, return_tensors="pt")
    with torch.no_grad():
        states = reader.model(inputs["input_ids"]).last_hidden_state[0].numpy()
    word_of_piece = np.array(inputs.word_ids())
    expected = [states[word_of_piece == position].mean(axis=0) for position in range(len(words))]
    found, empty, _, odd = reader.embed([words, [], words * 9, ["\u200b", "[SEP]"]])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert empty.shape == (0, 768)
    assert odd.shape == (2, 768)


def test_a_long_text_is_windowed(reader):
    words = ["the", "old", "king", "walked", "slowly", "to", "the", "river", "and", "sat", "down", "."] * 70
    vectors = reader(words)[1]
    assert vectors.shape == (840, 768)
    np.testing.assert_allclose(vectors[:300], reader(words[:510])[1][:300], atol=1e-4)
    np.testing.assert_allclose(vectors[-200:], reader(words[-510:])[1][-200:], atol=1e-4)


def test_averages_from_a_folder_are_ordinary_vectors(reader, run, tmp_path):
    reader.model.save_pretrained(tmp_path / "model")
    reader.tokenizer.save_pretrained(tmp_path / "model")
    lines = ["the cat sleeps", "a dog and a cat", "taxes rose"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    run("train", "a.txt", "-o", "a.vec", "--model", "contextual", "--pretrained", "model", "--min-count", 1)
    wv = w2v.load("a.vec")
    cats = [vectors[words.index("cat")] for words, vectors in map(reader, lines[:2])]
    np.testing.assert_allclose(wv["cat"], np.mean(cats, axis=0), atol=1e-4)
    assert wv.most_similar("cat")[0][0] == "dog"


def test_an_encoder_and_decoder_model_reads_with_its_encoder():
    reader = w2v.Contextual("google-t5/t5-small")
    inputs = reader.tokenizer("The bank closed", return_tensors="pt")
    with torch.no_grad():
        states = reader.model(inputs["input_ids"]).last_hidden_state[0].numpy()
    np.testing.assert_allclose(reader("The bank closed")[1], states[:3], atol=1e-4)
