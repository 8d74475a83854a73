"""The arithmetic of a head: ridge regression, then a calibration of its held-out scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trident_core.decision.heads import vector_parts
from trident_core.decision.levels import Floats, softmax

Integers = NDArray[np.int64]
PENALTY = 6.0  # on vectors whose mean squared length is 1
LARGEST_GROUP = 100  # a busier author is held out in parts, to bound the work
NEWTON_STEPS = 30


def unit_scale(vectors: Floats) -> Floats:
    """Evens out the columns, and gives a vector's three parts an equal say."""
    parts = vector_parts(vectors.var(0))
    return np.concatenate([(3 * len(v) * (v + 0.1 * v.mean() + 1e-6)) ** -0.5 for v in parts])


class Ridge:
    """One set of posts, solved once for any number of labels."""

    def __init__(self, vectors: Floats, weights: Floats, groups: Sequence[str]) -> None:
        self._weights = weights
        self.centre = np.average(vectors, 0, weights)
        self._x = x = vectors - self.centre
        weighted = x.T * weights
        if len(x) < x.shape[1]:
            self._solved = weighted @ np.linalg.inv(x @ weighted + PENALTY * np.eye(len(x)))
        else:
            self._solved = np.linalg.solve(weighted @ x + PENALTY * np.eye(x.shape[1]), weighted)
        rows_of: dict[str, list[int]] = {}
        for row, group in enumerate(groups):
            rows_of.setdefault(group, []).append(row)
        held = (
            rows[start : start + LARGEST_GROUP]
            for rows in rows_of.values()
            for start in range(0, len(rows), LARGEST_GROUP)
        )
        # Each turns a group's errors into what they would be had it been left out.
        self._leaving = [
            (rows, np.linalg.inv(np.eye(len(rows)) - x[rows] @ self._solved[:, rows]))
            for rows in held
        ]

    def fit(self, wanted: Floats, prior: Floats | None) -> tuple[Floats, Floats]:
        """Weights pulled towards `prior`, and each post's score with its author left out."""
        wanted = wanted - np.average(wanted, 0, self._weights)
        if prior is None:
            prior = np.zeros((self._x.shape[1], wanted.shape[1]))
        weights = prior + self._solved @ (wanted - self._x @ prior)
        errors = wanted - self._x @ weights
        for rows, leaving in self._leaving:
            errors[rows] = leaving @ errors[rows]
        return weights, wanted - errors


def fit_softmax(
    terms: Floats, answers: Integers, weights: Floats, prior: Floats, pull: Floats
) -> Floats:
    """The few numbers that weigh `terms` (by post, answer and term), each pulled to its prior."""
    posts = np.arange(len(answers))

    def loss(values: Floats) -> float:
        surprise = -np.log(softmax(terms @ values)[posts, answers] + 1e-12)
        return float(surprise @ weights + pull @ (values - prior) ** 2 / 2)

    values = prior
    for _ in range(NEWTON_STEPS):
        chances = softmax(terms @ values)
        centred = terms - np.einsum("na,nat->nt", chances, terms)[:, None]
        slope = pull * (values - prior) - weights @ centred[posts, answers]
        spread = (centred * np.sqrt(chances * weights[:, None])[..., None]).reshape(-1, len(prior))
        step = np.linalg.solve(spread.T @ spread + np.diag(pull), slope)
        before = loss(values)
        while loss(values - step) > before + 1e-9:
            step /= 2
        values = values - step
        if np.abs(step).max() < 1e-3:
            break
    return values


def best_cut(logits: Floats, present: Floats) -> float:
    """The cut with the best F1. `present` may hold chances, which smooths a small sample."""
    order = np.argsort(-logits)
    f1 = np.cumsum(present[order]) / (np.arange(1, len(order) + 1) + present.sum())
    last = int(f1.argmax())
    return float(logits[order[last : last + 2]].mean())
