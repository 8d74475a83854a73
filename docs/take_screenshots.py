"""Pictures every tab and dialog of the demo: xvfb-run python docs/take_screenshots.py FOLDER.

A number after it is the window's width. Set QT_SCALE_FACTOR=2 for 200%.
The manual's pictures in docs/images are among the results.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from trident_app.main import set_up
from trident_app.shell import commands
from trident_app.shell.commands import Tab
from trident_app.shell.preferences import Preferences
from trident_app.shell.window import MainWindow
from trident_app.study.figures import GoldDialog
from trident_app.ui.passphrases import ChangePassphraseDialog, NewProjectDialog, UnlockDialog
from trident_core.domain.assets import asset_path
from trident_core.domain.followups import ActionKind

DIALOGS = (
    *("factors", "history", "export", "settings", "site", "handover", "period", "action_log"),
    *("switch", "split"),
    *("audit", "erase", "paste", "keys", "card", "about"),
)


def picture_everything(theme: str, folder: Path, width: int) -> None:
    window = MainWindow(Preferences(theme=theme))
    window.resize(width, 700)  # what is left of 768 under a title bar and a task bar
    window.show()

    def shot(name: str, widget: QWidget = window) -> None:
        QTest.qWait(250)
        widget.grab().save(str(folder / f"{name}-{theme}.png"))

    def dialog(name: str, opens: Callable[[], object]) -> None:
        def take() -> None:
            shown = QApplication.activeModalWidget()
            assert isinstance(shown, QDialog)
            shot(f"dialog-{name}", shown)
            shown.reject()

        QTimer.singleShot(300, take)
        opens()

    shot("welcome")
    dialog("import", partial(window.open_path, asset_path("demo/posts.jsonl")))
    dialog("new", NewProjectDialog(window, Path("March.trident"), "", print).run)
    dialog("unlock", UnlockDialog(window, "Open March", print).run)
    dialog("passphrase", ChangePassphraseDialog(window, bool, print).run)
    window.run(commands.DEMO)
    space = window.workspace
    assert space is not None
    shot("opening")
    for topic in ("message", "overdue"):
        space.notices.clear(topic)
    space.session.shift.note_message()
    calm, urgent = space.session.project.keys_of(["N01", "D40"])
    space.open_in_review(calm)
    space.review.queue.list.scrollToTop()
    shot("review")
    space.open_in_review(urgent)
    for name in DIALOGS:
        dialog(name, window.commands[name].trigger)
    for name in ("confirm", "action"):
        window.commands[name].trigger()
        shot(name)
    space.review.post.action.record()
    window.run(commands.SKIM)
    shot("skim")
    window.run(commands.QUEUE)
    space.review.queue.filters.more_button.click()
    shot("filters")
    space.review.queue.filters.more_button.click()

    window.run(commands.TABS[Tab.STUDY])
    while space.study.worker.busy:
        QTest.qWait(50)
    study = space.study
    for place in range(study.tabs.count()):
        study.tabs.setCurrentIndex(place)
        QTest.qWait(400)
        shot(study.tabs.tabText(place).lower())
    dialog("entry", study.codebook.edit)
    dialog("draw", study.rounds.draw)
    dialog("round", study.rounds.deal)
    dialog("gold", GoldDialog(study, space.session, study.scope).run)
    window.run(commands.TABS[Tab.PEOPLE])
    space.people.show_person(calm)
    shot("people")
    space.people.page.act(ActionKind.RESOLVED)
    shot("resolve")
    window.run(commands.TABS[Tab.OVERVIEW])
    shot("overview")
    window.run(commands.BLIND)
    space.review.queue.filters.more_button.click()
    shot("blind")
    window.run(commands.BLIND)
    window.run(commands.LOCK)
    shot("locked")
    window.close()


if __name__ == "__main__":
    application = QApplication([])
    set_up(application)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        for each in ("light", "dark"):
            os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = f"{home}/{each}"
            picture_everything(each, Path(sys.argv[1]), int([*sys.argv, 1366][2]))
