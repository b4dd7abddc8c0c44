# The inner loop of product quantisation.

cdef enum:
    CENTROIDS = 256


cdef inline void nearest_block(const float* points, Py_ssize_t n, const float* centroids, int dim,
                               vec* best) noexcept nogil:
    """For ROWS vectors of points, each distance tagged with its centroid."""
    cdef vec distances[ROWS]
    cdef vec gap
    cdef int centroid, k, r
    for r in range(ROWS):
        best[r] = splat(3e38)
    for centroid in range(CENTROIDS):
        for r in range(ROWS):
            distances[r] = splat(1e-30)  # a tagged 0 would be a denormal number, which some CPUs are slow with
        for k in range(dim):
            for r in range(ROWS):
                gap = (<vec*>(points + k * n))[r] - splat(centroids[centroid * dim + k])
                distances[r] += gap * gap
        for r in range(ROWS):
            best[r] = lesser(tagged(distances[r], centroid), best[r])


def nearest_centroids(const float[:, ::1] points, const float[:, ::1] centroids):
    """The number of the centroid that is nearest to each column of `points`, which come in multiples of 64."""
    cdef Py_ssize_t n = points.shape[1], dim = points.shape[0], block, i
    cdef uint8_t[::1] codes = np.empty(n, np.uint8)
    cdef vec best[ROWS]
    if n % 64 or not dim or centroids.shape[0] != CENTROIDS or centroids.shape[1] != dim:
        raise ValueError("the points and the centroids do not fit")
    with nogil:
        for block in range(n // (ROWS * LANES)):
            if dim == 2:  # the default, which the compiler then keeps in registers
                nearest_block(&points[0, block * ROWS * LANES], n, &centroids[0, 0], 2, best)
            else:
                nearest_block(&points[0, block * ROWS * LANES], n, &centroids[0, 0], dim, best)
            for i in range(ROWS * LANES):
                codes[block * ROWS * LANES + i] = (<uint32_t*>best)[i] & 255
    return np.asarray(codes)
