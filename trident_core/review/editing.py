"""Turns an intent into the edit to append. Pure: it sees the case as the reviewer does."""

from dataclasses import replace
from datetime import datetime

from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Level, Timing, timing_to_fit
from trident_core.domain.errors import InputError, TridentError
from trident_core.domain.history import uids_of
from trident_core.domain.labels import Labels
from trident_core.review.intents import (
    Adjudicate,
    Confirm,
    LabelIntent,
    LabelWork,
    MarkUnsure,
    Skip,
    WriteNote,
)


class WouldLowerError(TridentError):
    """Confirming `labels` would lower what `others` decided or raised. Ask, then insist."""

    def __init__(self, labels: Labels, others: list[Annotation]) -> None:
        super().__init__(f"This would lower {others[0].labels.summary} to {labels.summary}.")
        self.labels = labels
        self.others = others


def draft_of(case: Case, reviewer: str) -> Annotation | None:
    """The reviewer's own draft, unless a decision has dealt with it since."""
    return next((each for each in case.standing.drafts if each.rater == reviewer), None)


def working_labels(case: Case, reviewer: str) -> Labels:
    """What confirming would record: the reviewer's draft, over what stands, over the model."""
    draft = draft_of(case, reviewer)
    own = draft.labels if draft else Labels()
    for each in case.standing.partial:
        if each.rater == reviewer and not case.standing.decision:
            own = own.over(each.labels)
    decided = case.standing.labels
    shown = own.over(case.labels)
    chose_timing = own.timing is not None or (own.level is None and decided.timing is not None)
    chose_evidence = own.evidence is not None or (
        own.level is None and decided.evidence is not None
    )
    return replace(
        shown,
        timing=shown.timing if chose_timing else timing_to_fit(shown.level, shown.timing),
        evidence=(shown.evidence or ()) if chose_evidence or shown.level != Level.INDICATOR else (),
        factors=shown.factors or (),
    )


def edit_for(
    intent: LabelWork, case: Case, reviewer: str, at: datetime, factors_since: int = 1
) -> Annotation | None:
    """None where the intent changes nothing. `factors_since` is the newest factor's version."""
    last = case.last_of(reviewer)
    own_work = uids_of(case.history.heads_of(reviewer) + case.history.finished_of(reviewer))
    fresh = Annotation(
        reviewer, Labels(), Status.DRAFT, last.note if last else "", at, seen=own_work
    )
    if last:
        fresh = replace(fresh, touched=last.touched, unsure=last.unsure)
    match intent:
        case LabelIntent():
            return _relabelled(intent, case, fresh)
        case WriteNote(text):
            return None if text == fresh.note else replace(_restated(last, fresh), note=text)
        case MarkUnsure(unsure):
            return (
                None if unsure == fresh.unsure else replace(_restated(last, fresh), unsure=unsure)
            )
        case Skip():
            done = last is not None and (last.is_decision or last.status is Status.SKIPPED)
            base = _restated(last, fresh) if last and last.status.unfinished else fresh
            return None if done else replace(base, status=Status.SKIPPED)
        case Confirm(may_lower):
            return _confirmed(case, fresh, may_lower, factors_since)
        case Adjudicate():
            return _ruling(intent, case, fresh)


def _restated(last: Annotation | None, fresh: Annotation) -> Annotation:
    if last is None:
        return fresh
    return replace(
        fresh, labels=last.labels, status=last.status, restates=last.origin, seen=uids_of([last])
    )


def _decides_alone(case: Case, reviewer: str) -> bool:
    standing = case.standing
    sources = {each.source for each in standing.decisions + standing.partial}
    return bool(standing.decisions) and sources == {reviewer} and not draft_of(case, reviewer)


def _relabelled(intent: LabelIntent, case: Case, fresh: Annotation) -> Annotation | None:
    """Amends a decision that is the reviewer's alone. Anything else waits in a draft."""
    shown = working_labels(case, fresh.rater)
    changed = intent.apply(shown)
    if changed == shown:
        return None
    fresh = replace(fresh, touched=fresh.touched | {intent.layers[0]})
    if _decides_alone(case, fresh.rater):
        return replace(fresh, labels=changed, status=Status.CONFIRMED)
    draft = draft_of(case, fresh.rater)
    own = draft.labels if draft else Labels()
    layers = intent.layers + ("timing",) * (own.timing is not None)
    return replace(fresh, labels=replace(own, **{name: getattr(changed, name) for name in layers}))


def _refuse_to_lower(case: Case, labels: Labels) -> None:
    later = labels.timing is not None and labels.timing < Timing.NOW
    lowered = [
        each
        for each in case.in_view
        if (each.labels.level or 0) > (labels.level or 0) or (each.labels.urgent and later)
    ]
    if lowered:
        raise WouldLowerError(labels, lowered)


def _confirmed(
    case: Case, fresh: Annotation, may_lower: bool, factors_since: int
) -> Annotation | None:
    labels = working_labels(case, fresh.rater)
    if labels.level is None:
        raise InputError("Choose a level first.")
    if (
        _decides_alone(case, fresh.rater)
        and not case.raising_drafts
        and labels == case.standing.labels
        # Otherwise confirming again says that the post lacks the newer factors.
        and case.standing.decisions[0].codebook >= factors_since
    ):
        return None
    if not may_lower:
        _refuse_to_lower(case, labels)
    # A decision that one agrees with stays standing, out of reach of one's later amendments.
    seen = set(fresh.seen)
    for each in case.in_view:
        agreed = each in case.standing.decisions and each.labels.agrees_with(labels)
        seen |= case.history.past(each) if agreed else {each.uid}
    return replace(fresh, labels=labels, status=Status.CONFIRMED, seen=frozenset(seen))


def _ruling(intent: Adjudicate, case: Case, fresh: Annotation) -> Annotation:
    if not intent.reason.strip():
        raise InputError("An adjudication needs a reason.")
    if intent.labels.level is None:
        raise InputError("An adjudication needs a level.")
    if not intent.may_lower:
        _refuse_to_lower(case, intent.labels)
    seen = [*case.before_a_ruling, *case.history.finished_of(GOLD)]
    return replace(
        fresh,
        labels=intent.labels,
        status=Status.ADJUDICATED,
        note=intent.reason.strip(),
        unsure=False,
        seen=uids_of(seen),
    )
