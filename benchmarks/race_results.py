"""The runs of race.py: the file that keeps them, and their rows in its table."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean, median

from processes import EQUAL_QUALITY, Run
from timing import describe_ratios, speed_misses

COLUMNS = ("Work", "Peer", "Ratio (range)", "Rounds", "Seconds, w2v / peer", "Quality", "Peak MB")


@dataclass
class Conditions:
    """All that must be the same for runs to count as rounds of one race.

    Attributes
    ----------
    corpus : str
        A checksum of the text that is trained on.
    settings : dict
        The peer's settings, under gensim's names, without the seed.
    simd : str
        The value of W2V_SIMD, or "" for the widest build.
    score, gensim : str
        The options --score and --gensim.
    """

    corpus: str
    settings: dict[str, float]
    simd: str
    score: str
    gensim: str


@dataclass
class RaceResult:
    """The runs of one race so far. w2v's run number n comes before the peer's run number n, and n + 1 after it.

    Attributes
    ----------
    name, label : str
        The race's name on the command line, and in the table.
    changes : list of str
        How its conditions differ from the usual ones.
    conditions : Conditions
        What later rounds must match.
    peer : str
        "gensim", "fastText" or "w2v".
    way : str
        How gensim reads the corpus, or "" for other peers.
    target : float, optional
        How many times as fast as the peer w2v should be.
    memory_limit : float, optional
        How many megabytes w2v should stay under.
    ours, theirs : list of Run
        The runs, in order.
    """

    name: str
    label: str
    changes: list[str]
    conditions: Conditions
    peer: str
    way: str
    target: float | None
    memory_limit: float | None = None
    ours: list[Run] = field(default_factory=list)
    theirs: list[Run] = field(default_factory=list)

    @property
    def work(self) -> str:
        """The label, with any changes."""
        return ", ".join([self.label, *self.changes])

    def ratios(self) -> list[float]:
        """Compare each of the peer's runs with w2v's runs before and after it."""
        ratios = []
        for number, theirs in enumerate(self.theirs):
            for ours in self.ours[number : number + 2]:
                ratios.append(theirs.seconds / ours.seconds)
        return ratios

    def cells(self) -> list[str]:
        """Return a cell for each of `COLUMNS`."""
        return [
            self.work,
            f"{self.peer}, {self.way}" if self.way else self.peer,
            describe_ratios(self.ratios()),
            str(min(len(self.ours), len(self.theirs))),
            f"{median_seconds(self.ours):.1f} / {median_seconds(self.theirs):.1f}",
            self._describe_quality(),
            f"{peak_megabytes(self.ours):,.0f} / {peak_megabytes(self.theirs):,.0f}",
        ]

    def misses(self) -> list[str]:
        """Describe each target of speed, quality and memory that was missed."""
        misses = speed_misses(self.work, self.ratios(), self.target)
        if mean_quality(self.ours) < mean_quality(self.theirs) - EQUAL_QUALITY:
            misses.append(f"{self.work}: quality {self._describe_quality()}")
        if self.memory_limit is not None and peak_megabytes(self.ours) > self.memory_limit:
            misses.append(f"{self.work}: {peak_megabytes(self.ours):.0f} MB, over {self.memory_limit:.0f}")
        return misses

    def _describe_quality(self) -> str:
        return f"{mean_quality(self.ours):.1f} / {mean_quality(self.theirs):.1f}"


def median_seconds(runs: list[Run]) -> float:
    """Return the median wall time."""
    return median(run.seconds for run in runs)


def mean_quality(runs: list[Run]) -> float:
    """Return the mean of the runs' mean scores."""
    return fmean(run.quality for run in runs)


def peak_megabytes(runs: list[Run]) -> float:
    """Return the most memory that any run used."""
    return max(run.megabytes for run in runs)


class Results:
    """The results of all races, which start as those in a JSON file, if that is given and exists."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.races: list[RaceResult] = []
        if path is not None and path.exists():
            self.races = [_read_race(fields) for fields in json.loads(path.read_text("utf-8"))]

    def under(self, conditions: Conditions) -> list[RaceResult]:
        """Return the races that have these conditions."""
        return [race for race in self.races if race.conditions == conditions]

    def with_ratios(self) -> list[RaceResult]:
        """Return the races in which both sides have run."""
        return [race for race in self.races if race.ratios()]

    def save(self) -> None:
        """Replace the file, if there is one, in one step, so that an interruption cannot spoil it."""
        if self._path is None:
            return
        temporary = self._path.with_name(self._path.name + ".part")
        temporary.write_text(json.dumps([asdict(race) for race in self.races], indent=1), "utf-8")
        temporary.replace(self._path)


def _read_race(fields: dict) -> RaceResult:
    fields["conditions"] = Conditions(**fields["conditions"])
    fields["ours"] = [Run(**run) for run in fields["ours"]]
    fields["theirs"] = [Run(**run) for run in fields["theirs"]]
    return RaceResult(**fields)
