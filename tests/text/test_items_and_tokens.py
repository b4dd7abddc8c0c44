"""Tokens that users have chosen stay as they are: baskets, list columns, and text for an unprepared model."""

import json

import pytest

import w2v
from w2v.records import RecordError
from w2v.text import Preparation, prepare

BASKETS = [["Whole milk", "brown bread", "85123A"], ["brown bread", "Whole milk"], ["85123A", "C++", "Whole milk"]] * 10
ITEMS = {"Whole milk", "brown bread", "85123A", "C++"}
SMALL = {"vector_size": 4, "epochs": 1, "min_count": 1, "workers": 1, "sample": 0}


def write_lines(path, lines):
    path.write_text("".join(line + "\n" for line in lines))
    return path


def train(corpus, **options):
    return w2v.train(corpus, "skipgram", verbose=False, **SMALL, **options)


@pytest.mark.parametrize("line", ["a, b, c", "whole milk, brown bread, eggs", "a;b;c", "whole milk,brown bread,eggs"])
def test_baskets_without_a_separator_are_refused_unless_taken_as_they_are(line, tmp_path):
    path = write_lines(tmp_path / "baskets.txt", [line, line + " x"] * 20)
    with pytest.raises(RecordError, match=r"item_separator=.*input_format='text'"):
        train(path)
    with pytest.raises(RecordError, match="item_separator="):
        w2v.encode(path)
    assert set(train(path, input_format="text").wv.index_to_key) == {*line.split(), "x"}


def test_gensims_classes_keep_the_commas_and_warn(tmp_path, caplog):
    path = write_lines(tmp_path / "baskets.txt", ["a, b, c", "c, a"] * 20)
    model = w2v.Word2Vec(corpus_file=path, **SMALL)
    assert set(model.wv.index_to_key) == {"a,", "b,", "c,", "a", "c"}
    assert "item_separator=','" in caplog.text
    assert list(w2v.TextFiles(path)) == list(w2v.LineSentence(path))


@pytest.mark.parametrize("line", ["Yes, it is.", "the|DET duck|NOUN swims|VERB", "it cost 1,200 and then some more"])
def test_other_text_is_not_taken_for_baskets(line, tmp_path):
    assert len(w2v.encode(write_lines(tmp_path / "a.txt", [line] * 40)).corpus.counts) == len(line.split())


@pytest.mark.parametrize(
    ("name", "between", "separator"), [("a.txt", ", ", ","), ("a.txt", ";", ";"), ("a.tsv", "\t", r"\t")]
)
def test_a_model_remembers_its_item_separator(name, between, separator, tmp_path):
    path = write_lines(tmp_path / name, map(between.join, BASKETS))
    assert list(prepare(path, item_separator=separator)) == BASKETS
    train(path, item_separator=separator).save(tmp_path / "model.w2v")
    model = w2v.load(tmp_path / "model.w2v")
    model.build_vocab(corpus_file=path, update=True)
    assert set(model.wv.index_to_key) == ITEMS
    assert model.wv.preparation(f" Whole milk{between}C++") == ["Whole milk", "C++"]


def test_items_of_a_cell_are_filtered_but_not_respelt(tmp_path):
    path = write_lines(tmp_path / "a.csv", ["id,items", "1,A b|C", "2,A b|C", "3,D"])
    assert list(prepare(path, text_column="items", item_separator="|", unique=True, min_words=2)) == [["A b", "C"]]
    with pytest.raises(ValueError, match="stem would have no effect"):
        Preparation(item_separator="|", stem=True)


def test_a_folder_of_tokens_and_records_needs_a_choice(tmp_path):
    write_lines(tmp_path / "a.txt", ["SKU-1 New_York C++"])
    write_lines(tmp_path / "b.jsonl", ['{"text": "Hello"}'])
    with pytest.raises(RecordError, match=r"b\.jsonl holds records.*a\.txt is lines of tokens"):
        w2v.encode(tmp_path)
    assert list(w2v.encode(tmp_path, prepare=True)) == [["sku-1", "new_york", "c"], ["hello"]]


def test_a_table_for_an_unprepared_model_is_split_at_white_space(tmp_path):
    start = train([["85123A", "C++"]] * 10)
    path = write_lines(tmp_path / "a.csv", ["id,text", *["1,85123A C++ New"] * 10])
    model = train(path, init=start)
    assert set(model.wv.index_to_key) == {"85123A", "C++", "New"}
    assert model.wv.preparation is None
    assert "new" in train(path, init=start, prepare=True).wv.key_to_index
    assert "new" in train(path).wv.key_to_index


def test_a_column_of_lists_is_token_lists(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"items": [[], *BASKETS]})
    frame.to_parquet(tmp_path / "a.parquet")
    write_lines(tmp_path / "a.jsonl", [json.dumps({"items": basket}) for basket in BASKETS])
    for corpus in frame, tmp_path / "a.parquet", tmp_path / "a.jsonl":
        encoded = w2v.encode(corpus, text_column="items")
        assert list(encoded) == BASKETS
        assert encoded.preparation is None
    with pytest.raises(ValueError, match="holds lists"):
        w2v.encode(frame, text_column="items", stem=True)


@pytest.mark.parametrize("cells", [[["a"], "b c"], ["b c", ["a"]]])
def test_a_column_of_both_lists_and_texts_is_refused(cells, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [json.dumps({"text": cell}) for cell in cells])
    with pytest.raises(RecordError, match="both lists"):
        w2v.encode(path)


def test_a_word_of_a_tables_text_is_never_a_label(run, tmp_path):
    write_lines(tmp_path / "a.csv", ["label,text", "ham,See __label__spam here"])
    run("prepare", "a.csv", "--keep-documents", "-o", "out")
    assert (tmp_path / "out").read_text() == "__label__ham see label spam here\n"
