"""Turns a ruling into an example in the codebook."""

from dataclasses import replace

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, label
from trident_app.ui.dialog import Dialog
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Example
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post
from trident_core.domain.site_codebook import KINDS, with_entry


class ExampleDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: WindowSession, post: Post, labels: Labels, reason: str
    ) -> None:
        super().__init__(parent, "Add an example to the codebook", "Add", width=600)
        self._session, self._post, self._labels, self._reason = (
            session,
            post,
            labels,
            reason.strip(),
        )
        codebook = session.project.codebook
        ruled = {*(labels.factors or ()), *labels.scales}
        ruled |= {each.label for each in (labels.level, labels.timing) if each is not None}
        entries = [
            (kind, each) for kind in KINDS for each in getattr(codebook, kind) if not each.hidden
        ]
        entries.sort(key=lambda pair: pair[1].name not in ruled)
        self.entry = Choice("An example for", [(each.name, (kind, each)) for kind, each in entries])
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setFixedHeight(120)
        self.add_form({"An example for": self.entry, "Example": self.text})
        caution = (
            "It travels in packets, except to those who are to label this post, and is erased with "
            "its author. Shorten it, and take out what could identify anyone."
        )
        self.add(label(caution, "muted", wrap=True))
        self.entry.activated.connect(self._suggest)
        self._suggested = ""
        self._suggest()
        self.attempt = self._add

    def _suggest(self) -> None:
        if self.text.toPlainText() == self._suggested:
            name, labels = self.entry.value[1].name, self._labels
            spans = labels.factor_evidence.get(name) or labels.evidence or ()
            quote = " … ".join(span.text for span in spans) or self._post.text
            value = f" ({labels.scales[name]})" if name in labels.scales else ""
            self._suggested = f"“{one_line(quote, 240)}”{value} {self._reason}".strip()
            self.text.setPlainText(self._suggested)

    def _add(self) -> None:
        (kind, entry), text = self.entry.value, " ".join(self.text.toPlainText().split())
        if not text:
            raise InputError("The example is empty.")
        entry = replace(entry, examples=(*entry.examples, Example(text, self._post.id)))
        self._session.change_codebook(with_entry(self._session.project.codebook, kind, entry))
