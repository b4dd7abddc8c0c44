"""A classifier before its first epoch: its words, its labels and their first rows."""

import numpy as np

from w2v.corpus.labelled_texts import Labelled
from w2v.corpus.subwords import END_OF_LINE
from w2v.corpus.vocabulary import choose_vocabulary
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.classifier.predictor import FixedArguments, Predictor
from w2v.models.classifier.subspace import new_basis, training_width
from w2v.settings import SettingError, Settings, checked
from w2v.text.preparation import Preparation
from w2v.vectors import KeyedVectors

PRETRAINED_WORD_COUNT = 1  # what fastText records for a word that only the pretrained vectors have


def choose_labels(data: Labelled, min_count_label: float, needs_two: bool) -> np.ndarray:
    """Return the places in `data.names` of the labels that are frequent enough, from the most frequent."""
    counts = data.label_counts
    min_count = max(checked("min_count_label", min_count_label), 1)
    n_labels = np.count_nonzero(counts >= min_count)
    if n_labels == 0 or (n_labels == 1 and needs_two):
        needed = "two labels" if needs_two else "one label"
        raise ValueError(
            f"a classifier needs at least {needed}, and these texts have {n_labels} that are frequent enough"
        )
    return np.argsort(-counts, kind="stable")[:n_labels]


def untrained_model(
    prepared: Labelled,
    label_ids: np.ndarray,
    fixed: FixedArguments,
    settings: Settings,
    min_count: float,
    pretrained: KeyedVectors | None,
    preparation: Preparation | None,
    allows_subspace: bool,
) -> Predictor:
    """Choose the words of the prepared texts, and give them and the chosen labels their first rows.

    The model has a basis, and holds coordinates, if training in a subspace is allowed and pays.
    """
    counts = _count_words(prepared, fixed["label_prefix"], min_count, pretrained)
    if not fixed["bucket"] and counts.keys() <= {END_OF_LINE}:
        raise _no_features(prepared, fixed["label_prefix"])
    words = list(counts)
    n_tokens = int(prepared.token_counts.counts.sum())
    width = settings.vector_size
    if allows_subspace and pretrained is None:
        width = training_width(settings.vector_size, len(label_ids), n_tokens)

    inputs = with_random_rows(new_matrix(0, width), np.arange(len(words)), settings.seed)
    if pretrained is not None:
        rows = [row for row, word in enumerate(words) if word in pretrained.key_to_index]
        inputs[rows] = pretrained.vectors_of([words[row] for row in rows])
    return Predictor(
        words=words,
        word_counts=np.array(list(counts.values()), np.int64),
        labels=[prepared.names[label_id] for label_id in label_ids],
        label_counts=prepared.label_counts[label_ids],
        n_tokens=n_tokens,
        inputs=inputs,
        outputs=new_matrix(len(label_ids), width),
        buckets=np.zeros(0, np.int32),
        pruned=False,
        fitted=fixed,
        preparation=preparation,
        basis=new_basis(width, settings.vector_size) if width < settings.vector_size else None,
    )


def _count_words(data: Labelled, prefix: str, min_count: float, pretrained: KeyedVectors | None) -> dict[str, int]:
    """Return the count of each word, from the most frequent. Those that only the pretrained vectors have come last."""
    min_count = checked("min_count", min_count)
    vocabulary = choose_vocabulary(data.token_counts, min_count, order="fasttext", allow_empty=True)
    counted = zip(vocabulary.keys, vocabulary.counts.tolist(), strict=True)
    counts = {word: count for word, count in counted if not word.startswith(prefix)}
    if pretrained is not None:
        for key in pretrained.index_to_key:
            if isinstance(key, str) and not key.startswith(prefix):
                counts.setdefault(key, PRETRAINED_WORD_COUNT)
    return counts


def _no_features(data: Labelled, prefix: str) -> ValueError:
    """Return the error for a model that has neither words nor n-grams, and would give every text the same answer."""
    counts = _count_words(data, prefix, min_count=1, pretrained=None)
    counts.pop(END_OF_LINE, None)
    if not counts:
        return ValueError("the texts have no words, so there is nothing to tell them apart by")
    return SettingError(
        "min_count", f"drops every word, since the most frequent occurs {max(counts.values()):,} times; lower it"
    )
