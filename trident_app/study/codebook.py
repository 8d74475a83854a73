"""The site's codebook: every entry, its versions, and the way to change it."""

from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from trident_app.review.codebook import kind_of
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    STRETCH,
    Choice,
    Field,
    TextTable,
    button,
    card,
    column,
    label,
    row,
)
from trident_app.ui.dialog import choose_file, choose_target, saying_faults
from trident_app.ui.form import Content, FormDialog
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Codebook, Entry, Example
from trident_core.domain.files import replacing
from trident_core.domain.site_codebook import (
    KINDS,
    load_codebook,
    to_toml,
    with_entry,
    with_new_entry,
)
from trident_core.project.codebooks import codebook_versions
from trident_core.project.unfinished import Form

_TOML = "Codebooks (*.toml)"
_TICKS = {
    "protective": "It is protective",
    "ordered": "Its values are in order",
    "hidden": "Hide it from raters",
}


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


class EntryDialog(FormDialog):
    """With no `name`, it adds an entry of this kind."""

    def __init__(self, parent: QWidget, session: WindowSession, kind: str, name: str = "") -> None:
        codebook = session.project.codebook
        title = f"Reword “{one_line(name, 50)}”" if name else f"Add a {kind[:-1]}"
        keep = partial(session.keep_unfinished, Form.CODEBOOK, None)
        super().__init__(parent, title, f"Save as version {codebook.version + 1}", keep, width=640)
        self._session, self._which = session, {"kind": kind, "entry": name}
        self._entry = entry = next(
            (e for e in getattr(codebook, kind) if e.name == name), Entry("", "", "")
        )
        self.name = Field("Name", "It cannot be changed later", entry.name)
        self.code = Field("Code", "A few letters", entry.code)
        texts = {"definition": entry.definition, "boundaries": entry.boundaries}
        texts |= {"values": "\n".join(entry.values)} if kind == "scales" else {}
        texts |= {"examples": "\n".join(each.text for each in entry.examples)}
        self.texts = {
            field: QPlainTextEdit(text, tabChangesFocus=True) for field, text in texts.items()
        }
        for field, box in self.texts.items():
            box.setFixedHeight(84)
            box.setPlaceholderText("One on each line" if field in ("values", "examples") else "")
        own = {"factors": ("protective", "hidden"), "scales": ("ordered", "hidden")}.get(kind, ())
        self.ticks = {field: QCheckBox(_TICKS[field]) for field in own}
        for field, tick in self.ticks.items():
            tick.setChecked(getattr(entry, field))
        naming = {} if name else {"Name": self.name, "Code": self.code}
        self.add_form({**naming, **{field.capitalize(): box for field, box in self.texts.items()}})
        self.add(row(*self.ticks.values(), STRETCH))
        kept = session.unfinished(Form.CODEBOOK)
        self.watch(
            kept if self._which.items() <= kept.items() else {},
            *(field.textChanged for field in (self.name, self.code)),
            *(box.textChanged for box in self.texts.values()),
            *(tick.toggled for tick in self.ticks.values()),
        )
        self.attempt = self._save

    def content(self) -> Content:
        typed = {field: box.toPlainText().strip() for field, box in self.texts.items()}
        ticked = {field: tick.isChecked() for field, tick in self.ticks.items()}
        return {
            **self._which,
            "name": self.name.text(),
            "code": self.code.text(),
            **typed,
            **ticked,
        }

    def restore(self, content: Content) -> None:
        self.name.setText(content["name"])
        self.code.setText(content["code"])
        for field, box in self.texts.items():
            box.setPlainText(content[field])
        for field, tick in self.ticks.items():
            tick.setChecked(content[field])

    def _save(self) -> None:
        typed, before = self.content(), self._entry
        values = _lines(typed.get("values", ""))
        entry = replace(
            before,
            name=" ".join(typed["name"].split()),
            code=typed["code"].strip(),
            definition=typed["definition"],
            boundaries=typed["boundaries"],
            values=tuple(_lines(values[0].replace(",", "\n")) if len(values) == 1 else values),
            examples=tuple(map(self._example, _lines(typed["examples"]))),
            **{field: typed[field] for field in self.ticks},
        )
        add = with_entry if self._which["entry"] else with_new_entry
        self._session.change_codebook(add(self._session.project.codebook, typed["kind"], entry))

    def _example(self, text: str) -> Example:
        """A reworded example still comes from its post."""
        posts = {each.text: each.post for each in self._entry.examples}
        likest = get_close_matches(text, posts, 1, 0.5)
        return Example(text, posts[likest[0]] if likest else "")


class CodebookPage(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._listed: list[tuple[str, Entry]] = []
        self.version, self.table = Choice("Version"), TextTable("Codebook", stretch=3)
        self.version.setMinimumContentsLength(15)
        self._editing = (
            button("Edit…", self.edit),
            button("Add a factor…", partial(self._open, "factors")),
            button("Add a scale…", partial(self._open, "scales")),
            button("Load…", self._load, "quiet"),
        )
        top = row(self.version, STRETCH, *self._editing, button("Save…", self._save, "quiet"))
        note = "Each change makes a version, which travels in packets. Labels know their version."
        self.setLayout(column(card(top, self.table, label(note, "muted", wrap=True))))
        self.version.activated.connect(self._show)
        self.table.cellActivated.connect(self.edit)
        for change in (session.codebook_changed, session.reloaded):
            change.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if self.isVisible():
            versions = codebook_versions(self._session.project)
            self.version.offer(
                (f"Version {c.version}" + ", in use" * (c is versions[0]), c) for c in versions
            )
            self._show()

    def edit(self) -> None:
        if self.version.currentIndex() == 0 and self.table.currentRow() >= 0:
            kind, entry = self._listed[self.table.currentRow()]
            self._open(kind, entry.name)

    def resume(self) -> None:
        if kept := self._session.unfinished(Form.CODEBOOK):
            EntryDialog(self, self._session, kept["kind"], kept["entry"]).run()

    def _open(self, kind: str, name: str = "") -> None:
        """One entry is kept half typed, so an earlier one is finished or discarded first."""
        kept = self._session.unfinished(Form.CODEBOOK)
        if kept and (kept["kind"], kept["entry"]) != (kind, name):
            self.resume()
        else:
            EntryDialog(self, self._session, kind, name).run()

    def _known_to_model(self) -> frozenset[str]:
        index = self._session.index
        cases = index.project.cases(index.where(index.model_level >= 0)[:1].tolist(), index.model)
        return cases[0].prediction.own_labels if cases and cases[0].prediction else frozenset()

    def _remark(self, entry: Entry, codebook: Codebook, known: frozenset[str]) -> str:
        own = entry in codebook.own_factors + codebook.scales
        remarks = {
            "Hidden": entry.hidden,
            f"Since version {entry.since}": entry.since > 1,
            "not known to the model": own and entry.name not in known,
        }
        return ", ".join(remark for remark, applies in remarks.items() if applies)

    def _show(self) -> None:
        codebook, place = self.version.value, max(0, self.table.currentRow())
        known = self._known_to_model()
        listed = [(kind, each) for kind in KINDS for each in getattr(codebook, kind)]
        self._listed = sorted(listed, key=lambda pair: pair[1].since == 1)
        rows = [
            [
                each.name,
                kind_of(each),
                self._remark(each, codebook, known),
                one_line(each.definition, 300),
            ]
            for _, each in self._listed
        ]
        self.table.fill(["Name", "Kind", "", "Definition"], rows, widest=290)
        self.table.setCurrentCell(min(place, len(rows) - 1), 0)
        for each in self._editing:
            each.setEnabled(
                self.version.currentIndex() == 0 and not self._session.project.settings.assignee
            )

    def _load(self) -> None:
        if path := choose_file(self, "A codebook to add to this one", _TOML):
            with saying_faults(self):
                self._session.change_codebook(load_codebook(path, self._session.project.codebook))

    def _save(self) -> None:
        if path := choose_target(self, "Save the codebook", Path.home() / "codebook.toml", _TOML):
            with saying_faults(self), replacing(path) as draft:
                draft.write_text(to_toml(self.version.value), "utf-8")
