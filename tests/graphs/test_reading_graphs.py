"""A graph as people save it gives the right graph, or a message that names the cause."""

import gzip
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
from scipy.sparse import csr_array

import w2v
from w2v.graphs import graph as graph_module
from w2v.records import RecordError

PATH = {("1", "2"): 1, ("2", "3"): 1}
WEIGHTED = {("1", "2"): 0.5, ("2", "3"): 2}
NAMED = {("Ann Lee", "Bob, Jr."): 1, ("Bob, Jr.", "Cy"): 1}


def edges_of(graph):
    pairs, weights = graph.edges()
    nodes = graph.nodes
    named = [(nodes[source], nodes[target]) for source, target in pairs]
    return dict(zip(named, [1] * len(named) if weights is None else weights.tolist(), strict=True))


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "graph.txt"
        path.write_bytes(text.encode())
        return w2v.read_graph(path, **options)

    return read_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2\n2 3", PATH),
        ("# Directed graph, of 3 nodes\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", PATH),
        ("%konect\n  1   2 \n\n#1 3\n2\t3\n% end\n", PATH),
        ("\ufeffSource,Target\r\n1,2\r\n2,3\r\n", PATH),
        ("1, 2\r2, 3\r", PATH),
        ("1|2\n2|3\n", PATH),
        ("1\t2\t\n2\t3\t\n", PATH),
        ("user_a;user_b\n1;2\n2;3\n;\n", PATH),
        ("to,from\n2,1\n3,2\n", PATH),
        (",0,1\n0,1,2\n1,2,3\n", PATH),
        ("id,a,b\n0,1,2\n1,2,3\n2,2,3\n", PATH),
        ("1 2\n2 1\n1 2\n2 3\n", PATH),
        ("1 2 likes\n2 3 knows\n", PATH),
        ("a,b,time\n1,2,1700000000\n2,3,1700000001\n", PATH),
        ("1,2,2024-01-31\n2,3,2024-02-01\n", PATH),
        ("1 2 {}\n2 3 {}\n", PATH),
        ("source,target\n1,2.0\n2,3.0\n", PATH),
        ("#FromNode ToNode\n1 2\n2 3\n", PATH),
        ("0,1\nann,bob\nbob,cy\n", {("ann", "bob"): 1, ("bob", "cy"): 1}),
        ("0,1\n1,2\n", {("0", "1"): 1, ("1", "2"): 1}),
        ("1 2 0.5\n2 3 2\n", WEIGHTED),
        ("1 2 .5 1700000000\n2 3 2e0 1700000001\n", WEIGHTED),
        ("1;2;0,5\n2;3;2\n", WEIGHTED),
        ("1 2 0.25\n2 1 0.25\n2 3 2\n1 3 0\n", WEIGHTED),
        ("1 2 0.5\n2 1 0.5\n2 3 2\n3 2 2\n3 3 1\n", {**WEIGHTED, ("3", "3"): 1}),
        ("Id,Source,Target,Type,Weight\n7,1,2,Undirected,0.5\n8,2,3,Undirected,2\n", WEIGHTED),
        ("1 2 {'weight': 0.5, 'kind': 'a b'}\n2 3 {'weight': np.float64(2.0)}\n", WEIGHTED),
        ('"from","to"\n"Ann Lee","Bob, Jr."\n"Bob, Jr.",Cy\n', NAMED),
        ("Ann Lee\tBob, Jr.\nBob, Jr.\tCy\n", NAMED),
        ('"Ann Lee" "Bob, Jr."\n"Bob, Jr." Cy\n', NAMED),
        ("007 7\n7 7.0\n", {("007", "7"): 1, ("7", "7.0"): 1}),
        ("NA,null\nnull,Köln\n", {("NA", "null"): 1, ("null", "Köln"): 1}),
        ("# tags\n#a #b\n#b c\n", {("#a", "#b"): 1, ("#b", "c"): 1}),
        ("%%MatrixMarket matrix coordinate real symmetric\n% x\n3 3 2\n2 1 0.5\n3 2 2\n", WEIGHTED),
        ("%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", PATH),
    ],
)
def test_edge_lists(read, text, expected):
    assert edges_of(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 1\n2 3 -1\n", "line 2: the weight -1 is negative"),
        ("# x\n1,2,1\n2,3,\n", "line 3: the weight is missing"),
        ("1 2 1\n2 3 nan\n", "line 2: the weight is missing"),
        ("1 2 1\n2 3\n", "line 2: .* the weight is missing"),
        ("1 2 1\n1 3 1\n2 3 heavy\n", "line 3: the weight 'heavy' is not a number"),
        ("1 2 1\n2 3 1e-60\n", "line 2: .* rescale"),
        ("1 2 1700000000\n2 3 1700000001\n", "look like times.*weighted=False"),
        ("1 2 1999\n2 3 2004\n", "look like times"),
        ("1 2\n2 3 4 5\n", "line 2: 4 cells"),
        ("1,2\n2,\n", "line 2: a node's name is missing"),
        ("3\n1 2\n2 3\n", "line 1: expected the two nodes"),
        ("person,friend\nann,bob\nbob,cy\n", "line 1: .* may be a header.*header=True"),
        ("ann\tknows\tbob\nbob\tlikes\tcy\n", "may be a relation.*source_column"),
        ("ann bob\n#go bob\n", "line 2: .* an edge or a comment"),
        ("(0, 0) (1, 0) {}\n(0, 0) (0, 1) {}\n", "line 1: .* a name in brackets"),
        ("0,1,1,0\n1,0,0,1\n1,0,0,0\n0,1,0,0\n", "adjacency matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "adjacency matrix"),
        ("Ann Lee E1\nAnn Lee E2\nBob Ray E1\n", "line 1: .* may hold spaces.*source_column"),
        ("Ann Lee 1\nAnn Lee 2\nBob Ray 1\nBob Ray 3\n", "may hold spaces"),
        ("Ann Lee 3\nBob Lee 2\nAnn O'Neil 1\n", "line 1: .* may hold spaces.*weighted=True"),
        ("0,1\n5,6\n6,7\n", "may be a header"),
        ("source,target\n3,1\n1,NULL\n", "line 3: a node's name is missing"),
        ("source,target\nann,bob\nbob,NULL\n", "line 3: a node's name is missing"),
        ("source,target\n1,2\nNA,3\n", "line 3: a node's name is missing"),
        ("source,target\n1,2\n#N/A,3\n", "line 3: a node's name is missing"),
        ("#covid 12\n#news 13\n2020 14\n1999 12\n", "line 1: .* an edge or a comment"),
        ("2020 14\n#news 13\n", "line 2: .* an edge or a comment"),
        ("a|1 b|2\nb|2 c|3\n", "could be split"),
        ('<?xml version="1.0"?>\n<graphml>\n', "NetworkX"),
        ('{"source": 1, "target": 2}\n', "pandas"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n2 1 0.5\n", "Matrix Market"),
        ("%%MatrixMarket matrix coordinate real general\n2 3 1\n2 1 0.5\n", "square"),
    ],
)
def test_doubtful_files_are_refused(read, text, message):
    with pytest.raises(RecordError, match=message):
        read(text)


def test_options_settle_doubts(read):
    assert edges_of(read("1 2 1999\n2 3 -1\n", weighted=False)) == PATH
    assert edges_of(read("1 2 1999\n", weighted=True)) == {("1", "2"): 1999}
    assert edges_of(read("Ann Lee 3\n", weighted=True)) == {("Ann", "Lee"): 3}
    assert edges_of(read("x,y\nann,bob\n", header=True)) == {("ann", "bob"): 1}
    assert edges_of(read("1 r 2\n2 r 3\n", source_column=1, target_column=3)) == PATH
    assert edges_of(read("a,b,n\n1,2,0.5\n2,3,2\n", weight_column="n")) == WEIGHTED
    assert "column n is not used" in read("a,b,n\n1,2,0.5\n").notes
    assert edges_of(read("1 2\n2 1\n", directed=True)) == {("1", "2"): 1, ("2", "1"): 1}


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("root top\n1 2\n2 3\n", "line 1 is taken as a header"),
        ("0,1\n1,2\n", "line 1 is taken as an edge"),
        ("1 2\n#1 3\n", "1 lines as wide as an edge"),
        ("DE,NA\nNA,ZA\n", "NA is taken as a node's name"),
        ("ann lee 3\n", "line 1 is taken as an edge from 'ann' to 'lee'"),
        ("Ann Bob 3\nBob Cy 1\n", "from 'Ann' to 'Bob'"),
        ("Ann Bob 3\nAnn Cy 1\nAnn Di 2\nAnn Ed 1\n", "from 'Ann' to 'Bob'"),
        ("User1 Film1 3\nUser2 Film2 1\n", "from 'User1' to 'Film1'"),
        ("a b {'w': 5}\n", "no edge has the attribute 'weight'"),
    ],
)
def test_guesses_are_noted(read, text, note):
    assert note in "; ".join(read(text).notes)


def test_an_attribute_that_no_edge_has_is_refused(read):
    assert edges_of(read("a b {'w': 5}\n", weight_column="w")) == {("a", "b"): 5}
    with pytest.raises(RecordError, match="no edge has the attribute 'typo'"):
        read("a b {'w': 5}\n", weight_column="typo")
    with pytest.raises(RecordError, match="no edge has the attribute 'typo'"):
        w2v.read_graph([("a", "b", {"w": 5})], weight_column="typo")


def test_a_listed_node_may_be_named_like_a_missing_value(read):
    assert read("a,NULL\nNULL,b\n", nodes=["a", "b", "NULL"]).n_edges == 2


def test_listed_nodes_give_the_order_and_the_keys(read):
    graph = read("2 1\n1 0\n", nodes=range(4))
    assert graph.nodes == [0, 1, 2, 3]
    assert edges_of(graph) == {(0, 1): 1, (1, 2): 1}
    with pytest.raises(ValueError, match=r"nodes lacks 1 .* '2'"):
        read("2 1\n", nodes=[1])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_random_files_match_a_plain_reading(read, delimiter, weighted, directed, monkeypatch):
    """A comment makes the slow reader take the lines that the compiled one otherwise does."""
    monkeypatch.setattr(graph_module, "BATCH_EDGES", 50)
    monkeypatch.setattr(graph_module, "HELD_BYTES", 100)
    random = np.random.default_rng(0)
    names = [str(number) * (1 + number % 7) for number in range(40)]
    rows = [(*random.choice(names, 2).tolist(), int(random.integers(1, 9))) for _ in range(400)]
    order = list(dict.fromkeys(name for row in rows for name in row[:2]))
    expected = Counter()
    for *pair, weight in rows:
        pair = tuple(pair if directed else sorted(pair, key=order.index))
        expected[pair] = expected[pair] + weight if weighted else 1

    text = "".join(delimiter.join(map(str, row if weighted else row[:2])) + "\n" for row in rows)
    for ending in ("", "# the end\n"):
        graph = read(text + ending, directed=directed)
        assert graph.nodes == order
        assert edges_of(graph) == expected
        assert graph.n_edges == len(expected)
        for start, stop in zip(graph.offsets, graph.offsets[1:], strict=False):
            assert (np.diff(graph.neighbours[start:stop].astype(int)) > 0).all()


def test_an_error_far_into_a_file_has_its_line(read):
    with pytest.raises(RecordError, match="line 300002: the weight -1"):
        read("source,target,weight\n" + "1000,2000,1\n" * 300_000 + "1,2,-1\n")


def test_tables_and_matrices(tmp_path):
    frame = pd.DataFrame({"kind": ["x", "y"], "src": [1, 2], "dst": [2, 3], "weight": [0.5, 2]})
    expected = {(1, 2): 0.5, (2, 3): 2}
    frame.to_parquet(tmp_path / "edges.parquet")
    frame.to_feather(tmp_path / "edges.feather")
    rows = np.array([[1, 2, 0.5], [2, 3, 1], [2, 3, 1], [1, 3, 0]])
    for graph in (frame, pa.table(frame), tmp_path / "edges.parquet", tmp_path / "edges.feather", rows, rows.tolist()):
        assert edges_of(w2v.read_graph(graph)) == expected

    assert w2v.read_graph(tmp_path / "edges.parquet", nodes=["3", "2", "1"]).nodes == ["3", "2", "1"]
    assert edges_of(w2v.read_graph([(1, 2, {"weight": 0.5}), (2, 3, {"weight": 2})])) == expected
    with pytest.raises(RecordError, match="both 2 and '2'"):
        w2v.read_graph(frame.assign(dst=["2", "3"]))

    matrix = csr_array(([0.5, 2], ([1, 2], [2, 3])), shape=(5, 5))
    assert w2v.read_graph(matrix).directed
    assert edges_of(w2v.read_graph(matrix + matrix.T)) == expected
    assert w2v.read_graph(matrix, directed=False).nodes == [0, 1, 2, 3, 4]
    scipy.io.mmwrite(tmp_path / "matrix.mtx", matrix)
    assert edges_of(w2v.read_graph(tmp_path / "matrix.mtx")) == {("2", "3"): 0.5, ("3", "4"): 2}

    with pytest.raises(RecordError, match="row 2: a node's name is missing"):
        w2v.read_graph(frame.assign(dst=[2, None]))
    with pytest.raises(RecordError, match="row 1: the weight is missing"):
        w2v.read_graph(frame.assign(weight=[None, 1]))
    with pytest.raises(RecordError, match="from node 1 to node 2: the weight -0"):
        w2v.read_graph(-matrix)
    with pytest.raises(ValueError, match="csr_array"):
        w2v.read_graph(np.eye(3))


def test_a_folder_of_compressed_parts(tmp_path):
    (tmp_path / "part-0.csv.gz").write_bytes(gzip.compress(b"src,dst\n1,2\n"))
    (tmp_path / "part-1.csv.gz").write_bytes(gzip.compress(b"src,dst\n2,3\n"))
    (tmp_path / "_SUCCESS").touch()
    assert edges_of(w2v.read_graph(tmp_path)) == PATH


def test_networkx_keeps_its_nodes_order_and_direction():
    networkx = pytest.importorskip("networkx")
    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(["alone", (0, 1), 7])
    graph.add_edge(7, (0, 1), weight=2)
    graph.add_edge(7, (0, 1))
    read = w2v.read_graph(graph)
    assert read.nodes == ["alone", (0, 1), 7]
    assert edges_of(read) == {(7, (0, 1)): 3}
    assert read.count_isolated() == 1
    assert not w2v.read_graph(networkx.path_graph(3)).directed


def test_a_graph_without_edges_is_refused(read):
    for text in ("", "# nothing\n", "source,target\n", "1 2 0\n"):
        with pytest.raises(ValueError, match="no edges"):
            w2v.Walks(read(text))
