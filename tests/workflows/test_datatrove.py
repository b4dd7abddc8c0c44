"""w2v under datatrove's executor, and in the place of fasttext in its filters.

datatrove needs NumPy 2 and its own build of fasttext, which cannot stand beside the `test` extra. So `.ci/run` installs
it into a folder of its own, which W2V_DATATROVE names.
"""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import w2v
import w2v.fasttext

pytestmark = pytest.mark.skipif("W2V_DATATROVE" not in os.environ, reason="needs datatrove; see .ci/run")

GUIDE = Path(__file__).parents[2] / "docs/reference/crawls.md"
FILTERS = """
import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters import FastTextClassifierFilter, LanguageFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter


def note_engine(documents, rank, world_size):
    from fasttext.FastText import _FastText

    for document in documents:
        document.metadata["engine"] = _FastText.__module__
        yield document


if __name__ == "__main__":
    model, output = sys.argv[1:]
    language = LanguageFilter(["a", "b", "c"], language_threshold=0.65)
    language.model.MODEL_URL = model
    quality = FastTextClassifierFilter(model, keep_labels=[("a", 0.3), ("b", 0.9)], newline_replacement=" ")
    steps = [JsonlReader("crawl"), language, JsonlWriter(f"{output}/language")]
    steps += [quality, note_engine, JsonlWriter(f"{output}/quality")]
    LocalPipelineExecutor(steps, tasks=2, workers=2, logging_dir=f"{output}/logs").run()
"""


@pytest.fixture
def crawl(labelled, tmp_path, monkeypatch):
    """Three shards of documents in which two topics meet, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.environ["W2V_DATATROVE"], prepend=os.pathsep)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    texts, _ = labelled
    Path("crawl").mkdir()
    for shard in range(3):
        with gzip.open(f"crawl/{shard}.jsonl.gz", "wt") as file:
            for number in range(shard, 900, 3):
                print(json.dumps({"id": str(number), "text": f"{texts[number]}\né {texts[-number]}"}), file=file)


def run_python(*arguments):
    ended = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def documents_in(folder):
    lines = [line for path in Path(folder).glob("*.gz") for line in gzip.decompress(path.read_bytes()).splitlines()]
    return {document["id"]: document for document in map(json.loads, lines)}


def test_the_guides_pipeline_runs_under_the_executor(crawl, labelled):
    texts, topics = labelled
    w2v.Classifier(lr=0.5).fit(texts, ["en" if topic < "e" else "de" for topic in topics]).save("languages.w2v")
    (program,) = re.findall(r"^```py\n(.*?)^```", GUIDE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    Path("pipeline.py").write_text(program)
    run_python("pipeline.py")
    report = w2v.classify_shards("languages.w2v", "crawl", "expected", keep="en", threshold=0.65)
    assert 0 < report.kept < report.records
    assert documents_in("kept") == documents_in("expected")


def test_the_filters_keep_the_same_documents(crawl, labelled_file, tmp_path):
    model = str(tmp_path / "model.bin")
    settings = {"loss": "hs", "dim": 16, "minn": 2, "maxn": 4, "bucket": 5000, "lr": 0.5, "thread": 1, "verbose": 0}
    w2v.fasttext.train_supervised(str(labelled_file), **settings).save_model(model)
    Path("filters.py").write_text(FILTERS)
    run_python("filters.py", model, "theirs")
    run_python("-m", "w2v", "run", sys.executable, "filters.py", model, "ours")

    for step in ("language", "quality"):
        theirs = documents_in(f"theirs/{step}")
        ours = documents_in(f"ours/{step}")
        assert 0 < len(theirs) < 900
        assert ours.keys() == theirs.keys()
        for key, document in theirs.items():
            if step == "quality":
                assert document["metadata"].pop("engine").startswith("fasttext")
                assert ours[key]["metadata"].pop("engine").startswith("w2v")
            assert ours[key]["metadata"] == pytest.approx(document["metadata"], abs=1e-4)

    w2v.classify_shards(model, "crawl", "command", keep=["a", "b", "c"], threshold=0.65)
    assert documents_in("command").keys() == documents_in("theirs/language").keys()
