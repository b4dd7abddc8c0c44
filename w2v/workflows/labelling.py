"""Which labels a classifier gives to records, and labelling tables in memory."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, is_path, name_of
from w2v.formats.models import read_shared_model
from w2v.formats.saveable import restore
from w2v.models import Classifier
from w2v.models.classifier.predictor import Packed, Predictor, threads_to_predict
from w2v.records import Column, Reading, column_texts, is_column, is_frame
from w2v.records.annotation import NO_LABEL, Annotation, Answers, LabelValue
from w2v.records.batches import column_path, find_column
from w2v.records.columnar import is_pandas_column, is_pandas_frame
from w2v.settings import CLASSIFIER
from w2v.threads import map_in_order

if TYPE_CHECKING:
    import pandas
    import pyarrow

SCORES_AT_ONCE = 1 << 20
LABELS_TO_SHOW = 12
_NOT_SPACE = re.compile(rb"[^\s\0]")


@runtime_checkable
class WrappedModel(Protocol):
    """A model of `w2v.fasttext`."""

    @property
    def inner(self) -> object:
        """w2v's own object for the model."""


AnyClassifier = Classifier | WrappedModel | PathLike


class Labeller(NamedTuple):
    """What a classifier has learnt, and whether to answer with it exactly as fastText does."""

    predictor: Predictor
    like_fasttext: bool


def open_classifier(path: PathLike) -> Classifier:
    """Open a classifier. Processes share its weights, and the file may be overwritten while they use it."""
    model = restore(read_shared_model(path), name_of(path))
    if not isinstance(model, Classifier):
        raise ValueError(f"{name_of(path)} holds {type(model).__name__}, not a classifier")
    return model


def as_labeller(model: AnyClassifier) -> Labeller:
    """Return the labeller of a classifier or of its file. One that came from fastText gives fastText's answers."""
    if is_path(model):
        model = open_classifier(model)
    if isinstance(model, Classifier):
        is_from_fasttext_file = model.unused_arguments is not None
        return Labeller(model.predictor(), like_fasttext=is_from_fasttext_file)
    if isinstance(model, WrappedModel) and isinstance(model.inner, Classifier):
        return Labeller(model.inner.predictor(), like_fasttext=True)
    raise TypeError(f"the model must be a classifier of w2v or w2v.fasttext, or the path of one, not {model!r:.60}")


def _plain_label(label: object) -> LabelValue:
    """Return a label as a value that every format can hold."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, int | float):
        return label
    return str(label).encode(errors="backslashreplace").decode()


def _label_number(wanted: str, predictor: Predictor) -> int:
    names = [str(label) for label in predictor.labels]
    bare = wanted.removeprefix(predictor.label_prefix)
    for name in (wanted, bare):
        if name in names:
            return names.index(name)
    if len(names) <= LABELS_TO_SHOW:
        advice = f"its labels are {', '.join(names)}"
    else:
        closest = difflib.get_close_matches(bare.lower(), names, LABELS_TO_SHOW, cutoff=0)
        advice = f"of its {len(names):,} labels, the most alike are {', '.join(closest)}"
    raise ValueError(f"the model has no label {wanted!r} to keep; {advice}")


def _are_blank(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return a mask of the texts that hold nothing but white space."""
    is_blank = offsets[1:] == offsets[:-1]
    filled = np.flatnonzero(~is_blank)
    starts_with_space = data[offsets[filled]] <= ord(" ")
    for text in filled[starts_with_space].tolist():
        is_blank[text] = not _NOT_SPACE.search(data.data, offsets[text], offsets[text + 1])
    return is_blank


class _Chooser:
    """Answers texts with the labels that a `Labelling` asks for."""

    def __init__(self, labeller: Labeller, labelling: "Labelling") -> None:
        self.predictor, self.like_fasttext = labeller
        # This checks k, and makes the tables once for all threads.
        first_labels, _ = self.predictor.best([""], labelling.k)
        self.k = first_labels.shape[1]
        self.threshold = labelling.threshold
        self.kept = np.array(sorted({_label_number(label, self.predictor) for label in labelling.keep}), np.int32)

    def _probabilities_of_kept(self, texts: Packed) -> np.ndarray:
        """Return a column for each label to keep. A text for which the model has no answer gets NaN."""
        if len(self.kept) == 1:
            labels, _, of_kept = self.predictor.best_and_probability_of(texts, int(self.kept[0]), self.like_fasttext)
            of_kept[labels == NO_LABEL] = np.nan
            return of_kept[:, None]
        step = SCORES_AT_ONCE // len(self.predictor.labels) + 1
        parts = []
        for start in range(0, len(texts.offsets) - 1, step):
            part = Packed(texts.data, texts.offsets[start : start + step + 1])
            parts.append(self.predictor.probabilities(part, self.like_fasttext)[:, self.kept])
        return np.concatenate(parts)

    def _best_of_kept(self, texts: Packed) -> Answers:
        probabilities = self._probabilities_of_kept(texts)
        order = np.argsort(-probabilities, axis=1, kind="stable")[:, : self.k]
        labels = self.kept[order]
        labels[~np.isfinite(probabilities).all(axis=1)] = NO_LABEL
        return Answers(labels, np.take_along_axis(probabilities, order, axis=1))

    def _say_nothing(self, data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return a mask of the texts that get no label: blank ones, and those in which fastText finds no feature."""
        is_blank = _are_blank(data, offsets)
        if not self.like_fasttext or self.predictor.has_end_of_line:
            return is_blank
        _, n_rows = self.predictor.means(Packed(data, offsets), like_fasttext=True)
        return is_blank | (n_rows == 0)

    def answer(self, data: np.ndarray, offsets: np.ndarray) -> Answers:
        """Return the answers to the texts that lie between the offsets."""
        if len(offsets) == 1:
            return Answers(np.empty((0, self.k), np.int32), np.empty((0, self.k), np.float32))
        texts = Packed(data, offsets)
        keeps_by_threshold = len(self.kept) > 0 and self.threshold is not None
        if keeps_by_threshold:
            answers = self._best_of_kept(texts)
        else:
            answers = Answers(*self.predictor.best(texts, self.k, like_fasttext=self.like_fasttext))

        says_nothing = self._say_nothing(data, offsets)
        if (answers.labels[~says_nothing, 0] == NO_LABEL).any():
            raise FloatingPointError("the model's weights are not finite")
        answers.labels[says_nothing] = NO_LABEL
        if self.threshold is not None:
            answers.labels[answers.probabilities < self.threshold] = NO_LABEL
        elif len(self.kept):
            answers.labels[~np.isin(answers.labels[:, 0], self.kept)] = NO_LABEL
        return answers


@dataclass(frozen=True)
class Labelling:
    """Which labels records get, and which records are kept. The fields are parameters of `classify_table`."""

    keep: Sequence[str]
    threshold: float | None
    k: int
    label_field: str
    probability_field: str

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ValueError(f"the threshold is a probability, from 0 to 1, not {self.threshold}")
        if self.label_field == self.probability_field or not self.label_field or not self.probability_field:
            raise ValueError("the fields of the label and of its probability need two different names")

    def annotation(self, labeller: Labeller) -> Annotation:
        """Return what the writers of records need, or raise ValueError if the model lacks a label to keep."""
        chooser = _Chooser(labeller, self)
        return Annotation(
            answer=chooser.answer,
            labels=[_plain_label(label) for label in labeller.predictor.labels],
            label_field=self.label_field,
            probability_field=self.probability_field,
            as_lists=self.k != 1,
            filters=bool(self.keep),
        )


def label_names(keep: LabelValue | Iterable[LabelValue] | None) -> list[str]:
    """Return one label, several or none as a sorted list of their names."""
    if keep is None:
        return []
    if isinstance(keep, str) or not isinstance(keep, Iterable):
        return [str(keep)]
    return sorted(set(map(str, keep)))


def _as_arrow_texts(column: object) -> "pyarrow.ChunkedArray | pyarrow.Array":
    """Return a pandas column as Arrow's, which needs no copy if Arrow already holds it."""
    arrow = require("pyarrow", "tables")
    try:
        return arrow.array(column, from_pandas=True)
    except (arrow.ArrowException, UnicodeEncodeError):  # its values have several types, or half of a surrogate pair
        return arrow.array([text.encode(errors="replace") for text in column_texts(column)], arrow.large_string())


def _new_columns(
    texts: object, path: Sequence[str], annotation: Annotation, threads: int
) -> "tuple[pyarrow.Table, np.ndarray]":
    """Return the two new columns for an Arrow column of texts, and the mask of the rows that are kept.

    `path` has the column's name, and those of any fields within it that lead to the text.
    """
    arrow = require("pyarrow", "tables")
    from w2v.records.annotated_arrow import ColumnAnnotator, in_pieces

    table = arrow.table([texts], names=[path[0]])
    annotator = ColumnAnnotator(table.schema, "the table", Reading(text_column=".".join(path)), annotation)
    no_answers = annotation.answer(np.zeros(0, np.uint8), np.zeros(1, np.int64))
    parts = list(map_in_order(annotator.answer, in_pieces(table.to_batches()), threads)) or [no_answers]
    labels, probabilities = zip(*parts, strict=True)
    answers = Answers(np.concatenate(labels), np.concatenate(probabilities))
    names = [annotation.label_field, annotation.probability_field]
    return arrow.table(annotator.new_columns(answers), names=names), annotation.kept(answers)


def _classify_pandas_frame(
    frame: "pandas.DataFrame", text_column: Column, annotation: Annotation, threads: int
) -> "pandas.DataFrame":
    names = list(frame.columns)
    annotation.check_names(names, "the table")
    outer, inner = column_path(text_column, names)
    place = find_column("text", outer, names, "the table")
    new, kept = _new_columns(_as_arrow_texts(frame.iloc[:, place]), [str(names[place]), *inner], annotation, threads)
    new_frame = new.filter(kept).to_pandas()
    annotated = frame[kept].copy(deep=False)
    for name in new.column_names:
        annotated[name] = new_frame[name].array
    return annotated


def _classify_arrow_frame(
    frame: "pyarrow.Table | pyarrow.RecordBatch", text_column: Column, annotation: Annotation, threads: int
) -> "pyarrow.Table":
    arrow = require("pyarrow", "tables")
    from w2v.records.annotated_arrow import ColumnAnnotator, in_pieces

    table = arrow.table(frame)
    annotator = ColumnAnnotator(table.schema, "the table", Reading(text_column=text_column), annotation)
    parts = [part for part, _ in map_in_order(annotator.annotate, in_pieces(table.to_batches()), threads)]
    return arrow.concat_tables(parts or [annotator.schema.empty_table()])


def classify_table(
    model: AnyClassifier,
    table: object,
    *,
    keep: LabelValue | Iterable[LabelValue] | None = None,
    threshold: float | None = None,
    k: int = 1,
    text_column: Column = "text",
    label_field: str = "label",
    probability_field: str = "probability",
    threads: int = -1,
) -> "pandas.DataFrame | pyarrow.Table":
    """Label each row of an Arrow or pandas table or column. Arrow's strings are read where they lie.

    Parameters
    ----------
    model : Classifier, FastTextModel or path
        The classifier. One from fastText's files gives fastText's answers. For many calls, load it once.
    table : DataFrame, Series, Table, RecordBatch, Array or ChunkedArray
        The records, or only their texts. A text that is missing or blank gets no label.
    keep : label or list of labels, optional
        Keep only the rows whose likeliest label is one of these. With `threshold`, keep those in which one of these has
        at least that probability, and give them the likeliest of these.
    threshold : float, optional
        Labels with a lower probability are not given. A row that is left with none has nulls.
    k : int, default 1
        The most labels to give a row, or -1 for no limit. Unless it is 1, the new columns hold lists.
    text_column : str or int, default "text"
        The name of the column of texts, or its number from 1. A nested field is named as in "doc.text".
    label_field, probability_field : str, default "label" and "probability"
        The names of the new columns.
    threads : int, default -1
        The number of threads, or -1 for all cores.

    Returns
    -------
    DataFrame or Table
        For a table, the rows that are kept, with the two new columns. For a column, those two alone, with a row for
        each text: one that is not kept has no label. pandas gives a DataFrame with its index, and Arrow a Table.

    Raises
    ------
    ValueError
        If the model lacks a label to keep, or the table already has a column with the name of a new one.

    Examples
    --------
    >>> english = w2v.classify_table("lid.176.ftz", frame, keep="en", threshold=0.65)  # doctest: +SKIP
    """
    if not (is_frame(table) or is_column(table)):
        raise TypeError(
            f"expected a table or a column of pandas or Arrow, not {table!r:.60}; for a list, use predict_top"
        )
    n_threads = threads_to_predict(CLASSIFIER["threads"].checked(threads))
    labelling = Labelling(label_names(keep), threshold, k, label_field, probability_field)
    annotation = labelling.annotation(as_labeller(model))
    if is_pandas_frame(table):
        return _classify_pandas_frame(table, text_column, annotation, n_threads)
    if is_frame(table):
        return _classify_arrow_frame(table, text_column, annotation, n_threads)
    if not is_pandas_column(table):
        new, _ = _new_columns(table, ["the column"], annotation, n_threads)
        return new
    series = require("pandas", "export").Series(table)
    new, _ = _new_columns(_as_arrow_texts(series), ["the column"], annotation, n_threads)
    return new.to_pandas().set_index(series.index)
