"""Documents keep their ids from the user's file to the answer, whichever method gives them vectors."""

import json
import pickle
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import w2v
from w2v.corpus.line_names import naming_lines
from w2v.records import RecordError
from w2v.settings import SettingError

TOPICS = {
    "sea": ["ship", "sail", "harbour", "wave", "anchor", "mast"],
    "farm": ["cow", "barn", "plough", "wheat", "sheep", "hay"],
    "law": ["judge", "court", "jury", "appeal", "verdict", "trial"],
}
# The first is a word too, and of another topic than its document.
ODD_IDS = ["cow", "007", "7", "my notes", "=1+1", "NA"]
SETTINGS = {
    "lsa": {"vector_size": 3},
    "doc2vec": {"vector_size": 8, "dm": 0, "epochs": 40, "sample": 0},
    "skipgram": {"vector_size": 8, "epochs": 20, "sample": 0},
}


@pytest.fixture(scope="module")
def table():
    """Documents on three topics in turn, with an empty one and one of unknown words among them."""
    choose = random.Random(1)
    ids = ODD_IDS + [f"d{number}" for number in range(54)]
    topics = list(TOPICS) * 20
    texts = [" ".join(choose.choices(TOPICS[topic], k=20)).capitalize() + "." for topic in topics]
    rows = list(zip(ids, topics, texts, strict=True))
    rows.insert(1, ("empty", "none", "?!"))
    rows.insert(4, ("unknown", "none", "Zebra."))
    return pd.DataFrame(rows, columns=["id", "topic", "text"])


@pytest.fixture(scope="module", params=SETTINGS)
def documents(request, table):
    name = request.param
    if name == "skipgram":
        return w2v.Documents(w2v.train(table, name, workers=1, **SETTINGS[name]), table, id_column="id")
    return w2v.Documents(w2v.train(table, name, id_column="id", workers=1, **SETTINGS[name]))


def topics_of(table, neighbours):
    return {table.set_index("id")["topic"][key] for key, _ in neighbours}


def test_each_id_finds_its_own_topic(documents, table):
    for key, topic in zip(ODD_IDS, list(TOPICS) * 2, strict=True):
        neighbours = documents.similar(key, 5)
        assert topics_of(table, neighbours) == {topic}
        assert key not in dict(neighbours)


def test_new_text_gets_the_preparation_and_is_never_an_id(documents, table):
    assert topics_of(table, documents.similar_to_text("COW!", 5)) == {"farm"}
    answers = documents.similar_to_texts(["Qwerty", "The JURY's verdict, on appeal.", None], 5)
    assert [topics_of(table, neighbours) for neighbours in answers] == [set(), {"law"}, set()]


def test_a_number_is_an_id_and_never_a_position(documents):
    assert documents.similar(7) == documents.similar("7") != documents.similar("007")
    for absent in 3, "07", "empty":
        with pytest.raises(KeyError, match="no document has the id"):
            documents.similar(absent)


@pytest.mark.parametrize(("name", "has_corpus"), [("lsa", False), ("lsa", True), ("doc2vec", True), ("skipgram", True)])
def test_a_document_of_unknown_words_is_no_neighbour(table, name, has_corpus):
    model = w2v.train(w2v.text.prepare(table, id_column="id"), name, **SETTINGS[name])
    documents = w2v.Documents(model, table, id_column="id") if has_corpus else w2v.Documents(model)
    assert len(documents.similar("7", 100)) == 59
    with pytest.raises(KeyError, match="unknown"):
        documents.similar("unknown")


def test_filters_and_pickling(documents):
    copy = pickle.loads(pickle.dumps(documents))
    assert copy.similar_to_text("ship") == documents.similar_to_text("ship")
    assert [key for key, _ in copy.similar("cow", only=[7, "007", 2], exclude=["007"])] == ["7"]


def write(table, name):
    if name.endswith(".csv"):
        table.to_csv(name, index=False)
    elif name.endswith(".jsonl"):
        table.to_json(name, orient="records", lines=True)
    else:
        table.to_parquet(name)
    return name


def train_lsa(run, corpus, *flags, **options):
    return run("train", corpus, "--model", "lsa", "--dim", 3, "--min-count", 2, "-o", "lsa.w2v", *flags, **options)


@pytest.mark.parametrize("name", ["d.csv", "d.jsonl", "d.parquet"])
def test_ids_stay_with_their_documents_through_filters(run, table, name):
    repeated = table.iloc[[0]].assign(id="again")
    blank = pd.DataFrame({"id": [None], "text": [None]})
    write(pd.concat([table[:3], blank, repeated, table[3:]]), name)
    train_lsa(run, name, "--id-column", "id", "--unique", "--min-words", 2, "--phrases")
    model = w2v.load("lsa.w2v")
    kept = table[table["topic"] != "none"]
    assert model.dv.index_to_key == kept["id"].tolist()
    np.testing.assert_allclose(model.dv.vectors, model.fold_in(kept["text"]), atol=1e-6)


def test_an_encoded_corpus_keeps_the_ids(run, table):
    run("encode", write(table, "d.csv"), "--id-column", "id", "-o", "corpus.w2v")
    train_lsa(run, "corpus.w2v")
    assert w2v.load("lsa.w2v").dv.index_to_key[:3] == ["cow", "007", "7"]


def test_integers_stay_integers_even_beside_a_gap():
    frame = pd.DataFrame({"id": [17, None, 7], "text": ["a b", "", "b c"]})
    documents = w2v.Documents(w2v.train(frame, "lsa", id_column="id", min_count=1))
    assert list(map(repr, documents.dv.index_to_key)) == ["17", "7"]
    assert "7" in documents
    assert "007" not in documents


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([7, "x", "7"], "row 3: the id '7' is also that of the table, row 1"),
        (["a", " ", "b"], "row 2: this document has no id"),
        ([1, 2, None], "row 3: this document has no id"),
        ([1.0, 2.0, 1e18], "row 3: .* has lost digits"),
        (["a", ["b"], "c"], "row 2: expected one id"),
    ],
)
def test_bad_ids_are_refused_with_their_places(ids, message):
    with pytest.raises(RecordError, match=message):
        w2v.train(pd.DataFrame({"id": ids, "text": ["a b", "b c", "c d"]}), "lsa", id_column="id", min_count=1)


def test_ids_that_would_be_lost_are_refused(run, table):
    flags = ["train", write(table, "d.csv"), "--id-column", "id"]
    assert "--id-column names documents" in run(*flags, "-o", "m.w2v", fails=True)
    assert "only the words" in run(*flags, "--model", "lsa", "-o", "m.vec", fails=True)
    assert "also that of d.csv, line 2" in train_lsa(run, "d.csv", "d.csv", "--id-column", "id", fails=True)
    with pytest.raises(SettingError, match="needs the model lsa or doc2vec"):
        w2v.train(table, id_column="id")
    with pytest.raises(ValueError, match="whole documents"):
        w2v.text.prepare(table, id_column="id", sentences=True)


@pytest.mark.parametrize("name", ["lsa", "doc2vec"])
def test_default_names_lead_to_the_file_and_line(run, name):
    every_word = ["--sample", 0] if name == "doc2vec" else []
    Path("notes").mkdir()
    Path("notes/a.txt").write_bytes(b"cow barn\r\n\r\n \t\r\nship sail\r\n")
    Path("notes/my b.txt").write_bytes(b"\njudge cow")
    Path("t.csv").write_text('id,text\n1,"cow\nbarn"\n2,\n3,ship\n')
    for corpus, flags, expected in [
        (["notes"], [], ["a", "my b"]),
        (["notes"], ["--input-format", "text"], ["a:1", "a:4", "my b:2"]),
        (["notes"], ["--documents", "line"], ["a:1", "a:4", "my b:2"]),
        (["notes/a.txt", "notes/my b.txt"], [], ["a:1", "a:4", "my b:2"]),
        (["notes/a.txt", "notes/my b.txt"], ["--phrases"], ["a:1", "a:4", "my b:2"]),
        (["t.csv"], [], ["t:2", "t:5"]),
    ]:
        run("train", *corpus, *flags, *every_word, "--model", name, "--dim", 2, "--min-count", 1, "-o", "m.w2v")
        assert w2v.load("m.w2v").dv.index_to_key == expected


def test_a_folder_has_a_document_in_each_file_in_python_too(tmp_path):
    (tmp_path / "a.txt").write_text("Cow barn.\nShip sail.")
    (tmp_path / "my b.txt").write_text("Judge cow.")
    model = w2v.train(tmp_path, "lsa", min_count=1)
    assert model.dv.index_to_key == w2v.Documents(model, tmp_path).dv.index_to_key == ["a", "my b"]
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "a.txt").write_text("Cow sail.")
    (tmp_path / "more" / "a.md").write_text("Cow sail.")
    (tmp_path / "more" / "os.getcwd").write_text("Cow sail.")
    names = ["a", "more/a.md", "more/a.txt", "more/os.getcwd", "my b"]
    assert list(w2v.Documents(model, tmp_path).texts) == names


def test_a_name_with_an_accent_is_found_however_the_system_stores_it(tmp_path):
    stored_by_macos = "Zoe\u0308"
    (tmp_path / f"{stored_by_macos}.txt").write_text("Cow barn ship.")
    (tmp_path / "b.txt").write_text("Judge cow.")
    documents = w2v.Documents(w2v.train(tmp_path, "lsa", min_count=1), tmp_path)
    assert sorted(documents.texts) == ["Zo\u00eb", "b"]
    assert "Zo\u00eb" in documents
    assert stored_by_macos in documents


def test_line_names_do_not_depend_on_where_blocks_end():
    choose = random.Random(2)
    for _ in range(200):
        text = b"".join(choose.choices([b"a", b" ", b"\n", b"\r", b"\r\n"], k=20))
        cuts = [0, *sorted(choose.sample(range(20), 6)), len(text)]
        names = []
        list(naming_lines([text[start:end] for start, end in pairwise(cuts)], "f", names))
        assert names == [f"f:{number}" for number, line in enumerate(text.splitlines(), 1) if line.strip()]


def test_weights_leave_an_empty_document_its_number():
    model = w2v.train([["a", "b"], [], ["b", "c", "a"]], "doc2vec", weights=[1, 1, 2], min_count=1)
    assert model.dv.get_vecattr(2, "word_count") == 3


def test_the_command_answers_what_it_can(run, table):
    train_lsa(run, write(table, "d.csv"), "--id-column", "id")
    documents = w2v.Documents("lsa.w2v")
    printed = run("similar", "lsa.w2v", "--documents", "cow", "007", "--text", "cow", "--json")
    expected = [documents.similar("cow"), documents.similar("007"), documents.similar_to_text("cow")]
    for line, neighbours in zip(printed.splitlines(), expected, strict=True):
        assert [found["id"] for found in json.loads(line)["neighbours"]] == [key for key, _ in neighbours]

    printed = run("similar", "lsa.w2v", "--documents", "ship", "my notes", "--text", "qwerty", "-k", 1, fails=True)
    assert "give it with --text" in printed
    assert "no document was found for 'qwerty'" in printed
    assert "\nmy notes  " in printed

    assert "add --documents" in run("similar", "lsa.w2v", "007", fails=True)

    Path("only.txt").write_text("=1+1\n")
    assert "=1+1" in run("similar", "lsa.w2v", "--documents", "7", "--only", "only.txt")
    assert len(run("similar", "lsa.w2v", "--documents", "--all", "--json").splitlines()) == 60


def test_word_vectors_search_a_corpus_and_show_its_texts(run, table):
    w2v.train(table, "skipgram", workers=1, **SETTINGS["skipgram"]).wv.save("words.w2v")
    assert "--corpus must give the documents" in run("similar", "words.w2v", "--documents", "7", fails=True)
    flags = ["--corpus", write(table, "d.jsonl"), "--id-column", "id", "--weights", "sif", "-k", 1]
    row = next(line for line in run("similar", "words.w2v", "007", *flags).splitlines() if line.startswith("007"))
    assert table.set_index("id")["text"][row.split()[1]][:60] in row
    assert "--corpus, but there is none" in run("similar", "words.w2v", "cow", "--id-column", "id", fails=True)


def test_every_output_has_the_ids(run, table):
    train_lsa(run, write(table[table["topic"] != "none"], "d.csv"), "--id-column", "id")
    dv = w2v.load("lsa.w2v").dv
    for name in "d.vec", "d.w2v":
        run("convert", "lsa.w2v", f"own-{name}", "--documents")
        run("embed", "lsa.w2v", "d.csv", "--id-column", "id", "-o", f"embedded-{name}")
        for written in w2v.load(f"own-{name}"), w2v.load(f"embedded-{name}"):
            assert written.index_to_key == dv.index_to_key
            np.testing.assert_allclose(written.vectors, dv.vectors, atol=1e-5)
    run("export", "lsa.w2v", "--documents", "--to", "pandas", "-o", "d.parquet")
    assert pd.read_parquet("d.parquet").index.tolist() == dv.index_to_key
    printed = run("embed", "lsa.w2v", "d.csv", "--id-column", "id", "--json")
    assert [json.loads(line)["id"] for line in printed.splitlines()] == dv.index_to_key
    assert "my notes" in run("convert", "lsa.w2v", "d.bin", "--documents", fails=True)
    assert "no room for the ids" in run("embed", "lsa.w2v", "d.csv", "--id-column", "id", "-o", "d.npy", fails=True)


def test_a_column_of_token_lists_keeps_its_ids(run, table):
    write(table.assign(text=table["text"].str.lower().str.split()), "d.jsonl")
    train_lsa(run, "d.jsonl", "--id-column", "id")
    documents = w2v.Documents("lsa.w2v", "d.jsonl", id_column="id")
    assert topics_of(table, documents.similar("007", 5)) == {"farm"}
    run("embed", "lsa.w2v", "d.jsonl", "--id-column", "id", "--weights", "sif", "-o", "d.w2v")
    assert w2v.load("d.w2v").index_to_key == table["id"].tolist()


def test_an_index_of_documents_serves_the_search(run, table):
    pytest.importorskip("usearch")
    train_lsa(run, write(table, "d.csv"), "--id-column", "id")
    run("index", "lsa.w2v", "--documents", "-o", "d.index")
    printed = run("similar", "lsa.w2v", "--documents", "007", "--index", "d.index", "--json")
    assert topics_of(table, [found.values() for found in json.loads(printed)["neighbours"]]) == {"farm"}


def test_an_index_is_of_the_vectors_that_were_asked_for(run, table):
    pytest.importorskip("usearch")
    model = w2v.train(table, "skipgram", **SETTINGS["skipgram"])
    model.save("words.w2v")
    run("index", "words.w2v", "--outputs", "-o", "outputs.index")
    assert model.output_vectors.most_similar_batch(["cow"], indexer=w2v.load("outputs.index"))[0]
    assert "LSA or Doc2Vec" in run("index", "words.w2v", "--documents", "-o", "d.index", fails=True)
