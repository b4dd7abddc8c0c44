"""The keywords of `w2v.train` and `w2v.tune`, for type checkers. A test holds them to what the models take."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal, TypedDict

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.subwords import Splitter
from w2v.corpus.vocabulary import TrimRule
from w2v.files import PathLike
from w2v.models.callbacks import CallbackAny2Vec
from w2v.records import Column, LineEnds
from w2v.vectors import VectorsLike
from w2v.vectors.contextual import Pooling


class ModelKeywords(TypedDict, total=False):
    """`subwords`, and the arguments of all the models' classes."""

    # Most models
    vector_size: int | None
    min_count: int
    max_final_vocab: int | None
    workers: int
    seed: int
    reproducible: bool
    window: int | Literal["all"]
    sample: float
    epochs: int
    alpha: float

    # Models that predict
    min_alpha: float
    negative: int
    ns_exponent: float
    validation: AnyCorpus | None
    patience: int | None
    checkpoint: PathLike | None
    resume: bool

    # Skip-gram and CBOW
    sg: int | None
    hs: int | None
    cbow_mean: int
    context: str
    shrink_windows: bool
    position_weights: bool | None
    structured: bool | None
    shuffle: bool
    polish: bool
    init: PathLike | VectorsLike | None
    freeze: Iterable[Hashable] | bool | None
    mpi: bool
    callbacks: Sequence[CallbackAny2Vec]
    compute_loss: bool
    trim_rule: TrimRule | None
    max_vocab_size: int | None
    sorted_vocab: int
    null_word: int
    comment: object

    # Subwords
    subwords: bool | None
    min_n: int
    max_n: int
    bucket: int
    affixes: bool
    splitter: Splitter | None

    # Doc2Vec
    dm: int
    dbow_words: int
    dm_mean: int | None
    dm_concat: int
    dm_tag_count: int

    # Count models and baselines
    x_max: float
    power: float | None
    shift: float
    smoothing: float
    tf: str
    use_idf: bool
    normalize: bool
    clusters: int
    drop_first: bool

    # Averages of contextual vectors
    pretrained: PathLike
    layers: Sequence[int]
    pooling: Pooling
    occurrences: int | None
    device: str


class TextKeywords(TypedDict, total=False):
    """`prepare`, and the options of `w2v.text.prepare`."""

    prepare: bool

    # Reading
    documents: str
    text_column: Column | None
    id_column: Column | None
    delimiter: str | None
    quoted: bool | None
    encoding: str
    header: bool | None
    input_format: str | None
    line_ends: LineEnds

    # Steps
    language: str
    tokenizer: Callable[[str], Iterable[str]] | None
    sentences: bool
    fold_case: bool
    punctuation: bool
    stop_words: Iterable[str] | PathLike | bool
    stem: bool
    lemmatize: bool
    min_words: int
    max_words: int | None
    unique: bool
    scripts: Iterable[str]
    label_prefix: str
    rules: int
    item_separator: str | None


class GraphKeywords(TypedDict, total=False):
    """The options of `w2v.Walks` that text does not have. Each says that the corpus is a graph."""

    p: float
    q: float
    walks: int
    walk_length: int
    directed: bool | None
    weighted: bool | None
    nodes: Iterable[Hashable] | None
    source_column: Column | None
    target_column: Column | None
    weight_column: Column | None


class TrainingKeywords(ModelKeywords, TextKeywords, GraphKeywords, total=False):
    """All that `w2v.train` and `w2v.tune` pass on."""
