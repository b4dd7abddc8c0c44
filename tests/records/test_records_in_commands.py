"""The same records through every command."""

import json
import re

import click
import numpy as np
import pandas as pd
import pytest
from record_samples import FILES, FRAME, JSON_LINES, LABELS, TEXTS, VECTORS

import w2v
from w2v import KeyedVectors
from w2v.cli import cli, options
from w2v.records import read_texts


def first_cells(printed):
    return [line.split("\t")[0] for line in printed.splitlines()]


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
    assert "2 labels from 4 texts" in ask(f"classify train {labelled} -o new.w2v --dim 2 --threads 1")
    assert ask(f"embed v.w2v {unlabelled}") == ask("embed v.w2v", typed="\n".join(TEXTS))
    weighted = "embed v.w2v pear --weights tfidf --fit"
    assert ask(f"{weighted} {unlabelled}") == ask(f"{weighted} plain.txt")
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
    write("b.csv", "review,mood\nfine,good\n")
    assert "pass --no-header" in ask("embed v.w2v b.csv --text-column 1", fails=True)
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
    assert ask("embed v.w2v plum ./pear --weights mean") == "1.0 0.5\n0.0 1.0\n"
    assert "no such file" in ask("embed v.w2v absent.csv", fails=True)
    assert "also an input" in ask("embed v.w2v ./pear -o pear", fails=True)


def test_phrases_leave_labels_alone(ask, write, tmp_path):
    filler = "".join(f"w{i} x{i}\n" for i in range(500))
    write("a.txt", "__label__city new york\n" * 9 + filler)
    ask("phrases a.txt -o b.txt --passes 2")
    assert (tmp_path / "b.txt").read_text() == "__label__city new_york\n" * 9 + filler


def test_switches_are_off_until_typed():
    @click.command()
    @options.off_switch("--keep-case", "fold_case", help="Leave the case alone.")
    @options.table_flags()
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
