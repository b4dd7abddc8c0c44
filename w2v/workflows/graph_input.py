"""Noticing that what is to be trained on is a graph, and turning it into walks."""

import logging
import math
import re
from collections.abc import Container
from typing import NamedTuple, cast

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.protocol import Source
from w2v.corpus.text_files import TextFiles, files_of
from w2v.files import is_local_file, names_files, reading, suffix_of
from w2v.graphs.edge_columns import named_ends
from w2v.graphs.graph_reader import is_graph_object, is_matrix_market
from w2v.graphs.walks import Walks
from w2v.models.word2vec import Word2Vec
from w2v.records.headers import SAMPLE_LINES
from w2v.settings import SettingError
from w2v.training.counted_corpus import CountedCorpus
from w2v.workflows.keywords import GraphKeywords, TextKeywords
from w2v.workflows.named_models import GivenSettings

NODE2VEC = "node2vec"
GRAPH_OPTIONS = GraphKeywords.__optional_keys__
FILE_OPTIONS = frozenset({"delimiter", "header", "quoted", "encoding"})
"""The options for text that apply to an edge list too."""
GRAPH_SUFFIXES = (".edges", ".edgelist", ".mtx", ".ncol")
SAMPLE_BYTES = 1 << 16
FEWEST_EDGES = 10
"""So many lines of two numbers, or of two tokens, are hardly a text."""
LEAST_TOKENS = 1_000_000
"""A small graph gets as many epochs as it takes to train on this many."""
MOST_EPOCHS = 20
MOST_POLISHED_NODES = 500_000
"""Polishing copies the vectors, which would take more memory than a large graph does."""
_PLAIN_EDGE = re.compile(r"\d+[ \t,;]+\d+([ \t,;]+\d*\.\d+)?|\S+ \S+ \{('.*)?\}")
"""Two whole numbers and perhaps a fraction, or what NetworkX writes."""

logger = logging.getLogger(__name__)


class Job(NamedTuple):
    """What to train on, the model's name, and the keywords that are left for it."""

    walks: Walks
    name: str
    keywords: GivenSettings


def _starts_like_edges(path: str) -> bool:
    if suffix_of(path) in GRAPH_SUFFIXES:
        return True
    if path == "-" or not is_local_file(path):
        return False
    with reading(path) as stream:
        start = stream.read(SAMPLE_BYTES)
    lines = [line.strip() for line in start.decode("utf-8-sig", errors="ignore").splitlines()[:SAMPLE_LINES]]
    lines = [line for line in lines if line and not line.startswith(("#", "%"))]
    if is_matrix_market(start):
        return True
    if len(lines) >= FEWEST_EDGES and all(map(_PLAIN_EDGE.fullmatch, lines[1:])):
        return True
    if not lines:
        return False
    header = [name for name in re.split(r"[\t,;]", lines[0].lower().replace('"', "")) if name not in ("", "weight")]
    return len(header) in (2, 3) and "text" not in header and named_ends(header) is not None


def is_graph(corpus: object, name: str, keywords: GivenSettings) -> bool:
    """Return whether the corpus is a graph: by its type, by the model or an option, or for "auto" by its looks."""
    if name == NODE2VEC or keywords.keys() & GRAPH_OPTIONS or isinstance(corpus, Walks) or is_graph_object(corpus):
        return True
    if name != "auto" or keywords.keys() & (TextKeywords.__optional_keys__ - FILE_OPTIONS):
        return False
    if type(corpus) is TextFiles and corpus.input_format is None:
        files = corpus.files
    elif names_files(corpus):
        files = files_of(cast(CorpusFiles, corpus))
    else:
        return False
    return bool(files) and all(map(_starts_like_edges, files))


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
    if cast(float, settings.get("min_count", 1)) > 1:
        raise SettingError("min_count", "does not apply to a graph, in which every node gets a vector")

    walks = _as_walks(corpus, options, settings.get("seed"))
    name = model_for_graph(name)
    if name == NODE2VEC:
        for setting, value in _settings_by_size(walks).items():
            if setting not in searched:
                settings.setdefault(setting, value)
    return Job(walks, name, settings)


def _settings_by_size(walks: Walks) -> dict[str, object]:
    n_nodes = walks.graph.n_nodes
    epochs = math.ceil(LEAST_TOKENS / (n_nodes * walks.walks * walks.walk_length))
    return {"epochs": min(epochs, MOST_EPOCHS), "polish": n_nodes <= MOST_POLISHED_NODES}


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
    clauses = [f"Read a graph of {graph.n_nodes:,} nodes and {graph.n_edges:,} {direction} edges", *graph.notes]
    n_isolated = graph.count_isolated()
    if n_isolated:
        clauses.append(f"{n_isolated:,} nodes have no edges, so their vectors say nothing")
    return (
        f"{'; '.join(clauses)}.\n"
        f"Each epoch has {walks.walks} walks of {walks.walk_length} nodes from each, with p={walks.p:g}, q={walks.q:g}."
    )


def warn_of_edges(counted: CountedCorpus, counter: Word2Vec) -> None:
    """Warn if "auto" leaves out tokens of a corpus whose lines all have two, or all three, as those of edges do."""
    corpus = counted.corpus
    if corpus.n_sentences < FEWEST_EDGES or corpus.longest not in (2, 3) or not counter.prints_progress:
        return
    n_dropped = int((counted.tokens.counts < counter.min_count).sum())
    if n_dropped and corpus.n_tokens >= corpus.longest * corpus.n_sentences - 1:
        logger.warning(
            "every line has %d tokens, and %s rare tokens get no vector; if the lines are the edges of a graph, "
            "choose the model node2vec, which gives every node one",
            corpus.longest,
            f"{n_dropped:,}",
        )
