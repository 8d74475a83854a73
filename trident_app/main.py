"""The `trident-review` command."""

import argparse
import multiprocessing
import sys
from pathlib import Path
from types import TracebackType

from trident_app import TITLE
from trident_core import __version__
from trident_core.faults import APP_NAME, describe

# On Windows, onnxruntime must be loaded before Qt.
import trident_core.inference.runtime  # isort: skip # noqa: F401

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from trident_app.shell import commands
from trident_app.shell.preferences import Preferences
from trident_app.shell.window import MainWindow
from trident_app.ui.dialog import inform
from trident_core.review.scoring import wait_for_workers


class FaultReporter:
    """An exception hook that tells the user and keeps the window open."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._telling = False

    def __call__(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if not self._telling:  # a fault in painting would otherwise stack dialogs without end
            self._telling = True
            message = describe(error)
            QTimer.singleShot(0, self._window, lambda: self._tell(message))

    def _tell(self, message: str) -> None:
        inform(self._window, "That did not work", message)
        self._telling = False


def set_up(app: QApplication) -> None:
    sys.setswitchinterval(0.001)  # so that a worker thread holds up the window only briefly
    app.setApplicationName(APP_NAME)
    app.setDesktopFileName(APP_NAME)
    app.setStyle("Fusion")
    font = app.font()
    font.setFamilies(["Inter", *font.families()] if sys.platform == "linux" else font.families())
    font.setPointSizeF(max(font.pointSizeF(), 10))
    app.setFont(font)


def main() -> int:
    multiprocessing.freeze_support()
    parser = argparse.ArgumentParser(prog=APP_NAME, description=f"Open the {TITLE} window.")
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="a project, or posts to import"
    )
    parser.add_argument("--demo", action="store_true", help="open the demo of invented posts")
    parser.add_argument("--version", action="version", version=__version__)
    arguments = parser.parse_args()

    app = QApplication(sys.argv[:1])
    set_up(app)
    window = MainWindow(Preferences.load())
    sys.excepthook = FaultReporter(window)
    window.show()
    if arguments.path:
        QTimer.singleShot(0, window, lambda: window.open_path(arguments.path))
    elif arguments.demo:
        QTimer.singleShot(0, window, lambda: window.run(commands.DEMO))
    status = app.exec()
    wait_for_workers()
    return status
