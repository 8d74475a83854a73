"""The period report, which shows a supervisor whether anything was missed."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

import numpy as np

from trident_core.domain.case import Case
from trident_core.domain.errors import InputError
from trident_core.domain.text import counted
from trident_core.metrics.tables import Table
from trident_core.project.storage.schema import moment
from trident_core.reports.document import Document
from trident_core.reports.posts import POST_HEADER, post_row
from trident_core.reports.wording import clock, duration, lines, person_name
from trident_core.review.arrays import NO_TIME
from trident_core.review.inbox import Band
from trident_core.review.period import Kept, Period
from trident_core.review.queue import Order, QueueFilter, QueueIndex
from trident_core.review.watching import not_imported

MOST_LISTED = 200


def start_of(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone()


def end_of(day: date) -> datetime:
    return start_of(day + timedelta(days=1))


def _bounds(start: datetime | None, end: datetime | None) -> str:
    if start and end and end <= start:
        raise InputError("The period ends before it starts.")
    parts = (f"{word} {clock(at)}" for word, at in (("from", start), ("until", end)) if at)
    return " ".join(parts) or "at any time"


def _band_table(period: Period, index: QueueIndex) -> Table:
    decided, screened = index.decided_level >= 0, index.inbox.screened
    rows = []
    for band in Band:
        posts = period.posts & (period.bands == band)
        unread = posts & ~decided & ~screened
        counts = (
            f"{int(each.sum()):,}" for each in (posts, posts & decided, posts & screened, unread)
        )
        waits = sorted(period.waits[band])
        middle = [waits[int(np.ceil(share * len(waits))) - 1] for share in (0.5, 0.9, 1) if waits]
        since = index.received[unread & (index.received != NO_TIME)]
        waiting = duration(period.at - moment(int(since.min()))) if len(since) else ""
        if posts.any() or band <= Band.REST:
            rows.append(
                [band.title, *counts, *(map(duration, middle) if waits else [""] * 3), waiting]
            )
    header = ["Band", "Received", "Reviewed", "Screened", "Unread", "Median", "9 in 10", "Longest"]
    return Table("Posts, and the time to their first review", [*header, "Oldest unread"], rows)


def _list_posts(
    document: Document, title: str, cases: Sequence[Case], total: int, with_text: bool
) -> None:
    rows = [[person_name(case.post), *post_row(case, with_text)] for case in cases[:MOST_LISTED]]
    document.table(Table(f"{title}: {total:,}", ["Person", *POST_HEADER], rows), (15, 18, 39, 28))
    if total > MOST_LISTED:
        document.paragraph(f"These are the first {MOST_LISTED}. The app has the rest.", muted=True)


def _list_deadlines(document: Document, period: Period) -> None:
    kept = Counter(each.kept(period.at) for each in period.deadlines)
    met, missed = kept[Kept.CLOSED] + kept[Kept.RENEWED], kept[Kept.LATE] + kept[Kept.OVERDUE]
    rows = [[how.value, f"{kept[how]:,}"] for how in Kept if period.deadlines]
    title = f"Deadlines met: {met:,} of {met + missed:,}"
    document.table(
        Table(title, ["Follow-ups due in the period", "Deadlines"], rows),
        if_empty="None fell in the period.",
    )
    rows = [
        [
            person_name(each.case.post),
            lines(each.action.kind.capitalize(), each.action.owner),
            clock(each.due),
            f"{duration(end.time - each.due)} late, by {end.by}"
            if (end := each.ended_by)
            else "Still overdue",
        ]
        for each in sorted(period.deadlines, key=lambda each: each.due)
        if each.kept(period.at) in (Kept.LATE, Kept.OVERDUE)
    ]
    if rows:
        document.table(
            Table("Deadlines missed", ["Person", "Follow-up", "Due", "Dealt with"], rows)
        )


def period_report(
    index: QueueIndex, by: str, with_text: bool, start: datetime | None, end: datetime | None
) -> Document:
    project, bounds = index.project, _bounds(start, end)
    period, document = (
        Period(index, start, end),
        Document(f"Period report: {project.path.stem}", by),
    )
    received = int(period.posts.sum())
    reviewed = int((period.posts & (index.decided_level >= 0)).sum())
    screened = int((period.posts & index.inbox.screened).sum())
    document.paragraph(
        f"{counted(received, 'post')} received {bounds}: {reviewed:,} reviewed, {screened:,} "
        f"screened and {received - reviewed - screened:,} unread."
    )
    document.warning(not_imported(project))
    if period.only_written_in_it:
        document.paragraph(
            "Left out, for being written in the period and received outside it: "
            f"{period.only_written_in_it:,}."
        )
    document.table(_band_table(period, index))
    document.paragraph(
        "Times run from a post's import to the first decision or screening made in the app. "
        "A post counts in the band in which it waited. Screened means skimmed, with no labels.",
        muted=True,
    )
    keys = index.select(QueueFilter(order=Order.BANDS))
    keys = keys[(period.posts & (index.severe | index.urgent) & ~index.attended)[keys]]
    cases = project.cases(keys[:MOST_LISTED].tolist(), index.model)
    _list_posts(document, "Severe or urgent posts without an action", cases, len(keys), with_text)
    _list_deadlines(document, period)
    raised = sorted(period.raised, key=lambda case: -(case.labels.level or 0))
    _list_posts(document, "Posts that people raised from Indicator", raised, len(raised), with_text)
    rows = [[name, f"{n[False]:,}", f"{n[True]:,}"] for name, n in sorted(period.reviewers.items())]
    document.table(Table("Who read them first", ["Reviewer", "Reviewed", "Screened"], rows))
    return document
