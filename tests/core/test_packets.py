import pytest
from sqlalchemy import select

from tests.helpers import PASSPHRASE, POSTS, add, labels
from trident_core.domain.posts import Annotation, now
from trident_core.domain.triage import Action
from trident_core.project import schema
from trident_core.project.annotations import adjudicate, conflicts, save_review, standing_decisions
from trident_core.project.erasure import erase_posts
from trident_core.project.followup import record_action
from trident_core.project.index import QueueFilter, QueueIndex
from trident_core.project.packets import deal, merge_packet, split_into_packets
from trident_core.project.store import Project


def contents(project):
    with project.reading() as db:
        tables = (schema.posts, schema.annotations, schema.actions, schema.predictions)
        return [sorted(map(repr, db.execute(select(table)))) for table in tables]


def copy_of(project, name):
    project.back_up(project.path.with_name(name))
    return Project(project.path.with_name(name), None)


def test_dealing_shares_the_overlap_and_keeps_authors_together():
    authors = {key: f"a{key % 10}" for key in range(1, 101)}
    first, second = map(set, deal(authors, 2, 0.2))
    assert len(first & second) == 20 and first | second == set(authors)
    assert not {authors[k] for k in first - second} & {authors[k] for k in second - first}


def test_merging_is_the_same_twice_or_in_any_order(project, tmp_path):
    add(project, [post | {"level": "Indicator"} for post in POSTS])
    paths = split_into_packets(
        project, [1, 2, 3, 4], ["Ana", "Ben"], 1.0, tmp_path, PASSPHRASE, "Lead"
    )
    for path, name, level in zip(paths, ("Ana", "Ben"), ("Ideation", "Behavior"), strict=True):
        assert b"zucchini" not in path.read_bytes()
        with Project(path, PASSPHRASE) as packet:
            assert packet.case(1, None).annotations == {}
            assert len(QueueIndex(packet, None, name).select(QueueFilter("zucchini"), 0.1)) == 1
            save_review(packet, 2, Annotation(name, labels(level)))
            save_review(packet, 3, Annotation(name, labels("Attempt")))
            record_action(packet, 3, Action("past", "monitor", name, now(), name))

    with copy_of(project, "other.trident") as other:
        for path in paths:
            merge_packet(project, path, PASSPHRASE, "Lead")
        reports = [merge_packet(other, paths[n], PASSPHRASE, "Lead") for n in (1, 0, 1)]
        assert [report.annotations for report in reports] == [2, 2, 0]
        assert contents(other) == contents(project)
    assert conflicts(project) == ["wish"]
    adjudicate(project, 2, labels("Ideation"), "no plan is stated", "Lead")
    assert conflicts(project) == []
    assert [each.rater for each in standing_decisions(project, 2)] == ["Ana", "Ben", "Lead"]


@pytest.mark.parametrize("blind", [False, True])
def test_a_packet_can_open_blind(project, tmp_path, blind):
    add(project, POSTS)
    (path,) = split_into_packets(
        project, [1], ["Ana"], 0, tmp_path, PASSPHRASE, "Lead", blind=blind
    )
    with Project(path, PASSPHRASE) as packet:
        assert packet.is_blind("Ana") == blind


def test_one_reviewer_on_two_machines_loses_neither_decision(project):
    add(project, POSTS)
    save_review(project, 1, Annotation("Ana", labels("Indicator")))
    with copy_of(project, "laptop.trident") as laptop:
        save_review(laptop, 1, Annotation("Ana", labels("Attempt")))
    save_review(project, 1, Annotation("Ana", labels("Ideation")))
    adjudicate(project, 1, labels("Ideation"), "before the laptop came back", "Lead")
    assert merge_packet(project, laptop.path, None, "Ana").conflicts == 1
    assert [each.labels.level.label for each in standing_decisions(project, 1)][:2] == [
        "Attempt",
        "Ideation",
    ]


def test_an_old_packet_does_not_bring_an_author_back(project):
    add(project, POSTS)
    with copy_of(project, "old.trident") as old:
        save_review(old, 1, Annotation("Ana", labels("Ideation"), note="about ash"))
    erase_posts(project, [1, 2], "Lead")
    before = contents(project)
    assert merge_packet(project, old.path, None, "Lead").erased == 2
    assert contents(project) == before
