"""An index answers only for the vectors that it was built from, and any file of one is safe to open."""

import hashlib
import io
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.files import FormatError
from w2v.formats import native
from w2v.vectors import graph_index

pytest.importorskip("usearch")
ROWS = 300
DIM = 8
# Where the parts of USearch's file start: after the vectors come its head, each node's level, and the nodes.
HEAD = 8 + 4 * ROWS * DIM
LEVELS = HEAD + 64 + 40
NODES = LEVELS + 2 * ROWS
LOWEST_NODE_BYTES = 142


def vectors(seed=0):
    rows = np.random.default_rng(seed).standard_normal((ROWS, DIM), np.float32)
    return w2v.KeyedVectors.from_arrays([f"w{row}" for row in range(ROWS)], rows)


@pytest.fixture(scope="module")
def index():
    return w2v.ApproximateIndex(vectors())


def open_with(index, graph, **changes):
    """Load a file of these bytes, whose digest matches them."""
    graph = np.frombuffer(bytes(graph), np.uint8)
    state = index.to_fields() | {"graph": graph, "sha256": hashlib.sha256(graph).hexdigest()} | changes
    stream = io.BytesIO()
    native.write(stream, native.Saved("ApproximateIndex", state))
    stream.seek(0)
    return w2v.ApproximateIndex.load(stream)


def test_an_index_has_the_recall_that_it_reports(random_vectors, tmp_path):
    wv = random_vectors(4000, 24)
    path = tmp_path / "index.w2v"
    w2v.ApproximateIndex(wv).save(path)
    index = pickle.loads(pickle.dumps(w2v.load(path)))
    found = wv.most_similar_batch(wv.index_to_key, indexer=index)
    exact = wv.most_similar_batch(wv.index_to_key)
    hits = [len(dict(ours).keys() & dict(true).keys()) for ours, true in zip(found, exact, strict=True)]
    recall = np.mean(hits) / 10
    assert recall >= 0.95
    assert recall == pytest.approx(index.recall, abs=0.01)
    assert wv.most_similar("w5", topn=1, indexer=index) == [("w5", pytest.approx(1, abs=1e-5))]
    with pytest.raises(ValueError, match="other vectors"):
        random_vectors(9, 24).most_similar_batch(["w1"], indexer=index)

    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(FormatError, match="damaged"):
        w2v.load(path)


@pytest.mark.parametrize("rows_per_candidate", [1, graph_index.ROWS_PER_CANDIDATE], ids=["graph", "exact"])
def test_filters_work_with_an_index(index, monkeypatch, rows_per_candidate):
    monkeypatch.setattr(graph_index, "ROWS_PER_CANDIDATE", rows_per_candidate)
    # A search as wide as the graph misses nothing, so its answers must be the exact ones.
    monkeypatch.setattr(index, "width", ROWS)
    wv = vectors()
    nearest = list(dict(wv.most_similar("w7", topn=200)))
    cases = [
        {"exclude": []},
        {"exclude": nearest[:3]},
        {"exclude": nearest[:30]},
        {"exclude": nearest},
        {"only": wv.index_to_key[::2]},
        {"only": ["w1", "w7", "w9"]},
        {"only": []},
        {"restrict_vocab": 150},
    ]
    for filters in cases:
        expected = dict(wv.most_similar("w7", topn=5, **filters))
        found = wv.most_similar("w7", topn=5, indexer=index, **filters)
        assert dict(found) == pytest.approx(expected, abs=1e-5)
        _, found = wv.most_similar_batch(["w3", "w7"], 5, indexer=index, **filters)
        assert dict(found) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="build it again"):
        vectors(1).most_similar("w7", indexer=index, only=["w1"])


def test_a_small_index_is_the_same_each_time(index):
    again = w2v.ApproximateIndex(vectors())
    assert again.to_fields()["sha256"] == index.to_fields()["sha256"]


def test_a_stale_index_is_refused(index):
    def assign(wv):
        wv["w150"] = -wv["w150"]

    def write_in_place(wv):
        wv.vectors[7] += 1

    def narrow(wv):
        wv.vectors = wv.vectors[:, :4]

    def train_again(wv):
        wv.vectors[:] = vectors(1).vectors

    def rename(wv):
        wv.index_to_key[0] = "other"

    for change in assign, write_in_place, narrow, train_again, rename:
        wv = vectors()
        assert wv.most_similar("w7", indexer=index)[0][0] == "w7"
        change(wv)
        with pytest.raises(ValueError, match="build it again"):
            wv.most_similar("w7", indexer=index)
        with pytest.raises(ValueError, match="build it again"):
            wv.most_similar_batch(["w7"], indexer=index)


def test_similar_refuses_the_index_of_another_run(index, run):
    index.save("index.w2v")
    vectors(1).save("new.w2v")
    printed = run("similar", "new.w2v", "w7", "--index", "index.w2v", fails=True)
    assert "cosine" not in printed
    assert "build it again" in printed


def test_an_index_of_the_first_release_is_checked():
    data = Path(__file__).parents[1] / "data"
    old = w2v.load(data / "version1-index.w2v")
    wv = w2v.load(data / "version1-glove.w2v").wv
    assert wv.most_similar(old.keys[0], indexer=old)[0][0] == old.keys[0]
    wv.vectors = wv.vectors[::-1]
    with pytest.raises(ValueError, match="build it again"):
        wv.most_similar(old.keys[0], indexer=old)


def test_threads_share_an_index(index):
    wv = vectors()
    expected = [wv.most_similar(key, indexer=index) for key in wv.index_to_key]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda key: wv.most_similar(key, indexer=index), wv.index_to_key)) == expected


@pytest.mark.parametrize(
    ("offset", "code", "value", "message"),
    [
        (0, "I", 2**31, "fit the keys"),
        (4, "I", 2**31, "cut off"),
        (8, "f", np.nan, "not finite"),
        (HEAD + 9, "H", 9, "2.10"),
        (HEAD + 14, "B", 10, "another kind"),
        (HEAD + 33, "Q", 2**20, "sizes"),
        (HEAD + 72, "Q", 2**40, "sizes"),
        (HEAD + 88, "Q", 9, "entry point"),
        (HEAD + 96, "Q", ROWS, "entry point"),
        (LEVELS, "h", -1, "level"),
        (NODES, "Q", ROWS, "each key once"),
        (NODES + 8, "h", 30, "levels of a node"),
        (NODES + 10, "I", 33, "too many neighbours"),
        (NODES + 14, "I", ROWS, "does not exist"),
    ],
)
def test_each_part_of_a_graph_is_checked(index, offset, code, value, message):
    graph = bytearray(index.to_fields()["graph"].data)
    struct.pack_into("<" + code, graph, offset, value)
    with pytest.raises(FormatError, match=message):
        open_with(index, graph)


def test_a_link_must_stay_within_its_level(index):
    graph = bytearray(index.to_fields()["graph"].data)
    levels = np.frombuffer(bytes(graph[LEVELS:NODES]), "<i2")
    first_high = int(np.flatnonzero(levels)[0])
    struct.pack_into("<II", graph, NODES + LOWEST_NODE_BYTES * (first_high + 1), 1, int(levels.argmin()))
    with pytest.raises(FormatError, match="lacks the level"):
        open_with(index, graph)


def test_a_corrupted_graph_is_refused_or_harmless(index):
    random = np.random.default_rng(0)
    whole = bytes(index.to_fields()["graph"].data)
    queries = vectors().vectors[:20]
    refused = 0
    for _ in range(400):
        graph = bytearray(whole)
        end = random.choice([LEVELS, NODES, len(whole)])
        n_damaged = random.integers(1, 3)
        for place in random.integers(HEAD, end, n_damaged):
            graph[place] = random.choice([0, 1, 255, random.integers(256)])
        if random.random() < 0.1:
            del graph[random.integers(len(graph)) :]
        try:
            rows, _ = open_with(index, graph).nearest(queries, 10)
        except FormatError:
            refused += 1
        else:
            assert rows.min() >= -1
            assert rows.max() < ROWS
    assert 100 < refused < 400
    for width in 0, -1, "16", 1.5:
        with pytest.raises(FormatError):
            open_with(index, whole, width=width)
