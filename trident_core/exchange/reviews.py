"""Annotations and actions as fields of a file, with what each had seen, and back."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from trident_core.domain.annotations import Annotation
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.posts import iso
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
    ]
    post, content = (
        hashlib.sha256(json.dumps(each).encode()).hexdigest()[:6] for each in (post_id, said)
    )
    return post, content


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


def _uids(value: Any) -> list[str]:
    uids = str(value or "").split()
    if not all(map(_UID.fullmatch, uids)):
        raise RowError("its review ids are not as this product writes them")
    return uids


def with_links(post_id: str, annotation: Annotation, cells: Mapping[str, Any]) -> Annotation:
    """Labels edited since the export are a new annotation, by someone who saw the exported one."""
    uid, *seal = str(cells.get("review_id") or "").strip().split(".")
    post, content = _seal(post_id, annotation)
    if not _uids(uid) or seal[:1] != [post]:
        return annotation
    seen = frozenset(_uids(cells.get("review_saw")))
    if seal[1:] != [content]:
        return replace(annotation, seen=seen | {uid})
    restates = "".join(_uids(cells.get("review_restates"))[:1])
    return replace(annotation, uid=uid, seen=seen, restates=restates)


def follow_up_fields(actions: Sequence[Action]) -> dict[str, Any]:
    """The first action, which stands, is spelt out for people. The log is for importing."""
    if not actions:
        return {}
    listed = [
        {
            "id": action.uid,
            "saw": " ".join(sorted(action.seen)),
            "kind": action.kind.value,
            "by": action.by,
            "time": iso(action.time),
            "owner": action.owner,
            "due": action.due and iso(action.due),
            "note": action.note,
        }
        for action in actions
    ]
    shown = {f"follow_up_{name}": listed[0][name] for name in ("owner", "due", "note")}
    return {"follow_up": listed[0]["kind"], **shown, "follow_up_log": listed}


def actions_of(log: Any, time_of: Callable[[Any], datetime]) -> tuple[Action, ...]:
    try:
        return tuple(
            Action(
                ActionKind(each["kind"]),
                str(each["by"]),
                time_of(each["time"]),
                str(each["owner"]),
                time_of(each["due"]) if each["due"] else None,
                str(each["note"]),
                uid=_uids(each["id"])[0],
                seen=frozenset(_uids(each["saw"])),
            )
            for each in log
        )
    except (IndexError, KeyError, TypeError, ValueError):
        raise RowError("its follow_up_log is not as this product writes it") from None
