"""The rules that could have a guard: what the user keeps saying, lessons, written rules, and the team's."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dreamhooks._core.memory import Evidence, Memory, memory_id, text_key, unique_evidence
from dreamhooks._guards.compiled import Readings, as_memory, written_rules
from dreamhooks._guards.from_wording import guard_for, without_opening
from dreamhooks._guards.guard import FINISH, Guard, GuardIndex, guard_from, guard_of, joined
from dreamhooks._guards.proving import can_fire
from dreamhooks._guards.replay import TELLING_OCCASIONS
from dreamhooks._offline.own_sentences import own_sentences
from dreamhooks._recall.session.recurrence import times_said
from dreamhooks._sources.code.dates import WritingDates
from dreamhooks._store.memories import memories_from, same_text, select_memories
from dreamhooks._tasks.compile_guards import LESSONS
from dreamhooks._tasks.sessions.stored_turns import voiced_session
from dreamhooks._tasks.task import View
from dreamhooks._team.folder import overruled_keys, shared_guards

_CORRECTIONS = """SELECT session, line, text, at, lineage FROM turns JOIN sessions ON sessions.id = session
    WHERE friction AND speaker = 'user' ORDER BY at DESC LIMIT 2000"""


@dataclass
class Case:
    """One rule, in however many wordings."""

    guard: Guard
    memory: Memory | None  # as it is stored
    rule: Memory | None = None  # as it should be, if that differs
    said: list[Evidence] = field(default_factory=list)
    origin: str = ""  # a sentence, unless the user keeps saying it
    least_firings: int = 0  # in its replay
    least_occasions: int = 0
    since: float = 0.0
    is_shared: bool = False
    despite_delivery: int = 0

    @property
    def rule_id(self) -> str:
        rule = self.rule or self.memory
        return rule.id if rule else ""

    @property
    def times(self) -> int:
        return len(unique_evidence(self.said))


def repeated_bans(view: View, checkable: list[tuple[Memory, Guard]]) -> Iterator[Case]:
    """What the user forbade more than once. What no dream took for a rule must have come up in two sessions."""
    statements = [
        Case(guard, memory, said=times_said(memory) + _written(memory))
        for memory, guard in checkable
        if memory.status == "active"
    ]
    cases: dict[Guard, Case] = {}
    known = GuardIndex()
    for statement in (*statements, *_corrections(view)):
        if same := known.first_overlapping(statement.guard):
            cases[same].said += statement.said
        else:
            cases[statement.guard] = statement
            known.add(statement.guard)
    retired = GuardIndex(guard for memory, guard in checkable if memory.status != "active")
    for case in cases.values():
        if case.memory and case.times >= 2:
            yield case
        elif not case.memory and len({item.lineage for item in case.said}) >= 2 and case.guard not in retired:
            text = without_opening(min((item.quote for item in case.said), key=len))
            rule = Memory(memory_id(text_key(text)), text, "rule", "rules", view.now, quality=0.9)
            if not same_text(view.db, text):
                yield replace(case, rule=rule.with_evidence(case.said))


def lessons(view: View, readings: Readings) -> Iterator[Case]:
    for memory in select_memories(view.db, LESSONS):
        if readings.is_settled(memory.text) and (case := _unobtrusive(readings.guard(memory.text))):
            origin = "You approved this rule." if memory.is_protected else "This lesson is confirmed."
            yield replace(case, memory=memory, said=times_said(memory), origin=origin, least_firings=1)


def written(view: View, readings: Readings) -> Iterator[Case]:
    dates = WritingDates(view.project.root)
    for text, entry in written_rules(view.checkout.written()):
        case = _unobtrusive(readings.guard(text)) if entry.loading != "never" else None
        if case and not same_text(view.db, text):
            since, origin = (
                dates.of(entry.path, entry.line, entry.last_line),
                f"It is written in {entry.place}.",
            )
            yield replace(
                case, rule=as_memory(text, entry, since), origin=origin, least_firings=2, since=since
            )


def the_teams(view: View) -> Iterator[Case | str]:
    """Each shared guard that differs from the user's own copy, or the path of one that is not valid."""
    withheld = overruled_keys(view.db)
    for shared, checks in shared_guards(view.project):
        key = text_key(shared.text)
        copies = [
            *select_memories(view.db, "WHERE text_key = ?", (key,)),
            *memories_from(view.db, shared.home),
        ]
        own = next((m for m in copies if m.status == "active" and m.author != "repository"), None)
        guard, mine = guard_from(checks), guard_of(own)
        is_known = own and mine and (key, guard) == (text_key(own.text), replace(mine, paused=False))
        if is_known or key in withheld:
            continue
        if not guard or not can_fire(guard):
            yield shared.home
            continue
        source = replace(shared.evidence[0], source=shared.home)
        new = replace(shared, id=memory_id("guard", key), author="import", home="", evidence=(source,))
        rule = replace(own, text=shared.text).with_evidence([source]) if own else new
        origin = f"The repository {'has changed' if mine else 'shares'} this guard in {shared.home}."
        yield Case(guard, own, rule, origin=origin, is_shared=True)


def _unobtrusive(guard: Guard | None) -> Case | None:
    """The parts that are worth offering unasked.

    A duty that edits leave for the finish moves to the commit. That is our own reading, so it takes
    enough commits to judge it by.
    """
    parts = [
        replace(part, patterns=("run git commit",), mode="deny") if FINISH in part.kinds else part
        for part in (guard.parts if guard else ())
        if "prompt" not in part.kinds
        and not (part.kinds - {"run", "tool"} and (part.has or part.lacks))
        and (FINISH not in part.kinds or _is_due_for_edits(part))
    ]
    is_moved = guard is not None and any(FINISH in part.kinds for part in guard.parts)
    return Case(joined(parts), None, least_occasions=TELLING_OCCASIONS * is_moved) if parts else None


def _is_due_for_edits(part: Guard) -> bool:
    return bool(part.needs or part.along) and all(event.startswith("edit ") for event in part.after)


def _written(memory: Memory) -> list[Evidence]:
    """A rule that the user wrote down has been said once."""
    return [item for item in memory.evidence if item.voice == "user" and not item.position][:1]


def _corrections(view: View) -> Iterator[Case]:
    for session, line, text, at, lineage in view.db.execute(_CORRECTIONS).fetchall():
        for sentence in own_sentences(text) if guard_for(text) else ():
            words = text[sentence.start : sentence.end]
            if (guard := guard_for(words)) and _is_own(view, session, line, words):
                yield Case(guard, None, said=[Evidence(session, line, words, at, "user", lineage)])


def _is_own(view: View, session: str, line: int, words: str) -> bool:
    turns = voiced_session(view.db, session)
    return any(turn.line == line and turn.speaker == "user" and words in turn.text for turn in turns)
