"""`polish` and `affixes`: what they do to the vectors, and that training never sees it."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.fasttext import load_facebook_model, save_facebook_model

RANDOM = np.random.default_rng(0)
STEMS = ["".join(RANDOM.choice(list("bcdfhklmnoprtuvwz"), 7)) for _ in range(60)]
COMMON = {"vector_size": 16, "workers": 1, "epochs": 3, "alpha": 0.08, "sample": 0, "min_count": 1}
NGRAMS = {"min_n": 4, "max_n": 5, "bucket": 20_000}
KINDS = {
    "words": (w2v.Word2Vec, {"polish": True}),
    "n-grams": (w2v.FastText, {"polish": True, **NGRAMS}),
    "affixes": (w2v.FastText, {"polish": True, "affixes": True, **NGRAMS}),
}


def sentences():
    """Each is about one of 20 topics, which has three stems in three forms each."""
    random = np.random.default_rng(1)
    for topic in random.integers(20, size=1500):
        stems = random.choice(STEMS[3 * topic : 3 * topic + 3], 8)
        yield [str(stem) + str(random.choice(["", "s", "ing"])) for stem in stems]


TEXT = list(sentences())


def trained(kind, **settings):
    model_class, own = KINDS[kind]
    return model_class(TEXT, **{**COMMON, **own, **settings})


def train_on(model):
    model.train(TEXT[:300], total_examples=300, epochs=1)
    return model


def trained_vectors(model):
    return model.to_fields()["trained_vectors"]


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


def test_polish_centres_the_vectors_and_adds_output_vectors():
    plain = trained("words", polish=False)
    inputs = plain.wv.vectors - plain.wv.vectors.mean(axis=0)
    outputs = plain.syn1neg - plain.syn1neg.mean(axis=0)
    scale = 0.6 * np.linalg.norm(inputs, axis=1).mean() / np.linalg.norm(outputs, axis=1).mean()
    np.testing.assert_allclose(trained("words").wv.vectors, inputs + scale * outputs, atol=1e-5)


@pytest.mark.parametrize("kind", ["words", "n-grams"])
def test_training_goes_on_as_if_there_had_been_no_touches(kind):
    plain = trained(kind, polish=False)
    polished = trained(kind)
    assert polished.held_out_loss(TEXT) == pytest.approx(plain.held_out_loss(TEXT), rel=1e-4)
    assert dict(polished.predict_output_word(STEMS[:2])) == pytest.approx(dict(plain.predict_output_word(STEMS[:2])))
    np.testing.assert_allclose(trained_vectors(train_on(polished)), train_on(plain).wv.vectors, atol=1e-3)


def test_affixes_do_not_change_what_training_goes_on_from():
    model = trained("affixes")
    before = trained_vectors(model).copy()
    assert not np.allclose(model.wv.vectors, before, atol=0.01)
    model.train(TEXT[:1], total_examples=1, epochs=1, start_alpha=1e-9, end_alpha=1e-9)
    np.testing.assert_allclose(trained_vectors(model), before, atol=1e-5)


def test_files_and_pickles_answer_and_train_on_alike(kind, tmp_path):
    model = trained(kind)
    model.save(tmp_path / "model.w2v")
    copies = [w2v.load(tmp_path / "model.w2v", mmap="r"), pickle.loads(pickle.dumps(model))]
    for other in copies:
        np.testing.assert_array_equal(other.wv.vectors, model.wv.vectors)
    train_on(model)
    for other in copies:
        np.testing.assert_array_equal(train_on(other).wv.vectors, model.wv.vectors)


def test_init_and_new_words_start_from_the_trained_vectors(kind, tmp_path):
    model = trained(kind)
    words = list(model.wv.index_to_key)
    before = trained_vectors(model).copy()
    still = {"alpha": 1e-9, "min_alpha": 1e-9, "epochs": 1}
    child = trained(kind, init=model, **still)
    np.testing.assert_allclose(trained_vectors(child)[child.wv.rows_of(words)], before, atol=1e-4)

    more = [["novel", STEMS[0]]] * 5
    model.build_vocab(more, update=True)
    model.save(tmp_path / "grown.w2v")
    model = w2v.load(tmp_path / "grown.w2v")
    model.train(more, total_examples=5, epochs=1, start_alpha=1e-9, end_alpha=1e-9)
    np.testing.assert_allclose(trained_vectors(model)[:-1], before, atol=1e-4)


def test_an_assigned_vector_is_trained_on_from(kind):
    model = trained(kind)
    assigned = model.wv[STEMS[0]].copy()
    assigned[-1] += 1
    model.wv[STEMS[0]] = assigned
    model.train(TEXT[:1], total_examples=1, epochs=1, start_alpha=1e-9, end_alpha=1e-9)
    np.testing.assert_allclose(trained_vectors(model)[model.wv.get_index(STEMS[0])], assigned, atol=1e-4)


@pytest.mark.parametrize("whole_model", [True, False])
def test_frozen_words_keep_their_vectors(kind, whole_model):
    first = trained(kind)
    second = trained(kind, init=first if whole_model else first.wv, freeze=STEMS[:5])
    np.testing.assert_allclose(second.wv[STEMS[:5]], first.wv[STEMS[:5]], atol=1e-5)
    assert not np.allclose(second.wv[STEMS[5]], first.wv[STEMS[5]], atol=1e-3)


def test_a_refused_call_leaves_the_touches_on(kind):
    model = trained(kind)
    untouched = copy.deepcopy(model)
    with pytest.raises(ValueError, match="held-out"):
        model.train(TEXT, total_examples=1, epochs=3, validation=[["unknown"]])
    np.testing.assert_array_equal(model.wv.vectors, untouched.wv.vectors)
    np.testing.assert_array_equal(train_on(model).wv.vectors, train_on(untouched).wv.vectors)


class Crash(CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if model.epochs_done == 1:
            raise KeyboardInterrupt


def test_a_resumed_run_gives_the_same_vectors(kind, tmp_path):
    path = tmp_path / "run.w2v"
    with pytest.raises(KeyboardInterrupt):
        trained(kind, checkpoint=path, callbacks=[Crash()], reproducible=True)
    resumed = trained(kind, checkpoint=path, resume=True, reproducible=True)
    np.testing.assert_array_equal(resumed.wv.vectors, trained(kind, reproducible=True).wv.vectors)


@pytest.mark.parametrize(
    "settings",
    [
        {"hs": 1, "negative": 0},
        {"sg": 1, "structured": True, "window": 2},
        {"position_weights": True},
        {"max_n": 0},
        {"bucket": 0},
        {"splitter": list},
        {"max_final_vocab": 8},
        {"validation": TEXT[:50], "patience": 1},
    ],
    ids=lambda settings: next(iter(settings)),
)
@pytest.mark.filterwarnings("ignore:most of the corpus")
def test_affixes_go_with_other_settings(settings):
    model = train_on(trained("affixes", **settings))
    assert np.isfinite(model.wv.vectors).all()
    assert not np.allclose(model.wv.vectors, trained_vectors(model))


def test_unseen_words_are_near_their_relatives_in_every_format(tmp_path):
    model = trained("affixes")
    unseen = [stem + "ed" for stem in STEMS]
    for stem, word in zip(STEMS, unseen, strict=True):
        assert model.wv.similarity(stem, word) > 0.9
    save_facebook_model(model, tmp_path / "model.bin")
    converted = load_facebook_model(tmp_path / "model.bin")
    np.testing.assert_allclose(converted.wv[STEMS + unseen], model.wv[STEMS + unseen], atol=1e-4)


@pytest.mark.parametrize("settings", [{"sg": 0}, {"sg": 1}, {"affixes": True}], ids=str)
@pytest.mark.parametrize("token", ["-" * 80, "ha" * 500], ids=["hyphens", "laughter"])
def test_a_repetitive_token_does_no_harm(token, settings):
    noisy = [[*words, token] if line % 30 == 0 else words for line, words in enumerate(TEXT)]
    clean_loss = trained("n-grams", **settings).held_out_loss(TEXT)
    model = w2v.FastText(noisy, **COMMON, **NGRAMS, **settings)
    assert model.held_out_loss(TEXT) < 1.1 * clean_loss
    assert model.wv.norms.max() < 3 * np.median(model.wv.norms)


def test_a_model_with_the_earlier_finishing_touches_answers_as_it_did():
    data = Path(__file__).parents[1] / "data"
    model = w2v.load(data / "version1-auto.w2v")
    expected = w2v.KeyedVectors.load_word2vec_format(data / "version1-auto-expected.vec")
    assert not model.polish and not model.affixes
    np.testing.assert_allclose(model.wv[expected.index_to_key], expected.vectors, atol=1e-6)


@pytest.mark.parametrize("how", ["init", "update"])
def test_a_new_word_does_not_start_on_top_of_one_that_is_spelt_alike(how):
    model = trained("affixes")
    look_alike = "x" + STEMS[0]
    more = [[look_alike, STEMS[30], STEMS[31]]] * 5
    if how == "init":
        model = w2v.FastText(more, init=model, **COMMON, **KINDS["affixes"][1])
    else:
        model.build_vocab(more, update=True)
        model.train(more, total_examples=5, epochs=3)
    assert model.wv.similarity(look_alike, STEMS[0]) < 0.5


def test_words_that_a_new_corpus_lacks_keep_their_ties():
    first = trained("affixes")
    still = {**COMMON, **KINDS["affixes"][1], "alpha": 1e-9, "min_alpha": 1e-9}
    second = w2v.FastText(TEXT[:1], init=first, **still)
    third = w2v.FastText(TEXT[:1], init=pickle.loads(pickle.dumps(second)), **still)
    np.testing.assert_allclose(third.wv[STEMS], first.wv[STEMS], atol=0.01)


def test_frozen_words_are_trained_beside_as_training_left_them(kind):
    first = trained(kind)
    loss = first.held_out_loss(TEXT)
    first.wv.freeze(STEMS)
    assert first.held_out_loss(TEXT) == pytest.approx(loss, rel=0.005)


def test_a_frozen_word_without_init_leaves_the_others_their_touches(kind):
    model = trained(kind, freeze=STEMS[:1])
    assert not np.allclose(model.wv[STEMS[1]], trained_vectors(model)[model.wv.get_index(STEMS[1])], atol=0.01)
    assert np.abs(model.wv[STEMS[0]]).max() <= 1 / COMMON["vector_size"]


def test_checkpoints_and_interrupted_runs_know_unseen_words(tmp_path):
    model = w2v.FastText(**COMMON, **KINDS["affixes"][1])
    model.build_vocab(TEXT)
    with pytest.raises(KeyboardInterrupt):
        model.train(TEXT, total_examples=1, epochs=3, callbacks=[Crash()], checkpoint=tmp_path / "run.w2v")
    for wv in model.wv, w2v.load(tmp_path / "run.w2v").wv:
        assert np.mean([wv.similarity(stem, stem + "ed") for stem in STEMS]) > 0.9


def test_a_word_without_any_known_ngram_has_no_neighbours():
    wv = trained("affixes", bucket=2_000_000).wv
    for search in wv.most_similar, wv.most_similar_cosmul:
        with pytest.raises(KeyError, match="'qqq' is not in the vocabulary"):
            search("qqq")
    assert wv.most_similar(STEMS[0] + "ed")


def test_the_suffix_ftz_quantises(run):
    model = trained("affixes")
    model.save("model.w2v")
    run("convert", "model.w2v", "model.ftz")
    assert Path("model.ftz").stat().st_size < NGRAMS["bucket"] * COMMON["vector_size"]
    np.testing.assert_allclose(w2v.load("model.ftz").wv[STEMS], model.wv[STEMS], atol=0.5)


def test_affixes_bring_subwords_to_a_named_model_and_change_nothing_else():
    model = w2v.train(TEXT, "cbow", affixes=True, epochs=1, vector_size=8, verbose=False)
    assert (model.affixes, model.alpha, model.sample) == (True, 0.025, 1e-3)
