"""A classifier that prepares its texts, in Python and in the shell."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import w2v
from w2v.fasttext import FastTextModel
from w2v.models.classifier.predictor import Packed
from w2v.settings import SettingError
from w2v.text import Preparation
from w2v.text.prepared_lines import LineSteps

TEXTS = ["The Oaks, and elms!", "Cods; the Eels?"] * 20
STEMMED = ["the oak and elm", "cod the eel"] * 20
LABELS = ["tree", "fish"] * 20
NEW = ["(EELS)", "ELM."]
"""No token of these occurs in the texts, either raw or prepared."""
ANSWERS = ["fish", "tree"]
SETTINGS = {"dim": 8, "lr": 1, "epochs": 10, "threads": 1}
TRAIN = ["classify", "train", "train.csv", "--dim", 8, "--lr", 1, "--epochs", 10, "--threads", 1]


@pytest.fixture
def model():
    return w2v.Classifier(prepare=Preparation(stem=True), **SETTINGS).fit(TEXTS, LABELS)


@pytest.fixture
def sheets(run):
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv("train.csv", index=False)
    pd.DataFrame({"text": NEW, "label": ANSWERS}).to_csv("test.csv", index=False)
    pd.DataFrame({"text": NEW}).to_csv("new.csv", index=False)


def vectors_with(preparation):
    vectors = w2v.KeyedVectors(8)
    vectors.add_vectors(["oak", "eel"], np.eye(2, 8, dtype=np.float32))
    vectors.preparation = preparation
    return vectors


def test_it_is_the_model_of_the_prepared_texts(model):
    plain = w2v.Classifier(**SETTINGS).fit(STEMMED, LABELS)
    np.testing.assert_array_equal(model.predict_proba(NEW), plain.predict_proba(["eel", "elm"]))
    np.testing.assert_array_equal(model.sentence_vectors(NEW), plain.sentence_vectors(["eel", "elm"]))
    assert model.held_out_loss(NEW, ANSWERS) == plain.held_out_loss(["eel", "elm"], ANSWERS)


def test_every_copy_prepares_and_fits_again_in_the_same_way(model, tmp_path):
    model.save(tmp_path / "model.w2v")
    for other in w2v.load(tmp_path / "model.w2v"), pickle.loads(pickle.dumps(model)), clone(model).fit(TEXTS, LABELS):
        assert other.predict(NEW).tolist() == ANSWERS
        assert other.fit(TEXTS, LABELS).words_ == model.words_
        assert other.train(TEXTS, LABELS).quantize(retrain=(TEXTS, LABELS)).score(NEW, ANSWERS) == 1


def test_true_takes_the_language_of_the_texts():
    french = ["L'amour et les roses des jardins", "L'eau est dans une mer qui monte"]
    model = w2v.Classifier(prepare=True, **SETTINGS).fit(french, [0, 1])
    assert {"amour", "eau"} < set(model.words_)
    japanese = ["私は東京の図書館で本を読んだ。", "彼は京都の大学に行って歌を歌った。"]
    assert "東京" in model.fit(japanese, [0, 1]).words_
    assert model.fit(TEXTS, LABELS).preparation == Preparation()


def test_what_cannot_be_done_is_refused(model, tmp_path):
    for prepare in "yes", Preparation(min_words=3), Preparation(item_separator=","):
        with pytest.raises(SettingError, match="prepare"):
            w2v.Classifier(prepare=prepare).fit(TEXTS, LABELS)
    with pytest.raises(ValueError, match="cannot hold the preparation"):
        model.save(tmp_path / "model.ftz")
    with pytest.raises(ValueError, match="stem=False"):
        model.set_params(prepare=Preparation()).train(TEXTS, LABELS)
    with pytest.raises(SettingError, match="call fit"):
        model.set_params(prepare=False).fit(TEXTS, LABELS).set_params(prepare=True).train(TEXTS, LABELS)


def test_words_are_spelt_as_the_pretrained_vectors_spell_them():
    stemming = Preparation(stem=True, unique=True)
    model = w2v.Classifier(prepare=True, pretrained=vectors_with(stemming), **SETTINGS)
    assert model.fit(TEXTS, LABELS).preparation == stemming
    with pytest.raises(ValueError, match="stem=False"):
        model.set_params(prepare=Preparation()).fit(TEXTS, LABELS)

    only_phrases = Preparation(tokenize=False, phrases=[("_", (), [("the", "oaks")])])
    assert "the_oaks" in model.set_params(pretrained=vectors_with(only_phrases)).fit(TEXTS, LABELS).words_
    assert "oaks" in model.set_params(pretrained=vectors_with(None)).fit(TEXTS, LABELS).words_


def test_texts_that_are_fitted_again_are_prepared_again_only_if_the_steps_change(model, monkeypatch):
    data = model.as_labelled(TEXTS, LABELS)
    assert "oaks" in w2v.Classifier(prepare=True).fit(data).words_
    assert "oak" in model.fit(data).words_
    assert "cod" not in clone(model).set_params(loss="ova").fit(data, sample_weight=[1, 0] * 20).words_
    monkeypatch.setattr(LineSteps, "new_function", None)
    assert "cod" in model.fit(data).words_


def test_tables_and_shards_take_any_tokeniser(sheets):
    own = Preparation(tokenizer=lambda text: [word.strip("(),.;!?") for word in text.split()], stem=True)
    model = w2v.Classifier(prepare=own, **SETTINGS).fit(TEXTS, LABELS)
    assert list(w2v.classify_table(model, pd.DataFrame({"text": NEW}))["label"]) == ANSWERS
    Path("crawl").mkdir()
    pd.DataFrame({"text": NEW}).to_json("crawl/a.jsonl", orient="records", lines=True)
    w2v.classify_shards(model, "crawl", "labelled")
    assert list(pd.read_json("labelled/a.jsonl", lines=True)["label"]) == ANSWERS


def test_every_command_applies_the_steps(run, sheets):
    printed = run(*TRAIN, "--stem", "--validation", "test.csv", "--json", "-q", "-o", "model.w2v")
    assert json.loads(printed)["settings"]["prepare"] is True
    assert "stem=True" in run("info", "model.w2v")
    run("quantize", "model.w2v", "-o", "small.w2v", "--retrain", "train.csv")
    for name in "model.w2v", "small.w2v":
        assert json.loads(run("classify", "test", name, "test.csv", "--json"))["precision"] == 1
        run("classify", "predict", name, "new.csv", "-o", "labelled.csv")
        assert list(pd.read_csv("labelled.csv")["label"]) == ANSWERS
    assert run("embed", "model.w2v", "The EELS!") == run("embed", "model.w2v", "the eel")


def test_the_flags_go_with_labels_in_lines_a_stop_list_and_a_search(run):
    Path("lines.txt").write_text("#Tree The Oaks, voilà!\n#Fish The Eels?\n" * 20, encoding="cp1252")
    Path("stop.txt").write_text("the\nvoilà\n", encoding="cp1252")
    command = ["classify", "train", "lines.txt", "--label-prefix", "#", "--encoding", "cp1252"]
    command += ["--stop-list", "stop.txt", "--autotune", 600, "--validation", "lines.txt"]
    command += ["--dim", 8, "--lr", 1, "--epochs", 5, "--word-ngrams", 1, "--min-n", 0]  # which leaves one trial
    assert "also an input" in run(*command, "-o", "stop.txt", fails=True)
    assert "prepare=True" in run(*command, "-o", "model.w2v")
    model = w2v.load("model.w2v")
    assert set(model.words_) == {"</s>", "oaks", "eels"}
    assert set(model.labels_) == {"Tree", "Fish"}


@pytest.mark.parametrize("output", ["model.bin", "model.ftz"])
def test_fasttexts_format_is_refused_before_any_work(output, run, model):
    assert "name an output that ends in .w2v" in run(*TRAIN, "--prepare", "-o", output, fails=True)
    model.save("model.w2v")
    Path("empty.txt").touch()
    assert "cannot hold" in run("quantize", "model.w2v", "-o", output, "--retrain", "empty.txt", fails=True)


@pytest.mark.parametrize("like_fasttext", [False, True])
def test_every_form_of_batch_is_read_as_its_prepared_tokens(model, like_fasttext):
    texts = ["Oaks,\nEELS", "", "?", "__label__Cods Elms", "Cods </s> Oaks", "Öl\0Elms\r", "Eels</s>", "\udcff Oaks"]
    tokens = ["oak eel", "", "", "elm", "cod" if like_fasttext else "cod s oak", "öl elm", "eel s", "oak"]
    predictor = model.predictor()
    expected = replace(predictor, preparation=None).probabilities(tokens, like_fasttext)
    encoded = [text.encode(errors="surrogateescape") for text in texts]
    packed = Packed(b"".join(encoded), np.cumsum([0, *map(len, encoded)], dtype=np.int64))
    for batch in texts, encoded, packed:
        np.testing.assert_array_equal(predictor.probabilities(batch, like_fasttext), expected)
    for text, row in zip(texts, expected, strict=True):
        np.testing.assert_array_equal(predictor.probabilities([text], like_fasttext)[0], row)
    assert pickle.loads(pickle.dumps(model)).predict(NEW).tolist() == ANSWERS


@pytest.mark.parametrize("preparation", [Preparation(), Preparation(stem=True)], ids=["split", "stemmed"])
def test_training_and_fasttexts_methods_see_the_tokens_of_the_preparation(preparation):
    texts = [f"{text} ({number}) Öl, https://T.co/{number} e\u0301" for number, text in enumerate(TEXTS * 60)]
    tokens = [" ".join(preparation(text)) for text in texts]
    model = w2v.Classifier(prepare=preparation, word_ngrams=2, bucket=1000, **SETTINGS).fit(texts, LABELS * 60)
    plain = clone(model).set_params(prepare=False).fit(tokens, LABELS * 60)
    assert model.words_ == plain.words_
    np.testing.assert_array_equal(model.set_params(threads=3).predict_proba(texts), plain.predict_proba(tokens))

    ours = FastTextModel(model=model)
    theirs = FastTextModel(model=plain)
    np.testing.assert_equal(ours.predict(texts, k=2), theirs.predict(tokens, k=2))
    np.testing.assert_equal(ours.predict(texts[0]), theirs.predict(tokens[0]))
    assert ours.f.predict(texts[0] + "\nEels", 2, 0, "strict") == theirs.f.predict(tokens[0] + "\n", 2, 0, "strict")
    np.testing.assert_array_equal(ours.get_sentence_vector(texts[0]), theirs.get_sentence_vector(tokens[0]))
