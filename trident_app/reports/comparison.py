"""A comparison as one file."""

from PySide6.QtCore import QSize

from trident_app.reports.document import Document
from trident_app.session import Session
from trident_app.widgets.compare_charts import ConfusionMatrix, ReliabilityPlot
from trident_core.metrics import tables
from trident_core.project.comparison import DISAGREEMENTS, Comparison

MOST_LISTED = 50
_CHART = QSize(520, 220)


def _disagreements(session: Session, comparison: Comparison, with_text: bool) -> tables.Table:
    tally, ids = comparison.summary.tally, comparison.queues[DISAGREEMENTS]
    posts = session.project.posts(session.project.keys_of(ids[:MOST_LISTED]))
    texts = {post.id: post.text for post in posts.values()}
    rows = []
    for post in ids[:MOST_LISTED]:
        levels = [level.label for level in tally.levels_of(post) or ()] or ["", ""]
        rows.append([post, *levels, *[texts[post]] * with_text])
    header = ["Post", "Reference", "Compared", *["Text"] * with_text]
    return tables.Table(f"The {len(rows)} most severe of {len(ids):,} disagreements", header, rows)


def comparison_report(session: Session, comparison: Comparison, with_text: bool) -> Document:
    summary = comparison.summary
    reference, other = comparison.reference.title, comparison.other.title
    document = Document(f"{other}, compared with {reference}", session.reviewer)
    document.paragraph(tables.coverage(summary, reference, other))
    document.table(tables.scores_table(summary))
    for chart, caption in (
        (ConfusionMatrix(), f"Rows: {reference}. Columns: {other}."),
        (ReliabilityPlot(), "How often the model is right (up) when it is this sure (across)."),
    ):
        if summary.bins or isinstance(chart, ConfusionMatrix):
            chart.set_summary(summary)
            document.heading(chart.accessibleName())
            document.paragraph(caption, muted=True)
            document.chart(chart, _CHART)
    if summary.timing.f1.posts:
        document.table(tables.timing_table(summary))
    document.table(tables.classes_table(summary), (39, 13, 13, 25, 10))
    document.paragraph(tables.absent_note(summary), muted=True)
    for agreement in filter(None, (comparison.agreement, comparison.team)):
        document.table(tables.agreement_table(agreement), (38, 34, 19, 9))
    document.table(_disagreements(session, comparison, with_text))
    return document
