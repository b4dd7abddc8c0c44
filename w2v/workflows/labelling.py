"""Which labels a classifier gives to records, and labelling tables in memory."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, is_path, is_plain_file, name_of
from w2v.models import Classifier, load
from w2v.models.classifier.predictor import Packed, Predictor, threads_to_predict
from w2v.records import Column, Reading, column_texts, is_column, is_frame
from w2v.records.annotation import Annotation, Answers, LabelValue
from w2v.records.batches import find_column
from w2v.records.columnar import is_pandas_column, is_pandas_frame
from w2v.settings import CLASSIFIER
from w2v.threads import map_in_order

if TYPE_CHECKING:
    import pandas
    import pyarrow

NO_LABEL = -1
SCORES_AT_ONCE = 1 << 20
LABELS_TO_SHOW = 12


def as_classifier(model: Classifier | PathLike) -> Classifier:
    """Return the classifier itself, or the one in this file, opened for reading only."""
    if isinstance(model, Classifier):
        return model
    if not is_path(model):
        raise TypeError(f"the model must be a w2v.Classifier or the path of one, not {model!r:.60}")
    loaded = load(model, mmap="r" if is_plain_file(model) else None)
    if not isinstance(loaded, Classifier):
        raise ValueError(f"{name_of(model)} holds {type(loaded).__name__}, not a classifier")
    return loaded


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


def _check_finite(is_finite: bool | np.bool_) -> None:
    if not is_finite:
        raise FloatingPointError("the model's weights are not finite")


class _Chooser:
    """Answers texts with the labels that a `Labelling` asks for."""

    def __init__(self, predictor: Predictor, labelling: "Labelling") -> None:
        self.predictor = predictor
        first_labels, _ = predictor.best([""], labelling.k)  # this checks k, and makes the tables once for all threads
        self.k = first_labels.shape[1]
        self.threshold = labelling.threshold
        self.kept = np.array(sorted({_label_number(label, predictor) for label in labelling.keep}), np.int32)

    def _best(self, texts: Packed) -> Answers:
        labels, probabilities = self.predictor.best(texts, self.k)
        _check_finite(labels[:, 0].min() != NO_LABEL)  # without a threshold, nothing else leaves a text no label
        return Answers(labels, probabilities)

    def _probabilities_of_kept(self, texts: Packed) -> np.ndarray:
        if len(self.kept) == 1:
            labels, _, of_kept = self.predictor.best_and_probability_of(texts, int(self.kept[0]))
            _check_finite(labels.min() != NO_LABEL)
            return of_kept[:, None]
        step = SCORES_AT_ONCE // len(self.predictor.labels) + 1
        parts = []
        for start in range(0, len(texts.offsets) - 1, step):
            part = Packed(texts.data, texts.offsets[start : start + step + 1])
            parts.append(self.predictor.probabilities(part)[:, self.kept])
        probabilities = np.concatenate(parts)
        _check_finite(np.isfinite(probabilities).all())
        return probabilities

    def _best_of_kept(self, texts: Packed) -> Answers:
        probabilities = self._probabilities_of_kept(texts)
        order = np.argsort(-probabilities, axis=1, kind="stable")[:, : self.k]
        return Answers(self.kept[order], np.take_along_axis(probabilities, order, axis=1))

    def answer(self, data: np.ndarray, offsets: np.ndarray) -> Answers:
        """Return the answers to the texts that lie between the offsets."""
        if len(offsets) == 1:
            return Answers(np.empty((0, self.k), np.int32), np.empty((0, self.k), np.float32))
        texts = Packed(data, offsets)
        keeps_by_threshold = len(self.kept) > 0 and self.threshold is not None
        answers = self._best_of_kept(texts) if keeps_by_threshold else self._best(texts)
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

    def annotation(self, model: Classifier) -> Annotation:
        """Return what the writers of records need, or raise ValueError if the model lacks a label to keep."""
        predictor = model.predictor()
        chooser = _Chooser(predictor, self)
        return Annotation(
            answer=chooser.answer,
            labels=[_plain_label(label) for label in predictor.labels],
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


def _new_columns(texts: object, name: str, annotation: Annotation, threads: int) -> "tuple[pyarrow.Table, np.ndarray]":
    """Return the two new columns for an Arrow column of texts, and the mask of the rows that are kept."""
    arrow = require("pyarrow", "tables")
    from w2v.records.annotated_arrow import ColumnAnnotator, in_pieces

    table = arrow.table([texts], names=[name])
    annotator = ColumnAnnotator(table.schema, "the table", Reading(text_column=1), annotation)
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
    place = find_column("text", text_column, names, "the table")
    new, kept = _new_columns(_as_arrow_texts(frame.iloc[:, place]), str(names[place]), annotation, threads)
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
    model: Classifier | PathLike,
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
    model : Classifier or path
        The classifier. For many calls, load it once with `w2v.load`.
    table : DataFrame, Series, Table, RecordBatch, Array or ChunkedArray
        The records, or only their texts. A missing text is empty.
    keep : label or list of labels, optional
        Keep only the rows whose likeliest label is one of these. With `threshold`, keep those in which one of these has
        at least that probability, and give them the likeliest of these.
    threshold : float, optional
        Labels with a lower probability are not given. A row that is left with none has nulls.
    k : int, default 1
        The most labels to give a row, or -1 for no limit. Unless it is 1, the new columns hold lists.
    text_column : str or int, default "text"
        The name of the column of texts, or its number from 1.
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
    annotation = labelling.annotation(as_classifier(model))
    if is_pandas_frame(table):
        return _classify_pandas_frame(table, text_column, annotation, n_threads)
    if is_frame(table):
        return _classify_arrow_frame(table, text_column, annotation, n_threads)
    if not is_pandas_column(table):
        new, _ = _new_columns(table, "the column", annotation, n_threads)
        return new
    series = require("pandas", "export").Series(table)
    new, _ = _new_columns(_as_arrow_texts(series), "the column", annotation, n_threads)
    return new.to_pandas().set_index(series.index)
