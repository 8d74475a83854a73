"""Annotations and actions as fields of a file, with what each had seen, and back."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from trident_core.domain.annotations import Annotation
from trident_core.domain.codebook import find_level
from trident_core.domain.followups import Action, ActionKind, Outcome
from trident_core.domain.history import Edit
from trident_core.domain.posts import Record, iso
from trident_core.exchange.rows import RowError

_UID = re.compile(r"[\w-]{1,64}")


def _seal(post_id: str, annotation: Annotation) -> tuple[str, str]:
    """Two short hashes, which show if a row was copied to another post or edited by hand."""
    labels = annotation.labels
    places = [(span.start, span.end) for span in labels.evidence or ()]
    said = [
        annotation.rater,
        annotation.status,
        labels.level,
        labels.timing,
        labels.factors,
        places,
        *sorted(labels.scales.items()),
    ]
    post, content = (
        hashlib.sha256(json.dumps(each).encode()).hexdigest()[:6] for each in (post_id, said)
    )
    return post, content


def each_once(annotations: Sequence[Annotation]) -> list[Annotation]:
    """A row shows what stands, which may mix two decisions. The annotation itself then follows."""
    return list({each.uid or n: each for n, each in enumerate(annotations)}.values())


def review_fields(post_id: str, annotation: Annotation) -> dict[str, Any]:
    """A draft's labels go under `draft`, so that nothing takes them for a decision."""
    labels = annotation.labels.to_json()
    fields = ({"draft": labels} if labels else {}) if annotation.status.unfinished else labels
    fields |= {
        "reviewer": annotation.rater or None,
        "reviewed_at": annotation.time and iso(annotation.time),
        "status": annotation.status.value,
        "note": annotation.note,
        "blind": annotation.blind,
        "seconds": annotation.seconds,
    }
    fields |= {"codebook_version": annotation.codebook} if annotation.codebook > 1 else {}
    fields |= {"unsure": True} if annotation.unsure else {}
    return fields | link_fields(post_id, annotation)


def link_fields(post_id: str, annotation: Annotation) -> dict[str, str]:
    if not annotation.uid:
        return {}
    links = {
        "review_id": ".".join((annotation.uid, *_seal(post_id, annotation))),
        "review_saw": " ".join(sorted(annotation.seen)),
        "review_restates": annotation.restates,
    }
    return {name: value for name, value in links.items() if value}


def _uids(value: Any, moved_to: str = "") -> list[str]:
    """Where a post's id was changed, its edits get new ids and keep their links."""
    uids = str(value or "").split()
    if not all(map(_UID.fullmatch, uids)):
        raise RowError("its review ids are not as this product writes them")
    if moved_to:
        return [hashlib.sha256(f"{moved_to} {uid}".encode()).hexdigest()[:32] for uid in uids]
    return uids


def with_links(post_id: str, annotation: Annotation, cells: Mapping[str, Any]) -> Annotation:
    """Labels edited since the export are a new annotation, by someone who saw the exported one."""
    uid, *seal = str(cells.get("review_id") or "").strip().split(".")
    post, content = _seal(post_id, annotation)
    if not _uids(uid):
        return annotation
    moved_to = "" if seal[:1] == [post] else post_id
    (uid,) = _uids(uid, moved_to)[:1]
    seen = frozenset(_uids(cells.get("review_saw"), moved_to))
    if seal[1:] != [content]:
        return replace(annotation, seen=seen | {uid})
    restates = "".join(_uids(cells.get("review_restates"), moved_to)[:1])
    return replace(annotation, uid=uid, seen=seen, restates=restates)


def log_fields(record: Record) -> dict[str, Any]:
    """Follow-ups, and what was undone, since an earlier export may still hold it."""
    undos = [
        {"id": each.uid, "post": record.post.id, "undoes": " ".join(sorted(each.undoes))}
        for each in record.undos
    ]
    return _follow_up_fields(record.post.id, record.actions) | (
        {"undo_log": undos} if undos else {}
    )


def _follow_up_fields(post_id: str, actions: Sequence[Action]) -> dict[str, Any]:
    """The first action, which stands, is spelt out for people. The log is for importing."""
    if not actions:
        return {}
    listed = [
        {
            "id": action.uid,
            "post": post_id,
            "saw": " ".join(sorted(action.seen)),
            "kind": action.kind.value,
            "by": action.by,
            "time": iso(action.time),
            "owner": action.owner,
            "due": action.due and iso(action.due),
            "note": action.note,
            "level": None if action.level is None else action.level.label,
            "urgent": action.urgent,
            "outcome": action.outcome and action.outcome.value,
        }
        for action in actions
    ]
    shown = {f"follow_up_{name}": listed[0][name] for name in ("owner", "due", "note")}
    return {"follow_up": listed[0]["kind"], **shown, "follow_up_log": listed}


def with_logs(
    record: Record, actions: Any, undos: Any, time_of: Callable[[Any], datetime]
) -> Record:
    def links(entry: Mapping[str, Any]) -> dict[str, Any]:
        moved_to = "" if entry["post"] == record.post.id else record.post.id
        seen, undoes = (frozenset(_uids(entry.get(name), moved_to)) for name in ("saw", "undoes"))
        return {"uid": _uids(entry["id"], moved_to)[0], "seen": seen, "undoes": undoes}

    def action(entry: Mapping[str, Any]) -> Action:
        return Action(
            ActionKind(entry["kind"]),
            str(entry["by"]),
            time_of(entry["time"]),
            str(entry["owner"]),
            time_of(entry["due"]) if entry["due"] else None,
            str(entry["note"]),
            find_level(entry["level"] or ""),
            bool(entry["urgent"]),
            Outcome(entry["outcome"]) if entry.get("outcome") else None,
            **links(entry),
        )

    try:
        found = tuple(map(action, actions)), tuple(Edit(**links(entry)) for entry in undos)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise RowError("its follow_up_log or undo_log is not as this product writes it") from None
    return replace(record, actions=found[0], undos=tuple(each for each in found[1] if each.undoes))
