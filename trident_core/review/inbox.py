"""Which posts nobody has dealt with, which are lifted, and the band in which each waits."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.followups import LIFTED_FOR
from trident_core.domain.posts import now
from trident_core.domain.priority import NOW_WEIGHT
from trident_core.domain.triage import NOTABLE_EMERGENCY
from trident_core.project.storage.schema import stamp
from trident_core.review.arrays import NO_TIME, NOT_SCORED, WAITING, Keys, Mask, PostArrays

LIFT_SPAN = LIFTED_FOR // timedelta(microseconds=1)


class Band(IntEnum):
    URGENT = 0
    SEVERE = 1
    FOLLOWED = 2
    NEEDS_PERSON = 3
    REST = 4
    WAITING = 5
    TEXTLESS = 6

    @property
    def title(self) -> str:
        return _TITLES[self]


_TITLES = (
    *("Urgent", "Severe", "Followed people", "Needs a person"),
    *("The rest", "Not scored yet", "Empty or removed"),
)


@dataclass(frozen=True)
class News:
    """Counts of the inbox's posts that came after some import."""

    new: int
    urgent: int
    followed: int
    waiting: int

    def __str__(self) -> str:
        so_far = " so far" if self.waiting else ""
        waiting = f" {self.waiting:,} not scored yet." if self.waiting else ""
        return (
            f"{self.new:,} new, {self.urgent:,} urgent{so_far}, "
            f"{self.followed:,} by followed people.{waiting}"
        )


class Inbox:
    """Masks by post key, true of one moment. `watched` has the watch phrase that a post holds."""

    def __init__(self, posts: PostArrays, watched: Mapping[int, str]) -> None:
        self._posts = posts
        self.watched = watched
        self._grave_keys = np.flatnonzero(posts.standing["grave_at"] != NO_TIME)
        self._followed_keys = np.flatnonzero(posts.followed)
        # Counted back from its arrival, so that a post does not lose its lift by waiting.
        self._since = np.where(posts.received == NO_TIME, stamp(now()), posts.received) - LIFT_SPAN

    @cached_property
    def lifted(self) -> Mask:
        """By someone who is followed, or was decided severe or urgent in the last 30 days."""
        posts = self._posts
        latest = np.full(posts.people, NO_TIME)
        grave = self._grave_keys
        np.maximum.at(latest, posts.namesake[grave], posts.standing["grave_at"][grave])
        latest[posts.namesake[self._followed_keys]] = np.iinfo(np.int64).max
        return np.asarray((latest[posts.namesake] >= self._since) | posts.dealt_lifted)

    def causes(self, key: int) -> tuple[Keys, Keys]:
        """Posts by the person or a namesake that have an open follow-up, and others once grave."""
        posts = self._posts
        followed, grave = (
            keys[posts.namesake[keys] == posts.namesake[key]]
            for keys in (self._followed_keys, self._grave_keys)
        )
        recent = posts.standing["grave_at"][grave] >= self._since[key]
        return followed, grave[recent & (grave != key)]

    @cached_property
    def _flagged(self) -> Mask:
        posts = self._posts
        return np.asarray(posts.second_look | posts.among(list(self.watched)))

    @cached_property
    def bands(self) -> NDArray[np.int8]:
        posts, level = self._posts, self._posts.level
        undecided = posts.decided_level < 0
        textless = posts.answer["textless"] & undecided
        unreadable_or_edited = ((level == NOT_SCORED) | (posts.edited & undecided)) & ~textless
        begun = posts.standing["begun"] & undecided
        bands = np.full(posts.size, Band.REST, dtype=np.int8)
        for band, members in (
            (Band.WAITING, level == WAITING),
            (Band.TEXTLESS, textless),
            (Band.NEEDS_PERSON, self._flagged | unreadable_or_edited | begun | posts.raised),
            (Band.FOLLOWED, self.lifted),
            (Band.SEVERE, posts.severe),
            (Band.URGENT, posts.urgent),
        ):
            bands[members] = band
        return bands

    @cached_property
    def screened(self) -> Mask:
        """A screening lapses if a later model, watch phrase or merge would have kept it out."""
        posts = self._posts
        screened = posts.standing["screened"] & (posts.decided_level < 0)
        if not screened.any():
            return np.asarray(screened)
        first_cause = np.full(posts.people, posts.size)
        causes = np.concatenate((self._followed_keys, self._grave_keys))
        np.minimum.at(first_cause, posts.namesake[causes], causes)
        came_after = np.arange(posts.size) >= first_cause[posts.namesake]
        lapsed = self._flagged | (posts.level > 0) | posts.urgent | (self.lifted & came_after)
        return np.asarray(screened & ~lapsed)

    @cached_property
    def unread(self) -> Mask:
        """Nobody has decided or screened it, or someone raised it and did not confirm."""
        posts = self._posts
        unread = ((posts.decided_level < 0) & ~self.screened) | posts.raised
        return np.asarray(unread & posts.among(posts.keys))

    def unread_in(self, band: Band) -> Mask:
        return np.asarray(self.unread & (self.bands == band.value))

    @property
    def skimmable(self) -> Mask:
        posts = self._posts
        calm = (posts.level == 0) & (posts.answer["soonness"] < NOW_WEIGHT * NOTABLE_EMERGENCY)
        return np.asarray(self.unread_in(Band.REST) & calm)

    @property
    def unattended(self) -> Mask:
        """Decided severe or urgent, with no action since."""
        posts = self._posts
        grave = self.bands <= Band.SEVERE.value
        return np.asarray(grave & (posts.decided_level >= 0) & ~posts.attended)

    def news(self, after_import: int) -> News:
        new = self.unread & (self._posts.import_key > after_import)
        kinds = (True, self.bands == Band.URGENT.value, self.lifted, self._posts.level == WAITING)
        return News(*(int(np.count_nonzero(new & kind)) for kind in kinds))
