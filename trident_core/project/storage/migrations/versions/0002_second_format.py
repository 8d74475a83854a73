"""Format 2: timing, edits that say what they had seen, stored standings, imports and studies.

The derived tables and columns are filled afterwards, by `derived.rebuild`.
"""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, LargeBinary, Row, Text, text

revision = "2"
down_revision = "1"


def _filled(kind: Any, default: str, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, server_default=default) for name in names]


def _post(**options: Any) -> Column[int]:
    return Column("post", Integer, ForeignKey("posts.key", ondelete="CASCADE"), **options)


def _links(rows: Sequence[Row[Any]]) -> list[dict[str, str]]:
    """One post's rows, oldest first. A row had seen its parent, and a ruling what it settled."""
    by_uid = {row.uid: row for row in rows}
    origins: dict[str, str] = {}
    links = []
    for row in rows:
        parent = by_uid.get(row.parent)
        seen = {*json.loads(row.settles or "[]"), *filter(None, [row.parent])}
        status, undone = row.status, []
        if parent and not row.imported and row.source != "gold":
            if row.labels == parent.labels and row.status == parent.status:
                origins[row.uid] = origins.get(parent.uid, parent.uid)
            # Undo used to append the earlier state: the only way from confirmed to anything else.
            if status == "cleared" or parent.status == "confirmed" != status:
                earlier: Row[Any] | None = parent
                while earlier and earlier.uid not in undone:
                    undone.append(earlier.uid)
                    earlier = by_uid.get(earlier.parent)
        if row.source == "gold" and status != "adjudicated":
            status = "gold"
        links.append(
            {
                "uid": row.uid,
                "status": "undo" if status == "cleared" else status,
                "seen": " ".join(sorted(seen)),
                "restates": origins.get(row.uid, ""),
                "undoes": " ".join(sorted(undone)),
            }
        )
    return links


def _link_annotations() -> None:
    db = op.get_bind()
    linked = "SELECT post FROM annotations WHERE parent IS NOT NULL OR settles IS NOT NULL"
    found = db.execute(
        text(f"SELECT * FROM annotations WHERE post IN ({linked}) ORDER BY post, time")
    )
    links = [
        link for _, rows in groupby(found, lambda row: row.post) for link in _links(list(rows))
    ]
    op.execute(
        "UPDATE annotations SET status = 'gold' WHERE source = 'gold' AND status = 'confirmed'"
    )
    for link in links:
        undoes = link.pop("undoes")
        db.execute(
            text(
                "UPDATE annotations SET status = :status, seen = :seen, restates = :restates "
                "WHERE uid = :uid"
            ),
            link,
        )
        if undoes:
            # Named after its row, so that a project and its packet agree when each is upgraded.
            db.execute(
                text(
                    'INSERT INTO annotations (uid, post, source, status, "by", head, latest, '
                    "blind, imported, time, factors, note, labels, undoes) "
                    "SELECT 'undo-' || uid, post, source, 'undo', \"by\", 0, 0, blind, 0, "
                    "time - 1, 0, '', '{}', :undoes FROM annotations WHERE uid = :uid"
                ),
                {"uid": link["uid"], "undoes": undoes},
            )
    op.execute("DELETE FROM annotations WHERE status = 'undo' AND undoes = ''")


def _chain_actions() -> None:
    """Format 1 let the latest action stand. Each has seen the one before, so none is reopened."""
    op.execute(
        "UPDATE actions SET seen = chain.earlier FROM (SELECT uid, "
        "lag(uid, 1, '') OVER (PARTITION BY post ORDER BY time, uid) AS earlier FROM actions) "
        "AS chain WHERE chain.uid = actions.uid"
    )


def _gather_blind_reviewers() -> None:
    op.execute(
        "INSERT INTO settings SELECT 'blind', json_group_array(substr(name, 7)) FROM settings "
        "WHERE name LIKE 'blind %' AND value = 'true'"
    )
    op.execute("DELETE FROM settings WHERE name LIKE 'blind %'")


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _create_study_tables() -> None:
    for table, (key, kind, rest) in {
        "codebooks": ("version", Integer, _required(Text, "body")),
        "gold_names": ("time", Integer, _required(Text, "name")),
        "groups": ("key", Integer, _required(Text, "kind", "name", "about")),
        "packets": (
            "uid",
            Text,
            [
                *_required(Text, "rater"),
                *_required(Integer, "posts", "dealt"),
                Column("back", Integer),
            ],
        ),
    }.items():
        op.create_table(table, Column(key, kind, primary_key=True), *rest)
    for table, name in (("shown", "person"), ("taught", "model")):
        op.create_table(table, _post(primary_key=True), Column(name, Text, primary_key=True))
    op.create_table(
        "lessons",
        _post(primary_key=True),
        *_required(Text, "role", "labels", "reason"),
        *_required(Integer, "codebook"),
    )
    op.create_table(
        "members",
        Column("group", Integer, ForeignKey("groups.key", ondelete="CASCADE"), primary_key=True),
        _post(primary_key=True),
        *_required(Text, "role"),
    )
    op.create_index("ix_members_post", "members", ["post"])


def upgrade() -> None:
    op.drop_index("ix_annotations_queue")
    op.drop_index("ix_predictions_queue")
    for table, columns in {
        "posts": [Column("import_key", Integer)],
        "annotations": [
            *_filled(Text, "", "seen", "restates", "undoes", "touched"),
            *_filled(Integer, "1", "codebook"),
            *_filled(Boolean, "0", "unsure"),
        ],
        "actions": [
            *_filled(Text, "", "seen", "undoes"),
            Column("level", Integer),
            *_filled(Boolean, "0", "urgent"),
            Column("outcome", Text),
        ],
        "predictions": [
            Column("timing", Integer),
            *_filled(Float, "0", "severity", "presence", "soonness"),
            *_filled(Boolean, "0", "failed", "textless"),
        ],
    }.items():
        for column in columns:
            op.add_column(table, column)
    _link_annotations()
    _chain_actions()
    _gather_blind_reviewers()
    for name in ("parent", "settles", "head", "latest", "factors"):
        op.execute(f"ALTER TABLE annotations DROP COLUMN {name}")
    op.execute("ALTER TABLE predictions DROP COLUMN severe")

    op.create_table(
        "standings",
        _post(primary_key=True),
        *(Column(name, Integer) for name in ("level", "timing", "drafted_level", "drafted_timing")),
        Column("factors", Integer, nullable=False),
        *_filled(Boolean, "0", "differing", "attended", "screened", "begun"),
        Column("grave_at", Integer),
        Column("weight", Integer, nullable=False),
        Column("due", Integer),
        Column("owner", Text),
    )
    op.create_table(
        "imports",
        Column("key", Integer, primary_key=True),
        Column("time", Integer, nullable=False),
        Column("name", Text, nullable=False),
    )
    op.create_table("lifts", _post(primary_key=True))
    op.create_table("watched", Column("digest", Text, primary_key=True))
    op.create_table(
        "reviews",
        _post(primary_key=True),
        Column("rater", Text, primary_key=True),
        Column("status", Text, nullable=False),
        Column("finished", Text),
    )
    op.create_table(
        "unfinished",
        Column("key", Integer, primary_key=True),
        _post(),
        *(Column(name, Text, nullable=False) for name in ("form", "reviewer", "content")),
    )
    _create_study_tables()
    op.create_table(
        "vectors",
        _post(primary_key=True),
        *_required(Text, "model"),
        *_required(Boolean, "labelled"),
        *_required(LargeBinary, "scores", "written", "neutral"),
    )
    op.create_index("ix_vectors_labelled", "vectors", ["labelled", "post"])
    numbers = "model post level timing higher severity presence soonness failed textless factors"
    op.create_index("ix_predictions_queue", "predictions", numbers.split())
    op.create_index("ix_annotations_source", "annotations", ["source", "status", "time"])
