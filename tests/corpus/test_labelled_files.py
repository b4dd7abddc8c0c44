"""Reading labelled texts from the kinds of file that people keep them in."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v.corpus.labelled_texts import read_like_fasttext
from w2v.files import FormatError

ROWS = [("pos", 'A "fine", film'), ("neg", "This was ~ a BAD movie."), ("pos", "日本語")]


def contents(data):
    """The first label and the words of each line that has any."""
    pairs = []
    for start, line in zip(data.bounds, b"".join(data.blocks).decode().splitlines(), strict=False):
        words = [word for word in line.split() if "__label__" not in word]
        if words:
            pairs.append((data.names[data.label_ids[start]], " ".join(words)))
    return pairs


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
@pytest.mark.parametrize(
    ("name", "lines", "options"),
    [
        ("a.txt", [f"__label__{label} {text}" for label, text in ROWS], {}),
        ("a.txt", [f"{label} ~ {text}" for label, text in ROWS], {"label_separator": "~"}),
        ("a.csv", ["id,text,label", '1,"A ""fine"", film",pos', f"2,{ROWS[1][1]},neg", "3,日本語, pos"], {}),
        ("a.tsv", ["y\tx", *map("\t".join, ROWS)], {"text_column": "x", "label_column": "y"}),
    ],
)
def test_labelled_text_as_people_keep_it(name, lines, options, ending, tmp_path):
    (tmp_path / name).write_bytes(("\ufeff" + ending.join(lines)).encode())
    assert contents(w2v.read_labelled(tmp_path / name, **options)) == ROWS


@given(st.lists(st.tuples(st.sampled_from(["x", "y z"]), st.text('ab ,"\n\té')), min_size=1), st.sampled_from(",\t;"))
def test_any_table_reads_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("label", "text"), *rows])
    data = w2v.read_labelled(path, delimiter=delimiter, quoted=True)
    assert len(data) == len(rows)
    assert contents(data) == [(label, " ".join(text.split())) for label, text in rows if text.strip()]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "__label__a x\n\ny\n", {}, "line 3: no token starts"),
        ("a.txt", "0 ~ x\n1 y\n", {"label_separator": "~"}, "line 2: expected a label"),
        ("a.csv", "body,label\nx,y\n", {}, "column named 'text'"),
        ("a.csv", "text,label\nx,y\nx, y,z\n", {}, "line 3: 3 cells"),
        ("a.csv", 'text,label\n"x\ny",a\nx,\n', {}, "line 4: the label is empty"),
        ("a.jsonl", '{"text": "x", "label": {"a": 1}}\n', {}, "line 1: a label is a string or a number"),
        ("a.jsonl", '{"text": "x", "label": "a"}\n{"text": "y", "label": null}\n', {}, "line 2: the label is empty"),
    ],
)
def test_unclear_files_are_refused(name, content, options, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(FormatError, match=message):
        w2v.read_labelled(tmp_path / name, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("__label__a x\n__label__b y </s> z\n", "line 2: the token </s> ends a text"),
        ("__label__a x </s>\n__label__b y </s> __label__a z\nw\n", "line 3: no token starts"),
    ],
)
def test_a_skipped_text_is_reported_at_its_line_in_the_file(content, message, tmp_path, caplog):
    (tmp_path / "a.txt").write_text(content)
    read_like_fasttext(tmp_path / "a.txt", "__label__")
    assert message in caplog.text
