"""Time predictions on one thread against fastText and fasttext-new, and measure what workers hold of a large model."""

import argparse
import importlib
import multiprocessing
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from types import ModuleType

import numpy as np
from timing import Duel, add_rounds_option, report

import w2v.fasttext

DOCUMENT_BYTES = 5000
SHORT_BYTES = 80
TRAINING_DOCUMENTS = 6000  # of English, for two labels
LANGUAGE_DOCUMENTS = 600  # of each text, for the models of languages
PAIR_BUCKETS = 2_150_000  # with the words, 900 MB
PIECE_BYTES = 300
WARMING_DOCUMENTS = 2000
DOCUMENTS_IN_A_ROUND = 300
SHORT_TEXTS_IN_A_ROUND = 4000
WORKERS = 8
MOST_MEGABYTES_OF_A_WORKER = 150
MEMORY_COLUMNS = ("Workers", "Started by", "Own MB of the largest", "MB of all, with the model", "Seconds to load")

Model = object  # of any of the libraries


@dataclass
class Shape:
    """A model to time, and how many times as fast as fastText w2v must be with it on long documents."""

    name: str
    path: Path
    target: float


def cut(text: str, size: int) -> Iterator[str]:
    """Yield pieces of at most `size` bytes, which end at a space where there is one."""
    content = text.encode()
    start = 0
    while start + size <= len(content):
        end = content.rfind(b" ", start + size // 2, start + size)
        if end < 0:
            end = start + size
        yield content[start:end].decode(errors="ignore")
        start = end + 1


def documents_in(path: Path) -> list[str]:
    """Return a file's text as documents of one line."""
    return list(cut(path.read_text("utf-8").replace("\n", " "), DOCUMENT_BYTES))


def train(path: Path, lines: Callable[[], list[str]], **arguments: object) -> None:
    """Train a classifier and save it, unless an earlier run has."""
    if path.exists():
        return
    examples = path.with_suffix(".txt")
    examples.write_text("\n".join(lines()) + "\n", "utf-8")
    w2v.fasttext.train_supervised(examples, verbose=0, **arguments).save_model(path)
    examples.unlink()


def labelled_by_topic(documents: list[str]) -> list[str]:
    """Label the documents by whether they speak of war."""
    return [f"__label__{' war ' in document} {document}" for document in documents]


def labelled_by_language(documents: list[str], identifier: Path, n_labels: int) -> list[str]:
    """Label pieces of the documents as `identifier` does, and add rare labels until there are `n_labels`."""
    pieces = [piece for document in documents for piece in cut(document, PIECE_BYTES)]
    answers, _ = w2v.fasttext.load_model(identifier).predict(pieces)
    labels = [best for (best,) in answers]
    n_rare = n_labels - len(set(labels))
    rare = [f"__label__rare{number}" for number in range(n_rare)]
    lines = [f"{label} {piece}" for label, piece in zip(labels + rare, pieces + pieces[:n_rare], strict=True)]
    np.random.default_rng(0).shuffle(lines)
    return lines


def shapes(english: list[str], scripts: list[str], identifier: Path, folder: Path) -> list[Shape]:
    """Return the models, after training those that are not in the folder yet."""
    pairs = Shape("Two labels, word pairs", folder / "pairs.bin", 12)
    tree = Shape("176 labels, `hs`, 16 dimensions", folder / "tree.bin", 5)
    wide = Shape("2,000 labels, 256 dimensions", folder / "wide.bin", 8)
    mixed = english[:LANGUAGE_DOCUMENTS] + scripts[:LANGUAGE_DOCUMENTS]
    by_topic = partial(labelled_by_topic, english[:TRAINING_DOCUMENTS])
    train(pairs.path, by_topic, wordNgrams=2, bucket=PAIR_BUCKETS, lr=1, epoch=3)
    common = {"minn": 2, "minCount": 3, "lr": 0.8, "epoch": 3}
    train(tree.path, partial(labelled_by_language, mixed, identifier, 176), dim=16, maxn=4, loss="hs", **common)
    train(wide.path, partial(labelled_by_language, mixed, identifier, 2000), dim=256, maxn=5, bucket=10**6, **common)
    return [pairs, Shape(f"`{identifier.name}`", identifier, 12), tree, wide]


def in_rounds(function: Callable[[list[str]], object], rounds: list[list[str]]) -> Callable[[], object]:
    """Return a function that takes the next texts at each call, so that no cache has seen them."""
    remaining = iter(rounds)
    return lambda: function(next(remaining))


def duel(work: str, target: float, ours: Model, peer: ModuleType, theirs: Model, rounds: list[list[str]]) -> Duel:
    """Time w2v's public method against the peer's compiled one, which does less. Compare labels and probabilities."""
    as_list = work.endswith("list")
    is_original = peer.__name__ == "fasttext"
    line_end = "\n" if is_original else ""
    number_of = {label: number for number, label in enumerate(ours.labels)}

    def our_answers(texts: list[str]) -> list[object]:
        if as_list:
            return [ours.predict([text]) for text in texts]
        return [ours.predict(text) for text in texts]

    def their_answers(texts: list[str]) -> list[object]:
        return [theirs.f.predict(text, 1, 0.0, "strict") for text in texts]

    def judge(answers: list[object]) -> np.ndarray:
        rows = []
        for answer in answers:
            if isinstance(answer, list):  # the original's
                [(probability, label)] = answer
            else:
                label, probability = (np.ravel(part).item() for part in answer)
            rows.append([number_of[label], probability])
        return np.array(rows)

    their_rounds = [[text + line_end for text in texts] for texts in rounds]
    match = Duel(work, "fastText" if is_original else "fasttext-new", target if is_original else 2)
    return match.run(in_rounds(our_answers, rounds), in_rounds(their_answers, their_rounds), len(rounds), judge)


def duels(shape: Shape, texts: dict[str, list[str]], peers: list[ModuleType], n_rounds: int) -> Iterator[Duel]:
    """Time one model, as a worker uses it after its first few megabytes, on text that it has not seen."""
    peer_models = {peer: peer.load_model(str(shape.path)) for peer in peers}
    for name, documents in texts.items():
        unseen = iter(documents)
        ours = w2v.fasttext.load_model(shape.path)
        for document in islice(unseen, WARMING_DOCUMENTS):
            ours.predict(document)
        short = (piece for document in unseen for piece in cut(document, SHORT_BYTES))
        for peer, theirs in peer_models.items():
            rounds = [list(islice(unseen, DOCUMENTS_IN_A_ROUND)) for _ in range(n_rounds)]
            yield duel(f"{shape.name}; {name}; 5 KB", shape.target, ours, peer, theirs, rounds)
            for form in "string", "list":
                rounds = [list(islice(short, SHORT_TEXTS_IN_A_ROUND)) for _ in range(n_rounds)]
                yield duel(f"{shape.name}; {name}; 80 bytes as a {form}", 3, ours, peer, theirs, rounds)


@dataclass
class Workers:
    """The memory of processes that all hold one model, in megabytes, and the longest that one took to load it."""

    start_method: str
    own: list[float]
    shares: list[float]
    seconds: float

    def cells(self) -> list[str]:
        """Return a cell for each of `MEMORY_COLUMNS`."""
        figures = [f"{max(self.own):.0f}", f"{sum(self.shares):,.0f}", f"{self.seconds:.2f}"]
        return [str(len(self.own)), self.start_method, *figures]

    def misses(self) -> list[str]:
        """Describe a worker that holds too much."""
        if max(self.own) < MOST_MEGABYTES_OF_A_WORKER:
            return []
        return [f"{self.start_method}: {max(self.own):.0f} MB in one worker"]


def work(model_path: Path, text_path: Path, barrier: multiprocessing.Barrier, results: multiprocessing.Queue) -> None:
    """Load the model, classify a file's lines, and report this process's memory once all have done so."""
    started = time.perf_counter()
    model = w2v.fasttext.load_model(model_path)
    seconds = time.perf_counter() - started
    with text_path.open(encoding="utf-8") as lines:
        for line in lines:
            model.predict(line.rstrip("\n"))
    barrier.wait()
    _, *rows = Path("/proc/self/smaps_rollup").read_text().splitlines()
    megabytes = {name: int(size) * 1024 / 1e6 for name, size, _ in map(str.split, rows)}
    results.put((megabytes["Private_Clean:"] + megabytes["Private_Dirty:"], megabytes["Pss:"], seconds))
    barrier.wait()


def workers(start_method: str, model_path: Path, text_path: Path) -> Workers:
    """Run workers that each load the model for themselves."""
    context = multiprocessing.get_context(start_method)
    barrier = context.Barrier(WORKERS)
    results = context.Queue()
    processes = [context.Process(target=work, args=(model_path, text_path, barrier, results)) for _ in range(WORKERS)]
    for process in processes:
        process.start()
    own, shares, seconds = zip(*(results.get() for _ in processes), strict=True)
    for process in processes:
        process.join()
    return Workers(start_method, list(own), list(shares), max(seconds))


def main() -> None:
    """Print the tables."""
    parts = ["speed", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="at least 60 MB of English text")
    parser.add_argument("scripts", type=Path, help="at least 30 MB of text in many languages and scripts, shuffled")
    parser.add_argument("identifier", type=Path, help="lid.176.ftz")
    parser.add_argument("folder", type=Path, help="where the other models, 2 GB in all, are made and kept")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the parts to run; memory needs Linux")
    parser.add_argument("--peers", nargs="+", default=["fasttext", "fasttext_new"], help="(default: %(default)s)")
    add_rounds_option(parser)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    english = documents_in(options.english)
    scripts = documents_in(options.scripts)
    models = shapes(english, scripts, options.identifier, options.folder)
    if "memory" in options.only:
        report((workers(method, models[0].path, options.english) for method in ("fork", "spawn")), MEMORY_COLUMNS)
    if "speed" in options.only:
        peers = [importlib.import_module(name) for name in options.peers]
        texts = {"English": english[TRAINING_DOCUMENTS:], "many scripts": scripts[LANGUAGE_DOCUMENTS:]}
        report(outcome for shape in models for outcome in duels(shape, texts, peers, options.rounds))


if __name__ == "__main__":
    main()
