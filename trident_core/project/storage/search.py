"""The index of words, in SQLite's FTS5."""

import json
import re

from sqlalchemy import Connection, text

MAX_SEARCH_WORDS = 20


def index_posts_after(db: Connection, key: int) -> None:
    statement = (
        "INSERT INTO search (rowid, id, author, text) SELECT * FROM searchable WHERE key > :key"
    )
    db.execute(text(statement), {"key": key})


def rebuild_index(db: Connection) -> None:
    """Deleting from the index would only add a note that still spells the words."""
    db.execute(text("INSERT INTO search (search) VALUES ('rebuild')"))


def find_posts(db: Connection, query: str) -> list[int]:
    """Every word or quoted phrase must appear. The last word may be unfinished."""
    parts = re.findall(r'"([^"]+)"|([^\s"]+)', query.replace("\0", " "))[:MAX_SEARCH_WORDS]
    terms = [f'"{phrase or word}"' for phrase, word in parts]
    if not terms:
        return []
    if len(parts[-1][1]) > 3:
        terms[-1] += "*"
    statement = text("SELECT json_group_array(rowid) FROM search WHERE search MATCH :terms")
    return list(json.loads(db.scalar(statement, {"terms": " ".join(terms)})))
