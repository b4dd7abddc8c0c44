"""A fastText file's content as the fields of a FastText model or a Classifier."""

import numpy as np

from w2v.formats.facebook_layout import File, FileMatrix, reverse_nodes, select
from w2v.formats.fields import Fields
from w2v.formats.native import Saved

USUAL_LABEL_PREFIX = "__label__"  # files do not record theirs
FASTTEXT_NS_EXPONENT = 0.5


def as_sample(threshold: float) -> float:
    """Return gensim's `sample` for fastText's `t`. Outside 0 to 1, `t` keeps every word, where `sample` is a count."""
    return threshold if 0 < threshold < 1 else 0


def _output_rows(file: File) -> FileMatrix:
    if file.args.loss == "hs":
        return reverse_nodes(file.outputs)
    return file.outputs


def _classifier(file: File) -> Saved:
    args = file.args
    n_words = len(file.words)
    prefix = ""
    if all(label.startswith(USUAL_LABEL_PREFIX) for label in file.labels):
        prefix = USUAL_LABEL_PREFIX
    in_force = {
        "min_n": args.minn,
        "max_n": args.maxn,
        "bucket": args.bucket,
        "word_ngrams": args.wordNgrams,
        "loss": args.loss,
        "label_prefix": prefix,
    }
    fields = {
        **in_force,
        "dim": args.dim,
        "epochs": args.epoch,
        "min_count": args.minCount,
        "negative": args.neg,
        "words_": file.words,
        "word_counts_": file.counts[:n_words],
        "labels_": [label.removeprefix(prefix) for label in file.labels],
        "label_counts_": file.counts[n_words:],
        "n_tokens_": file.n_tokens,
        "inputs_": file.inputs,
        "outputs_": _output_rows(file),
        "buckets_": file.buckets,
        "pruned_": file.buckets is not None,
        "fitted_": in_force,
        "unused_arguments": {"ws": args.ws, "lrUpdateRate": args.lrUpdateRate, "t": args.t},
    }
    return Saved("Classifier", fields)


def _vectors(file: File) -> Saved:
    args = file.args
    n_words = len(file.words)
    fields: Fields = {
        "vector_size": args.dim,
        "index_to_key": file.words,
        "expandos": {"count": file.counts[:n_words]},
        "min_n": args.minn,
        "max_n": args.maxn,
        "bucket": args.bucket,
        "ngram_encoding": file.encoding,
        "vectors_vocab": select(file.inputs, slice(n_words)),
    }
    if file.buckets is None:
        fields["stored_ngrams"] = select(file.inputs, slice(n_words, None))
    else:
        fields["stored_ngrams"] = select(file.inputs, n_words + file.buckets.argsort())
        fields["stored_buckets"] = np.sort(file.buckets)
        fields["pruned"] = True
    return Saved("FastTextKeyedVectors", fields)


def _word_model(file: File) -> Saved:
    args = file.args
    fields: Fields = {
        "wv": _vectors(file),
        "vector_size": args.dim,
        "window": args.ws,
        "epochs": args.epoch,
        "min_count": args.minCount,
        "sg": int(args.model == "sg"),
        "sample": as_sample(args.t),
        "ns_exponent": FASTTEXT_NS_EXPONENT,
        "corpus_total_words": file.n_tokens,
    }
    if args.loss == "hs":
        fields.update(hs=1, negative=0, syn1=_output_rows(file))
    else:
        fields.update(hs=0, negative=args.neg, syn1neg=_output_rows(file))
    return Saved("FastText", fields)


def model_state(file: File) -> Saved:
    """Return the file as a saved FastText model or Classifier."""
    if file.args.model == "sup":
        return _classifier(file)
    return _word_model(file)
