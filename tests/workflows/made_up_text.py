"""Text in which it is known what every word means."""

import numpy as np

N_TOPICS = 8
TOPIC_WORDS = 25
SENTENCE_WORDS = 10
FUNCTION_WORDS = ["the", "and", "of"]
QUICK = {"model": "skipgram", "vector_size": 16, "epochs": 2, "sample": 0, "workers": 1, "verbose": False}


def word_of(topic, number):
    return "abcdefgh"[topic] + "abcdefghijklmnopqrstuvwxyz"[number] + "ing"


WORDS = np.array([[word_of(topic, number) for number in range(TOPIC_WORDS)] for topic in range(N_TOPICS)])


def made_up(seed, n_sentences=2000, topic_shares=None):
    """Each sentence has one function word, and otherwise the words of one topic, which their first letter names."""
    rng = np.random.default_rng(seed)
    topics = rng.choice(N_TOPICS, n_sentences, p=topic_shares)
    sentences = WORDS[topics[:, None], rng.integers(TOPIC_WORDS, size=(n_sentences, SENTENCE_WORDS))].tolist()
    for sentence in sentences:
        sentence.insert(rng.integers(SENTENCE_WORDS), FUNCTION_WORDS[rng.integers(len(FUNCTION_WORDS))])
    return sentences


def with_names(sentences, book):
    """Each two neighbouring sentences share a name that occurs nowhere else, as the lines of real prose do."""
    return [[*sentence, f"name{book}x{number // 2}"] for number, sentence in enumerate(sentences)]


def shuffled(sentences):
    return [sentences[place] for place in np.random.default_rng(0).permutation(len(sentences))]


def renamed(sentences, names):
    return [[names.get(word, word) for word in sentence] for sentence in sentences]


def with_swap(sentences):
    """`aaing` and `baing` trade places."""
    return renamed(sentences, {"aaing": "baing", "baing": "aaing"})


def as_lines(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def as_prose(sentences):
    return "".join(" ".join(sentence).capitalize() + ".\n" for sentence in sentences)
