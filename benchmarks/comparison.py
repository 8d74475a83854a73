"""Time to Study's scores: python benchmarks/comparison.py LABELLED_FILE

The file is both gold and a rater in an encrypted project. The longest gap between the window's
own timer ticks shows whether it stayed live.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from trident_app.main import set_up
from trident_app.shell.commands import TABS, Tab
from trident_app.shell.preferences import Preferences
from trident_app.shell.window import MainWindow
from trident_core.exchange.inputs import Input
from trident_core.project.importing import import_posts
from trident_core.project.store import Project

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_CONFIG_HOME"] = scratch
    project = Project(Path(scratch, "a.trident"), "benchmark", create=True)
    for rater in (None, "Second"):
        import_posts(project, Input.of_file(Path(sys.argv[1])), "benchmark", rater=rater)
    app = QApplication([])
    set_up(app)
    window = MainWindow(Preferences(model=Path(scratch, "no model, so no scoring")))
    window.show()
    window.show_project((project, "Benchmark"))
    assert window.workspace is not None
    tab, ticks = window.workspace.study, [time.perf_counter()]
    timer = QTimer(interval=10)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    tab.worker.finished.connect(lambda: QTimer.singleShot(20, app.exit))
    window.run(TABS[Tab.STUDY])
    app.exec()
    assert tab.comparison is not None
    gap = max(ticks[n] - ticks[n - 1] for n in range(1, len(ticks)))
    posts = len(tab.comparison.summary.tally.ids)
    print(f"{posts:,} posts in {ticks[-1] - ticks[0]:.2f} s; longest pause {1000 * gap:.0f} ms")
    window.close()
