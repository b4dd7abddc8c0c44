"""The names that programs import from `fasttext.FastText`."""

from w2v.fasttext import binding as fasttext
from w2v.fasttext.arguments import UNSUPERVISED, loss_name, model_name
from w2v.fasttext.model import BOW, EOS, EOW, _FastText, _Meter, load_model
from w2v.fasttext.tokens import tokenize
from w2v.fasttext.training import cbow, skipgram, supervised, train_supervised, train_unsupervised

unsupervised_default = {name: value for name, value in UNSUPERVISED.items() if name != "input"}

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "_FastText",
    "_Meter",
    "cbow",
    "fasttext",
    "load_model",
    "loss_name",
    "model_name",
    "skipgram",
    "supervised",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
    "unsupervised_default",
]
