"""One reviewer's turn at a project: who they are, what they have been told, and what shown."""

from collections.abc import Iterable
from contextlib import suppress

from trident_core.domain.annotations import as_known, check_rater_name, person_and_round
from trident_core.domain.errors import ProjectError
from trident_core.domain.posts import now
from trident_core.project.exposure import note_shown, was_shown
from trident_core.project.settings import Message
from trident_core.project.store import Project
from trident_core.review.inbox import News
from trident_core.review.queue import QueueIndex


class Shift:
    """Its own small writes fail quietly: a full disk must not keep people from reading."""

    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self.reviewer = as_known(check_rater_name(name), project.reviewers())
        self._person = person_and_round(self.reviewer)[0]
        self.gold_version = f"rulings by {self.reviewer}, {now().astimezone():%d %b %Y %H:%M}"
        self._shown: set[int] = set()
        self._shown_unsaved: set[int] = set()
        self._told_at_start = project.settings.reviewers.get(self.reviewer)
        if self._told_at_start is None:
            self._remember_told(0)
        self.colleagues: list[str] = []
        self.list_colleagues()

    def list_colleagues(self) -> None:
        self.colleagues = sorted({*self._project.reviewers(), self._person}, key=str.casefold)

    def is_new(self, index: QueueIndex, key: int) -> bool:
        """All through the shift, even once its news is dismissed. A first file is no news."""
        return bool(index.import_key[key] > (self._told_at_start or max(1, len(index.imports) - 1)))

    def news(self, index: QueueIndex) -> News:
        """What has come since the reviewer last took note."""
        return index.inbox.news(self._project.settings.reviewers.get(self.reviewer, 0))

    def note_news(self, index: QueueIndex) -> None:
        self._remember_told(max(index.imports, default=0))

    def unread_message(self) -> Message | None:
        message = self._project.settings.message
        return message if message and self.reviewer not in message.read_by else None

    def note_message(self) -> None:
        if message := self.unread_message():
            read = message.model_copy(update={"read_by": message.read_by | {self.reviewer}})
            with suppress(ProjectError):
                self._project.change_settings(message=read)

    def leave_message(self, text: str) -> None:
        """For whoever opens the project next."""
        by = self.reviewer
        message = Message(by=by, time=now(), text=text, read_by=frozenset([by]))
        self._project.change_settings(message=message)

    def note_shown(self, keys: Iterable[int]) -> None:
        """Fetching a case calls this. So must a view that shows a level without one."""
        self._shown_unsaved |= set(keys) - self._shown
        self._shown |= self._shown_unsaved

    def save_shown(self) -> None:
        if self._shown_unsaved:
            with suppress(ProjectError):
                note_shown(self._project, self._shown_unsaved, self._person)
                self._shown_unsaved.clear()

    def was_shown(self, key: int) -> bool:
        return key in self._shown or was_shown(self._project, key, self._person)

    def _remember_told(self, last_import: int) -> None:
        told = self._project.settings.reviewers | {self.reviewer: last_import}
        with suppress(ProjectError):
            self._project.change_settings(reviewers=told)
