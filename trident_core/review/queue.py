"""A few numbers for every post, in memory, so that filtering and ordering need no query."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select

from trident_core.domain.annotations import Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Prediction
from trident_core.domain.priority import SEVERITY, WAITING_PRIORITY, combine, timing_terms
from trident_core.project.storage import derived, rows, schema
from trident_core.project.store import Project

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]
NOT_SCORED, WAITING, UNSET = -1, -2, -1
NO_TIME = np.iinfo(np.int64).min
_STATUSES = [status.value for status in Status]
_SEVERITIES = np.array([SEVERITY[level] for level in Level])
_PRESENCE, _SOONNESS = np.array([timing_terms(timing) for timing in Timing]).T


class Show(StrEnum):
    ANY = ""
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


def _columns(db: Connection, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
    """As JSON, which crosses into Python several times faster than rows do."""
    inner = query.subquery()
    return list(map(json.loads, db.execute(select(*map(func.json_group_array, inner.c))).one()))


class _Numbers:
    """Columns of a table, as arrays by post key. A null, or no row, takes the default."""

    def __init__(self, size: int, defaults: dict[str, Any]) -> None:
        self._defaults = defaults
        self._arrays = {name: np.full(size, value) for name, value in defaults.items()}

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name]

    def load(self, db: Connection, table: Any, *conditions: Any) -> Keys:
        columns = (func.coalesce(table.c[name], value) for name, value in self._defaults.items())
        keys, *found = _columns(db, select(table.c.post, *columns).where(*conditions))
        places = np.array(keys, dtype=np.int64)
        for array, values in zip(self._arrays.values(), found, strict=True):
            array[places] = values
        return places

    def set(self, key: int, values: dict[str, Any]) -> None:
        for name, default in self._defaults.items():
            self._arrays[name][key] = default if values[name] is None else values[name]


class QueueIndex:
    """For one model and one reviewer. It only reads what the standing rule stored."""

    def __init__(self, project: Project, model: str | None, reviewer: str) -> None:
        self.model = model
        self._project = project
        self._reviewer = reviewer
        with project.reading() as db:
            self._load_posts(db)
            self._load_answers(db)
            self._standing = _Numbers(
                self._size,
                dict.fromkeys(("level", "timing", "drafted_level", "drafted_timing"), UNSET)
                | dict.fromkeys(("differing", "attended"), False)
                | {"factors": 0, "weight": 0},
            )
            self._standing.load(db, schema.standings)
            reviews = schema.reviews.c
            mine = select(reviews.post, reviews.status).where(reviews.rater == reviewer)
            keys, statuses = _columns(db, mine)
            self._status = self._array(keys, list(map(_STATUSES.index, statuses)), UNSET)
        self.model_level, self.failed = self._answer["level"], self._answer["failed"]
        self.decided_level, self.attended = self._standing["level"], self._standing["attended"]

    def _load_posts(self, db: Connection) -> None:
        posts = schema.posts.c
        time, position = func.coalesce(posts.time, NO_TIME), func.coalesce(posts.position, -1)
        keys, authors, times, positions = _columns(
            db, select(posts.key, posts.author, time, position)
        )
        self.keys: Keys = np.sort(np.array(keys, dtype=np.int64))
        self._size = int(self.keys.max(initial=0)) + 1
        self.authors = sorted({name for name in authors if name})
        self._author_codes = {name: code for code, name in enumerate(self.authors)}
        self.author = self._array(keys, [self._author_codes.get(name, -1) for name in authors], -1)
        self.time = self._array(keys, times, NO_TIME)
        self.position = self._array(keys, positions, -1)

    def _load_answers(self, db: Connection) -> None:
        self._answer = _Numbers(
            self._size,
            {"level": NOT_SCORED, "timing": UNSET, "factors": 0, "failed": False, "higher": 0.0}
            | {"severity": WAITING_PRIORITY, "presence": 1.0, "soonness": 0.0},
        )
        answered = self._answer.load(
            db, schema.predictions, schema.predictions.c.model == self.model
        )
        self._answer["level"][~self._among(answered.tolist())] = WAITING

    def _array(self, keys: list[int], values: list[Any], otherwise: Any) -> NDArray[Any]:
        array = np.full(self._size, otherwise)
        array[keys] = values
        return array

    def note_prediction(self, key: int, prediction: Prediction) -> None:
        self._answer.set(key, rows.prediction_numbers(prediction, self._project.codebook))

    def note_case(self, case: Case) -> None:
        self._standing.set(
            case.key, derived.standing_numbers(case.standing, self._project.codebook)
        )
        self._status[case.key] = _STATUSES.index(case.history.status_of(self._reviewer))

    def _either(self, name: str) -> NDArray[Any]:
        """People's where they gave one, else the model's."""
        return np.where(self._standing[name] >= 0, self._standing[name], self._answer[name])

    @property
    def level(self) -> NDArray[Any]:
        return self._either("level")

    @property
    def timing(self) -> NDArray[Any]:
        return self._either("timing")

    @property
    def factors(self) -> NDArray[Any]:
        return np.where(self.decided_level >= 0, self._standing["factors"], self._answer["factors"])

    @property
    def reviewed(self) -> Mask:
        return np.asarray(self._status == _STATUSES.index(Status.CONFIRMED))

    def showing(self, status: Show) -> Mask:
        standing, decided = self._standing, self.decided_level >= 0
        match status:
            case Show.ANY:
                found = np.ones(self._size, dtype=bool)
            case Show.TO_REVIEW:
                found = ~self.reviewed
            case Show.REVIEWED:
                found = self.reviewed
            case Show.SKIPPED:
                found = self._status == _STATUSES.index(Status.SKIPPED)
            case Show.URGENT:
                found = np.maximum(self.timing, standing["drafted_timing"]) == Timing.NOW
            case Show.RAISED:
                found = standing["drafted_level"] > np.maximum(self.level, Level.INDICATOR)
                found |= standing["drafted_timing"] > self.timing
            case Show.DIFFERING:
                found = standing["differing"]
            case Show.SECOND_LOOK:
                doubtful = self._answer["higher"] >= self._project.settings.sensitivity.threshold
                found = ~decided & (self.model_level == Level.INDICATOR) & doubtful
            case Show.FOLLOWED:
                found = standing["weight"] > 0
            case Show.BY_OTHERS:
                found = decided & ~self.reviewed
        return np.asarray(found)

    def waiting(self) -> Keys:
        return np.asarray(self.keys[self.model_level[self.keys] == WAITING])

    def history_of(self, key: int) -> Keys:
        """The keys of the author's posts, in the order in which they were written."""
        if self.author[key] < 0:
            return np.full(1, key, dtype=np.int64)
        keys = np.flatnonzero(self.author == self.author[key])
        dated = (self.time[keys] != NO_TIME).all()
        return np.asarray(keys[np.lexsort((self.position[keys], self.time[keys] * dated))])

    def select(self, wanted: QueueFilter, blind: bool = False) -> Keys:
        """In blind mode, nothing from the model or other raters filters or orders the queue."""
        keep = np.ones(self._size, dtype=bool)
        if wanted.search.strip():
            keep &= self._among(self._project.search(wanted.search))
        if wanted.author:
            keep &= self.author == self._author_codes.get(wanted.author, -2)
        if wanted.status.allowed_blind or not blind:
            keep &= self.showing(wanted.status)
        if not blind:
            if wanted.only is not None:
                keep &= self._among(list(wanted.only))
            if wanted.level is not None:
                keep &= np.maximum(self.level, NOT_SCORED) == wanted.level
            if wanted.factor:
                keep &= (self.factors & self._project.codebook.factor_mask([wanted.factor])) != 0
        return self._ordered(self.keys[keep[self.keys]], wanted.order, blind)

    def priorities(self) -> NDArray[np.float64]:
        """A person's level and timing count in place of the model's, and a draft can only lift."""
        answer, standing = self._answer, self._standing
        level, timing = standing["level"], standing["timing"]
        severity = np.where(level >= 0, _SEVERITIES[level], answer["severity"])
        # The model's `past` never moves a level that a person gave, and nothing moves the unread.
        presence = np.where(level >= 0, 1.0, answer["presence"])
        presence = np.where((timing >= 0) & (self.level >= 0), _PRESENCE[timing], presence)
        soonness = np.where(timing >= 0, _SOONNESS[timing], answer["soonness"])
        plain = combine(severity, presence, soonness)
        drafted = combine(
            _SEVERITIES[np.maximum(standing["drafted_level"], self.level).clip(0)],
            1.0,
            np.where(standing["drafted_timing"] >= 0, _SOONNESS[Timing.NOW], soonness),
        )
        return np.asarray(np.where(self.showing(Show.RAISED), np.maximum(plain, drafted), plain))

    def _among(self, keys: list[int]) -> Mask:
        return self._array([key for key in keys if key < self._size], [True], False)

    def _ordered(self, keys: Keys, order: Order, blind: bool) -> Keys:
        if order is Order.NEWEST:
            return keys[np.argsort(self.time[keys], kind="stable")[::-1]]
        if order is Order.IMPORTED and not blind:
            return keys
        # A file can itself be sorted by label, so the blind order is a fixed shuffle.
        priority = keys * 2_654_435_761 % 2**32 / 2**32 if blind else self.priorities()[keys]
        if order is not Order.AUTHOR:
            return keys[np.argsort(-priority, kind="stable")]
        group = np.where(self.author[keys] < 0, len(self.authors) + keys, self.author[keys])
        highest = np.full(len(self.authors) + self._size, -1.0)
        np.maximum.at(highest, group, priority)
        return keys[np.lexsort((self.position[keys], self.time[keys], group, -highest[group]))]
