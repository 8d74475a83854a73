"""A look at the start of a file, for the import dialog."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import Problem
from trident_core.exchange.tables.columns import guess_roles

SCANNED_ROWS = 2_000
SHOWN_ROWS = 30


@dataclass
class Preview:
    cells: list[dict[str, object]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unknown_labels: Counter[str] = field(default_factory=Counter)
    sheets_are_authors: bool = False
    fault: str = ""

    @property
    def whole_file(self) -> bool:
        return len(self.records) + len(self.problems) < SCANNED_ROWS


def preview(source: Input) -> Preview:
    """As much as can be read: the columns are shown even when none holds the text."""
    seen = Preview()
    try:
        rows = [row for row in islice(source.rows(), SHOWN_ROWS) if not row.fault]
        seen.cells = [row.cells for row in rows]
        seen.columns = list({name: None for row in rows for name in row.cells})
        seen.roles = guess_roles(seen.columns, source.options.columns)
        if "timing" in seen.roles and not source.has_timings:
            del seen.roles["timing"]
        seen.sheets_are_authors = any(row.implied for row in rows)
        for entry in islice(source.entries(), SCANNED_ROWS):
            if isinstance(entry, Problem):
                seen.problems.append(entry)
                seen.unknown_labels.update(label.casefold() for label in entry.unknown_labels)
            else:
                seen.records.append(entry[1])
    except InputError as error:
        seen.fault = str(error)
    return seen
