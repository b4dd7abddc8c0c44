"""A short description of any model, for `w2v info` and for notebooks."""

import html
from typing import Any

from w2v.text.words import visible

SETTINGS = (
    *("window", "negative", "hs", "epochs", "alpha", "lr", "sample", "ns_exponent", "min_count", "word_ngrams", "loss"),
    *("position_weights", "clusters", "pretrained", "threshold", "recall", "seed"),
)


def _steps(preparation: Any) -> list[str]:
    """The options that are on, with the lengths of those that are lists."""
    options = dict(vars(preparation))
    options.pop("label_prefix", None)
    options["stop_words"] = len(preparation.stop_words)
    options["phrases"] = sum(len(layer.phrases) for layer in preparation.phrases)
    if not options.pop("tokenize"):
        options = {"phrases": options["phrases"]}
    return [f"{name}={value}" for name, value in options.items() if value]


def summary(model: Any) -> dict[str, Any]:
    facts: dict[str, Any] = {"kind": type(model).__name__}
    if hasattr(model, "sg"):
        facts["model"] = "structured" if model.structured else "skipgram" if model.sg else "cbow"
    wv = getattr(model, "wv", model)
    if hasattr(wv, "index_to_key"):
        rows = getattr(wv, "vectors_vocab", None) if hasattr(wv, "bucket") else wv.vectors
        storage = "quantised" if hasattr(rows, "centroids") else str(rows.dtype)  # type: ignore[union-attr]
        facts |= {
            "vectors": len(wv),
            "dimensions": wv.vector_size,
            "storage": storage,
            "first keys": wv.index_to_key[:8],
        }
        if getattr(wv, "bucket", 0):
            facts["n-grams"] = (
                f"{wv.min_n} to {wv.max_n} characters, {len(wv.stored_ngrams):,} of {wv.bucket:,} buckets"
            )
        if wv.preparation:
            facts["preparation"] = _steps(wv.preparation)
    for name, attribute in {"labels": "labels_", "documents": "dv", "phrases": "phrasegrams", "keys": "keys"}.items():
        if attribute in vars(model):
            facts[name] = len(getattr(model, attribute))
    if corpus := vars(model).get("corpus"):
        facts |= {"tokens": len(corpus.tokens), "distinct tokens": len(corpus.counts), "sentences": corpus.n_sentences}
    if getattr(model, "corpus_total_words", 0):
        facts["corpus words"] = model.corpus_total_words
    facts |= {
        name: value for name in SETTINGS if isinstance(value := vars(model).get(name), int | float | str) and value
    }
    if latest := [row["loss"] for row in getattr(model, "history", ()) if row["loss"]]:
        facts["last epoch's loss"] = round(latest[-1], 4)
    return facts


def as_text(fact: Any) -> str:
    if isinstance(fact, list):
        return ", ".join(map(visible, fact))
    return f"{fact:,}" if type(fact) is int else visible(fact)


def as_html(model: Any) -> str:
    """Notebooks typeset what stands between dollar signs, except in code."""
    rows = (
        f"<tr><th>{html.escape(name)}</th><td><code>{html.escape(as_text(fact))}</code></td></tr>"
        for name, fact in summary(model).items()
    )
    return f"<table>{''.join(rows)}</table>"
