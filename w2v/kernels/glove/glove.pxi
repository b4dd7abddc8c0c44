# GloVe (Pennington et al. 2014): weighted least squares on the logarithms of counts, by AdaGrad.

cdef enum:
    CELLS_AHEAD = 6

cdef packed struct Cell:
    int32_t row, column
    float log_count


cdef inline float fit_cell(vec* word, vec* context, float* word_bias, float* context_bias, float log_count,
                           float weight, float rate, int width) noexcept nogil:
    """A row or a bias is followed by the sums of its squared steps. Returns the weighted, squared error."""
    cdef vec dot = splat(0), scale, a, b
    cdef int k
    for k in range(width):
        dot += word[k] * context[k]
    cdef float error = lane_sum(dot) + word_bias[0] + context_bias[0] - log_count
    cdef float gradient = min(max(weight * error, -100), 100)
    scale = splat(rate * gradient)
    for k in range(width):
        a, b = scale * context[k], scale * word[k]
        word[k] -= a * inverse_root(word[width + k])
        context[k] -= b * inverse_root(context[width + k])
        word[width + k] += a * a
        context[width + k] += b * b
    word_bias[0] -= gradient / sqrtf(word_bias[1])
    context_bias[0] -= gradient / sqrtf(context_bias[1])
    word_bias[1] += gradient * gradient
    context_bias[1] += gradient * gradient
    return weight * error * error


def fit_cells(const Cell[::1] cells, float[:, :, ::1] rows, float[:, :, ::1] biases, float log_most, float power,
              float rate):
    """One step for each cell. rows[0] are the words' and rows[1] the contexts'. Returns the loss."""
    cdef Py_ssize_t i, n = rows.shape[1], size = cells.shape[0]
    cdef int width = rows.shape[2] // (2 * LANES)
    cdef Cell cell, ahead
    cdef double loss = 0
    cdef vec weight
    if rows.shape[0] != 2 or np.shape(biases) != (2, n, 2) or rows.shape[2] != 2 * LANES * width or not n * width:
        raise ValueError("the rows and the biases do not fit")
    with nogil:
        for i in range(size):
            cell, ahead = cells[i], cells[min(i + CELLS_AHEAD, size - 1)]
            if max(<uint32_t>cell.row, <uint32_t>cell.column, <uint32_t>ahead.row, <uint32_t>ahead.column) >= n:
                with gil:
                    raise IndexError("a cell lies outside the matrix")
            if ahead.row != cells[min(i + CELLS_AHEAD - 1, size - 1)].row:
                fetch(<vec*>&rows[0, ahead.row, 0], 2 * width)
            fetch(<vec*>&rows[1, ahead.column, 0], 2 * width)
            weight = exp_of_minus(splat(power * max(log_most - cell.log_count, 0)))
            loss += fit_cell(<vec*>&rows[0, cell.row, 0], <vec*>&rows[1, cell.column, 0], &biases[0, cell.row, 0],
                             &biases[1, cell.column, 0], cell.log_count, (<float*>&weight)[0], rate, width)
    return loss / 2
