"""An open project, as one reviewer works in it. Every edit takes the one path through `perform`."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trident_core.domain.annotations import (
    Annotation,
    Status,
    as_known,
)
from trident_core.domain.case import Case
from trident_core.domain.codebook import Codebook
from trident_core.domain.errors import BundleError, InputError, ProjectError
from trident_core.domain.followups import Action
from trident_core.domain.history import new_uid
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import now
from trident_core.inference.bundle import Bundle, open_bundle
from trident_core.inference.scorer import model_id
from trident_core.project import audit
from trident_core.project.annotations import Step as Step
from trident_core.project.annotations import append
from trident_core.project.codebooks import change_codebook
from trident_core.project.lessons import Role, load_lessons
from trident_core.project.store import Project
from trident_core.project.unfinished import Form, Unfinished, keep_unfinished, list_unfinished
from trident_core.review.arrays import Keys
from trident_core.review.editing import edit_for
from trident_core.review.events import Event
from trident_core.review.following import actions_for
from trident_core.review.inbox import Band
from trident_core.review.intents import Confirm, Intent, RecordAction
from trident_core.review.queue import QueueFilter, QueueIndex
from trident_core.review.scoring import Scoring
from trident_core.review.shift import Shift
from trident_core.routing import load_scorer

CACHED_CASES = 400
MAX_SECONDS_A_VISIT = 600  # longer than this, the reviewer has walked away


class ReviewSession:
    """Used from one thread. An edit that cannot be saved stays in view, in `unsaved`."""

    def __init__(
        self, project: Project, reviewer: str, clock: Callable[[], datetime] = now
    ) -> None:
        self.project = project
        self.shift = Shift(project, reviewer)
        self.bundle: Bundle | None = None
        self.model = project.settings.model
        self.model_fault = ""
        self.unsaved: list[Step] = []
        self.index = QueueIndex(project, self.model, self.reviewer)
        self.scoring = Scoring(project)
        with project.reading() as db:
            self.lessons = load_lessons(db)

        self.case_changed: Event[[int]] = Event()
        self.confirmed: Event[[int]] = Event()
        self.reloaded: Event[[]] = Event()  # posts, the model or the mode changed
        self.posts_arrived: Event[[]] = Event()  # and nothing else changed
        self.codebook_changed: Event[[]] = Event()
        self.save_failed: Event[[str]] = Event()
        self.all_saved: Event[[]] = Event()
        self.unfinished_changed: Event[[]] = Event()

        self._clock = clock
        self._router: str | None = None
        self._cases: dict[int, Case] = {}
        # Each holds the steps of one intent, and a redo also the steps that undid them.
        self._undo: list[list[Step]] = []
        self._redo: list[tuple[list[Step], list[Step]]] = []
        self._visit: tuple[int, float] | None = None
        self._unfinished = self._stored_unfinished()
        self.scoring.scored.connect(self._forget_cases)
        self.scoring.failed.connect(self._scoring_failed)

    # Reading

    @property
    def reviewer(self) -> str:
        return self.shift.reviewer

    @property
    def blind(self) -> bool:
        return self.project.settings.sealed or self.reviewer in self.project.settings.blind

    @property
    def less_reliable(self) -> frozenset[str]:
        return self.bundle.less_reliable_factors if self.bundle and not self.blind else frozenset()

    def case(self, key: int) -> Case:
        """The post as this reviewer may see it."""
        case = self._whole_case(key)
        if self.blind:
            case = case.seen_blind_by(self.reviewer)
        elif case.suggested.assessed or case.post.extra or set(case.sources) - {self.reviewer}:
            self.shift.note_shown([key])
        lesson = self.lessons.get(key)
        # A ruling that has come back stands where a suggestion would, to be read and confirmed.
        return (
            replace(case, prediction=Prediction(lesson.labels))
            if lesson and lesson.role is Role.RULING
            else case
        )

    def queue(self, wanted: QueueFilter) -> Keys:
        """A packet's lessons come first."""
        keys = self.index.select(wanted, self.blind)
        return (
            keys[np.argsort(~np.isin(keys, list(self.lessons)), kind="stable")]
            if self.lessons
            else keys
        )

    def held(self, key: int) -> list[Case]:
        """The person's posts that have an open follow-up."""
        followed, person = self.index.inbox.causes(key)[0], self.index.person
        cases = map(self.case, followed[person[followed] == person[key]].tolist())
        return [case for case in cases if case.standing.followed]

    def visit(self, key: int) -> None:
        """The post is now on screen."""
        self._visit = key, time.monotonic()
        self.scoring.put_first(key)

    # Editing

    def perform(self, key: int, intent: Intent) -> bool:
        """False if the edit could not be saved. An intent that makes no sense raises."""
        case, at = self.case(key), self._clock()
        steps = []
        if isinstance(intent, RecordAction):
            owner = as_known(intent.owner, self.shift.colleagues)
            actions = actions_for(
                replace(intent, owner=owner), case, self.held(key), self.reviewer, at
            )
            steps = [Step(on, action, action.kind.value) for on, action in actions]
        elif edit := edit_for(intent, case, self.reviewer, at, self._factors_since):
            # A note decides nothing anew, so it keeps the version of the labels that it restates.
            last = case.last_of(self.reviewer) if edit.restates else None
            edit = replace(edit, codebook=last.codebook if last else self.project.codebook.version)
            edit = edit if edit.is_ruling else self._with_circumstances(edit, case)
            steps = [Step(key, edit, _event(edit, case), self.shift.gold_version * edit.is_ruling)]
        saved = self._take(steps)
        if saved and isinstance(intent, Confirm):
            self.confirmed.emit(key)
        return saved

    def screen(self, keys: Sequence[int]) -> bool:
        """Marks as read, with no labels, those of the posts that nothing lifts or flags."""
        inbox = self.index.inbox
        allowed = inbox.skimmable | inbox.unread_in(Band.TEXTLESS)
        mark = Annotation(self.reviewer, Labels(), Status.SCREENED, time=self._clock())
        return self._take(
            [Step(k, mark, mark.status) for k in keys if allowed[k] and not self.blind]
        )

    def undo(self) -> list[Step]:
        """Returns the steps that were taken back, if any."""
        if not self._undo:
            return []
        steps = self._undo.pop()
        self._redo.append((steps, self._reverse(steps, "withdrawn")))
        return steps

    def redo(self) -> list[Step]:
        if not self._redo:
            return []
        steps, undoing = self._redo.pop()
        self._undo.append(steps)
        self._reverse(undoing, "restored")
        return steps

    def save(self) -> bool:
        """Saves what is unsaved, in order."""
        keys = {step.key for step in self.unsaved}
        try:
            if self.unsaved:
                append(self.project, *self.unsaved)
                self.unsaved.clear()
        except ProjectError as error:
            self.save_failed.emit(str(error))
        for key in keys:
            self._forget_cases([key])
            self.index.note_case(self._whole_case(key))
        for key in keys:
            self.case_changed.emit(key)
        if keys and not self.unsaved:
            self.all_saved.emit()
        return not self.unsaved

    def unfinished(self, form: Form, key: int | None = None) -> dict[str, Any]:
        return self._unfinished.get((form, key), {})

    def unfinished_forms(self) -> list[tuple[Form, int | None]]:
        return [name for name, content in self._unfinished.items() if content]

    def actions_begun_by_others(self) -> list[Unfinished]:
        begun = () if self.blind else list_unfinished(self.project)
        return [
            each for each in begun if each.form is Form.ACTION and each.reviewer != self.reviewer
        ]

    def keep_unfinished(self, form: Form, key: int | None, content: dict[str, Any]) -> None:
        """Stores what is half typed in a form. Empty content says that it is done with."""
        if content != self.unfinished(form, key):
            self._unfinished[form, key] = content
            # It is still on screen, and finishing it reports the fault.
            with suppress(ProjectError):
                keep_unfinished(self.project, Unfinished(form, self.reviewer, key, content))
            self.unfinished_changed.emit()

    # The project and the model

    def use_model(self, folder: Path | None, router: str | None = None) -> None:
        """Scores with this bundle from now on; by default the one that ships, as adapted here."""
        if self.project.settings.sealed:
            return
        self._router, self.model_fault = router, ""
        try:
            self.bundle = open_bundle(folder, self.project.codebook)
        except BundleError as error:
            self.bundle, self.model_fault = None, str(error)
        else:
            base, settings = self.bundle.base_id, self.project.settings
            if adaptation := settings.adaptation_of(base):
                self.bundle = self.bundle.adapted(adaptation)
            self.model = model_id(self.bundle, router)
            if self.model != settings.model:
                earlier = (settings.model or "", *settings.stand_ins)
                kin = [name for name in earlier if name.startswith(base) and name != self.model]
                with suppress(ProjectError):  # a full disk must not keep people from reading
                    self.project.change_settings(model=self.model, stand_ins=kin)
        if self.model != self.index.model:
            self.index = QueueIndex(self.project, self.model, self.reviewer)
        self._restart()

    def reload(self) -> None:
        """After an import, a merge or an erasure."""
        self.scoring.stop()
        self.shift.list_colleagues()
        self.index = QueueIndex(self.project, self.model, self.reviewer)
        # Nothing may bring back what an erasure removed, nor reach a new post under its key.
        present = set(self.index.keys.tolist())
        self._undo = [steps for steps in self._undo if {s.key for s in steps} <= present]
        self._redo = [pair for pair in self._redo if {s.key for s in pair[0]} <= present]
        self.unsaved = [step for step in self.unsaved if step.key in present]
        self._unfinished = self._stored_unfinished()
        self._restart()

    def take_new_posts(self) -> None:
        """After an import that the reviewer did not ask for: nothing on screen is to move."""
        self.index = QueueIndex(self.project, self.model, self.reviewer)
        self._start_scoring()
        self.posts_arrived.emit()

    def switch_to(self, name: str) -> None:
        self.shift.save_shown()
        self.shift = Shift(self.project, name)
        self._undo, self._redo, self._visit = [], [], None
        self.reload()

    def change_codebook(self, changed: Codebook) -> None:
        if self.project.settings.assignee:
            raise InputError("A packet keeps the codebook with which it was dealt.")
        change_codebook(self.project, changed, self.reviewer)
        self._cases.clear()
        self.codebook_changed.emit()

    def set_blind(self, blind: bool) -> None:
        if self.project.settings.sealed:
            raise InputError("This packet is blind: it holds no suggestions and nobody's labels.")
        others = self.project.settings.blind - {self.reviewer}
        self.project.change_settings(blind=others | {self.reviewer} if blind else others)
        audit.log(self.project, self.reviewer, "blind mode", "on" if blind else "off")
        self.reloaded.emit()

    def close(self) -> None:
        self.scoring.stop()
        self.shift.save_shown()
        self._cases.clear()
        self.project.close()

    @property
    def _factors_since(self) -> int:
        return max((entry.since for entry in self.project.codebook.shown_factors), default=1)

    def _take(self, steps: list[Step]) -> bool:
        if steps := [replace(step, edit=replace(step.edit, uid=new_uid())) for step in steps]:
            self._undo.append(steps)
            self._redo.clear()
            self.unsaved += steps
        return self.save()

    def _restart(self) -> None:
        self._start_scoring()
        self.reloaded.emit()

    def _start_scoring(self) -> None:
        self._cases.clear()
        if self.bundle and self.model:
            self.model_fault = ""
            self.scoring.start(self.index, partial(load_scorer, self.bundle, self._router))
        else:
            self.scoring.forget_model()

    def _stored_unfinished(self) -> dict[tuple[Form, int | None], dict[str, Any]]:
        mine = (each for each in list_unfinished(self.project) if each.reviewer == self.reviewer)
        return {(each.form, each.key): each.content for each in mine}

    def _whole_case(self, key: int) -> Case:
        if key not in self._cases:
            if len(self._cases) >= CACHED_CASES:
                del self._cases[next(iter(self._cases))]
            case = self._without_hidden_factors(self.project.case(key, self.model))
            if pending := [step.edit for step in self.unsaved if step.key == key]:
                case = replace(
                    case,
                    annotations=(
                        *case.annotations,
                        *(e for e in pending if isinstance(e, Annotation)),
                    ),
                    actions=(*case.actions, *(e for e in pending if isinstance(e, Action))),
                )
            self._cases[key] = case
        return self._cases[key]

    def _without_hidden_factors(self, case: Case) -> Case:
        entries, suggested = self.project.codebook.entries, case.suggested
        shown = tuple(n for n in suggested.factors or () if n in entries and not entries[n].hidden)
        if case.prediction is None or shown == (suggested.factors or ()):
            return case
        labels = replace(suggested, factors=shown)
        return replace(case, prediction=replace(case.prediction, labels=labels))

    def _with_circumstances(self, edit: Annotation, case: Case) -> Annotation:
        last = case.last_of(self.reviewer)
        seconds = (last.seconds if last else None) or 0.0
        if self._visit and self._visit[0] == case.key:
            seconds += min(time.monotonic() - self._visit[1], MAX_SECONDS_A_VISIT)
            self._visit = case.key, time.monotonic()
        blind = self.blind and (last is None or last.blind)
        return replace(
            edit,
            blind=blind and not self.shift.was_shown(case.key),
            seconds=round(seconds, 1),
            suggested=self._whole_case(case.key).suggested.level,
        )

    def _reverse(self, steps: list[Step], event: str) -> list[Step]:
        reverse, at = [], self._clock()
        for step in steps:
            links: dict[str, Any] = {"uid": new_uid(), "undoes": frozenset([step.edit.uid])}
            edit: Annotation | Action
            if isinstance(step.edit, Action):
                edit = Action(step.edit.kind, self.reviewer, at, **links)
            else:
                edit = Annotation(self.reviewer, Labels(), Status.UNDO, time=at, **links)
            reverse.append(Step(step.key, edit, step.event and event))
        self.unsaved += reverse
        self.save()
        return reverse

    def _forget_cases(self, keys: list[int]) -> None:
        for key in keys:
            self._cases.pop(key, None)

    def _scoring_failed(self, message: str) -> None:
        self.model_fault = message


def _event(edit: Annotation, before: Case) -> str:
    if not edit.is_decision:
        return ""
    again = any(each.is_decision for each in before.history.finished_of(edit.source))
    return "amended" if again and not edit.is_ruling else edit.status.value
