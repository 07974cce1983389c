"""What a network is expected to learn, worked out from its starting kernel.

Every predictor is an offset plus K(x, X) α. They differ in the offset and in the coefficients α.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from descentlab.data.samples import Array
from descentlab.spec.model import Model
from descentlab.spec.refusal import Refusal
from descentlab.tangent.blocks import blocks
from descentlab.tangent.empirical import Differentiable
from descentlab.tangent.infinite import infinite_kernels

CROSS_NUMBERS = 2**22  # of K(x, X), held at once


class Schedule(NamedTuple):
    """Full-batch gradient descent on the quadratic cost, seen after each of `steps`."""

    rate: float
    steps: Array


NO_STEPS = Schedule(0.0, np.empty(0, np.int64))


class Predictions(NamedTuple):
    converged: dict[str, Array]  # rows × outputs, by predictor
    descent: Array  # steps × rows × outputs. Descent has no ridge, as the network has none.


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A kernel of `rows` training rows as K = V diag(λ) Vᵀ, the largest eigenvalue first.

    One factorisation serves every target, ridge and number of steps.
    Eigenvalues that rounding cannot tell from zero are zero, so K⁻¹ is the pseudo-inverse.
    """

    eigenvalues: Array
    eigenvectors: Array
    rows: int

    @classmethod
    def of(cls, kernel: Array, rows: int) -> Self:
        if not np.isfinite(kernel).all():
            raise Refusal(
                "The kernel is too large for float64. Standardise the data, or use fewer layers "
                "or smaller starting weights.",
                "model",
            )
        eigenvalues, eigenvectors = np.linalg.eigh(kernel)
        noise = eigenvalues[-1] * (len(kernel) * np.finfo(float).eps)
        eigenvalues = np.where(eigenvalues > noise, eigenvalues, 0)
        return cls(eigenvalues[::-1], np.ascontiguousarray(eigenvectors[:, ::-1]), rows)

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.eigenvalues))

    @property
    def condition(self) -> float:
        """The largest eigenvalue over the smallest that counts."""
        return float(self.eigenvalues[0] / self.eigenvalues[self.rank - 1]) if self.rank else np.inf

    @property
    def unit_rate(self) -> float:
        """n/λmax, the rate that learns the first eigen-direction in one step. Twice it diverges."""
        return float(self.rows / self.eigenvalues[0]) if self.rank else 1.0

    def learnt(self, rate: float, steps: Array) -> Array:
        """1 − (1 − ηλ/n)ᵗ, the share of each direction's error gone: directions × steps."""
        per_step = rate * self.eigenvalues[:, None] / self.rows
        # Written with logarithms where a share is too small to survive subtraction from 1.
        slow = -np.expm1(steps * np.log1p(-np.minimum(per_step, 0.5)))
        with np.errstate(over="ignore"):
            return np.where(per_step < 0.5, slow, 1 - (1 - per_step) ** steps)

    def gains(self, ridge: float = 0) -> Array:
        """1/(λ + ridge) for each direction, as a column. No kernel can fit a direction of λ = 0."""
        counts = self.eigenvalues > 0
        gains = np.divide(1, self.eigenvalues + ridge, out=np.zeros(len(counts)), where=counts)
        return np.asarray(gains[:, None])

    def solve(self, residual: Array, ridge: float = 0) -> Array:
        """The coefficients (K + ridge I)⁻¹ r, a column for each column of r."""
        return np.asarray(self.eigenvectors @ (self.gains(ridge) * self.project(residual)))

    def descend(self, residual: Array, rate: float, steps: Array) -> Array:
        """The coefficients K⁻¹(I − (I − ηK/n)ᵗ) r: steps × the shape of r."""
        with np.errstate(over="ignore", invalid="ignore"):
            gains = self.gains() * self.learnt(rate, steps)
            weighted = gains[:, :, None] * self.project(residual)[:, None]
            coefficients = self.eigenvectors @ weighted.reshape(len(residual), -1)
        return np.asarray(coefficients).reshape(weighted.shape).swapaxes(0, 1)

    def project(self, residual: Array) -> Array:
        """Each column's component along each eigen-direction."""
        return np.asarray(self.eigenvectors.T @ residual)


def carry_on() -> None:
    """The heartbeat of a caller that never cancels."""


class Linearisation:
    """f₀(x) + ∇f(x)·(w − w₀), fitted to the targets `y` (rows × outputs) at `x`."""

    def __init__(
        self, start: Differentiable, x: Array, y: Array, heartbeat: Callable[[], None] = carry_on
    ) -> None:
        self.start, self.x, self.y, self._heartbeat = start, x, y, heartbeat
        self.kernel = start.kernel(x)
        heartbeat()
        self.spectrum = Spectrum.of(self.kernel, len(x))
        self._offsets = self._offsets_at(x)

    def _offsets_at(self, x: Array) -> tuple[Array, Array]:
        """f₀, and c = f₀ − ∇f·w₀, which is what the linearisation gives at w = 0."""
        f0 = self.start.logits(x)
        return f0, f0 - self.start.along_weights(x)

    def predict(self, x: Array, ridge: float = 0, schedule: Schedule = NO_STEPS) -> Predictions:
        f0, c = self._offsets
        residuals = np.column_stack([(self.y - offset).ravel() for offset in (f0, c, 0)])
        descent = self.spectrum.descend(residuals[:, :1], *schedule)[:, :, 0].T
        coefficients = np.hstack([self.spectrum.solve(residuals, ridge), descent])
        fits = np.empty((coefficients.shape[1], len(x), self.y.shape[1]))
        for block in blocks(len(x), CROSS_NUMBERS // (self.y.size * self.y.shape[1])):
            self._heartbeat()
            if x is self.x:
                cross = self.kernel.reshape(len(x), -1)[block].reshape(-1, self.y.size)
            else:
                cross = self.start.kernel(x[block], self.x)
            with np.errstate(over="ignore", invalid="ignore"):
                fits[:, block] = (cross @ coefficients).T.reshape(fits[:, block].shape)
        if x is not self.x:
            f0, c = self._offsets_at(x)
        converged = {
            "linearized": f0 + fits[0],
            "min_norm": c + fits[1],
            "uncorrected": c + fits[2],
        }
        return Predictions(converged, f0 + fits[3:])


class InfiniteLimit:
    """The mean over all infinitely wide networks of this model, each trained on `x` and `y`."""

    def __init__(
        self, model: Model, x: Array, y: Array, heartbeat: Callable[[], None] = carry_on
    ) -> None:
        self.model, self.x, self.y, self._heartbeat = model, x, y, heartbeat
        self.kernels = infinite_kernels(model, x)
        heartbeat()
        self.spectrum = Spectrum.of(self.kernels.ntk, len(x))

    def predict(self, x: Array, ridge: float = 0, schedule: Schedule = NO_STEPS) -> Predictions:
        converged = self.spectrum.solve(self.y, ridge)
        coefficients = np.concatenate([[converged], self.spectrum.descend(self.y, *schedule)])
        fits = np.empty((len(coefficients), len(x), self.y.shape[1]))
        for block in blocks(len(x), CROSS_NUMBERS // len(self.x)):
            self._heartbeat()
            if x is self.x:
                cross = self.kernels.ntk[block]
            else:
                cross = infinite_kernels(self.model, x[block], self.x).ntk
            with np.errstate(over="ignore", invalid="ignore"):
                fits[:, block] = cross @ coefficients
        return Predictions({"infinite": fits[0]}, fits[1:])

    def spread(self, x: Array, schedule: Schedule) -> Array:
        """The standard deviation of an output over those networks: steps × rows.

        Each is f₀(x) + A (y − f₀(X)), with A the same for all and f₀ Gaussian with covariance Σ.
        """
        basis, cross = self.spectrum.eigenvectors, infinite_kernels(self.model, x, self.x)
        own = infinite_kernels(self.model, x).nngp.diagonal()
        ntk, nngp = cross.ntk @ basis, cross.nngp @ basis
        among = basis.T @ self.kernels.nngp @ basis
        variances = []
        with np.errstate(over="ignore", invalid="ignore"):
            for gains in (self.spectrum.gains() * self.spectrum.learnt(*schedule)).T:
                self._heartbeat()
                a = ntk * gains
                variances.append(own + (a * (a @ among - 2 * nngp)).sum(axis=1))
            return np.asarray(np.sqrt(np.maximum(variances, 0)))
