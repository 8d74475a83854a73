"""Notices a post that an unquoted comma or line break has cut in two."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from trident_core.exchange.tables.cells import has_words, is_blank, is_missing, is_prose

_NUMBERED = re.compile(r"\D*\d+")
_QUOTE_IT = "Put quotes around text that holds a separator or a line break"


def _after_a_space(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith(" ") and not is_blank(cell)


class Shape:
    """What a table's first rows lead one to expect of the others."""

    def __init__(
        self, names: Sequence[str], roles: Mapping[str, str], first_rows: Sequence[Sequence[Any]]
    ) -> None:
        self._width = len(names)
        places = {role: names.index(name) for role, name in roles.items()}
        self._texts = [places[role] for role in ("text", "title") if role in places]
        self._names = [places[role] for role in ("id", "author") if role in places]
        starts = [cells[0] for cells in first_rows] or [""]
        self._starts_wordy = 0 in self._texts or 2 * sum(map(has_words, starts)) > len(starts)
        self._numbered = places.get("id") == 0 and bool(_NUMBERED.fullmatch(str(starts[0])))

    def misfit(self, cells: Sequence[Any]) -> str | None:
        """Empty cells may be left off a row's end."""
        if not all(map(is_blank, cells[self._width :])):
            return f"it has more cells than the header. {_QUOTE_IT}"
        if self._texts and len(cells) <= min(self._texts):
            return f"it has fewer cells than the header, and no text. {_QUOTE_IT}"
        if self._goes_on_from_above(cells) or self._spills_over(cells):
            return f"it has what looks like the rest of a post in another column. {_QUOTE_IT}"
        return None

    def _goes_on_from_above(self, cells: Sequence[Any]) -> bool:
        """A line break leaves the rest of a post in the next row's first cell."""
        cut = len(cells) < self._width or any(map(_after_a_space, cells[1:2]))
        texts = [cells[place] for place in self._texts if place < len(cells)]
        if not (cut or (texts and all(map(is_blank, texts)))):
            return False
        start = str(cells[0])
        no_number = self._numbered and not is_missing(start) and not re.search(r"\d", start)
        sentence = is_prose(start) and not start.istitle()  # which a person's name is not
        return (cut and no_number) or (sentence and not self._starts_wordy)

    def _spills_over(self, cells: Sequence[Any]) -> bool:
        """A comma leaves it in the next cell, behind the space that was typed after it."""
        short = len(cells) < self._width
        return any(
            (place in self._names and is_prose(cell))
            or (short and place - 1 in self._texts and not _after_a_space(cells[place - 1]))
            for place, cell in enumerate(cells)
            if _after_a_space(cell)
        )
