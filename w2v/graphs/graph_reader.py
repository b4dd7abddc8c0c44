"""Reading a graph from whatever a user has."""

import io
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus.aliases import CorpusFiles
from w2v.corpus.text_files import TextFiles, files_of
from w2v.files import name_of, names_files
from w2v.graphs import edge_tables
from w2v.graphs.edge_columns import ColumnChoice
from w2v.graphs.edge_files import EdgeFile
from w2v.graphs.graph import Graph, GraphBuilder
from w2v.records import Column, Reading, RecordError, format_of, is_frame, read_line_blocks
from w2v.settings import SettingError

if TYPE_CHECKING:
    import scipy.sparse

COLUMNAR = ("parquet", "arrow")
MATRIX_MARKET = b"%matrixmarket"
"""The start of that format, after one or two percent signs: Network Repository's files have just one."""


# Whoever holds a library's object has imported the library, so these functions need not import it to ask.
def _is_networkx(value: object) -> bool:
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(value, networkx.Graph)


def _is_sparse(value: object) -> TypeGuard["scipy.sparse.sparray"]:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(value)


def is_graph_object(value: object) -> bool:
    """Return whether this can only be a graph: a `Graph`, one of NetworkX, or a sparse matrix."""
    return isinstance(value, Graph) or _is_networkx(value) or _is_sparse(value)


def is_matrix_market(start: bytes) -> bool:
    """Return whether a file that starts with these bytes has the format Matrix Market."""
    return MATRIX_MARKET in start[: len(MATRIX_MARKET) + 1].lower()


def read_graph(
    graph: object,
    *,
    directed: bool | None = None,
    weighted: bool | None = None,
    nodes: Iterable[Hashable] | None = None,
    source_column: Column | None = None,
    target_column: Column | None = None,
    weight_column: Column | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    quoted: bool | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Read a graph once, for any number of `Walks`.

    Repeated edges are one edge, whose weight is their sum. Edges of weight 0 are left out, but their nodes stay.

    Parameters
    ----------
    graph : path, frame, sparse matrix, NetworkX graph or iterable of edges
        A path names an edge list as text, Parquet or Arrow, a Matrix Market file, or a folder of edge lists. The names
        in a text file are strings. An edge is (source, target) or (source, target, weight).
    directed : bool, optional
        Whether an edge leads only from its source to its target. By default a list of edges is undirected, a NetworkX
        graph is as its class says, and a matrix is directed unless it is symmetric.
    weighted : bool, optional
        False ignores all weights. By default they are a matrix's values, a column or an attribute named "weight",
        or without a header a third column of numbers.
    nodes : iterable, optional
        All the nodes, isolated ones too, in the order wanted. They name a matrix's rows, and are matched to the names
        in a file by their spelling. By default nodes are in the order of their first appearance.
    source_column, target_column : str or int, optional
        The names of the columns of an edge's two nodes, or their numbers from 1. By default they are found by usual
        names, such as "source" and "target", or else are the first two.
    weight_column : str or int, optional
        The name or number of the column of weights, or the name of NetworkX's attribute.
    delimiter : str, optional
        The character between the cells of a text file; a space stands for any white space. By default it is found.
    header : bool, optional
        Whether the first line that is no comment names the columns. By default that is worked out.
    quoted : bool, optional
        Whether double quotes around a name are syntax, as by default, or part of it.
    encoding : str, default "utf-8"
        The encoding of a text file.

    Returns
    -------
    Graph
        Its `nodes` lists the names, and its `notes` say which columns were used.

    Raises
    ------
    RecordError
        If the input is malformed, could be read in more than one way, or has a negative or missing weight.

    Examples
    --------
    >>> w2v.read_graph([("a", "b"), ("b", "c"), ("b", "a")])
    Graph<3 nodes, 2 edges, undirected, unweighted>
    """
    choice = ColumnChoice(source_column, target_column, weight_column, weighted)
    reading = Reading(delimiter=delimiter, header=header, quoted=quoted, encoding=encoding)
    if isinstance(graph, Graph):
        if directed not in (None, graph.directed) or nodes is not None or choice != ColumnChoice():
            raise ValueError("this graph has been read already; give the options for reading it to read_graph")
        return graph
    if isinstance(nodes, str):
        raise SettingError("nodes", f"must list the nodes, and not be the string {nodes!r:.60}")
    listed = None if nodes is None else list(nodes)
    if listed is not None and len(set(listed)) < len(listed):
        raise SettingError("nodes", "must list each node once")

    if _is_sparse(graph):
        return _from_matrix(graph, "the matrix", listed, directed, choice)
    if isinstance(graph, TextFiles):
        return _from_files(graph.files, reading, listed, directed, choice)
    if names_files(graph):
        return _from_files(files_of(cast(CorpusFiles, graph)), reading, listed, directed, choice)
    with GraphBuilder(from_keys(listed or ())) as builder:
        if _is_networkx(graph):
            is_directed = _read_networkx(graph, directed, choice, builder)
            directed = is_directed if directed is None else directed
        elif is_frame(graph):
            edge_tables.read_frame(graph, choice, builder)
        elif isinstance(graph, Iterable):
            edge_tables.read_rows(graph, choice, builder)
        else:
            raise TypeError(
                f"a graph is a path, a frame, a sparse matrix, a NetworkX graph or edges, not {graph!r:.60}"
            )
        _check_listed(builder.encoder, listed)
        return builder.build(bool(directed))


def _check_listed(encoder: Encoder, listed: Sequence[Hashable] | None) -> None:
    if listed is not None and len(encoder) > len(listed):
        example = encoder.keys(np.array([len(listed)], np.int64))[0]
        raise SettingError("nodes", f"lacks {len(encoder) - len(listed):,} of the graph's nodes, such as {example!r}")


def _from_files(
    files: list[str], reading: Reading, listed: list[Hashable] | None, directed: bool | None, choice: ColumnChoice
) -> Graph:
    formats = [format_of(file) for file in files]
    is_text = not files or formats[0] not in COLUMNAR
    spellings = listed
    if listed is not None and is_text:
        spellings = list(map(str, listed))
    elif listed is not None and edge_tables.has_integer_nodes(files[0], formats[0], choice):
        spellings = [int(node) if isinstance(node, str) and node.isdecimal() else node for node in listed]
    if spellings is not None and len(set(spellings)) < len(spellings):
        raise SettingError("nodes", "must list each node once")

    with GraphBuilder(from_keys(spellings or ())) as builder:
        for file, file_format in zip(files, formats, strict=True):
            if file_format in COLUMNAR:
                edge_tables.read_columnar_file(file, file_format, choice, builder)
                continue
            blocks = read_line_blocks(file, reading.encoding, long_tokens=True)
            start = next(blocks, b"")
            if is_matrix_market(start):
                if len(files) > 1:
                    raise RecordError(f"{file} is a whole matrix, and cannot be joined with other files")
                return _from_matrix_market(start, blocks, name_of(file), listed, directed, choice)
            EdgeFile(chain([start], blocks), name_of(file), reading, choice).read_into(builder)
        _check_listed(builder.encoder, listed)
        graph = builder.build(bool(directed))
    return graph if listed is None else replace(graph, encoder=from_keys(listed))


def _from_matrix_market(
    start: bytes,
    blocks: Iterator[bytes],
    name: str,
    listed: list[Hashable] | None,
    directed: bool | None,
    choice: ColumnChoice,
) -> Graph:
    """The nodes are named as the file spells them, from "1"."""
    import scipy.io
    import scipy.sparse

    content = io.BytesIO(b"".join([b"%%", start.lstrip(b"%"), *blocks]))
    # Later versions of SciPy warn unless they are told which type to return, and earlier ones cannot be told.
    options = {"spmatrix": False} if np.lib.NumpyVersion(scipy.__version__) >= "1.15.0" else {}
    try:
        matrix = scipy.sparse.coo_array(scipy.io.mmread(content, **options))
    except (ValueError, IndexError) as error:
        raise RecordError(f"{name} cannot be read as Matrix Market ({error}); check that it is whole") from None
    if listed is None:
        listed = [str(number) for number in range(1, matrix.shape[0] + 1)]
    return _from_matrix(matrix, name, listed, directed, choice)


def _from_matrix(
    matrix: "scipy.sparse.sparray",
    name: str,
    listed: list[Hashable] | None,
    directed: bool | None,
    choice: ColumnChoice,
) -> Graph:
    if choice.source_column is not None or choice.weight_column is not None:
        raise RecordError(f"{name} is a matrix, which has no columns of sources, targets or weights to choose")
    n_nodes = matrix.shape[0]
    if matrix.shape != (n_nodes, n_nodes):
        raise RecordError(
            f"{name} has the shape {matrix.shape}, but an adjacency matrix is square; if its rows and columns are two "
            "kinds of node, pass scipy.sparse.bmat([[None, matrix], [matrix.T, None]])"
        )
    if matrix.dtype.kind == "c":
        raise RecordError(f"{name} has complex values, which cannot be weights")
    if listed is not None and len(listed) != n_nodes:
        raise SettingError("nodes", f"has {len(listed):,} names, but {name} has {n_nodes:,} rows")
    rows = matrix.tocsr()
    if directed is None:
        directed = bool((rows != rows.T).nnz)
    entries = rows.tocoo()
    is_edge = entries.data != 0
    pairs = np.column_stack([entries.row, entries.col])[is_edge]
    values = entries.data[is_edge].astype(np.float64)
    has_weights = choice.weighted is not False and bool((values != 1).any())
    names = range(n_nodes) if listed is None else listed

    def place(row: int) -> str:
        return f"{name}, from node {names[pairs[row, 0]]} to node {names[pairs[row, 1]]}"

    with GraphBuilder(from_keys(names)) as builder:
        builder.add(pairs, values if has_weights else None, place)
        return builder.build(directed)


def _read_networkx(graph: object, directed: bool | None, choice: ColumnChoice, builder: GraphBuilder) -> bool:
    """Add the nodes and edges, and return whether NetworkX takes them as directed."""
    networkx = sys.modules["networkx"]
    is_directed: bool = networkx.is_directed(graph)
    if directed and not is_directed:
        raise SettingError("directed", "cannot be set, since this graph's edges have no direction")
    builder.encoder.ids(list(networkx.nodes(graph)))
    attribute = "weight" if choice.weight_column is None else choice.weight_column
    edges = [(source, target, data.get(attribute)) for source, target, data in networkx.to_edgelist(graph)]
    has_weights = choice.weighted is not False and any(weight is not None for _, _, weight in edges)
    if not has_weights and (choice.weighted or choice.weight_column is not None):
        raise RecordError(f"no edge of the graph has the attribute {attribute!r}")
    pairs = builder.encoder.ids([node for edge in edges for node in edge[:2]]).reshape(-1, 2)
    weights = None
    if has_weights:  # as in NetworkX, an edge that has none weighs 1
        weights = np.array([1 if weight is None else weight for _, _, weight in edges], np.float64)
    builder.add(pairs, weights, lambda row: f"the edge {edges[row][:2]}")
    return is_directed
