"""The four levels, four timings and 24 factors with their definitions, and a site's additions."""

import hashlib
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
class Example:
    """`post` is the id of the post that it quotes, if it does, so that an erasure can find it."""

    text: str = field(repr=False)
    post: str = ""


@dataclass(frozen=True)
class Entry:
    """A level, timing, factor or scale. Only a scale has `values`, of which a post takes one.

    `since` is the version of the codebook from which raters have had it before them.
    """

    name: str
    definition: str
    boundaries: str
    code: str = ""
    protective: bool = False
    close_calls: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    hidden: bool = False
    values: tuple[str, ...] = ()
    ordered: bool = False
    since: int = 1

    def find_value(self, typed: str) -> str | None:
        """A spreadsheet may have made 3 into 3.0."""
        typed = " ".join(typed.split()).casefold()
        spellings = typed, typed.removesuffix(".0")
        return next((each for each in self.values if each.casefold() in spellings), None)


def name_key(name: str) -> str:
    """A name without the case, spacing and punctuation that typists vary."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


_LEVELS = {name_key(level.label): level for level in Level} | {"behaviour": Level.BEHAVIOR}


def find_level(name: str) -> Level | None:
    return _LEVELS.get(name_key(name))


def find_timing(name: str) -> Timing | None:
    return Timing.__members__.get(name_key(name).upper())


@dataclass(frozen=True)
class Codebook:
    """The wording of the levels and timings, which are fixed, and the factors and scales.

    A factor is never removed or renamed, since labels hold its name and masks its place.
    """

    levels: tuple[Entry, ...]
    timings: tuple[Entry, ...]
    factors: tuple[Entry, ...]
    evidence: str
    scales: tuple[Entry, ...] = ()
    version: int = 1

    @classmethod
    def from_toml(cls, text: str) -> "Codebook":
        source = tomllib.loads(text)
        levels, timings, factors = (
            tuple(
                Entry(**{**entry, "close_calls": tuple(entry.get("close_calls", ()))})
                for entry in source[kind]
            )
            for kind in ("levels", "timings", "factors")
        )
        return cls(levels, timings, factors, source["evidence"])

    @cached_property
    def factor_names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.factors)

    @cached_property
    def own_factors(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.factors if entry.name not in FACTOR_INDEX)

    @cached_property
    def shown_factors(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.factors if not entry.hidden)

    @cached_property
    def shown_scales(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.scales if not entry.hidden)

    @cached_property
    def everything(self) -> tuple[Entry, ...]:
        return self.levels + self.timings + self.factors + self.scales

    def own_factors_at(self, version: int) -> frozenset[str]:
        """Those that someone who labelled under that version can be taken to have assessed."""
        return self._own_factors_at[min(max(version, 0), self.version)]

    @cached_property
    def _own_factors_at(self) -> list[frozenset[str]]:
        shown = [entry for entry in self.own_factors if not entry.hidden]
        return [frozenset(e.name for e in shown if e.since <= n) for n in range(self.version + 1)]

    def find_scale(self, name: str) -> Entry | None:
        key = name_key(name)
        return next((e for e in self.scales if key in (name_key(e.name), name_key(e.code))), None)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        """The levels and factors, by name."""
        return {entry.name: entry for entry in self.levels + self.factors}

    @cached_property
    def fingerprint(self) -> str:
        """What a bundle names. Only names and order count, so better wording orphans none."""
        return hashlib.sha256("\n".join(self.entries).encode()).hexdigest()[:16]

    @cached_property
    def _factor_by_key(self) -> dict[str, str]:
        return {name_key(key): e.name for e in self.factors for key in (e.name, e.code)}

    def find_factor(self, name: str) -> str | None:
        return name if name in self.factor_names else self._factor_by_key.get(name_key(name))

    def factor_mask(self, names: Iterable[str] | None) -> int:
        """Factors as bits, by their place in this codebook. A model may give others."""
        known = self.factor_names
        return sum(1 << known.index(name) for name in names or () if name in known)

    def factors_in(self, mask: int) -> tuple[str, ...]:
        return tuple(name for bit, name in enumerate(self.factor_names) if mask >> bit & 1)


# What a new project stores, and what bundles are trained for. Anything that shows or reads a
# project's labels takes the project's own codebook instead.
BUILT_IN = Codebook.from_toml(asset_path("codebook.toml").read_text(encoding="utf-8"))
# The shared task's 24: a bundle's outputs, and what the composite is measured over.
FACTORS = BUILT_IN.factor_names
FACTOR_INDEX = {name: index for index, name in enumerate(FACTORS)}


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
