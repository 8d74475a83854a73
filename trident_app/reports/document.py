"""Builds a self-contained page, and saves it as HTML or PDF. Every string given is escaped."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSize
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument
from PySide6.QtWidgets import QApplication

from trident_app.widgets.chart import Chart
from trident_app.widgets.offsets import ShownText
from trident_app.wording import NO_DIAGNOSIS, clock
from trident_core.domain.files import replacing
from trident_core.domain.posts import now
from trident_core.metrics.tables import Table

_STYLE = """
body { color: #1d232b; font-size: 9pt; max-width: 900px; margin: 24px auto; }
h1 { font-size: 16pt; } h3 { font-size: 11.5pt; margin-top: 16px; margin-bottom: 4px; }
p { margin-top: 3px; margin-bottom: 3px; } .muted { color: #59626e; }
table { border-collapse: collapse; }
th { background-color: #f3f4f6; text-align: left; white-space: nowrap; }
td, th { border-bottom: 1px solid #dcdfe4; padding: 3px 6px; vertical-align: top; }
"""


def _text(text: str) -> str:
    return escape(ShownText(text).text).replace("\n", "<br>")


class Document:
    def __init__(self, title: str, by: str) -> None:
        self._title = title
        self._parts = [f"<h1>{_text(title)}</h1>"]
        self.paragraph(f"Made by {by} on {clock(now())}. {NO_DIAGNOSIS}", muted=True)

    def heading(self, text: str) -> None:
        self._parts.append(f"<h3>{_text(text)}</h3>")

    def paragraph(self, text: str, muted: bool = False) -> None:
        if text:
            self._parts.append(f'<p class="{"muted" if muted else "plain"}">{_text(text)}</p>')

    def table(self, table: Table, widths: Sequence[int] = ()) -> None:
        """`widths` are percentages."""
        self.heading(table.title)
        if not table.rows:
            self.paragraph("None.")
            return
        sizes = [f' width="{width}%"' for width in widths] or [""] * len(table.header)
        head = "".join(
            f'<th align="left"{size}>{_text(name)}</th>'
            for name, size in zip(table.header, sizes, strict=True)
        )
        rows = "".join(
            f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row)}</tr>" for row in table.rows
        )
        self._parts.append(f'<table width="100%"><thead><tr>{head}</tr></thead>{rows}</table>')

    def chart(self, chart: Chart, size: QSize) -> None:
        packed = QBuffer()
        packed.open(QIODevice.OpenModeFlag.WriteOnly)
        chart.image(size).save(packed, "PNG")  # type: ignore[call-overload]
        data = base64.b64encode(packed.data().data()).decode()
        self._parts.append(
            f'<p><img alt="{escape(chart.accessibleName())}" width="{size.width()}" '
            f'height="{size.height()}" src="data:image/png;base64,{data}"></p>'
        )

    def html(self, more_style: str = "") -> str:
        return (
            '<!DOCTYPE html><html lang="en"><head><meta '
            f'charset="utf-8"><title>{escape(self._title)}</title>'
            f"<style>{_STYLE}{more_style}</style></head><body>{''.join(self._parts)}</body></html>"
        )

    def save(self, path: Path) -> None:
        as_html = path.suffix.lower() in (".html", ".htm")
        content = self.html("body { font: 11pt sans-serif; }").encode() if as_html else self._pdf()
        with replacing(path) as draft:
            draft.write_bytes(content)

    def _pdf(self) -> bytes:
        packed = QBuffer()
        packed.open(QIODevice.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(packed)
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF(15, 15, 15, 15), QPageLayout.Unit.Millimeter)
        writer.setResolution(96)
        page = QTextDocument()
        page.setDefaultFont(QApplication.font())
        page.documentLayout().setPaintDevice(writer)
        page.setHtml(self.html("body { margin: 0; }"))
        page.setPageSize(writer.pageLayout().paintRectPixels(96).size().toSizeF())
        page.print_(writer)
        return bytes(packed.data().data())
