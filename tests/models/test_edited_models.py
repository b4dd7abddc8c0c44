"""A model whose `wv` a program has filtered, reordered, narrowed, added to or replaced."""

import io
import pickle
import warnings

import numpy as np
import pytest

import w2v
from w2v import FastText, KeyedVectors, Word2Vec
from w2v.training.unknown_words import UnknownWordsWarning

SMALL = {"vector_size": 12, "workers": 1, "epochs": 2, "sample": 0}
KINDS = {
    "negative": (Word2Vec, {"sg": 1}),
    "both losses": (Word2Vec, {"sg": 1, "hs": 1}),
    "structured": (Word2Vec, {"sg": 1, "structured": True, "window": 2}),
    "subwords": (FastText, {"sg": 1, "bucket": 5000}),
}


def keep_rows(wv, rows):
    """The usual way in programs written for gensim."""
    keys = [wv.index_to_key[row] for row in rows]
    wv.vectors = wv.vectors[rows]
    wv.index_to_key = keys
    wv.key_to_index = {key: row for row, key in enumerate(keys)}


def reloaded(model):
    stream = io.BytesIO()
    model.save(stream)
    stream.seek(0)
    return type(model).load(stream)


def as_dict(vectors):
    return {key: vectors[key].tolist() for key in vectors.index_to_key}


EDITS = {
    "filter": lambda wv: keep_rows(wv, list(range(1, len(wv), 2))),
    "reverse": lambda wv: keep_rows(wv, list(range(len(wv)))[::-1]),
    "add": lambda wv: wv.add_vectors(["added"], np.full((1, 12), 0.1)),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("kind", KINDS)
def test_rows_follow_their_keys_through_saving_and_training(kind, edit, sentences):
    model_class, settings = KINDS[kind]
    model = model_class(sentences[:400], **SMALL, **settings)
    frozen = model.wv.index_to_key[1]
    model.wv.freeze([frozen])
    vectors = as_dict(model.wv)
    outputs = as_dict(model.output_vectors)
    counts = {key: model.wv.get_vecattr(key, "count") for key in vectors}
    EDITS[edit](model.wv)
    keys = list(model.wv.index_to_key)

    for version in reloaded(model), pickle.loads(pickle.dumps(model)), model:
        assert version.wv.index_to_key == keys
        for key, row in as_dict(version.output_vectors).items():
            assert row == outputs.get(key, [0] * 12)
        version.train(sentences[:400], total_examples=400, epochs=1, start_alpha=1e-7, end_alpha=1e-7)
        assert version.wv[frozen].tolist() == vectors[frozen]
        for key in set(keys) - {"added"}:
            np.testing.assert_allclose(version.wv[key], vectors[key], atol=1e-3)
            assert version.wv.get_vecattr(key, "count") == counts[key]
        version.build_vocab([["new", keys[0]]] * 5, update=True)
        version.train([["new", keys[0]]] * 5, total_examples=5, epochs=1)
        assert reloaded(version).wv.index_to_key == [*keys, "new"]


@pytest.mark.parametrize("edit", ["reverse", "sort"])
def test_a_new_order_changes_no_prediction(edit, sentences):
    model = Word2Vec(sentences[:400], hs=1, sorted_vocab=0, **SMALL)
    scores = model.score(sentences[:20])
    likeliest = model.predict_output_word(sentences[0])
    if edit == "sort":
        model.wv.sort_by_descending_frequency()
    else:
        EDITS[edit](model.wv)
    for version in model, reloaded(model):
        np.testing.assert_allclose(version.score(sentences[:20]), scores, rtol=1e-5)
        assert dict(version.predict_output_word(sentences[0])) == pytest.approx(dict(likeliest))


def test_output_rows_that_the_program_moved_are_not_moved_again(sentences):
    model = Word2Vec(sentences[:200], **SMALL)
    outputs = as_dict(model.output_vectors)
    model.syn1neg = model.syn1neg[::-1].copy()
    EDITS["reverse"](model.wv)
    assert as_dict(reloaded(model).output_vectors) == outputs


def test_a_renamed_word_keeps_its_output_row(sentences):
    model = Word2Vec(sentences[:200], **SMALL)
    outputs = model.syn1neg.copy()
    model.wv.index_to_key = [key.upper() for key in model.wv.index_to_key]
    model.wv.key_to_index = {key: row for row, key in enumerate(model.wv.index_to_key)}
    assert np.array_equal(reloaded(model).syn1neg, outputs)


def test_assigned_vectors_can_be_trained_on(sentences):
    trained = Word2Vec(sentences[:200], **SMALL).wv
    keys = trained.index_to_key[::-1]
    model = Word2Vec(hs=1, **SMALL)
    model.wv = KeyedVectors.from_arrays(list(keys), trained[keys])
    assert np.array_equal(reloaded(model).wv[keys], trained[keys])
    model.build_vocab(sentences[:200], update=True)
    assert np.array_equal(model.wv[keys], trained[keys])
    model.train(sentences[:200], total_examples=200, epochs=1)
    assert model.syn1neg.any(axis=1).all()


def test_narrowed_vectors_are_saved_and_training_says_what_to_do(sentences):
    model = Word2Vec(sentences[:200], **SMALL)
    model.wv.vectors = model.wv.vectors[:, :2]
    assert np.array_equal(reloaded(model).wv.vectors, model.wv.vectors)
    with pytest.raises(ValueError, match=r"init=model\.wv and vector_size=2"):
        model.train(sentences, total_examples=1, epochs=1)
    assert Word2Vec(sentences[:200], init=model, vector_size=2).wv.vector_size == 2


def test_brown_paths_follow_their_keys(sentences, tmp_path):
    model = w2v.Brown(sentences[:300], clusters=8)
    paths = model.paths
    counts = dict(zip(paths, model.wv.expandos["count"].tolist(), strict=True))
    keep_rows(model.wv, [50, 7, 20])
    for version in model, reloaded(model):
        assert version.paths == {key: paths[key] for key in model.wv.index_to_key}
        version.save_paths(tmp_path / "paths")
        lines = [line.split("\t") for line in (tmp_path / "paths").read_text().splitlines()]
        assert sorted(lines) == sorted([paths[key], key, str(counts[key])] for key in model.wv.index_to_key)
    model.wv.add_vectors(["added"], np.ones((1, 100)))
    with pytest.raises(ValueError, match=r"'added'.*no path"):
        model.save_paths(tmp_path / "paths")


@pytest.mark.parametrize("edit", EDITS)
def test_lsa_still_folds_documents_into_the_space_of_dv(edit, sentences):
    model = w2v.LSA(sentences[:300], vector_size=12)
    EDITS[edit](model.wv)
    for version in model, reloaded(model):
        np.testing.assert_allclose(version.fold_in(sentences[:5]), model.dv.vectors[:5], atol=1e-6)


def test_a_pair_models_loss_does_not_depend_on_the_order_of_its_items(sentences):
    pairs = [words[:2] for words in sentences]
    model = w2v.PairModel(pairs, vector_size=12, workers=1)
    loss = model.held_out_loss(pairs)
    EDITS["reverse"](model.wv)
    assert model.held_out_loss(pairs) == pytest.approx(loss)
    EDITS["filter"](model.output_vectors)
    assert model.held_out_loss(pairs) == reloaded(model).held_out_loss(pairs)


def filter_and_capitalise(wv):
    """Returns the keys that stay, as they were spelt."""
    kept = wv.index_to_key[1::2]
    wv.vectors = wv[kept]
    wv.index_to_key = [key.upper() for key in kept]
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    return kept


def test_words_that_are_filtered_and_renamed_at_once_keep_their_rows_and_train_on(sentences):
    text = sentences[:400]
    model = Word2Vec(text, hs=1, **SMALL)
    twin = pickle.loads(pickle.dumps(model))
    kept = filter_and_capitalise(model.wv)
    keep_rows(twin.wv, twin.wv.rows_of(kept))
    start = model.wv.vectors.copy()

    for version in reloaded(model), model:
        assert np.array_equal(version.output_vectors.vectors, twin.output_vectors.vectors)
    twin_text = [[word for word in words if word in kept] for words in text]
    twin.train(twin_text, total_examples=400, epochs=1)
    model.train([[word.upper() for word in words] for words in twin_text], total_examples=400, epochs=1)
    assert np.array_equal(model.wv.expandos["count"], twin.wv.expandos["count"])
    assert np.array_equal(model.syn1, twin.syn1)
    assert np.array_equal(model.wv.vectors, twin.wv.vectors)
    assert (model.wv.vectors != start).any(axis=1).all()


@pytest.mark.filterwarnings("ignore:nothing was trained")
def test_training_on_the_old_spelling_warns_that_the_words_are_unknown(sentences):
    model = Word2Vec(sentences[:400], **SMALL)
    filter_and_capitalise(model.wv)
    with pytest.warns(UnknownWordsWarning, match=f"not in the model's vocabulary.*{model.wv.index_to_key[0]}"):
        model.train(sentences[:400], total_examples=400, epochs=1)


def test_only_a_corpus_of_mostly_unknown_words_is_warned_of(sentences):
    rare_words = [[f"rare{number}", f"odd{number}"] for number in range(2000)]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = Word2Vec(sentences[:200] + rare_words, **SMALL)  # its own minimum count leaves these out
        model.train([[*sentences[0], "unknown"]], total_examples=1, epochs=1)
    with pytest.warns(UnknownWordsWarning):
        model.train(sentences[:1] + rare_words[:20], total_examples=21, epochs=1)


def test_counts_that_are_all_zero_are_named_as_the_reason_not_to_train(sentences):
    model = Word2Vec(sentences[:200], vector_size=12, workers=1)
    model.wv.expandos["count"][:] = 0
    with pytest.raises(ValueError, match="every word's count is 0"):
        model.train(sentences[:200], total_examples=200, epochs=1)
    model.sample = 0
    n_trained, _ = model.train(sentences[:200], total_examples=200, epochs=1)
    assert n_trained > 1000
