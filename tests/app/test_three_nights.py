"""A small service in the real window: three nights' files, two reviewers and a supervisor."""

import pytest
from PySide6.QtCore import QDateTime

from tests.app.driver import accept, choose, click, fill, pause, pick, wait_until, words
from tests.app.test_reviewing_a_file import new_project
from tests.app.test_working_a_shift import unlock
from tests.helpers import PASSPHRASE, POSTS, add, write_lines
from tests.nights import write_night
from trident_app.review import skim
from trident_app.transfer import watching as watching_window
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Labels, Prediction
from trident_core.review import watching
from trident_core.review.queue import Show

SIZE = 30


@pytest.fixture(autouse=True)
def impatient_watch(monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0.1)
    monkeypatch.setattr(watching_window, "LOOK_EVERY_MS", 50)
    monkeypatch.setattr(skim, "LEAST_SECONDS", 0)


def bands(app):
    return list(app.queue.list.headings.values())


def author(app):
    return app.post.title.text()


def as_reviewer(name):
    def answer(dialog):
        choose(dialog.picker.known, None)
        dialog.picker.new.setText(name)
        accept(dialog)

    return answer


def choose_text(dialog):
    wait_until(lambda: dialog.roles["text"].count() > 1)
    choose(dialog.roles["text"], "wrote")
    accept(dialog)


def skim_the_rest(app):
    app.press("V")
    while app.space.review.skimming:
        pause()
        app.press("Return")


def first_night(app, folder):
    path = write_night(folder, 0, SIZE)
    app.do(lambda: app.window.open_path(path), choose_text, new_project(folder / "line.trident"))
    app.wait_for_scores()
    assert app.notice("news") == "30 new, 1 urgent, 0 by followed people."
    assert app.notice("urgent") == "1 urgent post is out of sight."
    assert app.window.windowTitle().startswith("(1 urgent) line")
    app.answer_notice("news", "Show")
    assert bands(app) == ["Urgent · 1", "Severe · 1", "Needs a person · 1", "The rest · 26"]
    assert (author(app), app.notice("urgent"), app.notice("news")) == ("u7", "", "")

    app.press("Return")
    assert "Confirmed as urgent" in words(app.post)
    app.act(note="no answer").due.setDateTime(QDateTime.currentDateTime().addSecs(-60))
    app.press("Ctrl+Return")
    assert author(app) == "u12"
    app.press("Return", "Return", "1", "Return", "Return")
    assert "Severe, with no action: 1" in app.queue.unattended.text()
    skim_the_rest(app)
    assert app.listed() == [] and app.queue.textless.text() == "Empty or removed: 1"

    def site(dialog):
        dialog.texts["watch_phrases"].setPlainText("old pier")
        accept(dialog)

    def hand_over(dialog):
        dialog.message.setPlainText("Keep trying u7")
        accept(dialog)

    app.do("site", site)
    app.do("handover", hand_over, pick(folder / "handover.pdf"))
    app.do("close")


def second_night(app, folder):
    path = write_night(folder, 1, SIZE)
    answers = accept, fill(passphrase=PASSPHRASE), as_reviewer("Ben"), choose_text
    app.do(lambda: app.window.open_path(path), *answers)
    app.wait_for_scores()
    assert app.notice("overdue") == "1 follow-up is overdue."
    assert "Keep trying u7" in app.notice("message") and "1 overdue" in app.space.tabs.tabText(2)
    assert app.notice("news").endswith("0 urgent, 2 by followed people.")
    app.answer_notice("news", "Show")
    assert bands(app) == ["Followed people · 2", "Needs a person · 1", "The rest · 27"]
    if author(app) != "u7":
        app.press("J")
    assert "OVERDUE" in words(app.post) and "no answer" in words(app.post)

    app.press("P")
    page = app.space.people.page
    assert [entry.is_post for entry in page.entries].count(True) == 2 and "no answer" in words(page)
    click(page, "Resolve")
    choose(page.action.outcome, "passed to another service")
    app.press("Ctrl+Return", "Ctrl+1")
    assert app.notice("overdue") == "" and app.space.tabs.tabText(2) == "People"


def third_night(app, folder):
    (drop := folder / "drop").mkdir()
    app.do("watch", fill(folder=str(drop)))
    app.press("Ctrl+L")
    write_night(drop, 2, SIZE)
    (drop / "broken.jsonl").write_text('{"text": "cut sho')
    wait_until(lambda: "watched folder: 2 files" in words(app.window.lock_screen))
    choose(app.window.lock_screen.who.known, "Ana")
    unlock(app, PASSPHRASE)
    wait_until(lambda: len(app.session.index.keys) == 3 * SIZE and app.notice("watch"))
    app.wait_for_scores()
    assert "broken.jsonl" in app.notice("watch") and "out of sight" in app.notice("urgent")
    app.answer_notice("urgent", "Show")
    assert (author(app), app.session.reviewer) == ("u60", "Ana")


def test_three_nights_with_two_reviewers(app, tmp_path):
    for night in (first_night, second_night, third_night):
        night(app, tmp_path)
    app.do("period", accept, pick(tmp_path / "period.html"))
    report = (tmp_path / "period.html").read_text("utf-8")
    assert ": 4 reviewed, 25 screened and 61 unread." in report
    assert "broken.jsonl" in report
    assert "Deadlines met: 0 of 1" in report and "without an action: 3" in report


def test_a_watched_file_moves_no_row_and_takes_no_key(clinic, tmp_path):
    (drop := tmp_path / "drop").mkdir()
    clinic.do("watch", fill(folder=str(drop)))
    before = clinic.listed(), clinic.open_id
    clinic.press("N")
    write_lines(drop / "posts.jsonl", POSTS)
    wait_until(lambda: len(clinic.session.index.keys) == 54)
    assert (clinic.listed(), clinic.open_id, clinic.post.note.hasFocus()) == (*before, True)


def test_held_files_that_went_are_told_of_one_by_one_even_after_a_lock(clinic, tmp_path):
    (drop := tmp_path / "drop").mkdir()
    clinic.do("watch", fill(folder=str(drop)))
    for name in ("a.jsonl", "b.jsonl"):
        (drop / name).write_text('{"text": "cut sho')
    wait_until(lambda: "Other such files: 1" in clinic.notice("watch"))
    clinic.press("Ctrl+L")
    for path in drop.iterdir():
        path.unlink()
    unlock(clinic, PASSPHRASE)
    for name in ("a.jsonl", "b.jsonl"):
        wait_until(lambda name=name: clinic.notice("unread").startswith(f"{name} was replaced"))
        clinic.answer_notice("unread", "Dismiss")
    assert clinic.notice("unread") == ""


def test_prose_that_was_not_scored_is_in_view_when_skimming_and_reviewing(clinic):
    later = "He rang back after the call had ended, and told us that he has said his goodbyes"
    post = {"id": "n1", "author": "tim", "text": "All good here.", "a": 1, "b": 2, "later": later}
    add(clinic.session.project, [post])
    clinic.session.reload()
    clinic.wait_for_scores()
    clinic.queue.filters.search.setText("n1")
    clinic.queue.apply()
    assert later in words(clinic.post)
    clinic.press("V")
    seen = ""
    while clinic.space.review.skimming:
        pause()
        seen += words(clinic.space.review.skim)
        clinic.press("Return")
    assert f"later (not scored): {later}" in seen


def test_escape_cancels_a_second_file(clinic, tmp_path):
    path = write_lines(tmp_path / "posts.jsonl", POSTS)
    clinic.do(lambda: clinic.window.open_path(path), lambda _: clinic.press("Esc"))
    assert len(clinic.session.index.keys) == 50


def test_the_name_in_the_corner_switches_reviewer(clinic):
    clinic.press("Return")
    clinic.do(lambda: click(clinic.space, "Ana"), as_reviewer("sam (DEMO)"))
    clinic.press("Ctrl+Z")
    assert clinic.session.reviewer == "Sam (demo)" and "D40" not in clinic.listed()


def test_a_post_kept_while_skimming_goes_to_a_person(demo):
    demo.window.resize(1366, 1000)
    demo.press("V", "2")
    kept = list(demo.space.review.skim.keeps)[1]
    pause()
    demo.press("Return", "Esc")
    inbox = demo.session.index.inbox
    assert (inbox.screened.sum(), inbox.unread[kept], inbox.skimmable[kept]) == (5, True, False)


def test_a_double_enter_screens_one_page(demo, monkeypatch):
    demo.window.resize(1366, 1000)
    demo.press("V")
    pause()
    demo.press("Return")
    monkeypatch.setattr(skim, "LEAST_SECONDS", 60)
    demo.press("Return")
    assert demo.session.index.inbox.screened.sum() == 6


def test_a_page_that_runs_past_the_window_is_not_screened_unseen(demo):
    demo.window.resize(800, 420)
    demo.press("V")
    pause(50)
    demo.press("Return")
    assert not demo.session.index.inbox.screened.any() and "more below" in words(demo.space)


def test_at_800_pixels_the_codebook_folds_away_until_it_is_asked_for(demo):
    review = demo.space.review
    demo.window.resize(800, 700)
    pause(50)
    assert (demo.window.width(), review.codebook.isVisible()) == (800, False)
    demo.press("C")
    assert review.codebook.isVisible()
    demo.press("Esc")
    assert (review.codebook.isVisible(), review.queue.isVisible()) == (False, True)


def test_a_study_shows_no_clinical_tab_or_command(demo):
    demo.do("site", lambda dialog: (choose(dialog.use, "study"), accept(dialog)))
    assert not demo.space.tabs.isTabVisible(2) and not demo.window.commands["handover"].isVisible()
    assert len(demo.listed()) == 50


def test_another_view_counts_the_severe_posts_that_it_leaves_in_the_inbox(clinic):
    inbox = clinic.listed()
    assert not clinic.queue.left_out.isVisible()
    clinic.queue.show_view(Show.TEXTLESS)
    click(clinic.queue, "Severe or urgent, in the inbox: 5")
    assert clinic.listed() == inbox


def test_enter_returns_to_its_place_after_an_urgent_post_far_down(clinic):
    clinic.press("Return", "Return", "Return", "Return")
    rows = clinic.listed()
    here, late = rows.index(clinic.open_id), rows[-3]
    (key,) = clinic.session.project.keys_of([late])
    answer = Prediction(Labels(Level.BEHAVIOR, (), (), timing=Timing.NOW), (0, 0, 1, 0))
    clinic.session.index.note_prediction(key, answer)
    clinic.press("Return", "Return")
    assert clinic.open_id == late
    clinic.press("Return")
    assert clinic.open_id == rows[here + 1]
