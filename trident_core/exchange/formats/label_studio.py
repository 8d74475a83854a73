"""Label Studio tasks, with annotations and predictions, and its flat exports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import quoteattr

from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.codebook import Codebook, Level, find_level, find_timing, name_key
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record, iso
from trident_core.exchange.formats import marks
from trident_core.exchange.formats.json_writing import write_objects
from trident_core.exchange.native import post_fields, with_extra
from trident_core.exchange.reviews import each_once, log_fields, review_fields
from trident_core.exchange.rows import Output, ReadOptions, RowError
from trident_core.exchange.tables.cells import is_blank, structured
from trident_core.exchange.tables.columns import LINKS, guess_roles
from trident_core.exchange.tables.label_cells import EVIDENCE, MARKS, TIMING_CLASSES, Marks

TITLE = "Label Studio"
_RESULTS = ("annotations", "completions", "predictions")
_OWN_ID = "trident_id"
# A flat export has a row for each annotation, in which these replace any data of the same name.
_FLAT = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_VALUE_KEYS = frozenset({"choices", "labels", "taxonomy", "rating", "number", "end"})
_ADDRESS = re.compile(r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://)\S+|\S+\.txt")
_MODEL_DETAILS = ("probabilities", "timing_probabilities", "factor_scores", "raised_by", "error")


def labelling_config(codebook: Codebook) -> str:
    def tags(tag: str, names: list[str]) -> str:
        return "".join(f"    <{tag} value={quoteattr(name)}/>\n" for name in names)

    return (
        '<View>\n  <Labels name="evidence" toName="text">\n'
        f"{tags('Label', [EVIDENCE, *codebook.factor_names])}  </Labels>\n"
        '  <Text name="text" value="$text"/>\n'
        '  <Choices name="risk" toName="text" choice="single" showInline="true">\n'
        f"{tags('Choice', [level.label for level in Level])}  </Choices>\n"
        '  <Choices name="timing" toName="text" choice="single" showInline="true">\n'
        f"{tags('Choice', list(TIMING_CLASSES.values()))}  </Choices>\n"
        '  <Choices name="factors" toName="text" choice="multiple">\n'
        f"{tags('Choice', list(codebook.factor_names))}  </Choices>\n"
        '  <TextArea name="note" toName="text" maxSubmissions="1"/>\n</View>\n'
    )


@lru_cache(maxsize=256)
def _flat_columns(names: tuple[str, ...]) -> dict[str, str]:
    """Where a flat export keeps its own fields, however its header has since been retyped."""
    by_key = {name_key(name): name for name in names}
    found = {name: by_key[name_key(name)] for name in _FLAT if name_key(name) in by_key}
    return found if {"annotation_id", "annotator", "lead_time"} <= found.keys() else {}


def _flat_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: record[column] for name, column in _flat_columns(tuple(record)).items()}


def recognises(record: Mapping[str, Any]) -> bool:
    if not isinstance(record.get("data"), dict):
        return bool(_flat_fields(record))
    has_results = any(key in record for key in _RESULTS)
    return "text" not in record and (has_results or record.keys() <= {"id", "data"})


def post_key(record: Mapping[str, Any]) -> str | None:
    task = _flat_fields(record).get("id")
    return None if is_blank(task) else repr(task)


def _flat_values(
    name: str, cell: Any, roles: Mapping[str, str], codebook: Codebook
) -> Iterator[Mapping[str, Any]]:
    """A cell's results. A flat row does not say which columns are data, so their shape must."""
    value = structured(cell)
    is_note = name_key(name) == "note"
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, dict) and (is_note or _VALUE_KEYS & each.keys()):
            yield each
        elif isinstance(each, str) and each.strip():
            named = name in (roles.get(role) for role in ("level", "timing", "factors"))
            is_level = find_level(each) is not None and "level" not in roles
            is_factor = name_key(each) in map(name_key, codebook.factor_names)
            if is_note:
                yield {"text": [each]}
            elif named or is_level or is_factor or each in TIMING_CLASSES.values():
                yield {"choices": [each]}


def _task_of(rows: Sequence[Mapping[str, Any]], options: ReadOptions) -> dict[str, Any]:
    """The task that the full export would have held."""
    data: dict[str, Any] = {}
    annotations = []
    for row in rows:
        own, taken = _flat_fields(row), _flat_columns(tuple(row)).values()
        cells = {name: cell for name, cell in row.items() if name not in taken}
        roles = guess_roles(list(cells), options.columns)
        if not isinstance(structured(cells.get(roles.get("level", "")) or None), str):
            roles.pop("level", None)  # spans are often called label
        of_post = [roles.get(role) for role in ("text", "title", "id", "author")]
        annotated, result = not is_blank(own["annotation_id"]), []
        for name, cell in cells.items():
            may_be_result = annotated and name not in of_post
            values = (
                list(_flat_values(name, cell, roles, options.codebook)) if may_be_result else []
            )
            is_data = not values and (name in of_post or not is_blank(cell))
            if is_data and data.setdefault(name, cell) != cell:
                values = [{}]  # raters differ in it, so it is an answer, of no kind that is known
            result += [{"from_name": name, "value": value} for value in values]
        if annotated:
            user = str(own["annotator"] or own["annotation_id"])
            user = f"user {user}" if user.isdecimal() else user
            annotations.append(own | {"completed_by": user, "result": result})
    return {"data": data, "annotations": annotations}


def _result_cells(entry: Mapping[str, Any]) -> dict[str, Any]:
    found, notes = Marks(), []
    for item in entry.get("result") or ():
        value, control = item.get("value", {}), item.get("from_name", "")
        names = [*value.get("choices", ()), *(path[-1] for path in value.get("taxonomy", ()))]
        if name_key(control) == "timing":
            names = [name if find_timing(name) is None else f"timing: {name}" for name in names]
        rating = value.get("rating", value.get("number"))
        if "labels" in value and not {"xpath", "startOffset"} & value.keys():
            found.spans += [(str(name), marks.span_in(value)) for name in value["labels"]]
        elif isinstance(value.get("text"), list):
            notes += value["text"]
        elif rating is not None:
            found.ratings.append(f"{control} {rating}")
        elif not names:
            found.left.append(f"results of {control or item.get('type')}")
        found.classes += names
    ours = dict(entry.get(marks.LEFTOVERS, {}))
    marks.with_leftovers(found, ours.pop("labels", {}))
    return {MARKS: found, "note": "\n".join(notes)} | ours


def _annotation_cells(entry: Mapping[str, Any]) -> dict[str, Any]:
    user = entry.get("completed_by")
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    name = user if isinstance(user, str) else f"user {user or entry.get('id', 1)}"
    cells = {
        "reviewer": GOLD if entry.get("ground_truth") is True else name,
        "reviewed_at": entry.get("updated_at") or entry.get("created_at"),
        "seconds": entry.get("lead_time"),
    }
    if entry.get("was_cancelled") is True:
        return cells | {"status": "skipped"} | _result_cells({**entry, "result": []})
    return cells | _result_cells(entry)


def to_cells(records: Sequence[Mapping[str, Any]], options: ReadOptions) -> dict[str, Any]:
    task = _task_of(records, options) if _flat_fields(records[0]) else records[0]
    cells = dict(task["data"])
    if _ADDRESS.fullmatch(str(cells.get(guess_roles(list(cells), options.columns).get("text")))):
        raise RowError("its text is only the address of a file. Put the text itself in the task")
    post_id = next((name for name in cells if name_key(name) == "postid"), None)
    if _OWN_ID in cells:
        cells["id"] = cells.pop(_OWN_ID)
    elif post_id and not {"id", "row_id"} & {*cells, *options.columns}:
        cells["id"] = cells.pop(post_id)
    annotations = list(
        map(_annotation_cells, task.get("annotations") or task.get("completions") or ())
    )
    ours = dict(task.get(marks.LEFTOVERS, {}))
    annotations += ours.pop("drafts", ())
    cells |= ours
    own = Marks()
    only = annotations[0] if len(annotations) == 1 else {}
    if only.get("reviewer") == GOLD and "review_id" not in only:
        own = only[MARKS]
        own.left += ["notes on ground truth"] if only["note"] else []
    elif annotations:
        cells["annotations"] = annotations
    # Some exports list only the predictions' ids.
    predictions = [each for each in task.get("predictions") or () if isinstance(each, dict)]
    if predictions:
        latest = predictions[-1]
        cells["model"] = _result_cells(latest) | {"model_name": latest.get("model_version")}
    own.left += ["predictions before the last"] if len(predictions) > 1 else []
    own.left += ["drafts that were never submitted"] if task.get("drafts") else []
    return cells | {MARKS: own}


def _result(labels: Labels, note: str = "") -> list[dict[str, Any]]:
    items: list[tuple[str, str, dict[str, Any]]] = []
    if labels.level is not None:
        items.append(("risk", "choices", {"choices": [labels.level.label]}))
    if labels.timing is not None:
        items.append(("timing", "choices", {"choices": [TIMING_CLASSES[labels.timing]]}))
    if labels.factors:
        items.append(("factors", "choices", {"choices": list(labels.factors)}))
    for name, span in marks.named_spans(labels):
        if span.placed:
            items.append(("evidence", "labels", span.to_json() | {"labels": [name]}))
    if note:
        items.append(("note", "textarea", {"text": [note]}))
    return [
        {"id": f"r{index}", "from_name": control, "to_name": "text", "type": kind, "value": value}
        for index, (control, kind, value) in enumerate(items, 1)
    ]


def _annotation(post_id: str, annotation: Annotation) -> dict[str, Any]:
    fields = review_fields(post_id, annotation)
    labels = Labels() if annotation.status.unfinished else annotation.labels
    ours = {
        name: fields[name] for name in ("reviewer", "status", "blind", *LINKS) if name in fields
    }
    ours["labels"] = marks.leftovers_of(labels)
    return {
        "result": _result(labels, annotation.note),
        "was_cancelled": annotation.status is Status.SKIPPED,
        "ground_truth": annotation.rater == GOLD,
        "lead_time": annotation.seconds,
        **({"created_at": iso(annotation.time)} if annotation.time else {}),
        marks.LEFTOVERS: ours,
    }


def to_task(record: Record) -> dict[str, Any]:
    data = post_fields(record.post)
    data = with_extra({"text": ""} | data, record.post)
    # Label Studio renumbers tasks, so the post's id travels in its data.
    if "post_id" not in data and "row_id" not in data:
        data["post_id"] = data.pop("id")
    else:
        data[_OWN_ID] = data["id"]
    prediction = record.prediction
    listed = each_once(record.annotations)
    drafts = [review_fields(record.post.id, a) for a in listed if a.status is Status.DRAFT]
    annotations = [
        a
        for a in listed
        if a.status is Status.SKIPPED or (a.labels.assessed and a.status is not Status.DRAFT)
    ]
    if record.labels.assessed and not (prediction and prediction.labels == record.labels):
        annotations.append(Annotation(GOLD, record.labels, Status.GOLD))
    task = {
        "data": data,
        "annotations": [_annotation(record.post.id, each) for each in annotations],
        "predictions": [],
    }
    if drafts or record.actions or record.undos:
        task[marks.LEFTOVERS] = {"drafts": drafts} | log_fields(record)
    if prediction:
        details = {k: v for k, v in prediction.to_json().items() if k in _MODEL_DETAILS}
        task["predictions"] = [
            {
                "model_version": record.model or "model",
                **({"score": max(prediction.probabilities)} if prediction.probabilities else {}),
                "result": _result(prediction.labels),
                marks.LEFTOVERS: details | {"labels": marks.leftovers_of(prediction.labels)},
            }
        ]
    return task


def write(output: Output) -> list[str]:
    write_objects(map(to_task, output.records()), output.path, as_list=True)
    return [
        "Use the .config.xml file beside the export as the project's labelling config. Label "
        "Studio credits annotations to whoever imports them, and drops raters' names, unplaced "
        "phrases and probabilities, which the file keeps as metadata."
    ]
