"""A folder whose files are imported once, when they have finished being written.

It is listed every few seconds: change notices do not come from network shares, and do not say
when a writer has finished.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import insert, select

from trident_core.domain.errors import CancelledError, InputError, ProjectError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.exchange.account import UNREAD_WORDS
from trident_core.exchange.inputs import Input
from trident_core.exchange.preview import preview
from trident_core.faults import describe
from trident_core.project import audit
from trident_core.project.importing import import_posts
from trident_core.project.storage import schema
from trident_core.project.store import Project
from trident_core.review.remembering import leaves_something_new, with_remembered_choices

QUIET_SECONDS = 5.0
_NOT_DATA = ("thumbs.db", "desktop.ini")
_UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".crdownload", ".download")


@dataclass(frozen=True)
class Arrival:
    """A file as it is now. Once changed it is another arrival, and its new rows come in."""

    path: Path
    size: int = 0
    changed: int = 0

    @classmethod
    def of(cls, path: Path) -> "Arrival":
        found = path.stat()
        return cls(path) if path.is_dir() else cls(path, found.st_size, found.st_mtime_ns)

    def digest(self, project: Project) -> str:
        return project.digest("file", ascii(self.path.name), str(self.size), str(self.changed))


def _is_data(name: str) -> bool:
    name = name.lower().removesuffix("-wal").removesuffix("-shm")
    ours_or_unfinished = name.endswith((PROJECT_EXTENSION, *_UNFINISHED))
    return not (name.startswith((".", "~$")) or name in _NOT_DATA or ours_or_unfinished)


def _check_authors(project: Project, given: Input) -> None:
    """Without them, a followed person's post would come in as a stranger's."""
    if project.settings.reads_authors:
        seen = preview(given)
        if seen.records and not seen.fault and not seen.account.has_author_column:
            raise InputError(f"{given.name} has no author column, though your last file had one.")


class FolderWatch:
    """It holds no post and no key, so it goes on counting while the project is locked."""

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self.folder = folder
        self.faults: dict[Arrival, str] = {}
        self.folder_fault = ""
        self._clock, self._has_looked = clock, False
        self._unsaved: dict[str, str] = {}  # `take` runs on a thread that may not change settings
        self._first_seen: dict[Arrival, float] = {}
        self._done: set[Arrival] = set()

    @property
    def unread(self) -> list[Arrival]:
        return [each for each in self._first_seen if each not in self._done]

    def look(self) -> None:
        found = []
        try:
            for path in sorted(each for each in self.folder.iterdir() if _is_data(each.name)):
                try:
                    found.append(Arrival.of(path))
                except OSError:
                    found.append(Arrival(path))  # reading it will say why
        except OSError as error:
            self.folder_fault = f"The watched folder cannot be read: {error.strerror}."
            return
        self.folder_fault, self._has_looked, at = "", True, self._clock()
        found.sort(key=lambda each: each.changed)
        self._first_seen = {each: self._first_seen.get(each, at) for each in found}
        self.faults = {each: why for each, why in self.faults.items() if each in self._first_seen}

    def recall(self, project: Project) -> None:
        with project.reading() as db:
            known = set(db.scalars(select(schema.watched.c.digest)))
        self._done |= {each for each in self.unread if each.digest(project) in known}

    def ready(self, project: Project) -> list[Arrival]:
        """Files that are new to the project and have stopped changing."""
        if untried := [each for each in self.unread if each not in self.faults]:
            self.recall(project)
        quiet = self._clock() - QUIET_SECONDS
        return [a for a in untried if a not in self._done and self._first_seen[a] <= quiet]

    def take(self, project: Project, arrival: Arrival, by: str) -> None:
        """An unreadable file adds nothing. It waits in `faults`, as does one read in part."""

        def stop_if_changed(_: int) -> None:
            with suppress(OSError):  # moved away, after it was read
                if Arrival.of(arrival.path) != arrival:
                    raise CancelledError

        try:
            if arrival.path.is_dir():
                raise InputError(f"{arrival.path.name} is a folder, and only files are taken.")
            given = with_remembered_choices(project, Input.of_file(arrival.path))
            _check_authors(project, given)
            report = import_posts(project, given, by, new_versions=True, progress=stop_if_changed)
            left = report.account.under(UNREAD_WORDS)
            if leaves_something_new(project, report.account):
                raise InputError(" ".join([f"Only part of {given.name} came in.", *left]))
            self._note_taken(project, arrival)
            self._unsaved[arrival.digest(project)] = ""
            if left:  # as a person agreed, so one reminder serves every such file
                told = f"Watched files came in only in part, the last being {given.name}."
                self._unsaved[project.digest("left", *left)] = " ".join([told, *left])
        except CancelledError:
            pass
        except Exception as error:
            self.faults = self.faults | {arrival: describe(error)}
            self._unsaved[arrival.digest(project)] = (
                f"{arrival.path.name} was replaced or removed before it was read whole. "
                "Unless that mended it, posts in it may be unseen."
            )

    def save_shortfalls(self, project: Project) -> None:
        if self._unsaved:
            with suppress(ProjectError):
                every = project.settings.shortfalls | self._unsaved
                project.change_settings(shortfalls={d: text for d, text in every.items() if text})
                self._unsaved = {}

    def shortfalls(self, project: Project) -> dict[str, str]:
        """Of the files that no longer wait in the folder, until a person dismisses them."""
        saved = project.settings.shortfalls if self._has_looked else {}
        waiting = {each.digest(project) for each in self.unread} if saved else set()
        return {digest: text for digest, text in saved.items() if digest not in waiting}

    def dismiss(self, project: Project, digest: str) -> None:
        self._unsaved[digest] = ""
        self.save_shortfalls(project)

    def mark_done(self, project: Project, arrival: Arrival) -> None:
        """For a file that a person has dealt with."""
        self._note_taken(project, arrival)
        self.dismiss(project, arrival.digest(project))

    def _note_taken(self, project: Project, arrival: Arrival) -> None:
        with project.writing() as db:
            db.execute(
                insert(schema.watched).prefix_with("OR IGNORE"), {"digest": arrival.digest(project)}
            )
        self._done.add(arrival)
        self.faults = {each: why for each, why in self.faults.items() if each != arrival}

    def leave_out(self, project: Project, arrival: Arrival, by: str) -> None:
        self.mark_done(project, arrival)
        audit.log(project, by, "import", "a watched file was left out")


def not_imported(project: Project) -> str:
    """For reports, which would otherwise count only what came in."""
    if not project.settings.watched_folder:
        return ""
    watch = FolderWatch(Path(project.settings.watched_folder))
    watch.look()
    watch.recall(project)
    names = ", ".join(each.path.name for each in watch.unread[:20])
    files = f"These watched files were not imported whole, so posts in them may be unseen: {names}."
    told = [watch.folder_fault, files if names else "", *watch.shortfalls(project).values()]
    return " ".join(filter(None, told))
