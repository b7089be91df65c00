"""Compiles plainly worded conditions with no model. Whatever does not match in full is left to one."""

import calendar
import os
import re
from datetime import date, datetime, time, timedelta

from dreamhooks._core.clock import parse_time
from dreamhooks._core.errors import UsageError
from dreamhooks._notes.clauses import Clause, ClauseKind, checkout_path, ref_name

_QUOTED = r"""(?:`[^`]+`|"[^"]+"|'[^']+'|“[^”]+”|‘[^’]+’)"""
_WORD = rf"(?:{_QUOTED}|[^\s`\"'“‘]+)"
_IS = r"(?:is|are|gets?|has been|have been|was)"
_NOUN = "(?:file|folder|directory|path)"
_PATH = rf"(?:the |a )?(?P<noun>{_NOUN} )?(?P<target>{_WORD})(?P<noun2> {_NOUN})?"
_TEXT = rf"(?:the (?:text|string|word|line) )?(?P<detail>{_WORD})"
_BRANCH = rf"(?:the )?(?P<noun>branch )?(?P<target>{_WORD})(?P<noun2> branch)?"
_VERSION = r"v?\d+(?:\.[\d*x]+)*(?:-[\w.]+)?"
_APPEARS = rf"(?:appears|exists|{_IS} (?:created|pushed|added|cut|made))"
_HAS = r"(?:contains?|mentions?|includes?|says?)"

_RULES: tuple[tuple[ClauseKind, str], ...] = (
    ("tag", rf"(?:a|any|the next|a new) (?:git |release )?tag {_APPEARS}|there is a new tag"),
    ("tag", rf"(?:a |the )?(?:new )?(?:git )?tag (?:matching |named |like )?(?P<target>{_WORD}) {_APPEARS}"),
    ("tag", rf"(?:a |the )?(?P<target>{_WORD}) tag {_APPEARS}"),
    ("tag", rf"(?:version )?(?P<target>{_VERSION}) {_IS} (?:tagged|released)"),
    (
        "tag",
        rf"(?:version |a tag )?(?P<detail>{_VERSION}) or (?:later|newer|higher) (?:is tagged|{_APPEARS})",
    ),
    (
        "merged",
        rf"{_BRANCH} (?:(?:{_IS} |has )?merged|merges|lands)(?: (?:into|to|in|on) (?P<detail>{_WORD}))?",
    ),
    ("exists", rf"{_PATH} (?:exists?|appears|{_IS} (?:created|added|present))"),
    (
        "gone",
        rf"{_PATH} (?:{_IS} (?:gone|deleted|removed|missing)|disappears|(?:no longer|does ?n[o']t) exists?)",
    ),
    ("lacks", rf"{_PATH} (?:lacks|(?:no longer|does ?n[o']t) (?:{_HAS}|has|have)) {_TEXT}(?: any ?more)?"),
    ("lacks", rf"{_TEXT} (?:{_IS} (?:gone from|removed from|no longer in)|disappears from) {_PATH}"),
    ("contains", rf"{_PATH} (?:{_HAS}|has(?= {_QUOTED})) {_TEXT}"),
    ("contains", rf"{_TEXT} (?:appears in|{_IS} (?:added to|in)) {_PATH}"),
    ("changed", rf"{_PATH} (?:changes|(?:has )?changed|{_IS} (?:changed|modified|edited|updated|touched))"),
)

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


def compile_by_rules(
    condition: str, root: str, now: float, branches: dict[str, str]
) -> tuple[list[Clause], bool] | None:
    """The checks, still without baselines, and whether one of them is enough."""
    condition = " ".join(condition.split()).rstrip(".!")
    if check := _compile(condition, root, now, branches):
        return [check], False
    for joint in ("and", "or"):
        parts = re.split(rf",? {joint} ", condition, flags=re.IGNORECASE)
        checks = [_compile(part, root, now, branches) for part in parts]
        if all(checks):
            return [check for check in checks if check], joint == "or"
    return None


def _compile(text: str, root: str, now: float, branches: dict[str, str]) -> Clause | None:
    text = re.sub(r"^(?:when|once|if|as soon as) ", "", text, flags=re.IGNORECASE)
    if (instant := read_date(text, now)) is not None:
        return Clause("date", str(instant))
    for kind, pattern in _RULES:
        match = re.fullmatch(f"(?:after )?(?:{pattern})", text, re.IGNORECASE)
        if match and (check := _check(kind, match.groupdict(""), root, branches)):
            return check
    return None


def _check(kind: ClauseKind, parts: dict[str, str], root: str, branches: dict[str, str]) -> Clause | None:
    target, detail = (_unquoted(parts.get(name, "")) for name in ("target", "detail"))
    is_named = bool(parts.get("noun") or parts.get("noun2"))
    if target.lower() in ("this", "that", "my", "our", "it", "the", "a", "new", "next", "current", "some"):
        return None
    if kind == "tag":
        return Clause(kind, ref_name(re.sub(r"\.x$", ".*", target) or "*"), detail)
    if kind == "merged":
        is_branch = is_named or target in branches or re.fullmatch(r"[\w.-]+/[\w./-]+", target)
        return Clause(kind, ref_name(target), detail and ref_name(detail)) if is_branch else None
    if "*" in target or "://" in target:
        return None
    full = os.path.join(root, target)
    # A bare name may be code, so it counts as a file only if it is one or looks like one that is awaited.
    could_appear = kind in ("exists", "contains") and re.search(r"^[\w-]*\.[a-z][a-z0-9]{0,4}$", target)
    if not (os.path.lexists(full) or parts["noun"] or could_appear or re.search(r"[/\\]", target)):
        return None
    if kind not in ("exists", "gone") and os.path.isdir(full):
        return None
    return Clause(kind, checkout_path(root, target), detail)


def _unquoted(word: str) -> str:
    return word[1:-1] if re.fullmatch(_QUOTED, word) else word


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
    """The word's place among the names, from 1 and by three letters or more; 0 if it is none of them."""
    found = (number for number, name in enumerate(names.split(), 1) if name.startswith(word))
    return next(found, 0) if len(word) >= 3 else 0


def _count(word: str) -> int | None:
    if word.isdecimal() and len(word) < 6:
        return int(word)
    return ({"a": 1, "an": 1} | {name: value for value, name in enumerate(_NUMBERS.split())}).get(word)
