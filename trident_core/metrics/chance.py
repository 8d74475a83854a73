"""Kappa and alpha on tables of codes, with intervals. A negative code is a gap."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trident_core.metrics.figures import Figure, Floats, ratio
from trident_core.metrics.summary import bootstrap, interval_of, one_disagreement

Codes = NDArray[np.int64]
NONE_SHARED = "the raters assessed no post in common"
_NO_VARIETY = "every answer is the same, so chance alone explains the agreement"
MOST_CLUSTERS = 1_000


class Resampler:
    """Draws authors once for many figures. Past a thousand, they are drawn in groups."""

    def __init__(self, authors: Sequence[str]) -> None:
        self._cluster = np.unique(np.array(authors, object), return_inverse=True)[1] % MOST_CLUSTERS
        self._clusters = int(self._cluster.max(initial=0)) + 1
        self._weights = bootstrap(np.eye(self._clusters))
        self._extra = np.random.default_rng(0).exponential(size=(len(self._weights), 1))

    def figure(
        self,
        counts: NDArray[Any],
        measure: Callable[[Floats], Floats],
        one_miss: Callable[[Floats], Floats],
        why: str = "",
    ) -> Figure:
        """`counts` has a row for each post, of zeros if it does not count. Rows add.

        A small sample can lack the rarer disagreements, so the lower end gets about one more.
        """
        posts = int(counts.any(1).sum())
        by_cluster = np.stack([np.bincount(self._cluster, c, self._clusters) for c in counts.T], 1)
        if np.isnan(value := float(measure(total := by_cluster.sum(0)))):
            return Figure(None, posts, why if posts else NONE_SHARED)
        drawn = self._weights @ by_cluster
        low, high = (
            interval_of(measure(drawn + n * self._extra * one_miss(total))) for n in (1, 0)
        )
        return Figure(
            value,
            posts,
            interval=(low[0], high[1]) if low and high and self._clusters > 1 else None,
        )

    def mean(self, values: Floats) -> Figure:
        """Of the values that are not NaN."""
        counts = np.column_stack([np.nan_to_num(values), ~np.isnan(values)])
        return self.figure(
            counts,
            lambda total: ratio(total[..., 0], total[..., 1], np.nan),
            lambda _: np.array([0.0, 1.0]),
        )

    def percent(self, table: Codes) -> Figure:
        """The share of posts with two answers or more on which all are the same."""
        given = table >= 0
        same = table.max(0) == np.where(given, table, table.max(initial=0)).min(0)
        return self.mean(np.where(given.sum(0) > 1, same, np.nan))

    def kappa(self, first: Codes, second: Codes, classes: int, power: int = 0) -> Figure:
        """Cohen's: plain, or weighted by distance to the given power."""
        distance = np.abs(np.subtract.outer(np.arange(classes), np.arange(classes)))
        cells = np.where((first >= 0) & (second >= 0), first * classes + second, -1)

        def measure(total: Floats) -> Floats:
            seen = total.reshape(*total.shape[:-1], classes, classes)
            chance = seen.sum(-1)[..., :, None] * seen.sum(-2)[..., None, :]
            expected = ratio(chance, total.sum(-1)[..., None, None])
            return _beyond_chance(seen, expected, distance**power if power else distance > 0)

        return self.figure(cells[:, None] == np.arange(classes**2), measure, _one_miss, _NO_VARIETY)

    def alpha(self, table: Codes, classes: int, ordinal: bool = True) -> Figure:
        """Krippendorff's, of a raters-by-posts table."""
        votes = np.stack([(table == value).sum(0) for value in range(classes)], 1).astype(float)
        pairs = votes[:, :, None] * (votes[:, None, :] - np.eye(classes))
        pairs = ratio(pairs, votes.sum(1)[:, None, None] - 1)

        def measure(total: Floats) -> Floats:
            seen = total.reshape(*total.shape[:-1], classes, classes)
            totals = seen.sum(-1)
            ranks = np.cumsum(totals, -1) - totals / 2
            cost = (
                (ranks[..., :, None] - ranks[..., None, :]) ** 2 if ordinal else 1 - np.eye(classes)
            )
            expected = ratio(
                totals[..., :, None] * totals[..., None, :], total.sum(-1)[..., None, None] - 1
            )
            return _beyond_chance(seen, expected, cost)

        return self.figure(
            pairs.reshape(len(votes), classes**2),
            measure,
            lambda total: 2 * _one_miss(total),
            _NO_VARIETY,
        )


def _one_miss(total: Floats) -> Floats:
    return one_disagreement(total.reshape(math.isqrt(len(total)), -1)).ravel()


def _beyond_chance(seen: Floats, expected: Floats, cost: NDArray[Any]) -> Floats:
    return 1 - ratio((seen * cost).sum((-2, -1)), (expected * cost).sum((-2, -1)), np.nan)
