"""A follow-up belongs to the person, and the reports say what became of it."""

import csv
import re
from datetime import timedelta

import pytest

from tests.core.test_inbox import arrive, index_of, screen
from tests.helpers import act, copy_of, decide, exported
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import InputError
from trident_core.domain.followups import ActionKind, Deadlines, Outcome
from trident_core.domain.posts import now
from trident_core.project.erasure import erase_posts
from trident_core.project.packets import merge_packet
from trident_core.reports.handover import handover_sheet
from trident_core.reports.story import story_of
from trident_core.review.following import usual_due
from trident_core.review.inbox import Band
from trident_core.review.intents import Confirm, RecordAction, SetLevel
from trident_core.review.people import People, Who
from trident_core.review.period import Kept, Period
from trident_core.review.session import ReviewSession

HOUR = timedelta(hours=1)


def followed(project):
    return [case.post.id for case in project.cases(project.all_keys()) if case.standing.followed]


def later(project, hours, who="Ana"):
    return ReviewSession(project, who, lambda: now() + hours * HOUR)


def sheet(project, **options):
    return handover_sheet(project, index_of(project), "Ana", False, **options).html()


@pytest.fixture
def second(project):
    """The key of a second post by someone whose first was escalated."""
    act(project, arrive(project, "first", "ash"), "Ana", "escalated", "rang once", now() + HOUR)
    return arrive(project, "second", "ash")


def test_acting_on_a_later_post_carries_the_one_follow_up_there(project, second):
    session = act(project, second, "Ben", "escalated")
    assert followed(project) == ["second"]
    session.undo()
    assert followed(project) == ["first"]


@pytest.mark.parametrize(("kind", "left"), [("no action", ["first"]), ("resolved", [])])
def test_only_resolving_closes_a_follow_up_begun_on_another_post(project, second, kind, left):
    act(project, second, "Ben", kind)
    assert followed(project) == left


def test_closing_needs_an_outcome_which_reaches_the_export(project, second):
    session = ReviewSession(project, "Ben")
    with pytest.raises(InputError, match="outcome"):
        session.perform(second, RecordAction(ActionKind.RESOLVED))
    session.perform(second, RecordAction(ActionKind.RESOLVED, outcome=Outcome.REFERRED))
    assert exported(project)["second"]["follow_up_log"][0]["outcome"] == Outcome.REFERRED


def test_resolving_does_not_close_what_another_copy_added_meanwhile(project, second):
    with copy_of(project, "laptop.trident") as laptop:
        act(laptop, 1, "Cy", "escalated", "worse")
    act(project, second, "Ben", "resolved")
    merge_packet(project, laptop.path, None, "Ben")
    assert followed(project) == ["first"]


@pytest.mark.parametrize(
    ("level", "timing", "hours"),
    [("Indicator", Timing.NOW, 2), ("Behavior", None, 8), ("Indicator", None, 50)],
)
def test_a_new_grave_post_brings_the_deadline_forward_by_the_sites_hours(
    project, level, timing, hours
):
    at = now()
    act(project, arrive(project, "first", "ash"), "Ana", "monitor", due=at + 50 * HOUR)
    key, session = arrive(project, "second", "ash", level, timing), ReviewSession(project, "Ben")
    due = usual_due(
        ActionKind.MONITOR, session.case(key), session.held(key), Deadlines(2, 8, 99), at
    )
    assert due == at + hours * HOUR


def test_escalating_never_puts_a_deadline_off(project):
    at = now()
    act(project, key := arrive(project, "first", "ash"), "Ana", "monitor", due=at + HOUR / 2)
    session = ReviewSession(project, "Ben")
    given = session.case(key), session.held(key), Deadlines(), at
    assert usual_due(ActionKind.ESCALATED, *given) == at + HOUR / 2


def test_people_come_in_order_of_need(project):
    arrive(project, "a", "quiet")
    act(project, arrive(project, "b", "later"), "Ana", "monitor", due=now() + HOUR)
    act(project, arrive(project, "c", "overdue"), "Ben", "monitor", due=now() - HOUR)
    arrive(project, "d", "urgent", timing=Timing.NOW)
    index = index_of(project)
    people = People(index)
    names = {who: [index.authors[n] for n in people.select(who, "", "ben", now())] for who in Who}
    assert names[Who.EVERYONE] == ["urgent", "overdue", "later", "quiet"]
    assert names[Who.MINE] == names[Who.OVERDUE] == ["overdue"]


def test_a_persons_row_goes_by_when_they_wrote_and_not_by_the_files_order(project):
    for day, level in ((3, "Behavior"), (1, "Attempt"), (2, "Ideation")):
        arrive(project, f"day {day}", "ash", level, time=f"2026-03-0{day}")
    people = People(index_of(project))
    assert (people.latest[0], people.highest[0], people.rose[0], people.unread[0]) == (
        1,
        2,
        True,
        3,
    )


def test_a_followed_post_with_no_author_has_a_row(project):
    arrive(project, "other")
    act(project, key := arrive(project, "anonymous"), "Ana", "monitor")
    people = People(index_of(project))
    assert people.holder[people.select(Who.EVERYONE, "", "Ana", now())].tolist() == [key]


def test_the_story_has_posts_decisions_and_actions_by_date(project, second):
    decide(project, second, "Ben", "Ideation")
    story = story_of(project.cases([1, second]), index_of(project))
    assert [entry.title.split()[:2] for entry in story] == [
        ["Ben", "decided"],
        ["Posted", "second:"],
        ["⚑", "Ana"],
        ["Posted", "first:"],
    ]


def test_the_handover_has_every_note_of_the_open_follow_up_and_none_of_a_closed_one(
    project, second
):
    act(project, second, "Ben", "resolved", "seen by the team")
    act(project, arrive(project, "third", "ash"), "Ana", "monitor", "worried again")
    act(project, arrive(project, "fourth", "ash"), "Ben", "escalated", "no answer")
    page = sheet(project, since=now() + HOUR)
    notes = ("rang once", "seen by", "worried again", "no answer")
    assert [note in page for note in notes] == [False, False, True, True]
    assert page.count("<b>ash") == 1


def test_the_handover_has_the_message_the_unread_and_the_shifts_work(project, second):
    decide(project, 1, "Ana", "Behavior")
    screen(project, arrive(project, "calm", "bay"))
    page = sheet(project, message="Ring <Kim>")
    assert "Ring &lt;Kim&gt;" in page and "<td>Followed people</td><td>1</td>" in page
    assert "<td>Ana</td><td>1</td><td>1</td><td>1</td>" in page


def test_an_erasure_takes_the_message_and_the_files_name(project, second):
    ReviewSession(project, "Ana").shift.leave_message("Watch ash")
    erase_posts(project, [1, second], "Ana")
    assert project.settings.message is None
    assert {each.name for each in index_of(project).imports.values()} == {""}


def test_a_post_counts_in_the_band_in_which_it_waited(project, second):
    urgent, calm = arrive(project, "urgent", timing=Timing.NOW), arrive(project, "calm", "bay")
    for hours, key in enumerate((urgent, second, calm), 1):
        session = later(project, hours)
        for intent in (SetLevel(Level.ATTEMPT), Confirm()):
            session.perform(key, intent)
    period = Period(index_of(project), None, None)
    waits = {band: [wait // HOUR for wait in each] for band, each in period.waits.items()}
    assert waits == {Band.URGENT: [1], Band.FOLLOWED: [2], Band.REST: [3]}
    assert len(period.raised) == 3


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ([], [Kept.OVERDUE]),
        ([(0.5, "resolved", None)], [Kept.CLOSED]),
        ([(2, "resolved", None)], [Kept.LATE]),
        ([(0.5, "escalated", 0)], [Kept.OVERDUE]),
        ([(0.5, "escalated", 0), (2, "resolved", None)], [Kept.LATE]),
        ([(0.2, "escalated", -0.5)], [Kept.OVERDUE]),
        ([(0.5, "monitor", 20)], [Kept.RENEWED, Kept.PENDING]),
    ],
)
def test_a_note_does_not_meet_a_deadline(project, second, steps, kept):
    due = project.case(1).standing.action.due
    for hours, kind, put_off in steps:
        new_due = None if put_off is None else due + put_off * HOUR
        later(project, hours).perform(
            second, RecordAction(ActionKind(kind), "Ana", new_due, "", Outcome.OTHER)
        )
    deadlines = Period(index_of(project), None, None).deadlines
    assert [each.kept(now() + 5 * HOUR) for each in deadlines] == kept


@pytest.fixture
def report(project, second, trident, tmp_path):
    decide(project, second, "Ben", "Attempt")
    screen(project, arrive(project, "calm", "bay"))
    project.close()

    def run(kind, name, *flags):
        status, _, fault = trident("report", project.path, kind, "-o", tmp_path / name, *flags)
        return (tmp_path / name).read_text("utf-8-sig") if status == 0 else fault

    return run


def test_the_period_report_counts_and_names_what_was_missed(report):
    page = report("period", "all.html")
    assert "3 posts received at any time: 1 reviewed, 1 screened and 1 unread." in page
    assert "without an action: 1" in page and "raised from Indicator: 1" in page
    assert "The words of" not in page


def test_a_period_includes_its_last_day(report):
    today = f"{now().astimezone():%Y-%m-%d}"
    counts = [
        re.search(r"(\d+) posts received", report("period", "p.html", *flags))[1]
        for flags in (("--from", today, "--to", today), ("--to", "2020-01-01"))
    ]
    assert counts == ["3", "0"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--from", "soon"), "not a date"),
        (("--from", "2026-02-02", "--to", "2026-01-01"), "ends before"),
        (("--pseudonymise",), "goes with actions"),
    ],
)
def test_a_report_refuses_flags_that_make_no_sense(report, flags, cause):
    assert cause in report("period", "p.html", *flags)


def test_the_pseudonymised_action_log_has_no_author_or_note(report):
    plain, hidden = (
        next(csv.DictReader(report("actions", "log.csv", *flags).splitlines()))
        for flags in ((), ("--pseudonymise",))
    )
    assert (plain["author"], plain["note"], plain["action"]) == ("ash", "rang once", "escalated")
    assert hidden | {"author": "ash", "note": "rang once"} == plain
    assert (hidden["author"][:7], hidden["note"]) == ("author-", "")
