"""Prodigy's JSON Lines: a record for each question that an annotator answered."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from trident_core.exchange.formats import marks
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.tables.columns import LABEL_ROLES, guess_roles
from trident_core.exchange.tables.label_cells import Marks

TITLE = "Prodigy"
_ANSWERS = {"accept": "", "reject": "rejected", "ignore": "ignored", None: "unanswered"}
_LABELS = ("label", "accept", "spans")
_OWN = (*_LABELS, "answer", "options", "tokens", "relations", "config", "meta", "versions")


def recognises(record: Mapping[str, Any]) -> bool:
    answered = record.get("answer") in ("accept", "reject", "ignore")
    return "_task_hash" in record or (answered and any(key in record for key in _LABELS))


def post_key(record: Mapping[str, Any]) -> str:
    """Beside the post and its metadata stand flags and scores, which are one answer's own."""
    fields, meta = _fields(record), marks.with_meta({}, record)
    roles = guess_roles(list(fields), {})
    of_post = {*meta, *(column for role, column in roles.items() if role not in LABEL_ROLES)}
    if "text" not in roles:
        return repr(fields)
    return repr([(name, fields[name]) for name in sorted(of_post - {"score", "pattern"})])


def _fields(record: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in record.items() if key not in _OWN and key[:1] != "_"}
    return marks.with_meta(kept, record)


def to_cells(records: Sequence[Mapping[str, Any]], options: ReadOptions) -> dict[str, Any]:
    by_rater: defaultdict[str, Marks] = defaultdict(Marks)
    for record in records:
        answer = record.get("answer")
        wording = {each["id"]: each.get("text") for each in record.get("options") or ()}
        chosen = [c if isinstance(c, str) else wording.get(c, c) for c in record.get("accept", ())]
        classes = [*filter(None, [record.get("label")]), *chosen]
        rater = record.get("_annotator_id") or record.get("_session_id") or ""
        found = by_rater[str(rater) if answer == "accept" else ""]
        if answer == "accept":
            found.classes += classes
        elif classes:
            found.left.append(f"{_ANSWERS[answer]} labels")
        for span in record.get("spans") or ():
            if why := _ANSWERS[answer] or _ANSWERS[span.get("answer", answer)]:
                found.left.append(f"{why} spans")
            else:
                found.spans.append((str(span["label"]), marks.span_in(span)))
        found.left += ["relations"] if record.get("relations") else []
    return dict(ChainMap(*map(_fields, records))) | marks.rater_cells(by_rater)
