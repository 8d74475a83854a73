"""Chooses what to export, in which format, and what to take out of it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, label
from trident_app.ui.dialog import Dialog, choose_target
from trident_app.ui.tasks import run_task
from trident_core.domain.annotations import GOLD
from trident_core.domain.errors import CancelledError
from trident_core.domain.text import counted
from trident_core.exchange.formats.registry import WRITABLE
from trident_core.exchange.redaction import Redaction
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.sources import LabelSource, SourceKind, list_sources
from trident_core.study.groups import list_groups

NOT_ENCRYPTED = "This file will not be encrypted. Anyone who has it can read it."


class ExportDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        shown: Sequence[int],
        gold: bool = False,
        group: int | None = None,
    ) -> None:
        super().__init__(parent, "Export", "Export…", width=560)
        self._session, self._shown = session, shown
        self.outcome: tuple[Path, int, list[str]] | None = None
        sources: list[tuple[str, LabelSource | None]]
        if session.blind:
            sources = [
                (
                    "Your own labels (blind mode)",
                    LabelSource(session.reviewer, session.reviewer, SourceKind.RATER),
                )
            ]
        else:
            sources = [("Decisions beside the model's answers", None)]
            sources += [(source.title, source) for source in list_sources(session.project)]
        start = next((s for _, s in sources if gold and s and s.name == GOLD), None)
        self.labels = Choice("Labels", sources, start)
        posts = [(f"All {counted(len(session.index.keys), 'post')}", "all")]
        if not session.blind:
            posts.append(
                (
                    f"The {int((session.index.decided_level >= 0).sum()):,} with a decision",
                    "decided",
                )
            )
        self._groups = {each.key: each for each in list_groups(session.project)}
        posts += [(f"The {len(shown):,} in the queue as it is filtered", "shown")]
        self.posts = Choice(
            "Posts", [*posts, *((each.title, key) for key, each in self._groups.items())], group
        )
        self.format = Choice(
            "Format",
            [(form.title, name) for name, form in WRITABLE.items()],
            "jsonl" if gold else "xlsx",
        )
        self.omit_text = QCheckBox("Leave out the text of posts, phrases and notes")
        self.pseudonymise = QCheckBox("Replace authors with pseudonyms")
        self.mask_contacts = QCheckBox("Mask e-mail addresses, phone numbers, links and handles")
        self.add_form({"Labels": self.labels, "Posts": self.posts, "Format": self.format})
        self.add(self.omit_text, self.pseudonymise, self.mask_contacts)
        self.add(
            label(
                "Any of these also leaves out follow-ups and the file's other columns. "
                "Names inside posts stay.",
                "muted",
                wrap=True,
            )
        )
        self.add(label(NOT_ENCRYPTED, "alert", wrap=True))
        self.attempt = self._export

    def _export(self) -> None:
        session, source = self._session, self.labels.value
        form, project = WRITABLE[self.format.value], session.project
        name = f"{project.path.stem}-{source.kind if source else 'reviewed'}{form.extension}"
        path = choose_target(
            self, "Export", Path.home() / name, f"{form.title} (*{form.extension})"
        )
        if path is None:
            raise CancelledError
        index, keys = session.index, None
        if self.posts.value in self._groups:
            keys = self._groups[self.posts.value].posts()
        elif self.posts.value != "all":
            decided = index.keys[index.decided_level[index.keys] >= 0].tolist()
            keys = list(self._shown) if self.posts.value == "shown" else decided
        redaction = Redaction(
            *(box.isChecked() for box in (self.omit_text, self.pseudonymise, self.mask_contacts))
        )
        # Someone who types another format's extension means that format.
        typed = path.suffix.lower().removeprefix(".")
        chosen = (
            typed
            if typed in WRITABLE and path.suffix.lower() != form.extension
            else self.format.value
        )
        request = ExportRequest(
            path, chosen, source, keys, redaction=redaction, blind=session.blind
        )
        with session.scoring.suspending():
            count, notes = run_task(
                self,
                "Exporting",
                lambda progress: export(project, request, session.reviewer, progress),
                True,
            )
        self.outcome = path, count, notes
