"""Dates in a note's condition, as people type them. All are local time."""

import calendar
import re
from datetime import date, datetime, time, timedelta

from dreamhooks.core._clock import parse_time
from dreamhooks.core._errors import UsageError

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_PHRASE = re.compile(
    r"(?:(?:it is|it's|today is|the date is|date is|we reach) )?"
    r"(?:(?P<after>after|past|later than) |(?:on or after|on|from|starting(?: on| from)?|by|at|in) )?"
    r"(?:the )?(?P<date>.+?)"
    r"(?: (?P<passed>has passed|passes|is over)| arrives| is reached| or later| from now)?"
)
_CLOCK = re.compile(r"(.+?)(?: at)? (\d\d?)(?::(\d\d) ?([ap]m)?| ?([ap]m))")


def read_date(condition: str, now: float) -> float | None:
    """The instant from which the condition holds, or None if it is no date. A doubtful date is an error."""
    phrase = _PHRASE.fullmatch(" ".join(condition.lower().replace(",", " ").split()))
    if phrase is None:
        return None
    text = phrase["date"]
    if re.match(r"\d{4}-\d\d-\d\d[t ]\d\d:", text) and (instant := parse_time(text)):
        return instant
    if span := re.fullmatch(r"(\w+) (hour|minute)s?", text):
        count = _count(span[1])
        return None if count is None else now + count * (3600 if span[2] == "hour" else 60)
    clock = _CLOCK.fullmatch(text)
    try:
        days = _days(clock[1] if clock else text, datetime.fromtimestamp(now).date())
        if days is None:
            return None
        if clock:
            half = clock[4] or clock[5]
            hour = int(clock[2]) % 12 + 12 * (half == "pm") if half else int(clock[2])
            return datetime.combine(days[0], time(hour, int(clock[3] or 0))).timestamp()
        first, following = days
        return datetime.combine(
            following if phrase["after"] or phrase["passed"] else first, time()
        ).timestamp()
    except (ValueError, OverflowError, OSError) as error:
        raise UsageError(f"{text[:60]!r} is not a date that exists.", "Write it like 2027-03-01.") from error


def _days(text: str, today: date) -> tuple[date, date] | None:
    """The first day of what the text names, and the first day after it."""
    if later := _after_a_while(text, today):
        return later, later
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\bof ", "", text)
    if day := _weekday(text, today) or _in_digits(text, today) or _with_month_name(text, today):
        return day, day + timedelta(1)
    whole = re.fullmatch(r"([a-z]+)\.?(?: (\d{4}))?", text)
    if whole and (month := _position(whole[1], _MONTHS)):
        first = date(int(whole[2] or today.year + (month < today.month)), month, 1)
        return first, _months_later(first, 1)
    return None


def _after_a_while(text: str, today: date) -> date | None:
    if span := re.fullmatch(r"(\w+) (day|week|month|year)s?", text):
        unit, count = span[2], _count(span[1])
        if span[1] == "next":
            count = 1
            starts = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}
            today = (starts | {"year": date(today.year, 1, 1), "day": today})[unit]
        if count is None:
            return None
        if unit in ("day", "week"):
            return today + timedelta(count * (7 if unit == "week" else 1))
        return _months_later(today, count * (12 if unit == "year" else 1))
    return None


def _weekday(text: str, today: date) -> date | None:
    if text in ("today", "tomorrow"):
        return today + timedelta(text == "tomorrow")
    weekday = _position(re.sub(r"^(?:next|this) ", "", text), _WEEKDAYS)
    return today + timedelta((weekday - 2 - today.weekday()) % 7 + 1) if weekday else None


def _in_digits(text: str, today: date) -> date | None:
    if iso := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return date(*map(int, iso.groups()))
    if dotted := re.fullmatch(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})", text):
        return date(*map(int, reversed(dotted.groups())))
    parts = re.fullmatch(r"(\d\d?)[-/](\d\d?)(?:[-/](\d{4}|\d\d))?", text)
    if parts is None:
        return None
    low, high = sorted((int(parts[1]), int(parts[2])))
    day = _coming(parts[3], low, high, today)
    if low != high <= 12:
        other = _coming(parts[3], high, low, today)
        raise UsageError(
            f"{text} is ambiguous: it could be {day.day} {day:%B} or {other.day} {other:%B}.",
            f"Write {day} or {other}.",
        )
    return day


def _with_month_name(text: str, today: date) -> date | None:
    first, _, rest = text.partition(" ")
    text = rest if _position(first, _WEEKDAYS) else text
    for pattern in (r"(?P<day>\d\d?)\.?[ -](?P<month>[a-z]+)\.?", r"(?P<month>[a-z]+)\.? (?P<day>\d\d?)"):
        parts = re.fullmatch(pattern + r"(?:[ -](?P<year>\d{4}))?", text)
        if parts and (month := _position(parts["month"], _MONTHS)):
            return _coming(parts["year"], month, int(parts["day"]), today)
    return None


def _coming(year: str | None, month: int, day: int, today: date) -> date:
    if year:
        return date(int(year) + 2000 * (len(year) == 2), month, day)
    return date(today.year + ((month, day) < (today.month, today.day)), month, day)


def _months_later(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _position(word: str, names: str) -> int:
    """Counted from 1, by three letters or more; 0 if it is none of them."""
    found = (number for number, name in enumerate(names.split(), 1) if name.startswith(word))
    return next(found, 0) if len(word) >= 3 else 0


def _count(word: str) -> int | None:
    if word.isdecimal() and len(word) < 6:
        return int(word)
    return ({"a": 1, "an": 1} | {name: value for value, name in enumerate(_NUMBERS.split())}).get(word)
