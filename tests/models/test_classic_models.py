"""What every model promises, and what is particular to the count models and the other contexts."""

import pickle
from functools import partial

import conllu
import numpy as np
import pytest

import w2v
from w2v import counts
from w2v.counts.glove import CELL
from w2v.files import FormatError

train = partial(w2v.train, verbose=False)
LEARNING = {"structured": {"sample": 0}, "glove": {}, "ppmi-svd": {}, "lsa": {}, "brown": {"clusters": 8}}
PARSE = """# text = Australian scientist discovers star with telescope
1 Australian _ ADJ _ _ 2 amod _ _
2 scientist _ NOUN _ _ 3 nsubj _ _
3 discovers _ VERB _ _ 0 root _ _
3.1 elided _ VERB _ _ _ _ _ _
4-5 starwith _ _ _ _ _ _ _ _
4 star _ NOUN _ _ 3 obj _ _
5 with _ ADP _ _ 6 case _ _
6 telescope _ NOUN _ _ 3 obl _ _

""".replace(" ", "\t")


@pytest.mark.parametrize("model", LEARNING)
def test_planted_clusters_are_found(build, model, labelled, purity):
    assert purity(train(map(str.split, labelled[0]), model, vector_size=8, **LEARNING[model]).wv) > 0.97


@pytest.mark.parametrize("model", [*LEARNING, "random", "one-hot"])
def test_every_model_trains_saves_and_opens(run, model, text_file, sentences):
    for output in "a.w2v", "a.vec":
        run("train", text_file, "-o", output, "--model", model, "--threads", 1)
    whole, expected = w2v.load("a.w2v", mmap="r"), train(sentences, model, workers=1)
    assert type(whole) is type(expected)
    for wv in whole.wv, w2v.load("a.vec"), pickle.loads(pickle.dumps(expected)).wv:
        assert type(wv) is w2v.KeyedVectors
        assert wv.index_to_key == expected.wv.index_to_key
        assert np.array_equal(wv.vectors, expected.wv.vectors)


@pytest.mark.parametrize("model", [*LEARNING, "random", "one-hot", "pairs"])
def test_too_little_text_is_an_error(model):
    for corpus, message in ([], "corpus is empty"), ([["a", "b"]], "vocabulary is empty"):
        with pytest.raises(ValueError, match=message):
            train(corpus, model)


@pytest.mark.parametrize("model", ["glove", "ppmi-svd", "brown", "structured"])
def test_words_that_never_meet_are_an_error(model):
    with pytest.raises(ValueError, match=r"two words|several words"):
        train([["a"], ["b"]] * 9, model)


def test_baselines(sentences):
    a, b, c = (
        w2v.RandomVectors(corpus, seed=seed)
        for corpus, seed in [(sentences, 1), (sentences[:99:-1], 1), (sentences, 2)]
    )
    words = a.wv.index_to_key
    assert np.array_equal(a.wv[words], b.wv[words])
    assert np.array_equal(a.wv[words], w2v.RandomVectors().vectors_of(words))
    assert np.abs((a.wv[words] * c.wv[words]).sum(axis=1)).max() < 0.4
    assert np.array_equal(w2v.OneHot(sentences, drop_first=True).wv.vectors, np.eye(96)[:, 1:])
    with pytest.raises(ValueError, match="sparse"):
        w2v.OneHot([range(30_000)], min_count=1)


def test_lsa_is_the_svd_of_tf_idf_and_folds_in(sentences, tmp_path):
    documents = [*sentences[:200], [], ["unknown"]]
    w2v.LSA(documents, vector_size=5, min_count=2).save(tmp_path / "a")
    model = w2v.load(tmp_path / "a")
    matrix = counts.tf_idf(counts.term_document(documents, vocabulary=model.wv.index_to_key), normalize=True).toarray()
    u, values, v = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(np.abs(model.wv.vectors), np.abs(u[:, :5] * values[:5]), atol=1e-4)
    np.testing.assert_allclose(np.abs(model.dv.vectors), np.abs(v[:5].T * values[:5]), atol=1e-4)
    assert np.array_equal(model.fold_in(map(" ".join, documents)), model.dv.vectors)
    assert documents[model.dv.similar_by_vector(model.fold_in([sentences[999]])[0])[0][0]][0][0] == sentences[999][0][0]
    assert w2v.LSA(sentences[:30], min_count=1).vector_size == 30
    with pytest.raises(ValueError, match="at most 30"):
        w2v.LSA(sentences[:30], min_count=1, vector_size=31)


@pytest.mark.parametrize("dim", [1, 7, 100])
def test_gloves_step_is_adagrad(build, dim):
    rng, width = np.random.default_rng(0), -(-dim // build.lanes) * build.lanes
    rows, biases = np.zeros((2, 5, 2 * width), "f4"), rng.uniform(1, 2, (2, 5, 2)).astype("f4")
    rows[:, :, :dim], rows[:, :, width:] = rng.normal(0, 0.3, (2, 5, dim)), rng.uniform(1, 3, (2, 5, width))
    cells = np.array([(rng.integers(5), rng.integers(5), np.log(count)) for count in rng.uniform(0.1, 30, 40)], CELL)
    expected, expected_biases, loss = rows.astype(float), biases.astype(float), 0
    for i, j, log_count in cells.tolist():
        (u, v), weight = expected[[0, 1], [i, j], :width], min(np.exp(log_count) / 10, 1) ** 0.75
        error = u @ v + expected_biases[0, i, 0] + expected_biases[1, j, 0] - log_count
        loss += weight * error**2 / 2
        for place, other in ((0, i), v), ((1, j), u):
            step = 0.05 * weight * error * other
            expected[place] += np.concatenate([-step / np.sqrt(expected[place][width:]), step**2])
            expected_biases[place] += -weight * error / np.sqrt(expected_biases[place][1]), (weight * error) ** 2

    assert build.fit_cells(cells, rows, biases, np.log(10), 0.75, 0.05) == pytest.approx(loss, rel=2e-3)
    np.testing.assert_allclose(rows, expected, atol=2e-3)
    np.testing.assert_allclose(biases, expected_biases, atol=5e-3, rtol=5e-3)
    cells["row"][7] = 5
    with pytest.raises(IndexError):
        build.fit_cells(cells, rows, biases, 0, 1, 1)


def test_brown_paths_file(run, text_file, tmp_path):
    run("train", text_file, "-o", "paths", "--model", "brown", "--clusters", 8)
    rows = [line.split("\t") for line in (tmp_path / "paths").read_text().splitlines()]
    assert len({(bits, word[0]) for bits, word, _ in rows}) == len({bits for bits, _, _ in rows}) == 8
    assert sum(int(count) for *_, count in rows) == len(text_file.read_text().split())
    assert "only Brown" in run("train", text_file, "-o", "a.paths", fails=True)


def test_the_contexts_of_levy_and_goldbergs_example(tmp_path):
    (tmp_path / "a").write_text(PARSE * 2)
    sentence, _ = w2v.read_conllu(tmp_path / "a")
    theirs = conllu.parse(PARSE)[0].filter(id=lambda number: isinstance(number, int))
    assert [(token.word, token.head + 1) for token in sentence] == [(token["form"], token["head"]) for token in theirs]
    assert w2v.contexts(sentence, 2) == ["Australian", "scientist", "star", "with"]
    assert w2v.contexts(["a", "b", "c", "d"], 1, "structured") == [("a", -1), ("c", 1), ("d", 2)]
    assert [w2v.contexts(sentence, i, "dependency") for i in (0, 2, 4, 5)] == [
        ["amodI_scientist"],
        ["nsubj_scientist", "obj_star", "obl:with_telescope"],
        [],
        ["obl:withI_discovers"],
    ]
    (tmp_path / "old").write_text(PARSE.replace("6\tcase", "3\tprep").replace("3\tobl", "5\tpobj"))
    assert ("discovers", "prep:with_telescope") in set(w2v.dependency_pairs(tmp_path / "old"))


def test_dependency_contexts_find_words_of_one_role(run, tmp_path):
    rng, roles = np.random.default_rng(0), {"Australian": "a", "scientist": "s", "discovers": "v", "telescope": "t"}
    parses = [PARSE] * 500
    for word, role in roles.items():
        parses = [parse.replace(word, f"{role}{rng.integers(6)}") for parse in parses]
    (tmp_path / "a.conllu").write_text("".join(parses))
    run("train", "a.conllu", "-o", "a.w2v", "--model", "dependency", "--dim", 10, "--epochs", 20)
    wv = w2v.load("a.w2v").wv
    assert all({word[0] for word, _ in wv.most_similar(role + "0", topn=5)} == {role} for role in roles.values())


@pytest.mark.parametrize(
    "damage", [("\t", " "), ("2\tamod", "9\tamod"), ("2\tamod", "_\tamod"), ("6\ttele", "7\ttele")]
)
def test_a_damaged_parse_is_refused_with_its_line(damage, tmp_path):
    (tmp_path / "a").write_text(PARSE.replace(*damage))
    with pytest.raises(FormatError, match=r"line \d"):
        list(w2v.read_conllu(tmp_path / "a"))
