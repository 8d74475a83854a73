"""Looks at the watched folder every few seconds, imports what is ready, and shows what is not."""

from collections.abc import Sized
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from trident_app.shell.session import WindowSession
from trident_app.transfer.problems import without_flags
from trident_app.ui.controls import Field, button, label, row
from trident_app.ui.dialog import Dialog, ask, choose_folder
from trident_app.ui.notices import DISMISS, Notices
from trident_app.ui.tasks import Background
from trident_app.ui.wording import one_line
from trident_core.domain.errors import InputError
from trident_core.project import audit
from trident_core.review.watching import Arrival, FolderWatch

LOOK_EVERY_MS = 2_000


def _and_others(files: Sized) -> str:
    return f" Other such files: {len(files) - 1:,}." if len(files) > 1 else ""


class Watcher(QObject):
    """On its own it only looks, as it does for the lock screen."""

    looked = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.watch: FolderWatch | None = None
        self._worker = Background(self)
        self._worker.finished.connect(self._finished)
        self._timer = QTimer(self, interval=LOOK_EVERY_MS)
        self._timer.timeout.connect(self.look)

    def follow(self, watch: FolderWatch | None) -> None:
        self.settle()
        self.watch = watch
        self._timer.start() if watch else self._timer.stop()
        self.looked.emit()

    def look(self) -> None:
        if self.watch and not self._worker.busy:
            self._worker.request(self.watch.look)

    def settle(self) -> None:
        self._worker.abandon()

    def _finished(self) -> None:
        self.looked.emit()


class ImportingWatcher(Watcher):
    open_asked = Signal(object)  # an Arrival that needs a person's choices

    def __init__(self, session: WindowSession, notices: Notices) -> None:
        super().__init__(notices)
        self._session, self._notices = session, notices
        self._importing, self._posts_may_be_new = ExitStack(), False
        self._worker.failed.connect(self._failed)
        self.looked.connect(self._show)
        self.follow_settings()

    def follow_settings(self) -> None:
        folder = self._session.project.settings.watched_folder
        self.follow(FolderWatch(Path(folder)) if folder else None)

    def settle(self) -> None:
        super().settle()
        self._importing.close()
        if self.watch:
            self.watch.save_shortfalls(self._session.project)

    def catch_up(self) -> None:
        """Lets an import end, so that the session knows of every post in the project."""
        if self._posts_may_be_new:
            self.settle()
            self._posts_may_be_new = False
            self._session.take_new_posts()

    def mark_done(self, arrival: Arrival) -> None:
        if self.watch:
            self.watch.mark_done(self._session.project, arrival)
            self._show()

    def _finished(self) -> None:
        self._importing.close()
        session, watch = self._session, self.watch
        # A dialog may be about to rewrite the project, or hold keys of the present index.
        if watch and not session.scoring.suspended and not QApplication.activeModalWidget():
            self.catch_up()
            if ready := watch.ready(session.project):
                self._posts_may_be_new = True
                self._importing.enter_context(session.scoring.suspending())
                self._worker.request(
                    partial(watch.take, session.project, ready[0], session.reviewer)
                )
        super()._finished()

    def _failed(self, message: str) -> None:
        self._importing.close()
        self._notices.post("watch", f"The watched folder: {message}", sticky=True)

    def _show(self) -> None:
        watch = self.watch
        if watch and (shortfalls := watch.shortfalls(self._session.project)):
            digest, text = next(iter(shortfalls.items()))
            self._notices.post(
                "unread",
                one_line(without_flags(text), 500) + _and_others(shortfalls),
                {DISMISS: partial(self._dismiss, watch, digest)},
            )
        else:
            self._notices.clear("unread")
        if watch and watch.folder_fault:
            self._notices.post(
                "watch", f"{watch.folder_fault} No new posts are coming in.", sticky=True
            )
        elif watch and (faults := watch.faults):
            arrival, why = next(iter(faults.items()))
            text = f"A watched file needs you. {one_line(without_flags(why), 300)}"
            choices = {
                "Open it…": partial(self.open_asked.emit, arrival),
                "Leave it out…": partial(self._leave_out, watch, arrival),
            }
            self._notices.post("watch", text + _and_others(faults), choices, sticky=True)
        else:
            self._notices.clear("watch")

    def _dismiss(self, watch: FolderWatch, digest: str) -> None:
        self.settle()
        watch.dismiss(self._session.project, digest)
        self._show()

    def _leave_out(self, watch: FolderWatch, arrival: Arrival) -> None:
        warning = (
            "Nobody will see what has not come in from it. It is tried again only if it changes."
        )
        if ask(
            self._notices, f"Leave out {one_line(arrival.path.name, 60)}?", warning, "Leave it out"
        ):
            self.settle()
            watch.leave_out(self._session.project, arrival, self._session.reviewer)
            self._show()


class WatchDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent, "Watch a folder", "Save", width=600)
        self._session = session
        self.folder = Field("Folder", "None", session.project.settings.watched_folder)
        self.folder.setClearButtonEnabled(True)
        self.add(
            "Each file that is in this folder, or that appears there, is imported once, with the "
            "columns that you last chose for its kind of file. An edited post comes in as a new "
            "version. To stop watching, clear the name."
        )
        self.add_form({"Folder": row(self.folder, button("Choose…", self._choose))})
        self.add(
            label(
                "Files are read only while the project is open and unlocked. They are left as "
                "they are, and are not encrypted.",
                "muted",
                wrap=True,
            )
        )
        self.attempt = self._save

    def _choose(self) -> None:
        if folder := choose_folder(self, "A folder to watch"):
            self.folder.setText(str(folder))

    def _save(self) -> None:
        typed = self.folder.text().strip()
        if typed and not Path(typed).expanduser().is_dir():
            raise InputError("There is no such folder.")
        project = self._session.project
        project.change_settings(watched_folder=typed and str(Path(typed).expanduser().resolve()))
        audit.log(
            project,
            self._session.reviewer,
            "settings",
            f"watched folder {'on' if typed else 'off'}",
        )
