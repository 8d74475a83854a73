"""All that the Compare tab shows for two sources, in one call that can run off the window."""

from dataclasses import dataclass

from trident_core.metrics import queues
from trident_core.metrics.agreement import Agreement, measure_agreement
from trident_core.metrics.summary import Summary, summarise
from trident_core.metrics.tally import Tally, assessed_ids
from trident_core.project.listings import differing_cases
from trident_core.project.sources import LabelSource, SourceKind, answers_from, list_sources
from trident_core.project.store import Project

DISAGREEMENTS = "Disagreements, severe first"
LIKELY_MISTAKES = "Likely mistakes in the labels"
LEAST_SURE = "Least sure, to label next"
CONFLICTS = "Reviewers' differing decisions"


@dataclass(frozen=True)
class Comparison:
    """`agreement` is between the two sources; `team` among all raters, if there are several."""

    reference: LabelSource
    other: LabelSource
    summary: Summary
    queues: dict[str, list[str]]
    agreement: Agreement
    team: Agreement | None


def compare_sources(project: Project, reference: LabelSource, other: LabelSource) -> Comparison:
    raters = [source for source in list_sources(project) if source.kind is SourceKind.RATER]
    raters = raters if len(raters) > 1 else []
    answers = {source: answers_from(project, source) for source in {reference, other, *raters}}
    tally = Tally(answers[reference], answers[other])
    model, people = (other, reference) if other.kind is SourceKind.MODEL else (reference, other)
    labelled = set() if people.kind is SourceKind.MODEL else assessed_ids(answers[people])
    second = other.title + (" again" if other.title == reference.title else "")
    return Comparison(
        reference,
        other,
        summarise(tally),
        {
            DISAGREEMENTS: queues.disagreements(tally),
            LIKELY_MISTAKES: queues.likely_mistakes(tally),
            LEAST_SURE: queues.least_sure(answers[model], labelled),
            CONFLICTS: [case.post.id for case in differing_cases(project)],
        },
        measure_agreement({reference.title: answers[reference], second: answers[other]}),
        measure_agreement({source.title: answers[source] for source in raters}) if raters else None,
    )
