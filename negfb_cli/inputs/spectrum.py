"""The rank, principal components and whitening of a covariance, whatever its channels' units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array, is_diagonal, padded, per_deviation
from negfb_cli.inputs.eigen import descending

# Shares of the largest eigenvalue.
RESOLVED = 1e-13  # Below this, an eigenvalue is lost in the error of the arithmetic.
ACCURATE = 1e-9  # Above this, an ordinary eigendecomposition gives it to seven digits.
GRADED = 1e-5  # Below this share of the largest, an ordinary singular value has under ten digits.
ALIKE = 30  # the ratio of channels' variances within which their units cost no digits that matter

# A component is real if it has more than this many times the variance that rounding gives it.
# Cutting digits off, as a cast to integers does, leaves up to 2.5 times as much as rounding.
ABOVE_ROUNDING = 3.0


class Principal(NamedTuple):
    values: Array
    find_vectors: Callable[[], Array]
    whitening: Array | None = None  # where the vectors would give it too few digits


@dataclass(frozen=True, eq=False)
class Spectrum:
    covariance: Array
    floor: float = RESOLVED  # the least share of the correlations' largest eigenvalue that counts
    rounding: Array | None = None  # the part of the covariance that is rounding error in files

    @property
    def values(self) -> Array:
        """Descending, and exactly zero beyond the rank."""
        return self._components.values

    @cached_property
    def vectors(self) -> Array:
        return self._components.find_vectors()

    @cached_property
    def rank(self) -> int:
        return int(np.count_nonzero(self.values > 0))

    def whitening(self, components: int | None = None) -> Array:
        """The map to uncorrelated channels of unit variance, one for each independent direction.

        It is symmetric, unless the channels are dependent or of vastly different scales. With
        `components`, the new channels are that many of the leading principal components.
        """
        if components is not None:
            return self._principal_whitening[:components]
        least = 0.0 if is_diagonal(self.covariance) else RESOLVED * self.values[0]
        if self.values[-1] > least:
            return np.asarray(self._principal_whitening.T @ self.vectors.T)
        return self._standardized[0]

    @cached_property
    def _principal_whitening(self) -> Array:
        """A row for each principal component that has any variance."""
        if self._components.whitening is not None:
            return self._components.whitening
        kept = self.values > 0
        return np.asarray(self.vectors[:, kept] / np.sqrt(self.values[kept])).T

    @cached_property
    def _components(self) -> Principal:
        if is_diagonal(self.covariance):
            order = np.argsort(-self.covariance.diagonal(), kind="stable")
            return Principal(self.covariance.diagonal()[order], lambda: np.eye(len(order))[order].T)
        values, vectors = descending(self.covariance)
        noise = 0.0 if self.rounding is None else ABOVE_ROUNDING * np.trace(self.rounding)
        if values[-1] > max(noise, values[0] * self._beyond_doubt):
            return Principal(values, vectors)
        whitening, loadings = self._standardized
        rank = len(whitening)
        faintest = 1 / np.vecdot(whitening, whitening).max()
        if min(faintest, values[rank - 1]) > ACCURATE * values[0] > values[rank:].max(initial=0):
            return Principal(padded(values[:rank], len(values)), vectors)
        return _graded(whitening, loadings)

    @property
    def _beyond_doubt(self) -> float:
        """The share of the largest eigenvalue above which the correlations could tell no more."""
        variances = self.covariance.diagonal()
        if variances.max() < ALIKE * variances.min():
            return self.floor * ALIKE
        # Standardizing worsens the condition by at most the number of channels.
        return max(ACCURATE, self.floor * len(variances))

    @cached_property
    def _standardized(self) -> tuple[Array, Array]:
        """Whitening by way of the correlations, in which no channel is faint; and its inverse."""
        gains = per_deviation(self.covariance.diagonal())
        values, find_vectors = descending(self.covariance * np.outer(gains, gains))
        kept = values > self.floor * values[:1]
        roots, vectors = np.sqrt(values[kept]), find_vectors()[:, kept]
        whitening = (vectors / roots).T * gains
        loadings = np.sqrt(np.abs(self.covariance.diagonal()))[:, None] * vectors * roots
        if self.rounding is not None:
            shares, directions = np.linalg.eigh(whitening @ self.rounding @ whitening.T)
            if not (real := ABOVE_ROUNDING * shares < 1).all():
                return directions[:, real].T @ whitening, loadings @ directions[:, real]
        return whitening, loadings


def _graded(whitening: Array, loadings: Array) -> Principal:
    """From the singular values of the loadings, whose range is the root of the eigenvalues'."""
    left, roots, right = np.linalg.svd(loadings)
    if roots[-1] < GRADED * roots[0]:
        # Jacobi's method is far slower, but finds the small values as accurately as the large.
        from scipy.linalg.lapack import dgejsv

        # The options ask for full pivoting, all the left vectors, and no cutting of small values.
        roots, left, right, scaling, *_ = dgejsv(loadings, joba=2, jobu=1, jobv=0, jobr=0, jobp=0)
        roots, right = roots * (scaling[0] / scaling[1]), right.T
    return Principal(padded(roots**2, len(loadings)), lambda: left, right @ whitening)
