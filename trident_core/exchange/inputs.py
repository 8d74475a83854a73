"""Reads records from a file of any format, pasted text, or rows in memory."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.formats.registry import reader_for
from trident_core.exchange.rows import Problem, ReadOptions, Row, RowError
from trident_core.exchange.tables.columns import guess_roles
from trident_core.exchange.tables.dates import order_shown_by
from trident_core.exchange.tables.parsing import NO_TEXT, Purpose, RowParser
from trident_core.exchange.tables.shared_names import holds_timings

TIMING_SAMPLE_ROWS = 2_000
RowReader = Callable[[ReadOptions], Iterator[Row]]


class Input:
    """Something to read records from, as often as is needed."""

    def __init__(self, name: str, rows: RowReader, options: ReadOptions | None = None) -> None:
        self.name = name
        self.options = options or ReadOptions()
        self._rows = rows

    @classmethod
    def of_file(cls, path: Path, options: ReadOptions | None = None) -> "Input":
        def rows(options: ReadOptions) -> Iterator[Row]:
            path.stat()
            return reader_for(path, options.format)(path, options)

        return cls(path.name, rows, options)

    @classmethod
    def of_text(cls, text: str, split: bool = True) -> "Input":
        """Pasted text. With `split`, an empty line starts a new post."""
        parts = [part.strip() for part in (re.split(r"\n\s*\n", text) if split else [text])]
        rows = [Row(f"post {n}", {"text": part}) for n, part in enumerate(parts, 1) if part]
        return cls("Pasted text", lambda _: iter(rows))

    def using(self, options: ReadOptions) -> "Input":
        return Input(self.name, self._rows, options)

    def rows(self) -> Iterator[Row]:
        try:
            yield from self._rows(self.options)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror or 'it cannot be read'}.") from None
        except InputError as error:
            raise InputError(f"{self.name}: {error}.") from None

    def entries(
        self, purpose: Purpose = Purpose.EVERYTHING
    ) -> Iterator[tuple[str, Record] | Problem]:
        """Each row's place and record, or why it cannot be taken. A fault of the file raises."""
        try:
            parser = RowParser(
                self.options, purpose, lambda: self._date_order, lambda: self.has_timings
            )
        except InputError as error:
            raise InputError(f"{self.name}: {error}.") from None
        missing = {role for role, column in self.options.columns.items() if column}
        count = 0
        for count, row in enumerate(self.rows(), 1):
            if count == 1 and not row.fault and not parser.has_text(row):
                raise InputError(f"{self.name}, {row.place}: {NO_TEXT}.")
            if missing:
                missing -= set(parser.layout(tuple(row.cells)).roles)
            try:
                yield row.place, parser.parse(row)
            except RowError as error:
                yield Problem(row.place, str(error), error.unknown_labels)
        if not count:
            raise InputError(f"{self.name}: it holds no posts.")
        if "timing" in missing and not self.has_timings:
            raise InputError(
                f"{self.name}: its column {self.options.columns['timing']} does not hold "
                "timings, which are now, current, past or none."
            )
        if missing:
            raise InputError(
                f"{self.name}: it has no column called {self.options.columns[min(missing)]}."
            )

    def records(self, purpose: Purpose = Purpose.EVERYTHING) -> Iterator[Record]:
        """Stops at the first row that cannot be taken."""
        return (record for _, record in self._checked(purpose))

    def by_id(self, purpose: Purpose = Purpose.LABELS) -> dict[str, Record]:
        found: dict[str, Record] = {}
        for place, record in self._checked(purpose):
            if found.setdefault(record.post.id, record) != record:
                raise InputError(f"{self.name}, {place}: an earlier row has the same id.")
        return found

    def _checked(self, purpose: Purpose) -> Iterator[tuple[str, Record]]:
        for entry in self.entries(purpose):
            if isinstance(entry, Problem):
                raise InputError(f"{self.name}, {entry}.")
            yield entry

    @cached_property
    def _date_order(self) -> str | None:
        if self.options.date_order:
            return self.options.date_order
        return order_shown_by(self._column("time"))

    @cached_property
    def has_timings(self) -> bool:
        return holds_timings(islice(self._column("timing"), TIMING_SAMPLE_ROWS))

    def _column(self, role: str) -> Iterator[Any]:
        """The role's cells, from the rows that have its column."""
        for row in self.rows():
            if column := guess_roles(list(row.cells), self.options.columns).get(role):
                yield row.cells[column]
