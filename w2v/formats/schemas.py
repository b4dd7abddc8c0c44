"""What is saved of each kind of object, field by field. docs/reference/formats.md says what the fields mean.

The names are those of format version 1, and never change. A default is what a file without the field has always
meant, so it does not follow a change of the constructor's default. A new field needs a default, or must be optional.
"""

import numpy as np

from w2v import settings
from w2v.formats.fields import OPTIONAL, Field, Schema, ValueType

ANYTHING = ValueType("anything", (object,))
NONE = ValueType("null", (type(None),))
NUMBER = ValueType("a number", (int, float))
FLAG = ValueType("true or false", (int, float, type(None)))  # programs give 0, 1 and None as well
TEXT = ValueType("a string", (str,))
FUNCTION = ValueType("a function's name", (str,), names_function=True)
SEQUENCE = ValueType("a list", (list, tuple, np.ndarray))
COLLECTION = ValueType("a collection", (list, tuple, set, frozenset))
DICT = ValueType("a dict", (dict,))
ARRAY = ValueType("an array", (np.ndarray,))
MATRIX = ARRAY | ValueType("quantised rows", kinds=("Quantized",))
VECTORS = ValueType("KeyedVectors", kinds=("KeyedVectors", "FastTextKeyedVectors"))
PREPARATION = ValueType("a preparation", kinds=("Preparation",)) | NONE
LOCKS = SEQUENCE | NUMBER | NONE

_NO_LOCKS = np.ones(1, np.float32)

_VECTORS = (
    Field("vector_size", NUMBER),
    Field("index_to_key", SEQUENCE),
    Field("key_to_index", DICT, OPTIONAL, computed=True),
    Field("next_index", NUMBER, 0),
    Field("vectors", MATRIX),
    Field("expandos", DICT, {}),
    Field("vectors_lockf", LOCKS, _NO_LOCKS),
    Field("preparation", PREPARATION, None),
    Field("keys_are_ids", FLAG, OPTIONAL, omit_none=True),
)
_SUBWORD_VECTORS = (
    *_VECTORS,
    Field("vectors", MATRIX | NONE, OPTIONAL, computed=True),
    Field("min_n", NUMBER),
    Field("max_n", NUMBER),
    Field("bucket", NUMBER),
    Field("vectors_vocab", MATRIX),
    Field("stored_buckets", ARRAY | NONE, None, computed=True),
    Field("stored_ngrams", MATRIX, computed=True),
    Field("ngram_seed", NUMBER | NONE, 0),
    Field("ngram_encoding", TEXT, "utf-8"),
    Field("pruned", FLAG, False),
    Field("splitter", FUNCTION | NONE, None),
    Field("vectors_vocab_lockf", LOCKS, _NO_LOCKS),
    Field("vectors_ngrams_lockf", LOCKS, _NO_LOCKS),
)
_QUANTIZED = (
    Field("dim", NUMBER),
    Field("codes", ARRAY),
    Field("centroids", ARRAY),
    Field("norm_codes", ARRAY | NONE, None),
    Field("norms", ARRAY | NONE, None),
)
_INDEX = (
    Field("keys", SEQUENCE),
    Field("width", NUMBER),
    Field("recall", NUMBER),
    Field("graph", ARRAY, computed=True),
    Field("sha256", TEXT, computed=True),
)

_RUN_RECORDS = (
    Field("history", SEQUENCE, []),
    Field("epochs_done", NUMBER, 0),
    Field("running_training_loss", NUMBER, 0.0),
    Field("total_train_time", NUMBER, 0.0, in_files=False),  # the same seed must give the same bytes
    Field("checkpoint_state", DICT | NONE, OPTIONAL, omit_none=True),
)
# A file from before a setting existed was trained at its default. Whoever changes a default lists the old one below.
_TRAINING_SETTINGS = tuple(
    Field(name, NUMBER | TEXT, setting.default) for name, setting in settings.TRAINING.items() if name != "every_output"
)
_WORD2VEC = (
    *_TRAINING_SETTINGS,
    Field("wv", VECTORS),
    Field("vector_size", NUMBER),
    Field("window", NUMBER | TEXT, 5),
    Field("shrink_windows", FLAG, True),
    Field("context", TEXT, "both"),
    Field("position_weights", FLAG, False),
    Field("structured", FLAG, False),
    Field("sg", FLAG, 0),
    Field("cbow_mean", FLAG, 1),
    Field("hs", FLAG, 0),
    Field("negative", NUMBER, 5),
    Field("ns_exponent", NUMBER, 0.75),
    Field("alpha", NUMBER, 0.025),
    Field("min_alpha", NUMBER, 1e-4),
    Field("epochs", NUMBER, 5),
    Field("sample", NUMBER | NONE, 1e-3),
    Field("min_count", NUMBER, 5),
    Field("max_vocab_size", NUMBER | NONE, None),
    Field("max_final_vocab", NUMBER | NONE, None),
    Field("workers", NUMBER, 3),
    Field("seed", NUMBER | NONE, 1),
    Field("shuffle", FLAG, False),
    Field("reproducible", FLAG, False),
    Field("sorted_vocab", FLAG, 1),
    Field("null_word", FLAG, 0),
    Field("compute_loss", FLAG, False),
    Field("comment", ANYTHING, None),
    Field("batch_words", NUMBER | NONE, 10_000),
    Field("syn1neg", MATRIX | NONE, OPTIONAL),
    Field("syn1", MATRIX | NONE, OPTIONAL),
    Field("tree", ARRAY | NONE, None),
    Field("position_vectors", ARRAY, OPTIONAL),
    Field("polish", FLAG, False),
    Field("trained_vectors", ARRAY, OPTIONAL, computed=True),
    Field("finished_marks", ARRAY, OPTIONAL, computed=True),
    Field("ngram_mean", ARRAY, OPTIONAL, computed=True),
    Field("trained_until", NUMBER | NONE, OPTIONAL, omit_none=True),
    Field("has_undated_rows", FLAG | NONE, OPTIONAL, omit_none=True),
    Field("day_first", FLAG | NONE, OPTIONAL, omit_none=True),
    Field("rare_counts", DICT | NONE, OPTIONAL, omit_none=True),
    Field("remembered_sessions", ValueType("a corpus", kinds=("Corpus",)) | NONE, OPTIONAL, omit_none=True),
    Field("item_features", DICT, OPTIONAL, computed=True),
    Field("raw_vocab", DICT | NONE, {}),
    Field("corpus_count", NUMBER | NONE, 0),
    Field("corpus_total_words", NUMBER | NONE, 0),
    Field("train_count", NUMBER, 0),
    Field("effective_min_count", NUMBER, 5),
    Field("min_alpha_yet_reached", NUMBER, 0.025),
    *_RUN_RECORDS,
    Field("hashfxn", ANYTHING, hash, in_files=False),
    # The constructor's arguments that wait for build_vocab.
    Field("init", ANYTHING, None, computed=True, in_files=False),
    Field("freeze", ANYTHING, False, computed=True, in_files=False),
    Field("trim_rule", ANYTHING, None, computed=True, in_files=False),
)
_TOUCHES = ("trained_vectors", "finished_marks")
_FASTTEXT = (*_WORD2VEC, Field("word_ngrams", NUMBER, 1), Field("affixes", FLAG, False))
_DOC2VEC = (
    *_WORD2VEC,
    Field("dv", VECTORS),
    Field("dbow_words", FLAG, 0),
    Field("dm_concat", FLAG, 0),
    Field("dm_tag_count", NUMBER, 1),
)

_FITTED_CLASSIFIER = (
    Field("words_", SEQUENCE, OPTIONAL),
    Field("word_counts_", SEQUENCE, OPTIONAL),
    Field("labels_", SEQUENCE, OPTIONAL),
    Field("label_counts_", SEQUENCE, OPTIONAL),
    Field("n_tokens_", NUMBER, OPTIONAL),
    Field("inputs_", MATRIX, OPTIONAL),
    Field("buckets_", ARRAY | NONE, OPTIONAL),
    Field("pruned_", FLAG, OPTIONAL),
    Field("outputs_", MATRIX, OPTIONAL),
    Field("fitted_", DICT, OPTIONAL),
)
_CLASSIFIER = (
    Field("dim", NUMBER, 100),
    Field("lr", NUMBER, 0.1),
    Field("epochs", NUMBER, 5),
    Field("loss", TEXT, "softmax"),
    Field("negative", NUMBER, 5),
    Field("word_ngrams", NUMBER, 1),
    Field("min_n", NUMBER, 0),
    Field("max_n", NUMBER, 0),
    Field("bucket", NUMBER, 2_000_000),
    Field("min_count", NUMBER, 1),
    Field("min_count_label", NUMBER, 0),
    Field("prepare", FLAG | PREPARATION, False),
    Field("label_prefix", TEXT, "__label__"),
    Field("class_weight", TEXT | DICT | NONE, None),
    Field("threads", NUMBER, -1),
    Field("seed", NUMBER | NONE, 1),
    Field("reproducible", FLAG, False),
    *_FITTED_CLASSIFIER,
    Field("coordinates_", ARRAY, OPTIONAL, computed=True),
    Field("basis_", ARRAY, OPTIONAL, computed=True),
    Field("preparation", PREPARATION, None),
    Field("unused_arguments", DICT | NONE, None),
    *_RUN_RECORDS,
    Field("pretrained", ANYTHING, None, in_files=False),
    Field("metadata_request", ANYTHING, None, computed=True, in_files=False),
)

_VECTOR_MODEL = (
    Field("wv", VECTORS),
    Field("vector_size", NUMBER | NONE),
    Field("min_count", NUMBER, 5),
    Field("max_final_vocab", NUMBER | NONE, None),
    Field("workers", NUMBER, -1),
    Field("seed", NUMBER | NONE, 1),
    Field("corpus_total_words", NUMBER, 0),
    Field("history", SEQUENCE, []),
)
_GLOVE = (
    *_VECTOR_MODEL,
    Field("window", NUMBER, 15),
    Field("epochs", NUMBER, 15),
    Field("alpha", NUMBER, 0.05),
    Field("x_max", NUMBER, 10.0),
    Field("power", NUMBER, 0.75),
    Field("sample", NUMBER | NONE, 1e-4),
)
_PPMI_SVD = (
    *_VECTOR_MODEL,
    Field("window", NUMBER, 5),
    Field("sample", NUMBER | NONE, 1e-4),
    Field("shift", NUMBER, 1.0),
    Field("smoothing", NUMBER, 0.75),
    Field("power", NUMBER | NONE, None),
)
_LSA = (
    *_VECTOR_MODEL,
    Field("tf", TEXT, "log(c+1)"),
    Field("use_idf", FLAG, True),
    Field("normalize", FLAG, True),
    Field("terms", SEQUENCE),
    Field("dv", VECTORS, OPTIONAL),
    Field("idf", ARRAY, OPTIONAL),
    Field("projection", ARRAY, OPTIONAL),
    Field("singular_values", ARRAY, OPTIONAL),
)
_BROWN = (
    *_VECTOR_MODEL,
    Field("clusters", NUMBER, 1000),
    Field("terms", SEQUENCE),
    Field("bits", SEQUENCE, []),
)
_ONE_HOT = (*_VECTOR_MODEL, Field("drop_first", FLAG, False))
_CONTEXTUAL_AVERAGE = (
    *_VECTOR_MODEL,
    Field("pretrained", TEXT, OPTIONAL),
    Field("layers", SEQUENCE, [-1]),
    Field("pooling", TEXT, "mean"),
    Field("occurrences", NUMBER | NONE, None),
    Field("device", TEXT, "cpu"),
)
_PAIR_MODEL = (
    *_VECTOR_MODEL,
    Field("negative", NUMBER, 15),
    Field("ns_exponent", NUMBER, 0.75),
    Field("epochs", NUMBER, 5),
    Field("alpha", NUMBER, 0.025),
    Field("min_alpha", NUMBER, 1e-4),
    Field("reproducible", FLAG, False),
    Field("output_vectors", VECTORS, OPTIONAL),
    *_RUN_RECORDS,
)

_PHRASE_SETTINGS = (
    Field("threshold", NUMBER),
    Field("min_count", NUMBER),
    Field("delimiter", TEXT),
    Field("connector_words", COLLECTION),
    Field("scoring", FUNCTION),
)
_FROZEN_PHRASES = (*_PHRASE_SETTINGS, Field("phrasegrams", DICT))
_PHRASES = (
    *_PHRASE_SETTINGS,
    Field("max_vocab_size", NUMBER, 40_000_000),
    Field("progress_per", NUMBER | NONE, 10_000),
    Field("corpus_word_count", NUMBER),
    Field("counts", DICT, OPTIONAL, computed=True),
    Field("vocab", DICT, OPTIONAL, computed=True),  # gensim's files have this in place of `counts`
)
_PREPARATION = (
    Field("language", TEXT, "en"),
    Field("sentences", FLAG, True),
    Field("fold_case", FLAG, True),
    Field("punctuation", FLAG, False),
    Field("stop_words", COLLECTION, ()),
    Field("stem", FLAG, False),
    Field("lemmatize", FLAG, False),
    Field("min_words", NUMBER, 1),
    Field("max_words", NUMBER | NONE, None),
    Field("unique", FLAG, False),
    Field("scripts", COLLECTION, ()),
    Field("label_prefix", TEXT, "__label__"),
    Field("tokenize", FLAG, True),
    Field("phrases", SEQUENCE, ()),
    Field("item_separator", TEXT | NONE, None),
    Field("tokenizer", FUNCTION | NONE, None),
    Field("tokenizer_digest", TEXT | NONE, None),
    Field("rules", NUMBER, 1),
)
_CORPUS = (
    Field("tokens", ARRAY, computed=True),
    Field("keys", SEQUENCE, computed=True),
    Field("counts", ARRAY, computed=True),
    Field("n_sentences", NUMBER, computed=True),
    Field("floor", NUMBER, computed=True),
    Field("keeps_all", FLAG, False, computed=True),
    Field("weights", ARRAY | NONE, None, computed=True),
    Field("preparation", PREPARATION, None, computed=True),
    Field("names", SEQUENCE | NONE, (), computed=True),
)

SCHEMAS = {
    schema.kind: schema
    for schema in (
        Schema("KeyedVectors", _VECTORS),
        Schema("FastTextKeyedVectors", _SUBWORD_VECTORS),
        Schema("Quantized", _QUANTIZED),
        Schema("ApproximateIndex", _INDEX),
        Schema("Word2Vec", _WORD2VEC, together=_TOUCHES),
        Schema("FastText", _FASTTEXT, together=_TOUCHES),
        Schema("Doc2Vec", _DOC2VEC, together=_TOUCHES),
        Schema(
            "Classifier",
            _CLASSIFIER,
            together=[field.name for field in _FITTED_CLASSIFIER],
            stand_ins={"inputs_": ["coordinates_", "basis_"]},
        ),
        Schema("GloVe", _GLOVE),
        Schema("PpmiSvd", _PPMI_SVD),
        Schema("LSA", _LSA),
        Schema("Brown", _BROWN),
        Schema("OneHot", _ONE_HOT),
        Schema("RandomVectors", _VECTOR_MODEL),
        Schema("ContextualAverage", _CONTEXTUAL_AVERAGE),
        Schema("PairModel", _PAIR_MODEL),
        Schema("DependencyModel", _PAIR_MODEL),
        Schema("FrozenPhrases", _FROZEN_PHRASES),
        Schema("Phrases", _PHRASES),
        Schema("Preparation", _PREPARATION),
        Schema("Corpus", _CORPUS),
    )
}
