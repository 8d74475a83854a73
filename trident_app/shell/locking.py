"""Locks a project, by hand or when nobody is there, and unlocks it for whoever comes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog

from trident_app.shell.screens import LockScreen
from trident_app.transfer.watching import Watcher
from trident_app.ui.dialog import Dialog
from trident_app.ui.tasks import TaskDialog, run_task
from trident_core.domain.errors import PassphraseError, TridentError
from trident_core.project.store import Project
from trident_core.review.session import Step

if TYPE_CHECKING:
    from trident_app.shell.window import MainWindow


@dataclass(frozen=True)
class Locked:
    path: Path
    reviewer: str
    key: int | None
    unsaved: list[Step]


class Locker:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self.locked: Locked | None = None
        self.screen = LockScreen()
        self.watcher = Watcher(self.screen)
        self.watcher.looked.connect(lambda: self.screen.count(self.watcher.watch))
        self.screen.unlock_asked.connect(self._unlock)

    def lock(self) -> None:
        """Closes the file and forgets the passphrase."""
        window = self._window
        if workspace := window.workspace:
            workspace.settle()
            session, project = workspace.session, workspace.session.project
            self.locked = Locked(
                project.path, session.reviewer, workspace.review.key, session.unsaved
            )
            names = [] if project.settings.assignee else session.shift.colleagues
            encrypted = project.encrypted
            self.watcher.follow(workspace.watcher.watch)
            window.show_instead(self.screen)
            window.blanker.restore()
            self.screen.present(project.path.stem, encrypted, names, session.reviewer)

    def forget(self) -> None:
        self.locked = None
        self.watcher.follow(None)

    def went_idle(self) -> None:
        window = self._window
        if not window.workspace:
            return
        dialogs = [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]
        if not dialogs:
            self.lock()
            return
        window.blanker.blank()
        # Work under way is left to end. The first check after it locks.
        if not any(isinstance(dialog, TaskDialog) for dialog in dialogs):
            for dialog in reversed(dialogs):
                dialog.set_aside() if isinstance(dialog, Dialog) else dialog.reject()
            QTimer.singleShot(50, window, self.went_idle)

    def _unlock(self, passphrase: str, name: str) -> None:
        window, watch = self._window, self.watcher.watch
        if not (locked := self.locked):
            return
        try:
            project = run_task(window, "Unlocking", lambda _: Project(locked.path, passphrase))
            self.forget()
            window.show_project((project, name))
        except TridentError as error:
            self.locked = locked
            self.watcher.follow(watch)
            window.show_instead(self.screen)
            wrong = isinstance(error, PassphraseError)
            self.screen.say("The passphrase is wrong." if wrong else str(error))
        if workspace := window.workspace:
            session = workspace.session
            workspace.watcher.follow(watch)
            workspace.watcher.look()
            session.unsaved.extend(locked.unsaved)
            session.save()
            # Someone else starts at the top of the inbox.
            if locked.key is not None and session.reviewer == locked.reviewer:
                workspace.open_in_review(locked.key)
