"""What a reviewer must know before deciding a post, for the banner above it."""

from trident_app.shell.session import WindowSession
from trident_app.ui.wording import one_line, said_by
from trident_core.domain.annotations import GOLD
from trident_core.domain.case import Case
from trident_core.domain.codebook import FACTORS
from trident_core.domain.history import History
from trident_core.domain.searching import found_in, terms_of
from trident_core.project.lessons import Role
from trident_core.reports.lifting import why_lifted
from trident_core.reports.wording import (
    action_entry,
    action_line,
    clash_line,
    clock,
    lines,
    standing_line,
)

LONGEST = 240


def _what_stands(case: Case, me: str) -> list[str]:
    """All of other people's work that confirming would replace, with their notes."""
    in_view = case.before_a_ruling
    # One's own draft or lone decision is in the buttons already.
    own_matters = len(in_view) > 1
    said = {a.uid: a for a in in_view if a.source != me or (own_matters and a.is_decision)}
    found = [said_by(each) for each in said.values()]
    if case.standing.differing:
        found.append("These differ until someone adjudicates, in Study.")
    for source in case.sources:
        last = case.last_of(source)
        if last and last.note and last.uid not in said and source not in (me, GOLD):
            found.append(f"{source} noted: “{one_line(last.note, 160)}”")
    if action := case.standing.action:
        note = f": “{one_line(action.note, 160)}”" if action.note else ""
        found.append(
            f"{'⚑ ' * action.is_open}{action_line(action)}{note} {clash_line(case)}".strip()
        )
    return found


def _other_versions(session: WindowSession, key: int, quote: bool) -> list[str]:
    versions = session.index.versions_of(key).tolist()
    place = versions.index(key)
    found = ["The post has been edited since this version."] * (key != versions[-1])
    if place:
        before = session.case(versions[place - 1])
        words = f" It read: “{one_line(before.post.text, LONGEST)}”" if quote else ""
        level = "" if session.blind else f" The version before is {standing_line(before)}."
        found.append(f"This post was edited.{level}{words}")
    return found


def _last_outcome(session: WindowSession, case: Case) -> list[str]:
    if session.blind or session.held(case.key):
        return []
    history = session.index.history_of(case.key)
    acted = history[session.index.attended[history] & (history != case.key)][-5:].tolist()
    closed = [a for key in acted for a in session.case(key).standing.actions if a.outcome]
    last = max(closed, key=lambda action: action.time, default=None)
    return (
        [f"Their last follow-up was closed on {clock(last.time)}: {last.outcome}."] if last else []
    )


def _lesson(session: WindowSession, case: Case) -> list[str]:
    if (lesson := session.lessons.get(case.key)) is None:
        return []
    gold, reason = (
        lesson.labels,
        f"Why: {one_line(lesson.reason, LONGEST)}" if lesson.reason else "",
    )
    if lesson.role is Role.RULING:
        return [
            f"A ruling from an earlier round: {gold.summary}. Read it, then press Enter.",
            reason,
        ]
    if (decision := case.standing.decision) is None:
        return ["A practice post. Label it, and you will see gold's answer. It does not count."]
    given = decision.labels
    codebook = session.project.codebook
    # Only the factors that both could have given.
    fair = codebook.own_factors_at(lesson.codebook).union(FACTORS)
    fair &= {each.name for each in codebook.shown_factors}
    mine, theirs = (fair.intersection(each.factors or ()) for each in (given, gold))
    details = {
        "Gold's phrases": [f"“{one_line(span.text)}”" for span in gold.evidence or ()],
        "Factors that you missed": sorted(theirs - mine),
        "Factors that gold has not": sorted(mine - theirs) if gold.factors is not None else [],
        "Gold's scales": [f"{name} {value}" for name, value in gold.scales.items()],
    }
    verdict = "The same level" if given.level is gold.level else "Another level"
    return [
        f"{verdict}: gold is {gold.summary}, and you gave {given.summary}.",
        *(f"{title}: {', '.join(found)}." for title, found in details.items() if found),
        reason,
    ]


def _found_in_notes(case: Case, search: str) -> list[str]:
    """Without this, a post that was found by an earlier action's note shows no reason."""
    terms, found = terms_of(search), []
    for action in History(case.actions).live if terms else ():
        if hits := found_in(action.note, terms):
            said = ", ".join(dict.fromkeys(f"“{action.note[start:end]}”" for start, end in hits))
            found.append(one_line(f"Found {said} in a note of {action_entry(action)}", LONGEST))
    return found[-2:]


def context_of(session: WindowSession, case: Case, quote: bool, search: str) -> str:
    lifted = [] if session.blind else why_lifted(session.index, case.key, session.case)
    return lines(
        *_lesson(session, case),
        *(f"⚑ {one_line(reason, LONGEST)}" for reason in lifted),
        *_last_outcome(session, case),
        *_what_stands(case, session.reviewer),
        *_found_in_notes(case, "" if session.blind else search),
        *_other_versions(session, case.key, quote),
    )
