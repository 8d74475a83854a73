"""Saved sets, and the rounds and packets that are out and back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QSpinBox, QWidget

from trident_app.shell import commands
from trident_app.shell.session import WindowSession
from trident_app.transfer.packets import DealDialog
from trident_app.ui.controls import (
    STRETCH,
    Choice,
    Field,
    button,
    check_box,
    column,
    label,
    row,
    scrolling,
)
from trident_app.ui.dialog import Dialog, ask, saying_faults
from trident_app.ui.publishing import TableCard
from trident_app.ui.tasks import Progress, run_task
from trident_app.ui.wording import one_line
from trident_core.domain.text import counted
from trident_core.metrics.tables import Table
from trident_core.project.lessons import Role
from trident_core.reports.comparison import packets_table
from trident_core.study.groups import (
    Group,
    Kind,
    Way,
    check_group_name,
    delete_set,
    draw_set,
    list_groups,
    own_columns,
)
from trident_core.study.rounds import Plan, cast_round, deal_round, list_packets, rulings_to_send

_START = "Draw a set of posts, then deal it as a round. Each rater gets a packet to open."


def _number(value: int, least: int, most: int, suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=max(least, most), suffix=suffix)
    box.setValue(value)
    return box


def _next_name(groups: list[Group], kind: Kind) -> str:
    return f"{kind.capitalize()} {1 + sum(group.kind is kind for group in groups)}"


class DrawDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent, "Draw a set", "Draw", width=520)
        self._session, project = session, session.project
        self.name = Field("Name", text=_next_name(list_groups(project), Kind.SET))
        self.posts, self.seed = _number(200, 1, len(session.index.keys)), _number(1, 0, 999_999)
        columns = ("level", "author", *own_columns(project))
        ways = [
            ("At random", (Way.RANDOM, "")),
            ("Where the model is least sure", (Way.LEAST_SURE, "")),
            *(
                (f"In proportion by {one_line(name, 40)}", (Way.BY_COLUMN, name))
                for name in columns
            ),
        ]
        self.way = Choice("How", ways)
        self.unused = QCheckBox("Leave out posts that are in an earlier set or round")
        self.keep_gold = QCheckBox(
            "Leave out posts with gold, to keep them for practice and checks"
        )
        self.add_form({"Name": self.name, "Posts": self.posts, "How": self.way, "Seed": self.seed})
        self.add(self.unused, self.keep_gold, label("The same seed draws the same posts.", "muted"))
        self.attempt = self._draw

    def _draw(self) -> None:
        session = self._session
        given = self.name.text(), self.posts.value(), self.seed.value(), session.reviewer
        (way, by), left_out = self.way.value, (self.unused.isChecked(), self.keep_gold.isChecked())
        with session.scoring.suspending():
            run_task(
                self, "Drawing", lambda _: draw_set(session.project, *given, way, by, *left_out)
            )


class RoundDialog(DealDialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        project, groups = session.project, list_groups(session.project)
        self.name = Field("Round", text=_next_name(groups, Kind.ROUND))
        sets = [
            (f"{g.name} ({len(g.roles):,})", g.posts())
            for g in reversed(groups)
            if g.kind is Kind.SET
        ]
        self.posts = Choice("Posts", [*sets, ("All posts", project.all_keys())])
        self.practice = _number(0, 0, 50, " with feedback")
        self.checks = _number(0, 0, 200, " hidden checks")
        self.practice.setAccessibleName("Practice posts")
        self.checks.setAccessibleName("Check posts")
        waiting = len(rulings_to_send(project))
        self.rulings = check_box(
            f"Send back {counted(waiting, 'ruling')} from earlier rounds", waiting > 0
        )
        rows: dict[str, QWidget | QLayout] = {
            "Round": self.name,
            "Posts": self.posts,
            "Gold posts": row(self.practice, self.checks),
        }
        super().__init__(parent, session, "Deal a round", rows)
        self.add(self.rulings)
        self.rulings.setVisible(waiting > 0)
        self.overlap.setValue(100)
        self.blind.setChecked(True)
        before = (each.person for each in reversed(list_packets(project)) if each.round_name)
        self.people.setPlainText("\n".join(dict.fromkeys(before)))

    def prepare(self, people: list[str], passphrase: str) -> Callable[[Path, Progress], list[Path]]:
        project, by = self.session.project, self.session.reviewer
        plan = Plan(
            check_group_name(project, Kind.ROUND, self.name.text()),
            self.posts.value,
            people,
            self.overlap.value() / 100,
            self.blind.isChecked(),
            self.practice.value(),
            self.checks.value(),
            self.rulings.isChecked(),
        )
        run_task(self, "Checking", lambda _: cast_round(project, plan))  # refuses before the folder
        return lambda folder, progress: deal_round(project, plan, folder, passphrase, by, progress)


class RoundsPage(QWidget):
    command_asked = Signal(object)
    changed = Signal(str)  # with the news
    opened = Signal(str, object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._groups: list[Group] = []
        self.groups, self.packets = TableCard("Sets and rounds", 3), TableCard("Packets and raters")
        self._delete = button("Delete the set…", self._delete_set, "quiet")
        self._show = button("Show its posts", self._show_posts, "quiet")
        top = row(
            button("Draw a set…", self.draw),
            button("Deal a round…", self.deal),
            button("Merge a packet…", partial(self.command_asked.emit, commands.MERGE)),
            STRETCH,
            self._show,
            self._delete,
        )
        self.setLayout(column(top, scrolling(column(self.groups, self.packets, STRETCH))))
        self.groups.table.itemSelectionChanged.connect(self._offer)
        session.reloaded.connect(self.refresh)

    @property
    def _chosen(self) -> Group | None:
        place = self.groups.table.currentRow()
        return self._groups[place] if 0 <= place < len(self._groups) else None

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self._groups = list_groups(self._session.project)
        rows = []
        for group in self._groups:
            roles = (Role.PRACTICE, Role.CHECK, Role.RULING)
            more = [counted(n, f"{role} post") for role in roles if (n := len(group.posts(role)))]
            rows.append(
                [
                    group.name,
                    group.kind.capitalize(),
                    f"{len(group.posts()):,}",
                    ", ".join([group.about, *more]),
                ]
            )
        self.groups.present(
            Table("Sets and rounds", ["Name", "Kind", "Posts", "How"], rows), "" if rows else _START
        )
        self.packets.present(packets_table(list_packets(self._session.project)))
        self._offer()

    def draw(self) -> None:
        if DrawDialog(self, self._session).run():
            self._tell("")

    def deal(self) -> None:
        if (dialog := RoundDialog(self, self._session)).run():
            self._tell(dialog.news)

    def _tell(self, news: str) -> None:
        self.refresh()
        self.changed.emit(news)

    def _offer(self) -> None:
        group = self._chosen
        self._show.setVisible(group is not None)
        self._delete.setVisible(group is not None and group.kind is Kind.SET)

    def _show_posts(self) -> None:
        if group := self._chosen:
            self.opened.emit(group.name, group.posts())

    def _delete_set(self) -> None:
        if (group := self._chosen) and ask(
            self, f"Delete {group.name}?", "Its posts and their labels stay.", "Delete"
        ):
            with saying_faults(self):
                delete_set(self._session.project, group)
            self._tell("")
