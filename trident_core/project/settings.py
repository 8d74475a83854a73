"""What a project remembers about itself."""

import secrets
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, insert, select

from trident_core.domain.codebook import BUILT_IN, Codebook
from trident_core.domain.errors import InputError
from trident_core.domain.followups import Deadlines
from trident_core.domain.triage import AnySensitivity, Sensitivity
from trident_core.inference.bundle import Adaptation
from trident_core.project.storage.schema import settings as table

MAX_WATCH_PHRASES = 200


class Use(StrEnum):
    """Whom a project serves, and so which tabs and commands it shows."""

    BOTH = "both"
    CLINIC = "clinic"
    STUDY = "study"

    def covers(self, other: "Use") -> bool:
        return Use.BOTH in (self, other) or self is other


class Message(BaseModel, frozen=True):
    """From one shift to the next."""

    by: str
    time: datetime
    text: str = Field(repr=False)
    read_by: frozenset[str] = frozenset()


def watch_phrases_in(typed: str) -> tuple[str, ...]:
    """One on each line."""
    lines = (" ".join(line.replace('"', " ").split()) for line in typed.split("\n"))
    phrases = tuple(dict.fromkeys(filter(None, lines)))
    if len(phrases) > MAX_WATCH_PHRASES:
        raise InputError(f"The limit is {MAX_WATCH_PHRASES} watch phrases.")
    for number, phrase in enumerate(phrases, 1):
        if set(phrase) & set(",;"):
            raise InputError(
                f"Watch phrase {number} has a , or ; in it. Give each phrase its own line."
            )
        if not any(map(str.isalnum, phrase)):
            raise InputError(f"Watch phrase {number} has no word, so no post could match it.")
    return phrases


class Settings(BaseModel):
    """`secret` keys pseudonyms and the record of erasures. An `assignee` makes it a packet."""

    model_config = ConfigDict(frozen=True)

    secret: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)
    codebook: Codebook = BUILT_IN
    model: str | None = None
    stand_ins: tuple[str, ...] = ()  # models whose answers show until `model` has given its own
    adaptations: tuple[Adaptation, ...] = ()  # the last is in use
    sensitivity: AnySensitivity = Sensitivity.BALANCED
    protocol: str = ""
    contacts: str = ""
    use: Use = Use.BOTH
    deadlines: Deadlines = Deadlines()
    watch_phrases: tuple[str, ...] = ()
    watched_folder: str = ""
    shortfalls: dict[str, str] = {}  # what may be unseen of watched files, until it is dismissed
    reading: dict[str, dict[str, Any]] = {}  # the last import's choices, by file extension
    read_shapes: dict[str, str] = {}  # digests of those files' columns
    agreed_to_leave: frozenset[str] = frozenset()  # digests of the columns and lists left unread
    reads_authors: bool = False  # whether the last import had a column of them
    message: Message | None = None
    assignee: str = ""
    packet: str = ""  # its id in the project that dealt it
    sealed: bool = False  # a blind packet: never scored, and always in blind mode
    blind: frozenset[str] = frozenset()  # the reviewers who are in blind mode
    reviewers: dict[str, int] = {}  # each with the last import of which they were told
    compaction_due: bool = False

    def adaptation_of(self, base_id: str) -> Adaptation | None:
        """Heads suit only the model that they were fitted on."""
        return next((each for each in self.adaptations[-1:] if each.base == base_id), None)

    def stand_ins_for(self, model: str | None) -> tuple[str, ...]:
        return self.stand_ins if model == self.model else ()


def read_settings(db: Connection) -> Settings:
    stored = {name: from_json(value) for name, value in db.execute(select(table))}
    return Settings.model_validate(stored)


def write_settings(db: Connection, settings: Settings) -> None:
    values = settings.model_dump(mode="json")
    rows = [{"name": name, "value": to_json(value).decode()} for name, value in values.items()]
    db.execute(insert(table).prefix_with("OR REPLACE"), rows)
