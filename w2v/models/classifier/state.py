"""What a classifier holds: its arguments and what it has learnt, and how those are saved and lent to the trainer."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields as dataclass_fields
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, TypeVar, cast

import numpy as np

from w2v.corpus.labelled_texts import Label
from w2v.estimator import Estimator, not_fitted
from w2v.formats.saveable import Fields
from w2v.models.base import Model, TrainingReport
from w2v.models.classifier.loans import editable
from w2v.models.classifier.predictor import FixedArguments, Predictor
from w2v.progress import EpochRecord
from w2v.settings import CLASSIFIER, SettingError, Settings, checked
from w2v.text.preparation import Preparation
from w2v.training import huffman
from w2v.training.network import Network, Weights, writable
from w2v.training.trainable import Trainable
from w2v.vectors.quantized import Matrix
from w2v.vectors.subword import FastTextKeyedVectors

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from sklearn.utils.metadata_routing import MetadataRequest

Value = TypeVar("Value")
AnyClassifier = TypeVar("AnyClassifier", bound="ClassifierState")

NEGATIVE_SAMPLING_EXPONENT = 0.5  # fastText's
_NOT_FITTED = "this Classifier has not been trained; call fit first"
_ARGUMENT_OF_SETTING = {setting.own_name: name for name, setting in CLASSIFIER.items()}
_OTHER_PARTS = ("preparation", "loans", "basis", "is_in_training")
_PART_OF_ATTRIBUTE = {
    f"{part.name}_": part.name for part in dataclass_fields(Predictor) if part.name not in _OTHER_PARTS
}


class Learnt(Generic[Value]):
    """An attribute of a classifier that stands for a part of its `Predictor`, and is missing until `fit`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._part = _PART_OF_ATTRIBUTE[name]

    def __get__(self, model: "ClassifierState | None", owner: type | None = None) -> Value:
        if model is None:
            return cast(Value, self)
        learnt = model._learnt
        if learnt is None:
            raise AttributeError(_NOT_FITTED)
        return cast(Value, getattr(learnt, self._part))

    def __set__(self, model: "ClassifierState", value: Value) -> None:
        learnt = model._learnt
        if learnt is None:
            raise not_fitted(_NOT_FITTED)
        model._learnt = replace(learnt, **{self._part: value})  # type: ignore[arg-type]


class LearntWeights(Learnt[Matrix]):
    """Such an attribute for a matrix, which a program may edit in place. So from its first use the rows are whole."""

    def __get__(self, model: "ClassifierState | None", owner: type | None = None) -> Matrix:
        if model is None or model._learnt is None:
            return super().__get__(model, owner)
        learnt = model._widen()
        weights: Matrix = getattr(learnt, self._part)
        return learnt.loans.lend(weights) if isinstance(weights, np.ndarray) else weights

    def __set__(self, model: "ClassifierState", value: Matrix) -> None:
        if model._learnt is not None:
            model._learnt = model._learnt.widened()
        if model._learnt is not None and isinstance(value, np.ndarray):
            value = model._learnt.loans.accept(value, present=super().__get__(model))
        super().__set__(model, value)


class ClassifierState(Estimator, Model, Trainable):
    """The attributes of a `Classifier`, which adds the constructor and the ways to learn and to predict."""

    dim: int
    lr: float
    epochs: int
    loss: str
    negative: int
    threads: int
    seed: int
    reproducible: bool

    words_ = Learnt[list[str]]()
    """From the most frequent, as the first input rows are."""
    word_counts_ = Learnt[np.ndarray]()
    labels_ = Learnt[list[Label]]()
    """From the most frequent, as the output rows are."""
    label_counts_ = Learnt[np.ndarray]()
    n_tokens_ = Learnt[int]()
    inputs_ = LearntWeights()
    """The words' rows, then those of `buckets_`, or of all buckets if that is None."""
    outputs_ = LearntWeights()
    buckets_ = Learnt[np.ndarray | None]()
    pruned_ = Learnt[bool]()
    """Whether other buckets are left out of a text's mean. If not, they count as zeros."""
    fitted_ = Learnt[FixedArguments]()
    """The arguments that give the weights their meaning, as they were."""
    history: list[EpochRecord] = []  # noqa: RUF012
    """Empty until `fit` succeeds, which makes a list of its own."""
    unused_arguments: dict[str, float] | None = None
    """What a fastText file recorded that means nothing to a classifier, kept for writing such a file again."""

    _learnt: Predictor | None = None
    """It is replaced in one step, so that no thread sees a mixture of two models."""
    _metadata_request: "MetadataRequest"
    """Set only by the `set_*_request` methods. scikit-learn's `clone` copies an attribute of this name."""
    _estimator_type = "classifier"
    unsaved_attributes = ("_learnt", "_metadata_request")

    def predictor(self) -> Predictor:
        """Return all that the classifier has learnt, as one object that a later `fit` does not change.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the words, labels or weights were edited so that their sizes no longer fit.
        """
        learnt = self._learnt
        if learnt is None:
            raise not_fitted(_NOT_FITTED)
        learnt.check()
        return learnt

    def _widen(self) -> Predictor:
        """Return what was learnt, with whole rows. The classifier keeps those, unless a run needs the coordinates."""
        learnt = self._learnt
        assert learnt is not None
        if learnt.basis is None:
            return learnt
        with_whole_rows = learnt.widened()
        if learnt.is_in_training:
            return with_whole_rows
        if self._learnt is not learnt:  # another thread was quicker, and edits must reach the rows that it left
            return self._widen()
        self._learnt = with_whole_rows
        return with_whole_rows

    @property
    def preparation(self) -> Preparation | None:
        """What turns each text into the model's tokens, if `prepare` or the pretrained vectors asked for that."""
        return None if self._learnt is None else self._learnt.preparation

    @preparation.setter
    def preparation(self, preparation: Preparation | None) -> None:
        if self._learnt is not None:
            self._learnt = replace(self._learnt, preparation=preparation)
        elif preparation is not None:
            raise not_fitted(_NOT_FITTED)

    @property
    def wv(self) -> FastTextKeyedVectors:  # type: ignore[override]  # it cannot be assigned
        """The word vectors that the classifier has learnt."""
        return self.predictor().wv

    @property
    def classes_(self) -> np.ndarray:
        """The labels in sorted order, as the columns of `predict_proba` are."""
        predictor = self.predictor()
        return predictor.label_array()[predictor.class_order()]

    @property
    def corpus_total_words(self) -> int:  # type: ignore[override]
        """The number of tokens in the texts that the classifier was fitted on, which is also `n_tokens_`."""
        return self.n_tokens_

    def report(self) -> TrainingReport:
        """Return the number of tokens that the classifier has learnt from, and the number of epochs."""
        return TrainingReport(0) if self._learnt is None else super().report()

    def describe(self) -> dict[str, object]:
        """Return the main facts about the classifier, as `w2v info` and notebooks show them."""
        if self._learnt is None:
            return {"kind": type(self).__name__} | self._described_settings()
        return super().describe() | {"labels": len(self.labels_)}

    def to_fields(self) -> Fields:
        snapshot = copy.copy(self)  # another thread may be fitting
        learnt = snapshot._learnt
        snapshot._learnt = None  # its attributes would lend the weights, and widen them
        fields = super(ClassifierState, snapshot).to_fields()
        fields["metadata_request"] = self._asked_metadata()
        if learnt is None:
            return fields
        fields.update((attribute, getattr(learnt, part)) for attribute, part in _PART_OF_ATTRIBUTE.items())
        fields["preparation"] = learnt.preparation
        if learnt.basis is not None:
            # Versions that know no basis would take coordinates for whole rows, but refuse a file without inputs_.
            fields["coordinates_"] = fields.pop("inputs_")
            fields["basis_"] = learnt.basis
        return fields

    def __getstate__(self) -> Fields:
        state = super().__getstate__()
        for name in ("inputs_", "coordinates_", "outputs_"):
            if isinstance(state.get(name), np.ndarray):  # a pickle can remember that an array was read-only
                state[name] = editable(state[name])
        return state

    def set_fields(self, fields: Fields) -> None:
        others = dict(fields)
        if "fitted_" in fields:
            if "coordinates_" in fields:
                others["inputs_"] = others.pop("coordinates_")
            parts = {part: others.pop(attribute) for attribute, part in _PART_OF_ATTRIBUTE.items()}
            if isinstance(parts["outputs"], np.ndarray):  # fastText's files do not align their matrices
                parts["outputs"] = np.require(parts["outputs"], requirements="A")
            self._learnt = Predictor(**parts, preparation=others.pop("preparation"), basis=fields.get("basis_"))
            _ = self.predictor().lexicon  # which finds a repeated word, or a bucket out of range
        if fields["metadata_request"] is not None:
            self._metadata_request = fields["metadata_request"]
        super().set_fields(others)

    def training_settings(self) -> Settings:
        if self._learnt is None:
            return self._settings_for(self.loss, self.dim)
        return self._settings_for(self.fitted_["loss"], self._learnt.inputs.shape[1])

    def _settings_for(self, loss: str, dim: int) -> Settings:
        loss = checked("loss", loss)
        try:
            return Settings(
                vector_size=dim,
                alpha=self.lr,
                min_alpha=0,
                epochs=self.epochs,
                hs=loss == "hs",
                negative=self.negative if loss == "ns" else 0,
                ns_exponent=NEGATIVE_SAMPLING_EXPONENT,
                every_output=loss if loss in ("softmax", "ova") else "",
                workers=self.threads,
                seed=self.seed,
                reproducible=self.reproducible,
            )
        except SettingError as error:
            raise SettingError(_ARGUMENT_OF_SETTING.get(error.name, error.name), error.problem) from None

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        learnt = self.predictor()
        inputs = np.asarray(learnt.inputs)
        outputs = np.asarray(learnt.outputs)
        loan = None
        if writing:
            inputs = writable(editable(inputs))
            outputs = writable(editable(outputs))
            loan = learnt.loans.lend(outputs)  # so that predictions meanwhile see the weights of their moment
            self._learnt = replace(learnt, inputs=inputs, outputs=outputs)

        network = Network(n_inputs=len(inputs), counts=learnt.label_counts, words=Weights("inputs_", inputs))
        if learnt.fitted["loss"] == "hs":
            tree = huffman.build_tree(learnt.label_counts)
            network = replace(network, nodes=Weights("outputs_", outputs), tree=tree)
        else:
            network = replace(network, outputs=Weights("outputs_", outputs))
        try:
            yield network
        finally:
            del loan
            if writing:  # a new predictor has no `wv` yet, which holds sums of the rows as they were
                self._learnt = replace(learnt, inputs=inputs, outputs=outputs)

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return self._learnt is not None

    def _asked_metadata(self) -> "MetadataRequest | None":
        try:
            return self._metadata_request
        except AttributeError:
            return None

    def get_metadata_routing(self) -> "MetadataRequest":
        """Tell scikit-learn's metadata routing that `fit` and `score` take `sample_weight`, and which ask for it."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = copy.deepcopy(self._asked_metadata())
        if request is None:
            request = MetadataRequest(owner=type(self).__name__)
            request.score.add_request(param="sample_weight", alias=None)
        if "sample_weight" not in request.fit.requests:
            request.fit.add_request(param="sample_weight", alias=False)
        return request

    def set_fit_request(self: AnyClassifier, *, sample_weight: bool | str | None) -> AnyClassifier:
        """Say whether scikit-learn's metadata routing passes weights to `fit`, and return the classifier.

        Parameters
        ----------
        sample_weight : bool, str or None
            As for `set_score_request`. Until this is called, they are not passed.
        """
        request = self.get_metadata_routing()
        request.fit.add_request(param="sample_weight", alias=sample_weight)
        self._metadata_request = request
        return self

    def set_score_request(self: AnyClassifier, *, sample_weight: bool | str | None) -> AnyClassifier:
        """Say whether scikit-learn's metadata routing passes weights to `score`, and return the classifier.

        Parameters
        ----------
        sample_weight : bool, str or None
            True passes them, and False does not. A string passes the metadata of that name. None makes them an error.
        """
        request = self.get_metadata_routing()
        request.score.add_request(param="sample_weight", alias=sample_weight)
        self._metadata_request = request
        return self
