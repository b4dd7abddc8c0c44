"""Small corpora, and ways to run the command and each build of the kernels."""

import math
import os
import sys

import numpy as np
import pytest
from hypothesis import settings

from w2v import kernels
from w2v.cli import main
from w2v.downloads import CACHE_VARIABLE, MIRROR_VARIABLE
from w2v.patching.environment import PATCH_VARIABLE
from w2v.training.sharing import TOKENS_PER_THREAD

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def never_patched():
    """Under the patch, a comparison with gensim or fastText would compare w2v with itself."""
    if PATCH_VARIABLE in os.environ:
        pytest.exit("the tests must not run under `w2v run`, and may call w2v.patch() only in a process of its own", 1)


@pytest.fixture(autouse=True, scope="session")
def no_downloads(tmp_path_factory):
    """A test that downloads brings its own server. None reaches the network or the user's caches."""
    with pytest.MonkeyPatch.context() as variables:
        variables.setenv(MIRROR_VARIABLE, "offline://tests")
        variables.setenv(CACHE_VARIABLE, str(tmp_path_factory.mktemp("cache")))
        variables.setenv("GENSIM_DATA_DIR", str(tmp_path_factory.mktemp("gensim-data")))
        yield


def topic_of(word):
    return word[0]


@pytest.fixture(params=kernels.available_builds())
def build(request, monkeypatch):
    """Each kernel build that this CPU can run, made the one in use."""
    monkeypatch.setattr(kernels, "build", kernels.load(request.param))
    return kernels.build


@pytest.fixture(scope="session")
def sentences():
    """Each sentence draws on one of eight topics of twelve words. A word's first letter names its topic."""
    rng = np.random.default_rng(0)

    def new_word(first_letter):
        return first_letter + "".join(rng.choice(list("klmnopqrstuvwxyz"), 5))

    def new_sentence():
        topic = topics[rng.integers(len(topics))]
        length = rng.integers(3, 15)
        return rng.choice(topic, length).tolist()

    topics = [[new_word(letter) for _ in range(12)] for letter in "abcdefgh"]
    return [new_sentence() for _ in range(3000)]


@pytest.fixture(scope="session")
def corpus_for(sentences):
    """A function that repeats the sentences until training starts a given number of workers."""
    tokens = sum(map(len, sentences))

    def repeated_sentences(workers):
        copies = math.ceil(workers * TOKENS_PER_THREAD / tokens)
        return sentences * copies

    return repeated_sentences


@pytest.fixture(scope="session")
def text_file(sentences, tmp_path_factory):
    """The sentences, one on each line."""
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return path


@pytest.fixture(scope="session")
def purity():
    """A function that says what fraction of each word's nearest neighbours are of its topic."""

    def fraction_in_the_same_topic(wv, topic=topic_of):
        same_topic = []
        for word in wv.index_to_key:
            for neighbour, _ in wv.most_similar(word, topn=5):
                same_topic.append(topic(neighbour) == topic(word))
        return np.mean(same_topic)

    return fraction_in_the_same_topic


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """A function that runs the command in an empty folder, and returns all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("w2v.cli.signals.stop_promptly", lambda: None)

    def run_command(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["w2v", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        printed = capsys.readouterr()
        failed = bool(exit_.value.code)
        assert failed == fails, printed.err
        return printed.out + printed.err

    return run_command


@pytest.fixture(scope="session")
def labelled(sentences):
    """Texts with a little noise from other topics, and each one's topic."""
    texts = []
    topics = []
    for words, other_sentence in zip(sentences, reversed(sentences), strict=True):
        stray_word = other_sentence[0]
        texts.append(" ".join([*words, stray_word]))
        topics.append(topic_of(words[0]))
    return texts, topics


@pytest.fixture(scope="session")
def labelled_file(labelled, tmp_path_factory):
    """Every fifth line has a second label."""
    path = tmp_path_factory.mktemp("labelled") / "train.txt"
    lines = []
    for number, (text, label) in enumerate(zip(*labelled, strict=True)):
        second_label = "__label__né " if number % 5 == 0 else ""
        lines.append(f"__label__{label} {second_label}{text} w{number % 300}\n")
    path.write_text("".join(lines), "utf-8")
    return path
