"""Noticing that what is to be trained on is a graph, and turning it into walks."""

import logging
import math
from collections.abc import Container
from numbers import Real
from typing import NamedTuple, cast

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.protocol import Source
from w2v.corpus.text_files import TextFiles, files_of
from w2v.files import names_files
from w2v.graphs.graph_reader import is_graph_object
from w2v.graphs.looks import FEWEST_EDGES, Look, look_of
from w2v.graphs.walks import Walks, mean_length
from w2v.models.word2vec import Word2Vec
from w2v.records.errors import AS_PLAIN_TEXT, RecordError
from w2v.settings import SettingError
from w2v.training.counted_corpus import CountedCorpus
from w2v.workflows.keywords import GraphKeywords, TextKeywords
from w2v.workflows.named_models import GivenSettings

NODE2VEC = "node2vec"
GRAPH_OPTIONS = GraphKeywords.__optional_keys__
FILE_OPTIONS = frozenset({"delimiter", "header", "quoted", "encoding"})
"""The options for text that apply to an edge list too."""
LEAST_TOKENS = 1_000_000
"""A small graph gets as many epochs as it takes to train on this many."""
MOST_EPOCHS = 20
MOST_POLISHED_NODES = 500_000
"""Polishing copies the vectors, which would take more memory than a large graph does."""

logger = logging.getLogger(__name__)


class Job(NamedTuple):
    """What to train on, the model's name, and the keywords that are left for it."""

    walks: Walks
    name: str
    keywords: GivenSettings


def _files_named(corpus: object) -> list[str]:
    if type(corpus) is TextFiles:
        return corpus.files
    return files_of(cast(CorpusFiles, corpus)) if names_files(corpus) else []


def _look(corpus: object) -> Look:
    """That of the file which is least like a graph."""
    looks = []
    for path in _files_named(corpus):
        looks.append(look_of(path))
        if looks[-1] == Look.TEXT:
            break
    return min(looks, default=Look.TEXT)


def _is_said_to_be_graph(corpus: object, name: str, keywords: GivenSettings) -> bool:
    has_options = bool(keywords.keys() & GRAPH_OPTIONS)
    return name == NODE2VEC or has_options or isinstance(corpus, Walks) or is_graph_object(corpus)


def _drops_rare_tokens(keywords: GivenSettings) -> bool:
    min_count = keywords.get("min_count")
    return isinstance(min_count, Real) and float(min_count) > 1


def is_graph(corpus: object, name: str, keywords: GivenSettings, phrases: object, weights: object) -> bool:
    """Return whether the corpus is a graph: by its type, by the model or an option, or for "auto" by its looks.

    Looks do not count against an argument that is meant for text or baskets.
    """
    if _is_said_to_be_graph(corpus, name, keywords):
        return True
    if name != "auto" or phrases or weights is not None:
        return False
    if keywords.keys() & (TextKeywords.__optional_keys__ - FILE_OPTIONS):
        return False
    if _drops_rare_tokens(keywords) or keywords.get("window") == "all":
        return False
    if isinstance(corpus, TextFiles) and corpus.input_format is not None:
        return False
    return _look(corpus) == Look.GRAPH


def model_for_graph(name: str) -> str:
    """Return the model that a name stands for when the corpus is a graph."""
    return NODE2VEC if name == "auto" else name


def graph_job(
    corpus: AnyCorpus,
    name: str,
    keywords: GivenSettings,
    phrases: object,
    weights: object,
    searched: Container[str] = (),
) -> Job:
    """Return the job for a corpus that `is_graph`, which is read now. Settings that are `searched` get no value.

    Raises
    ------
    SettingError
        If a keyword is for text, or is for walks that have been made already.
    """
    options = {option: value for option, value in keywords.items() if option in GRAPH_OPTIONS | FILE_OPTIONS}
    settings = {setting: value for setting, value in keywords.items() if setting not in options}
    for_text = settings.keys() & TextKeywords.__optional_keys__
    if phrases:
        for_text.add("phrases")
    if weights is not None:
        for_text.add("weights")
    if for_text:
        raise SettingError(min(for_text), "applies to text, and not to a graph")
    if _drops_rare_tokens(settings):
        raise SettingError("min_count", "does not apply to a graph, in which every node gets a vector")

    try:
        walks = _as_walks(corpus, options, settings.get("seed"))
    except RecordError as error:
        if _is_said_to_be_graph(corpus, name, keywords):
            raise
        problem = f"{error.problem} (the file was taken for a graph by its looks)"
        raise RecordError(problem, *error.remedies, AS_PLAIN_TEXT) from None
    name = model_for_graph(name)
    if name == NODE2VEC:
        for setting, value in _settings_by_size(walks).items():
            if setting not in searched:
                settings.setdefault(setting, value)
    return Job(walks, name, settings)


def _settings_by_size(walks: Walks) -> dict[str, object]:
    n_nodes = walks.graph.n_nodes
    length = mean_length(walks)
    for_few_nodes = min(math.ceil(LEAST_TOKENS / (n_nodes * walks.walks * length)), MOST_EPOCHS)
    for_short_walks = round(walks.walk_length / length)  # as many steps as one epoch of whole walks has
    return {"epochs": max(for_few_nodes, for_short_walks), "polish": n_nodes <= MOST_POLISHED_NODES}


def _as_walks(corpus: AnyCorpus, options: dict[str, object], seed: object) -> Walks:
    if isinstance(corpus, Walks):
        if options:
            raise SettingError(min(options), "must be given to Walks, which has read the graph already")
        return corpus
    if isinstance(corpus, TextFiles):
        options.setdefault("encoding", corpus.encoding)
    elif isinstance(corpus, Source):
        raise SettingError("model", f"{NODE2VEC} needs a graph; to train on ready-made walks, choose skipgram")
    if seed is not None:
        options["seed"] = seed
    return Walks(corpus, **options)  # type: ignore[arg-type]


def describe(walks: Walks) -> str:
    """Return the sentences that tell a user which graph was read, and how it is walked."""
    graph = walks.graph
    direction = "directed" if graph.directed else "undirected"
    has_weights = graph.weights is not None and graph.weights.min() < graph.weights.max()
    kind = f"{direction}, weighted" if has_weights else direction
    clauses = [f"Read a graph of {graph.n_nodes:,} nodes and {graph.n_edges:,} {kind} edges", *graph.notes]
    n_isolated = graph.count_isolated()
    if n_isolated:
        clauses.append(f"{n_isolated:,} nodes have no edges, so their vectors say nothing")
    lines = [
        f"{'; '.join(clauses)}.",
        f"Each epoch has {walks.walks} walks of {walks.walk_length} nodes from each, "
        f"with p={walks.p:g}, q={walks.q:g}.",
    ]
    length = mean_length(walks)
    if length < walks.walk_length / 2:
        lines.append(f"A walk ends at a node with no edge out, so the mean walk has only {length:.1f} nodes.")
    return "\n".join(lines)


def warn_of_edges(given: object, counted: CountedCorpus, counter: Word2Vec) -> None:
    """Warn if "auto" has counted as text the `given` corpus, which may be a graph, and so may lose nodes."""
    if not counter.prints_progress:
        return
    corpus = counted.corpus
    look = _look(given)
    is_even = corpus.n_tokens >= corpus.longest * corpus.n_sentences - 1
    has_short_lines = corpus.n_sentences >= FEWEST_EDGES and corpus.longest in (2, 3) and is_even
    n_dropped = int((counted.tokens.counts < counter.min_count).sum())
    advice = "if its lines are the edges of a graph, choose the model node2vec, which gives every node a vector"
    if n_dropped and (has_short_lines or look > Look.TEXT):
        logger.warning("the corpus is read as text, and %s rare tokens get no vector; %s", f"{n_dropped:,}", advice)
    elif look >= Look.TABLE:
        logger.warning("the corpus is read as text; %s", advice)
