"""How often the 95% intervals hold the truth: python benchmarks/intervals.py GOLD PRED

Samples are drawn with replacement from the shared posts, whose own figures are the truth.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from trident_core.exchange.inputs import Input
from trident_core.metrics.chance import Resampler
from trident_core.metrics.figures import Figure
from trident_core.metrics.summary import SCORE_TITLES, summarise
from trident_core.metrics.tally import Answer, Answers, Tally

TRIALS = 300


def figures(gold: Answers, given: Answers) -> dict[str, Figure]:
    tally = Tally(gold, given)
    found = {SCORE_TITLES[name]: each for name, each in summarise(tally).scores.items()}
    levels, draws = np.stack([tally.level.reference, tally.level.other]), Resampler(tally.ids)
    return found | {"Kappa": draws.kappa(*levels, 4), "Alpha": draws.alpha(levels, 4)}


sides = [
    {post: Answer.of(record) for post, record in Input.of_file(Path(name)).by_id().items()}
    for name in sys.argv[1:3]
]
ids, rng, truth = Tally(*sides).ids, np.random.default_rng(0), figures(*sides)
print(f"{len(ids):,} posts:", {name: round(each.value, 3) for name, each in truth.items()})
for size in (40, 100, 400):
    intervals: dict[str, list[tuple[float, float]]] = {name: [] for name in truth}
    for _ in range(TRIALS):
        drawn = dict(enumerate(rng.choice(ids, size)))
        sample = ({str(n): replace(s[p], group=str(n)) for n, p in drawn.items()} for s in sides)
        for name, figure in figures(*sample).items():
            intervals[name] += [figure.interval] if figure.interval else []
    for name, found in intervals.items():
        low, high = np.transpose(found)
        held = np.mean((low <= truth[name].value) & (truth[name].value <= high))
        print(f"{size} posts, {name}: {held:.0%} of {len(found)}, width {np.mean(high - low):.2f}")
