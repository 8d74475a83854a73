"""Format 1."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, Text

revision = "1"
down_revision = None


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _post(primary_key: bool = False) -> Column[int]:
    link = ForeignKey("posts.key", ondelete="CASCADE")
    return Column("post", Integer, link, nullable=False, primary_key=primary_key)


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def upgrade() -> None:
    op.create_table("settings", _key("name"), *_required(Text, "value"))
    op.create_table("erased", _key("digest"))
    op.create_table(
        "posts",
        _key("key", Integer),
        Column("id", Text, nullable=False, unique=True),
        Column("author", Text, index=True),
        *_optional(Integer, "time", "position"),
    )
    op.create_table("texts", _post(primary_key=True), *_required(Text, "text", "extra"))
    op.create_table(
        "predictions",
        _post(primary_key=True),
        _key("model"),
        *_optional(Integer, "level"),
        *_optional(Float, "severe", "higher"),
        *_required(Integer, "factors"),
        *_required(Text, "body"),
    )
    op.create_table(
        "annotations",
        _key("uid"),
        _post(),
        *_required(Text, "source", "status", "by"),
        *_required(Boolean, "head", "latest", "blind", "imported"),
        *_required(Integer, "time", "factors"),
        *_optional(Integer, "level", "suggested"),
        *_optional(Float, "seconds"),
        *_optional(Text, "parent", "settles"),
        *_required(Text, "note", "labels"),
    )
    op.create_table(
        "actions",
        _key("uid"),
        _post(),
        *_required(Text, "kind", "by", "owner", "note"),
        *_required(Integer, "time"),
        *_optional(Integer, "due"),
    )
    op.create_table(
        "audit",
        _key("uid"),
        Column("time", Integer, nullable=False, index=True),
        *_required(Text, "by", "event", "detail"),
        Column("post", Integer, ForeignKey("posts.key", ondelete="SET NULL"), index=True),
    )
    for table, name, columns in (
        ("predictions", "queue", "model post level severe higher factors"),
        ("annotations", "queue", "source latest status post time level factors"),
        ("annotations", "post", "post source"),
        ("actions", "post", "post"),
    ):
        op.create_index(f"ix_{table}_{name}", table, columns.split())
    op.execute(
        "CREATE VIEW searchable AS SELECT key, id, author, text FROM posts JOIN texts ON post = key"
    )
    op.execute(
        "CREATE VIRTUAL TABLE search USING "
        "fts5(id, author, text, content=searchable, content_rowid=key, columnsize=0)"
    )
