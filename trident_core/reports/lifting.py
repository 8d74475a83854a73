"""Why a post is lifted in the inbox, in words."""

from collections.abc import Callable

from trident_core.domain.case import Case
from trident_core.reports.wording import action_line, clock
from trident_core.review.following import open_actions
from trident_core.review.queue import QueueIndex


def why_lifted(index: QueueIndex, key: int, case_of: Callable[[int], Case]) -> list[str]:
    inbox = index.inbox
    followed, grave = inbox.causes(key)
    reasons = []
    for case in (case_of(each) for each in followed.tolist() if each != key):
        same = index.person[case.key] == index.person[key]
        who = "This person" if same else f"“{case.post.author}”, perhaps the same person,"
        for action in open_actions([case]):
            note = f": “{action.note}”" if action.note else ""
            reasons.append(f"{who} is followed. {action_line(action)}{note}")
    if len(grave):
        latest = case_of(int(grave[index.standing["grave_at"][grave].argmax()]))
        if decision := latest.standing.decision:
            reasons.append(
                f"{decision.rater} decided {decision.labels.summary} for their post "
                f"{latest.post.id} on {clock(decision.time)}."
            )
    if index.dealt_lifted[key] and not reasons:
        reasons.append(
            "When this packet was dealt, this person was followed, or lately decided severe."
        )
    if key in inbox.watched:
        reasons.append(f"It has the watch phrase “{inbox.watched[key]}”.")
    return reasons
