"""A site's sensitivity, protocol and contacts."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, TextTable, label
from trident_app.ui.form import Content, FormDialog
from trident_core.domain.triage import Sensitivity
from trident_core.project import audit
from trident_core.project.unfinished import Form


class SiteDialog(FormDialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        keep = partial(session.keep_unfinished, Form.SITE, None)
        super().__init__(parent, "Sensitivity, protocol and contacts", "Save", keep, width=820)
        settings = session.project.settings
        self._session = session
        options = [
            (f"{each.capitalize()}: from a {each.threshold:.0%} chance", each)
            for each in Sensitivity
        ]
        self.sensitivity = Choice("Sensitivity", options, settings.sensitivity)
        self.add(
            "A post given as Indicator is marked for a second look when it has a real "
            "chance of being higher."
        )
        form = self.add_form({"Sensitivity": self.sensitivity})
        points = session.bundle.manifest.measured.operating_points if session.bundle else ()
        self.measured = TextTable("What the model measured")
        self.measured.fill(
            [
                "Sensitivity",
                "Posts flagged",
                "Behavior or Attempt missed",
                "Ideation or higher missed",
            ],
            [
                [
                    p.name.capitalize(),
                    f"{p.flagged / p.posts:.0%}",
                    f"{p.severe_missed} of {p.severe_posts}",
                    f"{p.higher_missed} of {p.higher_posts}",
                ]
                for p in points
            ],
        )
        self.measured.fit_height()
        caveat = (
            "Measured on the model's own test posts. Yours will differ.\n"
            "Flagged means above Indicator, urgent, not scored, or marked."
        )
        missing = "No model is loaded, so there are no figures."
        form.addRow("", self.measured)
        form.addRow("", label(caveat if points else missing, "muted"))
        self.texts = {
            name: QPlainTextEdit(
                getattr(settings, name), tabChangesFocus=True, placeholderText=hint
            )
            for name, hint in (
                ("protocol", "Your site's steps, shown beside every escalation"),
                ("contacts", "Whom to call, and how"),
            )
        }
        for name, text in self.texts.items():
            text.setFixedHeight(92)
            text.setAccessibleName(name.capitalize())
            form.addRow(name.capitalize(), text)
        changes = [text.textChanged for text in self.texts.values()]
        self.watch(session.unfinished(Form.SITE), self.sensitivity.currentIndexChanged, *changes)
        self.attempt = self._save

    def content(self) -> Content:
        typed = {name: text.toPlainText().strip() for name, text in self.texts.items()}
        return typed | {"sensitivity": self.sensitivity.value.value}

    def restore(self, content: Content) -> None:
        self.sensitivity.choose(Sensitivity(content["sensitivity"]))
        for name, text in self.texts.items():
            text.setPlainText(content[name])

    def _save(self) -> None:
        project, by = self._session.project, self._session.reviewer
        project.change_settings(**self.content())
        audit.log(project, by, "settings", f"sensitivity {self.sensitivity.value}")
