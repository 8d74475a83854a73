"""The rule for what stands, and the ways in which work used to be lost. No window is involved."""

import csv
import re
from datetime import timedelta

import pytest

from tests.helpers import PASSPHRASE, POSTS, act, add, copy_of, decide, exported, labels, rule
from trident_core.domain.annotations import GOLD
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.followups import ActionKind
from trident_core.domain.labels import Span
from trident_core.domain.posts import now
from trident_core.exchange.inputs import Input
from trident_core.exchange.redaction import Redaction
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import import_posts
from trident_core.project.packets import merge_packet, split_into_packets
from trident_core.project.sources import answers_from, find_source
from trident_core.project.store import Project
from trident_core.reports.handover import handover_sheet
from trident_core.review.editing import WouldLowerError, working_labels
from trident_core.review.intents import (
    AddFactor,
    Adjudicate,
    Confirm,
    RemoveFactor,
    SetLevel,
    SetTiming,
    Skip,
    WriteNote,
)
from trident_core.review.queue import QueueFilter, QueueIndex, Show
from trident_core.review.session import ReviewSession

CALM, WISH = 1, 2


@pytest.fixture
def lead(project):
    add(project, POSTS)
    return project


@pytest.fixture
def laptop(lead):
    with copy_of(lead, "laptop.trident") as copy:
        yield copy


def take_back(lead, copy):
    copy.close()
    return merge_packet(lead, copy.path, None, "Lead")


def level(project, key=CALM):
    shown = project.case(key).standing.labels.level
    assert QueueIndex(project, None, "").decided_level[key] == (-1 if shown is None else shown)
    return shown


def listed(project, status):
    return QueueIndex(project, None, "").select(QueueFilter(status=status)).tolist()


def handover(project):
    return handover_sheet(project, QueueIndex(project, None, ""), "Lead", False).html()


def own_level(project, source):
    return answers_from(project, find_source(project, source))["calm"].labels.level


def test_an_escalation_outlives_a_later_no_action_that_had_not_seen_it(lead, laptop):
    act(laptop, CALM, "Ana", "escalated")
    act(lead, CALM, "Ben", "no action")
    take_back(lead, laptop)
    assert lead.case(CALM).standing.action.kind is ActionKind.ESCALATED
    assert "1 open follow-up." in handover(lead) and "Ben recorded “no action”" in handover(lead)


def test_an_action_that_saw_the_clash_settles_it(lead, laptop):
    act(laptop, CALM, "Ana", "escalated")
    act(lead, CALM, "Ben", "no action")
    take_back(lead, laptop)
    act(lead, CALM, "Ben", "resolved")
    assert listed(lead, Show.FOLLOWED) == [] and not lead.case(CALM).standing.actions_differ


def test_a_blind_reviewer_cannot_close_a_follow_up_that_they_cannot_see(lead):
    act(lead, CALM, "Ana", "escalated")
    lead.change_settings(blind=["Ben"])
    act(lead, CALM, "Ben", "no action")
    assert listed(lead, Show.FOLLOWED) == [CALM]


def test_an_attempt_that_a_ruling_never_saw_stands_until_the_next(lead, laptop):
    decide(laptop, CALM, "Ana", "Attempt")
    rule(lead, CALM, "Indicator")
    assert take_back(lead, laptop).conflicts == 1
    assert level(lead) is Level.ATTEMPT
    rule(lead, CALM, "Ideation")
    assert (level(lead), listed(lead, Show.DIFFERING)) == (Level.IDEATION, [])


def test_the_higher_level_and_the_sooner_timing_can_come_from_different_people(lead, laptop):
    decide(laptop, CALM, "Ana", "Attempt", Timing.PAST)
    decide(lead, CALM, "Ben", "Ideation", Timing.NOW)
    take_back(lead, laptop)
    assert lead.case(CALM).standing.labels.summary == "Attempt (now)"


def test_the_none_of_an_indicator_does_not_become_an_attempts_timing(lead, laptop):
    decide(laptop, CALM, "Ana", "Attempt")
    decide(lead, CALM, "Ben", "Indicator", Timing.NONE)
    take_back(lead, laptop)
    assert lead.case(CALM).standing.labels.summary == "Attempt (current)"


def test_one_party_cannot_settle_a_difference(lead, laptop):
    decide(laptop, CALM, "Ana", "Attempt")
    decide(lead, CALM, "Ben", "Ideation")
    take_back(lead, laptop)
    decide(lead, CALM, "Ben", "Ideation")
    assert (level(lead), listed(lead, Show.DIFFERING)) == (Level.IDEATION, [CALM])


def test_a_decision_amended_before_the_merge_is_no_difference(lead, laptop):
    for name in ("Ideation", "Attempt"):
        decide(laptop, CALM, "Ana", name)
    decide(lead, CALM, "Ben", "Attempt")
    assert take_back(lead, laptop).conflicts == 0


@pytest.mark.parametrize("intent", [SetLevel(Level.INDICATOR), Skip(), WriteNote("later")])
def test_unfinished_work_on_another_machine_displaces_no_decision(lead, laptop, intent):
    decide(laptop, CALM, "Ana", "Attempt")
    ReviewSession(lead, "Ana").perform(CALM, intent)
    take_back(lead, laptop)
    assert (level(lead), own_level(lead, "Ana")) == (Level.ATTEMPT,) * 2


@pytest.mark.parametrize("where", ["lead", "laptop"])
def test_a_note_by_the_overruled_rater_leaves_the_ruling(lead, where):
    decide(lead, CALM, "Ana", "Attempt")
    with copy_of(lead, "laptop.trident") as laptop:
        rule(lead, CALM, "Indicator")
        ReviewSession(lead if where == "lead" else laptop, "Ana").perform(CALM, WriteNote("hm"))
    assert take_back(lead, laptop).conflicts == 0
    assert (level(lead), lead.case(CALM).last_of("Ana").note) == (Level.INDICATOR, "hm")


@pytest.mark.parametrize("rater", ["Ana", "Ben"])
def test_imported_factors_with_no_level_leave_the_level(lead, rater):
    decide(lead, CALM, "Ana", "Attempt")
    add(lead, [POSTS[0] | {"factors": ["hopelessness"]}], rater=rater)
    assert (level(lead), own_level(lead, "Ana")) == (Level.ATTEMPT,) * 2
    assert answers_from(lead, find_source(lead, rater))["calm"].labels.factors == ("hopelessness",)


@pytest.mark.parametrize("rater", [None, "Ana"])
def test_labels_imported_back_to_an_earlier_value_take_it(lead, rater):
    for name in ("Attempt", "Indicator", "Attempt", "Attempt"):
        report = add(lead, [POSTS[0] | {"level": name}], rater=rater)
        assert own_level(lead, rater or GOLD).label == name
    assert not report.labels


def test_a_file_does_not_lower_a_decision_made_in_the_app(lead):
    decide(lead, CALM, "Ana", "Attempt")
    add(lead, [POSTS[0] | {"level": "Indicator"}], rater="Ana")
    assert (level(lead), listed(lead, Show.DIFFERING)) == (Level.ATTEMPT, [CALM])


def test_imported_gold_leaves_a_ruling_standing(lead):
    rule(lead, CALM, "Attempt")
    add(lead, [POSTS[0] | {"level": "Indicator"}])
    assert level(lead) is Level.ATTEMPT


@pytest.mark.parametrize("name", ["jsonl", "csv", "xlsx", "parquet", "label-studio"])
@pytest.mark.parametrize("into", ["itself", "a new project"])
def test_importing_an_export_changes_nothing(lead, laptop, tmp_path, name, into):
    decide(lead, CALM, "Ana", "Attempt")
    rule(lead, CALM, "Indicator")
    ReviewSession(lead, "Ana").perform(CALM, WriteNote("I still wonder"))
    ReviewSession(lead, "Ana").perform(WISH, SetLevel(Level.BEHAVIOR))
    act(lead, WISH, "Ana", "escalated")
    decide(lead, 3, "Ana", "Attempt", Timing.PAST)
    decide(laptop, 3, "Ben", "Ideation", Timing.NOW)
    decide(lead, 4, "Ana", "Ideation")
    take_back(lead, laptop)
    path = tmp_path / f"out.{'json' if name == 'label-studio' else name}"
    export(lead, ExportRequest(path, name), "Ben")
    before = exported(lead)
    with Project(tmp_path / "new.trident", None, create=True) as new:
        target = lead if into == "itself" else new
        import_posts(target, Input.of_file(path), "Lead")
        assert exported(target) == before
    assert before["wish"]["draft"] == {"level": "Behavior"} and "level" not in before["wish"]


def as_a_sheet(project):
    export(project, ExportRequest(path := project.path.with_name("out.csv")), "Ana")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.DictReader(file))


def test_a_sheet_whose_timing_column_was_deleted_leaves_now(lead):
    decide(lead, CALM, "Ana", "Attempt", Timing.NOW)
    add(lead, [{name: cell for name, cell in as_a_sheet(lead).items() if name != "timing"}])
    assert listed(lead, Show.URGENT) == [CALM]


def test_a_row_under_a_new_id_keeps_what_stood(lead, laptop):
    decide(laptop, CALM, "Ana", "Attempt")
    act(laptop, CALM, "Ana", "escalated")
    rule(lead, CALM, "Indicator")
    take_back(lead, laptop)
    add(lead, [as_a_sheet(lead) | {"id": "site-calm"}])
    (key,) = lead.keys_of(["site-calm"])
    assert (level(lead, key), lead.case(key).standing.followed) == (Level.ATTEMPT, True)


def test_a_decision_made_in_the_app_is_still_one_after_an_export(lead, laptop):
    decide(lead, CALM, "Ana", "Attempt")
    add(laptop, [as_a_sheet(lead)])
    add(laptop, [POSTS[0] | {"level": "Indicator"}], rater="Ana")
    assert level(laptop) is Level.ATTEMPT


def test_an_undo_reaches_a_project_that_imported_the_edit(lead, laptop):
    act(lead, CALM, "Ana", "escalated")
    ben = act(lead, CALM, "Ben", "resolved")
    add(laptop, [as_a_sheet(lead)])
    ben.undo()
    add(laptop, [as_a_sheet(lead)])
    assert listed(laptop, Show.FOLLOWED) == [CALM]


def test_a_masked_export_coming_back_revives_no_overruled_decision(lead, tmp_path):
    decide(lead, CALM, "Ana", "Attempt")
    export(lead, ExportRequest(tmp_path / "a.jsonl", redaction=Redaction(mask=True)), "Ana")
    rule(lead, CALM, "Indicator")
    import_posts(lead, Input.of_file(tmp_path / "a.jsonl"), "Lead")
    assert level(lead) is Level.INDICATOR


@pytest.mark.parametrize("name", ["Follow-up log", "follow_up_log", "Review ID", "review_id"])
def test_a_users_column_with_a_name_like_ours_travels(project, name):
    add(project, [{"text": "Rain.", "reviewer": "Ana", "reviewed_at": "", name: "R/12, Monday"}])
    assert project.case(1).post.extra == {name: "R/12, Monday"}


def test_no_action_on_a_calm_post_does_not_hide_a_later_attempt(lead, laptop):
    act(lead, CALM, "Ana", "no action")
    decide(laptop, CALM, "Ben", "Attempt")
    take_back(lead, laptop)
    assert "Ben decided Attempt" in handover(lead)


def test_a_blind_amendment_does_not_lower_a_decision_once_agreed_with(lead):
    decide(lead, CALM, "Ben", "Attempt")
    decide(lead, CALM, "Ana", "Attempt")
    lead.change_settings(blind=["Ana"])
    decide(lead, CALM, "Ana", "Indicator")
    assert (level(lead), listed(lead, Show.DIFFERING)) == (Level.ATTEMPT, [CALM])


@pytest.mark.parametrize("side", ["Attempt", "Ideation"])
def test_a_third_reviewer_taking_a_side_is_no_ruling(lead, laptop, side):
    decide(laptop, CALM, "Ana", "Attempt")
    decide(lead, CALM, "Ben", "Ideation")
    take_back(lead, laptop)
    decide(lead, CALM, "Cy", side)
    assert (level(lead).label, listed(lead, Show.DIFFERING)) == (side, [CALM])


def test_agreeing_with_a_correction_is_no_difference(lead):
    for who, name in (("Ana", "Attempt"), ("Ben", "Ideation"), ("Cy", "Ideation")):
        decide(lead, CALM, who, name)
    assert listed(lead, Show.DIFFERING) == []


def test_a_level_edited_in_a_spreadsheet_replaces_the_exported_one(lead):
    decide(lead, CALM, "Ana", "Ideation")
    add(lead, [as_a_sheet(lead) | {"level": "Behavior"}])
    assert (level(lead), listed(lead, Show.DIFFERING)) == (Level.BEHAVIOR, [])


def test_a_second_reviewer_starts_from_the_decision_and_is_asked_before_lowering_it(lead):
    decide(lead, CALM, "Ana", "Attempt")
    ben = ReviewSession(lead, "Ben")
    assert working_labels(ben.case(CALM), "Ben").level is Level.ATTEMPT
    ben.perform(CALM, SetLevel(Level.INDICATOR))
    with pytest.raises(WouldLowerError):
        ben.perform(CALM, Confirm())
    assert level(lead) is Level.ATTEMPT


def test_a_ruling_that_would_end_an_urgency_asks_first(lead):
    decide(lead, CALM, "Ana", "Ideation", Timing.NOW)
    old_attempt = SetTiming(Timing.PAST).apply(labels("Attempt"))
    with pytest.raises(WouldLowerError):
        ReviewSession(lead, "Lead").perform(CALM, Adjudicate(old_attempt, "reread"))


def test_agreeing_first_is_no_way_round_the_question(lead):
    decide(lead, CALM, "Ana", "Attempt", Timing.NOW)
    ben = ReviewSession(lead, "Ben")
    for intent in (Confirm(), SetTiming(Timing.PAST)):
        ben.perform(CALM, intent)
    with pytest.raises(WouldLowerError):
        ben.perform(CALM, Confirm())


def test_every_exporter_writes_what_stands(lead, laptop):
    decide(laptop, CALM, "Ana", "Attempt")
    decide(lead, CALM, "Ben", "Indicator")
    take_back(lead, laptop)
    row = exported(lead, by="Ben")["calm"]
    assert (row["level"], row["reviewer"], row["differing"]) == ("Attempt", "Ana", True)
    assert [(a["reviewer"], a["level"]) for a in row["annotations"]] == [("Ben", "Indicator")]


def test_a_raised_draft_lifts_the_post_and_is_on_the_handover(lead):
    for key in (CALM, WISH):
        decide(lead, key, "Ben", "Ideation")
    ana = ReviewSession(lead, "Ana")
    for intent in (SetLevel(Level.ATTEMPT), WriteNote("ring her sister")):
        ana.perform(WISH, intent)
    assert (listed(lead, Show.RAISED), listed(lead, Show.ANY)[0]) == ([WISH], WISH)
    assert re.search("Ana raised it to Attempt, unconfirmed[^<]*<br>Note: ring her", handover(lead))
    assert level(lead, WISH) is Level.IDEATION


def test_undoing_a_lowering_brings_the_colleagues_decision_back(lead):
    decide(lead, CALM, "Ana", "Attempt")
    ben = decide(lead, CALM, "Ben", "Indicator")
    seen = []
    for step in (ben.undo, ben.redo, ben.undo):
        step()
        seen.append(level(lead).label)
    assert seen == ["Attempt", "Indicator", "Attempt"]


def test_a_ruling_can_be_undone(lead):
    add(lead, [POSTS[0] | {"level": "Behavior"}])
    rule(lead, CALM, "Indicator").undo()
    assert (level(lead), own_level(lead, GOLD)) == (None, Level.BEHAVIOR)


def test_undoing_a_resolution_opens_the_follow_up_again(lead):
    act(lead, CALM, "Ana", "escalated")
    act(lead, CALM, "Ben", "resolved").undo()
    assert listed(lead, Show.FOLLOWED) == [CALM]


def test_a_clock_set_back_does_not_undo_an_amendment(lead):
    decide(lead, CALM, "Ana", "Attempt")
    ReviewSession(lead, "Ana", lambda: now() - timedelta(days=9)).perform(
        CALM, SetLevel(Level.IDEATION)
    )
    assert level(lead) is Level.IDEATION


def test_a_factor_takes_a_second_sentence(lead):
    ana, text = ReviewSession(lead, "Ana"), POSTS[1]["text"]
    sentences = Span.of(text, 0, 14), Span.of(text, 16, 36)
    for sentence in sentences:
        ana.perform(WISH, AddFactor("poor social support", (sentence,)))
    shown = working_labels(ana.case(WISH), "Ana")
    assert shown.factor_evidence == {"poor social support": sentences}
    assert RemoveFactor("poor social support").apply(shown).factor_evidence == {}


def test_a_packet_keeps_its_reviewers_undo(lead, tmp_path):
    decide(lead, CALM, "Ana", "Attempt").undo()
    (path,) = split_into_packets(lead, [CALM], ["Ana"], 0, tmp_path, PASSPHRASE, "Lead")
    with Project(path, PASSPHRASE) as packet:
        assert level(packet) is None


def test_labels_that_leave_a_layer_out_do_not_disagree_on_it():
    timed = SetTiming(Timing.NOW).apply(labels("Ideation"))
    assert timed.agrees_with(labels("Ideation")) and not timed.agrees_with(labels("Attempt"))
