# The whole kernel. baseline.pyx, avx2.pyx and avx512.pyx include this file and differ only in compiler flags.

import numpy as np

from w2v.kernels.matrices import aligned_zeros

include "sgd/step.pxi"
include "sgd/rows.pxi"
include "pooling/bags.pxi"
include "sgd/losses.pxi"
include "sgd/tree.pxi"
include "sgd/chunk.pxi"
include "sgd/state.pxi"
include "sgd/subwords.pxi"
include "sgd/windows.pxi"
include "sgd/skipgram.pxi"
include "sgd/cbow.pxi"
include "sgd/text_chunk.pxi"
include "sgd/examples.pxi"
include "sgd/documents.pxi"
include "sgd/worker.pxi"
include "sgd/inference.pxi"
include "pooling/pool.pxi"
include "search/cosines.pxi"
include "search/nearest.pxi"
include "search/centroids.pxi"
include "glove/glove.pxi"

lanes = LANES


def step_once(float[:, ::1] inputs, float[:, ::1] outputs, float[:, ::1] target, float[:, ::1] weight, float rate,
              int n_own, int dim, bint softmax=False):
    """The step alone, for checking its maths. Each of the first `n_own` outputs is ROWS rows. Returns the loss.

    A row is its first `dim` numbers. The rest stand for the next row, and must neither count nor change.
    """
    cdef Py_ssize_t n = target.shape[0], width = inputs.shape[1], i
    cdef vec* shared[MAX_NODES + BLOCK]
    cdef vec* own[MAX_NODES * ROWS]
    cdef quad cells[3][MAX_NODES + BLOCK]
    cdef Tile tile
    shapes = [np.shape(inputs), np.shape(outputs), np.shape(target), np.shape(weight)]
    if (shapes != [(ROWS, width), (n + (ROWS - 1) * n_own, width), (n, ROWS), (n, ROWS)]
            or not 0 <= n_own <= n <= MAX_NODES or n % 2 or width % LANES or not width):
        raise ValueError("these arrays are not a tile")
    memset(&tile, 0, sizeof(tile))
    for i in range(ROWS):
        tile.inputs[i] = <vec*>&inputs[i, 0]
    for i in range(n_own * ROWS):
        own[i] = <vec*>&outputs[i, 0]
    for i in range(n_own, n):
        shared[i] = <vec*>&outputs[i + (ROWS - 1) * n_own, 0]
    tile.outputs, tile.own, tile.gradient = shared, own, cells[0]
    tile.target = <quad*>memcpy(cells[1], &target[0, 0], n * sizeof(quad))
    tile.weight = <quad*>memcpy(cells[2], &weight[0, 0], n * sizeof(quad))
    tile.n_outputs, tile.n_own, tile.width, tile.rate, tile.track_loss = n, n_own, width // LANES, rate, True
    tile.softmax, tile.mask = softmax, tail_mask(dim)
    step(&tile)
    return lane_sum(tile.loss)
