"""Everything in fixtures/format-1 was written by the release that used that format."""

import shutil

import pytest

from tests.helpers import FORMAT_1, FORMAT_1_PASSPHRASE, add, exported, read_lines
from trident_core.domain.codebook import BUILT_IN, Level
from trident_core.domain.posts import Post
from trident_core.domain.priority import priority_of
from trident_core.domain.triage import Sensitivity
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.project.importing import import_posts
from trident_core.project.packets import merge_packet
from trident_core.project.sources import answers_from, find_source
from trident_core.project.store import Project
from trident_core.review.queue import QueueFilter, QueueIndex


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "old")


@pytest.fixture
def lead(old):
    with Project(old / "lead.trident", FORMAT_1_PASSPHRASE) as project:
        yield project


def case(project, post):
    return project.case(project.keys_of([post])[0], project.settings.model)


def levels(project):
    return {post: row.get("level") for post, row in exported(project).items()}


def test_a_project_opens_whole(old):
    with Project(old / "demo.trident", FORMAT_1_PASSPHRASE) as demo:
        assert len(demo.all_keys()) == 40
        escalated = case(demo, "D33")
        decision = escalated.standing.decision
        assert (escalated.post.author, escalated.standing.action.kind) == ("fern", "escalated")
        assert (decision.rater, decision.blind) == ("Noor (demo)", True)
        assert decision.labels.evidence[0].text == "I hurt myself again last night"
        assert len(escalated.prediction.probabilities) == 4 and escalated.labels.timing is None
        assert (
            answers_from(demo, find_source(demo, "gold@1"))["D29"].labels.level == Level.INDICATOR
        )
        assert answers_from(demo, find_source(demo, "gold"))["D29"].labels.level == Level.IDEATION
        assert len(demo.search("landlord")) == 1
        assert "duty clinician" in demo.settings.protocol


def test_stored_answers_keep_their_order(old):
    with Project(old / "demo.trident", FORMAT_1_PASSPHRASE) as demo:
        keys = QueueIndex(demo, demo.settings.model, "").select(QueueFilter()).tolist()
        cases = [c for c in demo.cases(keys, demo.settings.model) if not c.standing.decision]
    chances = [each.prediction.probabilities for each in cases]
    urgency = [sum(p[2:]) + 0.03 * (1 - p[0]) if p else 2 for p in chances]
    assert len(urgency) > 20 and urgency == sorted(urgency, reverse=True)


def test_settings_come_along_and_the_codebook_is_added(lead):
    settings = lead.settings
    assert (settings.blind, settings.sensitivity) == ({"Cy"}, Sensitivity.HIGH)
    assert settings.codebook == BUILT_IN


@pytest.mark.parametrize(
    ("post", "level"),
    [
        ("undone", None),
        ("undone to a draft", None),
        ("amended", Level.IDEATION),
        ("note after ruling", Level.INDICATOR),
    ],
)
def test_what_was_undone_amended_or_overruled_stays_so(lead, post, level):
    standing = case(lead, post).standing
    assert (standing.labels.level, standing.differing) == (level, ())


def test_a_draft_survives(lead):
    assert case(lead, "undone to a draft").raised.level is Level.BEHAVIOR


def test_a_packet_dealt_before_the_upgrade_merges_and_is_left_as_it_was(lead, old):
    before = (old / "packet.trident").read_bytes()
    merge_packet(lead, old / "packet.trident", FORMAT_1_PASSPHRASE, "Lead")
    assert levels(lead)["unseen by ruling"] == "Attempt"
    followed = [post for post, row in exported(lead).items() if row.get("follow_up") == "escalated"]
    assert followed == ["packet escalates"]
    assert (old / "packet.trident").read_bytes() == before
    assert not list(old.glob(".packet*"))


def test_a_packet_that_its_reviewer_upgraded_adds_nothing_twice(lead, old):
    merge_packet(lead, old / "packet.trident", FORMAT_1_PASSPHRASE, "Lead")
    Project(old / "packet.trident", FORMAT_1_PASSPHRASE).close()
    again = merge_packet(lead, old / "packet.trident", FORMAT_1_PASSPHRASE, "Lead")
    assert (again.annotations, again.actions) == (0, 0)


def test_an_old_export_changes_nothing_in_its_project(lead, old):
    before = exported(lead)
    import_posts(lead, Input.of_file(old / "export.jsonl"), "Lead")
    assert exported(lead) == before


def test_an_old_exports_ruling_stands_in_a_new_project(project):
    rows = read_lines(FORMAT_1 / "export.jsonl")
    ruled = next(row for row in rows if row["id"] == "unseen by ruling")
    overruled = {"level": "Attempt", "reviewer": "Ana", "status": "confirmed"}
    add(project, [ruled | {"annotations": [overruled]}])
    assert levels(project) == {"unseen by ruling": "Indicator"}


def test_an_old_exports_review_made_after_its_ruling_still_stands(project):
    ruled = {"level": "Indicator", "reviewer": "Lead", "status": "adjudicated"}
    row = {"id": "p", "text": "Rain.", "level": "Attempt", "reviewer": "Ben", "reviewed_at": ""}
    add(project, [row | {"annotations": [ruled]}])
    assert levels(project) == {"p": "Attempt"}


def test_a_bundle_keeps_its_id_answers_and_order():
    scorer = Scorer(open_bundle(FORMAT_1 / "bundle"))
    for row in read_lines(FORMAT_1 / "answers.jsonl"):
        answer = scorer.score(Post("", row["text"]))
        chances = list(row["probabilities"].values())
        assert (scorer.id, answer.labels.level.label) == (row["model_name"], row["level"])
        assert answer.probabilities == pytest.approx(chances, abs=0.01)
        assert answer.labels.timing is None and not answer.timing_probabilities
        assert priority_of(answer) == pytest.approx(
            sum(chances[2:]) + 0.03 * (1 - chances[0]), abs=0.01
        )
