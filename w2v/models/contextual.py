"""Vectors of words in their context, from a pretrained transformer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, tee
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus, batches
from w2v.corpus.vocabulary import Vocabulary
from w2v.extras import require
from w2v.files import PathLike
from w2v.kernels.pooling import pool
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import SettingError
from w2v.text.words import split_words

BATCH_PIECES, BATCH_TEXTS, USUAL_WINDOW = 1024, 128, 512


class Contextual:
    """`pretrained` is a name on the Hugging Face hub, or a folder. The chosen `layers` are averaged.

    A word's pieces are pooled by "mean", "max" or "first". A text of more than `window` pieces is read in
    overlapping windows, and each piece takes its vector from the one in which it is most central.
    """

    def __init__(
        self,
        pretrained: PathLike,
        layers: Sequence[int] = (-1,),
        pooling: str = "mean",
        window: int | None = None,
        device: str = "cpu",
    ) -> None:
        if pooling not in ("mean", "max", "first"):
            raise SettingError("pooling", f"is mean, max or first, not {pooling!r}")
        self._torch, library = require("torch", "transformers"), require("transformers", "transformers")
        name, self.layers, self.pooling, self.device = os.path.expanduser(pretrained), list(layers), pooling, device
        self.tokenizer = library.AutoTokenizer.from_pretrained(name, add_prefix_space=True, trust_remote_code=False)
        model = library.AutoModel.from_pretrained(name, trust_remote_code=False)
        self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).to(device).eval()
        self.vector_size, depth = model.config.hidden_size, model.config.num_hidden_layers
        if not self.layers or not all(-depth - 1 <= layer <= depth for layer in self.layers):
            raise SettingError("layers", f"must be from 0, the input, to {depth}, or count back from -1")
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._opening, self._closing = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        most = min(self.tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", USUAL_WINDOW))
        self.window, room = window or min(most, USUAL_WINDOW) - sum(special), most - sum(special)
        if not 4 <= self.window <= room:
            raise SettingError("window", f"must be from 4 to {room} pieces for this model")

    def __call__(self, text: str | Sequence[str]) -> tuple[list[str], np.ndarray]:
        """The words and punctuation marks of a string, or the given ones, and a row for each."""
        words = split_words(text, marks=True) if isinstance(text, str) else list(text)
        return words, next(self.embed([words]))

    def embed(self, sentences: Iterable[Sequence[str]]) -> Iterator[np.ndarray]:
        """For each list of words, a row for each word."""
        remaining = iter(sentences)
        while group := list(islice(remaining, BATCH_TEXTS)):
            pieces = list(map(self._pieces, group))
            for (ids, bounds), rows in zip(pieces, self._piece_vectors([ids for ids, _ in pieces]), strict=True):
                yield (
                    rows[bounds[:-1]]
                    if self.pooling == "first"
                    else pool(rows, np.arange(len(ids)), bounds, self.pooling)
                )

    def _pieces(self, words: Sequence[str]) -> tuple[list[int], np.ndarray]:
        """A word that the tokenizer would drop, such as an invisible character, is its unknown piece."""
        if isinstance(words, str) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"a sentence is a list of strings, not {words!r:.60}")
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        found = (
            self.tokenizer([[word] for word in words], is_split_into_words=True, **options)["input_ids"]
            if len(words)
            else []
        )
        found = [ids or [self.tokenizer.unk_token_id or 0] for ids in found]
        return list(chain.from_iterable(found)), np.cumsum([0, *map(len, found)])

    def _windows(self, length: int) -> Iterator[tuple[int, int, int]]:
        """Where each window starts, and the stretch of pieces that it supplies."""
        starts = [*range(0, length - self.window, self.window // 2), max(length - self.window, 0)]
        cuts = [0, *((a + b + self.window) // 2 for a, b in pairwise(starts)), length]
        return zip(starts, cuts, cuts[1:], strict=False)

    def _piece_vectors(self, texts: list[list[int]]) -> list[np.ndarray]:
        results = [np.empty((len(ids), self.vector_size), np.float32) for ids in texts]
        jobs = [(i, *window) for i, ids in enumerate(texts) if ids for window in self._windows(len(ids))]
        jobs.sort(key=lambda job: -len(texts[job[0]]))
        inputs = [self._opening + texts[i][start : start + self.window] + self._closing for i, start, _, _ in jobs]
        for batch in batches(np.array(list(map(len, inputs))), BATCH_PIECES):
            for (i, start, first, stop), rows in zip(jobs[batch], self._run(inputs[batch]), strict=True):
                results[i][first:stop] = rows[len(self._opening) :][first - start : stop - start]
        return results

    def _run(self, inputs: list[list[int]]) -> np.ndarray:
        torch, width = self._torch, len(inputs[0])
        ids = torch.tensor([row + [self.tokenizer.pad_token_id or 0] * (width - len(row)) for row in inputs])
        mask = torch.arange(width) < torch.tensor(list(map(len, inputs)))[:, None]
        with torch.inference_mode():
            found = self.model(
                input_ids=ids.to(self.device), attention_mask=mask.long().to(self.device), output_hidden_states=True
            )
            return torch.stack([found.hidden_states[i] for i in self.layers]).mean(0).float().cpu().numpy()


class ContextualAverage(VectorModel, kind="ContextualAverage"):
    """Each word's mean contextual vector (Bommasani et al. 2020). With `occurrences`, a sentence is passed over
    once all its words have been seen that often.
    """

    def __init__(
        self,
        corpus: Any = None,
        *,
        pretrained: PathLike | None = None,
        layers: Sequence[int] = (-1,),
        pooling: str = "mean",
        occurrences: int | None = None,
        device: str = "cpu",
        **common: Any,
    ) -> None:
        if not pretrained:
            raise SettingError("pretrained", "must name a model on the Hugging Face hub, or its folder")
        self.pretrained, self.layers, self.pooling, self.device = os.fspath(pretrained), list(layers), pooling, device
        self.vector_size, self.occurrences = None, occurrences
        super().__init__(corpus, **common)

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        reader = Contextual(self.pretrained, self.layers, self.pooling, device=self.device)
        places, n = {key: i for i, key in enumerate(words.keys)}, len(words.keys)
        sums, seen = np.zeros((n + 1, reader.vector_size)), np.zeros(n + 1)

        def wanted() -> Iterator[tuple[list[str], np.ndarray]]:
            done = 0
            for sentence in corpus:
                rows, done = np.array([places.get(word, n) for word in sentence]), done + len(sentence)
                progress(done / len(corpus.tokens), len(corpus.tokens))
                if (seen[rows[rows < n]] < (self.occurrences or np.inf)).any():
                    np.add.at(seen, rows, 1)
                    yield sentence, rows

        texts, owners = tee(wanted())
        for vectors, (_, rows) in zip(reader.embed(sentence for sentence, _ in texts), owners, strict=True):
            np.add.at(sums, rows, vectors)
        return sums[:n] / seen[:n, None]
