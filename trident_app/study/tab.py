"""The Study tab: from a site's codebook, through rounds and rulings, to a paper's tables."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from trident_app.compare.posts import PostsPage
from trident_app.compare.summary import SummaryPage
from trident_app.shell import commands
from trident_app.shell.session import WindowSession
from trident_app.study.codebook import CodebookPage
from trident_app.study.figures import AgreementPage, GoldDialog, SlicesPage
from trident_app.study.rounds import RoundsPage
from trident_app.ui.controls import (
    STRETCH,
    Choice,
    button,
    card,
    centred_label,
    column,
    frame,
    label,
    row,
)
from trident_app.ui.dialog import saying_faults
from trident_app.ui.tasks import Background
from trident_app.ui.wording import one_line
from trident_core.domain.annotations import person_and_round
from trident_core.domain.text import counted
from trident_core.project.sources import LabelSource, SourceKind, list_sources
from trident_core.study.comparison import UNSETTLED, Comparison, compare_sources, training_of
from trident_core.study.groups import list_groups
from trident_core.study.votes import Scope

RECENT_VERSIONS = 30
TOO_FEW = (
    "This needs two sources of labels. Merge a packet, confirm some posts in Review, or add a "
    "labelled file from the File menu."
)


class StudyTab(QWidget):
    command_asked = Signal(object)
    told = Signal(str)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._stale, self._keep_rows = True, False
        self._chosen: dict[Choice, str] = {}  # by the lead, as opposed to by default
        self.comparison: Comparison | None = None
        self.codebook, self.rounds = CodebookPage(session), RoundsPage(session)
        self.agreement, self.posts = AgreementPage(), PostsPage(session)
        self.summary, self.slices = SummaryPage(), SlicesPage(session)
        pages = {
            "Codebook": self.codebook,
            "Rounds": self.rounds,
            "Agreement": self.agreement,
            "Adjudicate": self.posts,
            "Scores": self.summary,
            "Slices": self.slices,
        }
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("Parts of the study")
        for title, page in pages.items():
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self.message = centred_label()
        self._empty = card(self.message)
        self._pages.addWidget(self._empty)
        self.report_button, gold_button = (
            button(title, partial(self.command_asked.emit, command), "quiet")
            for title, command in (
                ("Export report…", commands.REPORT),
                ("Export gold…", commands.EXPORT_GOLD),
            )
        )
        self._bar = self._scope_bar()
        top = row(self.tabs, STRETCH, self.report_button, gold_button, spacing=0)
        self.setLayout(column(top, self._bar, self._pages, spacing=4, grow=2))

        self.worker = Background(self)
        self.worker.finished.connect(self._present)
        self.worker.failed.connect(self._say)
        self.tabs.currentChanged.connect(self._arrange)
        for opener in (self.summary, self.slices):
            opener.opened.connect(self._open_posts)
        self.posts.post.saved.connect(self.refresh)
        self.agreement.gold_asked.connect(self.make_gold)
        self.rounds.command_asked.connect(self.command_asked)
        self.rounds.changed.connect(self._groups_changed)
        session.case_changed.connect(lambda _: self._mark_stale())
        session.scoring.scored.connect(lambda _: self._mark_stale())
        session.codebook_changed.connect(self.refresh)
        session.reloaded.connect(self._reloaded)
        self._say("")

    def _scope_bar(self) -> QWidget:
        self.group = Choice("Posts")
        self.reference, self.other = Choice("Reference"), Choice("Compared with")
        self.blind_only = QCheckBox("Blind labels only")
        self.blind_only.clicked.connect(self._look_afresh)
        for choice in (self.group, self.reference, self.other):
            choice.view().setMinimumWidth(380)
            choice.setMaximumWidth(280)
            choice.activated.connect(partial(self._choose, choice))
        self.status = label(role="muted")
        self.update_button = button("Update", self.refresh, "quiet")
        parts = (self.group, self.reference, label("against", "muted"), self.other, self.blind_only)
        return frame(
            row(*parts, self.status, self.update_button, STRETCH, grow={0: 9, 1: 12, 3: 12})
        )

    @property
    def scope(self) -> Scope:
        groups = {group.key: group for group in list_groups(self._session.project)}
        return Scope(groups.get(self.group.value), self.blind_only.isChecked())

    def show_page(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        first_time = not self.group.count()
        if self._stale:
            self.refresh()
        if first_time:
            compared = self.worker.busy and not list_groups(self._session.project)
            self.show_page(self.summary if compared else self.rounds)

    def refresh(self) -> None:
        self._stale = False
        self.update_button.hide()
        session = self._session
        groups = [(one_line(each.title, 50), each.key) for each in list_groups(session.project)]
        self.group.offer([("All posts", None), *groups], self.group.value)
        scope = self.scope
        if pair := self._offer_sources(scope):
            self.status.setText("Comparing…")
            training = training_of(session.bundle, session.model)
            self.worker.request(partial(compare_sources, session.project, *pair, scope, training))
        else:
            self._say(TOO_FEW)

    def settle(self) -> None:
        self.posts.post.keep_unfinished()
        self._stale |= self.worker.busy
        for worker in (self.worker, self.slices.worker):
            worker.abandon()

    def make_gold(self) -> None:
        with saying_faults(self):
            dialog = GoldDialog(self, self._session, self.scope)
            if dialog.run():
                self._session.reload()
                self.posts.prefer(UNSETTLED)
                self.told.emit(
                    f"Gold changed on {counted(dialog.changed, 'post')}. Adjudicate the rest."
                )

    def _offer_sources(self, scope: Scope) -> tuple[LabelSource, LabelSource] | None:
        sources = list_sources(self._session.project)
        versions = [source for source in sources if source.until is not None]
        current = [
            source
            for source in sources
            if source.until is None
            and (
                source.kind is not SourceKind.RATER
                or scope.round_name in ("", person_and_round(source.name)[1])
            )
        ]
        earlier = versions[1:RECENT_VERSIONS] + versions[RECENT_VERSIONS:][-1:]
        by_name = {source.name: source for source in current + earlier}
        if len(by_name) < 2:
            return None
        # People are the reference and a model is judged, where there is the choice.
        first = min(current, key=lambda source: source.kind is SourceKind.MODEL).name
        second = next(name for name in by_name if name != first)
        options = [(source.title, name) for name, source in by_name.items()]
        for choice, usual in ((self.reference, first), (self.other, second)):
            choice.offer(
                options, self._chosen[choice] if self._chosen.get(choice) in by_name else usual
            )
        return by_name[self.reference.value], by_name[self.other.value]

    def _choose(self, choice: Choice, _: int = 0) -> None:
        self._chosen[choice] = choice.value
        self._look_afresh()

    def _look_afresh(self) -> None:
        self._keep_rows = False
        self.refresh()

    def _groups_changed(self, news: str) -> None:
        self._look_afresh()
        if news:
            self.told.emit(news)

    def _present(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.status.clear()
        titles = comparison.reference.title, comparison.other.title
        self.summary.present(comparison.summary, *titles, comparison.warning)
        self.posts.present(comparison, self._keep_rows)
        self._keep_rows = True
        self.agreement.present(comparison)
        self.slices.present(comparison)
        self._arrange()

    def _say(self, message: str) -> None:
        self.comparison = None
        self.status.clear()
        self.message.setText(message)
        self._arrange()

    def _arrange(self) -> None:
        page = self._pages.widget(self.tabs.currentIndex())
        compares = page not in (self.codebook, self.rounds)
        self._bar.setVisible(compares)
        self._pages.setCurrentWidget(
            self._empty if compares and not self.comparison else page or self._empty
        )
        self.report_button.setEnabled(self.comparison is not None)

    def _open_posts(self, title: str, ids: list[str]) -> None:
        self.show_page(self.posts)
        self.posts.show_posts(title, ids)

    def _mark_stale(self) -> None:
        self._stale = True
        self.update_button.show()

    def _reloaded(self) -> None:
        self.settle()
        self.posts.clear()
        self._say("")
        self._stale, self._keep_rows = True, False
        if self.isVisible() and not self._session.blind:
            self.refresh()
