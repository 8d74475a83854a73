"""Streams one sheet of text and numbers into a workbook.

The libraries either hold every cell in memory or leave the posts in temporary files, and take over
twice as long.
"""

import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import Any
from xml.sax.saxutils import escape

from trident_core.domain.errors import InputError
from trident_core.exchange.native import cell_text

MAX_ROWS, MAX_COLUMNS, MAX_BYTES = 1_048_576, 16_384, 2_000_000_000
# What XML cannot hold is written as _xHHHH_, so text that looks like that needs it too.
_NEEDS_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/>
</Relationships>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_LINKS}/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="{_LINKS}/styles" Target="styles.xml"/></Relationships>""",
    "xl/workbook.xml": f"""<workbook {_MAIN} xmlns:r="{_LINKS}">
<bookViews><workbookView/></bookViews>
<sheets><sheet name="Posts" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    "xl/styles.xml": f"""<styleSheet {_MAIN}><fonts count="2">
<font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="2"><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>""",
}
_FROZEN_HEADER = """<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>
</sheetView></sheetViews>"""


def _row(number: int, letters: Sequence[str], values: Iterable[Any], style: str = "") -> bytes:
    cells = []
    for letter, value in zip(letters, values, strict=True):
        if type(value) in (int, float) and abs(value) < 1e15:
            cells.append(f'<c r="{letter}{number}"><v>{value}</v></c>')
        elif text := cell_text(value):
            if "_x" in text or not text.isprintable():
                text = _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            cells.append(
                f'<c r="{letter}{number}"{style} t="inlineStr">'
                f'<is><t xml:space="preserve">{escape(text)}</t></is></c>'
            )
    return f'<row r="{number}">{"".join(cells)}</row>'.encode()


def write_sheet(path: Path, widths: Mapping[str, int], rows: Iterable[Mapping[str, Any]]) -> None:
    """`widths` has the columns' names, in their order. No cell is ever a formula."""
    if len(widths) > MAX_COLUMNS:
        raise InputError(f"A workbook holds at most {MAX_COLUMNS:,} columns. Use JSON Lines.")
    spellings = (each for size in (1, 2, 3) for each in product(ascii_uppercase, repeat=size))
    letters = ["".join(next(spellings)) for _ in widths]
    columns = "".join(
        f'<col min="{index}" max="{index}" width="{width}" customWidth="1"/>'
        for index, width in enumerate(widths.values(), 1)
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _FIXED_PARTS.items():
            book.writestr(name, content)
        # Without ZIP64, which some spreadsheet programs call damage.
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            head = f"<worksheet {_MAIN}>{_FROZEN_HEADER}<cols>{columns}</cols><sheetData>"
            number, size = 1, sheet.write(head.encode() + _row(1, letters, widths, ' s="1"'))
            for number, row in enumerate(rows, 2):
                cells = _row(number, letters, map(row.get, widths))
                size += len(cells)
                if number > MAX_ROWS or size > MAX_BYTES:
                    raise InputError(
                        f"A workbook holds at most {MAX_ROWS - 1:,} posts and "
                        f"{MAX_BYTES // 10**9} GB. Use CSV or JSON Lines."
                    )
                sheet.write(cells)
            end = f'</sheetData><autoFilter ref="A1:{letters[-1]}{number}"/></worksheet>'
            sheet.write(end.encode())
