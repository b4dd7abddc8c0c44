"""The one update, against plain NumPy and finite differences."""

import numpy as np
import pytest

from w2v.kernels.matrices import padded_width


def random_tile(dim, n_own, n=8, scale=1.0):
    rng = np.random.default_rng(dim)
    inputs, outputs = (rng.normal(0, scale / dim**0.25, (rows, dim)) for rows in (4, n + 3 * n_own))
    weight = rng.uniform(0, 3, (n, 4)) * (rng.random((n, 4)) < 0.8)
    rows = np.array([[4 * o + r if o < n_own else o + 3 * n_own for r in range(4)] for o in range(n)])
    return inputs, outputs, rows, weight * rng.choice([0, 0.4, 1], (n, 4)), weight


def loss(inputs, outputs, rows, target, weight):
    scores = (outputs[rows] * inputs).sum(axis=2)
    return (target * np.logaddexp(0, -scores) + (weight - target) * np.logaddexp(0, scores)).sum()


def run_step(build, inputs, outputs, target, weight, rate, n_own, softmax=False):
    dim = inputs.shape[1]
    next_row = ((0, 0), (0, padded_width(dim, build.lanes) - dim))
    padded = [np.pad(matrix, next_row, constant_values=7).astype("f4") for matrix in (inputs, outputs)]
    total = build.step_once(*padded, target.astype("f4"), weight.astype("f4"), rate, n_own, dim, softmax)
    assert all((matrix[:, dim:] == 7).all() for matrix in padded)
    return padded[0][:, :dim] - inputs, padded[1][:, :dim] - outputs, total


@pytest.mark.parametrize(("n_own", "n"), [(0, 2), (1, 2), (0, 6), (1, 6), (2, 6), (5, 6), (0, 8), (5, 8), (8, 8)])
@pytest.mark.parametrize("dim", [1, 7, 16, 32, 64, 100, 300])
def test_step_matches_numpy(build, dim, n_own, n):
    inputs, outputs, rows, target, weight = tile = random_tile(dim, n_own, n)
    gradient = 0.1 * (target - weight / (1 + np.exp(-(outputs[rows] * inputs).sum(axis=2))))[..., None]
    expected = np.zeros_like(outputs)
    np.add.at(expected, rows, gradient * inputs)

    input_change, output_change, total = run_step(build, inputs, outputs, target, weight, 0.1, n_own)

    np.testing.assert_allclose(input_change, (gradient * outputs[rows]).sum(axis=0), atol=5e-5)
    np.testing.assert_allclose(output_change, expected, atol=5e-5)
    assert total == pytest.approx(loss(*tile), rel=1e-4)


@pytest.mark.parametrize("n_own", [0, 3])
def test_step_descends_the_loss_by_finite_differences(build, n_own):
    inputs, outputs, _, target, weight = tile = random_tile(7, n_own)
    changes = run_step(build, inputs, outputs, target, weight, 1.0, n_own)
    for matrix, change in zip((inputs, outputs), changes, strict=False):
        for cell in np.ndindex(matrix.shape):
            matrix[cell] += 1e-5
            above = loss(*tile)
            matrix[cell] -= 2e-5
            assert change[cell] == pytest.approx((loss(*tile) - above) / 2e-5, abs=5e-4)
            matrix[cell] += 1e-5


def test_extreme_scores_still_get_their_gradient(build):
    inputs, outputs, rows, target, weight = tile = random_tile(16, 0, scale=300.0)
    gradient = target - weight * ((outputs[rows] * inputs).sum(axis=2) > 0)

    input_change, _, total = run_step(build, inputs, outputs, target, weight, 0.01, 0)

    np.testing.assert_allclose(input_change, 0.01 * gradient.T @ outputs, rtol=1e-4, atol=1e-3)
    assert total == pytest.approx(loss(*tile), rel=1e-4)


@pytest.mark.parametrize("n_own", [0, 3])
@pytest.mark.parametrize("dim", [7, 100])
def test_a_step_that_would_overshoot_is_shortened_to_polyaks_length(build, dim, n_own):
    inputs, outputs, rows, target, weight = random_tile(dim, n_own, scale=5.0)
    scores = (outputs[rows] * inputs).sum(axis=2)
    errors = target - weight * np.exp(-np.logaddexp(0, -scores))
    input_gradient = (errors[..., None] * outputs[rows]).sum(axis=0)
    output_gradient = np.zeros_like(outputs)
    np.add.at(output_gradient, rows, errors[..., None] * inputs)
    length = np.maximum(-errors * scores, 0).sum() / ((input_gradient**2).sum() + (output_gradient**2).sum())

    input_change, output_change, _ = run_step(build, inputs, outputs, target, weight, 10.0, n_own)

    np.testing.assert_allclose(input_change, length * input_gradient, rtol=0.01, atol=1e-3)
    np.testing.assert_allclose(output_change, length * output_gradient, rtol=0.01, atol=1e-3)


def test_a_rate_of_zero_only_measures(build):
    inputs, outputs, _, target, weight = tile = random_tile(20, 0)
    input_change, output_change, total = run_step(build, inputs, outputs, target, weight, 0.0, 0)
    assert max(np.abs(input_change).max(), np.abs(output_change).max()) < 1e-6
    assert total == pytest.approx(loss(*tile), rel=1e-4)


@pytest.mark.parametrize("scale", [1.0, 8.0])
@pytest.mark.parametrize("dim", [1, 7, 100])
def test_softmax_step_matches_numpy(build, dim, scale):
    inputs, outputs, *_ = random_tile(dim, 0, scale=scale)
    weight = np.outer(np.arange(8) < 7, np.arange(4) < 3).astype(float)
    outputs[7] = 0
    target = weight * np.random.default_rng(0).random((8, 4))
    target /= np.maximum(target.sum(axis=0), 1e-9)
    logs = outputs @ inputs.T - np.logaddexp.reduce((outputs @ inputs.T)[:7])
    gradient = 0.03 * (target - weight * np.exp(np.minimum(logs, 0)))

    input_change, output_change, total = run_step(build, inputs, outputs, target, weight, 0.03, 0, True)

    np.testing.assert_allclose(input_change, gradient.T @ outputs, atol=5e-5 * scale)
    np.testing.assert_allclose(output_change, gradient @ inputs, atol=5e-5 * scale)
    assert total == pytest.approx(-(target * logs).sum(), rel=1e-3)
