"""Which posts would teach a site's own labels most."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from trident_core.adapting.fitting import Fitter
from trident_core.adapting.targets import Target
from trident_core.decision.heads import Head
from trident_core.decision.levels import Floats, softmax

OFFERED = 20


def worth_of(fitter: Fitter, target: Target, head: Head | None, vectors: Floats) -> Floats:
    """Most for an unusual post that the head is unsure of. With no head, for a likely example."""
    if head is None:
        return fitter.unusualness(vectors) if target.values else fitter.likeness(target, vectors)
    logits = head.learnt(vectors)
    chances = softmax(logits if target.values else np.pad(logits, ((0, 0), (1, 0))))
    return np.asarray((1 - (chances**2).sum(1)) * fitter.unusualness(vectors))


def choose_posts(
    fitter: Fitter,
    targets: Sequence[Target],
    heads: Mapping[str, Head],
    vectors: Floats,
    count: int = OFFERED,
) -> list[int]:
    """Rows of `vectors`. The labels pick in turn, so that a rare one gets its share."""
    if not (targets and len(vectors)):
        return []
    worths = (worth_of(fitter, each, heads.get(each.name), vectors) for each in targets)
    turns = cycle([iter(np.argsort(-worth).tolist()) for worth in worths])
    chosen: list[int] = []
    while len(chosen) < min(count, len(vectors)):
        chosen.append(next(row for row in next(turns) if row not in chosen))
    return chosen
