"""What this CPU allows, and how much of it the kernel gets. Needs a C compiler for the two probes."""

import argparse
import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from timing import USUAL_ROUNDS, timed

import w2v
from w2v import kernels
from w2v.kernels.matrices import aligned_zeros, padded_width

PROBES = """
#include "simd.h"

/* Independent chains of multiply-adds, enough of them to hide the latency of each. */
float multiply(long n_steps, float x) {
    vec chains[CHAINS];
    vec factor = splat(x);
    for (int chain = 0; chain < CHAINS; chain++)
        chains[chain] = splat(chain);
    for (long step = 0; step < n_steps; step++)
        for (int chain = 0; chain < CHAINS; chain++)
            chains[chain] = chains[chain] * factor + factor;
    for (int chain = 1; chain < CHAINS; chain++)
        chains[0] += chains[chain];
    return chains[0][0];
}

/* Add to rows in the given order, fetching each some rows before it is needed. */
void update(vec *rows, long width, const int *order, long n_updates) {
    const long ahead = 16;
    for (long i = 0; i + ahead < n_updates; i++)
        for (long column = 0; column < width; column++) {
            prefetch(rows + order[i + ahead] * width + column);
            rows[order[i] * width + column] += 1;
        }
}
"""
COMPILER_FLAGS_OF_LANES = {4: [], 8: ["-mavx2", "-mfma"], 16: ["-mavx512f"]}
CHAINS = 12
MULTIPLY_STEPS = 10**8
ROW_UPDATES = 5_000_000
TABLE_MEGABYTES = (10, 60, 270)

DIM = 100
EPOCHS = 5
# word2vec's own arithmetic, in passes over a row: each output takes three, and CBOW pools and scatters its window.
MEAN_WINDOW = 6
OUTPUTS = 6
SKIPGRAM_PASSES = MEAN_WINDOW * OUTPUTS * 3
CBOW_PASSES = OUTPUTS * 3 + MEAN_WINDOW * 2


def compile_probes(lanes: int, folder: Path) -> ctypes.CDLL:
    """Compile the probes for vectors of so many floats, with the kernel's own header, and load them."""
    library = str(folder / "probes.so")
    command = [os.environ.get("CC", "cc"), "-O3", "-ffp-contract=fast", "-shared", "-fPIC"]
    command += COMPILER_FLAGS_OF_LANES[lanes]
    command += [f"-DCHAINS={CHAINS}", f"-I{Path(kernels.__file__).parent}", "-o", library, "-xc", "-"]
    subprocess.run(command, input=PROBES, text=True, check=True)
    return ctypes.CDLL(library)


def shortest_seconds(function: Callable[[], object]) -> float:
    """Return the time of the quickest of a few calls."""
    runs = [timed(function) for _ in range(USUAL_ROUNDS)]
    return min(seconds for seconds, _ in runs)


def multiply_adds_a_second(probes: ctypes.CDLL, lanes: int) -> float:
    """Measure one core's peak, counting single floats."""
    seconds = shortest_seconds(partial(probes.multiply, ctypes.c_long(MULTIPLY_STEPS), ctypes.c_float(0.5)))
    return MULTIPLY_STEPS * CHAINS * lanes / seconds


def nanoseconds_an_update(probes: ctypes.CDLL, lanes: int, megabytes: int) -> float:
    """Measure how long it takes to update a random row in a table of the given size."""
    width = padded_width(DIM, lanes)
    table = aligned_zeros(megabytes * 10**6 // 4, np.float32)
    order = np.random.default_rng(0).integers(len(table) // width, size=ROW_UPDATES, dtype=np.int32)
    update = partial(
        probes.update, table.ctypes, ctypes.c_long(width // lanes), order.ctypes, ctypes.c_long(len(order))
    )
    return 1e9 * shortest_seconds(update) / ROW_UPDATES


def seconds_a_kept_word(corpus: w2v.EncodedCorpus, sg: int) -> float:
    """Train on one thread, and return the time for each word that subsampling keeps."""
    model = w2v.Word2Vec(sg=sg, vector_size=DIM, alpha=0.0275, workers=1)
    model.build_vocab(corpus)
    kept_words, _ = model.train(corpus, total_words=0, epochs=EPOCHS)
    return model.total_train_time / kept_words


def main() -> None:
    """Print the CPU's limits, and the fraction of its peak that each model reaches."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence on each line")
    corpus = w2v.encode(parser.parse_args().corpus)

    lanes = kernels.build.lanes
    with tempfile.TemporaryDirectory() as folder:
        probes = compile_probes(lanes, Path(folder))
        peak = multiply_adds_a_second(probes, lanes)
        print(f"One core: {peak / 1e9:.0f} G multiply-adds/s")
        for megabytes in TABLE_MEGABYTES:
            print(f"A random row of {megabytes} MB: {nanoseconds_an_update(probes, lanes, megabytes):.0f} ns")

    for name, sg, passes in [("Skip-gram", 1, SKIPGRAM_PASSES), ("CBOW", 0, CBOW_PASSES)]:
        seconds = seconds_a_kept_word(corpus, sg)
        seconds_at_the_peak = DIM * passes / peak
        print(f"{name}: {seconds * 1e9:.0f} ns a kept word; {seconds_at_the_peak / seconds:.0%} of the peak")


if __name__ == "__main__":
    main()
