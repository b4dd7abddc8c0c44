"""Steps that are combined keep each other's work, and a model applies them all to any later text."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v.settings import SettingError
from w2v.text import Preparation, prepare
from w2v.text.pipeline import with_preparation

QUICK = {"epochs": 1, "vector_size": 8, "workers": 1, "sample": 0, "verbose": False}
FILLER = [" ".join(f"w{(7 * line + 3 * place * line + place) % 400}" for place in range(6)) for line in range(600)]
RAW = ["The Lady Grey sings.", "My lord, Lady Grey!", "Here is Lady Grey. The lord, too."] * 8 + FILLER


def counts(model):
    return dict(zip(model.wv.index_to_key, model.wv.expandos["count"].tolist(), strict=True))


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


@pytest.fixture
def raw(tmp_path):
    return write(tmp_path / "raw.txt", RAW)


@pytest.mark.parametrize(("weight", "total"), [(50, 1000), (0.5, 10), (0.375, 7.5)])
def test_phrases_honour_weights(weight, total, run, tmp_path):
    write(tmp_path / "a.txt", ["new york"] * 20 + ["solo"] * 20 + FILLER)
    write(tmp_path / "w.txt", [weight] * 40 + [1] * len(FILLER))
    run("train", "a.txt", "--weights", "w.txt", "--phrases", "--epochs", 1, "--dim", 8, "-o", "a.w2v")
    found = counts(w2v.load("a.w2v"))
    assert found["solo"] == total
    assert found.get("new_york", found.get("new")) == total


def vocabulary(corpus):
    return w2v.train(corpus, "random", vector_size=2, verbose=False)


def test_a_model_keeps_its_phrases(run, raw):
    run("train", raw, "--prepare", "--phrases", "--epochs", 1, "--dim", 8, "-o", "a.w2v")
    model = w2v.load("a.w2v")
    steps = model.wv.preparation
    assert steps("Lady Grey") == ["lady_grey"]
    assert pickle.loads(pickle.dumps(steps)) == steps
    expected = list(with_preparation(w2v.TextFiles(raw), steps))
    assert expected[:2] == [steps(RAW[0]), steps(RAW[1])]
    tokens = list(prepare(raw))
    for source in w2v.LineSentence(raw), prepare(raw), tokens, w2v.encode(prepare(raw)):
        once = with_preparation(source, steps)
        assert list(once) == list(with_preparation(once, steps)) == expected
    assert model.held_out_loss(raw) == model.held_out_loss(tokens)
    with pytest.raises(ValueError, match="stem=True"):
        with_preparation(prepare(raw, stem=True), steps)


def test_phrases_alone_leave_tokens_as_they_are(raw):
    model = w2v.train(raw, "cbow", phrases={"scoring": "default"}, **QUICK)
    assert model.wv.preparation("Oh, Lady Grey") == ["Oh,", "Lady_Grey"]
    text = prepare(raw)
    assert w2v.Word2Vec(w2v.Phrases(text)[text], epochs=1).wv.preparation("Lady Grey") == ["lady_grey"]


def test_lsa_folds_in_through_phrases_and_keeps_names(raw):
    model = w2v.train(raw, "lsa", prepare=True, phrases=True, vector_size=4, verbose=False)
    np.testing.assert_allclose(model.fold_in([RAW[2]])[0], model.dv["raw:3"], atol=1e-6)


def test_init_lends_its_pipeline_and_subwords(run, raw, tmp_path):
    small = ["--epochs", 1, "--threads", 1]
    run("train", raw, "--prepare", "--phrases", "--subwords", "--max-n", 4, "--dim", 8, *small, "-o", "a.w2v")
    write(tmp_path / "frozen.txt", ["Lady Grey", "W7 W1"])
    run("train", raw, "--init", "a.w2v", "--freeze", "frozen.txt", *small, "-o", "b.w2v")
    old = w2v.load("a.w2v").wv
    new = w2v.load("b.w2v").wv
    assert set(new.index_to_key) == set(old.index_to_key)
    assert (new.preparation, new.max_n) == (old.preparation, 4)
    np.testing.assert_allclose(new[["lady_grey", "w1", "w7"]], old[["lady_grey", "w1", "w7"]], atol=1e-6)
    assert "stem=True" in run("train", raw, "--init", "a.w2v", "--stem", "-o", "c.w2v", fails=True)


@pytest.mark.parametrize("model", ["auto", "skipgram"])
def test_a_trim_rule_takes_effect(model, raw):
    def rule(word, count, min_count):
        return w2v.utils.RULE_DISCARD if word == "Lady" else w2v.utils.RULE_DEFAULT

    assert "Lady" not in w2v.train(raw, model, trim_rule=rule, **QUICK).wv.key_to_index


@pytest.mark.parametrize(
    "arguments",
    [
        {"model": "skipgram", "sg": 0},
        {"model": "skipgram", "cbow_mean": 0},
        {"sg": 1, "cbow_mean": 0},
        {"hs": 1, "ns_exponent": 0.5},
        {"corpus_file": "a.txt"},
        {"batch_words": 5},
        {"phrases": "yes"},
        {"model": "dependency", "prepare": True},
        {"model": "contextual", "pretrained": "a", "weights": [1]},
    ],
    ids=str,
)
def test_an_argument_without_effect_is_refused(arguments, raw):
    with pytest.raises(SettingError):
        w2v.train(raw, **arguments)


def test_records_train_alike_from_every_door(run, tmp_path):
    pandas = pytest.importorskip("pandas")
    arrow = pytest.importorskip("pyarrow")
    frame = pandas.DataFrame({"id": 1, "text": [*RAW, None]})
    frame.to_json(tmp_path / "d.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "d.tsv", sep="\t")
    frame.to_parquet(tmp_path / "d.parquet")
    frame.rename(columns={"text": "body"}).to_csv(tmp_path / "d.csv")
    run("train", "d.jsonl", "--model", "random", "-o", "a.w2v")
    expected = counts(w2v.load("a.w2v"))
    assert expected["lady"] == 24
    table = arrow.table(frame)
    for corpus in "d.jsonl", "d.tsv", "d.parquet", frame, frame["text"], table, table["text"], w2v.encode("d.jsonl"):
        assert counts(vocabulary(corpus)) == expected
    assert counts(w2v.Word2Vec(corpus_file="d.jsonl", epochs=1)) == expected
    assert counts(w2v.Word2Vec(frame["text"], epochs=1)) == expected
    assert counts(vocabulary(w2v.encode("d.csv", text_column="body"))) == expected
    assert w2v.counts.term_document("d.jsonl").shape[1] == len(w2v.LSA("d.jsonl", vector_size=2).dv) == len(RAW)
    model = w2v.train("d.csv", "cbow", text_column="body", validation="d.csv", **QUICK)
    assert counts(model) == expected
    assert model.held_out_loss("d.jsonl") == pytest.approx(model.history[-1]["validation_loss"])


@pytest.mark.parametrize("model", ["auto", "skipgram", "glove", "lsa"])
@pytest.mark.parametrize("line", ["sku1, sku2, sku3", "whole milk, tea, rolls", "sku1,sku2"])
def test_baskets_without_their_separator_are_refused(model, line, tmp_path):
    baskets = write(tmp_path / "a.txt", [line] * 50)
    with pytest.raises(ValueError, match="item_separator"):
        w2v.train(baskets, model, verbose=False)


def test_items_may_hold_spaces_also_in_a_list_to_freeze(run, tmp_path):
    write(tmp_path / "a.txt", ["whole milk, tea, rolls", "tea, whole milk"] * 25)
    write(tmp_path / "frozen.txt", ["whole milk"])
    quick = ["--model", "skipgram", "--dim", 4, "--sample", 0]
    run("train", "a.txt", "--item-separator", ",", *quick, "-o", "a.w2v")
    run("train", "a.txt", "--init", "a.w2v", "--freeze", "frozen.txt", *quick, "-o", "b.w2v")
    old = w2v.load("a.w2v")
    new = w2v.load("b.w2v")
    assert counts(old) == counts(new) == {"whole milk": 50, "tea": 50, "rolls": 25}
    assert np.array_equal(new.wv["whole milk"], old.wv["whole milk"])
    assert not np.array_equal(new.wv["tea"], old.wv["tea"])


def test_unprepared_initial_vectors_keep_a_tables_items_as_they_are(tmp_path):
    start = w2v.Word2Vec([["SKU-1", "SKU-2"]] * 20, vector_size=8, sample=0)
    table = write(tmp_path / "a.csv", ["id,text", *["1,SKU-1 SKU-2"] * 20])
    assert counts(w2v.train(table, init=start, **QUICK)) == {"SKU-1": 20, "SKU-2": 20}


@given(
    form=st.sampled_from(["lists", "generator", "file", "raw", "jsonl", "encoded"]),
    model=st.sampled_from(["auto", "skipgram", "cbow", "structured", "random", "ppmi-svd"]),
    phrases=st.booleans(),
    weight=st.sampled_from([None, 3, 0.5]),
    min_count=st.sampled_from([1, 5]),
)
@settings(max_examples=40)
def test_any_combination_counts_what_its_pipeline_gives(tmp_path_factory, form, model, phrases, weight, min_count):
    folder = tmp_path_factory.mktemp("combination")
    texts = RAW[:200]
    corpus = {
        "lists": [text.split() for text in texts],
        "generator": map(str.split, texts),
        "file": write(folder / "a.txt", texts),
        "raw": prepare(texts, stem=True, sentences=False),
        "jsonl": write(folder / "a.jsonl", [json.dumps({"text": text}) for text in texts]),
        "encoded": w2v.encode(prepare(texts, sentences=False)),
    }[form]
    weights = None if weight is None or model == "ppmi-svd" else [weight, 1] * 100
    options = {"vector_size": 4, "verbose": False} if model in ("random", "ppmi-svd") else QUICK
    w2v.train(corpus, model, phrases=phrases, weights=weights, min_count=min_count, **options).save(folder / "a.w2v")
    trained = w2v.load(folder / "a.w2v")
    steps = trained.wv.preparation or Preparation(tokenize=False)
    expected = Counter()
    for text, text_weight in zip(texts, weights or [1] * 200, strict=True):
        for sentence in steps.split(text) if steps.tokenize else [text]:
            for token in steps(sentence):
                expected[token] += text_weight
    assert counts(trained) == {token: count for token, count in expected.items() if count >= min_count}
    assert bool(steps.phrases) == phrases
