"""What users hold, under gensim's import paths."""

from w2v.corpus.sources import TextFiles
from w2v.models import callbacks
from w2v.models.fasttext import FastText
from w2v.models.keyedvectors import KeyedVectors
from w2v.models.loading import load
from w2v.models.phrases import FrozenPhrases, Phrases
from w2v.models.word2vec import LineSentence, Word2Vec

__all__ = [
    "FastText",
    "FrozenPhrases",
    "KeyedVectors",
    "LineSentence",
    "Phrases",
    "TextFiles",
    "Word2Vec",
    "callbacks",
    "load",
]
