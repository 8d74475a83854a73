"""Removes an author from a project, beyond recovery."""

from dataclasses import dataclass

from sqlalchemy import delete, insert, select, update

from trident_core.domain.site_codebook import without_examples
from trident_core.domain.text import counted
from trident_core.project import audit
from trident_core.project.codebooks import erase_earlier_examples
from trident_core.project.importing import erasure_marks
from trident_core.project.settings import write_settings
from trident_core.project.storage import schema, search
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project
from trident_core.project.unfinished import Form


@dataclass(frozen=True)
class Erasure:
    posts: int
    compacted: bool

    def __str__(self) -> str:
        unfinished = (
            " The file could not be rewritten afterwards, perhaps for want of room, so traces may "
            "remain in it. That is tried again whenever the project is opened."
        )
        return f"Erased {counted(self.posts, 'post')}.{'' if self.compacted else unfinished}"


def erase_posts(project: Project, keys: list[int], by: str) -> Erasure:
    """Takes all that belongs to the posts, or raises and takes nothing."""
    posts = [post for chunk in chunks(keys) for post in project.posts(chunk).values()]
    marks = [{"digest": mark} for post in posts for mark in erasure_marks(project, post)]
    ids = {post.id for post in posts}
    codebook = without_examples(project.codebook, ids.__contains__)
    changes = {"compaction_due": True, "message": None, "codebook": codebook}
    settings = project.settings.model_copy(update=changes)
    with project.writing() as db:
        db.execute(insert(schema.erased).prefix_with("OR IGNORE"), marks)
        for chunk in chunks(keys):
            # A file can be named after its author.
            theirs = select(schema.posts.c.import_key).where(schema.posts.c.key.in_(chunk))
            db.execute(
                update(schema.imports).where(schema.imports.c.key.in_(theirs)).values(name="")
            )
            db.execute(delete(schema.posts).where(schema.posts.c.key.in_(chunk)))
        # Like the last shift's message, these could be about them.
        typed = schema.unfinished.c.form.in_(
            [Form.PASTE.value, Form.HANDOVER.value, Form.CODEBOOK.value]
        )
        db.execute(delete(schema.unfinished).where(typed))
        erase_earlier_examples(db, ids)
        search.rebuild_index(db)
        write_settings(db, settings)
        audit.record(db, by, "erasure", f"one author, {counted(len(posts), 'post')}")
    project.settings = settings
    return Erasure(len(posts), project.compact())
