"""A log as people export it gives the clean log's sessions, or a message that names the cause."""

import pickle
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import w2v
from w2v.records import RecordError

START = datetime(2024, 1, 12, 23, 50)
ROWS = [("u1", "a", 0), ("u2", "c", 5), ("u1", "b", 20), ("u2", "a", 25), ("u1", "c", 60 * 24 * 20)]
SESSIONS = [["a", "b"], ["c", "a"], ["c"]]
EAST = timezone(timedelta(hours=5, minutes=30))


def utc(moment):
    return moment.replace(tzinfo=timezone.utc)


def write(path, lines, header="user,item,time"):
    path.write_text("\n".join([header, *lines]) + "\n")
    return path


def opened(table, **options):
    return w2v.Sessions(table, **{"by": "user", "item": "item", "order": "time", **options})


SPELLINGS = {
    "iso": str,
    "zulu": lambda moment: f"{moment:%Y-%m-%dT%H:%M:%S}.000Z",
    "mixed zones": lambda moment: (utc(moment).astimezone(EAST) if moment.minute > 30 else utc(moment)).isoformat(),
    "postgres": lambda moment: f"{moment - timedelta(hours=8)}-08",
    "bigquery": lambda moment: f"{moment} UTC",
    "day first": lambda moment: f"{moment:%d/%m/%Y %H:%M}",
    "month first": lambda moment: f"{moment.month}/{moment.day}/{moment:%y %I:%M %p}",
    "dots": lambda moment: f"{moment:%d.%m.%Y %H:%M:%S}",
    "month's name": lambda moment: f"{moment:%d-%b-%Y %H:%M}",
    "american": lambda moment: f"{moment:%B %d, %Y %I:%M:%S %p}",
    "compact": lambda moment: f"{moment:%Y%m%d%H%M%S}",
    "seconds": lambda moment: f"{utc(moment).timestamp()}",
    "milliseconds": lambda moment: f"{utc(moment).timestamp() * 1000:.0f}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_excels_csv_with_unsorted_rows_and_any_spelling_of_times(spelling, tmp_path):
    spell = SPELLINGS[spelling]
    lines = [f"{user};{item};{spell(START + timedelta(minutes=minutes))}" for user, item, minutes in reversed(ROWS)]
    path = tmp_path / "log.csv"
    path.write_bytes("\r\n".join(["sep=;", "User;Item;Time", *lines, ";;"]).encode("utf-8-sig"))
    sessions = opened(path, gap="30m")
    assert list(sessions) == SESSIONS
    assert sessions.owners == ["u1", "u2", "u1"]
    assert sessions.period[0] == utc(START).timestamp()


def test_frames_and_files_agree_and_a_session_spans_files(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["user", "item", "time"])
    frame["time"] = utc(START).astimezone(EAST) + pd.to_timedelta(frame["time"], unit="m")
    frame[:2].to_parquet(tmp_path / "a.parquet")
    frame[2:3].to_json(tmp_path / "b.jsonl", orient="records", lines=True, date_format="iso")
    frame[3:].to_csv(tmp_path / "c.csv.gz")
    for table in (frame, [frame[3:], frame[:3]], tmp_path):
        assert list(opened(table, gap=timedelta(minutes=30))) == SESSIONS
    assert list(pickle.loads(pickle.dumps(opened(frame, order=None)))) == [["a", "b", "c"], ["c", "a"]]


def test_sessions_are_those_of_a_plain_reference():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers([20, 6, 300], size=(500, 3)), columns=["user", "item", "time"])
    expected = []
    for user, rows in frame.sort_values("time", kind="stable").groupby("user"):
        last = -100
        for item, time in zip(rows["item"].astype(str), rows["time"], strict=True):
            if time - last > 15:
                expected.append((str(user), []))
            if expected[-1][1][-1:] != [item]:
                expected[-1][1].append(item)
            last = time
    sessions = opened(frame, gap=15)
    assert sorted(zip(sessions.owners, sessions, strict=True)) == sorted(expected)


def test_ids_have_one_form_and_rows_that_lack_a_cell_are_counted(tmp_path, caplog):
    path = write(tmp_path / "log.csv", ["17850.0,007,1", "17850, 71053.0,2", ",x,3", "NULL,y,4", "9,,5", "9,z,"])
    sessions = opened(path)
    assert (list(sessions), sessions.owners) == ([["007", "71053"]], ["17850"])
    assert sessions.report["rows without user"] == 2
    assert "left out 2 of 6 rows, which have no user" in caplog.text
    floats = pd.DataFrame({"user": [1.0, np.nan, 1.0], "item": [5.0, 6.0, 7.0], "time": [1, 2, 3]})
    assert list(opened(floats)) == [["5", "7"]]
    floats["item"] = [Decimal("5.00"), None, np.int64(7)]
    assert list(opened(floats)) == [["5", "7"]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["u,a,01/02/2024", "u,b,02/03/2024"], "line 2: nothing shows whether .* pass day_first=True"),
        (["u,a,13/02/2024", "u,b,02/13/2024"], "starts with the day but .*line 3"),
        (["u,a,2024-01-01 10:00", "u,b,2024-01-01 10:00Z"], "without a zone but .* with a zone"),
        (["u,a,2024-01-01 10:00 CST"], "line 2: cannot read"),
        (["u,a,2024-02-30"], "line 2: cannot read '2024-02-30'"),
        (["u,a,1700000000", "u,b,1700000001", "u,c,0"], "line 4: '0' is a plain number among times"),
        (["u,1.23457E+12,1"], "line 2: .* has lost digits"),
        ([",a,1"], "the column 'user' is empty"),
    ],
)
def test_what_is_doubtful_is_refused(lines, message, tmp_path):
    with pytest.raises(RecordError, match=message):
        opened(write(tmp_path / "log.csv", lines))


def test_other_mistakes_are_named(tmp_path):
    path = write(tmp_path / "log.csv", ["u,007,01/02/2024", "u,8,02/01/2024"])
    assert list(opened(path, day_first=True)) == [["8", "007"]]
    assert list(opened(path, day_first=False)) == [["007", "8"]]
    counted = write(tmp_path / "counted.csv", ["u,b,20240331", "u,c,20240399", "u,a,20240300"])
    assert list(opened(counted)) == [["a", "b", "c"]]
    with pytest.raises(RecordError, match=r"named 'sku', but the columns are .* pass item=\.\.\."):
        opened(path, item="sku")
    with pytest.raises(RecordError, match="'007' is also spelt '7'"):
        opened([path, write(tmp_path / "excel.csv", ["v,7,01/01/2024"])], order=None)
    with pytest.raises(RecordError, match="lost digits"):
        opened(pd.DataFrame({"user": [2.0**60], "item": ["a"], "time": [1]}))
    with pytest.raises(ValueError, match="plain numbers"):
        opened(write(tmp_path / "steps.csv", ["u,a,1"]), gap="30m")
    with pytest.raises(ValueError, match="such as 90s"):
        opened(path, day_first=True, gap="5ms")


def test_a_split_cuts_the_sessions_that_span_it(tmp_path):
    lines = [f"{user},{item},{START + timedelta(minutes=minutes)}" for user, item, minutes in ROWS]
    sessions = opened(write(tmp_path / "log.csv", lines))
    past, future = sessions.split("2024-01-13")
    assert (list(past), list(future)) == ([["a"], ["c"]], [["b", "c"], ["a"]])
    with pytest.raises(ValueError, match="runs from 2024-01-12 23:50:00"):
        sessions.split("2025-01-01")


def test_features_are_tags_and_words(tmp_path):
    path = write(tmp_path / "items.csv", ["1.0,Acme,Red red MUG", "1,Other,x", "2,,", "3,,Cup"], "sku,brand,title")
    features = w2v.read_features(path, item="sku", tags="brand", words=["title"])
    assert features == {"1": ["brand=Acme", "red", "mug"], "3": ["cup"]}
