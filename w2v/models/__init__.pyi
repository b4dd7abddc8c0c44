# What __init__.py imports on first use.
from w2v.corpus.text_files import TextFiles
from w2v.models import callbacks
from w2v.models.base import Model
from w2v.models.baselines import OneHot, RandomVectors
from w2v.models.brown import Brown
from w2v.models.classifier.classifier import Classifier
from w2v.models.contextual_average import ContextualAverage
from w2v.models.doc2vec import Doc2Vec, TaggedDocument
from w2v.models.fasttext import FastText
from w2v.models.glove import GloVe
from w2v.models.keyedvectors import KeyedVectors
from w2v.models.loaded import load
from w2v.models.lsa import LSA
from w2v.models.pair_model import DependencyModel, PairModel
from w2v.models.phrases import FrozenPhrases, Phrases
from w2v.models.ppmi_svd import PpmiSvd
from w2v.models.word2vec import LineSentence, Word2Vec
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.vectors.approximate import ApproximateIndex
from w2v.vectors.contextual import Contextual

__all__ = [
    "LSA",
    "ApproximateIndex",
    "Brown",
    "Classifier",
    "Contextual",
    "ContextualAverage",
    "DependencyModel",
    "Doc2Vec",
    "EncodedCorpus",
    "FastText",
    "FrozenPhrases",
    "GloVe",
    "KeyedVectors",
    "LineSentence",
    "Model",
    "OneHot",
    "PairModel",
    "Phrases",
    "PpmiSvd",
    "RandomVectors",
    "TaggedDocument",
    "TextFiles",
    "Word2Vec",
    "callbacks",
    "load",
]
