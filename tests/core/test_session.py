"""The review session's saving and scoring, with no window."""

import time

import pytest

from tests.helpers import POSTS, add
from trident_core.domain.codebook import Level
from trident_core.domain.followups import ActionKind
from trident_core.domain.labels import FAILURE, Prediction
from trident_core.inference.scorer import Scorer
from trident_core.project.erasure import erase_posts
from trident_core.project.unfinished import Form
from trident_core.review.intents import Confirm, RecordAction, SetLevel
from trident_core.review.scoring import wait_for_workers
from trident_core.review.session import ReviewSession


@pytest.fixture
def session(project):
    add(project, POSTS[1:2])
    yield ReviewSession(project, "Ana")
    wait_for_workers()


def score_everything(session):
    session.use_model(None)
    deadline = time.monotonic() + 120
    while session.scoring.running:
        assert time.monotonic() < deadline
        session.scoring.tick()
        time.sleep(0.01)
    return session.case(1).prediction


def test_a_post_that_fails_once_is_scored_again(session, monkeypatch):
    real, faults = Scorer._score, [MemoryError()]

    def short_of_memory_once(scorer, post):
        if faults:
            raise faults.pop()
        return real(scorer, post)

    monkeypatch.setattr(Scorer, "_score", short_of_memory_once)
    assert score_everything(session).labels.level is Level.IDEATION


def test_a_stored_failure_is_tried_again_at_the_next_opening(session, scorer):
    session.project.save_predictions(scorer.id, {1: Prediction(error=f"{FAILURE} (MemoryError).")})
    assert score_everything(session).labels.level is Level.IDEATION


def test_a_post_that_always_fails_goes_to_a_person(session, monkeypatch):
    monkeypatch.setattr(Scorer, "_score", lambda *_: 1 / 0)
    assert score_everything(session).failed


def test_edits_that_could_not_be_saved_stay_in_view_and_are_saved_in_order(session):
    session.project.run_alone("PRAGMA max_page_count = 1")
    escalation = RecordAction(ActionKind.ESCALATED, "Ana", note="long " * 20_000)
    intents = (escalation, SetLevel(Level.ATTEMPT), Confirm())
    assert not any(session.perform(1, intent) for intent in intents)
    shown = session.case(1).standing
    assert shown.followed and not session.project.case(1).standing.followed
    session.project.run_alone("PRAGMA max_page_count = 1000000")
    assert session.save()
    saved = session.project.case(1).standing
    assert (saved.labels.level, saved.followed) == (Level.ATTEMPT, True)


def test_a_half_typed_form_waits_for_its_reviewer_alone(session):
    session.keep_unfinished(Form.ACTION, 1, {"note": "rang"})
    kept = [
        ReviewSession(session.project, who).unfinished(Form.ACTION, 1) for who in ("Ana", "Ben")
    ]
    assert kept == [{"note": "rang"}, {}]


def test_an_erasure_takes_half_typed_forms_and_undo_with_it(session):
    session.keep_unfinished(Form.ACTION, 1, {"note": "rang"})
    session.keep_unfinished(Form.PASTE, None, {"text": "more of theirs"})
    session.perform(1, SetLevel(Level.ATTEMPT))
    erase_posts(session.project, [1], "Ana")
    session.reload()
    assert (session.unfinished_forms(), session.undo()) == ([], [])
