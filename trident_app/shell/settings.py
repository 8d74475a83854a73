"""A person's settings."""

from pathlib import Path

from PySide6.QtWidgets import QSpinBox, QWidget

from trident_app.shell.preferences import Preferences
from trident_app.ui.controls import Choice, Field, button, check_box, label, row
from trident_app.ui.dialog import Dialog, ask, choose_folder
from trident_app.ui.tasks import run_task
from trident_core.domain.errors import TridentError
from trident_core.inference.bundle import open_bundle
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
                f"Another model scores every post again; earlier answers stay, for Study. {router}",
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
