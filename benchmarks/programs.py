"""The peers' sides of a race, and w2v's on token lists: programs.py NAME CORPUS OUT SETTINGS_AS_JSON"""

import json
import sys


def gensim_file(corpus, out, settings):
    from gensim.models import Word2Vec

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
    layout = " %.5g" * model.get_dimension()  # as fastText's own program writes them
    with open(out, "w", encoding="utf-8") as file:
        print(len(model.words), model.get_dimension(), file=file)
        for word in model.words:
            print(word + layout % tuple(model[word].tolist()), file=file)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2], sys.argv[3], json.loads(sys.argv[4]))
