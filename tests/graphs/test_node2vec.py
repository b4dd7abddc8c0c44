"""Training on graphs and scoring the result, in Python and at the command line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.corpus.drawn import DrawnCorpus
from w2v.evaluation.links import area_under_curve
from w2v.evaluation.logistic import logistic_scores
from w2v.evaluation.node_labels import f1_scores
from w2v.graphs import walks as walks_module
from w2v.models.callbacks import CallbackAny2Vec
from w2v.training import checkpoints

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
GROUP_SIZE = 20
N_NODES = 6 * GROUP_SIZE
SMALL = ["--dim", 16, "--epochs", 1, "--walk-length", 30, "--threads", 1]


@pytest.fixture(scope="module")
def edges():
    """Six groups that a ring joins, and a leaf."""
    random = np.random.default_rng(0)
    sources = np.arange(N_NODES).repeat(4)
    targets = sources // GROUP_SIZE * GROUP_SIZE + random.integers(GROUP_SIZE, size=len(sources))
    ring = [(node, (node + GROUP_SIZE) % N_NODES) for node in range(0, N_NODES, GROUP_SIZE)]
    return [*zip(sources.tolist(), targets.tolist(), strict=True), *ring, (0, N_NODES)]


@pytest.fixture
def edge_file(edges, tmp_path):
    path = tmp_path / "graph.txt"
    path.write_text("".join(f"{source} {target}\n" for source, target in edges))
    return path


def test_the_command_notices_an_edge_list_and_keeps_every_node_in_order(run, edge_file, caplog):
    printed = run("train", edge_file, "-o", "nodes.vec", *SMALL)
    assert f"Read a graph of {N_NODES + 1} nodes" in printed
    assert w2v.load("nodes.vec").index_to_key == list(dict.fromkeys(edge_file.read_text().split()))

    run("train", edge_file, "-o", "words.vec", "--input-format", "text", "--dim", 8, "--epochs", 1)
    assert "rare tokens get no vector" in caplog.text


@pytest.mark.parametrize("flags", [["--min-count", 5], ["--window", "all"], ["--phrases"]])
def test_flags_for_text_outweigh_the_looks_with_a_warning(run, edge_file, flags, caplog):
    assert "Read a graph" not in run("train", edge_file, "-o", "x.vec", "--dim", 8, "--epochs", 1, *flags)
    assert "choose the model node2vec" in caplog.text


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("source,target", "the cat number {} sat down,le chat numero {} est assis"),
        ("# who knows whom, and how well", "n{} n{} 1 1700000000"),
        ("# who knows whom", "n{} n{}"),
        ("# who knows whom", "n{} n{} knows"),
        ("source\ttarget\tkind\tyear", "n{}\tn{}\tfriend\t2020"),
    ],
)
def test_what_may_be_edges_is_never_read_as_text_in_silence(edges, header, line, tmp_path, caplog):
    path = tmp_path / "lines.txt"
    path.write_text("\n".join([header, *(line.format(*edge) for edge in edges * 5), line.format("rare", "rarer")]))
    w2v.train(path, vector_size=8, epochs=1, verbose=False)
    assert "choose the model node2vec" in caplog.text


def test_a_guessed_graph_that_cannot_be_read_says_how_to_read_text(run):
    Path("matrix.csv").write_text(",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n")
    printed = run("train", "matrix.csv", "-o", "x.vec", fails=True)
    assert "adjacency matrix" in printed
    assert "--input-format text" in printed


def test_weights_are_reported(run):
    Path("a.edgelist").write_text("a b {'weight': 2}\nb c {'weight': 1}\n")
    assert "2 undirected, weighted edges" in run("train", "a.edgelist", "-o", "x.vec", *SMALL)


def test_walks_that_soon_meet_a_dead_end_get_more_epochs(run):
    """Papers cite only the classics of their own field, so no walk has more than two nodes."""
    random = np.random.default_rng(0)
    fields = {f"paper{number}": number % 6 for number in range(1500)}
    lines = [
        f"{paper} classic{field}-{classic}\n"
        for paper, field in fields.items()
        for classic in random.choice(50, size=3, replace=False)
    ]
    Path("cites.edges").write_text("".join(lines), encoding="utf-8")
    printed = run("train", "cites.edges", "--directed", "--dim", 16, "--threads", 1, "-o", "papers.w2v")
    assert "the mean walk has only 1.8 nodes" in printed
    model = w2v.load("papers.w2v")
    assert model.epochs == 44
    macro, _ = w2v.evaluate_nodes(model, fields)
    assert macro.value > 0.9


def test_a_rare_dead_end_adds_no_epoch():
    ring = [(node, (node + 1) % 2000) for node in range(2000)]
    walks = w2v.Walks([*ring, (0, 2000)], directed=True)
    assert w2v.train(walks, vector_size=4, verbose=False).epochs == 1


def test_saved_walks_keep_every_node(edges, tmp_path):
    walks = w2v.Walks(edges, walks=1, walk_length=3)
    w2v.encode(walks).save(tmp_path / "walks.w2v")
    model = w2v.train(tmp_path / "walks.w2v", "skipgram", vector_size=8, epochs=1, verbose=False)
    assert set(model.wv.index_to_key) == set(walks.nodes)


def test_scores_depend_on_neither_the_order_nor_the_type_of_the_keys(edges):
    kept, held_out = w2v.split_edges(edges, 0.3)
    wv = w2v.train(kept, "random", vector_size=4, verbose=False).wv
    other = w2v.KeyedVectors(4)
    other.add_vectors(list(map(str, wv.index_to_key[::-1])), wv.vectors[::-1])
    assert w2v.evaluate_links(wv, held_out, kept) == w2v.evaluate_links(other, held_out, kept)
    labels = {node: node % 2 for node in range(N_NODES)}
    spelt = {str(node): label for node, label in labels.items()}
    assert w2v.evaluate_nodes(wv, spelt) == w2v.evaluate_nodes(other, labels)


def test_evaluate_takes_the_header_flag_that_it_advises(run, edges):
    Path("all.csv").write_text("person,friend\n" + "".join(f"n{a},n{b}\n" for a, b in edges))
    run("split-edges", "all.csv", "--header", "-o", "kept.csv", "--held-out", "held.csv")
    Path("kept.csv").write_text(Path("kept.csv").read_text().replace("source,target", "person,friend"))
    run("train", "kept.csv", "--header", "--model", "node2vec", "-o", "x.w2v", *SMALL)
    command = ["evaluate", "x.w2v", "--links", "held.csv", "--trained-on", "kept.csv"]
    assert "pass --header" in run(*command, fails=True)
    assert "links AUC" in run(*command, "--header")
    assert "--share must be" in run(
        "split-edges", "held.csv", "-o", "a.csv", "--held-out", "b.csv", "--share", 1, fails=True
    )


def test_from_a_table_to_both_scores(run, edges):
    Path("all.csv").write_text("from,to,weight\n" + "".join(f'"n {a}","n {b}",0.1\n' for a, b in edges))
    Path("labels.csv").write_text("node,group\n" + "".join(f"n {n},g{n // GROUP_SIZE}\n" for n in range(N_NODES)))
    run("split-edges", "all.csv", "-o", "kept.csv", "--held-out", "held.tsv.gz")
    summary = json.loads(run("train", "kept.csv", "-o", "nodes.w2v", "--q", 2, "-q", "--json", *SMALL))
    assert summary["model"] == "node2vec"

    tasks = ["--node-labels", "labels.csv", "--links", "held.tsv.gz"]
    scores = json.loads(run("evaluate", "nodes.w2v", *tasks, "--trained-on", "kept.csv", "--json"))["scores"]
    assert [score["known"] / score["total"] for score in scores] == [1] * 5
    assert min(score["value"] for score in scores) > 0.75
    assert "held-out edges are in the graph" in run(
        "evaluate", "nodes.w2v", *tasks, "--trained-on", "all.csv", fails=True
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--p", 0], "--p must be"),
        (["--min-count", 5], "--min-count does not apply to a graph"),
        (["--stem"], "--stem applies to text"),
        (["--source-column", 1], "--source-column needs"),
        (["--weighted"], "pass --weight-column"),
    ],
)
def test_errors_name_flags(run, edge_file, flags, message):
    assert message in run("train", edge_file, "-o", "x.vec", "--model", "node2vec", *flags, fails=True)


@pytest.mark.parametrize("model", ["node2vec", "skipgram", "cbow", "structured", "glove", "ppmi-svd", "lsa", "doc2vec"])
@pytest.mark.parametrize("part_tokens", [200, 1 << 23])
def test_every_model_gives_every_node_a_vector(model, part_tokens, edges, tmp_path, monkeypatch):
    monkeypatch.setattr(walks_module, "PART_TOKENS", part_tokens)
    walks = w2v.Walks(edges, directed=True, nodes=range(N_NODES + 2), walks=1, walk_length=5)
    trained = w2v.train(walks, model, vector_size=8, workers=1, verbose=False)
    trained.save(tmp_path / "model.w2v")
    rows = w2v.load(tmp_path / "model.w2v").wv[walks.nodes]
    assert rows.shape == (N_NODES + 2, 8)
    assert np.array_equal(rows, trained.wv[walks.nodes])


def test_training_draws_each_epoch_once_and_never_holds_all_the_walks(edges, monkeypatch, tmp_path):
    monkeypatch.setattr(walks_module, "PART_TOKENS", 10_000)
    monkeypatch.delattr(DrawnCorpus, "tokens")
    drawn = []
    draw = w2v.Walks.draw
    monkeypatch.setattr(
        w2v.Walks, "draw", lambda self, epoch, threads: drawn.append(epoch) or draw(self, epoch, threads)
    )
    walks = w2v.Walks(edges, walk_length=30)

    model = w2v.Word2Vec(walks, sg=1, sample=0, vector_size=16, epochs=2, shuffle=True, checkpoint=tmp_path / "run.w2v")
    assert model.train(walks, total_examples=1, epochs=1) == (300 * (N_NODES + 1),) * 2
    assert drawn == [0, 1, 2]
    assert w2v.evaluate_nodes(model, {node: node // GROUP_SIZE for node in range(N_NODES)})[0].value > 0.95


class Stop(CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if model.epochs_done == 2:
            raise KeyboardInterrupt


@pytest.mark.parametrize("part_tokens", [5000, 1 << 23])
def test_a_resumed_run_ends_like_an_unbroken_one(part_tokens, edges, tmp_path, monkeypatch):
    monkeypatch.setattr(walks_module, "PART_TOKENS", part_tokens)
    monkeypatch.setattr(checkpoints, "WORK_PER_WRITE", 0)
    settings = {"q": 2, "walk_length": 10, "vector_size": 8, "epochs": 4, "reproducible": True, "verbose": False}
    unbroken = w2v.train(edges, workers=2, **settings)
    settings["checkpoint"] = tmp_path / "run.w2v"
    with pytest.raises(KeyboardInterrupt):
        w2v.train(edges, workers=2, callbacks=[Stop()], **settings)
    with pytest.raises(ValueError, match="the corpus changed"):
        w2v.train(edges, workers=2, resume=True, p=2, **settings)
    resumed = w2v.train(edges, workers=2, resume=True, **settings)
    assert np.array_equal(resumed.wv.vectors, unbroken.wv.vectors)


@pytest.mark.skipif(not MPIEXEC, reason="needs mpiexec")
def test_mpi_ranks_share_the_walks(edge_file, tmp_path):
    train = [sys.executable, "-m", "w2v", "train", edge_file, "-o", tmp_path / "nodes.w2v", "--mpi", *SMALL]
    subprocess.run([MPIEXEC, "-n", "2", *map(str, train)], check=True, timeout=300)
    model = w2v.load(tmp_path / "nodes.w2v")
    walks = w2v.Walks(edge_file, walk_length=30)
    assert model.wv.index_to_key == walks.nodes
    assert np.array_equal(model.wv.expandos["count"], walks.encode(1).counts)
    assert w2v.evaluate_nodes(model, {str(node): node // GROUP_SIZE for node in range(N_NODES)})[0].value > 0.9


def test_a_split_keeps_both_directions_together_and_the_graph_connected(edges):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = w2v.read_graph([*edges, *(edge[::-1] for edge in edges[::2])], directed=True)
    kept, held_out = w2v.split_edges(graph, 0.99)
    assert kept.n_edges + held_out.n_edges == graph.n_edges
    assert held_out.n_edges > graph.n_edges / 2
    assert set(map(frozenset, kept.edges()[0])).isdisjoint(map(frozenset, held_out.edges()[0]))
    pairs, _ = kept.edges()
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(graph.n_nodes, graph.n_nodes))
    n_components, _ = connected_components(links.toarray())  # SciPy 1.11 refuses 64-bit indices
    assert n_components == 1
    with pytest.raises(ValueError, match="no cycle"):
        w2v.split_edges([(1, 2), (2, 3)])


def test_random_vectors_score_by_chance(edges):
    kept, held_out = w2v.split_edges(edges, 0.3)
    model = w2v.train(kept, "random", vector_size=16, verbose=False)
    by_regression, by_cosine, by_neighbours = w2v.evaluate_links(model, held_out, kept)
    assert by_regression.low < 0.55 and by_cosine.low < 0.55 < by_neighbours.low
    groups = np.arange(N_NODES).reshape(-1, GROUP_SIZE).tolist()
    assert w2v.evaluate_nodes(model, groups=groups)[0].value < 0.3


def test_the_scores_are_scikit_learns():
    from sklearn import linear_model, metrics

    random = np.random.default_rng(0)
    features = random.normal(1, 1, (200, 5))
    truth = features[:, :3] + random.normal(size=(200, 3)) > 1
    scores = logistic_scores(features, truth, features)
    theirs = linear_model.LogisticRegression(tol=1e-8).fit(features, truth[:, 1]).decision_function(features)
    assert scores[:, 1] == pytest.approx(theirs, abs=0.02)

    rounded = scores[:, 0].round()
    area = area_under_curve(rounded[truth[:, 0]], rounded[~truth[:, 0]])
    assert area.value == pytest.approx(metrics.roc_auc_score(truth[:, 0], rounded))
    predicted = np.zeros_like(truth)
    for row, count in enumerate(truth.sum(axis=1)):
        predicted[row, np.argsort(-scores[row])[:count]] = True
    expected = [metrics.f1_score(truth, predicted, average=average) for average in ("macro", "micro")]
    assert f1_scores(scores, truth) == pytest.approx(expected)
