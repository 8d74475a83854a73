"""doccano's JSON Lines. Its editor counts UTF-16 units, so they are the default both ways."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from trident_core.domain.placing import from_utf16, to_utf16
from trident_core.domain.posts import Record
from trident_core.exchange.formats import marks
from trident_core.exchange.formats.json_writing import write_objects
from trident_core.exchange.native import post_fields, with_extra
from trident_core.exchange.rows import Output, ReadOptions
from trident_core.exchange.tables.label_cells import Marks

TITLE = "doccano"
MEMBER = "\0member"  # in a zipped export, whose file a record came from
_LABEL_KEYS = ("label", "labels", "cats", "entities", "annotations")
_OWN = (*_LABEL_KEYS, "relations", "meta", "annotation_approver", marks.LEFTOVERS, MEMBER)
SETUP_NOTE = (
    "In doccano, choose “Intent Detection and Slot Filling” and allow overlapping spans, or it "
    "drops labels without a word. Offsets count UTF-16 units, as its editor does."
)


def recognises(record: Mapping[str, Any]) -> bool:
    listed = record.get("annotations")
    first = listed[0] if isinstance(listed, list) and listed else None
    if "annotation_approver" in record or (isinstance(first, dict) and "label" in first):
        return True
    lists = any(isinstance(record.get(key), list) for key in (*_LABEL_KEYS[:-1], "Comments"))
    ours = {"level", "evidence", "factors", "annotations", "error", "status"} & set(record)
    return lists and not ours and isinstance(record.get("text", record.get("data")), str)


def post_key(record: Mapping[str, Any]) -> str | None:
    return repr([record.get(key) for key in ("id", "text", "data")]) if MEMBER in record else None


def _span(text: str, start: int, end: int, options: ReadOptions) -> dict[str, int]:
    if options.offsets != "code-points" and 0 <= start < end <= to_utf16(text, len(text)):
        start, end = from_utf16(text, start), from_utf16(text, end)
    return {"start": start, "end": end}


def to_cells(records: Sequence[Mapping[str, Any]], options: ReadOptions) -> dict[str, Any]:
    cells = {key: value for key, value in records[0].items() if key not in _OWN}
    cells = marks.with_meta(cells, records[0])
    if "text" not in cells:
        cells["text"] = cells.pop("data")
    if "post_id" in cells and isinstance(cells.get("id"), int):  # doccano's own row number
        cells["id"] = cells.pop("post_id")
    if MEMBER in records[0] or not cells.get("Comments"):
        cells.pop("Comments", None)

    by_rater: defaultdict[str, Marks] = defaultdict(Marks)
    notes = {}
    for record in records:
        member = record.get(MEMBER, "")
        marks.with_leftovers(by_rater[member], record.get(marks.LEFTOVERS, {}))
        by_rater[member].left += ["relations"] if record.get("relations") else []
        remarks = record.get("Comments") or () if member else ()
        notes[member] = "\n".join(c["comment"] if isinstance(c, dict) else c for c in remarks)
        for key in _LABEL_KEYS:
            given = record.get(key) or []
            for item in given if isinstance(given, list) else [given]:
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
    return cells | marks.rater_cells(by_rater, notes)


def to_line(record: Record) -> dict[str, Any]:
    labels, text = record.answer, record.post.text
    line = {"text": ""} | post_fields(record.post)
    line["cats"] = marks.classes_of(labels)
    line["entities"] = [
        [to_utf16(text, span.start), to_utf16(text, span.end), name]
        for name, span in marks.named_spans(labels)
        if span.placed
    ]
    if leftovers := marks.leftovers_of(labels):
        line[marks.LEFTOVERS] = leftovers
    return with_extra(line, record.post)


def write(output: Output) -> list[str]:
    write_objects(map(to_line, output.records()), output.path)
    return [SETUP_NOTE, *marks.losses_of_one_answer(output.records())]
