"""The `fasttext` package's interface: `import w2v.fasttext as fasttext`."""

from w2v.fasttext import FastText, util
from w2v.fasttext.model import BOW, EOS, EOW, load_model
from w2v.fasttext.tokens import tokenize
from w2v.fasttext.training import cbow, skipgram, supervised, train_supervised, train_unsupervised

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "FastText",
    "cbow",
    "load_model",
    "skipgram",
    "supervised",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
    "util",
]
