"""Builds a self-contained page of HTML. Every string given is escaped."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from trident_core.domain.files import replacing
from trident_core.domain.posts import now
from trident_core.metrics.tables import Table
from trident_core.reports.shown_text import ShownText
from trident_core.reports.wording import NO_DIAGNOSIS, clock

_STYLE = """
body { color: #1d232b; font-size: 9pt; max-width: 900px; margin: 24px auto; }
h1 { font-size: 16pt; } h3 { font-size: 11.5pt; margin-top: 16px; margin-bottom: 4px; }
p { margin-top: 3px; margin-bottom: 3px; } .muted { color: #59626e; }
.warning { color: #a8231b; font-weight: bold; }
table { border-collapse: collapse; }
th { background-color: #f3f4f6; text-align: left; white-space: nowrap; }
td.group { background-color: #e3edfa; }
td, th { border-bottom: 1px solid #dcdfe4; padding: 3px 6px; vertical-align: top; }
"""
_IN_A_BROWSER = """
body { font: 11pt sans-serif; } h3 { break-after: avoid; }
@page { @bottom-right { content: "Page " counter(page) " of " counter(pages); } }
"""


def _text(text: str) -> str:
    return escape(ShownText(text).text).replace("\n", "<br>")


def _cells(row: Sequence[str], columns: int) -> str:
    if len(row) == columns:
        return "".join(f"<td>{_text(cell)}</td>" for cell in row)
    first, gap, rest = _text(row[0]).partition("<br>")
    return f'<td class="group" colspan="{columns}"><b>{first}</b>{gap}{rest}</td>'


class Document:
    def __init__(self, title: str, by: str) -> None:
        self.title = title
        self._parts = [f"<h1>{_text(title)}</h1>"]
        self.paragraph(f"Made by {by} on {clock(now())}. {NO_DIAGNOSIS}", muted=True)

    def heading(self, text: str) -> None:
        self._parts.append(f"<h3>{_text(text)}</h3>")

    def paragraph(self, text: str, muted: bool = False) -> None:
        if text:
            self._parts.append(f'<p class="{"muted" if muted else "plain"}">{_text(text)}</p>')

    def warning(self, text: str) -> None:
        if text:
            self._parts.append(f'<p class="warning">{_text(text)}</p>')

    def table(self, table: Table, widths: Sequence[int] = (), if_empty: str = "None.") -> None:
        """`widths` are percentages. A row of one cell heads the rows under it."""
        self.heading(table.title)
        if not table.rows:
            self.paragraph(if_empty)
            return
        sizes = [f' width="{width}%"' for width in widths] or [""] * len(table.header)
        head = "".join(
            f'<th align="left"{size}>{_text(name)}</th>'
            for name, size in zip(table.header, sizes, strict=True)
        )
        rows = "".join(f"<tr>{_cells(row, len(sizes))}</tr>" for row in table.rows)
        self._parts.append(f'<table width="100%"><thead><tr>{head}</tr></thead>{rows}</table>')

    def html(self, more_style: str = "") -> str:
        return (
            '<!DOCTYPE html><html lang="en"><head><meta '
            f'charset="utf-8"><title>{escape(self.title)}</title>'
            f"<style>{_STYLE}{more_style}</style></head><body>{''.join(self._parts)}</body></html>"
        )

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.html(_IN_A_BROWSER).encode())
