"""Filters and orders a project's posts."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import numpy as np

from trident_core.domain.annotations import Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Timing
from trident_core.domain.labels import Prediction
from trident_core.project.settings import Settings
from trident_core.project.storage.schema import stamp
from trident_core.project.store import Project
from trident_core.review.arrays import NO_TIME, NOT_SCORED, Keys, Mask, PostArrays
from trident_core.review.inbox import Band, Inbox


class Show(StrEnum):
    ANY = ""
    INBOX = "inbox"
    TEXTLESS = "textless"
    UNATTENDED = "unattended"
    SCREENED = "screened"
    TO_REVIEW = "to review"
    REVIEWED = "reviewed"
    SKIPPED = "skipped"
    URGENT = "urgent"
    RAISED = "raised"
    DIFFERING = "differing"
    SECOND_LOOK = "second look"
    FOLLOWED = "follow-up"
    BY_OTHERS = "by others"

    @property
    def allowed_blind(self) -> bool:
        return self in (Show.ANY, Show.TO_REVIEW, Show.REVIEWED, Show.SKIPPED)


class Order(StrEnum):
    BANDS = "bands"
    RISK = "risk"
    AUTHOR = "author"
    NEWEST = "newest"
    IMPORTED = "imported"


@dataclass(frozen=True)
class QueueFilter:
    """`level` may be NOT_SCORED. `only` narrows the queue to posts opened from a chart."""

    search: str = ""
    level: int | None = None
    factor: str = ""
    status: Show = Show.ANY
    author: str = ""
    order: Order = Order.RISK
    only: tuple[int, ...] | None = None
    timing: Timing | None = None
    import_key: int | None = None
    written: tuple[datetime, datetime] | None = None
    guest: int | None = None  # listed whatever else is asked


class QueueIndex(PostArrays):
    def __init__(self, project: Project, model: str | None, reviewer: str) -> None:
        super().__init__(project, model, reviewer)
        self._inbox: tuple[Settings, Inbox] | None = None
        self._phrases: tuple[str, ...] = ()
        self._watched: dict[int, str] = {}

    def note_prediction(self, key: int, prediction: Prediction) -> None:
        super().note_prediction(key, prediction)
        self._inbox = None

    def note_case(self, case: Case) -> None:
        super().note_case(case)
        self._inbox = None

    @property
    def inbox(self) -> Inbox:
        settings = self.project.settings
        if settings.watch_phrases != self._phrases:
            self._watched = {
                key: phrase
                for phrase in settings.watch_phrases
                for ending in ("", "'s")  # which finds a plural too
                for key in self.project.search(f'"{phrase}{ending}"', notes=False)
            }
            self._phrases = settings.watch_phrases
        if self._inbox is None or self._inbox[0] is not settings:
            self._inbox = settings, Inbox(self, self._watched)
        return self._inbox[1]

    def showing(self, status: Show) -> Mask:
        match status:
            case Show.ANY:
                return np.ones(self.size, dtype=bool)
            case Show.INBOX:
                return self.inbox.unread & ~self.inbox.unread_in(Band.TEXTLESS)
            case Show.TEXTLESS:
                return self.inbox.unread_in(Band.TEXTLESS)
            case Show.UNATTENDED:
                return self.inbox.unattended
            case Show.SCREENED:
                return self.inbox.screened
            case Show.TO_REVIEW:
                return ~self.reviewed
            case Show.REVIEWED:
                return self.reviewed
            case Show.SKIPPED:
                return self.own_status_is(Status.SKIPPED)
            case Show.URGENT:
                return self.urgent
            case Show.RAISED:
                return self.raised
            case Show.DIFFERING:
                return self.standing["differing"]
            case Show.SECOND_LOOK:
                return self.second_look
            case Show.FOLLOWED:
                return self.followed
            case Show.BY_OTHERS:
                return (self.decided_level >= 0) & ~self.reviewed

    def select(self, wanted: QueueFilter, blind: bool = False) -> Keys:
        """In blind mode, nothing from the model or other raters filters or orders the queue."""
        keep = np.ones(self.size, dtype=bool)
        if wanted.search.strip():
            keep &= self.among(self.project.search(wanted.search, notes=not blind))
        if wanted.author:
            keep &= self.author == self.author_codes.get(wanted.author, -2)
        if wanted.import_key is not None:
            keep &= self.import_key == wanted.import_key
        if wanted.written:
            # A post with no time of its own is dated by its arrival, so that no filter loses it.
            time = np.where(self.time == NO_TIME, self.received, self.time)
            keep &= (time >= stamp(wanted.written[0])) & (time < stamp(wanted.written[1]))
        if wanted.status.allowed_blind or not blind:
            keep &= self.showing(wanted.status)
        if not blind:
            if wanted.only is not None:
                keep &= self.among(list(wanted.only))
            if wanted.level is not None:
                keep &= np.maximum(self.level, NOT_SCORED) == wanted.level
            if wanted.timing is not None:
                keep &= self.urgent if wanted.timing is Timing.NOW else self.timing == wanted.timing
            if wanted.factor:
                keep &= (
                    self.factors_of(slice(None))
                    & self.project.codebook.factor_mask([wanted.factor])
                ) != 0
        if wanted.guest is not None:
            keep |= self.among([wanted.guest])
        return self._ordered(self.where(keep), wanted.order, blind)

    def _ordered(self, keys: Keys, order: Order, blind: bool) -> Keys:
        if order is Order.NEWEST:
            return keys[np.argsort(self.time[keys], kind="stable")[::-1]]
        if order is Order.IMPORTED and not blind:
            return keys
        # A file can itself be sorted by label, so the blind order is a fixed shuffle.
        priority = keys * 2_654_435_761 % 2**32 / 2**32 if blind else self.priorities()[keys]
        if order is Order.BANDS and not blind:
            # Of followed people's posts the latest import's come first, however calm they read.
            bands = self.inbox.bands[keys]
            recency = self.import_key[keys] * (bands == Band.FOLLOWED)
            return keys[np.lexsort((-priority, -recency, bands))]
        if order is not Order.AUTHOR:
            return keys[np.argsort(-priority, kind="stable")]
        group, highest = self.person[keys], np.full(self.people, -1.0)
        np.maximum.at(highest, group, priority)
        return keys[np.lexsort((self.position[keys], self.time[keys], group, -highest[group]))]
