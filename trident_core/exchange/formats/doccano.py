"""doccano's JSON Lines. Its editor counts UTF-16 units, so they are the default both ways."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from trident_core.domain.labels import Span
from trident_core.domain.placing import from_utf16, to_utf16
from trident_core.domain.posts import Record
from trident_core.exchange.formats import marks
from trident_core.exchange.native import post_fields, with_extra
from trident_core.exchange.rows import Output, ReadOptions
from trident_core.exchange.tables.cells import structured
from trident_core.exchange.tables.label_cells import CLASS_GAP, EVIDENCE, Marks

TITLE = "doccano"
MEMBER = "\0member"  # in a zipped export, whose file a record came from: "" for everyone's
_LABEL_KEYS = ("label", "labels", "cats", "entities", "annotations")
_OWN = (*_LABEL_KEYS, "relations", "meta", "annotation_approver", marks.LEFTOVERS, MEMBER)
_LOST_ON_IMPORT = ("filename", "Comments")
SETUP_NOTE = (
    "In doccano, choose “Intent Detection and Slot Filling”. It drops spans that overlap, so a "
    "factor's sentence that would is kept as metadata. Offsets count UTF-16 units, as its editor "
    "does."
)


def recognises(record: Mapping[str, Any]) -> bool:
    listed = record.get("annotations")
    first = listed[0] if isinstance(listed, list) and listed else None
    if {MEMBER, "annotation_approver"} & record.keys() or (
        isinstance(first, dict) and "label" in first
    ):
        return True
    lists = {key for key in (*_LABEL_KEYS[:-1], "Comments") if isinstance(record.get(key), list)}
    ours = {"level", "evidence", "factors", "annotations", "error", "status"} & set(record)
    shaped = lists > {"Comments"} or bool(lists and not ours)
    return shaped and isinstance(record.get("text", record.get("data")), str)


def post_key(record: Mapping[str, Any]) -> str | None:
    shared = [(key, record[key]) for key in sorted(record) if key not in (*_OWN, "Comments")]
    return repr(shared) if record.get(MEMBER) else None


def _span(text: str, start: int, end: int, options: ReadOptions) -> dict[str, int]:
    if options.offsets != "code-points" and 0 <= start < end <= to_utf16(text, len(text)):
        start, end = from_utf16(text, start), from_utf16(text, end)
    return {"start": start, "end": end}


def _listed(value: Any) -> list[Any]:
    if isinstance(value := structured(value), str):
        return list(filter(None, re.split(CLASS_GAP, value)))
    return value if isinstance(value, list) else [value] * (value is not None)


def _metadata_apart(record: Mapping[str, Any]) -> dict[str, Any]:
    """What was imported beside the text comes back beside the labels, under any name."""
    theirs = {"level", "evidence", "factors"} if "Comments" in record else set()
    theirs |= {"label"} if "cats" in record and isinstance(record.get("label"), str) else set()
    absent = record.get(marks.LEFTOVERS, {}).get("absent", ())
    kept = (key for key in record if key not in absent)
    return {f"input_{key}" if key in theirs else key: record[key] for key in kept}


def to_cells(records: Sequence[Mapping[str, Any]], options: ReadOptions) -> dict[str, Any]:
    records = list(map(_metadata_apart, records))
    cells = {key: value for key, value in records[0].items() if key not in _OWN}
    cells = marks.with_meta(cells, records[0])
    if "text" not in cells:
        cells["text"] = cells.pop("data")
    numbered = isinstance(cells.get("id"), int) or (
        MEMBER in records[0] and str(cells.get("id")).isdecimal()
    )
    if "post_id" in cells and numbered and "id" not in options.columns:  # doccano's own number
        cells["id"] = cells.pop("post_id")
    if records[0].get(MEMBER) or not cells.get("Comments"):
        cells.pop("Comments", None)

    by_rater: defaultdict[str, Marks] = defaultdict(Marks)
    notes = {}
    for record in records:
        member = record.get(MEMBER, "")
        marks.with_leftovers(by_rater[member], record.get(marks.LEFTOVERS, {}))
        by_rater[member].pooled = record.get(MEMBER) == ""
        by_rater[member].left += ["relations"] if record.get("relations") else []
        remarks = _listed(record.get("Comments")) if member else ()
        notes[member] = "\n".join(c["comment"] if isinstance(c, dict) else c for c in remarks)
        for key in _LABEL_KEYS:
            for item in _listed(record.get(key) or None):
                if isinstance(item, list):
                    item = dict(zip(("start_offset", "end_offset", "label"), item, strict=True))
                elif not isinstance(item, dict):
                    item = {"label": item}
                found = by_rater[f"user {item['user']}" if "user" in item else member]
                if "label" not in item:
                    found.left.append(f"entries of {key} that name no label")
                elif "start_offset" in item:
                    span = _span(cells["text"], item["start_offset"], item["end_offset"], options)
                    found.spans.append((str(item["label"]), span))
                else:
                    found.classes.append(str(item["label"]))
        for name, start, end in record.get(marks.LEFTOVERS, {}).get("overlapping", ()):
            if name in by_rater[member].classes:  # else the factor has been taken off since
                by_rater[member].spans.append((name, {"start": start, "end": end}))
    return cells | marks.rater_cells(by_rater, notes)


def to_line(record: Record) -> dict[str, Any]:
    labels, text = record.answer, record.post.text
    leftovers = marks.leftovers_of(labels)
    shown: list[tuple[str, Span]] = []
    for name, span in (pair for pair in marks.named_spans(labels) if pair[1].placed):
        if name != EVIDENCE and any(other.overlaps(span.start, span.end) for _, other in shown):
            leftovers.setdefault("overlapping", []).append([name, span.start, span.end])
        else:
            shown.append((name, span))
    line = {"text": ""} | post_fields(record.post)
    line["cats"] = marks.classes_of(labels)
    line["entities"] = [[to_utf16(text, s.start), to_utf16(text, s.end), name] for name, s in shown]
    if leftovers:
        line[marks.LEFTOVERS] = leftovers
    line = with_extra(line, record.post)
    return {f"input_{key}" if key in _LOST_ON_IMPORT else key: line[key] for key in line}


def write(output: Output) -> list[str]:
    """doccano fails on lines whose keys differ, and can guess wrongly at any text but ASCII."""
    shapes = {tuple(to_line(record)): None for record in output.records()}
    keys = dict.fromkeys(chain(*shapes), "")
    with output.path.open("w", encoding="ascii", newline="\n") as file:
        for line in map(to_line, output.records()):
            if len(shapes) > 1:
                absent = [key for key in keys if key not in line and key != marks.LEFTOVERS]
                leftovers = line.get(marks.LEFTOVERS, {}) | {"absent": absent}
                line = keys | line | {marks.LEFTOVERS: leftovers}
            file.write(json.dumps(line) + "\n")
    return [SETUP_NOTE, *marks.losses_of_one_answer(output.records())]
