"""Recommending, its scores, item features and updates, on a shop with planted aisles."""

import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import w2v
from w2v.models.callbacks import CallbackAny2Vec
from w2v.training.item_features import RIDGE, ItemFeatures
from w2v.vectors import search
from w2v.vectors.recommending import UnknownHistoryWarning

DAY = 86_400
START = 1_700_000_000
SMALL = {"vector_size": 16, "workers": 1, "verbose": False, "epochs": 10}
FEATURES = {item: [f"aisle={item // 10}", f"colour={item % 3}"] for item in range(100, 300)}


def log_of(baskets, start=START, **options):
    rows = [(number, item, start + 60 * number) for number, basket in enumerate(baskets) for item in basket]
    frame = pd.DataFrame(rows, columns=["order", "item", "time"])
    return w2v.Sessions(frame, by="order", item="item", order="time", **options)


def planted(n_baskets, seed=0):
    """Items 100 to 299 in aisles of ten, of which those that end with 9 are never bought."""
    random = np.random.default_rng(seed)
    return [10 * aisle + random.permutation(9)[:4] for aisle in random.integers(10, 30, size=n_baskets)]


class Interrupter(CallbackAny2Vec):
    def __init__(self, at_epoch):
        self.at_epoch = at_epoch
        self.epochs_begun = 0

    def on_epoch_begin(self, model):
        self.epochs_begun += 1
        if self.epochs_begun == self.at_epoch:
            raise KeyboardInterrupt


def keys(answer):
    return [key for key, _ in answer]


@pytest.fixture(scope="module")
def log():
    return log_of(planted(2000))


@pytest.fixture(scope="module")
def model(log):
    return w2v.train(log.split()[0], **SMALL)


def test_scores_are_cosines_of_outputs_with_the_decayed_history(model):
    query = 0.5 * search.unit(model.wv["100"]) + search.unit(model.wv["205"])
    cosines = dict(zip(model.wv.index_to_key, search.unit(model.syn1neg) @ search.unit(query), strict=True))
    best = sorted(cosines.keys() - {"100", "205"}, key=cosines.get, reverse=True)[:12]
    answer = model.recommend(["100", "unknown", "205"], 12, decay=0.5)
    assert keys(answer) == best
    assert [score for _, score in answer] == pytest.approx([cosines[key] for key in best], abs=1e-5)
    assert "100" in keys(model.recommend("100", 200, keep_seen=True))


def test_a_batch_gives_what_single_calls_do(model):
    histories = [model.wv.index_to_key[start : start + length] for start in range(9) for length in (0, 1, 40)]
    only = w2v.KeyFilter(range(100, 250))
    batch = model.recommend_batch(histories, 5, only=only, exclude=[101])
    assert list(map(keys, batch)) == [keys(model.recommend(one, 5, only=only, exclude=[101])) for one in histories]


def test_an_id_is_the_same_in_any_type_and_never_a_row(model, tmp_path):
    model.save(tmp_path / "model.w2v")
    loaded = w2v.load(tmp_path / "model.w2v", mmap="r")
    assert loaded.recommend([100, 101.0, np.int64(102)]) == model.recommend(["100", "101", "102"])
    assert loaded.wv.most_similar(100) == model.wv.most_similar("100")
    assert 5 not in loaded.wv
    with_integers = w2v.Word2Vec(np.array(planted(300)), vector_size=8, workers=1)
    assert with_integers.recommend(["100"]) == with_integers.recommend(100)


def test_an_unknown_history_gets_the_most_popular(model):
    with pytest.warns(UnknownHistoryWarning, match="'0100' is also spelt '100'"):
        answer = model.recommend(["0100"], 3, only=range(200, 210))
    counts = sorted((model.wv.get_vecattr(item, "count") for item in range(200, 209)), reverse=True)
    assert [model.wv.get_vecattr(key, "count") for key in keys(answer)] == counts[:3]


def test_a_prepared_filter_follows_the_vocabulary(model):
    model = copy.deepcopy(model)
    only = w2v.KeyFilter([101, "102", "new"])
    assert set(keys(model.recommend(100, only=only))) == {"101", "102"}
    assert model.wv.most_similar(100, exclude=only) == model.wv.most_similar(100, exclude=["101", "102"])
    model.update([["100", "new"]] * 5)
    assert set(keys(model.recommend(100, only=pickle.loads(pickle.dumps(only))))) == {"101", "102", "new"}
    assert set(keys(model.recommend(100, only=only))) == {"101", "102", "new"}


def test_an_index_must_be_of_the_present_outputs(model):
    model = copy.deepcopy(model)
    index = w2v.ApproximateIndex(model.output_vectors, recall=1)
    assert keys(model.recommend([100, 101], 5, indexer=index)) == keys(model.recommend([100, 101], 5))
    with pytest.raises(ValueError, match="output vectors"):
        model.recommend(100, indexer=w2v.ApproximateIndex(model))
    model.update([["100", "101"]])
    with pytest.raises(ValueError, match="as they are now"):
        model.recommend(100, indexer=index)


def test_scores_match_a_plain_count_and_beat_popularity(model, log):
    ours, counted, popular = w2v.evaluate_recommendations(model, log, k=3)
    answers = [(keys(model.recommend(session[:-1], 3)), session[-1]) for session in log.split()[1]]
    ranks = [answer.index(target) + 1 for answer, target in answers if target in answer]
    assert ours.hit_rate == len(ranks) / 200
    assert ours.ndcg == pytest.approx(sum(1 / math.log2(rank + 1) for rank in ranks) / 200)
    assert ours.coverage == len({item for answer, _ in answers for item in answer}) / 180
    assert min(ours.hit_rate, counted.hit_rate) > 0.4  # three of the six other items of the aisle
    assert popular.hit_rate < 0.1


def test_no_method_sees_the_future(model, log):
    whole = log_of([*planted(300), *[[100, 999]] * 300])
    with pytest.warns(UserWarning, match="knows none"):
        scores = w2v.evaluate_recommendations(w2v.train(whole.split(START + 60 * 300)[0], **SMALL), whole)
    assert [score.hit_rate for score in scores] == [0, 0, 0]

    updated = copy.deepcopy(model)
    updated.update(log.split()[1])
    on_all = w2v.Word2Vec(log, vector_size=4)
    started_from_all = w2v.Word2Vec(log.split()[0], vector_size=4, init=on_all)
    for leaking, split in ((model, START + 600), (updated, None), (on_all, None), (started_from_all, None)):
        with pytest.raises(ValueError, match="has trained on rows up to"):
            w2v.evaluate_recommendations(leaking, log, split)


@pytest.mark.parametrize("settings", [{}, {"model": "skipgram", "sample": 0}, {"polish": True, "workers": 2}])
def test_an_item_that_was_never_bought_is_asked_for_and_recommended(settings, tmp_path):
    w2v.train(log_of(planted(2000), features=FEATURES), **SMALL | settings).save(tmp_path / "model.w2v")
    model = w2v.load(tmp_path / "model.w2v", mmap="r")
    assert {key[:2] for key in keys(model.recommend(159, 5))} == {"15"}
    assert "159" in keys(model.recommend([150, 151], 9))
    model.add_items({"novelty": ["aisle=20", "unheard of"]})
    model.update(log_of(planted(50, seed=1), START + 2 * DAY))
    model = pickle.loads(pickle.dumps(model))
    assert "novelty" in keys(model.recommend([200, 201], 10))


def test_features_are_trained_and_survive_a_checkpoint(tmp_path):
    log = log_of(planted(300), features=FEATURES)
    whole = w2v.train(log, callbacks=[Interrupter(None)], **SMALL)
    with pytest.raises(KeyboardInterrupt):
        w2v.train(log, checkpoint=tmp_path / "run.w2v", callbacks=[Interrupter(4)], **SMALL)
    counter = Interrupter(None)
    resumed = w2v.train(log, checkpoint=tmp_path / "run.w2v", resume=True, callbacks=[counter], **SMALL)
    assert 0 < counter.epochs_begun < SMALL["epochs"]
    np.testing.assert_allclose(resumed.wv.vectors, whole.wv.vectors, atol=1e-4)
    assert np.abs(whole.to_fields()["item_features"]["vectors"]).min(axis=1).all()


def test_the_estimate_is_a_ridge_regression():
    features = ItemFeatures().with_items(FEATURES, 3)
    sold = list(range(100, 290))
    random = np.random.default_rng(0)
    counts = random.integers(1, 50, len(sold))
    rows = random.standard_normal((len(sold), 3)).astype(np.float32)
    weights = np.log1p(counts)
    mean = np.average(rows, axis=0, weights=weights)
    design = features.incidence(sold).toarray()
    normal = design.T * weights @ design + RIDGE * np.eye(design.shape[1])
    expected = mean + design[:5] @ np.linalg.solve(normal, design.T * weights @ (rows - mean))
    np.testing.assert_allclose(features.estimate(sold, counts, rows, sold[:5]), expected, atol=1e-3)


def test_rare_counts_add_up_through_saving_and_loading(tmp_path):
    path = tmp_path / "model.w2v"
    log = log_of([*planted(500), [100, "rare"]])
    w2v.train(log, min_count=4, **SMALL).save(path)
    for day in (1, 2, 3):
        model = w2v.load(path)
        assert "rare" not in model.wv
        model.update(log_of([[101, "rare"]], START + day * DAY), earlier=log)
        model.save(path)
    assert model.wv.get_vecattr("rare", "count") == 4
    assert "rare" not in model.rare_counts
    assert (model.epochs, model.alpha) == (10, 0.04)


def test_updates_learn_the_new_and_keep_the_old(model, log):
    model = copy.deepcopy(model)
    model.wv.vectors_lockf = np.where(np.array(model.wv.index_to_key) == "200", 0, 1)
    frozen = model.wv["200"]
    model.update([["100", "101"]], earlier=log)
    np.testing.assert_array_equal(model.wv["200"], frozen)
    model.wv.vectors_lockf = np.ones(1)
    for _ in range(15):
        model.update([[301, 302, 303], [303, 301, 302]] * 5, earlier=log)
    assert set(keys(model.recommend(301, 2))) == {"302", "303"}
    with pytest.warns(UserWarning, match="rows without times"):
        assert w2v.evaluate_recommendations(model, log, START + 60 * 1800, k=6)[0].hit_rate > 0.95


def test_gensims_update_forgets_rare_counts_but_ours_can_be_told_the_past():
    earlier = [["a", "b"]] * 5 + [["a", "rare"]] * 3
    model = w2v.Word2Vec(earlier, vector_size=4, workers=1, sample=0)
    model.build_vocab([["rare"]] * 2, update=True)
    assert "rare" not in model.wv
    assert model.remembered_sessions is None
    model.update([["a", "rare"]] * 2, earlier=earlier)
    assert "rare" in model.wv


def test_an_update_whose_ids_have_lost_their_zeros_changes_nothing():
    model = w2v.train(log_of([["007", "008"]] * 20), **SMALL)
    with pytest.raises(ValueError, match="also spelt"):
        model.update(log_of([[7, 8]] * 20, START + DAY))
    assert (len(model.wv), model.trained_until) == (2, START + 19 * 60)


@pytest.mark.parametrize("settings", [{"subwords": True, "bucket": 100}, {"hs": 1}, {"structured": True}])
def test_other_models_are_updated_too(settings):
    model = w2v.train(log_of(planted(200), remember=True), **SMALL, **settings)
    model.update(log_of([["new", "newer"]] * 5, START + DAY))
    assert np.isfinite(model.wv["new"]).all()
    assert model.describe()["remembered sessions"] == 205


@pytest.mark.parametrize("settings", [{"subwords": True, "bucket": 100}, {"model": "glove"}])
def test_features_are_never_ignored(settings):
    with pytest.raises(ValueError, match="features"):
        w2v.train(log_of(planted(200), features=FEATURES), **SMALL, **settings)


@pytest.mark.parametrize("remember", [False, True])
def test_files_and_pickles_hold_sessions_only_on_request(remember, tmp_path):
    log = log_of(planted(200), remember=remember)
    model = w2v.train(log, checkpoint=tmp_path / "run.w2v", **SMALL)
    model.update(log_of(planted(5), START + DAY), earlier=log)
    model.save(tmp_path / "model.w2v")
    for name in ("run.w2v", "model.w2v"):
        assert (b"remembered_sessions" in (tmp_path / name).read_bytes()) == remember
    assert (pickle.loads(pickle.dumps(model)).remembered_sessions is not None) == remember


def test_the_whole_log_is_replayed_as_the_earlier_is_and_having_neither_is_said(model, log, caplog):
    past, new = log.split()
    from_past, from_whole, from_nothing = (copy.deepcopy(model) for _ in range(3))
    from_past.update(new, earlier=past)
    from_whole.update(new, earlier=log)
    np.testing.assert_array_equal(from_whole.wv.vectors, from_past.wv.vectors)
    assert not caplog.text
    from_nothing.update(new)
    assert "nothing to replay" in caplog.text
    assert not np.array_equal(from_nothing.wv.vectors, model.wv.vectors)


def test_rows_without_times_are_not_taken_for_earlier_ones(model, log, tmp_path):
    unordered = w2v.Sessions(pd.DataFrame({"order": 1, "item": [100, 101]}), by="order", item="item")
    for learn in (
        lambda copied: copied.update(unordered),
        lambda copied: copied.update([["100", "101"]]),
        lambda copied: copied.train([["100", "101"]], total_examples=1, epochs=1),
    ):
        copied = copy.deepcopy(model)
        learn(copied)
        copied.save(tmp_path / "model.w2v")
        with pytest.raises(ValueError, match="rows without times"):
            w2v.evaluate_recommendations(w2v.load(tmp_path / "model.w2v"), log)


def test_nothing_strips_sessions_of_their_times(log):
    with pytest.raises(TypeError, match="would lose the times"):
        w2v.Weighted(log, np.ones(len(log)))
    with pytest.raises(TypeError, match="would lose the times"):
        w2v.encode(log)


@pytest.mark.parametrize("new_items", [[100, 101], [100, "new"]])
@pytest.mark.parametrize(
    ("features", "settings"),
    [
        (None, {}),
        (FEATURES, {"polish": True}),
        (None, {"subwords": True, "bucket": 100, "affixes": True}),
        (None, {"subwords": True, "bucket": 100, "affixes": False}),
        (None, {"hs": 1}),
    ],
)
def test_an_interrupted_update_can_be_repeated(features, settings, new_items):
    def interrupt_at_the_end(done, _tokens):
        if done >= 1:
            raise KeyboardInterrupt

    log = log_of(planted(200), features=features, remember=True)
    day = log_of([new_items] * 9, START + DAY)
    model = w2v.train(log, **SMALL, **settings)
    undisturbed = copy.deepcopy(model)
    with pytest.raises(KeyboardInterrupt):
        model.update(day, progress=interrupt_at_the_end)
    assert model.describe() == undisturbed.describe()
    assert model.history == undisturbed.history
    assert model.wv.most_similar(100) == undisturbed.wv.most_similar(100)
    model.update(day)
    undisturbed.update(day)
    np.testing.assert_array_equal(model.wv.expandos["count"], undisturbed.wv.expandos["count"])
    np.testing.assert_array_equal(model.wv.vectors, undisturbed.wv.vectors)


def test_a_day_that_is_given_twice_counts_once(model, caplog):
    model = copy.deepcopy(model)
    day = log_of([[100, "new"]], START + 9 * DAY)
    model.update(day)
    vectors = model.wv.vectors.copy()
    with pytest.raises(ValueError, match=r"count twice.*old_rows='skip'.*old_rows='learn'"):
        model.update(day)
    model.update(day, old_rows="skip")
    assert "nothing is learnt" in caplog.text
    np.testing.assert_array_equal(model.wv.vectors, vectors)
    assert model.wv.get_vecattr("new", "count") == 1


@pytest.mark.parametrize(("old_rows", "count"), [("skip", 1), ("learn", 3)])
def test_old_rows_are_skipped_or_learnt_on_request(old_rows, count):
    model = w2v.train(log_of(planted(20)), **SMALL)
    model.update(log_of([[100, "new"]] * 3, model.trained_until - 60), old_rows=old_rows)
    assert model.wv.get_vecattr("new", "count") == count


def test_rows_without_times_cannot_be_known_to_be_old(caplog):
    frame = pd.DataFrame({"order": [1, 1, 2, 2], "item": list("abab"), "place": [1, 2, 1, 2]})
    by_place = w2v.Sessions(frame, by="order", item="item", order="place")
    model = w2v.train(by_place, **SMALL)
    model.update(by_place)
    assert "count twice" in caplog.text
    for corpus in (w2v.Sessions(frame, by="order", item="item"), [["a", "b"]]):
        with pytest.raises(ValueError, match="a log with an order"):
            model.update(corpus, old_rows="skip")
    with pytest.raises(ValueError, match="old_rows must be"):
        model.update(by_place, old_rows="drop")


def test_new_items_features_are_read_as_in_training_or_refused(caplog):
    features = {item: [f"aisle{item // 10}"] for item in range(100, 300)}
    model = w2v.train(log_of(planted(300), features=features), **SMALL)
    model.update(log_of(planted(5), START + DAY, features={"unsold": ["aisle20"], "odd": ["unheard"]}))
    assert "such as 'odd', have no vectors" in caplog.text
    model.add_items({"typed": ["Aisle20", "brand=none"]})
    assert "'brand=none'" in caplog.text
    np.testing.assert_allclose(model.wv["typed"], model.wv["unsold"])
    with pytest.raises(ValueError, match=r"'oddity' shares none.*column=value"):
        model.add_items({"fine": ["aisle20"], "oddity": ["Acme"]})
    assert "fine" not in model.wv
    with pytest.raises(ValueError, match="no item that was bought has features"):
        w2v.train(log_of(planted(50), features={"other": ["aisle20"]}), **SMALL)


def test_a_filter_that_cannot_be_what_was_meant_is_refused():
    model = w2v.train(log_of([["00037", "00038", "12345"]] * 20), **SMALL)
    for filters in ({"exclude": [37]}, {"only": ["37", 12345]}, {"only": w2v.KeyFilter([37.0])}):
        with pytest.raises(ValueError, match="where the model has '00037'"):
            model.recommend("00038", **filters)
    stock = pd.DataFrame({"sku": ["00037", "00099"]})
    assert keys(model.recommend("00038", only=stock["sku"])) == ["00037"]
    with pytest.raises(TypeError, match="not a whole table"):
        model.recommend("00038", only=stock)
    with pytest.raises(TypeError, match="not a whole table"):
        w2v.KeyFilter(stock)
