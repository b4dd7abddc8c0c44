"""A model as fastText numbers it: its file's content, its words and labels, and the rows of its buckets."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from w2v.fasttext.arguments import Args, loss_name, model_name
from w2v.formats import facebook
from w2v.models import Classifier, FastText

_MODEL_NAMES = {"cbow": model_name.cbow, "sg": model_name.skipgram, "sup": model_name.supervised}
# What a file records of the training without its being needed to use the model.
_ONLY_RECORDED = ("ws", "epoch", "minCount", "neg", "lrUpdateRate", "t")


class Layout:
    """The tables of one model, each made when first needed. `given` has the arguments that it was trained with."""

    def __init__(self, model: Classifier | FastText, given: Mapping[str, object] | None) -> None:
        self.model = model
        self.given = given

    def present_file(self) -> facebook.File:
        """Return the content of the model's file, with any changes that were made to the model itself."""
        file = self.model.as_fasttext_file()
        recorded = {name: value for name, value in (self.given or {}).items() if name in _ONLY_RECORDED}
        return replace(file, args=file.args._replace(**recorded))  # type: ignore[arg-type]

    @cached_property
    def file(self) -> facebook.File:
        """The content of the model's file."""
        return self.present_file()

    def arguments(self) -> Args:
        """Return the training arguments: as they were given, or else as a file records them, or else the defaults."""
        recorded = self.file.args
        values = recorded._asdict()
        values["loss"] = loss_name[recorded.loss]
        values["model"] = _MODEL_NAMES[recorded.model]
        values.update(self.given or {})
        return Args(**values)

    @cached_property
    def words(self) -> list[str]:
        """The words, in the order of their rows."""
        if isinstance(self.model, Classifier):
            return list(self.model.words_)
        return list(self.model.wv.index_to_key)

    @cached_property
    def labels(self) -> list[str]:
        """The labels with their prefix. Word vectors have none."""
        if not isinstance(self.model, Classifier):
            return []
        prefix = self.model.fitted_["label_prefix"]
        return [f"{prefix}{label}" for label in self.model.labels_]

    @cached_property
    def label_ids(self) -> dict[str, int]:
        """The place of each of `labels`."""
        return {label: label_id for label_id, label in enumerate(self.labels)}

    @cached_property
    def _kept_rows(self) -> dict[int, int] | None:
        if self.file.buckets is None:
            return None
        n_words = len(self.words)
        return {n_words + bucket: n_words + place for place, bucket in enumerate(self.file.buckets.tolist())}

    def row_of_subword(self, subword_id: int) -> int | None:
        """Return the input row of the n-grams that have this id, or None if it was pruned."""
        if self._kept_rows is None:
            return subword_id
        return self._kept_rows.get(subword_id)
