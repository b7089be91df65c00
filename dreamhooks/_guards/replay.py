"""Replays guards over the project's past sessions: their occasions, their firings, and what the user said."""

import heapq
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
from dreamhooks._guards.clauses import clauses
from dreamhooks._guards.evaluator import Finding, Trail, hear, is_only_a_question, judge, walk
from dreamhooks._guards.from_wording import guard_for
from dreamhooks._guards.guard import Guard
from dreamhooks._guards.steps import Checkout, Step, steps_of
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Reply, Result, Stamp
from dreamhooks._sources.transcripts.lines import session_of
from dreamhooks._sources.transcripts.sweep import Places, client_transcripts, with_subagents
from dreamhooks._sources.transcripts.text import clean, short_line
from dreamhooks._sources.transcripts.transcript import first_cwd, read_events
from dreamhooks._store.conversations import is_session_erased
from dreamhooks._store.database import Database
from dreamhooks._store.event_log import add_marks
from dreamhooks._store.inbox import kept_out_sessions
from dreamhooks._store.transcripts import known_transcripts
from dreamhooks._text.friction.friction import is_friction

MAX_BYTES = 200_000_000
MOST_SHOWN = 10
TELLING_OCCASIONS = 5  # a share of fewer says little
_MAX_CALL_CHARS = 160
_MAX_PROMPT_CHARS = 4_000
_SAID = ("typed", "queued", "plan", "command")

Reaction = Literal["asked", "let pass", "objected", "blocked", "unseen"]
_REACTIONS: dict[Reaction, str] = {
    "asked": "false alarm? you asked for it",
    "let pass": "false alarm? you let it pass",
    "objected": "you objected",
    "blocked": "a guard stopped it",
    "unseen": "you did not reply",
}


@dataclass(frozen=True)
class Catch:
    call: str  # the part that matched, redacted
    session: str
    line: int
    at: float
    reaction: Reaction
    missing: str = ""  # the steps that it would have named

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
    turns: int = 0
    occasions: int = 0  # on which the rule applied; for a plain ban, those on which it was broken
    broken: int = 0  # a reminder does not fire each time
    ordered: int = 0  # the user asked for an exception
    earlier: int = 0  # times that it was broken before the date from which it is counted
    has_conditions: bool = False
    catches: list[Catch] = field(default_factory=list)

    def count(self, reaction: Reaction) -> int:
        return sum(catch.reaction == reaction for catch in self.catches)

    @property
    def nearly_always_fires(self) -> bool:
        return (
            self.has_conditions
            and self.occasions >= TELLING_OCCASIONS
            and self.broken >= 0.85 * self.occasions
        )

    @property
    def summary(self) -> str:
        if not self.calls:
            return "There are no past commands or edits to replay it over."
        reactions = Counter(catch.reaction for catch in self.catches)
        alarms = reactions["asked"] + reactions["let pass"]
        over = f"Of {counted(self.calls, 'call')} in {counted(self.sessions, 'past session')}"
        if self.has_conditions:
            return (
                f"On {counted(self.occasions, 'occasion')} in {counted(self.sessions, 'past session')} it would "
                f"have fired {counted(len(self.catches), 'time')}."
                + f" You objected to {reactions['objected']:,}." * bool(self.catches)
                + " It nearly always fires, so it may ask too much." * self.nearly_always_fires
            )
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
    db: Database, project: Project, settings: Settings, guards: Sequence[Guard], since: Sequence[float] = ()
) -> list[Replay]:
    """A replay for each guard, counted from its date in `since`."""
    replayer = _Replayer(guards, since or [0.0] * len(guards), erased_calls(db))
    for path in transcripts_of(db, project, settings) if guards else ():
        with suppress(OSError):
            replayer.follow(_session(path), _root(first_cwd(path)) or project.root)
    for replay in replayer.replays:
        replay.sessions, replay.calls, replay.turns = len(replayer.sessions), replayer.calls, replayer.turns
    return replayer.replays


def catch_up(project: Project, session: str, transcript: str, guards: Sequence[Guard]) -> None:
    """Notes a running session's past anew, since the hooks noted nothing for a guard that was not there yet."""
    if any(part.after or part.needs or part.along for guard in guards for part in guard.parts):
        with suppress(OSError):
            trail = _Replayer(guards, [0.0] * len(guards), set()).follow(_session(transcript), project.root)
            add_marks(project, session, trail.added)


def _session(path: str) -> Iterator[Event]:
    files = map(_timed, with_subagents(path))
    return (event for _, event in heapq.merge(*files, key=lambda pair: pair[0]))


def _timed(path: str) -> Iterator[tuple[str, Event]]:
    """A file's events with times that never fall, by which a subagent's are put among its parent's."""
    time = ""
    for event in read_events(path):
        time = max(time, event.stamp.time)
        yield time, event


@dataclass
class _Firing:
    """A firing that waits for the user's next words."""

    number: int  # of the guard
    catch: Catch
    caught: str
    key: str
    asked: str


class _Replayer:
    def __init__(self, guards: Sequence[Guard], since: Sequence[float], left_out: set[str]) -> None:
        self.replays = [Replay(has_conditions=any(part.conditions for part in each.parts)) for each in guards]
        self.sessions: set[str] = set()
        self.calls = self.turns = 0
        self._guards, self._since, self._seen = guards, since, left_out
        self._clauses = [clause for at, guard in enumerate(guards) for clause in clauses(guard, str(at), "")]
        self._waiting: list[_Firing] = []
        self._asked = ""

    def follow(self, events: Iterable[Event], root: str) -> Trail:
        """The trail of one session, whose events go to the evaluator as the hooks would have given them."""
        trail, checkout = Trail(), Checkout(root, "")
        running: dict[str, list[Step]] = {}
        reply: Reply | None = None
        is_headless, last_call, self._asked = False, "", ""
        for event in events:
            checkout.branch = event.stamp.branch or checkout.branch
            if isinstance(event, Call):
                reply, last_call = None, event.key
                running[event.key] = steps_of(event.tool, event.arguments, event.stamp.cwd, checkout)
                found = judge(self._clauses, trail, running[event.key])
                self._count(found, event.stamp, event.key, event.tool)
            elif isinstance(event, Result) and event.call:
                self._result(event, event.call.key, trail, running.pop(event.call.key, []))
            elif isinstance(event, Reply) and not (event.stamp.by_subagent or is_headless):
                reply = event
            elif isinstance(event, Prompt) and event.kind == "interrupt":
                reply = None
                self._settle(last_call, "objected")
            elif isinstance(event, Prompt) and event.kind in _SAID and not event.is_ours():
                self._finish(reply if event.opens_exchange else None, trail, checkout)
                reply, is_headless = None, event.by_script
                self._answer(event.text)
                found = hear(self._clauses, trail, Step("prompt", "", event.text, checkout))
                self._count(found, event.stamp, event.stamp.id, "prompt")
        self._finish(reply, trail, checkout)
        self._answer(None)
        return trail

    def _finish(self, reply: Reply | None, trail: Trail, checkout: Checkout) -> None:
        if reply and not is_only_a_question(reply.text):
            found = judge(self._clauses, trail, [Step("finish", "", reply.text, checkout)])
            self._count(found, reply.stamp, f"{reply.stamp.id} finish", "Stop")

    def _result(self, result: Result, key: str, trail: Trail, steps: list[Step]) -> None:
        if result.failed and "dreamhooks guard" in result.output[:200]:
            self._settle(key, "blocked")
        elif result.refusal is not None:
            self._settle(key, "objected")
            if result.refusal:
                self._answer(result.refusal)
        elif not result.hook_refusal:
            walk(self._clauses, trail, steps, failed=result.failed)

    def _count(self, findings: list[Finding], stamp: Stamp, key: str, tool: str) -> None:
        """Counts an event once, however many forks hold a copy of it."""
        if key in self._seen:
            return
        self._seen.add(key)
        self.sessions.add(stamp.session)
        self.calls += tool in SHELL_TOOLS + EDITING_TOOLS
        self.turns += tool == "prompt"
        gravest_last = sorted(findings, key=lambda each: (bool(each.action), each.state != "kept"))
        for number, finding in {int(each.clause["id"]): each for each in gravest_last}.items():
            replay, at = self.replays[number], stamp.at or 0.0
            if at < self._since[number]:
                replay.earlier += finding.state == "broken"
                continue
            replay.occasions += 1
            replay.broken += finding.state == "broken"
            replay.ordered += finding.state == "ordered"
            if finding.action:
                lacked = " ".join(
                    f.clause["missing"] for f in findings if f.action and f.clause["id"] == str(number)
                )
                shown = short_line(clean(f"{tool}: {finding.caught}"), _MAX_CALL_CHARS)
                catch = Catch(shown, stamp.session, stamp.line, at, "unseen", lacked.strip())
                self._waiting.append(_Firing(number, catch, finding.caught, key, self._asked))

    def _settle(self, key: str, reaction: Reaction) -> None:
        for firing in self._waiting:
            firing.catch = replace(firing.catch, reaction=reaction) if firing.key == key else firing.catch

    def _answer(self, said: str | None) -> None:
        said = said and said[:_MAX_PROMPT_CHARS]
        for firing in self._waiting:
            catch, guard = firing.catch, self._guards[firing.number]
            if catch.reaction == "unseen":
                catch = replace(catch, reaction=_reaction(firing.asked, said, guard, firing.caught))
            self.replays[firing.number].catches.append(catch)
        self._waiting, self._asked = [], said or ""


def erased_calls(db: Database) -> set[str]:
    """The keys of the calls of erased sessions. An erasure leaves their transcripts, and forks have copies."""
    keys: set[str] = set()
    for path in {*known_transcripts(db), *client_transcripts()}:
        if is_session_erased(db, session_of(path)):
            for each in with_subagents(path):
                with suppress(OSError):
                    keys.update(event.key for event in read_events(each) if isinstance(event, Call))
    return keys


def transcripts_of(db: Database, project: Project, settings: Settings) -> Iterator[str]:
    """The newest sessions up to `MAX_BYTES`, with those that no dream has seen yet."""
    known, places = known_transcripts(db), Places(project, settings["transcripts.exclude"])
    if why_off(project) or privacy_problem(settings):
        return
    kept_out = kept_out_sessions()
    stats: dict[str, tuple[float, int]] = {}
    for path in {*known, *client_transcripts()}:
        with suppress(OSError):
            state = known[path].state if path in known else "new"
            if session_of(path) in kept_out:
                continue
            place = places.of(first_cwd(path)) if state in ("ours", "headless", "new") else "excluded"
            if place == "ours" or (state != "new" and place != "excluded"):
                stats[path] = os.path.getmtime(path), sum(map(os.path.getsize, with_subagents(path)))
    room = MAX_BYTES
    for path in sorted(stats, key=lambda path: (-stats[path][0], path)):
        if stats[path][1] <= room:
            room -= stats[path][1]
            yield path


def _root(cwd: str) -> str:
    return find_project(cwd).root if os.path.isdir(cwd) else cwd


def _reaction(asked: str, answered: str | None, guard: Guard, caught: str) -> Reaction:
    if required := [
        step for part in guard.parts for step in part.needs + part.along if step[:7] != "prompt "
    ]:
        # A step goes by its last word: "run the linter" is about `make lint`.
        names = {name for step in required for name in re.findall(r"[a-z]{3,}", step.split()[-1].lower())}
        is_named = any(word.startswith(tuple(names)) for word in _words((answered or "")[:500]))
        return "unseen" if answered is None else "objected" if is_named else "let pass"
    if _forbids(answered or "", guard):
        return "objected"
    if _mentions(asked, guard, caught) and not _forbids(asked, guard):
        return "asked"
    if answered is None:
        return "unseen"
    return "objected" if is_friction(answered) and _is_about(answered, guard, caught) else "let pass"


def _forbids(message: str, guard: Guard) -> bool:
    stated = guard_for(message)
    return stated is not None and stated.overlaps(guard)


def _mentions(message: str, guard: Guard, caught: str) -> bool:
    """Whether it names the file, or all of a pattern. "Force push it" names `git push --force`."""
    words = _words(message)
    for action, *parts in map(str.split, () if guard.has or guard.lacks else guard.patterns):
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
