"""Seeded combinations of sources, options and models, checked against a plain count of the same text.

`W2V_TEST_COMBINATIONS=2000 pytest tests/workflows/test_combinations.py` tries more of them.
"""

import csv
import gzip
import json
import os
import pickle
import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import w2v
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

SEEDS = range(int(os.environ.get("W2V_TEST_COMBINATIONS", "80")))
WORDS = ["oak", "elm", "ash", "yew", "fir", "pine", "birch", "beech", "lime", "plum", "pear", "fig"]
WINDOW_MODELS = ["skipgram", "cbow", "structured", "auto", "Word2Vec", "FastText", "in steps"]
COUNT_MODELS = ["glove", "ppmi-svd", "lsa", "brown", "random", "one-hot"]
TOKEN_SOURCES = ["file", "gz", "two files", "list", "generator", "iterable", "array"]
TEXT_SOURCES = ["file", "gz", "jsonl", "csv", "list", "generator"]


@dataclass
class Case:
    model: str
    prepare: bool
    source: str
    phrases: bool
    weights: list[float] | None
    encode: str | None
    tiny_memory: bool
    min_count: int
    options: dict


def trim_rule(word, count, min_count):
    if word in ("elm", 1):
        return RULE_DISCARD
    return RULE_KEEP if word in ("once0", 100) else RULE_DEFAULT


def draw_case(rng, n_sentences):
    model = rng.choice(WINDOW_MODELS * 2 + COUNT_MODELS)
    prepare = rng.random() < 0.5
    source = rng.choice(TEXT_SOURCES if prepare else TOKEN_SOURCES)
    possible_weights = rng.choice([None, None, [0, 1, 3], [0.5, 1, 2.25]])
    weights = None
    if possible_weights:
        weights = [rng.choice(possible_weights) for _ in range(n_sentences)]
    options = {}
    if model in WINDOW_MODELS:
        offered = {"trim_rule": trim_rule, "shuffle": True, "validation": True, "init": True, "freeze": True}
        if model != "structured":
            offered["hs"] = 1
        if model in ("skipgram", "cbow") and source != "array":
            offered["subwords"] = True
        options = {name: value for name, value in offered.items() if rng.random() < 0.3}
    if model == "FastText" and source == "array":
        model = "Word2Vec"
    phrases = source != "array" and rng.random() < 0.4
    encode = rng.choice([None, None, "in memory", "saved"])
    tiny_memory = rng.random() < 0.15
    min_count = rng.choice([1, 2, 5])
    return Case(model, prepare, source, phrases, weights, encode, tiny_memory, min_count, options)


def draw_sentences(rng):
    """Common words in any order, one phrase, and words that occur once."""
    sentences = [rng.choices(WORDS, k=6) for _ in range(150)]
    for number, words in enumerate(sentences):
        if number % 3 == 0:
            words[1:3] = ["lady", "grey"]
        if number % 5 == 0:
            words[4] = f"once{number}"
    return sentences


def as_id(word):
    if word.startswith("once"):
        return 100 + int(word.removeprefix("once"))
    return [*WORDS, "lady", "grey"].index(word)


def as_raw_text(words):
    start = " ".join(words[:3]).title()
    end = " ".join(words[3:]).upper()
    return f"{start}, {end}!"


class Sentences:
    def __init__(self, sentences):
        self.sentences = sentences

    def __iter__(self):
        yield from self.sentences


def write_lines(path, lines):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wt", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)
    return path


def make_source(case, sentences, folder):
    """The corpus as a user would give it, before phrases and weights."""
    lines = [as_raw_text(words) if case.prepare else " ".join(map(str, words)) for words in sentences]
    items = lines if case.prepare else [list(words) for words in sentences]
    if case.source == "csv":
        given = folder / "a.csv"
        with open(given, "w", newline="") as file:
            csv.writer(file).writerows([["id", "text"], *enumerate(lines)])
    elif case.source == "jsonl":
        given = write_lines(folder / "a.jsonl", [json.dumps({"id": 1, "text": line}) for line in lines])
    elif case.source == "two files":
        given = [write_lines(folder / "a.txt", lines[:70]), write_lines(folder / "b.txt", lines[70:])]
    elif case.source in ("file", "gz"):
        given = write_lines(folder / ("a.txt" if case.source == "file" else "a.txt.gz"), lines)
    else:
        holders = {"list": list, "generator": iter, "iterable": Sentences, "array": np.array}
        given = holders[case.source](items)

    is_text_file = case.source in ("file", "gz", "two files")
    if case.prepare and is_text_file:
        return w2v.text.prepare(given, sentences=False, documents="line")
    if case.prepare:
        return w2v.text.prepare(given, sentences=False)
    return w2v.TextFiles(given) if is_text_file else given


def joined(words):
    return " ".join(words).replace("lady grey", "lady_grey").split()


def expected_counts(case, sentences):
    counts = Counter()
    for words, weight in zip(sentences, case.weights or [1] * len(sentences), strict=True):
        for word in words:
            counts[word] += weight
    rule = case.options.get("trim_rule", lambda *_: RULE_DEFAULT)
    always = case.options["init"].index_to_key if "init" in case.options else []
    kept = {}
    for word in [*always, *counts]:
        verdict = rule(word, counts[word], case.min_count)
        if verdict == RULE_DISCARD:
            continue
        if verdict == RULE_KEEP or word in always or counts[word] >= case.min_count:
            kept[word] = counts[word]
    return kept


def train(case, source):
    settings = {"min_count": case.min_count, "workers": 1} | case.options
    if case.model != "one-hot":
        settings["vector_size"] = 6
    if case.model in WINDOW_MODELS:
        settings |= {"epochs": 2, "sample": 0}
    if case.model == "Word2Vec":
        return w2v.Word2Vec(source, **settings)
    if case.model == "FastText":
        return w2v.FastText(source, bucket=500, **settings)
    if case.model == "in steps":
        model = w2v.Word2Vec(**settings)
        model.build_vocab(source)
        model.train(source, total_examples=model.corpus_count, epochs=model.epochs)
        return model
    return w2v.train(source, case.model, verbose=False, **settings)


def counts_of(wv):
    return dict(zip(wv.index_to_key, wv.expandos["count"].tolist(), strict=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_what_holds_for_every_combination(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    sentences = draw_sentences(rng)
    case = draw_case(rng, len(sentences))
    if case.tiny_memory:
        monkeypatch.setenv("W2V_MEMORY_MB", "1")
        if case.source != "array":  # more distinct tokens than the budget holds
            sentences[-1] = sentences[-1] + [f"once{number}" for number in range(1000, 9000)]
        case.min_count = 5
        if case.weights:
            case.weights[-1] = 1
    held_out = [words[::-1] for words in sentences[:20]]
    if case.source == "array":
        sentences = [list(map(as_id, words)) for words in sentences]
        held_out = [list(map(as_id, words)) for words in held_out]
    tokens = list(map(joined, sentences)) if case.phrases else sentences
    oak = as_id("oak") if case.source == "array" else "oak"
    absent = 99 if case.source == "array" else "absent"
    start = w2v.KeyedVectors.from_arrays([absent, oak], np.full((2, 6), 0.25, np.float32))
    given = {"init": start, "freeze": [oak], "validation": held_out}
    case.options = {name: given.get(name, value) for name, value in case.options.items()}
    print(case)

    source = make_source(case, sentences, tmp_path)
    if case.phrases:
        phrases = w2v.Phrases([["lady", "grey"]] * 9, min_count=1, threshold=0.1)
        source = phrases[source]
    if case.weights:
        source = w2v.Weighted(source, case.weights)
    if case.encode:
        needs_rare_tokens = "trim_rule" in case.options or "init" in case.options
        source = w2v.encode(source, min_count=0 if needs_rare_tokens else case.min_count)
    if case.encode == "saved":
        source.save(tmp_path / "corpus.w2v")
        source = w2v.load(tmp_path / "corpus.w2v")
    if case.weights and case.model in ("glove", "ppmi-svd", "lsa", "brown"):
        with pytest.raises(ValueError, match="no weighted sentences"):
            train(case, source)
        return
    model = train(case, source)

    expected = expected_counts(case, tokens)
    assert counts_of(model.wv) == pytest.approx(expected)
    assert np.isfinite(model.wv.vectors).all()
    if case.source != "generator" or case.encode:  # the caller's source still gives the same model
        assert np.array_equal(train(case, source).wv.vectors, model.wv.vectors)
    if "init" in case.options:
        assert (start.vectors == 0.25).all()
        assert ("freeze" in case.options) == (model.wv[oak] == 0.25).all()
    if "validation" in case.options:
        assert all(epoch["validation_loss"] > 0 for epoch in model.history)

    model.save(tmp_path / "model.w2v")
    loaded = w2v.load(tmp_path / "model.w2v", mmap=rng.choice([None, "r"]))
    unpickled = pickle.loads(pickle.dumps(model))
    for copy in (loaded, unpickled):
        assert counts_of(copy.wv) == counts_of(model.wv)
        assert np.array_equal(copy.wv.vectors, model.wv.vectors)
        check_pipeline(case, copy, sentences, tokens, tmp_path)


def check_pipeline(case, model, sentences, tokens, folder):
    """New text, in the form that the first had, becomes the same tokens."""
    if case.prepare or case.phrases:
        text = as_raw_text(sentences[0]) if case.prepare else " ".join(sentences[0])
        assert model.wv.preparation(text) == tokens[0]
    else:
        assert model.wv.preparation is None
    if case.source == "array":
        return
    lines = [as_raw_text(words) if case.prepare else " ".join(words) for words in sentences[:30]]
    path = write_lines(folder / "more.txt", lines)
    if case.model == "lsa":
        np.testing.assert_allclose(model.fold_in(path), model.fold_in(tokens[:30]), atol=1e-6)
    if case.model in WINDOW_MODELS:
        assert model.held_out_loss(path) == model.held_out_loss(tokens[:30])
        before = Counter(counts_of(model.wv))
        more = Counter(word for words in tokens[:30] for word in words)
        model.build_vocab(corpus_file=path, update=True, min_count=1)
        assert counts_of(model.wv) == pytest.approx({word: before[word] + more[word] for word in before.keys() | more})
        _, words_read = model.train(corpus_file=path, total_words=1, epochs=1)
        assert words_read == more.total()
