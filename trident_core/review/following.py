"""A follow-up belongs to a person. It is kept with the post on which someone last acted.

`held` is always the person's cases that have an open follow-up, as the reviewer sees them.
"""

from collections.abc import Sequence
from datetime import datetime

from trident_core.domain.case import Case
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.followups import Action, ActionKind, Deadlines, pressing_first
from trident_core.domain.history import uids_of
from trident_core.review.intents import RecordAction


def open_actions(held: Sequence[Case]) -> list[Action]:
    """The most pressing first. There are several only where their makers did not see each other."""
    found = (action for case in held for action in case.standing.actions if action.is_open)
    return sorted(found, key=pressing_first)


def wants_action(case: Case) -> bool:
    return (case.gravest.urgent or case.gravest.severe) and not case.standing.attended


def closes(kind: ActionKind, case: Case, held: Sequence[Case]) -> bool:
    """“No action” speaks of its own post alone, and leaves a follow-up begun on another open."""
    return bool(held) if kind is ActionKind.RESOLVED else not kind.weight and case.standing.followed


def usual_kind(case: Case, held: Sequence[Case]) -> ActionKind:
    if case.gravest.urgent and (wants_action(case) or not held):
        return ActionKind.ESCALATED
    return open_actions(held)[0].kind if held else ActionKind.MONITOR


def usual_due(
    kind: ActionKind, case: Case, held: Sequence[Case], deadlines: Deadlines, at: datetime
) -> datetime | None:
    """A note keeps the deadline, and a new severe post can only bring it forward."""
    if not kind.weight:
        return None
    fresh, actions = deadlines.due(kind, case.gravest, at), open_actions(held)
    if not actions or kind.weight < actions[0].kind.weight:
        return fresh
    dues = [action.due for action in actions if action.due]
    if kind is not actions[0].kind:  # a graver step answers a deadline that has passed
        return min([fresh, *(due for due in dues if due > at)])
    return min(dues + [fresh] * wants_action(case), default=None)


def actions_for(
    intent: RecordAction, case: Case, held: Sequence[Case], by: str, at: datetime
) -> list[tuple[int, Action]]:
    """The action on this post, then a mark on each post from which the follow-up has moved."""
    if intent.kind.weight and not intent.owner.strip():
        raise InputError("An open action needs an owner.")
    closing = closes(intent.kind, case, held)
    if closing and intent.outcome is None:
        raise InputError("Choose an outcome, to close the follow-up.")

    def action(on: Case, what: RecordAction) -> tuple[int, Action]:
        return on.key, Action(
            what.kind,
            by,
            at,
            what.owner.strip(),
            what.due if what.kind.weight else None,
            what.note.strip(),
            on.gravest.level or Level.INDICATOR,
            on.gravest.urgent,
            what.outcome if closing else None,
            seen=uids_of(on.standing.actions),
        )

    left = [] if intent.kind is ActionKind.NO_ACTION else [c for c in held if c.key != case.key]
    return [action(case, intent), *(action(c, RecordAction(ActionKind.MOVED)) for c in left)]
