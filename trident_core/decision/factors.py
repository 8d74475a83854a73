"""The factor pool: rescale each member, average in log-odds, cut at fitted thresholds."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from trident_core.decision.levels import Floats
from trident_core.decision.policy import Rescaling

SHRINKAGE_POSITIVES = 60
_CANDIDATES = np.linspace(-6, 6, 121)


def pooled(members: Mapping[str, Floats], pool: Mapping[str, Rescaling]) -> Floats:
    mapped = [members[name] * np.array(to.scale) + np.array(to.shift) for name, to in pool.items()]
    return np.asarray(np.mean(mapped, axis=0))


def fit_rescaling(deployed: Floats, out_of_fold: Floats) -> Rescaling:
    """Gives deployed scores the mean and spread of those that the thresholds were fitted on."""
    spread = deployed.std(0)
    scale = np.divide(out_of_fold.std(0), spread, out=np.ones_like(spread), where=spread > 1e-6)
    shift = out_of_fold.mean(0) - scale * deployed.mean(0)
    return Rescaling(tuple(scale.tolist()), tuple(shift.tolist()))


def fit_thresholds(logits: Floats, gold: NDArray[np.bool_], shrunk: bool) -> tuple[float, ...]:
    """The cuts that maximise F1. `shrunk` pulls rare factors towards the best common cut."""
    called = logits[None] >= _CANDIDATES[:, None, None]
    positives = gold.sum(0)
    f1 = 2 * (called & gold).sum(1) / np.maximum(called.sum(1) + positives, 1)
    # Smoothing prefers the middle of a plateau to a lucky spike.
    kernel = np.exp(-0.5 * (np.subtract.outer(_CANDIDATES, _CANDIDATES) / 0.25) ** 2)
    smooth = kernel @ f1 / kernel.sum(1, keepdims=True)
    common, own = _CANDIDATES[smooth.mean(1).argmax()], _CANDIDATES[smooth.argmax(0)]
    trust = positives / (positives + SHRINKAGE_POSITIVES) if shrunk else positives > 0
    return tuple(np.round(trust * own + (1 - trust) * common, 3).tolist())
