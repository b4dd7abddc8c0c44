"""What holds for every model. A new model needs only a line in `CASES`."""

import copy
import inspect
import io
import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest

import w2v
from w2v.models import Model
from w2v.settings import SettingError

SMALL = {"vector_size": 12, "workers": 1}
BRIEF = SMALL | {"epochs": 2}
WINDOWS = BRIEF | {"sample": 0}


@dataclass(frozen=True)
class Case:
    kind: type[Model]
    settings: dict = field(default_factory=dict)
    reads: str = "sentences"

    def new(self, **changes):
        return self.kind(**self.settings | changes)


CASES = {
    "cbow": Case(w2v.Word2Vec, WINDOWS),
    "skip-gram with both losses": Case(w2v.Word2Vec, WINDOWS | {"sg": 1, "hs": 1}),
    "structured": Case(w2v.Word2Vec, WINDOWS | {"sg": 1, "structured": True, "window": 2}),
    "position weights": Case(w2v.Word2Vec, WINDOWS | {"position_weights": True}),
    "subwords": Case(w2v.FastText, WINDOWS | {"bucket": 2000}),
    "pv-dm": Case(w2v.Doc2Vec, WINDOWS),
    "pv-dbow with words": Case(w2v.Doc2Vec, WINDOWS | {"dm": 0, "dbow_words": 1, "hs": 1}),
    "pairs": Case(w2v.PairModel, BRIEF, reads="pairs"),
    "dependency": Case(w2v.DependencyModel, BRIEF, reads="parses"),
    "glove": Case(w2v.GloVe, BRIEF),
    "ppmi-svd": Case(w2v.PpmiSvd, SMALL),
    "lsa": Case(w2v.LSA, SMALL),
    "brown": Case(w2v.Brown, SMALL | {"clusters": 8}),
    "random": Case(w2v.RandomVectors, SMALL),
    "one-hot": Case(w2v.OneHot, {"workers": 1}),
    "classifier": Case(w2v.Classifier, {"dim": 12, "threads": 1, "epochs": 2}, reads="labels"),
}
NEEDS_A_DOWNLOAD = {w2v.ContextualAverage}


def as_line(words, reads):
    if reads == "pairs":
        return f"{words[0]} {words[1]}\n"
    if reads == "labels":
        return f"__label__{words[0][0]} {' '.join(words)}\n"
    if reads == "parses":
        chain = [f"{head + 1}\t{word}\t_\t_\t_\t_\t{head}\tdep\t_\t_\n" for head, word in enumerate(words[:3])]
        return "".join(chain) + "\n"
    return " ".join(words) + "\n"


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(scope="module")
def corpus(case, sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("contract") / "corpus.txt"
    path.write_text("".join(as_line(words, case.reads) for words in sentences[:600]))
    return path


@pytest.fixture(scope="module")
def model(case, corpus):
    """Shared, so no test may change it."""
    model = case.new()
    model.learn(corpus)
    return model


def saved(model):
    stream = io.BytesIO()
    model.save(stream)
    return stream.getvalue()


def assert_same_model(model, other):
    word = model.wv.index_to_key[1]
    assert type(other) is type(model)
    assert other.wv.index_to_key == model.wv.index_to_key
    assert np.array_equal(other.wv.vectors, model.wv.vectors)
    assert other.wv.similarity(word, word) == pytest.approx(model.wv.similarity(word, word))
    assert other.settings() == model.settings()
    assert other.history == model.history
    assert other.report() == model.report()
    assert other.describe() == model.describe()


def test_every_model_has_a_case():
    exported = [getattr(w2v.models, name) for name in w2v.models.__all__]
    kinds = {kind for kind in exported if inspect.isclass(kind) and issubclass(kind, Model)}
    assert kinds - {Model} - NEEDS_A_DOWNLOAD == {case.kind for case in CASES.values()}


def test_each_word_has_a_finite_vector_and_a_count(model):
    wv = model.wv
    assert wv.vectors.shape == (len(wv), wv.vector_size)
    assert wv.vectors.dtype == np.float32
    assert np.isfinite(wv.vectors).all()
    assert len(wv) > 20
    assert all(wv.get_vecattr(word, "count") > 0 for word in wv.index_to_key)


def test_neighbours_are_the_other_words_by_cosine(model):
    word = model.wv.index_to_key[1]
    neighbours = model.wv.most_similar(word, topn=5)
    cosines = [cosine for _, cosine in neighbours]
    assert word not in dict(neighbours)
    assert cosines == sorted(cosines, reverse=True)
    assert cosines == pytest.approx([model.wv.similarity(word, other) for other, _ in neighbours], abs=1e-5)


def test_a_model_says_what_it_is(case, model):
    assert model.settings().items() >= case.settings.items()
    assert model.settings().keys() <= model.argument_names()
    assert model.report().size >= 600
    assert model.report().epochs == len(model.history) == case.settings.get("epochs", 0)
    assert model.describe()["kind"] == case.kind.__name__
    assert model.describe()["vectors"] == len(model.wv)
    assert case.kind.__name__ in repr(model)


def test_the_same_settings_and_seed_give_the_same_bytes(case, model, corpus):
    reports = []
    again = case.kind(**case.new().settings())
    again.learn(corpus, lambda epochs_done, _: reports.append(epochs_done))
    assert np.array_equal(again.wv.vectors, model.wv.vectors)
    assert saved(again) == saved(model)
    assert reports == sorted(reports)
    assert reports or not model.history


def test_learning_again_starts_afresh(model, corpus):
    again = copy.deepcopy(model)
    again.learn(corpus)
    assert_same_model(model, again)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saving_and_loading(model, mmap, tmp_path):
    path = tmp_path / "model.w2v"
    model.save(path)
    assert_same_model(model, w2v.load(path, mmap=mmap))
    loaded = type(model).load(path, mmap=mmap)
    assert_same_model(model, loaded)
    assert saved(loaded) == path.read_bytes()


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))], ids=["copy", "pickle"]
)
def test_a_copy_is_equal_and_independent(model, duplicate):
    before = saved(model)
    other = duplicate(model)
    assert_same_model(model, other)
    assert not np.shares_memory(other.wv.vectors, model.wv.vectors)
    other.history.append({"epoch": 99, "loss": None})
    assert saved(model) == before


def test_a_model_that_has_not_learnt_can_be_pickled_and_then_learn(case, model, corpus):
    other = pickle.loads(pickle.dumps(case.new()))
    assert other.describe()["kind"] == case.kind.__name__
    other.learn(corpus)
    assert_same_model(model, other)


def test_a_corpus_that_cannot_be_learnt_from_changes_nothing(model, tmp_path):
    other = copy.deepcopy(model)
    (tmp_path / "empty.txt").touch()
    with pytest.raises(ValueError, match=r"empty|no |two labels"):
        other.learn(tmp_path / "empty.txt")
    with pytest.raises(OSError, match=r"missing\.txt"):
        other.learn(tmp_path / "missing.txt")
    with pytest.raises(TypeError):
        other.learn(42)
    assert saved(other) == saved(model)


@pytest.mark.parametrize(("name", "value"), [("min_count", -1), ("seed", "one")])
def test_a_bad_setting_is_refused_by_name(case, corpus, name, value):
    with pytest.raises(SettingError, match=name):
        case.new(**{name: value}).learn(corpus)


def test_an_unknown_setting_is_refused_by_name(case):
    with pytest.raises(TypeError, match="colour"):
        case.new(colour="red")
