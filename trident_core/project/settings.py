"""What a project remembers about itself."""

import secrets

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, insert, select

from trident_core.domain.codebook import BUILT_IN, Codebook
from trident_core.domain.triage import Sensitivity
from trident_core.project.storage.schema import settings as table


class Settings(BaseModel):
    """`secret` keys pseudonyms and the record of erasures. An `assignee` makes it a packet."""

    model_config = ConfigDict(frozen=True)

    secret: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)
    codebook: Codebook = BUILT_IN
    model: str | None = None
    sensitivity: Sensitivity = Sensitivity.BALANCED
    protocol: str = ""
    contacts: str = ""
    assignee: str = ""
    blind: frozenset[str] = frozenset()  # the reviewers who are in blind mode
    reviewers: dict[str, int] = {}  # each with the last import of which they were told
    compaction_due: bool = False


def read_settings(db: Connection) -> Settings:
    stored = {name: from_json(value) for name, value in db.execute(select(table))}
    return Settings.model_validate(stored)


def write_settings(db: Connection, settings: Settings) -> None:
    values = settings.model_dump(mode="json")
    rows = [{"name": name, "value": to_json(value).decode()} for name, value in values.items()]
    db.execute(insert(table).prefix_with("OR REPLACE"), rows)
