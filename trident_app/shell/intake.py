"""Files and pasted text on their way in: to the open project, the last one, or a new one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trident_app.shell.opening import OPENABLE_FILES
from trident_app.transfer.paste import PasteDialog
from trident_app.ui.dialog import ask_which, choose_file, choose_folder
from trident_app.ui.form import Content
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.exchange.inputs import Input
from trident_core.project.unfinished import Form

if TYPE_CHECKING:
    from trident_app.shell.session import WindowSession
    from trident_app.shell.window import MainWindow

_ADD, _NEW = "Add to it", "New project"


class Intake:
    def __init__(self, window: MainWindow) -> None:
        self._window = window

    @property
    def _session(self) -> WindowSession | None:
        """Real posts never go into the demo, which is not encrypted."""
        workspace = self._window.workspace
        return workspace.session if workspace and workspace.session.project.encrypted else None

    def open(self, path: Path) -> None:
        workspace = self._window.workspace
        if path.suffix.lower() != PROJECT_EXTENSION:
            self._import(Input.of_file(path), path)
        elif not workspace or workspace.session.project.path != path.resolve():
            self._open_project(path)

    def choose_and_open(self) -> None:
        if path := choose_file(self._window, "Open posts or a project", OPENABLE_FILES):
            self.open(path)

    def open_folder(self) -> None:
        if folder := choose_folder(self._window, "A folder of text files"):
            self.open(folder)

    def paste(self) -> None:
        session = self._session

        def keep(content: Content) -> None:
            if session:
                session.keep_unfinished(Form.PASTE, None, content)

        dialog = PasteDialog(self._window, session.unfinished(Form.PASTE) if session else {}, keep)
        if dialog.run():
            posts = dialog.posts()
            dialog.keep_now()  # until they are in a project
            self._import(posts, None, partial(keep, {}))

    def _open_project(self, path: Path) -> None:
        window = self._window
        window.show_project(opened := window.opener.project(path))
        if opened and window.workspace and opened[0].settings.assignee:
            news = f"This packet is for {opened[1]}, and all work in it takes that name."
            window.workspace.notices.post("done", f"{news} Close it to send it back.")

    def _likeliest_project(self) -> Path | None:
        if session := self._session:
            return None if session.blind else session.project.path
        return next((path for path in self._window.preferences.recent if path.is_file()), None)

    def _import(
        self, given: Input, path: Path | None, imported: Callable[[], None] = lambda: None
    ) -> None:
        window, choice = self._window, _NEW
        if likeliest := self._likeliest_project():
            why = "In a new project, these posts would know nothing of the people followed there."
            choice = (
                ask_which(window, f"Add {given.name} to {likeliest.stem}?", why, _ADD, _NEW) or ""
            )
        if choice == _ADD and likeliest:
            self.open(likeliest)
            if self._session and window.on_project(
                lambda project: project.import_posts(given, path)
            ):
                imported()
        elif choice == _NEW and (result := window.opener.posts(given, path)):
            imported()
            window.show_project(result[0])
            if window.workspace:
                window.workspace.notices.post("done", str(result[1]))
        if window.workspace:
            window.workspace.focus_tab()
