"""Times as people and programs write them. A time with no zone is taken as UTC."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from dateutil import parser

from trident_core.exchange.rows import RowError
from trident_core.exchange.tables.cells import is_missing

_NUMERIC = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_COMPACT = re.compile(r"(19|20)\d{6}|20\d{8}(\d\d){0,2}")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
# dateutil would give GMT-5 the sign of POSIX, which is the opposite of what people mean.
_OFFSET = re.compile(r"(?:GMT|UTC) ?([+-])(\d\d?):?(\d\d)?(?!\d)(?: \(.*\))?", re.IGNORECASE)
_ZONE_NAME = re.compile(r"(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d)) ?(?:[A-Z]{3,5}|\[.+\])$")
_SIGNS = str.maketrans("\N{MINUS SIGN}年月日·", "---  ")
# CST, IST and BST are left out, since each names several zones.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "AEST": 10, "AEDT": 11}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNREADABLE = (
    "its time cannot be read. Write it like 2026-03-12 21:04, or choose another time column or "
    "none (--column time=NAME or --column time=)"
)


def order_shown_by(values: Iterable[Any]) -> str | None:
    """Whether a column's dates put the day or the month first, if they show it and agree."""
    shown = set()
    for value in values:
        if isinstance(value, str) and (match := _NUMERIC.match(value.strip())):
            if int(match[1]) > 12:
                shown.add("dmy")
            if int(match[3]) > 12:
                shown.add("mdy")
    return shown.pop() if len(shown) == 1 else None


def holds_times(values: Iterable[Any]) -> bool:
    try:
        return any(parse_time(value, lambda: "dmy") for value in values if not is_missing(value))
    except RowError:
        return False


def with_day(clock: Any, day: Any) -> Any:
    """A table may keep the date and the time of day in two columns."""
    return f"{day} {clock}" if _CLOCK.fullmatch(str(clock).strip()) else clock


def parse_time(value: Any, order: Callable[[], str | None]) -> datetime:
    """`order` is asked only about a date such as 01/02/2026."""
    try:
        moment = _parse(value, order)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError, OSError):
        raise RowError(_UNREADABLE) from None


def misread_in_format_1(value: Any, moment: datetime) -> datetime | None:
    """It gave GMT-5 the wrong sign, and took 202603122104 for Unix time."""
    text = str(value).strip()
    if (zone := _OFFSET.search(text)) and 1 < moment.year < 9999:
        offset = timedelta(hours=int(zone[2]), minutes=int(zone[3] or 0))
        return moment + 2 * (offset if zone[1] == "+" else -offset)
    return _from_number(int(text)) if len(text) in (10, 12) and _COMPACT.fullmatch(text) else None


def _parse(value: Any, order: Callable[[], str | None]) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if len(text := str(value)) > 100:
        raise ValueError
    text = _ZONE_NAME.sub("", text.translate(_SIGNS).strip())
    if _COMPACT.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelt(text, order)


def _from_number(number: float) -> datetime:
    """A spreadsheet's days, or Unix time in any unit from seconds to nanoseconds."""
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 5e9:
            return datetime.fromtimestamp(number / unit, UTC)
    raise ValueError


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise RowError("its time zone is not known. Write it as an offset, such as +01:00")
    return _ZONE_HOURS[name] * 3600


def _parse_spelt(text: str, order: Callable[[], str | None]) -> datetime:
    day_first = False
    if (match := _NUMERIC.match(text)) and int(match[1]) != int(match[3]):
        known = order_shown_by([text]) or order() or ("dmy" if match[2] == "." else None)
        if known is None:
            raise RowError(
                f"the date {match[0]} could have its day or its month first. "
                "Choose the date order (--date-order dmy or mdy)"
            )
        day_first = known == "dmy"
    text = _OFFSET.sub(lambda zone: f"{zone[1]}{zone[2]:0>2}{zone[3] or '00'}", text)
    # Two defaults give two answers if the text lacks a day, month or year.
    first, second = (
        parser.parse(text, dayfirst=day_first, default=datetime(2000 + 4 * n, n, n), tzinfos=_zone)
        for n in (1, 3)
    )
    if first != second:
        raise ValueError
    return first
