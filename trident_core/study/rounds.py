"""Deals a named round, and follows its packets out and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from statistics import median

from sqlalchemy import select

from trident_core.domain.annotations import GOLD, Annotation, person_and_round
from trident_core.domain.errors import InputError
from trident_core.domain.posts import now
from trident_core.project.lessons import Lesson, Role
from trident_core.project.packets import Progress, deal_hands, write_packets
from trident_core.project.storage import schema
from trident_core.project.store import Project
from trident_core.study.groups import Group, Kind, check_group_name, list_groups, store_group
from trident_core.study.sampling import draw
from trident_core.study.votes import annotations_of


@dataclass(frozen=True)
class Plan:
    """Practice and check posts are drawn from gold outside the round's own posts."""

    name: str
    keys: Sequence[int]
    people: Sequence[str]
    overlap: float = 1.0
    blind: bool = True
    practice: int = 0
    checks: int = 0
    rulings: bool = False


def _taught_before(rounds: Sequence[Group]) -> set[int]:
    """Posts whose gold has gone out. No later label of them would be the rater's own."""
    return {
        key
        for group in rounds
        for role in (Role.PRACTICE, Role.RULING)
        for key in group.posts(role)
    }


def rulings_to_send(project: Project) -> dict[int, Annotation]:
    """On the posts of earlier rounds, and not sent yet."""
    rounds = list_groups(project, Kind.ROUND)
    keys = {key for group in rounds for key in group.posts()} - _taught_before(rounds)
    return {
        key: each for key, each in annotations_of(project, GOLD, keys).items() if each.is_ruling
    }


def _lesson(role: Role, gold: Annotation) -> Lesson:
    return Lesson(role, gold.labels, gold.note * gold.is_ruling, gold.codebook)


def cast_round(project: Project, plan: Plan) -> tuple[list[int], list[int], dict[int, Lesson]]:
    """The tasks, the checks and the lessons. Gold that no round has used goes first."""
    rounds = list_groups(project, Kind.ROUND)
    rulings = rulings_to_send(project) if plan.rulings else {}
    lessons = {key: _lesson(Role.RULING, each) for key, each in rulings.items()}
    given_away = _taught_before(rounds) | lessons.keys()
    tasks = [key for key in plan.keys if key not in given_away]
    if not (wanted := plan.practice + plan.checks):
        return tasks, [], lessons
    gold = annotations_of(project, GOLD, set(project.all_keys()) - given_away - set(tasks))
    usable = {str(key): "" for key, each in gold.items() if each.labels.level is not None}
    if len(usable) < wanted:
        raise InputError(
            f"Practice and checks need {wanted:,} posts with gold outside this round, and "
            f"there are {len(usable):,}. Ask for fewer, or import or adjudicate some first."
        )
    met = {key for group in rounds for key in group.roles}
    spare = sorted(map(int, draw(usable, len(usable), len(rounds))), key=met.__contains__)
    lessons |= {key: _lesson(Role.PRACTICE, gold[key]) for key in spare[plan.checks : wanted]}
    return tasks, spare[: plan.checks], lessons


def deal_round(
    project: Project,
    plan: Plan,
    folder: Path,
    passphrase: str,
    by: str,
    progress: Progress = lambda done, total: None,
) -> list[Path]:
    name = check_group_name(project, Kind.ROUND, plan.name)
    tasks, checks, lessons = cast_round(project, plan)
    hands = [
        replace(hand, round_name=name, hidden=checks, lessons=lessons)
        for hand in deal_hands(project, tasks, plan.people, plan.overlap)
    ]
    roles = dict.fromkeys(tasks, Role.TASK) | dict.fromkeys(checks, Role.CHECK)
    roles |= {key: lesson.role for key, lesson in lessons.items()}
    about = f"{'Blind' if plan.blind else 'Sighted'}, codebook version {project.codebook.version}"
    return write_packets(
        project,
        hands,
        folder,
        passphrase,
        by,
        progress,
        plan.blind,
        lambda db: store_group(db, Kind.ROUND, name, about, roles),
    )


@dataclass(frozen=True)
class Packet:
    """As far as its merges have told. A check is right if it has gold's level."""

    person: str
    round_name: str
    posts: int
    dealt: datetime
    back: datetime | None
    done: int
    median_seconds: float | None
    checks_right: int
    checks_done: int
    questions: int

    @property
    def marks(self) -> str:
        return f"{self.checks_right} of {self.checks_done}" if self.checks_done else ""


def list_packets(project: Project) -> list[Packet]:
    """The newest first."""
    with project.reading() as db:
        rows = db.execute(select(schema.packets).order_by(schema.packets.c.dealt.desc())).all()
    checks = {g.name: g.posts(Role.CHECK) for g in list_groups(project, Kind.ROUND)}
    packets = []
    for row in rows:
        person, round_name = person_and_round(row.rater)
        given = annotations_of(project, row.rater)
        # A packet outside any round carries its rater's earlier labels too.
        done = {
            k: a
            for k, a in given.items()
            if a.is_decision and (round_name or schema.stamp(a.time or now()) > row.dealt)
        }
        gold = annotations_of(project, GOLD, done.keys() & checks.get(round_name, ()))
        seconds = [each.seconds for each in done.values() if each.seconds]
        packets.append(
            Packet(
                person,
                round_name,
                row.posts,
                schema.moment(row.dealt),
                None if row.back is None else schema.moment(row.back),
                min(len(done), row.posts),
                median(seconds) if seconds else None,
                sum(done[key].labels.level is each.labels.level for key, each in gold.items()),
                len(gold),
                sum(each.unsure for each in given.values()),
            )
        )
    return packets


def marks_of(project: Project, source: str) -> str:
    """For the news of a merge."""
    theirs = (
        p for p in list_packets(project) if (p.person, p.round_name) == person_and_round(source)
    )
    marks = next((packet.marks for packet in theirs), "")
    return f" Checks with gold's level: {marks}." if marks else ""
