"""Time the classifier against fastText, and embedding bags against PyTorch."""

import argparse
import re
import tempfile
from collections import deque
from functools import partial
from itertools import starmap
from pathlib import Path

import fasttext
import numpy as np
from timing import HEADER, duel

import w2v
import w2v.fasttext

LIBRARIES = w2v.fasttext, fasttext


def against_fasttext(work, target, function, **options):
    return duel(work, "fastText", target, *(partial(function, library) for library in LIBRARIES), **options)


def classifier(train, held_out, folder, rounds, **settings):
    texts = [re.sub(r"__label__\S+ ", "", line) for line in Path(held_out).read_text("utf-8").splitlines()]
    name, path, small = Path(train).name, f"{folder}/model.bin", f"{folder}/model.ftz"
    options = {"rounds": rounds, "judge": lambda model: model.test(held_out)[1]}
    for loss, lr in ("softmax", 1), ("hs", 1), ("ns", 1), ("ova", 0.5):
        given = settings | {"loss": loss, "lr": settings["lr"] * lr, "thread": 2, "verbose": 0}
        work, target = f"Train on {name}, {loss}", 5 if loss == "softmax" else 2
        yield against_fasttext(work, target, lambda lib, given=given: lib.train_supervised(train, **given), **options)
    w2v.fasttext.train_supervised(train, verbose=0, **settings).save_model(path)
    yield against_fasttext("Load its .bin", 2, lambda library: library.load_model(path), **options)
    yield from predicting(f"{name}'s labels", path, texts, rounds)

    def quantize(library):
        model = library.load_model(path)
        model.quantize(cutoff=50_000, qnorm=True)
        model.save_model(small)
        return model

    yield against_fasttext("Load, quantise to 50,000 rows, save", 3, quantize, **options | {"rounds": 1})


def predicting(name, path, texts, rounds):
    models = {library: library.load_model(path) for library in LIBRARIES}
    yield against_fasttext(
        f"Predict {name}, a batch of {10 * len(texts):,}",
        3,
        lambda lib: models[lib].predict(texts * 10)[0],
        rounds=rounds,
    )
    # The original's own call for one string fails under NumPy 2, so it gets the quicker one beneath that.
    one = models[w2v.fasttext].predict, models[fasttext].f.predict
    yield duel(
        f"Predict {name}, one by one",
        "fastText",
        2,
        lambda: [one[0](text)[0][0] for text in texts],
        lambda: [one[1](text + "\n", 1, 0.0, "strict")[0][1] for text in texts],
        rounds,
    )


def bags(rounds):
    import torch

    random = np.random.default_rng(0)
    for rows, dim, count, length in (100_000, 100, 4096, 25), (1_000_000, 64, 2048, 50), (30_000, 300, 64, 20):
        table, batches = random.random((rows, dim), np.float32), []
        for lengths in random.integers(0, 2 * length, (100, count)):
            batches.append(((rows ** random.random(lengths.sum())).astype(np.int64) - 1, np.cumsum(lengths) - lengths))
        tensors = [tuple(map(torch.from_numpy, batch)) for batch in batches]
        for mode in "sum", "mean", "max":
            theirs = torch.nn.EmbeddingBag.from_pretrained(torch.from_numpy(table), mode=mode)
            sides = (w2v.EmbeddingBag(table, mode), batches), (theirs, tensors)
            yield duel(
                f"EmbeddingBag, {mode}: {count:,} bags of {length} from {rows:,} x {dim}, 100 batches",
                "PyTorch",
                1,
                *(lambda side=side: deque(starmap(*side), 1)[0] for side in sides),
                rounds,
                judge=lambda pooled: float(np.asarray(pooled).mean()),
            )


def duels(options, folder):
    settings = {"lr": options.lr, "epoch": options.epochs, "wordNgrams": 2}
    yield from classifier(options.train, options.held_out, folder, options.rounds, **settings)
    if options.model:
        name, texts = Path(options.model).name, Path(options.held_out).read_text("utf-8").splitlines()
        yield against_fasttext(f"Load {name}", 2, lambda library: library.load_model(options.model).labels, rounds=5)
        yield from predicting(f"with {name}", options.model, texts, options.rounds)
    yield from bags(options.rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="__label__x text lines")
    parser.add_argument("held_out")
    parser.add_argument("--model", help="a published classifier, such as lid.176.ftz")
    parser.add_argument("--lr", type=float, default=1.0)
    parser.add_argument("--epochs", type=int, default=25)
    parser.add_argument("--rounds", type=int, default=3)
    print(HEADER)
    with tempfile.TemporaryDirectory() as temporary:
        list(duels(parser.parse_args(), temporary))
