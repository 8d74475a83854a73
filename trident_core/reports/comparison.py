"""A comparison as one file."""

from collections import Counter
from collections.abc import Sequence

from trident_core.domain.annotations import GOLD, how_gold
from trident_core.metrics import tables
from trident_core.metrics.queues import differences
from trident_core.project.store import Project
from trident_core.reports.document import Document
from trident_core.reports.wording import clock
from trident_core.study.comparison import BY_LENGTH, DISAGREEMENTS, Comparison, slice_comparison
from trident_core.study.rounds import Packet, list_packets
from trident_core.study.votes import annotations_of

MOST_LISTED = 50


def _disagreements(project: Project, comparison: Comparison, with_text: bool) -> tables.Table:
    tally, ids = comparison.summary.tally, comparison.queues[DISAGREEMENTS]
    posts = project.posts(project.keys_of(ids[:MOST_LISTED]))
    texts = {post.id: post.text for post in posts.values()}
    rows, apart = [], differences(tally)
    for post in ids[:MOST_LISTED]:
        levels = [level.label for level in tally.levels_of(post) or ()] or ["", ""]
        row = tally.ids.index(post)
        layers = ", ".join(layer for layer, gaps in apart.items() if gaps[row])
        rows.append([post, *levels, layers, *[texts[post]] * with_text])
    header = ["Post", "Reference", "Compared", "They differ in", *["Text"] * with_text]
    return tables.Table(f"The {len(rows)} most severe of {len(ids):,} disagreements", header, rows)


def packets_table(packets: Sequence[Packet]) -> tables.Table:
    rows = [
        [
            each.round_name or "(no round)",
            each.person,
            clock(each.dealt),
            clock(each.back) or "Still out",
            f"{each.done:,} of {each.posts:,}",
            "" if each.median_seconds is None else f"{each.median_seconds:.0f} s",
            each.marks,
            str(each.questions or ""),
        ]
        for each in packets
    ]
    header = ["Round", "Rater", "Dealt", "Back", "Done", "Median time", "Checks right", "Unsure"]
    return tables.Table("Packets and raters", header, rows)


def _gold_table(project: Project, comparison: Comparison) -> tables.Table:
    gold = annotations_of(project, GOLD)
    ways = Counter(
        how_gold(each).partition(":")[0]
        for key, each in gold.items()
        if comparison.scope.holds(key)
    )
    return tables.Table(
        "How posts became gold",
        ["Way", "Posts"],
        [[way, f"{n:,}"] for way, n in ways.most_common()],
    )


def comparison_report(
    project: Project, comparison: Comparison, by: str, with_text: bool
) -> Document:
    summary, team = comparison.summary, comparison.team
    reference, other = comparison.reference.title, comparison.other.title
    document = Document(f"{other}, compared with {reference}", by)

    def add(table: tables.Table, widths: Sequence[int] = ()) -> None:
        if table.rows:
            document.table(table, widths)

    document.paragraph(f"{comparison.scope}. Codebook version {project.codebook.version}.")
    document.paragraph(tables.coverage(summary, reference, other))
    document.paragraph(comparison.warning)
    add(tables.scores_table(summary))
    add(tables.confusion_table(summary))
    add(tables.reliability_table(summary))
    if summary.timing.f1.posts:
        add(tables.timing_table(summary))
    add(tables.classes_table(summary), (39, 13, 13, 25, 10))
    add(tables.own_labels_table(summary), (39, 13, 13, 25, 10))
    document.paragraph(tables.absent_note(summary), muted=True)
    add(tables.slices_table(BY_LENGTH, slice_comparison(project, comparison, BY_LENGTH)))
    add(comparison.corpus)
    add(_gold_table(project, comparison))
    dealt = (p for p in list_packets(project) if comparison.scope.round_name in ("", p.round_name))
    add(packets_table(list(dealt)))
    if team:
        add(tables.rater_matrix(team))
    add(tables.agreement_table(team or comparison.agreement), (42, 24, 26, 8))
    if team and not comparison.scope.round_name:
        document.paragraph("Across rounds, each rater's latest label of a post counts.", muted=True)
    add(_disagreements(project, comparison, with_text))
    return document
