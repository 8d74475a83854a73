"""The queues of a comparison, beside the post that is open."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from PySide6.QtWidgets import QWidget

from trident_app.compare.post import ComparedPost, Side
from trident_app.review.post_list import PostList
from trident_app.review.row_text import RowText
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import STRETCH, Choice, card, label, row
from trident_app.ui.wording import level_name, one_line
from trident_core.domain.annotations import GOLD, Annotation
from trident_core.domain.case import Case
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.triage import percent
from trident_core.project.sources import LabelSource, labels_from
from trident_core.study import comparison as named
from trident_core.study.comparison import Comparison

_WHEN_EMPTY = {
    named.DISAGREEMENTS: "These two sources differ on no post that both labelled.",
    named.LIKELY_MISTAKES: (
        "This lists posts on which a model is confident and the other side differs. There is none."
    ),
    named.LEAST_SURE: "Choose a model on one side to see where it is least sure.",
    named.CONFLICTS: "No post has differing decisions that are waiting for adjudication.",
}


def _disputed(case: Case) -> list[Annotation]:
    """The differing decisions, or after a ruling the raters' own, the gravest first."""
    own = [a for name in case.sources if name != GOLD for a in case.history.finished_of(name)]
    own = sorted((a for a in own if a.is_decision), key=lambda each: -(each.labels.level or 0))
    return list(case.standing.differing) or own


class PostsPage(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._comparison: Comparison | None = None
        self._queues: dict[str, list[str]] = {}
        self.queue, self.list = Choice("Queue"), PostList(session, "Posts to compare")
        self.post = ComparedPost(session)
        self.empty_message = label(role="muted")
        self._empty = card(STRETCH, row(STRETCH, self.empty_message, STRETCH), STRETCH)
        left = card(self.queue, self.list)
        left.setFixedWidth(310)
        self.setLayout(row(left, self.post, self._empty, grow={1: 1, 2: 1}))
        self.queue.activated.connect(self.show_queue)
        self.list.opened.connect(self._open)
        self.list.activated.connect(lambda: self.post.reason.setFocus())
        self.list.retitle = self._both_levels
        self.post.saved.connect(self._go_on)

    def present(self, comparison: Comparison, keep_rows: bool) -> None:
        """After an adjudication the rows stay, so that nothing moves under the lead."""
        self._comparison = comparison
        chosen = self.queue.value
        self._queues = dict(comparison.queues) | (
            {chosen: self._queues[chosen]}
            if keep_rows and chosen and chosen not in comparison.queues
            else {}
        )
        self._offer(chosen)
        if not keep_rows:
            self.show_queue()

    def show_posts(self, title: str, ids: list[str]) -> None:
        assert self._comparison is not None
        title = title.rsplit(": ", 1)[0]
        self._queues = {**self._comparison.queues, title: ids}
        self._offer(title)
        self.show_queue()
        self.list.setFocus()

    def clear(self) -> None:
        self.list.set_keys(np.array([], dtype=np.int64))
        self.post.close_post()

    def show_queue(self) -> None:
        keys = self._session.project.keys_of(self._queues[self.queue.value])
        self.clear()
        self.list.set_keys(np.array(keys, dtype=np.int64))
        self.post.setVisible(bool(keys))
        self._empty.setVisible(not keys)
        self.empty_message.setText(
            _WHEN_EMPTY.get(self.queue.value, "Neither side gives this to any post.")
        )
        self.list.go_to_row(0)

    def _offer(self, chosen: str | None) -> None:
        self.queue.offer(
            [(f"{name} ({len(ids):,})", name) for name, ids in self._queues.items()], chosen
        )

    def _both_levels(self, key: int, text: RowText) -> RowText:
        """Here a row shows the two sides, not the state of the review."""
        case = self._session.case(key)
        text = replace(text, state="✓" if case.ruling else "", alert="")
        if self.queue.value == named.CONFLICTS:
            given = dict.fromkeys(level_name(each.labels) for each in _disputed(case))
            return replace(text, title=" / ".join(given) or text.title)
        levels = self._comparison and self._comparison.summary.tally.levels_of(case.post.id)
        if not levels:
            return text
        title = " → ".join(dict.fromkeys(level.label for level in levels))
        disputed = self._comparison and self._comparison.summary.tally.disputes_now(case.post.id)
        alert = "One side says now" if disputed else ""
        return replace(text, level=max(levels), decided=True, title=title, alert=alert)

    def _side(self, source: LabelSource, key: int) -> Side:
        given = labels_from(self._session.project, source, [key]).get(key)
        # Saving makes a new version while the next post is already on screen.
        title = "Gold" if source.name == GOLD else source.title
        if given is None:
            return Side(title, Labels(), "not labelled")
        if not isinstance(given, Prediction):
            return Side(title, given.labels, one_line(given.note, 80))
        if given.labels.level is None or not given.probabilities:
            return Side(title, given.labels, "not scored" if given.error else "")
        return Side(title, given.labels, percent(given.probabilities[given.labels.level]))

    def _open(self, key: int) -> None:
        assert self._comparison is not None
        if self.queue.value == named.CONFLICTS:
            decisions = _disputed(self._session.case(key))
            differing = [
                (a, b) for a, b in combinations(decisions, 2) if not a.labels.agrees_with(b.labels)
            ]
            if differing:
                pair = max(
                    differing,
                    key=lambda two: abs((two[0].labels.level or 0) - (two[1].labels.level or 0)),
                )
                self.post.present(
                    key, *(Side(each.rater, each.labels, one_line(each.note, 80)) for each in pair)
                )
                return
        self.post.present(
            key,
            self._side(self._comparison.reference, key),
            self._side(self._comparison.other, key),
        )

    def _go_on(self) -> None:
        self.list.setFocus()  # in the reason box, Ctrl+Z would undo typing
        if self.list.current_row + 1 < len(self.list.keys):
            self.list.go_to_row(self.list.current_row + 1)
        else:
            self.reopen()

    def reopen(self) -> None:
        if self.post.key is not None:
            self._open(self.post.key)
