"""What people said of a post, and how far each layer of it is their own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from trident_core.decision.heads import Features, Layer
from trident_core.domain.annotations import GOLD, Annotation, Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Codebook
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record
from trident_core.exchange.reviews import each_once
from trident_core.metrics.tally import Answer

ONLY_CONFIRMED = 0.5  # the weight of a suggestion that a person left as it was


@dataclass(frozen=True)
class Teaching:
    answer: Answer
    weights: Mapping[Layer, float]


@dataclass(frozen=True)
class Labelled(Teaching):
    post: str
    features: Features


def _weight(said: Annotation, layer: Layer, case: Case) -> float:
    if said.is_consensus:
        raters = (case.history.labels_of(name) for name in case.sources if name != GOLD)
        return max((_weight(each, layer, case) for each in raters if each), default=1.0)
    if said.unsure:
        return ONLY_CONFIRMED
    if said.blind or said.source == GOLD or layer in said.touched:
        return 1.0
    if said.suggested is None:  # a file does not say what was touched, but may have the suggestion
        confirmed = getattr(said.labels, layer) == getattr(case.suggested, layer)
    else:
        confirmed = layer is not Layer.LEVEL or said.labels.level == said.suggested
    return ONLY_CONFIRMED if confirmed else 1.0


def teaching_of(case: Case, codebook: Codebook) -> Teaching | None:
    """A ruling or consensus, over what stands, over imported gold.

    The model's answers, drafts, screenings and practice teach nothing.
    """
    gold, standing = case.history.labels_of(GOLD), case.standing
    sources = [*standing.decisions[:1], *standing.partial]
    if gold:
        overruled = gold.is_ruling and gold.uid not in {each.uid for each in standing.decisions}
        agreed = (gold.is_ruling or gold.is_consensus) and not overruled
        sources.insert(0 if agreed else len(sources), gold)
    labels, weights, knows = Labels(), {}, frozenset[str]()
    for said in reversed(sources):
        labels = said.labels.over(labels)
        for layer in Layer:
            if getattr(said.labels, layer) not in (None, {}):
                weights[layer] = _weight(said, layer, case)
        if said.labels.factors is not None:
            knows = codebook.own_factors_at(said.codebook)
    return Teaching(Answer(labels, case.post.group, knows=knows), weights) if weights else None


def case_of(record: Record, codebook: Codebook) -> Case:
    """A file's row as a project would hold it. Only an export says which codebook was in use."""
    scored = record.prediction is not None and record.prediction.labels == record.labels
    own = [Annotation(GOLD, record.labels, Status.GOLD)] * (record.labels.assessed and not scored)
    annotations = (
        each if each.uid else replace(each, uid=f"row-{n}", codebook=codebook.version)
        for n, each in enumerate((*each_once(record.annotations), *own))
    )
    return Case(0, record.post, record.prediction, tuple(annotations))
