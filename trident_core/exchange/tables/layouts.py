"""Settles which columns a row is read by, from their names and from what the first rows hold."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.domain.errors import InputError
from trident_core.exchange.rows import Purpose, ReadOptions, Row
from trident_core.exchange.tables import columns, reddit
from trident_core.exchange.tables.cells import is_blank, is_prose, is_quotable, strings_in
from trident_core.exchange.tables.dates import holds_times, with_day
from trident_core.exchange.tables.label_cells import MARKS
from trident_core.exchange.tables.shared_names import holds_timings

CHOOSE_TEXT = "Choose the text column (--column text=NAME)"
_CONTINUED = re.compile(r"(.+) \(continued \d+\)")
_TWO_WORDS = re.compile(r"\w [a-z]")  # which a name or a participant's number is not
_CODE = re.compile(r"\S*[\d/]\S*")
# Names that as often mean something else, so that their cells decide.
_DOUBTFUL: dict[str, Callable[[Iterable[Any]], bool]] = {
    "timing": holds_timings,
    "subject": lambda cells: any(is_prose(cell) or _TWO_WORDS.search(str(cell)) for cell in cells),
    "published": holds_times,
    "from": lambda cells: not holds_times(cells),
}


@dataclass(frozen=True)
class Layout:
    """`roles` also has the columns that this product writes, under their own names."""

    roles: dict[str, str]
    others: tuple[str, ...]
    continued: tuple[tuple[str, str], ...]
    spare_texts: tuple[str, ...]
    day: str | None
    reddit: bool


Found = Sequence[tuple[Layout, Mapping[str, Any]]]


class Layouts:
    def __init__(self, options: ReadOptions, purpose: Purpose, first_rows: Sequence[Row]) -> None:
        codebook, self._purpose = options.codebook, purpose
        # A site's scale is a role too, by its name or its code.
        self._chosen = {
            (scale.name if (scale := codebook.find_scale(role)) else role): column
            for role, column in options.columns.items()
        }
        known = [*columns.ROLES, *(scale.name for scale in codebook.scales)]
        if unknown := self._chosen.keys() - known:
            raise InputError(f"{min(unknown)} is not one of the roles {', '.join(known)}")
        self._scales = () if purpose is Purpose.POSTS else codebook.scales
        self._layout = lru_cache(maxsize=256)(self._new_layout)
        self._holds = cache(self._column_holds)
        self._rows = [row for row in first_rows if not row.fault]
        self._sample = [columns.fields_of(row.cells, self._chosen) for row in self._rows]

    def of(self, row: Row) -> tuple[Layout, dict[str, Any]]:
        """Also the row's fields. Posts and comments in one table may each have a text column."""
        fields = columns.fields_of(row.cells, self._chosen)
        names = tuple(row.cells), tuple(fields)
        layout = self._layout(*names)
        if layout.spare_texts and is_blank(fields[layout.roles["text"]]):
            spares = (name for name in layout.spare_texts if isinstance(fields[name], str))
            layout = self._layout(*names, next((n for n in spares if fields[n].strip()), ""))
        if layout.day:
            clock = layout.roles["time"]
            fields = {**fields, clock: with_day(fields[clock], fields[layout.day])}
        return layout, fields

    def has_text(self, layout: Layout) -> bool:
        labels_suffice = self._purpose is Purpose.LABELS and "id" in layout.roles
        return labels_suffice or "text" in layout.roles or "title" in layout.roles

    def check(self) -> None:
        """Asks, where the first rows have no text or could have it in either of two columns."""
        if not self._rows:
            return
        if (timing := self._chosen.get("timing")) and not self._holds(timing, "timing"):
            raise InputError(
                f"its column {timing} does not hold timings, which are now, current, past or none"
            )
        found = [self.of(row) for row in self._rows]
        if not (with_text := [each for each in found if "text" in each[0].roles]):
            self._check_textless(found)
        elif "text" not in self._chosen and (rival := _rival(with_text)):
            first, other = (name if is_quotable(name) else "another column" for name in rival)
            raise InputError(f"its text could be in {first} or in {other}. {CHOOSE_TEXT}")

    def _check_textless(self, found: Found) -> None:
        """Titles or labels alone will do, unless titles stand beside prose that may be a body."""
        if self._chosen.get("text"):
            raise InputError(f"it has no column called {self._chosen['text']}")
        layout, fields = found[0]
        prose = {name: None for each in found for name in _unread_prose(*each)}
        unclear = prose and "title" in layout.roles and "text" not in self._chosen
        if unclear or not any(self.has_text(each) for each, _ in found):
            # With no role known, the header itself may be a post.
            names = list(filter(is_quotable, prose or fields))[:12] if layout.roles else []
            has = f", but it has {', '.join(names)}" if names else ""
            raise InputError(f"{self._rows[0].place}: it has no text column{has}. {CHOOSE_TEXT}")

    def _column_holds(self, column: str, kind: str) -> bool:
        return _DOUBTFUL[kind](fields[column] for fields in self._sample if column in fields)

    def _roles(self, names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
        roles = columns.guess_roles(names, chosen)
        for role, column in roles.items():
            kind = name_key(column)
            if kind in _DOUBTFUL and role not in chosen and not self._holds(column, kind):
                return self._roles([name for name in names if name != column], chosen)
        return roles

    def _new_layout(self, cells: tuple[str, ...], names: tuple[str, ...], text: str = "") -> Layout:
        chosen = {**self._chosen, "text": text} if text else self._chosen
        scales = self._scale_columns(names)
        unclaimed = [name for name in names if name not in scales.values()]
        roles = self._roles(unclaimed, chosen)
        ours = self._our_columns([name for name in unclaimed if name not in roles.values()])
        if "title" not in chosen and {"model_name", "reviewed_at"} & set(ours.values()):
            roles = self._roles(unclaimed, {**chosen, "title": ""})  # our own text is already whole
        roles |= ours | scales
        continued = tuple(
            (match[1], name)
            for name in names
            if (match := _CONTINUED.fullmatch(name)) and match[1] in names
        )
        taken = {*roles.values(), *(name for _, name in continued)}
        # An object travels whole, unless a role was taken from inside it.
        opened = {name.partition(".")[0] for name in taken if name not in cells}
        others = [name for name in cells if name not in opened or name in names]
        others += [name for name in names if name not in cells and name.partition(".")[0] in opened]
        copies = {name for name in others if name.rpartition(".")[2] in reddit.COPIES_OF_TEXT}
        text = roles.get("text", "")
        settled = "text" in chosen or name_key(text) in ("", "text", "post")
        free = [name for name in names if name not in taken]
        is_clock = name_key(roles.get("time", "")) == "time"
        return Layout(
            roles,
            tuple(name for name in others if name not in taken and name not in copies),
            continued,
            () if settled else tuple(_texts_beside(text, free)),
            next((n for n in free if name_key(n) == "date" and is_clock), None),
            reddit.is_reddit({columns.leaf_key(n) for n in names if _are_level(n, text)}),
        )

    def _scale_columns(self, names: Sequence[str]) -> dict[str, str]:
        free = (n for n in names if n not in map(self._chosen.get, columns.ROLES))
        by_key, found = {name_key(name): name for name in free}, {}
        for scale in self._scales:
            wanted = (
                [self._chosen[scale.name]]
                if scale.name in self._chosen
                else [scale.name, scale.code]
            )
            if column := next(
                (by_key[key] for key in map(name_key, wanted) if key and key in by_key), None
            ):
                found[scale.name] = column
            elif self._chosen.get(scale.name):
                raise InputError(f"it has no column called {self._chosen[scale.name]}")
        return found

    def _our_columns(self, names: Sequence[str]) -> dict[str, str]:
        free = {name_key(name): name for name in names if "." not in name}
        details = [MARKS, *columns.LABEL_DETAILS, *columns.MODEL_COLUMNS]
        if {"probabilities", "model", "modelname", "modellevel"} & set(free):
            details += columns.MODEL_DETAILS
        if {"reviewer", "reviewedat"} <= set(free):
            details += columns.REVIEW_DETAILS
        # By their exact names, since a user's own sheet may well have a "Review ID".
        if set(columns.LOGS) & set(names) or {"review_id", "reviewed_at", "blind"} <= set(names):
            logs = () if self._purpose is Purpose.POSTS else columns.LOGS
            details += [name for name in (*columns.LINKS, *columns.FLAGS, *logs) if name in names]
        return {name: free[name_key(name)] for name in details if name_key(name) in free}


def _are_level(column: str, other: str) -> bool:
    return column.count(".") == other.count(".")


def _texts_beside(text: str, names: Sequence[str]) -> Iterator[str]:
    return (n for n in columns.text_columns(names) if n != text and _are_level(n, text))


def _unread_prose(layout: Layout, fields: Mapping[str, Any]) -> Iterator[str]:
    unread = (name for name in fields if name not in layout.roles.values())
    return (name for name in unread if any(map(is_prose, strings_in(fields[name]))))


def _rival(found: Found) -> tuple[str, str] | None:
    """The guessed text column, and another that is as likely to hold the posts."""
    layout = found[0][0]
    text = layout.roles["text"]
    rows = [fields for each, fields in found if each.roles["text"] == text]
    if text.casefold() == "text":
        return None
    own = [str(fields[text] or "") for fields in rows]
    for other in _texts_beside(text, [n for n in rows[0] if n not in layout.roles.values()]):
        cells = zip(own, (str(fields.get(other) or "") for fields in rows), strict=True)
        words = sum(len(cell) for mine, cell in cells if is_prose(cell) and cell not in mine)
        if 2 * words > sum(map(len, own)):
            return text, other
    kinds = {*columns.NAMES["text"], *columns.NAMES["author"]}
    filled = [cell[:500] for cell in own if cell.strip()]
    sparse = 4 * len(filled) <= len(own) and "title" not in layout.roles
    if sparse or (filled and all(_CODE.fullmatch(c) or name_key(c) in kinds for c in filled)):
        return next(((text, name) for row in rows for name in _unread_prose(layout, row)), None)
    return None
