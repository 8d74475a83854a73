"""Learning from the project's labels, seeing the proof, and adopting the result or going back."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    STRETCH,
    Choice,
    TextTable,
    button,
    column,
    empty,
    frame,
    label,
    row,
    scrolling,
)
from trident_app.ui.dialog import Dialog, choose_folder, inform
from trident_app.ui.notices import Notices
from trident_app.ui.tasks import Progress
from trident_core.adapting.files import write_bundle
from trident_core.adapting.outcome import METHOD
from trident_core.adapting.projects import Gathered, Improvement
from trident_core.adapting.targets import subjects_of
from trident_core.domain.errors import BundleError, CancelledError, TridentError
from trident_core.domain.text import counted
from trident_core.inference.bundle import Bundle
from trident_core.project import audit

RunAlone = Callable[[str, Callable[[Progress], Any], bool], Any]
_HOW = (
    "The model can learn from this project's confirmed labels, rulings and gold, here on this "
    "machine. You see what it would change before anything does. A factor of your own needs "
    "three examples to start, and about thirty to do well."
)


class ImproveDialog(Dialog):
    """Afterwards `to_label` has the posts that the person asked to see, if any."""

    def __init__(
        self, parent: QWidget, session: WindowSession, bundle: Bundle, alone: RunAlone
    ) -> None:
        super().__init__(parent, "Improve the model", "Use this model", "Close", width=940)
        self._session, self._bundle, self._alone = session, bundle, alone
        self.improvement: Improvement | None = None
        self.to_label: list[int] = []
        self.wants_earlier = False
        names = subjects_of(session.project.codebook)
        options = [("Everything", ()), *((f"Only {name}", (name,)) for name in names)]
        self.only = Choice("What to learn", options)
        self.only.setMinimumWidth(260)
        self.learn_button = button("Learn", partial(self._saying_why, self._learn), "primary")
        learnt = ", ".join(h.name for h in bundle.heads[:6]) + "…" * (len(bundle.heads) > 6)
        in_use = f"It has learnt: {learnt}" if learnt else "It has learnt nothing here yet."
        self._results = column(label(_HOW, wrap=True), STRETCH, margin=2)
        page = scrolling(self._results)
        page.setMinimumHeight(460)
        self.add(label(f"In use: {bundle.id}. {in_use}", "muted", wrap=True))
        self.add(row(self.only, self.learn_button, STRETCH), page)

        if session.adapted:
            self.buttons.insertWidget(0, button("Go back to the earlier model", self._go_back))
        self._save_button = button("Save as a bundle…", partial(self._saying_why, self._save))
        self._save_button.setVisible(bool(bundle.heads))
        self.buttons.insertWidget(0, self._save_button)
        self.accept_button.setDefault(False)
        self.accept_button.hide()
        self.learn_button.setFocus()
        self.only.currentIndexChanged.connect(self._forget)
        self.attempt = self._adopt

    def _saying_why(self, work: Callable[[], None]) -> None:
        self.say("")
        try:
            work()
        except CancelledError:
            return
        except TridentError as error:
            self.say(str(error))

    def _forget(self) -> None:
        """A proof is of one choice of what to learn."""
        self.improvement = None
        empty(self._results)
        self._results.addWidget(label(_HOW, wrap=True))
        self._results.addStretch(1)
        self.accept_button.hide()
        self._save_button.setVisible(bool(self._bundle.heads))

    def _learn(self) -> None:
        project, only = self._session.project, self.only.value
        gathered = self._alone("Reading posts", partial(Gathered, project, self._bundle), True)
        self.improvement = self._alone("Learning", partial(gathered.improve, only), True)
        assert self.improvement
        self._show(self.improvement)

    def _show(self, improvement: Improvement) -> None:
        outcome = improvement.outcome
        parts: list[QWidget] = [label(outcome.advice, "heading", wrap=True)]
        parts += [label(each, wrap=True) for each in outcome.cautions]
        if improvement.offered:
            posts = counted(len(improvement.offered), "post")
            offer = button(f"Show the {posts} that may teach it most", self._offer)
            parts.append(frame(row(label(outcome.wish, wrap=True), offer, grow=0)))
        for table in outcome.tables:
            view = TextTable(table.title, stretch=len(table.header) - 1)
            view.fill(table.header, table.rows, widest=220)
            view.fit_height()
            parts += [label(table.title, "heading"), view]
        empty(self._results)
        for part in (*parts, label(METHOD, "muted", wrap=True)):
            self._results.addWidget(part)
        self._results.addStretch(1)
        self.accept_button.setVisible(outcome.changed)
        self._save_button.setVisible(bool(outcome.adaptation.heads))

    def _offer(self) -> None:
        assert self.improvement
        self.to_label = self.improvement.offered
        self.reject()

    def _go_back(self) -> None:
        self.wants_earlier = True
        self.reject()

    def _adopt(self) -> None:
        assert self.improvement
        self._session.adopt(self.improvement.outcome)

    def _save(self) -> None:
        if folder := choose_folder(self, "Where to put the bundle"):
            bundle = self._bundle
            if self.improvement:
                bundle = bundle.adapted(self.improvement.outcome.adaptation)
            self._alone("Saving", lambda _: write_bundle(bundle, folder / bundle.id), False)
            audit.log(self._session.project, self._session.reviewer, "export", "the model")
            inform(self, "The bundle is saved", f"It is {folder / bundle.id}, and holds no post.")


def improve_model(
    parent: QWidget,
    session: WindowSession,
    alone: RunAlone,
    notices: Notices,
    show_only: Callable[[str, list[int]], None],
) -> None:
    def go_back() -> None:
        session.go_back()
        notices.post("adopted", f"{session.model} is in use again. No review has changed.")

    if session.bundle is None:
        raise BundleError(f"No model is loaded. {session.model_fault}")
    dialog = ImproveDialog(parent, session, session.bundle, alone)
    if dialog.run():
        news = "The improved model is in use. A post keeps its earlier answer until scored again."
        notices.post("adopted", news, {"Go back": go_back})
    elif dialog.wants_earlier:
        go_back()
    elif dialog.to_label:
        show_only("Posts that may teach the model most", dialog.to_label)
