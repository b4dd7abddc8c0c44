"""Counts of words in documents and near each other, their weightings, and their factors."""

from w2v.counts.counting import bag_of_words, cooccurrence, one_hot, term_document
from w2v.counts.labelled_array import LabelledArray
from w2v.counts.svd import truncated_svd
from w2v.counts.weightings import cosine, document_frequency, idf, pmi, ppmi, term_frequency, tf_idf

__all__ = [
    "LabelledArray",
    "bag_of_words",
    "cooccurrence",
    "cosine",
    "document_frequency",
    "idf",
    "one_hot",
    "pmi",
    "ppmi",
    "term_document",
    "term_frequency",
    "tf_idf",
    "truncated_svd",
]
