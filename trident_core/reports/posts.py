"""A post as a row of a clinical report, with suggestions kept apart from decisions."""

from trident_core.domain.case import Case
from trident_core.domain.labels import Labels
from trident_core.domain.triage import percent
from trident_core.reports.wording import (
    annotation_line,
    clock,
    lines,
    written,
)

POST_HEADER = ["Post", "Decision (a person)", "Suggestion (the model)"]


def post_row(case: Case, with_text: bool) -> list[str]:
    def details(labels: Labels) -> str:
        phrases = [f"“{span.text}”" for span in labels.evidence or ()] if with_text else []
        return lines(*phrases, ", ".join(labels.factors or ()))

    standing = case.standing
    decided = [annotation_line(standing.screenings[0]) if standing.screenings else "Not reviewed"]
    if decision := standing.decision:
        decided = [standing.labels.summary, details(decision.labels)]
    decided += ["Decisions differ."] if standing.differing else []
    for each in case.before_a_ruling:
        decided += [
            f"{annotation_line(each)}, {clock(each.time)}",
            each.note and f"Note: {each.note}",
        ]

    noted = (each for each in standing.drafts if each.note and each not in case.before_a_ruling)
    decided += [f"{each.rater} noted: {each.note}" for each in noted]

    suggested = "Not scored"
    if case.prediction and case.suggested.level is not None:
        suggested = lines(
            f"Suggests {case.suggested.summary}",
            f"Behavior or Attempt: {percent(case.prediction.severe_chance or 0)}",
            "" if decision else details(case.suggested),
        )
    return [lines(case.post.id, written(case.post.time)), lines(*decided), suggested]
