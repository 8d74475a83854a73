"""From members' level scores to one calibrated distribution, and to a level."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from trident_core.decision.policy import Policy
from trident_core.domain.codebook import Level

Floats = NDArray[np.float64]


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 * (1 + np.tanh(logits / 2)))


def most_severe(by_window: Floats) -> Floats:
    """A post reaches a level or timing if any window does, so calm pages dilute no line."""
    at_least = np.cumsum(by_window[:, ::-1], axis=1)[:, ::-1].max(0)
    return np.asarray(at_least - np.append(at_least[1:], 0.0))


def blend(members: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return np.asarray(np.average([members[name] for name in weights], 0, list(weights.values())))


def calibrated(blended: Floats, temperature: float, bias: tuple[float, ...]) -> Floats:
    return softmax(np.log(np.maximum(blended, 1e-9)) / temperature + np.array(bias))


def cheapest_level(chances: Floats, policy: Policy) -> Level:
    """The level of least expected cost. With a miss cost of 1, the likeliest one."""
    worth = chances.copy()
    worth[Level.INDICATOR] -= (policy.miss_cost - 1) * chances[Level.BEHAVIOR :].sum()
    return Level(int(worth.argmax()))
