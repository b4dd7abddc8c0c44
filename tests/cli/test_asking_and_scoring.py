"""The commands that ask, describe and score a small set of vectors whose answers are known."""

import io
import json
import sys

import numpy as np
import pytest
from scipy import stats

import w2v
from w2v import KeyedVectors

ROYALS = {"man": [1, 0, 0], "woman": [1, 1, 0], "king": [1, 0, 1], "queen": [1, 1, 1], "apple": [-1, 0.1, 0]}
RATED_PAIRS = [
    ("man", "woman", 8),
    ("king", "queen", 9),
    ("man", "apple", 1),
    ("King", "man", 8),
    ("queen", "apple", 3),
]


@pytest.fixture
def ask(run, monkeypatch):
    """Runs a command, with `typed` as its standard input, in a folder where a.vec holds ROYALS."""
    vectors = np.array(list(ROYALS.values()), np.float32)
    KeyedVectors.from_arrays(list(ROYALS), vectors).save_word2vec_format("a.vec")

    def run_with_input(*arguments, typed="", fails=False):
        stream = io.BufferedReader(io.BytesIO(typed.encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        return run(*arguments, fails=fails)

    return run_with_input


def test_similar_prints_a_table(ask):
    lines = ask("similar", "a.vec", "king", "-k", 2).splitlines()
    assert lines == ["query  word   cosine", "king   queen   0.816", "king   man     0.707"]


def test_similar_reads_queries_from_standard_input(ask):
    printed = ask("similar", "a.vec", "-k", 1, "--json", typed="apple\r\n\nking")
    answers = [json.loads(line) for line in printed.splitlines()]
    nearest = {answer["query"]: answer["neighbours"][0]["word"] for answer in answers}
    assert nearest == {"apple": "queen", "king": "queen"}


def test_similar_suggests_spellings_and_answers_the_rest(ask):
    printed = ask("similar", "a.vec", "qeen", "King", "man", fails=True)
    assert "did you mean 'queen'?" in printed
    assert "did you mean 'king'?" in printed
    assert "man    woman" in printed


def test_similar_among_some_words_or_for_all(ask, tmp_path):
    (tmp_path / "list").write_text("apple\nwoman\n")
    assert ask("similar", "a.vec", "king", "--only", "list").count("\n") == 3
    assert "woman" not in ask("similar", "a.vec", "king", "--exclude", "list")
    assert ask("similar", "a.vec", "--all", "--json").count("\n") == len(ROYALS)


def test_similar_with_an_index(ask):
    assert "recall at 10 is 1.000" in ask("index", "a.vec", "-o", "a.index")
    assert ask("similar", "a.vec", "queen", "-k", 1, "--index", "a.index").endswith("0.816\n")


def test_similar_finds_integer_keys(ask):
    walks = np.arange(100, 130).reshape(3, 10)
    w2v.Word2Vec(walks, min_count=1, sample=0).save("walks.w2v")
    answer = json.loads(ask("similar", "walks.w2v", 105, "--json"))
    assert len(answer["neighbours"]) == 10
    assert "not in the vocabulary" in ask("similar", "walks.w2v", 5, fails=True)


def test_similar_prepares_its_queries(ask, sentences):
    w2v.FastText(w2v.text.prepare(map(" ".join, sentences)), epochs=1).save("words.w2v")
    word = sentences[0][0]
    assert "note" not in ask("similar", "words.w2v", word.upper())
    assert "from its n-grams" in ask("similar", "words.w2v", word + "s")


def test_json_escapes_a_key_that_is_not_unicode(ask):
    KeyedVectors.from_arrays(["tea", "caf\udce9"], np.ones((2, 2), np.float32)).save("odd.w2v")
    answer = json.loads(ask("similar", "odd.w2v", "tea", "--json"))
    assert answer["neighbours"][0]["word"] == "caf\udce9"


def test_analogy(ask):
    first_answer = ask("analogy", "a.vec", "man", "king", "woman").splitlines()[1]
    assert first_answer.split()[3] == "queen"
    printed = ask("analogy", "a.vec", "-k", 1, typed="king queen man\ntoo few\n", fails=True)
    assert "king queen man  woman" in printed
    assert "three words" in printed


def test_embed(ask):
    printed = ask("embed", "a.vec", "Man, queen", "--weights", "mean")
    assert np.loadtxt(io.StringIO(printed)).tolist() == [1, 0.5, 0.5]
    printed = ask("embed", "a.vec", "--json", typed="king")
    assert json.loads(printed) == {"text": "king", "vector": pytest.approx([0.5**0.5, 0, 0.5**0.5])}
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


def test_the_notebook_summary_escapes_keys():
    vectors = KeyedVectors.from_arrays(["</script>", "$x$"], np.eye(2))
    assert "<code>&lt;/script&gt;, $x$" in vectors._repr_html_()


@pytest.fixture
def tasks(tmp_path):
    """The flags for a small test of each kind."""
    (tmp_path / "q.txt").write_text(": royal\nman king woman queen\nman king woman apple\n: far\na b c d\n")
    rows = [f"{first},{second},{rating}\n" for first, second, rating in RATED_PAIRS]
    (tmp_path / "p.csv").write_text("".join(["one,two,rating\n", *rows, "x,y,1\n"]))
    (tmp_path / "s.txt").write_text("apple king queen\nking apple\nking unknown\nking\n")
    return ["--analogies", "q.txt", "--similarity", "p.csv", "--next-item", "s.txt", "-k", 1]


def test_evaluate_agrees_with_scipy(ask, tasks):
    analogies, royal, far, rated, next_item = json.loads(ask("evaluate", "a.vec", *tasks, "--json"))["scores"]

    assert (analogies["value"], analogies["known"], analogies["total"]) == (0.5, 2, 3)
    interval = stats.binomtest(1, 2).proportion_ci(method="wilson")
    assert (analogies["low"], analogies["high"]) == pytest.approx(interval, abs=1e-4)
    assert royal["total"] == 2
    assert far["value"] is None

    wv = w2v.load("a.vec")
    observations = [(wv.similarity(first.lower(), second), rating) for first, second, rating in RATED_PAIRS]
    assert rated["value"] == pytest.approx(stats.spearmanr(observations)[0])
    assert rated["low"] <= rated["value"]
    assert rated["known"] == len(RATED_PAIRS)

    assert (next_item["value"], next_item["known"]) == (1 / 3, 2)


def test_evaluate_compares_models_on_their_own_or_their_common_words(ask, tasks):
    ask("convert", "a.vec", "b.vec", "--limit", 4)

    def analogy_scores(*flags):
        first_row = ask("evaluate", "a.vec", "b.vec", *tasks, *flags).splitlines()[1]
        return first_row.split()[1::5]

    assert analogy_scores() == ["50.0", "100.0"]
    assert analogy_scores("--shared") == ["100.0", "100.0"]


@pytest.mark.parametrize("rating", ["NaN", "n/a", "", "#DIV/0!", "about 3"])
def test_a_first_pair_without_its_rating_is_not_taken_for_a_heading(ask, rating, tmp_path):
    (tmp_path / "p.tsv").write_text(f"man\tking\t{rating}\n" + "man\twoman\t1\n" * 5)
    assert "p.tsv, line 1" in ask("evaluate", "a.vec", "--similarity", "p.tsv", fails=True)


def test_tune_searches_what_is_not_given(run, text_file):
    fixed = ["--model", "cbow", "--dim", 8, "--epochs", 2]
    printed = run("tune", text_file, "-o", "a.w2v", "--next-item", text_file, "--seconds", 3, *fixed)
    assert "--window" in printed
    assert w2v.load("a.w2v").vector_size == 8


def test_a_missing_extra_names_its_command(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "usearch.index", None)
    assert 'pip install ".[ann]"' in ask("index", "a.vec", "-o", "a.index", fails=True)


def test_the_completion_script_is_printed(run):
    assert "_W2V_COMPLETE=bash_complete" in run("completion", "bash")


@pytest.mark.parametrize(
    ("line", "offered"),
    [("w2v simi", "plain,similar"), ("w2v train --model gl", "plain,glove"), ("w2v info a", "file,a")],
)
def test_shell_completion(run, monkeypatch, line, offered):
    monkeypatch.setenv("_W2V_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", line)
    monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
    assert run().strip() == offered
