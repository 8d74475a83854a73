"""A row of numbers for each person: how they have read, what is unread, and their follow-up."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

import numpy as np

from trident_core.project.storage.schema import stamp
from trident_core.review.arrays import NEVER, NO_TIME, NOT_SCORED, Keys, Mask, PostArrays
from trident_core.review.inbox import Band
from trident_core.review.queue import QueueIndex


class Who(StrEnum):
    EVERYONE = "Everyone"
    FOLLOWED = "Followed"
    OVERDUE = "Overdue"
    MINE = "Followed by you"
    UNREAD = "With unread posts"


def overdue_people(posts: PostArrays, at: datetime) -> int:
    return len(np.unique(posts.person[posts.standing["due"] < stamp(at)]))


class People:
    """Arrays by `PostArrays.person`. `latest`, `highest` and `holder` are posts' keys, or 0."""

    def __init__(self, index: QueueIndex) -> None:
        self._index = index
        keys, person, level = index.keys, index.person, index.level
        undated = np.zeros(index.people, dtype=bool)
        undated[person[keys[index.time[keys] == NO_TIME]]] = True
        time = np.where(undated[person[keys]], 0, index.time[keys])
        written = keys[np.lexsort((index.position[keys], time, person[keys]))]
        scored = written[level[written] > NOT_SCORED]
        self.latest = self._last_of_each(written)
        self.highest = self._last_of_each(scored[np.argsort(level[scored], kind="stable")])
        last = self._last_of_each(scored)
        before = self._last_of_each(scored[last[person[scored]] != scored])
        self.rose = (before > 0) & (level[last] > level[before])
        self.count_work()

    def count_work(self) -> None:
        """The part that changes as people work."""
        index = self._index
        inbox, standing = index.inbox, index.standing
        unread, followed = np.flatnonzero(inbox.unread), np.flatnonzero(index.followed)
        self.unread = np.bincount(index.person[unread], minlength=index.people)
        self.band = np.full(index.people, len(Band), dtype=np.int8)
        np.minimum.at(self.band, index.person[unread], inbox.bands[unread])
        self.unattended = self._having(np.flatnonzero(inbox.unattended))
        self.urgent = self._having(np.flatnonzero((inbox.unattended | inbox.unread) & index.urgent))
        # Of several follow-ups, as after a merge, the one that is due first speaks for the person.
        due = standing["due"]
        self.holder = self._last_of_each(
            followed[np.lexsort((standing["weight"][followed], -due[followed]))]
        )
        self.due = np.where(self.holder > 0, due[self.holder], NEVER)

    def select(self, who: Who, name: str, reviewer: str, at: datetime) -> Keys:
        """Whoever has an urgent post that needs someone, then the overdue, and so on down."""
        index, overdue, followed = self._index, self.due < stamp(at), self.holder > 0
        keep = followed | self.unattended
        keep[: len(index.authors)] = True
        if who is Who.MINE:
            owners = index.owners.items()
            keep &= self._having(k for k, o in owners if o and o.casefold() == reviewer.casefold())
        elif who is not Who.EVERYONE:
            keep &= {Who.FOLLOWED: followed, Who.OVERDUE: overdue}.get(who, self.unread > 0)
        if name := name.strip().casefold():
            keep[: len(index.authors)] &= np.array(
                [name in a.casefold() for a in index.authors], bool
            )
            keep[len(index.authors) :] = False
        found = np.flatnonzero(keep)
        highest = np.where(self.highest > 0, index.level[self.highest], NOT_SCORED)
        flags = (self.urgent, overdue, self.unattended, self.band == Band.SEVERE)
        order = (*(~flag for flag in flags), ~followed, self.due, self.band, -highest)
        return found[np.lexsort([each[found] for each in reversed(order)])]

    def _having(self, keys: Iterable[int]) -> Mask:
        found = np.zeros(self._index.people, dtype=bool)
        found[self._index.person[np.fromiter(keys, np.int64)]] = True
        return found

    def _last_of_each(self, keys: Keys) -> Keys:
        places = np.full(self._index.people, -1)
        np.maximum.at(places, self._index.person[keys], np.arange(len(keys)))
        return np.asarray(np.append(keys, 0)[places])
