"""The few sentences of a post that a slower member reads."""

from collections.abc import Sequence

import numpy as np

from trident_core.domain import cues

TIME_WORTH, DEATH_WORTH, EDGE_WORTH = 0.2, 0.05, 0.05


def digest(parts: Sequence[str], suspicion: Sequence[float], words: int, timed: bool) -> str:
    """The sentences likeliest to hold evidence, in their order, within a budget of words.

    A `timed` digest also takes words of time, the title and the farewell, as training crops do.
    """
    worth = np.array(suspicion)
    if timed:
        worth += [
            TIME_WORTH * bool(cues.TIME.search(part)) + DEATH_WORTH * bool(cues.DEATH.search(part))
            for part in parts
        ]
        worth[[0, -1]] += EDGE_WORTH
    kept: list[int] = []
    for index in np.argsort(worth, kind="stable")[::-1]:
        length = len(parts[index].split())
        if length <= words or not kept:
            kept.append(index)
            words -= length
        elif not timed:
            break
    return " ".join(parts[index] for index in sorted(kept))
