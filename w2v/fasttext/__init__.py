"""The `fasttext` package's interface: `import w2v.fasttext as fasttext`."""

from w2v.fasttext import FastText, util
from w2v.fasttext.model import FastTextModel, load_model
from w2v.fasttext.tokens import BOW, EOS, EOW, tokenize
from w2v.fasttext.training import cbow, skipgram, supervised, train_supervised, train_unsupervised

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "FastText",
    "FastTextModel",
    "cbow",
    "load_model",
    "skipgram",
    "supervised",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
    "util",
]
