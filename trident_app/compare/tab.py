"""The Compare tab: any two sources of labels."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from trident_app.compare.posts import PostsPage
from trident_app.compare.summary import SummaryPage
from trident_app.shell import commands
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import STRETCH, Choice, TextTable, button, card, column, label, row
from trident_app.ui.tasks import Background
from trident_core.metrics.tables import agreement_table
from trident_core.project.sources import SourceKind, list_sources
from trident_core.study.comparison import Comparison, compare_sources

RECENT_VERSIONS = 30
TOO_FEW = (
    "Comparing needs two sources of labels.\n"
    "Confirm some posts in Review, or add a labelled file from the File menu."
)


class CompareTab(QWidget):
    command_asked = Signal(object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._stale, self._keep_rows = True, False
        self.comparison: Comparison | None = None
        self.reference, self.other = Choice("Reference"), Choice("Compared with")
        for choice in (self.reference, self.other):
            choice.setMinimumContentsLength(22)
            choice.activated.connect(self._sources_chosen)
        self.status = label(role="muted")
        self.update_button = button("Update", self.refresh, "quiet")
        self.report_button = button(
            "Export report…", partial(self.command_asked.emit, commands.REPORT)
        )
        gold_button = button("Export gold…", partial(self.command_asked.emit, commands.EXPORT_GOLD))
        bar = row(
            label("Reference", "muted"),
            self.reference,
            label("compared with", "muted"),
            self.other,
            self.status,
            self.update_button,
            STRETCH,
            self.report_button,
            gold_button,
        )

        self.summary, self.posts = SummaryPage(), PostsPage(session)
        self.who, self.agreement = Choice("Raters"), TextTable("Agreement", stretch=2)
        self.who.setMinimumContentsLength(24)
        self.who.activated.connect(self._show_agreement)
        self.pages = QTabWidget()
        for part in (self.pages, self.pages.tabBar()):
            part.setAccessibleName("Parts of the comparison")
        self.pages.addTab(self.summary, "Summary")
        self.pages.addTab(self.posts, "Posts")
        self.pages.addTab(
            card(row(label("Among", "muted"), self.who, STRETCH), self.agreement), "Agreement"
        )
        self.message = label(role="muted")
        self._empty = card(STRETCH, row(STRETCH, self.message, STRETCH), STRETCH)
        self.setLayout(column(bar, self.pages, self._empty, spacing=4, grow={1: 1, 2: 1}))

        self.worker = Background(self)
        self.worker.finished.connect(self._present)
        self.worker.failed.connect(self._say)
        self.summary.opened.connect(self._open_posts)
        self.posts.post.saved.connect(self.refresh)
        session.case_changed.connect(lambda _: self._mark_stale())
        session.scoring.scored.connect(lambda _: self._mark_stale())
        session.reloaded.connect(self._reloaded)
        self._say("")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.refresh()

    def refresh(self) -> None:
        self._stale = False
        self.update_button.hide()
        sources = list_sources(self._session.project)
        versions = [source for source in sources if source.until is not None]
        current = [source for source in sources if source.until is None]
        earlier = versions[1:RECENT_VERSIONS] + versions[RECENT_VERSIONS:][-1:]
        by_name = {source.name: source for source in current + earlier}
        if len(by_name) < 2:
            self._say(TOO_FEW)
            return
        # People are the reference and a model is judged, where there is the choice.
        first = min(current, key=lambda source: source.kind is SourceKind.MODEL).name
        second = next(name for name in by_name if name != first)
        options = [(source.title, name) for name, source in by_name.items()]
        self.reference.offer(options, self.reference.value or first)
        self.other.offer(options, self.other.value or second)
        self.status.setText("Comparing…")
        pair = by_name[self.reference.value], by_name[self.other.value]
        self.worker.request(partial(compare_sources, self._session.project, *pair))

    def settle(self) -> None:
        self.posts.post.keep_unfinished()
        self.worker.abandon()

    def _sources_chosen(self) -> None:
        self._keep_rows = False
        self.refresh()

    def _present(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.status.clear()
        self.summary.present(comparison.summary, comparison.reference.title, comparison.other.title)
        self.posts.present(comparison, self._keep_rows)
        self._keep_rows = True
        groups = [
            ("The two sources above", "pair"),
            *([("All raters", "team")] if comparison.team else []),
        ]
        self.who.offer(groups, self.who.value)
        self._show_agreement()
        self._empty.hide()
        self.pages.show()
        self.report_button.setEnabled(True)

    def _show_agreement(self) -> None:
        if comparison := self.comparison:
            team = comparison.team if self.who.value == "team" else None
            table = agreement_table(team or comparison.agreement)
            self.agreement.fill(table.header, table.rows, widest=430)

    def _say(self, message: str) -> None:
        self.comparison = None
        self.status.clear()
        self.message.setText(message)
        self.pages.hide()
        self._empty.show()
        self.report_button.setEnabled(False)

    def _open_posts(self, title: str, ids: list[str]) -> None:
        self.pages.setCurrentWidget(self.posts)
        self.posts.show_posts(title, ids)

    def _mark_stale(self) -> None:
        self._stale = True
        self.update_button.show()

    def _reloaded(self) -> None:
        self.worker.abandon()
        self.posts.clear()
        self._say("")
        self._stale, self._keep_rows = True, False
        if self.isVisible() and not self._session.blind:
            self.refresh()
