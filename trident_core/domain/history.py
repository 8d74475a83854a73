"""Edits that know what their maker had seen. That, and never a clock, puts them in order."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar


def new_uid() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """One that `undoes` others says nothing itself. Undoing it in turn is a redo."""

    uid: str = ""
    seen: frozenset[str] = frozenset()
    undoes: frozenset[str] = frozenset()


def uids_of(edits: Iterable[Edit]) -> frozenset[str]:
    return frozenset(each.uid for each in edits)


E = TypeVar("E", bound=Edit)


class History(Generic[E]):
    """The edits of one post. `live` are those that were not undone, in the order given."""

    def __init__(self, edits: Iterable[E]) -> None:
        edits = tuple(edits)
        # Nothing undoes a redo: undoing again makes a new edit.
        named = {uid for edit in edits for uid in edit.undoes}
        undone = {uid for edit in edits if edit.uid not in named for uid in edit.undoes}
        self.live = [edit for edit in edits if not edit.undoes and edit.uid not in undone]
        self._seen = {edit.uid: edit.seen for edit in self.live}
        self._pasts: dict[str, frozenset[str]] = {}

    def past(self, edit: E) -> frozenset[str]:
        """All that the edit's maker had seen, and all that those edits' makers had."""
        if edit.uid not in self._pasts:
            found: set[str] = set()
            todo = list(edit.seen)
            while todo:
                if (uid := todo.pop()) not in found:
                    found.add(uid)
                    todo += self._seen.get(uid, ())
            # A damaged file could make two edits claim each other. Then neither replaces any.
            self._pasts[edit.uid] = frozenset(() if edit.uid in found else found)
        return self._pasts[edit.uid]

    def unfollowed(self, edits: Iterable[E]) -> list[E]:
        """Those of the edits that no other of them had seen."""
        edits = list(edits)
        if len(edits) < 2:
            return edits
        followed: set[str] = set()
        for edit in reversed(edits):
            if edit.uid not in followed:
                followed |= self.past(edit)
        return [edit for edit in edits if edit.uid not in followed]
