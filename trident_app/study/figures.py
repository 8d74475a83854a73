"""Agreement among raters, gold from it, and the parts of the posts where a source fails."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.controls import STRETCH, Choice, button, column, label, row, scrolling
from trident_app.ui.dialog import Dialog
from trident_app.ui.publishing import TableCard
from trident_app.ui.tasks import Background, run_task
from trident_app.ui.wording import one_line
from trident_core.metrics import queues, tables
from trident_core.metrics.summary import Summary
from trident_core.study import comparison as named
from trident_core.study.comparison import Comparison, slice_comparison
from trident_core.study.consensus import Consensus, Rule
from trident_core.study.groups import own_columns
from trident_core.study.votes import Scope

_RULES = {
    "Unanimous: two or more raters, all agreeing": Rule.UNANIMOUS,
    "Majority: more than half of two or more": Rule.MAJORITY,
    "Majority, or a single rater where there is only one": Rule.SINGLE,
}


class GoldDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession, scope: Scope) -> None:
        with session.scoring.suspending():
            self._consensus = run_task(
                parent, "Counting", lambda _: Consensus(session.project, scope)
            )
        super().__init__(parent, f"Gold from agreement · {scope}", "Make gold", width=700)
        self._session, self.changed = session, 0
        self.counts, self.rule = TableCard("Counts"), Choice("Rule", _RULES.items(), Rule.MAJORITY)
        self.add(self.counts)
        self.counts.present(self._consensus.table())
        self.add_form({"Rule": self.rule})
        self.add(
            label(
                "Each layer is settled on its own. This makes a new version of gold, in place of "
                "what any rule gave before. What is left goes to Adjudicate.",
                "muted",
                wrap=True,
            )
        )
        self.rule.setFocus()
        self.attempt = self._make

    def _make(self) -> None:
        work = partial(self._consensus.make_gold, self.rule.value, self._session.reviewer)
        with self._session.scoring.suspending():
            self.changed = run_task(self, "Making gold", lambda _: work())


class AgreementPage(QWidget):
    gold_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._comparison: Comparison | None = None
        self.who = Choice("Among")
        self.who.setMinimumContentsLength(22)
        self.matrix, self.figures = TableCard("Rater matrix", -1), TableCard("Agreement")
        self.details, self.corpus = TableCard("Each factor"), TableCard("The corpus")
        gold = button("Make gold from agreement…", self.gold_asked.emit, "primary")
        cards = column(self.matrix, self.figures, self.corpus, self.details, STRETCH)
        self.setLayout(
            column(row(label("Among", "muted"), self.who, STRETCH, gold), scrolling(cards))
        )
        self.who.activated.connect(self._show)

    def present(self, comparison: Comparison) -> None:
        self._comparison = comparison
        groups = [("All raters", True)] * bool(comparison.team) + [("The two sources above", False)]
        self.who.offer(groups, self.who.value if self.who.count() > 1 else True)
        self._show()

    def _show(self) -> None:
        if comparison := self._comparison:
            agreement = (self.who.value and comparison.team) or comparison.agreement
            self.matrix.present(tables.rater_matrix(agreement))
            table = tables.agreement_table(agreement)
            of_factor = [row[0].rpartition(":")[0] in agreement.factor_alpha for row in table.rows]
            main, factors = (
                [r for r, f in zip(table.rows, of_factor, strict=True) if f is side]
                for side in (False, True)
            )
            nothing = "" if table.rows else "They have no labelled post in common here."
            self.figures.present(tables.Table(table.title, table.header, main), nothing)
            self.details.present(tables.Table("Agreement on each factor", table.header, factors))
            self.corpus.present(comparison.corpus)


class SlicesPage(QWidget):
    opened = Signal(str, object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._comparison: Comparison | None = None
        self._slices: dict[str, Summary] = {}
        self.by, self.table = Choice("Scores by"), TableCard("Slices")
        self.by.setMinimumContentsLength(22)
        self.worker = Background(self)
        top = row(label("Scores by", "muted"), self.by, STRETCH)
        self.setLayout(column(top, scrolling(column(self.table, STRETCH))))
        self.by.activated.connect(self._slice)
        self.worker.finished.connect(self._show)
        self.worker.failed.connect(partial(self.table.present, tables.Table("", [], [])))
        self.table.opened.connect(self._open)

    def present(self, comparison: Comparison) -> None:
        self._comparison = comparison
        if self.isVisible():
            project = self._session.project
            usual = (
                named.BY_LENGTH,
                named.BY_FACTOR,
                named.BY_SET,
                named.BY_TRAINING,
                "level",
                "timing",
                "author",
            )
            names = (
                *usual,
                *(scale.name for scale in project.codebook.scales),
                *own_columns(project),
            )
            self.by.offer(
                ((one_line(name, 40), name) for name in dict.fromkeys(names)), self.by.value
            )
            self._slice()

    def showEvent(self, event: QShowEvent) -> None:
        if self._comparison:
            self.present(self._comparison)

    def _slice(self) -> None:
        if self._comparison:
            self.worker.request(
                partial(slice_comparison, self._session.project, self._comparison, self.by.value)
            )

    def _show(self, slices: dict[str, Summary]) -> None:
        self._slices = slices
        note = "Click a row to open its posts. A slice of few posts says little."
        table = tables.slices_table(self.by.value, slices)
        if compared := self._comparison:  # in the title, so that an exported caption keeps it
            sides = f"{compared.other.title} against {compared.reference.title}"
            table = replace(table, title=f"{table.title}: {sides}. {compared.warning}".strip())
        self.table.present(table, note)

    def _open(self, place: int) -> None:
        name = self.table.content.rows[place][0]
        tally = self._slices[name].tally
        self.opened.emit(
            one_line(f"{self.by.value} {name}", 60),
            list(dict.fromkeys(queues.disagreements(tally) + tally.ids)),
        )
