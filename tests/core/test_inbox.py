"""What waits in the inbox, in which band, and what may be screened."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import act, add, copy_of, decide, exported, read, suggest
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import now
from trident_core.exchange.inputs import Input
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import RowsRefusedError, import_posts
from trident_core.project.packets import merge_packet, split_into_packets
from trident_core.project.settings import watch_phrases_in
from trident_core.project.sources import list_sources
from trident_core.project.store import Project
from trident_core.reports.lifting import why_lifted
from trident_core.review.inbox import Band
from trident_core.review.intents import Confirm, SetLevel, SetTiming, Skip
from trident_core.review.queue import Order, QueueFilter, QueueIndex, Show
from trident_core.review.session import ReviewSession
from trident_core.review.shift import Shift
from trident_core.review.skimming import next_page

INBOX = QueueFilter(status=Show.INBOX, order=Order.BANDS)


def arrive(project, name, author=None, level="Indicator", timing=None, **fields):
    add(project, [{"id": name, "author": author, "text": f"The words of {name}.", **fields}])
    (key,) = project.keys_of([name])
    if level:
        suggest(project, key, level, timing)
    return key


def index_of(project):
    return QueueIndex(project, project.settings.model, "Ben")


def band(project, key):
    return index_of(project).inbox.bands[key]


def listed(project, wanted=INBOX):
    return [case.post.id for case in project.cases(index_of(project).select(wanted).tolist())]


def screen(project, *keys):
    session = ReviewSession(project, "Ana")
    session.screen(keys)
    return session


def unscorable(project, name, why, author=None):
    key = arrive(project, name, author, level=None)
    project.save_predictions("sure", {key: Prediction(error=why)})
    return key


def test_the_bands_come_in_order_and_empty_posts_are_folded_away(project):
    arrive(project, "waiting", level=None)
    arrive(project, "calm")
    arrive(project, "old attempt", level="Attempt", timing=Timing.PAST)
    unscorable(project, "empty", "The post is empty.")
    unscorable(project, "foreign", "The post does not seem to be in English.")
    decide(project, arrive(project, "done", "ash"), "Ana", "Attempt")
    arrive(project, "calm by ash", "ash")
    arrive(project, "plan", level="Behavior", timing=Timing.CURRENT)
    arrive(project, "goodbye", timing=Timing.NOW)
    assert listed(project) == [
        "goodbye",
        "plan",
        "calm by ash",
        "foreign",
        "old attempt",
        "calm",
        "waiting",
    ]
    assert listed(project, QueueFilter(status=Show.TEXTLESS)) == ["empty"]


def test_a_followed_persons_calm_post_is_lifted_and_says_why(project):
    act(project, arrive(project, "first", "ash"), "Ana", "escalated", "no answer")
    key, index = arrive(project, "calm", "ash"), index_of(project)
    assert index.inbox.bands[key] == Band.FOLLOWED
    assert "no answer" in why_lifted(index, key, project.case)[0]


def test_a_followed_persons_removed_post_is_not_folded_away(project):
    act(project, arrive(project, "first", "ash"), "Ana", "monitor")
    assert band(project, unscorable(project, "gone", "The post is empty.", "ash")) == Band.FOLLOWED


def test_posts_with_no_author_are_not_one_person(project):
    act(project, arrive(project, "first"), "Ana", "escalated")
    assert band(project, arrive(project, "other")) == Band.REST


@pytest.mark.parametrize(
    ("days_ago", "timing", "lifted"),
    [(29, Timing.CURRENT, True), (31, Timing.CURRENT, False), (1, Timing.PAST, False)],
)
def test_a_severe_decision_lifts_for_thirty_days(project, days_ago, timing, lifted):
    first = arrive(project, "first", "ash")
    session = ReviewSession(project, "Ana", lambda: now() - timedelta(days=days_ago))
    for intent in (SetLevel(Level.ATTEMPT), SetTiming(timing), Confirm()):
        session.perform(first, intent)
    assert (band(project, arrive(project, "calm", "ash")) == Band.FOLLOWED) == lifted


def test_a_packet_of_the_inbox_alone_still_lifts_a_followed_person(project, tmp_path):
    act(project, arrive(project, "first", "ash"), "Ana", "escalated")
    calm = arrive(project, "calm", "ash")
    (path,) = split_into_packets(project, [calm], ["Ben"], 0, tmp_path, "words", "Ana")
    with Project(path, "words") as packet:
        assert band(packet, 1) == Band.FOLLOWED


@pytest.mark.parametrize("text", ["Walking to the OLD pier tonight", "At the old pier’s end"])
def test_a_watch_phrase_lifts_a_post(project, text):
    key = arrive(project, "a", text=text)
    other = arrive(project, "b", text="The pier is old")
    project.change_settings(watch_phrases=watch_phrases_in('\n "old  pier" \n'))
    assert (band(project, key), band(project, other)) == (Band.NEEDS_PERSON, Band.REST)


def test_a_watch_phrase_that_could_never_match_is_refused():
    with pytest.raises(InputError, match="phrase 2 has no word"):
        watch_phrases_in("pier\n...")


def test_a_raise_that_was_not_confirmed_brings_a_decided_post_back(project):
    key = arrive(project, "calm")
    decide(project, key, "Ana", "Indicator")
    assert listed(project) == []
    ReviewSession(project, "Cy").perform(key, SetLevel(Level.ATTEMPT))
    assert (listed(project), band(project, key)) == (["calm"], Band.SEVERE)


@given(
    st.sampled_from(Level),
    st.sampled_from([None, *Timing]),
    st.lists(
        st.one_of(
            st.builds(SetLevel, st.sampled_from(Level)),
            st.builds(SetTiming, st.sampled_from(Timing)),
            st.just(Confirm(True)),
        ),
        max_size=4,
    ),
)
def test_the_queue_and_the_post_agree_on_what_is_grave(project, level, timing, intents):
    key = arrive(project, f"post {len(project.all_keys())}", None, level.label, timing)
    for number, intent in enumerate(intents):
        ReviewSession(project, "AB"[number // 2]).perform(key, intent)
    index, labels = index_of(project), project.case(key, "sure").gravest
    assert (index.severe[key], index.urgent[key]) == (labels.severe, labels.urgent)


def test_the_news_counts_only_what_the_reviewer_has_not_been_told(project):
    act(project, arrive(project, "first", "ash"), "Ana", "monitor")
    Shift(project, "Ben").note_news(index_of(project))
    arrive(project, "calm", "ash")
    arrive(project, "goodbye", timing=Timing.NOW)
    assert (
        str(Shift(project, "ben").news(index_of(project)))
        == "2 new, 1 urgent, 1 by followed people."
    )


def test_filters_by_date_import_timing_and_missing_action(project):
    arrive(project, "march", time="2026-03-01T12:00:00Z", level="Attempt", timing=Timing.PAST)
    decide(project, arrive(project, "undated"), "Ana", "Behavior")
    lately = now() - timedelta(days=1), now() + timedelta(days=1)
    wanted = (
        {"written": lately},
        {"import_key": 1},
        {"timing": Timing.PAST},
        {"status": Show.UNATTENDED},
    )
    assert [listed(project, QueueFilter(**each)) for each in wanted] == [
        ["undated"],
        ["march"],
        ["march"],
        ["undated"],
    ]


def test_only_unflagged_posts_can_be_skimmed_or_screened(project):
    project.change_settings(watch_phrases=["pier"])
    act(project, arrive(project, "followed", "ash"), "Ana", "monitor")
    arrive(project, "lifted", "ash")
    arrive(project, "wish", level="Ideation")
    arrive(project, "goodbye", timing=Timing.NOW)
    arrive(project, "watched", text="the pier")
    arrive(project, "waiting", level=None)
    unscorable(project, "foreign", "Not English.")
    skipped = arrive(project, "skipped")
    ReviewSession(project, "Cy").perform(skipped, Skip())
    arrive(project, "calm")
    assert [case.post.id for case in next_page(ReviewSession(project, "Ana"))] == ["calm"]
    screen(project, *project.all_keys())
    assert listed(project, QueueFilter(status=Show.SCREENED)) == ["calm"]


def test_a_screened_post_has_no_labels_and_is_no_review(project, tmp_path):
    screen(project, arrive(project, "calm"))
    row = exported(project)["calm"]
    assert (row["status"], row["reviewer"], "level" in row) == ("screened", "Ana", False)
    assert [source.kind for source in list_sources(project)] == ["model"]
    export(project, ExportRequest(tmp_path / "out.jsonl", reviewed_only=True), "Ana")
    assert (tmp_path / "out.jsonl").read_text() == ""


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
def test_a_screening_survives_export_and_import(project, tmp_path, extension):
    screen(project, arrive(project, "calm"))
    export(project, ExportRequest(path := tmp_path / f"out.{extension}"), "Ana")
    assert not read(path)[0].answer.assessed
    with Project(tmp_path / "new.trident", None, create=True) as new:
        import_posts(new, Input.of_file(path), "Ben")
        assert (listed(new), exported(new)["calm"]["status"]) == ([], "screened")


def test_a_page_of_screenings_is_undone_at_once(project):
    screen(project, arrive(project, "one"), arrive(project, "two")).undo()
    assert listed(project) == ["one", "two"]


def test_a_screening_lapses_when_a_later_model_flags_the_post(project):
    screen(project, key := arrive(project, "calm"))
    suggest(project, key, "Behavior")
    assert listed(project) == ["calm"]


def test_a_screening_made_without_sight_of_an_escalation_lapses_in_the_merge(project):
    first, calm = arrive(project, "first", "ash"), arrive(project, "calm", "ash")
    with copy_of(project, "laptop.trident") as laptop:
        screen(laptop, calm)
    act(project, first, "Ben", "escalated")
    merge_packet(project, laptop.path, None, "Ben")
    assert "calm" in listed(project)


def test_a_post_screened_before_its_author_was_followed_stays_screened(project):
    screen(project, arrive(project, "calm", "ash"))
    act(project, arrive(project, "later", "ash"), "Ben", "escalated")
    assert listed(project) == ["later"]


def test_an_edited_post_is_a_new_version_to_review_once(project):
    decide(project, arrive(project, "p", "ash"), "Ana", "Indicator")
    edited = [{"id": "p", "author": "ash", "text": "Edit: it got worse."}]
    with pytest.raises(RowsRefusedError, match="new version"):
        add(project, edited)
    assert [add(project, edited, new_versions=True).added for _ in range(2)] == [1, 0]
    suggest(project, 2, "Indicator")
    assert index_of(project).versions_of(2).tolist() == [1, 2]
    assert (band(project, 2), project.case(1).standing.decision.rater) == (Band.NEEDS_PERSON, "Ana")


def test_another_authors_post_under_the_same_id_is_no_edit(project):
    arrive(project, "p", "ash")
    with pytest.raises(RowsRefusedError):
        add(project, [{"id": "p", "author": "bay", "text": "Other words."}], new_versions=True)


def test_letter_case_makes_no_second_reviewer(project):
    decide(project, arrive(project, "p"), "Ana Lima", "Ideation")
    add(project, [{"id": "q", "text": "words", "level": "Ideation"}], rater="ANA LIMA")
    assert (ReviewSession(project, " ana  lima").reviewer, project.reviewers()) == (
        "Ana Lima",
        ["Ana Lima"],
    )


def test_a_name_in_another_case_is_lifted_but_is_not_given_the_follow_up(project):
    act(project, arrive(project, "first", "maya"), "Ana", "escalated")
    key = arrive(project, "calm", "Maya")
    assert (band(project, key), ReviewSession(project, "Ben").held(key)) == (Band.FOLLOWED, [])
