"""A comparison as one file."""

from trident_core.metrics import tables
from trident_core.project.comparison import DISAGREEMENTS, Comparison
from trident_core.project.store import Project
from trident_core.reports.document import Document

MOST_LISTED = 50


def _disagreements(project: Project, comparison: Comparison, with_text: bool) -> tables.Table:
    tally, ids = comparison.summary.tally, comparison.queues[DISAGREEMENTS]
    posts = project.posts(project.keys_of(ids[:MOST_LISTED]))
    texts = {post.id: post.text for post in posts.values()}
    rows = []
    for post in ids[:MOST_LISTED]:
        levels = [level.label for level in tally.levels_of(post) or ()] or ["", ""]
        rows.append([post, *levels, *[texts[post]] * with_text])
    header = ["Post", "Reference", "Compared", *["Text"] * with_text]
    return tables.Table(f"The {len(rows)} most severe of {len(ids):,} disagreements", header, rows)


def comparison_report(
    project: Project, comparison: Comparison, by: str, with_text: bool
) -> Document:
    summary = comparison.summary
    reference, other = comparison.reference.title, comparison.other.title
    document = Document(f"{other}, compared with {reference}", by)
    document.paragraph(tables.coverage(summary, reference, other))
    document.table(tables.scores_table(summary))
    document.table(tables.confusion_table(summary))
    if summary.bins:
        document.table(tables.reliability_table(summary))
    if summary.timing.f1.posts:
        document.table(tables.timing_table(summary))
    document.table(tables.classes_table(summary), (39, 13, 13, 25, 10))
    document.paragraph(tables.absent_note(summary), muted=True)
    for agreement in filter(None, (comparison.agreement, comparison.team)):
        document.table(tables.agreement_table(agreement), (38, 34, 19, 9))
    document.table(_disagreements(project, comparison, with_text))
    return document
