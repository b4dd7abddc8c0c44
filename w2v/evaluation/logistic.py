"""Logistic regression for many labels at once, which is how vectors are probed."""

import numpy as np

MOST_ITERATIONS = 300
TOLERANCE = 1e-6


def logistic_scores(features: np.ndarray, targets: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Fit a regression to each column of 0s and 1s in `targets`, and return the log odds for each of the `queries`.

    The penalty is half the squared length of the coefficients, as with scikit-learn's default, C=1.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    centre = features.mean(axis=0, dtype=np.float64)  # the intercepts make up for it, and the fit is quicker
    inputs = np.column_stack([features - centre, np.ones(len(features))])
    shape = inputs.shape[1], targets.shape[1]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(shape)
        scores = inputs @ coefficients
        penalised = coefficients[:-1]
        loss = np.logaddexp(0, scores).sum() - scores[targets].sum() + (penalised**2).sum() / 2
        gradient = inputs.T @ (expit(scores) - targets)
        gradient[:-1] += penalised
        return loss, gradient.ravel()

    options = {"maxiter": MOST_ITERATIONS, "ftol": TOLERANCE}
    fitted = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    coefficients = fitted.x.reshape(shape)
    return (queries - centre) @ coefficients[:-1] + coefficients[-1]
