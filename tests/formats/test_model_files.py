"""The .w2v file, pickles, and the model files of gensim and fastText."""

import copy
import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v import FastText, FrozenPhrases, KeyedVectors, Phrases, Word2Vec
from w2v.files import FormatError
from w2v.models.fasttext import load_facebook_model, save_facebook_model

DATA = Path(__file__).parents[1] / "data"
SMALL = {"vector_size": 12, "workers": 1, "epochs": 2, "hs": 1}


@pytest.fixture(params=[Word2Vec, FastText])
def model(request, sentences):
    return request.param(sentences, **SMALL)


def trained_on(model, sentences):
    model.build_vocab([["newword", "other"]] * 5, update=True)
    model.train(sentences, total_examples=1, epochs=1)
    return model.wv.vectors.tobytes() + model.syn1.tobytes() + model.syn1neg.tobytes()


@pytest.mark.parametrize(("name", "mmap"), [("a.w2v", None), ("a.w2v", "r"), ("a.w2v.gz", None), ("A.W2V.GZ", None)])
def test_a_saved_model_trains_on_as_if_it_never_was(model, name, mmap, sentences, tmp_path):
    model.save(tmp_path / name)
    content = (tmp_path / name).read_bytes()
    loaded = w2v.load(tmp_path / name, mmap)
    assert type(loaded) is type(model)
    assert loaded.to_fields().keys() == model.to_fields().keys()
    assert isinstance(loaded.wv.vectors, np.memmap) == bool(mmap)
    for one in model, loaded:
        one.train(sentences, total_examples=1, epochs=1)
    assert trained_on(loaded, sentences) == trained_on(model, sentences)
    assert (tmp_path / name).read_bytes() == content


def test_pickling_and_copying(model, sentences):
    model.build_vocab(iter(sentences))
    copies = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    assert len({trained_on(one, sentences) for one in [model, *copies]}) == 1


def test_saving_over_a_mapped_file(model, tmp_path):
    model.save(tmp_path / "a")
    mapped = w2v.load(tmp_path / "a", mmap="r")
    mapped.wv.save(tmp_path / "a")
    assert np.array_equal(mapped.wv.vectors, KeyedVectors.load(tmp_path / "a").vectors)
    with pytest.raises(FormatError, match="not a whole model"):
        Word2Vec.load(tmp_path / "a")


def test_it_is_a_safetensors_file_without_the_unused_buckets(tmp_path):
    model = FastText([["two", "words"]], min_count=1, sample=0)
    model.save(tmp_path / "a.w2v")
    assert np.array_equal(safetensors.numpy.load_file(tmp_path / "a.w2v")["wv.vectors"], model.wv.vectors)
    assert (tmp_path / "a.w2v").stat().st_size < 20_000
    assert np.array_equal(w2v.load(tmp_path / "a.w2v").wv["unseen"], model.wv["unseen"])


def test_any_plain_key_and_attribute_comes_back():
    keys = ["a b\n\0", "\ud800", 7, 2**70, (1, ("x", 2.5)), b"\xff", frozenset([1, 2]), None, "$array"]
    vectors = KeyedVectors.from_arrays(keys, np.eye(9, dtype="f2"))
    stream = io.BytesIO()
    vectors.set_vecattr(7, "note", "seven")
    vectors.mine = {"$dict": {1: [np.float32(0.5), {2}]}}
    vectors.save(stream)
    loaded = KeyedVectors.load(io.BytesIO(stream.getvalue()))
    assert (loaded.key_to_index, loaded.mine) == (vectors.key_to_index, vectors.mine)
    assert (loaded.get_vecattr(7, "note"), loaded.vectors.dtype) == ("seven", np.float16)
    vectors.mine = print
    with pytest.raises(TypeError, match=r"cannot save mine.*ignore="):
        vectors.save(stream)
    vectors.save(stream, ignore=["mine"])


def test_a_subclass_loads_as_itself(sentences, tmp_path):
    class Mine(Word2Vec):
        pass

    Mine(sentences, **SMALL).save(tmp_path / "a")
    assert (type(Mine.load(tmp_path / "a")), type(w2v.load(tmp_path / "a"))) == (Mine, Word2Vec)


def test_files_of_version_1_still_open():
    """These files were written by the first release and must never be made again."""
    expected = w2v.load(DATA / "version1-expected.vec")
    model, subwords, vectors = (w2v.load(DATA / f"version1-{name}.w2v") for name in ("word2vec", "fasttext", "vectors"))
    assert (model.window, model.hs, model.epochs_done, model.wv.get_vecattr("york", "count")) == (2, 1, 5, 4)
    assert np.array_equal(model.wv["york"], expected["york"])
    assert np.array_equal(vectors["york"], expected["york"])
    np.testing.assert_allclose(subwords.wv["yorkshire"], expected["yorkshire"], atol=1e-7)
    for one in model, subwords:
        assert one.train([["new", "york"]], total_examples=1, epochs=1) == (2, 2)
    for name in "phrases", "frozen":
        assert w2v.load(DATA / f"version1-{name}.w2v")[["new", "york", "car"]] == ["new_york", "car"]


def test_the_other_kinds_of_version_1_still_open():
    """These too must never be made again."""

    def opened(name):
        return w2v.load(DATA / f"version1-{name}.w2v")

    assert opened("classifier").predict(["new york", "red car"]).tolist() == ["city", "thing"]
    assert opened("lsa").fold_in(["The CARS!"])[0] == pytest.approx(opened("lsa").dv[2], abs=1e-6)
    assert list(opened("corpus"))[:2] == [["new", "york"], ["red", "car"]]
    assert opened("brown").paths["new"] == opened("brown").paths["red"] != opened("brown").paths["car"]
    assert opened("pairs").output_vectors.index_to_key == ["car", "york"]
    assert opened("index").most_similar(opened("glove").wv["car"], 1)[0][0] == "car"
    assert opened("checkpoint").checkpoint_state["finished"]


def test_files_with_phrases_in_a_preparation_still_open():
    """These too must never be made again."""
    model = w2v.load(DATA / "version1-joined-phrases.w2v")
    assert model.wv.preparation("In New York.") == ["in", "new_york"]
    assert np.array_equal(model.wv["New York"], model.wv["new_york"])

    classifier = w2v.load(DATA / "version1-prepared-classifier.w2v")
    assert classifier.preparation("In New York.") == ["in", "new_york"]
    assert classifier.predict(["NEW YORK!", "RED CAR!"]).tolist() == ["city", "thing"]


def test_a_later_version_is_refused(tmp_path):
    (tmp_path / "a").write_bytes((DATA / "version1-vectors.w2v").read_bytes().replace(b'"w2v":"1"', b'"w2v":"9"'))
    with pytest.raises(FormatError, match=r"version 9.*upgrade"):
        w2v.load(tmp_path / "a")


@pytest.fixture(scope="module")
def gensim():
    return pytest.importorskip("gensim")


@pytest.fixture(scope="module")
def datapath():
    """A function that finds one of the files that come with gensim."""
    return pytest.importorskip("gensim.test.utils").datapath


@pytest.fixture(scope="module")
def small_files(gensim, datapath):
    model = load_facebook_model(datapath("toy-model.bin"))
    theirs = gensim.models.Word2Vec([["a", "b"]], min_count=1, vector_size=2, hs=1)
    stream = io.BytesIO()
    save_facebook_model(model, stream)
    return [(DATA / "version1-fasttext.w2v").read_bytes(), stream.getvalue(), pickle.dumps(theirs)]


@given(st.integers(0, 2), st.data())
def test_a_damaged_model_is_read_or_refused(small_files, kind, data):
    content = bytearray(small_files[kind])
    with pytest.raises(FormatError):
        Word2Vec.load(io.BytesIO(content[: data.draw(st.integers(0, len(content) - 1))]))
    content[data.draw(st.integers(0, min(len(content), 1500) - 1))] = data.draw(st.integers(0, 255))
    try:
        loaded = Word2Vec.load(io.BytesIO(content))
    except FormatError as error:
        assert "the stream" in str(error)
    else:
        assert len(loaded.wv.vectors) == len(loaded.wv)


@pytest.mark.parametrize(("name", "limit", "mmap"), [("a.model", 10**9, None), ("a.model", 0, "r"), ("a.gz", 0, None)])
@pytest.mark.parametrize("kind", ["Word2Vec", "FastText"])
def test_models_saved_by_gensim(kind, name, limit, mmap, gensim, sentences, tmp_path):
    extra = {"bucket": 300} if kind == "FastText" else {}
    theirs = getattr(gensim.models, kind)(sentences[:400], window=3, **SMALL, **extra)
    theirs.save(str(tmp_path / name), sep_limit=limit)
    theirs.wv.save(str(tmp_path / f"kv-{name}"), sep_limit=limit)

    ours = w2v.load(tmp_path / name, mmap)
    vectors = KeyedVectors.load(tmp_path / f"kv-{name}", mmap)

    assert (type(ours).__name__, ours.window, ours.corpus_count) == (kind, 3, 400)
    assert np.array_equal(ours.syn1neg, theirs.syn1neg)
    words = list(theirs.wv.index_to_key)
    if kind == "FastText":
        words.append("unseen")
    for wv in ours.wv, vectors:
        assert wv.key_to_index == theirs.wv.key_to_index
        np.testing.assert_allclose(wv[words], theirs.wv[words], atol=1e-6 if extra else 0)
    for word in theirs.wv.index_to_key:
        link = ours.tree[ours.wv.get_index(word)]
        path = []
        while link >= 0:
            path.insert(0, (1 - link % 2, ours.syn1[link // 2].tolist()))
            link = ours.tree[len(ours.wv) + link // 2]
        code, point = (theirs.wv.get_vecattr(word, attr) for attr in ("code", "point"))
        assert path == list(zip(code, theirs.syn1[point].tolist(), strict=True))
    trained_on(ours, sentences)
    ours.save(tmp_path / "again.w2v")


def test_gensim_models_open_without_gensim(gensim, sentences, tmp_path):
    gensim.models.Word2Vec(sentences[:400], **SMALL).save(str(tmp_path / "a.model"))
    code = "import sys; sys.modules['gensim'] = None; import w2v; print(w2v.load(sys.argv[1]).vector_size)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.model"]).strip() == b"12"


def test_a_missing_side_file_is_named(gensim, sentences, tmp_path):
    gensim.models.Word2Vec(sentences[:400], **SMALL).save(str(tmp_path / "a"), sep_limit=0)
    os.remove(tmp_path / "a.wv.vectors.npy")
    with pytest.raises(FormatError, match=r"a\.wv\.vectors\.npy is missing"):
        w2v.load(tmp_path / "a")


def test_other_pickled_classes_are_refused_by_name(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "a").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(FormatError, match=r"\.mkdir, which is not part"):
        w2v.load(tmp_path / "a")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("frozen", [False, True])
def test_phrases_saved_by_gensim(frozen, gensim, sentences, tmp_path):
    theirs = gensim.models.Phrases(sentences, 3, 0.35, scoring="npmi", connector_words=frozenset(sentences[0][:2]))
    theirs = theirs.freeze() if frozen else theirs
    theirs.save(str(tmp_path / "a"))
    ours = (FrozenPhrases if frozen else Phrases).load(tmp_path / "a")
    assert list(ours[sentences]) == list(theirs[sentences]) != sentences


@pytest.mark.parametrize("name", ["lee_fasttext.bin", "lee_fasttext_new.bin", "crime-and-punishment.bin"])
def test_fasttexts_own_files(name, gensim, datapath):
    ours = w2v.load(datapath(name)).wv
    theirs = gensim.models.fasttext.load_facebook_vectors(datapath(name))
    words = [word for word in theirs.index_to_key if word != "</s>"] + ["unseen", "паровоз"]
    np.testing.assert_allclose(ours[words], theirs[words], atol=1e-5)


def test_gensim_reads_our_fasttext_file(gensim, sentences, tmp_path):
    model = FastText(sentences, bucket=20_000, **SMALL)
    save_facebook_model(model, tmp_path / "a.bin")
    words = [*model.wv.index_to_key, "unseen"]
    theirs = gensim.models.fasttext.load_facebook_vectors(str(tmp_path / "a.bin"))
    ours = w2v.load(tmp_path / "a.bin")
    np.testing.assert_allclose(theirs[words], model.wv[words], atol=1e-6)
    assert np.array_equal(ours.syn1, model.syn1)
    assert np.array_equal(ours.tree, model.tree)


def test_an_old_classifier_opens(datapath):
    model = w2v.load(datapath("pang_lee_polarity_fasttext.bin"))
    assert model.classes_.tolist() == ["neg", "pos"]
    assert model.predict_proba(["a fine film"]).sum() == pytest.approx(1)
