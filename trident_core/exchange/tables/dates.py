"""Times as people and programs write them. A time with no zone is taken as UTC."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from dateutil import parser

from trident_core.exchange.rows import RowError

_NUMERIC = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNREADABLE = "its time cannot be read. Write it like 2026-03-12 21:04, or use no time column"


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


def parse_time(value: Any, order: Callable[[], str | None]) -> datetime:
    """`order` is asked only about a date such as 01/02/2026."""
    try:
        moment = _parse(value, order)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning):
        raise RowError(_UNREADABLE) from None


def _parse(value: Any, order: Callable[[], str | None]) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    text = str(value).strip()
    if len(text) > 80:
        raise ValueError
    if _NUMBER.fullmatch(text) and len(text) not in (8, 14):
        number = float(text)
        if 20_000 <= number < 80_000:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        if number < 1e8:
            raise ValueError
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelt(text, order)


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
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        # Two defaults give two answers if the text lacks a day, month or year.
        first, second = (
            parser.parse(text, dayfirst=day_first, default=datetime(2000 + 4 * n, n, n))
            for n in (1, 3)
        )
    if first != second:
        raise ValueError
    return first
