"""Prints a report's HTML to a PDF file."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument
from PySide6.QtWidgets import QApplication

from trident_core.domain.files import replacing
from trident_core.reports.document import Document


def save_pdf(document: Document, path: Path) -> None:
    packed = QBuffer()
    packed.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(packed)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(15, 15, 15, 15), QPageLayout.Unit.Millimeter)
    writer.setResolution(96)
    page = QTextDocument()
    page.setDefaultFont(QApplication.font())
    page.documentLayout().setPaintDevice(writer)
    page.setHtml(document.html("body { margin: 0; }"))
    page.setPageSize(writer.pageLayout().paintRectPixels(96).size().toSizeF())
    page.print_(writer)
    with replacing(path) as draft:
        draft.write_bytes(packed.data().data())
