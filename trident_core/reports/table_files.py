"""A table for a paper: as cells to paste, CSV or LaTeX."""

import re
from pathlib import Path

from trident_core.domain.files import replacing
from trident_core.exchange.formats.delimited import write_table
from trident_core.metrics.tables import Table

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an option
    "*": "{*}",
    "█": r"\rule{0.4em}{1ex}",
} | {sign: "\\" + sign for sign in "&%$#_{}"}


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def as_latex(table: Table) -> str:
    """It needs the booktabs package."""
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
    parts = [
        r"\begin{table}\centering",
        rf"\caption{{{_latex(table.title)}}}",
        rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(parts) + "\n"


def as_cells(table: Table) -> str:
    """Tabs between cells, as spreadsheets paste them. No cell can become a formula."""

    def cell(text: str) -> str:
        text = " ".join(text.split())
        return f"'{text}" if re.match(r'[=+@"]|-(?![\d. ()to-]*$)', text) else text

    return "".join("\t".join(map(cell, row)) + "\n" for row in (table.header, *table.rows))


def save_table(table: Table, path: Path) -> None:
    with replacing(path) as draft:
        if path.suffix.lower() == ".tex":
            draft.write_text(as_latex(table), "utf-8")
        else:
            write_table(draft, [table.header, *table.rows])
