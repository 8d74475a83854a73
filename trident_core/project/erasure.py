"""Removes an author from a project, beyond recovery."""

from sqlalchemy import delete, insert, text

from trident_core.domain.text import counted
from trident_core.project import audit, schema
from trident_core.project.importing import erasure_marks
from trident_core.project.store import Project, chunks


def erase_posts(project: Project, keys: list[int], by: str) -> int:
    """Takes the text, search entries, predictions, labels, notes and actions with them."""
    posts = [post for chunk in chunks(keys) for post in project.posts(chunk).values()]
    marks = [{"digest": mark} for post in posts for mark in erasure_marks(project, post)]
    with project.writing() as db:
        db.execute(insert(schema.erased).prefix_with("OR IGNORE"), marks)
        for chunk in chunks(keys):
            db.execute(delete(schema.posts).where(schema.posts.c.key.in_(chunk)))
        # Deleting from the index would only add a note that still spells the words.
        db.execute(text("INSERT INTO search (search) VALUES ('rebuild')"))
        audit.record(db, by, "erasure", f"one author, {counted(len(posts), 'post')}")
    project.run_alone("VACUUM")
    project.empty_log()
    return len(posts)
