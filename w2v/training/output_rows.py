"""A word model's weights outside `wv`. They grow with its vocabulary, and follow the keys that users edit."""

from dataclasses import dataclass, field, replace

import numpy as np

from w2v.kernels.matrices import new_matrix
from w2v.settings import Settings
from w2v.training import huffman
from w2v.training.input_rows import InputLayer
from w2v.training.network import Memos, Network, Weights, writable
from w2v.training.touches import Touches
from w2v.vectors import KeyedVectors
from w2v.vectors.edits import KeyOrder, take_rows


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """The arrays with which a model predicts words. A part that it does not use is None.

    Each method returns a new layer, so a thread that reads one never sees half of a change.
    """

    order: KeyOrder
    """The keys that the rows were laid out for."""
    outputs: np.ndarray | None = None
    """For negative sampling, `Settings.spread` rows for each word."""
    nodes: np.ndarray | None = None
    """For hierarchical softmax, a row for each node of the `tree`."""
    tree: np.ndarray | None = None
    positions: np.ndarray | None = None
    """With position weights, the factors of each offset from -window to window."""
    touches: Touches | None = None
    """If the words' vectors have had finishing touches, those that these arrays were trained with."""
    outputs_were_assigned: bool = False
    """True if a user has replaced `outputs` since. If they fit the present keys, they are taken to be in that order."""
    memos: Memos = field(default_factory=Memos)

    def grown(self, wv: KeyedVectors, settings: Settings) -> "OutputLayer":
        """This layer with rows of zeros for the words that have just been appended to `wv`."""
        outputs = self.outputs
        nodes = self.nodes
        tree = self.tree
        positions = self.positions
        if settings.negative:
            outputs = new_matrix(len(wv) * settings.spread, settings.hidden_size, outputs)
        if settings.hs:
            nodes = new_matrix(len(wv), settings.hidden_size, nodes)
        if settings.hs and len(wv):
            counts = wv.expandos["count"]
            tree = huffman.build_tree(counts) if tree is None else huffman.grow_tree(tree, counts)
        if settings.position_weights and positions is None:
            positions = np.ones((2 * settings.window + 1, settings.vector_size), np.float32)
        touches = None if self.touches is None else self.touches.grown(len(wv))
        return OutputLayer(wv.key_order(), outputs, nodes, tree, positions, touches)

    def following(self, wv: KeyedVectors, rows: np.ndarray, settings: Settings) -> "OutputLayer":
        """This layer for settled vectors whose keys a user has edited. `rows` is `wv.earlier_rows(self.order)`."""
        tree = self.tree
        nodes = self.nodes
        if settings.hs:
            tree, nodes = self._tree_for(rows, wv, settings)
        touches = None if self.touches is None else self.touches.taken(rows)
        return OutputLayer(wv.key_order(), self._outputs_for(rows, settings), nodes, tree, self.positions, touches)

    def _outputs_for(self, rows: np.ndarray, settings: Settings) -> np.ndarray | None:
        n_rows = len(rows) * settings.spread
        if self.outputs is None:
            return new_matrix(n_rows, settings.hidden_size) if settings.negative else None
        if self.outputs_were_assigned and len(self.outputs) == n_rows:
            return self.outputs
        n_words_before = len(self.order.keys)
        if len(self.outputs) != n_words_before * settings.spread:
            raise ValueError(
                f"syn1neg has {len(self.outputs):,} rows, which fit neither the {len(rows):,} words of wv nor the "
                f"{n_words_before:,} before; assign rows in the order of wv.index_to_key"
            )
        return _take_outputs(self.outputs, rows, settings.spread)

    def _tree_for(self, rows: np.ndarray, wv: KeyedVectors, settings: Settings) -> tuple[np.ndarray | None, np.ndarray]:
        counts = np.zeros(len(rows))
        known_counts = wv.expandos.get("count", counts)[: len(rows)]
        counts[: len(known_counts)] = known_counts

        n_words_before = len(self.order.keys)
        if self.tree is not None and self.nodes is not None and (rows >= 0).any():
            is_whole = len(self.nodes) >= n_words_before - 1 and huffman.is_tree(self.tree, n_words_before)
            if is_whole:
                return take_tree(self.tree, self.nodes, rows, counts)
        tree = huffman.build_tree(counts) if len(rows) else None
        return tree, new_matrix(len(rows), settings.hidden_size)

    def for_training(self) -> "OutputLayer":
        """This layer with arrays that training can change. Those that it can change already are shared."""
        return replace(
            self,
            outputs=None if self.outputs is None else writable(self.outputs),
            nodes=None if self.nodes is None else writable(self.nodes),
            positions=None if self.positions is None else writable(self.positions),
            outputs_were_assigned=False,
        )

    def copied(self) -> "OutputLayer":
        """This layer with weights of its own."""
        return replace(
            self,
            outputs=None if self.outputs is None else np.array(self.outputs),
            nodes=None if self.nodes is None else np.array(self.nodes),
            positions=None if self.positions is None else np.array(self.positions),
        )

    def check_window(self, settings: Settings) -> None:
        """Raise if the window has changed, since rows that belong to places in it would serve other places."""
        if settings.structured and self.outputs is not None:
            _check_rows("syn1neg", self.outputs, len(self.order.keys) * settings.spread, settings)
        if settings.position_weights and self.positions is not None:
            _check_rows("position_vectors", self.positions, 2 * settings.window + 1, settings)

    def network(self, wv: KeyedVectors, inputs: InputLayer, settings: Settings) -> Network:
        """What the trainer needs of a model whose `wv` has lent these inputs."""
        if "count" not in wv.expandos:
            raise ValueError("the vectors have no counts; to train on from pretrained vectors, pass them as init=")
        if settings.sample and not wv.expandos["count"].any():
            raise ValueError(
                "every word's count is 0, so subsampling would drop them all; "
                "count the corpus with build_vocab(corpus, update=True), or set the sample to 0"
            )
        return Network(
            n_inputs=len(wv),
            counts=wv.expandos["count"],
            keys=wv.index_to_key,
            key_rows=wv.key_to_index,
            memos=self.memos,
            words=inputs.words,
            ngrams=inputs.ngrams,
            ngram_rows=inputs.ngram_rows,
            ngram_offsets=inputs.ngram_offsets,
            outputs=_needed("syn1neg", self.outputs) if settings.negative else None,
            nodes=_needed("syn1", self.nodes) if settings.hs else None,
            tree=self.tree if settings.hs else None,
            positions=_needed("position_vectors", self.positions) if settings.position_weights else None,
        )


def output_offsets(settings: Settings) -> list[int]:
    """The places in the window that have output rows of their own: none, unless the model is structured."""
    offsets: list[int] = []
    if settings.structured and settings.context != "right":
        offsets += range(-settings.window, 0)
    if settings.structured and settings.context != "left":
        offsets += range(1, settings.window + 1)
    return offsets


def _needed(name: str, rows: np.ndarray | None) -> Weights:
    if rows is None:
        raise ValueError(
            f"{name} is not an array, but training needs one; choose the losses before building the vocabulary"
        )
    return Weights(name, rows)


def _check_rows(name: str, rows: np.ndarray, n_needed: int, settings: Settings) -> None:
    if len(rows) != n_needed:
        raise ValueError(
            f"{name} has {len(rows):,} rows, but window={settings.window} needs {n_needed:,}; "
            "this model's window cannot change once its vocabulary is built"
        )


def _take_outputs(outputs: np.ndarray, rows: np.ndarray, rows_per_word: int) -> np.ndarray:
    """A new matrix with the output rows of these words, and zeros for each -1."""
    width = outputs.shape[1]
    by_word = take_rows(np.asarray(outputs).reshape(-1, rows_per_word, width), rows)
    return new_matrix(len(rows) * rows_per_word, width, by_word.reshape(-1, width))


def take_tree(
    tree: np.ndarray, nodes: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tree over the words in `rows`, where -1 is a new word, and its nodes' rows.

    Each node that still parts two words keeps its row. `counts` is in the order of `rows`.
    """
    distinct, first_places = np.unique(rows, return_index=True)  # a key that is listed twice needs a second leaf
    known = first_places[distinct >= 0]
    new = np.setdiff1d(np.arange(len(rows)), known)
    order = np.concatenate([known, new])
    pruned, kept_nodes = _prune_tree(tree, rows[known])
    grown = huffman.grow_tree(pruned, counts[order])
    reordered = grown.copy()
    reordered[order] = grown[: len(rows)]
    return reordered, new_matrix(len(rows), nodes.shape[1], nodes[kept_nodes])


def _prune_tree(tree: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tree over just these words, and the old number of each of its nodes."""
    n_words = (len(tree) + 1) // 2
    branch_in_use = np.zeros((n_words - 1, 2), bool)
    for _, nodes, branches in huffman.climb(tree, words):
        branch_in_use[nodes, branches] = True
    is_kept = branch_in_use[:, 0] & branch_in_use[:, 1]
    kept_nodes = np.flatnonzero(is_kept)
    new_numbers = np.cumsum(is_kept) - 1

    # Each word and kept node now hangs from its nearest kept ancestor. `climb` takes nodes as well as words.
    members = np.concatenate([words, n_words + kept_nodes])
    links = np.full(len(members), -1, np.int32)
    for indices, nodes, branches in huffman.climb(tree, members):
        is_nearest = is_kept[nodes] & (links[indices] < 0)
        links[indices[is_nearest]] = 2 * new_numbers[nodes[is_nearest]] + branches[is_nearest]
    return links, kept_nodes
