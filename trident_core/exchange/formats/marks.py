"""Labels as annotation tools hold them: classes for the post, and named spans."""

from collections.abc import Iterable, Mapping
from typing import Any

from trident_core.domain.labels import Labels, Span
from trident_core.domain.posts import Record
from trident_core.exchange.tables.label_cells import EVIDENCE, MARKS, TIMING_CLASSES, Marks, Rating

LEFTOVERS = "trident"
LEFTOVERS_NOTE = (
    "This format has no place for unplaced phrases, or for “not assessed”. They are kept as "
    "metadata, which the other tool does not show and may drop."
)
ONE_ANSWER_NOTE = (
    "This format holds one set of labels a post. Other raters, drafts, follow-ups, notes, times "
    "and the model's probabilities are left out."
)


def classes_of(labels: Labels) -> list[str]:
    level = [] if labels.level is None else [labels.level.label]
    timing = [] if labels.timing is None else [TIMING_CLASSES[labels.timing]]
    return [*level, *timing, *(labels.factors or ())]


def named_spans(labels: Labels) -> list[tuple[str, Span]]:
    spans = [(EVIDENCE, span) for span in labels.evidence or ()]
    return spans + [(name, s) for name, shown in labels.factor_evidence.items() for s in shown]


def leftovers_of(labels: Labels) -> dict[str, Any]:
    """What classes and spans cannot say."""
    leftovers: dict[str, Any] = {}
    if unplaced := [[name, s.text] for name, s in named_spans(labels) if not s.placed]:
        leftovers["unplaced"] = unplaced
    layers = [name for name in ("evidence", "factors") if getattr(labels, name) is not None]
    if labels.assessed and (len(layers) < 2 or labels.level is None):
        leftovers["layers"] = layers
    if labels.scales:
        leftovers["classes"] = [str(Rating(*pair)) for pair in labels.scales.items()]
    return leftovers


def with_leftovers(found: Marks, leftovers: Mapping[str, Any]) -> Marks:
    found.classes += leftovers.get("classes", ())
    found.spans += [(str(n), Span(text).to_json()) for n, text in leftovers.get("unplaced", ())]
    found.layers = list(leftovers["layers"]) if "layers" in leftovers else None
    return found


def span_in(item: Mapping[str, Any]) -> dict[str, Any]:
    return {key: item.get(key) for key in ("start", "end", "text")}


def with_meta(fields: dict[str, Any], record: Mapping[str, Any]) -> dict[str, Any]:
    """Some tools keep a post's own columns under `meta`."""
    meta = record.get("meta") or {}
    return (meta if isinstance(meta, dict) else {"meta": meta}) | fields


def rater_cells(by_rater: Mapping[str, Marks], notes: Mapping[str, str] = {}) -> dict[str, Any]:
    """Marks that name no rater are the row's own."""
    raters = [
        {"reviewer": name, MARKS: found, "note": notes.get(name, "")}
        for name, found in by_rater.items()
        if name and (found != Marks() or notes.get(name))
    ]
    own = {MARKS: by_rater[""]} if "" in by_rater else {}
    return own | ({"annotations": raters} if raters else {})


def losses_of_one_answer(records: Iterable[Record]) -> list[str]:
    notes = set()
    for record in records:
        if leftovers_of(record.answer):
            notes.add(LEFTOVERS_NOTE)
        if record.annotations or record.prediction:
            notes.add(ONE_ANSWER_NOTE)
    return sorted(notes)
