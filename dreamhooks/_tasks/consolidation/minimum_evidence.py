"""What a finding must meet before it is proposed. Code decides this, not the model."""

import re
from collections.abc import Iterable

from dreamhooks._core.clock import utc_date
from dreamhooks._core.memory import text_key
from dreamhooks._sources.code.commits import Writeup
from dreamhooks._sources.written.written import WrittenEntry
from dreamhooks._tasks.consolidation.findings import Rewording, Sighting
from dreamhooks._text.stated_date import stated_date
from dreamhooks._text.terms import key_terms

_RANKS = {"decision": 3, "tracker": 2, "changelog": 2, "commit": 2, "summary": 1, "session": 1}
_COMMIT_DELAY = 3_600  # a session's work is often committed just after it
_AS_OF = re.compile(r"\b(?:as of|since|updated|decided|confirmed|verified)\b.{0,25}", re.IGNORECASE)
_LIVE_STATE = re.compile(
    r"\b(?:is|are) (?:currently|still|now) (?:down|up|live|running|deployed|failing|broken|open|blocked)\b"
    r"|\b(?:right now|at the moment|currently (?:runs|serves|has))\b|\b(?:PR|pull request|issue) #?\d+ is\b"
    r"|\b(?:prod|production|staging) (?:is (?:on|at|running)|(?:now |currently )?runs) (?:version |v)\d",
    re.IGNORECASE,
)


def is_live_state(text: str) -> bool:
    return bool(_LIVE_STATE.search(text))


def independent(sightings: Iterable[Sighting], pattern: str) -> list[Sighting]:
    """One sighting per witness. The agent's words count only for a workflow, and only beside someone else's."""
    witnesses: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda s: (s.kind != "decision", s.speaker != "user", -s.at)):
        counts = sighting.speaker in ("", "user") or (pattern == "workflow" and sighting.speaker != "paste")
        if counts and not any(_are_one(sighting, other) or _are_one(other, sighting) for other in witnesses):
            witnesses.append(sighting)
    return witnesses if any(witness.speaker in ("", "user") for witness in witnesses) else witnesses[:1]


def _are_one(one: Sighting, other: Sighting) -> bool:
    """Whether two sightings are one witness.

    One piece of work leaves several traces: a session, its summary, its commits, a changelog line.
    """
    if "decision" in (one.kind, other.kind):
        return one.kind == other.kind
    if one.kind == other.kind == "session":
        return one.lineage == other.lineage
    is_same_day = utc_date(one.at) == utc_date(other.at)
    if one.record == other.record or (one.kind in ("changelog", "tracker") and other.kind == "commit"):
        return True
    if one.kind == other.kind:
        return one.kind != "summary" and (is_same_day or text_key(one.quote) == text_key(other.quote))
    if other.kind != "session":
        return is_same_day
    if one.kind == "summary":  # it retells a session
        return other.record in one.sessions if one.sessions else is_same_day
    return (
        is_same_day if one.kind == "changelog" else other.span[0] <= one.at <= other.span[1] + _COMMIT_DELAY
    )


def why_entry_stands(entry: WrittenEntry, edit: Rewording, by: Sighting, backers: Iterable[Writeup]) -> str:
    """Why that record cannot change the entry, if so. `backers` are the records that agree with the entry."""
    if by.speaker in ("paste", "tool"):
        return "a pasted text or a tool's output cannot overtake an entry"
    day = utc_date(by.at)
    claim = next((line for line in entry.text.split("\n") if edit.old and edit.old in line), entry.text)
    dated = max((stated_date(match[0]) for match in _AS_OF.finditer(f"{entry.heading}\n{claim}")), default=0)
    if dated and day < utc_date(dated):
        return f"{by.source} ({day}) is older than the entry ({utc_date(dated)})"
    for backer in backers:
        if backer.key == by.record:
            continue
        if backer.kind == "decision" and by.kind != "decision":
            return f"the decision in {backer.source} backs the entry, and outranks {by.source}"
        if _RANKS[backer.kind] >= _RANKS[by.kind] and day < utc_date(backer.at):
            return f"{backer.source} backs the entry, and is newer than {by.source}"
    return ""


def backing_decisions(entry: WrittenEntry, edit: Rewording, records: Iterable[Writeup]) -> list[Writeup]:
    """The decisions in force that the entry points to or restates, unless they already say the new thing."""
    terms, old = set(key_terms(entry.text)), set(key_terms(edit.old or entry.text))
    new = set(key_terms(edit.new))
    gone, gained = old - new, new - old
    found = []
    for record in records:
        if record.kind == "decision" and record.in_force:
            said = set(key_terms(record.text))
            restates = 2 * len(terms & said) > len(terms) and 3 * len(gone & said) > 2 * len(gone)
            if (restates or record.source in entry.text) and not (gained and gained <= said):
                found.append(record)
    return found
