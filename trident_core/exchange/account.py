"""What a reading took from a file and what it left. It names columns and rows, never their text."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from trident_core.domain.text import counted

MAX_NAMES = 20
THE_SHEET = "the sheet"  # stands for a column, where a sheet's name is the author
_ALWAYS_TOLD = ("id", "author", "time")


class Heading(StrEnum):
    """In the order in which they are told."""

    RECORDS = "Records taken from"
    SHEETS = "Sheets taken"
    TOOL = "Labels read as written by"
    KEPT = "Other columns, which travel with the post and are not scored"
    HEADER = "Taken as the header, though it reads like a post (--no-header)"
    PROSE = "Columns of prose that were not read (--column text=NAME or title=NAME)"
    OTHER_SHEETS = "Sheets that were not read (--sheet NAME)"
    OTHER_RECORDS = "Records that were not read (--records PATH)"
    FILES = "Files that were not read"
    LABELS = "Labels left out"
    RATINGS = 'Ratings left out (--map "RATING=NAME")'
    NOT_POSTS = "Passed over as titles, totals, remarks or repeated headers"
    NO_TEXT = "Passed over for having no text field"
    EMPTY = "Posts with no text, which cannot be scored"
    JOINED = "Joined to an earlier row about the same post"
    DUPLICATES = "Duplicates"
    PRESENT = "Already in the project"
    ERASED = "Erased from the project, and so left out"
    SHARED_IDS = "Rows that share an id with a different row (--column id=NAME)"


_TAKEN = frozenset({Heading.RECORDS, Heading.SHEETS, Heading.TOOL, Heading.KEPT})
# What could hide a post's words, and so is told even where nobody watches the import.
UNREAD_WORDS = frozenset(
    {Heading.PROSE, Heading.OTHER_SHEETS, Heading.OTHER_RECORDS, Heading.FILES}
)


@dataclass(frozen=True, slots=True)
class Note:
    """What a reader says between its rows."""

    heading: Heading
    name: str


@dataclass
class Account:
    rows: int = 0
    columns: dict[str, list[str]] = field(default_factory=dict)
    names: dict[Heading, list[str]] = field(default_factory=dict)
    unlisted: Counter[Heading] = field(default_factory=Counter)

    @property
    def has_author_column(self) -> bool:
        return any(column != THE_SHEET for column in self.columns.get("author", ()))

    def took(self, role: str, column: str) -> None:
        if column not in (taken := self.columns.setdefault(role, [])):
            taken.append(column)

    def note(self, heading: Heading, name: str) -> None:
        names = self.names.setdefault(heading, [])
        if name in names:
            return
        if len(names) < MAX_NAMES:
            names.append(name)
        else:
            self.unlisted[heading] += 1

    def taken(self) -> list[str]:
        roles = [f"{role} from {' or '.join(map(_quoted, c))}" for role, c in self.columns.items()]
        lacking = [role for role in _ALWAYS_TOLD if role not in self.columns]
        line = f"Read {counted(self.rows, 'row')}, taking {', '.join(roles) or 'nothing'}."
        line += f" No column for: {', '.join(lacking)}." if lacking else ""
        return [line, *self.under(_TAKEN)]

    def left(self) -> list[str]:
        return self.under(set(Heading) - _TAKEN)

    def lines(self) -> list[str]:
        return [*self.taken(), *self.left()]

    def under(self, headings: Collection[Heading]) -> list[str]:
        return [
            f"{heading}: {'; '.join(map(_short, self.names[heading]))}"
            + (f"; and {more:,} more." if (more := self.unlisted[heading]) else ".")
            for heading in Heading
            if heading in headings and heading in self.names
        ]


def _short(name: str) -> str:
    name = ". (the outermost)" if name == "." else name
    name = "".join(c if c.isprintable() else " " for c in name[:101])
    return name if len(name) <= 100 else f"{name[:100]}…"


def _quoted(name: str) -> str:
    return f"“{_short(name)}”"
