"""Proposes the few guards that the project's own history speaks for. No model."""

from collections.abc import Iterator

from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.clock import utc_date
from dreamhooks._core.memory import Memory, digest
from dreamhooks._guards.compiled import COMPILING_TASK, Readings
from dreamhooks._guards.guard import Guard, GuardIndex, guard_of, with_guard
from dreamhooks._guards.listing import list_guards
from dreamhooks._guards.replay import Replay, replay_guards
from dreamhooks._models.protocol import Model
from dreamhooks._recall.session.recurrence import by_item, recurrence_of
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.ledger import history_of
from dreamhooks._store.memories import select_memories
from dreamhooks._store.proposals import list_proposals
from dreamhooks._tasks.guarding import candidates
from dreamhooks._tasks.guarding.candidates import Case
from dreamhooks._tasks.guarding.retiring import retirements
from dreamhooks._tasks.task import Job, Task, View

MOST_FIRINGS_PER_100_TURNS = 15  # of all guards together
_MOST_OPEN = 5
_SESSIONS_PER_REPLAY = 5  # a candidate that was passed over is tried again after so many
_RULES = """WHERE kind IN ('rule', 'preference', 'decision', 'gotcha') AND author != 'repository'
    AND id IN (SELECT memory FROM evidence WHERE voice = 'user') ORDER BY trust != 'approved', number"""


def plan(view: View) -> Iterator[Job]:
    yield from retirements(view)
    retired = view.retired_proposals(TASK.name)
    for case in candidates.the_teams(view):
        if isinstance(case, str):
            yield Job.decided(digest(case), Change("skipped", reason=f"The guard in {case} is not valid."))
        else:
            key = digest(case.rule and case.rule.text, case.guard, *retired[case.rule_id])
            yield Job(key, case, needs_model=False)
    if view.open_proposals(TASK.name) >= _MOST_OPEN:
        return
    readings = Readings(view.db)
    rules = [(m, guard_of(m) or readings.guard(m.text)) for m in select_memories(view.db, _RULES)]
    checkable = [(memory, guard) for memory, guard in rules if guard]
    bans = [(memory, guard) for memory, guard in checkable if not any(p.conditions for p in guard.parts)]
    cases = [*candidates.repeated_bans(view, bans), *candidates.lessons(view, readings)]
    cases += candidates.written(view, readings)
    if not cases:
        return
    decided = [guard for memory, guard in checkable if _is_settled(view, memory)]
    settled = GuardIndex([*_guards(view, ("open", "applied", "rejected")), *decided])
    sessions = view.db.execute("SELECT count(*) FROM sessions").fetchone()[0]
    for case in cases:
        if case.guard not in settled and not (case.memory and _is_settled(view, case.memory)):
            history = sessions // _SESSIONS_PER_REPLAY if sessions > 2 * _SESSIONS_PER_REPLAY else -sessions
            key = digest(case.guard, case.origin, case.times, history, *retired[case.rule_id])
            yield Job(key, case, needs_model=False)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    cases: list[Case] = [job.item for job in jobs]
    standing = _guards(view, ("open",))
    guards, since = [c.guard for c in cases] + standing, [c.since for c in cases] + [0.0] * len(standing)
    replays = replay_guards(view.db, view.project, view.settings, guards, since)
    # Firings on one call come as one message.
    fired = {place for replay in replays[len(cases) :] for place in _places(replay)}
    most_fired = MOST_FIRINGS_PER_100_TURNS * max(replays[0].turns, 100) / 100
    room, chosen = _MOST_OPEN - view.open_proposals(TASK.name), GuardIndex()
    _count_despite_delivery(view, cases)
    for job, replay in sorted(
        zip(jobs, replays, strict=False), key=lambda pair: _rank(pair[0].item, pair[1])
    ):
        case: Case = job.item
        if not case.is_shared:
            is_too_much = room <= 0 or len(fired | _places(replay)) > most_fired
            is_unproved = len(replay.catches) < case.least_firings or replay.occasions < case.least_occasions
            if (flaw := _flaw(replay)) or is_unproved or is_too_much or case.guard in chosen:
                reason = f"No guard is proposed that {case.guard.meaning}: {flaw}" if flaw else ""
                yield Change("skipped", (job.key,), reason)
                continue
            room, fired = room - 1, fired | _places(replay)
        chosen.add(case.guard)
        yield _proposal(job.key, case, replay, view.now)


def _guards(view: View, states: tuple[str, ...]) -> list[Guard]:
    """The user's guards, and those of the proposals in those states."""
    proposals = (each for each in list_proposals(view.db, None) if each.state in states)
    proposed = (guard_of(each.change.edits[0].after) for each in proposals if each.change.verb == "guarded")
    return [*(guard for _, guard in list_guards(view.db)), *filter(None, proposed)]


def _is_settled(view: View, memory: Memory) -> bool:
    """Whether it has a guard, or had one, or the user had it forgotten."""
    edits = (edit for entry in history_of(view.db, memory.id) for edit in entry.change.edits)
    return memory.status == "forgotten" or any(guard_of(edit.after) for edit in edits)


def _count_despite_delivery(view: View, cases: list[Case]) -> None:
    delivered = by_item(list_deliveries(view.project))
    for case in cases:
        if case.memory:
            repeated = case.memory.with_evidence(case.said)
            case.despite_delivery = recurrence_of(repeated, delivered[repeated.id]).despite_delivery


def _rank(case: Case, replay: Replay) -> tuple[int, ...]:
    objected = replay.count("objected")
    return (
        not case.is_shared,
        -case.despite_delivery,
        bool(case.origin),
        -objected,
        -case.times,
        -replay.broken,
    )


def _places(replay: Replay) -> set[tuple[str, int]]:
    return {(catch.session, catch.line) for catch in replay.catches}


def _flaw(replay: Replay) -> str:
    if replay.nearly_always_fires:
        return f"it would have fired on {replay.broken} of {replay.occasions} occasions."
    asked = replay.count("asked") + replay.ordered
    if 2 * asked > len(replay.catches) + replay.ordered:
        return (
            f"you had asked for {asked} of the {len(replay.catches) + replay.ordered} calls that it is about."
        )
    return ""


def _proposal(key: str, case: Case, replay: Replay, now: float) -> Change:
    rule = case.rule or case.memory
    assert rule
    ignored = f", {case.despite_delivery} of them although the agent had been told" * bool(
        case.despite_delivery
    )
    origin = case.origin or f"You said this {case.times} times{ignored}."
    return Change(
        "guarded",
        jobs=(key,),
        reason=f"{origin} The guard {case.guard.meaning}. It was replayed on {utc_date(now)}. {replay.summary}",
        edits=(Edit(case.memory, with_guard(rule, case.guard)),),
        citations=tuple(
            Citation(f"would stop, {each.label}", each.call, each.call) for each in replay.examples
        ),
        needs_approval=True,
    )


TASK = Task(
    "propose-guards",
    "Proposes the few guards that past sessions speak for, and retires those that do not help.",
    order=100,
    schedule="0 3 * * *",
    plan=plan,
    work=work,
    unit="rule",
    in_dream=True,
    steps=(COMPILING_TASK,),
    renews_proposals=True,
)
