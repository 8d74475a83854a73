"""Commands that act on the open project as a whole."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from trident_app.adapting.improve import improve_model
from trident_app.people.site import SiteDialog
from trident_app.shell.audit import AuditDialog
from trident_app.shell.commands import Tab
from trident_app.shell.opening import POST_FILES, run_import, sheets_of
from trident_app.shell.workspace import Workspace
from trident_app.transfer.exporting import ExportDialog
from trident_app.transfer.importing import ImportDialog
from trident_app.transfer.packets import SplitDialog
from trident_app.transfer.report import ActionLogDialog, HandoverDialog, PeriodDialog, ReportDialog
from trident_app.transfer.watching import WatchDialog
from trident_app.ui.controls import Field
from trident_app.ui.dialog import Dialog, choose_file, choose_target, inform
from trident_app.ui.names import ask_who
from trident_app.ui.passphrases import PROJECT_FILES, ChangePassphraseDialog, UnlockDialog
from trident_app.ui.tasks import Progress, run_task
from trident_app.ui.wording import one_line
from trident_core.domain.errors import InputError, ProjectError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.exchange.inputs import Input
from trident_core.project import backups
from trident_core.project.erasure import erase_posts
from trident_core.project.packets import merge_packet
from trident_core.reports.author import author_summary
from trident_core.reports.comparison import comparison_report
from trident_core.reports.document import Document
from trident_core.review.remembering import with_remembered_choices
from trident_core.review.watching import Arrival
from trident_core.study.rounds import marks_of

T = TypeVar("T")


class ProjectCommands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._session = workspace.session
        self._project = workspace.session.project
        workspace.people.page.summary_asked.connect(self.summarise_author)
        workspace.watcher.open_asked.connect(self._import_watched)

    @property
    def _by(self) -> str:
        return self._session.reviewer

    def _alone(self, title: str, work: Callable[[Progress], T], cancellable: bool = False) -> T:
        self._workspace.settle()
        with self._session.scoring.suspending():
            return run_task(self._workspace, title, work, cancellable)

    def _report(self, text: str) -> None:
        self._workspace.notices.post("done", text)

    def _refuse_if_demo(self) -> None:
        if not self._project.encrypted:
            raise InputError(
                "The demo is not encrypted, so it takes no other posts. "
                "Use File › Open posts to start a project of your own."
            )

    def show_tab(self, tab: Tab) -> None:
        self._workspace.show_tab(tab)

    def undo(self) -> None:
        self._workspace.show_change(self._session.undo(), "Undid")

    def redo(self) -> None:
        self._workspace.show_change(self._session.redo(), "Redid")

    def add_posts(self) -> None:
        self._refuse_if_demo()
        if path := choose_file(self._workspace, "Add posts or labels", POST_FILES):
            self.import_posts(Input.of_file(path), path)

    def import_posts(self, given: Input, path: Path | None) -> bool:
        self._workspace.settle()
        recall = partial(with_remembered_choices, self._project, given)
        given = run_task(self._workspace, "Reading", lambda _: recall())
        importer = partial(run_import, self._workspace, (self._project, self._by))
        hide_text = self._session.preferences.reveal != "always"
        dialog = ImportDialog(self._workspace, given, sheets_of(path), importer, hide_text)
        with self._session.scoring.suspending():
            imported = dialog.run()
        if imported:
            self._session.reload()
            self._report(str(dialog.report))
        self._workspace.focus_tab()
        return imported

    def _import_watched(self, arrival: Arrival) -> None:
        if self.import_posts(Input.of_file(arrival.path), arrival.path):
            self._workspace.watcher.mark_done(arrival)

    def watch_folder(self) -> None:
        self._refuse_if_demo()
        if WatchDialog(self._workspace, self._session).run():
            self._workspace.watcher.follow_settings()

    def switch_reviewer(self) -> None:
        if self._project.settings.assignee:
            raise InputError(f"This packet is for {self._by}, and all work in it takes that name.")
        workspace = self._workspace
        if name := ask_who(workspace, self._session.shift.colleagues, self._by):
            workspace.settle()
            workspace.let_go_of_posts()
            workspace.review.queue.filters.clear(workspace.review.queue.filters.home)
            self._session.switch_to(name)
            workspace.sitting.start_afresh()
            workspace.focus_tab()
            self._session.remember_reviewer()

    def show_person(self) -> None:
        if (key := self._workspace.review.key) is not None:
            self.show_tab(Tab.PEOPLE)
            self._workspace.people.show_person(key)

    def export(self, gold: bool = False) -> None:
        dialog = ExportDialog(
            self._workspace,
            self._session,
            self._workspace.review.listed(),
            gold,
            self._workspace.study.group.value if gold else None,
        )
        if dialog.run() and dialog.outcome:
            path, count, notes = dialog.outcome
            self._report(" ".join([f"Exported {counted(count, 'post')} to {path.name}.", *notes]))
        self._workspace.focus_tab()

    def _save_report(self, title: str, build: Callable[[bool], Document]) -> None:
        self._save(ReportDialog(self._workspace, self._session, title, build))

    def _save(self, dialog: ReportDialog | ActionLogDialog) -> None:
        if dialog.run() and dialog.path:
            self._report(f"Saved {dialog.path.name}.")

    def report(self) -> None:
        self.show_tab(Tab.STUDY)  # where its two sources are chosen
        if comparison := self._workspace.study.comparison:
            self._save_report(
                "Comparison report", partial(comparison_report, self._project, comparison, self._by)
            )

    def handover(self) -> None:
        self._save(HandoverDialog(self._workspace, self._session))

    def period(self) -> None:
        self._save(PeriodDialog(self._workspace, self._session))

    def action_log(self) -> None:
        self._save(ActionLogDialog(self._workspace, self._session))

    def author_summary(self) -> None:
        if (key := self._workspace.review.key) is not None:
            self.summarise_author(key)

    def summarise_author(self, key: int) -> None:
        self._save_report(
            "Author summary",
            partial(author_summary, self._project, self._session.index, key, self._by),
        )

    def site(self) -> None:
        if SiteDialog(self._workspace, self._session).run():
            self._session.reloaded.emit()

    def improve(self) -> None:
        space = self._workspace
        improve_model(space, self._session, self._alone, space.notices, space.show_only)

    def toggle_blind(self) -> None:
        self._session.set_blind(not self._session.blind)

    def toggle_scoring(self) -> None:
        self._session.scoring.hold(not self._session.scoring.held)

    def audit(self) -> None:
        AuditDialog(self._workspace, self._session).run()

    def split(self) -> None:
        dialog = SplitDialog(self._workspace, self._session, self._workspace.review.listed())
        if dialog.run():
            self._report(dialog.news)

    def merge(self) -> None:
        self._refuse_if_demo()
        path = choose_file(self._workspace, "A packet to merge", PROJECT_FILES)
        if path is None:
            return

        def merge(passphrase: str) -> None:
            work = partial(merge_packet, self._project, path, passphrase, self._by)
            report = self._alone("Merging", work, cancellable=True)
            news = f"Merged {path.stem}. {report}{marks_of(self._project, report.rater)}"
            elsewhere = report.conflicts and self._workspace.tab is not Tab.STUDY
            self._workspace.notices.post(
                "done", news, {"Adjudicate": self._adjudicate} if elsewhere else None
            )

        dialog = UnlockDialog(self._workspace, f"Merge {path.stem}", merge)
        dialog.passphrase.setPlaceholderText("The packet's own")
        dialog.accept_button.setText("Merge")
        if dialog.run():
            self._session.reload()

    def _adjudicate(self) -> None:
        self.show_tab(Tab.STUDY)
        self._workspace.study.show_page(self._workspace.study.posts)

    def finish_entry(self) -> None:
        self._workspace.study.codebook.resume()

    def change_passphrase(self) -> None:
        def change(passphrase: str) -> None:
            self._alone(
                "Encrypting",
                lambda _: backups.change_passphrase(self._project, passphrase, self._by),
            )

        if not self._project.encrypted:
            inform(
                self._workspace,
                "The demo has no passphrase",
                "Its posts are invented. Your own projects always have one.",
            )
        elif ChangePassphraseDialog(self._workspace, self._project.has_passphrase, change).run():
            self._report("The passphrase is changed.")

    def backup(self) -> None:
        path = self._project.path
        suggested = (
            Path.home() / f"{path.stem} backup {now().astimezone():%Y-%m-%d}{PROJECT_EXTENSION}"
        )
        if target := choose_target(self._workspace, "Make a backup", suggested, PROJECT_FILES):
            self._alone(
                "Backing up", lambda _: backups.make_backup(self._project, target, self._by)
            )
            self._report(
                f"Saved {target.name}. It opens with the passphrase that the project has now."
            )

    def erase(self) -> None:
        key = self._workspace.review.key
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
            self._workspace.let_go_of_posts()
            try:
                done = self._alone("Erasing", lambda _: erase_posts(self._project, keys, self._by))
            except ProjectError as error:
                raise ProjectError(f"{error} Nothing was erased.") from None
            finally:
                self._session.reload()
            self._report(str(done))

        dialog.attempt = attempt
        dialog.run()
