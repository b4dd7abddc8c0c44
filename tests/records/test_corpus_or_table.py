"""Telling a corpus of tokens from a table, whatever its file is called."""

import pytest

import w2v
from w2v.records import is_structured


def words_of(path):
    model = w2v.Word2Vec(corpus_file=str(path), min_count=1, vector_size=2, epochs=1, workers=1, sample=0)
    return set(model.wv.index_to_key)


@pytest.mark.parametrize("name", ["t.tsv", "t.txt"])
def test_tokens_between_tabs_may_start_with_the_word_text(write, name):
    content = "text\tmining\tnlp\ncat\tdog\tfish\nred\tgreen\tblue"
    with pytest.warns(UserWarning, match="read as tokens"):
        assert words_of(write(name, content)) == set(content.split())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "the cat sat\nthe dog ran far\n"),
        ("a.csv", "well , the cat sat\nit cost 1,000 pounds\nso , the dog ran\n"),
        ("a.txt", '{"a": 1} is an object\nthe dog ran\n'),
        ("a.txt", "text\nthe dog ran\n"),
    ],
)
def test_a_corpus_of_tokens_is_read_whole(write, name, content):
    assert words_of(write(name, content)) == set(content.split())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "text\tsource\nthe cat sat\tweb\n"),
        ("a.tsv", "id\ttext\n1\t你好世界\n"),
        ("a.tsv", "A title\nText\tLabel\ncat\tpet\n"),
        ("a.csv", "text\nthe cat sat\n"),
        ("a.csv", "n,body\n1,the cat sat\n"),
    ],
)
def test_a_table_is_not_read_as_tokens(write, name, content):
    assert is_structured(write(name, content))
