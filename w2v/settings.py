"""The settings of a run, under gensim's names, and their limits."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

# name: (least, greatest, whether it is a whole number)
LIMITS: dict[str, tuple[float, float, bool]] = {
    "vector_size": (1, 100_000, True),
    "window": (1, 2**31 - 1, True),
    "negative": (0, 10_000, True),
    "epochs": (1, 2**31 - 1, True),
    "workers": (-1024, 1024, True),
    "seed": (0, 2**64 - 1, True),
    "alpha": (0, 1000, False),
    "min_alpha": (0, 1000, False),
    "sample": (0, math.inf, False),
    "ns_exponent": (-100, 100, False),
    "min_count": (0, math.inf, False),
    "max_vocab_size": (1, math.inf, True),
    "max_final_vocab": (1, math.inf, True),
    "min_n": (0, 1000, True),
    "max_n": (0, 1000, True),
    "bucket": (0, 2**31 - 1, True),
    "word_ngrams": (1, 100, True),
    "min_count_label": (0, math.inf, False),
    "patience": (1, math.inf, True),
    "cutoff": (0, math.inf, True),
    "clusters": (2, 10_000, True),
    "x_max": (1e-9, math.inf, False),
    "power": (0, 10, False),
    "shift": (1e-9, math.inf, False),
    "smoothing": (1e-9, 1, False),
    "occurrences": (1, math.inf, True),
    "dsub": (1, 100_000, True),
    **dict.fromkeys(("sg", "hs", "cbow_mean", "shrink_windows", "compute_loss"), (0, 1, True)),
    **dict.fromkeys(("position_weights", "structured", "reproducible", "shuffle"), (0, 1, True)),
}
CHOICES = {
    "context": ("both", "left", "right"),
    "every_output": ("", "softmax", "ova"),
    "tf": ("raw", "log(c+1)", "1+log(c)"),
    "loss": ("softmax", "hs", "ns", "ova"),
}
MAX_OFFSET = 1000  # the widest window of the models that have rows for each offset


class SettingError(ValueError):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"{self.name} {self.problem}"


def checked(name: str, value: Any) -> Any:
    """The value as a plain number, if it is within the setting's limits."""
    if name in CHOICES:
        if not isinstance(value, str) or value not in CHOICES[name]:
            raise SettingError(name, f"must be one of {', '.join(CHOICES[name])}, not {value!r}")
        return value
    least, greatest, whole = LIMITS[name]
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, Real) or not least <= float(value) <= float(greatest) or math.isinf(value):
        span = f"of at least {least}" if greatest == math.inf else f"from {least} to {greatest:,}"
        raise SettingError(name, f"must be a number {span}, not {value!r}")
    if whole and value % 1:
        raise SettingError(name, f"must be a whole number, not {value!r}")
    if name == "workers" and value == 0:
        raise SettingError(name, "cannot be 0; give the number of threads, or -1 for all cores")
    if name == "alpha" and value == 0:
        raise SettingError(name, "cannot be 0, or nothing would be learnt")
    return math.floor(value) if whole else value


@dataclass(frozen=True)
class Settings:
    vector_size: int = 100
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    window: int = 5
    shrink_windows: int = 1
    cbow_mean: int = 1
    sample: float = 1e-3
    alpha: float = 0.025
    min_alpha: float = 1e-4
    epochs: int = 5
    workers: int = 3
    seed: int = 1
    compute_loss: int = 0
    context: str = "both"
    position_weights: int = 0
    structured: int = 0
    reproducible: int = 0
    shuffle: int = 0
    every_output: str = ""
    """The classifier's losses that score all labels."""

    def __post_init__(self) -> None:
        if isinstance(self.window, str) and self.window == "all":
            object.__setattr__(self, "window", LIMITS["window"][1])
            object.__setattr__(self, "shrink_windows", 0)
        if self.position_weights:  # they take the place of the random window, which is itself a weight for each offset
            object.__setattr__(self, "shrink_windows", 0)
        for field in fields(self):
            object.__setattr__(self, field.name, checked(field.name, getattr(self, field.name)))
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
        return cls(**{field.name: getattr(model, field.name) for field in fields(cls) if hasattr(model, field.name)})

    @property
    def spread(self) -> int:
        """The output rows that each word has."""
        return self.window * (2 if self.context == "both" else 1) if self.structured else 1

    def rate_at(self, epoch: float) -> float:
        return self.alpha + (self.min_alpha - self.alpha) * epoch / self.epochs
