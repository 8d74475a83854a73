"""The one path that every review edit takes: save, report, record for undo, announce."""

import time
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from trident_app.session import Session
from trident_core.domain.codebook import Level, timing_to_fit
from trident_core.domain.errors import ProjectError
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Annotation
from trident_core.project.annotations import save_review
from trident_core.project.store import CLEARED, CONFIRMED, DRAFT, SKIPPED, Case

MAX_SECONDS_A_VISIT = 600  # longer than this, the reviewer has walked away


def working_labels(case: Case, reviewer: str) -> Labels:
    """The reviewer's layers over an adjudication's or else the model's.

    A draft holds only the layers that were touched.
    """
    mine = case.annotations.get(reviewer)
    own = mine.labels if mine else Labels()
    start = case.adjudication or case.prediction
    given = start.labels if start else Labels()
    level = given.level if own.level is None else own.level
    suggested = () if level == Level.INDICATOR else given.evidence or ()
    factors = given if own.factors is None else own
    return Labels(
        level,
        suggested if own.evidence is None else own.evidence,
        factors.factors or (),
        factors.factor_evidence,
        timing_to_fit(level, given.timing) if own.timing is None else own.timing,
    )


@dataclass(frozen=True)
class _Step:
    key: int
    before: Annotation
    after: Annotation


class Editing(QObject):
    """Not a QUndoStack, which keeps a command whose save failed."""

    save_failed = Signal(str)
    all_saved = Signal()
    confirmed = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._undo: list[_Step] = []
        self._redo: list[_Step] = []
        self._seen_with_suggestions: set[int] = set()
        self._open: tuple[int, float] | None = None
        session.reloaded.connect(self._forget_missing)

    def visit(self, key: int) -> None:
        self._open = key, time.monotonic()
        if not self._session.blind:
            self._seen_with_suggestions.add(key)

    def mine(self, key: int) -> Annotation:
        session = self._session
        nothing = Annotation(session.reviewer, Labels(), CLEARED, blind=True)
        return session.case(key).annotations.get(session.reviewer, nothing)

    def change_labels(self, key: int, labels: Labels) -> bool:
        shown, own = (
            working_labels(self._session.case(key), self._session.reviewer),
            self.mine(key).labels,
        )
        factors = (
            own
            if labels.factors == shown.factors and labels.factor_evidence == shown.factor_evidence
            else labels
        )
        touched = Labels(
            own.level if labels.level == shown.level else labels.level,
            own.evidence if labels.evidence == shown.evidence else labels.evidence,
            factors.factors,
            factors.factor_evidence,
            own.timing if labels.timing == shown.timing else labels.timing,
        )
        return self._edit(key, replace(self.mine(key), labels=touched))

    def change_note(self, key: int, note: str) -> bool:
        return self._edit(key, replace(self.mine(key), note=note))

    def skip(self, key: int) -> bool:
        """A confirmed decision stays confirmed."""
        mine = self.mine(key)
        return mine.status == CONFIRMED or self._edit(key, replace(mine, status=SKIPPED))

    def confirm(self, key: int) -> bool:
        labels = working_labels(self._session.case(key), self._session.reviewer)
        saved = self._edit(key, replace(self.mine(key), labels=labels, status=CONFIRMED))
        if saved:
            self.confirmed.emit(key)
        return saved

    def undo(self) -> int | None:
        """Returns the post that changed, if any."""
        if not self._undo:
            return None
        self._redo.append(step := self._undo.pop())
        self._save(step.key, step.before)
        return step.key

    def redo(self) -> int | None:
        if not self._redo:
            return None
        self._undo.append(step := self._redo.pop())
        self._save(step.key, step.after)
        return step.key

    def retry(self) -> bool:
        return all(self._save(key, each) for key, each in list(self._session.unsaved.items()))

    def _edit(self, key: int, after: Annotation) -> bool:
        before = self.mine(key)
        if after == before:
            return key not in self._session.unsaved or self.retry()
        seconds = before.seconds or 0.0
        if self._open and self._open[0] == key:
            seconds += min(time.monotonic() - self._open[1], MAX_SECONDS_A_VISIT)
            self._open = key, time.monotonic()
        after = replace(
            after,
            status=DRAFT if after.status == CLEARED else after.status,
            blind=self._session.blind and before.blind and key not in self._seen_with_suggestions,
            seconds=round(seconds, 1),
        )
        self._undo.append(_Step(key, before, after))
        self._redo.clear()
        return self._save(key, after)

    def _save(self, key: int, annotation: Annotation) -> bool:
        session = self._session
        prediction = session.stored(key).prediction
        try:
            save_review(
                session.project, key, annotation, prediction.labels.level if prediction else None
            )
        except ProjectError as error:
            session.unsaved[key] = annotation
            session.case_changed.emit(key)
            self.save_failed.emit(str(error))
            return False
        was_unsaved = session.unsaved.pop(key, None)
        session.note_change(key)
        if was_unsaved and not session.unsaved:
            self.all_saved.emit()
        return True

    def _forget_missing(self) -> None:
        """Undo must not bring back what an erasure removed."""
        if self._undo or self._redo or self._session.unsaved:
            present = set(self._session.index.keys.tolist())
            self._undo = [step for step in self._undo if step.key in present]
            self._redo = [step for step in self._redo if step.key in present]
            for key in self._session.unsaved.keys() - present:
                del self._session.unsaved[key]
