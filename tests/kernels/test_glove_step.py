"""GloVe's update in each build, against AdaGrad in NumPy."""

import numpy as np
import pytest

from w2v.counts.glove import CELL
from w2v.kernels.matrices import padded_width

N_WORDS = 5
N_CELLS = 40
X_MAX = 10
POWER = 0.75
RATE = 0.05


def random_problem(dim, width):
    """Cells, and both sides' rows and biases. Each row or bias is followed by its sums of squared gradients."""
    rng = np.random.default_rng(0)
    rows = np.zeros((2, N_WORDS, 2 * width), np.float32)
    rows[:, :, :dim] = rng.normal(0, 0.3, (2, N_WORDS, dim))
    rows[:, :, width:] = rng.uniform(1, 3, (2, N_WORDS, width))
    biases = rng.uniform(1, 2, (2, N_WORDS, 2)).astype(np.float32)
    cells = np.empty(N_CELLS, CELL)
    cells["row"] = rng.integers(N_WORDS, size=N_CELLS)
    cells["column"] = rng.integers(N_WORDS, size=N_CELLS)
    cells["log_count"] = np.log(rng.uniform(0.1, 30, N_CELLS))
    return cells, rows, biases


def adagrad_step(values_and_squares, gradient):
    values, squares = np.split(values_and_squares, 2)
    values -= gradient / np.sqrt(squares)
    squares += gradient**2


def fit_in_numpy(cells, rows, biases, width):
    loss = 0
    for word, context, log_count in cells.tolist():
        word_vector = rows[0, word, :width].copy()
        context_vector = rows[1, context, :width].copy()
        weight = min(np.exp(log_count) / X_MAX, 1) ** POWER
        prediction = word_vector @ context_vector + biases[0, word, 0] + biases[1, context, 0]
        error = prediction - log_count
        loss += weight * error**2 / 2
        adagrad_step(rows[0, word], RATE * weight * error * context_vector)
        adagrad_step(rows[1, context], RATE * weight * error * word_vector)
        adagrad_step(biases[0, word], weight * error)
        adagrad_step(biases[1, context], weight * error)
    return loss


@pytest.mark.parametrize("dim", [1, 7, 100])
def test_gloves_step_is_adagrad(build, dim):
    width = padded_width(dim, build.lanes)
    cells, rows, biases = random_problem(dim, width)
    expected_rows = rows.astype(float)
    expected_biases = biases.astype(float)
    expected_loss = fit_in_numpy(cells, expected_rows, expected_biases, width)

    loss = build.fit_cells(cells, rows, biases, np.log(X_MAX), POWER, RATE)

    assert loss == pytest.approx(expected_loss, rel=2e-3)
    np.testing.assert_allclose(rows, expected_rows, atol=2e-3)
    np.testing.assert_allclose(biases, expected_biases, atol=5e-3, rtol=5e-3)


def test_a_cell_outside_the_matrix_is_refused(build):
    cells, rows, biases = random_problem(1, build.lanes)
    cells["row"][7] = N_WORDS
    with pytest.raises(IndexError):
        build.fit_cells(cells, rows, biases, np.log(X_MAX), POWER, RATE)
