"""Turns the table of commands into menus and shortcuts."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from trident_app.shell.commands import MENUS, UNLISTED, Command, commands_of


def build_menus(window: QMainWindow, run: Callable[[Command], None]) -> dict[str, QAction]:
    def action_for(command: Command) -> QAction:
        action = QAction(command.title, window, checkable=command.checked is not None)
        action.setObjectName(command.name)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setAutoRepeat(command.repeats)
        action.triggered.connect(lambda: run(command))
        return action

    actions = {command.name: action_for(command) for command in commands_of()}
    for title, groups in MENUS.items():
        menu = window.menuBar().addMenu(title)
        for group in groups:
            menu.addSeparator()
            menu.addActions([actions[command.name] for command in group])
    window.addActions([actions[command.name] for command in UNLISTED])
    return actions
