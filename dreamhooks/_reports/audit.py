"""The project's written rules, and how the agent has kept them."""

from dataclasses import dataclass

from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._freshness.anchors.absent import absent_anchors
from dreamhooks._guards.compiled import Readings, written_rules
from dreamhooks._guards.guard import Guard, GuardIndex
from dreamhooks._guards.listing import list_guards
from dreamhooks._guards.replay import Replay, replay_guards
from dreamhooks._sources.code.dates import WritingDates
from dreamhooks._sources.written.written import Written, WrittenEntry
from dreamhooks._store.database import Database
from dreamhooks._text.instructions import is_instruction


@dataclass
class Row:
    rule: str  # with its heading
    entry: WrittenEntry
    written_at: float
    guard: Guard | None  # None if it cannot be checked
    gone: list[str]  # the files and scripts that it names and that only git still knows
    is_guarded: bool
    replay: Replay | None = None

    @property
    def lead(self) -> str:
        """The nearest heading and the line that introduces its list. Either may reverse the rule."""
        before = self.rule.partition(self.entry.text[:80])[0]
        return before.rpartition(" > ")[2].replace("**", "").strip()


def worth_compiling(written: Written) -> list[str]:
    """The entries that may be rules, the clear instructions first. The word lists know few languages."""
    rules = [(rule, is_instruction(entry.text)) for rule, entry in written_rules(written)]
    return [rule for rule, _ in sorted(rules, key=lambda pair: not pair[1])]


def audit(db: Database, project: Project, settings: Settings, written: Written) -> list[Row]:
    """A row for each entry that instructs, can be checked or is outdated, the most often broken first."""
    readings, dates = Readings(db), WritingDates(project.root)
    standing = GuardIndex(guard for _, guard in list_guards(db) if not guard.paused)
    rows = []
    for rule, entry in written_rules(written):
        guard = readings.guard(rule)
        anchors = absent_anchors(project, entry.text)
        gone = [f"{each.symbol} in {each.path}".removeprefix(" in ") for each in anchors]
        if guard or gone or is_instruction(entry.text):
            at = dates.of(entry.path, entry.line, entry.last_line)
            rows.append(Row(rule, entry, at, guard, gone, bool(guard and guard in standing)))
    checked = [(row, row.guard) for row in rows if row.guard]
    since = [row.written_at for row, _ in checked]
    replays = replay_guards(db, project, settings, [guard for _, guard in checked], since)
    for (row, _), replay in zip(checked, replays, strict=True):
        row.replay = replay
    return sorted(rows, key=_rank)


def _rank(row: Row) -> tuple[bool, bool, int]:
    """A check that nearly always fires says more about itself than about the agent, so it comes later."""
    replay = row.replay
    return (not replay.broken, replay.nearly_always_fires, -replay.broken) if replay else (True, True, 0)
