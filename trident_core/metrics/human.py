"""Levels against people's ratings on the Columbia scale, compared on three bands."""

from collections.abc import Iterable

import numpy as np

from trident_core.domain.codebook import Level, band, cssrs_band
from trident_core.domain.posts import Post
from trident_core.metrics.figures import Figure, share
from trident_core.metrics.summary import bootstrap, interval_of
from trident_core.metrics.tally import weighted_f1


def human_band(post: Post) -> int | None:
    rating = str(post.extra.get("human_cssrs", ""))
    return cssrs_band(int(rating)) if rating.isdecimal() else None


def against_people(given: Iterable[tuple[Post, Level | None]]) -> tuple[Figure, Figure]:
    """Weighted F1, and the share of posts rated 3 to 6 that were given as Indicator."""
    by_author: dict[str, np.ndarray] = {}
    for post, level in given:
        rated = human_band(post)
        if rated is not None and level is not None:
            by_author.setdefault(post.group, np.zeros((3, 3)))[rated, band(level)] += 1
    if not by_author:
        undefined = Figure(None, 0, "no post has a human_cssrs rating")
        return undefined, undefined
    counts = np.stack(list(by_author.values()))
    total = counts.sum(0)
    resampled = weighted_f1(bootstrap(counts.reshape(-1, 9)).reshape(-1, 3, 3))
    return (
        Figure(float(weighted_f1(total)), int(total.sum()), interval=interval_of(resampled)),
        share(int(total[2, 0]), int(total[2].sum()), "no post is rated 3 to 6"),
    )
