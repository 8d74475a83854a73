"""The index of words, in SQLite's FTS5. It is given words that are already cut and folded."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection, select, text

from trident_core.domain.history import History
from trident_core.domain.searching import CLITICS, Term, found_in, index_words, terms_of
from trident_core.project.storage import rows, schema


def index_posts_after(db: Connection, key: int) -> None:
    posts = schema.posts.c
    query = select(posts.key, posts.id, posts.author, schema.texts.c.text).join(schema.texts)
    for chunk in db.execute(query.where(posts.key > key)).partitions(1_000):
        db.exec_driver_sql(
            "INSERT INTO search (rowid, id, author, text) VALUES (?, ?, ?, ?)",
            [(key, *(index_words(part or "") for part in parts)) for key, *parts in chunk],
        )


def rebuild_index(db: Connection) -> None:
    """Deleting from the index would only add a note that still spells the words."""
    db.execute(text("DROP TABLE IF EXISTS search"))
    db.execute(text("DROP VIEW IF EXISTS searchable"))
    db.execute(
        text(
            "CREATE VIRTUAL TABLE search USING "
            "fts5(id, author, text, content='', columnsize=0, tokenize=ascii)"
        )
    )
    index_posts_after(db, 0)


def _expression(term: Term) -> str:
    """The index keeps the dad of dad's apart from its neighbours, so a phrase looks for both."""
    phrase = " ".join(term.words).replace('"', "")
    if term.unfinished or len(term.words) == 1:
        return f'"{phrase}"' + "*" * term.unfinished
    longer = " OR ".join(f'"{phrase}{clitic}"' for clitic in CLITICS)
    return f'("{phrase}" OR (({longer}) AND "{phrase.rpartition(" ")[2]}"))'


def _in_posts(db: Connection, terms: Sequence[Term]) -> set[int]:
    statement = text("SELECT json_group_array(rowid) FROM search WHERE search MATCH :terms")
    return set(json.loads(db.scalar(statement, {"terms": " AND ".join(map(_expression, terms))})))


def _in_notes(db: Connection, terms: Sequence[Term]) -> list[set[int]]:
    """For each term, the posts that have it in an action's note. Those are few, and not indexed."""
    actions = schema.actions.c
    noted = db.execute(select(actions.post, actions.note).where(actions.note != ""))
    likely = {
        key
        for key, words in ((key, index_words(note)) for key, note in noted)
        if any(" ".join(term.words) in words for term in terms)
    }
    notes = [
        (key, action.note)
        for chunk in rows.chunks(likely)
        for key, found in rows.load_actions(db, chunk).items()
        for action in History(found).live
    ]
    return [{key for key, note in notes if found_in(note, [term])} for term in terms]


def find_posts(db: Connection, query: str, notes: bool = True) -> list[int]:
    """Those that have every term, in their id, author or text, or with `notes` in an action."""
    terms = terms_of(query)
    noted = dict(zip(terms, _in_notes(db, terms), strict=True)) if notes else {}
    found = [_in_posts(db, [term]) | keys for term, keys in noted.items() if keys]
    if others := [term for term in terms if not noted.get(term)]:
        found.append(_in_posts(db, others))
    return sorted(set.intersection(*found)) if found else []
