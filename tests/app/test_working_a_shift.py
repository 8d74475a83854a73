import time

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QLineEdit

from tests.app.driver import accept, choose, click, fill, pause, pick, wait_until, words
from tests.helpers import PASSPHRASE, POSTS, add, read
from trident_app.ui.notices import Notices
from trident_core.domain.codebook import Level
from trident_core.project import audit
from trident_core.reports.author import author_summary
from trident_core.reports.handover import handover_sheet
from trident_core.study import comparison


def unlock(app, passphrase):
    app.window.lock_screen.passphrase.setText(passphrase)
    click(app.window.lock_screen, "Unlock")


def test_triage_escalate_hand_over_lock_and_reopen(clinic, tmp_path, home):
    def site(dialog):
        assert dialog.measured.rowCount() == 3
        dialog.texts["contacts"].setPlainText("<b>Ward</b> 7")
        choose(dialog.sensitivity, "high")
        accept(dialog)

    clinic.do("site", site)
    clinic.open("D37")
    assert "chance of Behavior or Attempt" in words(clinic.post)
    form = clinic.act(note="told <i>Kim</i>")
    assert "Ward" not in words(form)
    choose(form.kind, "escalated")
    assert "<b>Ward</b> 7" in words(form) and "contacts nobody" in words(form)
    form.due.setDateTime(QDateTime.currentDateTime().addDays(-1))
    clinic.press("Ctrl+Return", "Return", "Ctrl+3")
    people = clinic.space.people
    choose(people.view, "Overdue")
    assert people.totals.text() == "4 followed, 2 overdue" and people.page.title.text() == "alder"

    clinic.do(lambda: click(people, "Handover"), accept, pick(tmp_path / "handover.pdf"))
    assert (tmp_path / "handover.pdf").read_bytes().startswith(b"%PDF")
    project, index = clinic.session.project, clinic.session.index
    sheet = handover_sheet(project, index, "Ana", with_text=False).html()
    assert "Ana decided" in sheet and "Suggests Attempt" in sheet and "told &lt;i&gt;Kim" in sheet
    assert "goodbye" not in sheet
    assert "landlord" in author_summary(project, index, people.page.key, "Ana", True).html()

    clinic.press("Ctrl+1")
    before = clinic.open_id
    clinic.press("N")
    clinic.type("half typed")
    clinic.press("Ctrl+L")
    assert clinic.space is None and "alder" not in words(clinic.window)
    unlock(clinic, "wrong")
    assert "passphrase is wrong" in words(clinic.window)
    unlock(clinic, PASSPHRASE)
    assert (
        clinic.open_id,
        clinic.post.note.text(),
        clinic.session.project.settings.sensitivity,
    ) == (
        before,
        "half typed",
        "high",
    )
    clinic.open("D37")
    form = clinic.act("resolved")
    choose(form.outcome, "reached and supported")
    clinic.press("Ctrl+Return")
    assert [row[2] for row in audit.trail(clinic.session.project, 4)] == [
        "action",
        "export",
        "decision",
        "action",
    ]
    assert not any(b"landlord" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_two_reviewers_merge_and_their_difference_waits(clinic, tmp_path):
    def split(dialog):
        dialog.people.setPlainText("Bo\nCy")
        dialog.overlap.setValue(100)
        for field in (dialog.passphrase.first, dialog.passphrase.again):
            field.setText("packet words")
        accept(dialog)

    def open_project(path, passphrase, *who):
        clinic.do(lambda: clinic.window.open_path(path), fill(passphrase=passphrase), *who)

    clinic.do("split", split, pick(tmp_path))
    packets = [tmp_path / f"clinic - {name}.trident" for name in ("Bo", "Cy")]
    for packet, key in zip(packets, "23", strict=True):
        open_project(packet, "packet words")
        clinic.open("D40")
        clinic.press(key, "Return")
    open_project(tmp_path / "clinic.trident", PASSPHRASE, accept)
    for packet in packets:
        clinic.do("merge", pick(packet), fill(passphrase="packet words"))
    clinic.open("D40")
    assert "Bo decided Ideation" in words(clinic.post) and "Cy decided Behavior" in words(
        clinic.post
    )
    assert "D40" in clinic.compare().comparison.queues[comparison.CONFLICTS]


def test_an_idle_window_locks_even_over_a_dialog(clinic):
    def walk_away(dialog):
        clinic.window.idle_watch.last_activity = time.time() - 3_600
        clinic.window.idle_watch.check()

    clinic.do("history", walk_away)
    wait_until(lambda: clinic.space is None)
    assert "is locked" in words(clinic.window)


def test_change_the_passphrase_back_up_erase_and_restore(clinic, tmp_path):
    def change(dialog):
        for field in (dialog.new.first, dialog.new.again):
            field.setText("something new")
        fill(current=PASSPHRASE)(dialog)

    def erase(dialog):
        accept(dialog)
        dialog.findChild(QLineEdit).setText("erase")
        accept(dialog)

    clinic.do("passphrase", change)
    clinic.do("backup", pick(tmp_path / "backup.trident"))
    clinic.open("D37")
    clinic.press("2")
    clinic.do("erase", erase)
    clinic.press("Ctrl+Z")
    assert len(clinic.session.index.keys) == 45 and "alder" not in clinic.session.index.authors
    clinic.do("audit", accept, pick(tmp_path / "trail.csv"))
    trail = (tmp_path / "trail.csv").read_text("utf-8")
    assert "one author, 5 posts" in trail and "alder" not in trail and "D01" not in trail
    clinic.do(
        "restore",
        pick(tmp_path / "backup.trident"),
        pick(tmp_path / "back.trident"),
        fill(passphrase="something new"),
        accept,
    )
    assert len(clinic.session.index.keys) == 50


def test_timeline_and_overview_open_their_posts(demo):
    demo.open("D37")
    timeline = demo.post.timeline
    timeline.grab()
    assert ["a rise" in part.title for part in timeline.parts][:3] == [False, False, True]
    timeline.setFocus()
    demo.press("Right", "Return")
    assert demo.open_id == "D01" and "0 of 50" in words(demo.queue)
    demo.press("Ctrl+4")
    chart = demo.space.overview.progress
    chart.grab()
    chart.setFocus()
    demo.press("Down", "Return")
    assert demo.space.tabs.currentIndex() == 0 and len(demo.listed()) == 10


def test_a_hidden_post_shows_nothing_until_asked(demo):
    demo.do("settings", lambda dialog: (choose(dialog.reveal, "hidden"), accept(dialog)))
    demo.open("D38")
    editor = demo.post.editor
    assert not editor.text.view.isVisible() and "kill" not in words(demo.window)
    assert "kill" not in "".join(chip.name for chip in editor.chips)
    assert demo.queue.list.text_at(0).snippet == "Text hidden"
    demo.press("Return")
    assert editor.text.view.isVisible() and "0 of 50" in words(demo.queue)
    demo.window.preferences.reveal = "evidence"
    demo.press("J", "K")
    assert "kill myself" in words(demo.post) and not editor.text.view.isVisible()


def test_no_key_reaches_a_blanked_screen(demo):
    demo.open("D38")
    demo.press("F12")
    assert demo.window.childAt(demo.window.rect().center()).parent() in (
        demo.window,
        *demo.window.blanker.covers,
    )
    demo.press("Return")
    pause()
    assert not demo.window.blanker.covers and "0 of 50" in words(demo.queue)


def test_the_limit_on_severe_posts_and_break_reminders(demo):
    preferences = demo.window.preferences
    preferences.severe_limit, preferences.break_minutes = 1, 2
    for post, covered in (("D38", False), ("D01", False), ("D12", True)):
        demo.open(post)
        assert demo.post.editor.text.covered is covered
    assert demo.post.editor.labels.level == Level.ATTEMPT and "limit of 1" in words(
        demo.space.notices
    )
    demo.answer_notice("break", "Take a break")
    demo.press("Space")
    demo.window.sitting.minute_passed()
    assert not demo.notice("break")
    demo.window.sitting.minute_passed()
    assert "2 minutes" in words(demo.space.notices)


def test_enter_on_cancel_erases_nobody(demo):
    def think_again(dialog):
        demo.type("ERASE")
        demo.press("Tab", "Return")

    before = demo.listed()
    demo.do("erase", think_again)
    assert demo.listed() == before


def test_a_blind_rater_can_escalate_and_the_export_says_so(demo, tmp_path):
    demo.do("blind")
    demo.open("D37")
    demo.act("escalated").record()
    assert "Escalated" in demo.post.others.text()
    demo.do("blind")
    demo.do("export", accept, pick(tmp_path / "out.xlsx"))
    records = read(tmp_path / "out.xlsx", codebook=demo.session.project.codebook)
    (action,) = {record.post.id: record.actions for record in records}["D37"]
    assert (action.kind, action.owner) == ("escalated", demo.session.reviewer)


def test_scoring_stays_paused_until_it_is_resumed(demo):
    demo.do("pause")
    add(demo.session.project, POSTS[:2])
    demo.session.reload()
    assert not demo.session.scoring.running
    assert demo.space.scoring_state.text() == "Scoring paused at 50 of 52"
    click(demo.space, "Resume")
    demo.wait_for_scores()
    assert not len(demo.session.index.waiting())


def test_word_of_a_finished_job_hides_no_notice(qtbot):
    qtbot.addWidget(notices := Notices())
    for topic in ("adopted", "news", "message", "overdue", "done"):
        notices.post(topic, topic)
    shown = words(notices).splitlines()
    assert set(shown) == {"overdue", "message", "news", "1 more notice behind these. done"}
