"""Counts for the Overview tab. Each one knows the posts behind it."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select

from trident_core.domain.annotations import Status
from trident_core.domain.codebook import Level
from trident_core.domain.posts import now
from trident_core.project.storage.schema import annotations, reviews
from trident_core.project.store import Project
from trident_core.review.arrays import NO_TIME, NOT_SCORED, Keys
from trident_core.review.queue import QueueIndex, Show

MAX_PERIODS = 16
_DURATIONS = {
    "Under 10 s": 10,
    "10 to 30 s": 30,
    "30 to 60 s": 60,
    "1 to 3 min": 180,
    "Over 3 min": np.inf,
}
_PERIOD_NAMES = {"D": "%d %b", "W": "%d %b", "M": "%b %y", "Y": "%Y", "10Y": "%Ys"}
Groups = dict[str, Keys]


@dataclass(frozen=True)
class Overview:
    progress: Groups
    levels_over_time: dict[str, dict[int, Keys]]
    undated: int
    factors: Groups
    durations: Groups
    median_seconds: float | None
    overruling: Groups
    sway: dict[str, tuple[Keys, int]]
    levels: Groups


def _over_time(index: QueueIndex) -> dict[str, dict[int, Keys]]:
    """By the shortest period that keeps the chart readable. Empty periods keep their place."""
    keys = index.keys[index.time[index.keys] != NO_TIME]
    if not len(keys):
        return {}
    times, levels = (
        index.time[keys].astype("datetime64[us]") + np.timedelta64(now().astimezone().utcoffset()),
        np.maximum(index.level[keys], NOT_SCORED),
    )
    for unit in _PERIOD_NAMES:
        periods = times.astype(f"datetime64[{unit}]")
        if len(span := np.arange(periods.min(), periods.max() + 1)) <= MAX_PERIODS:
            break
    return {
        period.item().strftime(_PERIOD_NAMES[unit]): {
            level: keys[(periods == period) & (levels == level)] for level in (NOT_SCORED, *Level)
        }
        for period in (span if len(span) <= MAX_PERIODS else np.unique(periods))
    }


def overview(project: Project, index: QueueIndex) -> Overview:
    keys, rows = index.keys, annotations.c
    decided, factors = index.decided_level[keys] >= 0, index.factors_of(keys)
    by_factor = {
        name: keys[(factors & (1 << bit)) != 0]
        for bit, name in enumerate(project.codebook.factor_names)
    }

    # Imported labels say nothing of time taken or of what their rater saw.
    query = select(rows.post, rows.level, rows.suggested, rows.blind, rows.seconds)
    with project.reading() as db:
        found = db.execute(
            query.join(reviews, reviews.c.finished == rows.uid).where(
                reviews.c.status == Status.CONFIRMED, ~rows.imported
            )
        )
        post, level, suggested, blind, seconds = (
            np.array(list(map(tuple, found)), dtype=float).reshape(-1, 5).T
        )
    reviewed = post.astype(np.int64)
    suggested = np.where(np.isnan(suggested), index.model_level[reviewed], suggested)
    judged, timed = suggested >= 0, ~np.isnan(seconds)
    slot = np.searchsorted(list(_DURATIONS.values()), seconds, side="right")
    return Overview(
        {
            "Reviewed by you": keys[index.reviewed[keys]],
            "Reviewed by others": keys[index.showing(Show.BY_OTHERS)[keys]],
            "Screened": index.where(index.inbox.screened),
            "Not reviewed": keys[~decided & ~(index.reviewed | index.inbox.screened)[keys]],
            "Of those, not scored": keys[(index.level[keys] < 0) & ~index.inbox.screened[keys]],
        },
        _over_time(index),
        int((index.time[keys] == NO_TIME).sum()),
        dict(sorted(by_factor.items(), key=lambda item: -len(item[1]))),
        {name: reviewed[timed & (slot == place)] for place, name in enumerate(_DURATIONS)},
        float(np.median(seconds[timed])) if timed.any() else None,
        {
            "Kept the model's level": reviewed[judged & (level == suggested)],
            "Raised it": reviewed[judged & (level > suggested)],
            "Lowered it": reviewed[judged & (level < suggested)],
        },
        {
            name: (reviewed[mode & (level == suggested)], int(mode.sum()))
            for name, mode in (
                ("Suggestion shown", judged & (blind == 0)),
                ("Blind", judged & (blind == 1)),
            )
        },
        {each.label: keys[index.level[keys] == each] for each in reversed(Level)}
        | {"Not scored": keys[index.level[keys] < 0]},
    )
