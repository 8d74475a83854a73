"""How two sources compare on a site's own factors and scales, which are outside the composite."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trident_core.domain.codebook import Codebook
from trident_core.metrics.figures import Figure, share
from trident_core.metrics.tally import Tally, factor_codes, scale_codes, weighted_f1

_UNKNOWN = "one side does not know this label, or never assessed it"


@dataclass(frozen=True)
class OwnLabel:
    """A factor has its F1. A scale has a weighted F1, like the level, and no precision."""

    name: str
    f1: Figure
    precision: Figure | None
    recall: Figure | None
    ids: list[str]  # the disputed posts first


def compare_own_labels(tally: Tally, codebook: Codebook) -> Iterator[OwnLabel]:
    for entry in codebook.own_factors:
        first, second = (factor_codes(side, [entry.name])[:, 0] for side in tally.sides)
        shared = (first >= 0) & (second >= 0)
        gold, given = shared & (first == 1), shared & (second == 1)
        hits, support, called = (int(each.sum()) for each in (gold & given, gold, given))
        f1 = share(
            2 * hits, support + called, "neither side gives it" if shared.any() else _UNKNOWN
        )
        yield OwnLabel(
            entry.name,
            Figure(f1.value, int(shared.sum()), f1.why_undefined),
            share(hits, called, "the compared side never gives it"),
            share(hits, support, "the reference never gives it"),
            tally.where(gold ^ given) + tally.where(gold & given),
        )
    for entry in codebook.scales:
        first, second = (scale_codes(side, entry) for side in tally.sides)
        shared, confusion = (first >= 0) & (second >= 0), np.zeros((len(entry.values),) * 2)
        np.add.at(confusion, (first[shared], second[shared]), 1)
        posts = int(shared.sum())
        f1 = Figure(float(weighted_f1(confusion)), posts) if posts else Figure(None, 0, _UNKNOWN)
        ids = tally.where(shared & (first != second)) + tally.where(shared & (first == second))
        yield OwnLabel(entry.name, f1, None, None, ids)
