"""Vectors whose keys and arrays a program edits, as gensim lets it."""

import itertools
import pickle

import numpy as np
import pytest

import w2v
from w2v.vectors import FastTextKeyedVectors, KeyedVectors

TREES = ["oak", "elm", "ash", "yew"]
COUNTS = {"oak": 40, "elm": 30, "ash": 20, "yew": 10}
USUAL_EDITS = ["index_to_key", "key_to_index", "vectors"]


def inverse(keys):
    return {key: row for row, key in enumerate(keys)}


def assign(wv, keys, vectors):
    wv.vectors = vectors
    wv.index_to_key = list(keys)
    wv.key_to_index = inverse(keys)


def counts_of(wv):
    return [wv.get_vecattr(key, "count") for key in wv.index_to_key]


def assert_holds(wv, keys, original):
    assert wv.index_to_key == keys
    assert wv.key_to_index == inverse(keys)
    np.testing.assert_allclose(wv.vectors, original[keys], atol=1e-6)
    assert wv.expandos["count"].tolist() == [COUNTS[key] for key in keys]
    if isinstance(wv, FastTextKeyedVectors):
        wv.adjust_vectors()
        np.testing.assert_allclose(wv.vectors, original[keys], atol=1e-6)


def edit(wv, name, keys, in_place):
    """Put one part of the vectors of TREES in the order of these keys."""
    rows = [TREES.index(key) for key in keys]
    if name == "index_to_key" and in_place:
        wv.index_to_key[:] = keys
    elif name == "index_to_key":
        wv.index_to_key = list(keys)
    elif name == "key_to_index" and in_place:
        wv.key_to_index.clear()
        wv.key_to_index.update(inverse(keys))
    elif name == "key_to_index":
        wv.key_to_index = inverse(keys)
    else:
        array = wv.expandos["count"] if name == "count" else getattr(wv, name)
        if in_place and len(rows) == len(array):
            array[:] = array[rows]
        elif name == "count":
            wv.expandos["count"] = array[rows]
        else:
            setattr(wv, name, array[rows])


def test_assigning_the_list_of_keys_leaves_lookups_alone(trees, reopened):
    wv = trees()
    original = trees()
    wv.index_to_key = ["elm", "yew"]
    assert wv["yew"].tolist() == original["yew"].tolist()
    assert wv.most_similar("yew") == [("elm", pytest.approx(original.similarity("elm", "yew"), abs=1e-6))]
    assert_holds(reopened(wv), ["elm", "yew"], original)
    assert len(wv.vectors) == 4


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("keys", [["yew", "elm"], ["oak", "elm"], ["yew", "oak", "ash", "elm"]])
def test_edits_in_any_order_keep_each_key_its_rows(kind, trees, reopened, keys, in_place):
    original = trees()
    edit_lists = [USUAL_EDITS, [*USUAL_EDITS, "count"]]
    if kind == "subword":
        edit_lists.append([*USUAL_EDITS, "vectors_vocab"])
    for edit_list in edit_lists:
        for names in itertools.permutations(edit_list):
            wv = trees()
            for name in names:
                edit(wv, name, keys, in_place)
            np.testing.assert_allclose(wv[keys], original[keys], atol=1e-6)
            assert counts_of(wv) == [COUNTS[key] for key in keys]
            assert_holds(reopened(wv), keys, original)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("names", [["index_to_key"], ["index_to_key", "vectors"]])
@pytest.mark.parametrize("keys", [["yew", "elm"], sorted(TREES)])
def test_a_dict_that_was_left_behind_misleads_nothing(trees, reopened, keys, names, in_place):
    wv = trees()
    for name in names:
        edit(wv, name, keys, in_place)
    assert_holds(reopened(wv), keys, trees())


def test_a_list_that_was_left_behind_keeps_its_order(trees, reopened):
    wv = trees()
    for name in ("key_to_index", "vectors"):
        edit(wv, name, TREES[::-1], in_place=False)
    assert not wv.is_settled()
    assert_holds(reopened(wv), TREES, trees())


@pytest.mark.parametrize("kind", ["subword"])
@pytest.mark.parametrize("keys", [["yew", "elm"], TREES[::-1]])
def test_own_rows_that_were_edited_give_the_vectors(trees, reopened, keys):
    wv = trees()
    for name in ("index_to_key", "key_to_index", "vectors_vocab"):
        edit(wv, name, keys, in_place=False)
    assert_holds(reopened(wv), keys, trees())
    wv.adjust_vectors()
    edit(wv, "count", keys, in_place=False)
    assert_holds(reopened(wv), keys, trees())


RENAMINGS = {
    "in place": {"oak": "OAK", "elm": "ELM", "ash": "ASH", "yew": "YEW"},
    "filtered": {"elm": "ELM", "yew": "YEW"},
    "reversed": {"yew": "YEW", "ash": "ASH", "elm": "ELM", "oak": "OAK"},
    "one, then reordered": {"yew": "yew", "oak": "quercus", "ash": "ash", "elm": "elm"},
    "to the name of a dropped key": {"elm": "oak", "yew": "yew"},
}


@pytest.mark.parametrize("renaming", RENAMINGS)
def test_a_renamed_key_keeps_all_its_rows(kind, trees, reopened, renaming):
    wv = trees()
    wv.freeze(["yew"])
    order = wv.key_order()
    old_keys = list(RENAMINGS[renaming])
    old_rows = [TREES.index(key) for key in old_keys]
    assign(wv, RENAMINGS[renaming].values(), wv[old_keys])
    assert counts_of(wv) == [COUNTS[key] for key in old_keys]
    loaded = reopened(wv)
    assert counts_of(loaded) == [COUNTS[key] for key in old_keys]
    assert loaded.vectors_lockf.tolist() == [0 if key == "yew" else 1 for key in old_keys]
    assert loaded.vectors.tolist() == wv.vectors.tolist()
    if kind == "subword":
        assert loaded.vectors_vocab.tolist() == trees().vectors_vocab[old_rows].tolist()
    wv.add_vectors(["fir"], np.ones((1, 4)))
    assert wv.earlier_rows(order).tolist() == [*old_rows, -1]


@pytest.mark.parametrize("model_class", [w2v.Word2Vec, w2v.FastText])
def test_a_trained_word_that_is_renamed_keeps_its_output_row(model_class, sentences, reopened):
    model = model_class(sentences[:200], vector_size=8, workers=1)
    old_keys = model.wv.index_to_key[::-2]
    outputs = model.output_vectors[old_keys]
    counts = [model.wv.get_vecattr(key, "count") for key in old_keys]
    assign(model.wv, [key.upper() for key in old_keys], model.wv[old_keys])
    loaded = reopened(model)
    assert counts_of(loaded.wv) == counts
    assert loaded.syn1neg.tolist() == outputs.tolist()


@pytest.mark.parametrize("kind", ["plain"])
def test_mapped_and_quantised_rows_are_recognised(trees, tmp_path):
    trees().save(tmp_path / "a.w2v")
    for wv in (w2v.load(tmp_path / "a.w2v", mmap="r"), trees().quantize()):
        assign(wv, ["YEW", "ELM"], wv[["yew", "elm"]])
        assert counts_of(wv.settled()) == [10, 30]


def test_a_new_word_in_the_place_of_another_starts_afresh(trees, reopened):
    wv = trees()
    assign(wv, ["oak", "elm", "ash", "fir"], np.vstack([wv.vectors[:3], np.ones((1, 4), np.float32)]))
    assert counts_of(reopened(wv)) == [40, 30, 20, 0]


@pytest.mark.parametrize("kind", ["plain"])
def test_keys_with_new_vectors_are_found_by_name(trees, reopened):
    wv = trees()
    assign(wv, ["yew", "elm"], 2 * wv[["yew", "elm"]])
    assert counts_of(reopened(wv)) == [10, 30]


@pytest.mark.parametrize("kind", ["plain"])
def test_an_ambiguous_edit_is_refused_until_it_is_completed(trees, reopened):
    new_names_and_vectors = trees()
    assign(new_names_and_vectors, ["YEW", "ELM"], 2 * new_names_and_vectors[["yew", "elm"]])
    with pytest.raises(ValueError, match=r"'YEW'.*assign wv.expandos\['count'\]"):
        reopened(new_names_and_vectors)
    new_names_and_vectors.expandos["count"] = np.array([10, 30])
    assert counts_of(reopened(new_names_and_vectors)) == [10, 30]

    stale_dict = trees()
    stale_dict.index_to_key = TREES[::-1]
    stale_dict.vectors = 2 * stale_dict.vectors[::-1]
    with pytest.raises(ValueError, match=r"assign wv\.key_to_index"):
        reopened(stale_dict)
    stale_dict.key_to_index = inverse(stale_dict.index_to_key)
    assert counts_of(reopened(stale_dict)) == [10, 20, 30, 40]

    locked = trees()
    locked.vectors_lockf = np.ones(4, np.float32)
    locked.vectors_lockf[0] = 0
    assign(locked, TREES[::-1], locked.vectors[::-1])
    with pytest.raises(ValueError, match=r"assign wv\.vectors_lockf"):
        reopened(locked)
    locked.vectors_lockf = locked.vectors_lockf[::-1]
    assert reopened(locked).vectors_lockf.tolist() == [1, 1, 1, 0]


def test_a_vector_that_several_keys_had_identifies_none():
    wv = KeyedVectors.from_arrays(TREES, np.ones((4, 2)), np.array([40, 30, 20, 10]))
    assign(wv, ["OAK", "ELM", "ASH", "YEW"], wv.vectors)
    wv.settle()
    assert counts_of(wv) == [40, 30, 20, 10]
    assign(wv, ["yew", "ELM"], wv.vectors[:2])
    with pytest.raises(ValueError, match="'yew' does not show"):
        wv.settle()


def test_every_copy_and_export_follows_an_edit(trees, reopened, tmp_path):
    wv = trees()
    original = trees()
    keys = ["yew", "elm"]
    assign(wv, keys, wv[keys])
    assert_holds(wv.prune(), keys, original)
    assert_holds(wv.vectors_for_all(keys, copy_vecattrs=True), keys, original)
    assert_holds(pickle.loads(pickle.dumps(wv)), keys, original)
    wv.save_word2vec_format(tmp_path / "a.vec", tmp_path / "counts")
    assert (tmp_path / "counts").read_text() == "elm 30\nyew 10\n"
    np.testing.assert_allclose(w2v.load(tmp_path / "a.vec")[keys], original[keys], atol=1e-6)
    wv.add_vectors(["fir"], np.ones((1, 4)))
    assert wv.expandos["count"].tolist() == [10, 30, 0]
    assert reopened(wv)["fir"].tolist() == [1, 1, 1, 1]


def test_counts_that_are_set_after_an_edit_stay(trees, reopened):
    wv = trees()
    assign(wv, TREES[::-1], wv.vectors[::-1])
    wv.set_vecattr("oak", "count", 7)
    assert counts_of(wv) == [10, 20, 30, 7]
    assert counts_of(reopened(wv)) == [10, 20, 30, 7]


def test_counts_that_are_set_halfway_through_an_edit_stay(trees, reopened):
    wv = trees()
    for name in ("index_to_key", "key_to_index"):
        edit(wv, name, TREES[::-1], in_place=False)
    for key in TREES:
        wv.set_vecattr(key, "count", COUNTS[key])
    edit(wv, "vectors", TREES[::-1], in_place=False)
    assert counts_of(reopened(wv)) == [10, 20, 30, 40]


@pytest.mark.parametrize("preallocated", [0, 4])
def test_vectors_that_were_put_together_by_hand_can_be_edited(preallocated):
    wv = KeyedVectors(4, preallocated)
    assign(wv, TREES, np.eye(4, dtype=np.float32))
    for key in TREES:
        wv.set_vecattr(key, "count", COUNTS[key])
    assign(wv, TREES[::-1], wv.vectors[::-1])
    assert counts_of(wv.settled()) == [10, 20, 30, 40]


def test_locks_that_were_assigned_follow_their_keys(trees, reopened):
    wv = trees()
    wv.vectors_lockf = np.array([1, 1, 1, 0], np.float32)
    assign(wv, TREES[::-1], wv.vectors[::-1])
    wv.add_vectors(["fir"], np.ones((1, 4)))
    assert reopened(wv).vectors_lockf.tolist() == [0, 1, 1, 1, 1]


def test_a_second_name_in_the_dict_is_kept(trees, reopened):
    wv = trees()
    wv.key_to_index["quercus"] = 0
    loaded = reopened(wv)
    assert loaded["quercus"].tolist() == trees()["oak"].tolist()
    assert loaded.get_vecattr("quercus", "count") == 40


def test_rows_added_by_hand(kind, trees, reopened):
    wv = trees()
    wv.key_to_index["fir"] = 4
    wv.index_to_key.append("fir")
    with pytest.raises(ValueError, match=r"'fir'.*resize_vectors"):
        reopened(wv)
    wv.vectors = np.vstack([wv.vectors, np.ones((1, 4), np.float32)])
    loaded = reopened(wv)
    if kind == "subword":
        loaded.adjust_vectors()
    np.testing.assert_allclose(loaded["fir"], 1, atol=1e-6)
    assert counts_of(loaded) == [40, 30, 20, 10, 0]


def test_resizing_gives_only_new_keys_new_rows(trees):
    wv = trees()
    wv.index_to_key.insert(0, "fir")
    wv.key_to_index = inverse(wv.index_to_key)
    wv.resize_vectors()
    np.testing.assert_allclose(wv[TREES], trees()[TREES], atol=1e-6)
    assert wv["fir"].any()
    assert counts_of(wv) == [0, 40, 30, 20, 10]


def test_narrowed_vectors_are_saved(kind, trees, reopened):
    wv = trees()
    original = trees()
    if kind == "subword":
        wv.vectors_ngrams = wv.vectors_ngrams[:, :2]
        with pytest.raises(ValueError, match="give all three the same"):
            reopened(wv)
        wv.vectors_vocab = wv.vectors_vocab[:, :2]
        np.testing.assert_allclose(reopened(wv)["oaks"], original["oaks"][:2], atol=1e-6)
    wv.vectors = wv.vectors[:, :2]
    loaded = reopened(wv)
    assert loaded.vector_size == 2
    assert loaded["yew"].tolist() == original["yew"][:2].tolist()


def test_vectors_that_gensim_saved_after_an_edit_open(tmp_path):
    theirs = pytest.importorskip("gensim.models").KeyedVectors(4)
    theirs.add_vectors(TREES, np.eye(4))
    theirs.index_to_key = ["elm", "yew"]
    theirs.vectors = theirs.vectors[:, 1:]
    theirs.save(str(tmp_path / "a.kv"))
    ours = w2v.load(tmp_path / "a.kv")
    assert ours.vectors.tolist() == theirs[["elm", "yew"]].tolist()


@pytest.mark.parametrize("kind", ["plain"])
def test_save_refuses_what_load_would(trees, tmp_path):
    path = tmp_path / "a.w2v"
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="cannot be ignored"):
        trees().save(path, ignore="vectors")
    quantized = trees().quantize()
    quantized.vectors.norms = quantized.vectors.norms[:3]
    with pytest.raises(ValueError, match="would not open"):
        quantized.save(path)
    assert path.read_bytes() == b"old"


def test_a_refused_addition_changes_nothing(trees):
    wv = trees()
    with pytest.raises(ValueError, match="values of 'count'"):
        wv.add_vectors(["fir", "box"], np.ones((2, 4)), extras={"count": [1]})
    assert_holds(wv, TREES, trees())


@pytest.mark.parametrize("model_class", [w2v.Word2Vec, w2v.FastText])
def test_sorting_a_model_keeps_each_word_its_rows(model_class, reopened):
    model = model_class([TREES[::-1] + TREES[:2]] * 20, vector_size=4, sorted_vocab=0, sample=0, workers=1)
    before = model.wv[TREES]
    outputs = model.output_vectors[TREES]
    model.wv.sort_by_descending_frequency()
    loaded = reopened(model)
    assert loaded.wv.index_to_key == ["elm", "oak", "yew", "ash"]
    assert loaded.wv[TREES].tolist() == before.tolist()
    assert loaded.output_vectors[TREES].tolist() == outputs.tolist()


@pytest.mark.parametrize("model_class", [w2v.Word2Vec, w2v.FastText])
def test_no_series_of_edits_gives_a_word_the_rows_of_another(model_class, sentences, reopened):
    random = np.random.default_rng(0)
    trained = model_class(sentences[:100], vector_size=6, min_count=1, workers=1)
    trained.wv.set_vecattrs("count", np.arange(len(trained.wv)) + 100)
    trained.wv.freeze(trained.wv.index_to_key[::3])
    for _ in range(40):
        model = reopened(trained)
        wv = model.wv
        first_rows = np.arange(len(wv))
        for step in range(3):
            n_kept = len(wv) - random.choice([0, 9])
            rows = random.permutation(len(wv))[:n_kept]
            renamed_fraction = random.choice([0, 0.1, 1])
            keys = [wv.index_to_key[row] for row in rows]
            keys = [f"{key}{step}" if random.random() < renamed_fraction else key for key in keys]
            wv.vectors = wv.vectors[rows]
            wv.index_to_key = keys
            if renamed_fraction or random.random() < 0.5:
                wv.key_to_index = inverse(keys)
            if random.random() < 0.3:
                wv.settle()
            first_rows = first_rows[rows]
        loaded = reopened(model)
        assert loaded.wv.index_to_key == keys
        assert np.array_equal(loaded.wv.vectors, trained.wv.vectors[first_rows])
        assert np.array_equal(loaded.wv.expandos["count"], first_rows + 100)
        assert np.array_equal(loaded.wv.vectors_lockf, trained.wv.vectors_lockf[first_rows])
        assert np.array_equal(loaded.syn1neg, trained.syn1neg[first_rows])
        if model_class is w2v.FastText:
            assert np.array_equal(loaded.wv.vectors_vocab, trained.wv.vectors_vocab[first_rows])
