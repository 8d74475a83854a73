"""The ways into a project: a file of posts, a project file, a backup and the demo."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QWidget

from trident_app.shell.preferences import Preferences, data_folder
from trident_app.transfer.importing import ImportDialog
from trident_app.ui.dialog import choose_file, choose_target
from trident_app.ui.names import ask_who
from trident_app.ui.passphrases import PROJECT_FILES, NewProjectDialog, UnlockDialog
from trident_app.ui.tasks import run_task
from trident_core.domain.errors import CancelledError, InputError, ProjectError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.exchange.formats import workbook
from trident_core.exchange.formats.registry import EXTENSIONS, reader_for
from trident_core.exchange.inputs import Input
from trident_core.project.backups import restore_backup
from trident_core.project.demo import DEMO_REVIEWER, build_demo
from trident_core.project.importing import ImportReport, import_posts
from trident_core.project.settings import Use
from trident_core.project.storage.database import is_encrypted
from trident_core.project.store import Project
from trident_core.review.remembering import remember_choices

_PATTERNS = " ".join(f"*.{extension}" for extension in EXTENSIONS)
POST_FILES = f"Posts ({_PATTERNS});;All files (*)"
OPENABLE_FILES = f"Posts and projects (*{PROJECT_EXTENSION} {_PATTERNS});;All files (*)"
Opened = tuple[Project, str]  # and the reviewer's name


def demo_path() -> Path:
    return data_folder() / f"Demo{PROJECT_EXTENSION}"


def sheets_of(path: Path | None) -> list[str]:
    try:
        is_book = path is not None and reader_for(path, None) is workbook.read
        return workbook.sheet_names(path) if path and is_book else []
    except (InputError, OSError):
        return []  # the preview reports the fault


def run_import(
    parent: QWidget, opened: Opened, given: Input, rater: str | None, skip: bool
) -> ImportReport:
    project, by = opened
    report = run_task(
        parent,
        "Importing",
        lambda progress: import_posts(
            project, given, by, rater=rater, skip_bad_rows=skip, progress=progress
        ),
        cancellable=True,
    )
    with suppress(ProjectError):  # the posts are in, which is what matters
        remember_choices(project, given, report.account)
    return report


class Opener:
    """Each method gives None if the user turns back."""

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        self._window, self._preferences = window, preferences

    def project(self, path: Path) -> Opened | None:
        if not is_encrypted(path):
            project = run_task(self._window, "Opening", lambda _: Project(path, None))
            return project, project.settings.assignee or self._preferences.name or DEMO_REVIEWER
        return self._unlock(f"Open {path.stem}", lambda passphrase: Project(path, passphrase))

    def _unlock(self, title: str, unlock: Callable[[str], Project]) -> Opened | None:
        """The passphrase comes first, since the list of names is inside the project."""
        opened: list[Project] = []

        def attempt(passphrase: str) -> None:
            opened.append(run_task(self._window, "Opening", lambda _: unlock(passphrase)))

        if not UnlockDialog(self._window, title, attempt).run():
            return None
        project = opened[0]
        if project.settings.assignee:
            return project, project.settings.assignee
        if name := ask_who(self._window, project.reviewers(), self._preferences.name):
            return project, name
        project.close()
        return None

    def demo(self, afresh: bool = False) -> Opened:
        path = demo_path()
        if afresh or not path.exists():
            run_task(
                self._window,
                "Scoring the demo's posts",
                lambda progress: build_demo(path, progress),
            )
        return Project(path, None), DEMO_REVIEWER

    def backup(self) -> Opened | None:
        backup = choose_file(self._window, "A backup to restore", PROJECT_FILES)
        target = backup and choose_target(
            self._window,
            "Restore as a new project",
            Path.home() / f"Restored{PROJECT_EXTENSION}",
            PROJECT_FILES,
        )
        if not backup or not target:
            return None

        def restore(passphrase: str) -> Project:
            restore_backup(backup, target, passphrase, self._preferences.name)
            return Project(target, passphrase)

        return self._unlock(f"Restore {backup.stem}", restore)

    def posts(self, given: Input, path: Path | None) -> tuple[Opened, ImportReport] | None:
        """Makes a project for the posts, and removes it again if none is imported."""
        made: list[Opened] = []

        def create(target: Path, passphrase: str, name: str, use: Use) -> None:
            project = run_task(
                self._window, "Creating", lambda _: Project(target, passphrase, create=True)
            )
            made.append((project, name))
            project.change_settings(use=use)

        def import_into_new(chosen: Input, rater: str | None, skip: bool) -> ImportReport:
            if (
                not made
                and not NewProjectDialog(
                    dialog, _free_path(Path(given.name).stem), self._preferences.name, create
                ).run()
            ):
                raise CancelledError
            return run_import(dialog, made[0], chosen, rater, skip)

        hide_text = self._preferences.reveal != "always"
        dialog = ImportDialog(self._window, given, sheets_of(path), import_into_new, hide_text)
        if dialog.run() and dialog.report:
            return made[0], dialog.report
        for project, _ in made:
            project.close()
            project.path.unlink()
        return None


def _free_path(stem: str) -> Path:
    # The home folder itself, since Documents and Desktop are often synced to a cloud.
    names = (f"{stem}{f' {n}' if n > 1 else ''}{PROJECT_EXTENSION}" for n in range(1, 1000))
    return next(path for name in names if not (path := Path.home() / name).exists())
