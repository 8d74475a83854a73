from pathlib import Path

import pytest
from sqlalchemy import select

from tests.helpers import PASSPHRASE, POSTS, act, add, copy_of, decide, labels, rule
from trident_core.domain.annotations import Annotation
from trident_core.project.annotations import Step, append
from trident_core.project.erasure import erase_posts
from trident_core.project.listings import differing_cases
from trident_core.project.packets import deal, merge_packet, split_into_packets
from trident_core.project.storage import schema
from trident_core.project.store import Project
from trident_core.review.queue import QueueFilter, QueueIndex


def contents(project):
    with project.reading() as db:
        tables = (
            schema.posts,
            schema.annotations,
            schema.actions,
            schema.predictions,
            schema.standings,
        )
        return [sorted(map(repr, db.execute(select(table)))) for table in tables]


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
            assert packet.case(1, None).annotations == ()
            assert len(QueueIndex(packet, None, name).select(QueueFilter("zucchini"))) == 1
            decide(packet, 2, name, level)
            decide(packet, 3, name, "Attempt")
            act(packet, 3, name, "monitor")

    with copy_of(project, "other.trident") as other:
        for path in paths:
            merge_packet(project, path, PASSPHRASE, "Lead")
        reports = [merge_packet(other, paths[n], PASSPHRASE, "Lead") for n in (1, 0, 1)]
        assert [report.annotations for report in reports] == [4, 4, 0]
        assert contents(other) == contents(project)
    assert [case.post.id for case in differing_cases(project)] == ["wish"]
    rule(project, 2, "Ideation")
    assert differing_cases(project) == []
    assert project.case(2).sources == ["Ana", "Ben", "gold"]


@pytest.mark.parametrize("blind", [False, True])
def test_a_packet_can_open_blind(project, tmp_path, blind):
    add(project, POSTS)
    (path,) = split_into_packets(
        project, [1], ["Ana"], 0, tmp_path, PASSPHRASE, "Lead", blind=blind
    )
    with Project(path, PASSPHRASE) as packet:
        assert packet.settings.sealed == blind


def test_one_reviewer_on_two_machines_loses_neither_decision(project):
    add(project, POSTS)
    decide(project, 1, "Ana", "Indicator")
    with copy_of(project, "laptop.trident") as laptop:
        decide(laptop, 1, "Ana", "Attempt")
    decide(project, 1, "Ana", "Ideation")
    rule(project, 1, "Ideation")
    assert merge_packet(project, laptop.path, None, "Ana").conflicts == 1
    standing = project.case(1).standing
    assert [each.labels.level.label for each in standing.decisions] == ["Attempt", "Ideation"]


def test_an_old_packet_does_not_bring_an_author_back(project):
    add(project, POSTS)
    with copy_of(project, "old.trident") as old:
        append(old, Step(1, Annotation("Ana", labels("Ideation"), note="about ash")))
    erase_posts(project, [1, 2], "Lead")
    before = contents(project)
    assert merge_packet(project, old.path, None, "Lead").erased == 2
    assert contents(project) == before


def test_a_packet_carries_the_erasure(project, tmp_path):
    add(project, POSTS)
    erase_posts(project, [1, 2], "Lead")
    (path,) = split_into_packets(project, [3], ["Ana"], 0, tmp_path, PASSPHRASE, "Lead")
    with Project(path, PASSPHRASE) as packet:
        assert add(packet, POSTS).erased == 2


def test_split_merge_and_report_from_the_command_line(project, tmp_path, trident, monkeypatch):
    add(project, POSTS)
    project.close()
    monkeypatch.setenv("TRIDENT_PACKET_PASSPHRASE", PASSPHRASE)
    status, printed, _ = trident(
        "split", project.path, "--to", "Ana", "Ben", "--out", tmp_path / "out", "--overlap", 1
    )
    assert status == 0
    _, bens = map(Path, printed.splitlines())
    with Project(bens, PASSPHRASE) as packet:
        act(packet, 1, "Ben", "escalated", note="rang twice")
    assert trident("merge", project.path, bens)[0] == 0
    assert trident("report", project.path, "handover", "-o", tmp_path / "a.html")[0] == 0
    assert "rang twice" in (tmp_path / "a.html").read_text("utf-8")
