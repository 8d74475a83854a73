"""Turns rows of any format into checked records."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from enum import Enum, auto
from functools import lru_cache, partial
from typing import Any

from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.codebook import find_timing, name_key
from trident_core.domain.errors import InputError
from trident_core.domain.posts import MAX_POST_CHARACTERS, Post, Record
from trident_core.exchange.reviews import with_links, with_logs
from trident_core.exchange.rows import ReadOptions, Row, RowError
from trident_core.exchange.tables import columns, reddit
from trident_core.exchange.tables.columns import is_blank
from trident_core.exchange.tables.dates import parse_time
from trident_core.exchange.tables.label_cells import LabelParser, says_nothing, structured
from trident_core.exchange.tables.shared_names import is_own_priority

MAX_NAME_CHARACTERS = 500
CONTINUED = re.compile(r"(.+) \(continued \d+\)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
NO_TEXT = "it has no text column. Call one text or post, or choose it (--column text=NAME)"


class Purpose(Enum):
    EVERYTHING = auto()
    POSTS = auto()  # labels are passed along unread, and no post is too long
    LABELS = auto()  # text may be missing, and times are not read


@dataclass(frozen=True)
class Layout:
    roles: dict[str, str]
    others: tuple[str, ...]
    continued: tuple[tuple[str, str], ...]
    reddit: bool


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise RowError("a list or an object stands where text belongs")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _name(value: Any, role: str) -> str | None:
    if (isinstance(value, float) and abs(value) >= 1e15) or _ROUNDED_NUMBER.fullmatch(str(value)):
        raise RowError(f"a spreadsheet has rounded its {role}. Store that column as text")
    name = _text(value).strip()
    if len(name) > MAX_NAME_CHARACTERS:
        raise RowError(f"its {role} passes the limit of {MAX_NAME_CHARACTERS} characters")
    return name or None


def _is_true(value: Any) -> bool:
    return _text(value).strip().lower() in ("true", "yes", "1")


def _portable(value: Any) -> Any:
    """The value as JSON can hold it."""
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {_text(key): _portable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_portable(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, int) else str(value)


class RowParser:
    def __init__(
        self,
        options: ReadOptions,
        purpose: Purpose,
        date_order: Callable[[], str | None],
        has_timings: Callable[[], bool],
    ) -> None:
        if unknown := set(options.columns) - set(columns.ROLES):
            raise InputError(f"{min(unknown)} is not one of the roles {', '.join(columns.ROLES)}")
        self._options = options
        self._purpose = purpose
        self._date_order = date_order
        self._has_timings = has_timings
        self._labels = LabelParser(options.label_map, options.codebook)
        self._unnamed: Counter[bytes] = Counter()
        self.layout = lru_cache(maxsize=256)(self._layout)

    def _layout(self, names: tuple[str, ...]) -> Layout:
        roles = columns.guess_roles(names, self._options.columns)
        if "timing" in roles and not self._has_timings():
            del roles["timing"]
        free = {name_key(name): name for name in names if name not in roles.values()}
        details = [*columns.LABEL_DETAILS, *columns.MODEL_COLUMNS]
        if {"probabilities", "model", "modelname", "modellevel"} & set(free):
            details += columns.MODEL_DETAILS
        if {"reviewer", "reviewedat"} <= set(free):
            details += columns.REVIEW_DETAILS
        # By their exact names, since a user's own sheet may well have a "Review ID".
        if set(columns.LOGS) & set(names) or {"review_id", "reviewed_at", "blind"} <= set(names):
            logs = () if self._purpose is Purpose.POSTS else columns.LOGS
            details += [name for name in (*columns.LINKS, *columns.FLAGS, *logs) if name in names]
        roles |= {name: free[name_key(name)] for name in details if name_key(name) in free}
        continued = tuple(
            (match[1], name)
            for name in names
            if (match := CONTINUED.fullmatch(name)) and match[1] in names
        )
        is_reddit = reddit.is_reddit({name_key(name) for name in names})
        taken = {*roles.values(), *(name for _, name in continued), *reddit.COPIES_OF_TEXT}
        return Layout(roles, tuple(n for n in names if n not in taken), continued, is_reddit)

    def has_text(self, row: Row) -> bool:
        roles = self.layout(tuple(row.cells)).roles
        labels_suffice = self._purpose is Purpose.LABELS and "id" in roles
        return labels_suffice or "text" in roles or "title" in roles

    def parse(self, row: Row) -> Record:
        if row.fault or not self.has_text(row):
            raise RowError(row.fault or NO_TEXT)
        layout, given = self.layout(tuple(row.cells)), row.cells
        for column, more in layout.continued:
            given = {**given, column: _text(given[column]) + _text(given[more])}
        cells = {**row.implied, **{role: given[column] for role, column in layout.roles.items()}}
        extra = {name: _portable(given[name]) for name in layout.others}
        # A user's own column may share its name with one of ours.
        for role in ("model", "annotations", "classes", *columns.LOGS):
            if not isinstance(structured(cells.get(role, [])), dict | list):
                value = cells.pop(role)
                extra |= {} if is_blank(value) else {layout.roles[role]: _portable(value)}
        if not says_nothing(timing := cells.get("timing")) and find_timing(str(timing)) is None:
            extra[layout.roles["timing"]] = _portable(cells.pop("timing"))
        if "follow_up_log" in layout.roles:  # beside the log, these only repeat it or are empty
            logged = "follow_up_log" in cells
            repeats = (
                n for n in columns.FOLLOW_UP if n in extra and (logged or is_blank(extra[n]))
            )
            for name in list(repeats):
                del extra[name]
        if "priority" in extra and self._wrote_priority(cells, extra["priority"]):
            del extra["priority"]

        if self._purpose is Purpose.POSTS:
            for role in (
                *columns.LABEL_ROLES,
                "factor_evidence",
                "classes",
                *columns.REVIEW_DETAILS,
            ):
                if role in cells and "probabilities" not in cells:
                    extra[f"input_{role}"] = _portable(cells[role])
            return Record(self._post(cells, extra, layout))
        post = self._post(cells, extra, layout)
        record = self._with_labels(
            post, cells, post.text if {"text", "title"} & set(cells) else None
        )
        logs = [structured(cells.get(name)) or () for name in columns.LOGS]
        if any(logs):
            record = with_logs(
                record, logs[0], logs[1], partial(parse_time, order=self._date_order)
            )
        differing, raised = (_is_true(cells.get(name)) for name in columns.FLAGS)
        return (
            replace(record, differing=differing, raised=raised) if differing or raised else record
        )

    def _wrote_priority(self, cells: Mapping[str, Any], priority: Any) -> bool:
        if not {"probabilities", "model_name", "model_level"} & cells.keys():
            return False
        try:
            prediction = self._labels.prediction(self._model_cells(cells) or cells, None)
        except RowError:
            return False
        return is_blank(priority) or is_own_priority(priority, prediction)

    def _post(self, cells: Mapping[str, Any], extra: dict[str, Any], layout: Layout) -> Post:
        text, title = _text(cells.get("text")), _text(cells.get("title"))
        if layout.reddit:
            text, title = reddit.clean_text(text), reddit.clean_text(title)
        if title:
            text = f"{title}\n\n{text}" if text else title
        if len(text) > MAX_POST_CHARACTERS and self._purpose is not Purpose.POSTS:
            raise RowError(f"the post passes the limit of {MAX_POST_CHARACTERS:,} characters")
        author = reddit.known_author(_name(cells.get("author"), "author"))
        moment = None if self._purpose is Purpose.LABELS else self._time(cells.get("time"))
        position = _text(cells.get("position")).strip()
        if position and not (position.isdecimal() and len(position) < 10):
            extra["position"], position = position, ""
        post_id = _name(cells.get("id"), "id") or self._id_from_content(author, text)
        return Post(post_id, text, author, moment, int(position) if position else None, extra)

    def _time(self, value: Any) -> datetime | None:
        return None if is_blank(value) else parse_time(value, self._date_order)

    def _id_from_content(self, author: str | None, text: str) -> str:
        """The same in every copy of the file, so that importing again adds nothing twice."""
        digest = hashlib.sha256(f"{author}\0{text}".replace("\r\n", "\n").encode()).digest()[:7]
        self._unnamed[digest] += 1
        repeat = self._unnamed[digest]
        return f"p{digest.hex()}" + (f"-{repeat}" if repeat > 1 else "")

    def _with_labels(self, post: Post, cells: Mapping[str, Any], text: str | None) -> Record:
        listed = structured(cells.get("annotations")) or []
        if not all(isinstance(each, dict) for each in listed):
            raise RowError("annotations must be a list of objects")
        annotations = [self._annotation(post.id, each, text) for each in listed]
        prediction, model = None, _text(cells.get("model_name"))
        if nested := self._model_cells(cells):
            prediction = self._labels.prediction(nested, text)
            model = _text(nested.get("model_name"))
        elif not all(is_blank(cells.get(key)) for key in ("probabilities", "error", "model_name")):
            prediction = self._labels.prediction(cells, text)
            own = prediction.labels if not prediction.error else self._labels.labels(cells, text)
            return Record(post, own, prediction, model=model)

        if is_blank(cells.get("reviewer")) and is_blank(cells.get("status")):
            own = self._labels.labels(cells, text)
            return Record(post, own, prediction, tuple(annotations), model)
        first = self._annotation(post.id, cells, text)
        return Record(post, prediction=prediction, annotations=(first, *annotations), model=model)

    def _model_cells(self, cells: Mapping[str, Any]) -> Mapping[str, Any]:
        """A model's answer that stands beside a person's."""
        if isinstance(nested := structured(cells.get("model")), dict):
            return nested
        found = {n.removeprefix("model_"): cells[n] for n in columns.MODEL_COLUMNS if n in cells}
        if all(map(is_blank, found.values())):
            return {}
        return {name: cells.get(name) for name in columns.MODEL_DETAILS} | found

    def _annotation(self, post_id: str, cells: Mapping[str, Any], text: str | None) -> Annotation:
        seconds = _text(cells.get("seconds")).replace(",", ".")
        rater = _name(cells.get("reviewer"), "reviewer") or ""
        status = Status.__members__.get(
            _text(cells.get("status")).strip().upper(), Status.CONFIRMED
        )
        if rater == GOLD and status is not Status.ADJUDICATED:
            status = Status.GOLD
        labels, draft = self._labels.labels(cells, text), structured(cells.get("draft"))
        if status.unfinished and isinstance(draft, dict):
            labels = labels.over(self._labels.labels(draft, text))
        annotation = Annotation(
            GOLD if status is Status.GOLD else rater,
            labels,
            status,
            _text(cells.get("note")),
            self._time(cells.get("reviewed_at")),
            _is_true(cells.get("blind")),
            float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else None,
        )
        return with_links(post_id, annotation, cells)
