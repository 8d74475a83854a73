"""The author's timeline, and every edit of one post."""

from functools import partial

from PySide6.QtWidgets import QWidget

from trident_app.people.timeline import Timeline, author_points
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import TextTable, column, frame, label, row, scrolling
from trident_app.ui.dialog import Dialog
from trident_app.ui.publishing import chart_choices, export_button
from trident_app.ui.wording import one_line
from trident_core.domain.annotations import Status
from trident_core.reports.wording import clock


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession, key: int) -> None:
        super().__init__(parent, "History", None, "Close", width=860)
        self.chosen: int | None = None
        self.timeline = Timeline(detailed=True)
        self.timeline.set_points(author_points(session, key), key)
        self.timeline.opened.connect(self._open)
        case, codebook = session.case(key), session.project.codebook
        edits = [
            [
                clock(each.time),
                each.rater,
                each.status if each in case.history.live else f"{each.status}, undone",
                each.labels.summary if each.labels.level is not None or each.labels.timing else "",
                str(len(each.labels.evidence)) if each.labels.evidence is not None else "",
                " ".join(codebook.entries[name].code for name in each.labels.factors or ()),
                "yes" if each.blind else "",
                one_line(each.note),
            ]
            for each in reversed(case.annotations)
            if each.status is not Status.UNDO
        ]
        self.table = TextTable("Edits of this post", stretch=7)
        self.table.fill(
            ["When", "Who", "Status", "Level", "Phrases", "Factors", "Blind", "Note or reason"],
            edits,
        )
        legend = (
            "Filled marks are decisions, outlined ones suggestions, and ▲ a rise. Each opens "
            "its post."
        )
        page = column(
            row(
                label("This author", "heading"),
                export_button("timeline", partial(chart_choices, self.timeline)),
                grow=0,
            ),
            self.timeline,
            label(legend, "muted", wrap=True),
            label("This post", "heading"),
        )
        self.table.fit_height()
        page.addWidget(self.table if edits else label("Nobody has edited it yet.", "muted"))
        page.addStretch()
        self.add(frame(column(scrolling(page), margin=12), "card"))
        self.resize(980, 620)

    def _open(self, _: str, key: int) -> None:
        self.chosen = key
        self.accept()
