"""Lessons that never matter go to the end of the brief. A dream decides which, so between dreams it holds still."""

from dreamhooks._store.database import Database

SINKING_TASK = "weigh-lessons"
QUIET_SESSIONS = 20
# A rule that is obeyed leaves as little trace as one that is never needed, so no rule sinks.
CAN_SINK = "kind IN ('fact', 'gotcha', 'pattern', 'decision') AND NOT pinned AND trust != 'approved'"
IS_IDLE = f"({CAN_SINK} AND id IN (SELECT key FROM task_state WHERE task = '{SINKING_TASK}'))"
WHY_SUNK = (
    f"it was in {QUIET_SESSIONS} or more briefs, and its subject came up in none of the last {QUIET_SESSIONS} "
    "sessions"
)


def sunk_ids(db: Database) -> set[str]:
    return {each for (each,) in db.execute(f"SELECT id FROM memories WHERE status = 'active' AND {IS_IDLE}")}
