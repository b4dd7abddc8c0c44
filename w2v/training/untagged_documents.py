"""Noticing that documents without tags are not those for which a Doc2Vec model has the vectors 0, 1, 2 and so on."""

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.subsampling import find_words
from w2v.corpus.tagged import TaggedCorpus
from w2v.training.epoch import Epoch
from w2v.training.passes import CorpusPasses
from w2v.training.unknown_words import CheckedPasses
from w2v.vectors import KeyedVectors


class OwnDocumentPasses(CheckedPasses):
    """The passes over a corpus, which is refused if its documents would take the numbers of others in `dv`."""

    def __init__(self, passes: CorpusPasses, wv: KeyedVectors, dv: KeyedVectors) -> None:
        super().__init__(passes, wv)
        self._dv = dv

    def for_epoch(self, epoch: Epoch) -> Corpus:
        """The corpus of this epoch."""
        if not self._has_checked:
            corpus = self.first()
            assert isinstance(corpus, TaggedCorpus)
            if _are_other_documents(corpus, self._wv, self._dv.settled()):
                raise ValueError(
                    "these documents have no tags, so they would be numbered from 0 and overwrite the model's own, "
                    "which are other documents or in another order; use infer_vectors for new documents, or give "
                    "each a tag in a TaggedDocument, and add any new tags with build_vocab(documents, update=True)"
                )
        return super().for_epoch(epoch)


def _are_other_documents(corpus: TaggedCorpus, wv: KeyedVectors, dv: KeyedVectors) -> bool:
    """A model keeps no text, but it knows how long each document was, and how often each word occurred."""
    tagging = corpus.tagging
    if tagging.is_explicit or not len(corpus.tokens) or not {"doc_count", "word_count"} <= dv.expandos.keys():
        return False
    numbers = [tag for tag in tagging.keys if type(tag) is int and tag in dv.key_to_index]
    if numbers != tagging.keys[: len(numbers)]:  # the documents have names
        return False
    rows = [dv.key_to_index[number] for number in numbers]
    # gensim counts nothing for a number, and the words of a tag with several documents are added up.
    has_known_length = dv.expandos["doc_count"][rows] == 1
    known_lengths = dv.expandos["word_count"][rows][has_known_length]
    lengths = tagging.word_counts[: len(numbers)][has_known_length]
    if not np.array_equal(lengths, known_lengths):
        return True

    are_all_of_one_length = len(lengths) == len(tagging.keys) and lengths.min() == lengths.max()
    if not are_all_of_one_length:
        return False
    token_ids, word_rows = find_words(corpus, wv.index_to_key, wv.key_to_index)
    return bool((corpus.counts[token_ids] > wv.expandos["count"][word_rows]).any())
