"""The compiled reader of JSON Lines agrees with Python's on every line, whole or damaged."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.records._json_lines import Kind, Place, Splicer, find_texts, is_text

RECORDS = [
    r'{"id": 1, "text": "a \"b\" \\ \/ \b\f\n\r\t \u00e9\u4e2d \ud83d\ude00 \ud83d \ude00 é😀", "n": -0.5e+10}',
    r' { "t\u0065xt" : "\u0434\u0430 \u0434\u0430 " , "m": {"text": 1, "label": [true, false, null, {}, []]} } ',
    r'{"text": "first", "a": [NaN, Infinity, -Infinity, 0, 1E5, 10.25], "text": "last\\"}',
    r'{"text": null, "": ""}',
    r'{"text": ["a", 2], "probability": 1}',
]


def expected_of(line):
    try:
        record = json.loads(line, strict=False)
    except ValueError:
        return Kind.MALFORMED, None
    if not isinstance(record, dict):
        return Kind.MALFORMED, None
    if "label" in record or "probability" in record:
        return Kind.NAME_TAKEN, None
    if "text" not in record or not isinstance(record["text"], str | None):
        return Kind.OTHER_TEXT, None
    return Kind.PLAIN, (record["text"] or "").encode(errors="replace")


def check_lines(lines):
    block = "".join(f"{line}\n" for line in lines).encode()
    texts, offsets, places, unusual = find_texts(block, len(lines), (b"text",), b"label", b"probability")
    assert places[:, Place.LINE].tolist() == [number for number, line in enumerate(lines) if line.strip(" \t\r")]
    for record, place in enumerate(places):
        line = lines[place[Place.LINE]]
        kind, text = expected_of(line)
        assert place[Place.KIND] == kind, line
        assert (record in unusual) == (kind != Kind.PLAIN)
        if kind == Kind.PLAIN:
            assert texts[offsets[record] : offsets[record + 1]].tobytes() == text, line


@pytest.mark.parametrize("record", RECORDS)
def test_every_small_damage_is_judged_as_python_judges_it(record):
    lines = [record]
    for place in range(len(record)):
        before = record[:place]
        lines += [before, before + record[place + 1 :]]
        for character in '"\\{}[],: \r\t0d-.eun':
            lines += [before + character + record[place:], before + character + record[place + 1 :]]
    check_lines(lines)


@given(st.lists(st.tuples(st.text(), st.booleans()), min_size=1, max_size=5))
def test_any_text_is_decoded(texts):
    check_lines([json.dumps({text: [text], "text": text}, ensure_ascii=escaped) for text, escaped in texts])


def test_deep_nesting_is_refused_without_a_crash():
    _, _, places, _ = find_texts(b'{"text":"","a":' + b"[" * 1_000_000 + b"\n", 1, (b"text",), b"label", b"probability")
    assert places[0, Place.KIND] == Kind.MALFORMED


@pytest.mark.parametrize("padding", [0, 2, 60, 128, 129, 130, 257])
def test_utf8_is_judged_as_python_judges_it(padding):
    edges = [0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5]
    for first in edges:
        for second in edges:
            for rest in (b"", b"\x80", b"\x80\x80", b"\x80\x80\x80", b"a\x80"):
                block = b"a" * padding + bytes([first, second]) + rest + b"a" * (260 - padding) + b"\n"
                assert is_text(block) == (block.decode(errors="replace").encode() == block)
    assert not is_text(b"a" * padding + b"\0\n")


@given(st.floats(0, 1, width=32))
def test_a_probability_is_written_as_a_float_of_eight_decimals(probability):
    block = b'{"text":""}\n'
    _, _, places, _ = find_texts(block, 1, (b"text",), b"label", b"probability")
    splicer = Splicer(b'"label"', b'"probability"', [b'"a"'], False)
    spliced = splicer.splice(block, places, np.zeros((1, 1), np.int32), np.full((1, 1), probability, np.float32))
    written = json.loads(bytes(spliced))["probability"]
    assert isinstance(written, float)
    assert abs(written - probability) <= 5.1e-9
