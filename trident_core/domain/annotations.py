"""What one person, or one file, said of a post."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.history import Edit
from trident_core.domain.labels import Labels

GOLD = "gold"
MODEL = "model"
FROM_RATERS = "From raters"  # starts the note of gold that was made from their labels
_IN_ROUND = re.compile(r"(.+) \[([^\[\]]+)\]")


def in_round(person: str, round_name: str) -> str:
    """In a round a person is a source of their own, so that no round replaces another's labels."""
    return f"{person} [{round_name}]" if round_name else person


def person_and_round(source: str) -> tuple[str, str]:
    return (match[1], match[2]) if (match := _IN_ROUND.fullmatch(source)) else (source, "")


def check_rater_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise InputError("A reviewer needs a name.")
    if name.casefold().split("@")[0].split(":")[0] in (GOLD, MODEL):
        raise InputError(f"“{name}” is kept for gold labels or the model. Choose another name.")
    return name


def as_known(name: str, known: Collection[str]) -> str:
    """The spelling already in use, so that letter case makes no second person."""
    name = " ".join(name.split())
    alike = (each for each in known if each.casefold() == name.casefold())
    return name if name in known else next(alike, name)


class Status(StrEnum):
    DRAFT = "draft"
    SKIPPED = "skipped"
    CONFIRMED = "confirmed"
    ADJUDICATED = "adjudicated"
    GOLD = "gold"  # imported labels that nobody has reviewed
    SCREENED = "screened"  # read in passing and not labelled
    PRACTICE = "practice"  # made with the answer to hand, so it counts for nothing
    UNDO = "undo"
    UNREVIEWED = "unreviewed"  # only in exports

    @property
    def unfinished(self) -> bool:
        return self in (Status.DRAFT, Status.SKIPPED)


@dataclass(frozen=True, slots=True)
class Annotation(Edit):
    """A draft holds only the layers that were touched. `suggested` is the model's level then.

    One that `restates` another changes only its note or skips it, and so decides nothing anew.
    """

    rater: str
    labels: Labels
    status: Status = Status.CONFIRMED
    note: str = field(default="", repr=False)
    time: datetime | None = None
    blind: bool = False
    seconds: float | None = None
    restates: str = ""
    imported: bool = False
    suggested: Level | None = None
    codebook: int = 1  # the version under which it was made
    touched: frozenset[str] = frozenset()  # the layers that its maker changed, not only confirmed
    unsure: bool = False  # its note is then the rater's question

    @property
    def source(self) -> str:
        """Whose labels these count as. A ruling is gold, whoever made it."""
        return GOLD if self.status in (Status.GOLD, Status.ADJUDICATED) else self.rater

    @property
    def origin(self) -> str:
        return self.restates or self.uid

    @property
    def is_ruling(self) -> bool:
        return self.status is Status.ADJUDICATED

    @property
    def is_consensus(self) -> bool:
        return self.status is Status.GOLD and self.note.startswith(FROM_RATERS)

    @property
    def is_screening(self) -> bool:
        return self.status is Status.SCREENED and not self.labels.assessed

    @property
    def is_decision(self) -> bool:
        by_a_person = self.status in (Status.CONFIRMED, Status.ADJUDICATED)
        return by_a_person and self.labels.level is not None


def how_gold(gold: Annotation) -> str:
    """With none of anyone's own words, so that any export can say it."""
    if gold.is_ruling:
        return f"Adjudicated: by {gold.rater}"
    return gold.note if gold.is_consensus else "Imported"
