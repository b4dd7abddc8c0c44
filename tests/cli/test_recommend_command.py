"""From a shop's file to its recommendations, in the shell."""

import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import w2v

COLUMNS = ("--by", "order", "--item", "sku", "--order", "time")
SMALL = ("--dim", 12, "--threads", 1, "--epochs", 10)


@pytest.fixture
def shop(run):
    """Aisles of five items, 000 to 094. The owner of the last order is named like a formula."""
    random = np.random.default_rng(0)
    lines = ["order;sku;title;time"]
    for order in range(600):
        owner = "=1+1" if order == 599 else order
        aisle = random.integers(10)
        for item in random.permutation(5)[:3]:
            lines.append(f"{owner};0{aisle}{item};aisle{aisle} thing;{1 + order // 24:02}/03/2024 {order % 24}:00")
    Path("log.csv").write_text("\n".join(lines))
    run("train", "log.csv", *COLUMNS, *SMALL, "--before", "2024-03-20", "--feature-words", "title", "-o", "shop.w2v")


def test_the_shell_answers_as_python_does(run, shop, monkeypatch):
    Path("stock.csv").write_text("sku,left\n012,5\n013,1\n090,2\n")
    expected = w2v.load("shop.w2v").recommend(["010", "011"], only=["012", "013", "090"])
    answer = json.loads(run("recommend", "shop.w2v", "010", "011", "--only", "stock.csv", "--json"))
    assert [entry["item"] for entry in answer["items"]] == [item for item, _ in expected]

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"010,011\n\n020\n"))))
    lines = run("recommend", "shop.w2v", "--only", "stock.csv", "--json").splitlines()
    assert len(lines) == 3
    assert json.loads(lines[0])["items"] == answer["items"]


def test_each_owner_gets_rows_in_a_csv_file_whose_text_stays_text(run, shop):
    run("recommend", "shop.w2v", "--log", "log.csv", *COLUMNS, "-k", 2, "-o", "offers.csv")
    header, *rows = csv.reader(Path("offers.csv").read_text().splitlines())
    assert header == ["order", "rank", "item", "score"]
    assert len(rows) == 1200
    assert rows[-1][:2] == ["'=1+1", "2"]
    assert rows[-1][2].startswith("0")


def test_scores_come_with_baselines_and_an_update_uses_the_test_up(run, shop):
    printed = run("evaluate", "shop.w2v", "--log", "log.csv", *COLUMNS, "-k", 3, "--json")
    scores = {score["method"]: score for score in map(json.loads, printed.splitlines())}
    assert list(scores) == ["shop.w2v", "co-occurrence", "popularity"]
    assert (scores["shop.w2v"]["sessions"], scores["co-occurrence"]["hit_rate"]) == (144, 1)

    Path("day.csv").write_text("order,sku,time\n" + "".join(f"{i // 2},0{i % 2}7,01/04/2024\n" for i in range(10)))
    assert "2 are new" in run("update", "shop.w2v", "day.csv", *COLUMNS, "--earlier", "log.csv", "-o", "shop.w2v")
    assert "up to 2024-04-01" in run("evaluate", "shop.w2v", "--log", "log.csv", *COLUMNS, fails=True)


def test_an_update_with_old_rows_leaves_the_file_and_names_the_flag(run, shop):
    update = ("update", "shop.w2v", "log.csv", *COLUMNS, "--earlier", "log.csv", "-o", "shop.w2v")
    before = Path("shop.w2v").read_bytes()
    assert "pass --old-rows skip" in run(*update, fails=True)
    assert Path("shop.w2v").read_bytes() == before
    run(*update, "--old-rows", "skip")
    assert w2v.load("shop.w2v").corpus_count == 600


def test_tuning_scores_the_end_of_the_log_and_then_trains_on_all(run, shop):
    printed = run("tune", "log.csv", *COLUMNS, *SMALL, "--seconds", 2, "--metric", "hit-rate", "-o", "best.w2v")
    assert "co-occurrence" in printed
    assert w2v.load("best.w2v").corpus_count == 600


def test_mistakes_name_their_flags(run, shop):
    assert "pass --item" in run("train", "log.csv", "--by", "order", "--item", "x", "-o", "m.w2v", fails=True)
    assert "needs --by and --item" in run("train", "log.csv", "--item", "sku", "-o", "m.w2v", fails=True)
    assert "--stem is for text" in run("train", "log.csv", *COLUMNS, "--stem", "-o", "m.w2v", fails=True)
    assert "give --by and --item" in run("update", "shop.w2v", "log.csv", "-o", "m.w2v", fails=True)


@pytest.mark.parametrize("named", [(), ("--features", "log.csv")])
def test_features_from_the_log_stop_at_the_split(run, named):
    rows = ["9,a,later,3", "9,future,early,3", "1,a,early,1", "1,b,early,1", "2,b,,2", "2,a,,2"]
    Path("log.csv").write_text("\n".join(["order,sku,title,time", *rows]))
    run("train", "log.csv", *COLUMNS, *SMALL, *named, "--before", 3, "--feature-words", "title", "-o", "m.w2v")
    assert w2v.load("m.w2v").to_fields()["item_features"]["of_items"] == {"a": ["early"], "b": ["early"]}


def test_sessions_are_kept_only_with_the_flag(run, shop):
    assert "remembered" not in run("info", "shop.w2v")
    run("train", "log.csv", *COLUMNS, *SMALL, "--remember", "-o", "private.w2v")
    assert "remembered" in run("info", "private.w2v")


def test_unknown_exclusions_stop_nothing_but_lost_zeros_do(run, shop):
    Path("unknown.txt").write_text("withdrawn\n")
    Path("bare.txt").write_text("011\n12\n")
    assert "011" in run("recommend", "shop.w2v", "010", "--exclude", "unknown.txt")
    assert "no item of" in run("recommend", "shop.w2v", "010", "--only", "unknown.txt", fails=True)
    assert "model has '012'" in run("recommend", "shop.w2v", "010", "--exclude", "bare.txt", fails=True)


def test_a_catalogue_may_have_another_name_for_the_items_than_the_log(run):
    Path("log.csv").write_text("order,sku,time\n1,a,1\n1,b,1\n", encoding="utf-8")
    Path("items.csv").write_text("product,title\na,tea\nb,tea\n", encoding="utf-8")
    train = ("train", "log.csv", *COLUMNS, *SMALL, "--features", "items.csv", "--feature-words", "title", "-o", "m.w2v")
    assert run(*train, fails=True).strip().endswith("to name its column of items, pass --feature-item")
    run(*train, "--feature-item", "product")
    assert w2v.load("m.w2v").to_fields()["item_features"]["names"] == ["tea"]


def test_the_report_counts_the_rows_that_are_kept_for_a_test(run):
    Path("log.csv").write_text("order,sku,time\n1,a,1\n1,b,1\n2,a,2\n2,b,2\n2,c,2\n", encoding="utf-8")
    printed = run("train", "log.csv", *COLUMNS, *SMALL, "--before", 2, "-o", "m.w2v")
    assert "rows read 5 rows from other times 3 sessions 1" in " ".join(printed.split())


def test_a_catalogue_may_have_another_encoding_than_the_log(run):
    Path("log.csv").write_text("order,sku,time\n1,é,1\n1,b,1\n", encoding="utf-8-sig")
    Path("items.csv").write_text("sku,title\né,café\nb,café\n", encoding="cp1252")
    train = ("train", "log.csv", *COLUMNS, *SMALL, "--features", "items.csv", "--feature-words", "title", "-o", "m.w2v")
    assert "--feature-encoding" in run(*train, fails=True)
    run(*train, "--feature-encoding", "cp1252")
    model = w2v.load("m.w2v")
    assert set(model.wv.index_to_key) == {"é", "b"}
    assert model.to_fields()["item_features"]["names"] == ["café"]
