"""The commands that ask, judge, compare and hand over."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import w2v
from w2v import KeyedVectors

ROYALS = {"man": [1, 0, 0], "woman": [1, 1, 0], "king": [1, 0, 1], "queen": [1, 1, 1], "apple": [-1, 0.1, 0]}
ODD_KEYS = ["</script>", "$x$", "=1+1", "a b", "a\tb\n", " ", "NaN", '"é"']


@pytest.fixture
def ask(run, monkeypatch):
    KeyedVectors.from_arrays(list(ROYALS), np.array(list(ROYALS.values()), "f4")).save_word2vec_format("a.vec")

    def with_input(*arguments, typed="", **options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(typed.encode()))))
        return run(*arguments, **options)

    return with_input


def test_similar(ask, tmp_path):
    assert (
        ask("similar", "a.vec", "king", "-k", 2) == "query  word   cosine\nking   queen   0.816\nking   man     0.707\n"
    )
    answers = map(json.loads, ask("similar", "a.vec", "-k", 1, "--json", typed="apple\r\n\nking").splitlines())
    assert [(row["query"], row["neighbours"][0]["word"]) for row in answers] == [("apple", "queen"), ("king", "queen")]
    printed = ask("similar", "a.vec", "qeen", "King", "man", fails=True)
    assert all(part in printed for part in ("did you mean 'queen'?", "did you mean 'king'?", "man    woman"))
    (tmp_path / "list").write_text("apple\nwoman\n")
    assert ask("similar", "a.vec", "king", "--only", "list").count("\n") == 3
    assert "woman" not in ask("similar", "a.vec", "king", "--exclude", "list")
    assert ask("similar", "a.vec", "--all", "--json").count("\n") == 5
    assert "recall at 10 is 1.000" in ask("index", "a.vec", "-o", "a.index")
    assert ask("similar", "a.vec", "queen", "-k", 1, "--index", "a.index").endswith("0.816\n")


def test_similar_finds_integer_keys_and_prepares_words(ask, sentences):
    w2v.Word2Vec(np.arange(30).reshape(3, 10) + 100, min_count=1, sample=0).save("walks.w2v")
    assert len(json.loads(ask("similar", "walks.w2v", 105, "--json"))["neighbours"]) == 10
    assert "not in the vocabulary" in ask("similar", "walks.w2v", 5, fails=True)
    w2v.FastText(w2v.text.prepare(map(" ".join, sentences)), epochs=1).save("words.w2v")
    assert "note" not in ask("similar", "words.w2v", sentences[0][0].upper())
    assert "from its n-grams" in ask("similar", "words.w2v", sentences[0][0] + "s")


def test_analogy(ask):
    assert ask("analogy", "a.vec", "man", "king", "woman").splitlines()[1].split()[3] == "queen"
    printed = ask("analogy", "a.vec", "-k", 1, typed="king queen man\ntoo few\n", fails=True)
    assert "king queen man  woman" in printed
    assert "three words" in printed


def test_embed(ask):
    assert np.loadtxt(io.StringIO(ask("embed", "a.vec", "Man, queen"))).tolist() == [1, 0.5, 0.5]
    assert json.loads(ask("embed", "a.vec", "--json", typed="king")) == {"text": "king", "vector": [1, 0, 1]}
    ask("embed", "a.vec", "-o", "a.npy", "--weights", "sif", "--normalize", typed="man\n\nking man\n")
    np.testing.assert_allclose(np.linalg.norm(np.load("a.npy"), axis=1), [1, 0, 1], rtol=1e-6)


def test_info_and_the_notebook_summary(ask, sentences, labelled):
    assert json.loads(ask("info", "a.vec", "--json"))["dimensions"] == 3
    models = [
        w2v.FastText(sentences, epochs=1),
        w2v.LSA(sentences),
        w2v.Classifier().fit(*labelled),
        w2v.Phrases(sentences),
        w2v.encode(sentences),
    ]
    for model in models:
        model.save("a.w2v")
        assert type(model).__name__ in ask("info", "a.w2v")
        assert type(model).__name__ in model._repr_html_()
    assert "has no vectors" in ask("similar", "a.w2v", "x", fails=True)
    assert "Classifier" in w2v.Classifier()._repr_html_()
    assert "<code>&lt;/script&gt;, $x$" in KeyedVectors.from_arrays(ODD_KEYS, np.eye(8))._repr_html_()


def test_evaluate(ask, tmp_path):
    (tmp_path / "q.txt").write_text(": royal\nman king woman queen\nman king woman apple\n: far\na b c d\n")
    pairs = [("man", "woman", 8), ("king", "queen", 9), ("man", "apple", 1), ("King", "man", 8), ("queen", "apple", 3)]
    (tmp_path / "p.csv").write_text("one,two,rating\n" + "".join(f"{a},{b},{c}\n" for a, b, c in pairs) + "x,y,1\n")
    (tmp_path / "s.txt").write_text("apple king queen\nking apple\nking unknown\nking\n")
    tasks = "--analogies", "q.txt", "--similarity", "p.csv", "--next-item", "s.txt", "-k", 1
    whole, royal, far, rated, hits = json.loads(ask("evaluate", "a.vec", *tasks, "--json"))["scores"]
    assert (whole["value"], whole["known"], whole["total"], royal["total"], far["value"]) == (0.5, 2, 3, 2, None)
    assert (whole["low"], whole["high"]) == pytest.approx(
        stats.binomtest(1, 2).proportion_ci(method="wilson"), abs=1e-4
    )
    wv = w2v.load("a.vec")
    expected = stats.spearmanr([(wv.similarity(a.lower(), b), rating) for a, b, rating in pairs])[0]
    assert rated["low"] <= rated["value"] == pytest.approx(expected)
    assert (rated["known"], hits["value"], hits["known"]) == (5, 1 / 3, 2)
    ask("convert", "a.vec", "b.vec", "--limit", 4)
    assert ask("evaluate", "a.vec", "b.vec", *tasks).splitlines()[1].split()[1::5] == ["50.0", "100.0"]
    assert ask("evaluate", "a.vec", "b.vec", *tasks, "--shared").splitlines()[1].split()[1::5] == ["100.0", "100.0"]


@pytest.mark.parametrize("rating", ["NaN", "n/a", "", "#DIV/0!", "about 3"])
def test_a_first_pair_without_its_rating_is_not_taken_for_a_heading(ask, rating, tmp_path):
    (tmp_path / "p.tsv").write_text(f"man\tking\t{rating}\n" + "man\twoman\t1\n" * 5)
    assert "p.tsv, line 1" in ask("evaluate", "a.vec", "--similarity", "p.tsv", fails=True)


def test_the_interval_of_a_correlation_covers_it():
    from w2v.evaluation.scores import _correlation

    samples = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (600, 50))
    intervals = [_correlation(*sample.T.tolist())[1:] for sample in samples]
    assert 0.93 < np.mean([low < 6 / np.pi * np.arcsin(0.3) < high for low, high in intervals]) < 0.98


def test_tune_reads_the_corpus_once_and_keeps_the_best(run, sentences, text_file, purity):
    found = w2v.tune(iter(sentences), lambda model: purity(model.wv), 3, vector_size=8, epochs=1, workers=1)
    assert purity(found.model.wv) == found.score == max(score for _, score in found.trials)
    assert "epochs" not in found.settings
    printed = run(
        "tune",
        text_file,
        "-o",
        "a.w2v",
        "--next-item",
        text_file,
        "--seconds",
        3,
        "--model",
        "cbow",
        "--dim",
        8,
        "--epochs",
        2,
    )
    assert "--window" in printed
    assert w2v.load("a.w2v").vector_size == 8


def test_align_undoes_a_rotation_and_tells_shift_from_noise(run):
    rng, keys = np.random.default_rng(0), [f"w{i}" for i in range(400)]
    vectors = rng.normal(size=(400, 10))

    def variant(name, changed):
        rows = vectors + rng.normal(0, 0.02, vectors.shape)
        rows[changed] = -rows[changed] if changed != [7, 9] else [-rows[7], np.roll(rows[9], 1) - rows[9]]
        KeyedVectors.from_arrays(keys, rows @ stats.ortho_group.rvs(10, random_state=rng)).save(name)
        return w2v.load(name)

    old, new, _ = variant("old", []), variant("new", [7, 9]), variant("rerun", [7])
    assert [row["word"] for row in json.loads(run("align", "old", "new", "--json", "--top", 2, "-o", "a.vec"))] == [
        "w7",
        "w9",
    ]
    np.testing.assert_allclose(w2v.load("a.vec")["w1"], new["w1"], atol=0.2)
    first, second = json.loads(run("align", "old", "new", "--rerun", "rerun", "--json", "--top", 2))
    assert first["word"] == "w9" != second["word"] != "w7"
    assert first["overlap"] < 0.3 < first["noise_overlap"]
    assert np.median(list(w2v.neighbour_overlap(old, new).values())) > 0.8
    with pytest.raises(ValueError, match="more are needed"):
        w2v.align(old, new, anchors=keys[:5])


@pytest.fixture
def odd(run):
    wv = KeyedVectors.from_arrays(ODD_KEYS, np.random.default_rng(0).random((8, 4), "f4"))
    wv.save("odd.w2v")
    return wv


def test_numpy_and_pandas_read_their_exports(run, odd):
    run("export", "odd.w2v", "--to", "numpy", "-o", "a.npz")
    run("export", "odd.w2v", "--to", "pandas", "-o", "a.parquet")
    archive, frame = np.load("a.npz"), pd.read_parquet("a.parquet")
    assert archive["keys"].tolist() == frame.index.tolist() == ODD_KEYS
    assert archive["vectors"].tolist() == frame.to_numpy().tolist() == odd.vectors.tolist()


def test_tensorboard_serves_the_projectors_files(run, odd, tmp_path):
    plugin = pytest.importorskip("tensorboard.plugins.projector.projector_plugin")
    from tensorboard.plugins.base_plugin import TBContext
    from werkzeug.test import Client

    class NoRuns:
        def list_runs(self, *_, **__):
            return []

    run("export", "odd.w2v", "--to", "projector", "-o", "logs")
    routes = plugin.ProjectorPlugin(TBContext(logdir=str(tmp_path / "logs"), data_provider=NoRuns())).get_plugin_apps()
    tensor, labels = (Client(routes[route]).get("?run=.&name=w2v").data for route in ("/tensor", "/metadata"))
    assert tensor == odd.vectors.tobytes()
    assert labels.decode().splitlines() == [*ODD_KEYS[:4], "a\\tb\\n", "' '", *ODD_KEYS[6:]]


def test_spacy_takes_the_vectors(ask):
    spacy = pytest.importorskip("spacy")
    ask("export", "a.vec", "--to", "spacy", "-o", "a.txt")
    subprocess.run([sys.executable, "-m", "spacy", "init", "vectors", "en", "a.txt", "pipeline"], check=True)
    w2v.load("a.vec").to_spacy().to_disk("direct")
    for folder in "pipeline", "direct":
        assert [token.vector.tolist() for token in spacy.load(folder)("queen pear")] == [[1, 1, 1], [0, 0, 0]]


def test_a_missing_extra_names_its_command(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "usearch.index", None)
    assert 'pip install ".[ann]"' in ask("index", "a.vec", "-o", "a.index", fails=True)


def test_shell_completion(run, monkeypatch):
    assert "_W2V_COMPLETE=bash_complete" in run("completion", "bash")
    monkeypatch.setenv("_W2V_COMPLETE", "bash_complete")
    for line, offered in (
        ("w2v simi", "plain,similar"),
        ("w2v train --model gl", "plain,glove"),
        ("w2v info a", "file,a"),
    ):
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        assert run().strip() == offered


def test_evaluation_prepares_its_words_as_the_model_did(tmp_path):
    texts = ["walking dogs chase running cats"] * 20
    model = w2v.Word2Vec(w2v.text.prepare(texts, stem=True), vector_size=4, epochs=1, sample=0, workers=1)
    (tmp_path / "p.txt").write_text("Dogs cats 9\nwalking running 8\n")
    (tmp_path / "q.txt").write_text(": a\ndogs walking cats running\ndog dogs cat cats\n")
    analogies, _, pairs = w2v.evaluate(model, tmp_path / "q.txt", tmp_path / "p.txt")
    assert (analogies.known, analogies.total, pairs.known) == (1, 2, 2)


def test_json_escapes_a_key_that_is_not_unicode(ask):
    KeyedVectors.from_arrays(["tea", "caf\udce9"], np.ones((2, 2), "f4")).save("odd.w2v")
    assert json.loads(ask("similar", "odd.w2v", "tea", "--json"))["neighbours"][0]["word"] == "caf\udce9"
