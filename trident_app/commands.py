"""Every command, as data. Menus, shortcuts, buttons' hints and the list of keys come from here."""

from dataclasses import dataclass
from typing import Literal

from PySide6.QtGui import QKeySequence

from trident_core.domain.codebook import Level, Timing

# When a command is on: always; with a project open; that and not blind; on the Review tab.
Scope = Literal["always", "project", "sighted", "review", "sighted review"]


@dataclass(frozen=True)
class Command:
    name: str
    title: str
    scope: Scope
    keys: tuple[str, ...] = ()
    starts_group: bool = False
    checkable: bool = False

    @property
    def hint(self) -> str:
        if not self.keys:
            return ""
        spelt = QKeySequence(self.keys[0]).toString(QKeySequence.SequenceFormat.NativeText)
        return spelt.replace("Return", "Enter")


MENUS: dict[str, tuple[Command, ...]] = {
    "&File": (
        Command("open", "Open posts or a project…", "always", ("Ctrl+O",)),
        Command("open_folder", "Open a folder of text files…", "always"),
        Command("paste", "Paste posts…", "always", ("Ctrl+Shift+V",)),
        Command("demo", "Try the demo", "always"),
        Command("reset_demo", "Start the demo afresh…", "always"),
        Command("add_posts", "Add posts or labels…", "sighted", ("Ctrl+I",), starts_group=True),
        Command("export", "Export…", "project", ("Ctrl+E",)),
        Command("settings", "Settings…", "always", ("Ctrl+,",), starts_group=True),
        Command("close", "Close the project", "project", ("Ctrl+W",)),
        Command("quit", "Quit", "always", ("Ctrl+Q",)),
    ),
    "&Review": (
        Command("confirm", "Confirm and go on", "review", ("Return", "Enter", "Ctrl+Return")),
        Command("skip", "Skip", "review", ("S",)),
        Command("next", "Next post", "review", ("J",)),
        Command("previous", "Previous post", "review", ("K",)),
        *(
            Command(f"level_{n}", level.label, "review", (str(n + 1),), starts_group=n == 0)
            for n, level in enumerate(Level)
        ),
        *(
            Command(
                f"timing_{timing.label}",
                f"Timing: {timing.label}",
                "review",
                (str(n + 5),),
                starts_group=n == 0,
            )
            for n, timing in enumerate(reversed(Timing))
        ),
        Command("read", "Move into the text, to select words", "review", ("T",), starts_group=True),
        Command("add_evidence", "Mark the selection as evidence", "review", ("E",)),
        Command("remove_evidence", "Remove the evidence at the cursor", "review", ("X", "Del")),
        Command("factors", "Add or remove a factor…", "review", ("F",)),
        Command("note", "Write a note", "review", ("N",)),
        Command("action", "Record an action…", "review", ("A",)),
        Command("undo", "Undo", "review", ("Ctrl+Z",), starts_group=True),
        Command("redo", "Redo", "review", ("Ctrl+Shift+Z", "Ctrl+Y")),
        Command("history", "History of this post…", "sighted review", ("H",)),
    ),
    "&View": (
        Command("tab_0", "Review", "project", ("Ctrl+1",)),
        Command("tab_1", "Compare", "sighted", ("Ctrl+2",)),
        Command("tab_2", "Follow-up", "sighted", ("Ctrl+3",)),
        Command("tab_3", "Overview", "sighted", ("Ctrl+4",)),
        Command("search", "Search the queue", "review", ("/", "Ctrl+F"), starts_group=True),
        Command("codebook", "Search the codebook", "review", ("C",)),
        Command("queue", "Back to the queue", "review", ("Esc",)),
        Command("refresh", "Sort and filter again", "review", ("F5",)),
        Command("reveal", "Show a hidden post", "review", ("R",)),
        Command("peek", "Switch between the model's answer and yours", "sighted review", ("M",)),
        Command("blind", "Blind mode", "project", ("Ctrl+B",), starts_group=True, checkable=True),
        Command("blank", "Blank the screen", "always", ("F12",)),
    ),
    "&Project": (
        Command("site", "Sensitivity, protocol and contacts…", "project"),
        Command("pause", "Pause scoring", "project", checkable=True),
        Command("handover", "Handover sheet…", "sighted", starts_group=True),
        Command("author_summary", "Author summary…", "sighted review"),
        Command("split", "Split into packets…", "sighted", starts_group=True),
        Command("merge", "Merge a packet…", "sighted"),
        Command("lock", "Lock", "project", ("Ctrl+L",), starts_group=True),
        Command("passphrase", "Change the passphrase…", "project"),
        Command("backup", "Make a backup…", "project"),
        Command("restore", "Restore a backup…", "always"),
        Command("audit", "Audit trail…", "sighted", starts_group=True),
        Command("erase", "Erase this author…", "sighted review"),
    ),
    "&Help": (
        Command("keys", "Keyboard shortcuts", "always", ("F1",)),
        Command("card", "About the model", "always"),
        Command("about", "About TRIDENT Review", "always"),
    ),
}
COMMANDS = {command.name: command for menu in MENUS.values() for command in menu}


def with_key(text: str, command: str) -> str:
    return f"{text} ({COMMANDS[command].hint})"
