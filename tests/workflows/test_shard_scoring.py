"""`w2v classify predict -o`, `classify_shards` and `classify_table`."""

import csv
import datetime
import decimal
import errno
import gzip
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import w2v
import w2v.fasttext
from w2v import files
from w2v.formats import shared_copies
from w2v.records import read_records
from w2v.workflows.shard_threads import ShardThreads

TEXTS = ["oak elm", "cod eel", "red\nblue", "oak oak cod", "eel"]
LABELS = ["tree", "fish", "hue, shade", "tree", "fish"]
HAS_LINKS = sys.platform != "win32"  # there they need a privilege, and Wine 8 only claims to make them


def trained(labels=LABELS[:3], **settings):
    return w2v.Classifier(dim=8, epochs=100, lr=0.5, threads=1, **settings).fit(TEXTS[:3], labels)


@pytest.fixture(scope="module")
def model():
    return trained()


@pytest.fixture
def predict(run, model):
    """Runs the command, in an empty folder, with the model."""
    model.save("m.w2v")
    return lambda *arguments, fails=False: run("classify", "predict", "m.w2v", *arguments, fails=fails)


@pytest.fixture
def small_pieces(monkeypatch):
    """Many pieces, on more threads than there may be cores."""
    for module in ("json", "csv", "arrow"):
        monkeypatch.setattr(f"w2v.records.annotated_{module}.PIECE_BYTES", 200)
    monkeypatch.setattr("w2v.records.annotated_arrow.ROW_GROUP_BYTES", 2000)
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)


def write(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with files.writing(path) as stream:
        stream.write(data)


def read(path):
    with files.reading(path) as stream:
        return stream.read()


def json_lines(texts=TEXTS):
    return "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts)).encode()


def records(path):
    return [json.loads(line) for line in read(path).splitlines()]


def field(path, name):
    return [record[name] for record in records(path)]


def listed(folder):
    """All the files but the receipts."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and path.parent.name != ".w2v"]
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def test_every_byte_of_a_json_record_survives(predict, model):
    lines = [
        b'{"z": 1.10, "big": 123456789012345678901234567890, "text": "oak\\nelm", "m": {"label": [1e400, NaN]}}\r\n',
        b' {"text":"\\u0063od \xc3\xa9" , "a":"}" } \n',
        b'{"text":7}\n',
        b'{"text":["red", "blue"]}\n',
        b'{"text":"eel"}',
    ]
    write("a.jsonl", b"\xef\xbb\xbf" + lines[0] + b"\n \r\n\xef\xbb\xbf" + b"".join(lines[1:]))
    assert "Wrote 5 records to b.jsonl" in predict("a.jsonl", "-o", "b.jsonl")
    answers = model.predict_top(["oak elm", "cod é", "7", "red blue", "eel"])
    for line, written, [(label, probability)] in zip(lines, read("b.jsonl").splitlines(True), answers, strict=True):
        before, _, after = line.rpartition(b"}")
        assert written.startswith(before + f',"label":"{label}","probability":'.encode())
        assert written.endswith(b"}" + (after or b"\n"))
        assert json.loads(written)["probability"] == pytest.approx(probability, abs=1e-6)


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst", ".bz2", ".lz4"])
def test_pieces_stay_in_order_in_every_compression(suffix, predict, small_pieces):
    write(f"in/a.jsonl{suffix}", json_lines(TEXTS * 20))
    write(f"in/empty.jsonl{suffix}", b"")
    predict("in", "-o", "out")
    assert field(f"out/a.jsonl{suffix}", "id") == list(range(100))
    assert field(f"out/a.jsonl{suffix}", "label") == LABELS * 20
    assert read(f"out/empty.jsonl{suffix}") == b""
    assert bool(os.path.getsize(f"out/empty.jsonl{suffix}")) == bool(suffix)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "a", }', "not JSON"),
        (b'{"text": "cut', "not JSON"),
        (b'{"text": "a"}{"text": "b"}', "not JSON"),
        (b"17", "expected an object"),
        (b'{"body": "a"}', "expected an object with a string 'text'"),
        (b'{"text": {"a": 1}}', "expected a string"),
        (b'{"text": "caf\xe9"}', "not valid utf-8"),
        (b'{"text": "a", "probability": 1}', "there is already a field named 'probability'"),
        (b'{"text": "a", "b": ' + b"[" * 300 + b"]" * 300 + b"}", "this record is nested too deeply"),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("n_before", [0, 50])
def test_a_bad_record_is_named_by_file_and_line(line, message, n_before, predict, small_pieces, caplog):
    write("a.jsonl", b"\n" + json_lines(["oak"] * n_before) + line + b"\n" + json_lines())
    write("b.jsonl", b"old")
    printed = predict("a.jsonl", "-o", "b.jsonl", fails=True)
    assert f"a.jsonl, line {n_before + 2}: {message}" in printed
    assert read("b.jsonl") == b"old"
    assert listed(".") == ["a.jsonl", "b.jsonl", "m.w2v"]

    is_clash = "already" in message
    assert ("--skip-bad-records" in printed) != is_clash
    printed = predict("a.jsonl", "-o", "b.jsonl", "--skip-bad-records", fails=is_clash)
    if not is_clash:
        assert "Left out 1 bad record." in printed
        assert f"a.jsonl, line {n_before + 2}: {message}" in caplog.text
        assert field("b.jsonl", "label") == ["tree"] * n_before + LABELS


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (json_lines().replace(b"\n", b"\r"), []),
        (json_lines().decode().encode("utf-16"), ["--encoding", "utf-16"]),
        (json_lines().replace(b'"text"', b'"Text"'), []),
        (json_lines().replace(b'"text"', b'"b\\u00f6dy"'), ["--text-column", "bödy"]),
        (json_lines().replace(b'"text"', b'"body"'), ["--text-column", 2]),
    ],
    ids=range(5),
)
def test_json_lines_as_people_save_them(data, flags, predict):
    write("a.jsonl", data)
    predict("a.jsonl", "-o", "b.jsonl", *flags)
    assert field("b.jsonl", "label") == LABELS


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_an_existing_label_is_never_replaced(name, predict):
    frame = pd.DataFrame({"text": TEXTS, "label": range(5)})
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    assert "pass --label-field" in predict(name, "-o", "out", fails=True)
    predict(name, "-o", "out", "--label-field", "kind", "--probability-field", "p")
    (batch,) = read_records(f"out/{name}", others=True)
    assert list(batch.others) == ["label", "kind", "p"]
    assert batch.others["kind"] == LABELS
    assert list(map(int, batch.others["label"])) == list(range(5))


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
@pytest.mark.parametrize("keep", [["fish"], ["fish", "tree"]])
def test_keeping(loss, keep, predict):
    model = trained(loss=loss)
    model.save("m.w2v")
    write("a.jsonl", json_lines())
    flags = [word for label in keep for word in ("--keep", f"__label__{label}")]
    predict("a.jsonl", "-o", "b.jsonl", *flags)
    assert field("b.jsonl", "id") == [number for number, label in enumerate(LABELS) if label in keep]

    probabilities = pd.DataFrame(model.predict_proba(TEXTS), columns=model.classes_)[keep]
    threshold = probabilities.max(axis=1).nsmallest(2).mean()  # for "fish", under its probability in a text of trees
    passing = probabilities[probabilities.max(axis=1) >= threshold]
    assert "4 of 5 records" in predict("a.jsonl", "-o", "b.jsonl", *flags, "--threshold", threshold)
    assert field("b.jsonl", "id") == passing.index.tolist()
    assert field("b.jsonl", "label") == passing.idxmax(axis=1).tolist()
    assert field("b.jsonl", "probability") == pytest.approx(passing.max(axis=1).tolist(), abs=1e-5)


@pytest.mark.parametrize("k", [1, 2, -1])
def test_k_and_threshold_give_the_same_in_every_format(k, predict):
    model = trained([10, 20, 30])
    model.save("m.w2v")
    texts = [*TEXTS, "oak cod red"]
    threshold = 0.01 if k == 2 else 0.9
    expected = [[label for label, _ in pairs] for pairs in model.predict_top(texts, k, threshold)]
    assert len(set(map(len, expected))) > 1
    if k == 1:
        expected = [labels[0] if labels else None for labels in expected]
    write("in/a.jsonl", json_lines(texts))
    pd.DataFrame({"text": texts}).to_csv("in/a.csv")
    pd.DataFrame({"text": texts}).to_parquet("in/a.parquet")
    predict("in", "-o", "out", "-k", k, "--threshold", threshold)
    assert field("out/a.jsonl", "label") == expected
    assert pq.read_table("out/a.parquet")["label"].to_pylist() == expected
    rows = csv.DictReader(io.StringIO(read("out/a.csv").decode()))
    assert [json.loads(row["label"] or "null") for row in rows] == expected


@pytest.mark.parametrize(
    ("name", "table", "expected", "flags"),
    [
        (
            "a.csv",
            '\ufeffid,text\r\n007,"oak \r\n\r\n""elm"""\r\n\r\n1.10, red\rblue',
            '\ufeffid,text,label,probability\r\n007,"oak \r\n\r\n""elm""",tree,P\r\n1.10, red\rblue,"hue, shade",P\n',
            [],
        ),
        (
            "a.csv",
            "Title\ntext;é;\ncod;1\noak;2;;\n",
            "Title\ntext;é;;label;probability\ncod;1;;fish;P\noak;2;;tree;P\n",
            [],
        ),
        ("a.csv", "id,text\r1,cod\r2,oak\r", "id,text,label,probability\r1,cod,fish,P\r2,oak,tree,P\r", []),
        ("a.tsv", '1\t" cod\n2\toak\n', '1\t" cod\tfish\tP\n2\toak\ttree\tP\n', ["--no-header", "--text-column", 2]),
        ("a.csv", "text\noak\ncod\n", "text,label,probability\ncod,fish,P\n", ["--keep", "fish"]),
        ("a.csv", "id,text\n", "id,text,label,probability\n", []),
        ("a.csv", "", "", []),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be"])
def test_a_table_keeps_its_spelling(name, table, expected, flags, encoding, predict):
    if encoding != "utf-8":
        table = "\ufeff" + table.removeprefix("\ufeff")
        expected = expected and "\ufeff" + expected.removeprefix("\ufeff")
    write(name, table.encode(encoding))
    predict(name, "-o", "out", "--encoding", encoding.removesuffix("-be"), *flags)
    assert re.sub(r"(?<=[,;\t])[01]\.\d+", "P", read(f"out/{name}").decode(encoding)) == expected


def test_a_long_table_and_its_bad_row(predict, small_pieces):
    frame = pd.DataFrame({"text": TEXTS * 60})
    frame.to_csv("a.csv.gz")
    predict("a.csv.gz", "-o", "b.csv")
    assert pd.read_csv("b.csv")[["text", "label"]].equals(frame.assign(label=LABELS * 60))
    write("a.csv", frame.to_csv().encode() + b"1,2,3\n")
    assert "a.csv, line 362: 3 cells" in predict("a.csv", "-o", "b.csv", fails=True)


def typed_table(text_type):
    columns = {
        "small": pa.array([1, None, 3, 4, 5], pa.uint8()),
        "text": pa.array([*TEXTS[:4], None], text_type),
        "price": pa.array([decimal.Decimal("1.10")] * 5, pa.decimal128(9, 2)),
        "when": pa.array(range(5), pa.timestamp("ns", "Europe/Paris")),
        "nested": pa.array([{"a": [1, None], "label": "x"}] * 5),
        "map": pa.array([[("k", 1)]] * 5, pa.map_(pa.string(), pa.int16())),
    }
    table = pa.concat_tables([pa.table(columns)] * 40).combine_chunks()
    first = table.field(0).with_metadata({"unit": "cm"})
    return table.cast(table.schema.set(0, first)).replace_schema_metadata({"made by": "me"})


TEXT_TYPES = [pa.string(), pa.binary(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())]
if int(pa.__version__.split(".")[0]) >= 21:
    TEXT_TYPES.append(pa.string_view())


@pytest.mark.parametrize("text_type", TEXT_TYPES, ids=str)
def test_parquet_and_arrow_keep_their_types_and_metadata(text_type, predict, small_pieces):
    os.mkdir("in")
    table = typed_table(text_type)
    pq.write_table(table, "in/a.parquet", row_group_size=70, compression="zstd")
    pq.write_table(table[:0], "in/empty.parquet")
    with pa.ipc.new_file("in/a.arrow", table.schema) as writer:
        writer.write_table(table)
    labels = np.array([*LABELS[:4], None] * 40)

    for flags, rows in (([], np.arange(200)), (["--keep", "tree"], np.flatnonzero(labels == "tree"))):
        predict("in", "-o", "out", *flags)
        pairs = [(pq.read_table("in/a.parquet"), pq.read_table("out/a.parquet"))]
        pairs.append((table, pa.ipc.open_file(read("out/a.arrow")).read_all()))
        for before, after in pairs:
            assert after["label"].to_pylist() == labels[rows].tolist()
            after = after.drop_columns(["label", "probability"])
            assert after.schema.equals(before.schema, check_metadata=True)
            rows_before = before.to_pylist()
            assert after.to_pylist() == [rows_before[row] for row in rows]
        assert pq.read_metadata("out/a.parquet").row_group(0).column(1).compression == "ZSTD"
        assert pq.read_schema("out/empty.parquet").names[-2:] == ["label", "probability"]


@pytest.mark.parametrize(
    "times", [pa.array([datetime.datetime(9999, 12, 31)]), pa.array([1], pa.timestamp("ns"))], ids=["far", "fine"]
)
def test_sparks_times_and_schema(times, predict):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    table = pa.table({"text": ["oak"], "when": times}, metadata={key: '{"type": "struct", "fields": []}'})
    with pq.ParquetWriter("a.parquet", table.schema, use_deprecated_int96_timestamps=True) as writer:
        writer.write_table(table)
    predict("a.parquet", "-o", "b.parquet")
    file = pq.ParquetFile("b.parquet", coerce_int96_timestamp_unit=times.type.unit)
    assert file.schema.column(1).physical_type == "INT96"
    assert file.read()["when"].chunk(0).equals(times)
    assert [column["type"] for column in json.loads(file.metadata.metadata[key])["fields"]] == ["string", "float"]


def test_plain_text_and_pipes_give_json_lines(predict, monkeypatch):
    write("a.txt", b'oak "elm"\n\ncod')
    predict("a.txt", "-o", "out")
    assert field("out/a.jsonl", "text") == ['oak "elm"', "", "cod"]
    write("a.jsonl", json_lines())
    write("b.jsonl.gz", json_lines(["cod"]))
    with open("a.jsonl") as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        printed = predict("-", "b.jsonl.gz", "-o", "-", "-q")
    assert [json.loads(line)["label"] for line in printed.splitlines()] == [*LABELS, "fish"]


def test_folders_are_mirrored_less_their_stray_files(predict, caplog):
    for name in ("a/x.jsonl", "a/deep/x.jsonl", "a/part-0", "b/x.jsonl", "a/.hidden.jsonl", "a/_temporary/y.jsonl"):
        write(name, json_lines())
    write("a/README.md", b"About")
    write("a/info.json", b'{\n "size": 1\n}')
    if HAS_LINKS:
        os.symlink("..", "a/deep/circle")
    for _ in range(2):
        predict("a", "a/x.jsonl", "-o", "a/scored")
        assert listed("a/scored") == ["deep/x.jsonl", "part-0", "x.jsonl"]
    assert f"left out: {Path('a/README.md')}, {Path('a/info.json')}" in caplog.text
    predict("a/x.jsonl", "b/x.jsonl", "-o", "both")
    assert listed("both") == ["a/x.jsonl", "b/x.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in", "is also an input"),
        ("in/a.jsonl -o in", "is also an input"),
        ("in/a.jsonl -o ./in/a.jsonl", "is also an input"),
        ("in/a.jsonl -o m.w2v", "is also an input"),
        ("in -o in/deep", "is part of the input"),
        ("in -o in/all.jsonl", "would become part of the input"),
        ("in/a.jsonl -o in/deep", "to replace what is there, pass --overwrite"),
        ("in/a.jsonl -o b.parquet", "ends with .jsonl"),
        ("in/a.jsonl -o b.txt", "ends with .jsonl"),
        ("in missing -o out", "missing: no such file"),
        ("in -o out --keep fsh", "no label 'fsh' to keep; its labels are"),
        ("in -o out --threshold 65", "from 0 to 1"),
        ("in -o out --label-field probability", "two different names"),
        ("in -o out --rank 2 --world-size 2", "counts from 0"),
        ("in -o out.jsonl --world-size 2", "cannot write one file"),
        ("in --keep fish", "--keep is for the records"),
    ],
)
def test_a_mistake_changes_nothing(arguments, message, predict):
    write("in/a.jsonl", json_lines())
    write("in/deep/a.jsonl", json_lines(["cod"]))
    before = {name: read(name) for name in listed(".")}
    assert message in predict(*arguments.split(), fails=True)
    assert {name: read(name) for name in listed(".")} == before


@pytest.mark.skipif(sys.platform != "linux", reason="a link stands for the other spelling of a folder on macOS")
@pytest.mark.parametrize("output", ["IN/deep", "IN/all.jsonl"])
def test_an_output_within_the_input_is_noticed_in_any_case(output, predict, monkeypatch):
    write("in/deep/a.jsonl", json_lines())
    os.symlink("in", "IN")
    monkeypatch.setattr(os.path, "realpath", lambda path, strict=False: os.path.abspath(path))
    assert "part of the input" in predict("in", "-o", output, fails=True)


def test_copies_that_differ_only_in_case_are_refused_on_macos(predict, monkeypatch):
    write("a.txt", b"oak\n")
    write("A.jsonl", json_lines())
    monkeypatch.setattr("w2v.workflows.shard_paths.sys", SimpleNamespace(platform="darwin"))
    assert "would both be written as" in predict("a.txt", "A.jsonl", "-o", "out", fails=True)


def test_a_second_run_does_only_what_is_missing_or_stale(predict, caplog):
    def written(*flags):
        caplog.clear()
        return [Path(path).stem for path in json.loads(predict("in", "-o", "out", "--json", "-q", *flags))["written"]]

    for name in "abc":
        write(f"in/{name}.jsonl", json_lines())
    assert written("--rank", 1, "--world-size", 2) == ["b"]
    assert written() == ["a", "c"]
    assert written("--threads", 1) == []
    assert "Skipped 3 finished shards" in predict("in", "-o", "out")

    os.remove("out/a.jsonl")
    write("out/b.jsonl", b"")
    write("in/c.jsonl", json_lines(TEXTS[::-1]))
    assert written() == ["a", "b", "c"]
    assert "the input has changed, so 1 " in caplog.text
    assert "the output was changed" in caplog.text
    assert len(written("--keep", "fish")) == 3
    assert "the options have changed" in caplog.text
    trained(seed=2).save("m.w2v")
    assert len(written("--keep", "fish")) == 3
    assert "the model has changed" in caplog.text
    assert len(written("--keep", "fish", "--overwrite")) == 3

    os.remove("in/c.jsonl")
    assert written("--keep", "fish") == []
    assert f"also holds the results of another model, options or inputs: {Path('out/c.jsonl')}" in caplog.text
    write("other/a.jsonl", json_lines(["cod"]))
    assert "not made from these inputs" in predict("other", "-o", "out", fails=True)


def test_a_model_in_memory_is_known_by_its_content(tmp_path):
    write(tmp_path / "a.jsonl", json_lines())
    arguments = (tmp_path / "a.jsonl", tmp_path / "out")
    assert w2v.classify_shards(trained(), *arguments).records == 5
    model = trained()
    assert w2v.classify_shards(model, *arguments).records == 0
    model.inputs_[0, 0] += 1
    assert w2v.classify_shards(model, *arguments).records == 5


def test_bad_shards_do_not_stop_the_others(predict, caplog):
    write("in/a.jsonl", json_lines() + b"{")
    Path("in/b.jsonl.gz").write_bytes(gzip.compress(json_lines())[:-9])
    write("in/c.parquet", b"PAR1 and no more")
    if HAS_LINKS:
        os.symlink("nowhere", "in/d.jsonl")
    else:
        write("in/d.jsonl", b"[]")
    write("in/e.jsonl", json_lines())
    printed = predict("in", "-o", "out", fails=True)
    assert "4 of 5 shards were not written" in printed
    assert f"{Path('in/a.jsonl')}, line 6" in printed
    assert "b.jsonl.gz cannot be unpacked, because it is cut off" in caplog.text
    assert "c.parquet cannot be read as Parquet" in caplog.text
    assert listed("out") == ["e.jsonl"]


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
@pytest.mark.parametrize("keep", [None, "fish", ["fish", "tree"]], ids=str)
def test_weights_that_are_not_finite_are_no_reason_to_drop_records(keep, loss):
    model = trained(loss=loss)
    model.inputs_[:] = np.nan
    with pytest.raises(FloatingPointError):
        w2v.classify_table(model, pa.array(TEXTS), keep=keep, threshold=0.5)


def command(*arguments):
    return [sys.executable, "-m", "w2v", "classify", "predict", "m.w2v", *arguments]


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of files")
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_full_disk_leaves_no_part_of_a_shard(name, predict):
    import resource

    texts = [f"oak {number}" for number in range(20_000)]
    write("a.jsonl", json_lines(texts))
    pq.write_table(pa.table({"text": texts}), "a.parquet")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match=f"out/{name}") as raised:
            w2v.classify_shards("m.w2v", name, "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert listed("out") == []
    assert "20,000 records" in predict(name, "-o", "out")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a named pipe and signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_run_that_is_stopped_can_be_finished(stop, predict):
    def is_in_second_shard():
        receipts = sorted(json.loads(path.read_text() or "{}").get("name", "") for path in Path("out").glob(".w2v/*"))
        return receipts == ["a.jsonl", "b.jsonl"] and any(Path("out").glob(".*.unfinished"))

    write("a.jsonl", json_lines())
    os.mkfifo("b.jsonl")
    process = subprocess.Popen(
        command("a.jsonl", "b.jsonl", "-o", "out", "--threads", "1"),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore it
    )
    with open("b.jsonl", "r+b", buffering=0):  # which, unlike opening it only to write, does not wait for a reader
        while not is_in_second_shard():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(signal.Signals[stop])
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert "b.jsonl" not in listed("out")
    assert len(listed("out")) == (2 if stop == "SIGKILL" else 1)

    os.remove("b.jsonl")
    write("b.jsonl", json_lines())
    assert "Skipped 1 finished shard" in predict("a.jsonl", "b.jsonl", "-o", "out")
    assert listed("out") == ["a.jsonl", "b.jsonl"]


@pytest.mark.parametrize("n_shards", [1, 2, 9])
def test_few_pieces_are_held_at_a_time(n_shards):
    threads = ShardThreads(4)
    held = set()
    most_held = []

    def pieces(shard):
        for number in range(100):
            held.add((shard, number))
            yield shard, number

    def task(shard):
        for number, piece in enumerate(threads.map_pieces(tuple, pieces(shard))):
            assert piece == (shard, number)
            most_held.append(len(held))
            held.remove(piece)

    threads.run(task, range(n_shards), in_order=False)
    assert len(most_held) == 100 * n_shards
    assert max(most_held) <= 20


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_pandas_keeps_its_index(dtype, model):
    frame = pd.DataFrame({"body": pd.array([*TEXTS, None], dtype), 7: range(6)}, index=list("aabcde"))
    labels = LABELS
    labelled = w2v.classify_table(model, frame, text_column="body")
    assert labelled[["body", 7]].equals(frame)
    assert labelled["label"].dropna().tolist() == labels
    assert list(frame.columns) == ["body", 7]
    assert w2v.classify_table(model, frame[:5], text_column=1, keep="fish")[7].to_dict() == {"a": 1, "d": 4}
    assert w2v.classify_table(model, frame[:0], text_column=1).shape == (0, 4)

    answers = w2v.classify_table(model, frame["body"][:5], keep="fish")
    assert answers.index.tolist() == list("aabcd")
    assert answers["probability"].notna().tolist() == [label == "fish" for label in LABELS]


def test_arrow_columns_and_tables(model, small_pieces):
    column = pa.chunked_array([pa.array(["x", *TEXTS * 30])[1:], pa.array([], pa.string()), pa.array(TEXTS)])
    answers = w2v.classify_table(model, column)
    assert answers["label"].to_pylist() == LABELS * 31
    assert answers["probability"].to_numpy() == pytest.approx(model.predict_proba(column).max(axis=1), abs=1e-6)
    batch = pa.RecordBatch.from_pydict({"text": [text.split() for text in TEXTS], "id": list(range(5))})
    assert w2v.classify_table(model, batch, keep=["tree"])["id"].to_pylist() == [0, 3]
    assert w2v.classify_table(model, batch[:0]).column_names == ["text", "id", "label", "probability"]
    assert w2v.classify_table(model, pd.Series(["cod", 5, "\ud800"]))["label"][0] == "fish"
    with pytest.raises(ValueError, match="row 1: expected a string"):
        w2v.classify_table(model, pa.array([{"a": 1}]))


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
@pytest.mark.parametrize("keep", [None, ["fish"], ["fish", "tree", "hue"]], ids=str)
def test_a_model_from_fasttext_gives_fasttexts_answers(loss, keep, tmp_path):
    path = tmp_path / "m.bin"
    w2v.fasttext.FastTextModel(model=trained(["tree", "fish", "hue"], loss=loss)).save_model(path)
    wrapped = w2v.fasttext.load_model(path)
    texts = ["cod </s> oak elm oak elm", "cod cod oak"]
    _, probabilities = wrapped.predict(texts)
    for model in (path, wrapped, w2v.load(path)):
        answers = w2v.classify_table(model, pa.array(texts), keep=keep, threshold=0)
        assert answers["label"].to_pylist() == ["fish", "fish"]
        assert answers["probability"].to_pylist() == np.concatenate(probabilities).tolist()


@pytest.mark.parametrize("keep", [None, ["fish"], ["fish", "tree"]], ids=str)
def test_a_text_without_features_gets_no_label_from_fasttext(keep):
    model = trained()
    model.words_ = [word.replace("</s>", "yew") for word in model.words_]
    answers = w2v.classify_table(
        w2v.fasttext.FastTextModel(model=model), pa.array(["?", "cod"]), keep=keep, threshold=0
    )
    assert answers["label"].to_pylist() == [None, "fish"]


@pytest.mark.parametrize("least_shared_bytes", [0, 1 << 30])
def test_the_model_may_be_overwritten_during_a_run(least_shared_bytes, predict, monkeypatch):
    def overwriting_first(*arguments, **options):
        with open("m.w2v", "r+b") as file:
            file.write(bytes(os.path.getsize("m.w2v")))
        run_shards(*arguments, **options)

    run_shards = ShardThreads.run
    monkeypatch.setattr(shared_copies, "LEAST_SHARED_BYTES", least_shared_bytes)
    monkeypatch.setattr(ShardThreads, "run", overwriting_first)
    write("a.jsonl", json_lines())
    predict("a.jsonl", "-o", "b.jsonl")
    assert field("b.jsonl", "label") == LABELS


def test_a_copy_of_the_model_is_the_same_model(predict, model):
    write("a.jsonl", json_lines())
    predict("a.jsonl", "-o", "out")
    shutil.copy("m.w2v", "copy.w2v")
    os.utime("copy.w2v", (1, 1))
    for same in ("copy.w2v", model):
        assert w2v.classify_shards(same, "a.jsonl", "out").written == []


def test_blank_texts_get_no_label(predict):
    write("a.jsonl", json_lines([None, "", " \n\t", " cod"]))
    predict("a.jsonl", "-o", "b.jsonl")
    assert field("b.jsonl", "label") == [None, None, None, "fish"]
    assert field("b.jsonl", "probability")[:3] == [None] * 3
    for flags in (["--keep", "fish", "--keep", "tree", "--keep", "hue, shade"], ["--keep", "fish", "--threshold", 0]):
        predict("a.jsonl", "-o", "b.jsonl", *flags)
        assert field("b.jsonl", "id") == [3]


@pytest.mark.parametrize(
    ("name", "data", "lines"),
    [
        ("a.csv", b'id,text\n1,2,3\n2,"oak\0elm"\n3,"a\ncaf\xe9"\n\n4\n5,cod\n', [2, 5, 7]),
        ("a.txt", b"caf\xe9\noak\n\xff\ncod", [1, 3]),
        ("a.jsonl", b'{"text":"oak"}\n\0\0\n{"text":"a\0"}\n{"text":"cod"}', [2, 3]),
    ],
    ids=["csv", "text", "json"],
)
def test_skipping_bad_records_in_each_format(name, data, lines, predict, caplog):
    write(name, data)
    assert f"{name}, line {lines[0]}: " in predict(name, "-o", "out", fails=True)
    report = w2v.classify_shards("m.w2v", name, "out", skip_bad_records=True)
    assert (report.records, report.bad_records) == (2, len(lines))
    assert re.findall(r"left out a record: .*?, line (\d+)", caplog.text) == list(map(str, lines))
    assert re.findall(rb"tree|fish", read(report.written[0])) == [b"tree", b"fish"]


def test_a_zero_byte_in_a_row_is_copied(predict):
    write("a.csv", b"id,text\n1,cod\0eel\n")
    predict("a.csv", "-o", "b.csv")
    assert read("b.csv").startswith(b"id,text,label,probability\n1,cod\0eel,fish,")
    write("a.csv", "id,text\n1,cod\n".encode("utf-16-le"))
    assert "pass --encoding" in predict("a.csv", "-o", "b.csv", fails=True)


@pytest.mark.parametrize("n_records", [3, 300])
def test_a_wrong_option_does_not_skip_every_record(n_records, predict):
    write("a.jsonl", json_lines(["oak"] * n_records))
    printed = predict("a.jsonl", "-o", "out", "--text-column", "body", "--skip-bad-records", fails=True)
    assert "line 1: expected an object with a string 'body'" in printed
    assert listed("out") == []


def test_a_failed_run_reports_and_skipping_finishes_it(predict):
    write("in/a.jsonl", json_lines() + b"{")
    write("in/b.jsonl", json_lines())
    finished = subprocess.run(command("in", "-o", "out", "--json", "-q"), capture_output=True, check=False)
    assert finished.returncode == 1
    report = json.loads(finished.stdout)
    assert (report["written"], list(report["failed"])) == ([str(Path("out/b.jsonl"))], [str(Path("in/a.jsonl"))])
    report = w2v.classify_shards("m.w2v", "in", "out", skip_bad_records=True)
    assert (report.skipped, report.bad_records) == ([str(Path("out/b.jsonl"))], 1)
    assert "line 6" in predict("in", "-o", "out", fails=True)


def test_nested_texts(predict, model):
    rows = [
        {"text": "oak", "a": {"text": "oak"}, "doc": {"b": [{"text": "oak"}], "text": "cod", "c": {"text": "oak"}}},
        {"doc": {"text": "oak"}, "z": {"text": "cod"}},
        {"doc": None},
    ]
    expected = ["fish", "tree", None]
    write("in/a.jsonl", "\n".join(map(json.dumps, rows)).encode())
    table = pa.table({"doc": [row["doc"] for row in rows]})
    pq.write_table(table, "in/a.parquet")
    predict("in", "-o", "out", "--text-column", "doc.text")
    assert field("out/a.jsonl", "label") == expected
    assert pq.read_table("out/a.parquet")["label"].to_pylist() == expected
    labelled = w2v.classify_table(model, table.to_pandas(), text_column="doc.text")
    assert labelled["label"].dropna().tolist() == expected[:2]
    assert predict("in/a.jsonl", "--text-column", "doc.text").startswith("fish")
    for name in ("in/a.jsonl", "in/a.parquet"):
        assert "'body' in" in predict(name, "-o", "other", "--text-column", "doc.body", fails=True)


def test_zstd_with_a_long_window(tmp_path):
    window_of_2_gb = b"\x28\xb5\x2f\xfd\x00\xa8"
    last_raw_block_of_3_bytes = b"\x19\x00\x00"
    (tmp_path / "a.zst").write_bytes(window_of_2_gb + last_raw_block_of_3_bytes + b"oak")
    assert read(tmp_path / "a.zst") == b"oak"


@pytest.mark.skipif("WINEPREFIX" not in os.environ, reason="needs the two drives that Wine has")
def test_inputs_and_output_may_lie_on_different_drives(predict):
    write("a.jsonl", json_lines())
    on_c = os.path.abspath("a.jsonl")
    on_z = f"Z:{os.environ['WINEPREFIX']}/drive_c{os.path.splitdrive(os.getcwd())[1]}/other/a.jsonl"
    write("other/a.jsonl", json_lines(["cod"]))
    predict(on_c, on_z, "-o", "out")
    assert [name[:2] for name in listed("out")] == ["C/", "Z/"]
    assert json.loads(predict(on_c, on_z, "-o", "out", "--json", "-q"))["records"] == 0
