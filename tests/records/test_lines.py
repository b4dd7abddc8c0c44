"""Files as blocks and as lines."""

import io
import sys
from itertools import combinations_with_replacement, product
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v.records import (
    LineTooLongError,
    lines,
    lines_of,
    list_files,
    read_lines,
    whole_lines,
)


@given(st.text("ab é\r\n", max_size=40), st.integers(1, 9), st.sampled_from(["utf-8", "utf-16"]))
def test_lines_end_as_asked_whatever_the_blocks(content, block, encoding):
    first_line, line_feed, rest = content.partition("\n")
    has_old_line_ends = not line_feed or (first_line.strip().count("\r") >= 2 and not rest.strip())
    for line_ends, returns_end_lines in {"any": True, "lf": False, "auto": has_old_line_ends}.items():
        lone_return = "\n" if returns_end_lines else " "
        expected = content.replace("\r\n", "\n").replace("\r", lone_return).split("\n")
        if not expected[-1]:
            expected.pop()
        with mock.patch.object(lines, "BLOCK_BYTES", block):
            assert list(read_lines(io.BytesIO(content.encode(encoding)), encoding, line_ends=line_ends)) == expected


@given(st.lists(st.sampled_from([b"a", b" ", b"\0", b"\xff", b"\xc3", b"\xa9", b"\n"])), st.integers(1, 9))
def test_raw_bytes_pass_through(pieces, block):
    content = b"".join(pieces) + b"\n"
    with mock.patch.object(lines, "BLOCK_BYTES", block):
        assert b"".join(lines.read_line_blocks(io.BytesIO(content), line_ends="lf", raw=True)) == content


@given(st.lists(st.binary(max_size=4) | st.sampled_from([b"\n", b"\r"])))
def test_blocks_are_cut_anew_without_loss(pieces):
    blocks = list(whole_lines(pieces, lf_only=True))
    assert all(block.endswith(b"\n") for block in blocks)
    assert [line for block in blocks for line in lines_of(block)] == lines_of(b"".join(pieces))


def test_a_crlf_is_one_line_end_wherever_the_blocks_end():
    for letters in product([b"a", b"\r", b"\n"], repeat=5):
        text = b"".join(letters)
        for first, second in combinations_with_replacement(range(len(text) + 1), 2):
            blocks = list(whole_lines([text[:first], text[first:second], text[second:]]))
            assert [line for block in blocks for line in block.splitlines()] == text.splitlines()
            assert b"".join(blocks) == (text + b"\n" if text.endswith(b"a") else text)


def test_a_line_may_be_limited():
    assert list(whole_lines([b"abc", b"\nabc", b"d"], longest=4)) == [b"abc\n", b"abcd\n"]
    with pytest.raises(LineTooLongError):
        list(whole_lines([b"abc", b"de"], longest=4))


def test_a_last_line_feed_does_not_join_lines_that_end_with_returns(write):
    path = write("a.txt", "__label__a foo\r__label__b bar\r" * 50 + "\n")
    assert len(w2v.read_labelled(path)) == 100


def test_what_a_laptop_leaves_in_a_folder_is_no_text(tmp_path):
    names = ["a.txt", ".DS_Store", "._a.txt", "__MACOSX/._a.txt", "Thumbs.db", "desktop.ini", "~$notes.docx"]
    if sys.platform != "win32":  # where no name holds a CR
        names.append("Icon\r")
    (tmp_path / "__MACOSX").mkdir()
    for name in names:
        (tmp_path / name).touch()
    assert list_files([tmp_path]) == [str(tmp_path / "a.txt")]


@pytest.mark.parametrize("flags", [[], ["--model", "cbow"], ["--model", "lsa"], ["--prepare"]])
def test_rich_text_is_refused(flags, run, tmp_path):
    (tmp_path / "a.rtf").write_bytes(rb"{\rtf1\ansi\ansicpg1252 \f0\fs24 " + b"the cat sat\\\n" * 50 + b"}")
    assert "a.rtf: this is rich text" in run("train", "a.rtf", "-o", "a.w2v", *flags, fails=True)
