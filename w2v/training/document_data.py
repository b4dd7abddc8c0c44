"""A corpus with tags, as the kernel reads it."""

import warnings
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from w2v.corpus.encoded import Corpus, covered
from w2v.corpus.tagged import TaggedCorpus
from w2v.settings import DocumentSettings, Settings
from w2v.training.epoch_data import WindowData
from w2v.training.network import Network


class UnknownTagsWarning(UserWarning):
    """Some tags of the corpus have no vector in the model, so training passes over them."""


@dataclass(frozen=True)
class DocumentPart:
    """Sentence i is tokens[bounds[i]:bounds[i + 1]], and trains the rows tags[tag_bounds[i]:tag_bounds[i + 1]]."""

    tokens: np.ndarray
    bounds: np.ndarray
    tags: np.ndarray
    tag_bounds: np.ndarray


class DocumentData(WindowData):
    """A corpus in which the tags of each document help to predict its words."""

    def __init__(self, corpus: Corpus, network: Network, settings: Settings) -> None:
        assert isinstance(corpus, TaggedCorpus) and isinstance(settings, DocumentSettings)
        self._given = corpus
        super().__init__(corpus, network, settings)
        self.padding = network.padding_row
        if settings.sg and not settings.dbow_words:
            self.input_uses = np.zeros_like(self.target_uses)
            self.use_weight = 0.5

        tagging = corpus.tagging
        tag_rows = network.tag_rows or {}
        rows = np.fromiter(map(tag_rows.get, tagging.keys, repeat(-1)), np.int32, len(tagging.keys))
        if rows.max(initial=-1) >= len(tag_rows):
            raise ValueError("dv.key_to_index names a row that dv does not have")
        if (rows < 0).any():
            warnings.warn(
                "some of the documents' tags are not in the model, and are passed over; "
                "add them with build_vocab(documents, update=True), or use infer_vector",
                UnknownTagsWarning,
                stacklevel=1,
            )
        tags = rows[tagging.ids]
        tag_bounds = np.append(0, np.cumsum(tags >= 0, dtype=np.int64))[tagging.bounds]
        self._whole = DocumentPart(corpus.tokens, corpus.bounds(), tags[tags >= 0], tag_bounds)

        n_tags = np.diff(tag_bounds)
        self.most_tags = int(n_tags.max(initial=0))
        wrong_counts = n_tags[n_tags != settings.dm_tag_count]
        if settings.dm_concat and len(wrong_counts):
            raise ValueError(
                f"with dm_concat, each document needs dm_tag_count={settings.dm_tag_count} tags that the model has, "
                f"but one has {wrong_counts[0]}"
            )

    def follow(self, corpus: object) -> bool:
        """Whether this is the corpus that it has. Another may have other tags."""
        return corpus is self._given and super().follow(corpus)

    def part(self, number: int) -> DocumentPart:  # type: ignore[override]
        """The sentences of one part of the epoch."""
        whole = self._whole
        if self._dealing is None:
            return whole
        items = self._dealing.items_in(number)
        return DocumentPart(
            tokens=super().part(number),
            bounds=np.append(0, np.cumsum(np.diff(whole.bounds)[items])),
            tags=whole.tags[covered(whole.tag_bounds[items], whole.tag_bounds[items + 1])],
            tag_bounds=np.append(0, np.cumsum(np.diff(whole.tag_bounds)[items])),
        )
