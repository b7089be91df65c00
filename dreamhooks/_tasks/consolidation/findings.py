"""What a consolidation found, as it waits in the task's state."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from dreamhooks._core.memory import digest
from dreamhooks._sources.code.commits import WriteupKind
from dreamhooks._sources.written.written import WrittenEntry

Verb = Literal["corrected", "dropped", "merged", "added", "flagged"]

_PREFIX = "finding:"


class Sighting(NamedTuple):
    """A quote that our code found, and what the floor needs to know of its record."""

    kind: WriteupKind
    record: str  # a session's id, or another record's key
    source: str
    quote: str
    at: float
    path: str = ""
    speaker: str = ""  # in a session
    lineage: str = ""
    span: Sequence[float] = ()  # when the session began and ended
    sessions: Sequence[str] = ()  # the ids that a summary mentions


class Rewording(NamedTuple):
    entry: str  # an `entry_key`
    old: str = ""
    new: str = ""


@dataclass(frozen=True)
class Finding:
    verb: Verb
    text: str  # the new entry, or why the change is due
    sightings: tuple[Sighting, ...] = ()
    # The entries that it is about. Of a merge: the one that goes, then the one that stays and what it gains.
    entries: tuple[Rewording, ...] = ()
    pattern: str = ""
    title: str = ""
    home: str = ""
    after: str = ""  # the entry below which a new one belongs
    part: str = ""  # equal for the findings of one request

    @property
    def id(self) -> str:
        return _PREFIX + digest(self.verb, self.text, self.entries, [s[:2] for s in self.sightings])

    @property
    def at(self) -> float:
        return max((sighting.at for sighting in self.sightings), default=0.0)

    def as_state(self) -> dict[str, str]:
        return {self.id: json.dumps(asdict(self))}


def saved_findings(state: dict[str, str]) -> list[Finding]:
    """The saved findings, newest first."""
    findings = []
    for key, value in state.items():
        if key.startswith(_PREFIX):
            fields = json.loads(value)
            fields["sightings"] = tuple(Sighting(*each) for each in fields["sightings"])
            fields["entries"] = tuple(Rewording(*each) for each in fields["entries"])
            findings.append(Finding(**fields))
    return sorted(findings, key=lambda finding: (-finding.at, finding.id))


def entry_key(entry: WrittenEntry) -> str:
    """A key that holds while the entry's words do, wherever in its file it moves."""
    return digest(entry.name, entry.text)
