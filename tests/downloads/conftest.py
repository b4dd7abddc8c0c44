"""A web server on this machine that stands in for GitHub and for the Hugging Face Hub."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from w2v.downloads import CACHE_VARIABLE, MIRROR_VARIABLE

COMMIT = "c" * 40


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.send_headers()

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Range"]))
        body = self.send_headers()
        limit = self.server.limits.pop(0) if self.server.limits else None
        self.wfile.write(body[:limit])

    def send_headers(self):
        """Return the body that belongs to them."""
        content = self.server.files.get(self.path)
        if content is None:
            self.send_response(404)
            self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            return b""
        start = 0
        if self.headers["Range"] and self.server.honours_ranges:
            start = int(self.headers["Range"].removeprefix("bytes=").partition("-")[0])
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        else:
            self.send_response(200)
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return content[start:]


@pytest.fixture
def server(monkeypatch, tmp_path):
    """It serves `files` by path, notes its `requests`, and breaks off one answer for each number in `limits`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files = {}
        server.requests = []
        server.limits = []
        server.honours_ranges = True
        monkeypatch.setenv(MIRROR_VARIABLE, server.url)
        monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
