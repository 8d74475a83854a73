"""Labels as annotation tools hold them: classes for the post, and named spans."""

from collections.abc import Iterable, Mapping
from typing import Any

from trident_core.domain.codebook import Codebook
from trident_core.domain.labels import Labels, Span
from trident_core.domain.posts import Record
from trident_core.exchange.tables.label_cells import TIMING_CLASSES

EVIDENCE = "evidence"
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
    return leftovers


def label_cells(
    classes: Iterable[str],
    spans: Iterable[tuple[str, dict[str, Any]]],
    leftovers: Mapping[str, Any],
    codebook: Codebook,
) -> dict[str, Any]:
    """A span named after a factor shows that factor; any other span is evidence."""
    unplaced = [(name, Span(text).to_json()) for name, text in leftovers.get("unplaced", ())]
    cells: dict[str, Any] = {"classes": list(classes), "evidence": [], "factor_evidence": {}}
    for name, span in [*spans, *unplaced]:
        if factor := codebook.find_factor(name):
            cells["factor_evidence"].setdefault(factor, []).append(span)
        else:
            cells["evidence"].append(span)
    if not any(cells.values()) and not leftovers:
        return {}
    return cells | {"layers": leftovers.get("layers", ["evidence", "factors"])}


def losses_of_one_answer(records: Iterable[Record]) -> list[str]:
    notes = set()
    for record in records:
        if leftovers_of(record.answer):
            notes.add(LEFTOVERS_NOTE)
        if record.annotations or record.prediction:
            notes.add(ONE_ANSWER_NOTE)
    return sorted(notes)
