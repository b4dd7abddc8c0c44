"""What this CPU allows, and how much of it the kernel gets. Needs a C compiler for the two probes."""

import argparse
import ctypes
import os
import subprocess
import tempfile
import time

import numpy as np

import w2v
from w2v import kernels

PROBES = """
#include "simd.h"
float multiply(long n, float x) {
    vec a[12], b = splat(x);
    for (int i = 0; i < 12; i++) a[i] = splat(i);
    while (n--) for (int i = 0; i < 12; i++) a[i] = a[i] * b + b;
    for (int i = 1; i < 12; i++) a[0] += a[i];
    return a[0][0];
}
void touch(vec *rows, long width, const int *order, long n) {
    for (long i = 0; i + 16 < n; i++)
        for (long k = 0; k < width; k++) {
            prefetch(rows + order[i + 16] * width + k);
            rows[order[i] * width + k] += 1;
        }
}
"""
FLAGS = {4: [], 8: ["-mavx2", "-mfma"], 16: ["-mavx512f"]}


def fastest(function, *arguments):
    def once():
        started = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - started

    return min(once() for _ in range(3))


def probe(lanes, width, folder):
    """Multiply-adds of single floats each second, and nanoseconds to update a random row of 10, 60 and 270 MB."""
    command = [os.environ.get("CC", "cc"), "-O3", "-ffp-contract=fast", "-shared", "-fPIC", *FLAGS[lanes], "-xc", "-"]
    subprocess.run([*command, f"-I{w2v.__path__[0]}", "-o", f"{folder}/probes.so"], input=PROBES.encode(), check=True)
    probes, long, waits = ctypes.CDLL(f"{folder}/probes.so"), ctypes.c_long, {}
    peak = 12e8 * lanes / fastest(probes.multiply, long(10**8), ctypes.c_float(0.5))
    for megabytes in 10, 60, 270:
        rows = w2v.kernels.matrices.aligned_zeros(megabytes * 250_000, np.float32)
        order = np.random.default_rng(0).integers(len(rows) // width, size=5_000_000, dtype=np.int32)
        waits[megabytes] = 200 * fastest(
            probes.touch, rows.ctypes, long(width // lanes), order.ctypes, long(len(order))
        )
    return peak, waits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    corpus, lanes = w2v.encode(parser.parse_args().corpus), kernels.build.lanes
    with tempfile.TemporaryDirectory() as folder:
        peak, waits = probe(lanes, -(-100 // lanes) * lanes, folder)
    print(f"One core: {peak / 1e9:.0f} G multiply-adds/s; a random row of {' / '.join(map(str, waits))} MB:", end=" ")
    print(" / ".join(f"{wait:.0f}" for wait in waits.values()), "ns")
    for name, sg in ("Skip-gram", 1), ("CBOW", 0):
        model = w2v.Word2Vec(sg=sg, alpha=0.0275, workers=1)
        model.build_vocab(corpus)
        kept = model.train(corpus, total_words=0, epochs=5)[0]
        # word2vec's own count: a mean window of 6, and three products for each of 6 outputs; CBOW pools and scatters.
        work = 100 * (6 * 6 * 3 if sg else 6 * 3 + 6 * 2)
        each = model.total_train_time / kept
        print(f"{name}: {each * 1e9:.0f} ns a kept word; {work / peak / each:.0%} of the peak")


if __name__ == "__main__":
    main()
