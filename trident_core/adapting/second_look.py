"""Sets the second look from a site's own severe posts, and says what work it would make."""

import math
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select

from trident_core.domain.annotations import GOLD
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import InputError
from trident_core.domain.text import counted
from trident_core.domain.triage import Sensitivity, SiteSensitivity
from trident_core.project.sources import LATEST_GOLD, labels_from
from trident_core.project.storage.rows import chunks
from trident_core.project.storage.schema import annotations
from trident_core.review.arrays import NOT_SCORED, WAITING, Mask, PostArrays

FEWEST_SEVERE = 10


@dataclass(frozen=True)
class Workload:
    threshold: float
    caught: int
    severe: int
    second_looks: int
    flagged: int
    posts: int

    def __str__(self) -> str:
        if not self.posts:
            return "No post is scored yet, so the workload is not known."
        looks, severe = counted(self.second_looks, "second look"), counted(self.severe, "post")
        work = (
            f"Here, from a {self.threshold:.1%} chance: {looks}, and {self.flagged:,} of "
            f"{counted(self.posts, 'post')} flagged in all ({self.flagged / self.posts:.0%})."
        )
        catch = f"It catches {self.caught:,} of the {severe} labelled Behavior or Attempt."
        return f"{work} {catch}" if self.severe else work


class SecondLook:
    """A post is caught if the model puts it above Indicator, calls it urgent, cannot score it,
    or marks it for a second look."""

    def __init__(self, index: PostArrays) -> None:
        level, timing = index.model_level, index.answer["timing"]
        flagged = (level > Level.INDICATOR.value) | (timing == Timing.NOW.value)
        # The highest threshold at which each post is caught.
        reach = np.where(flagged | (level == NOT_SCORED), np.inf, index.answer["higher"])
        scored = (level != WAITING) & ~index.answer["textless"]
        decided = index.decided_level
        severe = np.where(decided >= 0, decided >= Level.BEHAVIOR.value, _severe_gold(index))
        self._all = reach[index.where(scored)]
        self._severe = np.sort(reach[index.where(scored & severe)])[::-1]

    def catching(self, percent: int) -> SiteSensitivity:
        """The least work that catches this share, and never less care than the lowest setting."""
        if len(self._severe) < FEWEST_SEVERE:
            raise InputError(
                f"This needs {FEWEST_SEVERE} scored posts that people labelled Behavior or "
                f"Attempt, and the project has {len(self._severe)}."
            )
        needed = math.ceil(percent * len(self._severe) / 100)
        return SiteSensitivity(
            min(float(self._severe[needed - 1]), Sensitivity.LOW.threshold), percent
        )

    def workload(self, threshold: float) -> Workload:
        flagged = self._all >= threshold
        return Workload(
            threshold,
            int((self._severe >= threshold).sum()),
            len(self._severe),
            int((flagged & np.isfinite(self._all)).sum()),
            int(flagged.sum()),
            len(self._all),
        )


def _severe_gold(index: PostArrays) -> Mask:
    said, project = annotations.c, index.project
    ever = select(said.post).where(said.source == GOLD, said.level >= Level.BEHAVIOR).distinct()
    with project.reading() as db:
        keys = db.scalars(ever).all()
    return index.among(
        [
            key
            for chunk in chunks(keys)
            for key, each in labels_from(project, LATEST_GOLD, chunk, with_sentences=False).items()
            if (each.labels.level or 0) >= Level.BEHAVIOR
        ]
    )
