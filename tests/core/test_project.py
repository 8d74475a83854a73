import os
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.helpers import (
    PASSPHRASE,
    POSTS,
    act,
    add,
    decide,
    exported,
    labels,
    read_lines,
    rule,
)
from trident_core.domain.annotations import Annotation
from trident_core.domain.codebook import BUILT_IN, Entry, Level
from trident_core.domain.errors import CancelledError, InputError, PassphraseError, ProjectError
from trident_core.domain.labels import Prediction
from trident_core.project import audit, backups
from trident_core.project.annotations import Step, append
from trident_core.project.erasure import erase_posts
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import RowsRefusedError
from trident_core.project.sources import answers_from, list_sources
from trident_core.project.storage import schema
from trident_core.project.store import Project
from trident_core.review.arrays import NOT_SCORED
from trident_core.review.queue import Order, QueueFilter, QueueIndex, Show


@pytest.fixture
def encrypted(tmp_path):
    with Project(tmp_path / "a.trident", PASSPHRASE, create=True) as made:
        add(made, POSTS)
        yield made


def found(project, **wanted):
    return QueueIndex(project, "m", "Ana").select(QueueFilter(**wanted)).tolist()


def test_the_migrated_schema_equals_the_tables(project):
    def ours(name, kind, _):
        return kind != "table" or not name.startswith("search")

    with project.reading() as db:
        context = MigrationContext.configure(db, opts={"include_name": ours})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == str(schema.FORMAT_VERSION)


def test_files_are_encrypted_and_owner_only(encrypted, tmp_path):
    for path in tmp_path.iterdir():
        assert b"zucchini" not in path.read_bytes()
        assert os.name != "posix" or path.stat().st_mode & 0o077 == 0
    with pytest.raises(ProjectError, match="another window"):
        Project(encrypted.path, PASSPHRASE)
    encrypted.close()
    with pytest.raises(PassphraseError, match="wrong"):
        Project(encrypted.path, "not it")


def test_what_is_not_a_project_is_left_alone(project, tmp_path):
    project.run_alone("UPDATE alembic_version SET version_num = '99'")
    project.close()
    (tmp_path / "notes.trident").write_text("notes")
    for name, cause in (
        ("plain", "newer release"),
        ("notes", "not a project"),
        ("none", "No such file"),
    ):
        with pytest.raises(ProjectError, match=cause):
            Project(tmp_path / f"{name}.trident", "x")
    assert (tmp_path / "notes.trident").read_text() == "notes"


def test_a_new_passphrase_and_a_restored_backup(encrypted, tmp_path):
    backups.make_backup(encrypted, tmp_path / "backup.trident", "Ana")
    backups.change_passphrase(encrypted, "another one", "Ana")
    decide(encrypted, 1, "Ana", "Ideation")
    encrypted.close()
    with pytest.raises(PassphraseError):
        Project(encrypted.path, PASSPHRASE)
    with Project(encrypted.path, "another one") as again:
        assert found(again, search="zucchini", status=Show.REVIEWED) == [1]
    assert b"zucchini" not in (tmp_path / "backup.trident").read_bytes()
    backups.restore_backup(tmp_path / "backup.trident", tmp_path / "b.trident", PASSPHRASE, "Ana")
    with Project(tmp_path / "b.trident", PASSPHRASE) as restored:
        assert (found(restored, search="zucchini"), found(restored, status=Show.REVIEWED)) == (
            [1],
            [],
        )


def test_importing_again_adds_nothing_and_undoes_nothing(project):
    rows = [{"text": "no id here", "level": "Ideation"}, {"text": "no id here"}]
    assert add(project, rows).added == 2
    rule(project, 1, "Attempt")
    again = add(project, rows)
    assert (again.added, again.present, again.labels) == (0, 2, {})
    assert [source.name for source in list_sources(project)] == ["gold", "gold@2", "gold@1"]
    levels = [
        next(iter(answers_from(project, s).values())).labels.level for s in list_sources(project)
    ]
    assert levels == [Level.ATTEMPT, Level.ATTEMPT, Level.IDEATION]


def test_a_conflict_or_a_cancel_changes_nothing(project):
    add(project, POSTS[:1])
    rows = [*POSTS[1:], {"id": "calm", "text": "other words"}]
    with pytest.raises(RowsRefusedError, match=r"row 4: .*other text"):
        add(project, rows)

    def cancel(_):
        raise CancelledError

    with pytest.raises(CancelledError):
        add(project, POSTS, progress=cancel)
    assert (found(project), found(project, search="therapy")) == ([1], [])
    assert add(project, rows, skip_bad_rows=True).added == 3
    assert project.case(1, None).post.text == POSTS[0]["text"]


def test_a_colleagues_labels_attach_to_the_same_posts(project, tmp_path):
    add(project, POSTS)
    decide(project, 2, "Ana", "Ideation")
    assert add(project, [POSTS[1] | {"level": "Behavior"}], rater="Ben").added == 0
    export(project, ExportRequest(tmp_path / "a.jsonl"), "Ana")
    rows = read_lines(tmp_path / "a.jsonl")
    assert [row["status"] for row in rows] == [
        "unreviewed",
        "confirmed",
        "unreviewed",
        "unreviewed",
    ]
    assert (rows[1]["reviewer"], rows[1]["annotations"][0]["reviewer"]) == ("Ben", "Ana")
    with pytest.raises(InputError, match="kept for gold"):
        add(project, POSTS, rater="Model")


def test_edits_are_appended(project):
    add(project, POSTS)
    for level in ("Ideation", "Attempt"):
        decide(project, 1, "Ana", level)
    decisions = [each.labels.level for each in project.case(1).annotations if each.is_decision]
    assert decisions == [Level.IDEATION, Level.ATTEMPT]
    assert [row[3] for row in audit.trail(project)][:2] == ["amended", "confirmed"]


def test_the_queue_puts_unread_posts_first_and_filters(project):
    add(project, [*POSTS, {"id": "waiting", "text": "later"}])
    scored = {
        1: Prediction(labels("Indicator"), (0.8, 0.1, 0.1, 0)),
        2: Prediction(labels("Ideation", factors=["hopelessness"]), (0, 0.7, 0.3, 0)),
        3: Prediction(labels("Attempt"), (0, 0, 0.1, 0.9)),
        4: Prediction(error="foreign"),
    }
    project.save_predictions("m", scored)
    assert found(project) == [4, 3, 2, 1, 5]
    assert found(project, order=Order.AUTHOR) == [4, 3, 1, 2, 5]
    assert found(project, level=NOT_SCORED) == [4, 5]
    assert found(project, status=Show.SECOND_LOOK) == [1]
    assert found(project, factor="hopelessness", author="ash") == [2]
    assert found(project, search="THERA") == found(project, search='"last winter" bay') == [3]


@pytest.mark.parametrize(
    "query", ['"', "a OR", "NEAR(", "*", "text:", "'; DROP TABLE posts", "\0x"]
)
def test_a_search_is_only_words(project, query):
    add(project, POSTS)
    assert found(project, search=query) == []


def test_erasure_leaves_no_trace_on_any_page(encrypted):
    append(
        encrypted,
        Step(
            1, Annotation("Ana", labels("Ideation", POSTS[0]["text"], "zucchini"), note="kumquat")
        ),
    )
    act(encrypted, 1, "Ana", "monitor", note="quince")
    assert erase_posts(encrypted, [1, 2], "Ana").posts == 2
    assert found(encrypted) == [3, 4] and found(encrypted, search="zucchini") == []
    assert next(audit.trail(encrypted))[1:] == ["Ana", "erasure", "one author, 2 posts", ""]
    assert add(encrypted, [*POSTS, {"author": "ash", "text": "new"}]).erased == 3
    assert encrypted.run_alone("PRAGMA freelist_count") == (0,)


def test_erasure_leaves_no_bytes_behind(project, tmp_path):
    """Without encryption, so that the files themselves can be searched."""
    add(project, [POSTS[0] | {"author": "ashgrove"}, *POSTS[2:]])
    append(
        project,
        Step(
            1, Annotation("Ana", labels("Ideation", POSTS[0]["text"], "zucchini"), note="kumquat")
        ),
    )

    def traces():
        content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        return [
            word for word in (b"ucchini", b"kumquat", b"shgrove", b"Therapy") if word in content
        ]

    assert len(traces()) == 4
    erase_posts(project, [1], "Ana")
    assert traces() == [b"Therapy"]


def test_a_full_disk_is_named_without_the_post(project):
    project.run_alone("PRAGMA max_page_count = 1")
    with pytest.raises(ProjectError, match="disk is full") as raised:
        add(project, [{"text": "secret " * 9_000}])
    assert "secret" not in str(raised.value) and raised.value.__suppress_context__
    assert found(project) == []


def test_an_erasure_that_cannot_rewrite_the_file_says_so_and_finishes_later(project, monkeypatch):
    def full(statement):
        raise ProjectError("the disk is full")

    add(project, POSTS)
    monkeypatch.setattr(project, "run_alone", full)
    told = str(erase_posts(project, [1, 2], "Ana"))
    assert "Erased 2 posts." in told and "could not be rewritten" in told
    project.close()
    with Project(project.path, None) as again:
        assert (found(again), again.settings.compaction_due) == ([3, 4], False)
        assert again.run_alone("PRAGMA freelist_count") == (0,)


def test_a_project_reads_filters_and_exports_by_its_own_codebook(project):
    added = Entry("night work", "The writer works at night.", "", "NGT")
    project.change_settings(codebook=replace(BUILT_IN, factors=(*BUILT_IN.factors, added)))
    add(project, [POSTS[1], POSTS[0] | {"level": "Indicator", "factors": "NGT"}], rater="Ana")
    project.close()
    with Project(project.path, None) as again:
        assert found(again, factor="night work") == [2]
        assert exported(again)["calm"]["factors"] == ["night work"]


def test_a_backup_replaces_no_other_project(project, encrypted):
    with pytest.raises(ProjectError, match="exists already"):
        project.back_up(encrypted.path)
