"""embed and similar."""

import json
from pathlib import Path

import numpy as np
import pytest

import w2v


def rows_of(printed):
    return [[float(number) for number in line.split()] for line in printed.splitlines()]


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir])
def test_a_bare_word_is_a_sentence_whatever_files_there_are(run, make):
    Path("a.vec").write_text("saw 1 2\nsea 3 4\n")
    make(Path("saw"))
    assert rows_of(run("embed", "a.vec", "saw", "--weights", "mean")) == [[1, 2]]


def test_a_path_without_a_suffix_is_read(run):
    Path("a.vec").write_text("saw 1 2\nsea 3 4\n")
    Path("saw").write_text("sea\nsaw sea\n")
    assert rows_of(run("embed", "a.vec", "./saw", "--weights", "mean")) == [[3, 4], [2, 3]]
    assert "saw.txt: no such file" in run("embed", "a.vec", "saw.txt", fails=True)


@pytest.mark.parametrize("name", ["a.w2v", "a.bin"])
def test_a_classifier_embeds_as_it_predicts(run, labelled_file, labelled, name):
    run("classify", "train", labelled_file, "-o", name, "--dim", 4, "--word-ngrams", 2, "--buckets", 100)
    texts = labelled[0][:3]
    expected = w2v.load(name).sentence_vectors(texts)
    assert np.allclose(rows_of(run("embed", name, *texts)), expected)

    run("embed", name, *texts, "--normalize", "-o", "unit.npy")
    assert np.allclose(np.load("unit.npy"), expected / np.linalg.norm(expected, axis=1, keepdims=True))


@pytest.mark.parametrize("limit", [["--exclude", "listed.txt"], ["--only", "listed.txt"], ["--first", 100]])
def test_an_index_heeds_the_limits_on_answers(run, limit):
    pytest.importorskip("usearch")
    keys = [f"w{number}" for number in range(200)]
    vectors = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    w2v.KeyedVectors.from_arrays(keys, vectors).save("a.w2v")
    Path("listed.txt").write_text("\n".join(keys[::2]))
    run("index", "a.w2v", "-o", "index.w2v")

    def neighbours(*flags):
        answer = json.loads(run("similar", "a.w2v", "w1", "-k", 3, "--json", *limit, *flags))
        return [neighbour["word"] for neighbour in answer["neighbours"]]

    assert neighbours("--index", "index.w2v") == neighbours()


@pytest.fixture
def without_stop_words(run):
    """A model with subwords, saved as a.w2v, whose stop word shares n-grams with words that it knows."""
    texts = ["Thou hast a thousand sheep, though the holy river is dry."] * 20
    model = w2v.train(texts, "cbow", subwords=True, stop_words=["thou"], sample=0, workers=1, verbose=False)
    model.save("a.w2v")
    return model.wv


def test_a_stop_word_is_not_answered_from_its_spelling(without_stop_words, run):
    wv = without_stop_words
    for command in ["similar", "a.w2v", "Thou"], ["analogy", "a.w2v", "sheep", "river", "thou"]:
        printed = run(*command, fails=True)
        assert "removed from the text as a stop word" in printed
        assert "cosine" not in printed
    with pytest.raises(KeyError, match="stop word"):
        wv.most_similar("thou")
    assert not wv["thou"].any()
    assert wv.vectors_of(["thou", "thous"]).any(axis=1).tolist() == [False, True]


def test_a_phrase_of_known_words_points_to_the_flag_that_joins_it(without_stop_words, run):
    assert "--phrases" in run("similar", "a.w2v", "holy river")
    assert "--phrases" not in run("similar", "a.w2v", "holy mountain")


def test_too_few_known_pairs_are_explained(run, caplog):
    Path("a.vec").write_text("saw 1 2\nsea 3 4\n")
    Path("pairs.txt").write_text("saw sea 1\nsaw axe 2\nsea lake 3\nsea axe 4\n")
    assert "nan" not in run("evaluate", "a.vec", "--similarity", "pairs.txt")
    assert "both words of only 1 of its 4" in caplog.text


def test_fasttexts_commands_are_listed_with_whole_summaries(run):
    assert "for each three words on standard input." in " ".join(run("fasttext", "--help").split())
