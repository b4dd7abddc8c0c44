"""Time `w2v prepare` with its default steps, as a whole process, in megabytes of raw text a second."""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from corpora import count_tokens
from processes import W2V
from timing import add_rounds_option, report, timed

TARGET_MEGABYTES_A_SECOND = 56  # on the machine that docs/benchmarks.md describes
COLUMNS = ("Text", "MB", "Tokens written", "Seconds", "MB/s (range)")


@dataclass
class Throughput:
    """The runs of `w2v prepare` on one file."""

    name: str
    megabytes: float
    n_tokens: int
    seconds: list[float]

    def rates(self) -> list[float]:
        """Return each run's megabytes a second."""
        return [self.megabytes / seconds for seconds in self.seconds]

    def cells(self) -> list[str]:
        """Return a cell for each of `COLUMNS`."""
        rates = self.rates()
        rate = f"{median(rates):.1f} ({min(rates):.1f}-{max(rates):.1f})"
        return [f"`{self.name}`", f"{self.megabytes:.1f}", f"{self.n_tokens:,}", f"{median(self.seconds):.2f}", rate]

    def misses(self) -> list[str]:
        """Describe a median rate under the target."""
        rate = median(self.rates())
        if rate >= TARGET_MEGABYTES_A_SECOND:
            return []
        return [f"{self.name}: {rate:.1f} MB/s, under {TARGET_MEGABYTES_A_SECOND}"]


def time_preparation(text: Path, out: Path, rounds: int, documents: str | None) -> Throughput:
    """Prepare a file several times, writing the tokens to `out`. Without `documents`, the command chooses them."""
    command = [*W2V, "prepare", str(text), "-o", str(out), "-q"]
    if documents:
        command += ["--documents", documents]
    runs = []
    for _ in range(rounds):
        out.unlink(missing_ok=True)
        seconds, _ = timed(partial(subprocess.check_call, command))
        runs.append(seconds)
    return Throughput(text.name, text.stat().st_size / 1e6, count_tokens(out), runs)


def main() -> None:
    """Print a row for each file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="files of raw text, not compressed")
    parser.add_argument("--documents", choices=["line", "paragraph"], help="as for `w2v prepare`")
    add_rounds_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "tokens.txt"
        report((time_preparation(text, out, options.rounds, options.documents) for text in options.texts), COLUMNS)


if __name__ == "__main__":
    main()
