"""Commands that act on the open project as a whole."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from trident_app.dialogs.base import Dialog, choose_file, choose_target, tell
from trident_app.dialogs.exporting import ExportDialog
from trident_app.dialogs.importing import ImportDialog
from trident_app.dialogs.passphrases import PROJECT_FILES, ChangePassphraseDialog, UnlockDialog
from trident_app.dialogs.records import AuditDialog
from trident_app.dialogs.report import ReportDialog, Saveable
from trident_app.dialogs.settings import SiteDialog
from trident_app.dialogs.team import SplitDialog
from trident_app.opening import POST_FILES, run_import, sheets_of
from trident_app.reports.clinical import author_summary, handover_sheet
from trident_app.reports.comparison import comparison_report
from trident_app.tasks import Progress, run_task
from trident_app.views.workspace import Workspace
from trident_app.widgets.plain import Field
from trident_app.wording import one_line
from trident_core.domain.errors import InputError
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.exchange.reading import Source
from trident_core.project import backups
from trident_core.project.database import EXTENSION
from trident_core.project.erasure import erase_posts
from trident_core.project.packets import merge_packet

T = TypeVar("T")


class ProjectCommands:
    """Each public method without arguments is the command of the same name."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._session = workspace, workspace.session
        self._project, self._by = workspace.session.project, workspace.session.reviewer
        workspace.followup.summary_asked.connect(self.summarise_author)

    def _alone(self, title: str, work: Callable[[Progress], T], cancellable: bool = False) -> T:
        self._workspace.settle()
        with self._session.scoring_paused():
            return run_task(self._workspace, title, work, cancellable)

    def _report(self, text: str) -> None:
        self._workspace.notices.post("done", text)

    def _queue(self) -> list[int]:
        return list(self._workspace.review.queue.list.keys.tolist())

    def _refuse_if_demo(self) -> None:
        if not self._project.encrypted:
            raise InputError(
                "The demo is not encrypted, so it takes no other posts. "
                "Use File › Open posts to start a project of your own."
            )

    def add_posts(self) -> None:
        self._refuse_if_demo()
        if path := choose_file(self._workspace, "Add posts or labels", POST_FILES):
            self.import_source(Source.of_file(path), path)

    def import_source(self, source: Source, path: Path | None) -> None:
        importer = partial(run_import, self._workspace, (self._project, self._by))
        hide_text = self._session.preferences.reveal != "always"
        dialog = ImportDialog(self._workspace, source, sheets_of(path), importer, hide_text)
        with self._session.scoring_paused():
            imported = dialog.run()
        if imported:
            self._session.reload()
            self._report(str(dialog.report))

    def export(self, gold: bool = False) -> None:
        dialog = ExportDialog(self._workspace, self._session, self._queue(), gold)
        if dialog.run() and dialog.outcome:
            path, count, notes = dialog.outcome
            self._report(" ".join([f"Exported {counted(count, 'post')} to {path.name}.", *notes]))

    def export_gold(self) -> None:
        self.export(gold=True)

    def _save_report(self, title: str, build: Callable[[bool], Saveable]) -> None:
        dialog = ReportDialog(self._workspace, self._session, title, build)
        if dialog.run() and dialog.path:
            self._report(f"Saved {dialog.path.name}.")

    def report(self) -> None:
        if comparison := self._workspace.compare.comparison:
            self._save_report(
                "Comparison report", partial(comparison_report, self._session, comparison)
            )

    def handover(self) -> None:
        self._save_report("Handover sheet", partial(handover_sheet, self._session))

    def author_summary(self) -> None:
        if (key := self._workspace.review.post.key) is not None:
            self.summarise_author(key)

    def summarise_author(self, key: int) -> None:
        self._save_report("Author summary", partial(author_summary, self._session, key))

    def site(self) -> None:
        if SiteDialog(self._workspace, self._session).run():
            self._workspace.review.queue.apply()
            self._workspace.followup.refresh()

    def blind(self) -> None:
        self._session.set_blind(not self._session.blind)

    def pause(self) -> None:
        self._session.hold_scoring(not self._session.scoring_held)

    def audit(self) -> None:
        AuditDialog(self._workspace, self._session).run()

    def split(self) -> None:
        dialog = SplitDialog(self._workspace, self._session, self._queue())
        if dialog.run():
            self._report(
                f"Made {counted(len(dialog.paths), 'packet')} in {dialog.paths[0].parent}."
            )

    def merge(self) -> None:
        self._refuse_if_demo()
        path = choose_file(self._workspace, "A packet to merge", PROJECT_FILES)
        if path is None:
            return

        def merge(passphrase: str, _: str) -> None:
            work = partial(merge_packet, self._project, path, passphrase, self._by)
            report = self._alone("Merging", work, cancellable=True)
            compare = {"Open Compare": partial(self._workspace.command_asked.emit, "tab_1")}
            news = f"Merged {path.stem}. {report}"
            self._workspace.notices.post("done", news, compare if report.conflicts else None)

        dialog = UnlockDialog(self._workspace, f"Merge {path.stem}", merge)
        dialog.passphrase.setPlaceholderText("The packet's own")
        dialog.accept_button.setText("Merge")
        if dialog.run():
            self._session.reload()

    def passphrase(self) -> None:
        def change(passphrase: str) -> None:
            self._alone(
                "Encrypting",
                lambda _: backups.change_passphrase(self._project, passphrase, self._by),
            )

        if not self._project.encrypted:
            tell(
                self._workspace,
                "The demo has no passphrase",
                "Its posts are invented. Your own projects always have one.",
            )
        elif ChangePassphraseDialog(self._workspace, self._project.has_passphrase, change).run():
            self._report("The passphrase is changed.")

    def backup(self) -> None:
        path = self._project.path
        suggested = Path.home() / f"{path.stem} backup {now().astimezone():%Y-%m-%d}{EXTENSION}"
        if target := choose_target(self._workspace, "Make a backup", suggested, PROJECT_FILES):
            self._alone(
                "Backing up", lambda _: backups.make_backup(self._project, target, self._by)
            )
            self._report(
                f"Saved {target.name}. It opens with the passphrase that the project has now."
            )

    def erase(self) -> None:
        key = self._workspace.review.post.key
        if key is None:
            return
        post, keys = self._session.case(key).post, self._session.index.history_of(key).tolist()
        dialog = Dialog(
            self._workspace, f"Erase {one_line(post.author or post.id, 50)}?", "Erase for good"
        )
        typed = Field("Type ERASE to go on")
        dialog.add(
            f"This removes {counted(len(keys), 'post')} with every label, note and "
            "action. It cannot be undone, and no import or packet will bring them back.",
            "Backups, packets and exports made earlier still hold them. Delete those yourself.",
        )
        dialog.add_form({"Type ERASE to go on": typed})

        def attempt() -> None:
            if typed.text().strip().upper() != "ERASE":
                raise InputError("Type ERASE to go on.")
            self._workspace.review.queue.empty_out()
            self._workspace.compare.posts.clear()
            try:
                self._alone("Erasing", lambda _: erase_posts(self._project, keys, self._by))
            finally:
                self._session.reload()

        dialog.attempt = attempt
        if dialog.run():
            self._report(f"Erased {counted(len(keys), 'post')}.")
