"""The tables of a project. Times are microseconds since 1970 in UTC; factors are bit masks."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, MetaData, Table, Text

from trident_core.domain.codebook import FACTOR_INDEX

FORMAT_VERSION = 2
metadata = MetaData()


def _post(primary_key: bool = False) -> Column[int]:
    link = ForeignKey("posts.key", ondelete="CASCADE")
    return Column("post", Integer, link, nullable=False, primary_key=primary_key)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# Kept apart from the text, so that listing posts decrypts few pages.
posts = Table(
    "posts",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("author", Text, index=True),
    Column("time", Integer),
    Column("position", Integer),
)

texts = Table(
    "texts",
    metadata,
    _post(primary_key=True),
    Column("text", Text, nullable=False),
    Column("extra", Text, nullable=False),
)

predictions = Table(
    "predictions",
    metadata,
    _post(primary_key=True),
    Column("model", Text, primary_key=True),
    Column("level", Integer),
    Column("severe", Float),
    Column("higher", Float),
    Column("factors", Integer, nullable=False),
    Column("body", Text, nullable=False),
    Column("timing", Integer),
    Column("priority", Float, nullable=False),
    Column("soonness", Float, nullable=False),
    Index("ix_predictions_queue", "model", "post", "level", "severe", "higher", "factors"),
)

# Rows are appended. Only `head` (nothing follows it) and `latest` (the newest head of its post
# and source) ever change. A source has several heads after edits on two machines are merged.
annotations = Table(
    "annotations",
    metadata,
    Column("uid", Text, primary_key=True),
    _post(),
    Column("source", Text, nullable=False),
    Column("parent", Text),
    Column("head", Boolean, nullable=False),
    Column("latest", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("time", Integer, nullable=False),
    Column("level", Integer),
    Column("factors", Integer, nullable=False),
    Column("blind", Boolean, nullable=False),
    Column("imported", Boolean, nullable=False),
    Column("seconds", Float),
    Column("suggested", Integer),
    Column("by", Text, nullable=False),
    Column("settles", Text),
    Column("note", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Column("timing", Integer),
    Index("ix_annotations_post", "post", "source"),
    Index("ix_annotations_queue", "source", "latest", "status", "post", "time", "level", "factors"),
)

actions = Table(
    "actions",
    metadata,
    Column("uid", Text, primary_key=True),
    _post(),
    Column("kind", Text, nullable=False),
    Column("by", Text, nullable=False),
    Column("time", Integer, nullable=False),
    Column("owner", Text, nullable=False),
    Column("due", Integer),
    Column("note", Text, nullable=False),
    Index("ix_actions_post", "post"),
)

audit = Table(
    "audit",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("time", Integer, nullable=False, index=True),
    Column("by", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("post", Integer, ForeignKey("posts.key", ondelete="SET NULL"), index=True),
)

# Keyed hashes of erased authors and posts, which keep them from coming back.
erased = Table("erased", metadata, Column("digest", Text, primary_key=True))

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def stamp(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def moment(stamped: int) -> datetime:
    return _EPOCH + timedelta(microseconds=stamped)


def factor_mask(names: Iterable[str] | None) -> int:
    return sum(1 << FACTOR_INDEX[name] for name in names or ())
