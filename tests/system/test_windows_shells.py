"""What cmd and PowerShell give a program, and expect of it. Where other systems must do the same, they are tested."""

import json
import os
import subprocess
import sys

import click
import numpy as np
import pytest

import w2v
from w2v.cli import cli
from w2v.files import is_remote, is_seekable

W2V = [sys.executable, "-m", "w2v"]
LISTS_OF_WORDS = {"words", "items", "command"}
only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="other systems leave this to the shell")

PRESSING_A_KEY = """
import ctypes, os, signal, subprocess, sys

key, *command = sys.argv[1:]
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # so that the program does not inherit a deaf ear
for number in signal.SIGINT, signal.SIGBREAK:
    signal.signal(number, lambda *_: None)
with subprocess.Popen(command, stderr=subprocess.PIPE) as program:
    program.stderr.read(5)  # it has started
    os.kill(0, signal.Signals[key])
    try:
        sys.stderr.buffer.write(program.communicate(timeout=60)[1])
    finally:
        program.kill()
sys.exit(program.returncode)
"""
STUCK_WHILE_WRITING = """
import hashlib, sys
from w2v.cli import signals
from w2v.files import writing

signals.stop_promptly()
with writing(sys.argv[1]):
    print("stuck", file=sys.stderr, flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
"""
TIDYING_UP = """
import sys, time
try:
    print("ready", file=sys.stderr, flush=True)
    time.sleep(100)
except KeyboardInterrupt:
    time.sleep(1)
    sys.exit(7)
"""


def interrupted(*command):
    """Run a command in a console of its own, and press Ctrl-C there once it has printed something."""
    pressing = [sys.executable, "-c", PRESSING_A_KEY, "CTRL_C_EVENT", *command]
    return subprocess.run(pressing, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW, timeout=120)


def save_vectors(keys, path):
    vectors = np.random.default_rng(0).random((len(keys), 50), np.float32)
    w2v.KeyedVectors.from_arrays(keys, vectors).save(path)


@only_on_windows
def test_ctrl_c_stops_training_quietly(text_file, tmp_path):
    ended = interrupted(*W2V, "train", text_file, "-o", tmp_path / "a.vec", "--epochs", "100000000")
    assert b"Traceback" not in ended.stderr
    assert ended.returncode == 130
    assert not os.listdir(tmp_path)


@only_on_windows
def test_ctrl_c_removes_a_file_that_is_still_open(tmp_path):
    assert interrupted(sys.executable, "-c", STUCK_WHILE_WRITING, tmp_path / "a").returncode == 130
    assert not os.listdir(tmp_path)


@only_on_windows
def test_run_leaves_ctrl_c_to_its_program():
    assert interrupted(*W2V, "run", sys.executable, "-c", TIDYING_UP).returncode == 7


@only_on_windows
def test_run_finds_a_batch_file_and_passes_on_the_status_of_a_crash(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    access_violation = 0xC0000005
    (tmp_path / "job.bat").write_text(f"@exit {access_violation - 2**32}\n")
    assert subprocess.run([*W2V, "run", "job"]).returncode == access_violation


def test_run_passes_on_its_arguments_as_they_are(tmp_path):
    (tmp_path / "show.py").write_text("import sys; print(ascii(sys.argv[1:]))")
    arguments = ["*.py", "~", "%PATH%", "$PATH", 'a "b" c\\', "", "a&b", "日本語"]
    printed = subprocess.check_output([*W2V, "run", "show.py", *arguments], cwd=tmp_path, text=True)
    assert printed.strip() == ascii(arguments)


@only_on_windows
def test_wildcards_stand_for_files(run):
    os.mkdir("part[1]")
    for name in "b.txt", "a.txt", "c.md":
        with open(f"part[1]/{name}", "w") as file:
            file.write(name[0])
    assert run("prepare", "part[1]\\*.txt", "part[1]/?.md", "-o", "-", "-q").split() == ["a", "b", "c"]
    assert "*.csv" in run("prepare", "*.csv", "-o", "-", fails=True)


def test_words_are_not_wildcards(run):
    save_vectors(["*", "why?", "whys"], "whys")
    assert "why?" in run("similar", "whys", "*")
    assert run("embed", "whys", "why?") != run("embed", "whys", "whys")


def test_every_list_of_files_takes_wildcards():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if isinstance(command, click.Group) else [command]

    lists = [(command.name, each) for command in commands(cli) for each in command.params if each.nargs == -1]
    assert [name for name, each in lists if each.name not in LISTS_OF_WORDS and not each.callback] == []


def test_pipes_carry_utf8(tmp_path):
    path = tmp_path / "模型 é.w2v"
    save_vectors(["東京", "café", "😀"], path)
    printed = subprocess.check_output([*W2V, "similar", path], input="東京\r\n".encode()).decode()
    assert "café" in printed and "😀" in printed and "\r" not in printed


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    save_vectors(list(map(str, range(5000))), tmp_path / "a.w2v")
    command = [*W2V, "convert", tmp_path / "a.w2v", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_pipe_cannot_seek(text_file):
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as pipe, open(write_end, "wb"), open(text_file, "rb") as file:
        assert not is_seekable(pipe)
        assert is_seekable(file)


def table(texts, labels):
    return ["text,label", *map("{},{}".format, texts, labels)]


def json_lines(texts, labels):
    return [json.dumps({"text": text, "label": label}) for text, label in zip(texts, labels, strict=True)]


def fasttext_lines(texts, labels):
    return list(map("__label__{} {}".format, labels, texts))


def edges(texts, _labels):
    return [f"{number} {len(text)}" for number, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("lines_of", "name", "command"),
    [
        (fasttext_lines, "a.txt", "train a.txt -o out.vec --model cbow --threads 1 -q"),
        (fasttext_lines, "a.txt", "fasttext supervised -input a.txt -output out -thread 1 -verbose 0"),
        (edges, "a.txt", "train a.txt -o out.vec --threads 1 -q --walks 1 --epochs 1"),
        (table, "a.csv", "prepare a.csv -o out.txt --text-column text -q"),
        (table, "a.csv", "classify predict model.w2v a.csv -o out.csv --label-field guess -q"),
        (json_lines, "a", "prepare a -o out.txt -q"),
        (json_lines, "a.jsonl", "classify predict model.w2v a.jsonl -o out.jsonl --label-field guess -q"),
    ],
)
def test_what_powershell_redirects_is_read_like_utf8(lines_of, name, command, labelled, run, tmp_path):
    texts = [f"{text} né" for text in labelled[0][:200]]
    labels = labelled[1][:200]
    w2v.Classifier(dim=8, epochs=1).fit(texts, labels).save("model.w2v")
    results = []
    for line_end, encoding in ("\n", "utf-8"), ("\r\n", "utf-16"):
        (tmp_path / name).write_bytes((line_end.join(lines_of(texts, labels)) + line_end).encode(encoding))
        run(*command.split())
        output = max(tmp_path.glob("out.*"))
        results.append(output.read_text(encoding if output.suffix == ".csv" else "utf-8"))  # a table keeps its own
    assert results[0] == results[1]


def test_a_drive_is_no_scheme():
    assert not any(map(is_remote, ["C:\\data\\a.txt", "C://data//a.txt", "\\\\server\\share\\a.txt"]))
    assert is_remote("s3://bucket/a.txt")
