"""The tables of a project. Times are microseconds since 1970 in UTC; factors are bit masks."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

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

# One row for each import or merge that added posts. Format 1 kept none.
imports = Table(
    "imports",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("time", Integer, nullable=False),
    Column("name", Text, nullable=False),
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
    Column("import_key", Integer),
)

# In a packet: posts that were lifted when it was dealt, by work that it does not hold.
lifts = Table("lifts", metadata, _post(primary_key=True))

texts = Table(
    "texts",
    metadata,
    _post(primary_key=True),
    Column("text", Text, nullable=False),
    Column("extra", Text, nullable=False),
)

# All but `body` is derived from it, so that the queue reads only the index.
_NUMBERS = "level timing higher severity presence soonness failed textless factors"
predictions = Table(
    "predictions",
    metadata,
    _post(primary_key=True),
    Column("model", Text, primary_key=True),
    Column("body", Text, nullable=False),
    Column("level", Integer),
    Column("timing", Integer),
    Column("higher", Float),
    Column("severity", Float, nullable=False),
    Column("presence", Float, nullable=False),
    Column("soonness", Float, nullable=False),
    Column("failed", Boolean, nullable=False),
    Column("textless", Boolean, nullable=False),
    Column("factors", Integer, nullable=False),
    Index("ix_predictions_queue", "model", "post", *_NUMBERS.split()),
)

# Annotations and actions are only appended. `seen` and `undoes` are uids, between spaces.
annotations = Table(
    "annotations",
    metadata,
    Column("uid", Text, primary_key=True),
    _post(),
    Column("seen", Text, nullable=False),
    Column("undoes", Text, nullable=False),
    Column("restates", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("by", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("time", Integer, nullable=False),
    Column("level", Integer),
    Column("blind", Boolean, nullable=False),
    Column("imported", Boolean, nullable=False),
    Column("seconds", Float),
    Column("suggested", Integer),
    Column("codebook", Integer, nullable=False),
    Column("touched", Text, nullable=False),
    Column("unsure", Boolean, nullable=False),
    Column("note", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Index("ix_annotations_post", "post", "source"),
    Index("ix_annotations_source", "source", "status", "time"),
)

actions = Table(
    "actions",
    metadata,
    Column("uid", Text, primary_key=True),
    _post(),
    Column("seen", Text, nullable=False),
    Column("undoes", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("by", Text, nullable=False),
    Column("time", Integer, nullable=False),
    Column("owner", Text, nullable=False),
    Column("due", Integer),
    Column("level", Integer),
    Column("urgent", Boolean, nullable=False),
    Column("outcome", Text),
    Column("note", Text, nullable=False),
    Index("ix_actions_post", "post"),
)

# The next two are derived from those two, by `derived.refresh`.
standings = Table(
    "standings",
    metadata,
    _post(primary_key=True),
    Column("level", Integer),
    Column("timing", Integer),
    Column("drafted_level", Integer),
    Column("drafted_timing", Integer),
    Column("factors", Integer, nullable=False),
    Column("differing", Boolean, nullable=False),
    Column("attended", Boolean, nullable=False),
    Column("screened", Boolean, nullable=False),
    Column("begun", Boolean, nullable=False),
    Column("grave_at", Integer),  # when it was decided severe or urgent
    # The open follow-up, if there is one.
    Column("weight", Integer, nullable=False),
    Column("due", Integer),
    Column("owner", Text),
)

reviews = Table(
    "reviews",
    metadata,
    _post(primary_key=True),
    Column("rater", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("finished", Text),  # the uid of the rater's own labels, if they have any
)

unfinished = Table(
    "unfinished",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("post", Integer, ForeignKey("posts.key", ondelete="CASCADE")),
    Column("form", Text, nullable=False),
    Column("reviewer", Text, nullable=False),
    Column("content", Text, nullable=False),
)

# Earlier versions, as JSON. The present one is a setting.
codebooks = Table(
    "codebooks",
    metadata,
    Column("version", Integer, primary_key=True),
    Column("body", Text, nullable=False),
)

# Gold that is next to each other in time, and has one name, is one version.
gold_names = Table(
    "gold_names",
    metadata,
    Column("time", Integer, primary_key=True),
    Column("name", Text, nullable=False),
)

# Who has been shown a suggestion or another's labels for a post, and so can no longer be blind.
shown = Table("shown", metadata, _post(primary_key=True), Column("person", Text, primary_key=True))

# Posts that a model of the site's own learnt from. An empty model: exported as gold.
taught = Table("taught", metadata, _post(primary_key=True), Column("model", Text, primary_key=True))

# What a site's heads are fitted on: see `project.vectors`.
vectors = Table(
    "vectors",
    metadata,
    _post(primary_key=True),
    Column("model", Text, nullable=False),
    Column("labelled", Boolean, nullable=False),
    *(Column(name, LargeBinary, nullable=False) for name in ("scores", "written", "neutral")),
    Index("ix_vectors_labelled", "labelled", "post"),
)

# Saved sets and rounds. In a round, a post has a role.
groups = Table(
    "groups",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("about", Text, nullable=False),
)

members = Table(
    "members",
    metadata,
    Column("group", Integer, ForeignKey("groups.key", ondelete="CASCADE"), primary_key=True),
    _post(primary_key=True),
    Column("role", Text, nullable=False),
    Index("ix_members_post", "post"),
)

packets = Table(
    "packets",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("rater", Text, nullable=False),
    Column("posts", Integer, nullable=False),
    Column("dealt", Integer, nullable=False),
    Column("back", Integer),
)

# In a packet: practice posts and earlier rulings, each with its gold labels.
lessons = Table(
    "lessons",
    metadata,
    _post(primary_key=True),
    Column("role", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("codebook", Integer, nullable=False),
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

# Keyed hashes of the watched folder's files that have been dealt with.
watched = Table("watched", metadata, Column("digest", Text, primary_key=True))

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def stamp(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def moment(stamped: int) -> datetime:
    return _EPOCH + timedelta(microseconds=stamped)
