"""Training Doc2Vec by name, with as many epochs as the corpus needs."""

import math

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.encoded import BATCH_TOKENS, END, batches
from w2v.corpus.subsampling import find_words
from w2v.corpus.tagged import TaggedCorpus
from w2v.models.base import KeyCheck
from w2v.models.doc2vec import Doc2Vec
from w2v.workflows.named_models import GivenSettings, new_model
from w2v.workflows.reporting import in_epochs, reporting, say

FEWEST_EPOCHS = 10
MOST_EPOCHS = 40
TOKENS_OF_FEWEST_EPOCHS = 10_000_000
"""Below this size, a corpus of a quarter of the tokens gets twice the epochs."""


def epochs_for(n_tokens: int) -> int:
    """Return the epochs for a corpus of this size. A small one needs many before its output vectors mean anything."""
    epochs = round(FEWEST_EPOCHS * math.sqrt(TOKENS_OF_FEWEST_EPOCHS / max(n_tokens, 1)))
    return min(max(epochs, FEWEST_EPOCHS), MOST_EPOCHS)


def train_doc2vec(source: AnyCorpus, given: GivenSettings, check_keys: KeyCheck | None, verbose: bool) -> Doc2Vec:
    """Train on an open corpus. A tag without any known word gets zeros, so that no search finds it."""
    model = new_model("doc2vec", **given)
    assert isinstance(model, Doc2Vec)
    counted = model.count(source)
    corpus = counted.corpus
    assert isinstance(corpus, TaggedCorpus)
    if "epochs" not in given:
        model.epochs = epochs_for(counted.n_tokens)
        variant = "PV-DM" if model.dm else "PV-DBOW"
        say(verbose, f"Training {variant} for {in_epochs(model.epochs)}, as suits {counted.n_tokens:,} words.")
    with model.checking_keys(check_keys), reporting(model, verbose) as progress:
        model.learn(counted, progress)

    is_untrained = np.ones(len(model.dv), bool)
    is_untrained[model.dv.rows_of(_tags_with_known_words(corpus, model))] = False
    rows = np.flatnonzero(is_untrained)
    model.dv.set_rows(rows, np.zeros((len(rows), model.vector_size), np.float32))
    return model


def _tags_with_known_words(corpus: TaggedCorpus, model: Doc2Vec) -> list[object]:
    known_ids, _ = find_words(corpus, model.wv.index_to_key)
    is_known = np.zeros(len(corpus.counts), bool)
    is_known[known_ids] = True
    bounds = corpus.bounds()
    has_known_word = np.zeros(len(bounds) - 1, bool)
    for batch in batches(np.diff(bounds), BATCH_TOKENS):
        ids = corpus.tokens[bounds[batch.start] : bounds[batch.stop]] & ~END
        has_known_word[batch] = np.logical_or.reduceat(is_known[ids], bounds[batch] - bounds[batch.start])
    if corpus.weights is not None:
        has_known_word &= corpus.weights > 0
    tagging = corpus.tagging
    trained = np.unique(tagging.ids[np.repeat(has_known_word, np.diff(tagging.bounds))])
    return [tagging.keys[number] for number in trained.tolist()]
