"""Every setting of a model, declared once. Validation, the command's flags and the reference come from here.

A setting that the trainer reads is a field of `Settings`. The others are listed below it. To add one, declare it,
give it to the constructor of each model that has it, and use it. This module imports no NumPy, so that the command
can build its flags from it and still start quickly.
"""

import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from numbers import Real
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, cast, runtime_checkable

SettingValue: TypeAlias = int | float | str | None
Value = TypeVar("Value")

MAX_INT32 = 2**31 - 1
MAX_OFFSET = 1000  # the widest window of the models that have rows for each offset
WHOLE_SENTENCE = MAX_INT32  # the window that "all" stands for
_PLAIN_TYPES = {int, float, bool, str}  # values of these can be hashed, and never change
NEAR_ZERO = 1e-9  # the least value of a setting that must be positive


class SettingError(ValueError):
    """A setting is out of range, or does not go with the others.

    Parameters
    ----------
    name : str
        The setting, which the command replaces by its flag.
    problem : str
        The rest of the sentence.
    """

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name = name
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.name} {self.problem}"


@runtime_checkable
class _Scalar(Protocol):
    """One of NumPy's or PyTorch's numbers."""

    def item(self) -> object: ...


class Number(NamedTuple):
    """The range of a numeric setting. Both ends are in it."""

    least: float
    greatest: float = math.inf
    whole: bool = False
    why_not_zero: str = ""
    """If 0 is refused though it is in the range, the end of the sentence that says so."""

    def __str__(self) -> str:
        if self.greatest == math.inf:
            return f"a number of at least {self.least}"
        return f"a number from {self.least} to {self.greatest:,}"

    def checked(self, name: str, value: object) -> object:
        """Return the value as a plain number, or raise SettingError under this name."""
        if type(value) not in (int, float, bool) and isinstance(value, _Scalar):
            with suppress(ValueError):  # an array of several numbers is refused below
                value = value.item()
        if not isinstance(value, Real) or not self._includes(cast(float, value)):
            raise SettingError(name, f"must be {self}, not {value!r}")
        if self.whole and value % 1:
            raise SettingError(name, f"must be a whole number, not {value!r}")
        if self.why_not_zero and value == 0:
            raise SettingError(name, f"cannot be 0{self.why_not_zero}")
        return math.floor(value) if self.whole else value

    def _includes(self, number: float) -> bool:
        return self.least <= number <= self.greatest and number != math.inf


class Choice(NamedTuple):
    """The words that a setting may be."""

    words: tuple[str, ...]

    def __str__(self) -> str:
        return f"one of {', '.join(self.words)}"

    def checked(self, name: str, value: object) -> object:
        """Return the value, or raise SettingError under this name."""
        if not isinstance(value, str) or value not in self.words:
            raise SettingError(name, f"must be {self}, not {value!r}")
        return value


def _whole(least: int, greatest: float = math.inf) -> Number:
    return Number(least, greatest, whole=True)


SWITCH = _whole(0, 1)
"""The range of a setting that is on or off, which gensim writes as 1 and 0."""


class Setting(NamedTuple):
    """The declaration of one setting."""

    name: str
    default: SettingValue
    """None where a model can do without it."""
    values: Number | Choice
    flag: str
    """Empty if it has none. The flag of a switch changes it from its default."""
    help: str
    """A sentence that says what it means."""
    flag_help: str = ""
    """What the flag does, where `help` does not say that."""
    declared_as: str = ""
    """In a table of other names and defaults, the name in `DECLARED`."""

    @property
    def type(self) -> type[bool] | type[int] | type[float] | type[str]:
        """The type that its flag takes."""
        if isinstance(self.values, Choice):
            return str
        if self.values is SWITCH:
            return bool
        if self.values.whole or isinstance(self.default, int):
            return int
        return float

    def checked(self, value: Value) -> Value:
        """Return the value as a plain number or word, or raise SettingError if this setting cannot have it."""
        return cast(Value, self.values.checked(self.name, value))

    def called(self, name: str, flag: str | None = None) -> "Setting":
        """This setting under another program's name, and with its flag if that differs too."""
        return self._replace(name=name, flag=self.flag if flag is None else flag, declared_as=self.own_name)

    def defaulting_to(self, default: SettingValue) -> "Setting":
        """This setting with another default."""
        return self._replace(default=default)

    @property
    def own_name(self) -> str:
        """Its name in `DECLARED`."""
        return self.declared_as or self.name


def table(*settings: Setting) -> Mapping[str, Setting]:
    """Return these settings by name."""
    return {setting.name: setting for setting in settings}


def _declare(default: Value, values: Number | Choice, flag: str, help: str, flag_help: str = "") -> Value:
    """A field of `Settings`, which holds the parts of a `Setting` that a field has no place for."""
    return field(default=default, metadata={"values": values, "flag": flag, "help": help, "flag_help": flag_help})


@dataclass(frozen=True)
class Settings:
    """What the trainer reads, once it is checked. The names and defaults are gensim's, and checkpoints hold them.

    Raises
    ------
    SettingError
        If a setting is out of range, or does not go with the others.
    """

    vector_size: int = _declare(100, _whole(1, 100_000), "--dim", "The number of dimensions in each vector.")
    sg: int = _declare(0, SWITCH, "", "Train skip-gram instead of CBOW.")
    hs: int = _declare(
        0, SWITCH, "--hs", "Use hierarchical softmax.", "Use hierarchical softmax; with --negative, both losses."
    )
    negative: int = _declare(
        5, _whole(0, 10_000), "--negative", "The number of random wrong answers (negative samples) for each prediction."
    )
    ns_exponent: float = _declare(
        0.75,
        Number(-100, 100),
        "--ns-exponent",
        "Draw negative samples in proportion to each word's count to this power.",
    )
    window: int = _declare(
        5,
        _whole(1, WHOLE_SENTENCE),
        "--window",
        "How many words on each side of a word are its context.",
        "How many words on each side of a word are its context, or all for the whole line.",
    )
    shrink_windows: int = _declare(1, SWITCH, "", "Draw each word's window from 1 up to the full size.")
    cbow_mean: int = _declare(
        1, SWITCH, "--cbow-sum", "CBOW averages the window.", "CBOW: sum the window instead of averaging it."
    )
    sample: float = _declare(
        1e-3,
        Number(0),
        "--sample",
        "The threshold for subsampling: a lower one skips more uses of frequent words, but 0 skips none.",
    )
    alpha: float = _declare(
        0.025, Number(0, 1000, why_not_zero=", or nothing would be learnt"), "--lr", "The learning rate at the start."
    )
    min_alpha: float = _declare(1e-4, Number(0, 1000), "--min-lr", "The learning rate at the end.")
    epochs: int = _declare(5, _whole(1, MAX_INT32), "--epochs", "The number of passes over the data.")
    workers: int = _declare(
        3,
        Number(-1024, 1024, whole=True, why_not_zero="; give the number of threads, or -1 for all cores"),
        "--threads",
        "The number of threads; -1 is all cores.",
        "The number of threads. By default, or with -1, all cores.",
    )
    seed: int = _declare(1, _whole(0, 2**64 - 1), "--seed", "The seed of the random numbers.")
    compute_loss: int = _declare(0, SWITCH, "", "Add up the loss of every prediction, not just of a sample.")
    context: str = _declare(
        "both", Choice(("both", "left", "right")), "--context", "The sides of a word that its window covers."
    )
    position_weights: int = _declare(
        0, SWITCH, "--position-weights", "CBOW: learn a weight vector for each place in the window."
    )
    structured: int = _declare(0, SWITCH, "", "Skip-gram: give each offset its own output vectors.")
    reproducible: int = _declare(
        0, SWITCH, "--reproducible", "Give exactly the same result in every run, even on many threads."
    )
    shuffle: int = _declare(0, SWITCH, "--shuffle", "Take the sentences in a new order each epoch.")
    every_output: str = _declare(
        "", Choice(("", "softmax", "ova")), "", "The classifier's loss, if it is one that scores all labels."
    )

    def __post_init__(self) -> None:
        if isinstance(self.window, str) and self.window == "all":
            self._set("window", WHOLE_SENTENCE)
            self._set("shrink_windows", 0)
        if self.position_weights:
            # They take the place of the random window, which is itself a weight for each offset.
            self._set("shrink_windows", 0)
        for name, setting in TRAINING.items():
            self._set(name, setting.checked(getattr(self, name)))
        self._check_together()

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)  # the class is frozen

    def _check_together(self) -> None:
        if self.position_weights and self.sg:
            raise SettingError("position_weights", "works with CBOW only")
        if self.structured and (self.hs or not self.sg):
            raise SettingError("structured", "works with skip-gram and negative sampling only")
        if (self.position_weights or self.structured) and self.window > MAX_OFFSET:
            raise SettingError("window", f"can be at most {MAX_OFFSET:,} where each offset has its own weights")
        if not self.hs and not self.negative and not self.every_output:
            raise SettingError("negative", "cannot be 0 without hierarchical softmax (hs), or nothing would be learnt")

    @classmethod
    def of(cls, model: object) -> "Settings":
        """Return a model's settings as they are now.

        A model keeps each setting that its constructor takes in an attribute of that name. The rest have their
        defaults.
        """
        model_class: type = type(model)
        names = TRAINING.keys() & taken_by(model_class).keys()
        values = {name: getattr(model, name) for name in names}
        if set(map(type, values.values())) <= _PLAIN_TYPES:
            return cls._of_plain_values(**values)
        return cls(**values)

    @classmethod
    @lru_cache(maxsize=16, typed=True)
    def _of_plain_values(cls, **values: Any) -> "Settings":
        """A run asks for its settings several times, and checking them takes as long as training a few sentences."""
        return cls(**values)

    @property
    def spread(self) -> int:
        """The output rows that each word has."""
        if not self.structured:
            return 1
        sides = 2 if self.context == "both" else 1
        return self.window * sides

    @property
    def hidden_size(self) -> int:
        """The width of an output row, and of the row that it is multiplied with."""
        return self.vector_size

    @property
    def highest_rate(self) -> float:
        """The highest learning rate of the run, which is the last if the rate rises."""
        return max(self.alpha, self.min_alpha)

    def rate_at(self, epoch: float) -> float:
        """The learning rate after this many epochs, which may be a fraction."""
        return self.alpha + (self.min_alpha - self.alpha) * epoch / self.epochs


@dataclass(frozen=True)
class DocumentSettings(Settings):
    """What the trainer reads of a Doc2Vec model. `sg` stands for PV-DBOW, and the rest are declared in `DOCUMENTS`."""

    dbow_words: int = 0
    dm_concat: int = 0
    dm_tag_count: int = 1

    def _check_together(self) -> None:
        super()._check_together()
        self._set("dbow_words", checked("dbow_words", self.dbow_words))
        self._set("dm_concat", checked("dm_concat", self.dm_concat))
        self._set("dm_tag_count", checked("dm_tag_count", self.dm_tag_count))
        if self.dm_concat and self.window > MAX_OFFSET:
            raise SettingError("window", f"can be at most {MAX_OFFSET:,} where its vectors are concatenated")

    @property
    def hidden_size(self) -> int:
        """A concatenation has a vector for each tag and each place in the window."""
        if self.dm_concat:
            return (self.dm_tag_count + 2 * self.window) * self.vector_size
        return self.vector_size


TRAINING = table(*(Setting(each.name, cast(SettingValue, each.default), **each.metadata) for each in fields(Settings)))
"""The fields of `Settings`."""

VOCABULARY = table(
    Setting("min_count", 5, Number(0), "--min-count", "Drop the words that occur less often than this."),
    Setting("max_final_vocab", None, _whole(1), "--max-vocab", "Keep at most this many words."),
    Setting("max_vocab_size", None, _whole(1), "", "Keep at most this many words, under gensim's other name."),
)
SUBWORDS = table(
    Setting("min_n", 3, _whole(0, 1000), "--min-n", "The length of the shortest character n-gram."),
    Setting("max_n", 6, _whole(0, 1000), "--max-n", "The length of the longest character n-gram; 0 for none."),
    Setting("bucket", 2_000_000, _whole(0, MAX_INT32), "--buckets", "The number of hash buckets for n-grams."),
)
FINISHING = table(
    Setting("polish", 0, SWITCH, "", "After training, remove the mean vector and add some of the output vectors."),
    Setting("affixes", 0, SWITCH, "", "Tie words to their bases by learnt affixes; n-grams serve only unseen words."),
)
DOCUMENTS = table(
    Setting("dm", 0, SWITCH, "--dm", "doc2vec: train PV-DM instead of PV-DBOW."),
    Setting(
        "dbow_words",
        1,
        SWITCH,
        "--no-dbow-words",
        "With PV-DBOW, train the words by skip-gram too.",
        "doc2vec: leave the words' vectors random, which is quicker.",
    ),
    Setting("dm_mean", None, SWITCH, "", "doc2vec: PV-DM averages its vectors; another name for cbow_mean."),
    Setting("dm_concat", 0, SWITCH, "--dm-concat", "doc2vec: PV-DM concatenates its vectors."),
    Setting("dm_tag_count", 1, _whole(1, MAX_OFFSET), "", "doc2vec: the tags of each document, if concatenated."),
)
OTHER_MODELS = table(
    Setting("x_max", 10.0, Number(NEAR_ZERO), "--x-max", "glove: the count from which a cell has its full weight."),
    Setting(
        "power", 0.75, Number(0, 10), "--power", "glove: the power of the weights; ppmi-svd: of the singular values."
    ),
    Setting("shift", 1.0, Number(NEAR_ZERO), "--shift", "ppmi-svd: subtract the logarithm of this from PMI."),
    Setting("smoothing", 0.75, Number(NEAR_ZERO, 1), "--smoothing", "ppmi-svd: the power of the contexts' counts."),
    Setting("tf", "log(c+1)", Choice(("raw", "log(c+1)", "1+log(c)")), "", "lsa: the weight of a word's count, c."),
    Setting("use_idf", 1, SWITCH, "", "lsa: weight each word by its inverse document frequency."),
    Setting("normalize", 1, SWITCH, "", "lsa: give each document's weights the length 1."),
    Setting("clusters", 1000, _whole(2, 10_000), "--clusters", "brown: the number of clusters."),
    Setting("drop_first", 0, SWITCH, "--drop-first", "one-hot: leave out the first word's column."),
    Setting(
        "occurrences",
        None,
        _whole(1),
        "--occurrences",
        "contextual: skip sentences whose words were all seen so often.",
    ),
)
WALKS = table(
    Setting(
        "p",
        1.0,
        Number(NEAR_ZERO, 1e9),
        "--p",
        "Graphs: the higher this is, the less often a walk steps straight back.",
    ),
    Setting(
        "q",
        1.0,
        Number(NEAR_ZERO, 1e9),
        "--q",
        "Graphs: over 1, walks stay near where they were; under 1, they move away.",
    ),
    Setting("walks", 10, _whole(1, 1_000_000), "--walks", "Graphs: the number of walks from each node in an epoch."),
    Setting("walk_length", 80, _whole(2, 1_000_000), "--walk-length", "Graphs: the number of nodes in a walk."),
)
LABELS = table(
    Setting(
        "loss",
        "softmax",
        Choice(("softmax", "hs", "ns", "ova")),
        "--loss",
        "softmax suits texts with one label, and ova (one against all) texts with several. With very many labels, "
        "hs (hierarchical softmax) and ns (negative sampling) are quicker.",
    ),
    Setting(
        "word_ngrams",
        1,
        _whole(1, 100),
        "--word-ngrams",
        "Learn from runs of up to this many words; 2 adds word pairs.",
    ),
    Setting("min_count_label", 0, Number(0), "--min-count-label", "Drop the labels that occur less often than this."),
)
STOPPING = table(
    Setting(
        "patience",
        None,
        _whole(1),
        "--patience",
        "Stop after this many epochs without a lower held-out loss, and keep the best weights.",
    ),
)
QUANTISING = table(
    Setting(
        "dsub",
        2,
        _whole(1, 100_000),
        "--dsub",
        "Store this many numbers in each byte; more makes a smaller, rougher model.",
    ),
    Setting("cutoff", 0, _whole(0), "--cutoff", "First keep only this many words and n-grams; 0 keeps all."),
)

CHANGE = table(
    Setting(
        "fdr",
        0.05,
        Number(0.001, 0.5),
        "--fdr",
        "The false discovery rate: the share of the words called changed that may be expected not to have changed.",
    ),
    Setting("min_uses", 10, _whole(1), "--min-uses", "Test only the words that occur this often in each corpus."),
    Setting("neighbours", 5, _whole(0, 1000), "--neighbours", "How many neighbours to list for a word in each corpus."),
    Setting("blocks", 48, _whole(16, 500), "--blocks", "The most blocks to cut the two corpora into, together."),
)
RESAMPLING = table(
    Setting("confidence", 0.95, Number(0.5, 0.999), "--confidence", "How often an interval should hold the truth."),
    Setting("resplits", 10, _whole(2, 10_000), "--resplits", "How many times to split the blocks into two halves."),
    Setting("blocks", 24, _whole(4, 500), "--blocks", "The most blocks to cut a corpus into."),
)
RESAMPLED_MODELS = ("auto", "skipgram", "cbow", "structured", "glove", "ppmi-svd")
WORD_MODELS: Mapping[str, Setting] = {**TRAINING, **VOCABULARY, **SUBWORDS, **FINISHING, **DOCUMENTS, **OTHER_MODELS}
"""The settings of the models that `w2v train` makes."""

DECLARED: Mapping[str, Setting] = {**WORD_MODELS, **WALKS, **LABELS, **STOPPING, **QUANTISING}
"""Every setting, by its name."""

CLASSIFIER = table(
    DECLARED["vector_size"].called("dim"),
    DECLARED["alpha"].called("lr").defaulting_to(0.1),
    DECLARED["epochs"],
    DECLARED["loss"],
    DECLARED["negative"],
    DECLARED["word_ngrams"],
    DECLARED["min_n"].defaulting_to(0),
    DECLARED["max_n"].defaulting_to(0),
    DECLARED["bucket"],
    DECLARED["min_count"].defaulting_to(1),
    DECLARED["min_count_label"],
    DECLARED["workers"].called("threads").defaulting_to(-1),
    DECLARED["seed"],
    DECLARED["reproducible"],
)
"""The classifier's names and defaults, which follow fastText's."""


def checked(name: str, value: Value) -> Value:
    """Return the value as a plain number or word, if the setting of this name can have it.

    Raises
    ------
    SettingError
        If it cannot.
    """
    return DECLARED[name].checked(value)


def greatest(name: str) -> int:
    """Return the greatest value of a whole-number setting that has one."""
    values = DECLARED[name].values
    assert isinstance(values, Number)
    return int(values.greatest)


@cache
def taken_by(model_class: type) -> Mapping[str, Setting]:
    """Return the declared settings that the constructors of a class and its bases take, with the class's defaults."""
    taken = {}
    for base in reversed(model_class.__mro__):
        if base is object:
            continue
        for name, parameter in inspect.signature(base.__init__).parameters.items():  # type: ignore[misc]
            if name not in DECLARED:
                continue
            taken[name] = DECLARED[name]
            if parameter.default is not parameter.empty:
                taken[name] = taken[name].defaulting_to(parameter.default)
    return taken
