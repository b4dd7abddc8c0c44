"""Small corpora, and ways to run the command and each build of the kernels."""

import sys

import numpy as np
import pytest
from hypothesis import settings

from w2v import kernels
from w2v.cli import main

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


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
def text_file(sentences, tmp_path_factory):
    """The sentences, one on each line."""
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return path


@pytest.fixture(scope="session")
def purity():
    """A function that says what fraction of each word's nearest neighbours are of its topic."""

    def fraction_in_the_same_topic(wv, topic=lambda word: word[0]):
        same_topic = []
        for word in wv.index_to_key:
            same_topic += [topic(other) == topic(word) for other, _ in wv.most_similar(word, topn=5)]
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
        assert bool(exit_.value.code) == fails, printed.err
        return printed.out + printed.err

    return run_command


@pytest.fixture(scope="session")
def labelled(sentences):
    """Texts with a little noise from other topics, and each one's topic."""
    texts = [" ".join([*words, other[0]]) for words, other in zip(sentences, reversed(sentences), strict=True)]
    topics = [words[0][0] for words in sentences]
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
