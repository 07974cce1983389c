"""Kernel regression: one factorisation serves every target, ridge and number of steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from descentlab.data.samples import Array
from descentlab.spec.refusal import Refusal


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A kernel of `rows` training rows as K = V diag(λ) Vᵀ, the largest eigenvalue first.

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
