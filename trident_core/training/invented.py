"""Model-written sentences that teach what the corpus seldom shows."""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Span
from trident_core.domain.posts import Post, Record

_CHOICE = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Statement:
    """In the `pattern`, `{a|b}` is a choice and `[words]` are the evidence."""

    pattern: str
    level: Level
    timing: Timing | None


@dataclass(frozen=True)
class Invented:
    statements: tuple[Statement, ...] = ()
    identities: tuple[str, ...] = ()


def load_invented(*paths: Path) -> Invented:
    statements: list[Statement] = []
    identities: list[str] = []
    for path in paths:
        try:
            source = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path.name}: the invented sentences cannot be read ({error})."
            ) from None
        tables = {None: source} | {timing: source.get(timing.label, {}) for timing in Timing}
        statements += [
            Statement(pattern, level, timing)
            for timing, table in tables.items()
            for level in Level
            for pattern in table.get(level.label, ())
        ]
        identities += source.get("identities", ())
    return Invented(tuple(statements), tuple(identities))


def choose(pattern: str, rng: random.Random) -> str:
    return _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), pattern)


def write_statement(statement: Statement, rng: random.Random) -> Record:
    """One wording of a pattern, sometimes typed as carelessly as posts are."""
    marked = choose(statement.pattern, rng)
    if rng.random() < 0.3:
        marked = marked.lower().replace("'", "").rstrip(".")
    text, spans = "", []
    for index, piece in enumerate(re.split(r"[\[\]]", marked)):
        if index % 2:
            spans.append(Span(piece, len(text), len(text) + len(piece)))
        text += piece
    return Record(
        Post("invented", text), Labels(statement.level, tuple(spans), timing=statement.timing)
    )
