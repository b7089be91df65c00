"""The first page: what the user used to repeat, whether they still do, and what that cost."""

from datetime import date, timedelta

from flask import Blueprint

from dreamhooks._core.clock import now
from dreamhooks._core.plurals import counted
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._reports.impact import (
    FEWEST_PROMPTS,
    FEWEST_SESSIONS,
    FEWEST_TIMES_SAID,
    VERDICTS,
    Week,
    measure_impact,
)
from dreamhooks._store.memories import get_memories
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import Spending, open_user_store, spending_where
from dreamhooks._ui.catalogue import Catalogue, Filters
from dreamhooks._ui.charts import Point, columns
from dreamhooks._ui.page import paged, project, render
from dreamhooks._ui.wording import dollars

pages = Blueprint("impact", __name__)

_MOST_WEEKS = 26
_DAYS = 14
_PAGE_SIZE = 10


@pages.get("/")
def listing() -> str:
    impact, settings = measure_impact(project()), load_settings(project())
    spending = _spending_by_day()
    budget = {unit: settings[f"budget.daily_{unit}"] for unit in ("tokens", "dollars")}
    tokens = [Point(_label(day), spent.tokens, f"{spent.tokens:,} tokens") for day, spent in spending.items()]
    money = [Point(_label(day), spent.dollars, dollars(spent.dollars)) for day, spent in spending.items()]
    with open_store(project()) as db:
        said = get_memories(
            db, [each["id"] for each in impact["lessons"] if each["before"] + each["after"] > 1]
        )
        catalogue = Catalogue(db, project())
    often = {memory.id for memory in said if memory.times_said > 1}
    repeated = [each for each in impact["lessons"] if each["id"] in often]
    weeks = _weeks(impact["weeks"])
    return render(
        "impact.html",
        impact=impact,
        verdict=VERDICTS[impact["trend"]["verdict"]],
        corrections=columns(weeks[-_MOST_WEEKS:]) if weeks else None,
        earlier_weeks=weeks[:-_MOST_WEEKS],
        fewest_prompts=FEWEST_PROMPTS,
        page=paged(repeated, _PAGE_SIZE),
        again=sum(bool(each["after"]) for each in repeated),
        stopped=sum(not (each["after"] or each["too_few"]) for each in repeated),
        fewest_times=FEWEST_TIMES_SAID,
        fewest_sessions=FEWEST_SESSIONS,
        active=len(catalogue.choose(Filters())),
        stale=len(catalogue.choose(Filters(freshness="stale"))),
        off=why_off(project()),
        budget=budget,
        today=list(spending.values())[-1],
        has_spent=any(spent.calls for spent in spending.values()),
        tokens=columns(tokens, budget["tokens"]),
        money=columns(money, budget["dollars"]),
    )


def _weeks(weeks: list[Week]) -> list[Point]:
    """A point for each week with prompts, and within the chart for those without."""
    by_monday = {date.fromisoformat(week["week"]): week for week in weeks}
    if not by_monday:
        return []
    last = max(by_monday)
    count = min(_MOST_WEEKS, (last - min(by_monday)).days // 7 + 1)
    mondays = sorted({*by_monday, *(last - timedelta(weeks=ago) for ago in range(count))})
    return [_week(_label(monday), by_monday.get(monday)) for monday in mondays]


def _week(label: str, week: Week | None) -> Point:
    if week is None:
        return Point(label, 0, "no prompts")
    words = f"{week['per_hundred']} ({week['corrections']:,} of {counted(week['prompts'], 'prompt')})"
    return Point(label, week["per_hundred"] or 0, words + ", too few" * week["too_few"], week["too_few"])


def _spending_by_day() -> dict[date, Spending]:
    days = [date.fromtimestamp(now()) - timedelta(ago) for ago in reversed(range(_DAYS))]
    with open_user_store() as db:
        return {day: spending_where(db, "day = ?", day.isoformat()) for day in days}


def _label(day: date) -> str:
    return f"{day.day} {day:%b}" + f" {day.year}" * (day.year != date.fromtimestamp(now()).year)
