"""The reader of records: its parsers, and the same files through every command."""

import csv
import gzip
import io
import json
import re
import sys
from unittest import mock

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v import KeyedVectors
from w2v.cli import cli, common
from w2v.files import FormatError
from w2v.records import Reading, RecordError, lines, read_lines, read_records, read_texts
from w2v.records.ratings import read_rated_pairs

TEXTS = ["pear plum", "saw nail", "plum pear", "nail saw"]
LABELS = ["fruit", "tool", "fruit", "tool"]
ROWS = list(zip(TEXTS, LABELS, strict=True))
FRAME = pd.DataFrame({"id": range(4), "label": LABELS, "text": TEXTS})
VECTORS = {"pear": [1, 0], "plum": [1, 0.5], "saw": [0, 1], "nail": [-0.25, 1], "word": [-1, -1]}


def labelled_rows(source, **options):
    batches = read_records(source, Reading(**options), labelled=True)
    return [row for batch in batches for row in zip(batch.texts, batch.labels, strict=True)]


def stream(content):
    return io.BytesIO(content.encode())


def arrow_bytes(new_writer):
    sink = io.BytesIO()
    table = pa.Table.from_pandas(FRAME)
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=3)
    return sink.getvalue()


JSON_LINES = FRAME.to_json(orient="records", lines=True)
BARE = FRAME.to_csv(index=False, header=False)
FILES = {
    "a.csv": (FRAME.to_csv(), ""),
    "a.tsv": (FRAME.to_csv(sep="\t", index=False), ""),
    "titled.csv": ("Reviews of May\r\nLabel;Text\r\n" + "".join(f"{b};{a}\r\n" for a, b in ROWS), ""),
    "bare.csv": (BARE, "--text-column 3 --label-column 2"),
    "bars.txt": (BARE.replace(",", "|"), "--text-column 3 --label-column 2 --no-header"),
    "a.jsonl": (JSON_LINES, ""),
    "a.jsonl.gz": (gzip.compress(JSON_LINES.encode()), ""),
    "part-0": (JSON_LINES, ""),
    "body.jsonl": (JSON_LINES.replace('"text"', '"body"'), "--text-column body"),
    "a.json": (FRAME.to_json(orient="records", indent=2), ""),
    "a.parquet": (FRAME.to_parquet(), ""),
    "a.arrow": (arrow_bytes(pa.ipc.new_file), ""),
    "stream.arrow": (arrow_bytes(pa.ipc.new_stream), ""),
}


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


@pytest.fixture(scope="module")
def classifier():
    return w2v.Classifier(dim=4, epochs=50, lr=0.5, threads=1).fit(TEXTS * 10, LABELS * 10)


@pytest.fixture
def ask(run, monkeypatch, classifier):
    """Runs a command in a folder that holds the vectors v.w2v and the classifier c.w2v."""
    KeyedVectors.from_arrays(list(VECTORS), np.array(list(VECTORS.values()), "f4")).save("v.w2v")
    classifier.save("c.w2v")

    def run_line(line, typed="", fails=False):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(stream(typed))))
        return run(*line.split(), fails=fails)

    return run_line


def first_cells(printed):
    return [line.split("\t")[0] for line in printed.splitlines()]


@given(st.text("ab é\r\n", max_size=40), st.integers(1, 9), st.sampled_from(["utf-8", "utf-16"]))
def test_lines_end_as_asked_whatever_the_blocks(content, block, encoding):
    for line_ends in ("any", "lf", "auto"):
        returns_end_lines = line_ends == "any" or (line_ends == "auto" and "\n" not in content)
        expected = content.replace("\r\n", "\n").replace("\r", "\n" if returns_end_lines else " ").split("\n")
        if not expected[-1]:
            expected.pop()
        with mock.patch.object(lines, "BLOCK_BYTES", block):
            assert list(read_lines(io.BytesIO(content.encode(encoding)), encoding, line_ends=line_ends)) == expected


@given(st.lists(st.sampled_from([b"a", b" ", b"\0", b"\xff", b"\xc3", b"\xa9", b"\n"])), st.integers(1, 9))
def test_raw_bytes_pass_through(pieces, block):
    content = b"".join(pieces) + b"\n"
    with mock.patch.object(lines, "BLOCK_BYTES", block):
        assert b"".join(lines.read_line_blocks(io.BytesIO(content), line_ends="lf", raw=True)) == content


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
    assert (batch.lines, batch.texts, batch.others) == ([4, 7, 8], ["a\nb", "c", ""], {"id": ["1", "2", ""]})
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
        ("a.tsv", 'text\tlabel\n"Great\tx\nshort\n6"\ty\n', {}, "line 3: 1 cells"),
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


@pytest.mark.parametrize("name", FILES)
def test_every_command_reads_the_same_records(ask, write, name, tmp_path):
    content, labelled_flags = FILES[name]
    write(name, content)
    write("plain.txt", "\n".join(TEXTS))
    labelled = f"./{name} {labelled_flags}"
    unlabelled = labelled.replace("--label-column 2", "")

    assert first_cells(ask(f"classify predict c.w2v {unlabelled}")) == LABELS
    scores = json.loads(ask(f"classify test c.w2v {labelled} --json"))
    assert (scores["texts"], scores["precision"]) == (4, 1)
    assert "2 labels from 4 lines" in ask(f"classify train {labelled} -o new.w2v --dim 2 --threads 1")
    assert ask(f"embed v.w2v {unlabelled}") == ask("embed v.w2v", typed="\n".join(TEXTS))
    assert ask(f"embed v.w2v pear --weights tfidf --fit {unlabelled}") == ask(
        "embed v.w2v pear --weights tfidf --fit plain.txt"
    )
    hits = json.loads(ask(f"evaluate v.w2v -k 1 --json --next-item {unlabelled}"))["scores"][0]
    assert (hits["value"], hits["total"]) == (1, 4)
    for command in ("phrases", "prepare"):
        ask(f"{command} {unlabelled} -o out.txt")
        assert (tmp_path / "out.txt").read_text().splitlines() == TEXTS
    ask(f"train {unlabelled} -o new.w2v --model skipgram --min-count 1 --sample 0 --dim 2 --epochs 1 --threads 1")
    assert sorted(w2v.load("new.w2v").wv.index_to_key) == ["nail", "pear", "plum", "saw"]


COMMANDS = [
    "classify train {} -o out",
    "classify test c.w2v {}",
    "classify predict c.w2v {}",
    "embed v.w2v {}",
    "embed v.w2v pear --weights sif --fit {}",
    "phrases {} -o out",
    "prepare {} -o out",
    "encode {} -o out",
    "train {} -o out",
    "tune good.txt -o out --similarity {}",
    "evaluate v.w2v --similarity {}",
    "evaluate v.w2v --analogies {}",
    "similar v.w2v pear --only {}",
    "plot v.w2v -o out.html --groups {}",
    "word2vec -train {} -output out",
    "fasttext skipgram -input {} -output out",
]
BAD_FILES = {
    "latin.csv": "text,label\ncafé,x\n".encode("cp1252"),
    "quotes.csv": 'text,label\n"a,x\nb,y\n',
    "names.csv": "body,mood\na,x\nb,y\n",
    "names.jsonl": '{"body": "a"}\n',
}


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_advises_only_flags_that_it_has(ask, write, line):
    command = cli
    for word in line.split():
        if isinstance(command, click.Group) and word in command.commands:
            command = command.commands[word]
    flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    write("good.txt", "pear plum\n" * 9)
    names = ["latin.csv"] if line.startswith(("word2vec", "fasttext")) else BAD_FILES
    for name in names:
        write(name, BAD_FILES[name])
        message = ask(line.format(name), fails=True)
        assert set(re.findall(r"--[a-z-]+", message)) <= flags, message
        assert not re.search(r"\w=", message), message


def test_advice_spells_each_commands_own_flags(ask, write):
    write("a.csv", "a;b,c\nd;e,f\n")
    assert "pass --delimiter" in ask("embed v.w2v a.csv --text-column 1", fails=True)
    assert "pass --cell-delimiter" in ask("phrases a.csv -o out --text-column 1", fails=True)
    assert "pass --no-header" in ask("embed v.w2v a.csv --text-column 1 --delimiter ,", fails=True)
    assert "but there is none" in ask("embed v.w2v pear --text-column 1", fails=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text\npear\n""\nsaw\n'),
        ("a.csv", "text\npear\n\nsaw\n\n"),
        ("a.csv", "id,text\n1,pear\n,\n3,saw\n"),
        ("a.jsonl", '{"text": "pear"}\n{"text": null}\n{"text": "saw"}\n'),
        ("a.parquet", pd.DataFrame({"text": ["pear", None, "saw"]}).to_parquet()),
        ("a.txt", "pear\rpear\n\nsaw\n"),
        ("a.txt", "pear\r\rsaw\r"),
    ],
    ids=range(7),
)
def test_one_record_in_is_one_answer_out(ask, write, name, content):
    write(name, content)
    assert ask(f"embed v.w2v {name}") == "1.0 0.0\n0.0 0.0\n0.0 1.0\n"
    assert first_cells(ask(f"classify predict c.w2v {name}"))[::2] == ["fruit", "tool"]


def test_stray_quotes_leave_a_tsv_its_five_rows(ask, write):
    texts = ["pear", '"Great saw', "plum", 'nail 6"', "pear"]
    labels = ["fruit", "tool", "fruit", "tool", "fruit"]
    path = write("a.tsv", "text\tlabel\n" + "".join(f"{a}\t{b}\n" for a, b in zip(texts, labels, strict=True)))
    assert list(read_texts(path)) == texts
    assert first_cells(ask("classify predict c.w2v a.tsv")) == labels
    assert json.loads(ask("classify test c.w2v a.tsv --json"))["texts"] == len(w2v.read_labelled(path)) == 5


@pytest.mark.parametrize(
    "content", ["__label__fruit x\rpear\n__label__tool y\rsaw\n", "__label__fruit pear\r__label__tool saw\r"]
)
def test_classify_keeps_lines_that_hold_a_carriage_return(ask, write, content):
    write("a.txt", content)
    scores = json.loads(ask("classify test c.w2v a.txt --json"))
    assert (scores["texts"], scores["precision"]) == (2, 1)
    assert first_cells(ask("classify predict c.w2v a.txt")) == ["fruit", "tool"]


def test_records_on_standard_input(ask):
    assert first_cells(ask("classify predict c.w2v", typed=JSON_LINES)) == LABELS
    assert "--input-format csv" in ask("classify predict c.w2v", typed=FRAME.to_csv(), fails=True)
    assert first_cells(ask("classify predict c.w2v --input-format csv", typed=FRAME.to_csv())) == LABELS
    assert "--input-format jsonl" in ask("phrases - -o out", typed=JSON_LINES, fails=True)


def test_embed_never_takes_a_file_for_a_sentence(ask, write):
    write("pear", "saw\n")
    assert "write ./pear" in ask("embed v.w2v pear", fails=True)
    assert ask("embed v.w2v plum ./pear") == "1.0 0.5\n0.0 1.0\n"
    assert "no such file" in ask("embed v.w2v absent.csv", fails=True)
    assert "also an input" in ask("embed v.w2v ./pear -o pear", fails=True)


def test_phrases_leave_labels_alone(ask, write, tmp_path):
    filler = "".join(f"w{i} x{i}\n" for i in range(500))
    write("a.txt", "__label__city new york\n" * 9 + filler)
    ask("phrases a.txt -o b.txt --passes 2")
    assert (tmp_path / "b.txt").read_text() == "__label__city new_york\n" * 9 + filler


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.csv", '"saw"\n"nail"\n', ""),
        ("a.csv", "sku,price\nsaw,1\nnail,2\n", ""),
        ("a.csv", "word\nsaw\nnail\n", "--header"),
        ("a.tsv", "price\tsku\n1\tsaw\n2\tnail\n", "--text-column sku"),
        ("a.jsonl", '{"text": "saw"}\n{"text": "nail"}\n', ""),
    ],
)
def test_lists_of_keys_in_tables(ask, write, name, content, flags):
    write(name, content)
    answer = json.loads(ask(f"similar v.w2v pear --json --only {name} {flags}"))
    assert [row["word"] for row in answer["neighbours"]] == ["saw", "nail"]


@pytest.mark.parametrize("content", ["word,group\npear,fruit\nsaw,tool\n", "pear;fruit\nsaw;tool\n"])
def test_groups_in_a_table(ask, write, content):
    write("a.csv", content)
    with mock.patch("w2v.plots.plot") as plot:
        ask("plot v.w2v -o a.html --groups a.csv")
    assert plot.call_args.kwargs["groups"] == {"pear": "fruit", "saw": "tool"}


@pytest.mark.parametrize(("name", "between"), [("a.txt", ", "), ("a.txt", ","), ("a.csv", ","), ("a.tsv", "\t")])
def test_held_out_baskets_with_commas(ask, write, name, between):
    write(name, "saw pear plum\nsaw nail\n".replace(" ", between))
    hits = json.loads(ask(f"evaluate v.w2v --next-item {name} -k 1 --json"))["scores"][0]
    assert (hits["value"], hits["known"]) == (1, 2)


PAIRS = [("pear", "plum", 9.5), ("saw", "nail", 7.25), ("pear", "saw", 1.0), ("plum", "nail", 2.5)]
SIMLEX_HEADER = "word1 word2 POS SimLex999 conc(w1) conc(w2) concQ Assoc(USF) SimAssoc333 SD(SimLex)\n"


def pair_lines(pattern):
    return "".join(pattern.format(*pair, number=number) + "\n" for number, pair in enumerate(PAIRS))


SIMLEX = (SIMLEX_HEADER + pair_lines("{} {} N {} 2.7 2.8 2 7.2 1 0.4")).replace(" ", "\t")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("SimLex-999.txt", SIMLEX),
        ("SimVerb.txt", pair_lines("{}\t{}\tV\t{}\tNONE")),
        ("set1.csv", "Word 1,Word 2,Human (mean),1,2\n" + pair_lines("{},{},{},3,4")),
        ("a.csv", "Pairs, 2024\nWord 1;Word 2;Score\n" + pair_lines("{};{};{}").replace(".", ",")),
        ("a.csv", ",a,b,score\n" + pair_lines("{number},{},{},{}")),
        ("a.txt", "# a comment\n" + pair_lines("{} {} {}")),
        ("a.jsonl", pair_lines('{{"score": {2}, "word1": "{0}", "word2": "{1}"}}')),
        ("a.parquet", pd.DataFrame(PAIRS, columns=["a", "b", "c"]).to_parquet()),
    ],
    ids=range(8),
)
def test_rated_pairs_as_they_are_published(write, name, content):
    assert read_rated_pairs(write(name, content)) == PAIRS


def test_simlex_scores_as_its_three_columns_do(ask, write):
    full = write("full.txt", SIMLEX)
    short = write("short.txt", pair_lines("{}\t{}\t{}"))
    wv = w2v.load("v.w2v")
    assert wv.evaluate_word_pairs(full) == wv.evaluate_word_pairs(short)
    assert json.loads(ask("evaluate v.w2v --similarity full.txt --json"))["mean"] == pytest.approx(0.8)


def test_ratings_that_are_unclear_or_incomplete(ask, write):
    write("a.tsv", pair_lines("{}\t{}\t{}\t{number}"))
    assert "pass --rating-column" in ask("evaluate v.w2v --similarity a.tsv", fails=True)
    scores = json.loads(ask("evaluate v.w2v --similarity a.tsv --rating-column 3 --json"))
    assert scores["mean"] == pytest.approx(0.8)
    write("a.csv", pair_lines("{},{},{}") + "Total,,20.25\n")
    assert "a.csv, line 5" in ask("evaluate v.w2v --similarity a.csv", fails=True)


def test_switches_are_off_until_typed():
    @click.command()
    @common.off_switch("--keep-case", "fold_case")
    @common.table_options
    def command(fold_case, quoted, header, **_):
        return fold_case, quoted, header

    assert command([], standalone_mode=False) == (True, None, None)
    assert command(["--keep-case", "--no-quotes", "--no-header"], standalone_mode=False) == (False, False, False)


def test_classify_alone_prints_its_help(ask):
    assert "\nCommands:\n" in ask("classify")


def test_similar_refuses_the_index_of_another_run(ask):
    ask("index v.w2v -o v.index")
    KeyedVectors.from_arrays(list(VECTORS), np.array(list(VECTORS.values()), "f4")[::-1].copy()).save("other.w2v")
    message = ask("similar other.w2v pear --index v.index", fails=True)
    assert "index" in message
    assert "cosine" not in message
