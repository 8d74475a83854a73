"""Turns rows of any format into checked records."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.codebook import find_timing
from trident_core.domain.posts import MAX_POST_CHARACTERS, Post, Record
from trident_core.domain.removal import BODY_REMOVED
from trident_core.exchange.account import Account, Heading
from trident_core.exchange.ids import made_id
from trident_core.exchange.reviews import with_links, with_logs
from trident_core.exchange.rows import Purpose, ReadOptions, Row, RowError
from trident_core.exchange.tables import columns, reddit
from trident_core.exchange.tables.cells import (
    has_words,
    is_blank,
    is_missing,
    portable,
    strings_in,
    structured,
    text_of,
    without_markup,
)
from trident_core.exchange.tables.dates import misread_in_format_1, parse_time
from trident_core.exchange.tables.label_cells import (
    MARKS,
    LabelParser,
    Marks,
    PostText,
    says_nothing,
)
from trident_core.exchange.tables.layouts import Layout
from trident_core.exchange.tables.shared_names import is_own_priority

MAX_NAME_CHARACTERS = 500
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_POSITION = re.compile(r"\d{1,9}")
_STRUCTURES = ("model", "annotations", *columns.LOGS)
_ANNOTATION_FIELDS = frozenset(
    {MARKS, *columns.LABEL_ROLES, *columns.LABEL_DETAILS, *columns.REVIEW_DETAILS, *columns.LINKS}
)


def _name(value: Any, role: str) -> str | None:
    if (isinstance(value, float) and abs(value) >= 1e15) or _ROUNDED_NUMBER.fullmatch(str(value)):
        raise RowError(f"a spreadsheet has rounded its {role}. Store that column as text")
    name = "" if value == {} else text_of(value).strip()
    if len(name) > MAX_NAME_CHARACTERS:
        raise RowError(f"its {role} passes the limit of {MAX_NAME_CHARACTERS} characters")
    return name or None


def _is_true(value: Any) -> bool:
    return text_of(value).strip().lower() in ("true", "yes", "1")


def _post_text(cells: Mapping[str, Any], layout: Layout) -> PostText:
    """Title and body are one post, unless the body repeats the title already."""
    body = text_of(cells.get("text"))
    title = "" if is_missing(cells.get("title")) else text_of(cells["title"])
    if layout.reddit:
        body, title = reddit.clean_text(body), reddit.clean_text(title)
    elif body.startswith(f"{title.strip()}\n") or body.strip() == title.strip():
        title = ""
    if "." in layout.roles.get("text", ""):
        body = without_markup(body)
    if not title or not body:
        return PostText(title or body)
    return PostText(f"{title}\n\n{body}", len(title) + 2)


class RowParser:
    def __init__(
        self,
        options: ReadOptions,
        purpose: Purpose,
        date_order: Callable[[], str | None],
        account: Account,
    ) -> None:
        self._purpose, self._codebook = purpose, options.codebook
        self._date_order = date_order
        self._account = account
        self._labels = LabelParser(options.label_map, options.codebook, account)
        self._unnamed: Counter[str] = Counter()
        self._kept: set[str] = set()
        self._unread: set[str] = set()
        scales = (scale.name for scale in options.codebook.scales)
        self._shared = (*_STRUCTURES, "scales", *scales, "timing", "position")

    def parse(self, row: Row, layout: Layout, fields: Mapping[str, Any]) -> Record:
        for column, more in layout.continued:
            fields = {**fields, column: text_of(fields[column]) + text_of(fields[more])}
        cells = {**row.implied, **{role: fields[column] for role, column in layout.roles.items()}}
        given = row.cells if fields is row.cells else {**row.cells, **fields}
        extra = {name: portable(given[name]) for name in layout.others}
        self._hand_back(cells, extra, layout)
        self._drop_repeats(cells, extra, layout)
        text = _post_text(cells, layout)
        self._note_others(extra, text.whole)
        if not text.whole.strip() and self._purpose is not Purpose.LABELS:
            self._account.note(Heading.EMPTY, row.place)
        if self._purpose is Purpose.POSTS:
            return Record(self._post(text.whole, cells, extra | self._passed_along(cells)))
        post = self._post(text.whole, cells, extra)
        record = self._with_labels(post, cells, text if {"text", "title"} & set(cells) else None)
        logs = [structured(cells.get(name)) or () for name in columns.LOGS]
        if any(logs):
            record = with_logs(
                record, logs[0], logs[1], partial(parse_time, order=self._date_order)
            )
        if post.time and (misread := misread_in_format_1(cells["time"], post.time)):
            record = replace(record, misread_time=misread)
        differing, raised = (_is_true(cells.get(name)) for name in columns.FLAGS)
        return (
            replace(record, differing=differing, raised=raised) if differing or raised else record
        )

    def _note_others(self, extra: Mapping[str, Any], text: str) -> None:
        for name in (name for name in extra if name not in self._unread):
            if name not in self._kept:
                self._kept.add(name)
                self._account.note(Heading.KEPT, name)
            worded = bool if name.casefold() == "title" else has_words
            if any(worded(each) and each not in text for each in strings_in(extra[name])):
                self._unread.add(name)
                self._account.note(Heading.PROSE, name)

    def _is_theirs(self, role: str, cells: Mapping[str, Any]) -> bool:
        """A user's own column may share its name with one of ours. The cell tells them apart."""
        value = cells[role]
        if role == "position":
            return not is_missing(value) and not _POSITION.fullmatch(text_of(value).strip())
        if role == "timing":
            return not says_nothing(value) and find_timing(str(value)) is None
        if role == "scales":
            found = structured(value)
            known = isinstance(found, dict) and all(map(self._codebook.find_scale, map(str, found)))
            return not known or self._purpose is Purpose.POSTS
        if role in _STRUCTURES:
            return not isinstance(structured(value), dict | list)
        # In a scored file, a scale's own column is the input's label and not the model's.
        return "probabilities" in cells and not self._model_cells(cells)

    def _hand_back(self, cells: dict[str, Any], extra: dict[str, Any], layout: Layout) -> None:
        for role in self._shared:
            if role in layout.roles and self._is_theirs(role, cells):
                if not is_blank(value := cells.pop(role)):
                    extra[layout.roles[role]] = portable(value)
                if role == "timing":
                    self._account.note(
                        Heading.LABELS, "timings other than now, current, past or none"
                    )

    def _drop_repeats(
        self, cells: Mapping[str, Any], extra: dict[str, Any], layout: Layout
    ) -> None:
        """Columns that we wrote for people to read, and that only repeat others."""
        if "follow_up_log" in layout.roles:
            for name in extra.keys() & columns.FOLLOW_UP:
                if "follow_up_log" in cells or is_blank(extra[name]):
                    del extra[name]
        if "priority" in extra and self._wrote_priority(cells, extra["priority"]):
            del extra["priority"]

    def _passed_along(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """The labels of a file that is being scored, unless they are an earlier score."""
        if "probabilities" in cells:
            self._account.note(Heading.LABELS, "those beside an earlier score")
            return {}
        if structured(cells.get("annotations")):
            self._account.note(Heading.LABELS, "named raters' annotations")
        roles = (*columns.LABEL_ROLES, "factor_evidence", *columns.REVIEW_DETAILS)
        kept = {role: cells[role] for role in roles if role in cells}
        if isinstance(marks := cells.get(MARKS), Marks):
            kept |= {name: value for name, value in vars(marks).items() if value}
        return {f"input_{name}": portable(value) for name, value in kept.items()}

    def _wrote_priority(self, cells: Mapping[str, Any], priority: Any) -> bool:
        if not {"probabilities", "model_name", "model_level"} & cells.keys():
            return False
        try:
            prediction = self._labels.prediction(self._model_cells(cells) or cells, None)
        except RowError:
            return False
        return is_blank(priority) or is_own_priority(priority, prediction)

    def _post(self, text: str, cells: Mapping[str, Any], extra: dict[str, Any]) -> Post:
        if len(text) > MAX_POST_CHARACTERS and self._purpose is not Purpose.POSTS:
            raise RowError(f"the post passes the limit of {MAX_POST_CHARACTERS:,} characters")
        if text and reddit.is_placeholder(text_of(cells.get("text"))) and cells.get("title"):
            extra[BODY_REMOVED] = True
        author = _name(cells.get("author"), "author")
        author = None if reddit.is_placeholder(author) else author
        moment = None if self._purpose is Purpose.LABELS else self._time(cells.get("time"))
        position = "" if is_missing(cells.get("position")) else text_of(cells["position"]).strip()
        post_id = None if is_missing(cells.get("id")) else _name(cells["id"], "id")
        return Post(
            post_id or self._made_id(author, text),
            text,
            None if is_missing(author) else author,
            moment,
            int(position) if position else None,
            extra,
        )

    def _time(self, value: Any) -> datetime | None:
        return None if says_nothing(value) else parse_time(value, self._date_order)

    def _made_id(self, author: str | None, text: str) -> str:
        made = made_id(author, text)
        self._unnamed[made] += 1
        return made + (f"-{self._unnamed[made]}" if self._unnamed[made] > 1 else "")

    def _with_labels(self, post: Post, cells: Mapping[str, Any], text: PostText | None) -> Record:
        listed = structured(cells.get("annotations")) or []
        if not all(isinstance(each, dict) for each in listed):
            raise RowError("annotations must be a list of objects")
        for name in sorted(
            {name for each in listed for name in map(str, each)} - _ANNOTATION_FIELDS
        ):
            self._account.note(Heading.LABELS, f"the field {name} of annotations")
        annotations = [self._annotation(post.id, each, text) for each in listed]
        prediction, model = None, text_of(cells.get("model_name"))
        if nested := self._model_cells(cells):
            prediction = self._labels.prediction(nested, text)
            model = text_of(nested.get("model_name"))
        elif not all(
            is_missing(cells.get(key)) for key in ("probabilities", "error", "model_name")
        ):
            prediction = self._labels.prediction(cells, text)
            own = prediction.labels if not prediction.error else self._labels.labels(cells, text)
            return Record(post, own, prediction, model=model)

        if is_missing(cells.get("reviewer")) and is_missing(cells.get("status")):
            own = self._labels.labels(cells, text)
            return Record(post, own, prediction, tuple(annotations), model)
        first = self._annotation(post.id, cells, text)
        return Record(post, prediction=prediction, annotations=(first, *annotations), model=model)

    def _model_cells(self, cells: Mapping[str, Any]) -> Mapping[str, Any]:
        """A model's answer that stands beside a person's."""
        if isinstance(nested := structured(cells.get("model")), dict):
            return nested
        found = {n.removeprefix("model_"): cells[n] for n in columns.MODEL_COLUMNS if n in cells}
        if all(map(is_missing, found.values())):
            return {}
        return {name: cells.get(name) for name in columns.MODEL_DETAILS} | found

    def _annotation(
        self, post_id: str, cells: Mapping[str, Any], text: PostText | None
    ) -> Annotation:
        seconds = text_of(cells.get("seconds")).replace(",", ".")
        rater = _name(cells.get("reviewer"), "reviewer") or ""
        status = Status.__members__.get(
            text_of(cells.get("status")).strip().upper(), Status.CONFIRMED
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
            text_of(cells.get("note")),
            self._time(cells.get("reviewed_at")),
            _is_true(cells.get("blind")),
            float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else None,
        )
        version = text_of(cells.get("codebook_version")).removesuffix(".0")
        annotation = replace(
            annotation,
            codebook=int(version) if re.fullmatch(r"[0-9]{1,6}", version) else 1,
            unsure=_is_true(cells.get("unsure")),
        )
        return with_links(post_id, annotation, cells)
