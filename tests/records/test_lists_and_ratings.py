"""Lists of keys, groups, sessions and rated pairs."""

import json
from unittest import mock

import pandas as pd
import pytest

import w2v
from w2v.records.ratings import read_rated_pairs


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
