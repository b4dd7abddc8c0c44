"""Files that are compressed, remote, damaged or impossible to write."""

import bz2
import gzip
import http.server
import io
import lzma
import os
import subprocess
import sys
import threading
from pathlib import Path

import lz4.frame
import numpy as np
import pytest

import w2v
from w2v import files

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


CODECS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd, ".lz4": lz4.frame}


@pytest.fixture(scope="module")
def wv():
    rows = np.random.default_rng(0).normal(size=(500, 20)).astype(np.float32)
    return w2v.KeyedVectors.from_arrays([f"word{i}" for i in range(500)], rows)


def assert_one_error_line(printed, *parts):
    assert printed.startswith("w2v: error: ")
    assert printed.count("\n") == 1
    for part in parts:
        assert part in printed


@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.w2v", *(f"a.vec{suffix}" for suffix in CODECS), "a.w2v.gz"])
def test_a_truncated_model_is_one_line(run, wv, name):
    if "w2v" in name:
        wv.save(name)
    else:
        wv.save_word2vec_format(name, binary="bin" in name)
    content = Path(name).read_bytes()
    line_end = content.index(b"\n", len(content) // 2)
    Path(name).write_bytes(content[: line_end + 1])
    for command in (["info", name], ["similar", name, "word1"], ["convert", name, "b.vec"]):
        assert_one_error_line(run(*command, fails=True), name)


@pytest.mark.parametrize("suffix", CODECS)
def test_a_damaged_corpus_is_one_line(run, text_file, suffix):
    packed = CODECS[suffix].compress(text_file.read_bytes()[:20_000])
    name = f"a.txt{suffix}"
    for content, cause in ((packed[:-20], "cut off"), (b"this is no archive at all", "suffix")):
        Path(name).write_bytes(content)
        assert_one_error_line(run("train", name, "-o", "a.vec", "-q", fails=True), name, cause)


@pytest.mark.parametrize("suffix", CODECS)
def test_compressed_output_is_what_its_suffix_says(suffix, tmp_path):
    path = tmp_path / f"a.npy{suffix}"
    with files.writing(path) as stream:
        np.save(stream, np.arange(1000))
    with files.writing(path, append=True) as stream:
        stream.write(b"more")
    with CODECS[suffix].open(path) as stream:
        content = stream.read()
    assert np.load(io.BytesIO(content)).tolist() == list(range(1000))
    assert content.endswith(b"more")
    with files.reading(path) as stream:
        assert stream.read() == content


def test_a_gzip_header_holds_no_name_or_time(wv, tmp_path):
    wv.save_word2vec_format(tmp_path / "a.vec.gz")
    assert (tmp_path / "a.vec.gz").read_bytes()[3:8] == bytes(5)


@pytest.mark.parametrize(
    ("output", "missing", "advice"),
    [
        ("a.vec.lz4", "lz4.frame", ".[lz4]"),
        ("a.parquet", "pyarrow", ".[tables]"),
        ("~nobody-at-all/a.vec", "nothing", "cannot write there"),
        ("nonesuch://a/b.vec", "nothing", "nonesuch"),
        ("http://127.0.0.1/a.vec", "nothing", "only be read"),
    ],
)
def test_an_impossible_output_is_refused_before_the_work(run, text_file, monkeypatch, output, missing, advice):
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.setattr("w2v.workflows.train.train", None)
    assert_one_error_line(run("train", text_file, "-o", output, fails=True), advice)
    assert not os.listdir()


class Handler(http.server.BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        behaviour = self.path.split("/")[1]
        body = b"".join(b"word%d 1 %d\n" % (i, i) for i in range(2000))
        if ".gz" in self.path:
            body = gzip.compress(body)
        if behaviour == "absent":
            self.send_error(404)
            return
        if behaviour == "dropped":
            return
        self.send_response(200)
        if behaviour == "chunked":
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(body), body))  # and no closing chunk
            return
        promised = len(body)
        if behaviour in ("short", "stalled"):
            promised += 100
        self.send_header("Content-Length", str(promised))
        self.end_headers()
        self.wfile.write(body)
        if behaviour == "stalled":
            self.rfile.read(1)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("name", ["a.vec", "a.vec.gz", "a.vec.gz?download=true"])
def test_a_url_opens(address, name):
    assert w2v.load(f"{address}/whole/{name}")["word1999"].tolist() == [1, 1999]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.parametrize("behaviour", ["absent", "dropped", "short", "chunked", "stalled"])
def test_a_failed_download_is_one_line(run, address, behaviour, name, monkeypatch):
    if behaviour == "stalled":
        monkeypatch.setattr(files, "SECONDS_TO_WAIT_FOR_A_SERVER", 0.1)
    url = f"{address}/{behaviour}/{name}"
    for command in (["info", url], ["train", url, "-o", "a.vec", "-q"]):
        printed = run(*command, fails=True)
        assert_one_error_line(printed, f"{url} could not be transferred")
        if behaviour == "absent":
            assert "404" in printed
    assert not os.listdir()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_goes_nowhere(wv, tmp_path):
    wv.prune(2).save(tmp_path / "a.w2v")
    command = [sys.executable, "-m", "w2v", "convert", tmp_path / "a.w2v", "-"]
    environment = os.environ | {"PYTHONUNBUFFERED": ""}

    def errors(**options):
        return subprocess.run(command, stderr=subprocess.PIPE, text=True, env=environment, **options).stderr

    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as broken_pipe, open("/dev/full", "wb") as full_disk:
        assert errors(stdout=broken_pipe) == ""
        assert_one_error_line(errors(stdout=full_disk), "No space left")
    assert errors(preexec_fn=lambda: os.close(1)) == ""
