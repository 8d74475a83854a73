"""The library's review session, with this machine's preferences and a timer for its scoring."""

from PySide6.QtCore import QCoreApplication, QTimer

from trident_app.shell.preferences import Preferences
from trident_core.adapting import projects
from trident_core.adapting.outcome import Outcome
from trident_core.project.store import Project
from trident_core.review.scoring import TICK_SECONDS
from trident_core.review.session import ReviewSession

SAVE_SHOWN_MS = 2_000


class WindowSession(ReviewSession):
    def __init__(self, project: Project, preferences: Preferences, reviewer: str) -> None:
        super().__init__(project, reviewer)
        self.preferences = preferences
        self._timer = QTimer(QCoreApplication.instance(), interval=round(1000 * TICK_SECONDS))
        self._timer.timeout.connect(self.scoring.tick)
        self._timer.start()
        self._saver = QTimer(self._timer, interval=SAVE_SHOWN_MS)
        self._saver.timeout.connect(self._save_shown_if_free)
        self._saver.start()
        self.use_preferred_model()

    def _save_shown_if_free(self) -> None:
        if not self.scoring.suspended:
            self.shift.save_shown()

    def use_preferred_model(self) -> None:
        self.use_model(self.preferences.model, self.preferences.router or None)

    @property
    def adapted(self) -> bool:
        """The model in use was adopted in this project."""
        return bool(self.bundle and self.project.settings.adaptation_of(self.bundle.base_id))

    def adopt(self, outcome: Outcome) -> None:
        assert self.bundle
        projects.adopt(self.project, self.bundle, outcome, self.reviewer, self._router)
        self.use_preferred_model()

    def go_back(self) -> None:
        projects.go_back(self.project, self.reviewer)
        self.use_preferred_model()

    def remember_reviewer(self) -> None:
        """As the likeliest next time. The demo's name and a packet's are nobody's choice."""
        if self.project.encrypted and not self.project.settings.assignee:
            self.preferences.name = self.reviewer

    def close(self) -> None:
        self._timer.stop()
        self._saver.stop()
        self._timer.deleteLater()
        super().close()
