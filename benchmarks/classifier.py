"""Time the classifier against fastText, and embedding bags against PyTorch."""

import argparse
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType

import fasttext
import numpy as np
from timing import Duel, Result, add_rounds_option, positive_integer, report, unchanged

import w2v
import w2v.fasttext

USUAL_RATE = 1.0
USUAL_EPOCHS = 25
THREADS = 2
RATE_FACTOR_OF_LOSS = {"softmax": 1, "hs": 1, "ns": 1, "ova": 0.5}
EQUAL_PRECISION = 0.01
QUANTISED_ROWS = 50_000
COPIES_IN_A_BATCH = 10
DOCUMENT_CHARACTERS = 5000
MOST_DOCUMENTS = 2000
PUNCTUATION = re.compile(r"[^\w\s'-]+")

BAG_BATCHES = 100
# The rows and the dimension of the table, the bags in a batch, and their mean length.
BAG_SHAPES = [(100_000, 100, 4096, 25), (1_000_000, 64, 2048, 50), (30_000, 300, 64, 20)]

Model = object  # of either library


class ClassifierDuels:
    """Duels with fastText on two files of "__label__x text" lines, with `folder` for temporary files."""

    def __init__(
        self, train: Path, held_out: Path, folder: Path, rounds: int, lr: float = USUAL_RATE, epochs: int = USUAL_EPOCHS
    ) -> None:
        self.train = train
        self.held_out = held_out
        self.folder = folder
        self.rounds = rounds
        self.lr = lr
        self.epochs = epochs
        _, self.texts = labels_and_texts(held_out)

    def duels(self) -> Iterator[Duel]:
        """Time training with each loss, and then loading, predicting and quantising."""
        for loss in RATE_FACTOR_OF_LOSS:
            target = 5 if loss == "softmax" else 2
            yield self._duel(f"Train, `{loss}`", target, partial(self._train, loss), self._precision)

        path = str(self.folder / "model.bin")
        self._train("softmax", w2v.fasttext).save_model(path)
        yield self._duel("Load the `.bin`", 2, lambda library: library.load_model(path), self._precision)
        yield from self._prediction_duels("the `.bin`", path)
        work = f"Load, quantise to {QUANTISED_ROWS:,} rows, save"
        yield self._duel(work, 3, partial(self._quantise, path), self._precision)

    def published_model_duels(self, path: Path) -> Iterator[Duel]:
        """Time loading a classifier that someone else has trained, and predicting with it."""
        name = f"`{path.name}`"
        yield self._duel(f"Load {name}", 2, lambda library: library.load_model(str(path)).labels, unchanged)
        yield from self._prediction_duels(name, str(path))

    def _duel(
        self, work: str, target: float, function: Callable[[ModuleType], Result], judge: Callable[[Result], object]
    ) -> Duel:
        duel = Duel(work, "fastText", target, EQUAL_PRECISION)
        return duel.run(partial(function, w2v.fasttext), partial(function, fasttext), self.rounds, judge)

    def _train(self, loss: str, library: ModuleType) -> Model:
        lr = self.lr * RATE_FACTOR_OF_LOSS[loss]
        return library.train_supervised(
            str(self.train), loss=loss, lr=lr, epoch=self.epochs, wordNgrams=2, thread=THREADS, verbose=0
        )

    def _quantise(self, path: str, library: ModuleType) -> Model:
        model = library.load_model(path)
        model.quantize(cutoff=QUANTISED_ROWS, qnorm=True)
        model.save_model(str(self.folder / "model.ftz"))
        return model

    def _precision(self, model: Model) -> float:
        _, precision, _ = model.test(str(self.held_out))
        return float(precision)

    def _prediction_duels(self, name: str, path: str) -> Iterator[Duel]:
        models = {library: library.load_model(path) for library in (w2v.fasttext, fasttext)}
        batch = self.texts * COPIES_IN_A_BATCH

        def in_a_batch(library: ModuleType) -> list[list[str]]:
            labels, _ = models[library].predict(batch)
            return labels

        def one_by_one(library: ModuleType) -> list[str]:
            if library is w2v.fasttext:
                predict = models[library].predict
                return [predict(text)[0][0] for text in self.texts]
            # The original's own call for one string fails under NumPy 2, so it gets the quicker one beneath that.
            predict = models[library].f.predict
            return [predict(text + "\n", 1, 0.0, "strict")[0][1] for text in self.texts]

        yield self._duel(f"Predict a batch of {len(batch):,} with {name}", 3, in_a_batch, unchanged)
        yield self._duel(f"Predict {len(self.texts):,} one by one with {name}", 2, one_by_one, unchanged)


def cleaned(text: str) -> str:
    """Do what users of fastText do to raw text: put it in lower case, and remove its punctuation."""
    return PUNCTUATION.sub(" ", text.lower())


def labels_and_texts(path: Path) -> tuple[list[list[str]], list[str]]:
    """Read "__label__x text" lines."""
    lines = path.read_text("utf-8").splitlines()
    return [re.findall(r"__label__\S+", line) for line in lines], [re.sub(r"__label__\S+ ", "", line) for line in lines]


def documents_in(path: Path) -> list[str]:
    """Cut the start of a file into documents of equal length."""
    with path.open(encoding="utf-8") as file:
        text = file.read(MOST_DOCUMENTS * DOCUMENT_CHARACTERS).replace("\n", " ")
    return [text[start : start + DOCUMENT_CHARACTERS] for start in range(0, len(text), DOCUMENT_CHARACTERS)]


def with_new_copies(model: w2v.Classifier, texts: list[str], rounds: int) -> Callable[[], list[list[str]]]:
    """Return a function that predicts with another copy of the model at each call, whose scorer has empty tables."""
    copies = iter([w2v.fasttext.FastTextModel(model=pickle.loads(pickle.dumps(model))) for _ in range(rounds)])
    return lambda: next(copies).predict(texts)[0]


def raw_text_duels(options: argparse.Namespace, folder: Path) -> Iterator[Duel]:
    """Time predicting from raw text on one thread, against fastText after `cleaned`, and against no preparation."""
    labels, texts = labels_and_texts(options.train)
    true_labels, held_out = labels_and_texts(options.held_out)
    clean_file = folder / "cleaned.txt"
    lines = (f"{' '.join(names)} {cleaned(text)}\n" for names, text in zip(labels, texts, strict=True))
    clean_file.write_text("".join(lines), "utf-8")
    # With `hs` the scores take little time, so the cost of preparing shows.
    theirs = fasttext.train_supervised(
        str(clean_file), loss="hs", lr=options.lr, epoch=options.epochs, thread=THREADS, verbose=0
    )
    settings = {"loss": "hs", "lr": options.lr, "epochs": options.epochs, "threads": 1}
    prepared = w2v.Classifier(prepare=True, **settings).fit(options.train)
    unprepared = w2v.Classifier(**settings).fit(options.train)

    def with_fasttext(batch: list[str]) -> list[list[str]]:
        predicted, _ = theirs.predict([cleaned(text) for text in batch])
        return predicted

    def precision(predicted: list[list[str]]) -> float:
        """Only the held-out texts count, which come first."""
        return float(np.mean([best in names for (best,), names in zip(predicted, true_labels, strict=False)]))

    batches = [("short texts", held_out + texts, precision)]
    if options.prose:
        batches.append(("documents of 5 KB", documents_in(options.prose), None))
    for name, batch, judge in batches:
        peers = [
            ("lower case, a regex and fastText", 3, partial(with_fasttext, batch)),
            ("w2v without a preparation", 0.5, with_new_copies(unprepared, batch, options.rounds)),
        ]
        for peer, target, function in peers:
            duel = Duel(f"Prepare and predict {len(batch):,} {name}", peer, target, EQUAL_PRECISION)
            yield duel.run(with_new_copies(prepared, batch, options.rounds), function, options.rounds, judge)


def random_bags(random: np.random.Generator, n_rows: int, n_bags: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row ids of a batch of bags, with Zipf's frequencies, and the offset at which each bag starts."""
    lengths = random.integers(0, 2 * length, n_bags)
    ids = (n_rows ** random.random(lengths.sum())).astype(np.int64) - 1
    offsets = np.cumsum(lengths) - lengths
    return ids, offsets


def pool_batches(layer: Callable[..., Result], batches: Sequence[tuple[object, object]]) -> Result:
    """Pool every batch, and return the result of the last."""
    for ids, offsets in batches:
        pooled = layer(ids, offsets)
    return pooled


def bag_duels(rounds: int) -> Iterator[Duel]:
    """Time `EmbeddingBag` against PyTorch's, in each shape and mode."""
    import torch

    random = np.random.default_rng(0)
    for n_rows, dim, n_bags, length in BAG_SHAPES:
        table = random.random((n_rows, dim), np.float32)
        batches = [random_bags(random, n_rows, n_bags, length) for _ in range(BAG_BATCHES)]
        tensors = [(torch.from_numpy(ids), torch.from_numpy(offsets)) for ids, offsets in batches]
        for mode in ("sum", "mean", "max"):
            their_layer = torch.nn.EmbeddingBag.from_pretrained(torch.from_numpy(table), mode=mode)
            ours = partial(pool_batches, w2v.EmbeddingBag(table, mode), batches)
            theirs = partial(pool_batches, their_layer, tensors)
            work = f"`EmbeddingBag`, `{mode}`: {BAG_BATCHES} times {n_bags:,} bags of {length}, from {n_rows:,} x {dim}"
            yield Duel(work, "PyTorch", target=1).run(ours, theirs, rounds, np.asarray)


def all_duels(options: argparse.Namespace, folder: Path) -> Iterator[Duel]:
    """Time the parts that were asked for."""
    if "classifier" in options.only:
        classifier = ClassifierDuels(
            options.train, options.held_out, folder, options.rounds, options.lr, options.epochs
        )
        yield from classifier.duels()
        if options.model:
            yield from classifier.published_model_duels(options.model)
    if "raw" in options.only:
        yield from raw_text_duels(options, folder)
    if "bags" in options.only:
        yield from bag_duels(options.rounds)


def main() -> None:
    """Print the table."""
    parts = ["classifier", "raw", "bags"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="__label__x text lines to train on")
    parser.add_argument("held_out", type=Path, help="more of them, to test on")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=parts,
        default=["classifier", "bags"],
        help="the parts to run (default: %(default)s); raw needs texts that are not preprocessed, and bags needs torch",
    )
    parser.add_argument("--model", type=Path, help="a published classifier, such as lid.176.ftz")
    parser.add_argument("--prose", type=Path, help="raw prose, which the part raw cuts into long documents")
    parser.add_argument("--lr", type=float, default=USUAL_RATE, help="the learning rate (default: %(default)s)")
    parser.add_argument("--epochs", type=positive_integer, default=USUAL_EPOCHS, help="(default: %(default)s)")
    add_rounds_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(all_duels(options, Path(folder)))


if __name__ == "__main__":
    main()
