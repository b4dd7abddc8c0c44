"""The one update, against plain NumPy and finite differences."""

from dataclasses import dataclass

import numpy as np
import pytest

from w2v.kernels.matrices import padded_width

N_INPUTS = 4
PADDING = 7  # stands for the next row, which a step must leave alone


@dataclass
class Tile:
    """Four inputs, each scored against an output row in each slot.

    In the first `n_own` slots each input has an output row of its own. In the others all four use the same row.
    `rows`, `target` and `weight` have the shape (slots, inputs).
    """

    inputs: np.ndarray
    outputs: np.ndarray
    rows: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    n_own: int

    def scores(self):
        return (self.outputs[self.rows] * self.inputs).sum(axis=2)

    def errors(self):
        probabilities = np.exp(-np.logaddexp(0, -self.scores()))
        return self.target - self.weight * probabilities

    def loss(self):
        scores = self.scores()
        of_positives = self.target * np.logaddexp(0, -scores)
        of_negatives = (self.weight - self.target) * np.logaddexp(0, scores)
        return (of_positives + of_negatives).sum()

    def descent(self):
        """The negative gradient of the loss, for the inputs and for the outputs."""
        errors = self.errors()[..., None]
        of_inputs = (errors * self.outputs[self.rows]).sum(axis=0)
        of_outputs = np.zeros_like(self.outputs)
        np.add.at(of_outputs, self.rows, errors * self.inputs)
        return of_inputs, of_outputs


def random_tile(dim, n_own, n_slots=8, scale=1.0):
    own_rows = np.arange(n_own * N_INPUTS).reshape(n_own, N_INPUTS)
    shared_rows = own_rows.size + np.arange(n_slots - n_own)
    rows = np.vstack([own_rows, np.tile(shared_rows[:, None], N_INPUTS)])

    rng = np.random.default_rng(dim)
    deviation = scale / dim**0.25
    inputs = rng.normal(0, deviation, (N_INPUTS, dim))
    outputs = rng.normal(0, deviation, (own_rows.size + shared_rows.size, dim))
    weight = rng.uniform(0, 3, rows.shape)
    is_unused = rng.random(rows.shape) >= 0.8
    weight[is_unused] = 0
    target = weight * rng.choice([0, 0.4, 1], rows.shape)
    return Tile(inputs, outputs, rows, target, weight, n_own)


def padded(matrix, width):
    result = np.full((len(matrix), width), PADDING, np.float32)
    result[:, : matrix.shape[1]] = matrix
    return result


def run_step(build, tile, rate, softmax=False):
    """The kernel's change to the inputs, its change to the outputs, and the loss that it reports."""
    dim = tile.inputs.shape[1]
    width = padded_width(dim, build.lanes)
    inputs = padded(tile.inputs, width)
    outputs = padded(tile.outputs, width)
    target = tile.target.astype(np.float32)
    weight = tile.weight.astype(np.float32)

    loss = build.step_once(inputs, outputs, target, weight, rate, tile.n_own, dim, softmax)

    assert (inputs[:, dim:] == PADDING).all()
    assert (outputs[:, dim:] == PADDING).all()
    input_change = inputs[:, :dim] - tile.inputs
    output_change = outputs[:, :dim] - tile.outputs
    return input_change, output_change, loss


def finite_differences(tile, matrix, step=1e-5):
    """The gradient of the tile's loss for one of its matrices."""
    gradient = np.empty_like(matrix)
    for cell in np.ndindex(matrix.shape):
        value = matrix[cell]
        matrix[cell] = value + step
        above = tile.loss()
        matrix[cell] = value - step
        below = tile.loss()
        matrix[cell] = value
        gradient[cell] = (above - below) / (2 * step)
    return gradient


@pytest.mark.parametrize(("n_own", "n_slots"), [(0, 2), (1, 2), (0, 6), (1, 6), (2, 6), (5, 6), (0, 8), (5, 8), (8, 8)])
@pytest.mark.parametrize("dim", [1, 7, 16, 32, 64, 100, 300])
def test_step_matches_numpy(build, dim, n_own, n_slots):
    rate = 0.1
    tile = random_tile(dim, n_own, n_slots)
    input_descent, output_descent = tile.descent()

    input_change, output_change, loss = run_step(build, tile, rate)

    np.testing.assert_allclose(input_change, rate * input_descent, atol=5e-5)
    np.testing.assert_allclose(output_change, rate * output_descent, atol=5e-5)
    assert loss == pytest.approx(tile.loss(), rel=1e-4)


@pytest.mark.parametrize("n_own", [0, 3])
def test_step_descends_the_loss_by_finite_differences(build, n_own):
    tile = random_tile(7, n_own)
    input_change, output_change, _ = run_step(build, tile, rate=1.0)
    assert input_change == pytest.approx(-finite_differences(tile, tile.inputs), abs=5e-4)
    assert output_change == pytest.approx(-finite_differences(tile, tile.outputs), abs=5e-4)


def test_extreme_scores_still_get_their_gradient(build):
    rate = 0.01
    tile = random_tile(16, n_own=0, scale=300.0)
    input_descent, _ = tile.descent()

    input_change, _, loss = run_step(build, tile, rate)

    np.testing.assert_allclose(input_change, rate * input_descent, rtol=1e-4, atol=1e-3)
    assert loss == pytest.approx(tile.loss(), rel=1e-4)


@pytest.mark.parametrize("n_own", [0, 3])
@pytest.mark.parametrize("dim", [7, 100])
def test_a_step_that_would_overshoot_is_shortened_to_polyaks_length(build, dim, n_own):
    tile = random_tile(dim, n_own, scale=5.0)
    input_descent, output_descent = tile.descent()
    loss_to_remove = np.maximum(-tile.errors() * tile.scores(), 0).sum()
    squared_gradient = (input_descent**2).sum() + (output_descent**2).sum()
    length = loss_to_remove / squared_gradient

    input_change, output_change, _ = run_step(build, tile, rate=10.0)

    np.testing.assert_allclose(input_change, length * input_descent, rtol=0.01, atol=1e-3)
    np.testing.assert_allclose(output_change, length * output_descent, rtol=0.01, atol=1e-3)


def test_a_rate_of_zero_only_measures(build):
    tile = random_tile(20, n_own=0)
    input_change, output_change, loss = run_step(build, tile, rate=0.0)
    assert np.abs(input_change).max() < 1e-6
    assert np.abs(output_change).max() < 1e-6
    assert loss == pytest.approx(tile.loss(), rel=1e-4)


@pytest.mark.parametrize("scale", [1.0, 8.0])
@pytest.mark.parametrize("dim", [1, 7, 100])
def test_softmax_step_matches_numpy(build, dim, scale):
    rate = 0.03
    n_labels = 7  # one slot and one input stay unused
    n_examples = 3
    tile = random_tile(dim, n_own=0, scale=scale)
    tile.outputs[n_labels:] = 0
    tile.weight[:] = 0
    tile.weight[:n_labels, :n_examples] = 1
    tile.target = tile.weight * np.random.default_rng(0).random(tile.weight.shape)
    tile.target[:, :n_examples] /= tile.target[:, :n_examples].sum(axis=0)
    scores = tile.scores()
    log_probabilities = scores - np.logaddexp.reduce(scores[:n_labels])
    probabilities = np.exp(np.minimum(log_probabilities, 0))  # the unused slot could overflow
    errors = tile.target - tile.weight * probabilities

    input_change, output_change, loss = run_step(build, tile, rate, softmax=True)

    np.testing.assert_allclose(input_change, rate * errors.T @ tile.outputs, atol=5e-5 * scale)
    np.testing.assert_allclose(output_change, rate * errors @ tile.inputs, atol=5e-5 * scale)
    assert loss == pytest.approx(-(tile.target * log_probabilities).sum(), rel=1e-3)
