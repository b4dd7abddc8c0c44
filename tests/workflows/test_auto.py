"""What "auto" chooses for words, for ids and for what only looks like words, and that flags change nothing else."""

import json
import string
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.cli.train import train as train_command
from w2v.settings import DOCUMENTS, OTHER_MODELS, WORD_MODELS
from w2v.training.epoch import DivergenceError
from w2v.workflows import defaults
from w2v.workflows.named_models import untrained_model

SEEDS = [0, 1, 2]
GROUP_SIZE = 20
N_ITEMS = 50 * GROUP_SIZE
N_TOPICS = 12
CHINESE = "".join(map(chr, range(0x4E00, 0x5200)))
QUICK = {"epochs": 2, "workers": 1, "vector_size": 16, "verbose": False}


def random_text(random, letters, shortest, longest):
    return "".join(random.choice(list(letters), random.integers(shortest, longest + 1)))


def random_url(random):
    first = random_text(random, string.ascii_lowercase, 2, 8)
    second = random_text(random, string.ascii_lowercase, 2, 8)
    return f"https://shop.example/products/{first}-{second}.html"


NAMERS = {
    "urls": random_url,
    "users": lambda random: random_text(random, string.ascii_lowercase, 4, 11),
    "k-mers": lambda random: random_text(random, "ACGT", 4, 11),
}


def distinct_names(namer, random, count):
    names = {}
    while len(names) < count:
        names[namer(random)] = None
    return np.array(list(names))


def baskets(seed):
    """5,000 baskets of 6, each from one of 50 groups of 20 items. Half of the items are noise."""
    random = np.random.default_rng(seed)
    of_a_group = GROUP_SIZE * random.integers(50, size=(5000, 1)) + random.integers(GROUP_SIZE, size=(5000, 6))
    noise = random.integers(N_ITEMS, size=of_a_group.shape)
    return np.where(random.random(noise.shape) < 0.5, noise, of_a_group)


def share_in_group(wv, group_of):
    """The share of each key's ten nearest neighbours, among the keys that have a group, that are of its own."""
    keys = [key for key in wv.index_to_key if key in group_of]
    groups = np.array([group_of[key] for key in keys])
    neighbours, _ = w2v.KeyedVectors.from_arrays(keys, wv[keys]).neighbour_graph(10)
    return np.mean(groups[neighbours] == groups[:, None])


@cache
def language(seed=0, letters=string.ascii_lowercase, stem_lengths=(4, 7), endings=(("", "s"), ("ed", "ing"))):
    """Sentences with a grammar, in which each stem has a topic and two endings; and the topic of each word."""
    random = np.random.default_rng(seed)
    stems = distinct_names(lambda random: random_text(random, letters, *stem_lengths), random, N_TOPICS * 20)
    topics = random.integers(N_TOPICS, size=2500)
    columns = []
    topic_of = {}
    for marker, part_of_speech in ("the", 0), ("has", 1), ("with", 0):
        chosen = stems[20 * topics + 10 * part_of_speech + random.integers(10, size=len(topics))]
        words = np.char.add(chosen, random.choice(endings[part_of_speech], len(topics))).tolist()
        columns += [[marker] * len(topics), words]
        topic_of.update(zip(words, topics.tolist(), strict=True))
    return [list(sentence) for sentence in zip(*columns, strict=True)], topic_of


def write_lines(path, sentences):
    Path(path).write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")


def recipe_for(corpus, **given):
    _, untrained = untrained_model("auto", given)
    return defaults.choose(untrained.count(corpus), untrained, given)


# Ids


@pytest.mark.parametrize("seed", SEEDS)
def test_noisy_baskets_stop_before_the_noise_is_learnt(seed, capsys):
    corpus = baskets(seed)
    model = w2v.train(corpus, workers=1, seed=seed)
    assert (type(model), model.sg) == (w2v.Word2Vec, 1)
    assert 10 <= model.epochs <= 17
    assert share_in_group(model.wv, {item: item // GROUP_SIZE for item in range(N_ITEMS)}) > 0.97
    assert model.corpus_total_words == model.wv.expandos["count"].sum() == corpus.size  # nothing stays held out
    assert f"{model.epochs} epochs, since more gave worse neighbours for held-out" in capsys.readouterr().err


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", NAMERS)
def test_names_that_look_like_words_get_the_vectors_of_numeric_ids(kind, seed, capsys):
    names = distinct_names(NAMERS[kind], np.random.default_rng(seed), N_ITEMS)
    model = w2v.train(names[baskets(seed)].tolist(), workers=1, epochs=13)
    assert "Chose skipgram for a corpus of items" in capsys.readouterr().err
    numeric = w2v.train(baskets(seed), workers=1, epochs=13)
    assert np.array_equal(model.wv.vectors, numeric.wv.vectors)


@pytest.mark.parametrize("seed", SEEDS)
def test_pages_that_are_visited_in_order_are_not_words(seed):
    random = np.random.default_rng(seed)
    links = random.integers(N_ITEMS, size=(N_ITEMS, 3))
    steps = [random.integers(N_ITEMS, size=3000)]
    for _ in range(7):
        steps.append(links[steps[-1], random.integers(3, size=3000)])
    sessions = distinct_names(random_url, random, N_ITEMS)[np.column_stack(steps)].tolist()
    verdict = recipe_for(sessions, epochs=1).verdict
    assert not verdict.are_words
    assert "spelling does not clearly predict" in verdict.reason


@pytest.mark.parametrize("arrange", [list, sorted])
def test_codes_that_are_numbered_by_group_are_not_words(arrange):
    corpus = [arrange(f"sku{item}" for item in basket) for basket in baskets(0)]
    verdict = recipe_for(corpus, epochs=1).verdict
    assert not verdict.are_words
    assert "do not keep an order" in verdict.reason


def test_numbered_urls_that_are_visited_in_order_are_not_words():
    starts = np.random.default_rng(0).integers(N_ITEMS, size=3000)
    sessions = [[f"https://shop.example/p/{start + step:04}" for step in range(8)] for start in starts]
    assert recipe_for(sessions, epochs=1).verdict == (False, "most of the tokens are URLs or paths")


def test_a_small_corpus_is_what_the_model_to_start_from_took_its_own_for():
    sentences, _ = language()
    first = w2v.train(sentences, **QUICK | {"epochs": 10})
    second = w2v.train(sentences[:5], init=first, **QUICK)
    assert (second.sg, second.affixes, second.polish) == (0, True, True)
    absent = [word for word in first.wv.index_to_key if second.wv.get_vecattr(word, "count") == 0]
    assert min(first.wv.cosine_similarities(first.wv[word], second.wv[[word]])[0] for word in absent) > 0.95
    assert not recipe_for(sentences, init=w2v.train(baskets(0), **QUICK), vector_size=16, epochs=1).verdict.are_words


# Words


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("spelling", "min_n"),
    [
        ({}, 4),
        ({"letters": string.digits, "stem_lengths": (5, 5), "endings": (("1", "2"), ("3", "4"))}, 4),
        ({"letters": CHINESE, "stem_lengths": (1, 1), "endings": (("子", "儿"), ("了", "着"))}, 1),
    ],
    ids=["letters", "digits", "Chinese"],
)
def test_a_language_is_taken_for_words_whatever_its_characters_and_lengths(spelling, min_n, seed):
    sentences, _ = language(seed, **spelling)
    recipe = recipe_for(sentences, epochs=1)
    assert (recipe.model, recipe.settings["min_n"]) == ("cbow", min_n)
    assert recipe.settings["affixes"]
    assert recipe.settings["polish"]
    assert str(recipe).startswith("Chose cbow with affixes for a corpus of words, since the tokens keep an order")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("length", "affixes"), [(80, True), (80, False), (2000, False)])
def test_rules_of_hyphens_do_no_harm(length, affixes, seed):
    sentences, topic_of = language(seed)
    ruled = [[*sentence, "-" * length] if line % 30 == 0 else sentence for line, sentence in enumerate(sentences)]
    model = w2v.train(ruled, affixes=affixes, workers=1, verbose=False)  # without affixes, n-grams are trained
    assert model.polish
    assert model.alpha == defaults.FOR_WORDS["alpha"]
    assert share_in_group(model.wv, topic_of) > 0.95


@pytest.mark.parametrize(
    "corpus",
    [[["a", "b"]] * 5, [["a", "b", "c"] * 3000], [["a"]] * 500 + [["a", "b"]] * 5, [[1, "a", (2, 3)]] * 5],
    ids=["tiny", "one line", "hardly a pair", "mixed keys"],
)
def test_odd_corpora_train(corpus):
    assert np.isfinite(w2v.train(corpus, verbose=False).wv.vectors).all()


def test_lines_of_one_token_are_refused_as_by_any_model():
    with pytest.raises(RuntimeError, match="nothing was trained"):
        w2v.train([[f"token{number}"] for number in range(300)] * 5, verbose=False)


# The same choice, however the corpus comes


def test_a_large_corpus_is_judged_from_all_over_it_and_gets_epochs_by_its_size(monkeypatch):
    monkeypatch.setattr(defaults, "SAMPLE_TOKENS", 20_000)
    numbers = [[str(number) for number in range(10)]] * 2500
    recipe = recipe_for(numbers + language()[0] * 4)
    assert recipe.verdict.are_words
    assert recipe.reason_for_epochs == "55 epochs, as usual for a corpus of this size"


def test_sentences_without_weight_have_no_say():
    sentences, _ = language()
    codes = [[f"sku{item}" for item in basket] for basket in baskets(0)]
    is_text = np.arange(len(sentences + codes)) < len(sentences)
    assert recipe_for(w2v.Weighted(sentences + codes, 2.0 * is_text)).verdict.are_words
    assert not recipe_for(w2v.Weighted(sentences + codes, 2.0 * ~is_text)).verdict.are_words


def test_a_generator_a_file_and_an_iterable_give_one_model_and_trials_reach_no_callback(tmp_path):
    sentences, _ = language()
    write_lines(tmp_path / "corpus.txt", sentences)
    events = []

    class Lines:
        def __iter__(self):
            events.append("read")
            return iter(sentences)

    class Counter(w2v.models.callbacks.CallbackAny2Vec):
        def on_epoch_end(self, model):
            events.append("epoch")

    from_file = w2v.train(tmp_path / "corpus.txt", workers=1, vector_size=16)
    from_generator = w2v.train(iter(sentences), workers=1, vector_size=16)
    assert np.array_equal(from_generator.wv.vectors, from_file.wv.vectors)
    watched = w2v.train(Lines(), workers=1, vector_size=16, callbacks=[Counter()], validation=iter(sentences[:99]))
    assert events == ["read"] + ["read", "epoch"] * from_file.epochs
    assert "validation_loss" in watched.history[-1]


def test_an_interrupted_run_resumes_with_the_same_choices(tmp_path):
    sentences, _ = language()
    settings = {"reproducible": True, "workers": 2, "vector_size": 16, "verbose": False}

    class Interrupt(w2v.models.callbacks.CallbackAny2Vec):
        def on_epoch_end(self, model):
            if model.epochs_done == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        w2v.train(sentences, checkpoint=tmp_path / "state", callbacks=[Interrupt()], **settings)
    assert (tmp_path / "state").exists()
    resumed = w2v.train(sentences, checkpoint=tmp_path / "state", resume=True, **settings)
    assert np.array_equal(resumed.wv.vectors, w2v.train(sentences, **settings).wv.vectors)


def test_tuning_starts_from_the_choice():
    pytest.importorskip("optuna")
    sentences, _ = language()
    found = w2v.tune(sentences, lambda model: -model.window, 1, "auto", {"window": [3, 10]}, epochs=1, vector_size=8)
    assert found.trials[0][0] == {"window": 10}
    assert (found.model.affixes, found.model.sg, found.model.negative) == (True, 0, 10)


# Divergence


def test_a_chosen_rate_that_diverges_is_halved(monkeypatch, tmp_path, caplog):
    monkeypatch.setitem(defaults.FOR_ITEMS, "alpha", 64)
    model = w2v.train(iter(baskets(0).tolist()), checkpoint=tmp_path / "state", **QUICK)
    assert model.alpha < 64
    assert "the learning rate 64 is too high here, so training starts again at 32" in caplog.text
    assert len(model.history) == 2


def test_a_run_whose_rate_was_halved_resumes(monkeypatch, tmp_path, caplog):
    monkeypatch.setitem(defaults.FOR_ITEMS, "alpha", 64)
    first = w2v.train(baskets(0), checkpoint=tmp_path / "state", **QUICK)
    caplog.clear()
    resumed = w2v.train(baskets(0), checkpoint=tmp_path / "state", resume=True, **QUICK)
    assert np.array_equal(resumed.wv.vectors, first.wv.vectors)
    assert "too high" not in caplog.text


def test_a_given_rate_stands_even_if_it_diverges():
    with pytest.raises(DivergenceError):
        w2v.train(baskets(0), alpha=64, **QUICK)


# Flags

NO_SUBWORDS = dict.fromkeys(["affixes", "min_n", "max_n", "bucket", "word_ngrams"])
CHANGES = {
    "--dim 12": {"vector_size": 12},
    "--hs": {"hs": 1, "negative": 0},
    "--hs --negative 3": {"hs": 1, "negative": 3},
    "--negative 3": {"negative": 3},
    "--ns-exponent 0.25": {"ns_exponent": 0.25},
    "--window 3": {"window": 3},
    "--cbow-sum": {"cbow_mean": 0},
    "--sample 0": {"sample": 0},
    "--lr 0.03": {"alpha": 0.03},
    "--min-lr 0.01": {"min_alpha": 0.01},
    "--epochs 1": {"epochs": 1},
    "--threads 2": {"workers": 2},
    "--seed 5": {"seed": 5},
    "--context left": {"context": "left"},
    "--position-weights": {"position_weights": True},
    "--reproducible": {"reproducible": True},
    "--shuffle": {"shuffle": True},
    "--min-count 2": {"min_count": 2},
    "--max-vocab 5000": {"max_final_vocab": 5000},
    "--min-n 2": {"min_n": 2},
    "--min-n 7": {"min_n": 7, "max_n": 7},
    "--max-n 6": {"max_n": 6},
    "--max-n 2": {"min_n": 2, "max_n": 2},
    "--buckets 1000": {"bucket": 1000},
    "--subwords": {},
    "--no-subwords": NO_SUBWORDS,
    "--affixes": {},
    "--no-affixes": {"affixes": False},
    "--polish": {},
    "--no-polish": {"polish": False},
    "--init start.vec": {},
    "--init start.vec --freeze-init": {},
    "--freeze frozen.txt": {},
    "--validation corpus.txt": {},
    "--checkpoint state.w2v": {},
    "--no-prepare": {},
}


def test_every_flag_of_a_setting_is_tried():
    tried = {flag for flags in CHANGES for flag in flags.split()}
    for option in train_command.params:
        if option.name in WORD_MODELS.keys() - OTHER_MODELS.keys() - DOCUMENTS.keys():
            assert {*option.opts, *option.secondary_opts} <= tried


def summary_of(run, *arguments):
    return json.loads(run("train", "corpus.txt", "-o", "out.w2v", "--json", "-q", *arguments))


@pytest.fixture
def small_files(run, monkeypatch):
    """A corpus of words, with few epochs to choose from."""
    monkeypatch.setattr(defaults, "USUAL_EPOCHS", 1)
    monkeypatch.setattr(defaults, "MOST_EPOCHS", 2)
    write_lines("corpus.txt", language()[0])
    write_lines("frozen.txt", [["the"]])
    w2v.KeyedVectors.from_arrays(["the", "has"], np.eye(2, 100, dtype=np.float32)).save_word2vec_format("start.vec")


def test_a_flag_changes_only_its_own_setting(run, small_files):
    usual = summary_of(run)["settings"]
    assert usual["affixes"]
    for flags, expected in CHANGES.items():
        Path("out.w2v").unlink()
        settings = summary_of(run, *flags.split())["settings"]
        changed = {name: settings.get(name) for name in usual if settings.get(name) != usual[name]}
        assert changed == {name: value for name, value in expected.items() if value != usual[name]}, flags


def test_frozen_vectors_come_out_as_they_went_in(run, small_files):
    summary_of(run, "--init", "start.vec", "--freeze-init")
    assert np.allclose(w2v.load("out.w2v").wv[["the", "has"]], np.eye(2, 100), atol=1e-6)


@pytest.mark.parametrize(
    ("given", "name", "added"),
    [
        ({"min_n": 2}, "skipgram", {"subwords": True, "affixes": False, "max_n": 2}),
        ({"affixes": False}, "skipgram", {}),
        ({"position_weights": True}, "cbow", {}),
        ({"cbow_mean": 0}, "cbow", {}),
        ({"structured": True}, "skipgram", {}),
    ],
)
def test_for_items_a_setting_brings_the_model_that_it_needs(given, name, added):
    corpus = baskets(0).astype(str).tolist()
    recipe = recipe_for(corpus, epochs=1, **given)
    assert recipe.model == name
    assert recipe.settings == recipe_for(corpus, epochs=1).settings | given | added


# Raw text, and the summary


@pytest.fixture
def prose(run):
    lines = [f"{' '.join(words[:4]).capitalize()}, {' '.join(words[4:])}." for words in language()[0]]
    lines += [f"So {' '.join(words)} too." for words in language()[0]]
    Path("corpus.txt").write_text("\n".join(lines))


def test_raw_prose_is_prepared_and_the_message_says_how_to_stop_that(run, prose):
    printed = run("train", "corpus.txt", "-o", "out.w2v", "--epochs", 1, "--validation", "corpus.txt")
    assert "Preparing the corpus: the text is raw" in printed
    assert "--no-prepare" in printed
    assert "documents kept" in printed
    assert set(w2v.load("out.w2v").wv.index_to_key) <= {"so", "too", "the", "has", "with", *language()[1]}


def test_raw_prose_stays_as_it_is_on_request_for_a_named_model_and_with_init(run, prose):
    run("train", "corpus.txt", "-o", "out.w2v", "--epochs", 1, "--dim", 16, "--no-prepare")
    assert "The" in w2v.load("out.w2v").wv.key_to_index
    for settings in {"prepare": False}, {"model": "cbow"}, {"init": "out.w2v"}:
        assert w2v.train("corpus.txt", **settings, **QUICK).wv.preparation is None
    assert "--no-prepare is for" in run("train", "corpus.txt", "-o", "out.w2v", "--no-prepare", "--stem", fails=True)


def test_no_prepare_gets_no_advice_to_prepare_and_one_epoch_is_singular(run, prose):
    printed = run("train", "corpus.txt", "-o", "out.w2v", "--epochs", 1, "--no-prepare")
    assert "unprepared" not in printed
    assert "1 epoch, as given" in printed
    assert "1 epochs" not in printed


def test_the_summary_describes_the_run(run, prose):
    summary = summary_of(run, "--epochs", 2, "--validation", "corpus.txt", "--checkpoint", "state.w2v")
    model = w2v.load("out.w2v")
    assert (summary["model"], summary["auto"]["tokens"]) == ("cbow", "words")
    assert summary["auto"]["prepared"].startswith("the text is raw")
    assert summary["settings"] == model.settings()
    assert summary["sizes"] == {"corpus_words": 35_000, "vectors": len(model.wv), "dimensions": 100}
    assert summary["loss"] == model.history[-1]["loss"]
    assert summary["validation_loss"] == model.history[-1]["validation_loss"]
    assert summary["files"]["output"] == {"path": "out.w2v", "bytes": Path("out.w2v").stat().st_size}
    assert summary["files"]["checkpoint"]["path"] == "state.w2v"


def test_a_named_model_has_a_summary_too_but_not_beside_its_vectors(run, prose):
    summary = summary_of(run, "--model", "random")
    assert (summary["model"], summary["auto"], summary["loss"]) == ("random", None, None)
    assert "name a file" in run("train", "corpus.txt", "-o", "-", "--json", fails=True)
