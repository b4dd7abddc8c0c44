"""The names that programs import from `fasttext.FastText`."""

from w2v.fasttext import binding as fasttext
from w2v.fasttext.arguments import MODEL_ATTRIBUTES, SETTINGS, Args, loss_name, model_name, values_of
from w2v.fasttext.meters import Meter
from w2v.fasttext.model import FastTextModel, load_model
from w2v.fasttext.tokens import BOW, EOS, EOW, tokenize
from w2v.fasttext.training import cbow, skipgram, supervised, train_supervised, train_unsupervised

_FastText = FastTextModel
_Meter = Meter

unsupervised_default = {name: value for name, value in values_of(Args()).items() if name in MODEL_ATTRIBUTES}
unsupervised_default.update({name: setting.default for name, setting in SETTINGS.items()}, model="skipgram")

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
