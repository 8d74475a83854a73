"""The main window: menus, and the life of a project from opening to locking and closing."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from trident_app import TITLE
from trident_app.review.tab import ReviewTab
from trident_app.review.wellbeing import Sitting
from trident_app.shell import help as help_dialogs
from trident_app.shell.commands import BLANK, Command, Scope, commands_of
from trident_app.shell.held_keys import HeldKeys
from trident_app.shell.intake import Intake
from trident_app.shell.locking import Locker
from trident_app.shell.menus import build_menus
from trident_app.shell.opening import Opened, Opener, demo_path
from trident_app.shell.preferences import Preferences
from trident_app.shell.project_commands import ProjectCommands
from trident_app.shell.screen_guard import Blanker, IdleWatch
from trident_app.shell.screens import WelcomeScreen, app_icon
from trident_app.shell.session import WindowSession
from trident_app.shell.settings import SettingsDialog
from trident_app.shell.workspace import Workspace
from trident_app.ui import theme
from trident_app.ui.dialog import ask, saying_faults
from trident_core.domain.errors import CancelledError, TridentError
from trident_core.inference.bundle import open_bundle
from trident_core.project.settings import Use

T = TypeVar("T")


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.workspace: Workspace | None = None
        self._project_commands: ProjectCommands | None = None
        self._held_keys = HeldKeys(self)
        self.opener = Opener(self, preferences)
        self.intake: Intake = Intake(self)
        self.locker: Locker = Locker(self)
        self.sitting, self.idle_watch = Sitting(preferences, self), IdleWatch(preferences, self)
        self.blanker: Blanker = Blanker(self)
        self.welcome, self.lock_screen = WelcomeScreen(), self.locker.screen
        self._screens = QStackedWidget()
        self._screens.addWidget(self.welcome)
        self._screens.addWidget(self.lock_screen)
        self.setCentralWidget(self._screens)
        self.setWindowIcon(app_icon())
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 900)))

        self.commands = build_menus(self, self.run)
        self.welcome.command_asked.connect(self.run)
        self.welcome.open_asked.connect(self.open_path)
        self.lock_screen.close_asked.connect(self.close_project)
        self.idle_watch.idle.connect(self.locker.went_idle)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()
        self._show_welcome()

    def run(self, command: Command) -> None:
        if self._held_keys.repeating and not command.repeats:
            return
        if self.workspace:
            self.workspace.review.save_note()
        with saying_faults(self):
            command.run(self)
        if command.checked:
            self._enable_commands()

    def on_project(self, handler: Callable[[ProjectCommands], T]) -> T | None:
        if not self.workspace or not self._project_commands:
            return None
        self.workspace.watcher.catch_up()
        return handler(self._project_commands)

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
        in_use = self.workspace.session.bundle if self.workspace else None
        help_dialogs.show_card(self, in_use or open_bundle(self.preferences.model))

    def show_about(self) -> None:
        help_dialogs.show_about(self)

    def restore_backup(self) -> None:
        self.show_project(self.opener.backup())

    def _enable_commands(self) -> None:
        space, scopes = self.workspace, {Scope.ALWAYS}
        scopes |= set() if self.locker.locked else {Scope.UNLOCKED}
        scopes |= space.scopes if space else set()
        served = {use for use in Use if not space or space.serves(use)}
        for command in commands_of():
            action = self.commands[command.name]
            action.setVisible(command.serves in served)
            action.setEnabled(command.scope in scopes and not (command.sighted and self.is_blind))
            if command.checked:
                action.setChecked(command.checked(self))
        self.commands[BLANK.name].setEnabled(self.preferences.blank_key)

    def _show_title(self, urgent: int = 0) -> None:
        """The desktop shows it and may keep it, so it never holds a post's words or author."""
        if self.workspace:
            count = f"({urgent:,} urgent) " if urgent else ""
            self.setWindowTitle(f"{count}{self.workspace.session.project.path.stem} – {TITLE}")

    def open_path(self, path: Path) -> None:
        with saying_faults(self):
            self.intake.open(path)

    def open_demo(self, afresh: bool = False) -> None:
        if self.close_project():
            self.show_project(self.opener.demo(afresh))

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
        workspace.urgent_counted.connect(self._show_title)
        self._screens.addWidget(workspace)
        self._screens.setCurrentWidget(workspace)
        workspace.review.focus_queue()
        session.remember_reviewer()
        self._show_title()
        self._enable_commands()
        with suppress(TridentError, OSError):  # a list of recent files is no reason to stop
            if project.path != demo_path().resolve():
                self.preferences.remember(project.path)
                self.preferences.save()

    def show_instead(self, screen: QWidget) -> None:
        """Closes the project's file, if one is open."""
        if workspace := self.workspace:
            workspace.settle()
            workspace.watcher.follow(None)
            workspace.alerts.stop()
            self.workspace = self._project_commands = None
            self._screens.removeWidget(workspace)
            workspace.hide()
            workspace.deleteLater()
            workspace.session.close()
        self._screens.setCurrentWidget(screen)
        self._enable_commands()

    def _show_welcome(self) -> None:
        self.welcome.set_recent(self.preferences.recent)
        self.show_instead(self.welcome)
        self.welcome.open_button.setFocus()
        self.setWindowTitle(TITLE)

    def close_project(self) -> bool:
        """False if the reviewer would rather keep edits that could not be saved."""
        if self.workspace:
            self.workspace.settle()
        unsaved = (self.workspace and not self.workspace.session.save()) or (
            self.locker.locked and self.locker.locked.unsaved
        )
        warning = (
            "Some edits could not be saved. Go back, make room on the disk and try again, or "
            "close and lose them."
        )
        if unsaved and not ask(
            self, "Lose unsaved edits?", warning, "Close and lose them", "Go back"
        ):
            return False
        self.locker.forget()
        self._show_welcome()
        return True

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
