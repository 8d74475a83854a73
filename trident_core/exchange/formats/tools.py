"""Annotation tools' records, told by their shape in whichever kind of file they come."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats import doccano, label_studio, prodigy
from trident_core.exchange.rows import ReadOptions, Row, RowError, Rows


class Tool(Protocol):
    TITLE: str

    def recognises(self, record: Mapping[str, Any]) -> bool: ...

    def post_key(self, record: Mapping[str, Any]) -> Hashable:
        """What the records of one post have in common. None if this one is the whole post."""

    def to_cells(
        self, records: Sequence[Mapping[str, Any]], options: ReadOptions
    ) -> dict[str, Any]: ...


_TOOLS: dict[str, Tool] = {"label-studio": label_studio, "prodigy": prodigy, "doccano": doccano}


def tool_of(record: Mapping[str, Any], options: ReadOptions) -> Tool | None:
    found = (tool for tool in _TOOLS.values() if tool.recognises(record))
    return next(found, _TOOLS.get(options.format or ""))


def _post(tool: Tool, rows: Sequence[Row], options: ReadOptions) -> Row:
    place = rows[0].place
    try:
        return Row(place, tool.to_cells([row.cells for row in rows], options))
    except RowError as error:
        return Row(place, {}, fault=str(error))
    except (AttributeError, LookupError, TypeError, ValueError):
        return Row(place, {}, fault=f"it is not a record as {tool.TITLE} writes one")


def translated(rows: Rows, options: ReadOptions) -> Rows:
    """One row for each post, where a tool wrote one for each rater or each question."""
    pooled: dict[tuple[Tool, Hashable], list[Row]] = {}
    for row in rows:
        if isinstance(row, Note) or row.fault or not (tool := tool_of(row.cells, options)):
            yield row
            continue
        yield Note(Heading.TOOL, tool.TITLE)
        if (key := tool.post_key(row.cells)) is None:
            yield _post(tool, [row], options)
            continue
        if (tool, key) in pooled:
            yield Note(Heading.JOINED, row.place)
        pooled.setdefault((tool, key), []).append(row)
    for (tool, _), group in pooled.items():
        yield _post(tool, group, options)
