"""Vectors of words in their context, from a pretrained transformer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from w2v.corpus.encoded import batches
from w2v.extras import require
from w2v.files import PathLike
from w2v.kernels.pooling import pool
from w2v.settings import SettingError
from w2v.text.words import split_words

Pooling: TypeAlias = Literal["mean", "max", "first"]

BATCH_PIECES = 1024
BATCH_SENTENCES = 128
USUAL_WINDOW = 512
SHORTEST_WINDOW = 4


def checked_pooling(pooling: Pooling) -> Pooling:
    """Return the name of a way to pool a word's pieces, or raise SettingError."""
    if pooling not in get_args(Pooling):
        raise SettingError("pooling", f"is mean, max or first, not {pooling!r}")
    return pooling


class _Pieces(NamedTuple):
    """A sentence as the tokenizer's ids. Word i has those from `bounds[i]` up to `bounds[i + 1]`."""

    ids: list[int]
    bounds: np.ndarray


class _Window(NamedTuple):
    """A part of a sentence that is read at once, from `start`. It supplies the pieces from `first` up to `stop`."""

    sentence: int
    start: int
    first: int
    stop: int


class Contextual:
    """Reads text with a pretrained transformer, and gives each word a vector that depends on its context.

    This needs the `transformers` extra. A model's own code is never run.

    Parameters
    ----------
    pretrained : str or path
        The transformer's name on the Hugging Face hub, or its folder.
    layers : sequence of int, default (-1,)
        The layers to average. 0 is the input, and -1 the last.
    pooling : {"mean", "max", "first"}, default "mean"
        How the vectors of a word's pieces become one.
    window : int, optional
        The most pieces to read at once. A longer text is read in overlapping windows, and each piece takes its vector
        from the one in which it is most central. By default as many as the model takes, up to about 512.
    device : str, default "cpu"
        Where PyTorch runs the transformer, such as "cuda".

    Raises
    ------
    SettingError
        If `layers`, `pooling` or `window` does not suit the model.

    Examples
    --------
    >>> reader = Contextual("distilbert/distilbert-base-uncased")  # doctest: +SKIP
    >>> words, vectors = reader("We fished from the bank of the river.")  # doctest: +SKIP
    """

    def __init__(
        self,
        pretrained: PathLike,
        layers: Sequence[int] = (-1,),
        pooling: Pooling = "mean",
        window: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.layers = list(layers)
        self.pooling = checked_pooling(pooling)
        self.device = device
        require("torch", "transformers")
        transformers = require("transformers", "transformers")

        name = os.path.expanduser(pretrained)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, add_prefix_space=True, trust_remote_code=False
        )
        model = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
        encoder = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model = encoder.to(device).eval()
        self.vector_size: int = model.config.hidden_size

        depth = model.config.num_hidden_layers
        if not self.layers or not all(-depth - 1 <= layer <= depth for layer in self.layers):
            raise SettingError("layers", f"must be from 0, the input, to {depth}, or count back from -1")

        self._opening, self._closing = self._special_pieces()
        n_special = len(self._opening) + len(self._closing)
        # Models with relative positions have no such limit in their configuration.
        n_positions = getattr(model.config, "max_position_embeddings", USUAL_WINDOW)
        longest_input = min(self.tokenizer.model_max_length, n_positions)
        longest_window = longest_input - n_special
        self.window: int = window or min(longest_input, USUAL_WINDOW) - n_special
        if not SHORTEST_WINDOW <= self.window <= longest_window:
            raise SettingError("window", f"must be from {SHORTEST_WINDOW} to {longest_window} pieces for this model")

    def __call__(self, text: str | Sequence[str]) -> tuple[list[str], np.ndarray]:
        """Read one text.

        Parameters
        ----------
        text : str or sequence of str
            A string, which is split into words and punctuation marks, or the words themselves.

        Returns
        -------
        words : list of str
            The text's words.
        vectors : numpy.ndarray
            A row for each word.
        """
        words = split_words(text, marks=True) if isinstance(text, str) else list(text)
        return words, next(self.embed([words]))

    def embed(self, sentences: Iterable[Sequence[str]]) -> Iterator[np.ndarray]:
        """Read many sentences in batches, which is faster than one at a time.

        Parameters
        ----------
        sentences : iterable of sequences of str
            Each sentence's words.

        Yields
        ------
        numpy.ndarray
            For each sentence, a row for each word.

        Raises
        ------
        TypeError
            If a sentence is not a list of strings.
        """
        remaining = iter(sentences)
        while True:
            batch = [self._pieces(words) for words in islice(remaining, BATCH_SENTENCES)]
            if not batch:
                return
            piece_vectors = self._piece_vectors([pieces.ids for pieces in batch])
            for pieces, rows in zip(batch, piece_vectors, strict=True):
                yield self._word_vectors(rows, pieces.bounds)

    def _special_pieces(self) -> tuple[list[int], list[int]]:
        """The ids that the tokenizer puts before a text, and after it."""
        example = self.tokenizer("a", return_special_tokens_mask=True)
        ids = example["input_ids"]
        ordinary = [position for position, is_special in enumerate(example["special_tokens_mask"]) if not is_special]
        return ids[: ordinary[0]], ids[ordinary[-1] + 1 :]

    def _pieces(self, words: Sequence[str]) -> _Pieces:
        if isinstance(words, str) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"a sentence is a list of strings, not {words!r:.60}")
        if len(words) == 0:
            return _Pieces([], np.zeros(1, np.int64))
        tokenized = self.tokenizer(
            [[word] for word in words],
            is_split_into_words=True,
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )
        # A word that the tokenizer would drop, such as an invisible character, is its unknown piece.
        unknown = [self.tokenizer.unk_token_id or 0]
        ids_of_words = [ids or unknown for ids in tokenized["input_ids"]]
        bounds = np.cumsum([0, *map(len, ids_of_words)])
        return _Pieces(list(chain.from_iterable(ids_of_words)), bounds)

    def _word_vectors(self, piece_vectors: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        if self.pooling == "first":
            return piece_vectors[bounds[:-1]]
        return pool(piece_vectors, np.arange(len(piece_vectors)), bounds, self.pooling)

    def _windows(self, sentence: int, length: int) -> Iterator[_Window]:
        """Windows overlap by half, and hand over to each other in the middle of the overlap."""
        last_start = max(length - self.window, 0)
        starts = [*range(0, last_start, self.window // 2), last_start]
        handovers = [(earlier + self.window + later) // 2 for earlier, later in pairwise(starts)]
        for start, (first, stop) in zip(starts, pairwise([0, *handovers, length]), strict=True):
            yield _Window(sentence, start, first, stop)

    def _piece_vectors(self, sentences: list[list[int]]) -> list[np.ndarray]:
        """For each sentence's ids, a row for each piece."""
        windows: list[_Window] = []
        for number, ids in enumerate(sentences):
            if ids:
                windows.extend(self._windows(number, len(ids)))
        # From the longest, so that a batch needs little padding.
        windows.sort(key=lambda window: -len(sentences[window.sentence]))
        inputs = []
        for window in windows:
            ids = sentences[window.sentence][window.start : window.start + self.window]
            inputs.append(self._opening + ids + self._closing)

        results = [np.empty((len(ids), self.vector_size), np.float32) for ids in sentences]
        lengths = np.array([len(ids) for ids in inputs])
        for batch in batches(lengths, BATCH_PIECES):
            for window, states in zip(windows[batch], self._hidden_states(inputs[batch]), strict=True):
                offset = len(self._opening) - window.start
                supplied = states[offset + window.first : offset + window.stop]
                results[window.sentence][window.first : window.stop] = supplied
        return results

    def _hidden_states(self, inputs: list[list[int]]) -> np.ndarray:
        """The mean of the chosen layers, for inputs of which the first is the longest."""
        torch = require("torch", "transformers")
        ids = torch.full((len(inputs), len(inputs[0])), self.tokenizer.pad_token_id or 0)
        mask = torch.zeros_like(ids)
        for row, pieces in enumerate(inputs):
            ids[row, : len(pieces)] = torch.tensor(pieces)
            mask[row, : len(pieces)] = 1
        with torch.inference_mode():
            output = self.model(
                input_ids=ids.to(self.device), attention_mask=mask.to(self.device), output_hidden_states=True
            )
            chosen = torch.stack([output.hidden_states[layer] for layer in self.layers])
            return chosen.mean(0).float().cpu().numpy()
