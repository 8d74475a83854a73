"""An open project, as one reviewer sees it. Views read from it and listen to it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from trident_app.preferences import Preferences
from trident_app.scoring import Scoring
from trident_core.domain.errors import BundleError, ProjectError
from trident_core.domain.posts import Annotation
from trident_core.domain.triage import DEFAULT_SENSITIVITY, SENSITIVITIES
from trident_core.inference.bundle import Bundle, open_bundle
from trident_core.inference.scorer import model_id
from trident_core.project import audit
from trident_core.project.index import QueueIndex
from trident_core.project.store import CLEARED, Case, Project
from trident_core.routing import load_scorer

CACHED_CASES = 400


class Session(QObject):
    case_changed = Signal(int)
    reloaded = Signal()  # posts, the model or the mode changed: views start afresh
    model_failed = Signal(str)
    hold_changed = Signal()

    def __init__(self, project: Project, preferences: Preferences, reviewer: str) -> None:
        super().__init__()
        self.project = project
        self.preferences = preferences
        self.reviewer = reviewer
        self.blind = project.is_blind(reviewer)
        self.bundle: Bundle | None = None
        self.model: str | None = None
        self.model_fault = ""
        self.scoring_held = False
        self.unsaved: dict[int, Annotation] = {}
        self.scoring = Scoring(project, self)
        self.scoring.scored.connect(self._forget_cases)
        self.scoring.failed.connect(self._scoring_failed)
        self._cases: dict[int, Case] = {}
        self.reload()

    def reload(self) -> None:
        self.scoring.stop()
        router = self.preferences.router or None
        self.model, self.model_fault = self.project.setting("model"), ""
        try:
            self.bundle = bundle = open_bundle(self.preferences.model)
        except BundleError as error:
            self.bundle, self.model_fault = None, str(error)
        else:
            if self.model != model_id(bundle, router):
                self.model = model_id(bundle, router)
                with suppress(ProjectError):  # a full disk must not keep people from reading
                    self.project.set_setting("model", self.model)
        self.sensitivity: str = self.project.setting("sensitivity", DEFAULT_SENSITIVITY)
        self.index = QueueIndex(self.project, self.model, self.reviewer)
        self._cases.clear()
        self._start_scoring()
        self.reloaded.emit()

    def hold_scoring(self, held: bool) -> None:
        self.scoring_held = held
        self.scoring.stop()
        self._start_scoring()
        self.hold_changed.emit()

    def _start_scoring(self) -> None:
        if self.bundle and self.model and not self.scoring_held:
            load = partial(load_scorer, self.bundle, self.preferences.router or None)
            self.scoring.start(self.index, self.model, load)

    @property
    def cut(self) -> float:
        return SENSITIVITIES[self.sensitivity]

    @property
    def less_reliable(self) -> frozenset[str]:
        return self.bundle.less_reliable_factors if self.bundle and not self.blind else frozenset()

    def stored(self, key: int) -> Case:
        if key not in self._cases:
            if len(self._cases) >= CACHED_CASES:
                del self._cases[next(iter(self._cases))]
            self._cases[key] = self.project.case(key, self.model)
        return self._cases[key]

    def case(self, key: int) -> Case:
        """The post as this reviewer may see it, with any edit that could not be saved."""
        case = self.stored(key)
        annotations = dict(case.annotations)
        if key in self.unsaved:
            annotations[self.reviewer] = self.unsaved[key]
            if self.unsaved[key].status == CLEARED:
                del annotations[self.reviewer]
        if not self.blind:
            return replace(case, annotations=annotations)
        # The file's other columns go too: they can hold someone's rating.
        own = {source: each for source, each in annotations.items() if source == self.reviewer}
        actions = tuple(action for action in case.actions if action.by == self.reviewer)
        return Case(key, replace(case.post, extra={}), None, own, actions)

    def note_change(self, key: int) -> None:
        self._forget_cases([key])
        self.index.note_case(self.stored(key))
        self.case_changed.emit(key)

    def set_blind(self, blind: bool) -> None:
        self.project.set_blind(self.reviewer, blind)
        audit.log(self.project, self.reviewer, "blind mode", "on" if blind else "off")
        self.blind = blind
        self.reloaded.emit()

    @contextmanager
    def scoring_paused(self) -> Iterator[None]:
        """For work that holds the database for long, off the window's thread."""
        self.scoring.paused = True
        try:
            yield
        finally:
            self.scoring.paused = False

    def close(self) -> None:
        self.scoring.stop()
        self._cases.clear()
        self.project.close()

    def _forget_cases(self, keys: list[int]) -> None:
        for key in keys:
            self._cases.pop(key, None)

    def _scoring_failed(self, message: str) -> None:
        self.model_fault = message
        self.model_failed.emit(message)
