import shutil

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from tests.app.driver import Driver, accept, fill, words
from tests.helpers import PASSPHRASE
from trident_app.main import set_up
from trident_app.shell.opening import demo_path
from trident_app.shell.preferences import Preferences
from trident_app.shell.window import MainWindow
from trident_app.ui.tasks import TaskDialog
from trident_core.project.demo import build_demo
from trident_core.project.store import Project
from trident_core.review.scoring import wait_for_workers


@pytest.fixture(scope="session")
def styled(qapp):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    set_up(qapp)


def reject_when_stuck(unanswered):
    """A dialog that a test did not expect must fail it, and not hang the run."""
    earlier = None

    def look():
        nonlocal earlier
        dialog = QApplication.activeModalWidget()
        if dialog is not None and dialog is earlier and not isinstance(dialog, TaskDialog):
            unanswered.append(words(dialog))
            dialog.reject()
        earlier = dialog

    return look


@pytest.fixture
def app(styled, qtbot):
    window = MainWindow(Preferences(name="Ana"))
    window.resize(1366, 700)
    with qtbot.waitActive(window):
        window.show()
    guard, unanswered = QTimer(interval=30_000), []
    guard.timeout.connect(reject_when_stuck(unanswered))
    guard.start()
    yield Driver(window)
    guard.stop()
    if window.workspace:
        window.workspace.session.unsaved.clear()
    window.close()
    window.deleteLater()
    wait_for_workers()
    assert not unanswered


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "built.trident"
    build_demo(path)
    return path


@pytest.fixture
def demo(app, built_demo):
    shutil.copy(built_demo, demo_path())
    app.do("demo")
    return app


@pytest.fixture
def clinic(app, built_demo, tmp_path):
    """The demo's posts in an encrypted project, opened by Ana."""
    path = tmp_path / "clinic.trident"
    shutil.copy(built_demo, path)
    with Project(path, None) as project:
        project.change_passphrase(PASSPHRASE)
    app.do(lambda: app.window.open_path(path), fill(passphrase=PASSPHRASE), accept)
    return app
