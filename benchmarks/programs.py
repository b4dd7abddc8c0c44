"""The peers' sides of a race, and w2v's on token lists: programs.py NAME CORPUS OUT SETTINGS_AS_JSON"""

import json
import sys
from collections import Counter
from itertools import chain


def gensim_file(corpus, out, settings):
    from gensim.models import Word2Vec

    settings.pop("auto", None)
    Word2Vec(corpus_file=corpus, **settings).wv.save_word2vec_format(out)


def from_lists(word2vec, corpus, out, settings):
    with open(corpus, encoding="utf-8") as lines:
        sentences = [line.split() for line in lines]
    word2vec(sentences, **settings).wv.save_word2vec_format(out)


def gensim_lists(*arguments):
    from gensim.models import Word2Vec

    from_lists(Word2Vec, *arguments)


def w2v_lists(*arguments):
    from w2v import Word2Vec

    from_lists(Word2Vec, *arguments)


def fasttext_file(corpus, out, settings):
    import fasttext

    names = {"vector_size": "dim", "window": "ws", "negative": "neg", "epochs": "epoch", "alpha": "lr", "sample": "t"}
    options = {theirs: settings[ours] for ours, theirs in names.items()}
    model = fasttext.train_unsupervised(corpus, "skipgram", thread=settings["workers"], verbose=0, **options)
    write(out, model.words, model.get_word_vector, model.words)


def glove_file(corpus, out, _settings):
    from glove import Corpus, Glove

    def sentences():
        with open(corpus, encoding="utf-8") as lines:
            yield from map(str.split, lines)

    words = [word for word, count in Counter(chain.from_iterable(sentences())).most_common() if count >= 5]
    counts, model = Corpus({word: i for i, word in enumerate(words)}), Glove(100, 0.05, max_count=10)
    counts.fit(sentences(), window=15, ignore_missing=True)
    model.fit(counts.matrix, epochs=15, no_threads=2)
    write(out, words, model.word_vectors.__getitem__, range(len(words)))


def write(out, words, vector_of, keys):
    """As fastText's own program writes them."""
    dim = len(vector_of(keys[0]))
    with open(out, "w", encoding="utf-8") as file:
        print(len(words), dim, file=file)
        for i, word in enumerate(words):
            print(word + " %.5g" * dim % tuple(vector_of(keys[i]).tolist()), file=file)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2], sys.argv[3], json.loads(sys.argv[4]))
