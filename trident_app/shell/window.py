"""The main window: menus, and the life of a project from opening to locking and closing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget

from trident_app import TITLE
from trident_app.review.tab import ReviewTab
from trident_app.review.wellbeing import Sitting
from trident_app.shell import help as help_dialogs
from trident_app.shell.commands import BLANK, Command, Scope, Tab, commands_of
from trident_app.shell.held_keys import HeldKeys
from trident_app.shell.menus import build_menus
from trident_app.shell.opening import OPENABLE_FILES, Opened, Opener, demo_path
from trident_app.shell.preferences import Preferences
from trident_app.shell.project_commands import ProjectCommands
from trident_app.shell.screen_guard import Blanker, IdleWatch
from trident_app.shell.screens import LockScreen, WelcomeScreen, app_icon
from trident_app.shell.session import WindowSession
from trident_app.shell.settings import SettingsDialog
from trident_app.shell.workspace import Workspace
from trident_app.transfer.paste import PasteDialog
from trident_app.ui import theme
from trident_app.ui.dialog import Dialog, ask, choose_file, choose_folder, inform
from trident_app.ui.form import Content
from trident_app.ui.tasks import TaskDialog, run_task
from trident_core.domain.errors import CancelledError, PassphraseError, TridentError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import open_bundle
from trident_core.project.store import Project
from trident_core.project.unfinished import Form
from trident_core.review.session import Step


@dataclass(frozen=True)
class _Locked:
    path: Path
    reviewer: str
    key: int | None
    unsaved: list[Step]


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.workspace: Workspace | None = None
        self._project_commands: ProjectCommands | None = None
        self._locked: _Locked | None = None
        self._held_keys = HeldKeys(self)
        self._opener = Opener(self, preferences)
        self.sitting, self.idle_watch = Sitting(preferences, self), IdleWatch(preferences, self)
        self.blanker: Blanker = Blanker(self)
        self.welcome, self.lock_screen = WelcomeScreen(), LockScreen()
        self._screens = QStackedWidget()
        self._screens.addWidget(self.welcome)
        self._screens.addWidget(self.lock_screen)
        self.setCentralWidget(self._screens)
        self.setWindowIcon(app_icon())
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 900)))

        self.commands = build_menus(self, self.run)
        self.welcome.command_asked.connect(self.run)
        self.welcome.open_asked.connect(self.open_path)
        self.lock_screen.unlock_asked.connect(self._unlock)
        self.lock_screen.close_asked.connect(self.close_project)
        self.idle_watch.idle.connect(self._went_idle)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()
        self._show_welcome()

    def run(self, command: Command) -> None:
        if self._held_keys.repeating and not command.repeats:
            return
        if self.workspace:
            self.workspace.review.save_note()
        self._reporting(partial(command.run, self))
        if command.checked:
            self._enable_commands()

    def on_project(self, handler: Callable[[ProjectCommands], object]) -> None:
        if self._project_commands:
            handler(self._project_commands)

    def on_review(self, handler: Callable[[ReviewTab], object]) -> None:
        if self.workspace:
            handler(self.workspace.review)

    @property
    def is_blind(self) -> bool:
        return self.workspace is not None and self.workspace.session.blind

    @property
    def scoring_held(self) -> bool:
        return self.workspace is not None and self.workspace.session.scoring.held

    def show_keys(self) -> None:
        help_dialogs.show_keys(self)

    def show_card(self) -> None:
        help_dialogs.show_card(self, open_bundle(self.preferences.model))

    def show_about(self) -> None:
        help_dialogs.show_about(self)

    def restore_backup(self) -> None:
        self.show_project(self._opener.backup())

    def _reporting(self, work: Callable[[], object]) -> None:
        try:
            work()
        except CancelledError:
            pass
        except TridentError as error:
            inform(self, "That did not work", str(error))

    def _enable_commands(self) -> None:
        allowed = {
            Scope.ALWAYS: True,
            Scope.UNLOCKED: self._locked is None,
            Scope.PROJECT: self.workspace is not None,
            Scope.REVIEW_TAB: self.workspace is not None and self.workspace.tab is Tab.REVIEW,
        }
        for command in commands_of():
            action = self.commands[command.name]
            action.setEnabled(allowed[command.scope] and not (command.sighted and self.is_blind))
            if command.checked:
                action.setChecked(command.checked(self))
        self.commands[BLANK.name].setEnabled(self.preferences.blank_key)

    def open_path(self, path: Path) -> None:
        """A project is opened. Posts join the open project, or start a new one."""
        if path.suffix.lower() != PROJECT_EXTENSION:
            self._reporting(partial(self._import, Input.of_file(path), path))
        elif not self.workspace or self.workspace.session.project.path != path.resolve():
            self._reporting(partial(self._open_project, path))

    def _open_project(self, path: Path) -> None:
        self.show_project(opened := self._opener.project(path))
        if opened and self.workspace and self.workspace.session.project.settings.assignee:
            news = f"This packet is for {self.workspace.session.reviewer}, and all work in it "
            self.workspace.notices.post("done", news + "takes that name. Close it to send it back.")

    def choose_and_open(self) -> None:
        if path := choose_file(self, "Open posts or a project", OPENABLE_FILES):
            self.open_path(path)

    def open_folder(self) -> None:
        if folder := choose_folder(self, "A folder of text files"):
            self.open_path(folder)

    def paste(self) -> None:
        session = self.workspace.session if self.workspace else None
        # Real posts never go into the demo, which is not encrypted.
        session = session if session and session.project.encrypted else None

        def keep(content: Content) -> None:
            if session:
                session.keep_unfinished(Form.PASTE, None, content)

        dialog = PasteDialog(self, session.unfinished(Form.PASTE) if session else {}, keep)
        if dialog.run():
            posts = dialog.posts()
            dialog.keep_now()  # until they are in a project
            self._import(posts, None, partial(keep, {}))

    def _import(
        self, given: Input, path: Path | None, imported: Callable[[], None] = lambda: None
    ) -> None:
        session = self.workspace.session if self.workspace else None
        if session and self._project_commands and session.project.encrypted and not session.blind:
            question = f"Add {given.name} to {session.project.path.stem}, or start a new project?"
            if ask(self, "Add to this project?", question, "Add", "New project", harmless=True):
                if self._project_commands.import_posts(given, path):
                    imported()
                return
        if result := self._opener.posts(given, path):
            imported()
            self.show_project(result[0])
            if self.workspace:
                self.workspace.notices.post("done", str(result[1]))
        if self.workspace:
            self.workspace.focus_tab()

    def open_demo(self, afresh: bool = False) -> None:
        if self.close_project():
            self.show_project(self._opener.demo(afresh))

    def reset_demo(self) -> None:
        if ask(
            self,
            "Start the demo afresh?",
            "Your reviews of the demo's posts will be gone.",
            "Start afresh",
        ):
            self.open_demo(afresh=True)

    def show_project(self, opened: Opened | None) -> None:
        if opened is None:
            return
        project, reviewer = opened
        try:
            if not self.close_project():
                raise CancelledError
            session = WindowSession(project, self.preferences, reviewer)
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
        workspace.review.focus_queue()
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
        unsaved = (self.workspace and not self.workspace.session.save()) or (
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
                project.path, session.reviewer, workspace.review.key, session.unsaved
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
                dialog.set_aside() if isinstance(dialog, Dialog) else dialog.reject()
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
            workspace.session.unsaved.extend(locked.unsaved)
            workspace.session.save()
            if locked.key is not None:
                workspace.open_in_review(locked.key)

    def edit_preferences(self) -> None:
        before = self.preferences.model, self.preferences.router
        if not SettingsDialog(self, self.preferences).run():
            return
        self._apply_theme()
        self._enable_commands()
        if self.workspace and before != (self.preferences.model, self.preferences.router):
            self.workspace.session.use_preferred_model()
        elif self.workspace:
            self.workspace.review.queue.apply()

    def rest(self) -> None:
        self.sitting.start_afresh()
        self.blanker.blank("Take your time. Your work is saved. Press any key to go on.")

    def _apply_theme(self) -> None:
        theme.apply_theme(self.preferences.theme)

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._held_keys)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_project())
