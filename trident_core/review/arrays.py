"""A few numbers for every post, in memory, so that filtering and ordering need no query."""

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select

from trident_core.domain.annotations import Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import VERSION_MARK, first_id
from trident_core.domain.priority import SEVERITY, WAITING_PRIORITY, combine, timing_terms
from trident_core.project.storage import derived, rows, schema
from trident_core.project.store import Project

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]
NOT_SCORED, WAITING, UNSET = -1, -2, -1
NO_TIME, NEVER = int(np.iinfo(np.int64).min), int(np.iinfo(np.int64).max)
_STATUSES = [status.value for status in Status]
_SEVERITIES = np.array([SEVERITY[level] for level in Level])
_PRESENCE, _SOONNESS = np.array([timing_terms(timing) for timing in Timing]).T


class Import(NamedTuple):
    time: int
    name: str


def _columns(db: Connection, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
    """As JSON, which crosses into Python several times faster than rows do."""
    inner = query.subquery()
    return list(map(json.loads, db.execute(select(*map(func.json_group_array, inner.c))).one()))


def _small(**defaults: int) -> dict[str, Any]:
    return {name: np.int8(value) for name, value in defaults.items()}


class _Numbers:
    """Columns of a table, as arrays by post key. A null, or no row, takes the default."""

    def __init__(self, size: int, defaults: dict[str, Any]) -> None:
        self._arrays = {name: np.full(size, value) for name, value in defaults.items()}
        self._defaults = {name: np.asarray(value).item() for name, value in defaults.items()}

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


class PostArrays:
    """For one model and one reviewer. It only reads what the standing rule stored.

    `person` numbers the authors in the order of `authors`. After them, each post that has no
    author is a person, together with its edited versions.
    """

    def __init__(self, project: Project, model: str | None, reviewer: str) -> None:
        self.model = model
        self.project = project
        self._reviewer = reviewer
        with project.reading() as db:
            self._load_posts(db)
            self._load_arrivals(db)
            self._load_answers(db)
            self._load_standings(db)
        self.model_level, self.failed = self.answer["level"], self.answer["failed"]
        self.decided_level, self.attended = self.standing["level"], self.standing["attended"]

    def _load_posts(self, db: Connection) -> None:
        posts = schema.posts.c
        time, position = func.coalesce(posts.time, NO_TIME), func.coalesce(posts.position, -1)
        keys, authors, times, positions, imports = _columns(
            db, select(posts.key, posts.author, time, position, func.coalesce(posts.import_key, 0))
        )
        places = np.array(keys, dtype=np.int64)
        self.keys: Keys = np.sort(places)
        self.size = int(self.keys.max(initial=0)) + 1
        self.authors = sorted({name for name in authors if name})
        self.author_codes = {name: code for code, name in enumerate(self.authors)}
        self.author = self._array(places, [self.author_codes.get(n, -1) for n in authors], -1)
        self.time = self._array(places, times, NO_TIME)
        self.position = self._array(places, positions, -1)
        self.import_key = self._array(places, imports, 0)

        marked = select(posts.id, posts.key).where(posts.id.contains(VERSION_MARK))
        firsts = {key: first_id(name) for name, key in db.execute(marked) if first_id(name) != name}
        first_keys = rows.load_keys(db, list(firsts.values()))
        self.edited = self.among(list(firsts))
        self.first_version = np.arange(self.size)
        for key, name in firsts.items():
            self.first_version[key] = first_keys.get(name, key)
        alone = len(self.authors) + self.first_version
        self.person = np.where(self.author < 0, alone, self.author)
        # Platforms and typists vary a name's case. That is enough to lift a post, not to join two.
        firsts_alike: dict[str, int] = {}
        codes = [firsts_alike.setdefault(name.casefold(), n) for n, name in enumerate(self.authors)]
        self.namesake = np.where(self.author < 0, alone, np.array([*codes, 0])[self.author])
        self.people = len(self.authors) + self.size

    def _load_arrivals(self, db: Connection) -> None:
        self.imports = {key: Import(*rest) for key, *rest in db.execute(select(schema.imports))}
        times = np.full(max(self.imports, default=0) + 1, NO_TIME)
        times[list(self.imports)] = [each.time for each in self.imports.values()]
        self.received = times[self.import_key]
        self.dealt_lifted = self.among(list(db.scalars(select(schema.lifts.c.post))))

    def _load_answers(self, db: Connection) -> None:
        self.answer = _Numbers(
            self.size,
            _small(level=NOT_SCORED, timing=UNSET)
            | {"factors": 0, "failed": False, "textless": False, "higher": 0.0}
            | {"severity": WAITING_PRIORITY, "presence": 1.0, "soonness": 0.0},
        )
        # An earlier model's answers stand in, so that no post sinks while all are scored again.
        models = (*self.project.settings.stand_ins_for(self.model)[::-1], self.model)
        table = schema.predictions
        answered = [self.answer.load(db, table, table.c.model == name) for name in models]
        self.answer["level"][~self.among(np.concatenate(answered))] = WAITING
        self.unanswered = ~self.among(answered[-1])

    def _load_standings(self, db: Connection) -> None:
        self.standing = _Numbers(
            self.size,
            _small(level=UNSET, timing=UNSET, drafted_level=UNSET, drafted_timing=UNSET, weight=0)
            | dict.fromkeys(("differing", "attended", "screened", "begun"), False)
            | {"factors": 0, "grave_at": NO_TIME, "due": NEVER},
        )
        self.standing.load(db, schema.standings)
        stands, reviews = schema.standings.c, schema.reviews.c
        owned = select(stands.post, stands.owner).where(stands.weight > 0)
        self.owners: dict[int, str | None] = {row.post: row.owner for row in db.execute(owned)}
        mine = select(reviews.post, reviews.status).where(reviews.rater == self._reviewer)
        keys, statuses = _columns(db, mine)
        self._status = self._array(keys, list(map(_STATUSES.index, statuses)), np.int8(UNSET))

    def _array(self, keys: list[int] | Keys, values: list[Any], otherwise: Any) -> NDArray[Any]:
        array = np.full(self.size, otherwise)
        array[keys] = values
        return array

    def among(self, keys: list[int] | Keys) -> Mask:
        places = np.asarray(keys, dtype=np.int64)
        return self._array(places[places < self.size], [True], False)

    def where(self, mask: Mask) -> Keys:
        return self.keys[mask[self.keys]]

    def note_prediction(self, key: int, prediction: Prediction) -> None:
        self.unanswered[key] = False
        self.answer.set(key, rows.prediction_numbers(prediction, self.project.codebook))

    def note_case(self, case: Case) -> None:
        numbers = derived.standing_numbers(case.standing, self.project.codebook)
        self.standing.set(case.key, numbers)
        self.owners[case.key] = numbers["owner"]
        self._status[case.key] = _STATUSES.index(case.history.status_of(self._reviewer))

    def _either(self, name: str) -> NDArray[Any]:
        """People's where they gave one, else the model's."""
        return np.where(self.standing[name] >= 0, self.standing[name], self.answer[name])

    @property
    def level(self) -> NDArray[Any]:
        return self._either("level")

    @property
    def timing(self) -> NDArray[Any]:
        return self._either("timing")

    def factors_of(self, keys: list[int] | Keys | slice) -> NDArray[Any]:
        decided, suggested = self.standing["factors"][keys], self.answer["factors"][keys]
        return np.where(self.decided_level[keys] >= 0, decided, suggested)

    def own_status_is(self, status: Status) -> Mask:
        return np.asarray(self._status == _STATUSES.index(status))

    @property
    def reviewed(self) -> Mask:
        return self.own_status_is(Status.CONFIRMED)

    @property
    def followed(self) -> Mask:
        return np.asarray(self.standing["weight"] > 0)

    @property
    def raised(self) -> Mask:
        higher = self.standing["drafted_level"] > self.level.clip(0)
        return np.asarray(higher | (self.standing["drafted_timing"] > self.timing))

    @property
    def urgent(self) -> Mask:
        return np.asarray(
            np.maximum(self.timing, self.standing["drafted_timing"]) == Timing.NOW.value
        )

    @property
    def severe(self) -> Mask:
        """As `Case.gravest` has it: the model's `past` never softens a person's level."""
        standing, level, floor = self.standing, self.level, Level.BEHAVIOR.value
        timing = np.where(self.decided_level >= 0, standing["timing"], self.timing)
        lifted = (standing["drafted_level"] > level) & (standing["drafted_level"] >= floor)
        return np.asarray(lifted | ((level >= floor) & (timing != Timing.PAST.value)))

    @property
    def second_look(self) -> Mask:
        doubtful = self.answer["higher"] >= self.project.settings.sensitivity.threshold
        return np.asarray((self.decided_level < 0) & (self.model_level == 0) & doubtful)

    def waiting(self) -> Keys:
        """For the model's own answer. Some may have a stand-in's."""
        return self.where(self.unanswered)

    def history_of(self, key: int) -> Keys:
        """The keys of the person's posts, in the order in which they were written."""
        keys = np.flatnonzero(self.person == self.person[key])
        dated = (self.time[keys] != NO_TIME).all()
        return np.asarray(keys[np.lexsort((self.position[keys], self.time[keys] * dated))])

    def versions_of(self, key: int) -> Keys:
        """The first version of a post and each edit of it, in the order in which they came."""
        return np.flatnonzero(self.first_version == self.first_version[key])

    def priorities(self) -> NDArray[np.float64]:
        """A person's level and timing count in place of the model's, and a draft can only lift."""
        answer, standing = self.answer, self.standing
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
        return np.asarray(np.where(self.raised, np.maximum(plain, drafted), plain))
