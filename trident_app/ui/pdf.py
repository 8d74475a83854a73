"""Prints a report's HTML to a PDF file."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QApplication

from trident_core.domain.files import replacing
from trident_core.reports.document import Document

FOOTER_HEIGHT = 28
ROOM_UNDER_A_HEADING = 130


def _keep_headings_with_their_text(page: QTextDocument) -> None:
    page.pageCount()  # which finishes the layout
    height, block = page.pageSize().height(), page.begin()
    while block.isValid():
        if (shape := block.blockFormat()).headingLevel():
            top = page.documentLayout().blockBoundingRect(block).top()
            if height - top % height < ROOM_UNDER_A_HEADING:
                shape.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                QTextCursor(block).setBlockFormat(shape)
                # Qt's own partial layout would leave later tables overlapping, or off the page.
                page.setPageSize(page.pageSize())
                page.pageCount()
        block = block.next()


def save_pdf(document: Document, path: Path) -> None:
    packed = QBuffer()
    packed.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(packed)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(15, 15, 15, 10), QPageLayout.Unit.Millimeter)
    writer.setResolution(96)
    paper = writer.pageLayout().paintRectPixels(96)
    body = QRectF(0, 0, paper.width(), paper.height() - FOOTER_HEIGHT)
    page = QTextDocument()
    page.setDefaultFont(QApplication.font())
    page.documentLayout().setPaintDevice(writer)
    page.setHtml(document.html("body { margin: 0; }"))
    page.setPageSize(body.size())
    _keep_headings_with_their_text(page)
    footer, count = QRectF(0, 0, paper.width(), paper.height()), page.pageCount()
    with QPainter(writer) as painter:
        for number in range(count):
            if number:
                writer.newPage()
            painter.save()
            painter.translate(0, -number * body.height())
            page.drawContents(painter, body.translated(0, number * body.height()))
            painter.restore()
            painter.setFont(QFont(QApplication.font().families(), 8))
            place = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(footer, place, f"Page {number + 1} of {count}")
    with replacing(path) as draft:
        draft.write_bytes(packed.data().data())
