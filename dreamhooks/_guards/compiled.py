"""The guard that a rule in words stands for: by the word lists where they are sure, else as a model compiled it."""

import json
import re
from collections.abc import Iterator

from dreamhooks._core.check import Check
from dreamhooks._core.memory import MAX_TEXT_CHARS, Evidence, Memory, memory_id, text_key
from dreamhooks._guards.from_wording import guard_for
from dreamhooks._guards.guard import Guard, guard_from
from dreamhooks._sources.written.written import Written, WrittenEntry
from dreamhooks._store.database import Database
from dreamhooks._store.jobs import task_state
from dreamhooks._text.prompting import shorten
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

COMPILING_TASK = "compile-guards"
_MOST_PLAIN_WORDS = 6


class Readings:
    def __init__(self, db: Database) -> None:
        self._saved = task_state(db, COMPILING_TASK)

    def is_settled(self, rule: str) -> bool:
        """Whether asking a model would add nothing."""
        return text_key(rule) in self._saved or is_plain(rule)

    def guard(self, rule: str) -> Guard | None:
        """Without a model's answer it is the word lists' guess."""
        if saved := self._saved.get(text_key(rule)):
            return guard_from(map(Check.from_json, json.loads(saved)))
        return guard_for(rule)


def as_saved(rule: str, guard: Guard | None) -> dict[str, str]:
    """The task's state for that answer."""
    return {text_key(rule): json.dumps(guard.as_checks(rule) if guard else [])}


def is_plain(rule: str) -> bool:
    """Whether it is a short ban with no condition or list, which the word lists read in full."""
    if len(rule.split()) > _MOST_PLAIN_WORDS or not (guard := guard_for(rule)):
        return False
    return guard.mode == "deny" and not re.search(r"`, |[:;]|\w/\w+\W*$|\band\b", rule)


def written_rules(written: Written) -> Iterator[tuple[str, WrittenEntry]]:
    """Each entry after its heading and the line that introduces its list, either of which may reverse it."""
    opening: WrittenEntry | None = None
    for entry in written.entries:
        is_item = entry.form in ("item", "code")
        if opening and not (is_item and (opening.path, opening.context) == (entry.path, entry.context)):
            opening = None
        if (
            entry.form == "paragraph"
            and entry.text.rstrip("* ").endswith((":", "："))
            and len(entry.text) < 300
        ):
            opening = entry
        elif entry.form != "index":
            heading = " > ".join(entry.context.split(" > ")[-2:])
            parts = (f"{heading}:" * bool(heading), opening.text if opening else "", entry.text)
            yield shorten(" ".join(filter(None, parts)), MAX_TEXT_CHARS), entry


def as_memory(rule: str, entry: WrittenEntry, at: float) -> Memory:
    """A written rule as a memory that can carry its guard."""
    source = Evidence(entry.place, 0, entry.text[:MAX_QUOTE_CHARS], at, "code")
    return Memory(memory_id(text_key(rule)), rule, "rule", "rules", at, home=entry.name, evidence=(source,))
