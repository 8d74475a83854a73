"""The one rule for what stands. The queue, the post, exports and reports all show its result.

- An edit replaces only what its maker had seen. Times never decide.
- Of decisions that did not see each other, the higher level and the sooner timing stand, and an
  open follow-up beats a closed one. They differ until a ruling has seen them all.
- A draft, a skip, a note or a label without a level never displaces a confirmed level, nor
  does a label without a timing displace `now`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.codebook import Timing, timing_to_fit
from trident_core.domain.followups import Action, pressing_first
from trident_core.domain.history import History
from trident_core.domain.labels import Labels


@dataclass(frozen=True, slots=True)
class Standing:
    """Each tuple holds what nothing has replaced, the gravest first."""

    decisions: tuple[Annotation, ...] = ()
    partial: tuple[Annotation, ...] = ()  # labels with no level, or of which only a `now` is left
    drafts: tuple[Annotation, ...] = ()
    differing: tuple[Annotation, ...] = ()  # decisions that wait for a ruling, replaced or not
    actions: tuple[Action, ...] = ()
    screenings: tuple[Annotation, ...] = ()

    @property
    def decision(self) -> Annotation | None:
        return next(iter(self.decisions), None)

    @property
    def labels(self) -> Labels:
        timings = (each.labels.timing for each in self.decisions + self.partial)
        timing = max((each for each in timings if each is not None), default=None)
        first = self.decisions[0].labels if self.decisions else Labels()
        if timing is first.timing:
            return first
        return replace(first, timing=timing_to_fit(first.level, timing))

    @property
    def drafted(self) -> Labels:
        """The highest level that anyone has in a draft, and `now` if anyone has that."""
        level = self.drafts[0].labels.level if self.drafts else None
        urgent = any(each.labels.timing is Timing.NOW for each in self.drafts)
        return Labels(level, timing=Timing.NOW if urgent else None)

    @property
    def action(self) -> Action | None:
        return next(iter(self.actions), None)

    @property
    def followed(self) -> bool:
        return bool(self.actions) and self.actions[0].is_open

    @property
    def attended(self) -> bool:
        """Someone is following it up, or closed it when it looked at least as grave as now."""
        labels = self.labels
        return self.followed or any(action.covers(labels) for action in self.actions)

    @property
    def differs(self) -> bool:
        return bool(self.differing) or self.actions_differ

    @property
    def actions_differ(self) -> bool:
        return len({action.kind.weight for action in self.actions}) > 1


class Annotations(History[Annotation]):
    """A post's annotations, in which the restatements of one annotation count as that one."""

    def __init__(self, edits: Iterable[Annotation]) -> None:
        super().__init__(edits)
        versions: dict[str, list[Annotation]] = {}
        # A screening says nothing of the post, so it replaces nothing and is nobody's labels.
        self.screenings = sorted((a for a in self.live if a.is_screening), key=lambda a: a.uid)
        for each in self.live:
            if not each.is_screening and each.status is not Status.PRACTICE:
                versions.setdefault(each.origin, []).append(each)
        self._origins = {each.uid: each.origin for each in self.live}
        self._seen_origins: dict[str, frozenset[str]] = {}
        self.newest = [
            max(self.unfollowed(group), key=lambda each: each.uid) for group in versions.values()
        ]

    def saw(self, later: Annotation, earlier: Annotation) -> bool:
        if later.uid not in self._seen_origins:
            origins = frozenset(self._origins.get(uid, uid) for uid in self.past(later))
            self._seen_origins[later.uid] = origins - {later.origin}
        return earlier.origin in self._seen_origins[later.uid]

    def unseen(self, each: Iterable[Annotation], by: Sequence[Annotation]) -> list[Annotation]:
        return _gravest_first(a for a in each if not any(self.saw(b, a) for b in by))

    def portable(self, annotation: Annotation) -> Annotation:
        """With its whole past spelt out, so that it means the same without its neighbours."""
        if not (past := self.past(annotation)):
            return annotation
        return replace(annotation, seen=past | {self._origins.get(uid, uid) for uid in past})

    def heads_of(self, source: str) -> list[Annotation]:
        """A source's last word: one annotation, or several after work on two machines."""
        own = [each for each in self.newest if each.source == source]
        return self.unseen(own, own)

    def finished_of(self, source: str) -> list[Annotation]:
        """A source's own labels as it left them, whatever others have decided since."""
        own = [a for a in self.newest if a.source == source and not a.status.unfinished]
        if len(own) < 2:
            return own
        return self.unseen(own, [a for a in own if a.labels.level is not None or a.is_consensus])

    def status_of(self, rater: str) -> Status:
        """A rater has reviewed a post once they have confirmed a level for it."""
        if any(each.is_decision for each in self.finished_of(rater)):
            return Status.CONFIRMED
        unfinished = (each.status for each in self.heads_of(rater) if each.status.unfinished)
        return next(unfinished, Status.UNREVIEWED)

    def labels_of(self, source: str) -> Annotation | None:
        """`finished_of` as one annotation, with later labels that have no level laid over it."""
        finished = self.finished_of(source)
        if len(finished) < 2:
            return next(iter(finished), None)
        labels = finished[0].labels
        for each in sorted(finished, key=lambda each: len(self.past(each))):
            if each.labels.level is None:
                labels = each.labels.over(labels)
        return replace(finished[0], labels=labels)


def stand(history: Annotations, actions: Sequence[Action] = ()) -> Standing:
    if not actions and all(each.status is Status.GOLD for each in history.live):
        return Standing()
    done = History(actions)
    decisions = [each for each in history.newest if each.is_decision]
    levelless = [a for a in history.newest if a.status is Status.CONFIRMED and not a.is_decision]
    raters = sorted({each.source for each in history.newest} - {GOLD})
    drafts = [a for rater in raters for a in history.heads_of(rater) if a.status.unfinished]
    standing = history.unseen(decisions, decisions)
    timed = [each for each in decisions + levelless if each.labels.timing is not None]
    urgent = [a for a in history.unseen(timed, timed) if a.labels.timing is Timing.NOW]
    partial = {a.uid: a for a in urgent + history.unseen(levelless, decisions + timed)}
    return Standing(
        tuple(standing),
        tuple(each for each in partial.values() if each not in standing),
        tuple(history.unseen(drafts, decisions)),
        tuple(_differing(history, decisions)),
        tuple(sorted(done.unfollowed(done.live), key=pressing_first)),
        tuple(history.screenings),
    )


def _differing(history: Annotations, decisions: Sequence[Annotation]) -> list[Annotation]:
    def past_dispute(one: Annotation, other: Annotation) -> bool:
        """Ruled on, or followed up before the two ever met."""
        for later in decisions:
            takes_sides = later.source != one.source and later.labels.agrees_with(other.labels)
            unaware = not history.saw(later, other) and not takes_sides
            if history.saw(later, one) and (later.is_ruling or unaware):
                return True
        return False

    disputed = {
        each.uid: each
        for a, b in combinations(decisions, 2)
        if not (history.saw(a, b) or history.saw(b, a) or a.labels.agrees_with(b.labels))
        and not (past_dispute(a, b) or past_dispute(b, a))
        for each in (a, b)
    }
    return _gravest_first(disputed.values())


def _gravest_first(annotations: Iterable[Annotation]) -> list[Annotation]:
    def order(each: Annotation) -> tuple[int, bool, int, str, str]:
        level, timing = (-1 if n is None else n for n in (each.labels.level, each.labels.timing))
        return -level, not each.is_ruling, -timing, each.rater, each.origin

    return sorted(annotations, key=order)
