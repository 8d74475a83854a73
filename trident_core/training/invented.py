"""Model-written sentences that teach what the corpus seldom shows."""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Span
from trident_core.domain.posts import Post, Record

_CHOICE = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Invented:
    """Patterns in which `{a|b}` is a choice and `[words]` are the evidence."""

    statements: tuple[tuple[Level, str], ...] = ()
    identities: tuple[str, ...] = ()


def load_invented(*paths: Path | None) -> Invented:
    statements: list[tuple[Level, str]] = []
    identities: list[str] = []
    for path in filter(None, paths):
        try:
            source = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path.name}: the invented sentences cannot be read ({error})."
            ) from None
        statements += [(level, text) for level in Level for text in source.get(level.label, ())]
        identities += source.get("identities", ())
    return Invented(tuple(statements), tuple(identities))


def choose(pattern: str, rng: random.Random) -> str:
    return _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), pattern)


def write_statement(level: Level, pattern: str, rng: random.Random) -> Record:
    """One wording of a pattern, sometimes typed as carelessly as posts are."""
    marked = choose(pattern, rng)
    if rng.random() < 0.3:
        marked = marked.lower().replace("'", "").rstrip(".")
    text, spans = "", []
    for index, piece in enumerate(re.split(r"[\[\]]", marked)):
        if index % 2:
            spans.append(Span(piece, len(text), len(text) + len(piece)))
        text += piece
    return Record(Post("invented", text), Labels(level, tuple(spans)))
