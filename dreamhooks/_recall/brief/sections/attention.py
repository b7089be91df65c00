"""Work that failed or is overdue, so that the agent knows that its memory may be behind."""

from collections.abc import Iterator

from dreamhooks._core.clock import DAY, utc_date
from dreamhooks._core.errors import spell
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._store.jobs import task_state
from dreamhooks._store.ledger import latest_task_runs

OVERDUE_AFTER = 3 * DAY


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    latest = latest_task_runs(drafting.db)
    failed = [name for name, run in latest.items() if run.state == "failed" and name != "circuit-breaker"]
    if failed:
        yield BriefEntry(
            spell(f"- Failed: {', '.join(failed)}. The user can see why with `dreamhooks status`.", "/dream")
        )
    overdue = {}
    for name, due_at in task_state(drafting.db, "schedule").items():
        if name in latest and latest[name].waiting and name not in failed:
            drafting.expire(float(due_at) + OVERDUE_AFTER)
            if float(due_at) + OVERDUE_AFTER <= drafting.now:
                overdue[name] = float(due_at)
    if overdue:
        line = f"- Overdue since {utc_date(min(overdue.values()))}: {', '.join(overdue)}. The user can type /ctx-dream."
        yield BriefEntry(line)


SECTION = Section("attention", 10, "Memory upkeep (recent lessons may be missing)", _entries)
