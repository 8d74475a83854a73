"""The list of keys, the model card and the About box."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QFormLayout, QTextBrowser, QWidget

from trident_app import TITLE
from trident_app.shell.commands import commands_of
from trident_app.ui.controls import label, row
from trident_app.ui.dialog import Dialog, inform
from trident_core import __version__
from trident_core.inference.bundle import Bundle
from trident_core.reports.wording import NO_DIAGNOSIS


class _CardView(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """A card comes with a bundle from anywhere, so it may load nothing."""
        return b""


def show_keys(parent: QWidget) -> None:
    dialog, columns = Dialog(parent, "Keyboard shortcuts", None, "Close", width=1000), []
    for titles in (("&Review",), ("&View",), ("&File", "&Project", "&Help")):
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=5)
        for title in titles:
            form.addRow(label(title.replace("&", ""), "heading"))
            for command in commands_of(title):
                if command.keys:
                    form.addRow(label(command.hint, "muted"), label(command.title.rstrip("…")))
        columns.append(form)
    dialog.add(
        row(*columns, spacing=28),
        "Tab reaches every chip and chart. On a chip, Space removes or restores it.",
    )
    dialog.run()


def show_card(parent: QWidget, bundle: Bundle) -> None:
    dialog = Dialog(parent, f"About the model {bundle.id}", None, "Close", width=820)
    view = _CardView(openLinks=False)
    view.setAccessibleName("Model card")
    features = QTextDocument.MarkdownFeature
    view.document().setDocumentMargin(14)
    view.document().setMarkdown(
        bundle.card(), features.MarkdownDialectGitHub | features.MarkdownNoHTML
    )
    view.moveCursor(QTextCursor.MoveOperation.Start)
    view.setMinimumHeight(500)
    dialog.add(view)
    dialog.run()


def show_about(parent: QWidget) -> None:
    inform(
        parent,
        f"{TITLE} {__version__}",
        "Offline review of posts that may show suicide risk, after the TRIDENT system of "
        "Shelat et al. 2026.",
        NO_DIAGNOSIS,
        "It uses Qt through PySide6, under the LGPL version 3. A stand-alone build has "
        "the licences of all its libraries in its licences folder.",
    )
