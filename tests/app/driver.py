"""Works the real window as a person would: by keys, clicks and answers to dialogs."""

import time

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QFrame, QLabel, QLineEdit, QPushButton

from trident_app.ui.tasks import TaskDialog

PATIENCE_SECONDS = 90


def pause(milliseconds=10):
    """Unlike QTest.qWait, this lets other Python threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        pause()


def words(widget):
    QApplication.processEvents()  # Qt shows new widgets from its event queue
    return "\n".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


def click(parent, title):
    buttons = parent.findChildren(QPushButton)
    (button,) = (b for b in buttons if b.isVisible() and b.text().startswith(title))
    assert button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def choose(choice, value):
    choice.choose(value)
    assert choice.value == value
    choice.activated.emit(choice.currentIndex())


def accept(dialog):
    wait_until(dialog.accept_button.isEnabled)
    dialog.accept_button.click()


def pick(path):
    def answer(dialog):
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return answer


def fill(**fields):
    def answer(dialog):
        for name, text in fields.items():
            getattr(dialog, name).setText(text)
        accept(dialog)

    return answer


class Driver:
    def __init__(self, window):
        self.window = window

    @property
    def space(self):
        return self.window.workspace

    @property
    def session(self):
        return self.space.session

    @property
    def post(self):
        return self.space.review.post

    @property
    def queue(self):
        return self.space.review.queue

    @property
    def open_id(self):
        return self.session.case(self.post.key).post.id

    def open(self, post_id):
        self._target()
        self.space.open_in_review(self.session.project.keys_of([post_id])[0])
        self.queue.list.setFocus()
        QApplication.processEvents()

    def listed(self):
        return [self.session.case(int(key)).post.id for key in self.queue.list.keys]

    def _target(self):
        top = QApplication.activeModalWidget() or self.window

        def has_keys():
            focused = QGuiApplication.focusWindow() is top.windowHandle()
            return focused and QApplication.activeWindow() is top

        if not has_keys():
            top.activateWindow()
            wait_until(has_keys)
        return top

    def press(self, *keys):
        for key in keys:
            top, chord = self._target(), QKeySequence(key)[0]
            QTest.keyClick(top.focusWidget() or top, chord.key(), chord.keyboardModifiers())

    def type(self, text):
        QTest.keyClicks(self._target().focusWidget(), text)

    def do(self, action, *answers):
        """Runs a command or a function, giving each dialog that opens the next answer."""
        waiting, seen, faults = list(answers), [], []

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog is None or isinstance(dialog, TaskDialog) or dialog in seen:
                return
            seen.append(dialog)
            QTimer.singleShot(0, lambda: answer(dialog))

        def answer(dialog):
            try:
                assert waiting, f"unexpected dialog: {words(dialog)}"
                waiting.pop(0)(dialog)
                assert not dialog.isVisible(), f"the dialog stayed open: {words(dialog)}"
            except Exception as fault:
                faults.append(fault)
                dialog.reject()

        timer = QTimer(interval=10)
        timer.timeout.connect(look)
        timer.start()
        try:
            if isinstance(action, str):
                assert self.window.commands[action].isEnabled()
                self.window.commands[action].trigger()
            else:
                action()
        finally:
            timer.stop()
        if faults:
            raise faults[0]
        assert not waiting, "a dialog did not open"

    def act(self, kind=None, note=""):
        """Presses A and fills in the form, without recording it."""
        self.press("A")
        form = self.post.action
        if kind:
            choose(form.kind, kind)
        form.note.setPlainText(note)
        return form

    def notice(self, topic):
        self.space.alerts.check()
        return self.space.notices.texts.get(topic, "")

    def answer_notice(self, topic, title):
        QApplication.processEvents()
        click(self.space.notices.findChild(QFrame, topic), title)

    def wait_for_scores(self):
        wait_until(lambda: not self.session.scoring.running)

    def compare(self):
        self.press("Ctrl+2")
        tab = self.space.study
        wait_until(lambda: not tab.worker.busy)
        return tab
