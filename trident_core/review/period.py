"""What became of the posts that a project received in a period, and of its deadlines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

import numpy as np

from trident_core.domain.annotations import Annotation
from trident_core.domain.case import Case
from trident_core.domain.codebook import Level
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.history import History
from trident_core.domain.posts import now
from trident_core.domain.triage import needs_second_look
from trident_core.project.listings import acted_keys
from trident_core.project.storage.rows import chunks
from trident_core.project.storage.schema import moment, stamp
from trident_core.review.arrays import NEVER, NO_TIME, Keys, Mask
from trident_core.review.inbox import LIFT_SPAN, Band
from trident_core.review.queue import QueueIndex


class Kept(StrEnum):
    CLOSED = "Met: closed in time"
    RENEWED = "Met: given a new deadline in time"
    LATE = "Missed: dealt with late"
    OVERDUE = "Missed: still overdue"
    PENDING = "Not due yet"


@dataclass(frozen=True)
class Deadline:
    case: Case
    action: Action
    due: datetime
    ended_by: Action | None

    @property
    def brought_forward(self) -> bool:
        """Then only the earlier deadline counts."""
        end = self.ended_by
        return bool(end and end.is_open and end.due and end.time <= self.due and end.due < self.due)

    def kept(self, at: datetime) -> Kept:
        if self.ended_by is None:
            return Kept.OVERDUE if self.due < at else Kept.PENDING
        if self.ended_by.time > self.due:
            return Kept.LATE
        return Kept.RENEWED if self.ended_by.is_open else Kept.CLOSED


def _nearest(actions: Sequence[Action], time: datetime) -> Action:
    return min(actions, key=lambda action: abs(action.time - time))


def _deadlines_of(cases: Sequence[Case]) -> list[Deadline]:
    """One person's. A note or a move that keeps the due time goes on with the same deadline."""
    found: dict[datetime, Deadline] = {}
    histories = [History(case.actions) for case in cases]
    made = [a for history in histories for a in history.live if a.kind is not ActionKind.MOVED]
    for case, history in zip(cases, histories, strict=True):
        for action in history.live:
            if action.is_open and action.due:
                later = [a for a in history.live if action.uid in history.past(a)]
                end = min(later, key=lambda a: a.time, default=None)
                if end and end.kind is ActionKind.MOVED:  # by the action recorded along with it
                    end = _nearest(made, end.time)
                known = found.get(action.due)
                if not known or (
                    known.ended_by and (end is None or end.time > known.ended_by.time)
                ):
                    found[action.due] = Deadline(case, action, action.due, end)
    return [each for each in found.values() if not each.brought_forward]


def _first_review(case: Case) -> Annotation | None:
    """Made in the app: a file's labels say nothing of how long anyone waited."""
    done = (a for a in case.history.live if (a.is_decision or a.is_screening) and not a.imported)
    return min(done, key=lambda each: each.time or now(), default=None)


def _raised_from_indicator(case: Case) -> bool:
    """By the suggestion on the reviewer's screen, since the model may have changed."""
    if not (decision := case.standing.decision):
        return False
    shown = case.suggested.level if decision.suggested is None else decision.suggested
    newly_urgent = case.standing.labels.urgent and not case.suggested.urgent
    return shown is Level.INDICATOR and bool(decision.labels.level or newly_urgent)


class Period:
    """From `start` up to `end`. Either may be open. A post belongs to it by its arrival."""

    def __init__(self, index: QueueIndex, start: datetime | None, end: datetime | None) -> None:
        self._index, self.at = index, now()
        self._first = NO_TIME if start is None else stamp(start)
        self._last = NEVER if end is None else stamp(end)
        # Format 1 kept no time of arrival, so its posts go by when they were written.
        arrived = np.where(index.received == NO_TIME, index.time, index.received)
        self.posts = self._holds(arrived) & index.among(index.keys)
        self.only_written_in_it = int(
            np.count_nonzero(self._holds(index.time) & (index.time != NO_TIME) & ~self.posts)
        )

        self._acted: dict[int, list[Case]] = defaultdict(list)
        for case in index.project.cases(acted_keys(index.project), index.model):
            self._acted[int(index.person[case.key])].append(case)
        self._grave: dict[int, list[int]] = defaultdict(list)
        for key in index.where(index.standing["grave_at"] != NO_TIME).tolist():
            self._grave[int(index.person[key])].append(key)
        self.deadlines = [
            each
            for cases in self._acted.values()
            for each in _deadlines_of(cases)
            if self._first <= stamp(each.due) < self._last
        ]

        self.bands = index.inbox.bands.copy()
        self.waits: dict[Band, list[timedelta]] = defaultdict(list)
        self.raised: list[Case] = []
        self.reviewers: dict[str, Counter[bool]] = defaultdict(Counter)  # by whether screened
        for chunk in chunks(
            index.where(self.posts & (index.inbox.screened | (index.decided_level >= 0))).tolist()
        ):
            for case in index.project.cases(chunk, index.model):
                self._count(case)

    def _holds(self, times: Keys) -> Mask:
        return (times >= self._first) & (times < self._last)

    def _count(self, case: Case) -> None:
        first, received = _first_review(case), int(self._index.received[case.key])
        self.bands[case.key] = band = self._band_then(case, (first and first.time) or self.at)
        if first and first.time:
            self.reviewers[first.rater][first.is_screening] += 1
            if received != NO_TIME:
                self.waits[band].append(max(timedelta(), first.time - moment(received)))
        if _raised_from_indicator(case):
            self.raised.append(case)

    def _band_then(self, case: Case, at: datetime) -> Band:
        """Where the post waited until its first review, whatever that review found."""
        index, key, suggested = self._index, case.key, case.suggested
        if suggested.urgent or suggested.severe:
            return Band.URGENT if suggested.urgent else Band.SEVERE
        if self._was_lifted(key, at):
            return Band.FOLLOWED
        if case.prediction is None:
            return Band.WAITING
        if key not in index.inbox.watched and case.prediction.textless:
            return Band.TEXTLESS
        doubtful = needs_second_look(case.prediction, index.project.settings.sensitivity)
        flagged = doubtful or key in index.inbox.watched or index.edited[key]
        return Band.NEEDS_PERSON if flagged or suggested.level is None else Band.REST

    def _was_lifted(self, key: int, at: datetime) -> bool:
        index, person, then = self._index, int(self._index.person[key]), stamp(at)
        for other in self._grave.get(person, ()):
            if other != key and then - LIFT_SPAN <= index.standing["grave_at"][other] < then:
                return True
        for case in self._acted.get(person, ()):
            history = History(case.actions)
            so_far = history.unfollowed(each for each in history.live if each.time < at)
            if case.key != key and any(each.is_open for each in so_far):
                return True
        return False
