"""Compiled code that is the same for every instruction set: asking the CPU, and filling rows at random."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from w2v.kernels._bits cimport mix, random_at
from w2v.kernels._simd cimport has_avx2, has_avx512


def supported_builds():
    """The kernel builds that this CPU can run, slowest first."""
    builds = ["baseline"]
    if has_avx2():
        builds.append("avx2")
    if has_avx512():
        builds.append("avx512")
    return builds


def fill_random(float[:, ::1] rows, const int64_t[::1] numbers, uint64_t seed):
    """Make each row uniform within 1 / dimension, as a function of the seed and its number alone."""
    cdef Py_ssize_t i, k, dim = rows.shape[1]
    cdef float scale = 2.0 ** -31 / max(dim, 1)
    cdef uint64_t key
    if numbers.shape[0] != rows.shape[0]:
        raise ValueError("each row needs one number")
    with nogil:
        for i in range(rows.shape[0]):
            key = random_at(mix(seed), numbers[i])
            for k in range(dim):
                rows[i, k] = <int32_t>(random_at(key, k) >> 32) * scale
