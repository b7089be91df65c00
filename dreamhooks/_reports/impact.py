"""What the user's own history says about whether dreamhooks helps: counts, and when they are too few."""

import math
from bisect import bisect_right
from collections import defaultdict
from datetime import date, timedelta
from typing import Literal, TypedDict

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.project import Project
from dreamhooks._guards.listing import list_guards
from dreamhooks._recall.brief.idle_lessons import sunk_ids
from dreamhooks._recall.session.recurrence import by_item, recurrence_of, times_said
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import DELIVERABLE
from dreamhooks._store.deliveries import CHANNELS, KEPT_DAYS, Delivery, list_deliveries
from dreamhooks._store.memories import select_memories
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store, spent_in_project

FEWEST_PROMPTS = 100
FEWEST_SESSIONS = 10
FEWEST_TIMES_SAID = 3
_Z_95 = 1.96

CAVEATS = (
    "A correction here is any prompt whose wording looks like one. That is generous: it also counts some "
    "complaints and changes of mind, and it misses some polite corrections.",
    "Your work and your model change too, so a difference does not show its cause.",
    "A lesson counts as said again only when a dream matched the words to it. With no model, that takes the "
    "same words.",
    "The agent only offers a learned routine that pushes, merges, publishes, deletes or spends, so asking for "
    "one can count as saying it again.",
    f"Deliveries are kept for {KEPT_DAYS} days. Dollars are list prices, whoever pays.",
)

Verdict = Literal["too few", "no clear change", "fewer", "more"]
VERDICTS = {
    "too few": "That is too few to compare.",
    "no clear change": "Chance could explain the difference.",
    "fewer": "That is fewer than chance would explain.",
    "more": "That is more than chance would explain.",
}


class Rate(TypedDict):
    prompts: int
    corrections: int
    per_hundred: float | None
    too_few: bool


class Week(Rate):
    week: str  # its Monday, in local time


class Trend(TypedDict):
    since: str | None  # the first delivery
    before: Rate
    after: Rate
    verdict: Verdict


class Lesson(TypedDict):
    id: str
    text: str
    learned_at: str
    before: int  # times said
    after: int
    despite_delivery: int
    sessions_before: int
    sessions_after: int
    deliveries: int
    too_few: bool


class GuardCount(TypedDict):
    id: str
    text: str
    state: Literal["deny", "ask", "remind", "continue", "paused", "removed"]
    fired: int
    last_fired_at: str | None


class Channel(TypedDict):
    channel: str
    deliveries: int
    characters: int


class Context(TypedDict):
    sessions: int  # with any delivery
    characters: int
    characters_per_session: int
    channels: list[Channel]


class Money(TypedDict):
    calls: int
    tokens: int
    dollars: float


class Impact(TypedDict):
    weeks: list[Week]  # oldest first
    trend: Trend
    lessons: list[Lesson]  # those said again come first
    sunk: list[str]
    guards: list[GuardCount]
    context: Context
    money: Money
    caveats: list[str]


def measure_impact(project: Project) -> Impact:
    """The figures of `impact`, as plain data that JSON can hold. They cover the sessions that a dream has read."""
    deliveries = list_deliveries(project)
    with open_user_store() as user:
        spent = spent_in_project(user, project)
    with open_store(project) as db:
        rows = db.execute(
            "SELECT min(at), max(friction) FROM turns WHERE speaker = 'user' GROUP BY session, line"
        )
        prompts = [(at, bool(friction)) for at, friction in rows]
        return Impact(
            weeks=_weeks(prompts),
            trend=_trend(prompts, deliveries[0].at if deliveries else None),
            lessons=_lessons(db, deliveries),
            sunk=sorted(sunk_ids(db)),
            guards=_guards(db, deliveries),
            context=_context(deliveries),
            money=Money(calls=spent.calls, tokens=spent.tokens, dollars=spent.dollars),
            caveats=list(CAVEATS),
        )


def _rate(flags: list[bool]) -> Rate:
    return Rate(
        prompts=len(flags),
        corrections=sum(flags),
        per_hundred=round(100 * sum(flags) / len(flags), 1) if flags else None,
        too_few=len(flags) < FEWEST_PROMPTS,
    )


def _weeks(prompts: list[tuple[float, bool]]) -> list[Week]:
    flags: defaultdict[date, list[bool]] = defaultdict(list)
    for at, is_correction in prompts:
        try:
            day = date.fromtimestamp(at)
            flags[day - timedelta(day.weekday())].append(is_correction)
        except (ValueError, OverflowError, OSError):
            continue  # a transcript with an absurd date
    return [Week(week=monday.isoformat(), **_rate(flags[monday])) for monday in sorted(flags)]


def _trend(prompts: list[tuple[float, bool]], since: float | None) -> Trend:
    before = _rate([flag for at, flag in prompts if since is None or at < since])
    after = _rate([flag for at, flag in prompts if since is not None and at >= since])
    verdict: Verdict = "too few"
    if not before["too_few"] and not after["too_few"]:
        (was_low, was_high), (low, high) = _interval(before), _interval(after)
        verdict = "fewer" if high < was_low else "more" if low > was_high else "no clear change"
    return Trend(since=None if since is None else rfc3339(since), before=before, after=after, verdict=verdict)


def _interval(rate: Rate) -> tuple[float, float]:
    """Wilson's interval. Asking that two do not overlap is strict, which suits corrections: they come in bursts."""
    hits, total = rate["corrections"], rate["prompts"]
    centre = hits + _Z_95**2 / 2
    margin = _Z_95 * math.sqrt(hits * (total - hits) / total + _Z_95**2 / 4)
    return (centre - margin) / (total + _Z_95**2), (centre + margin) / (total + _Z_95**2)


def _lessons(db: Database, deliveries: list[Delivery]) -> list[Lesson]:
    delivered = by_item(deliveries)
    ends = sorted(at for (at,) in db.execute("SELECT max(last_at) FROM sessions GROUP BY lineage"))
    lessons = []
    for memory in select_memories(db, f"WHERE {DELIVERABLE}"):
        if not times_said(memory):
            continue
        said = recurrence_of(memory, delivered[memory.id])
        earlier = bisect_right(ends, memory.created_at)
        later = len(ends) - earlier
        lessons.append(
            Lesson(
                id=memory.id,
                text=memory.text,
                learned_at=rfc3339(memory.created_at),
                before=said.before,
                after=said.after,
                despite_delivery=said.despite_delivery,
                sessions_before=earlier,
                sessions_after=later,
                deliveries=len(delivered[memory.id]),
                too_few=said.before < FEWEST_TIMES_SAID or later < FEWEST_SESSIONS,
            )
        )
    return sorted(lessons, key=lambda each: (-each["despite_delivery"], -each["after"], -each["before"]))


def _guards(db: Database, deliveries: list[Delivery]) -> list[GuardCount]:
    fired = by_item(each for each in deliveries if each.channel == "guard")
    guards = {memory.id: guard for memory, guard in list_guards(db)}
    counts = []
    for memory in dict.fromkeys([*guards, *fired]):
        row = db.execute(
            "SELECT text FROM memories WHERE id = ? AND status != 'forgotten'", (memory,)
        ).fetchone()
        guard, times = guards.get(memory), fired[memory]
        counts.append(
            GuardCount(
                id=memory,
                text=row["text"] if row else "",
                state="removed" if guard is None else "paused" if guard.paused else guard.mode,
                fired=len(times),
                last_fired_at=rfc3339(times[-1].at) if times else None,
            )
        )
    return sorted(counts, key=lambda each: -each["fired"])


def _context(deliveries: list[Delivery]) -> Context:
    sizes = {name: [each.characters for each in deliveries if each.channel == name] for name in CHANNELS}
    sessions, characters = len({each.session for each in deliveries}), sum(map(sum, sizes.values()))
    return Context(
        sessions=sessions,
        characters=characters,
        characters_per_session=round(characters / sessions) if sessions else 0,
        channels=[
            Channel(channel=name, deliveries=len(found), characters=sum(found))
            for name, found in sizes.items()
            if found
        ],
    )
