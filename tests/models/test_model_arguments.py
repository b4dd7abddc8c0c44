"""An argument takes effect or is refused, a refused call changes nothing, and a model applies its whole pipeline."""

import io
import sys

import numpy as np
import pytest

import w2v
from w2v import FastText, Word2Vec
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

SMALL = {"vector_size": 12, "workers": 1, "epochs": 2}


def saved(model):
    stream = io.BytesIO()
    model.save(stream)
    return stream.getvalue()


def rule(word, count, min_count):
    return {"a": RULE_DISCARD, "rare": RULE_KEEP}.get(word, RULE_DEFAULT)


def test_zero_is_a_value_of_min_count_and_sample():
    model = Word2Vec()
    model.build_vocab([["a", "b"]], min_count=0, sample=0)
    assert len(model.wv) == 2
    assert model.min_count == 0
    assert model.sample == 0


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_the_constructors_trim_rule_serves_the_first_vocabulary(kind):
    corpus = [["a", "b"]] * 5 + [["rare"]]
    model = kind(trim_rule=rule)
    with pytest.raises(ValueError, match="trim_rule"):
        saved(model)
    model.build_vocab(corpus)
    assert model.wv.index_to_key == ["b", "rare"]
    model = kind(trim_rule=rule)
    model.build_vocab_from_freq({"a": 5, "b": 5, "rare": 1})
    assert model.wv.index_to_key == ["b", "rare"]


@pytest.mark.parametrize("name", ["auto", "skipgram"])
def test_train_applies_a_trim_rule(name):
    model = w2v.train([["a", "b", "c"]] * 5 + [["rare"]], name, trim_rule=rule, sample=0, verbose=False)
    assert sorted(model.wv.index_to_key) == ["b", "c", "rare"]


def broken_corpus():
    yield ["one", "two"]
    raise OSError("the disk is gone")


FAILING_CALLS = [
    lambda model, text: model.build_vocab(text, min_count=2, sample=-1),
    lambda model, text: model.build_vocab(text, min_count=2, nonsense=1),
    lambda model, text: model.build_vocab(broken_corpus(), min_count=2),
    lambda model, text: model.build_vocab(text[:9], trim_rule=lambda *_: 1 / 0),
    lambda model, text: model.build_vocab_from_freq({"new": -1}, update=True),
    lambda model, text: model.train(text, total_words=1, epochs=7, start_alpha=0.5, patience=2),
    lambda model, text: model.train(text, total_words=1, epochs=7, validation=[["unknown"]], compute_loss=True),
    lambda model, text: model.train(text, total_words=1, epochs=7, checkpoint="no/such/folder/a.w2v"),
    lambda model, text: model.train(broken_corpus(), total_words=1, epochs=7),
    lambda model, text: model.quantize(dsub=0, cutoff=9, retrain=text),
]


@pytest.mark.parametrize("call", FAILING_CALLS, ids=range(len(FAILING_CALLS)))
@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_a_call_that_fails_changes_nothing(kind, call, sentences):
    model = kind(sentences[:200], sg=1, hs=1, sample=0, **SMALL)
    before = saved(model)
    with pytest.raises((ValueError, TypeError, OSError, ArithmeticError)):
        call(model, sentences[:200])
    assert saved(model) == before


def test_failures_late_in_build_vocab_are_undone(sentences):
    model = Word2Vec(freeze=["late"], **SMALL)
    with pytest.raises(ValueError, match="cannot freeze"):
        model.build_vocab(sentences)
    assert len(model.wv) == 0
    assert model.corpus_count == 0
    assert not hasattr(model, "syn1neg")
    model.build_vocab([["late"]] * 5)
    assert model.wv.vectors_lockf.tolist() == [0]

    subwords = FastText(sentences[:200], **SMALL)
    before = saved(subwords)
    for update in False, True:
        with pytest.raises(TypeError):
            subwords.build_vocab([[1, 2]] * 5, update=update)
        assert saved(subwords) == before


def test_a_callback_that_stops_the_run_keeps_the_finished_epochs(sentences):
    class Stop(w2v.models.callbacks.CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise StopIteration

    model = Word2Vec(**SMALL)
    model.build_vocab(sentences)
    with pytest.raises(StopIteration):
        model.train(sentences, total_words=1, epochs=5, callbacks=[Stop()])
    assert len(model.history) == 1
    assert model.syn1neg.any()


def test_validation_from_a_generator_serves_every_run(sentences):
    model = Word2Vec(sentences[:300], validation=iter(sentences[300:400]), **SMALL)
    model.train(sentences[:300], total_words=1, epochs=1)
    assert model.history[-1]["validation_loss"] == model.held_out_loss(sentences[300:400])


def test_held_out_sentences_count_by_their_weights(sentences):
    model = Word2Vec(sentences, sg=1, hs=1, negative=0, shrink_windows=False, sample=0, **SMALL)
    likely = sentences[0]
    unlikely = [words[0] for words in sentences[:8]]
    weighted = model.held_out_loss(w2v.Weighted([likely, unlikely, sentences[1]], [9, 1, 0]))
    assert weighted == pytest.approx(model.held_out_loss([likely] * 9 + [unlikely]), rel=1e-4)


@pytest.fixture(scope="module")
def plays(sentences, tmp_path_factory):
    """Raw text, and a model of it with a preparation and the phrase lady_grey."""
    path = tmp_path_factory.mktemp("plays") / "raw.txt"
    lines = []
    for number, words in enumerate(sentences[:600]):
        addressee = "Lady Grey" if number % 9 == 0 else "Lord"
        lines.append(f"{' '.join(words).title()}, {addressee}.\n")
    path.write_text("".join(lines))
    prepared = w2v.text.prepare(path, sentences=False)
    phrases = w2v.Phrases(prepared, min_count=30, threshold=0.8, scoring="npmi")
    model = FastText(phrases[prepared], hs=1, min_n=4, max_n=5, bucket=999, min_count=1, sample=0, **SMALL)
    assert "lady_grey" in model.wv.key_to_index
    return path, model


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_init_brings_its_preparation_phrases_and_subwords(kind, plays):
    path, first = plays
    model = kind(corpus_file=path, init=first, freeze=["Lady Grey"], **SMALL)
    assert set(model.wv.index_to_key) == set(first.wv.index_to_key)
    assert model.wv.get_vecattr("lady_grey", "count") == 67
    assert np.array_equal(model.wv["lady_grey"], first.wv["lady_grey"])
    assert kind.load(io.BytesIO(saved(model))).wv.preparation("Lady Grey!") == ["lady_grey"]
    if kind is FastText:
        assert (model.wv.min_n, model.wv.max_n, model.wv.bucket) == (4, 5, 999)
        assert FastText(init=first, min_n=3, **SMALL).wv.min_n == 3


def test_every_method_applies_the_pipeline(plays, tmp_path):
    _, original = plays
    model = FastText.load(io.BytesIO(saved(original)))
    tokens = [["lord", "lady_grey", "lord"]]
    (tmp_path / "a.txt").write_text("Lord, Lady Grey; LORD!\n")
    loss = model.held_out_loss(tokens)
    assert model.held_out_loss(tmp_path / "a.txt") == model.held_out_loss([["lord", "lady", "grey", "lord"]]) == loss
    assert model.score(["Lord, Lady Grey; LORD!"]) == model.score(tmp_path / "a.txt") == model.score(tokens)
    assert model.predict_output_word(["Lady", "Grey", "LORD"]) == model.predict_output_word(["lady_grey", "lord"])
    assert model.predict_output_word("Lady Grey, Lord") == model.predict_output_word(["lady_grey", "lord"])
    model.build_vocab(corpus_file=tmp_path / "a.txt", update=True)
    assert len(model.wv) == len(original.wv)
    assert model.wv.get_vecattr("lady_grey", "count") == 68
    other = Word2Vec()
    other.reset_from(model)
    assert other.wv.preparation == model.wv.preparation


def test_a_structured_model_brings_its_output_rows(sentences):
    settings = {"sg": 1, "structured": True, "window": 2} | SMALL
    first = Word2Vec(sentences[:200], **settings)
    model = Word2Vec(init=first, **settings)
    model.build_vocab(sentences[200:400])
    keys = first.output_vectors.index_to_key
    assert np.array_equal(model.output_vectors[keys], first.output_vectors[keys])


def test_constructors_work_under_a_tracer():
    def tracer(frame, event, argument):
        _ = frame.f_locals
        return tracer

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        model = FastText(min_n=2, window=7)
    finally:
        sys.settrace(before)
    assert model.wv.min_n == 2
    assert model.window == 7


@pytest.mark.parametrize("settings", [{"sg": 1, "structured": True}, {"position_weights": True}])
def test_a_window_with_rows_for_each_offset_cannot_shrink(settings, sentences):
    model = Word2Vec(sentences[:200], window=3, **settings, **SMALL)
    model.window = 2
    with pytest.raises(ValueError, match="window cannot change"):
        model.train(sentences, total_words=1, epochs=1)


def test_random_vectors_of_prepared_words():
    model = w2v.RandomVectors(w2v.text.prepare(["The King."]), min_count=1)
    assert np.array_equal(model.vectors_of(["KING", "Queen"]), [model.wv["king"], model.vectors_of(["queen"])[0]])


def test_pairs_train_and_are_measured_by_their_weights():
    pairs = [["unknown", "x"], ["a", "x"], ["a", "y"], ["b", "x"], ["b", "y"]]
    model = w2v.PairModel(w2v.Weighted(pairs, [1, 900, 100, 100, 900]), negative=2, **SMALL)
    scores = model.wv[["a", "b"]] @ model.output_vectors[["x", "y"]].T
    assert scores[0, 0] - scores[0, 1] > 1
    assert scores[1, 1] - scores[1, 0] > 1
    likely = model.held_out_loss(w2v.Weighted(pairs, [1, 500, 0, 0, 500]))
    assert likely < model.held_out_loss(w2v.Weighted(pairs, [1, 0, 500, 500, 0])) - 0.5


def test_a_counted_corpus_serves_another_model_without_being_counted_again(sentences):
    passes = []

    class Corpus:
        def __iter__(self):
            passes.append(len(passes))
            return iter(sentences[:200])

    probe = Word2Vec()
    counted = probe.count(Corpus())
    words = probe.choose_words(counted)
    model = FastText(bucket=999, **SMALL)
    model.learn(counted)
    assert len(probe.wv) == 0
    assert model.wv.index_to_key == words.keys
    assert len(passes) == 1 + SMALL["epochs"]
