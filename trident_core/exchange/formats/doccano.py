"""doccano's JSON Lines. Its editor counts UTF-16 units, so they are the default both ways."""

from collections.abc import Mapping
from typing import Any

from trident_core.domain.placing import from_utf16, to_utf16
from trident_core.domain.posts import Record
from trident_core.exchange.formats import marks
from trident_core.exchange.formats.json_writing import write_objects
from trident_core.exchange.native import post_fields, with_extra
from trident_core.exchange.rows import Output, ReadOptions

_LABEL_KEYS = ("label", "labels", "cats", "entities")
SETUP_NOTE = (
    "In doccano, choose “Intent Detection and Slot Filling” and allow overlapping spans, or it "
    "drops labels without a word. Offsets count UTF-16 units, as its editor does."
)


def recognises(value: Mapping[str, Any]) -> bool:
    lists = any(isinstance(value.get(key), list) for key in (*_LABEL_KEYS, "Comments"))
    return lists and "text" in value and not {"level", "evidence", "factors"} & set(value)


def to_cells(record: Mapping[str, Any], options: ReadOptions) -> dict[str, Any]:
    text = record["text"]

    def offset(value: int) -> int:
        if options.offsets == "code-points" or not 0 <= value <= to_utf16(text, len(text)):
            return value
        return from_utf16(text, value)

    classes, spans = [], []
    for key in _LABEL_KEYS:
        given = record.get(key) or []
        for item in [given] if isinstance(given, str) else given:
            if isinstance(item, str):
                classes.append(item)
                continue
            if isinstance(item, dict):
                item = item["start_offset"], item["end_offset"], item["label"]
            start, end, name = item
            spans.append((str(name), {"start": offset(start), "end": offset(end)}))

    skipped = (*_LABEL_KEYS, "relations", marks.LEFTOVERS)
    cells = {k: v for k, v in record.items() if k not in skipped and (v or k != "Comments")}
    if "post_id" in cells and isinstance(cells.get("id"), int):  # doccano's own row number
        cells["id"] = cells.pop("post_id")
    return cells | marks.label_cells(
        classes, spans, record.get(marks.LEFTOVERS, {}), options.codebook
    )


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
