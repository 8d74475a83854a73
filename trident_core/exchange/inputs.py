"""Reads records from a file of any format, pasted text, or rows in memory."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from trident_core.domain.errors import InputError
from trident_core.domain.files import why_denied
from trident_core.domain.posts import Record
from trident_core.exchange.account import THE_SHEET, UNREAD_WORDS, Account, Heading, Note
from trident_core.exchange.formats.registry import reader_for
from trident_core.exchange.formats.tools import translated
from trident_core.exchange.repeats import Repeats
from trident_core.exchange.rows import Problem, Purpose, ReadOptions, Row, RowError, Rows
from trident_core.exchange.tables.columns import LABEL_ROLES, ROLES
from trident_core.exchange.tables.dates import order_shown_by
from trident_core.exchange.tables.layouts import Layouts
from trident_core.exchange.tables.parsing import RowParser
from trident_core.exchange.tables.text_column import CHOOSE_TEXT

SAMPLE_ROWS = 2_000
RowReader = Callable[[ReadOptions], Rows]
Entry = tuple[str, Record] | Problem


def _with_lines(message: str, lines: list[str]) -> InputError:
    return InputError(" ".join([f"{message}.", *lines]).removesuffix("."))


class Input:
    """Something to read records from, as often as is needed.

    `account` says what the last whole reading took and left.
    """

    def __init__(self, name: str, rows: RowReader, options: ReadOptions | None = None) -> None:
        self.name = name
        self.options = options or ReadOptions()
        self.account = Account()
        self._rows = rows

    @classmethod
    def of_file(cls, path: Path, options: ReadOptions | None = None) -> "Input":
        def rows(options: ReadOptions) -> Rows:
            path.stat()
            return translated(reader_for(path, options.format)(path, options), options)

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
        with self._faults_named():
            yield from self._noting(Account())

    def entries(
        self,
        purpose: Purpose = Purpose.EVERYTHING,
        distinct: bool = False,
        account: Account | None = None,
    ) -> Iterator[Entry]:
        """Each row's place and record, or why it cannot be taken. A fault of the file raises.

        With `distinct`, rows that share an id must say the same. `account` fills as they are read.
        """
        account = account or Account()
        with self._faults_named():
            yield from self._entries(purpose, distinct, account)
        self.account = account

    def records(self, purpose: Purpose = Purpose.EVERYTHING) -> Iterator[Record]:
        """Stops at the first row that cannot be taken."""
        return self._checked(self.entries(purpose))

    def by_id(self, purpose: Purpose = Purpose.LABELS) -> dict[str, Record]:
        return {each.post.id: each for each in self._checked(self.entries(purpose, distinct=True))}

    def _checked(self, entries: Iterator[Entry]) -> Iterator[Record]:
        for entry in entries:
            if isinstance(entry, Problem):
                raise InputError(f"{self.name}, {entry}.")
            yield entry[1]

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.name}: {why_denied(error)}.") from None
        except InputError as error:
            raise InputError(f"{self.name}: {error}.") from None

    def _noting(self, account: Account) -> Iterator[Row]:
        for row in self._rows(self.options):
            if isinstance(row, Note):
                account.note(row.heading, row.name)
            else:
                yield row

    def _entries(self, purpose: Purpose, distinct: bool, account: Account) -> Iterator[Entry]:
        rows = self._noting(account)
        if not (first := list(islice(rows, SAMPLE_ROWS))):
            raise _with_lines("it holds no posts", account.left())
        layouts = Layouts(self.options, purpose, first)
        try:
            layouts.check()
        except InputError as error:  # the posts may lie in what was not read
            raise _with_lines(str(error), account.under(UNREAD_WORDS)) from None
        parser = RowParser(
            self.options, purpose, cache(partial(self._date_order, layouts)), account
        )
        repeats = Repeats(account, distinct, self.options.new_versions)
        last = None
        for row in chain(first, rows):
            layout, fields = layouts.of(row)
            if row.optional and not row.fault and not layouts.has_text(layout):
                account.note(Heading.NO_TEXT, row.place)
                continue
            account.rows += 1
            if layout is not last:
                scales = (scale.name for scale in self.options.codebook.scales)
                for role in filter(layout.roles.__contains__, (*ROLES, *scales)):
                    account.took(role, layout.roles[role])
                last = layout
            for role in row.implied.keys() - layout.roles.keys():
                account.took(role, THE_SHEET)
            try:
                if row.fault or not layouts.has_text(layout):
                    raise RowError(row.fault or f"it has no text column. {CHOOSE_TEXT}")
                record = parser.parse(row, layout, fields)
                repeats.check(row.place, record)
            except RowError as error:
                yield Problem(row.place, str(error), error.unknown_labels)
            else:
                yield row.place, record
        # A tool's answers have become its raters' labels, and are columns no more.
        found = {*account.columns, *(LABEL_ROLES if Heading.TOOL in account.names else ())}
        for role, column in self.options.columns.items():
            if column and account.columns and role in ROLES and role not in found:
                raise InputError(f"it has no column called {column}")

    def _date_order(self, layouts: Layouts) -> str | None:
        found = map(layouts.of, self._noting(Account()))
        times = (fields[layout.roles["time"]] for layout, fields in found if "time" in layout.roles)
        return self.options.date_order or order_shown_by(times)
