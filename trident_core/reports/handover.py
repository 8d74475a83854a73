"""The handover sheet: what one shift leaves to the next, person by person."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from trident_core.domain.case import Case
from trident_core.domain.codebook import Level
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.history import History
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.metrics.tables import Table
from trident_core.project import audit
from trident_core.project.listings import acted_keys, keys_worked_on
from trident_core.project.storage.schema import moment
from trident_core.project.store import Project
from trident_core.project.unfinished import Form, list_unfinished
from trident_core.reports.document import Document
from trident_core.reports.posts import POST_HEADER, post_row
from trident_core.reports.wording import (
    action_entry,
    action_line,
    annotation_line,
    clash_line,
    clock,
    duration,
    lines,
    person_name,
    site_guidance,
)
from trident_core.review.arrays import NO_TIME, NOT_SCORED, Mask
from trident_core.review.following import open_actions
from trident_core.review.inbox import Band
from trident_core.review.queue import Order, QueueFilter, QueueIndex, Show
from trident_core.review.watching import not_imported

MOST_POSTS = 120
_HEADER, _WIDTHS = [*POST_HEADER, "Why it is here"], (17, 36, 27, 20)


def _concerns(index: QueueIndex) -> dict[str, Mask]:
    inbox = index.inbox
    grave = (index.decided_level >= Level.BEHAVIOR) | index.urgent
    unread = inbox.unread & (index.decided_level < 0)
    return {
        "Urgent, with no action since": index.urgent & ~index.attended,
        "Raised, unconfirmed": index.raised,
        "Decisions or actions differ": index.showing(Show.DIFFERING) & grave,
        "Severe, with no action since": inbox.unattended & ~index.urgent,
        "Unread, and suggested as severe": unread & (inbox.bands == Band.SEVERE),
        "Unread, by someone followed": unread & inbox.lifted & ~index.followed,
        "Begun, and not confirmed": unread & index.standing["begun"],
        "Unread, with a watch phrase": unread & index.among(list(inbox.watched)),
        "Unread, and not scored": unread
        & (index.model_level == NOT_SCORED)
        & ~index.answer["textless"],
    }


def _course_of(cases: Sequence[Case]) -> list[Action]:
    """Every action of a person's open follow-up, wherever it began, and none of a closed one."""
    histories = [(case, History(case.actions)) for case in cases]
    closings = [
        (history, action)
        for _, history in histories
        for action in history.live
        if not action.is_open and action.kind is not ActionKind.MOVED
    ]
    closed = {uid for history, action in closings for uid in history.past(action)}
    ended = [a.time for _, a in closings if a.outcome or a.kind is ActionKind.RESOLVED]
    course = []
    for case, history in histories:
        moves = (a.time for a in case.standing.actions if a.kind is ActionKind.MOVED)
        if case.standing.followed or any(all(end < move for end in ended) for move in moves):
            course += [a for a in history.live if a.is_open and a.uid not in closed]
    return sorted(course, key=lambda action: action.time)


class _Sheet:
    def __init__(self, project: Project, index: QueueIndex, by: str, with_text: bool) -> None:
        self.document = Document(f"Handover: {project.path.stem}", by)
        self._project, self._index, self._with_text = project, index, with_text
        self._concerns = _concerns(index)
        keys = index.select(QueueFilter(order=Order.BANDS))
        self._concerning = keys[np.any(list(self._concerns.values()), axis=0)[keys]]
        acted = np.array(acted_keys(project), dtype=np.int64)
        of_followed = np.isin(index.person[acted], index.person[index.followed])
        self._followed = self._by_person(acted[of_followed].tolist())
        self._open = {person: open_actions(cases) for person, cases in self._followed.items()}

    def _by_person(self, keys: Sequence[int]) -> dict[int, list[Case]]:
        people = defaultdict(list)
        for case in self._project.cases(keys, self._index.model):
            people[int(self._index.person[case.key])].append(case)
        return people

    def _row(self, case: Case) -> list[str]:
        why = [title for title, wanted in self._concerns.items() if wanted[case.key]]
        held = "Holds the follow-up" if case.standing.followed else ""
        return [*post_row(case, self._with_text), lines(held, *why, clash_line(case))]

    def sum_up(self) -> None:
        index, inbox = self._index, self._index.inbox
        late = sum(any(a.overdue(now()) for a in actions) for actions in self._open.values())
        self.document.paragraph(
            f"{counted(len(self._open), 'open follow-up')}. Overdue: {late:,}. "
            f"Unread: {int(inbox.unread.sum()):,} of {counted(len(index.keys), 'post')}."
        )
        if urgent := int(np.count_nonzero(index.urgent & ~index.attended)):
            self.document.warning(
                f"Urgent, with no action: {counted(urgent, 'post')}, listed below."
            )
        self.document.warning(not_imported(self._project))

    def count_unread(self) -> None:
        index, rows = self._index, []
        for band in Band:
            received = index.received[index.inbox.unread_in(band)]
            known = received[received != NO_TIME]
            waited = duration(now() - moment(int(known.min()))) if len(known) else ""
            if len(received) or band <= Band.REST:
                rows.append([band.title, f"{len(received):,}", waited])
        self.document.table(Table("Unread, by band", ["Band", "Posts", "Longest wait"], rows))

    def list_people(self) -> None:
        concerning = self._by_person(self._concerning[:MOST_POSTS].tolist())

        def soonest(person: int) -> float:
            return min((a.due.timestamp() for a in self._open[person] if a.due), default=np.inf)

        rows = []
        for person in sorted(self._followed, key=soonest):
            cases = self._followed[person]
            state = "; ".join(map(action_line, self._open[person]))
            course = map(action_entry, _course_of(cases))
            rows.append([lines(f"{person_name(cases[0].post)}: {state}", *course)])
            listed = [c for c in cases if c.standing.followed] + concerning.pop(person, [])
            rows += map(self._row, {case.key: case for case in listed}.values())
        title = "People with an open follow-up, the soonest due first"
        self.document.table(Table(title, _HEADER, rows), _WIDTHS)
        rows = [
            row
            for cases in concerning.values()
            for row in ([person_name(cases[0].post)], *map(self._row, cases))
        ]
        self.document.table(Table("Other people who need attention", _HEADER, rows), _WIDTHS)
        if len(self._concerning) > MOST_POSTS:
            self.document.paragraph(
                f"These are the first {MOST_POSTS} of {len(self._concerning):,} posts that need "
                "attention. The app has the rest."
            )

    def list_unfinished_actions(self) -> None:
        rows = [
            [
                person_name(self._project.case(each.key).post),
                each.reviewer,
                each.content["kind"],
                each.content["note"],
            ]
            for each in list_unfinished(self._project)
            if each.form is Form.ACTION and each.key is not None
        ]
        if rows:
            header = ["Person", "Begun by", "Action", "Note so far"]
            self.document.table(
                Table("Actions begun, and not recorded", header, rows), (17, 20, 18, 45)
            )

    def list_work(self, since: datetime) -> None:
        """Everyone's, counted in full, and spelt out where there was an action or a concern."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        rows = []
        for cases in self._by_person(keys_worked_on(self._project, since)).values():
            done: list[tuple[datetime, str]] = []
            for case in cases:
                for source in case.sources:
                    for each in case.history.finished_of(source):
                        if (
                            each.is_decision
                            and each.time
                            and each.time >= since
                            and not each.imported
                        ):
                            totals[each.rater]["Reviewed"] += 1
                            if each.labels.level or each.labels.urgent:
                                line = (
                                    f"{clock(each.time)} · {annotation_line(each)} · {case.post.id}"
                                )
                                done.append((each.time, line))
                for each in case.standing.screenings:
                    totals[each.rater]["Screened"] += bool(each.time and each.time >= since)
                for action in History(case.actions).live:
                    if action.time >= since and action.kind is not ActionKind.MOVED:
                        totals[action.by]["Actions"] += 1
                        outcome = f" ({action.outcome})" if action.outcome else ""
                        done.append((action.time, action_entry(action) + outcome))
            if done:
                rows.append(
                    [person_name(cases[0].post), lines(*(line for _, line in sorted(done)))]
                )
        kinds = ["Reviewed", "Screened", "Actions"]
        counts = [
            [by, *(f"{n[kind]:,}" for kind in kinds)]
            for by, n in sorted(totals.items())
            if n.total()
        ]
        title = f"Done this shift, since {clock(since)}"
        self.document.table(Table(title, ["Reviewer", *kinds], counts), if_empty="Nothing.")
        if rows:
            title = "This shift's actions, and decisions above Indicator"
            self.document.table(Table(title, ["Person", "What was done"], rows), (17, 83))

    def add_guidance(self) -> None:
        if any(actions[0].kind is ActionKind.ESCALATED for actions in self._open.values()):
            self.document.heading("For escalations")
            self.document.paragraph(site_guidance(self._project.settings))


def handover_sheet(
    project: Project,
    index: QueueIndex,
    by: str,
    with_text: bool,
    since: datetime | None = None,
    message: str = "",
) -> Document:
    sheet = _Sheet(project, index, by, with_text)
    sheet.sum_up()
    if message.strip():
        sheet.document.heading(f"Message from {by}")
        sheet.document.paragraph(message.strip())
    sheet.count_unread()
    sheet.list_people()
    sheet.list_unfinished_actions()
    sheet.list_work(since or audit.shift_began(project, by))
    sheet.add_guidance()
    return sheet.document
