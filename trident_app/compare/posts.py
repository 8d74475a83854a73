"""The queues of a comparison, beside the post that is open."""

import re
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from trident_app.compare.post import ComparedPost
from trident_app.compare.ruling_table import Side
from trident_app.review.post_list import PostList
from trident_app.review.row_text import RowText
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, card, centred_label, row
from trident_app.ui.wording import level_name, one_line
from trident_core.domain.annotations import GOLD, Annotation
from trident_core.domain.case import Case
from trident_core.project.sources import SourceKind, answer_of, labels_from
from trident_core.study import comparison as named
from trident_core.study.comparison import Comparison

_WHEN_EMPTY = {
    named.UNSETTLED: "Every post that raters labelled has gold in every layer.",
    named.QUESTIONS: "No rater's question is waiting for a ruling.",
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
        self._picked: str | None = None  # by the lead, as opposed to by default
        self.queue, self.list = Choice("Queue"), PostList(session, "Posts to compare")
        self.post = ComparedPost(session)
        self.empty_message = centred_label()
        self._empty = card(self.empty_message)
        left = card(self.queue, self.list)
        left.setMinimumWidth(190)
        left.setMaximumWidth(270)
        self.setLayout(row(left, self.post, self._empty, grow={0: 1, 1: 3, 2: 3}))
        self.queue.view().setMinimumWidth(340)
        self.queue.activated.connect(lambda _: self.choose(self.queue.value))
        self.list.opened.connect(self._open)
        self.list.activated.connect(lambda: self.post.reason.setFocus())
        self.list.retitle = self._both_levels
        self.post.saved.connect(self._go_on)

    def present(self, comparison: Comparison, keep_rows: bool) -> None:
        """After an adjudication the rows stay, so that nothing moves under the lead."""
        self._comparison = comparison
        keep_rows |= self.post.reason.hasFocus()
        chosen = self.queue.value if keep_rows or self.queue.value == self._picked else None
        self._queues = dict(comparison.queues) | (
            {chosen: self._queues[chosen]}
            if keep_rows and chosen and chosen not in comparison.queues
            else {}
        )
        usual = (named.QUESTIONS, named.UNSETTLED) if comparison.team else ()
        self._offer(chosen or next((name for name in usual if self._queues[name]), None))
        if not keep_rows:
            self.show_queue()

    def show_posts(self, title: str, ids: list[str]) -> None:
        assert self._comparison is not None
        title = re.sub(r": [\d,]+ posts?$", "", title)
        self._queues = {**self._comparison.queues, title: ids}
        self.choose(title)

    def prefer(self, queue: str) -> None:
        self._picked = queue
        self.queue.choose(queue)

    def choose(self, queue: str) -> None:
        self._picked = queue
        self._offer(queue)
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
        if self.queue.value in (named.CONFLICTS, named.UNSETTLED, named.QUESTIONS):
            given = dict.fromkeys(level_name(each.labels) for each in _disputed(case))
            return replace(text, title=" / ".join(given) or text.title)
        levels = self._comparison and self._comparison.summary.tally.levels_of(case.post.id)
        if not levels:
            return text
        title = " → ".join(dict.fromkeys(level.label for level in levels))
        disputed = self._comparison and self._comparison.summary.tally.disputes_now(case.post.id)
        alert = "One side says now" if disputed else ""
        return replace(text, level=max(levels), decided=True, title=title, alert=alert)

    def _open(self, key: int) -> None:
        """An earlier version of gold, or another model, gets a column when it is being compared."""
        assert self._comparison is not None
        session, more = self._session, []
        for source in dict.fromkeys((self._comparison.reference, self._comparison.other)):
            other_model = source.kind is SourceKind.MODEL and source.model != session.model
            if (source.until or other_model) and (
                given := labels_from(session.project, source, [key]).get(key)
            ):
                more.append(
                    Side(one_line(source.title, 22), answer_of(given, "", session.project.codebook))
                )
        self.post.present(key, more)

    def _go_on(self) -> None:
        self.list.setFocus()  # in the reason box, Ctrl+Z would undo typing
        if self.list.current_row + 1 < len(self.list.keys):
            self.list.go_to_row(self.list.current_row + 1)
        else:
            self.reopen()

    def return_to(self, key: int, ruling: Annotation) -> None:
        """A ruling that was undone is a draft again, with its reason."""
        if self._comparison:
            self.list.go_to_key(key)
            self._open(key)
            self.post.take_up(ruling)

    def reopen(self) -> None:
        if self.post.key is not None:
            self._open(self.post.key)
