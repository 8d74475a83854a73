"""Announces forms that a lock, a crash or a click elsewhere left half filled."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from trident_app.people.action import ActionForm
from trident_app.shell import commands
from trident_app.shell.session import WindowSession
from trident_app.ui.notices import Notices
from trident_app.ui.wording import one_line
from trident_core.project.unfinished import Form
from trident_core.reports.wording import person_name

_DIALOGS = {
    Form.PASTE: ("pasting posts", commands.PASTE),
    Form.SITE: ("changing the site's settings", commands.SITE),
    Form.HANDOVER: ("writing a handover", commands.HANDOVER),
    Form.CODEBOOK: ("changing the codebook", commands.FINISH_ENTRY),
}


class Reminders(QObject):
    command_asked = Signal(object)
    post_asked = Signal(int)
    posts_asked = Signal(str, object)

    def __init__(self, session: WindowSession, notices: Notices, *forms: ActionForm) -> None:
        super().__init__(notices)
        self._session, self._notices, self._forms = session, notices, forms
        for change in (session.unfinished_changed, session.reloaded):
            change.connect(self._show_own)
        for form in forms:
            form.toggled.connect(self._show_own)
        session.reloaded.connect(self._show_others)
        self._show_own()
        self._show_others()

    def _name(self, key: int) -> str:
        return one_line(person_name(self._session.case(key).post), 40)

    def _show_others(self) -> None:
        begun = [(each, each.key) for each in self._session.actions_begun_by_others() if each.key]
        lines = [
            f"{each.reviewer} began an action ({each.content['kind']}) for {self._name(key)}, "
            "and did not record it."
            for each, key in begun[:3]
        ]
        self._notices.clear("begun")
        if begun:
            show = partial(self.posts_asked.emit, "Actions not recorded", [key for _, key in begun])
            self._notices.post("begun", " ".join(lines), {"Show": show})

    def _show_own(self) -> None:
        """A ruling waits beside its post, and so needs no announcing."""
        on_screen = {(Form.ACTION, form.key) for form in self._forms}
        forms = [
            pair
            for pair in self._session.unfinished_forms()
            if pair[0] is not Form.RULING and pair not in on_screen
        ]
        if not forms:
            self._notices.clear("unfinished")
        elif not QApplication.activeModalWidget():
            form, key = min(forms, key=lambda pair: pair[0] is not Form.ACTION)
            if key is None:
                text = f"You were {_DIALOGS[form][0]}, and had not finished."
                finish: Callable[[], object] = partial(self.command_asked.emit, _DIALOGS[form][1])
            else:
                kind = self._session.unfinished(form, key)["kind"]
                text = f"You began an action ({kind}) for {self._name(key)}. It is not recorded."
                finish = partial(self.post_asked.emit, key)
            text += f" Other unfinished forms: {len(forms) - 1}." if forms[1:] else ""
            self._notices.post("unfinished", text, {"Finish it…": finish}, sticky=True)
