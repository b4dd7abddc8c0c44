"""How a classifier learns: from the start, on from its weights, or while it is made smaller."""

import copy
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from w2v.corpus.labelled_texts import Labelled, LabelledInput, Labels, read_labelled, read_prefixed
from w2v.corpus.text_lines import Texts
from w2v.files import PathLike, is_path
from w2v.models.classifier import compression, subspace
from w2v.models.classifier.examples import held_out_examples, training_examples
from w2v.models.classifier.loans import editable
from w2v.models.classifier.predictor import FixedArguments, Predictor
from w2v.models.classifier.state import ClassifierState
from w2v.models.classifier.text_steps import choose_preparation, prepared_texts
from w2v.models.classifier.untrained import choose_labels, untrained_model
from w2v.models.classifier.weighting import ClassWeight, visits_of_labels, visits_per_epoch
from w2v.progress import Progress
from w2v.records import format_of, is_frame
from w2v.rollback import Backup
from w2v.settings import CLASSIFIER, SettingError, checked
from w2v.text.preparation import Preparation
from w2v.text.same_tokens import check_same_tokens
from w2v.training.checkpoints import read_checkpoint
from w2v.training.passes import FixedPasses
from w2v.training.run import Run, RunOptions
from w2v.training.trainable import measure_loss
from w2v.vectors import KeyedVectors, VectorsLike, vectors_in
from w2v.vectors.loading import load_vectors

AnyClassifier = TypeVar("AnyClassifier", bound="LearningClassifier")


def resumed_classifier(checkpoint: PathLike | None, resume: bool) -> ClassifierState | None:
    """Return the classifier from which a run with these arguments would go on, if there is one."""
    if not (checkpoint and resume):
        return None
    saved = read_checkpoint(checkpoint)
    return saved if isinstance(saved, ClassifierState) else None


def _resumes_whole_rows(options: RunOptions) -> bool:
    """Whether the run began outside a subspace, as all those of w2v 0.1 did."""
    resumed = resumed_classifier(options.checkpoint, options.resume)
    return resumed is not None and resumed.predictor().basis is None


class LearningClassifier(ClassifierState):
    """The methods of a `Classifier` that train it or make it smaller."""

    word_ngrams: int
    min_n: int
    max_n: int
    bucket: int
    min_count: int
    min_count_label: int
    prepare: bool | Preparation
    pretrained: VectorsLike | PathLike | None
    label_prefix: str
    class_weight: ClassWeight

    def as_labelled(self, X: LabelledInput, y: Labels | None = None) -> Labelled:
        """Read labelled texts as `fit` would, so that they can be used many times without being read again.

        Parameters
        ----------
        X, y
            Labelled texts, as for `fit`.

        Raises
        ------
        TypeError
            If they are texts without labels.
        """
        if y is not None:
            return Labelled.of(cast(Texts, X), y)
        if isinstance(X, Labelled):
            return X
        if isinstance(X, tuple) and len(X) == 2 and not isinstance(X[0], str):
            texts, labels = cast(tuple[Texts, Labels], X)
            return Labelled.of(texts, labels)
        if is_path(X):
            knows_labels_by_name = not self.label_prefix and self._learnt is not None
            if knows_labels_by_name and format_of(X) == "text":
                return read_prefixed(X, "", known=self.labels_)
        elif not is_frame(X):
            raise TypeError("give texts and their labels, a path, a frame, or what w2v.read_labelled returns")
        return read_labelled(X, label_prefix=self.label_prefix)

    def fit(
        self: AnyClassifier,
        X: LabelledInput,
        y: Labels | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        validation: LabelledInput | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> AnyClassifier:
        """Learn from labelled texts, starting afresh.

        Parameters
        ----------
        X : texts, a path, a frame, a (texts, labels) tuple, or what `read_labelled` returns
            Texts are a list or a column, of strings or of token lists. A missing text is empty. A file holds
            `__label__x text` lines or records, and a frame has the columns `text` and `label`.
        y : list or column, optional
            With texts, the label or the list of labels of each.
        sample_weight : array-like, optional
            How much each text counts. Only the ratios matter, and a text with the weight 0 is left out.
        validation : optional
            Held-out texts, as a path, a tuple or what `read_labelled` returns. Their loss is recorded in `history`.
        patience : int, optional
            Stop when that loss has not fallen for this many epochs, and keep the best weights.
        checkpoint : path, optional
            Where the run is saved now and then.
        resume : bool, default False
            Whether to go on from the checkpoint.
        progress : callable, optional
            Is called with the epochs done and the size of one.

        Returns
        -------
        Classifier
            This classifier.

        Raises
        ------
        ValueError
            If an argument is out of range, or the texts leave no words or too few labels.
        FloatingPointError
            If training diverges, because the learning rate is too high. This is a `RuntimeError` too.

        Examples
        --------
        >>> model = w2v.Classifier(epochs=50).fit(["oak elm", "cod eel"], ["tree", "fish"])
        >>> model = w2v.Classifier().fit("train.txt", validation="held_out.txt", patience=2)
        """
        options = RunOptions(progress, validation, patience, checkpoint, resume)
        data = self.as_labelled(X, y).with_weights(sample_weight)
        allows_subspace = not _resumes_whole_rows(options)
        untrained, prepared = self._start(data, needs_two_labels=self.loss != "ova", allows_subspace=allows_subspace)
        self._run(untrained, prepared, options, afresh=True)
        return self

    def learn(self, corpus: LabelledInput, progress: Progress | None = None) -> None:  # type: ignore[override]
        """Do what `fit` does, under the name that every model has for it.

        Parameters
        ----------
        corpus : path, frame, (texts, labels) tuple, or what `read_labelled` returns
            The labelled texts.
        progress : callable, optional
            Is called with the epochs done and the size of one.
        """
        self.fit(corpus, progress=progress)

    def fit_like_fasttext(self, data: Labelled, progress: Progress | None = None, trains: bool = True) -> None:
        """Do what `fit` does, but allow what fastText does: a single label, and no training at all.

        Parameters
        ----------
        data : Labelled
            What `read_labelled` returns.
        progress : callable, optional
            Is called with the epochs done and the size of one.
        trains : bool, default True
            If False, the model keeps its first weights.
        """
        untrained, prepared = self._start(data, needs_two_labels=False)
        self._run(untrained, prepared, RunOptions(progress), afresh=True, trains=trains)

    def train(
        self: AnyClassifier,
        X: LabelledInput,
        y: Labels | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        validation: LabelledInput | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> AnyClassifier:
        """Train on for `epochs` from the rate `lr`, with the same words and labels. This undoes quantisation.

        Parameters
        ----------
        X, y, sample_weight
            Labelled texts, and how much each counts, as for `fit`.
        validation, patience, checkpoint, resume, progress
            Held-out texts, early stopping, checkpoints and a progress function, as for `fit`.

        Returns
        -------
        Classifier
            This classifier.

        Raises
        ------
        ValueError
            If the texts have a label that the model lacks, unless `min_count_label` may have dropped it; or if `dim`,
            `loss`, `label_prefix`, `prepare` or the n-grams have changed since `fit`.
        """
        predictor = self.predictor()
        options = RunOptions(progress, validation, patience, checkpoint, resume)
        arguments = self.get_params()
        for name, fitted in predictor.fitted.items():
            is_unused = name == "bucket" and fitted == 0
            if arguments[name] != fitted and not is_unused:
                raise SettingError(name, f"was {fitted!r} when the model was fitted; to change it, call fit")
        if self.prepare and predictor.preparation is None:
            raise SettingError("prepare", "was False when the model was fitted; to change it, call fit")
        if isinstance(self.prepare, Preparation) and predictor.preparation is not None:
            check_same_tokens(self.prepare, predictor.preparation)
        prepared = self._prepared_to_train_on(X, y, sample_weight)
        resumed = None if self.checkpoint_state is None else resumed_classifier(checkpoint, resume)
        if resumed is not None and resumed.predictor().basis is not None:
            start = resumed.predictor()  # this model's own `fit` goes on, within its subspace
        else:
            start = predictor.widened()
        self._run(start, prepared, options)
        return self

    def held_out_loss(self, X: LabelledInput, y: Labels | None = None) -> float:
        """Return the mean loss on labelled texts. The model does not change.

        Parameters
        ----------
        X, y
            Labelled texts, as for `fit`. Labels that the model lacks are left out, with a warning if they are many.

        Raises
        ------
        ValueError
            If the model has none of their labels.
        """
        snapshot = copy.copy(self)  # another thread may be fitting
        examples = held_out_examples(snapshot.predictor(), snapshot.as_labelled(X, y), self.threads)
        return measure_loss(snapshot, examples)

    def prune(self: AnyClassifier, cutoff: int) -> AnyClassifier:
        """Drop all but the longest input rows and that of the end of a line, and return the classifier.

        Parameters
        ----------
        cutoff : int
            How many words and n-grams to keep. 0 keeps all.
        """
        self._learnt = compression.pruned(self.predictor(), checked("cutoff", cutoff))
        return self

    def quantize(
        self: AnyClassifier,
        dsub: int = 2,
        cutoff: int = 0,
        norms: bool = True,
        retrain: LabelledInput | None = None,
        outputs: bool = False,
        sample_weight: ArrayLike | None = None,
    ) -> AnyClassifier:
        """Make the model smaller, in place, by product quantisation.

        Parameters
        ----------
        dsub : int, default 2
            One byte is stored for this many input weights.
        cutoff : int, default 0
            First keep only this many words and n-grams, as `prune` does. 0 keeps all.
        norms : bool, default True
            Whether each row's length is stored apart from its direction.
        retrain : path, frame, (texts, labels) tuple, or what `read_labelled` returns, optional
            Labelled texts on which to train on after pruning.
        outputs : bool, default False
            Whether to quantise the output rows too, which pays with hundreds of labels.
        sample_weight : array-like, optional
            How much each text of `retrain` counts, as for `fit`.

        Returns
        -------
        Classifier
            This classifier.

        Raises
        ------
        ValueError
            If `retrain` has a label that the model lacks, unless `min_count_label` may have dropped it.

        Examples
        --------
        >>> model.quantize(cutoff=5000, retrain="train.txt").save("small.w2v")
        """
        self.predictor()
        dsub = checked("dsub", dsub)
        if retrain is None and sample_weight is not None:
            raise ValueError("sample_weight weighs the texts of retrain, so give those too")
        prepared = None if retrain is None else self._prepared_to_train_on(retrain, None, sample_weight)
        draft = copy.copy(self)  # other threads go on seeing the whole model until the small one is ready
        if checked("cutoff", cutoff):
            draft.prune(cutoff)
        if prepared is not None:
            draft._run(draft.predictor().widened(), prepared, RunOptions())
        self._learnt = compression.quantized(draft.predictor(), dsub, norms, outputs)
        self.history = draft.history
        self.epochs_done = draft.epochs_done
        self.total_train_time = draft.total_train_time
        return self

    def _prepared_to_train_on(self, X: LabelledInput, y: Labels | None, sample_weight: ArrayLike | None) -> Labelled:
        """Read more texts for a fitted model. Training on only some of their labels would ruin the others."""
        predictor = self.predictor()
        data = self.as_labelled(X, y).with_weights(sample_weight).without_weightless()
        is_unknown = (data.numbers_among(predictor.labels) < 0) & (data.label_counts > 0)
        if is_unknown.any() and not self.min_count_label:
            raise ValueError(f"the model has no label {data.names[is_unknown.argmax()]!r}; to add labels, call fit")
        data.warn_of_unknown_labels(predictor.labels, "are not trained on")
        return prepared_texts(data, predictor.label_prefix, predictor.preparation)

    def _fixed_arguments(self) -> FixedArguments:
        fixed = FixedArguments(
            loss=checked("loss", self.loss),
            word_ngrams=checked("word_ngrams", self.word_ngrams),
            min_n=checked("min_n", self.min_n),
            max_n=checked("max_n", self.max_n),
            bucket=checked("bucket", self.bucket),
            label_prefix=self.label_prefix,
            dim=CLASSIFIER["dim"].checked(self.dim),
        )
        if fixed["max_n"] < fixed["min_n"]:
            raise SettingError("max_n", f"is under the shortest n-gram, {self.min_n}; raise it, or make both 0")
        if not isinstance(self.label_prefix, str) or self.label_prefix.split() != [self.label_prefix]:
            raise SettingError("label_prefix", f"must be a string without spaces, not {self.label_prefix!r}")
        if fixed["max_n"] == 0 and fixed["word_ngrams"] == 1:
            fixed["bucket"] = 0
        elif fixed["bucket"] == 0:
            raise SettingError("bucket", "cannot be 0 with word or character n-grams, which would have no rows")
        return fixed

    def _pretrained_vectors(self) -> KeyedVectors | None:
        if self.pretrained is None:
            return None
        vectors = load_vectors(self.pretrained) if is_path(self.pretrained) else vectors_in(self.pretrained)
        if vectors is None:
            problem = f"needs vectors: a path, KeyedVectors or a model; not {self.pretrained!r:.60}"
            raise SettingError("pretrained", problem)
        if vectors.vector_size != self.dim:
            raise SettingError("dim", f"must be that of the pretrained vectors, {vectors.vector_size}")
        return vectors

    def _start(
        self, data: Labelled, needs_two_labels: bool, allows_subspace: bool = True
    ) -> tuple[Predictor, Labelled]:
        """Return an untrained model for these texts, and the texts as it prepares them."""
        fixed = self._fixed_arguments()
        settings = self._settings_for(self.loss, self.dim)
        data = data.without_weightless()
        label_ids = choose_labels(data, self.min_count_label, needs_two_labels)
        pretrained = self._pretrained_vectors()
        preparation = choose_preparation(self.prepare, data, None if pretrained is None else pretrained.preparation)
        prepared = prepared_texts(data, self.label_prefix, preparation)
        untrained = untrained_model(
            prepared, label_ids, fixed, settings, self.min_count, pretrained, preparation, allows_subspace
        )
        return untrained, prepared

    def _run(
        self, start: Predictor, prepared: Labelled, options: RunOptions, afresh: bool = False, trains: bool = True
    ) -> None:
        """Take on a copy of `start`, and train it. If anything raises, the classifier is left as it was."""
        settings = self._settings_for(start.fitted["loss"], start.inputs.shape[1])
        learnt, examples = training_examples(start, prepared, self.threads, settings.seed)
        if len(examples.row_bounds) == 1:
            raise ValueError("there is no labelled text to train on")
        visits = visits_per_epoch(examples, self.class_weight, learnt.labels, learnt.label_prefix)
        examples = replace(examples, weights=visits)
        if visits is not None and learnt.fitted["loss"] == "ns":  # wrong labels are drawn by their counts
            learnt = replace(learnt, label_counts=visits_of_labels(examples, visits, len(learnt.labels)))

        if afresh and learnt.basis is not None:
            subspace.shorten_first_rows(editable(np.asarray(learnt.inputs)), learnt.dim)
        held_out = None
        if options.validation is not None:
            validation = self.as_labelled(cast(LabelledInput, options.validation))
            held_out = held_out_examples(learnt, validation, self.threads)
        has_a_choice = len(learnt.labels) > 1 or learnt.fitted["loss"] == "ova"  # a lone label is always right

        backup = Backup(self)
        try:
            self.history = [] if afresh else list(self.history)
            self.epochs_done = 0 if afresh else self.epochs_done
            self._learnt = replace(learnt, is_in_training=True)
            if trains and has_a_choice:
                Run(self, FixedPasses(examples), options, held_out).train()
            self._learnt = replace(self.predictor(), label_counts=start.label_counts, is_in_training=False)
        except BaseException:
            backup.restore()
            raise
