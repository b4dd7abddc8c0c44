"""Node classification: how well a node's vector predicts its labels."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

import numpy as np

from w2v.evaluation.intervals import UNKNOWN, Estimate
from w2v.evaluation.logistic import logistic_scores
from w2v.evaluation.scores import Score
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.graphs.edge_files import find_delimiter, is_filled, split_cells
from w2v.graphs.held_out_edges import SHARE
from w2v.records import read_lines
from w2v.records.headers import SAMPLE_LINES
from w2v.vectors import KeyedVectors, VectorsLike, as_vectors
from w2v.vectors.spelling import typed_key

SPLITS = 5
T_OF_SPLITS = 2.776  # Student's t for a 95% interval, with SPLITS - 1 degrees of freedom

Labels = Mapping[Hashable, object] | PathLike
Groups = Iterable[Iterable[Hashable]] | PathLike


def key_of_node(wv: KeyedVectors, node: Hashable) -> Hashable:
    """Return a node's key, or the node if it has no vector. Files spell numbers, so 7 and "7" stand for each other."""
    if node in wv.key_to_index:
        return node
    key = typed_key(wv, str(node))
    return key if key in wv.key_to_index else node


def _rows(path: PathLike, encoding: str | None) -> list[list[str]]:
    lines = [line for line in read_lines(path, encoding) if is_filled(line)]
    if not lines:
        raise FormatError(f"{name_of(path)} is empty")
    sample = [line for line in lines[:SAMPLE_LINES] if len(line.replace(",", " ").split()) > 1]
    delimiter = find_delimiter(sample or lines[:1], name_of(path))
    return [split_cells(line, delimiter) for line in lines]


def _labels_by_node(
    wv: KeyedVectors, labels: Labels | None, groups: Groups | None, encoding: str | None
) -> dict[Hashable, list[Hashable]]:
    by_node: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    if is_path(labels):
        rows = _rows(labels, encoding)
        if typed_key(wv, rows[0][0]) not in wv.key_to_index and sum(row[1:] == rows[0][1:] for row in rows) == 1:
            del rows[0]  # a header
        for node, *own in rows:
            by_node[typed_key(wv, node)] += filter(None, own)
    elif labels is not None:
        assert not is_path(labels)
        for key, given in dict(labels).items():  # type: ignore[arg-type]
            own_labels = given if isinstance(given, list | tuple | set | frozenset | np.ndarray) else [given]
            filled = [label for label in own_labels if label is not None and label == label]  # not NaN
            by_node[key_of_node(wv, key)] += filled
    elif is_path(groups):
        for number, row in enumerate(_rows(groups, encoding)):
            for node in filter(None, row):
                by_node[typed_key(wv, node)].append(number)
    elif isinstance(groups, Iterable):
        for number, members in enumerate(groups):
            for member in members:
                by_node[key_of_node(wv, member)].append(number)
    return {node: own for node, own in by_node.items() if own}


def f1_scores(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return the macro and the micro F1, if each row is given as many of its best labels as it truly has."""
    ranks = np.argsort(np.argsort(-scores, axis=1), axis=1)
    predicted = ranks < truth.sum(axis=1, keepdims=True)
    hits = (predicted & truth).sum(axis=0)
    claims = predicted.sum(axis=0) + truth.sum(axis=0)
    occurs = claims > 0
    return float(np.mean(2 * hits[occurs] / claims[occurs])), float(2 * hits.sum() / claims.sum())


def _mean_of_splits(values: list[float]) -> Estimate:
    if not values:
        return UNKNOWN
    mean = float(np.mean(values))
    spread = T_OF_SPLITS * float(np.std(values, ddof=1)) / math.sqrt(SPLITS)
    return Estimate(mean, max(mean - spread, 0), min(mean + spread, 1))


def evaluate_nodes(
    model: VectorsLike,
    labels: Labels | None = None,
    *,
    groups: Groups | None = None,
    train_share: float = 0.5,
    encoding: str | None = None,
) -> list[Score]:
    """Score how well the vectors of nodes predict their labels, as the DeepWalk and node2vec papers do.

    A logistic regression for each label learns from some of the nodes. Each other node gets its likeliest labels, as
    many as it really has. The scores are means over five random splits, which are the same at every call.

    Parameters
    ----------
    model : model or KeyedVectors
        The vectors. Nodes that have none are left out, and lower the scores' `coverage`.
    labels : mapping, pandas Series or path, optional
        Each node's label, or a list of them. A file has a node and one or more labels on each line.
    groups : iterable of lists of nodes, or path, optional
        In place of `labels`, the nodes that have each label. A file has a line for each label.
    train_share : float, default 0.5
        The fraction of the labelled nodes that the regressions learn from.
    encoding : str, optional
        The encoding of the file, if it is not UTF-8.

    Returns
    -------
    list of Score
        The macro-F1, and as a section of it the micro-F1. The intervals are those of the mean over the splits.

    Raises
    ------
    ValueError
        If the labelled nodes that have vectors have fewer than two different labels, or share none.

    Examples
    --------
    >>> macro, micro = w2v.evaluate_nodes(model, {"ann": "chess", "bob": ["chess", "go"]})  # doctest: +SKIP
    """
    if (labels is None) == (groups is None):
        raise TypeError("give either labels or groups")
    SHARE.checked("train_share", train_share)
    given = groups if labels is None else labels
    name = Path(name_of(given)).stem if is_path(given) else "nodes"
    wv = as_vectors(model).settled()
    by_node = _labels_by_node(wv, labels, groups, encoding)
    known = [node for node in by_node if node in wv.key_to_index]
    if not known:
        raise ValueError(f"{name}: none of the {len(by_node):,} labelled nodes has a vector; check how they are spelt")

    columns: dict[Hashable, int] = {}
    cells = []
    for row, node in enumerate(known):
        cells += [(row, columns.setdefault(label, len(columns))) for label in by_node[node]]
    if len(columns) < 2 or len(columns) > len(known):
        raise ValueError(
            f"{name}: {len(known):,} nodes have {len(columns):,} different labels, so there is nothing to learn; "
            "labels are listed by node, and groups are lists of nodes"
        )
    truth = np.zeros((len(known), len(columns)), bool)
    truth[tuple(np.transpose(cells))] = True
    features = np.asarray(wv.vectors)[[wv.key_to_index[node] for node in known]]

    random = np.random.default_rng(0)
    n_learnt = min(max(round(train_share * len(known)), 1), len(known) - 1)
    macros = []
    micros = []
    for _ in range(SPLITS):
        learnt, tested = np.split(random.permutation(len(known)), [n_learnt])
        macro, micro = f1_scores(logistic_scores(features[learnt], truth[learnt], features[tested]), truth[tested])
        macros.append(macro)
        micros.append(micro)
    task = f"{name} macro-F1"
    return [
        Score(task, "", *_mean_of_splits(macros), known=len(known), total=len(by_node)),
        Score(task, "micro-F1", *_mean_of_splits(micros), known=len(known), total=len(by_node)),
    ]
