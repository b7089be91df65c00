"""The templates' filters: times, and text with its code spans."""

import os
import re
from datetime import datetime

from markupsafe import Markup

from dreamhooks._core.clock import now, parse_time
from dreamhooks._core.errors import spell
from dreamhooks._core.memory import Evidence, Memory, text_key
from dreamhooks._core.plurals import counted
from dreamhooks._store.profile import is_global
from dreamhooks._text.prompting import shorten_by_word

_DAYS_IN_WORDS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_IMPORTED = "import: "


def prose(text: str) -> Markup:
    """The text, escaped. The only markup is ours, around what stands in backticks."""
    pieces = re.split(r"(?<!`)`([^`\n]+)`(?!`)", text)
    return Markup().join(Markup("<code>%s</code>") % p if n % 2 else p for n, p in enumerate(pieces))


def message(text: str) -> Markup:
    """One of our own messages, for a page.

    The launcher's path is too long there, so a plugin's user gets /dream.
    """
    is_on_path = os.environ.get("DREAMHOOKS_COMMAND", "dreamhooks") == "dreamhooks"
    return prose(spell(text, "dreamhooks" if is_on_path else "/dream"))


def clipped(text: str, limit: int) -> str:
    """The text, cut between words, and not within a code span."""
    start = shorten_by_word(text, limit)
    return start + "`" * (start != text and start.count("`") % 2)


def best_quote(memory: Memory) -> str:
    """The user's latest words, else any from a conversation. Empty if they only repeat the memory."""
    said = [item for item in reversed(memory.evidence) if item.position and item.voice != "code"]
    best = min(said, key=lambda item: item.voice != "user", default=None)
    return best.quote if best and text_key(best.quote) != text_key(memory.text) else ""


def source(item: Evidence) -> str:
    """Where a quote is from."""
    line = f", line {item.position}" * bool(item.position)
    if item.source.startswith(_IMPORTED):
        return f"Imported from {item.source.removeprefix(_IMPORTED)}{line}"
    return f"Session {item.source[:8]}{line}" if item.lineage and line else f"From {item.source}{line}"


def day(instant: float) -> str:
    try:
        moment, today = datetime.fromtimestamp(instant), datetime.fromtimestamp(now())
    except (ValueError, OverflowError, OSError):
        return "an unknown day"
    ahead = (moment.date() - today.date()).days
    if ahead in _DAYS_IN_WORDS:
        return _DAYS_IN_WORDS[ahead]
    if 0 < ahead < 7:
        return f"{moment:%A}"
    return f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != today.year else "")


def when(instant: float) -> str:
    try:
        return f"{day(instant)} at {datetime.fromtimestamp(instant):%H:%M}"
    except (ValueError, OverflowError, OSError):
        return day(instant)


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def compact(value: float) -> str:
    size, suffix = next((pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= pair[0]), (1, ""))
    return f"{value / size:.3g}{suffix}"


def sentence(text: str) -> str:
    """The text with a capital, unless it opens with a path or a name from the code."""
    return text if re.match(r"\w*(?:[/_]|\.\w)", text) else text[:1].upper() + text[1:]


FILTERS = {
    "prose": prose,
    "message": message,
    "instant": parse_time,
    "day": day,
    "when": when,
    "dollars": dollars,
    "compact": compact,
    "sentence": sentence,
    "counted": counted,
    "clipped": clipped,
    "best_quote": best_quote,
    "source": source,
    "is_global": is_global,
    "number": "{:,}".format,
}
