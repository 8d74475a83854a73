"""A look at the start of a file, for the import dialog."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.account import Account
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import MAX_COLUMNS, Problem
from trident_core.exchange.tables.columns import fields_of_row, guess_roles
from trident_core.exchange.tables.label_cells import MARKS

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
    account: Account = field(default_factory=Account)
    sheets_are_authors: bool = False
    fault: str = ""

    @property
    def whole_file(self) -> bool:
        return len(self.records) + len(self.problems) < SCANNED_ROWS


def preview(source: Input) -> Preview:
    """As much as can be read: the columns are shown even when none holds the text."""
    seen, chosen = Preview(), source.options.columns
    try:
        for entry in islice(source.entries(distinct=True, account=seen.account), SCANNED_ROWS):
            if isinstance(entry, Problem):
                seen.problems.append(entry)
                seen.unknown_labels.update(label.casefold() for label in entry.unknown_labels)
            else:
                seen.records.append(entry[1])
    except InputError as error:
        seen.fault = str(error)
    with suppress(InputError):
        rows = [row for row in islice(source.rows(), SCANNED_ROWS) if not row.fault]
        seen.cells = [fields_of_row(row, chosen) for row in rows]
        seen.sheets_are_authors = any(row.implied for row in rows)
    names = {name: None for cells in seen.cells for name in cells if name != MARKS}
    seen.columns, seen.cells = list(names)[:MAX_COLUMNS], seen.cells[:SHOWN_ROWS]
    taken = {role: columns[0] for role, columns in seen.account.columns.items()}
    seen.roles = taken or guess_roles(seen.columns, chosen)
    return seen
