"""Proposes a guard for a correction that recurs and can be checked mechanically. No model."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.memory import Evidence, Memory, digest, memory_id, text_key, unique_evidence
from dreamhooks._guards.from_wording import guard_for, without_opening
from dreamhooks._guards.guard import Guard, GuardIndex, guard_of, with_guard
from dreamhooks._guards.replay import Replay, replay_guards
from dreamhooks._models.protocol import Model
from dreamhooks._offline.own_sentences import own_sentences
from dreamhooks._recall.session.recurrence import by_item, recurrence_of, times_said
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.ledger import history_of
from dreamhooks._store.memories import same_text, select_memories
from dreamhooks._store.proposals import list_proposals
from dreamhooks._tasks.sessions.stored_turns import voiced_session
from dreamhooks._tasks.task import Job, Task, View

_MOST_OPEN = 5
_RULES = """WHERE kind IN ('rule', 'preference', 'decision', 'gotcha') AND author != 'repository'
    AND id IN (SELECT memory FROM evidence WHERE voice = 'user') ORDER BY trust != 'approved', number"""
_CORRECTIONS = """SELECT session, line, text, at, lineage FROM turns JOIN sessions ON sessions.id = session
    WHERE friction AND speaker = 'user' ORDER BY at DESC LIMIT 2000"""


@dataclass
class _Case:
    """One thing that the user forbade, in however many wordings."""

    guard: Guard
    memory: Memory | None  # None if only corrections state it
    said: list[Evidence] = field(default_factory=list)
    despite_delivery: int = 0

    @property
    def times(self) -> int:
        return len(unique_evidence(self.said))


def plan(view: View) -> Iterator[Job]:
    rules = [(m, guard_of(m) or guard_for(m.text)) for m in select_memories(view.db, _RULES)]
    checkable = [(memory, guard) for memory, guard in rules if guard]
    cases = [case for case in _cases(view, checkable) if _recurs(case)]
    if not cases:
        return
    proposals = [each for each in list_proposals(view.db, None) if each.task == TASK.name]
    offered = [guard_of(each.change.edits[0].after) for each in proposals if each.state != "outdated"]
    decided = [guard for memory, guard in checkable if _is_settled(view, memory)]
    settled = GuardIndex(filter(None, offered + decided))
    delivered = by_item(list_deliveries(view.project))
    for case in cases:
        if case.memory:
            repeated = case.memory.with_evidence(case.said)
            case.despite_delivery = recurrence_of(repeated, delivered[repeated.id]).despite_delivery
    cases = [case for case in cases if case.guard not in settled]
    cases.sort(key=lambda case: (-case.despite_delivery, -case.times))
    for case in cases[: max(_MOST_OPEN - sum(each.state == "open" for each in proposals), 0)]:
        yield Job(digest(case.guard.patterns, case.times), case, needs_model=False)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    replays = replay_guards(view.db, view.project, view.settings, [job.item.guard for job in jobs])
    for job, replay in zip(jobs, replays, strict=True):
        case: _Case = job.item
        rule = case.memory or _new_rule(case, view.now)
        if case.memory is None and same_text(view.db, rule.text):
            yield Change("skipped", jobs=(job.key,))
            continue
        yield Change(
            "guarded",
            jobs=(job.key,),
            reason=_reason(case, replay),
            edits=(Edit(case.memory, with_guard(rule, case.guard)),),
            citations=tuple(
                Citation(f"would stop, {catch.label}", catch.call, catch.call) for catch in replay.examples
            ),
            needs_approval=True,
        )


def _cases(view: View, checkable: list[tuple[Memory, Guard]]) -> list[_Case]:
    statements = [
        _Case(guard, memory, times_said(memory) + _written(memory))
        for memory, guard in checkable
        if memory.status == "active"
    ]
    cases: dict[Guard, _Case] = {}
    known = GuardIndex()
    for statement in (*statements, *_corrections(view)):
        if same := known.first_overlapping(statement.guard):
            cases[same].said += statement.said
        else:
            cases[statement.guard] = statement
            known.add(statement.guard)
    retired = GuardIndex(guard for memory, guard in checkable if memory.status != "active")
    return [case for case in cases.values() if case.memory or case.guard not in retired]


def _written(memory: Memory) -> list[Evidence]:
    """A rule that the user wrote down has been said once."""
    return [item for item in memory.evidence if item.voice == "user" and not item.position][:1]


def _corrections(view: View) -> Iterator[_Case]:
    for session, line, text, at, lineage in view.db.execute(_CORRECTIONS).fetchall():
        for sentence in own_sentences(text) if guard_for(text) else ():
            words = text[sentence.start : sentence.end]
            if (guard := guard_for(words)) and _is_own(view, session, line, words):
                yield _Case(guard, None, [Evidence(session, line, words, at, "user", lineage)])


def _is_own(view: View, session: str, line: int, words: str) -> bool:
    turns = voiced_session(view.db, session)
    return any(turn.line == line and turn.speaker == "user" and words in turn.text for turn in turns)


def _recurs(case: _Case) -> bool:
    """Whether the user forbade it more than once.

    What no dream took for a lasting rule must have come up in two sessions.
    """
    return (case.times if case.memory else len({item.lineage for item in case.said})) >= 2


def _is_settled(view: View, memory: Memory) -> bool:
    """Whether it has a guard, or had one, or the user had it forgotten."""
    edits = (edit for entry in history_of(view.db, memory.id) for edit in entry.change.edits)
    return memory.status == "forgotten" or any(guard_of(edit.after) for edit in edits)


def _new_rule(case: _Case, now: float) -> Memory:
    text = without_opening(min((item.quote for item in case.said), key=len))
    rule = Memory(memory_id(text_key(text)), text, "rule", "rules", now, quality=0.9)
    return rule.with_evidence(case.said)


def _reason(case: _Case, replay: Replay) -> str:
    ignored = f", {case.despite_delivery} of them although the agent had been told" * bool(
        case.despite_delivery
    )
    return f"You said this {case.times} times{ignored}. The guard {case.guard.meaning}. {replay.summary}"


TASK = Task(
    "propose-guards",
    "Proposes guards for corrections that recur, with no model.",
    order=100,
    schedule="0 3 * * *",
    plan=plan,
    work=work,
    unit="rule",
    in_dream=True,
)
