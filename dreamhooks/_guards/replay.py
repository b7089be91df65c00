"""Replays guards over the project's past sessions: what they would have stopped, and whether rightly."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from dreamhooks._core.clock import utc_date
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.setting_check import privacy_problem
from dreamhooks._core.settings import Settings
from dreamhooks._core.switch import why_off
from dreamhooks._core.tool_names import EDITING_TOOLS, SHELL_TOOLS
from dreamhooks._guards.from_wording import guard_for
from dreamhooks._guards.guard import Guard
from dreamhooks._guards.matching import ToolCall
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Result
from dreamhooks._sources.transcripts.sweep import Places, client_transcripts, with_subagents
from dreamhooks._sources.transcripts.text import clean, short_line
from dreamhooks._sources.transcripts.transcript import first_cwd, read_events
from dreamhooks._store.conversations import is_session_erased
from dreamhooks._store.database import Database
from dreamhooks._store.inbox import kept_out_sessions
from dreamhooks._store.transcripts import known_transcripts
from dreamhooks._text.friction.friction import is_friction

MAX_BYTES = 200_000_000
MOST_SHOWN = 10
_MAX_CALL_CHARS = 160
_MAX_PROMPT_CHARS = 4_000

Reaction = Literal["asked", "let pass", "objected", "blocked", "unseen"]
_REACTIONS: dict[Reaction, str] = {
    "asked": "false alarm? you asked for it",
    "let pass": "false alarm? you let it pass",
    "objected": "you objected",
    "blocked": "a guard stopped it",
    "unseen": "you did not reply",
}


@dataclass(slots=True)
class _Occasion:
    """A command or an edit, with what the user said before and after it."""

    call: Call
    asked: str
    answered: str | None = None
    was_refused: bool = False  # or interrupted
    was_blocked: bool = False  # by a guard


@dataclass(frozen=True)
class Catch:
    call: str  # the part that matched, redacted
    session: str
    line: int
    at: float
    reaction: Reaction

    @property
    def is_false_alarm(self) -> bool:
        return self.reaction in ("asked", "let pass")

    @property
    def label(self) -> str:
        return (
            f"{utc_date(self.at)}, session {self.session[:8]} line {self.line} ({_REACTIONS[self.reaction]})"
        )


@dataclass
class Replay:
    sessions: int = 0
    calls: int = 0
    catches: list[Catch] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if not self.calls:
            return "There are no past commands or edits to replay it over."
        reactions = Counter(catch.reaction for catch in self.catches)
        alarms = reactions["asked"] + reactions["let pass"]
        over = f"Of {counted(self.calls, 'call')} in {counted(self.sessions, 'past session')}"
        if not self.catches:
            return f"{over} it would have stopped none."
        return (
            f"{over} it would have stopped {len(self.catches):,}. You objected to {reactions['objected']:,}. "
            f"Possible false alarms: {alarms:,}"
            + (
                f" (you asked for {reactions['asked']:,} and let {reactions['let pass']:,} pass)."
                if alarms
                else "."
            )
        )

    @property
    def examples(self) -> list[Catch]:
        """The newest, with room kept for each kind of reaction."""
        seen: Counter[Reaction] = Counter()
        ranked = []
        for catch in sorted(self.catches, key=lambda catch: -catch.at):
            seen[catch.reaction] += 1
            ranked.append((seen[catch.reaction], catch))
        chosen = sorted(ranked, key=lambda pair: pair[0])[:MOST_SHOWN]
        return sorted((catch for _, catch in chosen), key=lambda catch: catch.at)


def replay_guards(
    db: Database, project: Project, settings: Settings, guards: Sequence[Guard]
) -> list[Replay]:
    seen: set[str] = set()
    sessions: set[str] = set()
    erased = _erased_calls(db)
    catches: list[list[Catch]] = [[] for _ in guards]
    for path in _transcripts(db, project, settings):
        with suppress(OSError):
            root = _root(first_cwd(path)) or project.root
            for past in _occasions(read_events(path)):
                tool, stamp = past.call.tool, past.call.stamp
                if past.call.key in seen or past.call.key in erased:
                    continue
                seen.add(past.call.key)
                sessions.add(stamp.session)
                call = ToolCall(tool, past.call.arguments, stamp.cwd, root)
                for guard, found in zip(guards, catches, strict=True):
                    if caught := call.match(guard.patterns, direct=guard.direct):
                        shown = short_line(clean(f"{tool}: {caught}"), _MAX_CALL_CHARS)
                        reaction = _reaction(past, guard, caught)
                        found.append(Catch(shown, stamp.session, stamp.line, stamp.at or 0.0, reaction))
    return [Replay(len(sessions), len(seen), found) for found in catches]


def _occasions(events: Iterable[Event]) -> Iterator[_Occasion]:
    asked = ""
    unanswered: dict[str, _Occasion] = {}
    for event in events:
        said = ""
        if isinstance(event, Call) and event.tool in SHELL_TOOLS + EDITING_TOOLS:
            unanswered[event.key] = _Occasion(event, asked)
        elif isinstance(event, Result) and event.call and (past := unanswered.get(event.call.key)):
            past.was_refused, said = event.refusal is not None, event.refusal or ""
            past.was_blocked = event.failed and "dreamhooks guard" in event.output[:200]
        elif isinstance(event, Prompt) and not event.stamp.by_subagent:
            if event.kind == "interrupt" and unanswered:
                next(reversed(unanswered.values())).was_refused = True
            said = event.text if event.kind in ("typed", "queued", "plan") else ""
        if said:
            asked = said[:_MAX_PROMPT_CHARS]
            yield from (replace(past, answered=asked) for past in unanswered.values())
            unanswered.clear()
    yield from unanswered.values()


def _erased_calls(db: Database) -> set[str]:
    """The keys of the calls of erased sessions. An erasure leaves their transcripts, and forks have copies."""
    keys: set[str] = set()
    for path in {*known_transcripts(db), *client_transcripts()}:
        if is_session_erased(db, os.path.basename(path).removesuffix(".jsonl")):
            for each in with_subagents(path):
                with suppress(OSError):
                    keys.update(event.key for event in read_events(each) if isinstance(event, Call))
    return keys


def _transcripts(db: Database, project: Project, settings: Settings) -> Iterator[str]:
    """The newest `MAX_BYTES`, with those that no dream has seen yet and the subagents' own."""
    known, places = known_transcripts(db), Places(project, settings["transcripts.exclude"])
    if why_off(project) or privacy_problem(settings):
        return
    kept_out = kept_out_sessions()
    stats: dict[str, os.stat_result] = {}
    for path in {*known, *client_transcripts()}:
        with suppress(OSError):
            state = known[path].state if path in known else "new"
            if os.path.basename(path).removesuffix(".jsonl") in kept_out:
                continue
            if state in ("ours", "headless") or (state == "new" and places.of(first_cwd(path)) == "ours"):
                stats |= {each: os.stat(each) for each in with_subagents(path)}
    room = MAX_BYTES
    for path in sorted(stats, key=lambda path: (-stats[path].st_mtime, path)):
        if stats[path].st_size <= room:
            room -= stats[path].st_size
            yield path


def _root(cwd: str) -> str:
    return find_project(cwd).root if os.path.isdir(cwd) else cwd


def _reaction(past: _Occasion, guard: Guard, caught: str) -> Reaction:
    if past.was_blocked:
        return "blocked"
    if past.was_refused or _forbids(past.answered or "", guard):
        return "objected"
    if _mentions(past.asked, guard, caught) and not _forbids(past.asked, guard):
        return "asked"
    if past.answered is None:
        return "unseen"
    return (
        "objected" if is_friction(past.answered) and _is_about(past.answered, guard, caught) else "let pass"
    )


def _forbids(message: str, guard: Guard) -> bool:
    stated = guard_for(message)
    return stated is not None and stated.overlaps(guard)


def _mentions(message: str, guard: Guard, caught: str) -> bool:
    """Whether it names the file, or all of a pattern. "Force push it" names `git push --force`."""
    words = _words(message)
    for action, *parts in map(str.split, guard.patterns):
        if action == "edit":
            if caught.rpartition("/")[2].lower() in words:
                return True
        elif all(words & _words(part) for part in (parts[1:] if parts[0] in ("git", "*") else []) or parts):
            return True
    return False


def _is_about(message: str, guard: Guard, caught: str) -> bool:
    """Whether the message is about this call.

    A complaint about something else is no objection to this call. A few words can mean little else.
    """
    named = " ".join(pattern.partition(" ")[2] for pattern in guard.patterns)
    return len(message.split()) <= 6 or bool(_words(message) & _words(f"{named} {caught[:60]}"))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w(?:[\w.-]*\w)?", text.lower()))
