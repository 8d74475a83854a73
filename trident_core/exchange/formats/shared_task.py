"""The workbook and the submission file of the IEEE BigData 2026 Cup."""

from itertools import chain
from typing import Any

from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record
from trident_core.exchange.formats import delimited, workbook
from trident_core.exchange.native import post_fields
from trident_core.exchange.rows import Output, Records
from trident_core.exchange.tables.label_cells import join_phrases


def _notation(labels: Labels) -> list[str]:
    if labels.level is None:
        return ["", "", ""]
    return [
        labels.level.label,
        join_phrases(span.text for span in labels.evidence or ()),
        repr(list(labels.factors or ())),
    ]


def _losses(records: Records, what: str) -> list[str]:
    notes = [f"This format leaves out {what}."]
    answers = [record.answer for record in records()]
    if unlabelled := sum(labels.level is None for labels in answers):
        notes.append(f"Posts with no level, and so with empty labels: {unlabelled:,}.")
    if split := sum(any(";" in span.text for span in each.evidence or ()) for each in answers):
        notes.append(f"Posts with “;” in a phrase, which will read as two: {split:,}.")
    return notes


def write_submission(output: Output) -> list[str]:
    records = output.records
    rows = ([record.post.id, *_notation(record.answer)] for record in records())
    header = ["row_id", "risk_level", "evidence", "factors"]
    notes = delimited.write_table(output.path, chain([header], rows), encoding="utf-8")
    return notes + _losses(
        records, "the text, authors, timing, scales, offsets and factors' sentences"
    )


def _workbook_row(record: Record) -> dict[str, Any]:
    post = record.post
    names = ("suicide risk", "evidence for suicide risk level", "factors")
    row = {"row_id": post.id, "anon_user_id": post.author, "post_id": post.position}
    text = post_fields(post).get("text", "")
    return row | {"post": text} | dict(zip(names, _notation(record.answer), strict=True))


def write_workbook(output: Output) -> list[str]:
    notes = workbook.write(output, _workbook_row, order=list)
    return notes + _losses(
        output.records, "times, timing, offsets, factors' sentences and other columns"
    )
