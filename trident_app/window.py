"""The main window: menus, and the life of a project from opening to locking and closing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget

from trident_app import TITLE, theme
from trident_app.commands import Scope
from trident_app.dialogs import help as help_dialogs
from trident_app.dialogs.base import ask, choose_file, choose_folder, tell
from trident_app.dialogs.paste import PasteDialog
from trident_app.dialogs.settings import SettingsDialog
from trident_app.menus import build_menus, enable_only
from trident_app.opening import OPENABLE_FILES, Opened, Opener, demo_path
from trident_app.preferences import Preferences
from trident_app.project_commands import ProjectCommands
from trident_app.screen_guard import Blanker, IdleWatch
from trident_app.session import Session
from trident_app.tasks import TaskDialog, run_task
from trident_app.views.screens import LockScreen, WelcomeScreen, app_icon
from trident_app.views.workspace import Workspace
from trident_app.wellbeing import Sitting
from trident_core.domain.errors import CancelledError, PassphraseError, TridentError
from trident_core.domain.posts import Annotation
from trident_core.exchange.reading import Source
from trident_core.inference.bundle import open_bundle
from trident_core.project.database import EXTENSION
from trident_core.project.packets import ASSIGNEE
from trident_core.project.store import Project


@dataclass(frozen=True)
class _Locked:
    path: Path
    reviewer: str
    key: int | None
    unsaved: dict[int, Annotation]


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.workspace: Workspace | None = None
        self._project_commands: ProjectCommands | None = None
        self._locked: _Locked | None = None
        self._opener = Opener(self, preferences)
        self.sitting, self.idle_watch = Sitting(preferences, self), IdleWatch(preferences, self)
        self.blanker = Blanker(self)
        self.welcome, self.lock_screen = WelcomeScreen(), LockScreen()
        self._screens = QStackedWidget()
        self._screens.addWidget(self.welcome)
        self._screens.addWidget(self.lock_screen)
        self.setCentralWidget(self._screens)
        self.setWindowIcon(app_icon())
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 900)))

        self._own: dict[str, Callable[[], object]] = {
            "open": self._choose_and_open,
            "open_folder": self._open_folder,
            "paste": self._paste,
            "demo": self._open_demo,
            "reset_demo": self._reset_demo,
            "restore": lambda: self.show_project(self._opener.backup()),
            "close": self.close_project,
            "quit": self.close,
            "lock": self.lock,
            "settings": self._settings,
            "blank": self.blanker.blank,
            "rest": self._rest,
            "keys": partial(help_dialogs.show_keys, self),
            "card": lambda: help_dialogs.show_card(self, open_bundle(preferences.model)),
            "about": partial(help_dialogs.show_about, self),
        }
        self.commands = build_menus(self, self.run)
        self.welcome.command_asked.connect(self.run)
        self.welcome.open_asked.connect(self.open_path)
        self.lock_screen.unlock_asked.connect(self._unlock)
        self.lock_screen.close_asked.connect(self.close_project)
        self.idle_watch.idle.connect(self._went_idle)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()
        self._show_welcome()

    def run(self, name: str) -> None:
        workspace = self.workspace
        if workspace:
            workspace.review.post.save_note()
        if name in self._own:
            self._reporting(self._own[name])
        elif workspace and name.startswith("tab_"):
            workspace.tabs.setCurrentIndex(int(name[-1]))
        elif workspace and workspace.review.handles(name):
            self._reporting(partial(workspace.review.run, name))
        elif workspace:
            self._reporting(getattr(self._project_commands, name))
            self._enable_commands()

    def _reporting(self, work: Callable[[], object]) -> None:
        try:
            work()
        except CancelledError:
            pass
        except TridentError as error:
            tell(self, "That did not work", str(error))

    def _enable_commands(self) -> None:
        workspace = self.workspace
        blind = workspace is not None and workspace.session.blind
        reviewing = workspace is not None and workspace.tabs.currentIndex() == 0
        allowed: dict[Scope, bool] = {
            "always": self._locked is None,
            "project": workspace is not None,
            "sighted": workspace is not None and not blind,
            "review": reviewing,
            "sighted review": reviewing and not blind,
        }
        enable_only(self.commands, [scope for scope, on in allowed.items() if on])
        self.commands["blank"].setEnabled(self.preferences.blank_key)
        self.commands["blind"].setChecked(blind)
        self.commands["pause"].setChecked(workspace is not None and workspace.session.scoring_held)

    def open_path(self, path: Path) -> None:
        """A project is opened. Posts join the open project, or start a new one."""
        if path.suffix.lower() != EXTENSION:
            self._reporting(partial(self._import, Source.of_file(path), path))
        elif not self.workspace or self.workspace.session.project.path != path.resolve():
            self._reporting(partial(self._open_project, path))

    def _open_project(self, path: Path) -> None:
        self.show_project(opened := self._opener.project(path))
        if opened and self.workspace and self.workspace.session.project.setting(ASSIGNEE):
            news = f"This packet is for {self.workspace.session.reviewer}, and all work in it "
            self.workspace.notices.post("done", news + "takes that name. Close it to send it back.")

    def _choose_and_open(self) -> None:
        if path := choose_file(self, "Open posts or a project", OPENABLE_FILES):
            self.open_path(path)

    def _open_folder(self) -> None:
        if folder := choose_folder(self, "A folder of text files"):
            self.open_path(folder)

    def _paste(self) -> None:
        dialog = PasteDialog(self)
        if dialog.run():
            self._import(dialog.source(), None)

    def _import(self, source: Source, path: Path | None) -> None:
        session = self.workspace.session if self.workspace else None
        # Real posts never go into the demo, which is not encrypted.
        if session and self._project_commands and session.project.encrypted and not session.blind:
            question = f"Add {source.name} to {session.project.path.stem}, or start a new project?"
            if ask(self, "Add to this project?", question, "Add", "New project"):
                self._project_commands.import_source(source, path)
                return
        if result := self._opener.posts(source, path):
            self.show_project(result[0])
            if self.workspace:
                self.workspace.notices.post("done", str(result[1]))

    def _open_demo(self, afresh: bool = False) -> None:
        if self.close_project():
            self.show_project(self._opener.demo(afresh))

    def _reset_demo(self) -> None:
        if ask(
            self,
            "Start the demo afresh?",
            "Your reviews of the demo's posts will be gone.",
            "Start afresh",
        ):
            self._open_demo(afresh=True)

    def show_project(self, opened: Opened | None) -> None:
        if opened is None:
            return
        project, reviewer = opened
        try:
            if not self.close_project():
                raise CancelledError
            session = Session(project, self.preferences, reviewer)
        except TridentError:
            project.close()
            raise
        self.sitting.start_afresh()
        self.workspace = workspace = Workspace(session, self.sitting)
        self._project_commands = ProjectCommands(workspace)
        workspace.command_asked.connect(self.run)
        workspace.scope_changed.connect(self._enable_commands)
        self._screens.addWidget(workspace)
        self._screens.setCurrentWidget(workspace)
        workspace.review.queue.list.setFocus()
        self.setWindowTitle(f"{project.path.stem} – {TITLE}")
        self._enable_commands()
        with suppress(TridentError, OSError):  # a list of recent files is no reason to stop
            if project.path != demo_path().resolve():
                self.preferences.remember(project.path)
                self.preferences.save()

    def _drop_workspace(self) -> None:
        if workspace := self.workspace:
            workspace.settle()
            self.workspace = self._project_commands = None
            self._screens.removeWidget(workspace)
            workspace.hide()
            workspace.deleteLater()
            workspace.session.close()
            workspace.session.deleteLater()

    def _show_welcome(self) -> None:
        self.welcome.set_recent(self.preferences.recent)
        self._screens.setCurrentWidget(self.welcome)
        self.welcome.open_button.setFocus()
        self.setWindowTitle(TITLE)
        self._enable_commands()

    def close_project(self) -> bool:
        """False if the reviewer would rather keep edits that could not be saved."""
        if self.workspace:
            self.workspace.settle()
        unsaved = (self.workspace and not self.workspace.editing.retry()) or (
            self._locked and self._locked.unsaved
        )
        warning = (
            "Some edits could not be saved. Go back, make room on the disk and try again, or "
            "close and lose them."
        )
        if unsaved and not ask(
            self, "Lose unsaved edits?", warning, "Close and lose them", "Go back"
        ):
            return False
        self._drop_workspace()
        self._locked = None
        self._show_welcome()
        return True

    def lock(self) -> None:
        """Closes the file and forgets the passphrase."""
        if workspace := self.workspace:
            workspace.settle()
            session = workspace.session
            project, encrypted = session.project, session.project.encrypted
            self._locked = _Locked(
                project.path, session.reviewer, workspace.review.post.key, session.unsaved
            )
            self._drop_workspace()
            self.blanker.restore()
            self._screens.setCurrentWidget(self.lock_screen)
            self.lock_screen.present(project.path.stem, encrypted)
            self._enable_commands()

    def _went_idle(self) -> None:
        if not self.workspace:
            return
        dialogs = [dialog for dialog in self.findChildren(QDialog) if dialog.isVisible()]
        if not dialogs:
            self.lock()
            return
        self.blanker.blank()
        # Work under way is left to end. The first check after it locks.
        if not any(isinstance(dialog, TaskDialog) for dialog in dialogs):
            for dialog in reversed(dialogs):
                dialog.reject()
            QTimer.singleShot(50, self, self._went_idle)

    def _unlock(self, passphrase: str) -> None:
        if not (locked := self._locked):
            return
        try:
            project = run_task(self, "Unlocking", lambda _: Project(locked.path, passphrase))
            self._locked = None
            self.show_project((project, locked.reviewer))
        except TridentError as error:
            self._locked = locked
            self._screens.setCurrentWidget(self.lock_screen)
            wrong = isinstance(error, PassphraseError)
            self.lock_screen.say("The passphrase is wrong." if wrong else str(error))
        if workspace := self.workspace:
            workspace.session.unsaved.update(locked.unsaved)
            workspace.editing.retry()
            if locked.key is not None:
                workspace.open_in_review(locked.key)

    def _settings(self) -> None:
        before = self.preferences.model, self.preferences.router
        if not SettingsDialog(self, self.preferences).run():
            return
        self._apply_theme()
        self._enable_commands()
        if self.workspace and before != (self.preferences.model, self.preferences.router):
            self.workspace.session.reload()
        elif self.workspace:
            self.workspace.review.queue.apply()

    def _rest(self) -> None:
        self.sitting.start_afresh()
        self.blanker.blank("Take your time. Your work is saved. Press any key to go on.")

    def _apply_theme(self) -> None:
        theme.apply_theme(self.preferences.theme)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_project())
