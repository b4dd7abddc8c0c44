"""Race w2v against gensim and fastText: whole processes, text file in and .vec out, taking turns.

w2v runs before and after each run of the peer, and each round has a new seed. With --results, every run is saved as
soon as it ends, and a later call takes only the runs that are still missing. One file can hold races under many
conditions, each of which gets its own row.

examples:
  race.py text.txt --results races.json --rounds 1    one round of every race
  race.py text.txt --results races.json               the other two rounds
  race.py --results races.json --chart speed.svg      the table and the chart, without running anything
  W2V_SIMD=avx2 race.py text.txt --races skipgram cbow --dim 300 --tokens 3500000 --short-lines
"""

import argparse
import os
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import corpora
from gensim_input import LISTS, add_gensim_option, choose_way, matching_rate
from processes import Run, Scorer, add_score_option, measure, program_command, train_command
from race_results import COLUMNS, Conditions, RaceResult, Results
from timing import USUAL_ROUNDS, positive_integer, report

GENSIM = "gensim"
FASTTEXT = "fastText"
OUR_DEFAULT = "w2v"

SKIPGRAM = {"sg": 1, "alpha": 0.025, "sample": 1e-3}
CBOW = {"sg": 0, "alpha": 0.025, "sample": 1e-3}
SUBWORDS = {"sg": 1, "alpha": 0.05, "sample": 1e-4}
HIERARCHICAL_SOFTMAX = {"hs": 1, "negative": 0}
USUAL_OPTIONS = {"threads": 2, "dim": 100, "window": 5, "negative": 5, "epochs": 5}
FLAG_OF_SETTING = {
    "vector_size": "--dim",
    "window": "--window",
    "negative": "--negative",
    "epochs": "--epochs",
    "alpha": "--lr",
    "sample": "--sample",
    "workers": "--threads",
    "seed": "--seed",
}

QUICK_TOKENS = 3_500_000
SUBWORD_BUCKETS = 2_000_000
SPARE_MEGABYTES = 200
REPRODUCIBLE_TARGET = 1 / 1.5


@dataclass(frozen=True)
class Race:
    """A row of the table: what is trained, by which peer, and how many times as fast w2v should be.

    `target` holds under the usual conditions, `laptop_target` for 300 dimensions with AVX2 on short lines, and
    `other_target` otherwise. `flags` are given to w2v besides those for the settings.
    """

    label: str
    peer: str
    settings: dict[str, float]
    target: float
    laptop_target: float | None = None
    other_target: float | None = None
    flags: tuple[str, ...] = ()


RACES = {
    "skipgram": Race("Skip-gram", GENSIM, SKIPGRAM, target=50, laptop_target=20, other_target=20),
    "cbow": Race("CBOW", GENSIM, CBOW, target=18, laptop_target=10, other_target=8),
    "subwords": Race("Subword skip-gram", FASTTEXT, SUBWORDS, target=32, flags=("--subwords",)),
    "skipgram-hs": Race(
        "Skip-gram, hierarchical softmax", GENSIM, SKIPGRAM | HIERARCHICAL_SOFTMAX, target=10, flags=("--hs",)
    ),
    "cbow-hs": Race("CBOW, hierarchical softmax", GENSIM, CBOW | HIERARCHICAL_SOFTMAX, target=10, flags=("--hs",)),
    "auto": Race("No flags, against the default CBOW", GENSIM, CBOW, target=1),
    "lists": Race("Skip-gram from token lists", GENSIM, SKIPGRAM, target=35),
    "skipgram-reproducible": Race(
        "Reproducible skip-gram", OUR_DEFAULT, SKIPGRAM, target=REPRODUCIBLE_TARGET, flags=("--reproducible",)
    ),
    "cbow-reproducible": Race(
        "Reproducible CBOW", OUR_DEFAULT, CBOW, target=REPRODUCIBLE_TARGET, flags=("--reproducible",)
    ),
}


class Racing:
    """Takes the runs that the options ask for and `results` lacks, with `folder` for temporary files."""

    def __init__(self, options: argparse.Namespace, results: Results, folder: Path) -> None:
        self.options = options
        self.results = results
        self.folder = folder
        self.out = folder / "out.vec"
        self.corpus = cut_corpus(options, folder)
        self.checksum = checksum(self.corpus)
        self.n_tokens = corpora.count_tokens(self.corpus)
        self.scorer = Scorer(options.score, self.corpus)
        self.simd = os.environ.get("W2V_SIMD", "")

    def complete(self, name: str) -> None:
        """Bring a race up to the number of rounds that was asked for, saving after each run."""
        result = self._result_so_far(name)
        if self.options.redo_w2v:
            result.ours.clear()
        if not result.ours:
            self._run_ours(result)
        for round_number in range(1, self.options.rounds + 1):
            if len(result.theirs) < round_number:
                self._run_theirs(result)
            if len(result.ours) <= round_number:
                self._run_ours(result)

    def _result_so_far(self, name: str) -> RaceResult:
        race = RACES[name]
        settings = {
            "vector_size": self.options.dim,
            "window": self.options.window,
            "negative": self.options.negative,
            "epochs": self.options.epochs,
            "workers": self.options.threads,
            **race.settings,
        }
        conditions = Conditions(self.checksum, settings, self.simd, self.options.score, self.options.gensim)
        for result in self.results.under(conditions):
            if result.name == name:
                return result
        way = self._gensim_way(name, conditions) if race.peer == GENSIM else ""
        result = RaceResult(name, race.label, self._changes(), conditions, race.peer, way, self._target(race))
        self.results.races.append(result)
        return result

    def _changes(self) -> list[str]:
        given = vars(self.options)
        changes = [f"`--{name} {given[name]}`" for name, usual in USUAL_OPTIONS.items() if given[name] != usual]
        if self.simd:
            changes.append(f"`W2V_SIMD={self.simd}`")
        if self.options.tokens:
            changes.append(f"{self.n_tokens:,} tokens")
        if self.options.short_lines:
            changes.append("short lines")
        if self.options.score == "context":
            changes.append("`--score context`")
        return changes

    def _target(self, race: Race) -> float | None:
        if not self._changes():
            return race.target
        if self.options.dim == 300 and self.simd == "avx2" and self.options.short_lines:
            return race.laptop_target
        return race.other_target

    def _gensim_way(self, name: str, conditions: Conditions) -> str:
        if name == "lists":
            return LISTS
        for other in self.results.under(conditions):
            if other.peer == GENSIM and other.name != "lists":  # the trial has been held for these settings
                return other.way

        def train(way: str, corpus: Path) -> None:
            subprocess.check_call(program_command(f"gensim_{way}", corpus, self.out, conditions.settings))

        return choose_way(self.options.gensim, self.corpus, self.folder, train)

    def _run_ours(self, result: RaceResult) -> None:
        settings = result.conditions.settings | {"seed": len(result.ours) + 1}
        run = measure(self._our_command(result, settings), self.scorer, self.out)
        result.ours.append(run)
        result.memory_limit = self._memory_limit(result.name)
        self._save(result, "w2v", run)

    def _run_theirs(self, result: RaceResult) -> None:
        run = self._shared_peer_run(result) if self.options.share_peer_runs else None
        if run is None:
            settings = result.conditions.settings | {"seed": len(result.theirs) + 1}
            run = measure(self._peer_command(result, settings), self.scorer, self.out)
        result.theirs.append(run)
        self._save(result, "the peer", run)

    def _shared_peer_run(self, result: RaceResult) -> Run | None:
        """The run that this race needs next, if another race has taken it with the very same command."""
        number = len(result.theirs)
        for other in self.results.under(result.conditions):
            if other.peer == result.peer and other.way == result.way and len(other.theirs) > number:
                return other.theirs[number]
        return None

    def _save(self, result: RaceResult, who: str, run: Run) -> None:
        self.results.save()
        print(f"{result.work}: {who} took {run.seconds:.2f} s and scored {run.quality}", file=sys.stderr)

    def _our_command(self, result: RaceResult, settings: dict[str, float]) -> list[str]:
        if result.name == "auto":
            return train_command(self.corpus, self.out, f"--threads={settings['workers']}")
        if result.name == "lists":
            return program_command("w2v_lists", self.corpus, self.out, settings)
        rate = matching_rate(result.way, settings["alpha"], settings["workers"], settings["epochs"])
        flags = flags_of(settings | {"alpha": rate})
        return train_command(self.corpus, self.out, *flags, *RACES[result.name].flags)

    def _peer_command(self, result: RaceResult, settings: dict[str, float]) -> list[str]:
        if result.peer == GENSIM:
            return program_command(f"gensim_{result.way}", self.corpus, self.out, settings)
        if result.peer == FASTTEXT:
            return program_command("fasttext_skipgram", self.corpus, self.out, settings)
        return train_command(self.corpus, self.out, *flags_of(settings))

    def _memory_limit(self, name: str) -> float | None:
        """w2v's target for the run that has just ended: the weights, 4 bytes a token, and 200 MB."""
        if name == "lists":  # the lists dwarf the rest
            return None
        with open(self.out, "rb") as vectors:
            n_words, dim = map(int, vectors.readline().split())
        n_rows = 2 * n_words
        if name in ("subwords", "auto"):
            n_rows += SUBWORD_BUCKETS
        return (4 * dim * n_rows + 4 * self.n_tokens) / 1e6 + SPARE_MEGABYTES


def flags_of(settings: dict[str, float]) -> list[str]:
    """Turn settings that have gensim's names into flags of `w2v train`."""
    model = "skipgram" if settings["sg"] else "cbow"
    flags = [f"{flag}={settings[name]}" for name, flag in FLAG_OF_SETTING.items()]
    return [f"--model={model}", *flags]


def cut_corpus(options: argparse.Namespace, folder: Path) -> Path:
    """Return the corpus itself, or a copy in `folder` that is cut as --tokens and --short-lines say."""
    if not options.tokens and not options.short_lines:
        return options.corpus
    lines = corpora.read_lines(options.corpus)
    if options.tokens:
        lines = corpora.first_tokens(lines, options.tokens)
    if options.short_lines:
        lines = corpora.in_short_lines(lines)
    copy = folder / "corpus.txt"
    corpora.write_lines(lines, copy)
    return copy


def checksum(path: Path) -> str:
    """Return a file's CRC-32, in hexadecimal."""
    crc = 0
    with open(path, "rb") as file:
        for line in file:
            crc = zlib.crc32(line, crc)
    return f"{crc:08x}"


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=Path, help="plain text, a sentence on each line")
    parser.add_argument(
        "--races", nargs="+", choices=RACES, default=list(RACES), metavar="RACE", help="%(choices)s (default: all)"
    )
    parser.add_argument(
        "--rounds",
        type=positive_integer,
        help=f"how many rounds each race should have, counting those in --results (default: {USUAL_ROUNDS})",
    )
    parser.add_argument("--quick", action="store_true", help=f"short for --rounds 1 --tokens {QUICK_TOKENS}")
    parser.add_argument("--tokens", type=positive_integer, help="use only this many tokens, from the corpus's start")
    parser.add_argument("--short-lines", action="store_true", help="cut the corpus into lines of 5 to 20 tokens")
    for name, usual in USUAL_OPTIONS.items():
        parser.add_argument(f"--{name}", type=positive_integer, default=usual, help="for both (default: %(default)s)")
    add_gensim_option(parser)
    add_score_option(parser)
    parser.add_argument("--results", type=Path, help="a JSON file that keeps the runs; without a corpus, just print it")
    parser.add_argument(
        "--share-peer-runs",
        action="store_true",
        help="save time where races give the peer the same command, by using one race's runs of it for the others too",
    )
    parser.add_argument(
        "--redo-w2v",
        action="store_true",
        help="after a change to w2v, replace its saved runs and keep the peer's. They are then no longer in turns",
    )
    parser.add_argument("--chart", type=Path, help="draw the results in this .svg or .png file")
    options = parser.parse_args()

    needed = options.corpus or options.results
    if needed is None:
        parser.error("give a corpus to race on, or --results to print")
    if not needed.is_file():
        parser.error(f"there is no file {needed}")
    if options.rounds is None:
        options.rounds = 1 if options.quick else USUAL_ROUNDS
    if options.quick and options.tokens is None:
        options.tokens = QUICK_TOKENS
    return options


def main() -> None:
    """Take the missing runs, and print the table of all results."""
    options = parse_options()
    results = Results(options.results)
    if options.corpus:
        with tempfile.TemporaryDirectory() as folder:
            racing = Racing(options, results, Path(folder))
            for name in options.races:
                racing.complete(name)
    report(results.with_ratios(), COLUMNS)
    if options.chart:
        from chart import draw  # only now, since Matplotlib would count in the peak memory of the runs

        draw(results.with_ratios(), options.chart)


if __name__ == "__main__":
    main()
