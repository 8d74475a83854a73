"""A person's settings, and a site's."""

from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QSpinBox, QWidget

from trident_app.dialogs.base import Dialog, ask, choose_folder
from trident_app.preferences import Preferences
from trident_app.session import Session
from trident_app.tasks import run_task
from trident_app.widgets.plain import Choice, Field, TextTable, button, check_box, label, row
from trident_core.domain.errors import TridentError
from trident_core.domain.triage import SENSITIVITIES
from trident_core.inference.bundle import open_bundle
from trident_core.project import audit
from trident_core.routing import download_model, load_router, router_available

_THEMES = {"Follow the system": "system", "Light": "light", "Dark": "dark"}
_REVEAL = {
    "Show at once": "always",
    "Show the evidence first": "evidence",
    "Hide until I ask": "hidden",
}


def _limit(value: int, unit: str) -> QSpinBox:
    box = QSpinBox(maximum=600, suffix=f" {unit}")
    box.setValue(value)
    box.setSpecialValueText("Off")
    return box


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        super().__init__(parent, "Settings", "Save", width=620)
        self._preferences = preferences
        self.theme = Choice("Theme", _THEMES.items(), preferences.theme)
        self.idle = _limit(preferences.idle_minutes, "minutes")
        self.reveal = Choice("Posts", _REVEAL.items(), preferences.reveal)
        self.breaks = _limit(preferences.break_minutes, "minutes")
        self.severe = _limit(preferences.severe_limit, "posts")
        self.blank_key = check_box("F12 blanks the screen", checked=preferences.blank_key)
        self.model = Field("Model folder", "The model that ships", str(preferences.model or ""))
        self.router = Field("Attempt router", "Off", preferences.router)
        download = button("Download…", self._download)
        for control in (self.router, download):
            control.setEnabled(router_available() or bool(preferences.router))
        form = self.add_form({"Theme": self.theme, "Lock when idle for": self.idle})
        form.addRow(label("Your own health", "heading"))
        for title, part in {
            "Posts": self.reveal,
            "Suggest a break every": self.breaks,
            "Severe posts in a sitting": self.severe,
        }.items():
            form.addRow(title, part)
            part.setAccessibleName(title)
        form.addRow("", self.blank_key)
        form.addRow(label("Model", "heading"))
        form.addRow("Model folder", row(self.model, button("Choose…", self._choose_model)))
        form.addRow("Attempt router", row(self.router, download))
        router = (
            "The router is a local language model, by folder or name, that can only "
            "raise a level to Attempt."
            if router_available()
            else "The router needs the routing extra, which this install lacks."
        )
        self.add(
            label(
                "Another model scores every post again; earlier answers stay, for "
                f"Compare. {router}",
                "muted",
                wrap=True,
            )
        )
        self.attempt = self._save

    def _choose_model(self) -> None:
        if folder := choose_folder(self, "A model bundle"):
            self.model.setText(str(folder))

    def _download(self) -> None:
        name = self.router.text().strip()
        question = f"This fetches {name} from huggingface.co. No post is sent."
        if not name:
            self.say("Type the model's name first, such as HuggingFaceTB/SmolLM2-135M-Instruct.")
        elif ask(self, "Download a model?", question, "Download"):
            try:
                run_task(self, "Downloading", lambda _: download_model(name))
                self.say("")
            except TridentError as error:
                self.say(str(error))

    def _save(self) -> None:
        chosen, router = self._preferences, self.router.text().strip()
        model = Path(self.model.text().strip()).expanduser() if self.model.text().strip() else None
        if model != chosen.model:
            run_task(self, "Checking the model", lambda _: open_bundle(model).verify())
        if router and router != chosen.router:
            run_task(self, "Checking the router", lambda _: load_router(router))
        chosen.theme, chosen.reveal = self.theme.value, self.reveal.value
        chosen.idle_minutes, chosen.break_minutes = self.idle.value(), self.breaks.value()
        chosen.severe_limit, chosen.blank_key = self.severe.value(), self.blank_key.isChecked()
        chosen.model, chosen.router = model, router
        chosen.save()


class SiteDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Sensitivity, protocol and contacts", "Save", width=820)
        self._session = session
        options = [
            (f"{name.capitalize()}: from a {cut:.0%} chance", name)
            for name, cut in SENSITIVITIES.items()
        ]
        self.sensitivity = Choice("Sensitivity", options, session.sensitivity)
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
            "Flagged means above Indicator, not scored, or marked."
        )
        missing = "No model is loaded, so there are no figures."
        form.addRow("", self.measured)
        form.addRow("", label(caveat if points else missing, "muted"))
        self.texts = {
            name: QPlainTextEdit(
                session.project.setting(name, ""), tabChangesFocus=True, placeholderText=hint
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
        self.attempt = self._save

    def _save(self) -> None:
        project = self._session.project
        for name, text in self.texts.items():
            project.set_setting(name, text.toPlainText().strip())
        project.set_setting("sensitivity", self.sensitivity.value)
        audit.log(
            project, self._session.reviewer, "settings", f"sensitivity {self.sensitivity.value}"
        )
        self._session.sensitivity = self.sensitivity.value
