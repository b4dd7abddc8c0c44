"""Guidance for programs written for gensim: arguments without effect, gensim 3's names, and hooks that w2v lacks.

The guidance is given at run time only, so type checkers still see a misspelt name as the mistake that it is.
"""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

ARGUMENTS_WITHOUT_EFFECT = {
    "batch_words": "Threads take their text in chunks whose size w2v chooses.",
    "chunksize": "Threads take their text in chunks whose size w2v chooses.",
    "dv_mapfile": "Vectors are mapped by loading them with mmap.",
    "hashfxn": "The first weights depend on the seed alone.",
    "mapfile_path": "Vectors are mapped by loading them with mmap.",
    "pickle_protocol": "A .w2v file is not a pickle.",
    "progress_per": "Counting logs only its result.",
    "queue_factor": "There is no queue of jobs.",
    "sep_limit": "A model is one file, which can be mapped.",
    "separately": "A model is one file, which can be mapped.",
    "total_sentences": "Every sentence is scored.",
    "word_count": "The learning rate follows the place in the corpus.",
}
"""Arguments that are accepted so that gensim's calls run, and why each is not needed."""

RENAMED_ARGUMENTS = {
    "size": "vector_size",
    "iter": "epochs",
    "sentences": "corpus_iterable",
    "common_terms": "connector_words",
}
"""For each argument of gensim 3, its name since gensim 4."""

_MOVED_TO_VECTORS = (
    "doesnt_match",
    "evaluate_word_pairs",
    "most_similar",
    "most_similar_cosmul",
    "n_similarity",
    "save_word2vec_format",
    "similar_by_vector",
    "similar_by_word",
    "similarity",
    "wmdistance",
)
_MODEL_ATTRIBUTES = {
    "iter": "epochs",
    "vocab": "wv.key_to_index",
    "syn0": "wv.vectors",
    **{name: f"wv.{name}" for name in _MOVED_TO_VECTORS},
}
_VECTORS_ATTRIBUTES = {
    "vocab": "key_to_index, and get_vecattr(key, 'count') for counts",
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "syn0": "vectors",
    "syn0norm": "get_normed_vectors()",
    "vectors_norm": "get_normed_vectors()",
}
_PHRASES_ATTRIBUTES = {"common_terms": "connector_words"}

RENAMED_ATTRIBUTES = {
    "Word2Vec": _MODEL_ATTRIBUTES,
    "FastText": _MODEL_ATTRIBUTES,
    "Doc2Vec": _MODEL_ATTRIBUTES,
    "KeyedVectors": _VECTORS_ATTRIBUTES,
    "FastTextKeyedVectors": _VECTORS_ATTRIBUTES,
    "Phrases": _PHRASES_ATTRIBUTES,
    "FrozenPhrases": _PHRASES_ATTRIBUTES,
}
"""For each kind of object, the attributes of gensim 3 and what to use instead."""

_STORAGE_HOOKS = ("_adapt_by_suffix", "_load_specials", "_save_specials", "_smart_save")
_MODEL_HOOKS = (
    "_check_corpus_sanity",
    "_check_training_sanity",
    "_clear_post_train",
    "_do_train_epoch",
    "_do_train_job",
    "_get_next_alpha",
    "_get_thread_working_mem",
    "_init_post_load",
    "_job_producer",
    "_log_epoch_end",
    "_log_epoch_progress",
    "_log_progress",
    "_log_train_end",
    "_raw_word_count",
    "_scan_vocab",
    "_train_epoch",
    "_train_epoch_corpusfile",
    "_worker_loop",
    "_worker_loop_corpusfile",
    "add_null_word",
    "create_binary_tree",
    "init_weights",
    "make_cum_table",
    "prepare_vocab",
    "prepare_weights",
    "scan_vocab",
    "seeded_vector",
    "update_weights",
)
_PHRASES_HOOKS = ("_apply", "_learn_vocab")
_SCORING_HOOKS = ("analyze_sentence", "score_candidate")

UNUSED_HOOKS = {
    "Word2Vec": _MODEL_HOOKS,
    "FastText": _MODEL_HOOKS,
    "Doc2Vec": _MODEL_HOOKS,
    "Phrases": _PHRASES_HOOKS + _SCORING_HOOKS,
    "FrozenPhrases": _PHRASES_HOOKS + _SCORING_HOOKS,
}
"""For each kind of object, the methods that gensim calls on itself and w2v does not."""


def explains_old_arguments(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate a function so that the error for an unknown keyword argument gives gensim 4's name for it.

    Type checkers, `help` and `inspect.signature` see the function's own parameters.
    """
    known = inspect.signature(function).parameters.keys()

    @functools.wraps(function)
    def explaining(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for name in kwargs:
            if name not in known:
                raise _unexpected_argument(name, known)
        return function(*args, **kwargs)

    return explaining


def _unexpected_argument(name: str, known: Collection[str]) -> TypeError:
    message = f"unexpected keyword argument {name!r}"
    if name in RENAMED_ARGUMENTS:
        return TypeError(f"{message}; since gensim 4 it is called {RENAMED_ARGUMENTS[name]!r}")

    import difflib  # only a mistake pays for it

    similar = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
    if similar:
        return TypeError(f"{message}; did you mean {similar[0]!r}?")
    return TypeError(message)


def missing_attribute(owner: object, kind: str, name: str) -> AttributeError:
    """Return the error for an attribute that `owner` lacks, with what to use instead if that is known."""
    message = f"{type(owner).__name__!r} object has no attribute {name!r}"
    renamed = RENAMED_ATTRIBUTES.get(kind, {})
    if name in renamed:
        message += f"; since gensim 4, use {renamed[name]}"
    elif name == "wv" and renamed is _VECTORS_ATTRIBUTES:
        message += "; these are the vectors themselves, with no model around them, so leave out .wv"
    return AttributeError(message, name=name, obj=owner)


def refuse_unused_hooks(subclass: type, kind: str) -> None:
    """Raise TypeError if a program's subclass overrides a method that only gensim would call.

    Its code would otherwise be passed over in silence.
    """
    defined: set[str] = set()
    for base in subclass.__mro__:
        if not base.__module__.startswith("w2v."):
            defined.update(vars(base))
    overridden = [hook for hook in _STORAGE_HOOKS + UNUSED_HOOKS.get(kind, ()) if hook in defined]
    if not overridden:
        return
    if overridden[0] in _SCORING_HOOKS:
        remedy = "pass a scoring function"
    else:
        remedy = "do that work in the corpus's __iter__, in a callback, or in build_vocab, train, save or load"
    message = f"{subclass.__name__} overrides {', '.join(overridden)}, which gensim calls and w2v never would; {remedy}"
    if kind in RENAMED_ATTRIBUTES:
        message += f". To leave gensim's {kind} in place, use `w2v run --keep {kind}` or w2v.patch(keep={kind!r})"
    raise TypeError(message)
