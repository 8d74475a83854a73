"""A site's own rules: deadlines, protocol and contacts, watch phrases and sensitivity."""

from dataclasses import asdict
from functools import partial

from PySide6.QtWidgets import QFormLayout, QPlainTextEdit, QSpinBox, QTabWidget, QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, TextTable, frame, label, row
from trident_app.ui.form import Content, FormDialog
from trident_app.ui.wording import USES
from trident_core.adapting.second_look import SecondLook
from trident_core.domain.errors import InputError
from trident_core.domain.triage import AnySensitivity, Sensitivity, SiteSensitivity
from trident_core.project import audit
from trident_core.project.settings import Use, watch_phrases_in
from trident_core.project.unfinished import Form

_OWN = "own"
USUAL_CATCH = 95
_LESS_CAREFUL = " This is less careful than Balanced, and will miss more among new posts."
_DEADLINES = {
    "urgent": "Urgent, or escalated",
    "severe": "Severe, or a second opinion",
    "other": "Any other follow-up",
}
_TEXTS = {
    "protocol": "Your site's steps, shown beside every escalation",
    "contacts": "Whom to call, and how",
    "watch_phrases": "One on each line. A post that has one goes to “Needs a person”",
}


def _measured(session: WindowSession) -> TextTable:
    points = session.bundle.manifest.measured.operating_points if session.bundle else ()
    table = TextTable("What the model measured")
    table.fill(
        ["Sensitivity", "Posts flagged", "Behavior or Attempt missed", "Ideation or higher missed"],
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
    table.fit_height()
    return table


class SiteDialog(FormDialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        keep = partial(session.keep_unfinished, Form.SITE, None)
        super().__init__(parent, "Site settings", "Save", keep, width=760)
        settings = session.project.settings
        self._session = session
        self.use = Choice("The project serves", USES.items())
        options: list[tuple[str, str]] = [
            (f"{s.capitalize()}: from a {s.threshold:.0%} chance", s) for s in Sensitivity
        ]
        self._second_look = SecondLook(session.index)
        self.catches = QSpinBox(minimum=50, maximum=100, suffix="%")
        self.catches.setAccessibleName("Share of your severe posts to catch")
        self.workload = label(wrap=True)
        self.workload.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self._saved = settings.sensitivity
        options.append(("Catch a share of your own severe posts", _OWN))
        self.sensitivity, self.measured = Choice("Sensitivity", options), _measured(session)
        self.deadlines = {
            name: QSpinBox(minimum=1, maximum=9_999, suffix=" h") for name in _DEADLINES
        }
        self.texts = {
            name: QPlainTextEdit(tabChangesFocus=True, placeholderText=hint)
            for name, hint in _TEXTS.items()
        }
        for name, text in self.texts.items():
            text.setFixedHeight(92)
            text.setAccessibleName(name.replace("_", " ").capitalize())
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("Pages")
        self.pages.addTab(frame(self._follow_up_page()), "Follow-ups")
        self.pages.addTab(frame(self._lifting_page()), "What lifts a post")
        self.add_form({"The project serves": self.use})
        self.add(self.pages)

        own = self._saved if isinstance(self._saved, SiteSensitivity) else None
        self.restore(
            settings.model_dump(mode="json", include={"use", *_TEXTS})
            | {
                "sensitivity": _OWN if own else self._saved,
                "catches": own.catches if own else USUAL_CATCH,
                "deadlines": asdict(settings.deadlines),
                "watch_phrases": "\n".join(settings.watch_phrases),
            }
        )
        self.watch(
            session.unfinished(Form.SITE),
            *(choice.currentIndexChanged for choice in (self.use, self.sensitivity)),
            *(hours.valueChanged for hours in self.deadlines.values()),
            self.catches.valueChanged,
            *(text.textChanged for text in self.texts.values()),
        )
        for change in (self.sensitivity.currentIndexChanged, self.catches.valueChanged):
            change.connect(self._show_workload)
        self._show_workload()
        self.attempt = self._save

    def _follow_up_page(self) -> QFormLayout:
        form = QFormLayout()
        form.addRow(label("A new follow-up is due in", "heading"))
        for name, title in _DEADLINES.items():
            self.deadlines[name].setAccessibleName(title)
            self.deadlines[name].setMaximumWidth(120)
            form.addRow(title, self.deadlines[name])
        form.addRow("Protocol", self.texts["protocol"])
        form.addRow("Contacts", self.texts["contacts"])
        return form

    def _lifting_page(self) -> QFormLayout:
        form = QFormLayout()
        form.addRow("Watch phrases", self.texts["watch_phrases"])
        form.addRow("Second look", row(self.sensitivity, self.catches, grow=0))
        form.addRow(self.workload)
        form.addRow(self.measured)
        caveat = (
            "An Indicator post gets a second look when it has this chance of being higher. "
            "Flagged means above Indicator, urgent, not scored, or a second look. "
            "The table is from the model's own test posts, before it learnt from any site. "
            "On posts that it has learnt from, it catches more than it will of new ones."
        )
        missing = "No model is loaded, so there are no figures."
        note = label(caveat if self.measured.rowCount() else missing, "muted", wrap=True)
        note.setMinimumHeight(4 * self.fontMetrics().lineSpacing())  # tabs ignore wrapped heights
        form.addRow(note)
        return form

    def _chosen(self) -> AnySensitivity:
        if self.sensitivity.value != _OWN:
            return Sensitivity(self.sensitivity.value)
        # Saving another setting must not move a threshold that is still good enough.
        saved, percent = self._saved, self.catches.value()
        if isinstance(saved, SiteSensitivity) and saved.catches == percent:
            found = self._second_look.workload(saved.threshold)
            if 100 * found.caught >= percent * found.severe:
                return saved
        return self._second_look.catching(percent)

    def _show_workload(self) -> None:
        self.catches.setVisible(self.sensitivity.value == _OWN)
        try:
            threshold, usual = self._chosen().threshold, Sensitivity.BALANCED.threshold
            said = f"{self._second_look.workload(threshold)}{_LESS_CAREFUL * (threshold > usual)}"
        except InputError as error:
            said = str(error)
        self.workload.setText("" if self._session.blind else said)

    def content(self) -> Content:
        return {name: text.toPlainText().strip() for name, text in self.texts.items()} | {
            "use": self.use.value.value,
            "sensitivity": str(self.sensitivity.value),
            "catches": self.catches.value(),
            "deadlines": {name: hours.value() for name, hours in self.deadlines.items()},
        }

    def restore(self, content: Content) -> None:
        self.use.choose(Use(content["use"]))
        self.sensitivity.choose(content["sensitivity"])
        self.catches.setValue(content.get("catches", USUAL_CATCH))
        for name, hours in self.deadlines.items():
            hours.setValue(content["deadlines"][name])
        for name, text in self.texts.items():
            text.setPlainText(content[name])

    def _save(self) -> None:
        project, typed = self._session.project, self.content()
        del typed["catches"]
        typed["sensitivity"] = self._chosen()
        project.change_settings(
            **typed | {"watch_phrases": watch_phrases_in(typed["watch_phrases"])}
        )
        hours = "/".join(map(str, typed["deadlines"].values()))
        said = f"sensitivity {typed['sensitivity']}, deadlines {hours} h"
        audit.log(project, self._session.reviewer, "settings", said)
