"""One post as everyone labelled it, and its adjudication."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from trident_app.compare.example import ExampleDialog
from trident_app.compare.ruling_table import RulingTable, Side, rows_for
from trident_app.review.factor_picker import FactorPicker
from trident_app.review.lowering import agrees_to_lower
from trident_app.review.marking import Marker
from trident_app.review.wellbeing import cover_message
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    Field,
    button,
    card,
    column,
    frame,
    label,
    row,
    show_text,
    tooltip,
)
from trident_app.ui.form import after_typing
from trident_app.ui.post_text import Mark, PostText
from trident_app.ui.wording import evidence_warning, one_line, said_by
from trident_core.domain.annotations import GOLD, Annotation, Status, how_gold
from trident_core.domain.case import Case
from trident_core.domain.errors import TridentError
from trident_core.domain.labels import Labels
from trident_core.metrics.tally import Answer
from trident_core.project.settings import Use
from trident_core.project.sources import answer_of
from trident_core.project.unfinished import Form
from trident_core.reports.wording import lines
from trident_core.review.editing import WouldLowerError
from trident_core.review.intents import AddFactor, Adjudicate, LabelIntent
from trident_core.study.consensus import first_ruling

_LEGEND = (
    "Click an answer to take it, or a name to take all. ≈ is an overlapping phrase, and ? is not "
    "assessed or not known to the model."
)


def _said(case: Case) -> list[Annotation]:
    """Each rater's own labels, and any other decision that a ruling would replace."""
    own = (
        case.history.labels_of(name) or case.last_of(name) for name in case.sources if name != GOLD
    )
    listed = {each.origin: each for each in (*case.before_a_ruling, *filter(None, own))}
    return sorted(
        (a for a in listed.values() if a.labels.assessed and not a.is_ruling), key=lambda a: a.rater
    )


def _remarks(case: Case) -> list[str]:
    found = []
    for name in case.sources:
        if name != GOLD and (last := case.last_of(name)) and (last.note or last.unsure):
            note = f": “{one_line(last.note, 200)}”" if last.note else "."
            found.append(f"{name} {'is unsure' if last.unsure else 'noted'}{note}")
    if gold := case.history.labels_of(GOLD):
        found.append(f"✓ {said_by(gold)}" if gold.is_ruling else f"Gold: {how_gold(gold)}.")
    return found


class ComparedPost(QWidget):
    saved = Signal()
    review_asked = Signal(int)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.key: int | None = None
        self.labels = Labels()  # what saving would record; the table only shows it
        self._untouched = Labels(), ""
        self._listed: list[Labels] = []
        self._sides: list[Side] = []
        self.title, self.state = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.text, self.table = PostText(), RulingTable()
        self.marker = Marker(self.text.view, lambda: session.project.codebook)
        self.definition, self.fault = label(role="muted", wrap=True), label(role="alert", wrap=True)
        self.reason = Field("Reason", "Reason for the ruling")
        self.version = Field("Gold version", text=session.shift.gold_version)
        self.version.setToolTip(tooltip("Rulings made under one name are one version of gold."))
        self.version.setMaxLength(80)
        self._typing = after_typing(self, self.keep_unfinished, self.reason.textEdited)

        review = button("Open in Review", lambda: self.review_asked.emit(self.key), "quiet")
        extras = (
            button("+ Factor", self._add_factor, "quiet"),
            button("Use as an example…", self._make_example, "quiet"),
            label("Version", "muted"),
            self.version,
        )
        footer = row(self.reason, button("Save as gold (Enter)", self.save, "primary"), grow=0)
        parts = (
            self.text,
            self.state,
            frame(role="rule"),
            self.table,
            self.definition,
            row(*extras, grow=3),
            self.fault,
            footer,
        )
        self.setLayout(column(card(row(self.title, review, grow=0), *parts, grow={1: 2, 4: 5})))

        self.text.revealed.connect(self._list_rows)
        self.reason.returnPressed.connect(lambda: self.save())
        for source in (self.table, self.marker):
            source.asked.connect(self._apply)
        self.table.side_taken.connect(lambda labels: self._change(labels.over(self.labels)))
        self.table.pointed_at.connect(self._define)

    def present(self, key: int, more: Sequence[Side] = ()) -> None:
        """`more` are sources beyond gold, the raters and the model in use."""
        self.keep_unfinished()
        session, case = self._session, self._session.case(key)
        self.key, codebook, said = key, session.project.codebook, _said(case)
        named = " · ".join(one_line(part, 40) for part in (case.post.id, case.post.author) if part)
        self.title.setText(named)
        self.version.setText(session.shift.gold_version)
        gold = case.history.labels_of(GOLD)
        sides = [Side("Gold", answer_of(gold, "", codebook) if gold else Answer(Labels(), ""))]
        for each in said:
            title = (
                one_line(each.rater, 40).replace(" [", "\n[") + " (draft)" * each.status.unfinished
            )
            sides.append(Side(title, answer_of(each, "", codebook)))
        if case.prediction:
            sides.append(Side("Model", answer_of(case.prediction, "", codebook)))
        self._sides = [*sides, *more]

        self.text.set_text(case.post.text)
        if message := cover_message(session.preferences.reveal, case.labels):
            self.text.cover(message)
        ruling, confirmed = case.ruling, [a for a in said if a.status is Status.CONFIRMED]
        self._untouched = (
            (ruling.labels, ruling.note)
            if ruling
            else (first_ruling(case, confirmed, codebook), "")
        )
        self.labels, reason = self._untouched
        if kept := session.unfinished(Form.RULING, key):
            self.labels, reason = Labels.from_json(kept["labels"]), kept["reason"]
        self.reason.setText(reason)
        show_text(self.state, lines(*_remarks(case)))
        self.definition.setText(_LEGEND)
        self._listed = [side.labels for side in self._sides]
        self._list_rows()
        for span in (self.labels.evidence or ())[:1]:
            self.text.view.go_to(span)

    def take_up(self, ruling: Annotation) -> None:
        self.reason.setText(ruling.note)
        self._change(ruling.labels)

    def close_post(self) -> None:
        self.keep_unfinished()
        self.key = None
        self.text.set_text("")
        self.hide()

    def keep_unfinished(self) -> None:
        self._typing.stop()
        if self.key is not None:
            content = {"labels": self.labels.to_json(), "reason": self.reason.text()}
            touched = (self.labels, self.reason.text()) != self._untouched
            self._session.keep_unfinished(Form.RULING, self.key, content if touched else {})

    def save(self, may_lower: bool = False) -> None:
        if self.key is None:
            return
        session = self._session
        session.shift.gold_version = (
            " ".join(self.version.text().split()) or session.shift.gold_version
        )
        try:
            saved = session.perform(
                self.key, Adjudicate(self.labels, self.reason.text(), may_lower)
            )
        except WouldLowerError as lowering:
            # In a study, overruling a rater is the whole job. Only the gravest still ask.
            grave = any(each.labels.severe or each.labels.urgent for each in lowering.others)
            routine = session.project.settings.use is Use.STUDY and not grave
            if routine or agrees_to_lower(self, lowering):
                self.save(may_lower=True)
            return
        except TridentError as error:
            show_text(self.fault, str(error))
            self.reason.setFocus()
            return
        self._untouched = self.labels, self.reason.text()
        self.keep_unfinished()
        if saved:
            self.saved.emit()

    def _apply(self, intent: LabelIntent) -> None:
        self._change(intent.apply(self.labels))

    def _change(self, labels: Labels) -> None:
        self.labels = labels
        listed = self._listed
        new = set(labels.evidence or ()).difference(*(each.evidence or () for each in listed))
        if new or set(labels.factors or ()).difference(*(each.factors or () for each in listed)):
            self._list_rows()
        self._show_ruling()
        self.keep_unfinished()

    def _list_rows(self) -> None:
        """A row stays once it is listed, so that an unticked one can be ticked again."""
        self._listed.append(self.labels)
        rows = rows_for(self._listed, self._session.project.codebook, self.text.covered)
        self.table.present(rows, self._sides)
        self._show_ruling()

    def _show_ruling(self) -> None:
        codebook, chosen = self._session.project.codebook, self.labels.evidence or ()
        self.table.show_ruling(
            Answer(self.labels, "", knows=codebook.own_factors_at(codebook.version))
        )
        others = {span for each in self._listed for span in each.evidence or ()}.difference(chosen)
        self.text.view.set_marks(
            [*((s, Mark.SUGGESTED) for s in others), *((s, Mark.DECIDED) for s in chosen)]
        )
        self.fault.hide()
        self.definition.setText(evidence_warning(self.labels) or _LEGEND)

    def _define(self, name: str) -> None:
        codebook = self._session.project.codebook
        if entry := next((each for each in codebook.everything if each.name == name), None):
            self.definition.setText(one_line(f"{name}: {entry.definition} {entry.boundaries}", 420))
        elif name == "Evidence":
            self.definition.setText(one_line(codebook.evidence, 420))

    def _add_factor(self) -> None:
        picker = FactorPicker(self, self._session.project.codebook, (), with_sentence=True)
        if picker.run() and picker.chosen:
            self._apply(AddFactor(picker.chosen))

    def _make_example(self) -> None:
        if self.key is not None:
            post = self._session.case(self.key).post
            ExampleDialog(self, self._session, post, self.labels, self.reason.text()).run()
