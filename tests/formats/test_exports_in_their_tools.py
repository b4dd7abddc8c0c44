"""What `w2v export` writes is read by the tool that it is for."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from w2v import KeyedVectors

ODD_KEYS = ["</script>", "$x$", "=1+1", "a b", "a\tb\n", " ", "NaN", '"é"']


@pytest.fixture
def odd(run):
    """Vectors whose keys need escaping, saved as odd.w2v in the folder where commands run."""
    wv = KeyedVectors.from_arrays(ODD_KEYS, np.random.default_rng(0).random((len(ODD_KEYS), 4), np.float32))
    wv.save("odd.w2v")
    return wv


def test_numpy_reads_its_export(run, odd):
    run("export", "odd.w2v", "--to", "numpy", "-o", "a.npz")
    with np.load("a.npz") as archive:
        assert archive["keys"].tolist() == ODD_KEYS
        assert np.array_equal(archive["vectors"], odd.vectors)


def test_pandas_reads_its_export(run, odd):
    run("export", "odd.w2v", "--to", "pandas", "-o", "a.parquet")
    frame = pd.read_parquet("a.parquet")
    assert frame.index.tolist() == ODD_KEYS
    assert np.array_equal(frame.to_numpy(), odd.vectors)


def test_tensorboard_serves_the_projectors_files(run, odd, tmp_path):
    projector = pytest.importorskip("tensorboard.plugins.projector.projector_plugin")
    from tensorboard.plugins.base_plugin import TBContext
    from werkzeug.test import Client

    class NoRuns:
        def list_runs(self, *_, **__):
            return []

    run("export", "odd.w2v", "--to", "projector", "-o", "logs")
    context = TBContext(logdir=str(tmp_path / "logs"), data_provider=NoRuns())
    routes = projector.ProjectorPlugin(context).get_plugin_apps()

    def served(route):
        return Client(routes[route]).get("?run=.&name=w2v").data

    assert served("/tensor") == odd.vectors.tobytes()
    assert served("/metadata").decode().splitlines() == [*ODD_KEYS[:4], "a\\tb\\n", "' '", *ODD_KEYS[6:]]


def test_spacy_takes_the_vectors(run):
    spacy = pytest.importorskip("spacy")
    wv = KeyedVectors.from_arrays(["king", "queen"], np.array([[1, 0, 1], [1, 1, 1]], np.float32))
    wv.save("a.w2v")
    run("export", "a.w2v", "--to", "spacy", "-o", "a.txt")
    subprocess.run([sys.executable, "-m", "spacy", "init", "vectors", "en", "a.txt", "pipeline"], check=True)
    wv.to_spacy().to_disk("direct")
    for folder in ("pipeline", "direct"):
        tokens = spacy.load(folder)("queen pear")
        assert [token.vector.tolist() for token in tokens] == [[1, 1, 1], [0, 0, 0]]


def test_pandas_reads_the_table_for_spreadsheets(run, odd):
    run("export", "odd.w2v", "--to", "csv", "-o", "a.csv")
    frame = pd.read_csv("a.csv", index_col="key", keep_default_na=False)
    assert frame.index.tolist() == [key.replace("=1+1", "'=1+1") for key in ODD_KEYS]
    assert frame.columns.tolist() == ["0", "1", "2", "3"]
    assert np.array_equal(frame.to_numpy(np.float32), odd.vectors)
