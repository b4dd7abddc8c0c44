"""Time `w2v classify predict -o` as a whole process, against the scorer alone on the same texts in memory."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import IO

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from processes import MAXRSS_PER_MEGABYTE, W2V
from timing import add_rounds_option, describe_ratios, positive_integer, report, speed_misses, timed

import w2v
from w2v.files import writing
from w2v.models.classifier.predictor import Packed
from w2v.records import read_records
from w2v.records.annotation import pack

DOCUMENT_CHARACTERS = 5000
TRAINING_DOCUMENTS = 2000
SHARD_BYTES = 50_000_000
DOCUMENTS_IN_A_TINY_SHARD = 5
TARGET = 0.7
COLUMNS = ("Model", "Input", "Threads", "Text, MB/s", "Of one scorer's rate (range)", "Peak MB", "Labels")
# Linux counts a parent's peak memory as the least that its child used, so a small process starts the command.
MEASURING = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


@dataclass
class Case:
    """A folder that holds the documents so many times over, and what was measured on it."""

    name: str
    folder: Path
    copies: int
    threads: int = 1
    target: float | None = None
    model: str = ""
    rates: list[float] = field(default_factory=list)
    ratios: list[float] = field(default_factory=list)
    megabytes: float = 0
    has_same_labels: bool = True

    def cells(self) -> list[str]:
        """Return a cell for each of `COLUMNS`."""
        figures = [f"{median(self.rates):.0f}", describe_ratios(self.ratios), f"{self.megabytes:.0f}"]
        return [self.model, self.name, str(self.threads), *figures, "the same" if self.has_same_labels else "others"]

    def misses(self) -> list[str]:
        """Describe a ratio under the target, and labels that differ."""
        work = f"{self.model}, {self.name}"
        misses = speed_misses(work, self.ratios, self.target)
        if not self.has_same_labels:
            misses.append(f"{work}: the labels differ")
        return misses


def read_documents(corpus: Path) -> Iterator[str]:
    """Join the corpus's lines into documents."""
    lines: list[str] = []
    size = 0
    with corpus.open(encoding="utf-8") as file:
        for line in file:
            lines.append(line)
            size += len(line)
            if size >= DOCUMENT_CHARACTERS:
                yield "".join(lines)
                lines = []
                size = 0


def as_records(texts: list[str]) -> list[dict[str, object]]:
    """Give each text the other fields that a crawl's records have."""
    return [
        {"id": f"<urn:{number:032x}>", "text": text, "url": f"https://example.org/{number}", "characters": len(text)}
        for number, text in enumerate(texts)
    ]


def as_json_lines(records: list[dict[str, object]]) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write_cases(texts: list[str], copies: int, folder: Path) -> list[Case]:
    """Write the documents in each format. The slower formats get fewer copies."""
    records = as_records(texts)
    lines = as_json_lines(records)
    table = pa.Table.from_pylist(records)

    def shards(suffix: str, count: int, write: Callable[[IO[bytes]], object]) -> Path:
        place = folder / suffix
        place.mkdir()
        first = place / f"0.{suffix}"
        with writing(first) as stream:
            write(stream)
        for number in range(1, count):
            os.link(first, place / f"{number}.{suffix}")
        return place

    few = max(copies // 5, 1)
    plain = shards("jsonl", copies, lambda stream: stream.write(lines))
    tiny = folder / "tiny"
    tiny.mkdir()
    for start in range(0, len(records), DOCUMENTS_IN_A_TINY_SHARD):
        (tiny / f"{start:08}.jsonl").write_bytes(as_json_lines(records[start : start + DOCUMENTS_IN_A_TINY_SHARD]))
    huge = folder / "huge"
    huge.mkdir()
    with open(huge / "all.jsonl", "wb") as stream:
        stream.writelines([lines] * copies)
    return [
        Case("JSON Lines", plain, copies, target=TARGET),
        Case("JSON Lines", plain, copies, threads=2),
        Case("JSON Lines, one file", huge, copies, threads=2),
        Case(f"JSON Lines, {len(os.listdir(tiny)):,} tiny files", tiny, 1),
        Case("JSON Lines, gzip", shards("jsonl.gz", few, lambda stream: stream.write(lines)), few),
        Case("JSON Lines, zstd", shards("jsonl.zst", few, lambda stream: stream.write(lines)), few),
        Case("Parquet", shards("parquet", few, lambda stream: pa.parquet.write_table(table, stream)), few),
        Case("CSV", shards("csv", few, lambda stream: pa.csv.write_csv(table, stream)), few),
    ]


def first_labels(output: Path) -> list[str]:
    """Return the labels of the first records that were written."""
    batch = next(read_records(min(output.glob("[!.]*")), labelled=True))
    return batch.labels


def measure(cases: list[Case], path: Path, name: str, texts: list[str], output: Path, rounds: int) -> Iterator[Case]:
    """Time the scorer and the command in turns."""
    model = w2v.load(path)
    predictor = model.predictor()
    packed = Packed(*pack(texts))
    megabytes = len(packed.data) / 1e6
    numbers, _ = predictor.best(packed)
    expected = [str(predictor.labels[number]) for number in numbers[:, 0]]
    for case in cases:
        case = replace(case, model=name, rates=[], ratios=[])
        command = [*W2V, "classify", "predict", str(path), str(case.folder), "-o", str(output), "-q"]
        command = [sys.executable, "-S", "-c", MEASURING, *command, "--threads", str(case.threads)]
        for _ in range(rounds):
            scorer_seconds, _ = timed(partial(predictor.best, packed))
            seconds, peak = timed(partial(subprocess.check_output, command))
            case.rates.append(case.copies * megabytes / seconds)
            case.ratios.append(case.copies * scorer_seconds / seconds)
            case.megabytes = max(case.megabytes, int(peak) / MAXRSS_PER_MEGABYTE)
            labels = first_labels(output)
            case.has_same_labels &= labels == expected[: len(labels)]
            shutil.rmtree(output)
        yield case


def train_two_labels(texts: list[str], path: Path) -> None:
    """Train a model of a quality filter's shape, which tells documents from their words in reverse order."""
    backwards = [" ".join(reversed(text.split())) for text in texts]
    labels = ["good"] * len(texts) + ["bad"] * len(texts)
    w2v.Classifier(word_ngrams=2, lr=0.5).fit(texts + backwards, labels).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a text file of 60 MB or more, which is cut into 5 KB documents")
    parser.add_argument("--model", type=Path, help="another classifier to time on JSON Lines, such as lid.176.ftz")
    parser.add_argument("--copies", type=positive_integer, default=30, help="of the shard (default: %(default)s)")
    add_rounds_option(parser)
    arguments = parser.parse_args()

    documents = read_documents(arguments.corpus)
    training_texts = list(islice(documents, TRAINING_DOCUMENTS))
    texts = list(islice(documents, SHARD_BYTES // DOCUMENT_CHARACTERS))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        train_two_labels(training_texts, folder / "model.w2v")
        cases = write_cases(texts, arguments.copies, folder)
        output = folder / "output"
        outcomes = measure(cases, folder / "model.w2v", "Two labels, word pairs", texts, output, arguments.rounds)
        if arguments.model:
            name = f"`{arguments.model.name}`"
            outcomes = chain(outcomes, measure(cases[:1], arguments.model, name, texts, output, arguments.rounds))
        report(outcomes, COLUMNS)


if __name__ == "__main__":
    main()
