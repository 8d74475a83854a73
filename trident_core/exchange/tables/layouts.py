"""Settles which columns a row is read by, from their names and from what the first rows hold."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.domain.errors import InputError
from trident_core.exchange.rows import Purpose, ReadOptions, Row
from trident_core.exchange.tables import columns, reddit
from trident_core.exchange.tables.cells import has_words, is_blank, is_missing
from trident_core.exchange.tables.dates import holds_times, with_day
from trident_core.exchange.tables.label_cells import MARKS
from trident_core.exchange.tables.shared_names import holds_timings
from trident_core.exchange.tables.text_column import check_text_column

_CONTINUED = re.compile(r"(.+) \(continued \d+\)")


def _is_code(cell: Any) -> bool:
    return is_missing(cell) or (not has_words(cell) and bool(re.search(r"\d", str(cell))))


# Names that as often mean something else, so that their cells decide.
_DOUBTFUL: dict[str, Callable[[Iterable[Any]], bool]] = {
    "timing": holds_timings,
    "subject": lambda cells: not all(map(_is_code, cells)),
    "published": holds_times,
    "ts": holds_times,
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
        self._sample = [columns.fields_of_row(row, self._chosen) for row in self._rows]
        names = {name for fields in self._sample for name in fields}
        for role, column in self._chosen.items():
            if column not in names and (outer := f"{columns.OUTER}.{column}") in names:
                self._chosen[role] = outer

    def of(self, row: Row) -> tuple[Layout, dict[str, Any]]:
        """Also the row's fields. Posts and comments in one table may each have a text column."""
        fields = columns.fields_of_row(row, self._chosen)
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
        """Raises where the first rows do not bear out a choice, or leave a guess in doubt."""
        if not self._rows:
            return
        if (timing := self._chosen.get("timing")) and not self._holds(timing, "timing"):
            raise InputError(
                f"its column {timing} does not hold timings, which are now, current, past or none"
            )
        sample = [(layout.roles, fields) for layout, fields in map(self.of, self._rows)]
        if "text" not in self._chosen:
            has_ids = any("id" in roles for roles, _ in sample)
            suffice = has_ids and self._purpose is Purpose.LABELS
            check_text_column(sample, self._rows[0].place, suffice)
        elif (text := self._chosen["text"]) and not any("text" in roles for roles, _ in sample):
            raise InputError(f"it has no column called {text}")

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
        opened = {name.partition(".")[0] for name in taken if name not in cells} & set(cells)
        others = [name for name in cells if name not in opened or name in names]
        others += [name for name in names if name not in cells and name.partition(".")[0] in opened]
        text = roles.get("text", "")
        settled = "text" in chosen or name_key(text) in ("", "text", "post")
        free = [name for name in names if name not in taken]
        is_clock = name_key(roles.get("time", "")) == "time"
        return Layout(
            roles,
            tuple(name for name in others if name not in taken),
            continued,
            () if settled else tuple(columns.texts_beside(text, free)),
            next((n for n in free if name_key(n) == "date" and is_clock), None),
            reddit.is_reddit({columns.leaf_key(n) for n in names if columns.are_level(n, text)}),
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
