"""Slips and interruptions in the real window: none may lose or hide anyone's work."""

import time
from datetime import timedelta

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from tests.app.driver import accept, choose, click, pause, pick, wait_until, words
from tests.app.test_working_a_shift import unlock
from tests.helpers import PASSPHRASE, POSTS, decide, write_lines
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.followups import ActionKind
from trident_core.domain.labels import Span
from trident_core.domain.posts import now
from trident_core.project.store import Project
from trident_core.project.unfinished import Form, list_unfinished
from trident_core.review.intents import RecordAction, WriteNote
from trident_core.review.session import ReviewSession
from trident_core.study import comparison


def standing(app, post="D01"):
    project = app.session.project
    return project.case(project.keys_of([post])[0]).standing


def walk_away(app):
    app.window.idle_watch.last_activity = time.time() - 3_600
    app.window.idle_watch.check()


def come_back(app):
    wait_until(lambda: app.space is None)
    app.window.idle_watch.last_activity = time.time()
    unlock(app, PASSPHRASE)


@pytest.fixture
def raised_by_ben(clinic):
    (key,) = clinic.session.project.keys_of(["D06"])
    decide(clinic.session.project, key, "Ben", "Attempt").perform(key, WriteNote("see her DM"))
    clinic.session.reload()
    clinic.open("D06")
    return clinic


def test_a_second_reviewer_sees_the_decision_and_enter_keeps_it(raised_by_ben):
    assert "Ben decided Attempt" in words(raised_by_ben.post)
    assert "see her DM" in words(raised_by_ben.post)
    raised_by_ben.press("Return")
    assert {each.labels.level for each in standing(raised_by_ben, "D06").decisions} == {3}


@pytest.mark.parametrize(("answer", "level"), [("Go back", 3), ("Lower it", 0)])
def test_lowering_a_colleagues_decision_asks_first(raised_by_ben, answer, level):
    raised_by_ben.press("1")
    raised_by_ben.do("confirm", lambda dialog: click(dialog, answer))
    assert standing(raised_by_ben, "D06").labels.level == level


def test_the_queue_shows_a_raise_that_was_never_confirmed(demo):
    demo.open("D06")
    demo.press("4", "J", "F5")
    place = demo.listed().index("D06")
    assert "unconfirmed" in demo.queue.list.text_at(place).alert
    assert place < demo.listed().index("D27")


def test_a_persons_now_puts_an_indicator_post_with_the_urgent(demo):
    demo.open("D06")
    demo.press("5", "Return")
    choose(demo.queue.filters.view, "")
    place = demo.listed().index("D06")
    above = map(demo.queue.list.text_at, range(place))
    assert all(each.alert == "Urgent" for each in above)
    row = demo.queue.list.text_at(place)
    assert (row.title, row.alert) == ("Indicator", "Urgent")
    assert standing(demo, "D06").labels.timing is Timing.NOW


def test_an_escalation_left_until_the_idle_lock_is_there_afterwards(clinic):
    clinic.open("D03")
    clinic.act("escalated", "rang twice")
    walk_away(clinic)
    come_back(clinic)
    clinic.press("Ctrl+Return")
    action = standing(clinic, "D03").action
    assert (action.kind, action.note, clinic.notice("unfinished")) == (
        "escalated",
        "rang twice",
        "",
    )


def test_an_escalation_left_for_another_post_is_announced_and_can_be_finished(demo):
    demo.open("D01")
    demo.act("escalated", "rang twice")
    demo.queue.list.go_to_row(0)
    assert "You began an action (escalated) for alder" in demo.notice("unfinished")
    demo.answer_notice("unfinished", "Finish it")
    demo.press("Ctrl+Return")
    assert standing(demo).action.note == "rang twice"


def test_a_half_typed_action_reaches_the_disk_while_its_form_is_open(demo):
    project = demo.session.project
    demo.act("escalated", "rang twice")
    wait_until(lambda: [e.content["note"] for e in list_unfinished(project)] == ["rang twice"])
    demo.press("Ctrl+Return")
    assert list_unfinished(project) == []


def test_no_key_reaches_the_post_while_an_action_is_typed(demo):
    demo.open("D01")
    before = standing(demo)
    demo.act().has_due.setFocus()
    demo.press("4", "S", "J")
    assert (demo.open_id, standing(demo)) == ("D01", before)


def test_the_protocol_and_pasted_posts_outlast_a_lock(clinic):
    clinic.do("paste", lambda d: (d.text.setPlainText("long text"), walk_away(clinic)))
    come_back(clinic)
    clinic.do("site", lambda d: (d.texts["contacts"].setPlainText("Ward 7"), walk_away(clinic)))
    come_back(clinic)
    clinic.do("site", accept)
    assert clinic.session.project.settings.contacts == "Ward 7"
    seen = []
    clinic.do("paste", lambda d: (seen.append(d.text.toPlainText()), d.set_aside()))
    assert seen == ["long text"]


def test_a_note_typed_at_once_is_a_note_and_not_a_choice_of_action(demo):
    demo.open("D40")
    demo.press("A")
    demo.type("no answer")
    demo.press("Ctrl+Return")
    action = standing(demo, "D40").action
    assert (action.kind, action.note) == ("escalated", "no answer")


def test_no_action_on_an_urgent_post_asks_first(demo):
    demo.open("D40")
    demo.do(demo.act("no action").record, lambda _: demo.press("Return"))
    assert standing(demo, "D40").action is None


def test_enter_goes_to_an_unread_urgent_post_wherever_one_was(demo):
    demo.open("N03")
    demo.press("Return")
    assert demo.open_id == "D40"


def test_an_urgent_post_that_a_filter_hides_is_announced(demo):
    assert demo.notice("urgent") == ""
    demo.queue.filters.search.setText("flapjacks")
    demo.queue.apply()
    assert demo.notice("urgent") == "2 urgent posts are out of sight."


def test_the_next_reviewer_is_told_of_an_urgent_post_with_no_action(clinic):
    clinic.press("Return", "Return", "Ctrl+L")
    unlock(clinic, PASSPHRASE)
    assert "no action: 1 post" in clinic.notice("unattended")


def test_tab_and_enter_after_an_actions_note_record_it(demo):
    demo.open("D01")
    demo.act().note.setFocus()
    demo.type("rang")
    demo.press("Tab", "Return")
    assert standing(demo).action.note == "rang"


def test_escape_after_an_actions_note_asks(demo):
    demo.open("D01")
    demo.act("escalated", "rang twice")
    demo.do(lambda: demo.press("Esc"), lambda question: click(question, "Go back"))
    demo.press("Ctrl+Return")
    assert standing(demo).action.note == "rang twice"


def test_a_note_on_an_overdue_follow_up_keeps_its_kind_and_deadline(demo):
    demo.open("D01")
    due = now() - timedelta(hours=3)
    demo.session.perform(demo.post.key, RecordAction(ActionKind.ESCALATED, "Kim", due))
    demo.act(note="no answer").record()
    action = standing(demo).action
    assert (action.kind, action.due, action.note) == ("escalated", due, "no answer")


def test_closing_a_follow_up_asks_for_an_outcome_and_can_be_undone(demo):
    demo.press("Ctrl+3")
    people = demo.space.people
    choose(people.view, "Overdue")
    click(people, "Resolve")
    demo.press("Ctrl+Return")
    assert "Choose an outcome" in words(people) and "3 followed" in words(people)
    choose(people.page.action.outcome, "could not be reached")
    demo.press("Return")
    assert "2 followed, 0 overdue" in words(people)
    demo.press("Ctrl+Z")
    assert "3 followed, 1 overdue" in words(people)


@pytest.fixture
def disputes(demo):
    tab = demo.compare()
    tab.show_page(tab.posts)
    choose(tab.posts.queue, comparison.CONFLICTS)
    return tab.posts


def leave_and_return(disputes):
    for place in (1, 0):
        disputes.list.go_to_row(place)
    post = disputes.post
    return post.labels, post.reason.text(), post.table.choices["Level"].value


def test_a_half_made_ruling_survives_a_click_elsewhere(demo, disputes):
    post = disputes.post
    choose(post.table.choices["Level"], "Attempt")
    post.reason.setText("neither")
    labels, reason, ticks = leave_and_return(disputes)
    assert (labels.level, reason, ticks) == (Level.ATTEMPT, "neither", "Attempt")


def test_a_saved_ruling_reopens_with_its_ticks(demo, disputes):
    post = disputes.post
    choose(post.table.choices["Level"], "Indicator")
    post.reason.setText("the milder")
    taken = post.labels
    demo.do(lambda: click(post, "Save as gold"), accept)
    assert leave_and_return(disputes) == (taken, "the milder", "Indicator")


def test_the_undo_key_takes_back_a_ruling_just_saved(demo, disputes):
    key = disputes.post.key
    choose(disputes.post.table.choices["Level"], "Behavior")
    disputes.post.reason.setFocus()
    demo.type("the graver")
    demo.press("Return")
    assert demo.session.case(key).ruling
    demo.press("Ctrl+Z")
    assert not demo.session.case(key).ruling


def test_enter_twice_lowers_nothing(raised_by_ben):
    raised_by_ben.press("1")
    raised_by_ben.do("confirm", lambda _: raised_by_ben.press("Return"))
    assert standing(raised_by_ben, "D06").labels.level is Level.ATTEMPT


def test_a_colleagues_unrecorded_escalation_is_announced(demo):
    ben = ReviewSession(demo.session.project, "Ben")
    ben.keep_unfinished(Form.ACTION, 1, {"kind": "escalated", "note": ""})
    demo.session.reload()
    assert "Ben began an action (escalated) for alder" in words(demo.space.notices)


@pytest.mark.parametrize(("gap", "confirmed"), [(0, 1), (90, 6)], ids=["held", "tapped"])
def test_a_held_enter_confirms_once_even_if_qt_misses_the_repeat(demo, gap, confirmed):
    def send(kind, milliseconds):
        event = QKeyEvent(kind, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
        event.setTimestamp(milliseconds)
        QApplication.sendEvent(demo.window.windowHandle(), event)

    demo.queue.filters.search.setText("the")
    choose(demo.queue.filters.level, 0)
    demo.open("N03")
    for moment in range(1_000, 2_200, 200):
        send(QEvent.Type.ShortcutOverride, moment)
        demo.do("confirm")
        send(QEvent.Type.KeyRelease, moment + 200 - gap)
    assert demo.session.index.reviewed.sum() == confirmed


def test_a_second_sentence_is_added_to_a_factor(demo):
    demo.open("D01")
    editor, name = demo.post.editor, "poor social support"
    editor.text.view.select(Span.of(demo.session.case(demo.post.key).post.text, 0, 11))
    demo.do("factors", lambda _: (demo.type("LON"), demo.press("Return")))
    assert len(editor.labels.factor_evidence[name]) == 2


def test_a_report_is_not_saved_over_a_project(demo, tmp_path):
    Project(path := tmp_path / "other.trident", None, create=True).close()
    before = path.read_bytes()

    def try_to_save(dialog):
        accept(dialog)
        assert "project's name" in words(dialog)
        dialog.reject()

    def choose_it(chooser):
        chooser.setOption(chooser.Option.DontConfirmOverwrite)
        pick(path)(chooser)

    demo.do("handover", try_to_save, choose_it)
    assert path.read_bytes() == before


def test_the_end_of_one_search_is_not_announced_for_the_next(demo):
    for query, finished in (("flapjacks", True), ("dissertation", False)):
        demo.queue.filters.search.setText(query)
        demo.queue.apply()
        if finished:
            demo.do("confirm")
        assert bool(demo.notice("finished")) is finished


@pytest.mark.parametrize("command", ["export", "add_posts"])
def test_the_queue_has_the_keys_after_a_transfer(clinic, tmp_path, command):
    posts = [pick(write_lines(tmp_path / "a.jsonl", POSTS))] if command == "add_posts" else []
    clinic.press("N")
    clinic.do(command, *posts, lambda dialog: dialog.reject())
    pause()
    assert QApplication.focusWidget() is clinic.queue.list
