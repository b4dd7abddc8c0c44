"""`w2v split-edges`, and the flags for graphs that `w2v train` and `w2v evaluate` have."""

import os
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import options
from w2v.cli.paths import check_output, expand_wildcards
from w2v.cli.preparing import TextFlags
from w2v.settings import WALKS

if TYPE_CHECKING:
    from w2v.corpus.protocol import Source
    from w2v.evaluation.scores import Score
    from w2v.records import Reading
    from w2v.vectors import VectorsLike

_EDGE_FLAGS = options.combined(
    click.option("--directed/--undirected", default=None, help="Graphs: whether an edge leads only one way."),
    click.option("--weighted/--unweighted", default=None, help="Graphs: whether to use the edges' weights."),
    click.option("--source-column", metavar="NAME|N", help="Graphs: the column of each edge's first node."),
    click.option("--target-column", metavar="NAME|N", help="Graphs: the column of each edge's second node."),
    click.option("--weight-column", metavar="NAME|N", help="Graphs: the column of weights.  [default: weight]"),
)
_EDGE_PARAMETERS = ("directed", "weighted", "source_column", "target_column", "weight_column")

walk_options = options.combined(
    *(options.setting_option(setting) for setting in WALKS.values()),
    _EDGE_FLAGS,
    click.option("--nodes", metavar="FILE", help="Graphs: all the nodes, one on each line, in the order wanted."),
    options.gathered("graph", (*WALKS, *_EDGE_PARAMETERS, "nodes"), dict),
)
"""The command gets those that the user gave as `graph`."""


class OpenedGraph(NamedTuple):
    """The files of a graph, which training will read."""

    source: "Source"
    files: list[str | None]
    model: str
    arguments: options.Arguments


def open_graph(
    paths: tuple[str, ...],
    model: str,
    graph: options.Arguments,
    text: TextFlags,
    no_prepare: bool,
    is_log: bool,
    *,
    settings: options.Arguments,
    phrases: object,
    weights: str | None,
) -> OpenedGraph | None:
    """Return what `w2v train` needs if its corpus is a graph, and None if it is text."""
    from w2v.corpus.text_files import TextFiles
    from w2v.records import read_lines
    from w2v.workflows.graph_input import NODE2VEC, is_graph, model_for_graph

    if is_log:
        if graph or model == NODE2VEC:
            raise click.UsageError("the corpus is either a graph or a log of sessions; give the flags of one")
        return None
    source = TextFiles(paths, text.encoding)
    arguments = {**text.arguments, **graph}
    if text.is_raw or no_prepare:
        arguments["prepare"] = text.is_raw
    if not is_graph(source, model, {**settings, **arguments}, phrases, weights):
        return None
    if "nodes" in graph:
        names = (line.strip(" \t") for line in read_lines(graph["nodes"], text.encoding))
        arguments["nodes"] = [name for name in names if name]
    return OpenedGraph(source, [*source.files, graph.get("nodes")], model_for_graph(model), arguments)


class GraphTasks(NamedTuple):
    """The flags that say what to score the vectors of nodes on."""

    node_labels: str | None = None
    node_groups: str | None = None
    train_share: float | None = None
    links: str | None = None
    trained_on: str | None = None

    @property
    def has_files(self) -> bool:
        """Whether there is a task."""
        return bool(self.node_labels or self.node_groups or self.links)

    def scores(self, model: "VectorsLike", reading: "Reading") -> list["Score"]:
        """Score a model. The delimiter, header and quotes of `reading` describe both files of edges."""
        from w2v.evaluation.links import evaluate_links
        from w2v.evaluation.node_labels import evaluate_nodes
        from w2v.graphs.graph_reader import read_graph

        scores = []
        if self.node_labels or self.node_groups:
            share = 0.5 if self.train_share is None else self.train_share
            scores += evaluate_nodes(
                model, self.node_labels, groups=self.node_groups, train_share=share, encoding=reading.encoding
            )
        if self.links:
            read = partial(
                read_graph,
                weighted=False,
                delimiter=reading.delimiter,
                header=reading.header,
                quoted=reading.quoted,
                encoding=reading.encoding,
            )
            scores += evaluate_links(model, read(self.links), read(self.trained_on))
        return scores


def _checked_tasks(**given: str | float) -> GraphTasks:
    tasks = GraphTasks(**given)  # type: ignore[arg-type]
    if tasks.node_labels and tasks.node_groups:
        raise click.UsageError("--node-groups takes the place of --node-labels")
    if tasks.train_share is not None and not (tasks.node_labels or tasks.node_groups):
        raise click.UsageError("--train-share needs --node-labels or --node-groups")
    if bool(tasks.links) != bool(tasks.trained_on):
        raise click.UsageError("--links and --trained-on go together; `w2v split-edges` makes both files")
    return tasks


task_options = options.combined(
    click.option("--node-labels", metavar="FILE", help="Lines of a node and its labels, to predict from its vector."),
    click.option("--node-groups", metavar="FILE", help="Like --node-labels, but each line lists one label's nodes."),
    click.option("--train-share", type=float, help="The share of labelled nodes to learn from.  [default: 0.5]"),
    click.option("--links", metavar="FILE", help="Edges that were held out of training, to predict."),
    click.option("--trained-on", metavar="FILE", help="With --links, the edges that the model was trained on."),
    options.gathered("graph_tasks", GraphTasks._fields, _checked_tasks),
)
"""The command gets `graph_tasks`."""


@click.command("split-edges")
@click.argument("edges", nargs=-1, required=True, callback=expand_wildcards)
@click.option("-o", "--output", required=True, metavar="OUT", help="The CSV file for the edges to train on.")
@click.option("--held-out", required=True, metavar="OUT", help="The CSV file for the edges to predict.")
@click.option("--share", default=0.1, help="The share of the edges to hold out.")
@click.option("--seed", default=1, help="The seed of the random choice of edges.")
@_EDGE_FLAGS
@options.delimiter_options()
@options.encoding_option
@options.gathered("reading", (*_EDGE_PARAMETERS, "delimiter", "header", "quoted", "encoding"), dict)
def split_edges(
    edges: tuple[str, ...], output: str, held_out: str, share: float, seed: int, reading: options.Arguments
) -> None:
    """Set some of a graph's edges aside, to test a model on.

    Train on the rest, which stay connected, and give the held-out edges to `w2v evaluate --links`.

    \b
    Example:
      w2v split-edges edges.csv -o train.csv --held-out test.csv
    """
    from w2v.corpus.text_files import TextFiles
    from w2v.graphs import held_out_edges
    from w2v.graphs.graph_reader import read_graph
    from w2v.records import list_files

    files = list_files(edges)
    kept_target = check_output(output, files)
    held_target = check_output(held_out, files)
    if os.path.realpath(output) == os.path.realpath(held_out):
        raise click.UsageError("--output and --held-out must be different files")
    graph = read_graph(TextFiles(files), **reading)
    kept, hidden = held_out_edges.split_edges(graph, share, seed)
    held_out_edges.write_edges(kept, kept_target)
    held_out_edges.write_edges(hidden, held_target)
    written = f"Wrote {kept.n_edges:,} edges to {output}, and {hidden.n_edges:,} to {held_out}"
    click.echo(f"{'; '.join([written, *graph.notes])}.", err=True)
