"""The shape of a section of the brief, and the draft that all of them make together."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dreamhooks._core.discovery import discover
from dreamhooks._core.files import signature
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._recall.brief.brief import capped
from dreamhooks._recall.session.unfinished import unfinished_by_branch
from dreamhooks._store.conversations import list_windows
from dreamhooks._store.database import Database


class BriefEntry(NamedTuple):
    line: str  # shown whole or not at all; pass other people's text through `one_line`
    memory: str = ""
    anchors: tuple[Anchor, ...] = ()
    is_rule: bool = False  # flagged instead of withheld when an anchor is gone
    shorter: str = ""  # shown instead when the line does not fit
    group: str = ""  # the subheading that it stands under
    paths: tuple[str, ...] = ()  # only a session that starts there is shown it


@dataclass
class Drafting:
    """What a section may read. The draft is cached until the store, the settings or these two say otherwise."""

    project: Project
    settings: Settings
    db: Database
    now: float
    expires_at: float = math.inf
    given_globally: set[str] = field(default_factory=set)  # by `text_key`
    watched: dict[str, tuple[int, ...]] = field(default_factory=dict)

    @property
    def max_bytes(self) -> int:
        return capped(self.settings["brief.max_bytes"])

    def watch(self, path: str) -> str:
        """Makes the draft depend on a file, absolute or in the checkout, and returns its full path.

        Call it before reading the file.
        """
        full = os.path.join(self.project.root, path)
        self.watched[path] = signature(full)
        return full

    def expire(self, at: float) -> None:
        if at > self.now:
            self.expires_at = min(self.expires_at, at)


@dataclass(frozen=True)
class Section:
    name: str
    priority: int  # the lowest is served first
    heading: str
    entries: Callable[[Drafting], Iterable[BriefEntry]]  # best first
    is_background: bool = False  # all such sections together get a third of the brief at most
    is_leading: bool = False  # it gets three quarters at most
    gives_way: bool = False  # shown only if the leading section had room for all of its entries
    after_compaction: bool = False  # shown only then


def all_sections() -> list[Section]:
    sections: list[Section] = discover("dreamhooks._recall.brief.sections", "SECTION")
    return sorted(sections, key=lambda section: section.priority)


def make_draft(drafting: Drafting) -> dict[str, Any]:
    """Everything that could go into the brief, in types that marshal can save."""
    filled = [(section, list(section.entries(drafting))) for section in all_sections()]
    sections = [
        (
            s.name,
            s.heading,
            (s.is_background, s.is_leading, s.gives_way, s.after_compaction),
            list(map(_plain, entries)),
        )
        for s, entries in filled
    ]
    waiting = {window.session for window in list_windows(drafting.db, waiting_only=True)}
    return {
        "sections": sections,
        "confined": {entry.memory: entry.paths for _, entries in filled for entry in entries if entry.paths},
        "waiting_sessions": sum(not session.backlog for session in waiting),
        "backlog_sessions": sum(session.backlog for session in waiting),
        "unfinished": unfinished_by_branch(drafting.db),
        "has_memories": bool(drafting.db.execute("SELECT 1 FROM memories LIMIT 1").fetchone()),
        "made_at": drafting.now,
        "expires_at": drafting.expires_at,
        "watched": drafting.watched,
    }


def _plain(entry: BriefEntry) -> tuple[object, ...]:
    return (entry.line, entry.memory, tuple(map(tuple, entry.anchors)), *entry[3:-1])
