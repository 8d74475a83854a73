"""Every command, with its handler. Menus, shortcuts, buttons and help all come from here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from trident_core.domain.codebook import Level, Timing
from trident_core.project.settings import Use
from trident_core.review.intents import SetLevel, SetTiming
from trident_core.review.skimming import MOST_POSTS

if TYPE_CHECKING:
    from trident_app.review.tab import ReviewTab
    from trident_app.shell.project_commands import ProjectCommands
    from trident_app.shell.window import MainWindow


class Tab(IntEnum):
    REVIEW = 0
    STUDY = 1
    PEOPLE = 2
    OVERVIEW = 3

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def serves(self) -> Use:
        return {Tab.STUDY: Use.STUDY, Tab.PEOPLE: Use.CLINIC}.get(self, Use.BOTH)


class Scope(Enum):
    """When a command is on."""

    ALWAYS = auto()
    UNLOCKED = auto()
    PROJECT = auto()
    REVIEW_TAB = auto()
    POST = auto()
    SKIM = auto()


@dataclass(frozen=True)
class Command:
    """A `sighted` one is off in blind mode. One with `checked` shows a tick."""

    name: str
    title: str
    scope: Scope
    run: Callable[[MainWindow], object]
    keys: tuple[str, ...] = ()
    sighted: bool = False
    repeats: bool = False
    checked: Callable[[MainWindow], bool] | None = None
    serves: Use = Use.BOTH

    @property
    def hint(self) -> str:
        if not self.keys:
            return ""
        spelt = QKeySequence(self.keys[0]).toString(QKeySequence.SequenceFormat.NativeText)
        return spelt.replace("Return", "Enter")


def with_key(text: str, command: Command) -> str:
    return f"{text} ({command.hint})"


def _window(
    name: str,
    title: str,
    run: Callable[[MainWindow], object],
    *keys: str,
    scope: Scope = Scope.UNLOCKED,
) -> Command:
    return Command(name, title, scope, run, keys)


def _project(
    name: str,
    title: str,
    run: Callable[[ProjectCommands], object],
    *keys: str,
    scope: Scope = Scope.PROJECT,
    sighted: bool = False,
    checked: Callable[[MainWindow], bool] | None = None,
    serves: Use = Use.BOTH,
) -> Command:
    return Command(
        name, title, scope, lambda w: w.on_project(run), keys, sighted, False, checked, serves
    )


def _review(
    name: str,
    title: str,
    run: Callable[[ReviewTab], object],
    *keys: str,
    sighted: bool = False,
    repeats: bool = False,
    scope: Scope = Scope.POST,
) -> Command:
    return Command(name, title, scope, lambda w: w.on_review(run), keys, sighted, repeats)


def _keep(place: int) -> Command:
    name, title, key = f"keep_{place}", f"Keep post {place + 1}", str(place + 1)
    return _review(name, title, lambda tab: tab.skim.toggle(place), key, scope=Scope.SKIM)


def _level(level: Level) -> Command:
    return _review(
        f"level_{level}", level.label, lambda t: t.perform(SetLevel(level)), str(level + 1)
    )


def _timing(timing: Timing) -> Command:
    name, title, key = f"timing_{timing.label}", f"Timing: {timing.label}", str(8 - timing)
    return _review(name, title, lambda tab: tab.perform(SetTiming(timing)), key)


def _tab(tab: Tab) -> Command:
    keys, sighted = f"Ctrl+{tab + 1}", tab is not Tab.REVIEW
    return _project(
        f"tab_{tab}", tab.title, lambda p: p.show_tab(tab), keys, sighted=sighted, serves=tab.serves
    )


OPEN = _window("open", "Open posts or a project…", lambda w: w.intake.choose_and_open(), "Ctrl+O")
OPEN_FOLDER = _window(
    "open_folder", "Open a folder of text files…", lambda w: w.intake.open_folder()
)
PASTE = _window("paste", "Paste posts…", lambda w: w.intake.paste(), "Ctrl+Shift+V")
DEMO = _window("demo", "Try the demo", lambda w: w.open_demo())
RESET_DEMO = _window("reset_demo", "Start the demo afresh…", lambda w: w.reset_demo())
SETTINGS = _window("settings", "Settings…", lambda w: w.edit_preferences(), "Ctrl+,")
CLOSE = _window(
    "close", "Close the project", lambda w: w.close_project(), "Ctrl+W", scope=Scope.PROJECT
)
QUIT = _window("quit", "Quit", lambda w: w.close(), "Ctrl+Q", scope=Scope.ALWAYS)
LOCK = _window("lock", "Lock", lambda w: w.locker.lock(), "Ctrl+L", scope=Scope.PROJECT)
RESTORE = _window("restore", "Restore a backup…", lambda w: w.restore_backup())
BLANK = _window("blank", "Blank the screen", lambda w: w.blanker.blank(), "F12", scope=Scope.ALWAYS)
REST = _window("rest", "Take a break", lambda w: w.rest())
KEYS = _window("keys", "Keyboard shortcuts", lambda w: w.show_keys(), "F1")
CARD = _window("card", "About the model", lambda w: w.show_card())
ABOUT = _window("about", "About TRIDENT Review", lambda w: w.show_about())

CONFIRM = _review(
    "confirm", "Confirm and go on", lambda t: t.confirm(), "Return", "Enter", "Ctrl+Return"
)
SKIP = _review("skip", "Skip", lambda t: t.skip(), "S")
NEXT = _review("next", "Next post", lambda t: t.step(1), "J", repeats=True)
PREVIOUS = _review("previous", "Previous post", lambda t: t.step(-1), "K", repeats=True)
LEVELS = {level: _level(level) for level in Level}
TIMINGS = {timing: _timing(timing) for timing in reversed(Timing)}
READ = _review("read", "Move into the text, to select words", lambda t: t.editor.read(), "T")
ADD_EVIDENCE = _review(
    "add_evidence", "Mark the selection as evidence", lambda t: t.editor.add_evidence(), "E"
)
REMOVE_EVIDENCE = _review(
    "remove_evidence",
    "Remove the evidence at the cursor",
    lambda t: t.editor.remove_evidence(),
    "X",
    "Del",
)
FACTORS = _review("factors", "Add or remove a factor…", lambda t: t.pick_factor(), "F")
SCALE = _review("scale", "Choose on your own scale", lambda t: t.editor.scales.open_next(), "O")
UNSURE = _review("unsure", "Unsure: ask the lead", lambda t: t.toggle_unsure(), "U")
NOTE = _review("note", "Write a note", lambda t: t.focus_note(), "N")
ACTION = _review("action", "Record an action…", lambda t: t.record_action(), "A")
HISTORY = _review("history", "History of this post…", lambda t: t.show_history(), "H", sighted=True)
SEARCH = _review(
    "search", "Search the queue", lambda t: t.focus_search(), "/", "Ctrl+F", scope=Scope.REVIEW_TAB
)
CODEBOOK = _review(
    "codebook", "Search the codebook", lambda t: t.focus_codebook(), "C", scope=Scope.REVIEW_TAB
)
QUEUE = _review(
    "queue", "Back to the queue", lambda t: t.focus_queue(), "Esc", scope=Scope.REVIEW_TAB
)
REFRESH = _review(
    "refresh", "Sort and filter again", lambda t: t.sort_again(), "F5", scope=Scope.REVIEW_TAB
)
SKIM = _review("skim", "Skim unflagged posts", lambda t: t.start_skimming(), "V", sighted=True)
SCREEN = _review(
    "screen", "Mark as screened", lambda t: t.mark_screened(), "Return", "Enter", scope=Scope.SKIM
)
REVEAL = _review("reveal", "Show a hidden post", lambda t: t.editor.reveal(), "R")
PEEK = _review(
    "peek", "Switch between the model's answer and yours", lambda t: t.peek(), "M", sighted=True
)

UNDO = _project("undo", "Undo", lambda p: p.undo(), "Ctrl+Z")
REDO = _project("redo", "Redo", lambda p: p.redo(), "Ctrl+Shift+Z", "Ctrl+Y")
TABS = {tab: _tab(tab) for tab in Tab}
ADD_POSTS = _project(
    "add_posts", "Add posts or labels…", lambda p: p.add_posts(), "Ctrl+I", sighted=True
)
EXPORT = _project("export", "Export…", lambda p: p.export(), "Ctrl+E")
EXPORT_GOLD = _project(
    "export_gold", "Export gold…", lambda p: p.export(gold=True), sighted=True, serves=Use.STUDY
)
REPORT = _project(
    "report", "Export the study's report…", lambda p: p.report(), sighted=True, serves=Use.STUDY
)
BLIND = _project(
    "blind",
    "Blind mode",
    lambda p: p.toggle_blind(),
    "Ctrl+B",
    checked=lambda w: w.is_blind,
    serves=Use.STUDY,
)
IMPROVE = _project("improve", "Improve the model…", lambda p: p.improve(), sighted=True)
SITE = _project("site", "Site settings…", lambda p: p.site())
SWITCH = _project("switch", "Switch reviewer…", lambda p: p.switch_reviewer())
WATCH = _project(
    "watch", "Watch a folder…", lambda p: p.watch_folder(), sighted=True, serves=Use.CLINIC
)
PERSON = _project(
    "person",
    "This person's page",
    lambda p: p.show_person(),
    "P",
    scope=Scope.POST,
    sighted=True,
    serves=Use.CLINIC,
)
PAUSE = _project(
    "pause", "Pause scoring", lambda p: p.toggle_scoring(), checked=lambda w: w.scoring_held
)
HANDOVER = _project(
    "handover", "Handover sheet…", lambda p: p.handover(), sighted=True, serves=Use.CLINIC
)
PERIOD = _project("period", "Period report…", lambda p: p.period(), sighted=True, serves=Use.CLINIC)
ACTION_LOG = _project(
    "action_log",
    "Export the action log…",
    lambda p: p.action_log(),
    sighted=True,
    serves=Use.CLINIC,
)
AUTHOR_SUMMARY = _project(
    "author_summary",
    "Author summary…",
    lambda p: p.author_summary(),
    scope=Scope.POST,
    sighted=True,
)
FINISH_ENTRY = _project("finish_entry", "Finish the entry", lambda p: p.finish_entry())
SPLIT = _project("split", "Split into packets…", lambda p: p.split(), sighted=True)
MERGE = _project("merge", "Merge a packet…", lambda p: p.merge(), sighted=True)
PASSPHRASE = _project("passphrase", "Change the passphrase…", lambda p: p.change_passphrase())
BACKUP = _project("backup", "Make a backup…", lambda p: p.backup())
AUDIT = _project("audit", "Audit trail…", lambda p: p.audit(), sighted=True)
ERASE = _project("erase", "Erase this author…", lambda p: p.erase(), scope=Scope.POST, sighted=True)

# Each menu's groups, between which a line is drawn.
MENUS: dict[str, tuple[tuple[Command, ...], ...]] = {
    "&File": (
        (OPEN, OPEN_FOLDER, PASTE, DEMO, RESET_DEMO),
        (ADD_POSTS, WATCH, EXPORT, EXPORT_GOLD, REPORT),
        (SETTINGS, CLOSE, QUIT),
    ),
    "&Review": (
        (CONFIRM, SKIP, NEXT, PREVIOUS, SKIM),
        tuple(LEVELS.values()),
        tuple(TIMINGS.values()),
        (READ, ADD_EVIDENCE, REMOVE_EVIDENCE, FACTORS, SCALE, UNSURE, NOTE, ACTION),
        (UNDO, REDO, HISTORY, PERSON),
    ),
    "&View": (
        tuple(TABS.values()),
        (SEARCH, CODEBOOK, QUEUE, REFRESH, REVEAL, PEEK),
        (BLIND, BLANK),
    ),
    "&Project": (
        (SWITCH, SITE, IMPROVE, PAUSE),
        (HANDOVER, PERIOD, AUTHOR_SUMMARY, ACTION_LOG),
        (SPLIT, MERGE),
        (LOCK, PASSPHRASE, BACKUP, RESTORE),
        (AUDIT, ERASE),
    ),
    "&Help": ((KEYS, CARD, ABOUT),),
}
# In no menu: the skim view shows their keys.
UNLISTED = (SCREEN, *map(_keep, range(MOST_POSTS)))


def commands_of(*menus: str) -> list[Command]:
    listed = [command for menu in menus or MENUS for group in MENUS[menu] for command in group]
    return listed if menus else [*listed, *UNLISTED]
