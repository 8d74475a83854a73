"""A person's posts, decisions, actions and notes, on one dated timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from trident_core.domain.annotations import GOLD
from trident_core.domain.case import Case
from trident_core.domain.followups import ActionKind
from trident_core.domain.history import History
from trident_core.domain.posts import first_id
from trident_core.project.storage.schema import moment
from trident_core.reports.wording import action_line, annotation_line, clock, standing_line, written
from trident_core.review.arrays import NO_TIME, PostArrays

_UNKNOWN = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Entry:
    """`words` are the post's own if `is_post`, and otherwise someone's note."""

    time: datetime
    when: str
    key: int
    title: str
    words: str = ""
    is_post: bool = False


def _post_entry(case: Case, posts: PostArrays) -> Entry:
    post, arrived = case.post, int(posts.received[case.key])
    received = None if arrived == NO_TIME else moment(arrived)
    edited = first_id(post.id) != post.id
    title = f"{'Edited' if edited else 'Posted'} {first_id(post.id)}: {standing_line(case)}"
    if post.time and not edited:  # an edit usually keeps the first version's time
        return Entry(post.time, written(post.time), case.key, title, post.text, True)
    when = f"Received {clock(received)}" if received else "No time"
    return Entry(received or _UNKNOWN, when, case.key, title, post.text, True)


def _work_entries(case: Case) -> Iterator[Entry]:
    history, post = case.history, case.post.id
    current = {each.uid for source in case.sources for each in history.heads_of(source)}
    for each in (*history.newest, *history.screenings):
        if each.is_decision or each.is_screening or each in case.raising_drafts:
            title = annotation_line(each)
        elif each.note and each.uid in current and each.source != GOLD:
            title = f"{each.rater} noted"
        else:
            continue
        yield Entry(
            each.time or _UNKNOWN, clock(each.time), case.key, f"{title} · {post}", each.note
        )
    for action in History(case.actions).live:
        if action.kind is not ActionKind.MOVED:
            line = action_line(action, current=action in case.standing.actions)
            title = f"⚑ {action.by} recorded {line}"
            yield Entry(action.time, clock(action.time), case.key, title, action.note)


def story_of(cases: Sequence[Case], posts: PostArrays) -> list[Entry]:
    """The newest first."""
    entries = [e for case in cases for e in (_post_entry(case, posts), *_work_entries(case))]
    return sorted(entries, key=lambda entry: entry.time)[::-1]
