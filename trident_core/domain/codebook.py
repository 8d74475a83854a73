"""The four levels, four timings and 24 factors, with their definitions."""

import hashlib
import tomllib
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from trident_core.domain.assets import asset_path


class Level(IntEnum):
    """Risk levels in rising order. Indicator is 0, so test for a missing level with `is None`."""

    INDICATOR = 0
    IDEATION = 1
    BEHAVIOR = 2
    ATTEMPT = 3

    @cached_property
    def label(self) -> str:
        return self.name.capitalize()

    @property
    def severe(self) -> bool:
        return self >= Level.BEHAVIOR


class Timing(IntEnum):
    """How soon a person should look, sooner being higher. NONE is 0, and is not a missing value."""

    NONE = 0
    PAST = 1
    CURRENT = 2
    NOW = 3

    @cached_property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Entry:
    """One level or factor of the codebook."""

    name: str
    definition: str
    boundaries: str
    code: str = ""
    protective: bool = False
    close_calls: tuple[str, ...] = ()


_SOURCE = tomllib.loads(asset_path("codebook.toml").read_text(encoding="utf-8"))

LEVEL_ENTRIES = tuple(
    Entry(**{**entry, "close_calls": tuple(entry["close_calls"])}) for entry in _SOURCE["levels"]
)
FACTOR_ENTRIES = tuple(Entry(**entry) for entry in _SOURCE["factors"])
TIMING_ENTRIES = tuple(Entry(**entry) for entry in _SOURCE["timings"])
EVIDENCE_RULE: str = _SOURCE["evidence"]
ENTRIES = {entry.name: entry for entry in LEVEL_ENTRIES + FACTOR_ENTRIES}
FACTORS = tuple(entry.name for entry in FACTOR_ENTRIES)
FACTOR_INDEX = {name: index for index, name in enumerate(FACTORS)}

# Only names and their order count, so that better wording does not orphan a bundle.
FINGERPRINT = hashlib.sha256("\n".join(ENTRIES).encode()).hexdigest()[:16]


def loose(name: str) -> str:
    """A name without the case, spacing and punctuation that typists vary."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


_LEVELS = {loose(level.label): level for level in Level} | {"behaviour": Level.BEHAVIOR}
_FACTORS = {loose(key): entry.name for entry in FACTOR_ENTRIES for key in (entry.name, entry.code)}


def find_level(name: str) -> Level | None:
    return _LEVELS.get(loose(name))


def find_timing(name: str) -> Timing | None:
    return Timing.__members__.get(loose(name).upper())


def find_factor(name: str) -> str | None:
    return name if name in FACTOR_INDEX else _FACTORS.get(loose(name))


def timing_to_fit(level: Level | None, timing: Timing | None) -> Timing | None:
    """The timing, or the codebook's default where the level rules it out."""
    if level is None or timing is None or timing is Timing.NOW:
        return timing
    return Timing.NONE if level is Level.INDICATOR else timing or Timing.CURRENT


def band(level: Level) -> int:
    """The three bands on which levels are compared with the Columbia scale."""
    return min(int(level), 2)


def cssrs_band(rating: int) -> int:
    return 0 if rating == 0 else 1 if rating <= 2 else 2


def search_entries(query: str, entries: tuple[Entry, ...]) -> list[Entry]:
    """Entries that hold every word. A code, then the start of a name, then a name, come first."""
    query = " ".join(query.casefold().split())

    def matches(entry: Entry) -> bool:
        parts = (entry.code, entry.name, entry.definition, entry.boundaries, *entry.close_calls)
        return all(word in " ".join(parts).casefold() for word in query.split())

    def rank(entry: Entry) -> tuple[bool, ...]:
        name = entry.name.casefold()
        return bool(query) and entry.code.casefold() == query, name.startswith(query), query in name

    return sorted(filter(matches, entries), key=rank, reverse=True)
