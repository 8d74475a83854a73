"""Turns the table of commands into menus and shortcuts, and switches them on and off."""

from collections.abc import Callable, Collection

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from trident_app.commands import COMMANDS, MENUS, Command, Scope


def build_menus(window: QMainWindow, run: Callable[[str], None]) -> dict[str, QAction]:
    def action_for(command: Command) -> QAction:
        action = QAction(command.title, window, checkable=command.checkable)
        action.setObjectName(command.name)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setAutoRepeat(command.name in ("next", "previous"))  # a held Enter confirms once
        action.triggered.connect(lambda: run(command.name))
        return action

    actions = {name: action_for(command) for name, command in COMMANDS.items()}
    for title, commands in MENUS.items():
        menu = window.menuBar().addMenu(title)
        for command in commands:
            if command.starts_group:
                menu.addSeparator()
            menu.addAction(actions[command.name])
    return actions


def enable_only(actions: dict[str, QAction], scopes: Collection[Scope]) -> None:
    for name, action in actions.items():
        action.setEnabled(COMMANDS[name].scope in scopes or name == "quit")
