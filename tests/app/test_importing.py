"""The import dialog says what it will take and leave, and takes corrections."""

import json

import pytest
from PySide6.QtCore import Qt

from tests.app.driver import accept, choose, click, pick, wait_until, words
from tests.helpers import write_lines
from trident_app.ui.post_text import TextView

WISH = "I want it all to end"
SITE = {
    "posts": [{"id": "n1", "text": "Rain.", "later": WISH, "by": {"tag": "ash"}}],
    "replies": [{"id": "n2", "text": "Same.", "by": {"tag": "bay"}}],
}


def settled(dialog):
    wait_until(lambda: not dialog.previewer.busy)
    return words(dialog)


def test_what_is_taken_and_left_shows_before_the_import(clinic, tmp_path):
    def look(dialog):
        shown = settled(dialog)
        assert "text from “text”" in shown and "prose that were not read: later." in shown
        dialog.reject()

    clinic.do("add_posts", pick(write_lines(tmp_path / "a.jsonl", SITE["posts"])), look)


def test_what_the_preview_did_not_reach_is_told_afterwards(clinic, tmp_path, monkeypatch):
    def told(dialog):
        assert "prose that were not read: later." in words(dialog)
        accept(dialog)

    monkeypatch.setattr("trident_core.exchange.preview.SCANNED_ROWS", 1)
    path = write_lines(tmp_path / "a.jsonl", SITE["replies"] + SITE["posts"])
    clinic.do("add_posts", pick(path), accept, told)


def test_lists_and_fields_are_chosen_saved_and_used_again(clinic, tmp_path):
    (path := tmp_path / "site.json").write_text(json.dumps(SITE))

    def choose_and_save(dialog):
        assert "posts or replies" in settled(dialog)
        dialog.records.item(1).setCheckState(Qt.CheckState.Checked)
        settled(dialog)
        choose(dialog.roles["author"], "by.tag")
        click(dialog, "Save choices")
        dialog.reject()

    def use_saved(dialog):
        click(dialog, "Use saved choices")
        accept(dialog)

    for answer in (choose_and_save, use_saved):
        clinic.do("add_posts", pick(path), answer, pick(tmp_path / "choices.json"))
    project = clinic.session.project
    assert [p.author for p in project.posts(project.keys_of(["n1", "n2"])).values()] == ["bay"]


def test_the_last_choices_are_named_and_never_leave_a_title_out(clinic, tmp_path):
    def correct(dialog):
        for role, column in (("title", ""), ("author", "who")):
            settled(dialog)
            choose(dialog.roles[role], column)
        accept(dialog)

    def look(dialog):
        shown = settled(dialog)
        assert all(each in shown for each in ("this kind: columns.", "“who”", "title from"))
        dialog.reject()

    path = write_lines(tmp_path / "a.jsonl", [{"title": WISH, "text": "Thanks.", "who": "ash"}])
    for answer in (correct, look):
        clinic.do("add_posts", pick(path), answer)


@pytest.mark.parametrize("broken", [[], [{"text": "Rain.", "time": "last night"}]])
def test_edited_posts_are_offered_as_new_versions(clinic, tmp_path, broken):
    def take_them(dialog):
        dialog.table.setCurrentCell(len(broken), 0)
        assert dialog.new_versions.isChecked() and "use no id column." in dialog.reason.text()
        accept(dialog)

    path = write_lines(tmp_path / "a.jsonl", [{"id": "D01", "text": WISH}, *broken])
    clinic.do("add_posts", pick(path), accept, take_them)
    assert "New versions of edited posts: 1." in words(clinic.space.notices)


def test_enter_does_not_skip_most_of_a_file(clinic, tmp_path):
    def look(dialog):
        assert "much of the file" in words(dialog) and dialog.reject_button.isDefault()
        accept(dialog)

    path = write_lines(tmp_path / "a.jsonl", [{"id": "n", "text": f"Day {n}."} for n in range(3)])
    clinic.do("add_posts", pick(path), accept, look)


def test_a_search_marks_just_what_it_found(styled):
    view = TextView()
    view.set_text("🙂 I can’t diet, I could die🥺")
    view.show_found("cant die")
    assert [each.cursor.selectedText() for each in view.extraSelections()] == ["can’t", "die"]
