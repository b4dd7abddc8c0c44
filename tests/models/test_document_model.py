"""Doc2Vec as users meet it. test_contract.py has what it shares with all models, and tests/kernels its maths."""

import gzip
import io
import pickle
import uuid
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import w2v
from w2v.corpus.tagged_lines import EveryLine
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.doc2vec import Doc2Vec, TaggedDocument, TaggedLineDocument
from w2v.settings import SettingError
from w2v.training.document_data import UnknownTagsWarning
from w2v.vectors.loading import load_vectors

N_TOPICS = 4
SMALL = {"vector_size": 12, "workers": 1, "min_count": 1, "sample": 0, "epochs": 5, "window": 1}
VARIANTS = {
    "dbow": {"dm": 0},
    "dbow with words and both losses": {"dm": 0, "dbow_words": 1, "hs": 1},
    "mean": {},
    "sum": {"dm_mean": 0},
    "concatenation": {"dm_concat": 1},
}


def on_topic(topic, length, seed):
    """Half of the words are common to all topics, so that a window often leaves the topic to the tag."""
    words = np.random.default_rng(seed).integers(10, size=length)
    return [f"t{topic}w{word}" if word % 2 else f"common{word}" for word in words]


def make_documents(count, length=40):
    return [TaggedDocument(on_topic(number % N_TOPICS, length, number), [number]) for number in range(count)]


DOCUMENTS = make_documents(60)


def saved(model):
    stream = io.BytesIO()
    model.save(stream)
    return stream.getvalue()


def topic_of(model, vector):
    return model.dv.most_similar([vector], topn=1)[0][0] % N_TOPICS


@pytest.fixture(scope="module", params=VARIANTS)
def model(request):
    return Doc2Vec(DOCUMENTS, **SMALL | {"epochs": 20}, **VARIANTS[request.param])


def test_documents_on_one_topic_are_neighbours(model):
    assert all(model.dv.most_similar(tag, topn=1)[0][0] % N_TOPICS == tag % N_TOPICS for tag in range(60))
    assert [topic_of(model, model.infer_vector(on_topic(topic, 40, 99))) for topic in range(N_TOPICS)] == [0, 1, 2, 3]


def test_inference_repeats_whatever_the_threads_and_changes_nothing(model):
    before = saved(model)
    texts = [document.words for document in make_documents(450)] + [[], ["unknown"]]
    one_by_one = np.array([model.infer_vector(words, epochs=2) for words in texts])
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(lambda words: model.infer_vector(words, epochs=2), texts)), one_by_one)
    assert np.array_equal(model.infer_vectors(texts[::-1], epochs=2, workers=2)[::-1], one_by_one)
    assert np.array_equal(model.infer_vectors(iter(DOCUMENTS), epochs=2, workers=1), one_by_one[:60])
    assert not np.array_equal(model.infer_vector(texts[0], epochs=2, seed=5), one_by_one[0])
    assert model.infer_vectors([]).shape == (0, 12)
    assert saved(model) == before


def test_a_mapped_or_pickled_model_infers_and_trains_alike(model, tmp_path):
    model.save(tmp_path / "model.w2v")
    copies = [w2v.load(tmp_path / "model.w2v", mmap="r"), pickle.loads(pickle.dumps(model))]
    for other in copies:
        assert np.array_equal(other.infer_vector(DOCUMENTS[0].words), model.infer_vector(DOCUMENTS[0].words))
        other.train(DOCUMENTS, total_examples=60, epochs=1)
    assert np.array_equal(copies[0].dv.vectors, copies[1].dv.vectors)
    assert not np.array_equal(copies[0].dv.vectors, model.dv.vectors)


def test_inference_follows_changes_to_the_model():
    model = Doc2Vec(DOCUMENTS, **SMALL)
    more = [TaggedDocument(["new", "words"] * 20, ["more"])]
    changes = [
        lambda: model.build_vocab(more, update=True),
        lambda: model.train(more, total_examples=1, epochs=5),
        lambda: np.multiply(model.syn1neg, 2, out=model.syn1neg),
        lambda: setattr(model, "window", "all"),
    ]
    words = ["new", "words", *on_topic(0, 1500, 0)]
    for change in changes:
        before = model.infer_vector(words, epochs=1)
        change()
        after = model.infer_vector(words, epochs=1)
        assert not np.array_equal(after, before)
        assert np.array_equal(after, pickle.loads(pickle.dumps(model)).infer_vector(words, epochs=1))


@pytest.mark.parametrize("dm", [0, 1])
def test_a_long_document_is_not_cut(dm):
    filler = ["filler"] * 12_000
    long_documents = [TaggedDocument(filler + on_topic(topic, 3000, 0), [100 + topic]) for topic in range(2)]
    model = Doc2Vec(DOCUMENTS + long_documents, dm=dm, **SMALL)
    for topic in range(2):
        for vector in model.dv[100 + topic], model.infer_vector(long_documents[topic].words):
            nearest, _ = model.dv.most_similar([vector], topn=1, restrict_vocab=60)[0]
            assert nearest % N_TOPICS == topic


def test_tags_of_any_type_keep_their_rows_through_saving():
    Review = namedtuple("Review", "stars words tags")
    tags = [["a", ("b", 1)], [np.int64(2), 2.5], "lone", [0, "a"], []]
    model = Doc2Vec([Review(5, DOCUMENTS[0].words, each) for each in tags], **SMALL)
    model = w2v.load(io.BytesIO(saved(model)))
    assert model.dv.index_to_key == [0, 1, 2, "a", ("b", 1), 2.5, "lone"]
    assert model.dv.expandos["doc_count"].tolist() == [1, 0, 1, 2, 1, 1, 1]
    assert model.dv.get_vecattr("a", "word_count") == 80
    assert np.array_equal(model["lone"], model.dv.vectors[6])


def test_integers_that_are_far_apart_take_a_row_each():
    model = Doc2Vec([TaggedDocument(["a", "b"], [tag]) for tag in (10**12, 7)], **SMALL)
    assert model.dv.index_to_key == [10**12, 7]


def test_resetting_from_another_model_gives_a_fresh_one():
    model = Doc2Vec(**SMALL, dm_concat=1)
    model.reset_from(Doc2Vec(DOCUMENTS, **SMALL))
    model.train(DOCUMENTS, total_examples=60, epochs=5)
    assert np.array_equal(model.dv.vectors, Doc2Vec(DOCUMENTS, **SMALL, dm_concat=1).dv.vectors)


def test_word2vecs_format_has_the_words_and_then_the_tags(tmp_path):
    model = Doc2Vec([TaggedDocument(["a", "a", word], ["all"]) for word in "bc"], **SMALL)
    model.save_word2vec_format(tmp_path / "both.vec", doctag_vec=True)
    written = w2v.load(tmp_path / "both.vec")
    assert written.index_to_key == [*model.wv.index_to_key, "*dt_all"]
    assert np.allclose(written["*dt_all"], model.dv["all"])


def test_new_tags_need_an_update():
    model = Doc2Vec(DOCUMENTS, dm=0, **SMALL)
    before = model.dv.vectors.copy()
    more = [TaggedDocument(on_topic(2, 40, 99), ["new"])]
    with pytest.warns(UnknownTagsWarning), pytest.warns(UserWarning, match="nothing was trained"):
        model.train(more, total_examples=1, epochs=1)
    model.build_vocab(more, update=True)
    model.train(more, total_examples=1, epochs=10)
    assert np.array_equal(model.dv.vectors[:60], before)
    assert model.dv.most_similar("new")[0][0] % N_TOPICS == 2


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_every_line_of_a_file_has_its_number(end, tmp_path):
    lists = [[], *(document.words for document in DOCUMENTS[:9]), [], [], DOCUMENTS[9].words]
    text = end.join(" ".join(words) or " " for words in lists).encode()
    (tmp_path / "a.txt").write_bytes(text)
    (tmp_path / "a.gz").write_bytes(gzip.compress(text))
    expected = Doc2Vec(lists, **SMALL)
    lines = TaggedLineDocument(tmp_path / "a.gz")
    assert list(lines) == [TaggedDocument(words, [number]) for number, words in enumerate(lists)]
    from_file = Doc2Vec(corpus_file=tmp_path / "a.txt", **SMALL)
    for model in from_file, Doc2Vec(lines, **SMALL), Doc2Vec(TaggedLineDocument(io.BytesIO(text)), **SMALL):
        assert np.array_equal(model.dv.vectors, expected.dv.vectors)
        assert model.corpus_count == len(lists)


def test_a_block_may_end_anywhere():
    text = b"a b\r\n\r\nc\n \nd e\n"
    for cut in range(len(text)):
        _, bounds = EveryLine(iter([text[:cut], text[cut:]]).__iter__, object).encode_documents(1)
        assert bounds.tolist() == [0, 2, 2, 3, 3, 5]


@pytest.mark.parametrize("dm", [0, 1])
def test_shuffled_documents_keep_their_tags(dm):
    documents = [TaggedDocument(on_topic(tag % N_TOPICS, 30 + tag, tag), [tag] * (1 + tag % 2)) for tag in range(40)]
    model = Doc2Vec(documents, dm=dm, shuffle=True, **SMALL | {"epochs": 20})
    assert all(model.dv.most_similar(tag, topn=1)[0][0] % N_TOPICS == tag % N_TOPICS for tag in range(40))


@pytest.mark.parametrize("variant", VARIANTS)
def test_several_workers_can_repeat_a_run(variant):
    documents = [TaggedDocument(words, [*tags, "all"]) for words, tags in make_documents(200, 400)]
    settings = SMALL | VARIANTS[variant] | {"workers": 3, "epochs": 1, "reproducible": True, "dm_tag_count": 2}
    assert saved(Doc2Vec(documents, **settings)) == saved(Doc2Vec(documents, **settings))


class Interrupt(CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if model.epochs_done == 3:
            raise KeyboardInterrupt


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    path = tmp_path / "checkpoint.w2v"
    with pytest.raises(KeyboardInterrupt):
        Doc2Vec(DOCUMENTS, checkpoint=path, callbacks=[Interrupt()], **SMALL)
    retagged = [TaggedDocument(words, [59 - number]) for words, (number,) in DOCUMENTS]
    with pytest.raises(ValueError, match="the corpus changed"):
        Doc2Vec(retagged, checkpoint=path, resume=True, **SMALL)
    resumed = Doc2Vec(DOCUMENTS, checkpoint=path, resume=True, **SMALL)
    assert np.array_equal(resumed.dv.vectors, Doc2Vec(DOCUMENTS, **SMALL).dv.vectors)


def test_held_out_text_needs_the_corpuss_tags():
    held_out = [TaggedDocument(on_topic(tag % N_TOPICS, 20, 100 + tag), [tag]) for tag in range(8)]
    model = Doc2Vec(DOCUMENTS, dm=0, validation=iter(held_out), **SMALL)
    assert model.held_out_loss(held_out) == model.history[-1]["validation_loss"] < model.history[0]["validation_loss"]
    for new in [held_out[0].words], [TaggedDocument(held_out[0].words, ["new"])]:
        with pytest.raises(ValueError, match="no vector for a new document"):
            model.held_out_loss(new)


def test_the_command_keeps_each_row_whole_and_saves_the_preparation(run, tmp_path):
    rows = [f"{' '.join(words[:20]).upper()}. {' '.join(words[20:]).title()}!\n" for words, _ in DOCUMENTS]
    (tmp_path / "a.csv").write_text("text\n" + "".join(rows))
    run("train", "a.csv", "-o", "a.w2v", "--model", "doc2vec", "--sample", 0, "--dim", 12)
    assert "leaves random" in run("train", "a.csv", "-o", "a.vec", "--model", "doc2vec", "--no-dbow-words", fails=True)
    model = w2v.load(tmp_path / "a.w2v")
    assert model.describe()["documents"] == 60
    assert np.array_equal(model.infer_vector(rows[1]), model.infer_vector(DOCUMENTS[1].words))
    assert np.array_equal(model.infer_vectors(tmp_path / "a.csv"), model.infer_vectors(DOCUMENTS))


def test_by_name_a_small_corpus_gets_pv_dbow_and_many_epochs(capsys):
    model = w2v.train(DOCUMENTS, "doc2vec", vector_size=12)
    assert (model.dbow, model.trains_words, len(model.history)) == (True, True, 40)
    assert "PV-DBOW for 40 epochs" in capsys.readouterr().err
    chosen = w2v.train(DOCUMENTS, "doc2vec", dm_mean=0, epochs=2)
    assert (chosen.dm, len(chosen.history)) == (True, 2)


def test_by_name_a_document_without_known_words_is_no_answer():
    unknown = [TaggedDocument(["once"], ["rare"]), TaggedDocument([], ["empty"])]
    model = w2v.train(unknown + DOCUMENTS, "doc2vec", vector_size=12, epochs=2)
    assert set(dict(w2v.Documents(model).similar_batch([0], 100)[0])) == set(range(1, 60))


def test_tagged_documents_have_their_phrases_joined():
    model = w2v.train([["new", "york", word] for word in on_topic(0, 200, 0)], "doc2vec", phrases={"threshold": 0.01})
    assert model.wv.preparation.phrases
    joined = model.wv.preparation.join(["new", "york"])
    assert joined == ["new_york"]
    model.build_vocab([TaggedDocument([], ["empty"]), TaggedDocument(["new", "york"], ["city"])], update=True)
    assert model.dv.get_vecattr("city", "word_count") == 1


@pytest.mark.parametrize("variant", VARIANTS)
def test_gensims_files_infer_and_train_on(variant, tmp_path):
    theirs = pytest.importorskip("gensim.models.doc2vec")
    documents = [*DOCUMENTS, TaggedDocument(on_topic(0, 40, 99), ["named"])]
    original = theirs.Doc2Vec(documents, **SMALL | {"epochs": 20}, **VARIANTS[variant])
    original.save(str(tmp_path / "model"), sep_limit=0)
    model = w2v.load(tmp_path / "model")
    assert str(model) == str(original)
    assert np.array_equal(model.dv[[3, "named"]], original.dv[[3, "named"]])
    words = on_topic(1, 40, 99)
    assert model.dv.cosine_similarities(model.infer_vector(words), [original.infer_vector(words)])[0] > 0.9
    model.train(documents, total_examples=61, epochs=1)
    assert topic_of(model, model.infer_vector(words)) == 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Doc2Vec([TaggedDocument("a text", [0])]), TypeError, "tokenise"),
        (lambda: Doc2Vec([TaggedDocument(["a"], [["b"]])]), TypeError, "document 1 has the tags"),
        (lambda: Doc2Vec([DOCUMENTS[0], ["a"]]), TypeError, "only some"),
        (lambda: Doc2Vec([["a"], DOCUMENTS[0]]), TypeError, "only some"),
        (lambda: Doc2Vec(DOCUMENTS, dm_concat=1, dm_tag_count=2), ValueError, "but one has 1"),
        (lambda: Doc2Vec(dm_concat=1, window="all"), SettingError, "window"),
        (lambda: Doc2Vec().infer_vector(["a"]), RuntimeError, "vocabulary is empty"),
        (lambda: Doc2Vec(DOCUMENTS, **SMALL).infer_vector("a text"), TypeError, "not a string"),
        (lambda: Doc2Vec(DOCUMENTS, **SMALL).infer_vector(["a"], epochs=-1), SettingError, "epochs"),
        (lambda: Doc2Vec(DOCUMENTS, **SMALL).quantize(retrain=DOCUMENTS), ValueError, "cannot retrain"),
        (lambda: w2v.train(DOCUMENTS, "doc2vec", mpi=True), SettingError, "mpi does not apply"),
        (lambda: w2v.train(DOCUMENTS, "doc2vec", dm=1, dbow_words=1), SettingError, "needs PV-DBOW"),
        (lambda: w2v.train(DOCUMENTS, "doc2vec", dm=0, dm_concat=1), SettingError, "does not apply to PV-DBOW"),
    ],
)
def test_what_cannot_work_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_new_documents_without_tags_do_not_overwrite_old_ones():
    model = Doc2Vec([document.words for document in DOCUMENTS], **SMALL)
    before = saved(model)
    with pytest.raises(ValueError, match="a number from 60"):
        model.build_vocab([["new", "words"]], update=True)
    assert saved(model) == before


def test_rows_that_fill_gaps_are_no_documents():
    model = Doc2Vec([TaggedDocument(DOCUMENTS[0].words, [tag]) for tag in (3, 9, "last")], **SMALL)
    assert model.describe()["documents"] == 3
    assert {tag for tag, _ in w2v.Documents(model).similar(3)} == {9, "last"}


def test_untrained_words_answer_nothing(tmp_path):
    model = Doc2Vec(DOCUMENTS, dm=0, **SMALL)
    model.save(tmp_path / "model.w2v")
    with pytest.raises(ValueError, match="not trained its words"):
        load_vectors(tmp_path / "model.w2v")
    with pytest.raises(ValueError, match="not trained its words"):
        w2v.Documents(model, [DOCUMENTS[0].words], weighting="sif")


def test_uuid_tags_are_saved():
    tag = uuid.UUID(int=7)
    model = Doc2Vec([TaggedDocument(DOCUMENTS[0].words, [tag])], **SMALL)
    assert Doc2Vec.load(io.BytesIO(saved(model))).dv.index_to_key == [tag]


def test_one_document_is_not_taken_for_a_batch(model):
    with pytest.raises(TypeError, match="not the string"):
        model.infer_vectors(DOCUMENTS[0].words)


def test_gensims_uncounted_tags_stay_documents_after_an_update(tmp_path):
    theirs = pytest.importorskip("gensim.models.doc2vec")
    theirs.Doc2Vec(DOCUMENTS[:5], **SMALL).save(str(tmp_path / "model"))
    model = Doc2Vec.load(tmp_path / "model")
    model.build_vocab([DOCUMENTS[7]], update=True)
    assert w2v.Documents(model).dv.index_to_key == [0, 1, 2, 3, 4, 7]


UNTAGGED = [on_topic(number % N_TOPICS, 30 + number, number) for number in range(12)]
OF_ONE_LENGTH = [document.words for document in DOCUMENTS[:12]]


@pytest.mark.parametrize(
    ("own", "others"),
    [
        (UNTAGGED, [on_topic(1, 25, 99)]),
        (UNTAGGED, UNTAGGED[::-1]),
        (OF_ONE_LENGTH, [document.words for document in DOCUMENTS[12:24]]),
        (DOCUMENTS, UNTAGGED),
    ],
)
def test_other_documents_without_tags_do_not_take_the_rows_of_the_first(own, others):
    model = Doc2Vec.load(io.BytesIO(saved(Doc2Vec(own, **SMALL))))
    before = model.dv.vectors.copy()
    with pytest.raises(ValueError, match="numbered from 0"):
        model.train(others, total_examples=len(others), epochs=1)
    np.testing.assert_array_equal(model.dv.vectors, before)
    assert model.epochs == SMALL["epochs"]


@pytest.mark.parametrize("own", [UNTAGGED, OF_ONE_LENGTH])
def test_its_own_documents_without_tags_train_a_model_further(own, tmp_path):
    (tmp_path / "own.txt").write_text("".join(" ".join(words) + "\n" for words in own))
    model = Doc2Vec(own, **SMALL)
    for again in [own, own[:3], iter(own), TaggedLineDocument(tmp_path / "own.txt")]:
        before = model.dv[0].copy()
        model.train(again, total_examples=len(own), epochs=1)
        assert not np.array_equal(model.dv[0], before)
    model.learn(own[::-1])
