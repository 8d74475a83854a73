"""Label Studio tasks, with annotations and predictions."""

from collections.abc import Mapping
from typing import Any
from xml.sax.saxutils import quoteattr

from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.codebook import Codebook, Level
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record, iso
from trident_core.exchange.formats import marks
from trident_core.exchange.formats.json_writing import write_objects
from trident_core.exchange.native import post_fields, with_extra
from trident_core.exchange.reviews import log_fields, review_fields
from trident_core.exchange.rows import Output, ReadOptions
from trident_core.exchange.tables.columns import LINKS
from trident_core.exchange.tables.label_cells import TIMING_CLASSES

_MODEL_DETAILS = ("probabilities", "timing_probabilities", "factor_scores", "raised_by", "error")


def labelling_config(codebook: Codebook) -> str:
    def tags(tag: str, names: list[str]) -> str:
        return "".join(f"    <{tag} value={quoteattr(name)}/>\n" for name in names)

    return (
        '<View>\n  <Labels name="evidence" toName="text">\n'
        f"{tags('Label', [marks.EVIDENCE, *codebook.factor_names])}  </Labels>\n"
        '  <Text name="text" value="$text"/>\n'
        '  <Choices name="risk" toName="text" choice="single" showInline="true">\n'
        f"{tags('Choice', [level.label for level in Level])}  </Choices>\n"
        '  <Choices name="timing" toName="text" choice="single" showInline="true">\n'
        f"{tags('Choice', list(TIMING_CLASSES.values()))}  </Choices>\n"
        '  <Choices name="factors" toName="text" choice="multiple">\n'
        f"{tags('Choice', list(codebook.factor_names))}  </Choices>\n"
        '  <TextArea name="note" toName="text" maxSubmissions="1"/>\n</View>\n'
    )


def recognises(value: Mapping[str, Any]) -> bool:
    return isinstance(value.get("data"), dict) and "text" not in value


def _result_cells(entry: Mapping[str, Any], codebook: Codebook) -> dict[str, Any]:
    values = [item.get("value", {}) for item in entry.get("result") or ()]
    classes = [name for value in values for name in value.get("choices", ())]
    spans = [
        (name, {key: value.get(key) for key in ("start", "end", "text")})
        for value in values
        for name in value.get("labels", ())
    ]
    notes = [
        line for value in values if isinstance(value.get("text"), list) for line in value["text"]
    ]
    ours = entry.get(marks.LEFTOVERS, {})
    labels = marks.label_cells(classes, spans, ours.get("labels", {}), codebook)
    return labels | {"note": "\n".join(notes)} | {k: v for k, v in ours.items() if k != "labels"}


def _annotation_cells(entry: Mapping[str, Any], codebook: Codebook) -> dict[str, Any]:
    user = entry.get("completed_by")
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    name = user if isinstance(user, str) else f"user {user or entry.get('id', 1)}"
    cells = {
        "reviewer": GOLD if entry.get("ground_truth") else name,
        "reviewed_at": entry.get("updated_at") or entry.get("created_at"),
        "seconds": entry.get("lead_time"),
    }
    if entry.get("was_cancelled"):
        return cells | {"status": "skipped"} | _result_cells({**entry, "result": []}, codebook)
    return cells | _result_cells(entry, codebook)


def to_cells(task: Mapping[str, Any], options: ReadOptions) -> dict[str, Any]:
    cells = dict(task["data"])
    if "post_id" in cells and "row_id" not in cells and "id" not in cells:
        cells["id"] = cells.pop("post_id")
    entries = task.get("annotations") or task.get("completions") or ()
    annotations = [_annotation_cells(entry, options.codebook) for entry in entries]
    ours = dict(task.get(marks.LEFTOVERS, {}))
    annotations += ours.pop("drafts", ())
    cells |= ours
    if (
        len(annotations) == 1
        and annotations[0]["reviewer"] == GOLD
        and "review_id" not in annotations[0]
    ):
        cells |= {
            k: v
            for k, v in annotations[0].items()
            if k in ("classes", "evidence", "factor_evidence", "layers")
        }
    elif annotations:
        cells["annotations"] = annotations
    if predictions := task.get("predictions"):
        latest = predictions[-1]
        if isinstance(latest, dict):  # some exports list only the predictions' ids
            cells["model"] = _result_cells(latest, options.codebook) | {
                "model_name": latest.get("model_version")
            }
    return cells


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
    prediction = record.prediction
    # What stands may repeat an annotation with another's timing. Here each appears once, as it is.
    listed = {each.uid or n: each for n, each in enumerate(record.annotations)}.values()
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
