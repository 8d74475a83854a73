"""A few numbers for every post, in memory, so that filtering and ordering need no query."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select, text

from trident_core.domain.codebook import FACTOR_INDEX, Level, Timing
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import GOLD
from trident_core.domain.priority import WAITING_PRIORITY, priority_of, priority_of_labels, soonness
from trident_core.domain.triage import OPEN_ACTIONS
from trident_core.project import schema
from trident_core.project.followup import latest_kinds
from trident_core.project.schema import factor_mask
from trident_core.project.store import ADJUDICATED, CONFIRMED, DRAFT, SKIPPED, Case, Project

Keys = NDArray[np.int64]
NOT_SCORED, WAITING, UNDECIDED = -1, -2, -1
NO_TIME = np.iinfo(np.int64).min
MAX_SEARCH_WORDS = 20
_STATUS = {DRAFT: 1, SKIPPED: 2, CONFIRMED: 3}

Status = Literal["", "to review", "reviewed", "skipped", "second look", "follow-up", "by others"]
Order = Literal["risk", "author", "newest", "imported"]


@dataclass(frozen=True)
class QueueFilter:
    """`level` may be NOT_SCORED. `only` narrows the queue to posts opened from a chart."""

    search: str = ""
    level: int | None = None
    factor: str = ""
    status: Status = ""
    author: str = ""
    order: Order = "risk"
    only: tuple[int, ...] | None = None


def _columns(db: Connection, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
    """As JSON, which crosses into Python several times faster than rows do."""
    inner = query.subquery()
    return list(map(json.loads, db.execute(select(*map(func.json_group_array, inner.c))).one()))


class QueueIndex:
    """Arrays by post key, for one model and one reviewer."""

    def __init__(self, project: Project, model: str | None, reviewer: str) -> None:
        self._project, self._reviewer = project, reviewer
        posts, predicted = schema.posts.c, schema.predictions.c
        with project.reading() as db:
            keys, authors, times, positions = _columns(
                db,
                select(
                    posts.key,
                    posts.author,
                    func.coalesce(posts.time, NO_TIME),
                    func.coalesce(posts.position, -1),
                ),
            )
            self.keys: Keys = np.sort(np.array(keys, dtype=np.int64))
            self._size = int(self.keys.max(initial=0)) + 1
            self.authors = sorted({name for name in authors if name})
            self._author_codes = {name: code for code, name in enumerate(self.authors)}
            self.author = self._array(
                keys, [self._author_codes.get(name, -1) for name in authors], -1
            )
            self.time = self._array(keys, times, NO_TIME)
            self.position = self._array(keys, positions, -1)

            query = select(
                predicted.post,
                func.coalesce(predicted.level, NOT_SCORED),
                predicted.factors,
                func.coalesce(predicted.higher, 0.0),
                predicted.priority,
                predicted.soonness,
            )
            keys, levels, factors, higher, priorities, soon = _columns(
                db, query.where(predicted.model == model)
            )
            self.model_level = self._array(keys, levels, WAITING)
            self.model_factors = self._array(keys, factors, 0)
            self.higher = self._array(keys, higher, 0.0)
            self.model_priority = self._array(keys, priorities, WAITING_PRIORITY)
            self.model_soonness = self._array(keys, soon, 0.0)
            self._load_reviews(db)
        kinds = latest_kinds(project)
        self.acted_on = self._array(list(kinds), [True], False)
        following = [key for key, kind in kinds.items() if kind in OPEN_ACTIONS]
        self.followed = self._array(following, [True] * len(following), False)

    def _array(self, keys: list[int], values: list[Any], otherwise: Any) -> NDArray[Any]:
        array = np.full(self._size, otherwise)
        array[keys] = values
        return array

    def _load_reviews(self, db: Connection) -> None:
        rows = schema.annotations.c
        mine = select(rows.post, rows.status).where(rows.source == self._reviewer, rows.latest)
        keys, statuses = _columns(db, mine)
        self.status = self._array(keys, [_STATUS.get(status, 0) for status in statuses], 0)
        decided = (rows.status == ADJUDICATED) | (
            (rows.status == CONFIRMED) & (rows.source != GOLD)
        )
        query = select(
            rows.post,
            rows.time,
            func.coalesce(rows.level, UNDECIDED),
            rows.factors,
            func.coalesce(rows.timing, UNDECIDED),
            rows.status == ADJUDICATED,
        )
        found = _columns(db, query.where(rows.latest, decided))
        posts, times, levels, factors, timings, settles = np.array(found, dtype=np.int64)
        # The same choice as Case.decision: the highest level since the last adjudication.
        since = self._array(posts[settles == 1].tolist(), times[settles == 1].tolist(), NO_TIME)
        order = np.lexsort((times, levels))[::-1]
        order = order[times[order] >= since[posts[order]]]
        best = order[np.unique(posts[order], return_index=True)[1]]
        self.decided_level = self._array(posts[best].tolist(), levels[best].tolist(), UNDECIDED)
        self.decided_timing = self._array(posts[best].tolist(), timings[best].tolist(), UNDECIDED)
        self.decided_factors = self._array(posts[best].tolist(), factors[best].tolist(), 0)

    def note_prediction(self, key: int, prediction: Prediction) -> None:
        level = prediction.labels.level
        self.model_level[key] = NOT_SCORED if level is None else level
        self.model_factors[key] = factor_mask(prediction.labels.factors)
        self.model_priority[key] = priority_of(prediction)
        self.model_soonness[key] = soonness(
            prediction.labels.timing, prediction.timing_probabilities
        )
        self.higher[key] = sum(prediction.probabilities[1:])

    def note_case(self, case: Case) -> None:
        mine, decision = case.annotations.get(self._reviewer), case.decision
        self.status[case.key] = _STATUS.get(mine.status, 0) if mine else 0
        level = decision.labels.level if decision else None
        self.decided_level[case.key] = UNDECIDED if level is None else level
        timing = decision.labels.timing if decision else None
        self.decided_timing[case.key] = UNDECIDED if timing is None else timing
        self.decided_factors[case.key] = factor_mask(decision.labels.factors) if decision else 0
        self.acted_on[case.key] = bool(case.actions)
        self.followed[case.key] = bool(case.actions) and case.actions[-1].is_open

    @property
    def level(self) -> NDArray[Any]:
        """A person's level where there is one, else the model's."""
        return np.where(self.decided_level >= 0, self.decided_level, self.model_level)

    @property
    def factors(self) -> NDArray[Any]:
        return np.where(self.decided_level >= 0, self.decided_factors, self.model_factors)

    @property
    def reviewed(self) -> NDArray[np.bool_]:
        return np.asarray(self.status == _STATUS[CONFIRMED])

    @property
    def by_others(self) -> NDArray[np.bool_]:
        return (self.decided_level >= 0) & ~self.reviewed

    def second_look(self, cut: float) -> NDArray[np.bool_]:
        undecided = self.decided_level < 0
        return np.asarray(undecided & (self.model_level == Level.INDICATOR) & (self.higher >= cut))

    def waiting(self) -> Keys:
        return np.asarray(self.keys[self.model_level[self.keys] == WAITING])

    def history_of(self, key: int) -> Keys:
        """The keys of the author's posts, in the order in which they were written."""
        if self.author[key] < 0:
            return np.full(1, key, dtype=np.int64)
        keys = np.flatnonzero(self.author == self.author[key])
        dated = (self.time[keys] != NO_TIME).all()
        return np.asarray(keys[np.lexsort((self.position[keys], self.time[keys] * dated))])

    def select(self, wanted: QueueFilter, cut: float, blind: bool = False) -> Keys:
        """In blind mode, nothing from the model or other raters filters or orders the queue."""
        keep = np.ones(self._size, dtype=bool)
        if wanted.search.strip():
            keep &= self._among(self._search(wanted.search))
        if wanted.author:
            keep &= self.author == self._author_codes.get(wanted.author, -2)
        statuses: dict[str, Callable[[], NDArray[np.bool_]]] = {
            "to review": lambda: ~self.reviewed,
            "reviewed": lambda: self.reviewed,
            "skipped": lambda: self.status == _STATUS[SKIPPED],
        }
        if not blind:
            statuses |= {
                "second look": lambda: self.second_look(cut),
                "follow-up": lambda: self.followed,
                "by others": lambda: self.by_others,
            }
            if wanted.only is not None:
                keep &= self._among(list(wanted.only))
            if wanted.level is not None:
                keep &= np.maximum(self.level, NOT_SCORED) == wanted.level
            if wanted.factor:
                keep &= (self.factors & (1 << FACTOR_INDEX[wanted.factor])) != 0
        if wanted.status in statuses:
            keep &= statuses[wanted.status]()
        return self._ordered(self.keys[keep[self.keys]], wanted.order, blind)

    def _among(self, keys: list[int]) -> NDArray[np.bool_]:
        return self._array([key for key in keys if key < self._size], [True], False)

    def _ordered(self, keys: Keys, order: Order, blind: bool) -> Keys:
        if order == "newest":
            return keys[np.argsort(self.time[keys], kind="stable")[::-1]]
        if order == "imported" and not blind:
            return keys
        # A file can itself be sorted by label, so the blind order is a fixed shuffle.
        urgency = keys * 2_654_435_761 % 2**32 / 2**32 if blind else self._urgency(keys)
        if order != "author":
            return keys[np.argsort(-urgency, kind="stable")]
        group = np.where(self.author[keys] < 0, len(self.authors) + keys, self.author[keys])
        highest = np.full(len(self.authors) + self._size, -1.0)
        np.maximum.at(highest, group, urgency)
        return keys[np.lexsort((self.position[keys], self.time[keys], group, -highest[group]))]

    def _urgency(self, keys: Keys) -> NDArray[np.float64]:
        level, timing = self.decided_level[keys], self.decided_timing[keys]
        table = np.array([[priority_of_labels(a, b) for b in (*Timing, None)] for a in Level])
        decided = table[level, timing] + (timing < 0) * self.model_soonness[keys]
        return np.where(level >= 0, decided, self.model_priority[keys])

    def _search(self, query: str) -> list[int]:
        """Every word or quoted phrase must appear. The last word may be unfinished."""
        parts = re.findall(r'"([^"]+)"|([^\s"]+)', query.replace("\0", " "))[:MAX_SEARCH_WORDS]
        terms = [f'"{phrase or word}"' for phrase, word in parts]
        if not terms:
            return []
        if len(parts[-1][1]) > 3:
            terms[-1] += "*"
        statement = text("SELECT json_group_array(rowid) FROM search WHERE search MATCH :terms")
        with self._project.reading() as db:
            return list(json.loads(db.scalar(statement, {"terms": " ".join(terms)})))
