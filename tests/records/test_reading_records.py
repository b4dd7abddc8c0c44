"""Tables, JSON and frames as records, and what is refused."""

import csv
import gzip
import io
import json
import re
from unittest import mock

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FILES, FRAME, LABELS, ROWS, TEXTS

from w2v.files import FormatError
from w2v.records import (
    Reading,
    RecordError,
    lines,
    read_records,
    read_texts,
)
from w2v.records.objects import parse_line


def labelled_rows(source, **options):
    batches = read_records(source, Reading(**options), labelled=True)
    return [row for batch in batches for row in zip(batch.texts, batch.labels, strict=True)]


def stream(content):
    return io.BytesIO(content.encode())


def tables(alphabet):
    return st.lists(st.tuples(st.text(alphabet, max_size=8), st.sampled_from(["x", "y z"])), min_size=1, max_size=8)


@given(tables('ab,;|"\né'), st.sampled_from(",;\t|"), st.booleans(), st.sampled_from(["", "A title\n", "a,b;c\n\n"]))
def test_what_csv_writes_reads_back_without_options(rows, delimiter, text_first, title):
    file = io.StringIO()
    order = 1 if text_first else -1
    csv.writer(file, delimiter=delimiter).writerows(row[::order] for row in [("Text", "Label"), *rows])
    assert labelled_rows(stream(title + file.getvalue()), input_format="csv") == rows


@given(tables('a "'), st.booleans())
def test_quotes_in_a_tsv_never_merge_rows(rows, text_first):
    order = 1 if text_first else -1
    content = "".join("\t".join(row[::order]) + "\n" for row in [("text", "label"), *rows])
    found = labelled_rows(stream(content), input_format="tsv")
    assert [label for _, label in found] == [label for _, label in rows]
    for (text, _), (written, _) in zip(found, rows, strict=True):
        assert text.count("a") == written.count("a")
    assert labelled_rows(stream(content), input_format="tsv", quoted=False) == rows


@given(st.lists(st.text(), max_size=5), st.booleans())
def test_json_lines_read_back(texts, ascii_only):
    content = "".join(json.dumps({"text": text}, ensure_ascii=ascii_only) + "\n" for text in texts)
    assert list(read_texts(stream(content))) == texts


@given(
    st.lists(st.sampled_from([*'",;\t\n\r {}[]:1a', "text", '"text"', "label"]), max_size=20).map("".join),
    st.sampled_from([None, "csv", "tsv", "jsonl"]),
    st.sampled_from([None, 1, 2]),
    st.sampled_from([None, True, False]),
)
def test_any_content_is_read_or_refused_with_its_place(content, input_format, column, header):
    try:
        list(read_records(stream(content), Reading(input_format=input_format, text_column=column, header=header)))
    except RecordError as error:
        assert re.match(r"the stream, (line|row) \d+: ", str(error))


@pytest.mark.parametrize("source", [FRAME, pa.Table.from_pandas(FRAME), pa.RecordBatch.from_pandas(FRAME)], ids=type)
def test_frames(source):
    assert labelled_rows(source) == labelled_rows(source, text_column=3, label_column="LABEL") == ROWS
    (batch,) = read_records(source, others=True)
    assert batch.others == {"id": [0, 1, 2, 3], "label": LABELS}
    assert batch.place(1) == "the table, row 2"


@pytest.mark.parametrize("make", [pd.Series, pd.array, pa.array, lambda values: pa.chunked_array([values])])
def test_a_missing_text_is_an_empty_one(make):
    assert list(read_texts(make(["a", None, "b"]))) == ["a", "", "b"]


def test_a_long_cell_in_another_column(write):
    image = "x" * (lines.MAX_TOKEN_BYTES + lines.BLOCK_BYTES)
    assert list(read_texts(write("a.csv", f"image,text\n{image},pear\n"))) == ["pear"]


def test_parquet_in_a_pipe_is_named_as_the_cause():
    content = FILES["a.parquet"][0]
    with pytest.raises(RecordError, match=r"Parquet data.*input_format='parquet'"):
        list(read_texts(io.BytesIO(content)))
    assert list(read_texts(io.BytesIO(content), Reading(input_format="parquet"))) == TEXTS


def test_places_and_other_columns(write):
    path = write("a.csv", 'Title\n\nid,text\n1,"a\nb"\n\n2,c\n,\n')
    (batch,) = read_records(path, others=True)
    assert batch.lines == [4, 7, 8]
    assert batch.texts == ["a\nb", "c", ""]
    assert batch.others == {"id": ["1", "2", ""]}
    assert list(read_texts(path, keep_empty=False)) == ["a\nb", "c"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "review,mood\nfine,good\n", {"text_column": 1}, "line 1: .*header=True.*header=False"),
        ("a.csv", "0,1\nfine,1\nbad,0\n", {"text_column": 1}, "could be a record or the columns' names"),
        ("a.csv", "a;b,c\nd;e,f\n", {"text_column": 1}, "either ',' or ';'.*delimiter="),
        ("a.csv", "body\nfine\ntext\nbad\n", {}, "line 3: this could name the columns"),
        ("a.csv", "a,1\nb,1\n", {"text_column": 0}, "count from 1"),
        ("a.csv", "a,1\nb,1\n", {}, "named 'text'.*text_column=.*header=False"),
        ("a.csv", 'text\n"a\nb\n', {}, "line 2: badly quoted.*quoted=False"),
        ("a.tsv", 'text\n"Great\nok\n6"\n', {}, "line 2: a quote opens here and closes on line 4"),
        ("a.tsv", 'text\tlabel\n"Great\tx\nshort\n6"\ty\n', {}, "closes on line 4.*quoted=True.*quoted=False"),
        ("a.tsv", 'label\ttext\nx\t"one\n\ttwo"\n', {}, "closes on line 3.*quoted=True.*quoted=False"),
        ("a.tsv", "label\ttext\nx\n", {}, "line 2: 1 cells.*quoted=True"),
        ("a.csv", "id,body,2024\n1,ciao,5\n2,mondo,2024\n", {"text_column": 2}, "a record or the columns' names"),
        ("a.csv", "testo,lingua\nciao mondo,it\nhello world,en\n", {"text_column": 1}, "a record or the columns'"),
        ("a.csv", "ciao\nmondo\n\ntext\nciao\n", {}, "line 4: this could name the columns.*header=False"),
        ("a.txt", "Reviews of May\nText;Label\nfine;good\n", {}, "line 2: .*header of a table.*'csv'"),
        ("a.txt", "review,label,id\nfine,good,1\n", {}, "line 1: .*header of a table.*'csv'"),
        ("a.txt", gzip.compress(b"pear\n", mtime=0), {}, "compressed with gzip"),
        ("a.txt", b"\x28\xb5\x2f\xfd\x20\x05", {}, "compressed with zstd"),
        ("a.csv.zip", b"PK\x03\x04\x14\0\0\0\xff", {}, "zip archive"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", {}, "Word document"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", {}, "a picture"),
        ("a.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF", {"encoding": "cp1252"}, "a picture"),
        ("a.pdf", b"%PDF-1.4\n%\xac\xdc\n", {}, "a PDF file"),
        ("a.pdf", b"%PDF-1.4\n%\xac\xdc\n\0", {"encoding": "latin-1"}, "a PDF file"),
        ("a.jsonl", '{"text": "a"}\n{"text": {}}\n', {}, "line 2: expected a string"),
        ("a.jsonl", '{"text": "a"}\n', {"documents": "file"}, "a document is a record"),
        ("a.txt", "id,text\n1,a\n", {}, "header of a table.*input_format='csv'"),
        ("a.parquet", FILES["a.parquet"][0][:-9], {}, "cannot be read as Parquet"),
        ("a.arrow", FILES["a.arrow"][0][:-9], {}, "cannot be read as Arrow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_unclear_is_refused_by_its_cause(write, name, content, options, message):
    with pytest.raises(FormatError, match=message) as caught:
        list(read_records(write(name, content), Reading(**options)))
    assert "--" not in str(caught.value).rpartition(name)[2]


@pytest.mark.parametrize(
    "content",
    [
        "text,ciao mondo\nimage,x\ntext,ciao\n",
        "it,ciao mondo\nen,hello\n",
        "it,ciao\nen,hello\nfr,bonjour\n",
        "1,ciao\n0,hello world\n",
        "review,ciao\nreview,hello world\n",
    ],
)
def test_columns_by_number_need_no_header(content):
    rows = [tuple(line.split(",")[::-1]) for line in content.splitlines()]
    assert labelled_rows(stream(content), label_column=1, text_column=2) == rows
    assert list(read_texts(stream(content), Reading(text_column=2))) == [text for text, _ in rows]


def test_a_header_that_names_the_numbered_column_is_skipped():
    assert list(read_texts(stream("n,Text\n1,ciao\n"), Reading(text_column=2))) == ["ciao"]


def test_the_user_settles_whether_a_line_is_the_header():
    content = "ciao\nmondo\n\ntext\nciao\n"
    assert list(read_texts(stream(content), Reading(header=False))) == content.splitlines()
    assert list(read_texts(stream(content), Reading(header=True))) == ["ciao"]


@pytest.mark.parametrize("columns", [["label", "text"], ["text", "label"]])
@pytest.mark.parametrize("index", [False, True])
def test_indented_paragraphs_in_a_tsv_of_pandas(columns, index):
    rows = [("first para\n\n\tsecond para", "x"), ("short", "y")]
    content = pd.DataFrame(rows, columns=["text", "label"])[columns].to_csv(sep="\t", index=index)
    assert labelled_rows(stream(content), input_format="tsv") == rows


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("block", [1 << 10, 1 << 20])
def test_a_json_list_needs_no_suffix(indent, block):
    texts = [f"text {number}" for number in range(1500)]
    content = pd.DataFrame({"text": texts}).to_json(orient="records", indent=indent)
    with mock.patch.object(lines, "BLOCK_BYTES", block):
        assert list(read_texts(stream(content))) == texts


@pytest.mark.parametrize("first_line", ['{"a": 1} is an object', '[{"a": 1}] is a list', "text, and more", "the label"])
def test_plain_text_may_speak_of_records(first_line):
    assert list(read_texts(stream(f"{first_line}\npear\n"))) == [first_line, "pear"]


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "frame", "column"])
def test_lists_are_kept_beside_their_texts(write, kind):
    frame = pd.DataFrame({"text": [[], ["whole milk", "tea"], None, ["rolls"]]})
    sources = {
        "jsonl": write("a.jsonl", frame.to_json(orient="records", lines=True)),
        "parquet": write("a.parquet", frame.to_parquet()),
        "frame": frame,
        "column": frame["text"],
    }
    (batch,) = read_records(sources[kind], keep_empty=False)
    assert batch.texts == ["whole milk tea", "rolls"]
    assert batch.token_lists == {0: ["whole milk", "tea"], 1: ["rolls"]}


def test_the_reason_why_a_line_is_no_json_is_a_whole_phrase():
    with pytest.raises(RecordError, match=r"line 3: not JSON \(Unterminated string\);"):
        parse_line('{"text": "cut o', "a.jsonl", 3)


def test_a_record_that_holds_a_columns_name_is_not_shown_as_the_header(write):
    path = write("a.csv", "Package,Section,Description\nvim,editors,An editor\nless,text,A pager\n")
    with pytest.raises(FormatError, match=r"line 1: .*'Package', 'Section', 'Description'"):
        list(read_records(path, Reading(), labelled=True))
